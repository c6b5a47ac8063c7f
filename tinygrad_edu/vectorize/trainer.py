"""The steps of `fit`, on arrays."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np

from ..data import Array, data_in
from ..descent import Descent, checked_loss
from ..engine import Value
from ..graph import gradients
from ..optim import Optimizer
from .guards import check_agreement, check_engine, check_targets, strictly
from .plan import Plan
from .snapshot import Snapshot
from .trace import Trace, leaving_no_mark, trace
from .unknown import NotVectorizable


class Trainer:
    """Takes the steps of a `Descent` on arrays for as long as that is right."""

    def __init__(self, descent: Descent, engine: str, history: Any) -> None:
        check_engine(engine)
        self.descent, self.engine, self.history = descent, engine, history
        self.plan: Plan | None = None
        # Parameters, optimizer state and gradient change in one assignment, so Ctrl-C cannot
        # part them. It is None while the Values are the ones that count.
        self.current: tuple[Array, Any, Array | None] | None = None
        self.wants_plan = engine != "scalar"

    def __enter__(self) -> Trainer:
        return self

    def __exit__(self, *_: object) -> None:
        self.hand_over()

    def step(self, rows: Array) -> float:
        descent = self.descent
        if self.current is None and self.wants_plan:
            self.take_over()
        if self.plan and self.current:
            theta, state, _ = self.current
            try:
                with strictly():
                    total, g = self.plan.loss_and_gradient(
                        theta, take(descent.X, rows), take(descent.y, rows)
                    )
                    n = len(self.trained)
                    moved, state = descent.optimizer.advance(theta[:n], g[:n], state)
                    if math.isfinite(total + moved.dot(moved)):
                        theta = moved if n == len(theta) else np.concatenate([moved, theta[n:]])
                        self.current = theta, state, g
                        return total
            except Exception:  # the scalar engine decides what this batch gives or raises
                pass
            self.hand_over()
        return descent.step(rows)

    def mean_loss(self, X: Array, y: Array) -> float:
        if self.current is None and self.wants_plan:
            self.take_over()
        if self.plan and self.current:
            plan, theta = self.plan, self.current[0]
            with suppress(Exception), strictly():
                losses = (plan.forward(theta, X[rows], y[rows])[0] for rows in plan.chunks(len(X)))
                return sum(float(part.sum()) for part in losses) / len(X)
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

    def take_over(self) -> None:
        """Start or resume on arrays. User code has run, and may have changed anything."""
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

        rows = [0, -1]

        def on_arrays() -> Array:
            total, g = plan.loss_and_gradient(theta, self.descent.X[rows], self.descent.y[rows])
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


def take(table: Array, rows: Array) -> Array:
    # `take` is quicker, but would first copy all of a table in any other order, as DataFrames are.
    return table.take(rows, axis=0) if table.flags.c_contiguous else table[rows]
