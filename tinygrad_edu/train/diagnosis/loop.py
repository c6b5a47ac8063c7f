"""`diagnose_step`: what one step of the student's own loop does, against the true gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...engine import Value, topological_order
from ...graph.gradients import gradients
from ...graph.not_finite import first_non_finite
from ...support.interrupts import isolated
from ...support.numbers import is_plain_number
from ...support.tables import data_in, ignoring_flags
from ..health import groups_of
from ..step import check_model
from ..trial import as_a_trial, with_state_put_back
from . import cuts, labels
from .forward import failed_op, not_finite
from .loop_faults import MOST_STEPS, UPDATE, of_the_move, of_the_order
from .report import Diagnosis, Finding
from .steps import LoopListener, Step

FEWEST_STEPS = 3


@isolated
def diagnose_step(step: Callable[[], Value], model: Any) -> Diagnosis:
    """Compare what a step of your own loop does to the weights with the true gradient.

    `step()` takes one step, and returns its loss as a Value. It is called a few times. Then the
    model is put back, and so are the optimizers and the numbers that the step overwrote.

    >>> model = MLP(1, [1], seed=0)
    >>> def step():
    ...     loss = squared_error(model([1.0]), 3)
    ...     loss.backward()
    ...     for p in model.parameters():
    ...         p.data -= 0.01 * p.grad
    ...     return loss
    >>> diagnose_step(step, model).findings[0].id
    'stale-gradients'
    """
    if not callable(step) or hasattr(step, "parameters"):
        raise TypeError("step: expected a function that takes one step, and then the model")
    if not hasattr(model, "parameters"):
        check_model(model, step)
    report = Diagnosis()

    def experiments() -> None:
        steps: list[Step] = []
        failure = take_steps(step, model, steps)
        with ignoring_flags():
            report.findings += judge(steps, model, failure) if steps else []
        report.findings += [failure] if failure else []
        report.losses = [x.loss.data for x in steps]
        if steps:
            losses = ", ".join(f"{x:.4g}" for x in report.losses[:6])
            report.notes.append(f"It took {len(steps)} step(s). The first losses were {losses}.")

    with_state_put_back(lambda: as_a_trial(experiments, model, step), step, model)
    return report


def take_steps(step: Callable[[], Value], model: Any, steps: list[Step]) -> Finding | None:
    """Returns the failure that ended them, if any.

    Momentum and noise can make a few steps go uphill, so it goes on for as long as all do.
    """
    spent: set[Value] = set()
    while len(steps) < FEWEST_STEPS or (len(steps) < MOST_STEPS and is_getting_worse(steps)):
        parameters = list(dict.fromkeys(model.parameters()))
        before, heard, when = (
            data_in(parameters),
            LoopListener(parameters, spent),
            f"In step {len(steps)}",
        )
        try:
            loss = heard.run(step)
        except StopIteration:  # its batches have run out
            if not steps:
                raise
            break
        except (ArithmeticError, ValueError) as error:
            if not hasattr(error, "op"):
                raise
            return failed_op(error, when)
        if not isinstance(loss, Value):
            hint = ", and not its .data" if is_plain_number(loss) else ""
            raise TypeError(f"step() must return its loss as a Value{hint}; got {loss!r:.40}")
        grads = gradients(loss)
        if first_non_finite(grads):
            return not_finite(loss, model, heard, when)
        gradient = np.array([grads.get(p, 0.0) for p in parameters])
        steps.append(Step(loss, gradient, before, data_in(parameters), heard))
        if steps[2:]:
            steps[-2] = steps[-2]._replace(loss=Value(steps[-2].loss.data))  # to free its graph
            steps[-2].heard.made, steps[-2].heard.taken = {}, {}
    return None


def is_getting_worse(steps: list[Step]) -> bool:
    with ignoring_flags():
        is_uphill = all(step.slope > 0 for step in steps)
    losses = [step.loss.data for step in steps]
    return is_uphill or (len(steps) < 12 and 2 * losses[0] < losses[-1] < 1e12 * losses[0])


def judge(steps: list[Step], model: Any, failure: Finding | None) -> list[Finding]:
    first = steps[0]
    order = topological_order(first.loss)
    in_graph = {*order, *topological_order(steps[-1].loss)}
    if not first.heard.parameters.issubset(model.parameters()) and not first.heard.moved:
        evidence = "After the step the model holds other Values, and the old ones have not moved."
        return [Finding("no-update", "The step replaces the weights", evidence, UPDATE)]
    findings = list(cuts.unreached(groups_of(model), in_graph, first.heard))
    findings += cuts.unlisted(model, in_graph)
    if first.loss.inputs:
        in_order, in_move = of_the_order(steps), [*of_the_move(steps, model, failure is not None)]
        # The wrong order spoils the move, but never turns every step around.
        findings += [x for x in in_move if x.id == "uphill"] + in_order if in_order else in_move
        findings += labels.softmax_twice([order], first.heard)
    return findings
