"""Judging what a parser writes into a blob: during its parse, and in one call of an update function."""

from __future__ import annotations

from collections.abc import Collection
from operator import ne

from ..blob import Blob
from ..editing.edits import Edits
from ..editing.patch import patch
from ..errors import ExtInfoError
from ..layout.record import Record
from ..meaning.item import Item
from ..meaning.selection import Occurrence, copies_of
from ..records import DEPEND_COMPUTE, InputShape, OutputShape
from ..rules.scope import Scope
from ..runtimes import CURRENT, DEVICE, Runtime
from .answers import Answer
from .causes import reason_to_refuse
from .differences import overwrite_symptoms, update_symptoms
from .examples import Example, Update, tensor_count
from .ignoring import Ignored
from .symptoms import Symptom
from .tally import Tally
from .values import ValueJudge

_OTHER_COPY = "it updates one copy of a record, and reads another"
_SECOND_PARSE_WROTE = "harness: that parse changed the blob"  # a line of extinfo_harness.c
_UPDATED_VALUES = ("input shape", "output shape", "session_info session_id")  # a handler may choose the kernel id


class UpdateJudge:
    """The right result of an update is that of `patch`."""

    def __init__(self, runtimes: tuple[Runtime, ...], ignored: Ignored, values: ValueJudge, tally: Tally) -> None:
        self._ignored, self._values, self._tally = ignored, values, tally
        self._may_be_device, self._is_device = DEVICE in (runtimes or CURRENT), runtimes == (DEVICE,)

    def of_parse(self, blob: Blob, written: bytes | None, edits: Edits | None) -> list[Symptom]:
        """A parse makes the `edits`. Without them, it leaves the blob as it is."""
        if edits is None:
            return self._overwrites(blob, written)
        try:
            wanted = patch(blob, edits)
        except ExtInfoError as error:
            self._tally.refusals[error.message] += 1
            return []
        may_stay = self._records_that_may_stay(blob, blob.shape_type, self._may_be_device)
        return self._differences(blob, wanted, written, edits, may_stay)

    def _overwrites(self, blob: Blob, written: bytes | None) -> list[Symptom]:
        if written is None or written == bytes(blob):
            return []
        symptoms = overwrite_symptoms(blob, written)
        self._tally.records_read.update(each.record for each in symptoms if each.allowed_by)
        return symptoms

    def of_call(self, example: Example, to_parse: Answer) -> list[Symptom]:
        """What is wrong with the call of an update function that followed a parse, if there was one."""
        update, answer = example.update, to_parse.to_update
        if not update or not answer or answer.has_ended:
            return []
        blob = Blob(to_parse.written or b"")
        if not _have_right_lengths(copies_of(blob, update.record.TYPE), example, update):
            return []  # the parser has let a wrong record pass, and there is no right way to update that
        answer = answer._replace(output=_output_after_update(example, to_parse, answer))
        may_stay = self._records_that_may_stay(blob, example.case.shape_type, self._is_device)
        if reason_to_refuse(example):
            symptoms = self._of_impossible_update(update, blob, answer)
        else:
            symptoms = self._of_possible_update(update, blob, answer, may_stay)
        return [each._replace(update=update) for each in symptoms]

    def _of_impossible_update(self, update: Update, blob: Blob, answer: Answer) -> list[Symptom]:
        if not answer.accepts:
            return self._if_changed(blob, answer)
        if len(copies_of(blob, update.record.TYPE)) > 1:
            return []  # MindSpore appends the tensors of each copy, so an index past the op's tensors can exist there
        return [Symptom("update", "it must refuse, but returns 0", update.function)]

    def _of_possible_update(self, update: Update, blob: Blob, answer: Answer, may_stay: set[str]) -> list[Symptom]:
        copies = len(copies_of(blob, update.record.TYPE))
        if not copies:
            # Without a session record, GE's handlers report success and MindSpore's does not. So either is right.
            return self._if_changed(blob, answer)
        if answer.accepts:
            return self._of_result(update, blob, answer, may_stay)
        if copies == 1 and not blob.is_faulty and update.record.KIND not in may_stay:
            return [Symptom("update", "it refuses what `patch` does", update.function)]
        return self._if_changed(blob, answer)

    def _if_changed(self, blob: Blob, answer: Answer) -> list[Symptom]:
        """A function that refuses, or has nothing to update, must change nothing."""
        return self._differences(blob, blob, answer.written, Edits(), may_stay=())

    def _of_result(self, update: Update, blob: Blob, answer: Answer, may_stay: set[str]) -> list[Symptom]:
        written, results = Blob(answer.written or b""), _right_results(blob, update)
        if written != blob:
            self._tally.records_read.add(update.record.KIND)
        if symptoms := self._differences(blob, _nearest(results, written), answer.written, update.edits, may_stay):
            return symptoms
        if symptoms := self._values.symptoms(answer.output, written):
            return symptoms
        if len(results) > 1 and written != blob:
            return self._reads_another_copy(update, answer, with_every_copy_updated=results[-1])
        return []

    def _reads_another_copy(self, update: Update, answer: Answer, with_every_copy_updated: Blob) -> list[Symptom]:
        """After an update of a repeated record, the harness parses the result. The parser must print the new value."""
        for old_value in self._values.symptoms(answer.output, with_every_copy_updated):
            if old_value.place in _UPDATED_VALUES:
                return [Symptom("update", _OTHER_COPY, update.function, explanation=old_value.explanation)]
        return []

    def _differences(
        self, blob: Blob, wanted: Blob, written: bytes | None, edits: Edits, may_stay: Collection[str]
    ) -> list[Symptom]:
        self._tally.updates += 1
        return list(filter(self._ignored.heeds, update_symptoms(blob, wanted, written, edits, may_stay)))

    def _records_that_may_stay(self, blob: Blob, ops_shape_type: int | None, is_device: bool) -> set[str]:
        """The kinds of record that a parser need not update, because a runtime does not."""
        kinds = set(self._ignored.unread)
        if DEPEND_COMPUTE in (blob.shape_type, ops_shape_type):
            kinds.add(OutputShape.KIND)
        if is_device and is_static(blob):
            kinds |= {InputShape.KIND, OutputShape.KIND}
        return kinds


