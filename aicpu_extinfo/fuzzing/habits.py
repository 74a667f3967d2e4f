"""Silence and staleness. A parser chooses which values it prints, so these are judged by what it does elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import filterfalse
from typing import Any

from ..blob import Blob
from ..layout.record import Record
from ..records import DEPEND_COMPUTE, OutputShape, ShapeRecord
from .causes import causes_in
from .examples import Example
from .failures import Symptom
from .ignoring import Ignored
from .oracle import is_static
from .processes import Answer
from .sweep import FULL
from .values import VALUE_LINE, Printed, printed_as, read_value


class Habits:
    """What one parser prints in a fresh process."""

    def __init__(self, run_afresh: Callable[[Example], Answer]) -> None:
        self._run_afresh = run_afresh
        self._defaults: set[tuple[Printed, str]] = set()  # printed for a record that is not there

    @cached_property
    def _usual(self) -> dict[Printed, str]:
        answer = self._run_afresh(Example(FULL))
        return _values_in(answer.output) if answer.accepts else {}

    def symptoms(self, example: Example, output: str, ignored: Ignored) -> Iterator[Symptom]:
        """For a blob that the parser has accepted."""
        blob, values = Blob(example.case.data), _values_in(output)
        if blob.is_faulty:
            return
        for printed, value in values.items():
            if (
                not blob.find(printed.record)
                and not ignored.leaves_out(printed)
                and self._is_stale(example, printed, value)
            ):
                explanation = f"the parser read {value:.200}, but the blob has no {printed.record.KIND} record"
                yield Symptom("value", "from an earlier blob", printed.title, explanation=explanation)
        for usual in filterfalse(ignored.leaves_out, self._usual):
            record = blob.find(usual.record)
            left_out = record and any(each not in values for each in _in_record(usual, record))
            if record and left_out and not _may_be_silent(usual, record, blob) and not causes_in(example.case):
                explanation = "the parser prints this value for a plain blob, but not for this valid one"
                yield Symptom("silence", "", usual.title, "", explanation, record.kind)

    def _is_stale(self, example: Example, printed: Printed, value: str) -> bool:
        """A parser may print a default, such as 0. Then a fresh process prints the same."""
        if (printed, value) not in self._defaults:
            self._defaults.update(_values_in(self._run_afresh(Example(example.case)).output).items())
        return (printed, value) not in self._defaults


def _values_in(output: str) -> dict[Printed, str]:
    lines = ((printed_as(name), text) for name, text in VALUE_LINE.findall(output))
    return {printed: str(read_value(printed, text)) for printed, text in lines if printed}


def _in_record(usual: Printed, record: Record) -> list[Printed]:
    """A parser may print the first tensor alone. If it prints the second, it must print all."""
    if not isinstance(record, ShapeRecord):
        return [usual]
    positions = range(len(record.tensors))
    return [usual._replace(position=each) for each in positions if usual.position == 1 or each == usual.position]


def _may_be_silent(printed: Printed, record: Any, blob: Blob) -> bool:
    """Huawei's parsers do not read static shapes, computed outputs, or a session or a wait that is switched off.

    Some also cannot tell a value of 0 from a record that is missing.
    """
    if isinstance(record, ShapeRecord):
        return is_static(blob) or (type(record) is OutputShape and blob.shape_type == DEPEND_COMPUTE)
    return not getattr(record, printed.field) or getattr(record, "flag", getattr(record, "wait_type", 1)) != 1
