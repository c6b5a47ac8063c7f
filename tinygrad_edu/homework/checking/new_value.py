"""The check of a new Value. A fault found here is mended for all the other checks."""

from contextlib import ExitStack
from typing import Any

from ..report import Result
from .engine_adapter import EngineAdapter, replacing, source_of
from .hints import hint_for
from .trials import program, run

NUMBER = 0.123456789
BY_IDENTITY = (
    "two nodes with the same number are still two nodes: remove __eq__ and __hash__, "
    "or write @dataclass(eq=False)"
)


def check_new(adapter: EngineAdapter, mends: ExitStack) -> tuple[Result, bool]:
    """Also whether the other checks can run. What mends a fault is added to `mends`."""
    faults = []

    def read_back() -> tuple[float, float]:
        node = adapter.new(NUMBER)
        return adapter.number(node), adapter.grad(node)

    outcome, source = adapter.monitor.attempt(read_back), source_of(adapter.engine.__init__)
    result = Result("value.new", "a new Value", "wrong", source=source)
    if outcome.error:
        result.detail, result.hint = outcome.failure, hint_for(outcome)
        result.place = str(outcome.line or "")
        return result, False
    number, grad = outcome.result
    if abs(number - NUMBER) > 1e-7:
        faults.append((f"Value({NUMBER}) holds {number:.9g}", "it must keep its number"))

        def keep_number(node: Any, *arguments: Any) -> None:
            if arguments and isinstance(arguments[0], (int, float)):
                adapter.set_data(node, arguments[0])

        mends.enter_context(adapter.after_each_new_node(keep_number))
    if grad != 0:
        faults.append((f"its grad is {grad:g}", "a new Value's grad must start at 0"))
        mends.enter_context(adapter.after_each_new_node(lambda x, *_: adapter.set_grad(x, 0.0)))
    if needs_identity(adapter):
        faults.append(("backward() cannot tell equal Values apart", BY_IDENTITY))
        mends.enter_context(by_identity(adapter))
    if not faults:
        return Result(result.id, result.name, "ok"), True
    result.detail, result.hint = faults[0]
    return result, True


def by_identity(adapter: EngineAdapter) -> ExitStack:
    stack = ExitStack()
    for name in "__eq__", "__hash__":
        stack.enter_context(replacing(adapter.engine, name, getattr(object, name)))
    return stack


def needs_identity(adapter: EngineAdapter) -> bool:
    """Whether a graph with two equal nodes goes wrong, just because of how they compare."""
    if adapter.engine.__eq__ is object.__eq__:
        return False
    twins = [program([2.0, 3.0], (op, 0, 1), (op, 0, 1), (op, 2, 3)) for op in "+*"]
    failing = [graph for graph in twins if run(adapter, graph).fault]
    if not failing:
        return False
    with by_identity(adapter):
        return any(not run(adapter, graph).fault for graph in failing)
