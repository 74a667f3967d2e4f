"""The header that every record has, and the two ways to declare a record type."""

from __future__ import annotations

import builtins
import struct
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar

import construct as cs

from ..runtimes import Runtime
from .fields import FIRST_VALUE, Field, Payload, codec_for

if TYPE_CHECKING:
    from .fields import Layout

# In `construct`, what follows a * is a field's documentation. Here that is Huawei's name for the field.
HEADER = cs.Struct("type" / (cs.Int32sl * "infoType"), "length" / (cs.Int32ul * "infoLen"))
HEADER_UPSTREAM = ("ExtInfo", "AicpuExtInfo", "infoMsg", "FWKTaskExtInfoType", "kExtInfoHeadSize")
HEADER_CODEC = codec_for(HEADER)
HEADER_SIZE = HEADER_CODEC.size
WRAPPING_LENGTH = 2**32 - HEADER_SIZE  # brings the device's 32-bit offset back to the same record

RECORD_TYPES: dict[int, type[Record]] = {}
type_of: Callable[[Record], int] = itemgetter(1)


def frame(record_type: int, payload: bytes) -> bytes:
    """A whole record: the header, then the payload."""
    return HEADER_CODEC.pack(record_type, len(payload)) + payload


def kind_of(record_type: int) -> str:
    """The name of a record type, or its number if it has none."""
    if record_type in RECORD_TYPES:
        return RECORD_TYPES[record_type].KIND
    return f"type {record_type}"


class _Slotted(type):
    """Gives every record class empty `__slots__`, which keeps its instances small and immutable."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **declaration: Any) -> _Slotted:
        return super().__new__(cls, name, bases, {"__slots__": (), **body}, **declaration)


class Record(tuple[Any, ...], metaclass=_Slotted):
    """One record, as the tuple (offset, type, length, values...). No other immutable value is as quick to make.

    A subclass declares a record type by giving `type`, `kind`, and `checked_by`: the runtimes that check its length.
    `upstream` has Huawei's names: that of the type's number, and then any others, such as the payload's struct.
    """

    TYPE: ClassVar[int]
    KIND: ClassVar[str]
    UPSTREAM: ClassVar[tuple[str, ...]]
    CHECKED_BY: ClassVar[tuple[Runtime, ...]]
    LAYOUT: ClassVar[Layout]  # of the payload
    UNIT: ClassVar[int]  # the payload's length, or with REPEATS the number that it is a multiple of
    REPEATS: ClassVar[bool]

    if TYPE_CHECKING:

        @property
        def offset(self) -> int: ...
        @property
        def type(self) -> int: ...
        @property
        def length(self) -> int: ...
    else:
        offset = property(itemgetter(0), doc="Where the header starts, counted from the start of the blob.")
        type = property(itemgetter(1), doc="The number of the record's type.")
        length = property(itemgetter(2), doc="The length of the payload.")

    def __init_subclass__(
        cls, type: int | None = None, kind: str = "", checked_by: Iterable[Runtime] = (), upstream: Iterable[str] = ()
    ) -> None:
        if type is not None:
            cls.TYPE, cls.KIND, cls.CHECKED_BY, cls.UPSTREAM = type, kind, tuple(checked_by), tuple(upstream)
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
        """Whether a record of this type can have a payload of this length."""
        if cls.REPEATS:
            return length % cls.UNIT == 0
        return length == cls.UNIT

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
    FIELDS: ClassVar[tuple[Field, ...]]  # as shown: named bits stand in place of their word
    ENUMS: ClassVar[tuple[Field, ...]]  # the words that can hold more values than are defined
    CODEC: ClassVar[struct.Struct]  # the header and the payload

    def __init_subclass__(cls, **declaration: Any) -> None:
        super().__init_subclass__(**declaration)
        fields = [field for field in vars(cls).values() if isinstance(field, Field)]
        words_with_bits = [field.word for field in fields if field.word is not field]
        cls.WORDS = tuple(field for field in fields if field.word is field)
        cls.FIELDS = tuple(field for field in fields if field not in words_with_bits)
        cls._lay_out_words()
        for field in fields:
            field.install_getter()

    @classmethod
    def _lay_out_words(cls) -> None:
        cls.ENUMS = tuple(word for word in cls.WORDS if word.notation.names)
        cls.LAYOUT = cs.Struct(*(word.name / (word.layout * word.upstream) for word in cls.WORDS))
        cls.CODEC = codec_for(HEADER, cls.LAYOUT)
        cls.UNIT = cls.CODEC.size - HEADER_SIZE
        start = HEADER_SIZE
        for position, word in enumerate(cls.WORDS, FIRST_VALUE):
            word.start, word.position = start, position
            start += word.codec.size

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

    @property
    def has_undefined_enum(self) -> bool:
        """Whether an enum or a flag has a value with no name."""
        return any(self[field.position] not in field.notation.names for field in self.ENUMS)


class VariableRecord(Record):
    """A record whose payload is one `Payload`: integers, text or tensors, of any length."""

    REPEATS = True
    PAYLOAD: ClassVar[Any]  # the Payload. A type checker would take it for a property of the class.

    def __init_subclass__(cls, **declaration: Any) -> None:
        super().__init_subclass__(**declaration)
        for payload in list(vars(cls).values()):
            if isinstance(payload, Payload):
                cls.PAYLOAD, cls.LAYOUT, cls.UNIT = payload, payload.layout, payload.unit

    def values(self) -> dict[str, Any]:
        return {type(self).PAYLOAD.name: self[FIRST_VALUE]}
