"""Saved findings: writing them, reading them back, running them again, and accepting them as known."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from ..arguments import one_of, read_index, read_text
from ..blob import MAX_BLOB_SIZE
from ..documents import MAX_JSON_SIZE, Document, read_json
from ..errors import Blame, UnreadableError
from ..files.streams import Path
from ..records import ShapeType
from ..runtimes import RUNTIMES, Runtime
from ..strategies import Case
from .causes import ABSENCES, EARLIER_BLOB, Cause
from .corpus import file_name
from .defects import Defect, possible_causes
from .examples import Example, case_of, read_update
from .failures import Symptom
from .oracle import OP_FACTS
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


class SavedFinding(NamedTuple):
    """A defect that has been read back. The files of 0.2.0, and blobs without a JSON file, say less."""

    path: str  # of the blob
    example: Example
    judging: JudgeFlags = JudgeFlags()
    earlier: tuple[Example, ...] = ()
    signature: tuple[str, ...] = ()  # of its symptom, or the start of that
    cause: Cause | None = None
    sentence: str = ""  # as it was shown
    found_with: str = ""  # the first example of the sweep that showed it


def finding_files(defect: Defect, judging: JudgeFlags) -> dict[str, bytes]:
    """By file name. The blob comes first."""
    symptom, case = defect.symptom, defect.case
    facts = {
        "version": VERSION,
        **_facts_of(defect.example),
        **{name: value or None for name, value in judging._asdict().items()},
        "kind": symptom.kind,
        "finding": str(defect),
        "signature": symptom.signature,
        "found_with": None if defect.tier == "random" else defect.found_with or None,
        "tier": defect.tier,
        "record": defect.record,
        "cause": defect.cause._asdict(),
        "earlier": [{"hex": each.case.data.hex(), **_facts_of(each)} for each in symptom.earlier],
    }
    text = f"{json.dumps(facts, indent=2)}\n".encode()
    stem = file_name(symptom.kind, case.data + text)
    files = {f"{stem}.bin": case.data, f"{stem}.json": text}
    return files | ({f"{stem}.txt": symptom.output.encode()} if symptom.output else {})


def _facts_of(example: Example) -> dict[str, object]:
    update = {"update": str(example.update)} if example.update else {}
    return {name: getattr(example.case, name) for name in OP_FACTS} | update


def read_findings(path: Path) -> list[SavedFinding]:
    """Every blob in a folder, or one blob. One without a JSON file gets the facts that its own records give."""
    if not os.path.isdir(path):
        return [_read_finding(os.fspath(path))]
    names = sorted(name for name in os.listdir(path) if name.lower().endswith(".bin"))
    return [_read_finding(os.path.join(path, name)) for name in names]


def _read_finding(path: str) -> SavedFinding:
    stem, suffix = os.path.splitext(path)
    with Blame(path), open(path, "rb") as file:
        if suffix.lower() != ".bin":
            raise UnreadableError("expected a folder of findings, or the .bin file of one")
        case = case_of(file.read(MAX_BLOB_SIZE + 1))
    if not os.path.exists(f"{stem}.json"):
        return SavedFinding(path, Example(case))
    with Blame(f"{stem}.json"), open(f"{stem}.json", "rb") as file:
        return _with_facts(path, case, read_json(file.read(MAX_JSON_SIZE + 1), UnreadableError))


def _judging_in(facts: Document) -> JudgeFlags:
    return JudgeFlags(
        facts.get_list("runtimes", lambda name: one_of("runtimes", name, RUNTIMES)) or (),
        facts.get("expect_patch", read_text),
        facts.get_list("records", read_text) or (),
        facts.get_list("ignore", read_text) or (),
    )


def _with_facts(path: str, case: Case, facts: Document) -> SavedFinding:
    facts.require_version(VERSION, is_optional=False)
    facts = Document({key: value for key, value in facts.members.items() if value is not None}, facts.origin)
    judging = _judging_in(facts)
    earlier = tuple(_with_op(each["hex"].read(_case_in_hex), each) for each in facts.at("earlier", []).elements())
    kind, sentence, found_with = (facts.get(key, read_text) or "" for key in ("kind", "finding", "found_with"))
    signature = facts.get_list("signature", read_text) or _signature_of_0_2(kind, sentence)
    cause = Cause(*(facts["cause"][key].read(read_text) for key in Cause._fields)) if "cause" in facts else None
    return SavedFinding(path, _with_op(case, facts), judging, earlier, signature, cause, sentence, found_with)


def _case_in_hex(text: object) -> Case:
    return case_of(bytes.fromhex(read_text(text)))


def _with_op(case: Case, facts: Document) -> Example:
    inputs, outputs = facts["inputs"].read(read_index), facts["outputs"].read(read_index)
    case = case._replace(inputs=inputs, outputs=outputs, shape_type=facts["shape_type"].read(ShapeType.value.read))
    return Example(case, update=facts.get("update", read_update))


def _signature_of_0_2(kind: str, sentence: str) -> tuple[str, ...]:
    """That release saved the kind and a sentence. One blob can have several wrong values, so their field matters."""
    if kind == "value":
        return kind, sentence.removeprefix("reads a wrong ")
    return (kind,) if kind else ()


def replay(target: Target, saved: SavedFinding) -> list[Defect]:
    """All that goes wrong with a saved finding's blob now, in a fresh process."""
    symptoms = target.repeat(saved.example, saved.earlier)
    return [_as_defect(symptom, saved) for symptom in {each.key: each for each in symptoms}.values()]


