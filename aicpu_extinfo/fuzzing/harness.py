"""A parser in our harness, which is given many blobs in one process."""

from __future__ import annotations

import os
import select
import shlex
import struct
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from ..errors import BadValueError
from ..strategies import Case
from . import processes
from .judging import OP_FACTS, Judge
from .processes import Run
from .targets import DEFAULT_TIMEOUT, External

# The protocol of extinfo_harness.c.
MARK = b"EXTI"
FACTS = struct.Struct("<IIi")
_SIZE, _VERDICT = struct.Struct("<I"), struct.Struct("<i")
_TIME_TO_START = 10.0


class Harness(External):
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
