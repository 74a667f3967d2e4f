"""Reading a TOML file, so that each fault names the file, the key and what is accepted."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from .errors import BadValueError, ExtInfoError, UnreadableError, blamed
from .files.kinds import decode_text
from .files.streams import Path
from .phrases import unknown_name

T = TypeVar("T")

MAX_TOML_SIZE = 16 << 20


class Table:
    """A TOML table that knows its file and its place in it."""

    def __init__(self, values: dict[str, Any], file: str, key_path: str = "") -> None:
        self._values, self.file, self.key_path = values, file, key_path

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def fault(self, key: str, message: str) -> BadValueError:
        return blamed(BadValueError(f"{self._path_to(key)}: {message}"), self.file)

    def _path_to(self, key: str) -> str:
        return ".".join(filter(None, (self.key_path, key)))

    def allow(self, keys: Collection[str]) -> None:
        for key in self._values:
            if key not in keys:
                raise self.fault(key, unknown_name("key", key, keys))

    def require_version(self, version: int, *, is_optional: bool) -> None:
        found = self._values.get("version", version if is_optional else "none")
        if found != version or isinstance(found, bool):
            raise self.fault("version", f"this release reads version {version}, found {found}")

    def check(self, key: str, read: Callable[[Any], T], value: object) -> T:
        """`read(value)`, with any fault blamed on `key`."""
        try:
            return read(value)
        except ExtInfoError as error:
            raise self.fault(key, error.message) from None

    def get(self, key: str, read: Callable[[Any], T]) -> T | None:
        return self.check(key, read, self._values[key]) if key in self._values else None

    def get_list(self, key: str, read: Callable[[Any], T]) -> tuple[T, ...] | None:
        """One value alone counts as a list of one."""
        if key not in self._values:
            return None
        values = self._values[key]
        return tuple(self.check(key, read, value) for value in (values if isinstance(values, list) else [values]))

    def table(self, key: str) -> Table:
        """The table under `key`. A missing one is empty."""
        return self._nested(key, self._values.get(key, {}))

    def tables(self, key: str) -> list[Table]:
        """The `[[key]]` tables, numbered from 1 in messages."""
        values = self._values.get(key, [])
        if not isinstance(values, list):
            raise self.fault(key, f"expected tables that begin with [[{key}]], with two brackets on each side")
        return [self._nested(f"{key}[{number}]", value) for number, value in enumerate(values, 1)]

    def _nested(self, key: str, value: object) -> Table:
        if not isinstance(value, dict):
            raise self.fault(key, f"expected a table, found {value!r:.60}")
        return Table(value, self.file, self._path_to(key))

    def path(self, relative: str) -> str:
        """A path that the file gives, which counts from the file's own folder."""
        return os.path.join(os.path.dirname(self.file), relative)


def read_table(path: Path) -> Table:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    with open(path, "rb") as file:
        data = file.read(MAX_TOML_SIZE + 1)
    try:
        if len(data) > MAX_TOML_SIZE:
            raise ValueError(f"it may be {MAX_TOML_SIZE >> 20} MiB at most")
        return Table(tomllib.loads(decode_text(data)), os.fspath(path))
    except (ValueError, RecursionError) as cause:
        raise blamed(UnreadableError(f"this is not a valid TOML file: {cause}"), os.fspath(path)) from None
