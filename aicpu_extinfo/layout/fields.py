"""The values inside a record. `construct` states their layout, and a fast `struct` codec is derived from it."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar, overload

import construct as cs

from ..arguments import in_order, list_items, read_text
from ..errors import BadValueError
from .notation import FLAG, HEX, NUMBER, Number

if TYPE_CHECKING:
    from typing_extensions import Self  # type checkers bring this module along

    Layout = cs.Construct[Any, Any]

V = TypeVar("V")

FIRST_VALUE = 3  # a record is the tuple (offset, type, length, values...)


def codec_for(*layouts: Layout) -> struct.Struct:
    """The codec that reads fixed-size `layouts`, one after another, as one flat tuple."""
    return struct.Struct("<" + "".join(map(_format_codes, layouts)))


def _format_codes(layout: Any) -> str:
    """Only what `struct` reads exactly as `construct` does. Padding, or an adapter, would be read differently."""
    kind = type(layout)
    if kind is cs.FormatField and layout.fmtstr.startswith("<"):
        return str(layout.fmtstr).removeprefix("<")
    if kind is cs.Struct:
        return "".join(map(_format_codes, layout.subcons))
    if kind is cs.Renamed:
        return _format_codes(layout.subcon)
    if kind is cs.Array and isinstance(layout.count, int):
        return _format_codes(layout.subcon) * layout.count
    raise BadValueError(f"expected little-endian numbers, or structs and fixed arrays of them, found {layout!r}")


def bounds_of(integer: Layout) -> range:
    """The values that a `construct` integer can hold."""
    code, size = _format_codes(integer), 1 << 8 * integer.sizeof()
    if code.lower() not in ("b", "h", "l", "q"):
        raise BadValueError(f"expected one integer, found {integer!r}")
    if code.islower():
        return range(-size // 2, size // 2)
    return range(size)


def c_type_of(layout: Layout) -> str:
    """Such as "uint32" or "int64[8]"."""
    codes = _format_codes(layout)
    integer = f"{'u' * codes.isupper()}int{8 * layout.sizeof() // len(codes)}"
    return integer if len(codes) == 1 else f"{integer}[{len(codes)}]"


class Span(NamedTuple):
    """A range of bytes."""

    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


class _HasOffset(Protocol):
    @property
    def offset(self) -> int: ...


class _Declared(property, Generic[V]):
    """A value that a record type declares. On a record it is the value. On the class it is this description."""

    name: str
    owner: type[Any]

    def __set_name__(self, owner: type[Any], name: str) -> None:
        self.owner, self.name = owner, name

    if TYPE_CHECKING:

        @overload  # type: ignore[override, unused-ignore]
        def __get__(self, record: _HasOffset, owner: type | None = None) -> V: ...  # type: ignore[overload-overlap, unused-ignore]
        @overload
        def __get__(self, record: object, owner: type | None = None) -> Self: ...
        def __get__(self, record: object, owner: type | None = None) -> Any: ...


class Field(_Declared[int]):
    """An integer in a fixed-size record."""

    start: int  # from the start of the record
    position: int  # in the record's tuple

    def __init__(self, layout: Layout, notation: Number = NUMBER, default: int = 0, *, upstream: str = "") -> None:
        self.layout = layout
        self.upstream = upstream  # Huawei's name for the member or, where it has none, for the enum
        self.notation = notation
        self.default = default
        self.codec = codec_for(layout)
        self.bounds = bounds_of(layout)
        self.word = self  # the stored integer that holds this field

    def install_getter(self) -> None:
        """Make this a working property.

        That must wait until the whole class is declared, because only then is the field's position known. A whole
        word gets `itemgetter`, so that reading it runs no Python code.
        """
        stored = itemgetter(self.word.position)
        if self.notation is FLAG:
            super().__init__(lambda record: FLAG.name(self.extract(stored(record))))
        elif self.word is self:
            super().__init__(stored)
        else:
            super().__init__(lambda record: self.extract(stored(record)))

    def extract(self, word: int) -> int:
        """This field's value in the stored word."""
        return word

    def insert(self, word: int, value: int) -> int:
        """The stored word, with this field set to `value`."""
        return value

    def read(self, value: object) -> int:
        """The number that a person or a JSON file means by `value`."""
        return self.notation.read_within(value, self.bounds)

    def span(self, record: _HasOffset) -> Span:
        """Where the word that holds this field is in the blob."""
        return Span(record.offset + self.word.start, self.codec.size)


