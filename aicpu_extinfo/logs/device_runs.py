"""Joining the lines of a device log. One thread runs a kernel and then logs that it failed."""

from __future__ import annotations

from collections.abc import Iterator

from .drafts import Draft, seconds

_LOOK_BACK = 1.0  # in seconds. Older lines of the thread are about another task.
_MAX_RUN = 64  # a kernel may log once for each element. The first lines are the ones that matter.
_MAX_THREADS = 4096


class DeviceRuns:
    """Takes device clues in order, and gives a draft for each failure: its cause, its relays and its closing line."""

    def __init__(self) -> None:
        self._runs: dict[object, list[Draft]] = {}

    def add(self, clue: Draft) -> Iterator[Draft]:
        if clue.role == "closing" and "timeout" in clue.facts and "result" not in clue.facts:
            yield clue  # from the monitor's thread, which ran no kernel
            return
        key = clue.speaker, clue.facts.get("dpid"), clue.threads
        run = self._runs.pop(key, [])
        if run and (_are_apart(run[0], clue) or (clue.role == "kernel" and any(each.role == "kernel" for each in run))):
            old = [each for each in run if _are_apart(each, clue) or each.role == "kernel"]
            yield from _joined(old)
            run = run[len(old) :]
        if len(run) < _MAX_RUN or (clue.role != "device" and len(run) < 2 * _MAX_RUN) or clue.role == "closing":
            run.append(clue)
        if clue.role == "closing":
            yield from _joined(run)
        else:
            self._runs[key] = run
        if len(self._runs) > _MAX_THREADS:
            yield from _joined(self._runs.pop(next(iter(self._runs))))

    def flush(self) -> Iterator[Draft]:
        """The runs that have no closing line. Only some of them prove a failure."""
        runs, self._runs = self._runs, {}
        for run in runs.values():
            yield from _joined(run)


def _are_apart(earlier: Draft, later: Draft) -> bool:
    start, end = (seconds(each.facts.get("device_time")) for each in (earlier, later))
    return start is not None and end is not None and abs(end - start) > _LOOK_BACK


def _joined(run: list[Draft]) -> Iterator[Draft]:
    """The first line is the cause, since later ones say only that a caller failed. But TensorFlow states its own."""
    if not any(clue.is_proof for clue in run):
        return
    is_only_parser = all(clue.role == "parser" for clue in run if clue.is_proof)
    started = run[0].facts.get("device_time")
    first, *others = sorted(run, key=lambda clue: clue.role != "kernel")
    for clue in others:
        first.absorb(clue)
    first.role, first.times = "parser" if is_only_parser else "closing", 0
    if started:
        first.facts["device_time"] = started
    yield first
