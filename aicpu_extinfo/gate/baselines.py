"""The baseline file: for each model, how many AICPU ops it has of each type and dtypes."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from ..arguments import read_index
from ..documents import read_toml
from ..errors import BadValueError
from ..files.folders import relative_name
from ..files.streams import Path
from ..phrases import as_text
from ..sources import ModelSource, load

VERSION = 1
_HEADING = "# The AICPU ops that each model may have. `extinfo validate --write-baseline` writes this file.\n"

Signatures = Mapping[str, int]


class Baseline:
    """A model is named by its path from the baseline's folder, as the user gave it."""

    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, os.path.dirname(path)
        self.models: dict[str, Signatures] = {}

    def read(self) -> Baseline:
        root = read_toml(self._path)
        root.require_version(VERSION, is_optional=False)
        root.allow(["version", "models"])
        models = root.table("models")
        for name in models.value:
            counts = models.table(name)
            self.models[name] = {signature: counts[signature].read(read_index) for signature in counts.value}
        return self

    def name_of(self, model: str) -> str:
        """TOML is UTF-8, so any other byte of a file's name is written as an escape."""
        return as_text(relative_name(model, self._folder).encode(errors="surrogateescape"))

    def path_of(self, name: str) -> str:
        raw = re.sub(rb"\\x([89a-f][0-9a-f])", lambda escape: bytes.fromhex(escape[1].decode()), name.encode())
        if raw != name.encode():
            name = os.fsdecode(raw)
        return os.path.join(self._folder, name)

    @cached_property
    def _names_by_place(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.models:
            names.setdefault(_place_of(self.path_of(name)), []).append(name)
        return names

    def names_for(self, model: str) -> list[str]:
        """Its own name, then those that lead to the same file through other links to folders."""
        return [self.name_of(model), *self._names_by_place.get(_place_of(model), ())]

    def signatures_for(self, model: str) -> Signatures:
        return next((self.models[name] for name in self.names_for(model) if name in self.models), {})


def _place_of(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def baseline_text(models: Iterable[str], path: Path) -> str:
    """The new text for the baseline at `path`, with today's AICPU ops of `models`. Other files are passed over.

    Other models that the file names keep their entries, if they still exist.
    """
    import tomli_w

    from ..om.tasks import one_for_each_op

    old = Baseline(path)
    if os.path.isfile(path) and os.path.getsize(path):
        old.read()
    recorded: dict[str, Signatures] = {}
    for file in models:
        source = load(file, "binary", was_found=True)
        if isinstance(source, ModelSource):
            counts = Counter(task.signature for task in one_for_each_op(source.model.aicpu_ops))
            recorded |= dict.fromkeys(old.names_for(source.name), counts)
    if not recorded:
        raise BadValueError("a baseline records models, but none was found")
    kept = {name: ops for name, ops in old.models.items() if os.path.exists(old.path_of(name))}
    tables = {name: dict(sorted(ops.items())) for name, ops in sorted((kept | recorded).items())}
    return _HEADING + tomli_w.dumps({"version": VERSION, "models": tables})
