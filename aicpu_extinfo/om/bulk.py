"""Making a named tuple for each op or task of a model, which may have a hundred thousand."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TypeVar

T = TypeVar("T", bound=tuple[object, ...])


def make_all(named_tuple: type[T], rows: Iterable[tuple[object, ...]]) -> Iterator[T]:
    """As `map(named_tuple._make, rows)`, but quicker, because no Python code runs for each row."""
    return map(tuple.__new__, repeat(named_tuple), rows)
