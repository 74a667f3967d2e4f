"""Reading what the user named: a bare blob, a blob as text, or a model."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from .arguments import DTypeChoice, one_of
from .blob import MAX_BLOB_SIZE, Blob, Bytes, begins_like_a_blob
from .errors import BadValueError, Blame, FaultyError, OnProblem, UnreadableError, blamed
from .files.kinds import HEAD_SIZE, describe_file, is_meant_as_model, kind_of_file
from .files.streams import STDIN, Path, name_of, open_binary, seekable_copy, size_of, stamp_of
from .forms import FORMS, Form
from .meaning.item import Item
from .parsing import is_meant_as_blob, parse
from .phrases import count

if TYPE_CHECKING:
    from .om.model import Model

_MAY_BE_BINARY = (None, "auto", "binary")
_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)

Opener = Callable[[], AbstractContextManager[BinaryIO]]


class BlobSource(NamedTuple):
    """A file that holds one bare blob."""

    name: str
    blob: Blob
    form: Form = "binary"  # how the blob was written
    notes: tuple[str, ...] = ()  # what was done to its bytes beyond decoding them
    likely_form: Form | None = None  # for text that was taken as a binary blob: the form that would read it
    is_foreign: bool = False  # a search found it, and it does not begin like a blob. Only its start was read.

    def items(self, dtypes: DTypeChoice = "auto", op: str | None = None, task: str | int | None = None) -> list[Item]:
        """Its blob."""
        if op is not None or task is not None:
            message = "an op or a task can be picked only in a model, but this is a bare blob"
            raise blamed(BadValueError(message), self.name)
        return [Item(self.blob, dtypes, source=self.name)]


class ModelSource(NamedTuple):
    """A file that holds a model."""

    name: str
    model: "Model"
    open: Opener  # gives the file again, for copying it

    def items(self, dtypes: DTypeChoice = "auto", op: str | None = None, task: str | int | None = None) -> list[Item]:
        """Its blobs, or those that `op` and `task` pick."""
        with Blame(self.name):
            return [each.item(dtypes, self.name) for each in self.model.select(op, task)]


Source = BlobSource | ModelSource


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
    return load(source, form).items(dtypes, op, task)


def only_item(
    source: Source, dtypes: DTypeChoice = "auto", op: str | None = None, task: str | int | None = None
) -> Item:
    """The one blob of a source. Finding none or several is an error."""
    items = source.items(dtypes, op, task)
    if len(items) != 1:
        error = BadValueError(f"expected one blob, found {len(items)}", argument="op" if items else None)
        raise blamed(error, source.name)
    return items[0]


def load_template(path: Path, form: Form | None) -> Item:
    """The one blob in a file, which must not be faulty."""
    item = only_item(load(path, form))
    with Blame(item.source):
        parse(item)
    return item


def load_model(path: Path, *, on_unread: OnProblem | None = None, may_stay_open: bool = False) -> ModelSource:
    """As `load`, for a file that must be a model."""
    source = _load(path, _LoadOptions(None, True, False, on_unread, may_stay_open))
    assert isinstance(source, ModelSource)
    return source


def load(
    source: Path | Bytes,
    form: Form | None = None,
    *,
    was_found: bool = False,
    on_unread: OnProblem | None = None,
    may_stay_open: bool = False,
) -> Source:
    """Read one input. The path "-" is standard input.

    A flow model can keep its parts in other files, and then no answer about it is complete. That is an error, unless
    `on_unread` is there to be given it. A file that `was_found` by a search may be anything, such as a raw tensor of
    any size, so it is read on only if it begins like a blob or a model. If the file `may_stay_open`, a large model is
    read faster and in less memory, but the file must not be overwritten while the model is in use.
    """
    if form not in FORMS and form is not None:
        form = one_of("forms", form, FORMS)
    return _load(source, _LoadOptions(form, False, was_found, on_unread, may_stay_open))


class _LoadOptions(NamedTuple):
    form: Form | None
    must_be_model: bool
    was_found: bool
    on_unread: OnProblem | None
    may_stay_open: bool


def _load(source: Path | Bytes, request: _LoadOptions) -> Source:
    if isinstance(source, (bytes, bytearray, memoryview, Blob, Item)):
        return _read_source("<bytes>", io.BytesIO(bytes(source)), request, None)
    name = name_of(source)
    is_named_file = isinstance(source, (str, os.PathLike)) and source != STDIN
    with Blame(name), open_binary(source) as opened:
        return _read_source(name, opened, request, name if is_named_file else None)


def load_small_blobs(files: list[str], form: Form) -> Iterator[BlobSource | None]:
    """What `load` gives for each regular file that holds a small and well-formed blob. None for any other file.

    This is for many files. Making a file object takes longer than reading a blob. And a system call clears the
    processor's caches, so all files are read before the first is parsed.
    """
    for name, head in [(name, _head_of(name)) for name in files]:
        blob = Blob(head)
        is_small_blob = _is_whole(blob, form) and begins_like_a_blob(blob) and not is_meant_as_model(name, head)
        yield BlobSource(name, blob) if is_small_blob else None


def _head_of(file: str) -> bytes:
    try:
        descriptor = os.open(file, _READ_BINARY)
        try:
            return os.read(descriptor, HEAD_SIZE)
        finally:
            os.close(descriptor)
    except OSError:
        return b""  # `load` meets the same error, and reports it


def _is_whole(head: Blob, form: Form | None) -> bool:
    return form in _MAY_BE_BINARY and len(head) < HEAD_SIZE and not head.is_faulty


def _read_source(name: str, file: BinaryIO, request: _LoadOptions, path: str | None) -> Source:
    head = file.read(HEAD_SIZE)
    if request.must_be_model or is_meant_as_model(name, head):
        return _read_model(name, head, file, request, path)
    blob = Blob(head)
    if request.was_found and request.form == "binary" and not is_meant_as_blob(blob):
        return BlobSource(name, blob, is_foreign=True)
    if _is_whole(blob, request.form):
        return BlobSource(name, blob)
    return _read_doubtful(name, head, file, request.form)


def _read_model(name: str, head: bytes, file: BinaryIO, request: _LoadOptions, path: str | None) -> ModelSource:
    from .om.header import declared_size
    from .om.model import Model

    if size_of(file) is None and not isinstance(file, io.BytesIO):
        file, path = seekable_copy(file.read, declared_size(head), head), None
    model = Model(file, may_stay_open=request.may_stay_open and path is not None)
    if parts := model.external_files:
        error = UnreadableError(f"{count(len(parts), 'sub-model')} in other files, not read: {', '.join(parts)}")
        if request.on_unread is None:
            raise error
        request.on_unread(blamed(error, name))
    return ModelSource(name, model, _reopener(path, file))


def _reopener(path: str | None, file: BinaryIO) -> Opener:
    """The file is not kept open for this: Windows could not replace it, and a plan may name thousands."""
    if path is None:
        return lambda: nullcontext(file)
    stamp = stamp_of(file.fileno())

    def reopen() -> BinaryIO:
        if stamp_of(path) != stamp:
            raise UnreadableError("another program changed the file after it was read")
        return open(path, "rb")

    return reopen


def _read_doubtful(name: str, head: bytes, file: BinaryIO, form: Form | None) -> BlobSource:
    """A long blob, a faulty one, text, or a file of another kind."""
    from .forms.text import MAX_TEXT_SIZE

    is_text = bool(head) and kind_of_file(head) == "text"
    is_decoded = _is_decoded(form, is_text)
    data = head + file.read(MAX_TEXT_SIZE if is_decoded else MAX_BLOB_SIZE)
    if form in _MAY_BE_BINARY:
        if long_blob := _well_formed(data):
            return BlobSource(name, long_blob)
        _refuse_other_kinds(data, is_text)
    if is_decoded:
        return _read_text(name, data, form)
    return BlobSource(name, Blob(data), likely_form=_likely_form(data) if is_text else None)


def _is_decoded(form: Form | None, is_text: bool) -> bool:
    if form in (None, "auto"):
        return is_text
    return form != "binary"


def _well_formed(data: bytes) -> Blob | None:
    if len(data) > MAX_BLOB_SIZE:
        return None
    blob = Blob(data)
    return None if blob.is_faulty else blob


def _refuse_other_kinds(data: bytes, is_text: bool) -> None:
    description = describe_file(data[:HEAD_SIZE])
    if description and not (is_text and _likely_form(data)):
        raise UnreadableError(description)


def _read_text(name: str, text: bytes, form: Form | None) -> BlobSource:
    from .forms.dumps import notes_on_excess
    from .forms.text import decode, decode_if_blob

    assert form != "binary"
    decoded = decode_if_blob(text) if form is None else decode(text, form)
    if decoded is None:
        return BlobSource(name, Blob(text), notes=("this is text, but not a blob in any form that we read",))
    blob = Blob(decoded.data)
    return BlobSource(name, blob, decoded.form, decoded.notes + notes_on_excess(blob))


def _likely_form(text: bytes) -> Form | None:
    from .forms.text import decode_if_blob

    try:
        decoded = decode_if_blob(text)
    except (FaultyError, UnreadableError):
        return "auto"  # a dump with a fault, which this form will name
    return decoded and decoded.form
