"""A straight line of NumPy calls on arrays that are made once, for one size of batch.

On small networks the time goes to Python between the calls, so all deciding is done here, ahead.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..support.tables import Array
from .layout import Layout, Operand, Piece, Rows, Source, as_span

SMALL = 4096


class Slot:
    """An array that a call reads or fills."""

    def __init__(self, array: Array, fixed: float | None = None) -> None:
        self.array = array
        self.fixed = fixed  # the one number that fills it, if that never changes

    def __getitem__(self, rows: slice) -> Slot:
        return Slot(self.array[rows], self.fixed)

    def shaped(self, *shape: int) -> Slot:
        view = self.array.reshape(shape)
        assert np.may_share_memory(view, self.array), "a copy would not follow the array"
        return Slot(view, self.fixed)

    @property
    def T(self) -> Slot:
        return Slot(self.array.T)

    @property
    def width(self) -> int:
        return int(self.array.shape[-1])


def copy(x: Array, out: Array) -> None:
    out[...] = x


def take(x: Array, rows: Array, out: Array) -> None:
    x.take(rows, 0, out, "clip")  # the default mode would fill a second array first


def put(x: Array, rows: Rows, places: Rows, out: Array) -> None:
    out[places] = x[rows]


def add_rows(x: Array, rows: Rows, out: Array) -> None:
    out[rows] += x


def add_each(x: Array, places: Array, rows: Array, out: Array) -> None:
    np.add.at(out, rows, x[places])  # it counts a repeated row each time, but it is slow


class CallList:
    def __init__(self, layout: Layout, theta: Array, batch: int) -> None:
        self.batch = batch
        self.functions: list[Callable[[], Any]] = []
        # Where the scalar engine would raise, NumPy gives inf or NaN. These results may show that.
        self.fallible: list[tuple[Array, list[Array]]] = []  # each with its operands
        self.scratches: dict[str, Array] = {}
        self.values = {layout.theta: Slot(theta[:, None])}
        self.values |= {source: self.array_for(source) for source in layout.sources[1:]}
        self.grads: dict[Source, Slot] = {}
        self.written: dict[Source, Array] = {}  # the rows of its gradient that hold something yet

    def array_for(self, source: Source) -> Slot:
        shape = source.size + len(source.tail), self.batch if source.varies else 1
        array = np.zeros(shape, order="F" if source.is_row_major else "C")
        array[source.size :] = np.array(source.tail).reshape(-1, 1)
        return Slot(array)

    def body(self, source: Source) -> Slot:
        return Slot(self.values[source].array[: source.size])

    def new(self, *shape: int, dtype: Any = float) -> Slot:
        return Slot(np.zeros(shape, dtype))

    def scratch(self, use: str, *shape: int) -> Slot:
        """An array that the next call for the same use may overwrite. So it stays in the cache."""
        size = math.prod(shape)
        if len(self.scratches.get(use, ())) < size:
            self.scratches[use] = np.zeros(size)
        return Slot(self.scratches[use][:size].reshape(shape))

    def ones(self, *shape: int) -> Slot:
        return Slot(np.ones(shape))

    def call(self, function: Any, *arguments: Any, out: Slot | None = None) -> Slot:
        """Add a call that fills `out`: by default a new array, as large as the arguments."""
        arrays = [x.array if isinstance(x, Slot) else x for x in arguments]
        out = out or self.new(*np.broadcast_shapes(*map(np.shape, arrays)))
        if isinstance(function, np.ufunc) and out.array.size <= SMALL:
            for i, x in enumerate(arguments):  # on small arrays, broadcasting is most of the cost
                if isinstance(x, Slot) and x.fixed is not None:
                    arrays[i] = np.full(out.array.shape, x.fixed)
        if function is np.ndarray.dot:
            self.functions.append(partial(arrays[0].dot, arrays[1], out.array))
        elif function is copy:
            self.functions.append(partial(out.array.__setitem__, ..., arrays[0]))
        elif function in (np.maximum, np.minimum):  # these want their output by name
            self.functions.append(partial(function, *arrays, out=out.array))
        else:
            self.functions.append(partial(function, *arrays, out.array))
        return out

    def may_fail(self, result: Slot, *operands: Slot) -> Slot:
        self.fallible.append((result.array, [x.array for x in operands]))
        return result

    def total(self, x: Slot, out: Slot | None = None) -> Slot:
        """The sum of its rows. As a product with ones it is quicker than np.sum."""
        out = out.shaped(1, -1) if out else self.new(1, x.width)
        return self.call(np.ndarray.dot, self.ones(1, len(x.array)), x, out=out)

    def read(self, operand: Operand, width: int = 0) -> Slot:
        """A row for each place. With no `width`, what NumPy can broadcast is left to it."""
        piece, constants = operand.only_piece, operand.constants
        own_width = self.batch if operand.varies else 1
        if piece and width in (0, own_width):
            source = self.values[piece.source]
            if operand.span:
                return source[operand.span]
            if not width and (piece.rows == piece.rows[0]).all():
                return source[slice(int(piece.rows[0]), int(piece.rows[0]) + 1)]
            return self.call(take, source, piece.rows, out=self.new(operand.size, own_width))
        if constants is not None and not (width or operand.pieces) and len(set(constants)) == 1:
            return number(constants[0])
        out = self.new(operand.size, width or own_width)
        if constants is not None:
            out.array[:] = constants[:, None]
        for piece in operand.pieces:
            places, rows = piece.spans
            self.call(put, self.values[piece.source], rows, places, out=out)
        return out

    def grad(self, source: Source) -> Slot:
        if source not in self.grads:
            self.grads[source] = Slot(np.zeros(self.values[source].array.shape))
            self.written[source] = np.zeros(source.size, bool)
        return self.grads[source]

    def hand_back(self, operand: Operand, width: int, make: Slot | Callable[[Slot], Any]) -> None:
        """Add to the operand's gradient. `make` has, or writes, a row for each of its places."""
        if not operand.learns:
            return
        if operand.span and self.grad(source := operand.pieces[0].source).width == width:
            return self.accumulate(source, operand.span, make)
        pieces = [piece for piece in operand.pieces if piece.source.learns]
        tables = [piece.inverse[1] for piece in pieces]
        is_filled_up = any(table is not None and table.min() < 0 for table in tables)
        if isinstance(make, Slot) and not is_filled_up:
            shares = make
        else:
            shares = self.scratch("shares", operand.size + 1, width)
            if is_filled_up:
                self.call(copy, number(0.0), out=shares[slice(operand.size, operand.size + 1)])
            else:
                shares = Slot(shares.array[:-1])
            self.write(make, Slot(shares.array[: operand.size]))
        for piece in pieces:
            self.gather_back(piece, shares)

    def gather_back(self, piece: Piece, shares: Slot) -> None:
        """Each row collects the shares of the places that it went to, and of all examples."""
        if shares.width > self.grad(piece.source).width:
            summed = self.new(len(shares.array), 1)
            shares = self.call(np.ndarray.dot, shares, self.ones(shares.width, 1), out=summed)
        rows, table = piece.inverse
        if table is None:
            self.clear(piece.source, rows)
            self.call(add_each, shares, piece.places, piece.rows, out=self.grad(piece.source))
            return
        places = table.ravel() % len(shares.array)

        def gathered(out: Slot | None = None) -> Slot:
            if (places == np.arange(len(places))).all():
                found = shares[slice(0, len(places))]
                return self.call(copy, found, out=out) if out else found
            return self.call(
                take, shares, places, out=out or self.scratch("taken", len(places), shares.width)
            )

        def summed_up(out: Slot) -> Slot:
            return self.total(gathered().shaped(len(table), -1), out)

        self.accumulate(piece.source, rows, gathered if len(table) == 1 else summed_up)

    def accumulate(self, source: Source, rows: Rows, make: Slot | Callable[[Slot], Any]) -> None:
        """The first share to reach some rows is written there, and the later ones are added."""
        grad = self.grad(source)
        if isinstance(rows, slice) and not self.written[source][rows].any():
            self.written[source][rows] = True
            return self.write(make, grad[rows])
        self.clear(source, rows)
        share = make
        if not isinstance(share, Slot):
            share = self.scratch("sum", len(grad.array[rows]), grad.width)
            self.write(make, share)
        if isinstance(rows, slice):
            self.call(np.add, grad[rows], share, out=grad[rows])
        else:
            self.call(add_rows, share, rows, out=grad)

    def clear(self, source: Source, rows: Rows) -> None:
        """Zero those of the rows that still hold the last batch's gradient."""
        written, grad = self.written[source], self.grad(source)
        every = np.arange(len(grad.array))[rows]
        stale = every[np.append(~written, [True] * len(source.tail))[rows].astype(bool)]
        if len(stale):
            self.call(put, number(0.0), (), as_span(stale), out=grad)
        written[rows] = True

    def write(self, make: Slot | Callable[[Slot], Any], out: Slot) -> None:
        self.call(copy, make, out=out) if isinstance(make, Slot) else make(out)


def number(x: float) -> Slot:
    return Slot(np.array(float(x)), x)  # NumPy would convert a float on every call
