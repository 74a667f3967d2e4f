"""The incidents in a log, with what a model says about their ops. Each batch is written as soon as it comes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from aicpu_extinfo.logs import Evidence, Incident, Match, OpFinder, group_alike
from aicpu_extinfo.phrases import count, listing

from ..terminal import Pen, emit, emit_text
from .jsontext import compact

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model, Task

_MAX_LISTED = 16  # cards, candidates or files in one block
_LABEL_WIDTH = 10
_VERBS = {"exception": "failed", "timeout": "timed out", "blob": "has a blob that was refused"}


class JsonReport:
    """One array, with an object on each line."""

    def __init__(self, model: Model | None, with_fallbacks: bool) -> None:
        self._model, self._with_fallbacks = model and OpFinder(model), with_fallbacks
        self._match_members = cache(_match_members)  # many incidents name the same op
        self._is_open = False

    def show(self, batch: Sequence[Incident]) -> None:
        emit(self._line(each) for each in batch if self._with_fallbacks or each.kind != "fallback")

    def _line(self, incident: Incident) -> str:
        evidence = [{"source": source, "line": line} for source, line in incident.evidence]
        text = compact(incident._asdict() | {"evidence": evidence})
        if self._model:
            text = f"{text.removesuffix('}')}, {self._match_members(self._model.find(incident))}}}"
        # The comma comes first, so that a line is whole before the next incident is known.
        start, self._is_open = ", " if self._is_open else "[ ", True
        return start + text

    def end(self) -> None:
        emit_text("]\n" if self._is_open else "[]\n")


def _match_members(match: Match) -> str:
    from .findings import finding_json
    from .tasks import blob_json, place_json, task_json

    def op_json(task: Task) -> dict[str, object]:
        findings = [finding_json(each, in_model=True) for each in task.validate()] if task.needs_check else []
        return task_json(task) | {"findings": findings, "blob": blob_json(task.item()) if task.data else None}

    return compact({"model": list(map(op_json, match.tasks)), "candidates": list(map(place_json, match.candidates))})[
        1:-1
    ]


class TextReport:
    """A block for each failure, as a colleague would answer."""

    def __init__(self, pen: Pen, model: Model | None) -> None:
        self._pen, self._model = pen, model and OpFinder(model)
        self._shown_ops: set[Task] = set()
        self._has_blocks = False
        self.failures = 0

    def show(self, batch: Sequence[Incident]) -> None:
        failures = [each for each in batch if each.kind != "fallback"]
        self.failures += len(failures)
        emit(line for group in group_alike(failures) for line in self._block(self._failure_lines(group)))
        fallbacks = sorted((each for each in batch if each.kind == "fallback"), key=lambda each: each.message)
        for _, alike in groupby(fallbacks, lambda each: each.message):
            emit(self._block(self._fallback_lines(list(alike))))

    def end(self) -> None:
        if self._has_blocks and not self.failures:
            emit([""])

    def _block(self, lines: Iterator[str]) -> Iterator[str]:
        if self._has_blocks:
            yield ""
        self._has_blocks = True
        yield from lines

    def _row(self, label: str, text: str, style: str | None = None) -> str:
        pen = self._pen
        return pen.wrapped(f"  {pen(label.ljust(_LABEL_WIDTH - 2), 'faint')}{pen(text, style)}", " " * _LABEL_WIDTH)

    def _failure_lines(self, group: Sequence[Incident]) -> Iterator[str]:
        pen, first = self._pen, group[0]
        name = pen(first.op, "name") if first.op else "An op" if first.kind == "blob" else "An AICPU kernel"
        yield pen.wrapped(f"{name} {pen(_VERBS[first.kind] + _where(group), 'error')}")
        if kernel := _about_kernel(first):
            yield self._row("kernel", kernel)
        whens = list(filter(None, (_when(each, len(group) > 1) for each in group[:_MAX_LISTED])))
        yield from (self._row("" if position else "when", when) for position, when in enumerate(whens))
        if len(group) > _MAX_LISTED:
            yield self._row("", f"and {len(group) - _MAX_LISTED:,} more")
        if first.cause:
            yield self._row("cause", first.cause, "title")
        code = "" if first.error_code is None else f"code {first.error_code}: "
        yield self._row("meaning", code + first.message + (f" (extinfo explain {first.rule})" if first.rule else ""))
        if victim := first.surfaced_in:
            yield self._row("note", f"the error surfaced later in {victim}, which is not known to be at fault")
        yield self._row("next", first.next_step)
        files = list(dict.fromkeys(each.fetch for each in group if each.fetch))
        yield from (self._row("" if position else "fetch", file) for position, file in enumerate(files[:_MAX_LISTED]))
        places = _places([line for each in group[:_MAX_LISTED] for line in each.evidence])
        yield from (self._row("" if position else "lines", place) for position, place in enumerate(places))
        if self._model:
            yield from self._in_model(first, self._model.find(first))

    def _fallback_lines(self, alike: Sequence[Incident]) -> Iterator[str]:
        yield self._pen(f"Warning: {count(len(alike), 'op')} may have fallen back to AICPU", "warning")
        for position, each in enumerate(alike):
            yield self._row("" if position else "op", f"{each.op} ({each.source}:{each.line})")
        yield self._row("meaning", alike[0].message)
        yield self._row("next", alike[0].next_step)

    def _in_model(self, incident: Incident, match: Match) -> Iterator[str]:
        if match.candidates:
            yield self._row("model", "it was not found by name. These AICPU ops have its type:")
            yield from (self._row("", task.title) for task in match.candidates[:_MAX_LISTED])
            if len(match.candidates) > _MAX_LISTED:
                yield self._row("", f"and {len(match.candidates) - _MAX_LISTED:,} more")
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


def _where(group: Sequence[Incident]) -> str:
    cards = [str(card) for card in sorted({each.device_id for each in group if each.device_id is not None})]
    where = f" on {'card' if len(cards) == 1 else 'cards'} {listing(cards)}" if cards else ""
    return where + (f", {count(len(group), 'time')}" if len(group) > max(len(cards), 1) else "")


def _about_kernel(incident: Incident) -> str:
    kernel = next((name for name in (incident.op_type, incident.kernel) if name not in (None, incident.op)), None)
    return " in ".join(filter(None, (kernel or (incident.library and incident.op), incident.library)))


def _when(incident: Incident, with_card: bool) -> str:
    numbers = {"card": incident.device_id if with_card else None, "process": incident.pid}
    numbers |= {"stream": incident.stream_id, "task": incident.task_id}
    known = [f"{name} {value}" for name, value in numbers.items() if value is not None]
    return ", ".join(filter(None, (incident.time, *known)))


def _places(evidence: Sequence[Evidence]) -> list[str]:
    """Each file with its lines, such as run.log:3-9,14."""
    by_source: dict[str, set[int]] = {}
    for source, line in evidence:
        by_source.setdefault(source, set()).add(line)
    places = []
    for source, lines in by_source.items():
        # In a run of consecutive lines, each number minus its position is the same.
        runs = ([line for _, line in run] for _, run in groupby(enumerate(sorted(lines)), lambda at: at[1] - at[0]))
        places.append(f"{source}:" + ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs))
    return places
