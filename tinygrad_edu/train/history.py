"""What `fit` reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class History:
    loss: list[float] = field(default_factory=list)  # the mean over each epoch's examples
    val_loss: list[float] = field(default_factory=list)  # after each epoch, if there is such data
    engine: str = "scalar"  # or "vectorized"
    reason: str = ""  # why "auto" chose the scalar engine
    plan: Any = field(default=None, repr=False)  # print it to see the matrix form
    redone: int = 0  # batches that overflowed or left a domain on arrays, and ran as scalars
    best_epoch: int | None = None  # with `patience`, the one whose weights the model keeps
    best_loss: float | None = None  # and the loss at those weights
