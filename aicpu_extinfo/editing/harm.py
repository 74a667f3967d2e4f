"""Refusing a result that would do harm."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..blob import Blob
from ..errors import RefusedError
from ..meaning.dtypes import MINDSPORE, MINDSPORE_UNFILLED, NONE, UNFILLED, Numbering
from ..meaning.item import Item
from ..parsing import faults
from ..rules.validator import Finding, errors_in, validate


def require_no_harm(item: Item, result: Blob) -> None:
    after = item.with_blob(result)
    refuse_for("the result would be faulty", faults(after))
    if errors := errors_in(validate(after)):
        old_errors = Counter(error.rule for error in errors_in(validate(item)))
        new_rules = Counter(error.rule for error in errors) - old_errors
        refuse_for("the runtime would reject the result", [error for error in errors if error.rule in new_rules])
    if not item.task and Item(result).numbering is not Item(item.blob).numbering:
        require_same_dtypes(result, item.numbering)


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
                f"with these records the blob reads in the {read.numbering.name} numbering, so {tensor.title} would "
                f"change from {intended.describe_dtype()} to {tensor.describe_dtype()}",
                tensor.stored.offset,
                argument="force",
            )


def refuse_for(verdict: str, findings: Sequence[Finding]) -> None:
    if findings:
        raise RefusedError(f"{verdict}: {findings[0].message}", findings[0].offset, argument="force")
