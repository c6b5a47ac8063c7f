"""What a first engine is not expected to get right. Each check returns what it found, or ""."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..check.programs import apply
from ..engine import Value
from .trials import close

DEPTH = 5000


def deep_graph(engine: Any, ops: list[str]) -> str:
    if "+" not in ops:
        return ""
    try:
        x = total = engine(1.0)
        for _ in range(DEPTH):
            total = total + x
        total.backward()
    except RecursionError:
        return f"a chain of {DEPTH:,} additions passes the recursion limit; sort with a loop"
    except Exception as error:
        return f"a chain of {DEPTH:,} additions raised {error!r}"
    return "" if x.grad == DEPTH + 1 else f"x.grad is {x.grad}, expected {DEPTH + 1}"


def repeated_backward(engine: Any, ops: list[str]) -> str:
    if "*" not in ops:
        return ""
    x = engine(1.0)
    y = (x * engine(2.0)) * engine(3.0)
    try:
        y.backward()
        y.backward()
    except Exception as error:
        return f"a second call raised {error!r}"
    if x.grad in (6, 12):  # starting afresh and accumulating are both sound
        return ""
    return (
        f"twice on (x*2)*3 gives x.grad = {x.grad:g}, expected 12 (or 6); "
        "reset the inner nodes' grads at the start of backward()"
    )


def overflow(engine: Any, ops: list[str]) -> str:
    for op in sorted({"tanh", "sigmoid", "softplus"}.intersection(ops)):
        for x in 1000.0, -1000.0:
            try:
                got = float(apply(op, [engine(x)]).data)
            except Exception as error:
                return f"{op}({x:g}) raised {error!r}; take exp only of numbers below 0"
            if not close(got, expected := apply(op, [Value(x)]).data):
                return f"{op}({x:g}) is {got:g}, expected {expected:g}"
    return ""


ROBUSTNESS: dict[str, Callable[[Any, list[str]], str]] = {
    "deep graphs": deep_graph,
    "repeated backward()": repeated_backward,
    "overflow": overflow,
}
