"""A plan as a few lines of matrix notation, such as `h1 = relu(W1 @ x + b1)`."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .. import ops
from ..graph.formulas import spell
from ..support.tables import Array
from .operands import Operand, Slice, Whole
from .steps import MatrixStep, Step

LONGEST_FORMULA = 60


def describe_plan(steps: list[Step], output: Operand, tables: int, constants: Array) -> str:
    names = ["θ", *["x", "y"][:tables], "c"]
    first_step = len(names)
    sizes: dict[int, int] = {}
    unwritten: set[int] = set()  # steps whose formula may still go inside the next one's
    given: dict[object, str] = {}
    counts: Counter[str] = Counter()
    lines, shapes = [], []

    def fresh(letter: str) -> str:
        counts[letter] += 1
        return f"{letter}{counts[letter]}"

    def write(source: int) -> str:
        if source in unwritten:
            unwritten.remove(source)
            formula, names[source] = names[source], fresh("h")
            lines.append(f"{names[source]} = {formula}")
        return names[source]

    def name(operand: Operand, letter: str, shape: str, inline: bool) -> str:
        rows: Any
        if isinstance(operand, Slice):
            sources, rows = [operand.source], operand.rows
            key: object = (rows.start, rows.stop, operand.size)
        else:
            sources, rows = [piece[0] for piece in operand.pieces], operand.pieces[0][2]
            key = operand.pieces[0][2].tobytes()
        if sources == [0]:
            if key not in given:
                given[key] = fresh(letter)
                shapes.append(f"{given[key]}: {shape}")
            return given[key]
        if sources == [first_step - 1]:
            distinct = set(constants[rows].ravel().tolist())
            return f"{distinct.pop():g}" if len(distinct) == 1 else fresh(letter.replace("p", "c"))
        if isinstance(operand, Whole) and inline and len(names[sources[0]]) < LONGEST_FORMULA:
            return names[sources[0]]
        if not isinstance(operand, Slice):
            parts = ", ".join(f"{write(source)}[…]" for source in sources)
            return f"[{parts}]" if len(sources) > 1 else parts
        if isinstance(operand, Whole) or sizes.get(operand.source) == operand.size:
            return write(operand.source)
        span = rows.start if operand.size == 1 else f"{rows.start}:{rows.stop}"
        return f"{write(operand.source)}[{span}{f':{rows.step}' if rows.step > 1 else ''}]"

    for step in steps:
        if isinstance(step, MatrixStep):
            w = name(step.operands[0], "W", f"{step.shape[0]}×{step.inputs}", inline=False)
            x = name(step.operands[1], "p", "", inline=False)
            formula = f"sum({x})" if w == "1" and step.shape[0] == 1 else f"{w} @ {x}"
            if step.has_bias:
                formula += f" + b{w[1:]}" if w.startswith("W") else " + c"
        else:
            parts = [name(x, "p", str(x.size), inline=True) for x in step.operands]
            is_sum = step.op is ops.add  # nothing binds looser, so its terms need no brackets
            formula = " + ".join(parts) if is_sum else spell(step.op, parts)
        sizes[len(names)] = step.size
        unwritten.add(len(names))
        names.append(formula)
    result = name(output, "p", str(output.size), inline=True)
    lines.append(f"{'loss' if tables == 2 else 'output'} = {result}")
    return "\n".join([*lines, f"# {', '.join(shapes)}"] if shapes else lines)
