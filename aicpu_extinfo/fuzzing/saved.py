"""Saved findings: writing them, reading them back, running them again, and accepting them as known."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import NamedTuple

from ..arguments import one_of, read_index, read_text
from ..blob import MAX_BLOB_SIZE, Blob
from ..documents import MAX_JSON_SIZE, Document, read_json
from ..errors import Blame, UnreadableError
from ..files.streams import Path
from ..records import ShapeType
from ..runtimes import RUNTIMES, Runtime
from ..strategies import Case
from .causes import NO_CAUSE, Cause
from .corpus import file_name
from .defects import Defect
from .examples import Example, case_of, read_update
from .oracle import OP_FACTS, Judge
from .symptoms import Symptom
from .targets import Target

VERSION = 1


class JudgeFlags(NamedTuple):
    """The flags of `fuzz` that a finding was judged by."""

    runtimes: tuple[Runtime, ...] = ()
    expect_patch: str | None = None
    records: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def overlaid(self, given: JudgeFlags) -> JudgeFlags:
        """With those flags that are `given` in place of these. What either ignores stays ignored."""
        return JudgeFlags(
            given.runtimes or self.runtimes,
            given.expect_patch or self.expect_patch,
            given.records or self.records,
            given.ignore + self.ignore,
        )


class SavedDefect(NamedTuple):
    """A defect that has been read back. The files of older releases, and blobs without a JSON file, say less."""

    path: str  # of the blob
    example: Example
    judging: JudgeFlags = JudgeFlags()
    earlier: tuple[Example, ...] = ()
    signature: tuple[str, ...] = ()  # of its symptom, or the start of that
    cause: Cause | None = None
    sentence: str = ""  # as it was shown
    mismatch: tuple[str, ...] = ()
    is_first: bool = False  # no example before it in the sweep had this symptom

    def is_shown_by(self, symptom: Symptom) -> bool:
        """Whether that is still the saved symptom. An id that is now cut to 16 bits is not one that was cut to 32."""
        return symptom.signature[: len(self.signature)] == self.signature and self.mismatch in ((), symptom.mismatch)


def defect_files(defect: Defect, judging: JudgeFlags) -> dict[str, bytes]:
    """By file name. The blob comes first."""
    symptom, example = defect.symptom, defect.example
    facts = {
        "version": VERSION,
        **_facts_of(example),
        **{name: value or None for name, value in judging._asdict().items()},
        "kind": symptom.kind,
        "finding": str(defect),
        "signature": symptom.signature,
        "mismatch": symptom.mismatch,
        "tier": example.tier,
        "cause": defect.cause._asdict(),
        "earlier": [{"hex": each.case.data.hex(), **_facts_of(each)} for each in symptom.earlier],
    }
    text = f"{json.dumps(facts, indent=2)}\n".encode()
    stem = file_name(symptom.kind, example.case.data + text)
    files = {f"{stem}.bin": example.case.data, f"{stem}.json": text}
    return files | ({f"{stem}.txt": symptom.output.encode()} if symptom.output else {})


def _facts_of(example: Example) -> dict[str, object]:
    return {name: getattr(example.case, name) for name in OP_FACTS} | (
        {"update": str(example.update)} if example.update else {}
    )


def read_defects(path: Path) -> list[SavedDefect]:
    """Every blob in a folder, or one blob. One without a JSON file gets the facts that its own records give."""
    if not os.path.isdir(path):
        return [_read_defect(os.fspath(path))]
    names = sorted(name for name in os.listdir(path) if name.lower().endswith(".bin"))
    return [_read_defect(os.path.join(path, name)) for name in names]


def _read_defect(path: str) -> SavedDefect:
    stem, suffix = os.path.splitext(path)
    with Blame(path), open(path, "rb") as file:
        if suffix.lower() != ".bin":
            raise UnreadableError("expected a folder of findings, or the .bin file of one")
        case = case_of(file.read(MAX_BLOB_SIZE + 1))
    if not os.path.exists(f"{stem}.json"):
        return SavedDefect(path, Example(case))
    with Blame(f"{stem}.json"), open(f"{stem}.json", "rb") as file:
        saved = _with_facts(path, case, read_json(file.read(MAX_JSON_SIZE + 1), UnreadableError))
    if saved.signature[:1] == ("value",) and not saved.mismatch:
        # Up to 0.3.0, the wrong value was saved only in the parser's output.
        with suppress(FileNotFoundError), open(f"{stem}.txt", errors="replace", encoding="utf-8") as output:
            for symptom in filter(saved.is_shown_by, Judge().of_values(Blob(case.data), output.read(MAX_JSON_SIZE))):
                return saved._replace(mismatch=symptom.mismatch)
    return saved


def _with_facts(path: str, case: Case, facts: Document) -> SavedDefect:
    facts.require_version(VERSION, is_optional=False)
    facts = Document({key: value for key, value in facts.members.items() if value is not None}, facts.origin)
    records, ignore, signature, mismatch = (
        facts.get_list(key, read_text) or () for key in ("records", "ignore", "signature", "mismatch")
    )
    kind, sentence, tier = (facts.get(key, read_text) or "" for key in ("kind", "finding", "tier"))
    runtimes = facts.get_list("runtimes", lambda name: one_of("runtimes", name, RUNTIMES)) or ()
    judging = JudgeFlags(runtimes, facts.get("expect_patch", read_text), records, ignore)
    earlier = tuple(_with_op(each["hex"].read(_case_in_hex), each) for each in facts.at("earlier", []).elements())
    if kind and not signature:  # 0.2.0 saved a sentence. One blob can have several wrong values, so the field matters.
        signature = (kind, sentence.removeprefix("reads a wrong ")) if kind == "value" else (kind,)
    cause = Cause(*(facts["cause"][key].read(read_text) for key in Cause._fields)) if "cause" in facts else None
    is_first = tier in ("plain", "boundary")
    return SavedDefect(path, _with_op(case, facts), judging, earlier, signature, cause, sentence, mismatch, is_first)


def _case_in_hex(text: object) -> Case:
    return case_of(bytes.fromhex(read_text(text)))


def _with_op(case: Case, facts: Document) -> Example:
    inputs, outputs = facts["inputs"].read(read_index), facts["outputs"].read(read_index)
    case = case._replace(inputs=inputs, outputs=outputs, shape_type=facts["shape_type"].read(ShapeType.value.read))
    return Example(case, update=facts.get("update", read_update))


def replay(target: Target, saved: SavedDefect) -> list[Defect]:
    """All that goes wrong with a saved finding's blob now, in a fresh process."""
    return [
        Defect(symptom, saved.example, saved.cause if saved.cause and saved.is_shown_by(symptom) else NO_CAUSE)
        for symptom in target.repeat(saved.example, saved.earlier)
    ]
