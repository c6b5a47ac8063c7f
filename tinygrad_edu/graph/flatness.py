"""Where an activation passes next to no gradient. A unit that is always there is dead."""

from __future__ import annotations

from collections.abc import Callable

from ..engine import Value

FLAT = 0.005  # of the steepest slope; half of a leaky ReLU's leak, which is there to keep it alive


def flat_slope(f: Callable[[Value], Value]) -> float:
    """The slope up to which this activation counts as flat."""
    return FLAT * max(abs(f(Value(z + 0.1)).data - f(Value(z)).data) / 0.1 for z in (-1, 0, 1))
