"""The parsers under test, and how each can misbehave."""

from __future__ import annotations

import json
import os
import re
import shlex
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, NamedTuple, Protocol

from ..anatomy import parts
from ..blob import Blob
from ..errors import BadValueError, FaultyError
from ..jsonform import from_json, to_json
from ..op import Op
from ..runtimes import CURRENT
from ..strategies import Case
from ..validation import Validator, errors_in, parse, validate

DEFAULT_TIMEOUT = 2.0

_OP_VALUES = ("inputs", "outputs", "shape_type")
_REPORT = re.compile(
    rb"SUMMARY: (\w+Sanitizer: (?:[\w-]{2,}(?= ))?)[^\n]*?( in \w+)?\n"
    rb"|(runtime error: [a-z -]+)|(\w+Sanitizer: ?[\w-]+)"
)
_REPORT_SIZE = 1 << 16


class Symptom(NamedTuple):
    """Cases with the same symptom count as one defect."""

    kind: str  # crash, sanitizer, timeout, accepted, rejected, or property
    detail: str

    def __str__(self) -> str:
        return {
            "crash": f"killed by {self.detail}",
            "timeout": f"no answer within {self.detail}",
            "accepted": f"accepts a blob that the runtime rejects ({self.detail})",
            "rejected": f"rejects a blob that the runtime accepts ({self.detail})",
        }.get(self.kind, self.detail)


class Target(Protocol):
    def probe(self, case: Case) -> Symptom | None: ...

    def might_show(self, symptom: Symptom, case: Case) -> bool:
        """False where it is plain, without a run, that the case cannot have this symptom."""

    def shell_line(self, case: Case, path: str) -> str:
        """The command that repeats a case which is saved at `path`."""


class OwnParser:
    """The properties that this library promises."""

    def probe(self, case: Case) -> Symptom | None:
        for name, holds in _PROPERTIES.items():
            try:
                if not holds(case):
                    return Symptom("property", f"not true: {name}")
            except Exception as error:
                return Symptom("property", f"{type(error).__name__} while checking: {name}")
        return None

    def might_show(self, symptom: Symptom, case: Case) -> bool:
        return False  # once shrunk, a case would no longer deserve its label

    def shell_line(self, case: Case, path: str) -> str:
        return shlex.join(["extinfo", "parse", path, "--format", "hex"])


def _parses_or_names_the_place(case: Case) -> bool:
    try:
        return parse(case.data).to_bytes() == case.data
    except FaultyError as error:
        return error.offset is not None and 0 <= error.offset <= len(case.data)


def _is_labelled_truly(case: Case) -> bool:
    broken = {finding.rule for finding in validate(case.data, op=case.op)}
    return case.rule in broken if case.rule else not broken


def _is_tiled_by_parts(case: Case) -> bool:
    blob = Blob(case.data)
    return b"".join(blob.bytes_at(part.span) for part in parts(blob)) == case.data


def _survives_json(case: Case) -> bool:
    return from_json(json.dumps(to_json(Blob(case.data)))).to_bytes() == case.data


_PROPERTIES: dict[str, Callable[[Case], bool]] = {
    "bytes parse, or the error names a place": _parses_or_names_the_place,
    "a sound blob has no finding, and a faulty one has its rule's": _is_labelled_truly,
    "the annotated parts cover every byte once": _is_tiled_by_parts,
    "the JSON form gives the same bytes back": _survives_json,
}


class Command:
    """Another parser, run without a shell. `scratch` is a folder for the blob and the command's messages."""

    def __init__(
        self, command: str, scratch: str, runtimes: Iterable[str] = CURRENT, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise BadValueError(f"the command cannot be split into words: {error}") from None
        if not self._words:
            raise BadValueError("the command is empty")
        self._takes_file = "{}" in command
        self._told = [name for name in _OP_VALUES if f"{{{name}}}" in command]
        self._validator, self._timeout = Validator(runtimes), timeout
        self._blob_path, self._messages_path = os.path.join(scratch, "blob.bin"), os.path.join(scratch, "stderr")

    def shell_line(self, case: Case, path: str) -> str:
        return shlex.join(self._arguments(case, path)) + ("" if self._takes_file else f" < {shlex.quote(path)}")

    def _arguments(self, case: Case, path: str) -> list[str]:
        values = {"{}": path} | {f"{{{name}}}": str(getattr(case, name)) for name in self._told}
        return [re.sub(r"\{\w*\}", lambda found: values.get(found[0], found[0]), word) for word in self._words]

    def _if_verdict_were_wrong(self, case: Case) -> Symptom:
        op = Op(**{name: getattr(case, name) for name in self._told})
        findings = self._validator.check(Blob(case.data), op)
        if errors := errors_in(findings):
            return Symptom("accepted", errors[0].rule)
        return Symptom("rejected", "it has warnings" if findings else "it is sound")

    def might_show(self, symptom: Symptom, case: Case) -> bool:
        return symptom.kind not in ("accepted", "rejected") or self._if_verdict_were_wrong(case) == symptom

    def probe(self, case: Case) -> Symptom | None:
        with open(self._blob_path, "wb") as file:
            file.write(case.data)
        with open(self._blob_path, "rb") as blob, open(self._messages_path, "w+b") as messages:
            code = self._run(self._arguments(case, self._blob_path), None if self._takes_file else blob, messages)
            messages.seek(max(0, messages.seek(0, os.SEEK_END) - _REPORT_SIZE))
            reports = list(_REPORT.finditer(messages.read(_REPORT_SIZE)))
        if reports:
            report = next((report for report in reports if report[3]), reports[-1])
            return Symptom("sanitizer", " ".join(b"".join(filter(None, report.groups())).decode().split()))
        if code is None:
            return Symptom("timeout", f"{self._timeout:g} s")
        if code < 0:
            return Symptom("crash", {known.value: known.name for known in signal.Signals}.get(-code, f"signal {-code}"))
        symptom = self._if_verdict_were_wrong(case)
        return symptom if (code == 0) == (symptom.kind == "accepted") else None

    def _run(self, arguments: list[str], stdin: IO[bytes] | None, stderr: IO[bytes]) -> int | None:
        """The exit code, or None after a time-out. Nothing that the command started outlives it."""
        quiet = subprocess.DEVNULL
        try:
            child = subprocess.Popen(
                arguments, stdin=stdin or quiet, stdout=quiet, stderr=stderr, start_new_session=True
            )
        except OSError as error:
            raise BadValueError(f"{arguments[0]} cannot be started: {error.strerror}") from None
        timed_out = threading.Event()

        def kill(*, is_timeout: bool) -> None:
            if is_timeout:
                timed_out.set()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)

        # Popen.wait(timeout) polls, and would add up to the command's own run time.
        timer = threading.Timer(self._timeout, kill, kwargs={"is_timeout": True})
        try:
            timer.start()
            child.wait()
        finally:
            timer.cancel()
            kill(is_timeout=False)
            child.wait()
        return None if timed_out.is_set() else child.returncode
