"""What a reader of the steps must be told: an inf or a NaN, or numbers that have since changed."""

from contextlib import suppress
from typing import Any, NamedTuple

from ...engine import Value
from ...graph.gradients import gradients
from ...graph.names import parameter_names, role
from ...graph.neurons import Call, find_calls, name_for_a_use
from ...graph.not_finite import first_non_finite
from ...graph.rules import halves, rule_of
from ..style import number, printable
from .scene import Box, short_path
from .steps import MOST_OPERANDS, formula

CHANGED = (
    "A leaf's data was changed after this graph was recorded, as by an optimizer's step. "
    "The leaves show their new numbers; all else is from the recorded pass."
)


class Trouble(NamedTuple):
    text: str = ""
    box: Box | None = None  # where it starts
    phase: str = "forward"
    opens: str = ""  # the parameter or the neuron at which it starts
    use: int = 0  # of that neuron


def trouble(root: Value, scene: list[Box], model: Any) -> Trouble:
    grads = gradients(root)
    found = first_non_finite(grads)
    if not found:
        return Trouble(CHANGED if any(map(is_stale, grads)) else "")
    node, phase, sentence = found
    box = next((b for b in scene if b.node is node or any(x is node for x in b.members)), None)
    parameter = short_path(parameter_names(model).get(node, "")) if model is not None else ""
    name = box.name if box and box.node is node else printable(node.label) or parameter
    calls = find_calls(grads, model) if model is not None else {}
    call = calls.get(node) or first_reader(node, calls)
    if node.inputs:
        numbers = [number(x.data) for x in node.inputs]
        text = formula(printable(node.op), numbers if len(numbers) <= MOST_OPERANDS else ["…"])
        place = f"{name} = {text}" if name else text
    else:
        place = f"the leaf {name}" if name else f"one of the {role(node)}s"
    if parameter or not call:
        place += f" in {box.name}" if box and not name else ""
        return Trouble(sentence.replace("HERE", place), box and box.shown_as, phase, parameter)
    opens = short_path(call.place.path)
    if node in calls:
        place += f" in the neuron {opens}"
    else:
        column = halves(call.dot.inputs)[1].index(node)
        named = f" ({place})" if name or node.inputs else ""
        place, opens = (
            f"input {column} of {printable(call.place.layer)}{named}",
            f"{opens}.w{column}",
        )
    if any(other.use for other in calls.values()):
        place += f", in {name_for_a_use(model)} {call.use} (counting from 0)"
    return Trouble(sentence.replace("HERE", place), box and box.shown_as, phase, opens, call.use)


def first_reader(node: Value, calls: dict[Value, Call]) -> Call | None:
    """The first neuron that has this node as an input."""
    dots = (x for x, call in calls.items() if x is call.dot)
    return next((calls[x] for x in dots if node in set(halves(x.inputs)[1])), None)


def is_stale(node: Value) -> bool:
    """Whether a built-in op would now give another number. Users' rules are not run again."""
    if not (rule := rule_of(node)) or rule.is_primitive:
        return False
    with suppress(ArithmeticError, ValueError):
        return bool(rule.on([x.data for x in node.inputs])[0] != node.data)
    return True
