"""A plan as a few lines of matrix notation, such as `h1 = relu(W1 @ x + b1)`."""

from collections import Counter

from ..support.spelling import spell
from ..support.tables import Array
from .groups import LOOKUP, MATRIX
from .layout import ArrayStep, Layout, Operand, Source, as_span

LONGEST_FORMULA = 60


class Notation:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.names = {source: source.name for source in layout.sources}
        self.unwritten: set[Source] = set()  # its formula may still go inside the next one's
        operands = [layout.output, *(x for step in layout.steps for x in step.operands)]
        self.readers = Counter(piece.source for x in operands for piece in x.pieces)
        self.given: dict[bytes, str] = {}
        self.counts: Counter[str] = Counter()
        self.lines: list[str] = []
        self.shapes: list[str] = []

    def fresh(self, letter: str) -> str:
        self.counts[letter] += 1
        return f"{letter}{self.counts[letter]}"

    def written(self, source: Source) -> str:
        if source in self.unwritten:
            self.unwritten.remove(source)
            formula, self.names[source] = self.names[source], self.fresh("h")
            self.lines.append(f"{self.names[source]} = {formula}")
        return self.names[source]

    def name(
        self, operand: Operand, letter: str = "p", shape: str = "", inline: bool = True
    ) -> str:
        if not operand.pieces:
            assert operand.constants is not None
            is_one_number = len(set(operand.constants.tolist())) == 1
            return f"{operand.constants[0]:g}" if is_one_number else self.fresh("c")
        if len(operand.pieces) > 1:
            parts = (f"{self.written(x.source)}[{part_of(x.rows)}]" for x in operand.pieces)
            return f"[{', '.join(parts)}]"
        source, rows = operand.pieces[0].source, operand.pieces[0].rows
        if source is self.layout.theta:
            if rows.tobytes() not in self.given:
                self.given[rows.tobytes()] = self.fresh(letter)
                self.shapes.append(f"{self.given[rows.tobytes()]}: {shape or operand.size}")
            return self.given[rows.tobytes()]
        inside = rows[rows < source.size]  # the rest are constants, such as a first state of 0
        if len(inside) < len(rows) or operand.constants is not None:
            return f"[{self.written(source)}[{part_of(inside)}], {self.fresh('c')}]"
        if sorted(rows.tolist()) != list(range(source.size)):  # their order is our own affair
            return f"{self.written(source)}[{part_of(rows)}]"
        is_short = len(self.names[source]) < LONGEST_FORMULA
        return (
            self.names[source]
            if inline and is_short and self.readers[source] == 1
            else self.written(source)
        )

    def formula(self, step: ArrayStep) -> str:
        if step.op == MATRIX:
            w, x = step.operands
            inputs = x.bias_free
            weights = self.name(w, "W", f"{w.shape[0]}×{w.shape[1] - bool(inputs)}", inline=False)
            product = f"{weights} @ {self.name(inputs or x, inline=False)}"
            return f"{product} + {bias_of(weights)}" if inputs else product
        if step.op == LOOKUP:
            table, index = step.operands
            shape = "{}×{}".format(*table.shape)
            return f"{self.name(table, 'E', shape, inline=False)} @ onehot({self.name(index)})"
        parts = [self.name(x) for x in step.operands]
        # Nothing binds looser than a sum, so its terms need no brackets.
        return " + ".join(parts) if step.op.name == "+" else spell(step.op.name, parts)


def part_of(rows: Array) -> str:
    if len(rows) == 1:
        return str(rows[0])
    span = as_span(rows) if len(rows) else None
    return f"{span.start}:{span.stop}" if isinstance(span, slice) else "…"


def bias_of(weights: str) -> str:
    return f"b{weights[1:]}" if weights.startswith("W") else f"bias({weights})"


def describe(layout: Layout) -> str:
    notation = Notation(layout)
    for step in layout.steps:
        notation.names[step.result] = notation.formula(step)
        notation.unwritten.add(step.result)
    result = notation.name(layout.output)
    has_target = any(table.name == "y" for table in layout.tables)
    lines = [*notation.lines, f"{'loss' if has_target else 'output'} = {result}"]
    return "\n".join([*lines, f"# {', '.join(notation.shapes)}"] if notation.shapes else lines)
