"""The parsers under test: a command that is run for each blob, or a harness that is given many."""

from __future__ import annotations

import os
import re
import shlex
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from ..blob import Blob
from ..errors import BadValueError
from ..layout.record import WRAPPING_LENGTH
from ..runtimes import Runtime
from ..strategies import Case
from . import processes
from .judging import OP_FACTS, Expected, Judge
from .processes import SANITIZER_EXIT, Run
from .reports import sanitizer_symptoms
from .sweep import Example
from .symptoms import Symptom

DEFAULT_TIMEOUT = 2.0


class Target:
    """A parser under test. `probe` may be called from several threads."""

    def probe(self, example: Example, *, is_fresh: bool = False) -> list[Symptom]:
        """All that goes wrong with one example. `is_fresh` asks for a process that has seen no other."""
        raise NotImplementedError

    def shell_line(self, case: Case, path: str) -> str:
        """The command that repeats a case which is saved at `path`."""
        raise NotImplementedError

    def adapt(self, example: Example) -> Example:
        """The example as this parser would get it."""
        return example

    def might_show(self, symptom: Symptom, case: Case) -> bool:
        """False where it is clear, without a run, that the case cannot have this symptom."""
        return True

    def close(self) -> None:
        """End any process that is still running."""


class External(Target):
    def __init__(self, command: str, scratch: str, judge: Judge, timeout: float) -> None:
        try:
            self._words = [os.path.join(os.curdir, command)] if os.path.isfile(command) else shlex.split(command)
        except ValueError as error:
            raise BadValueError(f"the command cannot be split into words: {error}") from None
        if not self._words:
            raise BadValueError("the command is empty")
        self._words[0] = self._words[0].replace("././", "./", 1)
        self.judge, self._scratch, self._timeout = judge, scratch, timeout
        self._told: Sequence[str] = OP_FACTS

    def _run(self, case: Case, is_fresh: bool) -> Run:
        raise NotImplementedError

    def adapt(self, example: Example) -> Example:
        blob = Blob(example.case.data)
        if not self.judge.has_device or len(blob.slices) == 1:
            return example
        second_slice = blob.slices[1][0].offset  # the device is given one slice at a time
        return example._replace(case=example.case._replace(data=example.case.data[:second_slice]))

    def might_show(self, symptom: Symptom, case: Case) -> bool:
        if symptom.kind not in ("accepted", "rejected", "value", "update"):
            return True
        expected = self.judge.expected(case, self._told)
        if symptom.kind == "accepted":
            wrong = self.judge.of_verdict(case, expected, accepts=True)
            return wrong is not None and wrong.key == symptom.key
        return bool(expected.accepts) and (symptom.kind != "update" or self.judge.updated(case) is not None)

    def probe(self, example: Example, *, is_fresh: bool = False) -> list[Symptom]:
        symptoms = self._symptoms(example.case, self._run(example.case, is_fresh))
        return [each for each in symptoms if not any(name in self.judge.ignore for name in each.names)]

    def _symptoms(self, case: Case, run: Run) -> Iterator[Symptom]:
        reports = list(sanitizer_symptoms(run.output))
        yield from reports
        expected = self.judge.expected(case, self._told)
        is_stopped_by_sanitizer = any(not each.detail.startswith("runtime error") for each in reports) or (
            reports and run.code == SANITIZER_EXIT
        )
        if is_stopped_by_sanitizer:
            return
        if run.code is None:
            yield Symptom("timeout", f"{self._timeout:g} s", hang_cause(case, expected))
        elif run.code < 0:
            yield Symptom(
                "crash", {each.value: each.name for each in signal.Signals}.get(-run.code, f"signal {-run.code}")
            )
        elif run.accepts is None:
            yield Symptom("crash", f"the parser ended the process, with exit code {run.code}")
        elif wrong := self.judge.of_verdict(case, expected, run.accepts):
            yield wrong
        elif run.accepts and expected.accepts is not False:
            if "extinfo:" in run.output:
                yield from self.judge.of_values(case, run.output)
            yield from filter(None, [self.judge.of_update(case, run.written)])


def hang_cause(case: Case, expected: Expected) -> str:
    """A hang leaves no report. What is wrong with the blob is all there is to tell hangs apart by."""
    overrun = Blob(case.data).overrun
    if overrun and overrun[1] >= WRAPPING_LENGTH:
        return "a length that wraps a 32-bit offset"
    return expected.errors[0].rule if expected.errors else ""


class Command(External):
    """A parser that is started for each blob, without a shell. `scratch` is a folder for temporary files."""

    def __init__(
        self,
        command: str,
        scratch: str,
        runtimes: Iterable[Runtime] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        *,
        judge: Judge | None = None,
    ) -> None:
        command = command.replace("@@", "{}")  # as AFL++ writes it
        super().__init__(command, scratch, judge or Judge(runtimes), timeout)
        self._takes_file = "{}" in command
        self._told = [name for name in OP_FACTS if f"{{{name}}}" in command]
        if self.judge.updates is not None and "{out}" not in command:
            raise BadValueError("to compare updates, the command needs {out}: the file that it writes the blob to")

    def shell_line(self, case: Case, path: str) -> str:
        words = self._arguments(case, path, f"{path}.out")
        return shlex.join(words) + ("" if self._takes_file else f" < {shlex.quote(path)}")

    def _arguments(self, case: Case, path: str, out: str) -> list[str]:
        values = {"{}": path, "{out}": out} | {f"{{{name}}}": str(getattr(case, name)) for name in self._told}
        return [re.sub(r"\{\w*\}", lambda found: values.get(found[0], found[0]), word) for word in self._words]

    def _run(self, case: Case, is_fresh: bool) -> Run:
        path, out = (os.path.join(self._scratch, f"{name}-{threading.get_ident()}.bin") for name in ("blob", "out"))
        with open(path, "w+b") as blob, tempfile.TemporaryFile(dir=self._scratch) as output:
            blob.write(case.data)
            blob.seek(0)
            child = processes.start(self._arguments(case, path, out), None if self._takes_file else blob, output)
            code = processes.finish(child, self._timeout)
            text = processes.take_output(output)
        written = None
        with suppress(FileNotFoundError), open(out, "rb") as file:
            os.unlink(out)
            written = file.read(2 * len(case.data) + (1 << 16))
        return Run(code == 0, text, code, written)
