"""Where each node's numbers live.

Every array has a row for each node and a column for each example. One that is the same for all
examples, such as the parameters, has one column. An operand is some rows of some arrays.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..support.tables import Array
from .formulas import Formula
from .fuse import fuse_sums
from .groups import MATRIX, Group, group_nodes
from .trace import Trace

Rows = slice | Array


@dataclass(eq=False)
class Source:
    """The parameters, a table of data, or a group's results."""

    name: str
    size: int
    varies: bool
    learns: bool  # a gradient has to pass through it
    tail: list[float] = field(default_factory=list)  # constants kept after it, such as a bias's 1
    is_row_major: bool = False  # in memory each example is a row, so that loading it is quick


@dataclass(eq=False)
class Piece:
    """The part of an operand that comes from one source."""

    source: Source
    places: Array
    rows: Array

    @cached_property
    def spans(self) -> tuple[Rows, Rows]:
        return as_span(self.places), as_span(self.rows)

    @cached_property
    def inverse(self) -> tuple[Rows, Array | None]:
        """The distinct rows, and below each the places that it went to, filled up with -1.

        There is no such table if it would be mostly filling.
        """
        is_node = self.rows < self.source.size
        order = np.argsort(self.rows[is_node], kind="stable")
        rows, places = self.rows[is_node][order], self.places[is_node][order]
        distinct, first, counts = np.unique(rows, return_index=True, return_counts=True)
        if counts.max() * len(distinct) > 3 * len(rows) + 256:
            return as_span(distinct), None
        table = np.full((counts.max(), len(distinct)), -1)
        column = np.repeat(np.arange(len(distinct)), counts)
        table[np.arange(len(rows)) - first[column], column] = places
        return as_span(distinct), table


class Operand(NamedTuple):
    shape: tuple[int, ...]
    pieces: list[Piece]
    constants: Array | None  # a number for each place, if any place is in no piece

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def varies(self) -> bool:
        return any(piece.source.varies for piece in self.pieces)

    @property
    def learns(self) -> bool:
        return any(piece.source.learns for piece in self.pieces)

    @property
    def only_piece(self) -> Piece | None:
        return self.pieces[0] if len(self.pieces) == 1 and self.constants is None else None

    @property
    def bias_free(self) -> Operand | None:
        """A layer's input without the row of ones that meets the biases, if it has that row."""
        size, first = self.size, self.size - self.shape[-1]
        numbers = np.full(size, np.nan) if self.constants is None else self.constants.copy()
        pieces = []
        for piece in self.pieces:
            source, is_kept = piece.source, piece.places < first
            numbers[piece.places] = np.append(np.full(source.size, np.nan), source.tail)[piece.rows]
            if is_kept.any():
                pieces.append(Piece(source, piece.places[is_kept], piece.rows[is_kept]))
        if not first or not (numbers[first:] == 1).all():
            return None
        is_covered = sum(len(piece.places) for piece in pieces) == first
        constants = None if is_covered or self.constants is None else self.constants[:first]
        return Operand((self.shape[0] - 1, *self.shape[1:]), pieces, constants)

    @property
    def span(self) -> slice | None:
        """Its rows, if they are adjacent in one source."""
        rows = self.pieces[0].spans[1] if self.only_piece else None
        return rows if isinstance(rows, slice) else None


class ArrayStep(NamedTuple):
    op: Formula
    operands: list[Operand]
    result: Source


