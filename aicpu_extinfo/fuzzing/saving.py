"""Saved findings: each is a blob, a JSON file with its op's facts, and perhaps a sanitizer's report."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..arguments import one_of
from ..blob import MAX_BLOB_SIZE, Blob
from ..errors import Blame, UnreadableError
from ..files.streams import Path
from ..rules.validator import read_op
from ..runtimes import RUNTIMES, Runtime
from ..strategies import Case
from .corpus import file_name
from .hunt import Defect
from .judging import OP_FACTS

VERSION = 1


class SavedFinding(NamedTuple):
    """A finding that has been read back, with how it was judged."""

    path: str  # of the blob
    case: Case
    runtimes: tuple[Runtime, ...] | None = None
    expect_patch: str | None = None


def finding_files(
    defect: Defect, runtimes: Sequence[Runtime] | None = None, expect_patch: str | None = None
) -> dict[str, bytes]:
    """By file name. The blob comes first."""
    symptom, case = defect.symptom, defect.case
    facts = {
        "version": VERSION,
        **{name: getattr(case, name) for name in OP_FACTS},
        "runtimes": runtimes,
        "expect_patch": expect_patch,
        "kind": symptom.kind,
        "finding": str(symptom),
    }
    text = f"{json.dumps(facts, indent=2)}\n".encode()
    stem = file_name(symptom.kind, case.data + text)
    files = {f"{stem}.bin": case.data, f"{stem}.json": text}
    return files | ({f"{stem}.txt": symptom.report.encode()} if symptom.kind == "sanitizer" else {})


def read_findings(folder: Path) -> list[SavedFinding]:
    """Every blob in the folder. One without a JSON file gets the facts that its own records give."""
    paths = sorted(os.path.join(folder, name) for name in os.listdir(folder) if name.lower().endswith(".bin"))
    if not paths:
        with Blame(os.fspath(folder)):
            raise UnreadableError("there is no saved finding in this folder")
    return list(map(_read_finding, paths))


def _read_finding(path: str) -> SavedFinding:
    with Blame(path), open(path, "rb") as file:
        blob = Blob(file.read(MAX_BLOB_SIZE + 1))
    case = Case(bytes(blob), len(blob.inputs), len(blob.outputs), blob.shape_type or 1, "ge-cpu")
    facts_path = f"{os.path.splitext(path)[0]}.json"
    if not os.path.exists(facts_path):
        return SavedFinding(path, case)
    with Blame(facts_path), open(facts_path, "rb") as file:
        try:
            return _with_facts(SavedFinding(path, case), json.loads(file.read()))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise UnreadableError(f"expected the facts of a finding, version {VERSION}: {error!r}") from None


def _with_facts(finding: SavedFinding, facts: Any) -> SavedFinding:
    if facts["version"] != VERSION:
        raise ValueError(f"version {facts['version']}")
    op = read_op(*(facts[name] for name in OP_FACTS))
    case = finding.case._replace(inputs=op.inputs or 0, outputs=op.outputs or 0, shape_type=op.shape_type or 0)
    runtimes = facts.get("runtimes") and tuple(one_of("runtimes", name, RUNTIMES) for name in facts["runtimes"])
    expect_patch = facts.get("expect_patch")
    return SavedFinding(finding.path, case, runtimes or None, expect_patch and str(expect_patch))
