"""The error codes in a log. `code_names.txt` has Huawei's name for each, and here are our words for the common ones."""

from __future__ import annotations

import os
import re
from functools import cache, lru_cache, partial
from typing import Literal, NamedTuple

from ...errors import BadValueError
from .engines import AI_CORE, AICPU, HCCL, MEMORY, OTHER, Engine
from .fields import HARDWARE_FAULT, NOT_LOADED, ONLY_WAITED, TIMED_OUT, LogField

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


@cache
def code_names() -> list[tuple[int, str]]:
    """Each number that has a symbolic name, with that name."""
    with open(os.path.join(os.path.dirname(__file__), "code_names.txt"), encoding="ascii") as file:
        return [(int(number), name) for number, name in re.findall(r"(?m)^(\d+) (\w+)", file.read())]


_api, _errcode = partial(Code, "API code"), partial(Code, "errcode")
_report = partial(Code, "report code", engine=OTHER)
_of_hardware = partial(_api, engine=OTHER, implies=HARDWARE, is_generic=True)

_READ_DEVICE_LOG = "Read the device log, which has the kernel's own message."
_FIND_THE_TASK = "Give `extinfo log` the whole log folder: the plog names the task that failed."
_READ_THE_REPORT = "Fix what the report's message names."
_FIND_THE_RANK = "Look for a rank that failed, is stuck, or runs another collective."
_FREE_MEMORY = "Use a smaller batch or model, and look for other processes on the device with `npu-smi info`."
_LOOK_EARLIER = "Look for an earlier ERROR line or failure."
CHECK_HEALTH = "Check the hardware with `npu-smi info -t health`."

WAITED = _api(
    (107020, 507048, 507915),
    "A task waited too long for another stream or another rank.",
    _FIND_THE_RANK,
    HCCL,
    (0x105, 0x228, 0x7150059, 0x715006B),
    WAIT,
)
_API_CODES = (
    _api((507018,), AICPU.meaning, _FIND_THE_TASK, AICPU, (0x2A, 0x715002A)),
    _api((507017,), "An AICPU kernel did not finish in time.", _FIND_THE_TASK, AICPU, (0x28, 0x7150028), TIMEOUT),
    _api((507015, 507016), "A kernel failed on AI Core.", _FIND_THE_TASK, AI_CORE, (0x26, 0x27, 0x7150026, 0x7150027)),
    _api(
        (507035, 507036),
        "A kernel failed on a vector core.",
        _FIND_THE_TASK,
        AI_CORE,
        (0x31, 0x32, 0x715005E, 0x715005F),
    ),
    _api(
        (507014, 507034),
        "A kernel did not finish in time on AI Core (507014) or on a vector core (507034).",
        "Look for a loop that does not end, or for a wait on another rank, in the kernel.",
        AI_CORE,
        (0x25, 0x30, 0x7150025, 0x715005D),
        TIMEOUT,
    ),
    _api(
        (507011, 507049),
        "A task of a graph failed. The code does not say on which engine.",
        _FIND_THE_TASK,
        OTHER,
        (0x91, 0x7150050, 0x715006C),
        is_generic=True,
    ),
    WAITED,
    _api(
        (507046, 507047),
        "The host gave up waiting for a stream (507046) or an event (507047).",
        "Look for a task or a rank that is stuck, or raise the timeout of the call.",
        OTHER,
        implies=WAIT,
        is_generic=True,
    ),
    _api(
        (507013,),
        "A copy on the device (SDMA) failed.",
        "Check that both buffers are large enough and were not freed, and that the other rank is alive.",
        OTHER,
        (0x7150063, 0x7150064),
    ),
    _api((207001, 207018), MEMORY.meaning, _FREE_MEMORY, MEMORY),
    _of_hardware((507010,), "The device stopped answering: its heartbeat was lost.", CHECK_HEALTH),
    _of_hardware((507053, 507054), "The device's memory has a hardware fault.", CHECK_HEALTH),
    _of_hardware((507055,), "The runtime suspects a hardware fault in the device's memory.", CHECK_HEALTH),
    _of_hardware((507056,), "A link has a hardware fault.", CHECK_HEALTH),
    _of_hardware(
        (507057,),
        "The runtime suspects a hardware fault, or a failure, on another device.",
        "Give the logs of all ranks together, and check the other devices with `npu-smi info -t health`.",
    ),
    _api(
        (507033,),
        "The device could not be opened.",
        "Check that the device is free and visible, and that the driver matches CANN.",
        OTHER,
        is_generic=True,
    ),
    _api(
        (207005, 207007, 207008, 207009),
        "The device has run out of something other than memory, such as streams or events.",
        "Make fewer streams or graphs, or free those that are no longer used.",
        OTHER,
        is_generic=True,
    ),
    _api((100000, 107000, 161001, 161002), "A call was given a wrong argument.", _READ_THE_REPORT),
    _api((107001,), "There is no device with this id.", "Check ASCEND_RT_VISIBLE_DEVICES."),
    _api(
        (107002, 107003),
        "The thread has no context (107002), or the stream belongs to another context (107003).",
        "Set the device in each thread that uses it.",
    ),
    _api((207000,), "This chip or driver lacks the feature.", "Nothing, if the job went on."),
    _api((507000, 361001), "A call failed inside the runtime.", _LOOK_EARLIER),
    _api((507899,), "A call failed inside the driver.", _LOOK_EARLIER),
    _api((500002,), "A call failed inside GE.", _LOOK_EARLIER),
    _api((561000, 561103), "A call failed inside an aclnn op.", _LOOK_EARLIER),
)

