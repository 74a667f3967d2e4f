"""The process around the command."""

import gc
import os
import signal
import sys
from contextlib import suppress


def main() -> None:
    # Importing is most of a short run, and collecting garbage meanwhile, or at exit, finds none.
    gc.disable()
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing to tidy up yet
    from .app import extinfo
    from .problems import MISUSE
    from .signals import end_on_signals
    from .terminal import message

    end_on_signals()
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    # Buffered even under PYTHONUNBUFFERED, where a short write to a full disk would go unnoticed.
    sys.stdout = open(os.dup(sys.stdout.fileno()), "w", encoding=sys.stdout.encoding, errors="backslashreplace")  # noqa: SIM115
    try:
        extinfo(prog_name="extinfo")
    except SystemExit as end:
        _exit_at_once(end.code if isinstance(end.code, int) else MISUSE)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        message("error", f"a bug in extinfo: {error!r}; PYTHONDEVMODE=1 shows where")
        sys.exit(MISUSE)


def _exit_at_once(code: int) -> None:
    """Every file is closed by now. Freeing the modules and a model's objects one by one would only take time."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
