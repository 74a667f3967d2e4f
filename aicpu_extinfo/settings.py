"""What `check` is to check, and reading that from extinfo.toml or pyproject.toml."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from .files.streams import Path
from .layout.numbers import one_of, read_index
from .meaning.op import Op
from .records import ShapeType
from .rules.policy import Policy
from .rules.table import rule_named
from .runtimes import CURRENT, RUNTIMES, Runtime

if TYPE_CHECKING:
    from .files.tables import Table

VERSION = 1
OWN_FILE, SHARED_FILE = "extinfo.toml", "pyproject.toml"


class Settings(NamedTuple):
    """The choices of `extinfo validate` that a team keeps in a file."""

    strict: bool = False  # a warning fails too
    runtimes: Sequence[Runtime] = CURRENT
    ignore: Sequence[str] = ()
    glob: Sequence[str] = ("*.bin", "*.om")
    exclude: Sequence[str] = ()
    blobs: Sequence[tuple[str, Op]] = ()  # a glob for bare blobs, and the facts of their op
    policy: Policy = Policy()
    baseline: str | None = None  # the path of a baseline file
    file: str | None = None  # where these settings were read. Globs count from its folder.

    @property
    def folder(self) -> str | None:
        """The folder of the settings file."""
        return None if self.file is None else os.path.dirname(self.file) or os.curdir


def find_settings(folder: Path = os.curdir) -> Settings:
    """The settings in `folder`, or in the nearest folder above it that has some. Without any, the defaults."""
    current = os.path.abspath(folder)
    while True:
        own, shared = os.path.join(current, OWN_FILE), os.path.join(current, SHARED_FILE)
        if os.path.lexists(own):
            return read_settings(os.path.relpath(own))
        if os.path.isfile(shared) and (table := _our_part(os.path.relpath(shared))) is not None:
            return _settings_in(table)
        current, below = os.path.dirname(current), current
        if current == below:
            return Settings()


def _our_part(pyproject: str) -> Table | None:
    with open(pyproject, "rb") as file:
        # Importing a TOML parser takes longer than checking a blob, and most projects have no settings.
        if b"extinfo" not in file.read().replace(b"\0", b""):
            return None
    from .files.tables import read_table

    tools = read_table(pyproject).table("tool")
    return tools.table("extinfo") if "extinfo" in tools else None


def read_settings(path: Path) -> Settings:
    """The settings in one file. If it has `[tool.extinfo]`, or is a pyproject.toml, they are in that table."""
    from .files.tables import read_table

    root = read_table(path)
    if os.path.basename(path) != SHARED_FILE and "tool" not in root:
        return _settings_in(root)
    if "extinfo" not in root.table("tool"):
        raise root.fault("tool.extinfo", "expected this table, found none")
    return _settings_in(root.table("tool").table("extinfo"))


def _settings_in(table: Table) -> Settings:
    from .editing.options import read_switch, read_text

    table.require_version(VERSION, is_optional=True)
    table.allow(["strict", "runtimes", "ignore", "glob", "exclude", "blob", "aicpu", "version"])
    aicpu = table.table("aicpu")
    aicpu.allow(["allow", "deny", "shape-types", "max-ops", "baseline"])
    policy = Policy(
        allow=aicpu.get_list("allow", read_text),
        deny=aicpu.get_list("deny", read_text) or (),
        shape_types=aicpu.get_list("shape-types", ShapeType.value.read),
        max_ops=aicpu.get("max-ops", read_index),
    )
    runtimes = table.get_list("runtimes", lambda name: one_of("runtimes", name, RUNTIMES))
    globs = table.get_list("glob", read_text)
    for key, values in (("runtimes", runtimes), ("glob", globs)):
        if values == ():
            raise table.fault(key, "expected one or more values, found an empty list")
    return Settings(
        strict=bool(table.get("strict", read_switch)),
        runtimes=runtimes or CURRENT,
        ignore=table.get_list("ignore", lambda name: rule_named(name).name) or (),
        glob=globs or Settings().glob,
        exclude=table.get_list("exclude", read_text) or (),
        blobs=tuple(map(_blob_facts, table.tables("blob"))),
        policy=policy,
        baseline=aicpu.get("baseline", lambda path: table.path(read_text(path))),
        file=table.file,
    )


def _blob_facts(table: Table) -> tuple[str, Op]:
    from .editing.options import read_text

    table.allow(["path", "inputs", "outputs", "shape-type"])
    path = table.get("path", read_text)
    if path is None:
        raise table.fault("path", "this key is missing: it says which blobs are meant")
    counts = table.get("inputs", read_index), table.get("outputs", read_index)
    return path, Op(*counts, table.get("shape-type", ShapeType.value.read))
