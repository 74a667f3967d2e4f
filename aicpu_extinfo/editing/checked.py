"""A whole set of edits, applied in a fixed order and then checked."""

from __future__ import annotations

from ..arguments import several
from ..blob import Blob
from ..errors import RefusedError
from ..meaning.item import BlobLike, DTypes, Item, as_item
from ..meaning.op import UNKNOWN_OP, Op
from ..parsing import faults
from . import operations
from .edits import Edits, assignments_of
from .harm import require_no_harm
from .options import edits_or_flags


def patch(
    blob: BlobLike,
    edits: Edits | None = None,
    *,
    dtypes: DTypes = "auto",
    op: Op = UNKNOWN_OP,
    force: bool = False,
    **flags: object,
) -> Blob:
    """Apply `edits`, or the flags of `extinfo patch` given as keywords: `patch(blob, output=0, shape=(4, 8))`.

    Unless forced, refuse a result that is faulty, has an error which `blob` did not have, or has dtypes that would
    read as other types.
    """
    item = as_item(blob, dtypes, op)
    result = apply_edits(item, edits_or_flags(edits, flags), force)
    if not force:
        require_no_harm(item, result)
    return result


def apply_edits(item: Item, edits: Edits, force: bool) -> Blob:
    try:
        return _apply(item, edits, force)
    except RefusedError as error:
        if not item.blob.is_faulty:
            raise
        fault = faults(item)[0]  # the more likely cause of a record that seems to be missing
        raise RefusedError(
            f"{fault.message}; and {error.message}", fault.offset, argument=error.argument, value=error.value
        ) from None


def _apply(item: Item, edits: Edits, force: bool) -> Blob:
    blob, occurrence = item.blob, edits.occurrence
    edited_inputs = {
        tensor.position for tensor in operations.read_tensor_edits(edits.tensors) if tensor.side == "input"
    }
    if lost := edited_inputs.intersection(several(edits.drop_inputs, "a list of inputs")):
        raise RefusedError(f"input {min(lost)} is both edited and dropped")
    for kind in several(edits.remove, "a list of records"):
        blob = operations.remove_record(blob, kind, occurrence=occurrence)
    for kind in several(edits.add, "a list of records"):
        blob = operations.add_record(blob, kind)
    for assignment in assignments_of(edits):
        blob = operations.assign(blob, assignment, occurrence=occurrence)
    if edits.shapes_from is not None:
        blob = operations.copy_shapes(blob, edits.shapes_from, occurrence=occurrence, force=force)
    if edits.tensors:
        # With the item's numbering, because adding or removing a record can change the guess.
        blob = operations.set_tensors(blob, edits.tensors, dtypes=item.numbering, occurrence=occurrence, force=force)
    if edits.drop_inputs:
        blob = operations.drop_inputs(blob, edits.drop_inputs, occurrence=occurrence)
    return blob
