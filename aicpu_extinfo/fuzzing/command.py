"""A parser that is started once for each blob."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress

from ..errors import BadValueError
from ..strategies import Case
from .answers import Answer
from .defects import Defect
from .examples import OP_FACTS, Example
from .limits import DEFAULT_TIMEOUT
from .oracle import Judge
from .processes import SANITIZER_EXIT, take_output
from .reports import crash_symptom, is_stopped_by_sanitizer
from .targets import External
from .tracebacks import exception_symptom


class Command(External):
    """A parser that is started for each blob, without a shell. `scratch` is a folder for temporary files."""

    def __init__(
        self, command: str, scratch: str, timeout: float = DEFAULT_TIMEOUT, *, judge: Judge | None = None
    ) -> None:
        command = command.replace("@@", "{}")  # as AFL++ writes it
        super().__init__(command, scratch, judge, timeout)
        self._takes_file, self._takes_out = "{}" in command, "{out}" in command
        self.told = [name for name in OP_FACTS if f"{{{name}}}" in command]
        if self.judge.updates is not None and not self._takes_out:
            raise BadValueError("to compare updates, the command needs {out}: the file that it writes the blob to")

    def shell_line(self, defect: Defect, path: str) -> str:
        words = self._arguments(defect.example.case, path, f"{path}.out")
        return shlex.join(words) + ("" if self._takes_file else f" < {shlex.quote(path)}")

    def _arguments(self, case: Case, path: str, out: str) -> list[str]:
        values = {"{}": path, "{out}": out} | {f"{{{name}}}": str(getattr(case, name)) for name in self.told}
        return [re.sub(r"\{\w*\}", lambda found: values.get(found[0], found[0]), word) for word in self._words]

    def _run_afresh(self, example: Example, earlier: Sequence[Example] = (), options: str = "") -> Answer:
        if earlier or example.update:
            raise BadValueError("this finding needs an update or earlier blobs, so only a harness can repeat it")
        answer = self._run_once(example.case, options)
        _, leaks, report = answer.output.partition("ERROR: LeakSanitizer")
        if leaks:  # LeakSanitizer has replaced the parser's exit code, so only a run without it gives the verdict
            answer = self._run_once(example.case, f"{options}:detect_leaks=0")
            return answer._replace(output=f"{answer.output}\n{leaks}{report}")
        return answer

    def _run_once(self, case: Case, options: str) -> Answer:
        path, out = (os.path.join(self._scratch, f"{name}-{threading.get_ident()}.bin") for name in ("blob", "out"))
        most_bytes = 2 * len(case.data) + (1 << 16)  # enough to tell that a result is too long
        with open(path, "w+b", buffering=0) as blob, tempfile.TemporaryFile(dir=self._scratch) as output:
            blob.write(case.data)
            blob.seek(0)
            stdin = None if self._takes_file else blob
            child = self._launcher.start(self._arguments(case, path, out), stdin, output, options)
            code = self._launcher.finish(child, self._timeout)
            text = take_output(output)
            # A command that maps its input into memory can change that file.
            written = _take_file(out, most_bytes) if self._takes_out else os.pread(blob.fileno(), most_bytes, 0)
        accepts = _verdict(code, text)
        return Answer(accepts, text, code, written, raised=None if accepts is None else exception_symptom(text))


def _take_file(path: str, most_bytes: int) -> bytes | None:
    """The file's bytes, or None if there is no such file. It is deleted, so that it cannot pass for the next result."""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        os.unlink(path)
        return file.read(most_bytes)
    return None


def _verdict(code: int | None, output: str) -> bool | None:
    """None if the exit code comes from a signal, a time-out or a sanitizer, and not from the parser."""
    if code is None or code == SANITIZER_EXIT or crash_symptom(code, output) or is_stopped_by_sanitizer(output):
        return None
    return code == 0
