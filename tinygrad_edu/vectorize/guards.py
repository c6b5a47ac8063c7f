"""What keeps arrays honest, with the scalar engine as the judge.

Whenever arrays meet trouble (a domain error, an overflow), that batch is redone on the scalar
engine. So both paths give the same numbers, and raise the very same errors.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..support.tables import Array, check_labels
from .trace import Trace
from .unknown import Datum, NotVectorizable

ENGINES = "auto", "scalar", "vectorized"


def strictly() -> Any:
    """Make NumPy raise where Python's floats would."""
    return np.errstate(over="raise", divide="raise", invalid="raise", under="ignore")


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise ValueError(f"engine: expected one of {', '.join(ENGINES)}; got {engine!r}")


def check_agreement(scalar: Callable[[], Array], arrays: Callable[[], Array]) -> None:
    """A last guard, for code that treats stand-ins or arrays otherwise than it treats floats."""
    try:
        with strictly():
            found = arrays()
    except FloatingPointError:
        return  # these rows would be redone on the scalar engine anyway
    expected = scalar()
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
    if found.shape != expected.shape or not np.allclose(found, expected, 1e-9, 1e-9 * scale, True):
        raise NotVectorizable("it gives other numbers on arrays than on floats")


def check_targets(traced: Trace, X: Array, y: Array, name: str) -> None:
    """Run the label checks that the losses left with the stand-ins."""
    for datum, check in traced.checks:
        check_labels(column_of(datum, X, y), check, name)


def column_of(number: Any, X: Array, y: Array) -> Any:
    """What a stand-in stands for, in every row."""
    if not isinstance(number, Datum):
        return number
    if isinstance(number.source, int):
        column = number.source
        table, column = (X, column) if column < X[0].size else (y, column - X[0].size)
        return table.reshape(len(table), -1)[:, column]
    op, operands = number.source
    with np.errstate(all="ignore"):
        return op.rule(*(1.0 * column_of(operand, X, y) for operand in operands))[0]
