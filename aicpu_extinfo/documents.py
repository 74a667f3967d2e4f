"""Reading JSON and TOML, so that each error names the file, the key and what is accepted."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypeVar

from .arguments import read_number
from .errors import BadValueError, ExtInfoError, FaultyError, UnreadableError, blamed
from .files.kinds import decode_text
from .files.streams import Path
from .phrases import unknown_name

T = TypeVar("T")

MAX_TOML_SIZE = 16 << 20
MAX_JSON_SIZE = 64 << 20


class DocumentOrigin(NamedTuple):
    """Where a document comes from, and how its errors are worded."""

    file: str = ""
    error_class: type[ExtInfoError] = BadValueError
    is_toml: bool = False  # there an object is a "table", and people count tables from 1


class _Repeated(dict[str, Any]):
    """A JSON object in which `key` stands twice, so that one of its values would be lost."""

    key: str


class Document:
    """A document, or one value in it that knows its place."""

    __slots__ = ("origin", "place", "value")

    def __init__(self, value: Any, origin: DocumentOrigin, place: str = "") -> None:
        self.value, self.origin, self.place = value, origin, place

    def error(self, message: str) -> ExtInfoError:
        return blamed(self.origin.error_class(f"{self.place or 'the document'}: {message}"), self.origin.file or None)

    def expect(self, kind: type[T], name: str) -> T:
        if isinstance(self.value, kind):
            return self.value
        found = f"{self.value!r:.60}"
        if isinstance(self.value, list | dict):
            found = "a list" if isinstance(self.value, list) else self._object_word
        raise self.error(f"expected {name}, found {found}")

    @property
    def _object_word(self) -> str:
        return "a table" if self.origin.is_toml else "an object"

    def read(self, reader: Callable[[Any], T]) -> T:
        """What `reader` makes of this value. Its error gets this place."""
        try:
            return reader(self.value)
        except ValueError as error:
            raise self.error(str(error)) from None

    @property
    def members(self) -> dict[str, Any]:
        return self.expect(dict, self._object_word)

    def allow(self, keys: Collection[str], unlisted: Collection[str] = ()) -> None:
        if isinstance(self.value, _Repeated):
            raise self[self.value.key].error("this key is given twice")
        for key in self.members:
            if key not in keys and key not in unlisted:
                raise self[key].error(unknown_name("key", key, keys))

    def require_version(self, version: int, *, is_optional: bool) -> None:
        found = self.get("version", read_number)
        if found != version and not (found is None and is_optional):
            raise self.at("version").error(
                f"this release reads version {version}, found {self.value.get('version', 'none')}"
            )

    def __contains__(self, key: str) -> bool:
        return key in self.members

    def at(self, key: str, default: object = None) -> Document:
        place = f"{self.place}.{key:.60}" if self.place else f"{key:.60}"
        return Document(self.value[key] if key in self else default, self.origin, place)

    def __getitem__(self, key: str) -> Document:
        if key not in self:
            raise self.error(f'the key "{key}" is missing')
        return self.at(key)

    def get(self, key: str, reader: Callable[[Any], T]) -> T | None:
        return self.at(key).read(reader) if key in self else None

    def get_list(self, key: str, reader: Callable[[Any], T]) -> tuple[T, ...] | None:
        """One value alone counts as a list of one."""
        if key not in self:
            return None
        listed = self.at(key)
        values = listed.value if isinstance(listed.value, list | tuple) else [listed.value]
        return tuple(Document(value, self.origin, listed.place).read(reader) for value in values)

    def table(self, key: str) -> Document:
        """A missing one is empty."""
        table = self.at(key, {})
        table.expect(dict, self._object_word)
        return table

    def tables(self, key: str) -> list[Document]:
        """The `[[key]]` tables."""
        tables = self.at(key, [])
        if not isinstance(tables.value, list):
            raise tables.error(f"expected tables that begin with [[{key}]], with two brackets on each side")
        return list(tables.elements())

    def elements(self) -> Iterator[Document]:
        values = self.value if isinstance(self.value, tuple) else self.expect(list, "a list")
        numbered = enumerate(values, 1 if self.origin.is_toml else 0)
        return (Document(value, self.origin, f"{self.place}[{number}]") for number, value in numbered)

    def path(self, relative: str) -> str:
        """A path that the document gives, which counts from the folder of its file."""
        return os.path.join(os.path.dirname(self.origin.file), relative)


def read_toml(path: Path) -> Document:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    with open(path, "rb") as file:
        data = file.read(MAX_TOML_SIZE + 1)
    try:
        if len(data) > MAX_TOML_SIZE:
            raise ValueError(f"it may be {MAX_TOML_SIZE >> 20} MiB at most")
        return Document(tomllib.loads(decode_text(data)), DocumentOrigin(os.fspath(path), is_toml=True))
    except (ValueError, RecursionError) as cause:
        raise blamed(UnreadableError(f"this is not a valid TOML file: {cause}"), os.fspath(path)) from None


def read_json(text: str | bytes, error: type[ExtInfoError] = FaultyError) -> Document:
    """Text in any UTF encoding."""
    import json

    if len(text) > MAX_JSON_SIZE:
        raise UnreadableError(f"a JSON document may be {MAX_JSON_SIZE >> 20} MiB at most")
    if isinstance(text, str):
        text = text.removeprefix("\ufeff")
    try:
        return Document(json.loads(text, object_pairs_hook=_object), DocumentOrigin(error_class=error))
    except RecursionError:
        raise error("the JSON is nested too deeply") from None
    except UnicodeDecodeError as cause:
        raise error("not JSON: the text is not UTF-8, UTF-16 or UTF-32", cause.start) from None
    except ValueError as cause:
        raise error(f"not JSON: {cause}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        members = _Repeated(members)
        [(members.key, _)] = Counter(key for key, _ in pairs).most_common(1)
    return members
