"""A blob in its context. Every view, rule, edit and comparison starts from this one value."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..arguments import DTypeChoice
from ..blob import Blob, Bytes, shape_type_in
from ..errors import UnreadableError
from ..files.kinds import MODEL_MAGICS
from ..layout.record import HEADER_SIZE, Record
from ..records import SHAPE_RECORDS, ShapeRecord
from ..tensor import Side, Tensor
from .dtypes import GE_UNFILLED, TF, Numbering
from .op import UNKNOWN_OP, Op, TaskLike
from .producers import Producer, guess_numbering, guess_producer, lacks_shape
from .tensors import TensorInfo

DTypes = DTypeChoice | Numbering


class Slice(NamedTuple):
    """The records of one FFTS+ thread, or of a whole ordinary blob. Each slice has its own shape type."""

    records: tuple[Record, ...]
    shape_type: int | None
    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]


class Item:
    """A blob with its slices, its dtype numbering, its op and its origin. `read` makes these."""

    __slots__ = ("_blob", "_dtypes", "_numbering", "_op", "_slices", "_source", "_task", "_tensors")

    def __init__(
        self,
        blob: Blob | Bytes,
        dtypes: DTypes = "auto",
        op: Op = UNKNOWN_OP,
        source: str | None = None,
        task: TaskLike | None = None,
    ) -> None:
        self._blob = blob if isinstance(blob, Blob) else as_blob(blob)
        self._dtypes, self._op, self._source, self._task = dtypes, op, source, task
        if task:
            dtypes = _dtypes_in(task, dtypes)
        self._numbering = guess_numbering(self._blob, dtypes)
        self._slices: tuple[Slice, ...] = ()
        self._tensors: dict[int, tuple[TensorInfo, ...]] = {}

    @property
    def blob(self) -> Blob:
        """The bytes and their records."""
        return self._blob

    @property
    def dtypes(self) -> DTypes:
        """The numbering that was asked for, which may be "auto"."""
        return self._dtypes

    @property
    def numbering(self) -> Numbering:
        """How the dtype words are read."""
        return self._numbering

    @property
    def producer(self) -> Producer | None:
        """Who writes records in this order."""
        return guess_producer(self._blob)

    @property
    def op(self) -> Op:
        """What is known about the op. In a model it comes from the graph."""
        return self._op

    @property
    def op_name(self) -> str | None:
        """The op's name in the graph, or else in the blob."""
        if self._op.node:
            return self._op.node.name
        return self._blob.op_name

    @property
    def source(self) -> str | None:
        """The file that the blob was read from."""
        return self._source

    @property
    def task(self) -> TaskLike | None:
        """The task that holds the blob, if it is in a model."""
        return self._task

    @property
    def offset(self) -> int:
        """Where the blob starts in its file. Offsets of records and tensors count from there."""
        if self._task:
            return self._task.offset
        return 0

    @property
    def title(self) -> str:
        """The op and its task in a model, or else the file."""
        if self._task:
            return self._task.title
        return self._source or "the blob"

    @property
    def slices(self) -> tuple[Slice, ...]:
        """One for each FFTS+ thread. An ordinary blob has one."""
        self._read_slices()
        return self._slices

    @property
    def inputs(self) -> tuple[TensorInfo, ...]:
        """The inputs of the first slice."""
        return self.slices[0].inputs

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        """The outputs of the first slice."""
        return self.slices[0].outputs

    def tensors_of(self, record: ShapeRecord) -> tuple[TensorInfo, ...]:
        """The tensors of any one shape record of this blob."""
        self._read_slices()
        return self._tensors[record.offset]

    def all_tensors(self) -> Iterator[TensorInfo]:
        """The tensors of every shape record, in order."""
        for record in self._blob.records:
            if isinstance(record, ShapeRecord):
                yield from self.tensors_of(record)

    def cut_off_tensors(self) -> tuple[TensorInfo, ...]:
        """The whole entries that are left of a last shape record which is cut off."""
        record_type, length = self._blob.overrun or (None, 0)
        for declared in SHAPE_RECORDS.values():
            if record_type == declared.TYPE and declared.can_have(length):
                start, size = self._blob.tail.offset + HEADER_SIZE, self._blob.tail.size - HEADER_SIZE
                entries = declared.PAYLOAD.decode(bytes(self._blob), start, start + size - size % Tensor.size)
                return self._with_meaning(declared.SIDE, entries, self.slices[-1].shape_type, self.producer)
        return ()

    def with_blob(self, blob: Blob) -> "Item":
        """Other bytes in the same context, such as the result of an edit."""
        return Item(blob, self._numbering, self._op, self._source, self._task)

    def reread(self, blob: Blob) -> "Item":
        """As `with_blob`, but a guessed numbering is guessed again, since a repair shows more of the records."""
        return Item(blob, self._dtypes, self._op, self._source, self._task)

    def _read_slices(self) -> None:
        """Done when first asked for, since checking a valid blob does not need it."""
        if not self._slices:
            producer = None if self._task else self.producer  # in a model it is GE, whatever the order of the records
            self._slices = tuple(self._read_slice(records, producer) for records in self._blob.slices)

    def _read_slice(self, records: tuple[Record, ...], producer: Producer | None) -> Slice:
        shape_type = shape_type_in(records)
        if shape_type is None:
            shape_type = self._op.shape_type
        firsts: dict[Side, tuple[TensorInfo, ...]] = {}
        for record in records:
            if isinstance(record, ShapeRecord):
                self._tensors[record.offset] = self._with_meaning(record.SIDE, record.tensors, shape_type, producer)
                firsts.setdefault(record.SIDE, self._tensors[record.offset])
        return Slice(records, shape_type, firsts.get("input", ()), firsts.get("output", ()))

    def _with_meaning(
        self, side: Side, entries: Sequence[Tensor], shape_type: int | None, producer: Producer | None
    ) -> tuple[TensorInfo, ...]:
        node, infos = self._op.node, []
        for position, entry in enumerate(entries):
            is_computed = lacks_shape(producer, entry, side, shape_type)
            in_graph = node and node.tensor_for(side, position)
            infos.append(TensorInfo(side, position, entry, self._numbering, is_computed, in_graph))
        return tuple(infos)

    def __bytes__(self) -> bytes:
        return self._blob.to_bytes()

    def __repr__(self) -> str:
        return f"<Item {self.title}: {len(self._blob)} bytes, dtypes {self._numbering.name}>"


