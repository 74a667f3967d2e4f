"""Folding clues into small drafts that surely belong together. This keeps memory flat, however long the log is."""

from typing import NamedTuple

from ..parse.events import IN_DEVICE_RUN, IN_REFUSAL, LONGEST_QUOTE, Clue, Speaker
from ..parse.tally import Place, Tally
from ..tables import fields as f
from ..tables.patterns import Role
from ..tables.times import gap, seconds
from .candidates import MAX_QUOTES, Draft
from .device import DeviceRuns

_BURST_SECONDS = 0.1  # one thread logs the lines of one failure within milliseconds
_SPELL_SECONDS = 30.0
_CALLER_SECONDS, _CALLER_LINES = 1.0, 50


class Gathered(NamedTuple):
    """Drafts, by the way in which they are joined."""

    with_ids: list[Draft]
    from_devices: list[Draft]
    refusals: list[Draft]
    without_ids: list[Draft]
    spells: list[Draft]  # of ERROR lines whose words we do not know


class Gatherer:
    def __init__(self, strays: Tally) -> None:
        self._strays = strays
        self._device_runs = DeviceRuns(self._add_from_device, self._add_quote)
        self.fallbacks: dict[object, Draft] = {}
        self.schedulers: dict[object, set[tuple[int, int]]] = {}  # the host's pid and the device, for each scheduler
        self.news = 0  # counts the clues that may change the answer
        self._start_anew()

    def _start_anew(self) -> None:
        self._with_ids: list[Draft] = []
        self._bursts: dict[object, Draft] = {}
        self._latest_burst: dict[object, Draft] = {}
        self._from_devices: dict[object, Draft] = {}
        self._refusals: dict[object, Draft] = {}
        self._latest_refusal: dict[object, tuple[Draft, Draft]] = {}  # with its last line
        self._without_ids: dict[object, list[Draft]] = {}
        self._spells: dict[object, list[Draft]] = {}
        self._proofs: dict[object, int] = {}  # how many each process has logged
        self._explained_reports: set[object] = set()

    def __len__(self) -> int:
        """About how many drafts are held."""
        definite = len(self._with_ids) + len(self._from_devices) + len(self._refusals) + len(self.fallbacks)
        return definite + (len(self._without_ids) + len(self._spells)) // 4

    def add(self, clue: Clue) -> None:
        role, facts = clue.role, clue.facts
        if role is Role.QUOTE:
            self._add_quote(clue)
            return
        self.news += 1
        if clue.proves and not clue.is_vague and clue.report is not None:
            self._explained_reports.add((clue.speaker, clue.report))
        if role is Role.SCHEDULER:
            scheduler = clue.speaker.origin.folder, facts.get(f.SCHEDULER_PID)
            self.schedulers.setdefault(scheduler, set()).add((facts[f.PID], facts[f.DEVICE]))
        elif role in IN_DEVICE_RUN or (role is Role.PARSER and clue.is_of_device):
            self._device_runs.add(clue)
        elif role in IN_REFUSAL:
            self._add_refusal(Draft(clue))
        elif role is Role.FALLBACK:
            _fold(self.fallbacks, (facts.first(f.OP, f.GE_OP), facts.get(f.OP_TYPE)), Draft(clue))
        elif f.TASK in facts:
            self._add_with_ids(Draft(clue))
        else:
            self._add_without_ids(Draft(clue))

    def _note_proof(self, draft: Draft) -> None:
        process = draft.speaker, draft.pid
        self._proofs[process] = self._proofs.get(process, 0) + 1

    def _add_with_ids(self, draft: Draft) -> None:
        """A burst is what one thread, or one report, says about one task at one moment."""
        process = draft.speaker, draft.pid
        latest = self._latest_burst.get(process)
        if draft.cut is f.TASK and latest and latest.fits(draft):
            draft.facts[f.TASK], draft.cut = latest.facts[f.TASK], None
        key = process, draft.threads, draft.facts.get(f.STREAM), draft.facts[f.TASK]
        burst = self._bursts.get(key)
        if burst and _are_at_once(burst, draft) and burst.fits(draft):
            burst.absorb(draft)
            return
        self._bursts[key] = self._latest_burst[process] = draft
        self._with_ids.append(draft)
        self._note_proof(draft)

    def _add_from_device(self, draft: Draft) -> None:
        said = frozenset(pair for pair in draft.facts.items() if pair[0] is not f.DEVICE_TIME)
        _fold(self._from_devices, (draft.speaker, said), draft)

    def _add_refusal(self, draft: Draft) -> None:
        process = draft.speaker, draft.pid
        refusal, last = self._latest_refusal.get(process, (None, draft))
        if draft.role is Role.CALLER and refusal and _comes_right_after(last, draft) and refusal.fits(draft):
            refusal.absorb(draft)
        else:
            refusal = _fold(self._refusals, (process, draft.facts.get(f.OP), draft.facts[f.MEANING]), draft)
            self._note_proof(draft)
        self._latest_refusal[process] = refusal, draft

    def _add_without_ids(self, draft: Draft) -> None:
        """Such lines repeat endlessly. Between two tasks, only the latest moment is kept apart from the rest.

        That moment may belong to the next task, since such a line often stands just before its task's line.
        """
        facts = draft.facts
        facts.pop(f.STREAM, None)  # the one that was waited on
        kind = draft.role, draft.engine, draft.is_vague, f.TIMED_OUT in facts, f.ONLY_WAITED in facts
        names = facts.get(f.REPORT_TEXT), facts.get(f.KERNEL), facts.get(f.DEVICE)
        groups = self._without_ids.setdefault(
            (draft.speaker, draft.pid, draft.threads, kind, names, len(self._with_ids)), []
        )
        if not groups and draft.engine:
            self._note_proof(draft)
        if groups and _are_at_once(groups[-1], draft):
            groups[-1].absorb(draft)
            return
        if len(groups) > 1 and groups[-2].may_share_process_with(groups[-1]):
            groups[-2].absorb(groups[-1])
            del groups[-1]
        groups.append(draft)

    def _add_quote(self, clue: Clue) -> None:
        """Of the lines between two failures of a process, the first spell and the last two may explain one."""
        pid, time = clue.facts.get(f.PID), clue.facts.get(f.DEVICE_TIME if clue.is_of_device else f.TIME)
        context = clue.is_of_device, clue.report
        if not clue.quote or self.extend_spell(clue.speaker, pid, time, clue.place, clue.quote, context):
            return
        spell = Draft(clue)
        spell.moment, spell.times = seconds(time), 1
        spells = self._spells.setdefault(self._spells_key(clue.speaker, pid, clue.is_of_device), [])
        spells.append(spell)
        if len(spells) > 3:
            count_as_strays(spells.pop(1), self._strays)

    def _spells_key(self, speaker: Speaker, pid: int | None, is_of_device: bool) -> object:
        return speaker, pid, is_of_device, self._proofs.get((speaker, pid))

    def extend_spell(
        self,
        speaker: Speaker,
        pid: int | None,
        time: str | None,
        place: Place,
        words: str,
        context: tuple[bool, int | None] = (False, None),
    ) -> bool:
        """Add a line to its process's latest spell, if it goes on with that. `context` is its side and its report."""
        is_of_device, report = context
        spells = self._spells.get(self._spells_key(speaker, pid, is_of_device))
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
        without_ids = [draft for groups in self._without_ids.values() for draft in groups]
        for draft in without_ids:
            if draft.is_vague and (draft.speaker, draft.report) in self._explained_reports:
                draft.engine, draft.role = None, Role.ECHO if draft.engine else draft.role
        spells = [spell for each in self._spells.values() for spell in each]
        from_devices, refusals = list(self._from_devices.values()), list(self._refusals.values())
        gathered = Gathered(self._with_ids, from_devices, refusals, without_ids, spells)
        self._start_anew()
        return gathered


def count_as_strays(spell: Draft, strays: Tally) -> None:
    uncounted = spell.times - len(spell.quotes)  # those that repeat another
    for _, place, text in spell.quotes.values():
        strays.add(place, text, spell.facts.first(f.TIME, f.DEVICE_TIME), 1 + uncounted)
        uncounted = 0


def _are_at_once(one: Draft, other: Draft) -> bool:
    return one.report == other.report and gap(one.moment, other.moment) < _BURST_SECONDS


def _comes_right_after(earlier: Draft, later: Draft) -> bool:
    if earlier.moment is not None and later.moment is not None:
        return gap(earlier.moment, later.moment) < _CALLER_SECONDS
    return later.evidence[0][1] - earlier.evidence[0][1] < _CALLER_LINES


def _fold(drafts: dict[object, Draft], key: object, draft: Draft) -> Draft:
    kept = drafts.setdefault(key, draft)
    if kept is not draft:
        kept.absorb(draft)
    return kept
