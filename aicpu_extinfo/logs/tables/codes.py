"""The error codes in a log. `code_names.txt` has Huawei's names, and `codes.json` our words for the common codes."""

from __future__ import annotations

import json
import os
import re
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from ...errors import BadValueError
from .engines import AI_CORE, AICPU, HCCL, MEMORY, OTHER, Engine
from .fields import FIELDS, HARDWARE_FAULT, ONLY_WAITED, TIMED_OUT, LogField

REPORT_CODE = r"E[A-Z0-9]\d{4}"
API_CODES = range(100_000, 1_000_000)
TIMEOUT, WAIT, HARDWARE = (TIMED_OUT,), (TIMED_OUT, ONLY_WAITED), (HARDWARE_FAULT,)


class Code(NamedTuple):
    """One or more codes with one meaning.

    An "errcode" comes from an AICPU kernel. An "API code" is what a program gets, and a "report code" heads an error
    report.
    """

    kind: Literal["errcode", "API code", "report code"]
    numbers: tuple[int | str, ...]
    meaning: str
    next_step: str = ""
    engine: Engine | None = None  # on which it proves a failure. None if healthy jobs log it too.
    inner: tuple[int, ...] = ()  # the runtime's own codes for the same: its retCode, and its InnerCode
    implies: tuple[LogField[bool], ...] = ()
    is_generic: bool = False  # it often only repeats a failure of any engine

    @property
    def title(self) -> str:
        """The kind and the numbers."""
        groups = {
            self.kind: [str(number) for number in self.numbers],
            "retCode": [hex(number) for number in self.inner if number <= 0xFFFF],
            "InnerCode": [hex(number) for number in self.inner if number > 0xFFFF],
        }
        return "; ".join(f"{kind} {', '.join(numbers)}" for kind, numbers in groups.items() if numbers)

    @property
    def names(self) -> list[tuple[int, str]]:
        """Huawei's symbolic names, each after its number."""
        return [pair for pair in code_names() if pair[0] in self.numbers]


def _data(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="ascii") as file:
        return file.read()


@cache
def code_names() -> list[tuple[int, str]]:
    """Each number that has a symbolic name, with that name."""
    return [(int(number), name) for number, name in re.findall(r"(?m)^(\d+) (\w+)", _data("code_names.txt"))]


def _code(entry: dict[str, Any]) -> Code:
    code, engines = Code(**entry), {engine.name: engine for engine in (AICPU, AI_CORE, HCCL, MEMORY, OTHER)}
    return code._replace(
        numbers=tuple(code.numbers),
        engine=engines.get(entry.get("engine", "")),
        inner=tuple(int(number, 16) for number in entry.get("inner", ())),
        implies=tuple(FIELDS[name] for name in entry.get("implies", ())),
    )


CODES: list[Code] = json.loads(_data("codes.json"), object_hook=_code)
_OF_DEVICE = {number: code for code in CODES if code.kind == "errcode" for number in code.numbers}
_OF_HOST = {number: code for code in CODES if code.kind != "errcode" for number in (*code.numbers, *code.inner)}
WAITED, HARDWARE_FAILED, NO_LIBRARY = _OF_HOST[107020], _OF_HOST[507053], _OF_DEVICE[11002]
OWN_CODE, CATCH_ALL = _OF_DEVICE[5], _OF_DEVICE[21008]  # neither says what went wrong

# `FWKAdptAPIRetCode` in fwk_adpt_struct.h. 12 is the end of the data, which is no failure.
_OF_TENSORFLOW = {
    1: "was not initialised",
    2: "could not allocate memory",
    3: "got an invalid parameter",
    4: "could not parse its parameters",
    5: "got an error from TensorFlow itself",
    6: "does not support the op's type",
    7: "had an internal error",
    8: "does not support the data type of an input or output",
    9: "was already running",
    10: "did not find its session",
    11: "tried to create a session that exists",
    13: "does not know the type of a record in the ext-info blob",
    99: "had an unknown error",
}
_CHANGED_BY_SCHEDULER = 6  # it becomes 11001, so an errcode of 6 is never TensorFlow's

