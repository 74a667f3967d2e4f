"""What a correct parser does with a case: its verdict, the values that it reads, and its updates."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..blob import Blob
from ..editing.checked import patch
from ..editing.edits import Edits
from ..errors import ExtInfoError
from ..forms.byte_parts import parts
from ..layout.fields import Field
from ..layout.notation import NUMBER
from ..layout.record import RECORD_TYPES, FixedRecord, Record
from ..meaning.op import Op
from ..phrases import bracketed, count, hex_preview
from ..records import SHAPE_RECORDS, OpName, ShapeRecord
from ..rules.fit import tensor_count
from ..rules.framing import empty_blob, payload_overrun, record_length
from ..rules.validator import Finding, Validator
from ..runtimes import CURRENT, DEVICE, Runtime
from ..strategies import Case
from ..tensor import DTYPE_WORDS, SIDES
from .symptoms import Symptom

OP_FACTS = ("inputs", "outputs", "shape_type")

_VALUE_LINE = re.compile(r"(?m)^extinfo: ([\w ]+?) ?= ?(.*?)\r?$")
_BY_POLICY = (empty_blob.name, payload_overrun.name)  # the device's own parser accepts these
_FOR_EACH_RECORD = (record_length.name, tensor_count.name)  # a parser checks these in a branch for each type
_BY_KIND = {declared.KIND: declared for declared in RECORD_TYPES.values()}


class Expected(NamedTuple):
    """The right verdict for a case, and the errors behind it."""

    accepts: bool | None  # None where the runtimes disagree
    errors: list[Finding]


class Judge:
    """Without `runtimes`, a verdict is judged only where `ge` and `device` agree. With them, a blob must pass all."""

    def __init__(
        self,
        runtimes: Iterable[Runtime] | None = None,
        *,
        ignore: Collection[str] = (),
        updates: Edits | None = None,
    ) -> None:
        self.runtimes = None if runtimes is None else tuple(runtimes)
        self.ignore, self.updates = ignore, updates
        self._validator = Validator(self.runtimes or CURRENT)
        self.has_device = DEVICE in (self.runtimes or CURRENT)
        self.tally: Counter[str] = Counter()  # of the values and updates that were compared
        self.unknown_fields: set[str] = set()

    def expected(self, case: Case, told: Collection[str] = OP_FACTS) -> Expected:
        """A parser is judged only on the facts that it is `told`."""
        blob = Blob(case.data)
        findings = self._validator.check(blob, Op(**{name: getattr(case, name) for name in told}))
        errors = [finding for finding in findings if finding.severity == "error"]
        rejecting = {runtime for error in errors for runtime in error.rejected_by if runtime in CURRENT}
        is_disputed = self.runtimes is None and len(rejecting) == 1
        is_open = is_disputed or (self.has_device and len(blob.slices) > 1)  # the device never gets several slices
        return Expected(None if is_open else not errors, errors)

    def of_verdict(self, case: Case, expected: Expected, accepts: bool) -> Symptom | None:
        if expected.accepts in (None, accepts):
            return None
        if not accepts:
            return Symptom("rejected", "")
        errors = [error for error in expected.errors if error.rule not in self.ignore]
        if not errors:
            return None
        error = errors[0]
        record = _kind_at(Blob(case.data), error.offset) if error.rule in _FOR_EACH_RECORD else ""
        if self.has_device and error.rule in _BY_POLICY:
            policy = "this is our policy, because the device's own parser accepts it too"
            return Symptom("accepted", error.rule, record, f"{error.message}; {policy}", is_policy=True)
        return Symptom("accepted", error.rule, record, error.message)

    def of_values(self, case: Case, output: str) -> Iterator[Symptom]:
        blob = Blob(case.data)
        for name, text in _VALUE_LINE.findall(output):
            try:
                compared = _compare_value(blob, name.split(), text.strip())
            except KeyError:
                self.unknown_fields.add(name)
                continue
            except ExtInfoError as error:
                compared = False, f"{text!r:.60}, which cannot be read ({error})", "a value"
            if compared is not None:
                self.tally["value"] += 1
                is_equal, theirs, ours = compared
                if not is_equal:
                    field = re.sub(r" \d+ ", " ", name)
                    yield Symptom("value", field, "", f"{name}: the parser read {theirs}, but the blob has {ours}")

    def updated(self, case: Case) -> bytes | None:
        """What `patch` makes of the case. None if no updates are expected, or if it refuses."""
        try:
            return None if self.updates is None else bytes(patch(case.data, self.updates))
        except ExtInfoError:
            return None

    def of_update(self, case: Case, written: bytes | None) -> Symptom | None:
        wanted = self.updated(case)
        if wanted is None:
            return None
        self.tally["update"] += 1
        if written == wanted:
            return None
        if written is None or len(written) != len(wanted):
            found = "no file" if written is None else count(len(written), "byte")
            return Symptom("update", "size", "", f"expected {count(len(wanted), 'byte')} in {{out}}, found {found}")
        offset = next(at for at, (ours, theirs) in enumerate(zip(wanted, written, strict=True)) if ours != theirs)
        span, _, label = next(part for part in parts(wanted) if offset < part.span.end)
        ours, theirs = (hex_preview(data[span.offset : span.end]) for data in (wanted, written))
        explanation = f"offset {span.offset} ({label}): expected {ours}, found {theirs}"
        return Symptom("update", "bytes", _kind_at(Blob(wanted), offset), explanation)


def _kind_at(blob: Blob, offset: int) -> str:
    return next((record.kind for record in blob.records if offset < record.offset + record.size), "")


_Compared = tuple[bool, str, str]  # whether they are equal, the parser's value, and ours


def _compare_value(blob: Blob, words: list[str], text: str) -> _Compared | None:
    """None if the blob has no well-formed first record of that type. A name that is not a field raises KeyError."""
    is_tensor = len(words) == 3 and words[0] in SIDES and words[1].isdecimal() and words[2] in ("shape", "dtype")
    declared = SHAPE_RECORDS[words[0]] if is_tensor else _BY_KIND[words[0] if words else ""]  # type: ignore[index]
    field = None if is_tensor else _field_named(declared, words[1:])
    record = next((each for each in blob.records if each.type == declared.TYPE), None)
    if not isinstance(record, declared):
        return None
    if isinstance(record, ShapeRecord):
        return _compare_tensor(record, int(words[1]), words[2], text)
    if field is not None:
        ours = int(getattr(record, field.name))
        return _is_same(_number(text, field), ours, field.bounds), text, str(ours)
    if isinstance(record, OpName):  # a name with a line break or a NUL cannot be printed on one line
        name = record.name.decode(errors="replace")
        return (name.strip() in (text, text.strip('"')), text, name) if name.isprintable() else None
    (values,) = record.values().values()
    return _numbers(text) == list(values), text, bracketed(values)


def _field_named(declared: type[Record], words: list[str]) -> Field | None:
    """As `diff` names them: a record with one value needs no field name."""
    if issubclass(declared, ShapeRecord) or len(words) > 1:
        raise KeyError(words)
    if not issubclass(declared, FixedRecord):
        return None
    fields = {field.name: field for field in (*declared.WORDS, *declared.FIELDS)}
    return fields[words[0] if words else "value"]


def _compare_tensor(record: ShapeRecord, position: int, what: str, text: str) -> _Compared:
    if position >= len(record.tensors):
        return False, text, f"only {count(len(record.tensors), record.SIDE)}"
    tensor = record.tensors[position]
    if what == "dtype":
        return _is_same(NUMBER.read(text), tensor.dtype, DTYPE_WORDS), text, str(tensor.dtype)
    return _numbers(text) == list(tensor.shape), text, bracketed(tensor.shape)


def _number(text: str, field: Field) -> int:
    return {"true": 1, "false": 0}[text] if text in ("true", "false") else field.notation.read(text)


def _numbers(text: str) -> list[int]:
    return [NUMBER.read(each) for each in text.strip("[]() ").replace(",", " ").split()]


def _is_same(theirs: int, ours: int, bounds: range) -> bool:
    """Printing a number as signed, or as unsigned, is not a fault in reading it."""
    return theirs == ours or (
        bounds.stop > 0x80 and abs(theirs - ours) == bounds.stop - bounds.start and min(theirs, ours) < 0
    )
