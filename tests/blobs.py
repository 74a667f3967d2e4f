"""Blobs written out with `struct` alone, so that tests do not check the library against itself."""

import struct

END = -(2**63)
SPACES = 0x2020202020202020


def record(record_type, payload=b""):
    return struct.pack("<iI", record_type, len(payload)) + payload


def entry(dims, dtype=0, fill=0):
    return struct.pack("<i8q", dtype, *[*dims, END, *[fill] * 8][:8])


def _shapes(record_type, tensors):
    return record(record_type, b"".join(each if isinstance(each, bytes) else entry(each) for each in tensors))


def inputs(*tensors):
    return _shapes(1, tensors)


def outputs(*tensors):
    return _shapes(2, tensors)


def shape_type(value=1):
    return record(0, struct.pack("<i", value))


def update_addr(value=3):
    return record(3, struct.pack("<i", value))


def name(text="Cast"):
    return record(4, text if isinstance(text, bytes) else text.encode())


def session(session_id=0, kernel_id=0, flag=0):
    return record(5, struct.pack("<QQB", session_id, kernel_id, flag))


def bitmap(value=0):
    return record(6, struct.pack("<Q", value))


def topic(value=0):
    return record(7, struct.pack("<I", value))


def wait(wait_type=0, wait_id=0):
    return record(8, struct.pack("<BIIQ", wait_type, wait_id, 0, 0))


def indices(record_type, *values):
    return record(record_type, struct.pack(f"<{len(values)}I", *values))


def workspace(size=0, address=0):
    return record(11, struct.pack("<QQ", size, address))


def ge_cpu(ins=((2, 3),), outs=((2, 3),), kind=1, kernel_id=0):
    return shape_type(kind) + bitmap() + topic() + inputs(*ins) + outputs(*outs) + session(kernel_id, kernel_id)


def ge_tf(ins=None, outs=None, kind=1, op="Cast"):
    ins, outs = ins or [entry([2, 3], 3)], outs or [entry([2, 3], 1)]
    return name(op) + shape_type(kind) + bitmap() + topic() + inputs(*ins) + outputs(*outs)


def aclnn_tf(ins=None, outs=None, kind=1, op="Cast"):
    ins, outs = ins or [entry([2, 3], 3, SPACES)], outs or [entry([2, 3], 1, SPACES)]
    return name(op) + shape_type(kind) + bitmap() + inputs(*ins) + outputs(*outs)


def aclnn(ins=None, outs=None, kind=1, op="Cast"):
    return aclnn_tf(ins, outs or [entry([2, 3], 0, SPACES)], kind, op) + session(0, 10000, 1)


def mindspore(ins=None, outs=None, kind=1):
    outs = outs or [entry([2, 3], fill=END)]
    return shape_type(kind) + bitmap() + inputs(*ins or [entry([2, 3], 3)]) + outputs(*outs) + session()


def mindspore_early(ins=None, outs=((2, 3),), kind=1):
    return shape_type(kind) + inputs(*ins or [entry([2, 3], 3)]) + outputs(*outs)


BY_PRODUCER = {
    "ge-cpu": ge_cpu,
    "ge-tf": ge_tf,
    "aclnn": aclnn,
    "aclnn-tf": aclnn_tf,
    "mindspore": mindspore,
    "mindspore-early": mindspore_early,
}