_REPORT_CODES = (
    _report(("E30008",), "An AICPU kernel did not finish in time.", _FIND_THE_TASK, engine=AICPU, implies=TIMEOUT),
    _report(
        ("EZ1001",),
        "An aclnn op refused its arguments before it ran.",
        "Change the dtype, shape or attribute that the message names.",
    ),
    _report(
        ("EZ9903", "EE1001"),
        "A call to the runtime failed, often because of an earlier failure.",
        _READ_THE_REPORT,
        is_generic=True,
    ),
    _report(("EE1002",), "The host gave up waiting for a stream.", _FIND_THE_RANK, implies=WAIT, is_generic=True),
    _report(
        ("EZ2001",), "A kernel failed while the hardware had a fault.", CHECK_HEALTH, implies=HARDWARE, is_generic=True
    ),
    _report(
        ("E19010", "EZ0501", "EZ3002", "EZ3003", "EZ9010"),
        "No engine supports the op, or not with these dtypes and shapes.",
        "Change the op or its dtypes, or install an ops package that has the op.",
    ),
    _report(
        ("EI0002", "EI0006", "EI0015"),
        "A rank waited too long for another rank, in a collective (EI0002) or while connecting (EI0006, EI0015).",
        _FIND_THE_RANK,
        engine=HCCL,
        implies=WAIT,
    ),
    _report(
        ("EI0001", "EI0003", "EI0004", "EI0005", "EI0008", "EI0014", "EI0016", "EI0017"),
        "A setting or an argument of HCCL is wrong, or differs between ranks.",
        _READ_THE_REPORT,
        engine=HCCL,
    ),
    _report(
        ("EI0012", "EI0013"),
        "A transfer between ranks failed, inside a machine (EI0012) or over the network (EI0013).",
        "Check the link, and that the other rank is alive.",
        engine=HCCL,
    ),
    _report(
        ("EJ0001", "EJ0003"),
        "HCCL could not start its helper process (EJ0001) or take its port (EJ0003).",
        "Stop what is left of the last job on this device, wait, and start again.",
        engine=HCCL,
    ),
    _report(("EL0004", "EI0007", "EI0011"), MEMORY.meaning, _FREE_MEMORY, engine=MEMORY),
    _report(
        ("EE1013", "EH0010"),
        "There was not enough free memory on the host.",
        "Free some memory, or raise the container's limit.",
        engine=MEMORY,
    ),
)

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

