"""The error codes in a log, and what to do about each. `log`, `explain` and the manual all read this table."""

import re
from typing import Literal, NamedTuple

from ...errors import BadValueError
from ...layout.notation import NUMBER
from .engines import AI_CORE, AICPU, HCCL, MEMORY, OTHER, Engine

REPORT_CODE = r"E[A-Z0-9]\d{4}"


class Code(NamedTuple):
    """One or more codes with one meaning.

    An "errcode" comes from an AICPU kernel. An "API code" is what a program gets, and a "report code" heads an error
    report.
    """

    kind: Literal["errcode", "API code", "report code"]
    numbers: tuple[int | str, ...]
    meaning: str
    next_step: str
    engine: Engine | None = None  # None if healthy jobs log it too
    inner: tuple[int, ...] = ()  # the runtime's own codes for the same: its retCode, and its InnerCode
    is_timeout: bool = False
    is_generic: bool = False  # it often only repeats a failure of any engine
    only_waited: bool = False

    @property
    def title(self) -> str:
        """The kind and the numbers."""
        groups = {
            self.kind: [str(number) for number in self.numbers],
            "retCode": [hex(number) for number in self.inner if number <= 0xFFFF],
            "InnerCode": [hex(number) for number in self.inner if number > 0xFFFF],
        }
        return "; ".join(f"{kind} {', '.join(numbers)}" for kind, numbers in groups.items() if numbers)


def _api(*numbers: int, meaning: str, next_step: str) -> Code:
    return Code("API code", numbers, meaning, next_step)


def _report(*names: str, meaning: str, next_step: str, engine: Engine = OTHER, is_generic: bool = False) -> Code:
    return Code("report code", names, meaning, next_step, engine, is_generic=is_generic)


READ_DEVICE_LOG = "Read the device log, which has the kernel's own message."
_FIND_THE_TASK = "Give `extinfo log` the whole log folder: the plog names the task that failed."
_FIND_THE_CAUSE = "Give `extinfo log` the program's output."
READ_THE_REPORT = "Fix what the report's message names."
_CHECK_HEALTH = "Check the device with `npu-smi info -t health`, and reset it."
_FIND_THE_RANK = "Look for a rank that failed, is stuck, or runs another collective."
_STUCK_KERNEL = "Look for a loop that does not end, or for a wait on another rank, in the kernel."
FOR_TIMEOUTS = "Make the op's input smaller, or raise the limit with aclrtSetOpExecuteTimeOut."

