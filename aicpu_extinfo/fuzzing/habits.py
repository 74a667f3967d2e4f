"""Silence and staleness. A parser chooses which values it prints, so these are judged by what it does elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import filterfalse

from ..blob import Blob
from ..meaning.tensors import is_computed_side
from ..records import ShapeRecord
from .answers import Answer
from .causes import causes_in
from .examples import Example
from .ignoring import Ignored
from .oracle import is_static
from .sweep import FULL
from .symptoms import Symptom
from .values import VALUE_LINE, Printed, printed_as, read_value

_SILENT = "the parser prints this value for a plain blob, but not for this valid one"


class Habits:
    """What one parser prints in a fresh process."""

    def __init__(self, run_afresh: Callable[[Example], Answer]) -> None:
        self._run_afresh = run_afresh
        self._defaults: set[tuple[Printed, str | None]] = set()  # printed for a record that is not there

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
            if not (
                blob.find(printed.record) or ignored.leaves_out(printed) or self._is_default(example, printed, value)
            ):
                explanation = f"the parser read {value:.200}, but the blob has no {printed.record.KIND} record"
                yield Symptom("value", "from an earlier blob", printed.title, explanation=explanation)
        for usual in filterfalse(ignored.leaves_out, self._usual):
            if _is_left_out(usual, values, blob) and not causes_in(example.case):
                yield Symptom("silence", "", usual.title, "", _SILENT, usual.record.KIND)

    def _is_default(self, example: Example, printed: Printed, value: str) -> bool:
        """A parser may print a value such as 0 for a missing record. Then a fresh process prints the same."""
        if (printed, value) not in self._defaults:
            self._defaults.add((printed, _values_in(self._run_afresh(example).output).get(printed)))
        return (printed, value) in self._defaults


def _values_in(output: str) -> dict[Printed, str]:
    lines = ((printed_as(name), text) for name, text in VALUE_LINE.findall(output))
    return {printed: str(read_value(printed, text)) for printed, text in lines if printed}


def _is_left_out(usual: Printed, values: dict[Printed, str], blob: Blob) -> bool:
    """Huawei's parsers do not read static shapes, computed outputs, or a session or a wait that is switched off.

    Some also cannot tell a value of 0 from a record that is missing.
    """
    record = blob.find(usual.record)
    if not isinstance(record, ShapeRecord):
        is_on = getattr(record, "flag", 1) == getattr(record, "wait_type", 1) == 1
        return usual not in values and is_on and bool(getattr(record, usual.field, 0))
    # A parser may print the first tensor alone. If it prints the second, it must print all.
    positions = range(len(record.tensors))[: None if usual.position else 1]
    if all(usual._replace(position=each) in values for each in positions):
        return False
    return not is_static(blob) and not is_computed_side(record.SIDE, blob.shape_type)
