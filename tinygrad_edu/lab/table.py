"""The table that the lab learns: one or two inputs and a target, in the form that a link holds."""

import csv
import io
import math
import unicodedata
from typing import Any, NamedTuple

from ..viz.style import SERIES
from .cells import checked_text, rows_of
from .settings import MOST_ROWS

MOST_CLASSES, LARGEST = len(SERIES), 1e100


class Table(NamedTuple):
    names: list[str]  # of the inputs, and then of the target
    points: list[list[float]]
    targets: list[Any]  # numbers, or the names of classes


def checked(table: Table, target: str) -> Table:
    name, kinds = table.names[-1], len(set(table.targets))
    is_text = any(isinstance(label, str) for label in table.targets[:1])
    if kinds < 2:
        case = "; letter case does not count" if is_text else ""
        raise ValueError(f"{name:.40} needs at least two different values to predict{case}")
    if target == "classes" and kinds > MOST_CLASSES:
        why = f". A cell such as {table.targets[0]!r:.30} is not a plain number" if is_text else ""
        raise ValueError(f"{name:.40} has {kinds:,} classes; the limit is {MOST_CLASSES}{why}")
    return table


def one_spelling(labels: list[str]) -> list[str]:
    """Cat and cat are one class."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(folded(label), label) for label in labels]


def folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def classes_in(table: Table) -> list[Any]:
    return sorted(set(table.targets), key=lambda x: x.casefold() if isinstance(x, str) else x)


def name_of(label: Any) -> str:
    return label if isinstance(label, str) else repr(label).removesuffix(".0")


def tidy(table: Table) -> str:
    """Tabs, a header, and decimal points."""
    rows = (map(name_of, [*x, y]) for x, y in zip(table.points, table.targets, strict=True))
    writer = csv.writer(text := io.StringIO(), "excel-tab", lineterminator="\n")
    writer.writerows([table.names, *rows])
    return text.getvalue()


def read_tidy(text: str, target: str) -> Table:
    if not text.strip():
        raise ValueError("there is no table yet; paste one, or drop its file on the page")
    header, *rows = rows_of(checked_text(text), "\t")
    if len(rows) > MOST_ROWS:
        raise ValueError(f"the table has over {MOST_ROWS:,} rows, which is the limit")
    if header.reach not in (2, 3):
        raise ValueError(f"table: expected two or three columns, got {header.reach}")
    *inputs, last = range(header.reach)
    labels: list[Any] = [row.at(last) for row in rows]
    has_text = target == "classes" and not all(map(is_number, labels))
    for row in rows:
        cells = [row.at(i) for i in (inputs if has_text else [*inputs, last])]
        if row.reach != header.reach or not all(map(is_number, cells)):
            raise ValueError(f"table: line {row.line} is not a whole row of numbers")
    labels = one_spelling(labels) if has_text else [*map(float, labels)]
    points = [[float(row.at(i)) for i in inputs] for row in rows]
    return checked(Table(header.cells[: header.reach], points, labels), target)


def is_number(cell: str) -> bool:
    try:
        return math.isfinite(number := float(cell)) and abs(number) <= LARGEST
    except ValueError:
        return False
