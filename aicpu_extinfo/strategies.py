"""Hypothesis strategies for blobs and their parts, derived from the record declarations.

They reach the corners often (rank 0 and 8, no tensors, the largest ids, lengths that wrap), and shrink towards a
blob with no tensors.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hypothesis import strategies as st

from .arguments import one_of
from .blob import Blob
from .editing.breaking import FAULTS, UNKNOWN_TYPES, broken, read_fault
from .layout.fields import Field, Integers, OtherBits
from .layout.record import (
    HEADER_CODEC,
    RECORD_TYPES,
    FixedRecord,
    Record,
    VariableRecord,
    frame,
)
from .meaning import dtypes
from .meaning.op import Op
from .meaning.producers import PRODUCERS, Producer, ProducerName, producer_named
from .records import (
    SHAPE_RECORDS,
    SHAPE_TYPES,
    IndexRecord,
    ShapeRecord,
    ShapeType,
)
from .rules.validator import Validator, errors_in
from .runtimes import DEVICE, GE, RUNTIMES, Runtime
from .tensor import DIMS, DTYPE_WORDS, END, ENTRY_CODEC, MAX_RANK, UNKNOWN_RANK, ZERO_SLOTS, Shape, Side, encode_tensor

__all__ = ["FAULTS", "Case", "any_blobs", "faulty_blobs", "records", "shapes", "sound_blobs", "tensors"]

MAX_TENSORS = 3  # on each side
_ENTRY = encode_tensor(0, (4, 8))


class Case(NamedTuple):
    """A blob and the op that it was made for. `rule` names the rule that it breaks, or is None if it is valid."""

    data: bytes
    inputs: int
    outputs: int
    shape_type: int
    producer: ProducerName
    rule: str | None = None

    @property
    def op(self) -> Op:
        """The op, for `validate`."""
        return Op(self.inputs, self.outputs, self.shape_type)

    def accepted_by(self, runtime: Runtime) -> bool:
        """That runtime's verdict on this blob and op. A case that breaks a rule may still be accepted."""
        return not errors_in(Validator([runtime]).check_as_parsed(self.data, self.op))


def _integers(bounds: range) -> st.SearchStrategy[int]:
    lowest, highest = bounds.start, bounds.stop - 1
    return st.one_of(st.integers(lowest, highest), st.sampled_from([highest, lowest]))


def _values(field: Field) -> st.SearchStrategy[int]:
    """What a producer might store in a field."""
    if isinstance(field, OtherBits):
        return st.just(0)
    return st.sampled_from(list(field.notation.names)) if field.notation.names else _integers(field.bounds)


@cache
def shapes() -> st.SearchStrategy[Shape]:
    """Valid shapes of rank 0 to 8, with empty and unknown dims, and the unknown rank."""
    # Choosing among whole sizes takes one draw for a dim, and their product cannot overflow.
    dims = st.sampled_from([1, 2, 3, 4, 8, 16, 32, 100, -1])
    ranks = st.sampled_from([0, 1, 2, MAX_RANK, *range(MAX_RANK + 1)])
    of_rank = [st.tuples(*[dims] * rank) for rank in range(MAX_RANK + 1)]
    unusual = st.sampled_from([(), UNKNOWN_RANK, (0,), (4, 0), (2**31 - 1,), (2**32, 2), (1,) * MAX_RANK])
    return st.one_of(ranks.flatmap(of_rank.__getitem__), unusual)


@cache
def tensors(producer: ProducerName | None = None, side: Side = "input") -> st.SearchStrategy[bytes]:
    """68-byte entries as `producer` writes them or, without one, with any values at all."""
    if producer is None:
        slots = st.one_of(st.integers(-3, 9), st.just(END), _integers(DIMS))
        return st.builds(ENTRY_CODEC.pack, st.integers(0, 30) | _integers(DTYPE_WORDS), *[slots] * MAX_RANK)
    return _entries(producer, side, shapes())


