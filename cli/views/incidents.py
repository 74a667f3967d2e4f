"""Incidents as a colleague would tell them: the first failure of the newest run, then the rest in few words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from aicpu_extinfo.logs import ErrorLines, Incident, Match, OpFinder, Run, group_alike, group_runs
from aicpu_extinfo.phrases import count

from ..terminal import Pen, emit
from .incident_phrases import files_and_lines, shortened, what_happened, what_others_did, when, where

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model, Task

_MAX_BLOCKS = 6  # later failures of a run get a line each
_MAX_LISTED = 16  # such lines, older runs, or candidates
_MAX_ROWS = 3  # with one label
_MAX_QUOTES = 6
_LONGEST_CAUSE, _LONGEST_QUOTE, _LONGEST_IN_A_LINE = 600, 400, 100
_LABEL_WIDTH = 10
_ENGINE_TITLES = {"aicpu": "AICPU", "aicore": "AI Core", "hccl": "HCCL"}


class TextReport:
    """Each batch is written as soon as it comes."""

    def __init__(self, pen: Pen, model: Model | None) -> None:
        self._pen, self._finder = pen, model and OpFinder(model)
        self._shown_ops: set[Task] = set()
        self._has_blocks = False
        self.latest: Incident | None = None  # of the failures that were shown

    def show(self, batch: Sequence[Incident]) -> None:
        if runs := group_runs(batch):
            self.latest = max(runs[0].failures + runs[0].followers, key=lambda each: each.time or "")
            self._show_run(runs[0])
        if runs[1:]:
            self._block(self._summaries("Older runs that failed", [self._summary(*_lead(run)) for run in runs[1:]]))
        fallbacks = sorted((each for each in batch if each.kind == "fallback"), key=lambda each: each.message)
        for _, alike in groupby(fallbacks, lambda each: each.message):
            self._block(self._fallback_lines(list(alike)))

    def show_error_lines(self, title: str, errors: ErrorLines, most: int) -> None:
        texts = [shortened(text, _LONGEST_QUOTE) for text in errors.texts[:most]]
        rows = [*self._rows("first", texts, most=most), self._row("line", _place(errors))]
        self._block([self._pen.wrapped(self._pen(title, "warning")), *rows])

    def say(self, sentence: str) -> None:
        self._block([self._pen.wrapped(sentence)])

    def _show_run(self, run: Run) -> None:
        first, *others = group_alike(run.failures)
        self._block(self._failure_lines(first, run.followers))
        for group in others[: _MAX_BLOCKS - 1]:
            self._block(self._failure_lines(group, ()))
        if rest := others[_MAX_BLOCKS - 1 :]:
            summaries = [self._summary(group, ()) for group in rest[:_MAX_LISTED]]
            self._block(self._summaries("Later in this run", summaries, len(rest)))

    def _block(self, lines: Iterable[str]) -> None:
        emit(["", *lines] if self._has_blocks else lines)
        self._has_blocks = True

    def _row(self, label: str, text: str, style: str | None = None) -> str:
        pen = self._pen
        return pen.wrapped(f"  {pen(label.ljust(_LABEL_WIDTH - 2), 'faint')}{pen(text, style)}", " " * _LABEL_WIDTH)

    def _rows(
        self, label: str, texts: Iterable[str | None], style: str | None = None, most: int = _MAX_ROWS
    ) -> list[str]:
        distinct = list(dict.fromkeys(filter(None, texts)))
        if len(distinct) > most + 1:
            distinct[most:] = [f"and {len(distinct) - most:,} more"]
        return [self._row("" if position else label, text, style) for position, text in enumerate(distinct)]

    def _headline(self, group: Sequence[Incident], followers: Sequence[Incident]) -> str:
        pen, first = self._pen, group[0]
        line = f"{pen(first.subject, 'name' if first.op else None)} {pen(what_happened(group), 'error')}"
        return line + what_others_did(first, followers) if followers else line

    def _summary(self, group: Sequence[Incident], followers: Sequence[Incident]) -> str:
        first = group[0]
        time = f"{first.time[:10]} {first.time[11:19]}  " if first.time else ""
        why = self._pen(f"{shortened(first.cause or first.message, _LONGEST_IN_A_LINE)} ({_place(first)})")
        return self._pen.wrapped(f"  {time}{self._headline(group, followers)}: {why}")

    def _summaries(self, title: str, lines: Sequence[str], total: int = 0) -> Iterator[str]:
        yield self._pen(f"{title}:", "title")
        yield from lines[:_MAX_LISTED]
        if (more := (total or len(lines)) - _MAX_LISTED) > 0:
            yield f"  and {more:,} more: see --all --format json"

    def _failure_lines(self, group: Sequence[Incident], followers: Sequence[Incident]) -> Iterator[str]:
        first = group[0]
        yield self._pen.wrapped(self._headline(group, followers))
        yield from self._rows("runs on", [_about_engine(first)])
        yield from self._rows("when" if first.time else "ids", (when(each, len(group) > 1) for each in group))
        yield from self._rows("cause", (shortened(each.cause or "", _LONGEST_CAUSE) for each in group), "title")
        yield from self._rows("logged", (shortened(text, _LONGEST_QUOTE) for text in first.quotes), most=_MAX_QUOTES)
        yield self._row("meaning", _meaning(first))
        yield from self._rows("note", _notes(first))
        yield from self._rows("waited", _about_waiters(followers))
        yield self._row("next", first.next_step)
        yield from self._rows("fetch", (each.fetch for each in group))
        yield from self._rows("lines", files_and_lines(line for each in group[:_MAX_LISTED] for line in each.evidence))
        if self._finder and first.engine == "aicpu":
            yield from self._in_model(first, self._finder.find(first))

    def _fallback_lines(self, alike: Sequence[Incident]) -> Iterator[str]:
        yield self._pen(f"Warning: {count(len(alike), 'op')} may have fallen back to AICPU", "warning")
        yield from self._rows("op", (f"{each.op} ({_place(each)})" for each in alike), most=len(alike))
        yield self._row("meaning", alike[0].message)
        yield self._row("next", alike[0].next_step)

    def _in_model(self, incident: Incident, match: Match) -> Iterator[str]:
        if match.candidates:
            yield self._row("model", "it was not found by name. These AICPU ops have its type:")
            yield from self._rows("", (task.title for task in match.candidates), most=_MAX_LISTED)
        elif not incident.op:
            yield self._row("model", "the op cannot be found without a name: task ids are not positions in the model")
        elif not match.tasks:
            yield self._row("model", "no AICPU op has this name or type")
        for task in match.tasks:
            if task in self._shown_ops or not task.data:
                yield self._row("model", f"{task.title} {'is shown above' if task.data else 'has no blob'}")
            else:
                self._shown_ops.add(task)
                yield from self._blob_lines(task)

    def _blob_lines(self, task: Task) -> Iterator[str]:
        from .findings import finding_text
        from .records import record_table

        findings = task.validate()
        yield ""
        yield from record_table(self._pen, task.item(), ())
        yield from (finding_text(self._pen, "in the model", f"offset {each.offset}: ", each) for each in findings)
        if not findings:
            yield self._pen("The stored blob has no finding.", "good")


def _place(found: Incident | ErrorLines) -> str:
    return f"{found.source}:{found.line}"


def _lead(run: Run) -> tuple[list[Incident], list[Incident]]:
    return group_alike(run.failures)[0], run.followers


def _about_engine(incident: Incident) -> str | None:
    """What the headline leaves out: the engine, the kernel or else its entry point, and its library."""
    names = (incident.op_type, incident.kernel or incident.function)
    kernel = next((name for name in names if name not in (None, incident.op)), None)
    engine = _ENGINE_TITLES.get(incident.engine) if incident.op else None
    return ", ".join(filter(None, (engine, " in ".join(filter(None, (kernel, incident.library))))))


def _meaning(incident: Incident) -> str:
    if incident.rule:
        return f"{incident.message} (extinfo explain {incident.rule})"
    if incident.error_code is not None:
        return f"code {incident.error_code}: {incident.message}"
    report_code = incident.report_code or ""
    if incident.kind != "error" and report_code.endswith("9999"):  # it says nothing about a task
        report_code = ""
    codes = ", ".join(str(code) for code in (report_code, incident.api_code) if code)
    return f"{codes}: {incident.message}" if codes else incident.message


def _notes(incident: Incident) -> Iterator[str]:
    if incident.surfaced_in:
        yield f"the error surfaced later in {incident.surfaced_in}, which is not known to be at fault"
    if incident.follows:
        yield f"it only waited, after the failure at {incident.follows.source}:{incident.follows.line}"
    elif incident.only_waited:
        yield "it only waited. These files show no earlier failure that it could have waited for"


def _about_waiters(followers: Sequence[Incident]) -> Iterator[str]:
    by_op: dict[str | None, list[Incident]] = {}
    for each in followers:
        by_op.setdefault(each.op, []).append(each)
    for op, group in by_op.items():
        yield ", ".join(filter(None, (where(group), op and f"in {op}")))
