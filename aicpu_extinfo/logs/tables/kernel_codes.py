"""What the code of a failed AICPU kernel means. That depends on the kind of kernel.

A TensorFlow kernel has codes of its own (`FWKAdptAPIRetCode`), and the scheduler passes them on as they are. So 7 is an
internal error from such a kernel, and a hardware fault from a native one. The host does not tell the two apart: its
`msg` is always the text for a native kernel.
"""

from . import codes, fields as f
from .fields import Fields

# The runtime's `kernel_type`. The native ones are built-in kernels, custom kernels, and the collectives of both.
_TENSORFLOW_TYPE, _NATIVE_TYPES = 1, (2, 4, 5, 6)
_TENSORFLOW_LIBRARY, _TENSORFLOW_ENTRY_POINT = "libtf_kernels.so", "TFOperateAPI"


def kernel_code(fields: Fields) -> int | None:
    """The number, from the host's report of it, the device's closing line, or the task's status."""
    return fields.first(f.ERRCODE, f.RESULT, f.STATUS)


def meaning_of_kernel_code(fields: Fields) -> codes.Code | None:
    """None if there is no code but 0, or if the log does not show which kind of kernel returned it."""
    number = kernel_code(fields)
    if code := codes.tensorflow_code(fields.get(f.TF_CODE)):
        return code
    if is_misread_by_host(fields):
        return codes.tensorflow_code(number)
    if not number or (codes.is_ambiguous(number) and not _is_native(fields)):
        return None
    return codes.errcode(number)


def is_misread_by_host(fields: Fields) -> bool:
    """Whether the host's `msg` explains a TensorFlow kernel's code as a native kernel's."""
    return _is_tensorflow(fields) and codes.is_ambiguous(kernel_code(fields))


def _is_tensorflow(fields: Fields) -> bool:
    return (
        f.TF_CODE in fields
        or f.TF_OP in fields
        or fields.get(f.KERNEL_TYPE) == _TENSORFLOW_TYPE
        or fields.get(f.LIBRARY) == _TENSORFLOW_LIBRARY
        or _TENSORFLOW_ENTRY_POINT in (fields.get(f.FUNCTION), fields.get(f.DEVICE_OP))
    )


def _is_native(fields: Fields) -> bool:
    """TensorFlow's kernels have one library and one entry point, so any other name is that of a native kernel."""
    has_names = f.LIBRARY in fields or f.FUNCTION in fields
    return has_names or f.CUSTOM_KERNEL in fields or fields.get(f.KERNEL_TYPE) in _NATIVE_TYPES
