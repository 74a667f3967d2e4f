"""What a parser is not judged on: the names that are ignored, and the records that it does not read."""

from __future__ import annotations

from collections.abc import Iterable

from ..blob import Blob
from ..editing.assignments import FIELDS
from ..errors import BadValueError
from ..layout.record import RECORD_TYPES, kind_of
from ..phrases import dashed, unknown_name
from ..records import SHAPE_RECORDS, read_record_type
from ..rules import RULES, rule_named
from ..rules.validator import Finding
from .causes import CUT_OFF, Cause, cause_of
from .reports import SANITIZER_NAMES
from .symptoms import KINDS, Symptom
from .values import Printed

TENSOR_FIELDS = ("shape", "dtype", "dead_slots")
FIELD_NAMES = (*FIELDS, *(f"{each.KIND}.{field}" for each in SHAPE_RECORDS.values() for field in TENSOR_FIELDS))
RECORD_KINDS = [declared.KIND for declared in RECORD_TYPES.values()]
_OTHER_NAMES = (*KINDS, *SANITIZER_NAMES)


class Ignored:
    """Each element of `names` and of `records` may be a list with commas. No `records` stands for all of them."""

    def __init__(self, names: Iterable[str], records: Iterable[str]) -> None:
        self.names, self.records = _split(names), list(map(_record_named, _split(records)))
        self.unread = {kind for kind in RECORD_KINDS if self.records and kind not in self.records}
        self._meant = {each for name in self.names for each in _meant_by(name)}

    def heeds(self, symptom: Symptom) -> bool:
        sanitizers_name = symptom.detail.rpartition(": ")[2].replace(" ", "-").lower()
        return self._meant.isdisjoint((symptom.kind, sanitizers_name, symptom.place))

    def leaves_out(self, printed: Printed) -> bool:
        kind = printed.record.KIND
        return f"{kind}.{printed.field}" in self._meant or kind in self.unread

    def excuses(self, finding: Finding, blob: Blob) -> bool:
        """Whether the parser may take this finding for an error or not, as it likes."""
        cause = cause_of(finding, blob)
        if cause in self._meant or Cause(cause.rule) in self._meant:
            return True
        is_about_content = bool(finding.rejected_by) and cause.rule != CUT_OFF.rule  # a skipped record must fit too
        return is_about_content and cause.record in self.unread


def _split(lists: Iterable[str]) -> list[str]:
    texts = [lists] if isinstance(lists, str) else lists
    return [name for text in texts for name in text.replace(",", " ").split() or [text]]


def _meant_by(name: str) -> list[str | Cause]:
    """A rule, perhaps for one record; a kind of symptom; a sanitizer's name; or fields."""
    rule, colon, record = name.partition(":")
    if colon or dashed(rule) in RULES:
        return [Cause(rule_named(rule).name, colon and _record_named(record))]
    if dashed(name) in _OTHER_NAMES:
        return [dashed(name)]
    as_field = name.lower().replace("-", "_")
    if not (fields := [each for each in FIELD_NAMES if as_field in _names_of_field(each)]):
        is_field = "." in name or "_" in name
        raise BadValueError(
            unknown_name(f"name {name!r}", as_field, FIELD_NAMES if is_field else (*_OTHER_NAMES, *RULES))
        )
    return [*fields]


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
