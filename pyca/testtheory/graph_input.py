"""From users' graphs to checked adjacency arrays, in which [parent, child] is True."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools
from pyca.core.errors import InputError, listed, quoted
from pyca.core.inputs import as_frame, counted_from_one, require_unique
from pyca.testtheory.responses import Responses

Graph: TypeAlias = pd.DataFrame | Iterable[Any] | str | os.PathLike[str]
"""An edge list, an adjacency matrix, a directed networkx graph, or a file with either table."""


class Nodes(NamedTuple):
    """What a graph may join: the labels, and the word for one of them in messages."""

    labels: pd.Index
    noun: str
    constant: tuple[Any, ...] = ()

    @classmethod
    def items_of(cls, responses: Responses) -> "Nodes":
        """The items, noting those that were left out."""
        return cls(responses.items, "item", tuple(responses.dropped))

    @classmethod
    def numbered(cls, count: int, noun: str) -> "Nodes":
        """Fields, classes or ranks, from 1 to `count`."""
        return cls(counted_from_one(count, noun), noun)

    def names(self) -> dict[Any, int]:
        """Each node's position under each of its names: 3, "3" and "Field03" are field 3."""
        known = {str(label): at for at, label in enumerate(self.labels)}
        if self.labels.name == self.noun and isinstance(self.labels, pd.RangeIndex):
            known |= {f"{self.noun.title()}{n:02d}": at for at, n in enumerate(self.labels)}
        return known | {label: at for at, label in enumerate(self.labels)}

    def positions(self, names: Iterable[Any], where: str) -> list[int]:
        """Where each of the names is among the labels."""
        names, known = list(names), self.names()
        unknown = [name for name in names if not _is_label(name) or name not in known]
        if constant := [name for name in self.constant if str(name) in map(str, unknown)]:
            raise InputError(
                f"{where} names item {listed(constant)}, whose answers do not vary. Leave it out."
            )
        if unknown:
            raise InputError(
                f"{where} names an unknown {self.noun}: {listed(pd.unique(pd.Series(unknown)))}. "
                f"Choose from {listed(self.labels)}."
            )
        return [known[name] for name in names]


def read_graph(graph: Graph, nodes: Nodes, where: str = "graph") -> Bools:
    """One acyclic graph. Nodes that it does not name have no edges."""
    adjacency = _adjacency(_loaded(graph, nodes), nodes, where)
    require_acyclic(adjacency, nodes, where)
    return adjacency


def read_graphs(graphs: Graph, nodes: Nodes, loci: Nodes) -> Bools:
    """One acyclic graph for each of the `loci`, as [locus, parent, child].

    Takes rows of (from, to, locus), a list with every locus's graph, or a mapping from some.
    """
    graphs = _loaded(graphs, nodes)
    count = len(loci.labels)
    parts: list[Any] = [[] for _ in range(count)]
    if isinstance(graphs, Mapping):
        for at, part in zip(loci.positions(graphs, "graph"), graphs.values(), strict=True):
            parts[at] = part
    elif _is_list_of_graphs(graphs):
        parts = list(graphs)
        if len(parts) != count:
            raise InputError(
                f"graph lists {len(parts)} graphs, but there must be {count}, one for each "
                f"{loci.noun}. Use [] for a {loci.noun} without edges."
            )
    else:
        rows = _rows(graphs, ("from", "to", loci.noun), "graph")
        for at, row in zip(loci.positions((row[2] for row in rows), "graph"), rows, strict=True):
            parts[at].append(row[:2])
    return np.stack(
        [
            read_graph(part, nodes, f"The graph of {loci.noun} {locus}")
            for locus, part in zip(loci.labels, parts, strict=True)
        ]
    )


def require_acyclic(adjacency: Bools, nodes: Nodes, where: str) -> None:
    """Refuse a graph with a cycle, and spell one out."""
    parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(adjacency.T)}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = " -> ".join(quoted(nodes.labels[at]) for at in error.args[1])
        raise InputError(f"{where} has a cycle: {cycle}. Remove one of these edges.") from None


def edge_table(adjacency: Bools, labels: pd.Index, locus: str | None = None) -> pd.DataFrame:
    """The edges as rows that the readers accept; a stack of graphs needs the `locus` column."""
    *loci, parents, children = np.nonzero(adjacency)
    columns = {"from": labels[parents], "to": labels[children]}
    return pd.DataFrame(columns if locus is None else {**columns, locus: loci[0] + 1})


def _loaded(graph: Any, nodes: Nodes) -> Any:
    if isinstance(graph, str | os.PathLike):
        return _read_file(graph, nodes)
    return as_frame(graph, "graph") if hasattr(graph, "to_pandas") else graph


def _read_file(path: str | os.PathLike[str], nodes: Nodes) -> pd.DataFrame:
    """An adjacency matrix with labels in its first column, or edges with or without a header."""
    from pyca import read_table

    read = partial(read_table, path, index=False, totals="keep")
    bare = read(header=False)
    top, side = ([str(cell) for cell in cells] for cells in (bare.iloc[0], bare.iloc[:, 0]))
    if top[0] not in nodes.names() and len(top) > 2 and sorted(top[1:]) == sorted(side[1:]):
        matrix = read(header=1)
        return matrix.set_index(matrix.columns[0])
    return bare if nodes.names().keys() & top[:2] else read(header=1)


def _is_label(value: Any) -> bool:
    return bool(pd.api.types.is_scalar(value)) and value is not pd.NA


def _is_list_of_graphs(graphs: Any) -> bool:
    if isinstance(graphs, np.ndarray):
        return graphs.ndim == 3
    return isinstance(graphs, Sequence) and any(not _is_row(part) for part in graphs)


def _is_row(part: Any) -> bool:
    is_flat = isinstance(part, list | tuple) or (isinstance(part, np.ndarray) and part.ndim == 1)
    return is_flat and len(part) > 0 and all(map(pd.api.types.is_scalar, part))


def _adjacency(graph: Any, nodes: Nodes, where: str) -> Bools:
    if hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise InputError(f"{where} is undirected; pass a networkx.DiGraph.")
        nodes.positions(graph.nodes, where)
        edges = list(graph.edges())
    elif (matrix := _as_matrix(graph, nodes.labels)) is not None:
        edges = _marked_cells(matrix, nodes, where)
    else:
        edges = _rows(graph, ("from", "to"), where)
    ends = nodes.positions((end for edge in edges for end in edge), where)
    adjacency = np.zeros((len(nodes.labels),) * 2, bool)
    adjacency[ends[::2], ends[1::2]] = True
    return adjacency


def _as_matrix(graph: Any, labels: pd.Index) -> pd.DataFrame | None:
    """The graph as a labelled adjacency matrix, or None if it is not one."""
    square = (len(labels), len(labels))
    if isinstance(graph, pd.DataFrame):
        unlabelled = all(axis.equals(pd.RangeIndex(len(graph))) for axis in graph.axes)
        if not unlabelled:
            same = set(map(str, graph.index)) == set(map(str, graph.columns))
            return graph if same else None
        graph = graph.to_numpy()
    elif isinstance(graph, list) and all(isinstance(row, list) for row in graph):
        graph = np.array(graph) if {len(row) for row in graph} == {len(labels)} else None
    if isinstance(graph, np.ndarray) and graph.shape == square and graph.dtype.kind in "biuf":
        return pd.DataFrame(graph, labels, labels)
    return None


def _marked_cells(matrix: pd.DataFrame, nodes: Nodes, where: str) -> list[tuple[Any, ...]]:
    for axis in matrix.axes:
        require_unique(axis, f"The rows and columns of {where[0].lower()}{where[1:]}")
        nodes.positions(axis, where)
    if (faulty := ~matrix.isin([0, 1, False, True]).to_numpy(bool)).any():
        row, column = np.argwhere(faulty)[0]
        raise InputError(
            f"{where} holds {quoted(matrix.iat[row, column])} at row {quoted(matrix.index[row])}, "
            f"column {quoted(matrix.columns[column])}; an adjacency matrix holds 0 and 1."
        )
    rows, columns = np.nonzero(matrix.to_numpy(bool))
    return list(zip(matrix.index[rows], matrix.columns[columns], strict=True))


def _rows(edges: Any, columns: tuple[str, ...], where: str) -> list[tuple[Any, ...]]:
    shape = f"rows of ({', '.join(columns)})"
    if isinstance(edges, pd.DataFrame):
        names = [str(name).lower() for name in edges.columns]
        if sorted(names) == sorted(columns):
            edges = edges.iloc[:, [names.index(column) for column in columns]]
        edges = edges.itertuples(index=False, name=None)
    if not isinstance(edges, Iterable) or isinstance(edges, Mapping) or hasattr(edges, "edges"):
        raise InputError(f"{where} must be {shape}; got {type(edges).__name__}.")
    rows = list(edges)
    for position, row in enumerate(rows):
        if not _is_row(row) or len(row) != len(columns):
            other = "an adjacency matrix with the same labels on both sides"
            raise InputError(
                f"{where} must be {shape}, or {other if len(columns) == 2 else 'a list of graphs'}"
                f"; row {position} is {row!r}."
            )
    return [tuple(row) for row in rows]
