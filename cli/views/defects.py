"""What `fuzz` found, and what it covered."""

from __future__ import annotations

import shlex
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from aicpu_extinfo.blob import Blob
from aicpu_extinfo.fuzzing.defects import Defect, Suggestion
from aicpu_extinfo.fuzzing.grouping import grouped
from aicpu_extinfo.fuzzing.known import Known
from aicpu_extinfo.fuzzing.own_parser import OwnParser
from aicpu_extinfo.fuzzing.tally import Tally
from aicpu_extinfo.layout.record import kind_of
from aicpu_extinfo.phrases import count

from ..terminal import Pen
from .table import table_lines


class Files(NamedTuple):
    """Where a defect is saved."""

    shell_line: str  # repeats it
    output: str  # the parser's, if it printed anything


class Report:
    """The defects of one run or replay, known or new."""

    def __init__(self, pen: Pen, known: Known) -> None:
        self.pen, self._known = pen, known
        self.defects: list[Defect] = []
        self.files: dict[Hashable, Files] = {}  # by identity

    def add(self, defect: Defect) -> bool:
        """Whether it is new."""
        if any(each.identity == defect.identity for each in self.defects):
            return False
        self.defects.append(defect)
        return defect not in self._known

    @property
    def new(self) -> list[list[Defect]]:
        """The groups of defects that fail the run."""
        return grouped(each for each in self.defects if each not in self._known)

    def summary(self, ran: str) -> str:
        if known := grouped(each for each in self.defects if each in self._known):
            ran += f", {count(len(known), 'known finding')} left out"
        if new := self.new:
            return self.pen.wrapped(self.pen(f"{ran}: {count(len(new), 'finding')}", "error"))
        return self.pen.wrapped(self.pen(f"{ran}: no findings", "good"))

    def finding_lines(self) -> Iterator[str]:
        """Each group of defects is one finding. Its first defect is shown in full."""
        for first, *others in self.new:
            if first.suggestion.habit:
                yield from self._habit_lines(first, others)
            else:
                yield from self._bug_lines(first, others)
            if flags := _flags_of(first.suggestion):
                yield f"  if the parser does this on purpose: {self.pen(flags)}"
            yield ""

    def _habit_lines(self, first: Defect, others: list[Defect]) -> Iterator[str]:
        """One habit can explain dozens of defects, so the others get only their titles."""
        yield self._headline(first.suggestion.habit)
        yield from self._rows(first, "  ", {"for example: ": str(first), **_details(first)})
        titles = dict.fromkeys(map(str, others))
        yield from (self._also(title) for title in titles if title != str(first))

    def _bug_lines(self, first: Defect, others: list[Defect]) -> Iterator[str]:
        yield self._headline(str(first))
        yield from self._rows(first, "  ", _details(first))
        for defect in others:
            yield self._also(str(defect))
            yield from self._rows(defect, "    ", {"": defect.symptom.explanation})

    def _headline(self, title: str) -> str:
        return self.pen.wrapped(f"{self.pen('finding:', 'error')} {self.pen(title)}")

    def _also(self, title: str) -> str:
        return self.pen.wrapped(f"  also: {self.pen(title)}", "    ")

    def _rows(self, defect: Defect, indent: str, rows: dict[str, str]) -> Iterator[str]:
        """The `rows` that have a text after their label, and then what it takes to see the defect again."""
        pen, files = self.pen, self.files.get(defect.identity)
        for label, text in (rows | _how_to_repeat(defect, files)).items():
            if text:
                yield pen.wrapped(f"{indent}{label}{pen(text)}", indent + "  ")
        if files:
            yield f"{indent}{pen(files.shell_line, 'name')}"


def _details(defect: Defect) -> dict[str, str]:
    symptom, example = defect.symptom, defect.example
    rows = {"": symptom.explanation}
    if symptom.kind == "rejected":
        rows["the parser said: "] = symptom.output.strip().rpartition("\n")[2][:200]
    elif symptom.kind == "overwrite" and not symptom.allowed_by:
        rows["cause: "] = "a write out of place, or an update that --expect-patch must describe"
    elif defect.cause.rule:
        rows["cause: "] = defect.cause.advice
    return rows | {
        "found with: ": ": ".join(filter(None, (example.record, example.change))),
        "blob: ": _outline(Blob(example.case.data)),
        "update: ": str(example.update or ""),
    }


def _outline(blob: Blob) -> str:
    parts = [count(len(blob), "byte"), *(record.kind for record in blob.records)]
    if blob.overrun:
        parts.append(f"cut-off {kind_of(blob.overrun[0])}")
    return ", ".join(parts)


def _how_to_repeat(defect: Defect, files: Files | None) -> dict[str, str]:
    rows, case = {}, defect.example.case
    if earlier := defect.symptom.earlier:
        rows["after: "] = f"{count(len(earlier), 'earlier blob')} in the same process"
    if not defect.is_repeatable:
        rows["not repeatable: "] = "a fresh process did not show it again"
    if files:
        rows["output: "] = files.output
    else:
        op = f"{count(case.inputs, 'input')}, {count(case.outputs, 'output')}, shape type {case.shape_type}"
        rows["not saved: "] = f"{op}, bytes {case.data.hex()}"
    return rows


def _flags_of(suggestion: Suggestion) -> str:
    words = [f"--runtime {runtime}" for runtime in suggestion.runtimes]
    for flag, names in {"--records": suggestion.records, "--ignore": suggestion.ignore}.items():
        if names:
            words.append(f"{flag} {shlex.quote(','.join(names))}")  # an exception's name can have a $ or a <
    return " ".join(words)


def comparisons(tally: Tally) -> str:
    """For the last line of a run."""
    counts = {"update": tally.updates, "value": tally.values}
    return "".join(f", {count(number, what)} compared" for what, number in counts.items() if number)


def coverage_lines(pen: Pen, parser: OwnParser) -> Iterator[str]:
    for subject, counts in parser.coverage.items():
        rows = [(str(times), pen(name, "name")) for name, times in counts.items()]
        yield from table_lines(pen, ("examples", subject), rows, right_aligned=["examples"])
        yield ""
