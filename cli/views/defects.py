"""What `fuzz` found, and what it covered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import aicpu_extinfo as ext
from aicpu_extinfo.phrases import count, listing

from ..terminal import Pen
from .table import table_lines

if TYPE_CHECKING:
    from aicpu_extinfo.fuzzing import Coverage, Defect, Known

_NOUNS = {
    "sanitizer": "place",
    "crash": "fatal error",
    "timeout": "hang",
    "accepted": "wrong verdict",
    "value": "wrong value",
    "update": "wrong update",
}


class Files(NamedTuple):
    """Where a defect is saved."""

    shell_line: str  # repeats it
    output: str  # the parser's, if it printed anything


def finding_lines(pen: Pen, found: Mapping[Defect, Files | None]) -> Iterator[str]:
    """A finding of one defect is named after its symptom. One of several is named after what they have in common."""
    for defects in ext.fuzzing.grouped(found):
        yield pen.wrapped(f"{pen('finding:', 'error')} {pen(_headline(defects))}")
        for defect in defects:
            yield from _defect_lines(pen, defect, found[defect], defects)
        if names := _names_to_ignore(defects):
            yield pen.wrapped(f"  if the parser does this on purpose: --ignore {pen(names)}")
        yield ""


def _defect_lines(pen: Pen, defect: Defect, files: Files | None, group: Sequence[Defect]) -> Iterator[str]:
    rows = {"": defect.symptom.explanation}
    if len(group) == 1:
        indent, rows["cause: "] = "  ", _cause(defect)
    else:
        indent = "    "
        yield pen.wrapped(f"  {pen(str(defect))}", indent + "  ")
    if defect is group[0] or defect.symptom.is_vague:  # for the others, their place says enough
        rows |= _details(defect, files)
    rows |= _for_repeating(defect, files)
    yield from (pen.wrapped(f"{indent}{label}{pen(text)}", indent + "  ") for label, text in rows.items() if text)
    if files:
        yield f"{indent}{pen(files.shell_line, 'name')}"


def _headline(defects: Sequence[Defect]) -> str:
    first, cause = defects[0], defects[0].cause
    if len(defects) == 1:
        return str(first)
    if first.symptom.kind == "rejected":
        return f"{first.symptom} ({cause.rule})"
    if not cause.rule:
        subject = "updates the blob wrongly in" if first.symptom.kind == "update" else "reads a wrong"
        return f"{subject} {listing(dict.fromkeys(each.symptom.place for each in defects))}"
    counts = Counter(_NOUNS[each.symptom.kind] for each in defects)
    return f"{cause.words}: {listing(count(number, noun) for noun, number in counts.items())}; {cause.advice}"


def _cause(defect: Defect) -> str:
    cause = defect.cause
    return f"{cause.words}; {cause.advice}" if cause.rule and defect.symptom.kind != "rejected" else ""


def _names_to_ignore(defects: Sequence[Defect]) -> str:
    rules = [each.cause.rule for each in defects if each.symptom.kind == "rejected" and each.cause.rule in ext.RULES]
    return ",".join(rules[:1] + [each.symptom.place for each in defects if each.symptom.is_unasked])


def _details(defect: Defect, files: Files | None) -> dict[str, str]:
    symptom = defect.symptom
    rows = {"found with: ": defect.found_with, "blob: ": _outline(defect.case.data)}
    if symptom.kind == "rejected":
        rows["the parser said: "] = symptom.output.strip().rpartition("\n")[2][:200]
    if files:
        rows["report: " if symptom.kind == "sanitizer" else "output: "] = files.output
    return rows


def _for_repeating(defect: Defect, files: Files | None) -> dict[str, str]:
    """What it takes to see the defect again, if its saved blob is not enough."""
    rows, case, earlier = {}, defect.case, defect.symptom.earlier
    if earlier:
        rows["after: "] = f"{count(len(earlier), 'earlier blob')} in the same process"
    if not defect.is_repeatable:
        rows["not repeatable: "] = "a fresh process did not show it again"
    if not files:
        op = f"{count(case.inputs, 'input')}, {count(case.outputs, 'output')}, shape type {case.shape_type}"
        rows["not saved: "] = f"{op}, bytes {case.data.hex() or 'none'}"
    return rows


def _outline(data: bytes) -> str:
    blob = ext.Blob(data)
    cut_off = [f"cut-off {ext.kind_of(blob.overrun[0])}"] if blob.overrun else []
    return ", ".join([count(len(blob), "byte"), *(record.kind for record in blob.records), *cut_off])


def summary_line(pen: Pen, ran: str, failure: str | None, known: Known) -> str:
    if known.defects:
        ran += f", {count(len(ext.fuzzing.grouped(known.defects)), 'known finding')} left out"
    return pen(f"{ran}: {failure or 'no findings'}", "error" if failure else "good")


def coverage_lines(pen: Pen, coverage: Coverage) -> Iterator[str]:
    verdicts = {"accepted": coverage.examples - coverage.rejected, "rejected": coverage.rejected}
    for subject, counts in (("record type", coverage.records), ("rule", coverage.rules), ("verdict", verdicts)):
        rows = [(str(times), pen(name, "name")) for name, times in counts.items()]
        yield from table_lines(pen, ("examples", subject), rows, right_aligned=["examples"])
        yield ""
