"""The format for people to look up, under our names and Huawei's. All of it is read from the declarations."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import construct as cs

from ..layout.fields import Bits, Field, c_type_of
from ..layout.record import HEADER, HEADER_SIZE, HEADER_UPSTREAM, RECORD_TYPES, FixedRecord, Record, VariableRecord
from ..phrases import count, folded, listing
from ..tensor import ENTRY, ENTRY_UPSTREAM
from .dtypes import GE, NUMBERINGS
from .launch import PARAM_HEAD
from .producers import PRODUCERS, Producer


class FieldLayout(NamedTuple):
    """Where one field is. Some bits of a word have the word's offset and size, and their mask as `type`."""

    offset: int
    size: int
    type: str
    name: str
    upstream: str


class EnumValue(NamedTuple):
    """One named value of a field."""

    field: str
    number: int
    name: str
    upstream: str


class Definition(NamedTuple):
    """A record type, a struct or a dtype."""

    name: str
    upstream: Sequence[str]
    description: str
    fields: Sequence[FieldLayout] = ()
    values: Sequence[EnumValue] = ()
    record_type: int | None = None
    written_by: Sequence[str] = ()  # producers
    written_for_some_ops_by: Sequence[str] = ()
    checked_by: Sequence[str] = ()  # the runtimes that check its length

    @property
    def inner_names(self) -> list[str]:
        """Those of its fields and values, ours and Huawei's."""
        parts: list[FieldLayout | EnumValue] = [*self.fields, *self.values]
        return [name for each in parts for name in (each.name, each.upstream) if name]


def definitions() -> list[Definition]:
    """All of them."""
    header = Definition(
        "record_header",
        HEADER_UPSTREAM,
        "What every record begins with. The payload (infoMsg) follows, and then the next record, with no padding. "
        "The length counts only the payload. Every producer writes the header, and every runtime reads it.",
        list(_fields_of(HEADER)),
        [EnumValue("type", each.TYPE, each.KIND, "".join(each.UPSTREAM[:1])) for each in RECORD_TYPES.values()],
    )
    entry = Definition(
        "tensor_entry",
        ENTRY_UPSTREAM,
        f"One tensor of input_shape or output_shape, in {ENTRY.sizeof()} bytes. The slots hold the dims and then, "
        "below rank 8, the end marker INT64_MIN. Every producer writes entries. The runtimes check only how many "
        "there are.",
        list(_fields_of(ENTRY)),
    )
    param_head = Definition(
        "param_head",
        ["AicpuParamHead"],
        f"The first {PARAM_HEAD.sizeof()} bytes of the arguments of a native kernel. It is not part of a blob: "
        "it tells the kernel where its blob is. The address is in device memory, and the loader writes it. A "
        "TensorFlow kernel gets the same two values as extInfoLen and extInfoAddr, at the end of STR_FWK_OP_KERNEL.",
        list(_fields_of(PARAM_HEAD)),
    )
    return [header, *map(_of_record, RECORD_TYPES.values()), entry, param_head, *map(_of_dtype, GE.words)]


def definitions_named(name: str) -> list[Definition]:
    """Those with this name, or else those with such a field or value. Letter case and underscores do not count.

    A name may be given as C++ has it: `aicpu::FWKAdapter::ExtInfo`, `SessionInfo.sessFlag` or `info->infoLen`.
    """
    parts = list(map(folded, re.split(r"::|->|\.", name)))
    known = definitions()
    named = [each for each in known if any(folded(own) in parts for own in (each.name, *each.upstream))]
    return named or [each for each in known if parts[-1] in map(folded, each.inner_names)]


def _fields_of(struct: Any) -> Iterator[FieldLayout]:
    offset = 0
    for member in struct.subcons:
        yield FieldLayout(offset, member.sizeof(), c_type_of(member), member.name, member.docs)
        offset += member.sizeof()


def _of_record(declared: type[Record]) -> Definition:
    fields = declared.FIELDS if issubclass(declared, FixedRecord) else ()
    summary = f"{declared.__doc__} It is record type {declared.TYPE}, and its payload has {_size_of(declared)}."
    return Definition(
        declared.KIND,
        declared.UPSTREAM,
        " ".join(summary.split()),
        [*_fields_of(_struct_of(declared)), *(_of_bits(each) for each in fields if isinstance(each, Bits))],
        list(_values_of(fields)),
        declared.TYPE,
        _producers(lambda producer: declared.TYPE in producer.required),
        _producers(lambda producer: declared.TYPE in producer.optional),
        declared.CHECKED_BY,
    )


def _size_of(declared: type[Record]) -> str:
    size = count(declared.UNIT, "byte")
    if declared.REPEATS:
        return f"any number of elements of {size}"
    return size


def _struct_of(declared: type[Record]) -> Any:
    """The payload of a fixed size, or one element of any other payload."""
    if not issubclass(declared, VariableRecord):
        return declared.LAYOUT
    element = getattr(declared.LAYOUT, "subcon", cs.Int8ul)  # text is a list of bytes
    if element is ENTRY:
        return ENTRY
    return cs.Struct(declared.PAYLOAD.name / element)


def _values_of(fields: Sequence[Field]) -> Iterator[EnumValue]:
    for field in fields:
        for number, name, upstream in field.notation.enumerators():
            yield EnumValue(field.name, number, name, upstream)


def _producers(is_meant: Callable[[Producer], bool]) -> list[str]:
    return [name for name, producer in PRODUCERS.items() if is_meant(producer)]


def _of_bits(bits: Bits) -> FieldLayout:
    return FieldLayout(bits.word.start - HEADER_SIZE, bits.codec.size, f"mask {bits.mask:#x}", bits.name, bits.upstream)


def _of_dtype(name: str) -> Definition:
    words = [f"{each.words[name]} in the {each.name} numbering" for each in NUMBERINGS.values() if name in each.words]
    return Definition(name, [GE.dtypes[GE.words[name]].ge_name], f"A dtype. It is stored as {listing(words)}.")
