"""The MODEL_DEF partition of a sub-model."""

from __future__ import annotations

from functools import cached_property

from ..phrases import as_text
from .attributes import Attrs, Dictionary
from .file_bytes import Loaded
from .graph import Graph, GraphOp, last_text
from .schema import decode, numbers
from .wire import Range, delimited_fields, follow, ranges_of


class ModelDef:
    """The MODEL_DEF partition: the model's attributes, and its graphs as one flat list."""

    def __init__(self, loaded: Loaded, root: ModelDef | None) -> None:
        self.loaded = loaded
        name_field, graph_field, attr_field = (numbers("Model", name)[0] for name in ("name", "graphs", "attrs"))
        fields = delimited_fields(loaded, 0, len(loaded.data))
        self.name = last_text(loaded, fields, name_field)
        self.stored_tasks: Range | None = None  # the compiler keeps a second copy of the task list in an attribute
        values = {}
        (key_field,) = numbers("Attr", "key")
        for start, end in ranges_of(fields, attr_field):
            key = last_text(loaded, delimited_fields(loaded, start, end), key_field)
            if key != "tasks":  # which is large, and is not decoded
                values[key] = decode("Attr", loaded, start, end).value
            elif copies := follow(loaded, start, end, *numbers("Attr", "value.data")):
                self.stored_tasks = copies[-1]
        self.attrs = Attrs(values)
        inherited = root.dictionary if root else None
        has_own = "attr_name_enum" in values
        self.dictionary: Dictionary = inherited if inherited and not has_own else Dictionary(values, inherited)
        self.graphs = [Graph(loaded, where, self.dictionary) for where in ranges_of(fields, graph_field)]

    def main_ops(self, *types: str) -> list[GraphOp]:
        """The ops of these types in the first graph. The inputs and outputs of the model are among them."""
        return self.graphs[0].ops_of_type(*types) if self.graphs else []

    @cached_property
    def _graphs_by_name(self) -> dict[str, Graph]:
        return {graph.name: graph for graph in self.graphs}

    def subgraphs_of(self, op: GraphOp) -> list[Graph]:
        names = map(as_text, op.message.subgraphs)
        return [self._graphs_by_name[name] for name in names if name in self._graphs_by_name]

    @cached_property
    def parents(self) -> dict[str, GraphOp]:
        """By a subgraph's name, the op that calls it."""
        return {
            as_text(name): graph.op(index)
            for graph in self.graphs
            for index, links in graph.links()
            for name in links.subgraphs
        }
