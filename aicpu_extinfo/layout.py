"""How a record is declared. `construct` states the layout, and the fast `struct` codec is derived from it."""

from __future__ import annotations

import builtins
import struct
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, overload

import construct as cs

from .errors import BadValueError
from .notation import FLAG, HEX, NUMBER, Number

if TYPE_CHECKING:
    Layout = cs.Construct[Any, Any]

HEADER = cs.Struct("type" / cs.Int32sl, "length" / cs.Int32ul)


def codec_for(*layouts: Layout) -> struct.Struct:
    """The codec that reads fixed-size `layouts`, one after another, as one flat tuple."""
    return struct.Struct("<" + "".join(map(_format_codes, layouts)))


def _format_codes(layout: Any) -> str:
    if isinstance(layout, cs.FormatField):
        return layout.fmtstr.removeprefix("<")
    if isinstance(layout, cs.Struct):
        return "".join(map(_format_codes, layout.subcons))
    inner = _format_codes(layout.subcon)  # of a named field, or of an array
    return inner * int(layout.sizeof() // layout.subcon.sizeof())


def bounds_of(integer: Layout) -> range:
    size = 1 << 8 * integer.sizeof()
    return range(-size // 2, size // 2) if _format_codes(integer).islower() else range(size)


HEADER_CODEC = codec_for(HEADER)
HEADER_SIZE = HEADER_CODEC.size
WRAPPING_LENGTH = 2**32 - HEADER_SIZE  # brings the device's 32-bit offset back to the same record


def frame(record_type: int, payload: bytes) -> bytes:
    """A whole record: the header, then the payload."""
    return HEADER_CODEC.pack(record_type, len(payload)) + payload


class Span(NamedTuple):
    """A byte range."""

    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


class Field(property):
    """An integer in a fixed-size record. On an instance it is the value; on the class, this description of it."""

    name: str
    owner: type[FixedRecord]
    start: int  # from the start of the record
    position: int  # in the record's tuple

    def __init__(self, layout: Layout, notation: Number = NUMBER, default: int = 0) -> None:
        self.layout = layout
        self.notation = notation
        self.default = default
        self.codec = codec_for(layout)
        self.bounds = bounds_of(layout)
        self.word = self

    def __set_name__(self, owner: type[FixedRecord], name: str) -> None:
        self.owner, self.name = owner, name

    if TYPE_CHECKING:

        @overload
        def __get__(self, record: None, owner: type | None = None) -> Field: ...
        @overload
        def __get__(self, record: Record, owner: type | None = None) -> int: ...
        def __get__(self, record: Record | None, owner: type | None = None) -> Field | int: ...

    def bind(self) -> None:
        stored = itemgetter(self.word.position)
        if self.notation is FLAG:
            super().__init__(lambda record: FLAG.name(self.extract(stored(record))))
        else:
            super().__init__(stored if self.word is self else lambda record: self.extract(stored(record)))

    def extract(self, word: int) -> int:
        return word

    def insert(self, word: int, value: int) -> int:
        return value

    def read(self, value: object) -> int:
        """The number that a person or a JSON file means by `value`."""
        return self.notation.read_within(value, self.bounds)

    def span(self, record: Record) -> Span:
        return Span(record.offset + self.word.start, self.codec.size)


class Bits(Field):
    """The adjacent bits `mask` of another field."""

    def __init__(self, word: Field, mask: int, notation: Number = NUMBER) -> None:
        super().__init__(word.layout, notation)
        self.word = word
        self.mask = mask
        self._shift = (mask & -mask).bit_length() - 1
        self.bounds = range((mask >> self._shift) + 1)

    def extract(self, word: int) -> int:
        return (word & self.mask) >> self._shift

    def insert(self, word: int, value: int) -> int:
        return word & ~self.mask | value << self._shift


class OtherBits(Bits):
    """What the named bits of a word leave over, kept in place."""

    def __init__(self, *named: Bits) -> None:
        word = named[0].word
        super().__init__(word, word.bounds.stop - 1 - sum(bits.mask for bits in named), HEX)
        self._shift = 0
        self.bounds = word.bounds

    def read(self, value: object) -> int:
        bits = super().read(value)
        if bits & ~self.mask:
            raise BadValueError(f"the bits {bits & ~self.mask:#x} belong to other keys")
        return bits


class _Slotted(type):
    """Gives every record class empty `__slots__`, which keeps its instances small and immutable."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **declaration: Any) -> _Slotted:
        return super().__new__(cls, name, bases, {"__slots__": (), **body}, **declaration)


RECORD_TYPES: dict[int, type[Record]] = {}
type_of: Callable[[Record], int] = itemgetter(1)


class Record(tuple[Any, ...], metaclass=_Slotted):
    """One record, as the tuple (offset, type, length, values...): no immutable value is quicker to make.

    A subclass that gives `type`, `kind` and `checked_by` (the runtimes that check its length) declares a record type.
    """

    TYPE: ClassVar[int]
    KIND: ClassVar[str]
    CHECKED_BY: ClassVar[tuple[str, ...]]
    LAYOUT: ClassVar[Layout] = cs.GreedyBytes
    UNIT: ClassVar[int] = 1  # the payload's length is a multiple of this
    REPEATS: ClassVar[bool] = True

    if TYPE_CHECKING:

        @property
        def offset(self) -> int: ...
        @property
        def type(self) -> int: ...
        @property
        def length(self) -> int: ...
    else:
        offset, type, length = (property(itemgetter(position)) for position in range(3))

    def __init_subclass__(cls, type: int | None = None, kind: str = "", checked_by: Iterable[str] = ()) -> None:
        if type is not None:
            cls.TYPE, cls.KIND, cls.CHECKED_BY = type, kind, tuple(checked_by)
            RECORD_TYPES[type] = cls

    @property
    def kind(self) -> str:
        """The name of the record's type, or its number if it has none."""
        return kind_of(self.type)

    @property
    def size(self) -> int:
        """The length with the header."""
        return HEADER_SIZE + self.length

    @classmethod
    def can_have(cls, length: int) -> bool:
        return length % cls.UNIT == 0 if cls.REPEATS else length == cls.UNIT

    @classmethod
    def decode(cls, data: bytes, offset: int, record_type: int, length: int) -> Record:
        """The record at `offset`. The caller has checked that the length fits the data and the type."""
        start = offset + HEADER_SIZE
        return tuple.__new__(cls, (offset, record_type, length, cls._decode_payload(data[start : start + length])))

    @staticmethod
    def _decode_payload(payload: bytes) -> object:
        return payload

    def values(self) -> dict[str, Any]:
        """The payload, by name."""
        raise NotImplementedError

    def __repr__(self) -> str:
        values = "".join(f", {name}={value!r}" for name, value in self.values().items())
        return f"{builtins.type(self).__name__}(offset={self.offset}{values})"


class FixedRecord(Record):
    """A record whose payload is its `Field`s, packed in the order of declaration."""

    REPEATS = False
    WORDS: ClassVar[tuple[Field, ...]]  # as stored
    FIELDS: ClassVar[tuple[Field, ...]]  # as shown: a word that has named bits gives way to them
    ENUMS: ClassVar[tuple[Field, ...]]  # the words that can hold more values than are defined
    CODEC: ClassVar[struct.Struct]  # the header and the payload

    def __init_subclass__(cls, **declaration: Any) -> None:
        super().__init_subclass__(**declaration)
        fields = [field for field in vars(cls).values() if isinstance(field, Field)]
        split = [field.word for field in fields if field.word is not field]
        cls.WORDS = tuple(field for field in fields if field.word is field)
        cls.FIELDS = tuple(field for field in fields if field not in split)
        cls.ENUMS = tuple(word for word in cls.WORDS if word.notation.names)
        cls.LAYOUT = cs.Struct(*(word.name / word.layout for word in cls.WORDS))
        cls.CODEC = codec_for(HEADER, cls.LAYOUT)
        cls.UNIT = cls.CODEC.size - HEADER_SIZE
        start = HEADER_SIZE
        for position, word in enumerate(cls.WORDS, 3):
            word.start, word.position = start, position
            start += word.codec.size
        for field in fields:
            field.bind()

    @classmethod
    def decode(cls, data: bytes, offset: int, record_type: int, length: int) -> Record:
        return tuple.__new__(cls, (offset, *cls.CODEC.unpack_from(data, offset)))

    @classmethod
    def encode(cls, **values: object) -> bytes:
        """A whole record. Fields that `values` leaves out get their defaults."""
        words = {word: word.default for word in cls.WORDS}
        for name, value in values.items():
            field: Field = getattr(cls, name)
            words[field.word] = field.insert(words[field.word], field.read(value))
        return cls.CODEC.pack(cls.TYPE, cls.UNIT, *words.values())

    def values(self) -> dict[str, int]:
        return {field.name: getattr(self, field.name) for field in self.FIELDS}


def kind_of(record_type: int) -> str:
    return RECORD_TYPES[record_type].KIND if record_type in RECORD_TYPES else f"type {record_type}"
