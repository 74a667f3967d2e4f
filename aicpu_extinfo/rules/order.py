"""Rules on which records are there, and in what order."""

from collections.abc import Iterator

from ..layout.record import RECORD_TYPES, kind_of
from ..phrases import count
from ..records import ALWAYS_WRITTEN, OpName, ShapeRecord, UnknownRecord
from ..runtimes import HOSTS
from .scope import Scope
from .table import Hit, Logged, rule


@rule(
    Scope,
    """A record that every producer writes is missing.

    No parser requires shape_type, input_shape or output_shape, so for a bare blob this is a warning. In a model this is
    an error if the loader writes dims into the missing record, because the loader then indexes an empty list.

    Insert the record with `extinfo patch --add`, or rebuild the blob.""",
    HOSTS,
    only_if=lambda scope: not scope.types >= ALWAYS_WRITTEN,
    spares_bare_blobs=True,
)
def missing_record(scope: Scope, _: Scope) -> Iterator[Hit]:
    if not scope.records or scope.blob.overrun:
        return
    for record_type in sorted(ALWAYS_WRITTEN - scope.types):
        declared, node = RECORD_TYPES[record_type], scope.op.node
        message = f"expected one {kind_of(record_type)} record, found none"
        if node and issubclass(declared, ShapeRecord) and node.gets_dims_written(declared.SIDE):
            yield Hit(scope.start, f"{message}: the loader writes the op's dims into it")
        else:
            yield Hit(scope.start, message, spared_by=HOSTS)


@rule(
    Scope,
    """A record occurs more than once.

    Different parsers use different copies. The host updates the first shape record, but the last session_info record.
    The device takes the session id from the first copy, and the kernel id from the last copy. The slices of an FFTS+
    blob do not break this rule.

    Delete the extra copy with `extinfo patch --remove RECORD --occurrence N`.""",
    only_if=lambda scope: len(scope.types) < len(scope.records),
)
def duplicate_record(scope: Scope, _: Scope) -> Iterator[Hit]:
    seen = set()
    for record in scope.records:
        if record.type in seen and record.type in RECORD_TYPES:
            yield Hit(record, f"expected one {record.kind} record, found another")
        seen.add(record.type)


@rule(
    UnknownRecord,
    """A record has an unknown type.

    Every parser skips such a record. The record may come from a newer release, or from a wrong length in the record
    before it.

    If you do not need the record, delete it with `extinfo patch --remove NUMBER`.""",
    logged=[
        Logged(
            "Unsupported scenario. Node[{op}], infoType={type}, infoLen={length}.",
            "the om2 code generator does not support the blob's record of type {type}",
        )
    ],
)
def unknown_record(record: UnknownRecord, scope: Scope) -> Iterator[Hit]:
    found = f"{record.type}, with {count(record.length, 'byte')}"
    yield Hit(record, f"expected a record type from 0 to {max(RECORD_TYPES)}, found {found}")


@rule(
    OpName,
    """The op name is not the first record.

    When a TensorFlow kernel fails, the runtime prints the first record as the op's name, even if that record has
    another type.

    Move the record to the front: `extinfo patch --remove op_name --add op_name --op-name NAME`.""",
)
def op_name_not_first(record: OpName, scope: Scope) -> Iterator[Hit]:
    if type(scope.records[0]) is not OpName:
        yield Hit(record, f"expected op_name to be the first record, found {scope.records[0].kind} there")


@rule(
    Scope,
    """A static bitmap is cancelled by the shape_type that follows it.

    On the device, any shape_type record switches to dynamic mode, even if an earlier bitmap said static.

    Put the bitmap after shape_type: `extinfo patch --remove bitmap --add bitmap --static`.""",
)
def static_bit_cancelled(scope: Scope, _: Scope) -> Iterator[Hit]:
    if scope.cancelled_bitmap:
        yield Hit(scope.cancelled_bitmap, "the bitmap says static, but a later shape_type switches to dynamic mode")