WAITED = Code(
    "API code",
    (107020, 507048),
    "A task waited too long, mostly for another rank.",
    _FIND_THE_RANK,
    HCCL,
    (0x105, 0x7150059, 0x715006B),
    is_timeout=True,
    only_waited=True,
)
_OF_TASKS = (
    Code("API code", (507018,), "An AICPU kernel failed.", _FIND_THE_TASK, AICPU, (0x2A, 0x715002A)),
    Code(
        "API code",
        (507017,),
        "An AICPU kernel did not finish in time.",
        _FIND_THE_TASK,
        AICPU,
        (0x28, 0x7150028),
        is_timeout=True,
    ),
    Code(
        "API code",
        (507015, 507016),
        "A kernel failed on AI Core.",
        AI_CORE.next_step,
        AI_CORE,
        (0x26, 0x27, 0x7150026, 0x7150027),
    ),
    Code(
        "API code",
        (507035, 507036),
        "A kernel failed on a vector core.",
        AI_CORE.next_step,
        AI_CORE,
        (0x31, 0x32, 0x715005E, 0x715005F),
    ),
    Code(
        "API code",
        (507014, 507034),
        "A kernel did not finish in time on AI Core (507014) or on a vector core (507034).",
        _STUCK_KERNEL,
        AI_CORE,
        (0x25, 0x30, 0x7150025, 0x715005D),
        is_timeout=True,
    ),
    Code(
        "API code",
        (507011, 507049),
        "A task of a graph failed. It may be on any engine.",
        _FIND_THE_TASK,
        OTHER,
        (0x91, 0x7150050, 0x715006C),
        is_generic=True,
    ),
    WAITED,
    Code(
        "API code",
        (507046, 507047),
        "The host gave up waiting for a stream (507046) or an event (507047).",
        "Look for a task or a rank that is stuck, or raise the timeout of the call.",
        OTHER,
        is_timeout=True,
        is_generic=True,
        only_waited=True,
    ),
    Code(
        "API code",
        (507013,),
        "A copy on the device (SDMA) failed.",
        "Check that both buffers are large enough and were not freed, and that the other rank is alive.",
        OTHER,
        (0x7150063, 0x7150064),
    ),
)
_OF_CALLS = (
    Code("API code", (207001, 207018), MEMORY.meaning, MEMORY.next_step, MEMORY),
    Code("API code", (507010,), "The device stopped answering: its heartbeat was lost.", _CHECK_HEALTH, OTHER),
    Code("API code", (507053, 507054, 507055), "The device's memory has a hardware fault.", _CHECK_HEALTH, OTHER),
    Code("API code", (507056, 507057), "A link, or the device at its other end, has a fault.", _CHECK_HEALTH, OTHER),
    Code(
        "API code",
        (507033,),
        "The device could not be opened.",
        "Check that it is free and visible, and that the driver matches CANN.",
        OTHER,
        is_generic=True,
    ),
    Code(
        "API code",
        (207005, 207007, 207008, 207009),
        "The device has run out of something other than memory, such as streams or events.",
        "Make fewer streams or graphs, or free those that are no longer used.",
        OTHER,
        is_generic=True,
    ),
    _api(100000, 107000, 161001, 161002, meaning="A call was given a wrong argument.", next_step=READ_THE_REPORT),
    _api(107001, meaning="There is no device with this id.", next_step="Check ASCEND_RT_VISIBLE_DEVICES."),
    _api(
        107002,
        107003,
        meaning="The thread has no context (107002), or the stream belongs to another one (107003).",
        next_step="Set the device in each thread that uses it.",
    ),
    _api(207000, meaning="This chip or driver lacks the feature.", next_step="Nothing, if the job went on."),
    *(
        _api(*numbers, meaning=f"A call failed inside {part}.", next_step="Look for an earlier ERROR line or failure.")
        for part, numbers in {
            "the runtime": (507000, 361001),
            "the driver": (507899,),
            "GE": (500002,),
            "an aclnn op, often because it has no kernel for these dtypes": (561000, 561103),
        }.items()
    ),
)

INNER_ERROR = _report(
    "E19999",
    "E39999",
    "EE9999",
    "EH9999",
    "EZ9999",
    meaning="An inner error. A code that ends in 9999 says only which module reported it: E39999 is AICPU's.",
    next_step=READ_THE_REPORT,
    is_generic=True,
)
_OF_REPORTS = (
    INNER_ERROR,
    _report("E30008", meaning="An AICPU kernel did not finish in time.", next_step=_FIND_THE_TASK)._replace(
        engine=AICPU, is_timeout=True
    ),
    _report(
        "EZ1001",
        meaning="An aclnn op refused its arguments before it ran.",
        next_step="Change the dtype, shape or attribute that the message names.",
    ),
    _report(
        "EZ9903",
        "EE1001",
        meaning="A call to the runtime failed, often because of an earlier failure.",
        next_step=READ_THE_REPORT,
        is_generic=True,
    ),
    _report(
        "EE1002",
        meaning="The host gave up waiting for a stream.",
        next_step="Look for a task or a rank that is stuck.",
        is_generic=True,
    )._replace(is_timeout=True, only_waited=True),
    _report(
        "EZ2001", meaning="A kernel failed while the hardware had a fault.", next_step=_CHECK_HEALTH, is_generic=True
    ),
    _report(
        "E19010",
        "EZ0501",
        "EZ3002",
        "EZ3003",
        "EZ9010",
        meaning="No engine supports the op, or not with these dtypes and shapes.",
        next_step="Change the op or its dtypes, or install an ops package that has it.",
    ),
    _report(
        "EI0002",
        "EI0006",
        "EI0015",
        meaning="A rank waited too long for another, in a collective (EI0002) or while connecting (the others).",
        next_step=_FIND_THE_RANK,
        engine=HCCL,
    )._replace(is_timeout=True, only_waited=True),
    _report(
        *("EI0001", "EI0003", "EI0004", "EI0005", "EI0008", "EI0014", "EI0016", "EI0017"),
        meaning="A setting or an argument of HCCL is wrong, or differs between ranks.",
        next_step=READ_THE_REPORT,
        engine=HCCL,
    ),
    _report(
        "EI0012",
        "EI0013",
        meaning="A transfer between ranks failed, inside a machine (EI0012) or over the network (EI0013).",
        next_step="Check the link, and that the other rank is alive.",
        engine=HCCL,
    ),
    _report(
        "EJ0001",
        "EJ0003",
        meaning="HCCL could not start its helper process (EJ0001) or take its port (EJ0003).",
        next_step="Stop what is left of the last job on this device, wait, and start again.",
        engine=HCCL,
    ),
    _report("EL0004", "EI0007", "EI0011", meaning=MEMORY.meaning, next_step=MEMORY.next_step, engine=MEMORY),
    _report(
        "EE1013",
        "EH0010",
        meaning="There was not enough free memory on the host.",
        next_step="Free some, or raise the container's limit.",
        engine=MEMORY,
    ),
)


