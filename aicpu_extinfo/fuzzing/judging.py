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
from ..meaning.op import Op
from ..phrases import count, hex_preview
from ..rules.fit import tensor_count
from ..rules.framing import empty_blob, payload_overrun, record_length
from ..rules.validator import Finding, Validator
from ..runtimes import CURRENT, DEVICE, Runtime
from ..strategies import Case
from .symptoms import Symptom
from .values import compare_value

OP_FACTS = ("inputs", "outputs", "shape_type")

_VALUE_LINE = re.compile(r"(?m)^extinfo: ([\w ]+?) ?= ?(.*?)\r?$")
_BY_POLICY = (empty_blob.name, payload_overrun.name)  # the device's own parser accepts these
_FOR_EACH_RECORD = (record_length.name, tensor_count.name)  # a parser checks these in a branch for each type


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
                compared = compare_value(blob, name.split(), text.strip())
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
