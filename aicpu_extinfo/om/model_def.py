"""The MODEL_DEF partition of a sub-model."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from ..phrases import as_text
from .attributes import Attrs, Dictionary
from .file_bytes import Loaded
from .graph import Graph, GraphOp
from .schema import Message, decode, field_number, field_numbers
from .wire import Range, delimited_fields, follow, ranges_of, text_of

_TASKS = "tasks"  # the attribute in which the compiler keeps a second copy of the task list


class ModelDef:
    """A sub-model's attributes, and its graphs as one flat list. `root` is that of the file's first sub-model."""

    def __init__(self, loaded: Loaded, root: ModelDef | None) -> None:
        self.loaded = loaded
        fields = delimited_fields(loaded, 0, len(loaded.data))
        self.name = text_of(loaded, fields, field_number("Model", "name"))
        attr_ranges = {self._key_at(where): where for where in ranges_of(fields, field_number("Model", "attrs"))}
        self.copy_of_tasks = self._data_at(attr_ranges.pop(_TASKS, None))  # it is large, so it is not decoded
        values = {key: decode("Attr", loaded, *where).value for key, where in attr_ranges.items()}
        self.attrs = Attrs(values)
        self.dictionary: Dictionary = _dictionary_of(values, root)
        graph_ranges = ranges_of(fields, field_number("Model", "graphs"))
        self.graphs = [Graph(loaded, where, self.dictionary) for where in graph_ranges]

    def _key_at(self, attr: Range) -> str:
        return text_of(self.loaded, delimited_fields(self.loaded, *attr), field_number("Attr", "key"))

    def _data_at(self, attr: Range | None) -> Range | None:
        found = follow(self.loaded, *attr, *field_numbers("Attr", "value.data")) if attr else []
        return found[-1] if found else None

    def main_ops(self, *types: str) -> list[GraphOp]:
        """The ops of these types in the first graph. The inputs and outputs of the model are among them."""
        return self.graphs[0].ops_of_type(*types) if self.graphs else []

    @cached_property
    def _graphs_by_name(self) -> dict[str, Graph]:
        return {graph.name: graph for graph in self.graphs}

    def subgraphs_of(self, op: GraphOp) -> list[Graph]:
        return self._graphs_named(op.graph.links_of(op.position).subgraphs)

    def graphs_below(self, op: GraphOp) -> list[Graph]:
        """The op's subgraphs, then theirs, and so on."""
        graphs = self.subgraphs_of(op)
        seen = set(graphs)
        for graph in graphs:  # the list grows while it is walked
            for _, links in graph.all_links():
                nested = self._graphs_named(links.subgraphs)
                graphs += [each for each in nested if each not in seen]
                seen.update(nested)
        return graphs

    def _graphs_named(self, stored_names: Iterable[bytes]) -> list[Graph]:
        names = map(as_text, stored_names)
        return [self._graphs_by_name[name] for name in names if name in self._graphs_by_name]

    @cached_property
    def parents(self) -> dict[str, GraphOp]:
        """By a subgraph's name, the op that calls it."""
        return {
            as_text(name): op for graph in self.graphs for op, links in graph.all_links() for name in links.subgraphs
        }


def _dictionary_of(attr_values: dict[str, Message], root: ModelDef | None) -> Dictionary:
    if root is None:
        return Dictionary(attr_values, None)
    if "attr_name_enum" in attr_values:
        return Dictionary(attr_values, root.dictionary)
    return root.dictionary
