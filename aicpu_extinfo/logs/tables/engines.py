"""The parts of the stack that can fail. We know AICPU in depth. For the others we say what failed, and who goes on."""

from typing import NamedTuple


class Engine(NamedTuple):
    name: str
    subject: str  # what to call a failure that names no op
    meaning: str  # for a failure with no code that we know
    next_step: str
    hand_over: str = ""  # the tool that goes further than we do
    runs_kernels: bool = False  # so each of its failures is a task's, even if the log has no ids
    runs_on_both_sides: bool = False  # it also logs its failures in the device log


AICPU = Engine(
    "aicpu",
    "An AICPU kernel",
    "An AICPU kernel failed, and the log does not give the kernel's own code.",
    "",
    runs_kernels=True,
)
AI_CORE = Engine(
    "aicore",
    "An AI Core kernel",
    "A kernel failed on AI Core or on a vector core.",
    "Check the op's inputs, above all its indices and shapes.",
    "Huawei's msaicerr decodes the registers and runs the op again. It needs CANN and an NPU.",
    runs_kernels=True,
)
HCCL = Engine(
    "hccl",
    "HCCL",
    "Communication between ranks failed.",
    "Read the logs of all ranks together: the rank that failed first may be another one.",
    "Huawei's ascend-fd checks the links and finds the first faulty rank.",
    runs_on_both_sides=True,
)
MEMORY = Engine(
    "memory",
    "A request for memory",
    "There was not enough free memory.",
    "Use a smaller batch or model, and look for other processes on the device with `npu-smi info`.",
)
OTHER = Engine(
    "other",
    "A call to CANN",
    "CANN reported an error.",
    "Fix what the message names. Later lines mostly say only that a caller failed too.",
    "Huawei's ascend-fd knows more kinds of fault.",
)

ENGINES = {engine.name: engine for engine in (AICPU, AI_CORE, HCCL, MEMORY, OTHER)}
