"""The baseline file: for each model, how many AICPU ops it has of each type and dtypes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping

from .blob import Blob
from .errors import BadValueError
from .files.folders import relative_name
from .files.streams import Path
from .files.tables import read_table
from .layout.numbers import read_index
from .sources import load

VERSION = 1

Baseline = Mapping[str, Mapping[str, int]]  # by the model's path from the baseline's folder, then by signature


def model_key(model: str, baseline: Path) -> str:
    return relative_name(model, os.path.dirname(baseline) or os.curdir)


def read_baseline(path: Path) -> Baseline:
    root = read_table(path)
    root.require_version(VERSION, is_optional=False)
    root.allow(["version", "models"])
    models = root.table("models")
    return {name: {key: models.table(name).get(key, read_index) or 0 for key in models.table(name)} for name in models}


def baseline_text(models: Iterable[str], path: Path) -> str:
    """The new text for the baseline at `path`, with today's AICPU ops of `models`. Bare blobs are passed over.

    Other models that the file names keep their entries, if they still exist.
    """
    recorded: dict[str, Mapping[str, int]] = {}
    for model in models:
        source = load(model, "binary")
        source.require_whole()
        if not isinstance(source.content, Blob):
            recorded[model_key(source.name, path)] = source.content.signatures
    if not recorded:
        raise BadValueError("a baseline records models, but none was found")
    old = read_baseline(path) if os.path.isfile(path) and os.path.getsize(path) else {}
    kept = {name: ops for name, ops in old.items() if os.path.exists(os.path.join(os.path.dirname(path), name))}
    return "".join(f"{line}\n" for line in _lines(kept | recorded))


def _lines(baseline: Baseline) -> Iterator[str]:
    yield "# The AICPU ops that each model may have. `extinfo validate --write-baseline` writes this file."
    yield f"version = {VERSION}"
    for name, signatures in sorted(baseline.items()):
        yield ""
        yield f"[models.{_quoted(name)}]"
        yield from (f"{_quoted(signature)} = {number}" for signature, number in sorted(signatures.items()))


def _quoted(text: str) -> str:
    """A JSON string is a TOML string too, except that TOML also forbids a bare DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
