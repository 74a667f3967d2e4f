"""A kernel's code has one meaning from TensorFlow, and another from a native kernel."""

import io

import pytest

from aicpu_extinfo import logs
from tests.logs.lines import FAILED, device, host


def only_incident(*lines):
    (incident,) = logs.find_incidents(io.StringIO("\n".join(lines)))
    return incident


def failed(code, keys=""):
    return host(f"{FAILED}task_id=2, {keys}errcode:{code}, msg:the text for a native kernel.")


@pytest.mark.parametrize(
    ("keys", "message", "has_cause"),
    [
        ("kernel_type=1, ", "The TensorFlow kernel had an internal error.", False),
        ("soName=libtf_kernels.so, ", "The TensorFlow kernel had an internal error.", False),
        ("aicpuKernelType=2, ", "A self-check of the hardware fired.", True),
        ("soName=libcpu_kernels.so, ", "A self-check of the hardware fired.", True),
        ("", "An AICPU kernel failed.", True),
    ],
)
def test_the_kind_of_kernel_chooses_the_table(keys, message, has_cause):
    incident = only_incident(failed(7, keys))
    assert (incident.error_code, incident.message, incident.cause is not None) == (7, message, has_cause)
    assert ("npu-smi" in incident.next_step) == ("hardware" in message)


def test_the_device_shows_the_code_that_the_scheduler_changed():
    closing = "Aicpu engine process failed, result[11001], opName[Sort], streamId[7], taskId[2]."
    incident = only_incident(failed(11001), device("Call tf api return failed:6, returncode:11001"), device(closing))
    assert (incident.error_code, incident.message) == (11001, "The TensorFlow kernel does not support the op's type.")


def test_the_schedulers_codes_are_the_same_for_all_kernels():
    assert "library" in only_incident(failed(11002, "kernel_type=1, ")).message


@pytest.mark.parametrize(("code", "kind"), [(1, "exception"), (2, "exception"), (21008, "timeout")])
def test_a_wait_nearby_does_not_overrule_a_collectives_own_code(code, kind):
    wait = host("Notify wait execute failed, device_id=0, stream_id=9, task_id=5.")
    incident = only_incident(failed(code, "soName=libccl_kernel.so, "), wait)
    assert (incident.kind, incident.only_waited) == (kind, kind == "timeout")
    assert any("Notify wait" in quote for quote in incident.quotes) or kind == "timeout"
