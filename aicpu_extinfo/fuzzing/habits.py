"""Values that a parser leaves out, and values that it has kept from an earlier blob.

A parser chooses which values it prints. So one answer cannot show either mistake, and we compare it with the answers
of a fresh process.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import filterfalse

from ..blob import Blob
from ..layout.record import Record
from ..meaning.tensors import is_computed_side
from ..records import AsyncWait, SessionInfo, ShapeRecord
from .answers import Answer
from .causes import causes_in
from .examples import Example
from .ignoring import Ignored
from .plain import FULL
from .printed import VALUE_LINE, Printed, printed_as, read_value
from .symptoms import Symptom
from .updates import is_static

_SILENT = "the parser prints this value for a plain blob, but not for this valid one"


class Habits:
    """What one parser prints in a fresh process."""

    def __init__(self, run_afresh: Callable[[Example], Answer]) -> None:
        self._run_afresh = run_afresh
        self._defaults: set[tuple[Printed, str | None]] = set()  # printed for a record that is not there

    @cached_property
    def _usual(self) -> dict[Printed, str]:
        """What the parser prints for a valid blob that has every record."""
        answer = self._run_afresh(Example(FULL))
        return _values_in(answer.output) if answer.accepts else {}

    def symptoms(self, example: Example, output: str, ignored: Ignored) -> Iterator[Symptom]:
        """For a blob that the parser has accepted."""
        blob, values = Blob(example.case.data), _values_in(output)
        if blob.is_faulty:
            return
        for printed in filterfalse(ignored.leaves_out, values):
            if not blob.find(printed.record) and not self._is_default(example, printed, values[printed]):
                explanation = (
                    f"the parser read {values[printed]:.200}, but the blob has no {printed.record.KIND} record"
                )
                yield Symptom("value", "from an earlier blob", printed.title, explanation=explanation)
        for usual in filterfalse(ignored.leaves_out, self._usual):
            if _is_left_out(usual, values, blob) and not causes_in(example.case):
                yield Symptom("silence", place=usual.title, explanation=_SILENT, record=usual.record.KIND)

    def _is_default(self, example: Example, printed: Printed, value: str) -> bool:
        """A parser may print a value such as 0 for a missing record. Then a fresh process prints the same."""
        if (printed, value) not in self._defaults:
            self._defaults.add((printed, _values_in(self._run_afresh(example).output).get(printed)))
        return (printed, value) in self._defaults


def _values_in(output: str) -> dict[Printed, str]:
    lines = ((printed_as(name), text) for name, text in VALUE_LINE.findall(output))
    return {printed: str(read_value(printed, text)) for printed, text in lines if printed}


def _is_left_out(usual: Printed, values: dict[Printed, str], blob: Blob) -> bool:
    """Whether a value that the parser usually prints is missing, although it should be there."""
    record = blob.find(usual.record)
    if isinstance(record, ShapeRecord):
        return _lacks_a_tensor(usual, values, record) and _are_shapes_read(record, blob)
    # Some parsers cannot tell a value of 0 from a record that is missing.
    return usual not in values and bool(getattr(record, usual.field, 0)) and not _is_switched_off(record)


def _lacks_a_tensor(usual: Printed, values: dict[Printed, str], record: ShapeRecord) -> bool:
    """A parser may print only the first tensor. If it usually prints a later one too, it must print all."""
    required = len(record.tensors) if usual.position else min(len(record.tensors), 1)
    return any(usual._replace(position=position) not in values for position in range(required))


def _are_shapes_read(record: ShapeRecord, blob: Blob) -> bool:
    """Huawei's parsers read neither the shapes of a static blob, nor outputs that only running the op gives."""
    return not is_static(blob) and not is_computed_side(record.SIDE, blob.shape_type)


def _is_switched_off(record: Record | None) -> bool:
    """The device uses a session only if its flag is 1, and a wait only if it is for an event, which is type 1."""
    if isinstance(record, SessionInfo):
        return record.flag != 1
    return isinstance(record, AsyncWait) and record.wait_type != 1
