"""Dumps with an offset or address column: xxd, hexdump, od, and the `x` command of gdb."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..blob import MAX_BLOB_SIZE, Blob, is_likely_header, too_large
from ..errors import FaultyError
from ..layout.record import HEADER_CODEC, HEADER_SIZE
from ..meaning.producers import COMMON_ORDER, PRODUCERS, guess_producer
from ..parsing import is_meant_as_blob
from ..phrases import count

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_WITH_COLON = re.compile(r"\s*(?:=> )?(?:0x)?([0-9a-fA-F]{4,16})(?: <.{0,1000}?>)?:(?=\s|$)")  # xxd, gdb and lldb
_BARE = re.compile(r"\s*([0-9a-fA-F]{4,16})(?=\s|$)")  # hexdump and od
# gdb writes 0x before each hex value. Bare numbers between tabs, or of one digit, are in another base.
_NOT_IN_HEX = re.compile(r"\s*(?:=> )?0x[0-9a-fA-F]+(?: <.{0,1000}?>)?:(?:\t-?\d+\t|\s+(?:-?\d+\s+)?\d(?:\s|$))")
_CHARACTERS = re.compile(r"[|>](?<=\s.)")  # where hexdump -C and od -z begin their column of characters
_HEX = re.compile(r"[0-9a-fA-F]+")
_LINES_TO_TELL = 60  # a debugger prints some messages first
_LONGEST_WORD = 16  # digits
_OCTAL_WORD = 6  # digits, in the default form of od
_LATER_TYPES = set(COMMON_ORDER) - {producer.order[0] for producer in PRODUCERS.values()}  # they never begin a blob


class _DumpLine(NamedTuple):
    line: int
    offset: str  # as written, since its base is not known yet
    data: bytes
    word_size: int  # above 1 only where the tool printed whole words
    follows_star: bool  # the row before it stands for all the rows up to this offset


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(_LINE.finditer(text), 1):
        if stripped := line[0].replace("\xa0", " ").rstrip():
            yield number, stripped


def _offset_column(text: str) -> re.Pattern[str] | None:
    """The pattern of this dump's offsets, or None if the text is not a dump."""
    lines = [line for _, line in islice(_lines(text), _LINES_TO_TELL)]
    if any(map(_has_values_after_colon, lines)):
        return _WITH_COLON
    if _begin_with_offsets([line.split(None, 2) for line in lines if _BARE.match(line)]):
        return _BARE
    return None


def _has_values_after_colon(line: str) -> bool:
    match = _WITH_COLON.match(line)
    return bool((match and re.match(r"\s+(?:0x)?[0-9a-fA-F]{2,}\b", line[match.end() :])) or _NOT_IN_HEX.match(line))


def _begin_with_offsets(rows: list[list[str]]) -> bool:
    """Whether the first word of each row is an offset, and not data.

    In "00000000 04 00 00 00", the zeros may be an offset, or the type of a record that someone typed. They count as an
    offset if the row has a column of characters, if they are an odd number of digits, or if later rows count upwards.
    """
    if not rows or len(rows[0]) < 2:
        return False
    offset, first_value = rows[0][:2]
    if len(offset) == len(first_value) or not _HEX.fullmatch(first_value):
        return False
    if _CHARACTERS.search(rows[0][-1]) or len(offset) % 2:
        return True
    return len(first_value) <= _LONGEST_WORD and _is_rising_column([row[0] for row in rows])


def _is_rising_column(numbers: list[str]) -> bool:
    if len(numbers) < 2 or len(set(map(len, numbers))) > 1:
        return False
    return int(numbers[1], 16) - int(numbers[0], 16) in range(1 << 24)


def is_dump(text: str) -> bool:
    return _offset_column(text) is not None


