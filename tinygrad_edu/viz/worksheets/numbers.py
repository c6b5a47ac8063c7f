"""Choosing numbers for a question: small ones that are easy to work with, and that teach."""

import difflib
import math
import random
from collections.abc import Callable, Collection, Mapping, Sequence

from ...engine import Value, topological_order
from ...graph.names import role

Numbers = dict[str, float]
TRIES = 1500
KINKED = "relu", "leaky_relu", "abs"
SMOOTH = "exp", "log", "log1p", "sin", "cos", "tanh", "sigmoid", "softplus"
NEED_A_CALCULATOR = *SMOOTH, "logsumexp", "cross_entropy"


def check_given(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name.lower(), known, 1)
            advice = f"did you mean {near[0]}?" if near else f"there are {', '.join(known)}"
            raise ValueError(f"there is no variable {name:.40} to give a value to; {advice}")


def easy_numbers(
    graph: Callable[[Numbers], Value],
    choices: Mapping[str, Sequence[float]],
    count: int,
    rng: random.Random,
    is_puzzling: Callable[[Numbers], bool] = lambda numbers: False,
) -> list[Numbers]:
    """The best few of many draws. `graph` gives a draw's output, with its gradients filled in."""
    draws = dict.fromkeys(tuple(map(rng.choice, choices.values())) for _ in range(TRIES))
    is_fixed = len(draws) == 1
    found: list[tuple[float, int, Numbers]] = []
    errors = []
    for draw in draws:
        numbers = dict(zip(choices, draw, strict=True))
        try:
            effort = effort_for(topological_order(graph(numbers))) + 500 * is_puzzling(numbers)
        except (ArithmeticError, ValueError) as error:
            errors.append(error)
            continue
        if effort < math.inf or is_fixed:
            found.append((effort + 2 * rng.random(), len(found), numbers))
    if len(errors) == len(draws):
        raise errors[0]
    if not found:
        raise ValueError(
            "no choice of small numbers suits this question: each one stands on a kink, "
            "as relu(0) does, or gives a huge or a tiny number"
        )
    if len(found) < count:
        raise ValueError(
            f"only {len(found)} choice(s) of small numbers suit "
            f"this question, so it cannot have {count} versions"
        )
    return [numbers for *_, numbers in sorted(found)[:count]]


def effort_for(nodes: list[Value]) -> float:
    """How tedious the numbers are, or how little they teach, as zeros and ones do."""
    if any(map(is_at_a_kink, nodes)):
        return math.inf
    live = [node for node in nodes if role(node) != "constant"]
    numbers = [x for node in live for x in (node.data, node.grad, *slopes_of(node))]
    if not all(x == 0 or 1e-5 < abs(x) < 1e5 for x in numbers):
        return math.inf
    effort = sum(math.log2(1 + abs(x) / 25) + 8 * (0 < abs(x) < 0.01) for x in numbers)
    if not needs_a_calculator(nodes):
        effort += sum(8 * (not is_easy(x)) + (x % 1 != 0) for x in numbers)
    for node in live:
        effort += 12 * (node.grad == 0) + 3 * (node.data in (0, 1))
        effort += 1000 * (node.op in SMOOTH and (node.inputs[0].data == 0 or node.data == 0))
    inputs = [node.data for node in live if not node.inputs]
    return effort + 2 * (len(inputs) - len(set(inputs)))


def is_at_a_kink(node: Value) -> bool:
    if node.op == "maximum":
        return sum(x.data == node.data for x in node.inputs) > 1
    return node.op in KINKED and node.inputs[0].data == 0


def needs_a_calculator(nodes: list[Value]) -> bool:
    return any(node.op in NEED_A_CALCULATOR for node in nodes)


def slopes_of(node: Value) -> list[float]:
    edges = zip(node.inputs, node.local_grads, strict=True)
    return [local for source, local in edges if role(source) != "constant"]


def is_easy(x: float) -> bool:
    return abs(x) <= 200 and any(math.isclose(x * k, round(x * k), abs_tol=1e-9) for k in (4, 10))


def advice_for(root: Value) -> str:
    """It gives no function's value, since that would give two blanks away."""
    is_hard = needs_a_calculator(topological_order(root))
    return " Use a calculator, and keep three significant digits." if is_hard else ""
