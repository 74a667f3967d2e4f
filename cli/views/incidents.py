"""Incidents as a colleague would tell them: the first failure of the newest run, then the rest."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from aicpu_extinfo.logs import Incident, OpFinder, OpMatch, OtherErrors, Quote, Run, Search, group_alike
from aicpu_extinfo.phrases import count

from ..terminal import Pen, emit
from .incident_phrases import files_and_lines, folded, shortened, what_others_did, when, where, where_and_how_often

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model, Task

_MAX_BLOCKS = 6  # later failures get a line each
_MAX_LISTED = 16  # such lines, or candidates
_MAX_ROWS, _MAX_QUOTES = 3, 8  # with one label
_LONGEST_QUOTE, _LONGEST_IN_A_LINE = 1000, 200
_LABEL_WIDTH = 10


class TextReport:
    """Each batch is written as soon as it comes."""

    def __init__(self, pen: Pen, model: Model | None, in_full: bool) -> None:
        self._pen, self._finder, self._in_full = pen, model and OpFinder(model), in_full
        self._shown_ops: set[Task] = set()
        self._has_blocks = self.has_failed = False
        self._latest = ""  # the time of the latest failure

    def show(self, runs: Sequence[Run]) -> None:
        blocks = [(run, group) for run in runs for group in self._groups(run)]
        most = self._limit(_MAX_BLOCKS)
        for run, group in blocks[:most]:
            if len(runs) > 1 and group[0] is runs[1].failures[0]:
                self._block([self._pen("Earlier failures, perhaps of other runs:", "title")])
            self._block(self._failure_lines(group, run))
        if rest := blocks[most:]:
            lines = [self._summary(group, run) for run, group in rest[:_MAX_LISTED]]
            more = [f"  and {len(rest) - len(lines):,} more: see --all"] if rest[_MAX_LISTED:] else []
            self._block([self._pen("More failures:", "title"), *lines, *more])
        self.has_failed |= bool(runs)
        self._latest = max([self._latest, *(each.time or "" for _, group in blocks for each in group)])

    def end(self, search: Search, in_time: str) -> None:
        """What the incidents leave out. Nothing is denied here: we say only what was read and found."""
        job = search.job
        if "" < self._latest[:16] < (job.latest_start or "")[:16]:
            self._say(f"Another process began later, at {job.latest_start}.")
        if job.other_errors:
            self._block(self._other_error_lines(job.other_errors, in_time))
        elif search.files_read and not self.has_failed:
            self._say(_what_was_read(search, in_time))
        # A last line that tells of no trouble is of use only if there is nothing else, or if there is just one file.
        ends = [end for end in search.ends if search.files_read == 1 or not all(each.is_explained for each in end)]
        if ends := ends or ([] if self.has_failed else search.ends):
            self._block(self._end_lines(ends))
        fallbacks = sorted(job.fallbacks(), key=lambda each: each.message)
        for _, alike in groupby(fallbacks, lambda each: each.message):
            self._block(self._fallback_lines(list(alike)))

    def _limit(self, most: int) -> int:
        return sys.maxsize if self._in_full else most

    def _groups(self, run: Run) -> list[list[Incident]]:
        return [[each] for each in run.failures + run.followers] if self._in_full else group_alike(run.failures)

    def _say(self, sentence: str) -> None:
        self._block([self._pen.wrapped(self._pen(sentence))])

    def _block(self, lines: Iterable[str]) -> None:
        emit(["", *lines] if self._has_blocks else lines)
        self._has_blocks = True

    def _row(self, label: str, text: str, style: str | None = None) -> str:
        pen = self._pen
        return pen.wrapped(f"  {pen(label.ljust(_LABEL_WIDTH - 3), 'faint')} {pen(text, style)}", " " * _LABEL_WIDTH)

    def _rows(
        self, label: str, texts: Iterable[str | None], style: str | None = None, most: int = _MAX_ROWS
    ) -> list[str]:
        """If there are too many, the first and the last stay. A reason often comes at the end."""
        distinct = list(dict.fromkeys(filter(None, texts)))
        if len(distinct) > self._limit(most + 1):
            distinct[most - most // 3 : -(most // 3)] = [f"({len(distinct) - most:,} more: see --all)"]
        return [self._row("" if position else label, text, style) for position, text in enumerate(distinct)]

    def _quotes(
        self, label: str, texts: Iterable[str | None], style: str | None = None, most: int = _MAX_QUOTES
    ) -> list[str]:
        lines = [shortened(text, self._limit(_LONGEST_QUOTE)) for text in texts if text]
        return self._rows(label, lines if self._in_full else folded(lines), style, most)

    def _headline(self, group: Sequence[Incident], run: Run) -> str:
        first = group[0]
        line = self._pen(first.headline + where_and_how_often(group), "error")
        return line + what_others_did(first, run.followers) if first is run.failures[0] and run.followers else line

    def _summary(self, group: Sequence[Incident], run: Run) -> str:
        first = group[0]
        time = f"{first.time[:10]} {first.time[11:19]}  " if first.time else ""
        why = shortened(first.cause or next(iter(first.quotes), first.message), _LONGEST_IN_A_LINE)
        return self._pen.wrapped(f"  {time}{self._headline(group, run)}: {self._pen(f'{why} ({_place(first)})')}")

    def _failure_lines(self, group: Sequence[Incident], run: Run) -> Iterator[str]:
        first = group[0]
        waiters = run.followers if first is run.failures[0] and not self._in_full else []
        # Where all ranks only waited, none of them is special, and what they logged must be seen side by side.
        speakers = [*group, *waiters] if first.only_waited else group
        yield self._pen.wrapped(self._headline(group, run))
        yield from self._rows("runs on", [_about_engine(first)])
        yield from self._rows("when" if first.time else "ids", (when(each, len(group) > 1) for each in group))
        yield from self._quotes("cause", (each.cause for each in speakers), "title")
        for name, pairs in groupby(first.details, lambda pair: pair[0]):
            yield from self._rows(name, (value for _, value in pairs), most=_MAX_QUOTES)
        yield from self._quotes("logged", (text for each in speakers for text in each.quotes))
        yield from self._quotes("last", (text for each in speakers for text in each.last_words))
        yield from self._rows("meaning", [_meaning(first)])
        yield from self._rows("note", _notes(first, run))
        yield from self._rows("waited", _about_waiters(waiters))
        if not first.only_waited:
            yield from self._quotes("saying", (text for each in waiters for text in _own_words(each)), most=_MAX_ROWS)
        yield from self._rows("next", [first.next_step])
        yield from self._rows("fetch", (each.fetch for each in group))
        yield from self._rows("lines", files_and_lines(line for each in group for line in each.evidence))
        if self._finder and first.engine == "aicpu":
            yield from self._in_model(first, self._finder.find(first))

    def _other_error_lines(self, errors: OtherErrors, in_time: str) -> Iterator[str]:
        lines = count(errors.number, "error line")
        title = f"The logs have {lines}{in_time}. We cannot tell from them whether the job failed."
        yield self._pen.wrapped(
            self._pen(f"Besides these failures, the logs have {lines}:" if self.has_failed else title, "warning")
        )
        yield from self._quotes("first", (each.text for each in errors.first_of_each), most=_MAX_LISTED)
        yield from self._quotes(
            "later", (each.text for each in errors.later), most=_MAX_ROWS if self.has_failed else _MAX_QUOTES
        )
        yield from self._rows("lines", files_and_lines(each.place for each in errors.first_of_each))

    def _end_lines(self, ends: Sequence[Sequence[Quote]]) -> Iterator[str]:
        for end in ends[: self._limit(_MAX_ROWS)]:
            yield self._pen.wrapped(
                self._pen(f"From the end of {files_and_lines(each.place for each in end)[0]}", "title")
            )
            yield from self._quotes("", (each.text for each in end))
        if more := ends[self._limit(_MAX_ROWS) :]:
            yield f"For the end of {count(len(more), 'more file')}, see --all."

    def _fallback_lines(self, alike: Sequence[Incident]) -> Iterator[str]:
        yield self._pen(f"Warning: {count(len(alike), 'op')} may have fallen back to AICPU", "warning")
        yield from self._rows("op", (f"{each.op} ({_place(each)})" for each in alike), most=len(alike))
        yield from self._rows("meaning", [alike[0].message])
        yield from self._rows("next", [alike[0].next_step])

    def _in_model(self, incident: Incident, match: OpMatch) -> Iterator[str]:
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


def _place(incident: Incident) -> str:
    return f"{incident.source}:{incident.line}"


def _what_was_read(search: Search, in_time: str) -> str:
    """Only logs that were read in full get the answer of a healthy job."""
    lines = count(search.lines_read, "line")
    if unread := len(search.files_skipped) + len(search.problems):
        return (
            f"The answer is not complete: {count(unread, 'file')} could not be read. The other {lines} show no error."
        )
    return f"Read {lines}, and found no ERROR line, no exception and no fatal signal{in_time}."


def _about_engine(incident: Incident) -> str | None:
    """What the headline leaves out: the engine, the op's type or else its kernel, and the kernel's library."""
    names = (incident.op_type, incident.kernel or incident.function)
    kernel = next((name for name in names if name not in (None, incident.op)), None)
    engine = incident.runs_on if incident.op else None
    return ", ".join(filter(None, (engine, " in ".join(filter(None, (kernel, incident.library))))))


def _meaning(incident: Incident) -> str | None:
    """With the codes that `explain` takes. Without any, the meaning may only repeat the headline."""
    report_code = incident.report_code or ""
    if incident.kind != "error" and report_code.endswith("9999"):  # it says nothing about a task
        report_code = ""
    errcode = None if incident.error_code is None else f"errcode {incident.error_code}"
    rule = incident.rule and f"extinfo explain {incident.rule}"
    if codes := ", ".join(str(code) for code in (rule, errcode, report_code, incident.api_code) if code):
        return f"{incident.message} ({codes})"
    is_news = incident.kind != "error" or incident.next_step
    return incident.message if is_news and not incident.message.startswith(incident.headline) else None


def _notes(incident: Incident, run: Run) -> Iterator[str]:
    if incident.surfaced_in:
        yield f"The error surfaced in {incident.surfaced_in}, which is not known to be at fault."
    if run.other_clock and incident is run.failures[0]:
        yield f"The clock of {run.other_clock} may differ from this machine's, so the order of the failures is a guess."


def _own_words(incident: Incident) -> list[str | None]:
    """Its first words and its last."""
    return [*incident.quotes[:1], incident.cause, *incident.last_words[-1:]]


def _about_waiters(followers: Sequence[Incident]) -> Iterator[str]:
    by_op: dict[str | None, list[Incident]] = {}
    for each in followers:
        by_op.setdefault(each.op, []).append(each)
    for op, group in by_op.items():
        codes = sorted({each.report_code for each in group if each.report_code and each.engine == "hccl"})
        yield ", ".join(filter(None, (where(group) or when(group[0], False), op and f"in {op}", *codes)))
