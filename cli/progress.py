"""A progress bar on standard error, if that is a terminal and the job is long."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .terminal import before_writing, has_colour

_PATIENCE, _INTERVAL = 0.25, 0.1  # in seconds


@contextmanager
def progress(activity: str, *, in_bytes: bool = False) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount of work done. Any other output takes the bar away until the next."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    done = 0
    due = time.monotonic() + _PATIENCE
    draw: Callable[[int], None] | None = None

    def advance(amount: int) -> None:
        nonlocal done, due, draw
        done += amount
        if time.monotonic() >= due:
            draw = draw or stack.enter_context(_bar(activity, in_bytes))
            draw(done)
            due = time.monotonic() + _INTERVAL

    def hide() -> None:
        nonlocal draw, due
        stack.close()
        draw, due = None, time.monotonic() + _PATIENCE

    with ExitStack() as stack:
        before_writing.append(hide)
        try:
            yield advance
        finally:
            before_writing.remove(hide)


@contextmanager
def _bar(activity: str, in_bytes: bool) -> Iterator[Callable[[int], None]]:
    from rich import progress as rich
    from rich.console import Console

    amount = rich.DownloadColumn(binary_units=True) if in_bytes else rich.MofNCompleteColumn()
    console = Console(file=sys.stderr, color_system="auto" if has_colour(sys.stderr) else None)
    columns = activity, rich.BarColumn(), amount, rich.TimeElapsedColumn()
    # Without a refresh thread, worker processes can still be forked safely.
    with rich.Progress(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda done: bar.update(task, completed=done, refresh=True)
