"""Who writes blobs, in what record order, and so what the dtype words mean."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ..arguments import DTYPE_CHOICES, DTypeChoice, one_of
from ..blob import Blob
from ..layout.record import Record, type_of
from ..records import Bitmap, OpName, SessionInfo, ShapeRecord, TopicType, default_record
from ..tensor import END_SLOTS, SPACE_SLOTS, ZERO_SLOTS, Shape, Side, Tensor
from . import dtypes
from .dtypes import Numbering
from .tensors import is_computed_side

ProducerName = Literal["ge-cpu", "ge-tf", "aclnn", "aclnn-tf", "mindspore-early", "mindspore"]


class Producer(NamedTuple):
    """A program that writes blobs."""

    name: ProducerName
    order: tuple[int, ...]  # record types
    optional: tuple[int, ...]
    numbering: Numbering
    blank_slots: Shape = ZERO_SLOTS
    first_session: bytes = SessionInfo.encode()
    is_compiler: bool = False  # GE's engines slice blobs, and leave outputs blank under DEPEND_COMPUTE
    blank_output_slots: Shape | None = None  # where they differ from those of inputs

    @property
    def required(self) -> tuple[int, ...]:
        return tuple(record_type for record_type in self.order if record_type not in self.optional)

    def slots_for(self, side: Side) -> Shape:
        """What it writes the dims on top of."""
        return (side == "output" and self.blank_output_slots) or self.blank_slots

    def leaves_blank(self, side: Side, shape_type: int | None) -> bool:
        return self.is_compiler and is_computed_side(side, shape_type)

    def default_record(self, record_type: int) -> bytes:
        if record_type == SessionInfo.TYPE:
            return self.first_session
        return default_record(record_type)


PRODUCERS: dict[ProducerName, Producer] = {
    producer.name: producer
    for producer in (
        Producer("ge-cpu", (0, 6, 7, 1, 2, 8, 9, 10, 5, 11), (8, 9, 10, 11), dtypes.GE_UNFILLED, is_compiler=True),
        Producer("ge-tf", (4, 0, 6, 7, 1, 2, 8, 9, 10, 3), (8, 9, 10, 3), dtypes.TF, is_compiler=True),
        Producer("aclnn", (4, 0, 6, 1, 2, 5), (), dtypes.GE, SPACE_SLOTS, SessionInfo.encode(kernel_id=10000, flag=1)),
        Producer("aclnn-tf", (4, 0, 6, 1, 2), (), dtypes.TF, SPACE_SLOTS),
        Producer("mindspore-early", (0, 1, 2), (), dtypes.MINDSPORE),
        Producer("mindspore", (0, 6, 1, 2, 5, 8), (8,), dtypes.MINDSPORE, blank_output_slots=END_SLOTS),
    )
}
COMMON_ORDER = (4, 0, 6, 7, 1, 2, 8, 9, 10, 5, 11, 3)  # for a record that the blob's producer never writes

# Two producers that begin with the same record differ in whether they write one of these.
_TELLING = frozenset({OpName.TYPE, TopicType.TYPE, SessionInfo.TYPE})
_REQUIRED = frozenset(record_type for producer in PRODUCERS.values() for record_type in producer.required)
_ADDED_LATER = (Bitmap.TYPE, TopicType.TYPE)  # older GE releases wrote the same order without these
_USUAL_RECORDS = 64  # longer lists of types are not worth the memory of a cache


def producer_named(name: str) -> Producer:
    return PRODUCERS[one_of("producers", name, PRODUCERS)]


def guess_producer(blob: Blob) -> Producer | None:
    types = tuple(map(type_of, blob.records))
    is_cut_off = blob.is_faulty and blob.tail.size > 0 and not blob.is_padded
    if is_cut_off and blob.overrun:
        cut_off_type, _ = blob.overrun
        types += (cut_off_type,)
    if len(types) <= _USUAL_RECORDS:
        return _remembered(types, is_cut_off)
    return _producer_with(types, is_cut_off)


def lacks_shape(producer: Producer | None, entry: Tensor, side: Side, shape_type: int | None) -> bool:
    """Whether this is an output under DEPEND_COMPUTE whose slots say nothing.

    MindSpore writes the shape that it knew when it built the graph. An older GE blob has the same order of records,
    but leaves the slots at zero.
    """
    if not is_computed_side(side, shape_type):
        return False
    return producer is None or producer.numbering is not dtypes.MINDSPORE or entry.slots == ZERO_SLOTS


def _producer_with(types: tuple[int, ...], is_cut_off: bool) -> Producer | None:
    if not types or types[0] not in _REQUIRED:
        return None
    types = tuple(filter(_REQUIRED.__contains__, dict.fromkeys(types)))
    fitting = [producer for producer in PRODUCERS.values() if _fits(producer, types, is_cut_off)]
    if len({producer.numbering for producer in fitting}) == 1:
        return fitting[0]
    return None


_remembered = lru_cache(maxsize=256)(_producer_with)


def _fits(producer: Producer, types: tuple[int, ...], is_cut_off: bool) -> bool:
    required = producer.required
    if types[0] != required[0] or types != tuple(filter(types.__contains__, required)):
        return False
    if is_cut_off:  # what would have followed is unknown: aclnn without its last record looks like aclnn-tf
        required = required[: required.index(types[-1])]
    if producer.numbering is dtypes.MINDSPORE:  # its older releases wrote no session_info
        return True
    return _TELLING.intersection(required) <= set(types)


@lru_cache(maxsize=256)
def next_types(types: tuple[int, ...]) -> Mapping[int, bool]:
    """What some producer writes right after records of these types. For each type: whether it always writes it."""
    expected: dict[int, bool] = {}
    for producer in PRODUCERS.values():
        for record_type in _rest_of_order(producer, types):
            is_required = record_type in producer.required and record_type not in _ADDED_LATER
            expected[record_type] = is_required or expected.get(record_type, False)
            if is_required:
                break
    return expected


def _rest_of_order(producer: Producer, types: tuple[int, ...]) -> tuple[int, ...]:
    """Empty unless the producer's blobs begin with `types`. A later release may add optional records at any place."""
    known = [each for each in types if each in producer.order or each in _REQUIRED]
    if known[-1] not in producer.order:
        return ()
    length = producer.order.index(known[-1]) + 1
    may_be_absent = (*producer.optional, *_ADDED_LATER)
    if known != [each for each in producer.order[:length] if each in known or each not in may_be_absent]:
        return ()
    return producer.order[length:]


def guess_numbering(blob: Blob, choice: DTypeChoice | Numbering = "auto") -> Numbering:
    if isinstance(choice, Numbering):
        return choice
    producer = guess_producer(blob)
    guessed = producer.numbering if producer else dtypes.NONE
    if guessed is dtypes.MINDSPORE and not _any_dtype_word(blob.records):
        guessed = dtypes.MINDSPORE_UNFILLED  # older GE blobs have MindSpore's order
    if choice == "auto":
        return guessed
    choice = one_of("numberings", choice, DTYPE_CHOICES)
    if choice == "ge" and guessed in dtypes.UNFILLED:
        return dtypes.GE_UNFILLED
    return dtypes.NUMBERINGS.get(choice, guessed)


def _any_dtype_word(records: Sequence[Record]) -> bool:
    for record in records:
        if isinstance(record, ShapeRecord):
            for tensor in record.tensors:
                if tensor.dtype:
                    return True
    return False
