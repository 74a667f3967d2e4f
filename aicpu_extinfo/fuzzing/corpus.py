"""Seeds and a dictionary for coverage-guided fuzzers."""

import hashlib
from collections.abc import Iterator
from itertools import islice

from ..layout import HEADER_CODEC, RECORD_TYPES, WRAPPING_LENGTH
from ..tensor import DIM, END, SPACES, UNKNOWN_DIM, UNKNOWN_RANK
from .examples import examples

DICTIONARY = "extinfo.dict"


def file_name(label: str, data: bytes) -> str:
    """Named after its bytes, so that a second run finds its own file and not a clash."""
    return f"{label}-{hashlib.sha256(data).hexdigest()[:12]}.bin"


def corpus_files(count: int, seed: int = 0) -> dict[str, bytes]:
    """By file name: up to `count` distinct seeds, and a dictionary that libFuzzer and AFL++ both read."""
    files = {
        file_name(case.rule or case.producer, case.data): case.data
        for case in {case.data: case for case in islice(examples(seed), count)}.values()
        if case.data  # AFL++ skips an empty seed
    }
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
