"""What `fit` reports."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class History:
    """What `fit` reports.

    loss        the mean over each epoch's examples
    step_loss   the mean over each batch
    val_loss    the loss after each epoch, if there is validation data
    engine      "scalar" or "vectorized"; `reason` says why "auto" chose the first
    plan        print it to see the matrix form
    redone      batches that overflowed or left a domain on arrays, and ran as scalars
    best_epoch  with `patience`, the one whose weights the model keeps; `best_loss` is their loss

    >>> len(fit(MLP(1, [1]), [0, 1], [0, 1], loss=squared_error, epochs=3).loss)
    3
    """

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    engine: str = "scalar"
    reason: str = ""
    plan: Any = field(default=None, repr=False)
    redone: int = 0
    best_epoch: int | None = None
    best_loss: float | None = None
    step_loss: list[float] = field(default_factory=list, repr=False)