@cache
def _entries(producer: ProducerName, side: Side, of_shapes: st.SearchStrategy[Shape]) -> st.SearchStrategy[bytes]:
    maker = producer_named(producer)
    words = [0] if maker.numbering is dtypes.GE_UNFILLED else list(maker.numbering.dtypes)
    return st.tuples(st.sampled_from(words), of_shapes).map(lambda drawn: encode_tensor(*drawn, maker.slots_for(side)))


@cache
def records(declared: type[Record] | None = None) -> st.SearchStrategy[bytes]:
    """Well-formed records of one class, or of any known type, header included, with any values."""
    if declared is None:
        return st.one_of([records(each) for each in RECORD_TYPES.values()])
    if issubclass(declared, FixedRecord):
        return st.builds(declared.encode, **{word.name: _integers(word.bounds) for word in declared.WORDS})
    payloads = st.binary(max_size=24)
    if issubclass(declared, ShapeRecord):
        payloads = st.lists(tensors(), max_size=MAX_TENSORS).map(b"".join)
    elif issubclass(declared, VariableRecord) and isinstance(declared.PAYLOAD, Integers):
        payloads = st.lists(_integers(declared.PAYLOAD.bounds), max_size=MAX_TENSORS).map(declared.PAYLOAD.encode)
    return payloads.map(lambda payload: frame(declared.TYPE, payload))


@cache
def any_blobs() -> st.SearchStrategy[bytes]:
    """Records of any type, length and content, in any order, and sometimes a tail. Most get a finding."""
    odd = st.builds(frame, st.sampled_from(list(RECORD_TYPES)) | st.sampled_from(UNKNOWN_TYPES), st.binary(max_size=24))
    body = st.lists(st.one_of(records(), odd), max_size=8).map(b"".join)
    return st.builds(bytes.__add__, body, st.just(b"") | st.binary(max_size=16))


_COUNTS = st.integers(0, MAX_TENSORS)
_SHAPE_TYPES = st.sampled_from(list(SHAPE_TYPES.names))
_NAMES = st.sampled_from(["a", "Cast", "model/block_1/TopK", "模型/去重", "odd, name (1).x", "n" * 300]).map(str.encode)


@cache
def _valid_fixed(declared: type[FixedRecord]) -> st.SearchStrategy[bytes]:
    names = [field.name for field in declared.FIELDS]
    return st.tuples(*map(_values, declared.FIELDS)).map(
        lambda values: declared.encode(**dict(zip(names, values, strict=True)))
    )


def _valid_record(
    draw: st.DrawFn, declared: type[Record], producer: Producer, op: Op, of_shapes: st.SearchStrategy[Shape]
) -> bytes:
    if declared is ShapeType:
        return ShapeType.encode(value=op.shape_type)
    if issubclass(declared, FixedRecord):
        return draw(_valid_fixed(declared))
    if issubclass(declared, ShapeRecord):
        entry = _entries(producer.name, declared.SIDE, of_shapes)
        entries = [draw(entry) for _ in range(op.tensor_count(declared.SIDE) or 0)]
        if producer.leaves_blank(declared.SIDE, op.shape_type):
            entries = [encode_tensor(ENTRY_CODEC.unpack(each)[0], ZERO_SLOTS) for each in entries]
        return frame(declared.TYPE, b"".join(entries))
    if issubclass(declared, IndexRecord):
        tensor_count = op.tensor_count(declared.SIDE)
        return declared.encode(range(draw(st.integers(0, tensor_count - 1)), tensor_count)) if tensor_count else b""
    return frame(declared.TYPE, draw(_NAMES))


@st.composite
def _valid_blobs(
    draw: st.DrawFn,
    producers: st.SearchStrategy[Producer],
    of_shapes: st.SearchStrategy[Shape],
    least: int,
    may_slice: bool,
) -> Case:
    producer = draw(producers)
    inputs, outputs, shape_type = max(least, draw(_COUNTS)), max(least, draw(_COUNTS)), draw(_SHAPE_TYPES)
    op = Op(inputs, outputs, shape_type)
    types = [each for each in producer.order if each not in producer.optional or draw(st.booleans())]
    data = b"".join(_valid_record(draw, RECORD_TYPES[each], producer, op, of_shapes) for each in types)
    slices = draw(st.sampled_from([1, 1, 1, 2, 3])) if producer.is_compiler and may_slice else 1
    return Case(data * slices, inputs, outputs, shape_type, producer.name)


