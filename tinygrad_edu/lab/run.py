"""Training that can stop at any moment. It takes the steps that calls of `fit` would take."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import losses
from ..layers import Dropout, Sequential
from ..nn import MLP
from ..optim import Optimizer
from ..support.examples import Examples
from ..support.numbers import assign
from ..train.step import Descent
from ..train.trainer import Trainer
from ..vectorize.replay import strictly
from ..viz.pages.frames import CURVE_BUCKETS, Curve, blow_up, thinned
from .problem import Problem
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
    """The Values hold the weights after the last whole epoch. The trainer may be into the next."""

    def __init__(self, settings: Settings, problem: Problem) -> None:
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

        self.descent = Descent(model, self.loss, self.new_optimizer(settings))
        self.every_row = Examples({"X": problem.X, "y": problem.y}).blocks[0]
        training = Examples({"X": problem.X[problem.train], "y": problem.y[problem.train]})
        self.trainer = Trainer(self.descent, training, None, "vectorized", epochs=0)
        self.stages = [Stage(0, settings, {})]
        self.curves: list[Curve] = [[] for _ in problem.parts]
        self.steps = self.stage_steps()
        self.settle(self.measure())
        self.first_loss = self.losses[0]

    def new_optimizer(self, settings: Settings) -> Optimizer:
        kind, options = OPTIMIZERS[settings.optimizer]
        return kind(self.parameters, lr=settings.rate, weight_decay=settings.decay, **options)

    def train(self, epochs: int, seconds: float) -> None:
        """Up to so many more epochs, for no longer than this."""
        goal, deadline = self.epoch + epochs, time.perf_counter() + seconds
        has_diverged = False
        try:
            with strictly():
                while self.epoch < goal and time.perf_counter() < deadline:
                    next(self.steps)
        except FloatingPointError:
            has_diverged = True
        assign(self.parameters, self.theta.tolist())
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
            with strictly():
                each = self.trainer.watcher.validation.arrays(self.every_row)
                return [float(each[rows].sum() / len(rows)) for rows in self.problem.parts]
        except FloatingPointError:
            return [math.inf] * len(self.curves)

    def settle(self, found: list[float]) -> None:
        """Keep all that is needed to come back to this moment."""
        assert self.trainer.current is not None
        self.theta, self.state, _ = self.trainer.current
        self.streams: list[Any] = [x.draws.rng.bit_generator.state for x in self.dropouts]
        self.losses = found
        for curve, loss in zip(self.curves, found, strict=True):
            curve += [(self.epoch, loss)] if math.isfinite(loss) else []
            if len(curve) > 2.5 * CURVE_BUCKETS:
                curve[:] = thinned(curve)

    def change(self, settings: Settings, edits: dict[int, float]) -> None:
        """Start a new stage from the last whole epoch."""
        optimizer = self.descent.optimizer
        optimizer.lr, optimizer.weight_decay = settings.rate, settings.decay
        optimizer.state = self.state
        if settings.optimizer != self.stages[-1].settings.optimizer:
            self.descent.optimizer = self.new_optimizer(settings)
        for dropout, state in zip(self.dropouts, self.streams, strict=True):
            dropout.draws.rng.bit_generator.state = state
        for i, data in edits.items():
            self.parameters[i].data = data
        self.stages.append(Stage(self.epoch, settings, edits))
        self.trainer.current, self.steps, self.has_diverged = None, self.stage_steps(), False
        self.trainer.take_over()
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
        return blow_up(self.first_loss, self.losses[:1])
