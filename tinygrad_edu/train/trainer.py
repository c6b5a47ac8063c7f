"""The steps of `fit`: on arrays for as long as that is right, and otherwise on scalars."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from ..engine import Value
from ..optim import State
from ..support.chance import rewound
from ..support.examples import Block, Examples
from ..support.tables import Array, data_in
from ..vectorize.plan import Plan
from ..vectorize.replay import strictly
from ..vectorize.trace import store
from .history import History
from .screening import screen
from .step import Descent
from .trainable import trainable
from .watcher import Watcher

GATHERED = 32_768  # numbers copied out of the data at once, unless one batch has more


class Trainer:
    def __init__(
        self, descent: Descent, data: Examples, held_out: Examples | None, engine: str, epochs: int
    ) -> None:
        self.descent, self.data, self.history = descent, data, History()
        self.watcher = Watcher(descent, data, held_out, engine)
        self.pace = self.watcher.pace
        self.pace.total = epochs * (data.count + (held_out.count if held_out else 0))
        # The parameters, the optimizer's state and the gradient change in one assignment, so that
        # Ctrl-C cannot part them. It is None while the Values are the ones that count.
        self.current: tuple[Array, Any, Array | None] | None = None
        if not self.take_over():
            screen(descent, data, held_out)

    def hand_over(self) -> None:
        """Make the Values and the optimizer current, because user code is about to see them."""
        if self.current is not None:
            theta, state, g = self.current
            if g is not None:
                store(self.training.parameters, theta.tolist(), g.tolist())
                self.descent.optimizer.state = copied(state)  # it may hold the plan's own `g`
            self.current = None

    def take_over(self) -> bool:
        """Whether arrays are still right. User code may have run, and changed anything."""
        if self.current is None:
            is_on, self.training = self.watcher.follow(), self.watcher.training
            self.history.engine = "vectorized" if is_on else "scalar"
            self.history.reason = self.training.reason
            self.history.plan = self.training.plans.get(self.data.blocks[0].forms)
            if is_on:
                self.current = self.training.theta.copy(), self.descent.optimizer.state, None
        return self.current is not None

    def weights(self) -> tuple[list[Value], Array]:
        if self.current:
            return self.training.parameters, self.current[0]
        parameters = trainable(self.descent.model, self.descent.optimizer)
        return parameters, data_in(parameters)

    def epoch(self, order: Array, size: int) -> float:
        """A step for each batch of `size` rows, in this order. Returns the summed loss."""
        total, start = 0.0, 0
        while start < len(order):
            if self.take_over():
                first = start
                try:
                    with strictly():
                        for loss in self.steps(order[start:], size):
                            total += loss
                            start += size
                except FloatingPointError:
                    self.hand_over()  # the scalar engine decides what this batch gives or raises
                    self.history.redone += 1
                self.pace.done += min(start, len(order)) - first
            if start < len(order):
                blocks = self.data.batch(order[start : start + size])
                examples = chain.from_iterable(block.examples() for block in blocks)
                total += self.descent.step(self.pace.timing(examples, self.training.why_slow))
                start += size
        return total

    def steps(self, order: Array, size: int) -> Iterator[float]:
        plan = self.training.plans.get(self.data.blocks[0].forms)
        start = 0
        if plan and len(self.data.blocks) == 1 and size <= plan.chunk and not plan.trace.draws:
            try:
                for loss in self.plain_steps(plan, order, size):
                    yield loss
                    start += size
            except FloatingPointError:
                pass  # the general way has more to try
        for first in range(start, len(order), size):
            rows = order[first : first + size]
            with rewound(FloatingPointError):
                summed = sum(map(self.training.arrays, self.data.batch(rows)))
                loss = self.update(summed[-1], summed[:-1] / len(rows))  # type: ignore[index]
            yield loss

    def plain_steps(self, plan: Plan, order: Array, size: int) -> Iterator[float]:
        """The usual case, with nothing between one batch's NumPy calls and the next one's."""
        for X, y in batches(self.data.blocks[0], order, size):
            run, ones = plan.run_for(X.shape[1]), np.ones(X.shape[1])
            losses, g = run.outputs[:, 0], run.gradient
            for inputs, targets in zip(X, y, strict=True):
                run(inputs, targets)
                yield self.update(ones.dot(losses), g)

    def update(self, total: float, g: Array) -> float:
        assert self.current is not None
        theta, state, _ = self.current
        advance, count = self.descent.optimizer.advance, len(self.watcher.trained)
        if self.watcher.is_our_optimizer and count == len(theta):
            theta, state = advance(theta, g, state)
        else:
            moved, state = advance(theta[:count].copy(), g[:count].copy(), copied(state))
            theta = np.concatenate([moved, theta[count:]])
        if not math.isfinite(total + theta.dot(theta)):
            raise FloatingPointError
        self.current = theta, state, g
        self.training.theta[...] = theta
        return float(total)

    def validation_loss(self, examples: Examples) -> float:
        if self.take_over():
            try:
                total = sum(
                    self.watcher.validation.arrays(block).sum() for block in examples.blocks
                )
                self.pace.done += examples.count
                return float(total / examples.count)
            except FloatingPointError:
                self.hand_over()
        parts = map(self.watcher.validation.scalars, examples.blocks)
        return float(sum(loss for part in parts for loss in part.tolist()) / examples.count)


def copied(state: State) -> State:
    return {key: copy.copy(item) for key, item in state.items()}


def batches(block: Block, order: Array, size: int) -> Iterator[list[Array]]:
    """X and y with axes for batch, example and column. Small batches are gathered together."""
    columns = sum(table[0].size for table in block.tables)
    span, whole = size * max(1, GATHERED // (size * columns)), len(order) // size * size
    parts = [(order[first : min(first + span, whole)], size) for first in range(0, whole, span)]
    for rows, length in [*parts, (order[whole:], len(order) - whole)]:
        if length:
            yield [take(t, rows).reshape(-1, length, t[0].size) for t in block.tables]


def take(table: Array, rows: Array) -> Array:
    # `take` is quicker, but would first copy all of a table in any other order, as DataFrames are.
    found = table.take(rows, axis=0) if table.flags.c_contiguous else table[rows]
    return found.astype(float, copy=False)
