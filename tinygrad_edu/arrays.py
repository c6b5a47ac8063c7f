"""NumPy arrays of Values. `@`, `+`, `.sum()`, `.T` and `np.tanh` then build the scalar graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .engine import Value, as_value
from .support.numbers import as_float, data_of, is_many
from .support.tables import Array

__all__ = ["data", "grads", "values"]


def values(numbers: Any, label: str = "") -> Array:
    """An array of the same shape, with a new Value for each number. A Value stays as it is.

    `numbers` is an array, nested lists or one number. With the `label` "W", they are "W[0,1]" and
    so on in drawings.

    >>> W = values([[1, 2], [3, 4]])
    >>> (W @ [1, 10]).sum()
    Value(data=64.0, grad=0.0)
    """
    given = as_objects(numbers)
    made = np.empty(given.shape, object)
    for index, x in np.ndenumerate(given):
        value = made[index] = as_value(x, "input")
        if label and value is not x:
            value.label = entry_name(label, index)
    return made


def data(xs: Any) -> Array:
    """The `data` of each Value, as an array of floats. `xs` is an array, nested lists or a Value.

    >>> data(values([1, 2]) * 3).tolist()
    [3.0, 6.0]
    """
    return read(xs, lambda x: as_float(data_of(x)))


def grads(xs: Any) -> Array:
    """The `grad` of each Value, as an array of floats. `xs` is as in `data`.

    >>> x = values([1, 2])
    >>> (x @ x).backward()
    >>> grads(x).tolist()
    [2.0, 4.0]
    """

    def grad_of(x: Any) -> float:
        if not isinstance(x, Value):
            raise TypeError(f"only a Value has a grad, got {type(x).__name__}; see `values`")
        return x.grad

    return read(xs, grad_of)


def read(xs: Any, number_in: Callable[[Any], float]) -> Array:
    items = as_objects(xs)
    return np.array([*map(number_in, items.flat)], float).reshape(items.shape)


def as_objects(xs: Any) -> Array:
    is_lazy = is_many(xs) and not hasattr(xs, "__len__")
    items = np.array(list(xs) if is_lazy else xs, dtype=object)
    if any(map(is_many, items.flat)):
        raise ValueError("expected an array, or nested lists in which all rows are equally long")
    return items


def entry_name(name: str, index: tuple[int, ...]) -> str:
    return f"{name}[{','.join(map(str, index))}]" if index else name
