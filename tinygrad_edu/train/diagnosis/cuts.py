"""Gradients that do not arrive, or that arrive wrong."""

import math
import random
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ...engine import Value, topological_order
from ...graph.gradients import gradients
from ...graph.rules import rule_of
from ...support.numbers import assign
from ...support.parameters import walk_everything
from ..health import Health
from .case import Case
from .forward import Stopped, run_row
from .listening import Line, Listener, definition_of
from .report import Finding, listed

STEPS = 1e-6, 3e-7  # of finite differences
KEEP_VALUES = (
    "Compute with the Values themselves, and use their methods, such as v.exp(). A plain number "
    "from .data has no graph, even inside a new Value."
)


def unreached(
    groups: dict[str, list[Value]], in_graph: Collection[Value], listener: Listener
) -> Iterator[Finding]:
    """Whole layers or tables that the loss's graph lacks. Some unused rows are normal."""
    missing = {name: ps for name, ps in groups.items() if not any(p in in_graph for p in ps)}
    lost = {p for members in groups.values() for p in members if p not in in_graph}
    line, behind = cut_before(lost, in_graph, listener)
    missing |= {name: ps for name, ps in groups.items() if not behind.isdisjoint(ps)}
    if not missing:
        return
    count = sum(p in lost for members in missing.values() for p in members)
    total, names = sum(map(len, groups.values())), listed([f"`{name}`" for name in missing])
    evidence = f"The loss's graph lacks {count:,} of {total:,} parameters, in {names}."
    if line:
        evidence += " They lead to a Value whose .data was taken out."
        yield Finding("no-gradient", "The graph is cut", evidence, KEEP_VALUES, str(line))
    elif used := [place for x, place in listener.made.items() if not lost.isdisjoint(x.inputs)]:
        evidence += " They are used, but what is computed from them never reaches the loss."
        cure = (
            "Pass each layer's result on to the next. A comparison, such as v > 0, passes no "
            "gradient: use a smooth function, such as sigmoid, in the place of a step."
        )
        yield Finding("no-gradient", "A result is left unused", evidence, cure, str(used[0]))
    else:
        cure = "Call each layer in __call__, and pass its result on. Return the loss's own Value."
        yield Finding("no-gradient", "No gradient reaches some parameters", evidence, cure)


def cut_before(
    lost: set[Value], in_graph: Collection[Value], listener: Listener
) -> tuple[Line | None, set[Value]]:
    """The last line that took the `data` of a Value with lost parameters behind it, and those."""
    line, behind, seen = None, set[Value](), set(in_graph)
    for value, place in reversed(listener.taken.items()):
        if value.inputs and value not in seen:
            nodes = topological_order(value)
            seen.update(nodes)
            if found := lost.intersection(nodes):
                line, behind = line or place, behind | found
    if not line:
        direct = [(value, place) for value, place in listener.taken.items() if value in lost]
        return (direct[0][1], {value for value, _ in direct}) if direct else (None, behind)
    return line, behind


def unlisted(model: Any, in_graph: Collection[Value]) -> Iterator[Finding]:
    """Weights that the model holds and uses, but that its `parameters()` leaves out."""
    own = set(model.parameters())
    others = {x for x in in_graph if not x.inputs and x.role != "constant" and x not in own}
    if any(x.role == "parameter" for x in others) or "parameters" in vars(type(model)):
        held = walk_everything(model)
        if paths := [x.path for x in held if isinstance(x.item, Value) and x.item in others]:
            yield Finding(
                "no-update",
                "parameters() leaves some weights out",
                f"The loss depends on {len(paths):,} that it does not list: {listed(paths, 2)}.",
                "List them in parameters(), or delete that method: a Module finds them by itself. "
                "If you meant to freeze them, all is well.",
            )


def made_anew(in_graph: Collection[Value], listener: Listener) -> Iterator[Finding]:
    """Layers that are built inside the forward pass, or inside the step."""
    if new := [x for x in listener.made if x.role == "parameter" and x in in_graph]:
        evidence = f"The loss depends on {len(new):,} weights that were made during the call."
        cure = (
            "Make each layer once, in __init__ or before the loop, so that it keeps what it learns."
        )
        title = "New weights are made each time"
        yield Finding("no-update", title, evidence, cure, str(listener.made[new[0]]))


def all_zero(case: Case, layers: list[Health]) -> Iterator[Finding]:
    """A whole graph, through which nothing comes back."""
    sizes = [*(layer.gradient_size for layer in layers), *np.ptp(case.outputs, axis=0)]
    if max(sizes) < 1e-12:  # no more than rounding
        evidence = f"Every row gives the output {case.outputs[0, 0]:.3g}, and every gradient is 0."
        cure = "Look for an op whose result cannot change. A softmax of one number is always 1."
        place = str(case.listener.made.get(case.examples[0].output.flat[0], ""))
        yield Finding("no-gradient", "The output is a constant", evidence, cure, place)


def wrong_gradient(case: Case) -> Iterator[Finding]:
    """Backpropagation against finite differences, along one random direction."""
    parameters = case.parameters
    theta = np.array([p.data for p in parameters])
    direction = np.random.default_rng(0).normal(size=len(theta))

    def loss_at(step: float, place: int) -> Value:
        random.seed(0)  # in case the model draws numbers of its own
        assign(parameters, theta + step * direction)
        try:
            return run_row(case, case.sample, place).loss
        except Stopped:
            return Value(math.nan)
        finally:
            assign(parameters, theta)

    for place in range(min(len(case.examples), 3 if case.work < 50_000 else 1)):
        loss = loss_at(0, place)
        grads = gradients(loss)
        shares = direction * [grads.get(p, 0.0) for p in parameters]
        claimed, size = shares.sum(), np.linalg.norm(shares)
        slopes = [(loss_at(h, place).data - loss_at(-h, place).data) / (2 * h) for h in STEPS]
        is_sharp = abs(slopes[0] - slopes[1]) < 1e-3 * abs(slopes[0])
        is_off = abs(claimed - slopes[0]) > 0.02 * size + 1e-6 * (1 + abs(loss.data))
        if is_sharp and is_off and not is_at_a_kink(loss_at, place, loss.data, slopes[0]):
            evidence = (
                f"In row {case.examples[place].row}, a random change of the weights moves the loss "
                f"with the slope {slopes[0]:.4g}, but backpropagation says {claimed:.4g}."
            )
            yield blamed(case, evidence)
            return


def is_at_a_kink(loss_at: Any, place: int, centre: float, slope: float) -> bool:
    one_sided = (loss_at(STEPS[0], place).data - centre) / STEPS[0]
    return not abs(one_sided - slope) < 0.01 * abs(slope)


def blamed(case: Case, evidence: str) -> Finding:
    own_ops = [node for node in case.examples[0].order if node.inputs and is_own_op(node)]
    if own_ops:
        names = listed(list(dict.fromkeys(str(node.op) or "an op" for node in own_ops)))
        cure = f"Check the derivative of {names} with tinygrad_edu.check.gradcheck."
        rule = rule_of(own_ops[0])
        place = str(definition_of(rule.code if rule else own_ops[0]._backward))
        return Finding("wrong-gradient", "A derivative is wrong", evidence, cure, place)
    lines = [line for value, line in case.listener.taken.items() if value.inputs]
    place = str(lines[-1]) if lines else ""
    return Finding("no-gradient", "Part of the gradient is lost", evidence, KEEP_VALUES, place)


def is_own_op(node: Value) -> bool:
    rule = rule_of(node)
    return rule is None or rule.is_primitive
