"""What a parser is not judged on: the names that are ignored, and the records that it does not read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..arguments import one_or_several
from ..blob import Blob
from ..editing.assignments import FIELDS
from ..errors import BadValueError
from ..layout.record import RECORD_TYPES, kind_of
from ..phrases import dashed, unknown_name
from ..records import SHAPE_RECORDS, read_record_type
from ..rules import RULES, rule_named
from ..rules.framing import misaligned
from ..rules.validator import Finding
from .causes import CUT_OFF, Cause, cause_of
from .printed import Printed
from .reports import SANITIZER_NAMES
from .symptoms import EXCEPTION, KINDS, UNKNOWN_RANK_AS_SCALAR, ZEROED_WORKSPACE, Symptom

TENSOR_FIELDS = ("shape", "dtype", "dead_slots")
FIELD_NAMES = (*FIELDS, *(f"{each.KIND}.{field}" for each in SHAPE_RECORDS.values() for field in TENSOR_FIELDS))
RECORD_KINDS = [declared.KIND for declared in RECORD_TYPES.values()]
_OTHER_NAMES = (*KINDS, *SANITIZER_NAMES, ZEROED_WORKSPACE, UNKNOWN_RANK_AS_SCALAR)


class Ignored:
    """Each element of `names` and of `records` may be a list with commas. Without `records`, the parser reads all."""

    def __init__(self, names: Iterable[str] = (), records: Iterable[str] = ()) -> None:
        self.names, self.records = _split(names), list(map(_record_named, _split(records)))
        self.unread = {kind for kind in RECORD_KINDS if self.records and kind not in self.records}
        self._meant = {each for name in self.names for each in _meant_by(name)}

    def heeds(self, symptom: Symptom) -> bool:
        """Whether the symptom counts."""
        sanitizers_name = symptom.detail.rpartition(": ")[2].replace(" ", "-").lower()
        return self._meant.isdisjoint((symptom.kind, sanitizers_name, symptom.place, symptom.allowed_by))

    def leaves_out(self, printed: Printed) -> bool:
        """Whether this printed value is not compared."""
        kind = printed.record.KIND
        return f"{kind}.{printed.field}" in self._meant or kind in self.unread

    def excuses(self, finding: Finding, blob: Blob) -> bool:
        """Whether the parser may take this finding for an error or not, as it likes."""
        cause = cause_of(finding, blob)
        if cause in self._meant or Cause(cause.rule) in self._meant:
            return True
        # A parser that skips a record must still notice that the record runs past the end of the blob.
        is_about_content = bool(finding.rejected_by) and cause.rule != CUT_OFF.rule
        return is_about_content and cause.record in self.unread


def _split(lists: Iterable[str]) -> list[str]:
    return [name for text in one_or_several(lists) for name in text.replace(",", " ").split() or [text]]


def _meant_by(name: str) -> Sequence[str | Cause]:
    """An exception; a rule, perhaps for one record; a kind of symptom or a sanitizer's name; or fields."""
    if name.lower().startswith(EXCEPTION):
        return [_exception_named(name[len(EXCEPTION) :])]
    rule, colon, record = name.partition(":")
    if colon or dashed(rule) in RULES:
        return [Cause(_rule_named(rule), colon and _record_named(record))]
    if dashed(name) in _OTHER_NAMES:
        return [dashed(name)]
    return _fields_named(name)


def _rule_named(name: str) -> str:
    rule = rule_named(name).name
    if rule == misaligned.name:  # `validate` works this out afterwards, from the whole blob
        raise BadValueError(
            "a parser sees a misaligned blob as one that breaks another rule, such as payload-overrun: "
            "give the rule that the finding names, or misaligned-address for the sanitizer's report"
        )
    return rule


def _exception_named(name: str) -> str:
    if not name:
        raise BadValueError(f"expected the name of an exception after {EXCEPTION!r}, such as {EXCEPTION}ValueError")
    return EXCEPTION + name


def _fields_named(name: str) -> list[str]:
    wanted = name.lower().replace("-", "_")
    if fields := [each for each in FIELD_NAMES if wanted in _names_of_field(each)]:
        return fields
    looks_like_a_field = "." in name or "_" in name
    candidates = FIELD_NAMES if looks_like_a_field else (*_OTHER_NAMES, *RULES)
    raise BadValueError(unknown_name(f"name {name!r}", wanted, candidates))


def _record_named(name: str) -> str:
    try:
        return kind_of(read_record_type(name))
    except BadValueError:
        raise BadValueError(unknown_name(f"record {name!r}", name, RECORD_KINDS)) from None


def _names_of_field(name: str) -> list[str]:
    """A field goes by its own name, by its record's, and by that of the word which holds its bits."""
    record = name.partition(".")[0]
    word = getattr(FIELDS[name].field, "word", None) if name in FIELDS else None
    return [name, record, f"{record}.{word.name}"] if word else [name, record]
