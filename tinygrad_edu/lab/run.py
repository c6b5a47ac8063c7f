"""Training that can stop at any moment. It takes the steps that calls of `fit` would take."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import losses
from ..layers import Dropout, Sequential
from ..nn import MLP
from ..optim import Optimizer
from ..support.examples import Examples
from ..support.tables import ignoring_flags
from ..train.guessing import loss_of_guessing
from ..train.trainer import Trainer
from ..train.weights import Snapshot
from ..viz.pages.frames import CURVE_BUCKETS, Curve, blow_up, thinned
from .problem import LabData
from .settings import OPTIMIZERS, Settings


class Stage(NamedTuple):
    """A stretch with no change by the user: one call of `fit`."""

    epoch: int  # at its start
    settings: Settings
    edits: dict[int, float]  # new data, by the parameter's number

    @property
    def seed(self) -> int:
        return self.settings.seed + self.epoch


class Run:
    """Between calls, the Values hold the weights after the last whole epoch."""

    def __init__(self, settings: Settings, problem: LabData) -> None:
        self.problem, self.epoch, self.has_diverged = problem, 0, False
        self.loss = getattr(losses, settings.loss)
        sizes = [*settings.layers, problem.outputs]
        self.network = MLP(len(problem.features), sizes, settings.activation, seed=settings.seed)
        self.parameters = self.network.parameters()
        for p in self.parameters:
            p.data *= settings.scale
        *hidden, last = self.network.layers
        self.dropouts = [
            Dropout(settings.dropout, i) for i in range(len(hidden)) if settings.dropout
        ]
        pairs = [part for pair in zip(hidden, self.dropouts, strict=False) for part in pair]
        model = Sequential(*pairs, last) if pairs else self.network

        self.every_row = Examples({"X": problem.X, "y": problem.y})
        training = Examples({"X": problem.X[problem.train], "y": problem.y[problem.train]})
        optimizer = self.new_optimizer(settings)
        self.trainer = Trainer(model, self.loss, optimizer, training, "vectorized")
        self.trainer.redoes = False  # the scalar engine would hold the page up
        self.stages = [Stage(0, settings, {})]
        self.curves: list[Curve] = [[] for _ in problem.parts]
        self.steps = self.stage_steps()
        self.ahead: Snapshot | None = None  # how far into the next epoch the steps have come
        self.settle(self.measure())
        self.first_loss = self.losses[0]
        self.guess = loss_of_guessing(self.loss, problem.y[problem.train])

    def new_optimizer(self, settings: Settings) -> Optimizer:
        kind, options = OPTIMIZERS[settings.optimizer]
        return kind(self.parameters, lr=settings.rate, weight_decay=settings.decay, **options)

    def train(self, epochs: int, seconds: float) -> None:
        """Up to so many more epochs, for no longer than this."""
        goal, deadline = self.epoch + epochs, time.perf_counter() + seconds
        has_diverged = False
        if self.ahead:
            self.trainer.restore(self.ahead)

        def take_steps() -> None:
            while self.epoch < goal and time.perf_counter() < deadline:
                next(self.steps)

        try:
            self.trainer.running(
                self.stages[-1].settings.batch or self.trainer.data.count, take_steps
            )
        except FloatingPointError:
            has_diverged = True
        self.ahead = self.trainer.snapshot()
        self.trainer.restore(self.settled)
        if has_diverged:
            self.change(self.stages[-1].settings, {})
        self.has_diverged = has_diverged

    def stage_steps(self) -> Iterator[None]:
        stage, count = self.stages[-1], self.trainer.data.count
        rng = np.random.default_rng(stage.seed)
        while True:
            for _ in self.trainer.steps(rng.permutation(count), stage.settings.batch or count):
                yield
            if not all(map(math.isfinite, found := self.measure())):
                raise FloatingPointError
            self.epoch += 1
            self.settle(found)
            yield

    def measure(self) -> list[float]:
        """The mean loss at the trainer's weights, with nothing dropped out."""
        try:
            (each,) = self.trainer.evaluate(self.trainer.losses, self.every_row)
        except FloatingPointError:
            return [math.inf] * len(self.curves)
        with ignoring_flags():
            return [float(each[rows].sum() / len(rows)) for rows in self.problem.parts]

    def settle(self, found: list[float]) -> None:
        """Keep all that is needed to come back to this moment."""
        self.settled = self.trainer.snapshot()
        self.losses = found
        for curve, loss in zip(self.curves, found, strict=True):
            curve += [(self.epoch, loss)] if math.isfinite(loss) else []
            if len(curve) > 2.5 * CURVE_BUCKETS:
                curve[:] = thinned(curve)

    def change(self, settings: Settings, edits: dict[int, float]) -> None:
        """Start a new stage from the last whole epoch."""
        self.trainer.hand_over()
        if settings.optimizer != self.stages[-1].settings.optimizer:
            self.trainer.optimizer = self.new_optimizer(settings)
        optimizer = self.trainer.optimizer
        optimizer.lr, optimizer.weight_decay = settings.rate, settings.decay
        for i, data in edits.items():
            self.parameters[i].data = data
        self.stages.append(Stage(self.epoch, settings, edits))
        self.ahead, self.steps, self.has_diverged = None, self.stage_steps(), False
        self.settle(self.measure())

    @property
    def warning(self) -> str:
        if not math.isfinite(self.losses[0]):
            return "The loss overflows at these weights. Lower the initial scale, or reset."
        if self.has_diverged:
            return (
                f"It diverged in epoch {self.epoch + 1:,}: the numbers overflowed. "
                "These are the last finite weights. Lower the rate, and reset."
            )
        return blow_up(self.first_loss, self.losses[:1], self.guess or 0.0)