class Bits(Field):
    """The adjacent bits `mask` of another field."""

    def __init__(self, word: Field, mask: int, notation: Number = NUMBER, *, upstream: str = "") -> None:
        super().__init__(word.layout, notation, upstream=upstream)
        self.word = word
        self.mask = mask
        lowest_bit = mask & -mask
        self._shift = lowest_bit.bit_length() - 1
        self.bounds = range((mask >> self._shift) + 1)

    def extract(self, word: int) -> int:
        return (word & self.mask) >> self._shift

    def insert(self, word: int, value: int) -> int:
        return word & ~self.mask | value << self._shift


class OtherBits(Bits):
    """The bits of a word that have no name. They keep their places, so they are not shifted."""

    def __init__(self, *named: Bits) -> None:
        word = named[0].word
        all_bits = word.bounds.stop - 1
        super().__init__(word, all_bits - sum(bits.mask for bits in named), HEX)
        self._shift = 0
        self.bounds = word.bounds

    def read(self, value: object) -> int:
        bits = super().read(value)
        if bits & ~self.mask:
            raise BadValueError(f"the bits {bits & ~self.mask:#x} belong to other keys")
        return bits


class Payload(_Declared[V]):
    """The one value of a record whose length varies."""

    def __init__(self, layout: Layout, unit: int) -> None:
        super().__init__(itemgetter(FIRST_VALUE))
        self.layout = layout
        self.unit = unit  # the payload's length is a multiple of this

    def decode(self, data: bytes, start: int, end: int) -> V:
        raise NotImplementedError

    def read(self, value: object) -> bytes:
        """The payload that a person means by `value`."""
        raise BadValueError("this is not one value: edit each tensor by its side and position")


class Raw(Payload[bytes]):
    """Any bytes."""

    def __init__(self) -> None:
        super().__init__(cs.GreedyBytes, unit=1)

    def decode(self, data: bytes, start: int, end: int) -> bytes:
        return data[start:end]

    def read(self, value: object) -> bytes:
        if isinstance(value, bytes):
            return value
        try:
            return bytes.fromhex(read_text(value))
        except ValueError:
            raise BadValueError(f"expected hex digits, found {value!r:.60}") from None


class Text(Raw):
    """Bytes that are meant as text. Nothing makes them UTF-8, so they stay bytes."""

    def read(self, value: object) -> bytes:
        if isinstance(value, bytes):
            return value
        if not isinstance(value, str):
            raise BadValueError(f"expected a name, found {value!r:.60}")
        return value.encode(errors="surrogateescape")


class Integers(Payload[tuple[int, ...]]):
    """Any number of integers of one type."""

    def __init__(self, integer: Layout) -> None:
        self._codec = codec_for(integer)
        self.bounds = bounds_of(integer)
        super().__init__(cs.GreedyRange(integer), self._codec.size)

    def decode(self, data: bytes, start: int, end: int) -> tuple[int, ...]:
        return tuple([number for (number,) in self._codec.iter_unpack(data[start:end])])

    def encode(self, numbers: Iterable[int]) -> bytes:
        return b"".join(map(self._codec.pack, numbers))

    def read(self, value: object) -> bytes:
        return self.encode(NUMBER.read_within(number, self.bounds) for number in _items_of(value))


def _items_of(value: object) -> Iterable[object]:
    if isinstance(value, str):
        if value.strip():
            return list_items(value)
        return []
    if isinstance(value, Iterable):
        return in_order(value, "a list of numbers")
    return [value]
