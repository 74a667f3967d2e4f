"""The flags of atc to try, with which `info` and `list` end."""

import shlex
from collections.abc import Iterator, Sequence

from aicpu_extinfo.phrases import listing

from ..terminal import Pen

_EFFECTS = {
    "--input_fp16_nodes": "float16 inputs",
    "--is_input_adjust_hw_layout": "the layout NC1HWC0 for inputs",
    "--output_type": "float16 outputs",
    "--is_output_adjust_hw_layout": "float16 outputs in the layout NC1HWC0",
}


def flag_lines(pen: Pen, by_model: Sequence[tuple[str, Sequence[str]]], is_named: bool) -> Iterator[str]:
    """Each model's flags are one line that is never wrapped, so that it can be pasted into a shell."""
    names = {flag.partition("=")[0] for _, flags in by_model for flag in flags}
    if not names:
        return
    effects = listing(effect for name, effect in _EFFECTS.items() if name in names)
    yield ""
    heading = pen("Flags to try", "title")
    warning = "float16 has less precision, and no value above 65,504. Each flag replaces a stored one of its name"
    yield pen.wrapped(f"{heading} at the end of the atc command (not verified). They give {effects}. {warning}:", "")
    for title, flags in by_model:
        line = pen(" ".join(map(_quoted, flags)))
        if line and is_named:
            yield from (f"  {pen(title, 'name')}", f"    {line}")
        elif line:
            yield f"  {line}"


def _quoted(flag: str) -> str:
    name, _, value = flag.partition("=")
    return f"{name}={shlex.quote(value)}"
