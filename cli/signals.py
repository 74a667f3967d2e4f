"""Signals that end the command. Each becomes an exception, so that temporary files and child processes are removed."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")  # Windows lacks the last


def _heeded_signals() -> list[signal.Signals]:
    """Without those that the caller ignores, as nohup does."""
    known = (getattr(signal, name) for name in _NAMES if hasattr(signal, name))
    return [number for number in known if signal.getsignal(number) != signal.SIG_IGN]


def end_on_signals() -> None:
    for number in _heeded_signals():
        signal.signal(number, _end)


def _end(number: int, frame: object) -> None:
    # A closed terminal sends SIGHUP twice, and people press Ctrl-C twice. The second must not stop the tidying up.
    for each in _heeded_signals():
        signal.signal(each, signal.SIG_IGN)
    if number == signal.SIGINT:
        raise KeyboardInterrupt
    sys.exit(128 + number)


@contextmanager
def signals_held() -> Iterator[list[int]]:
    """A signal takes effect only after the block. Gives the list of those that have come so far."""
    held: list[int] = []
    handlers = {each: signal.signal(each, lambda number, _: held.append(number)) for each in _heeded_signals()}
    try:
        yield held
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