def _producers(name: ProducerName | None, runtime: Runtime | None = None) -> st.SearchStrategy[Producer]:
    if name is not None:
        return st.just(producer_named(name))
    producers = list(PRODUCERS.values())
    if runtime == DEVICE:  # TensorFlow's kernels have a parser of their own
        producers = [each for each in producers if each.numbering is not dtypes.TF]
    elif runtime is not None:
        producers = [each for each in producers if each.is_compiler]
    return st.sampled_from(producers)


_KNOWN_SHAPES = shapes().map(lambda shape: tuple(map(abs, shape)))


def sound_blobs(producer: ProducerName | None = None, *, runtime: Runtime | None = None) -> st.SearchStrategy[Case]:
    """Blobs as one producer, or any, writes them. None gets a finding for its op under any runtime.

    With `runtime`, only what that one is given. The device gets one slice at a time, and its dims are known by then.
    """
    if runtime is not None:
        runtime = one_of("runtimes", runtime, RUNTIMES)
    of_shapes = _KNOWN_SHAPES if runtime == DEVICE else shapes()
    return _valid_blobs(_producers(producer, runtime), of_shapes, least=0, may_slice=runtime in (None, GE))


@st.composite
def _faulty_blobs(draw: st.DrawFn, rules: st.SearchStrategy[str], valid: st.SearchStrategy[Case]) -> Case:
    rule, case = draw(rules), draw(valid)
    blob = broken(Blob(case.data), rule, lambda options: draw(st.sampled_from(options)))
    return case._replace(data=bytes(blob), rule=rule)


def _boundary_cases() -> Iterator[Case]:
    """For each check that a parser needs, a small blob that only this check rejects."""
    for declared in RECORD_TYPES.values():
        yield _ending_in(HEADER_CODEC.pack(declared.TYPE, declared.UNIT), declared, "payload-overrun")
        if declared.UNIT > 1:  # a name can have any length
            # One byte more would make a length of 17 look rounded up, which is the rule `misaligned`.
            for length in (declared.UNIT - 1, declared.UNIT + 2):
                yield _ending_in(frame(declared.TYPE, b"\1".ljust(length, b"\0")), declared, "record-length")
    for declared in SHAPE_RECORDS.values():
        for entries in (0, 2):
            yield _ending_in(frame(declared.TYPE, _ENTRY * entries), declared, "tensor-count")
    yield _ending_in(ShapeType.encode(value=2), ShapeType, "shape-type-mismatch")
    yield _ending_in(b"\n", None, "stray-bytes")
    yield Case(b"", 0, 0, 1, "mindspore-early", "empty-blob")


def _ending_in(ending: bytes, replaced: type[Record] | None, rule: str) -> Case:
    """A valid blob that has `ending` last, in place of one record. A read past that ending leaves the buffer too."""
    tensors = 0 if replaced is ShapeType else 1  # the device does not collect shapes that come before the shape type
    valid: dict[type[Record], bytes] = {ShapeType: ShapeType.encode()}
    valid |= {declared: frame(declared.TYPE, _ENTRY * tensors) for declared in SHAPE_RECORDS.values()}
    others = b"".join(record for declared, record in valid.items() if declared is not replaced)
    return Case(others + ending, tensors, tensors, 1, "mindspore-early", rule)


def faulty_blobs(rule: str | None = None, producer: ProducerName | None = None) -> st.SearchStrategy[Case]:
    """Blobs that break `rule`, or any of `FAULTS`, for their op. They may break other rules too."""
    rules = st.sampled_from(FAULTS) if rule is None else st.just(read_fault(rule))
    drawn = _faulty_blobs(rules, _valid_blobs(_producers(producer), shapes(), least=1, may_slice=False))
    if rule or producer:
        return drawn
    # Chance seldom gives one record one wrong length. So each such case is a branch of its own. Hypothesis never
    # repeats an example, so it tries each of these branches once, early on, and then turns to the drawn cases.
    return st.one_of(*map(st.just, _boundary_cases()), drawn)