def _errcode(*numbers: int, meaning: str, next_step: str = READ_DEVICE_LOG, is_timeout: bool = False) -> Code:
    return Code("errcode", numbers, meaning, next_step, is_timeout=is_timeout)


TIMEOUT = _errcode(21007, 135175, meaning="The kernel did not finish in time.", next_step=FOR_TIMEOUTS, is_timeout=True)
OWN_CODE = _errcode(5, 4294967295, meaning="The kernel returned a code of its own.")
CUSTOM_SCHEDULER = _errcode(
    *range(22001, 22008),
    meaning="The scheduler of custom ops reported an error.",
    next_step="Go by the device log: the host's text for 22004 to 22006 is not the device's.",
)
CATCH_ALL = _errcode(21008, meaning="The scheduler reported an inner error. This code is used for many causes.")
_ERRCODES = (
    _errcode(
        1,
        meaning="The kernel refused its inputs, its attributes or its ext-info blob.",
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
        next_step="Check the device's health with npu-smi.",
    ),
    _errcode(
        *range(1000, 1005),
        meaning="HCCL reported a fault of a link or a retry.",
        next_step="Check the links and the other ranks.",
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

CODES = (*_OF_TASKS, *_OF_CALLS, *_OF_REPORTS, *_ERRCODES)
_OF_HOST = {number: code for code in (*_OF_TASKS, *_OF_CALLS, *_OF_REPORTS) for number in (*code.numbers, *code.inner)}
_OF_DEVICE = {number: code for code in _ERRCODES for number in code.numbers}
_ENGINES_OF_REPORTS = {"EI": HCCL, "EJ": HCCL}


def errcode(number: int) -> Code:
    """What an AICPU kernel means by a number. One that is not in the table is the kernel's own."""
    return _OF_DEVICE.get(number % 2**32, OWN_CODE)  # -1 is also logged as 4294967295


def host_code(number: int | str | None) -> Code | None:
    """The entry for an API code, a retCode, an InnerCode or a report code."""
    return _OF_HOST.get(number or 0)


def report_code(name: str) -> Code:
    """Every report proves a failure, so one that is not in the table gets an entry too."""
    if name in _OF_HOST:
        return _OF_HOST[name]
    engine = _ENGINES_OF_REPORTS.get(name[:2], OTHER)
    if name.endswith(("9999", "8888")):
        return INNER_ERROR._replace(numbers=(name,), engine=engine)
    return _report(name, meaning=engine.meaning, next_step=READ_THE_REPORT, engine=engine)


def code_named(code: int | str) -> Code:
    """The entry for a report code, or for a number in decimal or with 0x."""
    name = str(code).strip().upper()
    if re.fullmatch(REPORT_CODE, name):
        if name in _OF_HOST or name.endswith("9999"):
            return report_code(name)
        raise BadValueError(f"we do not know the report code {name}. `extinfo log` shows the report's own message")
    if re.fullmatch(r"ERR\d{5}", name):
        return _report(
            name,
            meaning="torch_npu noticed an error. This code does not say which.",
            next_step=_FIND_THE_CAUSE,
            is_generic=True,
        )
    number = NUMBER.read(code) % 2**32
    known = _OF_HOST.get(number) or _OF_DEVICE.get(number)
    if known is None:
        raise BadValueError(f"we do not know the code {code}. `extinfo log` shows what the log says beside it")
    return known
