"""What `fuzz` found, and what it covered."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import aicpu_extinfo as ext
from aicpu_extinfo.phrases import count

from ..terminal import Pen
from .table import table_lines

if TYPE_CHECKING:
    from aicpu_extinfo.fuzzing import Coverage, Defect


class Files(NamedTuple):
    """Where a defect is saved."""

    shell_line: str  # repeats it
    output: str  # the parser's, if it printed anything


def finding_lines(pen: Pen, defects: Sequence[Defect], saved: Mapping[Hashable, Files]) -> Iterator[str]:
    """The first defect of a finding is shown in full. For each other one, its place and how to repeat it say enough."""
    first, suggestion = defects[0], defects[0].suggestion
    habit = suggestion and suggestion.habit
    yield pen.wrapped(f"{pen('finding:', 'error')} {pen(habit or str(first))}")
    for defect in defects:
        files, indent = saved.get(defect.identity), "  "
        if habit or defect is not first:
            indent = "    "
            yield pen.wrapped(f"  {'' if habit else 'also: '}{pen(str(defect))}", "      ")
        rows = _details(defect, files) if defect is first and not habit else {}
        for label, text in {"": defect.symptom.explanation, **rows, **_for_repeating(defect, files)}.items():
            if text:
                yield pen.wrapped(f"{indent}{label}{pen(text)}", indent + "  ")
        if files:
            yield f"{indent}{pen(files.shell_line, 'name')}"
    if suggestion:
        flags = {"runtime": suggestion.runtimes, "records": suggestion.records, "ignore": suggestion.ignore}
        words = " ".join(f"--{flag} {','.join(names)}" for flag, names in flags.items() if names)
        yield f"  if the parser does this on purpose: {pen(words)}"
    yield ""


def _details(defect: Defect, files: Files | None) -> dict[str, str]:
    symptom, example, blob = defect.symptom, defect.example, ext.Blob(defect.example.case.data)
    cut_off = [f"cut-off {ext.kind_of(blob.overrun[0])}"] if blob.overrun else []
    is_rejected = symptom.kind == "rejected"
    return {
        "cause: ": defect.cause.advice if defect.cause.rule and not is_rejected else "",
        "found with: ": ": ".join(filter(None, (example.record, example.change))),
        "blob: ": ", ".join([count(len(blob), "byte"), *(record.kind for record in blob.records), *cut_off]),
        "update: ": str(example.update or ""),
        "the parser said: ": symptom.output.strip().rpartition("\n")[2][:200] if is_rejected else "",
        "report: " if symptom.kind == "sanitizer" else "output: ": files.output if files else "",
    }


def _for_repeating(defect: Defect, files: Files | None) -> dict[str, str]:
    """What it takes to see the defect again, if its saved blob is not enough."""
    rows, case, earlier = {}, defect.example.case, defect.symptom.earlier
    if earlier:
        rows["after: "] = f"{count(len(earlier), 'earlier blob')} in the same process"
    if not defect.is_repeatable:
        rows["not repeatable: "] = "a fresh process did not show it again"
    if not files:
        op = f"{count(case.inputs, 'input')}, {count(case.outputs, 'output')}, shape type {case.shape_type}"
        rows["not saved: "] = f"{op}, bytes {case.data.hex() or 'none'} {defect.example.update or ''}"
    return rows


def summary_line(pen: Pen, ran: str, failure: str | None, known: Sequence[Defect]) -> str:
    if known:
        ran += f", {count(len(ext.fuzzing.grouped(known)), 'known finding')} left out"
    return pen(f"{ran}: {failure or 'no findings'}", "error" if failure else "good")


def coverage_lines(pen: Pen, coverage: Coverage) -> Iterator[str]:
    for subject, counts in coverage.counts.items():
        rows = [(str(times), pen(name, "name")) for name, times in counts.items()]
        yield from table_lines(pen, ("examples", subject), rows, right_aligned=["examples"])
        yield ""
