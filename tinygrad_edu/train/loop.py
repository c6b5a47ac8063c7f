"""Mini-batch gradient descent."""

import math
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..engine import topological_order
from ..support.checks import OutOfRange, check_count
from ..support.columns import Names, remember_names
from ..support.examples import Examples, columns_for, examples_for
from ..support.interrupts import isolated, with_cleanup
from ..support.modes import set_training
from ..support.progress_bar import progress_bar
from ..support.rng import rewound
from ..support.tables import Array
from .history import History
from .progress import progress_of
from .schedule import Schedule
from .step import DivergenceError, Loss, check_model
from .stopping import EarlyStopping
from .trainer import Trainer


@isolated
def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: Loss,
    optimizer: Any = None,
    epochs: int | None = None,
    steps: int | None = None,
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

    Dropout is on while it runs, and off afterwards. A later call goes on where this one stopped.

    loss        `loss(model(x), target)` for one example
    optimizer   by default, Adam at a rate of 0.01
    epochs      how many times to go through the rows of X and y; by default, 50
    steps       in the place of `epochs`, how many batches to train on
    batch_size  None means all rows at once
    validation  `(X, y)` to measure after each epoch
    schedule    `schedule(n)` gives the learning rate of epoch n or, with `steps`, of step n
    callback    `callback(epoch, history)` runs after each epoch, and returns True to stop
    engine      "auto", "scalar" or "vectorized"; all give the same answer
    progress    None shows a bar in terminals and notebooks
    patience    stop after this many epochs with no new lowest loss, and keep the best weights
    shuffle     whether to shuffle; `seed` is for that, and for a Dropout that has no seed

    >>> X, y = moons()
    >>> history = fit(MLP(2, [8, 1], seed=0), X, y, loss=hinge, epochs=20)
    >>> history.loss[-1] < history.loss[0] / 2
    True
    """
    check_model(model, loss)
    data = examples_for(model, X, y)
    held_out = checked_validation(validation, data, columns_for(model, X, y))
    size = data.count if batch_size is None else check_count("batch_size", batch_size)
    if steps is None:
        length = check_count("epochs", 50 if epochs is None else epochs, least=0)
    elif epochs is None:
        length = check_count("steps", steps, least=0)
    else:
        raise ValueError("pass epochs or steps, and not both")
    is_default, optimizer = optimizer is None, checked_optimizer(optimizer, model)
    seeds = random if seed is None else np.random.default_rng(seed).spawn(1)[0]
    trainer, history = Trainer(model, loss, optimizer, data, engine, seeds), History()
    if is_default:
        trainer.renew_optimizer = partial(progress_of(model).default_optimizer, model)
    passes = length if steps is None else length / math.ceil(data.count / size)
    trainer.timer.total = round(passes * (data.count + (held_out.count if held_out else 0)))
    rates = None if schedule is None else Schedule(schedule, trainer)
    done = history.loss if steps is None else history.step_loss  # what `length` counts
    stopping = None
    if patience is not None:
        stopping = EarlyStopping(check_count("patience", patience), trainer, history)
    place = progress_of(model)
    place.use_seed(seed)

    def train_epoch(epoch: int) -> None:
        if rates and steps is None:
            rates.set_rate(epoch)
        most = None if steps is None else (length - len(done)) * size
        order = place.next_rows(data.count, shuffle, most)
        try:
            if stopping and not held_out and epoch == 0:
                stopping.measure()
            step_rates = None if steps is None else rates
            run = partial(whole_epoch, trainer, order, size, held_out, history, step_rates)
            if epoch == 0:
                first_epoch(run, trainer, history)
            else:
                run()
            if stopping:
                stopping.measure()
        except (DivergenceError, OverflowError) as error:
            raise diverged(error, epoch, history, stopping is not None) from error

    def train() -> None:
        set_training(model, True)
        trainer.check_data(held_out)
        remember_names(model, X, y)
        report(trainer, history)
        while len(done) < length:
            epoch, before = len(history.loss), len(done)
            train_epoch(epoch)
            report(trainer, history)
            if bar is not None:
                bar.set_postfix_str(f"loss {history.loss[-1]:.4g}", refresh=False)
                bar.update(len(done) - before)
            is_done = stopping is not None and stopping.is_due()
            if callback:
                trainer.hand_over()
                answer = callback(epoch, history)
                is_done = is_done or answer is True or answer is np.True_
            if is_done:
                break

    def finish() -> None:
        trainer.hand_over()
        if stopping:
            stopping.restore_best()
        set_training(model, False)
        report(trainer, history)

    with progress_bar(length, "epoch" if steps is None else "step", progress) as bar:
        with_cleanup(train, finish)
    return history


def whole_epoch(
    trainer: Trainer,
    order: Array,
    size: int,
    held_out: Examples | None,
    history: History,
    rates: Schedule | None,
) -> None:
    """`rates` has one for each step."""

    def take_steps() -> float:
        total, steps, rows = 0.0, trainer.steps(order, size), len(order)
        for start in range(0, rows, size):
            if rates:
                rates.set_rate(len(history.step_loss))
            loss = next(steps)
            history.step_loss.append(loss / min(size, rows - start))
            total += loss
        return total / rows

    history.loss.append(trainer.running(size, take_steps))
    if held_out:
        history.val_loss.append(trainer.mean(trainer.losses, held_out))


def first_epoch(run: Callable[[], None], trainer: Trainer, history: History) -> None:
    """Some faults show only once every row has been run. Then the epoch is taken back."""
    start = trainer.snapshot()
    try:
        run()
    except OutOfRange:
        trainer.restore(start)
        trainer.evaluate(trainer.losses, trainer.data)  # to name the first such row
        raise
    if history.loss[0] != 0 and not reaches_a_parameter(trainer):
        trainer.restore(start)
        raise ValueError(
            "the loss does not depend on any parameter that is being trained, so nothing can be "
            "learnt. Look in the model and the loss for a .data, which cuts the graph, as in "
            "Value(output.data - target). tinygrad_edu.train.diagnose finds the line"
        )


def reaches_a_parameter(trainer: Trainer) -> bool:
    """Whether the graph of any example's loss holds a parameter of the optimizer's."""
    trained = trainer.trained or trainer.weights.parameters
    if trainer.snapshot().grads[: len(trained)].any():
        return True
    trainer.weights.release()
    wanted, example_loss = set(trained), trainer.gradient.function
    with rewound(trainer.weights.streams):
        losses = (loss for block in trainer.data.blocks for loss in block.each(example_loss))
        return any(not wanted.isdisjoint(topological_order(loss)) for loss in losses)


def report(trainer: Trainer, history: History) -> None:
    history.engine = "vectorized" if trainer.is_vectorized else "scalar"
    history.reason, history.redone = trainer.reason, trainer.redone
    history.plan = trainer.plan if trainer.is_vectorized else None


def diverged(cause: Exception, epoch: int, history: History, keeps_best: bool) -> DivergenceError:
    kept = "best parameters so far" if keeps_best else "last finite parameters"
    error = DivergenceError(
        f"training diverged in epoch {epoch}: {cause}. Try a lower learning rate, "
        f"or scale the inputs. The model holds the {kept}. To find the cause, call "
        "train.diagnose(model, X, y, loss=..., optimizer=...) on a fresh model."
    )
    error.history = history
    return error


def checked_optimizer(optimizer: Any, model: Any) -> Any:
    if optimizer is None:
        return progress_of(model).default_optimizer(model)
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError("optimizer: expected one such as SGD(model.parameters(), lr=0.1)")
    return optimizer


def checked_validation(validation: Any, data: Examples, columns: list[Names]) -> Examples | None:
    if validation is None:
        return None
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise ValueError("validation: expected a pair (X, y)")
    tables = {"validation X": validation[0], "validation y": validation[1]}
    return Examples(tables, columns, flattens=data.blocks[0].tables[1].ndim == 1)
