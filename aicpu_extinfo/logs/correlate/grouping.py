"""Folding events into small candidates that surely belong together. This keeps memory flat, however long the log is."""

from typing import NamedTuple

from ..parse.events import IN_DEVICE_RUN, IN_REFUSAL, LONGEST_QUOTE, Event, LogStream
from ..parse.tally import Place, Tally
from ..tables import fields as f
from ..tables.patterns import Role
from ..tables.times import gap, seconds
from .candidates import MAX_QUOTES, Candidate
from .device import DeviceRuns

_BURST_SECONDS = 0.1  # one thread logs the lines of one failure within milliseconds
_SPELL_SECONDS = 30.0
_CALLER_SECONDS, _CALLER_LINES = 1.0, 50


class Gathered(NamedTuple):
    """Drafts, by the way in which they are joined."""

    with_ids: list[Candidate]
    from_devices: list[Candidate]
    refusals: list[Candidate]
    without_ids: list[Candidate]
    spells: list[Candidate]  # of ERROR lines whose words we do not know


class Gatherer:
    def __init__(self, strays: Tally) -> None:
        self._strays = strays
        self._device_runs = DeviceRuns(self._add_from_device, self._add_quote)
        self.fallbacks: dict[object, Candidate] = {}
        self.news = 0  # counts the events that may change the answer
        self._start_anew()

    def _start_anew(self) -> None:
        self._with_ids: list[Candidate] = []
        self._bursts: dict[object, Candidate] = {}
        self._latest_burst: dict[object, Candidate] = {}
        self._from_devices: dict[object, Candidate] = {}
        self._refusals: dict[object, Candidate] = {}
        self._latest_refusal: dict[object, tuple[Candidate, Candidate]] = {}  # with its last line
        self._without_ids: dict[object, list[Candidate]] = {}
        self._spells: dict[object, list[Candidate]] = {}
        self._proofs: dict[object, int] = {}  # how many each process has logged
        self._explained_reports: set[object] = set()

    def __len__(self) -> int:
        """About how many candidates are held."""
        definite = len(self._with_ids) + len(self._from_devices) + len(self._refusals) + len(self.fallbacks)
        return definite + (len(self._without_ids) + len(self._spells)) // 4

    def add(self, event: Event) -> None:
        role, facts = event.role, event.facts
        if role is Role.QUOTE:
            self._add_quote(event)
            return
        self.news += 1
        if event.engine and not event.is_generic and event.report is not None:
            self._explained_reports.add((event.stream, event.report))
        if role in IN_DEVICE_RUN or (role is Role.PARSER and event.is_of_device):
            self._device_runs.add(event)
        elif role in IN_REFUSAL:
            self._add_refusal(Candidate(event))
        elif role is Role.FALLBACK:
            _fold(self.fallbacks, (facts.first(f.OP, f.GE_OP), facts.get(f.OP_TYPE)), Candidate(event))
        elif f.TASK in facts:
            self._add_with_ids(Candidate(event))
        else:
            self._add_without_ids(Candidate(event))

    def _note_proof(self, candidate: Candidate) -> None:
        process = candidate.stream, candidate.pid
        self._proofs[process] = self._proofs.get(process, 0) + 1

    def _add_with_ids(self, candidate: Candidate) -> None:
        """A burst is what one thread, or one report, says about one task at one moment."""
        process = candidate.stream, candidate.pid
        latest = self._latest_burst.get(process)
        if candidate.cut is f.TASK and latest and latest.fits(candidate):
            candidate.facts[f.TASK], candidate.cut = latest.facts[f.TASK], None
        key = process, candidate.threads, candidate.facts.get(f.STREAM), candidate.facts[f.TASK]
        burst = self._bursts.get(key)
        if burst and _are_at_once(burst, candidate) and burst.fits(candidate):
            burst.merge(candidate)
            return
        self._bursts[key] = self._latest_burst[process] = candidate
        self._with_ids.append(candidate)
        self._note_proof(candidate)

    def _add_from_device(self, candidate: Candidate) -> None:
        said = frozenset(pair for pair in candidate.facts.items() if pair[0] is not f.DEVICE_TIME)
        _fold(self._from_devices, (candidate.stream, said), candidate)

    def _add_refusal(self, candidate: Candidate) -> None:
        process = candidate.stream, candidate.pid
        refusal, last = self._latest_refusal.get(process, (None, candidate))
        if (
            candidate.role is Role.CALLER
            and refusal
            and _comes_right_after(last, candidate)
            and refusal.fits(candidate)
        ):
            refusal.merge(candidate)
        else:
            refusal = _fold(self._refusals, (process, candidate.facts.get(f.OP), candidate.facts[f.MEANING]), candidate)
            self._note_proof(candidate)
        self._latest_refusal[process] = refusal, candidate

    def _add_without_ids(self, candidate: Candidate) -> None:
        """Such lines repeat endlessly. Between two tasks, only the latest moment is kept apart from the rest.

        That moment may belong to the next task, since such a line often stands just before its task's line.
        """
        facts = candidate.facts
        facts.pop(f.STREAM, None)  # the one that was waited on
        kind = candidate.role, candidate.engine, candidate.is_generic, f.TIMED_OUT in facts, f.ONLY_WAITED in facts
        names = facts.get(f.REPORT_TEXT), facts.get(f.KERNEL), facts.get(f.DEVICE)
        groups = self._without_ids.setdefault(
            (candidate.stream, candidate.pid, candidate.threads, kind, names, len(self._with_ids)), []
        )
        if not groups and candidate.engine:
            self._note_proof(candidate)
        if groups and _are_at_once(groups[-1], candidate):
            groups[-1].merge(candidate)
            return
        if len(groups) > 1 and groups[-2].may_share_process_with(groups[-1]):
            groups[-2].merge(groups[-1])
            del groups[-1]
        groups.append(candidate)

    def _add_quote(self, event: Event) -> None:
        """Of the lines between two failures of a process, the first spell and the last two may explain one."""
        pid, time = event.facts.get(f.PID), event.facts.get(f.DEVICE_TIME if event.is_of_device else f.TIME)
        context = event.is_of_device, event.report
        if not event.quote or self.extend_spell(event.stream, pid, time, event.place, event.quote, context):
            return
        spell = Candidate(event)
        spell.moment, spell.times = seconds(time), 1
        spells = self._spells.setdefault(self._spells_key(event.stream, pid, event.is_of_device), [])
        spells.append(spell)
        if len(spells) > 3:
            count_as_strays(spells.pop(1), self._strays)

    def _spells_key(self, stream: LogStream, pid: int | None, is_of_device: bool) -> object:
        return stream, pid, is_of_device, self._proofs.get((stream, pid))

    def extend_spell(
        self,
        stream: LogStream,
        pid: int | None,
        time: str | None,
        place: Place,
        words: str,
        context: tuple[bool, int | None] = (False, None),
    ) -> bool:
        """Add a line to its process's latest spell, if it goes on with that. `context` is its side and its report."""
        is_of_device, report = context
        spells = self._spells.get(self._spells_key(stream, pid, is_of_device))
        if not spells or spells[-1].report != report or gap(spells[-1].moment, seconds(time)) >= _SPELL_SECONDS:
            return False
        spell = spells[-1]
        spell.times += 1
        if len(spell.quotes) == MAX_QUOTES:  # the last line is the nearest to what follows
            spell.quotes.popitem()
        if words:
            spell.quote(place, words[:LONGEST_QUOTE].strip())
        return True

    def end_file(self) -> None:
        self._device_runs.flush()

    def take(self) -> Gathered:
        """All that has been gathered since the last time."""
        self.end_file()
        without_ids = [candidate for groups in self._without_ids.values() for candidate in groups]
        for candidate in without_ids:
            if candidate.is_generic and (candidate.stream, candidate.report) in self._explained_reports:
                candidate.engine, candidate.role = None, Role.ECHO if candidate.engine else candidate.role
        spells = [spell for each in self._spells.values() for spell in each]
        from_devices, refusals = list(self._from_devices.values()), list(self._refusals.values())
        gathered = Gathered(self._with_ids, from_devices, refusals, without_ids, spells)
        self._start_anew()
        return gathered


def count_as_strays(spell: Candidate, strays: Tally) -> None:
    uncounted = spell.times - len(spell.quotes)  # those that repeat another
    for _, place, text in spell.quotes.values():
        strays.add(place, text, spell.facts.first(f.TIME, f.DEVICE_TIME), 1 + uncounted)
        uncounted = 0


def _are_at_once(one: Candidate, other: Candidate) -> bool:
    return one.report == other.report and gap(one.moment, other.moment) < _BURST_SECONDS


def _comes_right_after(earlier: Candidate, later: Candidate) -> bool:
    if earlier.moment is not None and later.moment is not None:
        return gap(earlier.moment, later.moment) < _CALLER_SECONDS
    return later.evidence[0][1] - earlier.evidence[0][1] < _CALLER_LINES


def _fold(candidates: dict[object, Candidate], key: object, candidate: Candidate) -> Candidate:
    kept = candidates.setdefault(key, candidate)
    if kept is not candidate:
        kept.merge(candidate)
    return kept
