"""Plans: edits for each kind of op, kept in a TOML file and applied to many blobs and models."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from .arguments import DTypeChoice, one_of, read_text
from .changes import Change, edit_source
from .documents import Document, read_toml
from .editing.edits import Edits, assignments_of
from .editing.operations import TensorEdit
from .editing.options import BLOB_OPTIONS, EDIT_KEYS, TENSOR_OPTIONS, read_edits
from .errors import BadValueError, Blame, RefusedError
from .files.streams import Path, as_paths
from .forms import Form
from .meaning.item import Item
from .meaning.selection import by_name, by_position, read_position
from .sources import Source, load, load_template
from .tensor import Side

T = TypeVar("T")

VERSION = 1

When = Literal["static", "dynamic"]
_WHEN: tuple[When, ...] = ("static", "dynamic")


class PlanEntry(NamedTuple):
    """One `[[edit]]` table. `title` names it in messages."""

    title: str
    edits: Edits
    op: str | None = None
    task: str | None = None
    when: When | None = None


class Plan(NamedTuple):
    """The entries of a plan. `files` are the plan's own file and its templates."""

    entries: tuple[PlanEntry, ...]
    files: tuple[str, ...] = ()


def read_plan(path: Path, *, form: Form | None = "binary") -> Plan:
    """Read a plan's file. `form` says how its templates are written."""
    root = read_toml(path)
    root.require_version(VERSION, is_optional=True)
    root.allow(["edit", "version"])
    tables = root.tables("edit")
    if not tables:
        raise root.at("edit").error("expected one or more [[edit]] tables, found none")
    entries = tuple(_entry(table, form) for table in tables)
    templates = (entry.edits.shapes_from for entry in entries)
    return Plan(
        entries, (root.origin.file, *(each.source for each in templates if isinstance(each, Item) and each.source))
    )


def _entry(table: Document, form: Form | None) -> PlanEntry:
    table.allow(("op", "task", "when", *EDIT_KEYS))
    template = table.get("shapes-from", read_text)
    item = None if template is None else load_template(table.path(template), form)
    edits = read_edits(table, lambda _: item)
    table.read(lambda _: assignments_of(edits))
    if edits.is_empty:
        raise table.error("this entry changes nothing")
    task = table.get("task", _read_task)
    when = table.get("when", lambda value: one_of("values", value, _WHEN))
    return PlanEntry(table.place, edits, table.get("op", read_text), task, when)


def _read_task(value: object) -> str:
    read_position(value)
    return str(value)


def apply_plan(
    plan: Plan,
    paths: Path | Iterable[Path],
    *,
    form: Form | None = "binary",
    dtypes: DTypeChoice = "auto",
    force: bool = False,
) -> list[Change]:
    """Work out and check the change to each file. Nothing is written: `Change.chunks` gives the new bytes."""
    sources = [load(path, form) for path in as_paths(paths)]
    chosen = [_choose(plan, source, dtypes) for source in sources]
    _require_all_used(plan, {entry.title for blobs in chosen for _, entries in blobs for entry in entries})
    return [
        edit_source(source, ((item, _steps(item, entries)) for item, entries in blobs), force=force)
        for source, blobs in zip(sources, chosen, strict=True)
    ]


def _matches_nothing(entry: PlanEntry) -> BadValueError:
    wanted = (f"{key} = {value!r}" for key in ("op", "task", "when") if (value := getattr(entry, key)) is not None)
    return BadValueError(f"{entry.title}: this entry matches no blob in the files given ({', '.join(wanted) or 'any'})")


def _require_all_used(plan: Plan, used_titles: set[str]) -> None:
    for entry in plan.entries:
        if entry.title not in used_titles:
            with Blame(next(iter(plan.files), None)):
                raise _matches_nothing(entry)


def _choose(plan: Plan, source: Source, dtypes: DTypeChoice) -> list[tuple[Item, list[PlanEntry]]]:
    """Each blob that an entry selects, with all the entries that select it."""
    chosen: dict[Item, list[PlanEntry]] = {}
    with Blame(source.name):
        items = source.items(dtypes)
        for entry in plan.entries:
            named = by_name(items, entry.op, _names_of)
            for item in by_position(named, entry.task, lambda item: item.task):
                if entry.when in (None, _when(item)):
                    chosen.setdefault(item, []).append(entry)
    return list(chosen.items())


def _names_of(item: Item) -> list[str]:
    node = item.op.node
    return [node.name, node.type] if node else [item.op_name or ""]


def _when(item: Item) -> When:
    in_blob = any(tensor.stored.is_unknown for tensor in item.all_tensors())
    # An output under DEPEND_COMPUTE is not in the blob, but a model's graph has it.
    in_graph = item.op.node is not None and item.op.node.has_unknown_dims
    return "dynamic" if in_blob or in_graph else "static"


def _steps(item: Item, entries: Sequence[PlanEntry]) -> list[Edits]:
    """Entries for different slices cannot clash, so they are applied in turn. All others become one set of edits."""
    if not all(isinstance(entry.edits.occurrence, int) for entry in entries):
        return [_merged(item, entries)]
    occurrences = dict.fromkeys(entry.edits.occurrence for entry in entries)
    return [_merged(item, [entry for entry in entries if entry.edits.occurrence == each]) for each in occurrences]


def _merged(item: Item, entries: Sequence[PlanEntry]) -> Edits:
    agreement = _Agreement(item)
    values: dict[str, Any] = {}
    tensors: dict[tuple[Side, int], dict[str, Any]] = {}
    for entry in entries:
        _add_blob_edits(values, entry, agreement)
        for tensor in entry.edits.tensors:
            tensors.setdefault((tensor.side, tensor.position), {}).update(agreement.on_tensor(tensor, entry))
    return Edits(tuple(TensorEdit(*which, **changes) for which, changes in tensors.items()), **values)


def _add_blob_edits(values: dict[str, Any], entry: PlanEntry, agreement: "_Agreement") -> None:
    """The values of a flag that may be repeated add up. On any other flag, the entries must agree."""
    for option in BLOB_OPTIONS:
        value = getattr(entry.edits, option.attribute)
        if option.is_repeatable:
            earlier = values.get(option.attribute, [])
            values[option.attribute] = earlier + [each for each in _as_list(value) if each not in earlier]
        elif value is not None:
            values[option.attribute] = agreement.on(option.name, value, entry)
    # Two different flags, such as `qos` and `set`, can name one field.
    for target, value in assignments_of(entry.edits, with_switches=False):
        agreement.on(target.name, value, entry)


def _as_list(values: Any) -> list[Any]:
    return [values] if isinstance(values, Mapping) else list(values)


class _Agreement:
    """Refuses two entries that set one thing of one blob to different values."""

    def __init__(self, item: Item) -> None:
        self._where = f"{item.title}: " if item.task else ""
        self._first: dict[str, tuple[PlanEntry, object]] = {}

    def on(self, key: str, value: T, entry: PlanEntry) -> T:
        comparable = value.blob if isinstance(value, Item) else value
        earlier, known = self._first.setdefault(key, (entry, comparable))
        if known != comparable:
            raise RefusedError(f"{self._where}{earlier.title} and {entry.title} set {key} to different values")
        return value

    def on_tensor(self, tensor: TensorEdit, entry: PlanEntry) -> Iterator[tuple[str, Any]]:
        for option in TENSOR_OPTIONS:
            if (value := getattr(tensor, option.attribute)) is not None:
                yield option.attribute, self.on(f"{tensor.side}.{tensor.position}.{option.name}", value, entry)