# The second character of a report code says whose it is.
_REPORTERS = {
    "1": "GE, the graph engine",
    "2": "FE, the fusion engine",
    "3": "AICPU",
    "4": "TEFusion, which compiles ops",
    "5678": "an AI Core op",
    "9AB": "TBE, the compiler of AI Core ops",
    "CDG": "a tuning tool",
    "E": "the runtime",
    "F": "the fusion or deployment of a model",
    "H": "ACL",
    "IJ": "HCCL",
    "K": "the profiler",
    "L": "the driver",
    "M": "the queue scheduler",
    "O": "AMCT, which compresses models",
    "P": "the data dump",
    "Z": "an op",
}


@lru_cache(maxsize=1024)
def _only_named(number: int) -> Code | None:
    code = Code("API code" if number in API_CODES else "errcode", (number,), "")
    names = " or ".join(name for _, name in code.names)
    return code._replace(meaning=f"Huawei calls this code {names}.") if names else None


def errcode(number: int) -> Code:
    """What a native AICPU kernel means by a number. One that has no name is the kernel's own."""
    return _OF_DEVICE.get(number % 2**32) or _only_named(number) or OWN_CODE  # -1 is also logged as 4294967295


def tensorflow_code(number: int | None) -> Code | None:
    """What a TensorFlow kernel means by a number."""
    if number not in _OF_TENSORFLOW:
        return None
    return Code("errcode", (number,), f"The TensorFlow kernel {_OF_TENSORFLOW[number]}.", OWN_CODE.next_step)


def is_ambiguous(number: int | None) -> bool:
    """Whether an errcode has one meaning from a native kernel, and another from a TensorFlow kernel."""
    return number in _OF_TENSORFLOW and number != _CHANGED_BY_SCHEDULER


def _with_both_meanings(number: int) -> Code:
    native = errcode(number)
    meaning = f"From a native kernel: {native.meaning} From a TensorFlow kernel: It {_OF_TENSORFLOW[number]}."
    next_step = (
        f"{OWN_CODE.next_step} If the kernel is native: {native.next_step}" if native.implies else native.next_step
    )
    return Code("errcode", (number,), meaning, next_step)


def host_code(number: int) -> Code | None:
    """The entry for an API code, a retCode or an InnerCode."""
    return _OF_HOST.get(number) or (_only_named(number) if number in API_CODES else None)


def report_code(name: str) -> Code:
    """Every report proves a failure, so a code that is not in the table gets an entry too."""
    if name in _OF_HOST:
        return _OF_HOST[name]
    whose = next((who for letters, who in _REPORTERS.items() if name[1] in letters), "CANN")
    is_inner = name.endswith(("9999", "8888"))
    meaning = f"An error report from {whose}."
    if is_inner:
        meaning = f"An inner error. The code of the report says only who reported it: {whose}."
    return Code("report code", (name,), meaning, engine=HCCL if name[1] in "IJ" else OTHER, is_generic=is_inner)


def code_named(code: int | str) -> Code:
    """The entry for a report code, a symbolic name, or a number in decimal or with 0x."""
    from ...layout.notation import NUMBER

    name = str(code).strip().upper()
    if re.fullmatch(REPORT_CODE, name):
        return report_code(name)
    if re.fullmatch(r"ERR\d{5}", name):
        return Code("report code", (name,), "torch_npu noticed an error.", "Give `extinfo log` the program's output.")
    numbers = tuple(number for number, symbol in code_names() if symbol == name) or (NUMBER.read(code) % 2**32,)
    if is_ambiguous(numbers[0]):
        return _with_both_meanings(numbers[0])
    known = _OF_HOST.get(numbers[0]) or _OF_DEVICE.get(numbers[0]) or _only_named(numbers[0])
    if known is None:
        raise BadValueError(f"we do not know the code {code}. `extinfo log` shows what the log says beside it")
    # A name can stand for two numbers, one in each of the two AICPU schedulers. We explain the first, and list both.
    return known._replace(numbers=tuple(dict.fromkeys(known.numbers + numbers[1:])))
