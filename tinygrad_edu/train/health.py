"""What each layer passes forward and what comes back to it, for plots, the lab and `diagnose`."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..engine import Value, topological_order
from ..graph.names import parameter_names
from ..graph.network import parameters_of
from ..graph.neurons import Place, find_calls, places
from ..nn import ACTIVATIONS, activation
from ..support.examples import Block, Examples
from ..support.tables import Array, ignoring_flags
from .budget import work_for
from .evaluator import Evaluator
from .tasks import Gradient, Outputs, Task

FLAT = 0.005  # of the steepest slope; half of a leaky ReLU's leak, which is there to keep it alive
GRID = 0.02 * np.sinh(np.arange(-500, 501) / 50)  # it is finest at 0, and reaches past ±200


class Health(NamedTuple):
    """Of one layer, or of one table of other parameters, which has only gradients."""

    name: str
    gradients: Array  # of the mean loss, for each parameter
    outputs: Array = np.zeros(0)
    flat: float = 0.0  # the share of its outputs at which the activation is flat
    dead: Array = np.zeros(0, bool)  # for each neuron, whether it is flat for every row

    @property
    def gradient_size(self) -> float:
        return math.hypot(*self.gradients) / math.sqrt(len(self.gradients))


def groups_of(model: Any) -> dict[str, list[Value]]:
    """The parameters by layer, and the rest by the list or the matrix that holds them."""
    layer_of = {p: place.layer for place in places(model) for p in parameters_of([place.neuron])}
    groups: dict[str, list[Value]] = defaultdict(list)
    for p, path in parameter_names(model).items():
        groups[layer_of.get(p) or re.sub(r"(\[\d+\]){1,2}$", "", path)].append(p)
    return dict(groups)


def is_flat(f: Callable[[Value], Value], sums: Array) -> Array:
    """For each sum z, whether the activation passes next to no gradient there."""
    ends, answers = (known_pieces if f in ACTIVATIONS.values() else pieces)(f)
    return np.asarray(answers[np.searchsorted(ends, sums)])


def pieces(f: Callable[[Value], Value]) -> tuple[Array, Array]:
    """Where each flat or steep piece of an activation ends, and whether it is flat."""

    def height(z: float) -> float:
        try:
            return f(Value(z)).data
        except ArithmeticError, ValueError:  # outside its domain
            return math.nan

    with ignoring_flags():
        slopes = np.abs(np.diff([*map(height, GRID.tolist())]) / np.diff(GRID))
        flat = slopes <= FLAT * np.nanmax(slopes[np.abs(GRID[1:]) <= 1], initial=0.0)
    changes = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    return GRID[changes], flat[[0, *changes]]


known_pieces = lru_cache(pieces)


def health_of(evaluator: Evaluator, gradient: Gradient, block: Block, work: float) -> list[Health]:
    """The evaluator's code starts with the model. On scalars, it does about so much `work`."""
    model = evaluator.code[0]
    seen: list[Place] = []

    def responses(x: Any, _: Any) -> list[list[Any]]:
        """For each use of a neuron that the output depends on: its sum and its output."""
        outputs = [v for v in np.array(model(x), dtype=object).flat if isinstance(v, Value)]
        calls = dict.fromkeys(find_calls(topological_order(Value(0.0, outputs)), model).values())
        seen[:] = [call.place for call in calls]
        return [[call.z, call.output] for call in calls] or [[0.0, 0.0]]

    def sampled(task: Task) -> tuple[Array, int]:
        rows = block
        if not evaluator.prepare(task, Examples.of(block)):
            cost = 5 * work_for(task.function, block)  # the graph is read as well as made
            rows = block.part(slice(max(20, int(work / cost))))
        return evaluator.evaluate(task, Examples.of(rows))[0], len(rows.rows)

    summed, count = sampled(gradient)
    grads = dict(zip(evaluator.values, (summed[:-1] / count).tolist(), strict=True))
    found = sampled(Outputs("responses", responses))[0] if places(model) else np.zeros(0)
    result = []
    for name, parameters in groups_of(model).items():
        health = Health(name, np.array([grads.get(p, 0.0) for p in parameters]))
        if uses := [i for i, place in enumerate(seen) if place.layer == name]:
            flat = is_flat(activation(seen[uses[0]].neuron.nonlin), found[:, uses, 0])
            ranks = np.array([seen[i].rank for i in uses])
            dead = np.array([flat[:, ranks == rank].all() for rank in np.unique(ranks)])
            health = health._replace(outputs=found[:, uses, 1].ravel(), flat=flat.mean(), dead=dead)
        result.append(health)
    return result
