"""Small random programs over Values. Each prints as Python that can be pasted and run."""

import inspect
import random
from annotationlib import Format
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import ops as functions
from ..engine import Value
from ..graph.rules import METHODS, halves
from ..support.spelling import spell

LARGEST = 1e100  # squares of intermediates stay finite
VECTORS = {"dot": 2, "logsumexp": 1}  # how many lists each takes
OPS = [*METHODS, "**2", "**3", "**-1", "**0.5", *VECTORS, "maximum"]
BINARY = "+", "-", "*", "/", "**", "maximum"

Argument = int | float  # an int is an earlier variable's position; a float is a constant
Pick = Callable[[int], int]  # pick(n) is one of 0 ... n-1, and 0 is the simplest choice


class Instruction(NamedTuple):
    op: Any  # the name of a built-in op, or a @primitive
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, repr=False)
class Program:
    """Inputs, then steps that may use any earlier variable. The last one is the output.

    It is a function too: `gradcheck(program, program.inputs)`.

    >>> program = random_program(0)
    >>> type(program(*map(Value, program.inputs))).__name__
    'Value'
    """

    inputs: tuple[float, ...]
    steps: tuple[Instruction, ...]

    @property
    def names(self) -> list[str]:
        inputs = "xyz" if len(self.inputs) <= 3 else [f"x{i}" for i in range(len(self.inputs))]
        return [*inputs[: len(self.inputs)], *(f"v{i + 1}" for i in range(len(self.steps)))]

    def variables(self, *inputs: Any) -> list[Any]:
        """Every variable, computed from these inputs by whatever engine they belong to."""
        found = list(inputs)
        for op, arguments in self.steps:
            found.append(apply(op, [found[a] if isinstance(a, int) else a for a in arguments]))
        return found

    def __call__(self, *inputs: Any) -> Any:
        return self.variables(*inputs)[-1]

    def lines(self) -> list[str]:
        names = self.names
        formulas = [f"Value({x!r})" for x in self.inputs] + [
            source(op, [names[a] if isinstance(a, int) else repr(a) for a in arguments])
            for op, arguments in self.steps
        ]
        lines = [f"{name} = {formula}" for name, formula in zip(names, formulas, strict=True)]
        return [*lines, f"{names[-1]}.backward()"]

    def __repr__(self) -> str:
        used = sorted({op for op, _ in self.steps if op in functions.__all__})
        grads = ", ".join(f"{name}.grad" for name in self.names[: len(self.inputs)])
        imports = f"from tinygrad_edu import {', '.join(['Value', *used])}"
        return "\n".join([imports, *self.lines(), f"print({grads})"])

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(f"\n{self!r}\n")  # Hypothesis would otherwise print the fields

    def pruned(self) -> Program:
        """The same program without the variables that its output does not use."""
        count = len(self.inputs)
        used = {count + len(self.steps) - 1}
        for position, step in reversed(list(enumerate(self.steps, count))):
            if position in used:
                used.update(a for a in step.arguments if isinstance(a, int))
        moved = {old: new for new, old in enumerate(sorted(used))}
        steps = [renumbered(s, moved) for i, s in enumerate(self.steps, count) if i in used]
        return Program(tuple(x for i, x in enumerate(self.inputs) if i in used), tuple(steps))

    def smaller(self) -> Iterator[Program]:
        """Programs with fewer steps: one that stops early, or skips a step."""
        for end in range(1, len(self.steps)):
            yield Program(self.inputs, self.steps[:end]).pruned()
        for position in range(len(self.inputs), len(self.inputs) + len(self.steps) - 1):
            for earlier in range(position):
                steps = tuple(renumbered(step, {position: earlier}) for step in self.steps)
                shorter = Program(self.inputs, steps).pruned()
                if len(shorter.steps) < len(self.steps):
                    yield shorter


def renumbered(step: Instruction, moved: dict[int, int]) -> Instruction:
    return Instruction(
        step.op, tuple(moved.get(a, a) if isinstance(a, int) else a for a in step.arguments)
    )


def source(op: Any, operands: Sequence[str]) -> str:
    """The Python for one step."""
    if callable(op):
        if getattr(op, "is_method", False):
            return f"{operands[0]}.{op.__name__}({', '.join(operands[1:])})"
        return spell(op.__name__, operands)
    if op in VECTORS:
        vectors = halves(operands) if VECTORS[op] == 2 else [operands]
        return spell(op, [f"[{', '.join(vector)}]" for vector in vectors])
    if METHODS.get(op) == op:
        return f"{operands[0]}.{op}()"
    return spell(op, operands)


COMPILED: dict[tuple[Any, int], Callable[..., Any]] = {}


def apply(op: Any, operands: Sequence[Any]) -> Any:
    """Run one step. It goes through `source`, so what runs is what a report prints."""
    if callable(op):
        return op(*operands)
    if (op, len(operands)) not in COMPILED:
        names = [f"a{i}" for i in range(len(operands))]
        function = f"lambda {', '.join(names)}: {source(op, names)}"
        COMPILED[op, len(operands)] = eval(function, dict(vars(functions)))
    return COMPILED[op, len(operands)](*operands)


def arity(op: Any, length: int = 2) -> int:
    """How many operands the op takes, if each of its vectors has this length."""
    if callable(op):
        return len(inspect.signature(op, annotation_format=Format.STRING).parameters)
    return VECTORS[op] * length if op in VECTORS else 2 if op in BINARY else 1


def build_program(
    pick: Pick,
    number: Callable[[], float],
    ops: Sequence[Any] | None = None,
    max_steps: int = 12,
    constants: bool = True,
) -> Program:
    """Grow a program step by step, leaving out any step that would raise or overflow."""
    choices = list(OPS) if ops is None else list(ops)
    unknown = [op for op in choices if not callable(op) and op not in OPS]
    if unknown or not choices:
        raise ValueError(f"ops: expected primitives or names among {OPS}, got {unknown}")
    inputs = tuple(number() for _ in range(1 + pick(3)))
    values, steps = [Value(x) for x in inputs], []
    for _ in range(1 + pick(max_steps)):
        op = choices[pick(len(choices))]
        count = arity(op, 1 + pick(3))
        # One operand is the latest variable, so that steps chain; the others share earlier ones.
        arguments: list[Argument] = [
            number() if constants and pick(4) == 3 else pick(len(values)) for _ in range(count - 1)
        ]
        latest = len(values) - 1 if pick(4) < 3 else pick(len(values))
        arguments.insert(pick(count), latest)
        try:
            result = apply(op, [values[a] if isinstance(a, int) else a for a in arguments])
        except ArithmeticError, ValueError:
            continue
        if abs(result.data) < LARGEST:
            values.append(result)
            steps.append(Instruction(op, tuple(arguments)))
    return Program(inputs, tuple(steps)).pruned()


def random_program(seed: int | random.Random, **options: Any) -> Program:
    """A seeded program, with no need of Hypothesis. Options: `ops`, `max_steps`, `constants`.

    >>> random_program(3, ops=["+", "tanh"]) == random_program(3, ops=["+", "tanh"])
    True
    """
    rng = seed if isinstance(seed, random.Random) else random.Random(seed)
    return build_program(rng.randrange, lambda: round(rng.uniform(-3, 3), 2), **options)
