"""A small network as SVG, with blanks inside its neurons. Edges run only between the columns."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

WIDTH, INPUT_WIDTH, GAP, ROW, LINE = 112, 76, 100, 150, 27


@dataclass
class Cell:
    title: str
    blanks: Mapping[str, str] = field(default_factory=dict)  # each with its answer, or ""
    weights: Sequence[str] = ()  # on the edges into it
    bias: str = ""
    left: float = 0
    middle: float = 0

    @property
    def width(self) -> int:
        return WIDTH if self.blanks else INPUT_WIDTH

    @property
    def height(self) -> int:
        return 32 + LINE * len(self.blanks) + 18 * bool(self.bias)


def network_svg(columns: list[list[Cell]]) -> str:
    height, left = ROW * max(map(len, columns)), 2.0
    for column, following in pairwise([*columns, []]):
        for i, cell in enumerate(column):
            cell.left, cell.middle = left, height / 2 + ROW * (i - (len(column) - 1) / 2)
        left += column[0].width + (GAP if following and following[0].weights else 30)
    lines, labels = [], []
    for sources, column in pairwise(columns):
        for cell in column:
            for j, source in enumerate(sources):
                # Each edge has a level stretch of its own at the neuron, for its weight to sit on.
                level = cell.middle + 26 * (j - (len(sources) - 1) / 2) * bool(cell.weights)
                bend = cell.left - (46 if cell.weights else 0)
                start = f"{source.left + source.width},{source.middle}"
                lines.append(f'<polyline points="{start} {bend},{level} {cell.left},{level}"/>')
                if cell.weights:
                    labels.append(text(cell.left - 3, level - 4, cell.weights[j], "weight"))
    shapes = "".join([*lines, *labels, *(box(cell) for column in columns for cell in column)])
    return f'<svg class="network" viewBox="0 0 {left - 28} {height}">{shapes}</svg>'


def box(cell: Cell) -> str:
    top, kind = cell.middle - cell.height / 2, "neuron" if cell.blanks else "given"
    parts = [
        f'<rect class="{kind}" x="{cell.left}" y="{top}" width="{cell.width}" '
        f'height="{cell.height}" rx="10"/>',
        text(cell.left + 8, top + 21, cell.title, "title"),
    ]
    if cell.bias:
        top += 18
        parts.append(text(cell.left + 8, top + 21, f"bias {cell.bias}", "bias"))
    for row, (name, answer) in enumerate(cell.blanks.items(), 1):
        y, start = top + 22 + LINE * row, cell.left + 24
        parts += [text(cell.left + 8, y, name, ""), text(start + 2, y - 2, answer, "answer")]
        parts.append(f'<path class="rule" d="M{start},{y + 2}h{WIDTH - 32}"/>')
    return "".join(parts)


def text(x: float, y: float, words: str, kind: str) -> str:
    return f'<text class="{kind}" x="{x}" y="{y}">{html.escape(words)}</text>' if words else ""
