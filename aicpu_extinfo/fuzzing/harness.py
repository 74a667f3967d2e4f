"""A parser in our harness, which is given many blobs in one process."""

from __future__ import annotations

import os
import select
import shlex
import struct
import tempfile
import time
from array import array
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import islice

from ..errors import BadValueError
from ..files.streams import Path
from ..strategies import Case
from ..tensor import SIDES
from .answers import Answer
from .defects import Defect
from .examples import OP_FACTS, SET_SESSION_ID, SET_SHAPE, Example, case_of
from .limits import DEFAULT_TIMEOUT
from .oracle import Judge
from .processes import Launcher, take_output
from .reports import fatal_symptoms
from .targets import External

# The protocol of extinfo_harness.c.
MARK = b"EXTI"
FACTS = struct.Struct("<IIi")
_REQUEST, _VERDICT = struct.Struct("<IIIi"), struct.Struct("<i")
_UPDATE, _UPDATE_TARGETS, _AN_UPDATE_FOLLOWS = struct.Struct("<IIQ"), (*SIDES, None), 1 << 31
# The greeting says which update functions the program defines.
_GREETINGS = {MARK: (), b"EXTJ": (SET_SHAPE,), b"EXTK": (SET_SESSION_ID,), b"EXTL": (SET_SHAPE, SET_SESSION_ID)}
_TIME_TO_START = 10.0
_CASES_FOR_A_PROCESS = 5000  # each is kept, because a later defect may show only after it


class Harness(External):
    """A program that was built from extinfo_harness.c. It keeps running until it crashes or hangs, or is closed."""

    def __init__(
        self, program: Path, scratch: str | None = None, timeout: float = DEFAULT_TIMEOUT, *, judge: Judge | None = None
    ) -> None:
        self._program = os.fspath(program)
        super().__init__(self._program, scratch, judge, timeout)
        self._idle: list[_Session] = []

    def parse(self, case: Case | bytes) -> Answer:
        """For a test: the parser's answer. A crash, a hang or a sanitizer's report raises AssertionError.

        Bytes alone get the op that their own records describe.
        """
        answer, _ = self._run(Example(case if isinstance(case, Case) else case_of(case)))
        if symptoms := fatal_symptoms(answer, self._timeout):
            self.close()  # UBSan reports a place once for each process, and a test that shrinks must see it again
            raise AssertionError(f"{symptoms[0]}\n{answer.output}".strip())
        return answer

    def update_functions(self) -> Sequence[str]:
        with closing(self._start()) as session:
            return session.functions

    def shell_line(self, defect: Defect, path: str) -> str:
        example = defect.example
        if defect.symptom.earlier:  # by itself, the harness takes only one blob
            return shlex.join(["extinfo", "fuzz", "--harness", self._program, "--replay", path])
        words = [*self._words, path, *(str(getattr(example.case, name)) for name in OP_FACTS)]
        if example.update or self.judge.updates is not None or defect.symptom.kind == "overwrite":
            words.append(f"{path}.out")
        return shlex.join(words + str(example.update or "").split())

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
        super().close()

    def __enter__(self) -> Harness:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self, options: str = "") -> _Session:
        return _Session(self._launcher, self._words, self._scratch, options)

    def _run(self, example: Example) -> tuple[Answer, Iterable[Example]]:
        try:
            session = self._idle.pop()
        except IndexError:
            session = self._start()
        # A view of the examples so far. Only a symptom needs them, so a copy for each example would be wasted.
        earlier = islice(session.given, len(session.given))
        try:
            answer = session.run(example, self._timeout)
        except BaseException:
            session.close()
            raise
        session.given.append(example)
        if answer.has_ended or len(session.given) == _CASES_FOR_A_PROCESS:
            session.close()
        else:
            self._idle.append(session)
        return answer, earlier

    def _run_afresh(self, example: Example, earlier: Sequence[Example] = (), options: str = "") -> Answer:
        with closing(self._start(options)) as session:
            for each in earlier:
                if (answer := session.run(each, self._timeout)).has_ended:
                    return answer.to_update or answer
            return session.run(example, self._timeout, then_end=True)


class _Session:
    """One process of a harness. The parser may print anything, so requests and replies have pipes of their own."""

    def __init__(self, launcher: Launcher, words: Sequence[str], scratch: str, options: str) -> None:
        self.given: list[Example] = []
        self._launcher, self._output = launcher, tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        self._requests, self._replies = open(requests, "wb"), open(replies, "rb", buffering=0)  # noqa: SIM115
        try:
            self._child = launcher.start(words, None, self._output, options, (their_requests, their_replies))
        finally:
            os.close(their_requests)
            os.close(their_replies)
        greeting = self._read(len(MARK), _TIME_TO_START)
        if greeting not in _GREETINGS:
            self.close()
            raise BadValueError(f"{words[0]} is not a harness: build it with extinfo_harness.c, and without libFuzzer")
        self.functions = _GREETINGS[greeting]

    def run(self, example: Example, timeout: float, *, then_end: bool = False) -> Answer:
        """With `then_end`, the process is let end by itself, which is when LeakSanitizer reports."""
        case, update, size = example.case, example.update, len(example.case.data)
        if update and update.function not in self.functions:
            raise BadValueError(f"this finding needs {update.function}, which the harness does not define")
        head = _REQUEST.pack(size | _AN_UPDATE_FOLLOWS if update else size, case.inputs, case.outputs, case.shape_type)
        answer = self._ask(head + case.data, size, timeout)
        if update and answer.accepts:
            dims = array("q", update.dims)  # the harness runs on this machine, so its byte order is ours
            head = _UPDATE.pack(_UPDATE_TARGETS.index(update.side), len(update.dims), update.number)
            answer = answer._replace(to_update=self._ask(head + dims, size, timeout))
        if then_end and not answer.has_ended:
            self._finish(timeout)
            return answer._replace(output=answer.output + take_output(self._output))
        return answer

    def _ask(self, request: bytes, blob_size: int, timeout: float) -> Answer:
        with suppress(BrokenPipeError):
            self._requests.write(request)
            self._requests.flush()
        wanted = _VERDICT.size + blob_size
        reply = self._read(wanted, timeout)
        if reply is None or len(reply) < wanted:
            code = None if reply is None else self._finish(timeout)
            return Answer(None, take_output(self._output), code)
        return Answer(_VERDICT.unpack_from(reply) == (0,), take_output(self._output), 0, reply[_VERDICT.size :])

    def _finish(self, timeout: float) -> int | None:
        with suppress(BrokenPipeError):
            self._requests.close()
        return self._launcher.finish(self._child, timeout)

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
        self._launcher.end(self._child)
        for file in (self._requests, self._replies, self._output):
            with suppress(BrokenPipeError):
                file.close()
