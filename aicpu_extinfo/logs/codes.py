"""The error codes in a log, and what to do about each. `log`, `explain` and the manual all read this table."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..errors import BadValueError
from ..layout.notation import NUMBER


class Code(NamedTuple):
    """One or more codes with one meaning.

    An "errcode" comes from the device. A "retCode" is the runtime's own, and an "API code" is what a program gets.
    """

    kind: Literal["errcode", "retCode", "API code"]
    numbers: tuple[int, ...]
    meaning: str
    next_step: str
    is_timeout: bool = False

    @property
    def title(self) -> str:
        """The kind and the numbers."""
        return f"{self.kind} {', '.join(map(hex if self.kind == 'retCode' else str, self.numbers))}"


_READ_DEVICE_LOG = "Read the device log, which has the kernel's own message."
_FIND_THE_TASK = "Run `extinfo log ~/ascend/log`: the plog names the task, and the device log has the cause."
_FOR_TIMEOUTS = (
    "If the op is GetNext, make the data arrive sooner. Otherwise make its input smaller, look for a card that is "
    "stuck, or raise the limit with aclrtSetOpExecuteTimeOut."
)


def _errcode(*numbers: int, meaning: str, next_step: str = _READ_DEVICE_LOG, is_timeout: bool = False) -> Code:
    return Code("errcode", numbers, meaning, next_step, is_timeout)


TIMEOUT = _errcode(
    21007, 135175, meaning="The kernel did not finish in time.", next_step=_FOR_TIMEOUTS, is_timeout=True
)
OWN_CODE = _errcode(5, 4294967295, meaning="The kernel returned a code of its own. 5 comes from TensorFlow kernels.")
CUSTOM_SCHEDULER = _errcode(
    *range(22001, 22008),
    meaning="The scheduler of custom ops reported an error.",
    next_step="Go by the device log: the host's text for 22004 to 22006 is not the device's.",
)
CATCH_ALL = _errcode(21008, meaning="The scheduler reported an inner error. This code is used for many causes.")

CODES = (
    Code("API code", (507018,), "An AICPU kernel failed.", _FIND_THE_TASK),
    Code("API code", (507017,), "An AICPU kernel did not finish in time.", _FIND_THE_TASK, is_timeout=True),
    Code("API code", (507011,), "A task of a graph failed. It may be on AICPU or on any other engine.", _FIND_THE_TASK),
    Code("retCode", (0x2A,), "An AICPU kernel failed. The program gets 507018.", _FIND_THE_TASK),
    Code("retCode", (0x28,), "An AICPU kernel did not finish in time. The program gets 507017.", _FIND_THE_TASK, True),
    Code("retCode", (0x91,), "A task of a graph failed, on any engine. The program gets 507011.", _FIND_THE_TASK),
    _errcode(
        1,
        meaning="The kernel refused its inputs, its attributes or its blob.",
        next_step="Check the op's indices, shapes and dtypes.",
    ),
    _errcode(2, meaning="The kernel failed inside."),
    _errcode(3, meaning="The kernel stopped waiting for something."),
    OWN_CODE,
    _errcode(
        6,
        8,
        101,
        meaning="The data ended (6), the task was aborted (8), or it is waiting (101). None of these is an error.",
        next_step="Look for an earlier failure.",
    ),
    _errcode(
        7,
        9,
        10,
        11,
        12,
        meaning="A self-check of the hardware fired.",
        next_step="Check the card's health with npu-smi.",
    ),
    _errcode(
        *range(1000, 1005),
        meaning="HCCL reported a fault of a link or a retry.",
        next_step="Check the links and the other cards.",
    ),
    _errcode(
        11002,
        meaning="The kernel's library could not be loaded.",
        next_step="Check that the ops package, or the custom one, is installed and matches the chip and CANN.",
    ),
    _errcode(
        11003,
        meaning="The kernel's library does not have the entry point.",
        next_step="Check the library's version, and the name of the entry point.",
    ),
    _errcode(11001, 11004, 11005, 11006, meaning="The kernel loader refused the call, or the call failed."),
    _errcode(21002, meaning="The scheduler could not dump the op's data.", next_step="Turn the data dump off."),
    _errcode(21001, 21003, 21005, 21006, meaning="The AICPU scheduler reported an error of its own."),
    TIMEOUT,
    CATCH_ALL,
    _errcode(*range(21100, 21105), meaning="The model or the stream was in a wrong state."),
    CUSTOM_SCHEDULER,
)
_BY_NUMBER = {number: code for code in CODES for number in code.numbers}


def errcode(number: int) -> Code:
    """What the device means by a number. One that is not in the table is the kernel's own."""
    code = _BY_NUMBER.get(number)
    if code and code.kind == "errcode":
        return code
    return OWN_CODE._replace(numbers=(number,), meaning="The kernel returned a code of its own.")


def code_named(code: int | str) -> Code:
    """The entry for a code, in decimal or with 0x."""
    number = NUMBER.read(code) % 2**32  # -1 is logged as 4294967295
    if number not in _BY_NUMBER:
        raise BadValueError(
            f"{code} is not a known AICPU code. As an errcode it is the kernel's own: read the device log"
        )
    return _BY_NUMBER[number]
