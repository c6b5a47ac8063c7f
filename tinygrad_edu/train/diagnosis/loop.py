"""`diagnose_step`: what one step of the student's own loop does, against the true gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...engine import Value, topological_order
from ...graph.gradients import gradients
from ...graph.not_finite import first_non_finite
from ...nn import Module
from ...support.interrupts import isolated
from ...support.numbers import is_plain_number
from ...support.tables import data_in, ignoring_flags
from ..health import groups_of
from ..step import check_model
from ..trial import leaving_no_trace
from . import cuts, labels, signals
from .forward import failed_op, not_finite
from .loop_faults import MOST_STEPS, of_the_loss, of_the_move, of_the_order
from .preferences import no_floor
from .report import Diagnosis, Finding
from .steps import LoopListener, Step
from .updates import UPDATE, wrong_update

FEWEST_STEPS, MOST_IDLE_STEPS = 3, 9
EFFECTS = "uphill", "rate-too-high", "rate-too-low", "not-finite"  # that a wrong update can have
ONLY_THE_LOOP = (
    "This judges only the loop. For the data, the loss and the first weights, call diagnose, which "
    "takes a Module."
)


class Loose(Module):
    """Weights that belong to no model."""

    def __init__(self, weights: list[Any]) -> None:
        self.weights = weights


@isolated
def diagnose_step(step: Callable[[], Value], model: Any) -> Diagnosis:
    """Compare what a step of your own loop does to the weights with the true gradient.

    `step()` takes one step, and returns its loss as a Value. It is called a few times. Then the
    model is put back, and so are the optimizers and the numbers that the step overwrote. A list of
    Values will do for the model.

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
    if isinstance(model, (list, tuple)):
        model = Loose(list(model))
    if not hasattr(model, "parameters"):
        check_model(model, step)
    report = Diagnosis()
    steps: list[Step] = []

    def experiments() -> None:
        failure = take_steps(step, model, steps)
        with ignoring_flags():
            report.findings += judge(steps, model, failure) if steps else []
        report.findings += [failure] if failure else []

    leaving_no_trace(experiments, model, step)
    if steps:
        if all(finding.id in EFFECTS for finding in report.findings):
            with ignoring_flags():
                report.findings[:0] = wrong_update(step, model, steps[0].line("update"))
        report.losses = [x.loss.data for x in steps]
        losses = ", ".join(f"{x:.4g}" for x in report.losses[:6])
        report.notes += [f"The first losses were {losses}.", ONLY_THE_LOOP]
    return report


def take_steps(step: Callable[[], Value], model: Any, steps: list[Step]) -> Finding | None:
    """Returns the failure that ended them, if any.

    Momentum and noise can make a few steps go uphill, so it goes on for as long as all do. A loop
    may also add up the gradients of several calls before it moves.
    """
    spent: set[Value] = set()
    while len(steps) < FEWEST_STEPS or (len(steps) < MOST_STEPS and is_in_doubt(steps)):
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
        # A step that is a whole epoch returns Value(mean). Judge the losses that it really used.
        if not loss.inputs and (roots := [x for x in heard.roots if x.inputs]):
            loss = sum(roots[1:], roots[0]) / len(roots)
        grads = gradients(loss)
        if first_non_finite(grads):
            return not_finite(loss, model, heard, when)
        gradient = np.array([grads.get(p, 0.0) for p in parameters])
        steps.append(Step(loss, parameters, gradient, before, data_in(parameters), heard))
        if steps[2:]:
            steps[-2] = steps[-2]._replace(loss=Value(steps[-2].loss.data))  # to free its graph
            steps[-2].heard.forget_the_graph()
    return None


def is_in_doubt(steps: list[Step]) -> bool:
    if not any(step.heard.moved for step in steps):
        return len(steps) < MOST_IDLE_STEPS
    with ignoring_flags():
        is_uphill = all(step.slope > 0 for step in steps)
    losses = [step.loss.data for step in steps]
    is_below_zero = losses[-1] < min(0, losses[0])
    return (
        is_uphill
        or is_below_zero
        or (len(steps) < 12 and 2 * losses[0] < losses[-1] < 1e12 * losses[0])
    )


def judge(steps: list[Step], model: Any, failure: Finding | None) -> list[Finding]:
    first = steps[0]
    order = topological_order(first.loss)
    in_graph = {*order, *topological_order(steps[-1].loss)}
    if not first.heard.parameters.issubset(model.parameters()) and not first.heard.moved:
        evidence = "After the step the model holds other Values, and the old ones have not moved."
        return [Finding("no-update", "The step replaces the weights", evidence, UPDATE)]
    if findings := [*cuts.made_anew(in_graph, first.heard)]:
        return findings
    findings += cuts.unreached(groups_of(model), in_graph, first.heard)
    findings += cuts.unlisted(model, in_graph)
    if first.loss.inputs:
        findings += of_the_loss(first)
        in_order, in_move = of_the_order(steps), [*of_the_move(steps, model, failure is not None)]
        if in_order:  # the wrong order spoils the move, but never turns every step around
            findings += [x for x in in_move if x.id == "uphill"] + in_order
        else:
            if failure or any(x.id in ("rate-too-high", "dead-units") for x in in_move):
                findings += signals.unscaled_in_a_loop(order, first.heard.parameters)
            findings += in_move
        findings += labels.softmax_twice([order], first.heard)
        if len(steps) == MOST_STEPS:
            losses = [step.loss.data for step in steps[:: (MOST_STEPS - 1) // 3]]
            findings += no_floor(losses, str(first.heard.made.get(first.loss, "")))
    return findings
