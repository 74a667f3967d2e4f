"""What `fuzz` found, and what it covered."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from aicpu_extinfo.blob import Blob
from aicpu_extinfo.fuzzing.defects import Defect
from aicpu_extinfo.fuzzing.grouping import grouped
from aicpu_extinfo.fuzzing.known import Known
from aicpu_extinfo.fuzzing.own_parser import OwnParser
from aicpu_extinfo.fuzzing.tally import Tally
from aicpu_extinfo.layout.record import kind_of
from aicpu_extinfo.phrases import count

from ..terminal import Pen
from .table import table_lines

_FLAGS = ("runtime", "records", "ignore")  # of a Suggestion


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
        """The findings that fail the run."""
        return grouped(each for each in self.defects if each not in self._known)

    def summary(self, ran: str) -> str:
        if known := grouped(each for each in self.defects if each in self._known):
            ran += f", {count(len(known), 'known finding')} left out"
        if new := self.new:
            return self.pen(f"{ran}: {count(len(new), 'finding')}", "error")
        return self.pen(f"{ran}: no findings", "good")

    def finding_lines(self) -> Iterator[str]:
        """The first defect of a finding is shown in full. For each other one, its place says enough."""
        pen = self.pen
        for first, *others in self.new:
            habit, *flags = first.suggestion
            yield pen.wrapped(f"{pen('finding:', 'error')} {pen(habit or str(first))}")
            yield from self._rows(first, "  ", {"for example: ": habit and str(first), **_details(first)})
            for defect in others:
                yield pen.wrapped(f"  also: {pen(str(defect))}", "    ")
                if not habit:
                    yield from self._rows(defect, "    ", {"": defect.symptom.explanation})
            if any(flags):
                words = (f"--{flag} {','.join(names)}" for flag, names in zip(_FLAGS, flags, strict=True) if names)
                yield f"  if the parser does this on purpose: {pen(' '.join(words))}"
            yield ""

    def _rows(self, defect: Defect, indent: str, rows: dict[str, str]) -> Iterator[str]:
        """`rows`, and then what it takes to see the defect again."""
        pen, case, files = self.pen, defect.example.case, self.files.get(defect.identity)
        if earlier := defect.symptom.earlier:
            rows["after: "] = f"{count(len(earlier), 'earlier blob')} in the same process"
        if not defect.is_repeatable:
            rows["not repeatable: "] = "a fresh process did not show it again"
        if files:
            rows["output: "] = files.output
        else:
            rows["not saved: "] = "{1} inputs, {2} outputs, shape type {3}, bytes ".format(*case) + case.data.hex()
        yield from (pen.wrapped(f"{indent}{label}{pen(text)}", indent + "  ") for label, text in rows.items() if text)
        if files:
            yield f"{indent}{pen(files.shell_line, 'name')}"


def _details(defect: Defect) -> dict[str, str]:
    symptom, example, blob = defect.symptom, defect.example, Blob(defect.example.case.data)
    cut_off = [f"cut-off {kind_of(blob.overrun[0])}"] if blob.overrun else []
    rows = {"": symptom.explanation}
    if symptom.kind == "rejected":
        rows["the parser said: "] = symptom.output.strip().rpartition("\n")[2][:200]
    elif defect.cause.rule:
        rows["cause: "] = defect.cause.advice
    return rows | {
        "found with: ": ": ".join(filter(None, (example.record, example.change))),
        "blob: ": ", ".join([count(len(blob), "byte"), *(record.kind for record in blob.records), *cut_off]),
        "update: ": str(example.update or ""),
    }


def comparisons(tally: Tally) -> str:
    """For the last line of a run."""
    counts = {"update": tally.updates, "value": tally.values}
    return "".join(f", {count(number, what)} compared" for what, number in counts.items() if number)


def coverage_lines(pen: Pen, parser: OwnParser) -> Iterator[str]:
    for subject, counts in parser.coverage.items():
        rows = [(str(times), pen(name, "name")) for name, times in counts.items()]
        yield from table_lines(pen, ("examples", subject), rows, right_aligned=["examples"])
        yield ""
