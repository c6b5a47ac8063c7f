"""The steps of `fit`, on arrays."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ..engine import Value
from ..graph.gradients import gradients
from ..optim import Optimizer
from ..support.tables import Array, data_in
from ..vectorize.guards import check_agreement, check_engine, check_targets, strictly
from ..vectorize.plan import Plan, as_columns
from ..vectorize.snapshot import Snapshot
from ..vectorize.trace import Trace, leaving_no_mark, trace
from ..vectorize.unknown import NotVectorizable
from .step import Descent, checked_loss

GATHERED = 32_768  # numbers copied out of the data at once, unless one batch has more


class Trainer:
    """Takes the steps of a `Descent` on arrays for as long as that is right."""

    def __init__(self, descent: Descent, engine: str, history: Any) -> None:
        check_engine(engine)
        self.descent, self.engine, self.history = descent, engine, history
        self.plan: Plan | None = None
        # Parameters, optimizer state and gradient change in one assignment, so Ctrl-C cannot
        # part them. It is None while the Values are the ones that count.
        self.current: Any = None
        self.wants_plan = engine != "scalar"

    def __enter__(self) -> Trainer:
        return self

    def __exit__(self, *_: object) -> None:
        self.hand_over()

    def epoch(self, order: Array, size: int) -> float:
        """A step for each batch of `size` rows, in this order. Returns the summed loss."""
        total, start = 0.0, 0
        while start < len(order):
            if plan := self.take_over():
                with suppress(FloatingPointError), strictly():
                    for X, y in batches(self.descent.X, self.descent.y, order[start:], size):
                        total += self.step(plan, X, y)
                        start += size
                    break
                self.hand_over()  # the scalar engine decides what this batch gives or raises
                self.history.redone += 1
            total += self.descent.step(order[start : start + size])
            start += size
        return total

    def step(self, plan: Plan, X: Array, y: Array) -> float:
        theta, state, _ = self.current
        total, g = plan.loss_and_gradient(theta, X, y)
        if (n := len(self.trained)) == len(theta):
            theta, state = self.descent.optimizer.advance(theta, g, state)
        else:
            moved, state = self.descent.optimizer.advance(theta[:n], g[:n], state)
            theta = np.concatenate([moved, theta[n:]])
        if not math.isfinite(total + theta.dot(theta)):
            raise FloatingPointError
        self.current = theta, state, g
        return total

    def mean_loss(self, X: Array, y: Array) -> float:
        if plan := self.take_over():
            with suppress(FloatingPointError), strictly():
                parts = (map(as_columns, (X[rows], y[rows])) for rows in plan.chunks(len(X)))
                total = sum(plan.forward(self.current[0], *part)[0].sum() for part in parts)
                return float(total / len(X))
            self.hand_over()
        return self.descent.total_loss(X, y) / len(X)

    def hand_over(self) -> None:
        """Make the Values and the optimizer current, because user code is about to see them."""
        if self.current is None:
            return
        theta, state, g = self.current
        if g is not None:
            try:
                store(self.parameters, theta, g)
            except KeyboardInterrupt:
                store(self.parameters, theta, g)  # never leave half a model
                raise
            finally:
                self.descent.optimizer.state = state
        self.current = None

    def take_over(self) -> Plan | None:
        """The plan, if arrays are still right. User code may have run, and changed anything."""
        if self.current is not None or not self.wants_plan:
            return self.plan
        try:
            self.make_plan() if self.plan is None else self.check_unchanged()
        except NotVectorizable as error:
            if self.engine == "vectorized":
                raise NotVectorizable(
                    f"this model and loss cannot be vectorized: {error}"
                ) from None
            self.wants_plan, self.plan = False, None
            self.history.engine, self.history.reason = "scalar", str(error)
        else:
            theta = data_in(self.parameters)
            self.current = theta, self.descent.optimizer.state, None
            self.history.engine = "vectorized"
        self.history.plan = self.plan
        return self.plan

    def example_loss(self, x: Any, target: Any) -> Value:
        return checked_loss(self.descent.loss(self.descent.model(x), target))

    def trace(self) -> Trace:
        descent = self.descent
        self.snapshot = Snapshot(descent.model, descent.loss)
        shapes = [descent.X.shape[1:], descent.y.shape[1:]]
        return trace(self.example_loss, shapes, self.parameters, self.snapshot)

    def make_plan(self) -> None:
        descent = self.descent
        if getattr(descent.optimizer.step, "__func__", None) is not Optimizer.step:
            raise NotVectorizable("its optimizer has a step() of its own")
        self.trained, self.parameters = descent.optimizer.params, descent.parameters()
        self.traced = self.trace()
        for name, X, y in descent.data_sets():
            check_targets(self.traced, X, y, name)
        plan = Plan(self.traced)
        if self.snapshot.has_user_code:
            self.compare_with_scalar(plan)
        self.plan = plan

    def compare_with_scalar(self, plan: Plan) -> None:
        theta = data_in(self.parameters)

        ends = self.descent.X[[0, -1]], self.descent.y[[0, -1]]

        def on_arrays() -> Array:
            total, g = plan.loss_and_gradient(theta, *map(as_columns, ends))
            return np.append(g * 2, total)

        def on_values(row: int) -> Array:
            loss = self.example_loss(self.descent.X[row].tolist(), self.descent.y[row].tolist())
            grads = gradients(loss)
            return np.array([*(grads.get(p, 0.0) for p in self.parameters), loss.data])

        with leaving_no_mark(self.snapshot):
            check_agreement(lambda: on_values(0) + on_values(-1), on_arrays)

    def check_unchanged(self) -> None:
        same_parameters = self.descent.optimizer.params is self.trained
        if same_parameters and not self.snapshot.has_user_code and not self.snapshot.changes():
            return
        same_parameters = same_parameters and self.descent.parameters() == self.parameters
        if not same_parameters or self.trace() != self.traced:
            raise NotVectorizable(f"it changed before epoch {len(self.history.loss)}")


def store(parameters: list[Value], theta: Array, g: Array) -> None:
    for p, data, grad in zip(parameters, theta.tolist(), g.tolist(), strict=True):
        p.data, p.grad = data, grad


def batches(X: Array, y: Array, order: Array, size: int) -> Iterator[tuple[Array, Array]]:
    """Each batch as columns. Small ones are gathered together, which saves NumPy calls."""
    span = size * max(1, GATHERED // (size * (X[0].size + y[0].size)))
    for first in range(0, len(order), span):
        rows = order[first : first + span]
        inputs, targets = as_columns(take(X, rows)), as_columns(take(y, rows))
        for start in range(0, len(rows), size):
            yield inputs[:, start : start + size], targets[:, start : start + size]


def take(table: Array, rows: Array) -> Array:
    # `take` is quicker, but would first copy all of a table in any other order, as DataFrames are.
    return table.take(rows, axis=0) if table.flags.c_contiguous else table[rows]
