"""Modules for the networks that come after the MLP."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from .engine import Value, leaf
from .nn import Inputs, Module
from .ops import as_values, pick
from .support.blocks import as_one_box, block
from .support.checks import check_modules, check_number, check_sizes
from .support.columns import by_name
from .support.numbers import is_many, one_example
from .support.rng import Draws, Seed, generator

__all__ = ["Dropout", "Embedding", "Sequential"]


class Sequential(Module):
    """Modules or functions in a row, each reading the one before: Sequential(f, g)(x) = g(f(x)).

    Index it, slice it and loop over it as you would a list of them.
    """

    def __init__(self, *layers: Callable[[Any], Any]):
        check_modules(layers)
        self.layers = list(layers)

    def __call__(self, x: Any) -> Any:
        x = by_name(x, self)
        for layer in self.layers:
            x = layer(x)
        return x

    def __len__(self) -> int:
        return len(self.layers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.layers)

    def __getitem__(self, index: int | slice) -> Any:
        """One layer. A slice gives a Sequential that shares its layers with this one."""
        if not isinstance(index, slice):
            return self.layers[index]
        part = Sequential(*self.layers[index])
        part.training = self._training
        return part

    def __repr__(self) -> str:
        return f"Sequential({', '.join(map(repr, self.layers))})"


class Embedding(Module):
    """A learned row of `width` numbers for each of `count` indices, such as a letter's.

    Embedding(count, width)(i) = rows[i]. `seed` is for the first rows.
    """

    def __init__(self, count: int, width: int, seed: Seed = None):
        check_sizes(count, width)
        rng, reach = generator(seed), math.sqrt(3)  # variance 1, as scaled inputs have
        self.rows = [
            [leaf(rng.uniform(-reach, reach), "parameter") for _ in range(width)]
            for _ in range(count)
        ]
        as_one_box("Embedding", self.rows)  # for drawings

    def __call__(self, indices: Inputs) -> list[Value]:
        """The row for one index, or the rows for a list of them, joined end to end."""
        return [x for index in one_example(indices, self) for x in pick(self.rows, index)]

    def __repr__(self) -> str:
        return f"Embedding({len(self.rows)}, {len(self.rows[0])})"


class Dropout(Module):
    """In training, each input becomes 0 with probability p. The rest become x / (1 − p).

    That keeps the mean. After `eval()` it changes nothing. `seed` is for its random choices.
    """

    def __init__(self, p: float = 0.5, seed: int | None = None):
        self.p = check_number("p", p, below=1)
        self.draws = Draws(seed)

    @block
    def __call__(self, x: Inputs) -> Any:
        values = list(as_values(one_example(x), "input"))
        if self.training and check_number("p", self.p, below=1):
            keep = [(u >= self.p) / (1 - self.p) for u in self.draws.uniform(len(values))]
            values = [value * factor for value, factor in zip(values, keep, strict=True)]
        return values if is_many(x) else values[0]

    def __repr__(self) -> str:
        return f"Dropout({self.p})"
