"""Running a search over a file of any size, with progress, and on every core where that pays."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO, TypeVar

from aicpu_extinfo import UnreadableError
from aicpu_extinfo.window import Mapper, Reader, Stretch

from .progress import progress
from .streams import MAX_PIPED_SIZE, STDIN, label_of, mode_of, size_of, too_long_for_a_pipe
from .terminal import message

T = TypeVar("T")

_WORTH_SPREADING = 64 << 20


def search(
    path: str,
    file: BinaryIO,
    in_stream: Callable[[Reader], Iterable[T]],
    in_file: Callable[[str, Mapper], Iterable[T]],
    head: bytes = b"",
) -> Iterator[T]:
    """`head` is what has been read from `file` already."""
    size, streamed = size_of(file), 0
    head = head or file.read(1)
    if not head:
        message("note", f"{label_of(path)} is empty")
    elif stat.S_ISCHR(mode_of(file)):
        raise UnreadableError("this is a device, which need never end: copy the part that matters into a file")

    def read(wanted: int) -> bytes:
        nonlocal head, streamed
        if size is None and streamed > MAX_PIPED_SIZE:
            return b""  # what was found so far is still reported
        chunk, head = head + file.read(wanted), b""
        streamed += len(chunk)
        advance(len(chunk))
        return chunk

    def mapper(work: Callable[[Stretch], object], stretches: Sequence[Stretch]) -> Iterator[object]:
        from .parallel import spread

        for stretch, result in zip(stretches, spread(work, iter(stretches), batch_size=2), strict=True):
            advance(stretch.end - stretch.start)
            yield result

    with progress("reading", size, in_bytes=True) as advance:
        if path != STDIN and (size or 0) >= _WORTH_SPREADING:
            yield from in_file(os.path.realpath(path), mapper)
        else:
            yield from in_stream(read)
    if size is None and streamed > MAX_PIPED_SIZE:
        raise too_long_for_a_pipe()
