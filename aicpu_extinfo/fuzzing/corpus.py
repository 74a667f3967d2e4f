"""Files for other fuzzers: seeds, a dictionary, and the harness's source."""

import hashlib
from collections.abc import Iterator
from importlib.resources import files as package_files
from itertools import islice

from ..layout.record import HEADER_CODEC, RECORD_TYPES, WRAPPING_LENGTH
from ..tensor import DIM, END, SPACES, UNKNOWN_DIM, UNKNOWN_RANK
from .harness import FACTS, MARK
from .samples import samples
from .sweep import sweep

DICTIONARY = "extinfo.dict"
HARNESS = "extinfo_harness.c"


def harness_files() -> dict[str, bytes]:
    """By file name: the C source to compile with a parser."""
    return {HARNESS: (package_files("aicpu_extinfo.fuzzing") / HARNESS).read_bytes()}


def file_name(label: str, data: bytes) -> str:
    """A name that follows from the bytes. So a second run writes the same file again, and never another over it."""
    return f"{label}-{hashlib.sha256(data).hexdigest()[:12]}"


def corpus_files(count: int, seed: int = 0) -> dict[str, bytes]:
    """By file name: seeds, and a dictionary that libFuzzer and AFL++ both read.

    A `.bin` seed is a bare blob, for any target. A `.seed` is a blob and then its op's facts, for our harness.
    """
    sampled = [example.case for example in islice(samples(seed), count)]
    # AFL++ skips an empty seed.
    files = {f"{file_name('blob', case.data)}.bin": case.data for case in sampled if case.data}
    for case in [example.case for example in sweep()] + sampled:
        data = case.data + FACTS.pack(case.inputs, case.outputs, case.shape_type) + MARK
        files[f"{file_name('with-op', data)}.seed"] = data
    lines = (f'{name}="' + "".join(f"\\x{byte:02x}" for byte in token) + '"\n' for name, token in _tokens())
    return files | {DICTIONARY: "".join(lines).encode()}


def _tokens() -> Iterator[tuple[str, bytes]]:
    for declared in RECORD_TYPES.values():
        for units in (0, 1, 2) if declared.REPEATS else (1,):
            yield f"{declared.KIND}_{units}", HEADER_CODEC.pack(declared.TYPE, units * declared.UNIT)
    yield "wrapping_length", HEADER_CODEC.pack(max(RECORD_TYPES) + 1, WRAPPING_LENGTH)
    for name, dim in {
        "end": END,
        "unknown_dim": UNKNOWN_DIM,
        "unknown_rank": UNKNOWN_RANK[0],
        "spaces": SPACES,
    }.items():
        yield name, DIM.build(dim)
