"""Whether the outputs, the loss and the labels suit each other.

Any loss is judged by what it does: it is called on made-up outputs.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...engine import Value
from ...support.numbers import data_of
from . import preferences
from .case import Case
from .listening import Listener
from .preferences import Curve
from .report import Finding

INF = math.inf
RANGES = {
    "sigmoid": (0, 1),
    "tanh": (-1, 1),
    "relu": (0, INF),
    "softplus": (0, INF),
    "exp": (0, INF),
}
SIZES = 1e-9, 1e-3, 0.1, 0.3, 0.5, 0.7, 0.9, 1 - 1e-3, 1 - 1e-9, 1, 1.5, 2, 3, 5, 10, 20
LOGITS = "Remove the softmax or the sigmoid from the model's end. The loss takes logits."
FOR_SIGNS = "A loss on label × output needs the labels -1 and +1: use 2*y - 1."
FOR_ZERO_AND_ONE = "A loss on a probability needs the labels 0 and 1: use (y + 1) / 2."
LARGE_TARGET = 30


class Range(NamedTuple):
    low: float
    high: float
    op: str


def softmax_twice(graphs: Iterable[list[Value]], listener: Listener) -> Iterator[Finding]:
    """A softmax or a cross-entropy whose inputs are probabilities already, in every graph."""
    hits = []
    for order in graphs:
        takers = (x for x in order if x.op in ("logsumexp", "cross_entropy"))
        logits = (x.inputs[:-1] if x.op == "cross_entropy" else x.inputs for x in takers)
        hits.append(next(filter(are_probabilities, logits), None))
    if hits and all(hits) and (first := hits[0]):
        yield probabilities_as_logits(first, listener)


def are_probabilities(xs: tuple[Value, ...]) -> bool:
    if len(xs) < 2 or not all(isinstance(x, Value) and x.inputs for x in xs):
        return False
    is_a_distribution = abs(sum(x.data for x in xs) - 1) < 1e-9 and min(x.data for x in xs) >= 0
    return is_a_distribution or all(x.op == "sigmoid" for x in xs)


def probabilities_as_logits(xs: tuple[Value, ...], listener: Listener) -> Finding:
    shown = ", ".join(f"{x.data:.3g}" for x in xs[:4]) + (", …" if xs[4:] else "")
    floor = math.log(1 + (len(xs) - 1) / math.e)
    evidence = (
        f"The {len(xs)} numbers that go into a softmax are probabilities: {shown}. "
        f"No class can then get over {math.exp(-floor):.0%}, so the loss stays above {floor:.3g}."
    )
    place = str(listener.made.get(xs[0], ""))
    return Finding("softmax-twice", "Probabilities are used as logits", evidence, LOGITS, place)


def check_outputs(case: Case) -> Iterator[Finding]:
    if found := next(softmax_twice((x.order for x in case.examples), case.listener), None):
        yield found
        return
    first, width = case.examples[0], case.outputs.shape[1]
    if width > 1 and all(are_probabilities(tuple(x.output.flat)) for x in case.examples):
        # A softmax of the user's own shows in this: adding 1 to every output changes nothing.
        losses = [
            [case.loss_at(row + k, x.target) for k in (0, 1)]
            for row, x in zip(case.outputs, case.examples, strict=True)
        ]
        if all(math.isclose(a, b, rel_tol=1e-7) for a, b in losses):
            yield probabilities_as_logits(tuple(first.output.flat), case.listener)
            return
    if width == 1:
        yield from one_output(case)
    elif np.size(first.target) == width:
        yield from a_target_for_each_output(case)
    elif np.size(first.target) == 1:
        yield from classes(case)


def range_of(case: Case) -> Range:
    ops = {getattr(v, "op", "") for x in case.examples for v in x.output.flat}
    op = ops.pop() if len(ops) == 1 else ""
    if not op or op not in RANGES:
        is_softmax = all(are_probabilities(tuple(x.output.flat)) for x in case.examples)
        return Range(0, 1, "softmax") if is_softmax else Range(-INF, INF, "")
    return Range(*RANGES[op], op)


def one_output(case: Case) -> Iterator[Finding]:
    reach, labels = range_of(case), [float(np.ravel(target)[0]) for target in case.targets]
    curves: dict[float, Curve] = {}
    for label, target in dict(zip(labels, case.targets, strict=True)).items():
        tried = sorted({0.0, label, *SIZES, *(-x for x in SIZES)})
        curves[label] = {x: loss for x in tried if math.isfinite(loss := case.loss_at(x, target))}
    # An output that one label's loss cannot take is open to none, as 1.5 is to a probability.
    usable = set.intersection(*map(set, curves.values()))
    for label, curve in curves.items():
        curves[label] = {x: loss for x, loss in curve.items() if x in usable or x == label}
    if not all(curves.values()):
        return
    bottomless = [label for label, curve in curves.items() if has_no_floor(curve, reach)]
    ignored = [label for label, curve in curves.items() if len(set(curve.values())) == 1]
    if len(bottomless) == len(curves):
        lowest = min(curves[labels[0]].values())
        evidence = f"It has no floor. For the label {labels[0]:g} it falls to {lowest:.3g} and on."
        yield preferences.wrong_answers(case.place, evidence)
    elif (odd := bottomless or ignored) and len(odd) < len(curves):
        fault = "falls without end" if bottomless else "is the same for every output"
        share = labels.count(odd[0]) / len(labels)
        evidence = f"For the label {odd[0]:g} ({share:.0%} of the rows), the loss {fault}."
        cure = FOR_ZERO_AND_ONE if min(labels) < 0 else FOR_SIGNS
        cure += " If the labels are as they should be, the loss lacks a term for this one."
        yield Finding("bad-labels", "The labels do not suit the loss", evidence, cure, case.place)
    elif found := [*preferences.of_one_output(case, curves)]:
        yield from found
    else:
        yield from out_of_range(case, reach, [gap_for(curves[label], reach) for label in labels])
        if all(curve.get(label) == min(curve.values()) for label, curve in curves.items()):
            yield from large_targets(case)  # the labels are what the output should be


def has_no_floor(curve: Curve, reach: Range) -> bool:
    """Whether it is well below 0 at the end of the output's range, and still falling."""
    losses = [loss for x, loss in curve.items() if reach.low <= x <= reach.high]
    ends = [losses[:2], losses[:-3:-1]] if len(losses) > 1 else []
    return any(end < min(inner - 1, -10) and end == min(losses) for end, inner in ends)


