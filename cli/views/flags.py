"""The flags of atc to try, with which `info` and `list` end."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..terminal import Pen

_HOW_TO_USE = "Add the flags at the end of your atc command:"
_FLOAT16 = "The inputs or outputs become float16, which has less precision and no value above 65,504."
_LAYOUT = "Each `true` also changes the layout of an input or an output to NC1HWC0."
_RENAMING = "In an ONNX or Caffe model, --out_nodes renames the outputs from NODE:INDEX:TENSOR to NODE:INDEX."
_WARNINGS = {r"--is_\w+_adjust_hw_layout=": _LAYOUT, "--out_nodes=.*:": _RENAMING}  # by the flag that needs each


class ModelFlags(NamedTuple):
    title: str
    flags: Sequence[str]


def flag_lines(pen: Pen, models: Sequence[ModelFlags], is_named: bool) -> Iterator[str]:
    """Each model's flags are one line that is never wrapped, so that it can be pasted into a shell."""
    with_flags = [model for model in models if model.flags]
    if not with_flags:
        return
    yield ""
    yield _introduction(pen, with_flags)
    for title, flags in with_flags:
        line = pen(" ".join(map(_quoted, flags)))
        if is_named:
            yield f"  {pen(title, 'name')}"
            yield f"    {line}"
        else:
            yield f"  {line}"


def _introduction(pen: Pen, models: Sequence[ModelFlags]) -> str:
    every_flag = "\n".join(flag for model in models for flag in model.flags)
    warnings = [text for pattern, text in _WARNINGS.items() if re.search(pattern, every_flag)]
    sentences = [pen("Flags to try", "title"), "(not verified).", _FLOAT16, *warnings, _HOW_TO_USE]
    return pen.wrapped(" ".join(sentences), "")


def _quoted(flag: str) -> str:
    name, _, value = flag.partition("=")
    return f"{name}={shlex.quote(value)}"
