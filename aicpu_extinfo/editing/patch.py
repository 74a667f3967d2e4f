"""A whole set of edits, applied in a fixed order and refused if the result would do harm."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..arguments import several
from ..blob import Blob
from ..errors import RefusedError
from ..meaning.dtypes import GE_UNFILLED, MINDSPORE, MINDSPORE_UNFILLED, NONE, UNFILLED, Numbering, read_dtype
from ..meaning.item import BlobLike, DTypes, Item, as_item
from ..meaning.op import UNKNOWN_OP, Op
from ..parsing import faults
from ..rules.validator import Finding, errors_in, validate
from . import operations
from .edits import Edits, assignments_of
from .options import edits_or_flags

if TYPE_CHECKING:
    from typing_extensions import Unpack  # type checkers bring this module along

    from .keywords import PatchKeywords

_WHY_UNRECORDED = {
    GE_UNFILLED: "GE's CPU engine leaves every dtype at 0",
    MINDSPORE_UNFILLED: "an older GE writes the same records with every dtype at 0; use --dtypes mindspore",
}


def patch(
    blob: BlobLike,
    edits: Edits | None = None,
    *,
    dtypes: DTypes = "auto",
    op: Op = UNKNOWN_OP,
    force: bool = False,
    **flags: Unpack[PatchKeywords],
) -> Blob:
    """Apply `edits`, or the flags of `extinfo patch` given as keywords: `patch(blob, output=0, shape=(4, 8))`.

    Unless forced, refuse a result that is faulty, has an error which `blob` did not have, or has dtypes that would
    read as other types.
    """
    item, edits = as_item(blob, dtypes, op), edits_or_flags(edits, flags)
    item = starting_point(item, edits)
    result = apply_edits(item, edits, force)
    if not force:
        require_no_harm(item, result)
    return result


def starting_point(item: Item, edits: Edits) -> Item:
    """The blob that the edits of records and fields apply to."""
    if not edits.repair:
        return item
    from .repairing import repaired

    return repaired(item)


def apply_edits(item: Item, edits: Edits, force: bool) -> Blob:
    """All edits but the repair: `item` comes from `starting_point`."""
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
    """The manual promises this order. Inputs are dropped last, so that an index means the same in every edit."""
    blob, occurrence = item.blob, edits.occurrence
    _require_no_edit_is_lost(edits)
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


def _require_no_edit_is_lost(edits: Edits) -> None:
    tensors = operations.read_tensor_edits(edits.tensors)
    edited_inputs = {tensor.position for tensor in tensors if tensor.side == "input"}
    if lost := edited_inputs.intersection(several(edits.drop_inputs, "a list of inputs")):
        raise RefusedError(f"input {min(lost)} is both edited and dropped")


def require_no_harm(item: Item, result: Blob) -> None:
    after = item.with_blob(result)
    refuse_for("the result would be faulty", faults(after))
    refuse_for("the runtime would reject the result", errors_in(new_findings(item, result)))
    if not item.task and Item(result).numbering is not Item(item.blob).numbering:
        require_same_dtypes(result, item.numbering)


def new_findings(item: Item, result: Blob) -> list[Finding]:
    """The findings in `result` that `item` did not have. An edit may move a record, so offsets do not count."""
    findings = validate(item.with_blob(result))
    if not findings:
        return []
    old = Counter(map(_without_place, validate(item)))
    new = []
    for finding in findings:
        if old[_without_place(finding)]:
            old[_without_place(finding)] -= 1
        else:
            new.append(finding)
    return new


def _without_place(finding: Finding) -> tuple[str, ...]:
    """What makes two findings the same before and after an edit.

    For an error the rule is enough, so that an edit which corrects it only in part does not count as a new error.
    """
    if finding.severity == "error":
        return (finding.rule,)
    return finding.rule, finding.message


def require_same_dtypes(blob: Blob, meant: Numbering) -> None:
    """A blob does not say how it numbers dtypes. Readers go by the record order, so another order can change them."""
    read = Item(blob)
    gets_first_dtype = meant is MINDSPORE_UNFILLED and read.numbering is MINDSPORE
    if meant is NONE or read.numbering in (meant, NONE) or gets_first_dtype:
        return
    for tensor in read.all_tensors():
        intended = tensor._replace(numbering=meant)
        is_only_unknown = tensor.dtype is None and read.numbering in UNFILLED
        if tensor.dtype != intended.dtype and not is_only_unknown:
            raise RefusedError(
                f"this record order implies the {read.numbering.name} numbering of dtypes, so {tensor.title} would "
                f"change from {intended.describe_dtype()} to {tensor.describe_dtype()}",
                tensor.stored.offset,
                argument="force",
            )


def dtype_notes(edits: Edits, result: Blob) -> list[str]:
    """A note if the edits ask for float32, but readers of the result cannot tell it from no dtype at all."""
    if not any(edit.dtype is not None and read_dtype(edit.dtype) == "float32" for edit in edits.tensors):
        return []
    cause = _WHY_UNRECORDED.get(Item(result).numbering)
    return [f'float32 is stored as 0, and reads back as "not recorded", because {cause}'] if cause else []


def refuse_for(verdict: str, findings: Sequence[Finding]) -> None:
    if findings:
        raise RefusedError(f"{verdict}: {findings[0].message}", findings[0].offset, argument="force")
