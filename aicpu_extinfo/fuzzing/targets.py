"""The parsers under test: what each can be asked, and what all external programs have in common."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..errors import BadValueError
from .answers import Answer
from .defects import Defect
from .examples import OP_FACTS, Example
from .habits import Habits
from .limits import read_timeout
from .oracle import Judge
from .plain import FIRST
from .processes import Launcher
from .reports import fatal_symptoms
from .symptoms import Symptom

_ANSWERS_KEPT = 5000  # a long run keeps only its first answers, and those that it gets while it shrinks


class Target:
    """A parser under test. `probe` may be called from several threads."""

    def probe(self, example: Example) -> list[Symptom]:
        """All that goes wrong with one example, in a process that may have seen others."""
        raise NotImplementedError

    def repeat(self, example: Example, earlier: Sequence[Example] = ()) -> list[Symptom]:
        """The same in a fresh process, which is first given the examples `earlier`."""
        return self.probe(example)

    def shell_line(self, defect: Defect, path: str) -> str:
        """The command that repeats a defect whose blob is saved at `path`."""
        raise NotImplementedError

    def update_functions(self) -> Sequence[str]:
        """The names of those that the parser defines."""
        return ()

    def lacks_sanitizer(self) -> bool:
        """Whether a read or a write out of bounds would go unseen."""
        return False

    def close(self) -> None:
        """End any process that is still running."""


class Judged(NamedTuple):
    """An answer, and what was wrong with it."""

    example: Example
    answer: Answer
    symptoms: list[Symptom]


class External(Target):
    """A parser in a program of its own."""

    def __init__(self, command: str, scratch: str | None, judge: Judge | None, timeout: float) -> None:
        self.judge = judge or Judge()
        self.told: Sequence[str] = OP_FACTS  # the op's facts that the parser is given
        # To be judged again under other flags. The wrong answers come first, because they rule most flags out.
        self.answers: deque[Judged] = deque()
        self._words = _words_of(command)
        self._scratch, self._timeout = scratch or tempfile.gettempdir(), read_timeout(timeout)
        self._launcher, self._habits = Launcher(), Habits(self._run_afresh)

    def _run(self, example: Example) -> tuple[Answer, Iterable[Example]]:
        """Also gives the examples that the process had seen before."""
        return self._run_afresh(example), ()

    def _run_afresh(self, example: Example, earlier: Sequence[Example] = (), options: str = "") -> Answer:
        """`options` are for the parser's sanitizers."""
        raise NotImplementedError

    def probe(self, example: Example) -> list[Symptom]:
        answer, earlier = self._run(example)
        judged = Judged(example, answer, self._symptoms(example, answer))
        if len(self.answers) < _ANSWERS_KEPT:
            self._keep(judged)
        return _with_circumstances(judged, earlier)

    def repeat(self, example: Example, earlier: Sequence[Example] = ()) -> list[Symptom]:
        answer = self._run_afresh(example, earlier)
        judged = Judged(example, answer, self._symptoms(example, answer))
        self._keep(judged)
        return _with_circumstances(judged, earlier)

    def lacks_sanitizer(self) -> bool:
        # Asking for its help works through a wrapper script too, which a look at the program's symbols would not.
        return not re.search(r"flags for \w*AddressSanitizer", self._run_afresh(FIRST, options="help=1").output)

    def close(self) -> None:
        self._launcher.end_all()

    def _keep(self, judged: Judged) -> None:
        if judged.symptoms:
            self.answers.appendleft(judged)
        else:
            self.answers.append(judged)

    def _symptoms(self, example: Example, answer: Answer) -> list[Symptom]:
        """All that is wrong with an answer, and is not ignored."""
        ignored = self.judge.ignored
        symptoms = fatal_symptoms(answer, self._timeout) + self.judge.symptoms(example, answer, self.told)
        # The sweep's variations of random blobs are most of a long run. They would show no new habit, and cost time.
        is_random_variation = example.tier == "random" and example.record
        if answer.accepts and not is_random_variation:
            symptoms += self._habits.symptoms(example, answer.output, ignored)
        if answer.to_update:
            symptoms += (
                each._replace(update=example.update) for each in fatal_symptoms(answer.to_update, self._timeout)
            )
        return list(filter(ignored.heeds, symptoms))


def _words_of(command: str) -> list[str]:
    """The name of an existing file is one word, even if it has spaces."""
    if os.path.isfile(command):
        return [command if os.sep in command else f"./{command}"]
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadValueError(f"the command cannot be split into words: {error}") from None
    if not words:
        raise BadValueError("the command is empty")
    return words


def _with_circumstances(judged: Judged, earlier: Iterable[Example]) -> list[Symptom]:
    """The symptoms, each with what it takes to show it and to repeat it."""
    _, answer, symptoms = judged
    if not symptoms:
        return []
    output = answer.output + (answer.to_update.output if answer.to_update else "")
    history = tuple(earlier)
    return [
        each._replace(output=output, earlier=history, has_ended=each.has_ended or answer.has_ended) for each in symptoms
    ]
