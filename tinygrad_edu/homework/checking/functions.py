"""Functions such as softmax or a loss, held to the instructor's solution."""

import random
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import product
from typing import Any

from ...support.numbers import is_many
from ..ids import MATRIX_CHECKS
from ..report import Result
from .engine_adapter import (
    EngineAdapter,
    is_stub,
    parameters_of,
    replacing,
    required_arguments,
    source_of,
)
from .hints import hint_for
from .network_faults import line_in
from .network_rules import STEP, is_near
from .right_ops import Cuts, RightOp, with_right_ops
from .trials import close

CASES = 8
OF_THE_SKELETON = "backward", "topological_order", *MATRIX_CHECKS.values()


class ValueArgument(float):
    """A number that is to be passed as a Value."""


# What an argument can be, by how it would be annotated. With no annotation, they are tried in turn.
KINDS: dict[str, Callable[[random.Random, float], Any]] = {
    "list[Value]": lambda rng, low: [
        ValueArgument(round(rng.uniform(low, 2), 2)) for _ in range(3)
    ],
    "Value": lambda rng, low: ValueArgument(round(rng.uniform(low, 2), 2)),
    "int": lambda rng, low: rng.randrange(3),
    "list[float]": lambda rng, low: [round(rng.uniform(low, 2), 2) for _ in range(3)],
    "float": lambda rng, low: round(rng.uniform(low, 2), 2),
    "list[int]": lambda rng, low: [rng.randrange(3) for _ in range(3)],
}


class FunctionCall:
    """One call of a function, on either engine. Make it under the monitor."""

    def __init__(self, adapter: EngineAdapter, name: str, arguments: list[Any]) -> None:
        self.adapter = adapter
        self.inputs: list[Any] = []
        result = adapter.functions[name](*map(self.with_nodes, arguments))
        self.outputs, self.is_bare = flat(result), adapter.is_node(result)
        if not self.outputs or not all(map(adapter.is_node, self.outputs)):
            raise TypeError(f"{name} must return a Value, or a list of them")
        self.numbers = [*map(adapter.number, self.outputs)]

    def with_nodes(self, argument: Any) -> Any:
        if isinstance(argument, list):
            return [*map(self.with_nodes, argument)]
        if isinstance(argument, ValueArgument):
            self.inputs.append(self.adapter.new(float(argument)))
            return self.inputs[-1]
        return argument


def flat(tree: Any) -> list[Any]:
    return [x for part in tree for x in flat(part)] if is_many(tree) else [tree]


def moved(arguments: list[Any], index: int, step: float) -> list[Any]:
    """The same arguments, with the Value of that number moved."""
    counter = iter(range(10**6))

    def copy(x: Any) -> Any:
        if isinstance(x, list):
            return [*map(copy, x)]
        return (
            ValueArgument(x + step)
            if isinstance(x, ValueArgument) and next(counter) == index
            else x
        )

    return [*map(copy, arguments)]


class Function:
    """A function of the reference, with seeded arguments that it takes."""

    def __init__(self, reference: EngineAdapter, name: str, seed: int) -> None:
        self.reference, self.name = reference, name
        self.cases: list[list[Any]] = []
        parameters = parameters_of(reference.functions[name])
        notes = [parameters[x].annotation for x in required_arguments(reference.functions[name])]
        choices = [[str(note)] if str(note) in KINDS else list(KINDS) for note in notes]
        for kinds in product(*choices) if 0 < len(choices) <= 4 else ():
            rng = random.Random(seed)  # half have only numbers from 0.05, for the sake of log
            drawn = [[KINDS[x](rng, low) for x in kinds] for low in [-2, 0.05] * CASES]
            drawn += [[scaled(x, 0.45) for x in case] for case in drawn[1::2]]  # and probabilities
            if any("Value" in kind for kind in kinds) and self.answers(drawn[-1]):
                self.cases = [case for case in drawn if self.answers(case)]
                return

    def answers(self, arguments: list[Any]) -> list[float] | None:
        outcome = self.reference.monitor.attempt(
            lambda: FunctionCall(self.reference, self.name, arguments)
        )
        return outcome.result.numbers if outcome.result else None

    def slopes(self, arguments: list[Any], index: int) -> list[float] | None:
        """Of each output, in one input. None at a kink, or at the edge of the domain."""
        found = [self.answers(moved(arguments, index, step)) for step in (-STEP, 0.0, STEP)]
        if not all(found):
            return None
        sides = [((b - a) / STEP, (c - b) / STEP) for a, b, c in zip(*found, strict=True)]
        is_smooth = all(abs(left - right) < 0.02 * (1 + abs(left)) for left, right in sides)
        return [(left + right) / 2 for left, right in sides] if is_smooth else None

    def faults(self, adapter: EngineAdapter, arguments: list[Any]) -> Iterator[tuple[str, str]]:
        right, call = self.answers(arguments) or [], FunctionCall(adapter, self.name, arguments)
        if len(call.numbers) != len(right) or not all(map(close, call.numbers, right, strict=True)):
            got_text, right_text = (
                ", ".join(f"{x:.6g}" for x in xs) for xs in (call.numbers, right)
            )
            yield f"it gives {got_text}, expected {right_text}", "the formula is wrong"
        slopes = [self.slopes(arguments, i) for i in range(len(call.inputs))]
        for output in range(len(right)):
            call = FunctionCall(adapter, self.name, arguments)
            adapter.backward(call.outputs[output], call.inputs)
            for i, (node, row) in enumerate(zip(call.inputs, slopes, strict=True)):
                if row and not is_near(grad := adapter.grad(node), row[output]):
                    yield (
                        f"Value number {i + 1} gets the gradient {grad:.4g}, "
                        f"expected {row[output]:.4g}",
                        "the graph is cut: compute with Values, and never with their .data",
                    )


