"""One program on another engine and on ours, and what any difference between them suggests."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ..check.gradients import gradcheck
from ..check.programs import Program
from ..engine import Value

TOLERANCE = 1e-6


class Mismatch(NamedTuple):
    program: Program
    quantity: str  # such as "x.grad"
    got: Any  # a float, or the exception that was raised
    expected: float

    @property
    def is_about_value(self) -> bool:
        return self.quantity.endswith(".data")

    def __str__(self) -> str:
        if isinstance(self.got, Exception):
            return f"raised {type(self.got).__name__}: {self.got}"
        return f"{self.quantity} is {self.got:.7g}, expected {self.expected:.7g}"


def run(program: Program, engine: Any) -> tuple[float, list[float]]:
    inputs = [engine(x) for x in program.inputs]
    output = program(*inputs)
    value = float(output.data)
    output.backward()
    return value, [float(x.grad) for x in inputs]


def is_fair(program: Program) -> bool:
    """Whether every right engine must agree here: no kink, no extreme, and our answer verified."""
    try:
        variables = program.variables(*map(Value, program.inputs))
    except (ArithmeticError, ValueError):
        return False
    sizes = [abs(x.data) for v in variables for x in (v, *v.inputs)]
    near_zero = any(0 < size < 1e-3 for size in sizes)
    at_zero = any(x.data == 0 and v.op not in "+-*" for v in variables for x in v.inputs)
    if not program.steps or max(sizes) > 100 or near_zero or at_zero:
        return False
    return bool(gradcheck(program, program.inputs))


def mismatch(program: Program, engine: Any, values_only: bool = False) -> Mismatch | None:
    """The first number on which the engine differs from ours."""
    value, grads = run(program, Value)
    names = program.names
    quantity, expected = f"{names[-1]}.data", value
    try:
        inputs = [engine(x) for x in program.inputs]
        output = program(*inputs)
        if not close(float(output.data), value):
            return Mismatch(program, quantity, float(output.data), value)
        if not values_only:
            quantity, expected = f"{names[0]}.grad", grads[0]
            output.backward()
            for name, x, grad in zip(names, inputs, grads, strict=False):
                if not close(float(x.grad), grad):
                    return Mismatch(program, f"{name}.grad", float(x.grad), grad)
    except Exception as error:
        return Mismatch(program, quantity, error, expected)
    return None


def close(a: Any, b: float) -> bool:
    return isinstance(a, float) and math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=1e-9)


def shrink(found: Mismatch, engine: Any) -> Mismatch:
    for candidate in found.program.smaller():
        if is_fair(candidate) and (smaller := mismatch(candidate, engine)):
            return shrink(smaller, engine)
    return found


@contextmanager
def seeded_hashes(engine: Any, rng: random.Random) -> Iterator[None]:
    """Engines keep nodes in sets, whose order follows memory addresses. Make it follow the seed."""
    hashes: dict[int, tuple[Any, int]] = {}

    def seeded(node: Any) -> int:
        if id(node) not in hashes:
            hashes[id(node)] = (
                node,
                rng.getrandbits(30),
            )  # the node is kept, so its id stays its own
        return hashes[id(node)][1]

    is_by_address = engine is not Value and engine.__hash__ is object.__hash__
    if is_by_address:
        with suppress(TypeError):
            engine.__hash__ = seeded
    try:
        yield
    finally:
        if engine.__hash__ is seeded:
            del engine.__hash__