_OWN_CODE = _errcode((5, 4294967295), "The kernel returned a code of its own.", _READ_DEVICE_LOG)
NO_LIBRARY = _errcode(
    (11002,),
    "The kernel's library could not be loaded, or lacks the entry point.",
    "Check that the ops package, or the custom package, is installed and matches the chip and CANN.",
    implies=(NOT_LOADED,),
)
_ERRCODES = (
    _errcode((1,), "The kernel refused its inputs, its attributes or its ext-info blob.", _READ_DEVICE_LOG),
    _errcode((2,), "The kernel failed inside.", _READ_DEVICE_LOG),
    _errcode((3,), "The kernel stopped waiting for something.", _READ_DEVICE_LOG),
    _OWN_CODE,
    _errcode(
        (6, 8, 101),
        "The data ended (6), the task was aborted (8), or the task is waiting (101). None of these is an error.",
        _LOOK_EARLIER,
    ),
    _errcode((7, 9, 10, 11, 12), "A self-check of the hardware fired.", CHECK_HEALTH, implies=HARDWARE),
    _errcode((*range(1000, 1005),), "HCCL reported a fault of a link or a retry.", "Check the links and the ranks."),
    NO_LIBRARY,
    _errcode(
        (11003,),
        "The kernel's library does not have the entry point.",
        "Check the library's version, and the name of the entry point.",
        implies=(NOT_LOADED,),
    ),
    _errcode((11001, 11004, 11005, 11006), "The kernel loader refused the call, or the call failed.", _READ_DEVICE_LOG),
    _errcode((21002,), "The scheduler could not dump the op's data.", "Turn the data dump off."),
    _errcode(
        (21007, 135175),
        "The kernel did not finish in time.",
        "Look for what the kernel waits for, or raise the limit with aclrtSetOpExecuteTimeOut.",
        implies=TIMEOUT,
    ),
    _errcode((21008,), "The scheduler reported an inner error. This code is used for many causes.", _READ_DEVICE_LOG),
    _errcode(
        (22004, 22005, 22006),
        "The scheduler of custom ops reported an error.",
        "Go by the device log: for these codes, the host's text is not the device's.",
    ),
)

CODES = (*_API_CODES, *_REPORT_CODES, *_ERRCODES)
_OF_HOST = {number: code for code in (*_API_CODES, *_REPORT_CODES) for number in (*code.numbers, *code.inner)}
_OF_DEVICE = {number: code for code in _ERRCODES for number in code.numbers}


@lru_cache(maxsize=1024)
def _only_named(number: int) -> Code | None:
    code = _api((number,), "") if number in API_CODES else _errcode((number,), "")
    names = " or ".join(name for _, name in code.names)
    return code._replace(meaning=f"Huawei calls this code {names}.") if names else None


def errcode(number: int) -> Code:
    """What an AICPU kernel means by a number. One that has no name is the kernel's own."""
    return _OF_DEVICE.get(number % 2**32) or _only_named(number) or _OWN_CODE  # -1 is also logged as 4294967295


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
        meaning = f"An inner error. The code says only who reported it: {whose}."
    return _report((name,), meaning, _READ_THE_REPORT, engine=HCCL if name[1] in "IJ" else OTHER, is_generic=is_inner)


def code_named(code: int | str) -> Code:
    """The entry for a report code, a symbolic name, or a number in decimal or with 0x."""
    from ...layout.notation import NUMBER

    name = str(code).strip().upper()
    if re.fullmatch(REPORT_CODE, name):
        return report_code(name)
    if re.fullmatch(r"ERR\d{5}", name):
        return _report((name,), "torch_npu noticed an error.", "Give `extinfo log` the program's output.")
    numbers = tuple(number for number, symbol in code_names() if symbol == name) or (NUMBER.read(code) % 2**32,)
    known = _OF_HOST.get(numbers[0]) or _OF_DEVICE.get(numbers[0]) or _only_named(numbers[0])
    if known is None:
        raise BadValueError(f"we do not know the code {code}. `extinfo log` shows what the log says beside it")
    # The two schedulers give one name to two numbers.
    return known._replace(numbers=tuple(dict.fromkeys(known.numbers + numbers[1:])))
