"""Training and prediction on arrays, with the scalar engine as the judge.

Whenever arrays meet trouble (a domain error, an overflow), that batch is redone on the scalar
engine. So both paths give the same numbers, and raise the very same errors.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ..data import Array, check_labels
from ..descent import Descent, checked_loss
from ..engine import Value, as_float, data_of
from ..graph import gradients
from ..optim import Optimizer
from .plan import Plan
from .snapshot import Snapshot
from .trace import Trace, leaving_no_mark, trace
from .unknown import Datum, NotVectorizable

ENGINES = "auto", "scalar", "vectorized"
CHUNK = 200_000  # numbers held at once when only evaluating
FEWEST_ROWS = 6  # `predict` is quicker on the scalar engine below this


def strictly() -> Any:
    """Make NumPy raise where Python's floats would."""
    return np.errstate(over="raise", divide="raise", invalid="raise", under="ignore")


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise ValueError(f"engine: expected one of {', '.join(ENGINES)}; got {engine!r}")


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
                losses = (plan.forward(theta, X[rows], y[rows])[0] for rows in chunks(plan, len(X)))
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
            theta = np.array([p.data for p in self.parameters], dtype=float)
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
        theta = np.array([p.data for p in self.parameters], dtype=float)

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


def outputs(model: Callable[[Any], Any], X: Array, engine: str) -> Array:
    """What `predict` returns."""
    check_engine(engine)
    if engine == "scalar" or (engine == "auto" and len(X) < FEWEST_ROWS):
        return scalar_outputs(model, X)
    nothing = np.zeros(0)  # nothing is learned here, so the weights are constants of the plan
    try:
        snapshot = Snapshot(model)
        traced = trace(model, [X.shape[1:]], [], snapshot)
        if traced.checks or not traced.outputs:
            raise NotVectorizable("it checks labels, or returns nothing")
        plan = Plan(traced)

        def on_arrays(rows: Any) -> Array:
            return plan.forward(nothing, X[rows])[0].T.reshape(-1, *traced.shape)

        if snapshot.has_user_code:
            with leaving_no_mark(snapshot):
                check_agreement(
                    lambda: scalar_outputs(model, X[[0, -1]]), lambda: on_arrays([0, -1])
                )
    except NotVectorizable as error:
        if engine == "vectorized":
            raise NotVectorizable(f"this model cannot be vectorized: {error}") from None
        return scalar_outputs(model, X)
    result = np.empty((len(X), *traced.shape))
    for rows in chunks(plan, len(X)):
        with suppress(Exception), strictly():
            result[rows] = on_arrays(rows)
            continue
        result[rows] = scalar_outputs(model, X[rows])
    return result


def scalar_outputs(model: Callable[[Any], Any], X: Array) -> Array:
    def numbers(output: Any) -> Any:
        is_many = isinstance(output, (list, tuple, np.ndarray))
        return [*map(numbers, output)] if is_many else as_float(data_of(output))

    first = np.array(numbers(model(X[0].tolist())))
    result = np.empty((len(X), *first.shape))
    result[0] = first
    for i in range(1, len(X)):
        output = numbers(model(X[i].tolist()))
        if np.shape(output) != first.shape:
            raise ValueError(
                f"the model gave {np.size(output)} output(s) for row {i}, and "
                f"{first.size} for row 0"
            )
        result[i] = output
    return result


def check_agreement(scalar: Callable[[], Array], arrays: Callable[[], Array]) -> None:
    """A last guard, for code that treats stand-ins or arrays otherwise than it treats floats."""
    try:
        with strictly():
            found = arrays()
    except FloatingPointError:
        return  # these rows would be redone on the scalar engine anyway
    expected = scalar()
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
    if found.shape != expected.shape or not np.allclose(found, expected, 1e-9, 1e-9 * scale, True):
        raise NotVectorizable("it gives other numbers on arrays than on floats")


def check_targets(traced: Trace, X: Array, y: Array, name: str) -> None:
    """Run the label checks that the losses left with the stand-ins."""
    for datum, check in traced.checks:
        check_labels(column_of(datum, X, y), check, name)


def column_of(number: Any, X: Array, y: Array) -> Any:
    """What a stand-in stands for, in every row."""
    if not isinstance(number, Datum):
        return number
    if isinstance(number.source, int):
        column = number.source
        table, column = (X, column) if column < X[0].size else (y, column - X[0].size)
        return table.reshape(len(table), -1)[:, column]
    op, operands = number.source
    with np.errstate(all="ignore"):
        return op.rule(*(1.0 * column_of(operand, X, y) for operand in operands))[0]


def store(parameters: list[Value], theta: Array, g: Array) -> None:
    for p, data, grad in zip(parameters, theta.tolist(), g.tolist(), strict=True):
        p.data, p.grad = data, grad


def take(table: Array, rows: Array) -> Array:
    # `take` is quicker, but would first copy all of a table in any other order, as DataFrames are.
    return table.take(rows, axis=0) if table.flags.c_contiguous else table[rows]


def chunks(plan: Plan, count: int) -> list[slice]:
    size = max(64, CHUNK // plan.rows)
    return [slice(start, start + size) for start in range(0, count, size)]
