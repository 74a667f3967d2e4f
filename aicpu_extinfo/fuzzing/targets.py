"""The parsers under test: what each can be asked, and a command that is started for each blob."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Sequence

from ..errors import BadValueError
from .answers import Answer
from .examples import Example
from .habits import Habits
from .limits import read_timeout
from .oracle import OP_FACTS, Judge
from .processes import SANITIZER_EXIT, Launcher
from .reports import crash_symptom, is_stopped_by_sanitizer, sanitizer_symptoms
from .sweep import FIRST
from .symptoms import Symptom

_ANSWERS_KEPT = 5000  # of a long run, beside those of the defects that it finds later


class Target:
    """A parser under test. `probe` may be called from several threads."""

    def probe(self, example: Example) -> list[Symptom]:
        """All that goes wrong with one example, in a process that may have seen others."""
        raise NotImplementedError

    def repeat(self, example: Example, earlier: Sequence[Example] = ()) -> list[Symptom]:
        """The same in a fresh process, which is first given the examples `earlier`."""
        return self.probe(example)

    def shell_line(self, example: Example, path: str) -> str:
        """The command that repeats an example whose blob is saved at `path`."""
        raise NotImplementedError

    def update_functions(self) -> Sequence[str]:
        """The names of those that the parser defines."""
        return ()

    def lacks_sanitizer(self) -> bool:
        """Whether a read or a write out of bounds would go unseen."""
        return False

    def close(self) -> None:
        """End any process that is still running."""


class External(Target):
    """A parser in a program of its own."""

    def __init__(self, command: str, scratch: str | None, judge: Judge | None, timeout: float) -> None:
        program = command if os.sep in command else f"./{command}"
        try:
            self._words = [program] if os.path.isfile(command) else shlex.split(command)
        except ValueError as error:
            raise BadValueError(f"the command cannot be split into words: {error}") from None
        if not self._words:
            raise BadValueError("the command is empty")
        self.judge = judge or Judge()
        self._scratch, self._timeout = scratch or tempfile.gettempdir(), read_timeout(timeout)
        self.told: Sequence[str] = OP_FACTS
        # Kept to be judged again under other flags. The wrong ones come first, since they rule most flags out.
        self.answers: list[tuple[Example, Answer, list[Symptom]]] = []
        self._launcher, self._habits = Launcher(), Habits(self._run_afresh)

    def _run(self, example: Example) -> tuple[Answer, Iterable[Example]]:
        """Also gives the examples that the process had seen before."""
        return self._run_afresh(example), ()

    def _run_afresh(self, example: Example, earlier: Sequence[Example] = (), options: str = "") -> Answer:
        raise NotImplementedError

    def probe(self, example: Example) -> list[Symptom]:
        return self._judged(example, *self._run(example))

    def repeat(self, example: Example, earlier: Sequence[Example] = ()) -> list[Symptom]:
        return self._judged(example, self._run_afresh(example, earlier), earlier, is_fresh=True)

    def lacks_sanitizer(self) -> bool:
        # Asking for its help works through a wrapper script too, which a look at the program's symbols would not.
        return not re.search(r"flags for \w*AddressSanitizer", self._run_afresh(FIRST, options="help=1").output)

    def close(self) -> None:
        self._launcher.end_all()

    def _judged(
        self, example: Example, answer: Answer, earlier: Iterable[Example], is_fresh: bool = False
    ) -> list[Symptom]:
        ignored, output = self.judge.ignored, answer.output
        symptoms = [*self._failures(answer), *self.judge.symptoms(example, answer, self.told)]
        # For silence and staleness, the variations of random blobs would only repeat the sweep, at a cost.
        if answer.accepts and not (example.record and example.tier == "random"):
            symptoms += self._habits.symptoms(example, output, ignored)
        if answer.to_update:
            symptoms += (each._replace(update=example.update) for each in self._failures(answer.to_update))
            output += answer.to_update.output
        if len(self.answers) < _ANSWERS_KEPT or is_fresh:
            self.answers.insert(0 if symptoms else _ANSWERS_KEPT, (example, answer, symptoms))
        history = tuple(earlier) if symptoms else ()
        return [
            each._replace(output=output, earlier=history, has_ended=answer.has_ended)
            for each in symptoms
            if ignored.heeds(each)
        ]

    def _failures(self, answer: Answer) -> Iterator[Symptom]:
        """What the sanitizers saw, and why there is no verdict."""
        output, code = answer.output, answer.code
        reports = list(sanitizer_symptoms(output))
        yield from reports
        if answer.accepts is not None or is_stopped_by_sanitizer(output) or (reports and code == SANITIZER_EXIT):
            return
        if code is None:
            yield Symptom("timeout", f"{self._timeout:g} s")
        elif code == SANITIZER_EXIT:
            yield Symptom("sanitizer", "a sanitizer stopped the parser, and its report was not printed")
        else:
            yield crash_symptom(code, output) or Symptom(
                "crash", f"the parser ended the process, with exit code {code}"
            )
