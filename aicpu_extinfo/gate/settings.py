"""What `check` is to check, and reading that from extinfo.toml or pyproject.toml."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..arguments import narrowed, one_of, read_index, read_switch, read_text
from ..errors import PROBLEMS, BadValueError, Blame, Problem
from ..files.kinds import MODEL_SUFFIXES
from ..files.streams import Path
from ..meaning.op import Op
from ..phrases import unknown_name
from ..records import ShapeType
from ..rules.table import Policy, rule_named
from ..runtimes import CURRENT, RUNTIMES, Runtime

if TYPE_CHECKING:
    from ..documents import Document

VERSION = 1
OWN_FILE, SHARED_FILE = "extinfo.toml", "pyproject.toml"
_DEFAULT_GLOBS = tuple(f"*{suffix}" for suffix in (".bin", *MODEL_SUFFIXES))
_KEYS = ("strict", "runtimes", "ignore", "glob", "exclude", "blob", "aicpu", "version")


class Settings(NamedTuple):
    """The choices of `extinfo validate` that a team keeps in a file."""

    strict: bool = False  # a warning fails too
    runtimes: Sequence[Runtime] = CURRENT
    ignore: Sequence[str] = ()
    glob: Sequence[str] = _DEFAULT_GLOBS
    exclude: Sequence[str] = ()
    blobs: Sequence[tuple[str, Op]] = ()  # a glob for bare blobs, and their op
    policy: Policy = Policy()
    baseline: str | None = None  # the path of a baseline file
    file: str | None = None  # where these settings were read. Globs count from its folder.

    @property
    def folder(self) -> str | None:
        """The folder of the settings file."""
        if self.file is None:
            return None
        return os.path.dirname(self.file) or os.curdir

    def of_folder(self, folder: str) -> Settings:
        """Settings that are given hold in every folder."""
        return self


class NearestSettings:
    """For each path, the nearest settings above it.

    If there are none, it takes the settings above the current folder, so that a project's settings also hold for
    /tmp/build/net.om. If there are none either, it resolves the symbolic links in the path, and looks above the result.

    `overrides` are fields of `Settings`, and take the place of what the files say.
    """

    def __init__(self, **overrides: Any) -> None:
        for name in overrides:
            if name not in Settings._fields:
                raise BadValueError(unknown_name(f"setting {name!r}", name, Settings._fields))
        self.overrides = overrides
        self.used: dict[str, Settings] = {}  # by their file
        self._found: dict[str, Settings | Problem | None] = {}  # by folder

    def of_folder(self, folder: str) -> Settings:
        """The settings for the files in `folder`."""
        places = (folder, os.curdir, os.path.realpath(folder))
        found = next(filter(None, map(self.nearest, places)), Settings())
        settings = found._replace(**self.overrides)
        if settings.file is not None:
            self.used[settings.file] = settings
        return settings

    def nearest(self, folder: str) -> Settings | None:
        """Those in `folder` or above it, as they are stored. A file with a fault gives the same error each time."""
        folder, way_up = os.path.abspath(folder), []
        while folder not in self._found:
            way_up.append(folder)
            try:
                self._found[folder] = _settings_of(folder)
            except PROBLEMS as problem:
                self._found[folder] = problem
            if self._found[folder] is None:
                folder = os.path.dirname(folder)
        found = self._found[folder]
        self._found |= dict.fromkeys(way_up, found)
        if isinstance(found, PROBLEMS):
            raise found
        return found


def find_settings(folder: Path = os.curdir) -> Settings:
    """The settings in `folder`, or in the nearest folder above it that has some. Without any, the defaults."""
    return NearestSettings().nearest(os.fspath(folder)) or Settings()


def _settings_of(folder: str) -> Settings | None:
    """Those of this very folder."""
    tables = [table for file in _settings_files_in(folder) if (table := _our_table(file)) is not None]
    if not tables:
        return None
    if len(tables) > 1 and all(table.value for table in tables):
        with Blame(tables[0].origin.file):
            raise BadValueError(f"the {SHARED_FILE} beside it has settings too: keep them all in one of the two files")
    return _settings_in(tables[0])


def _settings_files_in(folder: str) -> Iterator[str]:
    own, hidden, shared = (os.path.join(folder, name) for name in (OWN_FILE, f".{OWN_FILE}", SHARED_FILE))
    if os.path.lexists(own):
        yield _short(own)
    elif os.path.lexists(hidden):
        with Blame(_short(hidden)):
            raise BadValueError(f"this file would not be read: name it {OWN_FILE}")
    if _may_have_settings(shared):
        yield _short(shared)


def _short(path: str) -> str:
    try:
        return os.path.relpath(path)
    except ValueError:  # on another Windows drive
        return path


def _may_have_settings(pyproject: str) -> bool:
    """Importing a TOML parser takes longer than checking a blob, and most projects have no settings.

    The words include mistaken spellings, so that those are reported. Without its zeros, UTF-16 has the same words.
    """
    if not os.path.isfile(pyproject):
        return False
    with open(pyproject, "rb") as file:
        text = file.read().replace(b"\0", b"").lower()
    return any(word in text for word in (b"extinfo", b"ext-info", b"ext_info", b"[aicpu]", b"[[blob]]"))


def read_settings(path: Path) -> Settings:
    """The settings in one file. If it has `[tool.extinfo]`, or is a pyproject.toml, they are in that table."""
    table = _our_table(path)
    if table is None:
        with Blame(os.fspath(path)):
            raise BadValueError("tool.extinfo: expected this table, found none")
    return _settings_in(table)


def _our_table(path: Path) -> Document | None:
    """None for a pyproject.toml without settings. Settings that stand where they would not be read are an error."""
    from ..documents import read_toml

    root, name = read_toml(path), os.path.basename(path)
    if name != SHARED_FILE and "tool" not in root:
        return root
    tools = root.table("tool")
    _refuse_unread(root, tools, is_own_file=name == OWN_FILE)
    if "extinfo" in tools:
        return tools.table("extinfo")
    if name == OWN_FILE:
        raise root.at("tool.extinfo").error("expected this table, found none")
    return None


def _refuse_unread(root: Document, tools: Document, is_own_file: bool) -> None:
    for key in root.value:
        if key in _KEYS or (is_own_file and key != "tool"):
            raise root.at(key).error("this key would not be read: move it into [tool.extinfo]")
    for table in (root, tools):
        for key in table.value:
            if "extinfo" in key.lower().replace("-", "").replace("_", "") and (table, key) != (tools, "extinfo"):
                raise table.at(key).error("this table would not be read: name it [tool.extinfo]")


def _settings_in(table: Document) -> Settings:
    table.require_version(VERSION, is_optional=True)
    table.allow(_KEYS)
    aicpu = table.table("aicpu")
    aicpu.allow(["allow", "deny", "shape-types", "max-ops", "baseline"])
    policy = Policy(
        allow=_op_types(aicpu, "allow"),
        deny=_op_types(aicpu, "deny") or (),
        shape_types=aicpu.get_list("shape-types", ShapeType.value.read),
        max_ops=aicpu.get("max-ops", read_index),
    )
    runtimes = table.get_list("runtimes", lambda name: one_of("runtimes", name, RUNTIMES))
    globs = table.get_list("glob", read_text)
    for key, values in (("runtimes", runtimes), ("glob", globs)):
        if values == ():
            raise table.at(key).error("expected one or more values, found an empty list")
    return Settings(
        strict=bool(table.get("strict", read_switch)),
        runtimes=runtimes or CURRENT,
        ignore=table.get_list("ignore", lambda name: rule_named(name).name) or (),
        glob=globs or Settings().glob,
        exclude=table.get_list("exclude", read_text) or (),
        blobs=tuple(map(_blob_entry, table.tables("blob"))),
        policy=policy,
        baseline=aicpu.get("baseline", lambda path: table.path(read_text(path))),
        file=table.origin.file,
    )


def _op_types(aicpu: Document, key: str) -> tuple[str, ...] | None:
    """No op type has a comma or a space. So "Cast, TopK" is two types, and not one that would never match."""
    texts = aicpu.get_list(key, read_text)
    return texts and tuple(narrowed(" ".join(texts)).replace(",", " ").split())


def _blob_entry(table: Document) -> tuple[str, Op]:
    table.allow(["path", "inputs", "outputs", "shape-type"])
    path = table.get("path", read_text)
    if path is None:
        raise table.at("path").error("this key is missing: it says which blobs are meant")
    counts = table.get("inputs", read_index), table.get("outputs", read_index)
    return path, Op(*counts, table.get("shape-type", ShapeType.value.read))
