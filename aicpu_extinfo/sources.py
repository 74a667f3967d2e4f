"""Reading what the user named: a bare blob, a blob as text, or a model."""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple

from .blob import MAX_BLOB_SIZE, Blob, Bytes
from .errors import BadValueError, Blame, FaultyError, UnreadableError
from .files.kinds import HEAD_SIZE, MODEL_MAGICS, ZIP, describe_file, kind_of_file
from .files.streams import STDIN, Path, name_of, open_binary, seekable_copy, size_of, stamp_of
from .layout.numbers import one_of
from .meaning.dtypes import DTypeChoice
from .meaning.item import Item
from .phrases import count
from .rules.validator import parse

if TYPE_CHECKING:
    from .om import Model

Form = Literal["auto", "binary", "hex", "base64", "escaped"]
FORMS: tuple[Form, ...] = ("auto", "binary", "hex", "base64", "escaped")
_MAY_BE_BINARY = (None, "auto", "binary")
Opener = Callable[[], AbstractContextManager[BinaryIO]]


class Source(NamedTuple):
    """One input that has been read."""

    name: str
    content: Blob | Model
    open: Opener  # gives the file again, for copying a model
    form: Form = "binary"  # how a bare blob was written
    notes: tuple[str, ...] = ()  # what was done to its bytes beyond decoding them
    likely_form: Form | None = None  # for text that was taken as a binary blob: the form that would read it

    def items(self, dtypes: DTypeChoice = "auto", op: str | None = None, task: str | int | None = None) -> list[Item]:
        """The blobs. `op` and `task` pick among a model's."""
        with Blame(self.name):
            if not isinstance(self.content, Blob):
                return [each.item(dtypes, self.name) for each in self.content.select(op, task)]
            require_no_selector(op, task)
            return [Item(self.content, dtypes, source=self.name)]

    def only_item(self, dtypes: DTypeChoice = "auto", op: str | None = None, task: str | int | None = None) -> Item:
        """The one blob. Finding none or several is an error, and so are parts of a model that were not read."""
        with Blame(self.name):
            self.require_whole()
            items = self.items(dtypes, op, task)
            if len(items) != 1:
                raise BadValueError(f"expected one blob, found {len(items)}", argument="op" if items else None)
        return items[0]

    def require_whole(self) -> None:
        """A flow model can keep its parts in other files. Then no answer about it is complete."""
        files = () if isinstance(self.content, Blob) else self.content.external_files
        if files:
            with Blame(self.name):
                raise UnreadableError(f"{count(len(files), 'sub-model')} in other files, not read: {', '.join(files)}")


def require_no_selector(op: str | None, task: str | int | None) -> None:
    if op is not None or task is not None:
        raise BadValueError("an op or a task can be picked only in a model, but this is a bare blob")


def read(
    source: Path | Bytes,
    *,
    form: Form | None = None,
    dtypes: DTypeChoice = "auto",
    op: str | None = None,
    task: str | int | None = None,
) -> list[Item]:
    """The blobs in a file, or in its bytes: a bare blob, a blob as text, or each blob of a model.

    Without a `form`, text is decoded if the result begins like a blob. `op` and `task` pick blobs in a model. A faulty
    blob is read as far as it goes: `faults` tells what is wrong with it.
    """
    loaded = load(source, form)
    loaded.require_whole()
    return loaded.items(dtypes, op, task)


def load(source: Path | Bytes, form: Form | None = None, *, as_model: bool = False) -> Source:
    """Read one input. The path "-" is standard input."""
    form = form and one_of("forms", form, FORMS)
    if isinstance(source, bytes | bytearray | memoryview | Blob | Item):
        data = bytes(source)
        return _load("<bytes>", io.BytesIO(data), lambda: io.BytesIO(data), form, as_model)
    name = name_of(source)
    with Blame(name), open_binary(source) as file:
        is_named_file = source != STDIN and size_of(file) is not None
        opener = _reopener(source, file) if is_named_file else None
        return _load(name, file, opener, form, as_model or name.lower().endswith(".om"))


def load_model(path: Path) -> tuple[Source, Model]:
    source = load(path, as_model=True)
    assert not isinstance(source.content, Blob)
    return source, source.content


def load_template(path: Path, form: Form | None) -> Item:
    """The one blob in a file, which must not be faulty."""
    item = load(path, form).only_item()
    with Blame(item.source):
        parse(item)
    return item


def _reopener(path: Path, file: BinaryIO) -> Opener:
    """No file is kept open: Windows could not replace it, and a plan may name thousands."""
    stamp = stamp_of(file.fileno())

    def reopen() -> BinaryIO:
        if stamp_of(path) != stamp:
            raise UnreadableError("another program changed the file after it was read")
        return open(path, "rb")

    return reopen


def _load(name: str, file: BinaryIO, opener: Opener | None, form: Form | None, as_model: bool) -> Source:
    head = file.read(HEAD_SIZE)
    if as_model or head.startswith((*MODEL_MAGICS, ZIP)):
        return _load_model(name, file, head, opener)
    blob = Blob(head)
    source = Source(name, blob, opener or io.BytesIO)
    if form in _MAY_BE_BINARY and len(head) < HEAD_SIZE and not blob.is_faulty:
        return source
    return _load_doubtful(source, file, head, form)


def _load_model(name: str, file: BinaryIO, head: bytes, opener: Opener | None) -> Source:
    from .om.container import declared_size
    from .om.model import Model

    if opener is None and size_of(file) is None:
        file = seekable_copy(file.read, declared_size(head), head)
    return Source(name, Model(file), opener or (lambda: nullcontext(file)))


def _load_doubtful(source: Source, file: BinaryIO, head: bytes, form: Form | None) -> Source:
    """A long blob, a faulty one, text, or a file of another kind."""
    from .forms.text import MAX_TEXT_SIZE, decode, decode_if_blob

    is_text = kind_of_file(head) == "text" and bool(head)
    is_decoded = form not in _MAY_BE_BINARY or (is_text and form != "binary")
    data = head + file.read(MAX_TEXT_SIZE if is_decoded else MAX_BLOB_SIZE)
    if form in _MAY_BE_BINARY and len(data) <= MAX_BLOB_SIZE and not (blob := Blob(data)).is_faulty:
        return source._replace(content=blob)
    description = describe_file(head)
    if description and form in _MAY_BE_BINARY and not (is_text and _likely_form(data)):
        raise UnreadableError(description)
    if form == "binary" or not is_decoded:
        return source._replace(content=Blob(data), likely_form=_likely_form(data) if is_text else None)
    decoded = decode_if_blob(data) if form is None else decode(data, form)
    if decoded is None:
        return source._replace(content=Blob(data), notes=("this is text, but not a blob in any form that we read",))
    return source._replace(content=Blob(decoded.data), form=decoded.form, notes=decoded.notes)


def _likely_form(text: bytes) -> Form | None:
    from .forms.text import decode_if_blob

    try:
        decoded = decode_if_blob(text)
    except (FaultyError, UnreadableError):
        return "auto"  # a dump with a fault, which this form will name
    return decoded and decoded.form
