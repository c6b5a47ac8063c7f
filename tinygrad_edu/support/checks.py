"""Settings, checked once, with errors that say what was expected and what came."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any


def check_number(name: str, value: Any, below: float = math.inf, positive: bool = False) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < below or (positive and value == 0):
        low = "above 0" if positive else "of at least 0"
        high = f" and below {below}" if below < math.inf else ""
        raise ValueError(f"{name} must be a finite number {low}{high}, got {value!r}")
    return float(value)


def check_count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(value)
