"""The mistakes that a training loop can make."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...engine import topological_order
from ...graph.gradients import gradients
from ...graph.names import parameter_names
from .report import Finding, listed
from .steps import Step, cosine
from .updates import UPDATE

MOST_STEPS = 40
ORDER = "In each step, call zero_grad(), then backward(), and then update the weights."
OPTIMIZER = "With an optimizer, make it from this model's parameters, and call its step()."
BACKWARD = "Call loss.backward(), with its brackets, before the update."


def of_the_order(steps: list[Step]) -> list[Finding]:
    """Faults in the order of zero_grad, backward and the update."""
    first = steps[0]
    size = max(float(np.linalg.norm(step.gradient)) for step in steps)
    events = {event for step in steps for event in step.heard.lines}

    def no_update(title: str, seen: str, cure: str, event: str) -> list[Finding]:
        evidence = f"The true gradient has the size {size:.3g}, but {seen}."
        return [Finding("no-update", title, evidence, cure, first.line(event))]

    if not size:
        return []
    if "backward" not in events:
        seen = "nothing was added to any parameter's grad"
        return no_update("backward() is never called", seen, BACKWARD, "early update")
    if not any(step.heard.moved for step in steps):
        seen = "no data of this model's parameters was written to"
        return no_update(
            "The weights are never updated",
            seen,
            f"{UPDATE} (p -= ... only renames p.) {OPTIMIZER}",
            "grad read",
        )
    is_still = all((step.after == step.before).all() for step in steps)
    if is_still or ("grad read" in events and "grad used" not in events):
        if "grad set" in events:
            seen = "each grad was set to 0 between backward() and the update"
            return no_update("zero_grad() comes after backward()", seen, ORDER, "grad set")
        if "early update" in events:
            seen = "each grad was still 0 when the weights were updated"
            return no_update("The update comes before backward()", seen, ORDER, "early update")
        seen = "the update left every weight as it was"
        return no_update("The update is zero", seen, "Set the rate above 0.", "update")
    if "grad read" not in events:
        title, evidence = "The update ignores the gradient", "No parameter's grad is ever read."
        return [Finding("wrong-update", title, evidence, UPDATE, first.line("update"))]
    return stale(steps)


def stale(steps: list[Step]) -> list[Finding]:
    if steps[1:] and steps[-1].loss is steps[0].loss:
        evidence = "Each step returns the very same Value, whose graph has the first weights."
        cure = "Run the model and compute the loss again, inside each step."
        return [Finding("stale-gradients", "The loss is computed only once", evidence, cure)]
    for number, step in enumerate(steps):
        if "stale" in step.heard.lines:
            evidence = (
                f"In step {number}, backward() added to gradients that an earlier update had "
                "used. So each step moves by the sum of all the gradients so far."
            )
            title = "The gradients are never reset"
            return [Finding("stale-gradients", title, evidence, ORDER, step.line("stale"))]
    return []


def of_the_move(steps: list[Step], model: Any, has_failed: bool) -> Iterator[Finding]:
    """Faults in where the weights go."""
    if any(step.gradient.any() for step in steps):
        yield from left_behind(steps, model)
        yield from wrong_size_or_sign(steps, has_failed)
    elif min(step.loss.data for step in steps) > 0:
        evidence = f"The loss is {steps[0].loss.data:.3g}, and its gradient is 0 everywhere."
        if steps[0].before.any():
            cure = "Look for a ReLU on the output, or for first weights that are far too large."
            yield Finding("dead-units", "No gradient passes", evidence, cure)
        else:
            cure = "Start from small random weights."
            yield Finding("symmetric-weights", "Every weight starts at 0", evidence, cure)


def left_behind(steps: list[Step], model: Any) -> Iterator[Finding]:
    moved, names = set().union(*(step.heard.moved for step in steps)), parameter_names(model)
    pairs = zip(names.items(), steps[0].gradient, strict=False)
    if idle := [name for (p, name), grad in pairs if grad and p not in moved]:
        evidence = f"{len(idle):,} of {len(names):,} have a gradient and stay: {listed(idle, 3)}."
        cure = "Update all of model.parameters(). If you meant to freeze them, all is well."
        place = steps[0].line("update")
        yield Finding("no-update", "Some weights are never updated", evidence, cure, place)


def of_the_loss(step: Step) -> Iterator[Finding]:
    """Faults in what is summed, and in what `backward` starts from."""
    loss, heard = step.loss, step.heard
    graph = set(topological_order(loss))
    if len(heard.roots) == 1 and (root := next(iter(heard.roots))) in graph and root is not loss:
        grads = gradients(root)
        found = np.array([grads.get(p, 0.0) for p in step.parameters])
        if step.gradient.any() and abs(cosine(found, step.gradient)) < 0.99:
            evidence = f"It starts from {root.data:.3g}, which is only a part of the loss's graph."
            cure = "Call backward() on the loss itself, once it is complete."
            title = "backward() is not called on the loss"
            yield Finding("wrong-gradient", title, evidence, cure, str(heard.roots[root]))
    inner = [x for x in loss.inputs if x.inputs]
    for last in [loss, *inner] if len(inner) == 1 else [loss]:  # a mean is one op after the sum
        line = heard.made.get(last)
        twins = [x for x, place in heard.made.items() if place == line and x.op == last.op]
        unused = [x for x in twins if not (x in heard.read or x in heard.roots or x in graph)]
        if len(unused) > 1 and not any(
            x.inputs and x in graph for x in topological_order(unused[0])
        ):
            evidence = f"This line computes {len(unused) + 1} losses, and only one is ever used."
            cure = "Add them up with +=, or take a step for each, inside the loop."
            yield Finding("no-gradient", "Only one example counts", evidence, cure, str(line))


def wrong_size_or_sign(steps: list[Step], has_failed: bool) -> Iterator[Finding]:
    first, losses = steps[0], [step.loss.data for step in steps]
    place = first.line("update", "early update")
    trend = f"By step {len(steps) - 1} the loss goes from {losses[0]:.5g} to {losses[-1]:.5g}."
    growth = math.hypot(*steps[-1].after) / max(1.0, math.hypot(*first.before))
    is_no_accident = has_failed or len(steps) == MOST_STEPS or first.slope > 0.99
    gains_little = len(losses) > 2 and min(losses[-2:]) > 0.7 * losses[0] > 0
    if is_no_accident and all(step.slope > 0 for step in steps):
        evidence = "Each step goes along the gradient, which is the way that the loss rises."
        cure = "Subtract the gradient: p.data -= lr * p.grad, with a rate above 0."
        cure += " If you mean to maximize, return the negative as the loss."
        yield Finding("uphill", "The step goes uphill", f"{evidence} {trend}", cure, place)
    elif growth > 2 and (has_failed or max(losses) > 20 * losses[0] > 0 or gains_little):
        evidence = f"{trend} The weights grow {growth:.3g} times, so the steps overshoot."
        cure = "Divide the rate by 10, take the mean loss and not the sum, or scale the inputs."
        yield Finding("rate-too-high", "The learning rate is too high", evidence, cure, place)
    elif all(map(is_timid, steps)):
        rate = math.hypot(*(first.after - first.before)) / math.hypot(*first.gradient)
        evidence = f"The weights move by only {rate:.2g} times the gradient. {trend}"
        yield Finding("rate-too-low", "The learning rate is too low", evidence, "Try 0.01.", place)


def is_timid(step: Step) -> bool:
    move = step.after - step.before
    is_short = math.hypot(*move) < 2e-4 * math.hypot(*step.gradient)
    return is_short and abs(move @ step.gradient) < 1e-3 * abs(step.loss.data)
