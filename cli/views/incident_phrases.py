"""Where and when incidents happened, and what their processes logged, in few words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from aicpu_extinfo.logs.quotes.tally import shortened
from aicpu_extinfo.logs.read.entries import Evidence
from aicpu_extinfo.logs.report.incidents import Incident
from aicpu_extinfo.logs.report.runs import seconds_between
from aicpu_extinfo.logs.tables.vocabulary import without_digits
from aicpu_extinfo.phrases import count, listing

_MAX_HOSTS = 3
_LONGEST_DIFFERENCES = 200


def where_and_how_often(group: Sequence[Incident]) -> str:
    """The rest of a sentence that begins with a headline."""
    words = f" on {place}" if (place := where(group)) else ""
    if len(group) > len({(each.host, each.device_id) for each in group}):
        words += f", {count(len(group), 'time')}"
    return words


def where(group: Sequence[Incident]) -> str:
    hosts: dict[str, set[int]] = {}
    for each in group:
        # The worker is named only for a single incident. For several, a list of devices is shorter.
        worker = f"worker {each.worker}" if each.worker and len(group) == 1 else None
        devices = hosts.setdefault(", ".join(filter(None, (each.host, worker))), set())
        if each.device_id is not None:
            devices.add(each.device_id)
    places = [", ".join(filter(None, (host, _devices(devices)))) for host, devices in hosts.items()]
    if len(places) > _MAX_HOSTS:
        places[_MAX_HOSTS - 1 :] = [f"and {len(places) - _MAX_HOSTS + 1:,} more hosts"]
    return "; ".join(filter(None, places))


def _devices(devices: set[int]) -> str:
    if len(devices) < 2:
        return "".join(f"device {device}" for device in devices)
    return f"devices {listing(_ranges(devices, ' to ', shortest=4))}"


def _ranges(numbers: Iterable[int], dash: str, shortest: int) -> list[str]:
    texts = []
    # In a run of consecutive numbers, each one minus its position is the same.
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        texts += [f"{run[0]}{dash}{run[-1]}"] if len(run) >= shortest else run
    return texts


def what_others_did(first: Incident, followers: Sequence[Incident]) -> str:
    """The end of the headline."""
    if first.only_waited:
        return f", and so did {count(len(followers), 'other')}"
    words = f"; {count(len(followers), 'other')} timed out"
    delay = seconds_between(first, followers[0])
    if delay is None or delay < 1:
        return words
    unit, size = next(pair for pair in (("hour", 3600), ("minute", 60), ("second", 1)) if delay >= 2 * pair[1] - 1)
    return f"{words} {count(int(delay + 0.5) // size, unit)} later"


def when(incident: Incident, with_place: bool) -> str:
    numbers = {"process": incident.pid, "stream": incident.stream_id, "task": incident.task_id}
    known = [f"{name} {value}" for name, value in numbers.items() if value is not None]
    place = where([incident]) if with_place else None
    return ", ".join(filter(None, (incident.time, place, *known)))


def first_line(incident: Incident) -> str:
    return f"{incident.source}:{incident.line}"


def files_and_lines(evidence: Iterable[Evidence]) -> list[str]:
    """Each file with its lines, such as run.log:3-9,14."""
    by_source: dict[str, set[int]] = {}
    for source, line in evidence:
        by_source.setdefault(source, set()).add(line)
    return [f"{source}:{','.join(_ranges(lines, '-', shortest=2))}" for source, lines in by_source.items()]


def in_one_line(text: str, size: int) -> str:
    return shortened(" ".join(text.split()), size)


def each_kind_once(texts: Iterable[str]) -> list[str]:
    """Lines that differ only in their numbers are given once, with their count and with the words that differ."""
    by_kind: dict[bytes, Counter[str]] = {}
    for text in texts:
        by_kind.setdefault(without_digits(text), Counter())[text] += 1
    return [_with_its_like(alike) for alike in by_kind.values()]


def _with_its_like(alike: Counter[str]) -> str:
    """The rarest come first, so that the one rank that differs from the rest is not cut off."""
    first, *others = alike
    if alike.total() == 1:
        return first
    note = f"at least {alike.total():,} lines like this"  # a process's repeats are not all kept
    if others:
        common = set(first.split())
        rarest_first = sorted(others, key=alike.__getitem__)
        differences = (" ".join(word for word in text.split() if word not in common) for text in rarest_first)
        note += f", also with {shortened('; '.join(dict.fromkeys(differences)), _LONGEST_DIFFERENCES)}"
    return f"{first} ({note})"