def read_dump(text: str, notes: list[str]) -> bytes:
    """The tools do not say whether their offsets are hex, octal or decimal, so each base is tried."""
    column = _offset_column(text) or _BARE
    readings: dict[bytes, int] = {}
    faults: list[tuple[int, str]] = []
    for base in (16, 8, 10) if column is _BARE else (16, 10):
        try:
            data, word_size = _assemble(_rows(text, column), base)
        except _WrongOffset as fault:
            faults.append((fault.line, fault.message))
            continue
        readings[data] = word_size
        if column is _WITH_COLON or "*" not in text:  # without a star, every base that fits gives the same bytes
            break
    if not readings:
        line, message = max(faults, key=lambda fault: fault[0])  # the base that held longest is the true one
        raise FaultyError(f"line {line}: {message}")
    data = _certain_reading(list(readings))
    return _without_rest_of_word(data, readings[data], notes)


def _certain_reading(readings: list[bytes]) -> bytes:
    if len(readings) > 1:
        readings = [data for data in readings if not Blob(data).is_faulty]
    if len(readings) != 1:
        raise FaultyError("the offsets could be hex, octal or decimal, so the size of `*` is not known: dump with -v")
    return readings[0]


class _WrongOffset(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


def _rows(text: str, column: re.Pattern[str]) -> Iterator[_DumpLine]:
    """Lines without an offset are prompts and messages. If one was a damaged row, the next offset shows it."""
    star_line = 0
    for number, line in _lines(text):
        if line.strip() == "*":
            star_line = number
        elif ":\t0x" not in line and _NOT_IN_HEX.match(line):
            raise FaultyError(f"line {number}: these values are not in hex: in gdb, use `x/xb` with the blob's size")
        elif match := column.match(line):
            values = line[match.end() :]
            read_values = _words if column is _BARE or "0x" in values[:9] else _groups
            data, word_size = read_values(number, values)
            yield _DumpLine(number, match[1], data, word_size, bool(star_line))
            star_line = 0
    if star_line:
        raise FaultyError(f"line {star_line}: no offset follows this `*`, so its size is not known: dump with -v")


def _words(line: int, values: str) -> tuple[bytes, int]:
    """Each value is one little-endian number of 1, 2, 4 or 8 bytes."""
    words = _CHARACTERS.split(values, 1)[0].replace("0x", "").split()
    try:
        (digits,) = set(map(len, words)) or {2}
        if digits == _OCTAL_WORD:
            return b"".join([int(word, 8).to_bytes(2, "little") for word in words]), 2
        if digits in (2, 4, 8, _LONGEST_WORD):
            return _little_endian(words), digits // 2
    except (ValueError, OverflowError):
        pass
    raise FaultyError(f"line {line}: expected hex values of one size, found {values.strip()!r:.60}")


def _groups(line: int, values: str) -> tuple[bytes, int]:
    """xxd prints the bytes in their order, in groups of any size, then two spaces and the same bytes as characters."""
    digits, _, characters = values.strip().partition("  ")
    groups = digits.split()
    if not characters and groups and not _HEX.fullmatch(groups[-1]):  # a web page has merged the two spaces
        groups = groups[: next(at for at, group in enumerate(groups) if not _HEX.fullmatch(group))]
    try:
        data = bytes.fromhex(" ".join(groups))
    except ValueError:
        raise FaultyError(f"line {line}: expected pairs of hex digits, found {digits!r:.60}") from None
    shown = characters.strip()
    if shown and shown != _as_characters(data) and shown == _as_characters(_little_endian(groups)):
        raise FaultyError(f"line {line}: the bytes of each group are swapped: run xxd without -e")
    return data, 1


def _little_endian(words: list[str]) -> bytes:
    """Reversing the words and then all the bytes reverses each word, and leaves it in its place."""
    return bytes.fromhex("".join(reversed(words)))[::-1]


_PRINTED = bytes(byte if 0x20 <= byte < 0x7F else ord(".") for byte in range(256))


def _as_characters(data: bytes) -> str:
    return data.translate(_PRINTED).decode().strip()


def _assemble(rows: Iterator[_DumpLine], base: int) -> tuple[bytes, int]:
    """The bytes, and the size of the word that they may end in the middle of."""
    data = bytearray()
    first = previous = next(rows)
    start = _offset(first, base)
    data += first.data
    for row in rows:
        gap = _offset(row, base) - start - len(data)
        if len(data) > MAX_BLOB_SIZE + len(previous.data):
            raise too_large()
        if row.follows_star and gap > 0 and len(data) + gap > MAX_BLOB_SIZE + len(previous.data):
            raise _too_far(row, base, len(data))
        if gap:
            _close_gap(data, gap, previous, row)
        data += row.data
        previous = row
    # A dump of memory may start at any offset. But if that offset is the length of one row, and the bytes do not
    # begin like a blob, then the first row was not copied.
    if start == len(first.data) and not is_meant_as_blob(Blob(data)):
        raise _WrongOffset(first.line, _describe_gap(first, start))
    return bytes(data), previous.word_size


def _too_far(row: _DumpLine, base: int, size: int) -> Exception:
    """The error for a `*` that would stand for too many bytes. If the offset was read as hex, other bases may fit."""
    if base == 16 and size <= MAX_BLOB_SIZE:
        return _WrongOffset(row.line, str(too_large()))
    return too_large()


def _close_gap(data: bytearray, gap: int, previous: _DumpLine, row: _DumpLine) -> None:
    if row.follows_star and gap > 0 and previous.data and gap % len(previous.data) == 0:
        data += previous.data * (gap // len(previous.data))
    elif not row.data and -previous.word_size < gap < 0:  # the last offset is the size, and the last word was filled
        del data[gap:]
    else:
        raise _WrongOffset(row.line, _describe_gap(row, gap))


def _offset(row: _DumpLine, base: int) -> int:
    try:
        return int(row.offset, base)
    except ValueError:
        raise _WrongOffset(0, f"{row.offset} is not an offset") from None


def _describe_gap(row: _DumpLine, gap: int) -> str:
    if gap > 0:
        return f"the offset {row.offset} skips {count(gap, 'byte')}: a line before this one is lost or cut short"
    return f"the offset {row.offset} goes back {count(-gap, 'byte')}: a line is repeated or out of order"


def _without_rest_of_word(data: bytes, word_size: int, notes: list[str]) -> bytes:
    """A dump of whole words goes past the end of a blob whose size is not a multiple of the word."""
    tail = Blob(data).tail
    if tail.offset and 0 < tail.size < word_size:
        notes.append(f"dropped {count(tail.size, 'byte')} after the last record: the rest of the dump's last word")
        return data[: tail.offset]
    return data


def notes_on_excess(blob: Blob) -> tuple[str, ...]:
    """Where the blob ends, if a dump of memory has gone on past it. Nothing is dropped, since this is a guess."""
    if not blob.is_faulty:
        return ()
    from ..meaning.carving import blob_at_start

    found = blob_at_start(bytes(blob))
    if found is None or not _is_complete(found):
        return ()
    end = len(found)
    if _goes_on(bytes(blob)[end : end + HEADER_SIZE]):
        return ()
    excess = count(len(blob) - end, "more byte")
    return (f"a whole blob ends at offset {end}, before {excess}: dump only {end} bytes, as with gdb's `x/{end}xb`",)


def _is_complete(blob: Blob) -> bool:
    """Whether it has every record that its producer writes."""
    producer = guess_producer(blob)
    types = {record.type for record in blob.records}
    return producer is not None and not blob.is_faulty and types.issuperset(producer.required)


def _goes_on(header: bytes) -> bool:
    """Whether a further record of the same blob begins here. Then the dump is too short, not too long."""
    record_type, length = HEADER_CODEC.unpack(header.ljust(HEADER_SIZE, b"\0"))
    if record_type not in _LATER_TYPES:
        return False
    return len(header) < HEADER_SIZE or is_likely_header(record_type, length)
