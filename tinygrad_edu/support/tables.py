"""Users' data, checked once, with errors that name the row and the cause."""

import math
from collections.abc import Callable, Iterable, Iterator, Sized
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .columns import Names, column_names, in_order, is_list_of_rows, positions

Array = NDArray[Any]


class Ragged(ValueError):
    """Rows differ in length."""


class NotFinite(ValueError):
    """The data has a NaN or an infinity."""


def as_labels(y: Any, names: Names = None) -> Array:
    """Targets that may be text or bools as well as numbers. Labels keep their type."""
    y = list(y) if isinstance(y, Iterator) else y
    cells = y if isinstance(y, np.ndarray) and y.dtype != object else np.asarray(y, dtype=object)
    if cells.ndim and cells.size:
        for kind in str, (bool, np.bool_):
            if isinstance(cells.flat[0], kind):
                for place, cell in np.ndenumerate(cells):
                    if not isinstance(cell, kind):
                        raise ValueError(
                            f"{locate('y', place)}: {cell!r} is unlike the other labels"
                        )
                return flattened(np.array(cells.tolist()))
    return flattened(as_table(y, "y", names))


def as_table(rows: Any, name: str, names: Names = None) -> Array:
    """Lists, an array or a DataFrame as an array of finite numbers. Arrays are not copied.

    A DataFrame's columns come in the order of `names`, if there are any.
    """
    if is_list_of_rows(rows) and len(set(map(np.shape, rows))) == 1:
        wanted = names or column_names(rows)
        return as_table([np.asarray(in_order(row, wanted, name)) for row in rows], name)
    if not is_list_of_rows(rows) and (order := positions(column_names(rows), names, name)):
        return as_table(rows, name)[:, order]
    if hasattr(rows, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray()")
    rows = list(rows) if isinstance(rows, Iterator) else rows
    if isinstance(rows, np.ma.MaskedArray):
        rows = np.ma.filled(rows.astype(float), np.nan)
    try:
        table = np.asarray(rows)
    except ValueError:
        refuse_ragged(rows, name)
    if table.ndim == 0:
        raise ValueError(f"{name}: expected a row for each example, got {type(rows).__name__}")
    if table.size == 0:
        raise ValueError(f"{name} is empty")
    if table.dtype.kind not in "biuf":
        table = numbers_from(np.asarray(rows, dtype=object), name)
    if not (math.isfinite(table.min()) and math.isfinite(table.max())):
        place = np.argwhere(~np.isfinite(table))[0]
        cause = "NaN, a missing value" if np.isnan(table[tuple(place)]) else "an infinite value"
        raise NotFinite(f"{locate(name, place)}: {cause}")
    return table.view(np.uint8) if table.dtype == bool else table


def numbers_from(cells: Array, name: str) -> Array:
    if cells.ndim == 1 and any(isinstance(cell, (list, tuple, np.ndarray)) for cell in cells):
        return as_table(cells.tolist(), name)  # a column whose cells are the rows
    for place, cell in np.ndenumerate(cells):
        if isinstance(cell, (str, bytes)):
            raise ValueError(f"{locate(name, place)}: the text {cell[:40]!r} is not a number")
        if not isinstance(cell, (Real, np.bool_)):
            raise ValueError(f"{locate(name, place)}: {cell!r} is not a plain number")
    return cells.astype(float)


def refuse_ragged(rows: Any, name: str) -> NoReturn:
    shapes = (np.asarray(row, dtype=object).shape for row in rows)
    first = next(shapes)
    for i, shape in enumerate(shapes, start=1):
        if shape != first:
            raise Ragged(
                f"{name} is ragged: row {i} has {math.prod(shape)} value(s), "
                f"but row 0 has {math.prod(first)}"
            ) from None
    raise ValueError(f"{name} is ragged: the lists inside its rows differ in length") from None


def locate(name: str, place: Any) -> str:
    return f"{name}, row {place[0]}" + (f", column {place[1]}" if len(place) > 1 else "")


def flattened(y: Array) -> Array:
    return y[:, 0] if y.ndim == 2 and y.shape[1] == 1 else y


def check_lengths(X: Sized, y: Sized, prefix: str = "") -> None:
    if len(X) != len(y):
        raise ValueError(f"{prefix}X has {len(X)} rows but {prefix}y has {len(y)}")


def check_labels(labels: Array, check: Callable[[Any], object], name: str = "y") -> None:
    """Run `check` on each distinct label, and name the first row that it refuses."""
    _, first_rows = np.unique(labels, return_index=True)
    for row in sorted(first_rows.tolist()):
        try:
            check(labels[row].item())
        except ValueError as error:
            raise ValueError(f"{name}, row {row}: {error}") from None


def ignoring_flags() -> Any:
    """Silence NumPy's floating-point warnings, for code that looks for trouble in its results.

    The flags behind them cannot be relied on. WebAssembly has none, and Apple's Accelerate may set
    them all after a harmless matrix product.
    """
    return np.errstate(all="ignore")


def data_in(values: Iterable[Any]) -> Array:
    return np.fromiter([value.data for value in values], float)
