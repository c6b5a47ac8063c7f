"""Running the op behind a node again, on other numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..ops import Op


def rule_arguments(op: Op, inputs: Sequence[Any]) -> list[Any]:
    """A node's flat inputs, grouped into the Vectors and numbers that its rule takes."""
    if not op.vectors:
        return list(inputs)
    numbers = op.arity - op.vectors
    length = (len(inputs) - numbers) // op.vectors
    vectors = [list(inputs[i * length : (i + 1) * length]) for i in range(op.vectors)]
    return vectors + list(inputs[op.vectors * length :])
