"""Mini-batch gradient descent."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ..engine import Value
from ..optim import Adam
from ..support.chance import SEEDS, setting
from ..support.checks import check_count, check_number
from ..support.columns import Names, column_names, remember_names, trained_names
from ..support.examples import Examples, examples_for
from ..support.interrupts import and_surely, isolated
from ..support.numbers import assign
from ..support.tables import Array
from .history import History
from .step import Descent, DivergenceError, Loss, check_model
from .trainer import Trainer


@isolated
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
    patience: int | None = None,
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
    patience    stop after this many epochs with no new lowest loss, and keep the best weights
    """
    check_model(model, loss)
    data = examples_for(model, X, y)
    held_out = checked_validation(
        validation, data, trained_names(model) or column_names(X), column_names(y)
    )
    epochs = check_count("epochs", epochs, least=0)
    size = data.count if batch_size is None else check_count("batch_size", batch_size)
    stopping = None if patience is None else EarlyStopping(check_count("patience", patience))
    optimizer = checked_optimizer(optimizer, model)
    rng = np.random.default_rng(seed)

    def run() -> None:
        for epoch in range(epochs):
            if schedule:
                trainer.hand_over()
                optimizer.lr = check_number(f"schedule({epoch})", schedule(epoch))
            order = rng.permutation(data.count) if shuffle else np.arange(data.count)
            try:
                history.loss.append(trainer.epoch(order, size) / data.count)
                if held_out:
                    history.val_loss.append(trainer.validation_loss(held_out))
            except (DivergenceError, OverflowError) as error:
                raise diverged(error, epoch, history) from error
            if bar is not None:
                bar.set_postfix_str(f"loss {history.loss[-1]:.4g}", refresh=False)
                bar.update()
            is_done = stopping is not None and stopping.is_due(history, trainer)
            if callback:
                trainer.hand_over()
                answer = callback(epoch, history)
                is_done = is_done or answer is True or answer is np.True_
            if is_done:
                break

    seeds = SEEDS.get() if seed is None else np.random.default_rng(seed).spawn(1)[0]
    with setting(SEEDS, seeds):
        trainer = Trainer(Descent(model, loss, optimizer), data, held_out, engine, epochs)
        history = trainer.history
        remember_names(model, X)
        with progress_bar(epochs, progress) as bar:
            and_surely(run, trainer.hand_over)
    if stopping:
        and_surely(lambda: None, stopping.restore_best)
    return history


class EarlyStopping:
    """It watches the validation loss if there is one, and otherwise the training loss."""

    def __init__(self, patience: int) -> None:
        self.patience, self.lowest = patience, math.inf
        self.best: tuple[list[Value], Array] = [], np.zeros(0)

    def is_due(self, history: History, trainer: Trainer) -> bool:
        epoch, latest = len(history.loss) - 1, (history.val_loss or history.loss)[-1]
        if latest < self.lowest:
            self.lowest, self.best, history.best_epoch = latest, trainer.weights(), epoch
        return epoch - (history.best_epoch or 0) >= self.patience

    def restore_best(self) -> None:
        parameters, theta = self.best
        assign(parameters, theta.tolist())


def diverged(cause: Exception, epoch: int, history: History) -> DivergenceError:
    error = DivergenceError(
        f"training diverged in epoch {epoch}: {cause}. Try a lower learning rate, "
        "or scale the inputs. The model holds the last finite parameters."
    )
    error.history = history
    return error


def checked_optimizer(optimizer: Any, model: Any) -> Any:
    if optimizer is None:
        return Adam(model.parameters(), lr=0.01)
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError("optimizer: expected one such as SGD(model.parameters(), lr=0.1)")
    return optimizer


def checked_validation(validation: Any, data: Examples, *columns: Names) -> Examples | None:
    if validation is None:
        return None
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise ValueError("validation: expected a pair (X, y)")
    tables = {"validation X": validation[0], "validation y": validation[1]}
    return Examples(tables, columns, flattens=data.blocks[0].tables[1].ndim == 1)


def progress_bar(epochs: int, wanted: bool | None) -> AbstractContextManager[Any]:
    if wanted is None:
        shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        wanted = hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
    if not wanted:
        return nullcontext()
    from tqdm import tqdm  # the text bar works in notebooks too, and needs no widgets

    return tqdm(total=epochs, unit="epoch")