def scaled(x: Any, factor: float) -> Any:
    if isinstance(x, list):
        return [scaled(part, factor) for part in x]
    return type(x)(round(x * factor, 2)) if isinstance(x, float) else x


def spelled(x: Any) -> str:
    if isinstance(x, list):
        return f"[{', '.join(map(spelled, x))}]"
    return f"Value({x})" if isinstance(x, ValueArgument) else str(x)


def functions_of(reference: EngineAdapter, required: Collection[str], seed: int) -> list[Function]:
    """Those that the rubric lists, or if it lists none, each public one that takes Values."""
    listed = [id.partition(".")[2] for id in required if id.startswith("function.")]
    for name in listed:
        if name not in reference.functions:
            raise ValueError(f"the rubric lists function.{name}, and the reference has no {name}")
    names = [x for x in reference.functions if x[0] != "_" and x not in OF_THE_SKELETON][::-1]
    found = [Function(reference, name, seed) for name in names if name in listed or not listed]
    for function in found:
        if function.name in listed and not function.cases:
            raise ValueError(
                f"we cannot call the reference's {function.name} so that it gives Values; annotate "
                f"each of its arguments, up to four, as one of {', '.join(KINDS)}"
            )
    return [function for function in found if function.cases]


def check_functions(
    adapter: EngineAdapter, functions: list[Function], right_ops: list[RightOp]
) -> list[Result]:
    """A function that fails is tried again with the reference's in place of each that is faulty."""
    results = {f.name: check_function(adapter, f, right_ops, []) for f in functions}
    for function in functions * 2:  # twice, since one may use another that is listed after it
        faulty = [f for f in functions if f is not function and results[f.name].status != "ok"]
        if faulty and results[function.name].status == "wrong":
            results[function.name] = check_function(adapter, function, right_ops, faulty)
    return list(results.values())


def check_function(
    adapter: EngineAdapter, function: Function, right_ops: list[RightOp], faulty: list[Function]
) -> Result:
    name, theirs = function.name, adapter.functions.get(function.name)
    result = Result(f"function.{name}", f"{name}(...)", "not implemented")
    if theirs is None or is_stub(theirs):
        return result
    adapter.replaced = set()
    with with_right_ops(adapter, right_ops, bool(faulty)) as cuts, ExitStack() as stack:
        for other, names in product(faulty, adapter.submission.namespaces):
            stack.enter_context(replacing(names, other.name, in_place_of(other, cuts)))
        for case in function.cases:
            outcome = adapter.monitor.attempt(partial(next, function.faults(adapter, case), None))
            if outcome.error or outcome.result:
                result.status, result.source = "wrong", source_of(theirs)
                result.expression = f"{name}({', '.join(map(spelled, case))})"
                result.detail, result.hint = outcome.result or (outcome.failure, hint_for(outcome))
                result.place = str(outcome.line or line_in(theirs, r"\.data\b|return\b"))
                return result
    return Result(result.id, result.name, "ok", replaced=sorted(adapter.replaced))


def in_place_of(function: Function, cuts: Cuts) -> Callable[..., Any]:
    """The reference's function, on the student's nodes."""
    adapter, reference = cuts.adapter, function.reference

    def with_numbers(x: Any) -> Any:
        if hasattr(x, "__iter__"):
            return [*map(with_numbers, x)]
        return ValueArgument(adapter.number(x)) if adapter.is_node(x) else x

    def right(*given: Any) -> Any:
        given = tuple(list(x) if hasattr(x, "__iter__") else x for x in given)
        arguments, nodes = with_numbers(given), [*filter(adapter.is_node, flat(given))]
        results = []
        for output, number in enumerate(FunctionCall(reference, function.name, arguments).numbers):
            call = FunctionCall(reference, function.name, arguments)
            reference.own_backward(call.outputs[output])
            edges = list(zip(nodes, map(reference.grad, call.inputs), strict=True))
            results.append(cuts.add(number, edges, f"function.{function.name}"))
        return results[0] if call.is_bare else results

    return right