def _is_as_saved(symptom: Symptom, saved: SavedFinding) -> bool:
    return symptom.signature[: len(saved.signature)] == saved.signature


def _as_defect(symptom: Symptom, saved: SavedFinding) -> Defect:
    if saved.cause is not None and _is_as_saved(symptom, saved):
        return Defect(symptom, saved.example.case, cause=saved.cause)
    # Shrinking has taken records away, so that they are missing says nothing.
    cause = min(possible_causes(symptom, saved.example.case), key=lambda each: each.rule in ABSENCES)
    return Defect(symptom, saved.example.case, cause=cause)


class Known:
    """Saved findings that are accepted. Each is run again, which tells the lines that its symptom has today."""

    def __init__(self, target: Target, findings: Iterable[SavedFinding]) -> None:
        self.defects: list[Defect] = []  # those that still show
        self.gone: list[SavedFinding] = []
        self._identities: set[Hashable] = set()
        self._first_wrong: dict[Hashable, set[str]] = {}  # for a value: the examples with which it was found
        self._places_of_0_2: set[Hashable] = set()  # that release saved one finding for a place, whatever the cause
        for saved in findings:
            shown = [each for each in replay(target, saved) if _is_as_saved(each.symptom, saved)]
            self.defects += shown
            if not shown:
                self.gone.append(saved)
            for defect in shown:
                self._accept(defect, saved)

    def _accept(self, defect: Defect, saved: SavedFinding) -> None:
        self._identities.add(defect.identity)
        if defect.symptom.kind == "value" and saved.found_with:
            self._first_wrong.setdefault(defect.identity, set()).add(saved.found_with)
        if saved.cause is None:
            symptom = defect.symptom
            self._identities.update((symptom.key, cause) for cause in possible_causes(symptom, saved.example.case))
            self._places_of_0_2.add(_place(defect))

    def __contains__(self, defect: Defect) -> bool:
        """The sweep is the same in every run, so what it finds must be known exactly.

        What only chance brings out differs from one seed to the next. It is enough that its finding or place is known.
        """
        if defect.identity in self._identities or _place(defect) in self._places_of_0_2:
            return not self._is_wrong_for_other_values(defect)
        depends_on_memory = bool(defect.symptom.earlier) and defect.cause != EARLIER_BLOB
        if not (defect.tier == "random" or depends_on_memory or not defect.is_repeatable):
            return False
        return any(defect.group == each.group or _place(defect) == _place(each) for each in self.defects)

    def _is_wrong_for_other_values(self, defect: Defect) -> bool:
        """A field that was wrong only for a huge number may now be wrong for every number."""
        examples = self._first_wrong.get(defect.identity)
        return bool(examples and defect.found_with and defect.tier != "random" and defect.found_with not in examples)


def _place(defect: Defect) -> Hashable:
    """In the parser's code, or the field. A verdict has no such place, and so is told by its whole identity."""
    symptom = defect.symptom
    if symptom.is_vague or symptom.kind == "accepted":
        return defect.identity
    return symptom.kind, symptom.place, symptom.line