def _dtypes_in(task: TaskLike, choice: DTypes) -> DTypes:
    """The task tells the producer more surely than the order of the records does."""
    if task.family == "tf" and choice == "auto":
        return TF
    if task.family != "tf" and choice in ("auto", "ge"):
        return GE_UNFILLED
    return choice


BlobLike = Item | Blob | Bytes


def as_blob(data: BlobLike) -> Blob:
    """The blob in any of the forms that our functions take."""
    if isinstance(data, Bytes):
        if bytes(data[:128]).startswith(MODEL_MAGICS):
            raise UnreadableError("this is a model, not a blob: `read` gives the blobs in it", 0)
    elif isinstance(data, Blob):
        return data
    elif isinstance(data, Item):
        return data.blob
    return Blob(data)


def as_item(data: BlobLike, dtypes: DTypes = "auto", op: Op = UNKNOWN_OP) -> Item:
    """`data` in its context. `dtypes` and `op` take the place of what an item already knows."""
    if not isinstance(data, Item):
        return Item(data, dtypes, op)
    if dtypes == "auto" and op is UNKNOWN_OP:
        return data
    if dtypes == "auto":
        dtypes = data.dtypes
    return Item(data.blob, dtypes, data.op.overlaid(op), data.source, data.task)


def producer_of(blob: BlobLike) -> Producer | None:
    """The producer whose record order this is. None if it fits none, or several that number dtypes differently."""
    return guess_producer(as_blob(blob))


def numbering_of(blob: BlobLike, choice: DTypes = "auto") -> Numbering:
    """The numbering that `choice` names. For "auto" it is the producer's."""
    return as_item(blob, choice).numbering
