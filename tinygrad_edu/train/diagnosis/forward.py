"""Running examples on the scalar engine, and what can go wrong there: a bad label, or a NaN."""

import math
from typing import Any

import numpy as np

from ...engine import Value, topological_order
from ...graph.gradients import gradients
from ...graph.names import parameter_names
from ...graph.not_finite import first_non_finite
from ...support.checks import OutOfRange
from ...support.examples import Block, Examples
from ...support.interrupts import run_with
from ...support.modes import EVALUATING
from ...support.numbers import is_plain_number
from ...support.spelling import spell
from ..budget import work_in
from ..trainer import Trainer
from .case import TROUBLE, Case, Example
from .listening import Listener, line_of
from .report import Finding

MOST_EXAMPLES, MOST_LABELS = 16, 100
WORK = 200_000  # for the examples, and again for the labels
CURES = {
    "log": "Keep its input above 0. A probability needs a sigmoid or a softmax before it, and may "
    "still round to 0. It is safer to give logits to cross_entropy or logistic.",
    "sqrt": "Keep its input above 0, as in (x + 1e-12).sqrt().",
    "**": "Keep the base of a fractional power above 0, and scale large numbers down.",
    "/": "Keep the divisor away from 0, as in a / (b + 1e-12).",
    "exp": "Scale the inputs. For probabilities use softmax, cross_entropy or logistic, which "
    "cannot overflow.",
}
USUAL_CURE = "Scale the inputs, start from fresh weights, and lower the learning rate."


class Stopped(Exception):
    """No further experiment can run."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def run_examples(case: Case) -> None:
    """Fill in `case.examples`, and try one row for each label. It raises Stopped at any trouble."""
    block = case.sample
    case.examples.append(run_row(case, block, 0, case.listener))
    case.work = work_in(case.examples[0].order)
    affordable = max(2, int(WORK / case.work))
    for place in range(1, min(len(block.rows), MOST_EXAMPLES, affordable)):
        case.examples.append(run_row(case, block, place))
    for block in case.data.blocks[:1]:
        if (y := block.tables[1]).ndim == 1:
            _, places = np.unique(y, return_index=True)
            is_few = len(places) <= min(MOST_LABELS, affordable)
            for place in places if is_few else places[[0, -1]]:
                run_row(case, block, place)


def run_row(case: Case, block: Block, place: int, listener: Listener | None = None) -> Example:
    (x, target), row = block.example(place), int(block.rows[place])
    stage = "model"

    def job() -> tuple[Any, Any]:
        nonlocal stage
        output = case.model(x)
        stage = "loss"
        return output, case.loss(output, target)

    try:
        output, loss = run_with(EVALUATING, True, *([listener.run, job] if listener else [job]))
    except TROUBLE as error:
        if hasattr(error, "op"):
            raise Stopped(failed_op(error, f"In row {row}")) from None
        if stage == "model":
            raise (
                OutOfRange(f"X, row {row}: {error}") if isinstance(error, OutOfRange) else error
            ) from None
        evidence = f"In row {row} the label is {target!r:.60}, and the loss says: {error}."
        cure = "Change the labels, the loss or the number of outputs, so that the three agree."
        title = "The labels do not suit the loss"
        raise Stopped(Finding("bad-labels", title, evidence, cure, str(line_of(error)))) from None
    if is_plain_number(loss):
        loss = Value(loss)  # so nothing reaches it, as `cuts` will say
    if not isinstance(loss, Value):
        raise TypeError(f"loss(output, target) must return one Value, got {type(loss).__name__}")
    if (listener or not math.isfinite(loss.data)) and first_non_finite(gradients(loss)):
        if not listener:
            return run_row(case, block, place, Listener())
        raise Stopped(not_finite(loss, case.model, listener, f"In row {row}"))
    case.gives_arrays = isinstance(output, np.ndarray)
    return Example(row, x, target, np.array(output, dtype=object), loss, topological_order(loss))


def failed_op(error: Any, when: str) -> Finding:
    evidence = f"{when}, {error}."
    cure = CURES.get(error.op, USUAL_CURE)
    return Finding(
        "not-finite", f"{error.op} has no finite result", evidence, cure, str(line_of(error))
    )


def not_finite(loss: Value, model: Any, listener: Listener, when: str) -> Finding:
    found = first_non_finite(gradients(loss))
    assert found is not None
    node, _, sentence = found
    numbers = [f"{x.data:.4g}" for x in node.inputs]
    what = spell(node.op, numbers if len(numbers) < 5 else ["…"]) if numbers else "a plain number"
    if name := parameter_names(model).get(node):
        what = f"the parameter {name}"
    evidence = f"{when}, the {sentence.removeprefix('The ').replace('HERE', what)}"
    cure = CURES.get("**" if node.op.startswith("**") else node.op, USUAL_CURE)
    place = str(listener.made.get(node, ""))
    return Finding("not-finite", "A number is not finite", evidence, cure, place)


def look_at_all_rows(case: Case, trainer: Trainer, blocks: list[Block]) -> None:
    """Halve whichever rows have trouble, down to the first one. Then it raises Stopped."""

    def is_sound(part: Block) -> bool:
        try:
            return bool(np.isfinite(trainer.evaluate(trainer.gradient, Examples.of(part))[0]).all())
        except TROUBLE:
            return False

    for part in (part for block in blocks for part in block.chunks(4096)):
        if is_sound(part):
            continue
        while len(part.rows) > 1:
            first, second = part.chunks(math.ceil(len(part.rows) / 2))
            part = second if is_sound(first) else first
        trainer.hand_over()
        run_row(case, part, 0, Listener())
