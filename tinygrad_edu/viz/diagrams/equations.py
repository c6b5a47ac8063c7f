"""A matrix equation with its numbers, and its forms as text and as a Graphviz table."""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from ..style import number

MOST_ROWS, MOST_COLUMNS = 10, 6  # of a matrix that shows its numbers
MOST_CELLS, LONGEST_SIDE = 32, 220  # of a heat map on a slide; the side is in points
ABOVE, BELOW, NOT_FINITE = (230, 140, 0), (0, 114, 178), "#ff00ff"


@dataclass(frozen=True, eq=False)
class Matrix:
    """`axes` says what its rows and columns count: neurons i, inputs j or examples k."""

    name: str
    axes: str  # a single letter for a column vector
    sizes: Mapping[str, int]
    numbers: Sequence[float | None]  # row by row, with the axes in alphabetical order

    @property
    def T(self) -> Matrix:
        return replace(self, name=f"{self.name}ᵀ", axes=self.axes[::-1])

    @property
    def shape(self) -> tuple[int, int]:
        height = self.sizes[self.axes[0]]
        return height, len(self.numbers) // height

    @property
    def heading(self) -> str:
        return "{} ({}×{})".format(self.name, *self.shape)

    @property
    def is_small(self) -> bool:
        return self.shape[0] <= MOST_ROWS and self.shape[1] <= MOST_COLUMNS

    @property
    def rows(self) -> list[Sequence[float | None]]:
        height, width = self.shape
        if self.axes[0] > self.axes[-1]:
            return [self.numbers[row::height] for row in range(height)]
        return [self.numbers[row * width : (row + 1) * width] for row in range(height)]

    @property
    def largest(self) -> float:
        return max((abs(x) for x in self.numbers if x and math.isfinite(x)), default=0.0)


@dataclass(frozen=True)
class Equation:
    formula: str
    text: str
    result: Matrix
    terms: list[list[Matrix]]  # the right-hand side is a sum of products
    edges: str  # the scalar edges that it is made of: "weights", "bias" or "activation"
    sign: str = "·"  # between factors
    function: str = ""  # that is applied to the right-hand side
    shares: list[Matrix] = field(default_factory=list)  # shown in the place of `terms`

    @property
    def parts(self) -> list[Matrix | str]:
        """The matrices and the signs between them, from left to right."""
        right: list[Matrix | str] = []
        for factors in [[share] for share in self.shares] or self.terms:
            for position, factor in enumerate(factors):
                right += [self.sign if position else "+", factor]
            if len(factors) == 1 and len(factors[0].numbers) > len(self.result.numbers):
                right.insert(-1, "Σₖ")
        opening, closing = ([f"{self.function}("], [")"]) if self.function else ([], [])
        return [self.result, "=", *opening, *right[1:], *closing]


def cell(x: float | None) -> str:
    return "·" if x is None else number(x)


def as_text(equation: Equation) -> list[str]:
    """The matrices side by side. A large one gives only its shape and the size of its numbers."""
    columns = []
    for part in equation.parts:
        if isinstance(part, str):
            lines = ["", part]
        elif part.is_small:
            width = max(len(cell(x)) for x in part.numbers)
            rows = ["  ".join(cell(x).rjust(width) for x in row) for row in part.rows]
            lines = [part.heading, *(f"[{row}]" for row in rows)]
        else:
            is_finite = all(x is None or math.isfinite(x) for x in part.numbers)
            lines = [part.heading, f"[up to ±{part.largest:.3g}]" if is_finite else "[not finite]"]
        columns.append(lines)
    widths = [max(map(len, lines)) for lines in columns]
    rows_of_text = zip_longest(*columns, fillvalue="")
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows_of_text]


def as_table(equation: Equation) -> str:
    """For an HTML label in Graphviz."""
    headings, cells = [], []
    for part in equation.parts:
        if isinstance(part, str):
            headings.append("<td></td>")
            cells.append(f"<td>{html.escape(part)}</td>")
        else:
            scale = "" if part.is_small else f"<br/>up to ±{part.largest:.3g}"
            headings.append(f'<td valign="bottom">{html.escape(part.heading)}{scale}</td>')
            cells.append(f"<td>{numbers_table(part) if part.is_small else heat_map(part)}</td>")
    return f'<table border="0"><tr>{"".join(headings)}</tr>\n<tr>{"".join(cells)}</tr></table>'


def width_of_table(equation: Equation) -> int:
    """No less than `as_table` takes, in points."""
    return sum(
        34 if isinstance(part, str) else max(10 * len(part.heading), size_of(part)[0], 110) + 12
        for part in equation.parts
    )


def grid_of(matrix: Matrix) -> tuple[tuple[int, int], tuple[int, int]]:
    """On a slide: its columns and a cell's width, and then its rows and a cell's height."""
    height, width = matrix.shape
    if matrix.is_small:
        return (width, 8 * max(len(cell(x)) for x in matrix.numbers) + 16), (height, 24)
    unit = min(16, LONGEST_SIDE / max(matrix.sizes.values()))

    def side(entries: int) -> tuple[int, int]:
        cells = math.ceil(entries / math.ceil(entries / MOST_CELLS))
        return cells, max(round(entries * unit / cells), 24 // cells, 4)

    return side(width), side(height)


def size_of(matrix: Matrix) -> tuple[int, int]:
    across, down = grid_of(matrix)
    return math.prod(across) + 4, math.prod(down) + 4


def table_of(matrix: Matrix, rows: list[list[str]], look: str) -> str:
    """Each cell is what follows "<td". Sizes are fixed, or Graphviz would stretch the table."""
    (_, width), (_, height) = grid_of(matrix)
    lines = (
        "".join(f'<td width="{width}" height="{height}" {x}</td>' for x in row) for row in rows
    )
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    size = 'fixedsize="true" width="{}" height="{}"'.format(*size_of(matrix))
    return f'<table {size} cellborder="0" cellspacing="0" cellpadding="0" {look}>{body}</table>'


def numbers_table(matrix: Matrix) -> str:
    rows = [[f">{cell(x)}" for x in row] for row in matrix.rows]
    return table_of(matrix, rows, 'border="1" style="rounded" color="#777777"')


def heat_map(matrix: Matrix) -> str:
    """Where it has more entries than cells, a cell shows the largest of those that it covers."""
    rows, largest = matrix.rows, matrix.largest
    down, across = (math.ceil(size / MOST_CELLS) for size in matrix.shape)
    lines = []
    for top in range(0, len(rows), down):
        cells = []
        for left in range(0, len(rows[0]), across):
            covered = [
                x or 0.0 for row in rows[top : top + down] for x in row[left : left + across]
            ]
            strongest = max(covered, key=lambda x: math.inf if math.isnan(x) else abs(x))
            cells.append(f'bgcolor="{colour(strongest, largest)}">')
        lines.append(cells)
    return table_of(matrix, lines, 'border="1"')


def colour(x: float, largest: float) -> str:
    if not math.isfinite(x):
        return NOT_FINITE
    strength = abs(x) / (largest or 1.0)
    channels = (round(255 + (full - 255) * strength) for full in (ABOVE if x > 0 else BELOW))
    return "#" + "".join(f"{channel:02x}" for channel in channels)
