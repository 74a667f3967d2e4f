"""Writing files. A write that fails or is interrupted leaves either all the old files or all the new ones."""

import errno
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from aicpu_extinfo.errors import BadValueError, Blame, RefusedError, UnreadableError
from aicpu_extinfo.files.streams import Stamp, stamp_of

from .permissions import copy_permissions
from .signals import signals_held
from .terminal import emit_bytes, message

_NOT_TO_A_TERMINAL = "binary data is never written to a terminal: give -o FILE, or redirect the output"
_STANDARD_OUTPUT = 1
_MAX_LINKS = 8


def descriptor_named(path: str | None) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for. Opening it anew would erase a `>> log`."""
    if path is None or path == "-":
        return _STANDARD_OUTPUT
    for _ in range(_MAX_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) in ("/dev/fd", f"/proc/{os.getpid()}/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def is_standard_output(path: str | None) -> bool:
    return descriptor_named(path) == _STANDARD_OUTPUT


def write_file(path: str | None, chunks: Iterable[bytes], *, is_text: bool = False, stamp: Stamp | None = None) -> None:
    """Write to `path`, or to standard output."""
    with Replacements() as replacements:
        replacements.add(path, chunks, is_text=is_text, stamp=stamp)


class _Replacement(NamedTuple):
    target: str
    new: str  # a temporary file beside the target
    old: str  # a second name for the old file, so that it can be put back
    stamp: Stamp | None


class Replacements:
    """New files that take their places together at the end of the `with` block, and only if it ends well."""

    def __init__(self) -> None:
        self._pending: dict[str, _Replacement] = {}

    def __enter__(self) -> "Replacements":
        return self

    def add(
        self, path: str | None, chunks: Iterable[bytes], *, is_text: bool = False, stamp: Stamp | None = None
    ) -> None:
        """With a `stamp`, the old file must still be as it was when that was taken."""
        descriptor = descriptor_named(path)
        if path is None or descriptor == _STANDARD_OUTPUT:
            if sys.stdout.isatty() and not is_text:
                raise BadValueError(_NOT_TO_A_TERMINAL)
            emit_bytes(chunks)
            return
        with Blame(path):
            if descriptor is not None:
                _write_through(os.dup(descriptor), chunks, is_text)
            elif os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
                _write_through(path, chunks, is_text)
            else:
                self._write_beside(path, chunks, stamp)

    def _write_beside(self, path: str, chunks: Iterable[bytes], stamp: Stamp | None) -> None:
        if not os.path.basename(path):
            raise BadValueError("expected a file's name, found a folder's")
        old = None
        with suppress(FileNotFoundError):
            old = os.stat(path)
        if old and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        target = os.path.realpath(path)
        if target in self._pending:
            raise BadValueError("a link leads here from another destination, so one result would be lost")
        stem = os.path.join(os.path.dirname(target), f".extinfo-{os.urandom(6).hex()}")
        self._pending[target] = _Replacement(target, f"{stem}.tmp", f"{stem}.old.tmp", stamp)
        _write_like(target, old, f"{stem}.tmp", chunks)

    def __exit__(self, failure: object, *details: object) -> None:
        replacements = list(self._pending.values())
        with signals_held() as held, ExitStack() as tidying:
            tidying.callback(_remove, [each.new for each in replacements])
            if replacements and not failure:
                _require_unchanged(replacements)
                _replace_all(replacements)
                if held:
                    message("note", "the signal came too late to stop the change: every file was written")


def _write_through(file: str | int, chunks: Iterable[bytes], is_text: bool) -> None:
    with open(file, "wb") as opened:
        if opened.isatty() and not is_text:
            raise BadValueError(_NOT_TO_A_TERMINAL)
        opened.writelines(chunks)


def _require_unchanged(replacements: Iterable[_Replacement]) -> None:
    for each in replacements:
        if each.stamp is not None and stamp_of(each.target) != each.stamp:
            with Blame(each.target):
                raise UnreadableError("another program changed the file after it was read: nothing was written")


def _replace_all(replacements: Sequence[_Replacement]) -> None:
    """If one rename fails, those before it are undone."""
    done: list[_Replacement] = []
    try:
        for each in replacements:
            with Blame(each.target):
                if each is not replacements[-1] and os.path.exists(each.target):
                    _keep_old(each)
                os.replace(each.new, each.target)
            done.append(each)
    except OSError:
        _remove([replacements[len(done)].old])
        for each in done:
            _undo(each)
        raise
    _remove(each.old for each in done)


def _keep_old(replacement: _Replacement) -> None:
    try:
        os.link(replacement.target, replacement.old)
    except OSError:  # this file system has no hard links
        import shutil

        shutil.copy2(replacement.target, replacement.old)


def _undo(replacement: _Replacement) -> None:
    target, _, old, _ = replacement
    had_old = os.path.exists(old)
    try:
        if had_old:
            os.replace(old, target)
        else:
            os.unlink(target)
    except OSError as error:
        where = f"; the old file is {old}" if had_old else ""
        message("error", f"{target}: it was written, and that cannot be undone: {error.strerror}{where}")


def _remove(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.unlink(path)


def _write_like(old_path: str, old: os.stat_result | None, path: str, chunks: Iterable[bytes]) -> None:
    """The old file may be private, so nobody else may read the new one until it has the same permissions."""
    mode = 0o600 if old else 0o666
    with open(path, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
        file.writelines(chunks)
        file.flush()
        if old:
            copy_permissions(old_path, old, file.fileno())
        os.fsync(file.fileno())


def write_new_files(folder: str, files: Mapping[str, bytes]) -> list[str]:
    """Write all of `files` or none, and overwrite nothing. One that is already there, with the same bytes, is left."""
    paths = {os.path.join(folder, name): data for name, data in files.items()}
    missing = [path for path in paths if not os.path.lexists(path)]
    for path in sorted(paths.keys() - missing):
        if not _holds(path, paths[path]):
            raise RefusedError(f"{path} exists and would be overwritten: choose another folder")
    os.makedirs(folder, exist_ok=True)
    with Replacements() as replacements:
        for path in missing:
            replacements.add(path, [paths[path]])
    return list(paths)


def _holds(path: str, data: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
