"""The parsers under test: a command that is run for each blob, or a harness that is given many."""

from __future__ import annotations

import os
import re
import select
import shlex
import signal
import struct
import subprocess
import tempfile
import threading
import time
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
from .sweep import Example
from .symptoms import Symptom, sanitizer_symptoms

DEFAULT_TIMEOUT = 2.0

# The protocol of extinfo_harness.c.
MARK = b"EXTI"
FACTS = struct.Struct("<IIi")
_SIZE, _VERDICT = struct.Struct("<I"), struct.Struct("<i")
_TIME_TO_START = 10.0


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


class _External(Target):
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


class Command(_External):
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


class Harness(_External):
    """A program that was built from extinfo_harness.c. Each thread keeps one running until it crashes or hangs."""

    def __init__(
        self, program: str, scratch: str, timeout: float = DEFAULT_TIMEOUT, *, judge: Judge | None = None
    ) -> None:
        super().__init__(program, scratch, judge or Judge(), timeout)
        self._sessions: dict[int, _Session] = {}

    def shell_line(self, case: Case, path: str) -> str:
        out = [f"{path}.out"] if self.judge.updates is not None else []
        return shlex.join([*self._words, path, *(str(getattr(case, name)) for name in OP_FACTS), *out])

    def _run(self, case: Case, is_fresh: bool) -> Run:
        session = None if is_fresh else self._sessions.pop(threading.get_ident(), None)
        session = session or _Session(self._words, self._scratch)
        try:
            run = session.run(case, self._timeout, then_end=is_fresh)
        except BaseException:
            session.close()
            raise
        if session.is_alive:
            self._sessions[threading.get_ident()] = session
        else:
            session.close()
        return run

    def close(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()


class _Session:
    """One process of a harness. The parser may print anything, so requests and replies have pipes of their own."""

    def __init__(self, words: Sequence[str], scratch: str) -> None:
        self._output = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        self._requests, self._replies = open(requests, "wb"), open(replies, "rb", buffering=0)  # noqa: SIM115
        try:
            self._child: subprocess.Popen[bytes] = processes.start(
                words, None, self._output, (their_requests, their_replies)
            )
        finally:
            os.close(their_requests)
            os.close(their_replies)
        self.is_alive = True
        if self._read(len(MARK), _TIME_TO_START) != MARK:
            self.close()
            raise BadValueError(f"{words[0]} is not a harness: build it with extinfo_harness.c, and without libFuzzer")

    def run(self, case: Case, timeout: float, then_end: bool) -> Run:
        with suppress(BrokenPipeError):
            facts = FACTS.pack(case.inputs, case.outputs, case.shape_type)
            self._requests.write(_SIZE.pack(len(case.data)) + facts + case.data)
            self._requests.flush()
        wanted = _VERDICT.size + len(case.data)
        reply = self._read(wanted, timeout)
        is_whole = reply is not None and len(reply) == wanted
        code: int | None = 0
        if not is_whole or then_end:  # a process that ends by itself also gets to report its leaks
            self.is_alive = False
            with suppress(BrokenPipeError):
                self._requests.close()
            code = processes.finish(self._child, 0 if reply is None else timeout)
        output = processes.take_output(self._output)
        if reply is None or not is_whole:
            return Run(None, output, code)
        return Run(_VERDICT.unpack_from(reply) == (0,), output, 0, reply[_VERDICT.size :])

    def _read(self, size: int, timeout: float) -> bytes | None:
        """Fewer bytes if the process ends, and None after a time-out."""
        data, deadline = b"", time.monotonic() + timeout
        while len(data) < size:
            if not select.select([self._replies], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            if not (chunk := self._replies.read(size - len(data))):
                break
            data += chunk
        return data

    def close(self) -> None:
        if self._child.poll() is None:
            processes.kill(self._child)
            self._child.wait()
        for file in (self._requests, self._replies, self._output):
            with suppress(BrokenPipeError):
                file.close()
