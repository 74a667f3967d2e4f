"""Joining clues into incidents: one failed task of one process on one device, with every line about it.

Files come in any order, and a line often lacks a part of the key. So clues are first folded into small groups that
surely belong together, which keeps memory small. `settle` then joins the groups, the best known ones first.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import islice

from .codes import CATCH_ALL, CUSTOM_SCHEDULER
from .device_runs import DeviceRuns
from .drafts import Draft

_BURST_SECONDS = 0.1  # one thread logs the lines of one failure within milliseconds
_ECHO_SECONDS, _ECHO_LINES = 1.0, 50
_NEAREST = 16  # candidates that are looked at on each side. This keeps a log of many failures linear.
_NAMES = ("op", "info_op", "ge_op", "kernel")
_VAGUE_CODES = {str(number) for code in (CATCH_ALL, CUSTOM_SCHEDULER) for number in code.numbers}


def _ids(draft: Draft) -> tuple[str | None, str | None]:
    return draft.facts.get("stream"), draft.facts.get("task")


def _gap(one: Draft, other: Draft) -> float:
    return 0 if one.moment is None or other.moment is None else abs(one.moment - other.moment)


def _nearest(draft: Draft, candidates: Iterable[Draft]) -> Draft | None:
    fitting = [each for each in candidates if each.fits(draft)]
    return min(fitting, key=lambda each: each.distance(draft)) if len(fitting) > 1 else next(iter(fitting), None)


class Joiner:
    def __init__(self) -> None:
        self.failures: list[Draft] = []  # of tasks
        self.refusals: list[Draft] = []  # of blobs
        self.fallbacks: dict[object, Draft] = {}
        self.codes_only: Draft | None = None
        self._index: dict[object, list[Draft]] = {}
        self._bursts: dict[object, Draft] = {}
        self._latest_burst: dict[object, Draft] = {}  # by speaker
        self._details: list[Draft] = []
        self._loose: dict[object, list[Draft]] = {}
        self._latest_refusal: dict[object, tuple[Draft, Draft]] = {}  # by speaker: the refusal, and its last line
        self._device_runs = DeviceRuns()
        self._from_devices: dict[object, Draft] = {}
        self._schedulers: dict[str, list[dict[str, str]]] = {}  # by the device's pid: the host's pid, and the device

    def __len__(self) -> int:
        """About how many drafts are held."""
        tasks = len(self.failures) + len(self._bursts) + len(self._details)
        return max(tasks + len(self.refusals) + len(self.fallbacks), len(self._from_devices), len(self._loose) // 4)

    def add(self, clue: Draft) -> None:
        role, facts = clue.role, clue.facts
        if role == "scheduler":
            known = self._schedulers.setdefault(facts.get("dpid", ""), [])
            if (host := {"pid": facts["pid"], "device": facts["device"]}) not in known and len(known) < 2:
                known.append(host)
        elif "dpid" in facts or role in ("closing", "kernel", "device", "relay"):
            for draft in self._device_runs.add(clue):
                self._add_from_device(draft)
        elif role in ("task", "detail", "sequel") and "task" in facts:
            self._add_to_burst(clue)
        elif role in ("parser", "echo"):
            self._add_refusal(clue)
        elif role == "fallback":
            _fold(self.fallbacks, (facts.get("op") or facts.get("ge_op"), facts.get("op_type")), clue)
        else:
            self._add_loose(clue)

    def _add_to_burst(self, clue: Draft) -> None:
        """A burst is what one thread, or one report, says about one task at one moment."""
        speaker = clue.speaker, clue.facts.get("pid")
        latest = self._latest_burst.get(speaker)
        if clue.cut == "task" and latest and latest.fits(clue):
            clue.facts["task"], clue.cut = latest.facts["task"], None
        key = speaker, clue.threads, *_ids(clue)
        burst = self._bursts.get(key)
        if burst and burst.report == clue.report and _gap(burst, clue) < _BURST_SECONDS and burst.fits(clue):
            burst.absorb(clue)
            return
        if burst:
            self._place_burst(self._bursts.pop(key))
        self._bursts[key] = self._latest_burst[speaker] = clue

    def _place_burst(self, burst: Draft, *, is_last_chance: bool = False) -> None:
        if incident := _nearest(burst, self._candidates(burst, _ids(burst))):
            incident.absorb(burst)
        elif burst.is_proof:
            self._open(self.failures, burst, _ids(burst))
        elif not is_last_chance and not (self._details and self._details[-1].facts == burst.facts):
            self._details.append(burst)

    def _open(self, incidents: list[Draft], draft: Draft, key: object) -> None:
        incidents.append(draft)
        for pid in (draft.facts.get("pid"), "any"):
            self._index.setdefault((pid, key), []).append(draft)

    def _candidates(self, draft: Draft, key: object) -> list[Draft]:
        pids = (draft.facts["pid"], None) if "pid" in draft.facts else ("any",)
        return [each for pid in pids for each in self._index.get((pid, key), ())[-2 * _NEAREST :]]

    def _add_refusal(self, clue: Draft) -> None:
        speaker = clue.speaker, clue.facts.get("pid")
        refusal, last = self._latest_refusal.get(speaker, (None, clue))
        is_near = _gap(last, clue) < _ECHO_SECONDS and (
            clue.moment or clue.evidence[0][1] - last.evidence[0][1] < _ECHO_LINES
        )
        if not (clue.role == "echo" and refusal and is_near and refusal.fits(clue)):
            key = clue.facts.get("op"), clue.facts["message"]
            refusal = _nearest(clue, self._candidates(clue, key))
            if refusal is None:
                self._open(self.refusals, refusal := clue, key)
        if refusal is not clue:
            refusal.absorb(clue)
        self._latest_refusal[speaker] = refusal, clue

    def _add_loose(self, clue: Draft) -> None:
        """Lines without ids repeat endlessly. Between two tasks, only the latest moment is kept apart from the rest.

        That moment may belong to the next task, since such a line often stands just before its task's line.
        """
        tasks_so_far = len(self.failures) + len(self._bursts)
        key = clue.speaker, clue.facts.get("pid"), clue.is_proof, "timeout" in clue.facts, tasks_so_far
        groups = self._loose.setdefault(key, [])
        if groups and groups[-1].report == clue.report and _gap(groups[-1], clue) < _BURST_SECONDS:
            groups[-1].absorb(clue)
            return
        if len(groups) == 2:
            groups[0].absorb(groups.pop())
        groups.append(clue)

    def _add_from_device(self, draft: Draft) -> None:
        said = frozenset(fact for fact in draft.facts.items() if fact[0] != "device_time")
        _fold(self._from_devices, (draft.speaker, said), draft)

    def end_file(self) -> None:
        for draft in self._device_runs.flush():
            self._add_from_device(draft)

    def settle(self) -> None:
        """Join everything that has been added. More clues may be added afterwards."""
        self.end_file()
        bursts = sorted(self._bursts.values(), key=lambda each: ("device" not in each.facts, "pid" not in each.facts))
        for burst in bursts:
            self._place_burst(burst)
        self._place_device_drafts()
        for detail in self._details:
            self._place_burst(detail, is_last_chance=True)
        self._place_loose(sorted((each for groups in self._loose.values() for each in groups), key=_first_line))
        for waiting in (self._bursts, self._latest_burst, self._details, self._from_devices, self._loose):
            waiting.clear()

    def hand_over(self) -> Joiner:
        """A fresh joiner with only the newest failures, whose lines may not all have come yet. They leave this one."""
        fresh = Joiner()
        fresh._schedulers = self._schedulers
        self.failures.sort(key=_first_line)
        for failure in self.failures[-_NEAREST * _NEAREST :]:
            fresh._open(fresh.failures, failure, _ids(failure))
        del self.failures[len(self.failures) - len(fresh.failures) :]
        return fresh

    def _place_device_drafts(self) -> None:
        unexplained: dict[str | None, dict[Draft, None]] = {}  # by pid: the failures that have no device lines yet
        for failure in self.failures if self._from_devices else ():
            for pid in {failure.facts.get("pid"), "any"} if failure.role != "closing" else ():
                unexplained.setdefault(pid, {})[failure] = None
        for draft in sorted(self._from_devices.values(), key=lambda each: "task" not in each.facts):
            hosts = self._schedulers.get(draft.facts.get("dpid", ""), [])
            if len(hosts) == 1 and draft.facts.get("pid") in (None, hosts[0]["pid"]):
                draft.facts = hosts[0] | draft.facts
            if "task" in draft.facts:
                incident = _partner(draft, self._candidates(draft, _ids(draft)), has_same_ids=True)
            else:
                pids = (draft.facts["pid"], None) if "pid" in draft.facts else ("any",)
                waiting = [each for pid in pids for each in islice(unexplained.get(pid, ()), 4 * _NEAREST)]
                incident = _partner(draft, waiting, has_same_ids=False)
            if incident is None:
                self._open(self.refusals if draft.role == "parser" else self.failures, draft, _ids(draft))
                continue
            for pid in (incident.facts.get("pid"), "any"):
                unexplained.get(pid, {}).pop(incident, None)
            incident.absorb(draft)

    def _place_loose(self, groups: Sequence[Draft]) -> None:
        by_pid: dict[str | None, list[Draft]] = {"any": self.failures}
        for failure in self.failures if groups else ():
            by_pid.setdefault(failure.facts.get("pid"), []).append(failure)
        timelines: dict[str | None, _Timeline] = {}
        left_over = []
        for group in groups:
            pid = group.facts.get("pid", "any")
            key = pid if pid in by_pid else None
            if key not in timelines:
                timelines[key] = _Timeline(by_pid.get(key, []))
            candidates = timelines[key].around(group)
            same_kind = [each for each in candidates if ("timeout" in each.facts) == ("timeout" in group.facts)]
            if incident := (group.is_proof and _nearest(group, same_kind)) or _nearest(group, candidates):
                incident.absorb(group)
            else:
                left_over.append(group)
        self._place_left_over(left_over)

    def _place_left_over(self, groups: Sequence[Draft]) -> None:
        """The processes that logged only a code make one incident in all. A victim alone makes none."""
        pids = {group.facts.get("pid") for group in groups if group.is_proof}
        for group in sorted(groups, key=lambda each: not each.is_proof):
            if self.codes_only is None and group.is_proof:
                self.codes_only = group
            elif self.codes_only and (group.is_proof or group.facts.get("pid") in pids or None in pids):
                self.codes_only.absorb(group)
        if self.codes_only and len(pids - {None}) > 1:
            self.codes_only.facts["one_of_pids"] = min(pid for pid in pids if pid)
            for name in ("pid", "device", "stream"):
                self.codes_only.facts.pop(name, None)


def _first_line(draft: Draft) -> tuple[int, int, str]:
    return draft.evidence[0]


def _fold(drafts: dict[object, Draft], key: object, draft: Draft) -> None:
    if drafts.setdefault(key, draft) is not draft:
        drafts[key].absorb(draft)


def _partner(device: Draft, candidates: Iterable[Draft], *, has_same_ids: bool) -> Draft | None:
    """The host's incident for a device's. The clocks differ, so names and codes must tell candidates apart."""
    name, code = device.facts.get("tf_op") or device.facts.get("device_op"), device.facts.get("result")

    def mismatch(host: Draft) -> tuple[bool, bool, bool, bool]:
        host_code = host.facts.get("errcode") or host.facts.get("status")
        return (
            name is None or name not in map(host.facts.get, _NAMES),
            code is None or code != host_code,
            ("timeout" in host.facts) != ("timeout" in device.facts),
            "dpid" in host.facts,
        )

    ranked = sorted((each for each in candidates if each.fits(device)), key=mismatch)
    if not ranked:
        return None
    best, tied = ranked[0], [each for each in ranked if mismatch(each) == mismatch(ranked[0])]
    if len({(each.facts.get("pid"), each.facts.get("device")) for each in tied}) > 1:
        return None  # it fits several processes or cards equally well, and a wrong cause is worse than none
    other_name, other_code, other_kind, _ = mismatch(best)
    if has_same_ids or not other_name or not other_code:
        return best
    host_code = best.facts.get("errcode") or best.facts.get("status")
    contradicts = other_kind or (code is not None and host_code is not None and host_code not in _VAGUE_CODES)
    return best if len(tied) == 1 and not contradicts else None


class _Timeline:
    """The incidents of one process, for finding those near a line."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._by_line = sorted(drafts, key=_first_line)
        self._by_time = sorted((each for each in drafts if each.moment is not None), key=lambda each: each.moment or 0)

    def around(self, draft: Draft) -> list[Draft]:
        if len(self._by_line) <= _NEAREST:
            return self._by_line
        at = bisect(self._by_line, _first_line(draft), key=_first_line)
        near = self._by_line[max(0, at - 2) : at + 2]
        if draft.moment is not None:
            at = bisect(self._by_time, draft.moment, key=lambda each: each.moment or 0)
            near += self._by_time[max(0, at - 2) : at + 2]
        if "pid" in draft.facts or any(each.fits(draft) for each in near):
            return list(dict.fromkeys(near))
        return self._by_line[max(0, at - 4 * _NEAREST) : at + 4 * _NEAREST]  # many workers' lines are mixed here