def gap_for(curve: Curve, reach: Range) -> float:
    """How much lower this label's loss would be, if the output could leave its range."""
    inside = [loss for x, loss in curve.items() if reach.low <= x <= reach.high]
    if not inside:
        return 0.0
    best = min(curve, key=curve.__getitem__)
    is_a_margin = abs(best) == SIZES[-1]  # it only asks for the right sign, and more is better
    has_the_sign = 0.0 in curve and min(inside) < curve[0.0] - 1e-6
    return 0.0 if is_a_margin and has_the_sign else min(inside) - curve[best]


def a_target_for_each_output(case: Case) -> Iterator[Finding]:
    reach = range_of(case)
    gaps = [
        case.loss_at(np.clip(t, reach.low, reach.high), t) - case.loss_at(t, t)
        for t in case.targets
    ]
    yield from out_of_range(case, reach, gaps)
    if all(case.loss_at(t, t) <= case.loss_at(np.multiply(t, 1.1), t) for t in case.targets):
        yield from large_targets(case)


def out_of_range(case: Case, reach: Range, gaps: list[float]) -> Iterator[Finding]:
    gap, y = float(np.mean(gaps)), case.sample.tables[1]
    if reach.op and gap > 1e-9 and not gap < 0.1 * case.guessing(case.sample):
        evidence = (
            f"After the last {reach.op}, the outputs lie from {reach.low:g} to {reach.high:g}. "
            f"The labels go from {y.min():.4g} to {y.max():.4g}, and the loss wants outputs "
            f"outside that range for {np.mean(np.array(gaps) > 1e-9):.0%} of the rows."
        )
        cure = (
            f"Make the last layer linear, with no {reach.op}, or bring the labels into its range."
        )
        place = str(case.listener.made.get(case.examples[0].output.flat[0], ""))
        yield Finding("bad-labels", "The output cannot reach the labels", evidence, cure, place)


def large_targets(case: Case) -> Iterator[Finding]:
    y = case.sample.tables[1].astype(float)
    size, outputs = math.sqrt(np.mean(y**2)), math.sqrt(np.mean(case.outputs**2))
    # After an exp, a small change of the weights reaches any size.
    if size > LARGE_TARGET * max(1.0, outputs / 3) and range_of(case).op != "exp":
        evidence = f"They are about {size:.3g} in size, and the outputs about {outputs:.3g}."
        cure = "Train on (y - y.mean()) / y.std(), and undo that on the predictions."
        yield Finding("unscaled-targets", "The targets are not scaled", evidence, cure)


def classes(case: Case) -> Iterator[Finding]:
    """Two labels that the loss cannot tell apart, as -1 and 1 are as indices of two outputs."""
    labels = sorted({data_of(np.ravel(t)[0].item()): t for t in case.targets}.items())
    numbers = 0.1 + np.random.default_rng(0).random(case.outputs.shape[1:])
    seen: dict[float, float] = {}
    for label, target in labels:
        loss = case.loss_at(numbers / numbers.sum(), target)
        if loss and seen.setdefault(loss, label) != label:
            evidence = f"The labels {seen[loss]:g} and {label:g} give the very same loss."
            cure = "Number the classes 0, 1, 2 and so on. Python takes the index -1 for the last."
            yield Finding("bad-labels", "The loss confuses two labels", evidence, cure, case.place)
            return
    yield from preferences.of_classes(case)
