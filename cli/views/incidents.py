"""Incidents as a colleague would tell them: the first failure of the newest run, then the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from aicpu_extinfo.logs.report.incidents import Incident, group_alike
from aicpu_extinfo.logs.report.matching import OpFinder, OpMatch
from aicpu_extinfo.logs.report.runs import Run

from .incident_phrases import (
    files_and_lines,
    first_line,
    in_one_line,
    what_others_did,
    when,
    where,
    where_and_how_often,
)
from .page import MAX_LISTED, MAX_QUOTES, MAX_ROWS, Page

if TYPE_CHECKING:
    from aicpu_extinfo.om.model import Model
    from aicpu_extinfo.om.tasks import Task

_MAX_BLOCKS = 6  # later failures get a line each
_LONGEST_IN_A_LINE = 200


class TextReport:
    """Each batch is written as soon as it comes."""

    def __init__(self, page: Page, model: Model | None) -> None:
        self._page, self._pen, self._finder = page, page.pen, model and OpFinder(model)
        self._shown_ops: set[Task] = set()
        self.has_failed = False
        self.latest = ""  # the time of the latest failure

    def show(self, runs: Sequence[Run]) -> None:
        blocks = [(run, group) for run in runs for group in self._groups(run)]
        most = self._page.limit(_MAX_BLOCKS)
        for run, group in blocks[:most]:
            if len(runs) > 1 and group[0] is runs[1].failures[0]:
                self._page.block([self._pen("Earlier failures, perhaps of other runs:", "title")])
            self._page.block(self._failure_lines(group, run))
        if rest := blocks[most:]:
            self._page.block(self._summaries(rest))
        self.has_failed |= bool(runs)
        self.latest = max([self.latest, *(each.time or "" for _, group in blocks for each in group)])

    def _summaries(self, blocks: Sequence[tuple[Run, list[Incident]]]) -> Iterator[str]:
        yield self._pen("More failures:", "title")
        yield from (self._summary(group, run) for run, group in blocks[:MAX_LISTED])
        if unlisted := blocks[MAX_LISTED:]:
            yield f"  and {len(unlisted):,} more: see --all"

    def _groups(self, run: Run) -> list[list[Incident]]:
        return [[each] for each in run.failures + run.followers] if self._page.in_full else group_alike(run.failures)

    def _headline(self, group: Sequence[Incident], run: Run) -> str:
        first = group[0]
        line = self._pen(first.headline + where_and_how_often(group), "error")
        return line + what_others_did(first, run.followers) if first is run.failures[0] and run.followers else line

    def _summary(self, group: Sequence[Incident], run: Run) -> str:
        first = group[0]
        time = f"{first.time[:10]} {first.time[11:19]}  " if first.time else ""
        why = in_one_line(first.cause or next(iter(first.quotes), first.message), _LONGEST_IN_A_LINE)
        return self._pen.wrapped(f"  {time}{self._headline(group, run)}: {self._pen(f'{why} ({first_line(first)})')}")

    def _failure_lines(self, group: Sequence[Incident], run: Run) -> Iterator[str]:
        page, first = self._page, group[0]
        waiters = run.followers if first is run.failures[0] and not page.in_full else []
        yield self._pen.wrapped(self._headline(group, run))
        yield from page.rows("runs on", [_about_engine(first)])
        yield from page.rows("when" if first.time else "ids", (when(each, len(group) > 1) for each in group))
        # Where all ranks only waited, none of them is special, and what they logged must be seen side by side.
        yield from self._logged_lines([*group, *waiters] if first.only_waited else group)
        yield from page.rows("meaning", [_meaning(first)])
        yield from page.rows("note", _notes(first, run))
        yield from page.rows("waited", _about_waiters(waiters))
        if not first.only_waited:
            yield from page.quotes("saying", (text for each in waiters for text in _own_words(each)), most=MAX_ROWS)
        yield from self._where_to_go_on(group)

    def _logged_lines(self, group: Sequence[Incident]) -> Iterator[str]:
        page = self._page
        yield from page.quotes("cause", (each.cause for each in group), "title")
        for name, pairs in groupby(group[0].details, lambda pair: pair[0]):
            yield from page.rows(name, (value for _, value in pairs), most=MAX_QUOTES)
        yield from page.quotes("logged", (text for each in group for text in each.quotes))

    def _where_to_go_on(self, group: Sequence[Incident]) -> Iterator[str]:
        page, first = self._page, group[0]
        yield from page.rows("next", [first.next_step])
        yield from page.rows("fetch", (each.fetch for each in group))
        yield from page.rows("lines", files_and_lines(line for each in group for line in each.evidence))
        if self._finder and first.engine == "aicpu":
            yield from self._in_model(first, self._finder.find(first))

    def _in_model(self, incident: Incident, match: OpMatch) -> Iterator[str]:
        if match.candidates:
            yield self._page.row("model", "it was not found by name. These AICPU ops have its type:")
            yield from self._page.rows("", (task.title for task in match.candidates), most=MAX_LISTED)
        elif not incident.op:
            yield self._page.row(
                "model", "the op cannot be found without a name: task ids are not positions in the model"
            )
        elif not match.tasks:
            yield self._page.row("model", "no AICPU op has this name or type")
        for task in match.tasks:
            if task in self._shown_ops or not task.data:
                yield self._page.row("model", f"{task.title} {'is shown above' if task.data else 'has no blob'}")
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


def _about_engine(incident: Incident) -> str | None:
    """What the headline leaves out: the engine, the op's type or else its kernel, and the kernel's library."""
    names = (incident.op_type, incident.kernel or incident.function)
    kernel = next((name for name in names if name not in (None, incident.op)), None)
    engine = incident.runs_on if incident.op else None
    return ", ".join(filter(None, (engine, " in ".join(filter(None, (kernel, incident.library))))))


def _meaning(incident: Incident) -> str | None:
    """Without a code, the meaning may only repeat the headline."""
    if codes := _codes(incident):
        return f"{incident.message} ({codes})"
    is_news = incident.kind != "error" or incident.next_step
    return incident.message if is_news and not incident.message.startswith(incident.headline) else None


def _codes(incident: Incident) -> str:
    """Those that `explain` takes."""
    report_code = incident.report_code or ""
    if incident.kind != "error" and report_code.endswith("9999"):  # it says nothing about a task
        report_code = ""
    errcode = None if incident.error_code is None else f"errcode {incident.error_code}"
    rule = incident.rule and f"extinfo explain {incident.rule}"
    return ", ".join(str(code) for code in (rule, errcode, report_code, incident.api_code) if code)


def _notes(incident: Incident, run: Run) -> Iterator[str]:
    if incident.surfaced_in:
        yield f"The error surfaced in {incident.surfaced_in}, which is not known to be at fault."
    if run.other_clock and incident is run.failures[0]:
        yield f"The clock of {run.other_clock} may differ from this machine's, so the order of the failures is a guess."


def _own_words(incident: Incident) -> list[str | None]:
    """Its cause, and its first other words."""
    return [incident.cause, *incident.quotes[:1]]


def _about_waiters(followers: Sequence[Incident]) -> Iterator[str]:
    by_op: dict[str | None, list[Incident]] = {}
    for each in followers:
        by_op.setdefault(each.op, []).append(each)
    for op, group in by_op.items():
        codes = sorted({each.report_code for each in group if each.report_code and each.engine == "hccl"})
        yield ", ".join(filter(None, (where(group) or when(group[0], False), op and f"in {op}", *codes)))
