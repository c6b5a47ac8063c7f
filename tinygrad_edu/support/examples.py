"""Examples whose rows may differ in length, kept as a block of arrays for each shape."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from .checks import OutOfRange
from .columns import Names, check_paired, column_names, input_names, trained_targets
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

    @property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        """For each table, the shape of a row."""
        return tuple(table.shape[1:] for table in self.tables)

    def part(self, places: Any) -> Block:
        return Block(self.rows[places], tuple(table[places] for table in self.tables), self.names)

    def chunks(self, size: int) -> Iterator[Block]:
        return (self.part(slice(start, start + size)) for start in range(0, len(self.rows), size))

    def example(self, place: int) -> list[Any]:
        """Its x and perhaps its target, in lists and plain numbers."""
        return [table[place].tolist() for table in self.tables]

    def each[T](self, function: Callable[..., T]) -> Iterator[T]:
        """Call it on each example. A bad index or label names its row."""
        for place, row in enumerate(self.rows):
            try:
                result = function(*self.example(place))
            except OutOfRange as error:
                raise OutOfRange(f"{self.names[error.table]}, row {row}: {error}") from None
            yield result


class Examples:
    """A data set that has been checked."""

    def __init__(
        self, tables: dict[str, Any], columns: Sequence[Names] = (None, None), flattens: bool = True
    ) -> None:
        """`tables` has X, and perhaps y, under the names that errors should use.

        A single column of targets becomes flat, unless it may be sequences of length 1.
        """
        names = tuple(tables)
        given = [list(t) if isinstance(t, Iterator) else t for t in tables.values()]
        read = [*map(table_or_rows, given, names, columns, strict=False)]  # X may come alone
        if len(read) > 1:
            prefix = names[0].removesuffix("X")
            check_lengths(read[0], read[1], prefix)
            check_paired(given[0], given[1], prefix)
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

    @classmethod
    def of(cls, *blocks: Block) -> Examples:
        """Blocks that have been checked already, to evaluate each."""
        examples = cls.__new__(cls)
        examples.blocks, examples.count = list(blocks), sum(len(x.rows) for x in blocks)
        return examples

    def batch(self, rows: Array) -> list[Block]:
        """These rows, by shape. Both engines take them in this order."""
        if len(self.blocks) == 1:
            return [self.blocks[0].part(rows)]
        blocks, places = self.block_of[rows], self.place_of[rows]
        return [self.blocks[i].part(places[blocks == i]) for i in sorted(set(blocks.tolist()))]

    def in_row_order(self, parts: list[Array]) -> Any:
        """Results for each block as one array, or as a list of rows if their lengths differ."""
        if len(parts) == 1:
            return parts[0]
        rows = [parts[i][place] for i, place in zip(self.block_of, self.place_of, strict=True)]
        return np.array(rows) if len({part.shape[1:] for part in parts}) == 1 else rows


@contextmanager
def naming_shape(block: Block, usual: Examples) -> Iterator[None]:
    """Where rows differ in length, a model's complaint says which length it is about."""
    try:
        yield
    except ValueError as error:
        is_usual = len(usual.blocks) == 1 and block.shapes == usual.blocks[0].shapes
        if is_usual or type(error) is not ValueError:
            raise
        pairs = zip(block.tables, block.names, strict=True)
        sizes = " and ".join(f"{table[0].size} value(s) in {name}" for table, name in pairs)
        raise ValueError(f"the data is ragged: row {block.rows[0]} has {sizes}; {error}") from None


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
            raise type(error)(
                message if where in message else where + message[len(name) :]
            ) from None
    return found


def examples_for(model: Any, X: Any, y: Any, flattens: bool = True) -> Examples:
    """X and y, with their columns in the order that the model was trained on."""
    return Examples({"X": X, "y": y}, columns_for(model, X, y), flattens)


def inputs_for(model: Any, X: Any) -> Examples:
    """X alone, with its columns in the order that the model was trained on."""
    return Examples({"X": X}, [input_names(model, column_names(X))])


def columns_for(model: Any, X: Any, y: Any) -> list[Names]:
    """The order in which the model takes the columns of X and of y, where they have names."""
    inputs, targets = column_names(X), column_names(y)
    return [input_names(model, inputs) or inputs, trained_targets(model) or targets]
