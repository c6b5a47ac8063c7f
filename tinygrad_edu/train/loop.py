"""Mini-batch gradient descent, and predictions for a whole data set."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..optim import Adam
from ..support.checks import check_count, check_number
from ..support.tables import Array, as_examples, as_table
from .prediction import outputs
from .step import Descent, DivergenceError, Loss
from .trainer import Trainer


@dataclass
class History:
    loss: list[float] = field(default_factory=list)  # the mean over each epoch's examples
    val_loss: list[float] = field(default_factory=list)  # after each epoch, if there is such data
    engine: str = "scalar"  # or "vectorized"
    reason: str = ""  # why "auto" chose the scalar engine
    redone: int = 0  # batches that overflowed or left a domain on arrays, and ran as scalars
    plan: Any = field(default=None, repr=False)  # print it to see the matrix form


def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: Loss,
    optimizer: Any = None,
    epochs: int = 50,
    batch_size: int | None = 32,
    shuffle: bool = True,
    seed: int | None = 0,
    validation: tuple[Any, Any] | None = None,
    schedule: Callable[[int], float] | None = None,
    callback: Callable[[int, History], Any] | None = None,
    engine: str = "auto",
    progress: bool | None = None,
) -> History:
    """Train `model` in place. Each epoch shuffles the rows and takes a step for each batch.

    loss        `loss(model(x), target)` for one example
    optimizer   by default, Adam at a rate of 0.01
    batch_size  None means all rows at once
    validation  `(X, y)` to measure after each epoch
    schedule    `schedule(epoch)` gives that epoch's learning rate; epochs count from 0
    callback    `callback(epoch, history)` runs after each epoch, and returns True to stop
    engine      "auto", "scalar" or "vectorized"; all give the same answer
    progress    None shows a bar in terminals and notebooks
    """
    X, y = as_examples(X, y)
    y = y.copy()  # labels are checked once, so they must not change afterwards
    epochs = check_count("epochs", epochs, least=0)
    size = len(X) if batch_size is None else check_count("batch_size", batch_size)
    if not callable(loss):
        raise TypeError(f"loss: expected a function such as losses.hinge, got {loss!r}")
    optimizer = checked_optimizer(optimizer, model)
    descent = Descent(model, loss, optimizer, X, y, checked_validation(validation, X, y))
    history = History()
    rng = np.random.default_rng(seed)

    with Trainer(descent, engine, history) as trainer, progress_bar(epochs, progress) as bar:
        for epoch in range(epochs):
            if schedule:
                trainer.hand_over()
                optimizer.lr = check_number(f"schedule({epoch})", schedule(epoch))
            order = rng.permutation(len(X)) if shuffle else np.arange(len(X))
            try:
                history.loss.append(trainer.epoch(order, size) / len(X))
                if descent.validation:
                    history.val_loss.append(trainer.mean_loss(*descent.validation))
            except (DivergenceError, OverflowError) as error:
                raise DivergenceError(
                    f"training diverged in epoch {epoch}: {error}. Try a lower learning rate, "
                    "or scale the inputs. The model holds the last finite parameters."
                ) from error
            if bar is not None:
                bar.set_postfix_str(f"loss {history.loss[-1]:.4g}", refresh=False)
                bar.update()
            if callback:
                trainer.hand_over()
                answer = callback(epoch, history)
                if answer is True or answer is np.True_:
                    break
    return history


def predict(model: Callable[[Any], Any], X: Any, engine: str = "auto") -> Array:
    """The model's output for each row: shape (n,) for a bare Value, (n, k) for a list of k."""
    return outputs(model, as_table(X, "X"), engine)


def checked_optimizer(optimizer: Any, model: Any) -> Any:
    if not callable(model) or not hasattr(model, "parameters"):
        raise TypeError(f"model: expected a Module with __call__, got {type(model).__name__}")
    if optimizer is None:
        return Adam(model.parameters(), lr=0.01)
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError("optimizer: expected one such as SGD(model.parameters(), lr=0.1)")
    return optimizer


def checked_validation(validation: Any, X: Array, y: Array) -> tuple[Array, Array] | None:
    if validation is None:
        return None
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise ValueError("validation: expected a pair (X, y)")
    held_X, held_y = as_examples(validation[0], validation[1], "validation ")
    for name, held, used in ("X", held_X, X), ("y", held_y, y):
        if held.shape[1:] != used.shape[1:]:
            raise ValueError(
                f"validation {name} has rows of shape {held.shape[1:]}, expected {used.shape[1:]}"
            )
    return held_X, held_y.copy()


def progress_bar(epochs: int, wanted: bool | None) -> AbstractContextManager[Any]:
    if wanted is None:
        shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        wanted = hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
    if not wanted:
        return nullcontext()
    from tqdm import tqdm  # the text bar works in notebooks too, and needs no widgets

    return tqdm(total=epochs, unit="epoch")
