"""Where a step's inputs live, and how gradients get back there.

Every array has a row for each node and a column for each example. An array that is the same for
all examples, such as the parameters, has one column. An operand is some rows of some arrays; the
classes here are the cheapest ways to get at them.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ..support.tables import Array

Arrays = list[Any]  # by position in the plan; a gradient is None until something adds to it


class Operand:
    """Any rows of any arrays, copied together."""

    def __init__(self, sources: Array, rows: Array, varies: bool, learns: list[bool]) -> None:
        self.size = rows.size
        self.varies = varies  # from one example to the next
        self.pieces = []
        for source in np.unique(sources).tolist():
            places = np.flatnonzero(sources == source)
            self.pieces.append((source, places, rows.ravel()[places], learns[source]))
        self.learns = any(piece[-1] for piece in self.pieces)  # it depends on a parameter

    def read(self, values: Arrays) -> Array:
        out = np.empty((self.size, max(values[piece[0]].shape[1] for piece in self.pieces)))
        for source, places, rows, _ in self.pieces:
            out[places] = values[source][rows]
        return out

    def add_grad(self, g: Array, values: Arrays, grads: Arrays) -> None:
        for source, places, rows, learns in self.pieces:
            if learns:
                total = gradient_of(source, values, grads)
                width = total.shape[1]
                cells = (rows[:, None] * width + np.arange(width)).ravel()
                # add.at counts a repeated row each time, and is quick only in one dimension.
                np.add.at(total.reshape(-1), cells, summed_to(width, g[places]).ravel())

    def add_product(self, a: Array, b: Array, values: Arrays, grads: Arrays) -> None:
        self.add_grad((a @ b).reshape(self.size, -1), values, grads)


class Slice(Operand):
    """Evenly spaced rows of one array, which need no copy."""

    def __init__(self, source: int, rows: slice, size: int, varies: bool, learns: bool) -> None:
        self.source, self.rows, self.size = source, rows, size
        self.varies, self.learns = varies, learns

    def read(self, values: Arrays) -> Array:
        return values[self.source][self.rows]  # type: ignore[no-any-return]

    def add_grad(self, g: Array, values: Arrays, grads: Arrays) -> None:
        total = gradient_of(self.source, values, grads)[self.rows]
        total += summed_to(total.shape[1], g)


class Weights(Slice):
    """Adjacent parameters that nothing else reads, so their gradient is written straight in."""

    def add_product(self, a: Array, b: Array, values: Arrays, grads: Arrays) -> None:
        np.matmul(a, b, grads[0][self.rows].reshape(len(a), -1))


class Whole(Slice):
    """All of an array that nothing else reads, so its gradient has only one part."""

    def read(self, values: Arrays) -> Array:
        return values[self.source]  # type: ignore[no-any-return]

    def add_grad(self, g: Array, values: Arrays, grads: Arrays) -> None:
        grads[self.source] = g if self.varies else summed_to(1, g)

    def add_product(self, a: Array, b: Array, values: Arrays, grads: Arrays) -> None:
        g = a @ b
        grads[self.source] = g if len(g) == self.size else g.reshape(self.size, -1)


@lru_cache(maxsize=16)
def filled(columns: int, number: float) -> Array:
    """A row that holds one number. It is shared, so it must not be written to."""
    return np.full((1, columns), number)


def gradient_of(source: int, values: Arrays, grads: Arrays) -> Array:
    if grads[source] is None:
        grads[source] = np.zeros(values[source].shape)
    return grads[source]  # type: ignore[no-any-return]


def summed_to(columns: int, g: Array) -> Array:
    """What all examples share collects the gradient of every one of them."""
    return g if g.shape[1] == columns else np.add.reduce(g, axis=1, keepdims=True)
