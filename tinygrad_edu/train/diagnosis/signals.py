"""The sizes of what flows through the model: inputs, activations and gradients."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...engine import Value
from ...graph.rules import factors_of
from ...nn import ACTIVATIONS
from ..health import Health, is_flat
from .case import Case
from .report import Finding

LARGE_INPUT, TINY_INPUT, HUGE_WEIGHT = 20, 0.01, 1e4
STANDARDIZE = "Standardize each column: X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-8)."
USUAL_WEIGHTS = 'If you chose the first weights, go back to the default, init="scaled".'
BENDS = [name for name in ACTIVATIONS if name != "linear"]


def input_size(graphs: list[list[Value]], parameters: set[Value]) -> float:
    """The size of the largest input that a weight multiplies, after any scaling in the model.

    It is NaN if there is none, as when the inputs are indices.
    """
    seen: dict[Value, list[float]] = defaultdict(list)
    for order in graphs:
        learnt = set(parameters)
        for node in order:
            if learnt.isdisjoint(node.inputs):
                continue
            learnt.add(node)
            for w, x in factors_of(node):
                if w in parameters and x not in learnt:
                    seen[w].append(x.data)
    varying = [xs for xs in seen.values() if min(xs) != max(xs)]
    return max((math.hypot(*xs) / math.sqrt(len(xs)) for xs in varying), default=math.nan)


def unscaled_inputs(case: Case, size: float, large: float = LARGE_INPUT) -> Iterator[Finding]:
    if size > large or size < TINY_INPUT:
        X = case.sample.tables[0].reshape(len(case.sample.rows), -1).astype(float)
        column = int(np.abs(X).mean(axis=0).argmax())
        evidence = (
            f"The largest input is typically {size:.3g} in size, where weights expect about 1. "
            f"Column {column} of X goes from {X[:, column].min():.4g} to {X[:, column].max():.4g}."
        )
        yield Finding("unscaled-inputs", "The inputs are not scaled", evidence, STANDARDIZE)


def unscaled_in_a_loop(order: list[Value], parameters: set[Value]) -> Iterator[Finding]:
    if (size := input_size([order], parameters)) > LARGE_INPUT:
        evidence = f"A weight multiplies inputs of about {size:.3g}, where it expects about 1."
        yield Finding("unscaled-inputs", "The inputs are not scaled", evidence, STANDARDIZE)


def blown_up(case: Case) -> Iterator[Finding]:
    largest = max(abs(p.data) for p in case.parameters)
    if math.inf > largest > HUGE_WEIGHT * max(1.0, np.abs(case.sample.tables[1]).max()):
        cure = "Make a fresh model, and train it at a rate that is ten times lower."
        evidence = (
            f"The largest weight is {largest:.3g}. Steps that overshoot make weights grow so."
        )
        yield Finding("rate-too-high", "Training has blown the weights up", evidence, cure)


def dead_units(case: Case, layers: list[Health]) -> Iterator[Finding]:
    measured = [layer for layer in layers if layer.dead.size] or hand_made(case)
    for layer in measured:
        dead, count = int(layer.dead.sum()), len(layer.dead)
        is_relu = layer.outputs.size and np.mean(layer.outputs == 0) >= layer.flat - 1e-9
        if dead == count or (dead >= 0.8 * count and dead > 6):
            title = "Most units are dead" if is_relu else "The units are saturated"
            evidence = f"In {layer.name}, {dead} of {count} units are flat for every row"
        elif not is_relu and layer.flat > 0.5:
            title = "The units are saturated"
            evidence = f"In {layer.name}, {layer.flat:.0%} of the outputs are on a flat part"
        else:
            continue
        cure = f"If training did this, start afresh at a lower rate. {USUAL_WEIGHTS}"
        cure += ' "leaky_relu" never dies.' if is_relu else ""
        yield Finding("dead-units", title, f"{evidence}, where no gradient passes.", cure)
        return


def hand_made(case: Case) -> list[Health]:
    """For a model with no Neurons: its activations, matched across the examples by their order."""
    graphs = [example.output_graph for example in case.examples]
    found = []
    for op in BENDS:
        rows = [[node for node in graph if node.op == op] for graph in graphs]
        if len(rows) > 3 and rows[0] and len(set(map(len, rows))) == 1:
            sums = np.array([[node.inputs[0].data for node in row] for row in rows])
            outputs = np.array([node.data for row in rows for node in row])
            flat = is_flat(ACTIVATIONS[op], sums)
            dead = np.asarray(flat.all(axis=0))
            found.append(Health(f"the model's {op}s", np.zeros(1), outputs, flat.mean(), dead))
    return found


def gradient_sizes(case: Case, layers: list[Health], share: float = 1e-3) -> Iterator[Finding]:
    """The first layer's gradient has vanished if it is under this `share` of the largest."""
    chain = [x for x in layers if x.dead.size] or [x for x in layers if len(x.gradients) > 3]
    if len(chain) < 2:
        return
    first, last = chain[0], chain[-1]
    evidence = (
        f"The gradients are about {first.gradient_size:.2g} in {first.name}, "
        f"and {last.gradient_size:.2g} in {last.name}."
    )
    # With tiny weights the signal dies on its way forward too, and every gradient is small.
    is_faint = (
        len(chain) > 2 and first.gradient_size > 0 and 0 < case.outputs.std(axis=0).max() < 1e-3
    )
    if is_faint:
        evidence += (
            f" The outputs differ by only {case.outputs.std(axis=0).max():.1g} between rows."
        )
    if is_faint or 0 < first.gradient_size < share * max(x.gradient_size for x in chain):
        cure = f'Use fewer layers, or "relu" or "tanh" in the place of "sigmoid". {USUAL_WEIGHTS}'
        yield Finding(
            "vanishing-gradients", "The gradients vanish on their way back", evidence, cure
        )
    elif first.gradient_size > 300 and len(chain) > 2:
        yield Finding("exploding-gradients", "The gradients explode", evidence, USUAL_WEIGHTS)


def first_loss(case: Case, loss: float, guess: float) -> Iterator[Finding]:
    """It counts as far if outputs of size 5, drawn at random, would do better."""
    targets = case.targets
    wild = np.random.default_rng(0).normal(0, 5, (len(targets), case.outputs.shape[1]))
    size = float(np.sqrt(np.mean(case.outputs**2)))
    if size > 5 and loss > 2 * guess and loss > case.mean_loss_at(wild, targets):
        evidence = (
            f"It is {loss:.3g}, where guessing gives {guess:.3g}. The outputs are about {size:.3g} "
            "in size, so the model is sure of itself, and wrong."
        )
        yield Finding(
            "first-loss", "The loss is far above that of guessing", evidence, USUAL_WEIGHTS
        )
