"""Judging a parser's answer to one example: its verdict, the values that it read, and what it wrote."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from ..arguments import one_of, one_or_several
from ..blob import Blob
from ..editing.edits import Edits
from ..meaning.op import Op
from ..rules.framing import record_length
from ..runtimes import RUNTIMES, Runtime
from .answers import Answer
from .causes import cause_of
from .examples import Example
from .ignoring import Ignored
from .symptoms import Symptom
from .tally import Tally
from .updates import UpdateJudge
from .values import ValueJudge
from .verdicts import RightVerdict, Verdicts


class Judge:
    """What a parser is held to. The arguments take what `--runtime`, `--ignore` and `--records` take.

    `updates` are the edits that the parser makes to each blob, as with `--expect-patch`.
    """

    def __init__(
        self,
        runtimes: Iterable[Runtime] | None = None,
        *,
        ignore: Iterable[str] = (),
        records: Iterable[str] = (),
        updates: Edits | None = None,
    ) -> None:
        self.runtimes = _read_runtimes(runtimes or ())
        self.ignored, self.updates, self.tally = Ignored(ignore, records), updates, Tally()
        self._verdicts = Verdicts(self.runtimes, self.ignored)
        self._values = ValueJudge(self.ignored, self.tally)
        self._writes = UpdateJudge(self.runtimes, self.ignored, self._values, self.tally)

    def symptoms(self, example: Example, answer: Answer, told: Collection[str]) -> list[Symptom]:
        """All that is wrong with an answer, and is not ignored. `told` names the op's facts that the parser has."""
        if answer.accepts is None:
            return []
        blob = Blob(example.case.data)
        right = self._verdicts.on(blob, _op_as_told(example, told))
        if not answer.accepts:
            self._note_length_check(blob, right)
        if answer.raised and self.ignored.heeds(answer.raised):
            return [answer.raised]
        return list(filter(self.ignored.heeds, self._of_answer(example, blob, answer, right)))

    def may_reject(self, example: Example, told: Collection[str]) -> bool:
        """Whether a rejection of this example would be right."""
        return self._verdicts.on(Blob(example.case.data), _op_as_told(example, told)).may_reject

    def _note_length_check(self, blob: Blob, right: RightVerdict) -> None:
        """A parser that rejects a blob for nothing but one record's length does not skip that record."""
        if [error.rule for error in right.errors] == [record_length.name]:
            self.tally.records_read.add(cause_of(right.errors[0], blob).record)

    def _of_answer(self, example: Example, blob: Blob, answer: Answer, right: RightVerdict) -> Iterator[Symptom]:
        if not answer.accepts:
            if not right.may_reject:
                yield Symptom("rejected")
        elif right.errors:
            error = right.errors[0]
            yield Symptom("accepted", *cause_of(error, blob).as_one_check, explanation=error.message)
        else:
            self.tally.accepted += 1
            yield from self._values.symptoms(answer.output, *_forms_during_parse(blob, answer))
            yield from self._writes.of_parse(blob, answer.written, self.updates)
            yield from self._writes.of_call(example, answer)


def _op_as_told(example: Example, told: Collection[str]) -> Op:
    return Op(**{name: getattr(example.case, name) for name in told})


def _forms_during_parse(blob: Blob, answer: Answer) -> list[Blob]:
    """A parser that changes a field may print the value from before or from after. The change is judged by itself."""
    if answer.written in (None, bytes(blob)):
        return [blob]
    return [Blob(answer.written or b""), blob]


def _read_runtimes(names: Iterable[str]) -> tuple[Runtime, ...]:
    return tuple(dict.fromkeys(one_of("runtimes", name, RUNTIMES) for name in one_or_several(names)))
