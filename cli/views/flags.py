"""The flags of atc to try, with which `info` and `list` end."""

import re
import shlex
from collections.abc import Iterator, Sequence

from ..terminal import Pen

_HOW_TO_USE = "Add the flags at the end of your atc command:"
_FLOAT16 = "The inputs or outputs become float16, which has less precision and no value above 65,504."
_LAYOUT = "Each `true` also changes the layout of an input or an output to NC1HWC0."
_RENAMING = "In an ONNX or Caffe model, --out_nodes renames the outputs from NODE:INDEX:TENSOR to NODE:INDEX."
_WARNINGS = {r"--is_\w+_adjust_hw_layout=": _LAYOUT, "--out_nodes=.*:": _RENAMING}  # by the flag that needs each


def flag_lines(pen: Pen, by_model: Sequence[tuple[str, Sequence[str]]], is_named: bool) -> Iterator[str]:
    """Each model's flags are one line that is never wrapped, so that it can be pasted into a shell."""
    every_flag = "\n".join(flag for _, flags in by_model for flag in flags)
    if not every_flag:
        return
    warnings = (text for pattern, text in _WARNINGS.items() if re.search(pattern, every_flag))
    yield ""
    yield pen.wrapped(" ".join([pen("Flags to try", "title"), "(not verified).", _FLOAT16, *warnings, _HOW_TO_USE]), "")
    for title, flags in by_model:
        line = pen(" ".join(map(_quoted, flags)))
        if line and is_named:
            yield from (f"  {pen(title, 'name')}", f"    {line}")
        elif line:
            yield f"  {line}"


def _quoted(flag: str) -> str:
    name, _, value = flag.partition("=")
    return f"{name}={shlex.quote(value)}"
