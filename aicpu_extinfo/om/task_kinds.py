"""The types of task that a model can hold."""

from typing import Literal, NamedTuple

Processor = Literal["AI Core", "AICPU", "host CPU", "tiling", "HCCL", "DSA", "DVPP", "CCU", "runtime control"]


class TaskKind(NamedTuple):
    """A type of task. `body` names the field that holds its details.

    The type must choose the body, because compilers from 7.0 on also write a second body that nothing uses.
    """

    name: str
    body: str = ""
    processor: Processor = "runtime control"


OWN_ID = "id"  # in place of a body: the task's own id is that of its op
TASK_KINDS = {
    0: TaskKind("Kernel", "kernel", "AI Core"),
    1: TaskKind("EventRecord", "event"),
    2: TaskKind("EventWait", "event"),
    3: TaskKind("FusionStart"),
    4: TaskKind("FusionEnd"),
    5: TaskKind("KernelEx", "tf_kernel", "AICPU"),
    6: TaskKind("Hccl", "hccl", "HCCL"),
    7: TaskKind("StreamSwitch", "stream_switch"),
    8: TaskKind("StreamActive", "stream_active"),
    9: TaskKind("LabelSet", "label_set"),
    10: TaskKind("LabelSwitch"),
    11: TaskKind("LabelGoto"),
    12: TaskKind("ProfilerTrace"),
    13: TaskKind("MemcpyAsync", "memcpy"),
    14: TaskKind("NotifyRecord", OWN_ID),
    15: TaskKind("NotifyWait", OWN_ID),
    16: TaskKind("ReduceAsync"),
    17: TaskKind("RdmaSend"),
    18: TaskKind("EventReset"),
    19: TaskKind("EndGraph"),
    20: TaskKind("StreamSwitchN", "stream_switch_n"),
    21: TaskKind("RdmaDbSend"),
    22: TaskKind("MemcpyAddrAsync", "memcpy"),
    23: TaskKind("StreamLabelSwitchByIndex", "label_switch"),
    24: TaskKind("StreamLabelGoto", "label_goto"),
    25: TaskKind("ModelExit"),
    26: TaskKind("AllKernel", "handle_kernel", "AI Core"),
    27: TaskKind("ProfilerTraceEx"),
    28: TaskKind("Ffts", "first_ffts", "AI Core"),
    29: TaskKind("FftsPlus", "ffts", "AI Core"),
    30: TaskKind("Dsa", "dsa", "DSA"),
    31: TaskKind("Cmo"),
    32: TaskKind("Barrier"),
    33: TaskKind("NpuGetFloatStatus", "get_status"),
    34: TaskKind("NpuClearFloatStatus", "clear_status"),
    35: TaskKind("Dvpp", "dvpp", "DVPP"),
    36: TaskKind("NpuGetDebugFloatStatus", "get_debug_status"),
    37: TaskKind("NpuClearDebugFloatStatus", "clear_debug_status"),
    38: TaskKind("CmoAddr", "cmo_addr"),
    39: TaskKind("VectorKernel", "kernel", "AI Core"),
    40: TaskKind("VectorAllKernel", "handle_kernel", "AI Core"),
    41: TaskKind("Update", "update"),
    42: TaskKind("Nop"),
    43: TaskKind("PreprocessKernel", "kernel", "tiling"),  # it computes an AI Core op's tiling, and is no op itself
    44: TaskKind("SuperKernel", "kernel", "AI Core"),
    45: TaskKind("MemEventRecord", "event"),
    46: TaskKind("MemEventWait", "event"),
    47: TaskKind("FusionKernel", "fusion", "AI Core"),
    48: TaskKind("KernelLaunchV2", "kernel", "AI Core"),
    49: TaskKind("CcuKernel", processor="CCU"),
    50: TaskKind("CustomKernel", "kernel", "AI Core"),
}
