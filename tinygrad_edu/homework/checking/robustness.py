"""What a first engine is not expected to get right. Each check returns what it found, or ""."""

from collections.abc import Callable
from functools import partial

from ...engine import Value
from ..report import Result
from .catalogue import Op
from .engine_adapter import EngineAdapter
from .trials import close

DEPTH = 5000


def deep_graph(adapter: EngineAdapter, _: list[Op]) -> str:
    x = total = adapter.new(1.0)
    for _step in range(DEPTH):
        total = total + x
    try:
        adapter.own_backward(total)
    except RecursionError:
        return f"a chain of {DEPTH:,} additions passes the recursion limit; sort with a loop"
    return (
        ""
        if adapter.grad(x) == DEPTH + 1
        else f"x.grad is {adapter.grad(x):g}, expected {DEPTH + 1}"
    )


def repeated_backward(adapter: EngineAdapter, _: list[Op]) -> str:
    x = adapter.new(1.0)
    y = (x * adapter.new(2.0)) * adapter.new(3.0)
    adapter.own_backward(y)
    adapter.own_backward(y)
    if adapter.grad(x) in (6, 12):  # starting afresh and accumulating are both sound
        return ""
    return (
        f"twice on (x*2)*3 gives x.grad = {adapter.grad(x):g}, expected 12 (or 6); "
        "reset the inner nodes' grads at the start of backward()"
    )


def overflow(adapter: EngineAdapter, ops: list[Op]) -> str:
    for op in ops:
        for x in 1000.0, -1000.0:
            try:
                got = adapter.number(op.theirs(adapter.new(x)))
            except OverflowError:
                return f"{op.name}({x:g}) overflows; take exp only of numbers below 0"
            if not close(got, expected := getattr(Value(x), op.id[3:])().data):
                return f"{op.name}({x:g}) is {got:g}, expected {expected:g}"
    return ""


# For each id: its name, its check, and the ops that it can use.
ROBUSTNESS: dict[str, tuple[str, Callable[[EngineAdapter, list[Op]], str], tuple[str, ...]]] = {
    "robust.depth": ("deep graphs", deep_graph, ("op.add",)),
    "robust.repeat": ("repeated backward()", repeated_backward, ("op.mul",)),
    "robust.overflow": ("overflow", overflow, ("op.tanh", "op.sigmoid", "op.softplus")),
}


def check_robustness(
    adapter: EngineAdapter, present: list[Op], sound: list[Op], strict: bool
) -> list[Result]:
    results = []
    for id, (name, check, usable) in ROBUSTNESS.items():
        if ops := [op for op in sound if op.id in usable]:
            attempt = adapter.monitor.attempt(partial(check, adapter, ops))
            problem = attempt.failure if attempt.error else attempt.result
            results.append(
                Result(id, name, "ok" if not problem else "wrong" if strict else "note", problem)
            )
        else:
            is_there = any(op.id in usable for op in present)
            results.append(Result(id, name, "skipped" if is_there else "not implemented"))
    return results
