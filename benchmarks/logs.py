"""Searching logs for failures."""

import gzip
import os
import random
from datetime import datetime, timedelta
from itertools import count

from aicpu_extinfo import logs

from .timing import cost, extinfo, grep, medians, speedup

# What a user who knows the failures would give to grep.
_PHRASES = """\
Aicpu kernel execute failed
Aicore kernel execute failed
kernel execution failed
The error from device(
exception occurred during
Task run failed,
Task exception!
Exception info:TGID
that times out is on device
aicpu exception
aicore exception
vector core exception
aicpu timeout
AICPU Kernel task happen error
AI CPU kernel task execution failed
Notify wait timeout
out of memory
Memory_Allocation_Failure
origin_op_name [
Task fail infos
507011
507015
507017
507018
"""
_MODULES = ["RUNTIME", "GE", "ASCENDCL", "HCCL", "DRV"]
_CHATTER = [
    "Synchronize: stream_id={0}, task_id={1}, addr=0x12f0{1:x}, aicpuNum[6], timeout=-1.",
    "LaunchKernel: aicpu kernel launch success, soName=libcpu_kernels.so, kernelName=Cast, task_id={1}, flip_num={0}",
    "InitTaskInfo: op index {1} of graph, Node[block_{0}/Add] parse ext input shape success infoLen=68.",
    "TryRecycleTask: query failed tasks: 0, device_id=0, stream_id={0}, error count=0, retry {1}",
    "GetOpsKernelInfo: check support failed for engine AIcoreEngine, try aicpu_ascend_kernel, op type Op{0}",
    "Load: model loaded, info: id={0}, size={1}, Current aicpu mode is online",
]
_OTHER_ERRORS = [
    "ReadCache: open cache file /tmp/kernel_meta/{1:x}.json failed, errno={0}.",
    "QuerySensor: query of sensor {0} failed, ret={1}.",
    "CheckLink: link {0} is slow, retry count {1}.",
]
_FAILURE = (
    "PrintAicpuErrorInfo:Aicpu kernel execute failed, device_id=0, stream_id={}, task_id={}, flip_num=0, "
    "fault op_name=block_{}/Cast, extend_info=."
)
_NOW = "<now>"


def _line(level, module, message):
    return f"[{level}] {module}(4117,python3):{_NOW} [stream.cc:{random.randrange(999)}]4117 {message}\n"


def _any_line(levels, messages):
    message = random.choice(messages).format(random.randrange(100), random.randrange(9999))
    return _line(random.choice(levels), random.choice(_MODULES), message)


def _failure(number):
    return _line("ERROR", "RUNTIME", _FAILURE.format(*divmod(number, 1 << 16), number))


def _at_step(step, lines):
    now = datetime(2026, 3, 14) + timedelta(milliseconds=107 * step)
    return lines.replace(_NOW, f"{now:%Y-%m-%d-%H:%M:%S}.{now.microsecond // 1000:03}.000")


def _write_log(path, mebibytes):
    """Lines full of words such as "aicpu" and "failed". One in 100 is an ERROR, and one in 20,000 a failed task."""
    chatter = [_any_line(["INFO", "DEBUG", "WARNING"], _CHATTER) for _ in range(20_000)]
    with open(path, "wb") as file:
        for step in count():
            if file.tell() >= mebibytes << 20:
                break
            start = random.randrange(len(chatter) - 99)
            error = _any_line(["ERROR"], _OTHER_ERRORS) if step % 200 else _failure(step)
            file.write(_at_step(step, "".join(chatter[start : start + 99]) + error).encode())
        os.fsync(file)  # so that the disk is not written while we time
    return path


def _training_step(step):
    return (
        f"2026-03-14 10:{step % 60:02}:07,123 - INFO - Epoch [{step // 999}] step {step}, loss: {random.random():.6f}, "
        f"validation error: {random.random():.4f}, {random.random() * 999:.2f} samples/s, checkpoint is up to date\n"
    )


def _request(step):
    """One line in three has an id with letters, so it is like no other line."""
    start = f"INFO 03-14 10:{step % 60:02}:07"
    return (
        f"{start} [engine.py:270] Added request chat-{random.getrandbits(128):x}.\n"
        f'{start} [server.py:88] 10.0.0.7:{random.randrange(65536)} - "POST /v1/chat/completions HTTP/1.1" 200 OK\n'
        f"{start} [metrics.py:118] Throughput: {random.random() * 999:.1f} tokens/s, Running: {step % 9} requests\n"
    )


def _write_output(path, mebibytes, lines_of_step):
    """A program's own output, with one exception at its end."""
    steps = "".join(map(lines_of_step, range(50_000))).encode()
    with open(path, "wb") as file:
        while file.tell() < mebibytes << 20:
            file.write(steps)
        file.write(b"KeyError: 'lm_head.weight'\n")
        os.fsync(file)


def _write_hosts(folder, hosts):
    """Each host has a plog for each rank, and all of their lines again in its output. All hosts have the same pids."""
    (folder / "stdout").mkdir(parents=True)
    for host in range(hosts):
        plogs = folder / "plog" / f"node{host}" / "debug" / "plog"
        plogs.mkdir(parents=True)
        lines = {pid: _at_step(0, _failure(7)).replace("4117", str(pid)) for pid in range(100, 108)}
        for pid, line in lines.items():
            (plogs / f"plog-{pid}_20260314000000000.log").write_text(line)
        (folder / "stdout" / f"node{host}.log").write_text("".join(lines.values()))


def run(folder):
    (folder / "phrases").write_text(_PHRASES)
    path, log = _write_log(folder / "big.log", 512), extinfo("log big.log", folder)
    peers = grep("-cFf phrases big.log", folder), grep("-c ERROR big.log", folder)
    ours, in_library, by_phrases, by_level = medians(log, lambda: logs.find_incidents(path), *peers)
    work = f"`log`, 512 MiB ({log.peak_memory()})"
    yield speedup(work, ours, "`grep -cFf`, 24 phrases", by_phrases)
    yield speedup(work, ours, "`grep -c ERROR`", by_level)
    yield speedup("`find_incidents`, one core", in_library, "`grep -cFf`, 24 phrases", by_phrases)

    for program, lines_of_step in (("a training job", _training_step), ("a server", _request)):
        _write_output(folder / "big.log", 512, lines_of_step)
        ours, theirs = medians(extinfo("log big.log", folder), peers[0])
        yield speedup(f"`log`, 512 MiB of output from {program}", ours, "`grep -cFf`, 24 phrases", theirs)

    for hosts in (32, 320):
        _write_hosts(folder / f"hosts{hosts}", hosts)
    ours, tenth = medians(extinfo("log hosts320", folder), extinfo("log hosts32", folder), rounds=3)
    yield cost("`log`, 320 hosts with 8 ranks each", ours, "a tenth", tenth)

    (folder / "a.log.gz").write_bytes(gzip.compress(_write_log(folder / "a.log", 128).read_bytes(), 1))
    ours, theirs = medians(extinfo("log a.log.gz", folder), grep("-cFf phrases a.log.gz", folder, "zgrep"), rounds=3)
    yield speedup("`log`, 128 MiB in gzip", ours, "`zgrep -cFf`", theirs)

    failures = [_at_step(step, _failure(step)) for step in range(100_000)]
    (folder / "all.log").write_text("".join(failures))
    (folder / "tenth.log").write_text("".join(failures[:10_000]))
    ours, tenth = medians(extinfo("log all.log", folder), extinfo("log tenth.log", folder), rounds=3)
    yield cost("`log`, 100,000 different failures", ours, "a tenth", tenth)
