"""What a parser is not judged on: the names that are ignored, and the records that it does not read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..blob import Blob
from ..editing.assignments import FIELDS
from ..errors import BadValueError
from ..layout.record import RECORD_TYPES, kind_of
from ..phrases import dashed, unknown_name
from ..records import SHAPE_RECORDS, read_record_type
from ..rules import RULES, rule_named
from ..rules.validator import Finding
from .causes import CUT_OFF, Cause, cause_of
from .failures import KINDS, Symptom
from .reports import SANITIZER_NAMES
from .values import Printed

TENSOR_FIELDS = ("shape", "dtype", "dead_slots")
FIELD_NAMES = (*FIELDS, *(f"{each.KIND}.{field}" for each in SHAPE_RECORDS.values() for field in TENSOR_FIELDS))
RECORD_KINDS = tuple(declared.KIND for declared in RECORD_TYPES.values())


class Ignored:
    """Each element of `names` and of `records` may be a list with commas. No `records` stands for all of them."""

    def __init__(self, names: Iterable[str] = (), records: Iterable[str] = ()) -> None:
        self.names, self.records = list(_split(names)), list(map(_record_named, _split(records)))
        self.unread = [kind for kind in RECORD_KINDS if self.records and kind not in self.records]
        self.fields: set[str] = set()
        self._kinds: set[str] = set()  # of symptom, and the sanitizers' names
        self._causes: set[Cause] = set()
        for name in self.names:
            self._add(name)

    def _add(self, name: str) -> None:
        rule, colon, record = name.partition(":")
        as_field = name.lower().replace("-", "_")
        if colon:
            self._causes.add(Cause(rule_named(rule).name, _record_named(record)))
        elif dashed(name) in RULES:
            self._causes.add(Cause(dashed(name)))
        elif dashed(name) in (*KINDS, *SANITIZER_NAMES):
            self._kinds.add(dashed(name))
        elif fields := {each for each in FIELD_NAMES if as_field in _names_of_field(each)}:
            self.fields |= fields
        else:
            is_field = "." in name or any(each.endswith(f".{as_field}") for each in FIELD_NAMES)
            known = FIELD_NAMES if is_field else (*KINDS, *SANITIZER_NAMES, *RULES)
            raise BadValueError(unknown_name(f"name {name!r}", as_field, known))

    def heeds(self, symptom: Symptom) -> bool:
        sanitizers_name = symptom.detail.rpartition(": ")[2].replace(" ", "-").lower()
        return self._kinds.isdisjoint((symptom.kind, sanitizers_name))

    def leaves_out(self, printed: Printed) -> bool:
        kind = printed.record.KIND
        return f"{kind}.{printed.field}" in self.fields or kind in self.unread

    def excuses(self, finding: Finding, blob: Blob) -> bool:
        """Whether the parser may take this finding for an error or not, as it likes."""
        cause = cause_of(finding, blob)
        if cause in self._causes or Cause(cause.rule) in self._causes:
            return True
        is_about_content = bool(finding.rejected_by) and cause.rule != CUT_OFF.rule  # a skipped record must fit too
        return is_about_content and cause.record in self.unread


def _split(lists: Iterable[str]) -> Iterator[str]:
    for text in [lists] if isinstance(lists, str) else lists:
        yield from text.replace(",", " ").split() or [text]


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
