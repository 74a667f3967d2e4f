"""The parts of the stack that can fail. We know AICPU in depth. For the others we say what failed, and who goes on."""

from typing import NamedTuple


class Engine(NamedTuple):
    name: str  # in JSON
    subject: str  # what to call a failure that names no op
    meaning: str = ""  # for a failure with no code that we know
    title: str | None = None  # where an op runs
    hand_over: str = ""  # the tool that goes further than we do
    runs_kernels: bool = False  # so each of its failures is a task's, even if the log has no ids
    verb: str = "failed"


AICPU = Engine("aicpu", "An AICPU kernel", "An AICPU kernel failed.", "AICPU", runs_kernels=True)
AI_CORE = Engine(
    "aicore",
    "An AI Core kernel",
    "A kernel failed on AI Core or on a vector core.",
    "AI Core",
    "Huawei's msaicerr decodes the registers and runs the op again. It needs CANN and an NPU.",
    runs_kernels=True,
)
HCCL = Engine(
    "hccl",
    "HCCL",
    "HCCL, which connects the ranks, reported an error.",
    "HCCL",
    "Huawei's ascend-fd checks the links and finds the first faulty rank.",
)
MEMORY = Engine("memory", "A request for memory", "The log says that there was not enough free memory.")
OTHER = Engine("other", "A call to CANN", "CANN reported an error.")

# It needs no pattern: any process may log errors whose words we do not know.
ERROR_LINES = Engine("other", "A process", "The log shows only its ERROR lines.", verb="logged an error")