class Layout:
    """A trace as a list of steps over arrays."""

    def __init__(self, trace: Trace, outputs: list[int], learns: str) -> None:
        """`learns` names the source whose gradient is wanted: "θ", "x" or none."""
        nodes = fuse_sums(trace, outputs)
        tables = [*trace.tables, *trace.draws.values()]
        constants = {number: x for number, x in nodes.items() if isinstance(x, float)}
        end = max([trace.size, *nodes]) + 1

        def constant(x: float) -> int:
            constants[end + (x != 0)] = x  # the padding is 0 or -inf
            return end + (x != 0)

        groups = group_nodes(nodes, {number for table in tables for number in table}, constant)
        self.source_of = np.full(end + 2, -1)  # a constant has none
        self.row_of, self.constant_of = np.zeros(end + 2, int), np.zeros(end + 2)
        self.constant_of[[*constants]] = [*constants.values()]

        self.sources: list[Source] = []
        theta = np.append(np.arange(trace.parameters), trace.others).astype(int)
        self.theta = self.place("θ", theta, False, learns == "θ")
        names = [*"xy"[: len(trace.tables)], *(f"u{i + 1}" for i in range(len(trace.draws)))]
        self.tables = [
            self.place(name, np.array(table, int), True, learns == name)
            for name, table in zip(names, tables, strict=True)
        ]
        self.steps = [self.step(group, f"v{i + 1}") for i, group in enumerate(groups)]
        self.output = self.operand(np.array(outputs))
        self.tables[0].is_row_major = self.only_feeds_layers(self.tables[0])

    def place(self, name: str, members: Array, varies: bool, learns: bool) -> Source:
        self.source_of[members], self.row_of[members] = len(self.sources), np.arange(len(members))
        self.sources.append(Source(name, len(members), varies, learns))
        return self.sources[-1]

    def step(self, group: Group, name: str) -> ArrayStep:
        members, arguments = group.members, group.arguments
        if group.op.value is not None:  # in the order of an input, so that reading it is no copy
            for numbers in arguments:
                if self.source_of[numbers].min() >= 0 and len(np.unique(numbers)) == len(numbers):
                    order = np.lexsort((self.row_of[numbers], self.source_of[numbers]))
                    members, arguments = members[order], [x[order] for x in arguments]
                    break
        operands = [self.operand(numbers) for numbers in arguments]
        learns = any(operand.learns for operand in operands)
        learns &= group.op.value is None or any(x != 0.0 for x in group.op.local_grads)
        return ArrayStep(group.op, operands, self.place(name, members, group.varies, learns))

    def operand(self, numbers: Array) -> Operand:
        flat = numbers.ravel()
        sources, rows = self.source_of[flat], self.row_of[flat]
        is_constant = sources < 0
        present = np.flatnonzero(np.bincount(sources + 1)[1:]).tolist()
        if len(present) == 1 and present[0] and is_constant.any():
            source = self.sources[present[0]]
            rows[is_constant] = source.size + self.keep(source, self.constant_of[flat[is_constant]])
            sources[is_constant], is_constant[:] = present[0], False
        places = [np.flatnonzero(sources == source) for source in present]
        pieces = [Piece(self.sources[s], p, rows[p]) for s, p in zip(present, places, strict=True)]
        return Operand(numbers.shape, pieces, self.constant_of[flat] if is_constant.any() else None)

    def keep(self, source: Source, constants: Array) -> Array:
        """Their rows in the source's tail. A layer's ones stand in a run, which needs no copy."""
        if (constants == 1).all() and set(source.tail) <= {1.0}:
            source.tail += [1.0] * (len(constants) - len(source.tail))
            return np.arange(len(constants))
        distinct, rows = np.unique(constants, return_inverse=True)
        source.tail += distinct.tolist()
        return rows + len(source.tail) - len(distinct)

    def only_feeds_layers(self, table: Source) -> bool:
        """Whether it is wide, and read only by matrix products, which take it in either order."""
        readers = [(step.op, operand) for step in self.steps for operand in step.operands]
        return table.size > 8 and all(
            op is MATRIX and operand.shape[1] == 1 and operand.span is not None
            for op, operand in [*readers, (None, self.output)]
            if any(piece.source is table for piece in operand.pieces)
        )


def as_span(rows: Array) -> Rows:
    """A slice if the rows are adjacent, since NumPy then needs no copy."""
    if rows[-1] - rows[0] + 1 == len(rows) and (np.diff(rows) == 1).all():
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows
