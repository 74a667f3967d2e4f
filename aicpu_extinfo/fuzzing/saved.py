"""Saved defects: writing them, reading them back, and running them again.

A defect is saved as up to three files with one stem. The `.bin` is the blob, the `.txt` is what the parser printed, and
the `.json` holds the rest. Users keep these files, so every release must read those of all earlier releases.
"""

from __future__ import annotations

import json
import os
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
from .defects import Defect, likely_cause
from .examples import OP_FACTS, Example, case_of, read_update
from .ignoring import Ignored
from .symptoms import Symptom
from .tally import Tally
from .targets import Target
from .values import ValueJudge

VERSION = 1


class JudgeFlags(NamedTuple):
    """The flags of `fuzz` that a defect was judged by."""

    runtimes: tuple[Runtime, ...] = ()
    expect_patch: str | None = None
    records: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def overlaid(self, given: JudgeFlags) -> JudgeFlags:
        """The flags that are `given` take the place of these. What either ignores stays ignored."""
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
    signature: tuple[str, ...] = ()  # of its symptom; 0.2.0 saved only the start of it
    cause: Cause | None = None
    sentence: str = ""  # as it was shown
    mismatch: tuple[str, ...] = ()
    is_from_the_sweep: bool = False  # then no earlier example of the sweep had this symptom

    def is_shown_by(self, symptom: Symptom) -> bool:
        """Whether that is still the saved symptom. An id that is now cut to 16 bits is not one that was cut to 32."""
        return symptom.signature[: len(self.signature)] == self.signature and self.mismatch in ((), symptom.mismatch)

    def cause_of(self, symptom: Symptom) -> Cause:
        """The example was shrunk for the saved symptom. So it says nothing about the cause of any other."""
        if not self.is_shown_by(symptom):
            return NO_CAUSE
        return likely_cause(symptom, self.example.case) if self.cause is None else self.cause


def defect_files(defect: Defect, judging: JudgeFlags) -> dict[str, bytes]:
    """By file name."""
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
    facts: dict[str, object] = {name: getattr(example.case, name) for name in OP_FACTS}
    if example.update:
        facts["update"] = str(example.update)
    return facts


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
        return saved._replace(mismatch=_mismatch_in_output(saved, f"{stem}.txt"))
    return saved


def _mismatch_in_output(saved: SavedDefect, path: str) -> tuple[str, ...]:
    """Up to 0.3.0, a wrong value was saved only in the parser's output."""
    try:
        with open(path, errors="replace", encoding="utf-8") as file:
            output = file.read(MAX_JSON_SIZE)
    except FileNotFoundError:
        return ()
    symptoms = ValueJudge(Ignored(), Tally()).symptoms(output, Blob(saved.example.case.data))
    return next((each.mismatch for each in symptoms if saved.is_shown_by(each)), ())


def _with_facts(path: str, case: Case, facts: Document) -> SavedDefect:
    facts.require_version(VERSION, is_optional=False)
    facts = Document({key: value for key, value in facts.members.items() if value is not None}, facts.origin)
    earlier = tuple(_with_op(each["hex"].read(_case_in_hex), each) for each in facts.at("earlier", []).elements())
    return SavedDefect(
        path,
        _with_op(case, facts),
        _judge_flags(facts),
        earlier,
        _signature(facts),
        _cause(facts),
        sentence=facts.get("finding", read_text) or "",
        mismatch=_texts(facts, "mismatch"),
        is_from_the_sweep=facts.get("tier", read_text) in ("plain", "boundary"),
    )


def _texts(facts: Document, key: str) -> tuple[str, ...]:
    return facts.get_list(key, read_text) or ()


def _judge_flags(facts: Document) -> JudgeFlags:
    runtimes = facts.get_list("runtimes", lambda name: one_of("runtimes", name, RUNTIMES)) or ()
    return JudgeFlags(runtimes, facts.get("expect_patch", read_text), _texts(facts, "records"), _texts(facts, "ignore"))


def _signature(facts: Document) -> tuple[str, ...]:
    if signature := _texts(facts, "signature"):
        return signature
    # 0.2.0 saved only the kind and a sentence. One blob can have several wrong values, so there the field matters too.
    kind = facts.get("kind", read_text)
    if kind == "value":
        return kind, (facts.get("finding", read_text) or "").removeprefix("reads a wrong ")
    return (kind,) if kind else ()


def _cause(facts: Document) -> Cause | None:
    if "cause" not in facts:
        return None
    return Cause(facts["cause"]["rule"].read(read_text), facts["cause"]["record"].read(read_text))


def _case_in_hex(text: object) -> Case:
    return case_of(bytes.fromhex(read_text(text)))


def _with_op(case: Case, facts: Document) -> Example:
    inputs, outputs = facts["inputs"].read(read_index), facts["outputs"].read(read_index)
    case = case._replace(inputs=inputs, outputs=outputs, shape_type=facts["shape_type"].read(ShapeType.value.read))
    return Example(case, update=facts.get("update", read_update))


def replay(target: Target, saved: SavedDefect) -> list[Defect]:
    """All that goes wrong with a saved defect's example now, in a fresh process."""
    symptoms = target.repeat(saved.example, saved.earlier)
    return [Defect(symptom, saved.example, saved.cause_of(symptom)) for symptom in symptoms]