def is_static(blob: Blob) -> bool:
    """Whether the device may leave the blob's shapes alone."""
    scope = Scope(Item(blob), blob.records, is_sliced=False)
    return bool(scope.cancelled_bitmap) or not scope.is_dynamic


def _output_after_update(example: Example, to_parse: Answer, to_update: Answer) -> str:
    """The part of an update's output in which values must be the new ones."""
    if to_parse.written != example.case.data or _SECOND_PARSE_WROTE in to_update.output:
        return ""  # the harness may parse the result, and this parse would overwrite the new value too
    # The function may begin with a parse of its own, which prints the old values once more.
    return to_update.output.removeprefix(to_parse.output)


def _have_right_lengths(copies: list[Record], example: Example, update: Update) -> bool:
    units = tensor_count(example.case, update.side) if update.side else 1
    return all(record.length == units * update.record.UNIT for record in copies)


def _right_results(blob: Blob, update: Update) -> list[Blob]:
    """Huawei's parsers disagree on a repeated record. They update the first copy, the last copy, or all copies."""
    last = len(copies_of(blob, update.record.TYPE)) - 1
    occurrences: list[Occurrence] = [0, last, "all"] if last else [0]
    return [patch(blob, update.edits._replace(occurrence=each), force=True) for each in occurrences]


def _nearest(results: list[Blob], written: Blob) -> Blob:
    """The result that the parser most probably meant to write."""
    if len(results) == 1:
        return results[0]
    return min(results, key=lambda result: sum(map(ne, bytes(result), bytes(written))))
