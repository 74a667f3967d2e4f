"""Other forms of a blob: JSON, text and dumps, C, labelled parts, traces and differences."""

from typing import Literal

Form = Literal["auto", "binary", "hex", "base64", "escaped"]
FORMS: tuple[Form, ...] = ("auto", "binary", "hex", "base64", "escaped")
