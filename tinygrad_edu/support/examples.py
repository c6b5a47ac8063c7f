"""Examples whose rows may differ in length, kept as a block of arrays for each shape."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from .columns import Names, trained_names
from .numbers import is_many
from .tables import Array, Ragged, as_table, check_lengths, flattened


class Block(NamedTuple):
    """Examples of one shape."""

    rows: Array  # their numbers in the user's data
    tables: tuple[Array, ...]
    names: tuple[str, ...]

    @property
    def forms(self) -> tuple[tuple[tuple[int, ...], type], ...]:
        """For each table, the shape of a row and the kind of number in it."""
        return tuple((t.shape[1:], float if t.dtype.kind == "f" else int) for t in self.tables)

    def part(self, places: Any) -> Block:
        return Block(self.rows[places], tuple(table[places] for table in self.tables), self.names)

    def chunks(self, size: int) -> Iterator[Block]:
        return (self.part(slice(start, start + size)) for start in range(0, len(self.rows), size))

    def examples(self) -> Iterator[list[Any]]:
        """Each as a model gets it, in lists and plain numbers."""
        return ([table[i].tolist() for table in self.tables] for i in range(len(self.rows)))

    @contextmanager
    def naming(self, place: int, table: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{self.names[table]}, row {self.rows[place]}: {error}") from None


class Examples:
    def __init__(
        self, tables: dict[str, Any], columns: Sequence[Names] = (None, None), flattens: bool = True
    ) -> None:
        """`tables` has X, and perhaps y, under the names that errors should use.

        A single column of targets becomes flat, unless it may be sequences of length 1.
        """
        names = tuple(tables)
        given = [list(t) if isinstance(t, Iterator) else t for t in tables.values()]
        read = [*map(table_or_rows, given, names, columns)]
        if len(read) > 1:
            check_lengths(read[0], read[1], names[0].removesuffix("X"))
            if flattens and not any(isinstance(table, list) for table in read):
                read[1] = flattened(read[1])
            read[1] = read[1].copy()  # labels are checked once, so they must not change afterwards
        self.count = len(read[0])
        if not any(isinstance(table, list) for table in read):
            self.blocks = [Block(np.arange(self.count, dtype=np.uint32), tuple(read), names)]
            return
        by_shape = defaultdict(list)
        for i, example in enumerate(zip(*read, strict=True)):
            by_shape[tuple(map(np.shape, example))].append(i)
        self.blocks = [
            Block(np.array(rows), tuple(np.array([t[i] for i in rows]) for t in read), names)
            for rows in by_shape.values()
        ]
        self.block_of, self.place_of = np.empty((2, self.count), int)
        for i, block in enumerate(self.blocks):
            self.block_of[block.rows], self.place_of[block.rows] = i, np.arange(len(block.rows))

    def batch(self, rows: Array) -> list[Block]:
        """These rows, by shape. Both engines take them in this order."""
        if len(self.blocks) == 1:
            return [self.blocks[0].part(rows)]
        blocks, places = self.block_of[rows], self.place_of[rows]
        return [self.blocks[i].part(places[blocks == i]) for i in sorted(set(blocks.tolist()))]


def table_or_rows(rows: Any, name: str, columns: Names) -> Any:
    """One array, or a list with an array for each row if their lengths differ."""
    try:
        return as_table(rows, name, columns)
    except Ragged:
        if not all(map(is_many, rows)):
            raise
    found = []
    for i, row in enumerate(rows):
        try:
            found.append(as_table([row], name)[0])
        except ValueError as error:
            where = f"{name}, row {i}"
            message = str(error).replace(f"{name}, row 0", where)
            raise ValueError(
                message if where in message else where + message[len(name) :]
            ) from None
    return found


def examples_for(model: Any, X: Any, y: Any, flattens: bool = True) -> Examples:
    """X and y, with X's columns in the order that the model was trained on."""
    return Examples({"X": X, "y": y}, [trained_names(model), None], flattens)
