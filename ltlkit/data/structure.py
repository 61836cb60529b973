"""A formula's structure as plain arrays: tree positions for transformers, and graphs for GNNs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.logic.formula import Node
from solvers.logic.operators import ARITY
from solvers.support.errors import InputError, require_type

Integers = NDArray[np.int64]

MAX_DEPTH = 1024


class Graph(NamedTuple):
    """A graph has the nodes of one or more formulas, and edges from operators to their operands.

    No array depends on what the propositions are called.
    """

    kinds: Integers  # (nodes,) 0 for a proposition, and otherwise 1 plus the operator's code
    propositions: Integers  # (nodes,) the index of a proposition in `Formula.names`, or -1
    edges: Integers  # (2, edges) the operators, and their operands
    sides: Integers  # (edges,) 0 for a left or only operand, and 1 for a right one
    owners: Integers  # (nodes,) which formula a node belongs to

    @classmethod
    def join(cls, graphs: Iterable["Graph"]) -> "Graph":
        """Make one graph of several, as a batch."""
        parts, nodes, formulas = [], 0, 0
        for part in graphs:
            require_type(Graph, "the result of Formula.graph()", **{"a graph": part})
            parts.append(part._replace(edges=part.edges + nodes, owners=part.owners + formulas))
            nodes, formulas = nodes + len(part.kinds), formulas + int(part.owners[-1]) + 1
        if not parts:
            raise InputError("there are no graphs to join")
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def graph(nodes: Sequence[Node], merge: bool) -> Graph:
    """Make the graph of a formula, with its nodes in prefix order."""
    kinds: list[int] = []
    propositions, edges = [], []
    places: list[int] = []  # each token's node in the graph
    names: dict[str, tuple[int, int]] = {}  # each proposition's index, and its first node
    arities = [0 if isinstance(node, str) else ARITY[node] for node in nodes]
    for node, (parent, side) in zip(nodes, _parents(arities), strict=True):
        kind, index, place = 0, -1, len(kinds)
        if isinstance(node, str):
            index, first = names.setdefault(node, (len(names), place))
            place = first if merge else place
        else:
            kind = 1 + node
        if place == len(kinds):
            kinds.append(kind)
            propositions.append(index)
        places.append(place)
        if parent >= 0:
            edges.append((places[parent], place, side))
    links = np.array(edges, np.int64).reshape(-1, 3).T.copy()
    by_node = np.array([kinds, propositions, [0] * len(kinds)], np.int64)
    return Graph(by_node[0], by_node[1], links[:2], links[2], by_node[2])


def tree_positions(trees: Sequence[Sequence[int]], depth: int) -> NDArray[np.float32]:
    """Encode each node's path from the root, as an array (trees, nodes, 2 * depth).

    A tree is the arities of its nodes in prefix order. Step k of a path sets column 2k if it goes
    to a left or only operand, and otherwise column 2k + 1. A node below `depth` has the path of its
    ancestor there. This follows Shiv and Quirk, "Novel positional encodings to enable tree-based
    transformers" (2019).
    """
    require_type(int, "a whole number", depth=depth)
    if not 0 <= depth <= MAX_DEPTH:
        raise InputError(f"depth must be from 0 to {MAX_DEPTH:,}, not {depth}")
    longest, width = max(map(len, trees)), depth // 4 + 1
    packed = bytearray()
    for arities in trees:
        paths: list[int] = []  # with a bit for each step, so the bits also count the steps
        for parent, side in _parents(arities):
            path = paths[parent] if paths else 0
            steps = path.bit_count()
            paths.append(path | 1 << 2 * steps + side if paths and steps < depth else path)
        packed += b"".join([path.to_bytes(width, "little") for path in paths])
        packed += bytes(width * (longest - len(paths)))
    octets = np.frombuffer(packed, np.uint8).reshape(len(trees), longest, width)
    return np.unpackbits(octets, axis=2, count=2 * depth, bitorder="little").astype(np.float32)


def _parents(arities: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each node's parent and which operand it is. The root's parent is -1."""
    slots = [(-1, 0)]
    for index, arity in enumerate(arities):
        yield slots.pop()
        if arity == 2:
            slots.append((index, 1))
        if arity:
            slots.append((index, 0))
