"""Which output a loss asks for at each label. A sound one follows the label."""

import math
from collections.abc import Iterator

import numpy as np

from .case import Case
from .report import Finding

Curve = dict[float, float]  # for one label, the loss at each output, from the lowest
LOWEST = "A loss must be lowest at the right answer."


def wrong_answers(place: str, evidence: str) -> Finding:
    cure = f"Look for a wrong sign, or a missing square. {LOWEST}"
    return Finding("uphill", "The loss rewards wrong answers", evidence, cure, place)


def same_answer(place: str, evidence: str, cure: str) -> Finding:
    title = "The loss does not tell the labels apart"
    return Finding("bad-labels", title, evidence, f"{LOWEST} {cure}", place)


def of_one_output(case: Case, curves: dict[float, Curve]) -> Iterator[Finding]:
    """A larger label must ask for a larger output."""
    low, high = min(curves), max(curves)
    if low == high:
        return
    for_low, for_high = best_outputs(curves[low]), best_outputs(curves[high])
    if max(for_high) < min(for_low):
        yield wrong_answers(
            case.place,
            f"For the label {low:.3g} it is lowest at the output {min(for_low):.3g}, and for the "
            f"label {high:.3g} at {max(for_high):.3g}.",
        )
    elif shared := for_low & for_high & {min(curves[low]), max(curves[low])}:
        side = "high" if max(shared) > 0 else "low"
        evidence = f"Both the labels {low:g} and {high:g} ask for a {side} output."
        yield same_answer(
            case.place, evidence, "A loss on label × output needs the labels -1 and +1."
        )


def best_outputs(curve: Curve) -> set[float]:
    lowest = min(curve.values())
    return {output for output, loss in curve.items() if loss == lowest}


def of_classes(case: Case) -> Iterator[Finding]:
    """With an output for each class, a label must ask for its own output to be the large one."""
    width = case.outputs.shape[1]
    targets = {np.ravel(target)[0].item(): target for target in case.targets}
    if len(targets) < 2 or not set(targets) <= set(range(width)):
        return

    def loss_if_sure_of(chosen: float, label: float) -> float:
        outputs = np.full(width, 0.1 / (width - 1))
        outputs[int(chosen)] = 0.9
        return case.loss_at(outputs, targets[label])

    a, b = sorted(targets)[:2]
    right = loss_if_sure_of(a, a) + loss_if_sure_of(b, b)
    wrong = loss_if_sure_of(b, a) + loss_if_sure_of(a, b)
    evidence = (
        f"For the labels {a:g} and {b:g}, outputs that are 90% sure of the right class give the "
        f"loss {right / 2:.3g}, and of the other class {wrong / 2:.3g}."
    )
    if math.isclose(right, wrong, rel_tol=1e-9):
        yield same_answer(
            case.place, evidence, "Use cross_entropy, or make each label a one-hot row."
        )
    elif right > wrong:
        yield wrong_answers(case.place, evidence)


def no_floor(losses: list[float], place: str) -> Iterator[Finding]:
    """From four losses at equal distances in training. With only an offset, the fall would slow."""
    start, first, second, last = losses
    if last < min(start, 0) - 10 and second - last > 0.7 * (first - second) > 0:
        evidence = f"It has no floor. Training takes it from {start:.3g} to {last:.3g} and on."
        yield wrong_answers(place, evidence)
