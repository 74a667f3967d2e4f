"""Reading what the user named: a bare blob, a blob as text, or a model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from aicpu_extinfo import BadValueError, Blob, FaultyError, faults, magic
from aicpu_extinfo.blob import MAX_BLOB_SIZE
from aicpu_extinfo.words import count

from .problems import FINE, MISUSE, blaming
from .streams import HEAD_SIZE, label_of, open_binary, seekable
from .terminal import message

if TYPE_CHECKING:
    from aicpu_extinfo.dtypes import Numbering
    from aicpu_extinfo.om import Model, Task
    from aicpu_extinfo.op import Node


class Reading(NamedTuple):
    """The flags that say how to read an input, and which of a model's blobs."""

    text_form: str | None = None
    dtypes: str = "auto"
    op: str | None = None
    task: str | None = None

    @property
    def selects(self) -> bool:
        return self.op is not None or self.task is not None

    def require_no_selector(self) -> None:
        if self.selects:
            raise BadValueError("--op and --task pick blobs in a model, but this is a bare blob")


class Item(NamedTuple):
    """One blob, bare or from a model."""

    label: str
    blob: Blob
    dtypes: str | Numbering
    task: Task | None = None

    @property
    def node(self) -> Node | None:
        return self.task.node if self.task else None

    @property
    def offset(self) -> int:
        return self.task.offset if self.task else 0


def item_of(task: Task, dtypes: str = "auto") -> Item:
    return Item(task.title, task.blob, task.numbering(dtypes), task)


class Source(NamedTuple):
    label: str
    content: Blob | Model
    file: BinaryIO

    def items(self, reading: Reading) -> list[Item]:
        if isinstance(self.content, Blob):
            reading.require_no_selector()
            return [Item(self.label, self.content, reading.dtypes)]
        return [item_of(task, reading.dtypes) for task in self.content.select(reading.op, reading.task)]

    def only_item(self, reading: Reading) -> Item:
        items = self.items(reading)
        if len(items) != 1:
            raise BadValueError(f"expected one blob, found {len(items)}: pick one with --op or --task")
        return items[0]

    def report_unread(self) -> int:
        """A model whose parts lie in other files must not pass as fully read."""
        unread = None if isinstance(self.content, Blob) else unread_parts(self.content)
        if unread:
            message("error", f"{self.label}: {unread}")
        return MISUSE if unread else FINE


def unread_parts(model: Model) -> str | None:
    files = model.external_files
    return f"{count(len(files), 'sub-model')} in other files, not read: {', '.join(files)}" if files else None


def is_model(path: str, head: bytes) -> bool:
    return magic.is_model(head) or path[-3:].lower() == ".om"


@contextmanager
def open_source(path: str, reading: Reading) -> Iterator[Source]:
    """Problems inside the block are blamed on this input."""
    label = label_of(path)
    with blaming(label), open_binary(path) as file:
        head = file.read(HEAD_SIZE)
        if is_model(path, head):
            with open_model(file, head) as (model, whole):
                yield Source(label, model, whole)
        else:
            blob = read_blob(file, head, reading.text_form)
            if hint := text_hint(blob, reading.text_form):
                message("note", f"{label}: {hint}")
            yield Source(label, blob, file)


@contextmanager
def open_model_source(path: str, *, all_tasks: bool = False) -> Iterator[tuple[Source, Model]]:
    label = label_of(path)
    with (
        blaming(label),
        open_binary(path) as file,
        open_model(file, file.read(HEAD_SIZE), all_tasks=all_tasks) as (model, whole),
    ):
        yield Source(label, model, whole), model


def read_blob(file: BinaryIO, head: bytes, text_form: str | None) -> Blob:
    if text_form:
        from aicpu_extinfo.textforms import MAX_TEXT_SIZE, from_text

        return Blob(from_text(head + file.read(MAX_TEXT_SIZE), text_form))
    return Blob(head + file.read(MAX_BLOB_SIZE) if len(head) == HEAD_SIZE else head)


def text_hint(blob: Blob, text_form: str | None) -> str | None:
    if text_form or not blob.is_faulty:
        return None
    from aicpu_extinfo.textforms import guess_text_form

    form = guess_text_form(blob.to_bytes())
    if form == "json":
        return "this looks like JSON: `extinfo build` turns it into a blob"
    return form and f"this looks like text: try --from {form}"


def require_sound(item: Item) -> None:
    for fault in faults(item.blob):
        raise FaultyError(fault.message, item.offset + fault.offset)


@contextmanager
def open_model(file: BinaryIO, head: bytes, *, all_tasks: bool = False) -> Iterator[tuple[Model, BinaryIO]]:
    from aicpu_extinfo.om import read_model
    from aicpu_extinfo.om.container import declared_size

    with seekable(file, head, declared_size(head)) as whole:
        yield read_model(whole, all_tasks=all_tasks), whole
