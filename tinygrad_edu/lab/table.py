"""Choosing what to learn from a table: one or two inputs, and a column to predict."""

from __future__ import annotations

import csv
import io
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..viz.style import SERIES, counted, printable
from .cells import Sheet, readings

MOST_CLASSES = len(SERIES)
SUMMARIES = {"total", "totals", "sum", "mean", "average"}


class Table(NamedTuple):
    names: list[str]  # of the inputs, and then of the target
    points: list[list[float]]
    targets: list[Any]  # numbers, or the names of classes
    left_out: list[int]  # lines with a missing cell


def describe(text: str, chosen: Sequence[int] | None, target: str) -> dict[str, Any]:
    """What the page's dialog shows. `chosen` are columns: the inputs, and last the target."""
    sheet = Sheet(text)
    chosen = chosen or usual_columns(sheet)
    is_known = all(type(i) is int and 0 <= i < sheet.width for i in chosen)
    if not is_known or len(chosen) not in (2, 3):
        raise ValueError(f"expected two or three of the table's {sheet.width} columns")
    target = target or ("numbers" if has_heights(sheet, chosen[-1]) else "classes")
    found = {
        "columns": [printable(name, 30) for name in sheet.names],
        "chosen": chosen,
        "target": target,
    }
    try:  # with the columns on show, the user can choose others
        check_ends(sheet, chosen[-1], target)
        table = select(sheet, chosen, target)
    except ValueError as error:
        return found | {"mistake": str(error)}
    return found | {"table": tidy(table), "summary": summary(table, target)}


def usual_columns(sheet: Sheet) -> list[int]:
    """The last column is the target, unless only an earlier one of text holds classes."""
    filled = [i for i in range(sheet.width) if any(sheet.column(i))]
    labels = [i for i in filled if i not in sheet.numeric and has_classes(sheet, i)]
    target = filled[-1]
    if not has_classes(sheet, target):
        target = (labels or sheet.numeric)[-1]
    inputs = [i for i in sheet.numeric if i != target]
    if not inputs:
        return [target, filled[0] if target == filled[-1] else filled[-1]]
    row_numbers = [[str(n + first) for n in range(len(sheet.rows))] for first in (0, 1)]
    if len(inputs) > 1 and sheet.column(inputs[0]) in row_numbers:
        del inputs[0]
    return [*inputs[:2], target]


def has_classes(sheet: Sheet, i: int) -> bool:
    cells = [folded(cell) for cell in sheet.column(i) if cell]
    kinds = set(cells)
    if i not in sheet.numeric or len(kinds) == 2:
        return 2 <= len(kinds) <= MOST_CLASSES and (len(kinds) < len(cells) or len(kinds) == 2)
    is_whole = all(number is None or number.is_integer() for number in sheet.numbers(i))
    return is_whole and len(kinds) <= min(MOST_CLASSES, len(cells) / 2)


def has_heights(sheet: Sheet, i: int) -> bool:
    return i in sheet.numeric and not has_classes(sheet, i)


def check_ends(sheet: Sheet, column: int, target: str) -> None:
    """A header or a row of totals must not be learnt as if it were data."""
    first, last, labels = sheet.rows[0], sheet.rows[-1], sheet.column(column)
    has_repeats = target == "classes" and len(labels) > 2 * len(set(labels))
    is_unique = has_repeats and labels[0] and labels.count(labels[0]) == 1
    is_numbering = first.cells == [*map(str, range(len(first.cells)))]  # as pandas names columns
    has_fractions = all("." in cell for cell in sheet.column(0)[1:])
    if not sheet.header and (is_unique or (is_numbering and has_fractions)):
        raise ValueError(f"line {first.line} may be data or a header; give the columns names")
    if sheet.header and sheet.names[column] in labels:
        raise ValueError(f"line {sheet.header.line} has a label as data does, but no number")
    for i, cell in enumerate(last.cells):
        if cell.casefold().rstrip(":") in SUMMARIES and sheet.column(i).count(cell) == 1:
            raise ValueError(f"line {last.line} holds a {cell!r} and is not data; remove it")


def select(sheet: Sheet, chosen: Sequence[int], target: str) -> Table:
    *inputs, last = chosen
    if len(set(chosen)) < len(chosen):
        raise ValueError("choose each column once")
    columns: list[Any] = [sheet.numbers(i) for i in inputs]
    columns.append(labels_in(sheet, last) if target == "classes" else sheet.numbers(last))
    rows = list(zip(*columns, strict=True))
    whole = [row for row in rows if None not in row]
    left_out = [row.line for row, cells in zip(sheet.rows, rows, strict=True) if None in cells]
    targets, name = [row[-1] for row in whole], sheet.names[last]
    if len(set(targets)) < 2:
        raise ValueError(f"{name:.40} needs at least two different values to predict")
    if target == "classes" and len(set(targets)) > MOST_CLASSES:
        raise ValueError(
            f"{name:.40} has {len(set(targets)):,} classes; the limit is {MOST_CLASSES}"
        )
    return Table(
        [sheet.names[i] for i in chosen], [[*row[:-1]] for row in whole], targets, left_out
    )


def labels_in(sheet: Sheet, i: int) -> list[Any]:
    """Cat and cat are one class, as 1 and 1.0 are."""
    if i in sheet.numeric and all(map(readings, filter(None, sheet.column(i)))):
        return list(sheet.numbers(i))
    spellings: dict[str, str] = {}
    return [spellings.setdefault(folded(cell), cell) or None for cell in sheet.column(i)]


def folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def classes_in(table: Table) -> list[Any]:
    return sorted(set(table.targets), key=lambda x: x.casefold() if isinstance(x, str) else x)


def name_of(label: Any) -> str:
    return label if isinstance(label, str) else repr(label).removesuffix(".0")


def tidy(table: Table) -> str:
    """Only the chosen columns, since this text goes into the link."""
    rows = (map(name_of, [*x, y]) for x, y in zip(table.points, table.targets, strict=True))
    names = [name.lstrip("# ") or "number" for name in table.names]
    csv.writer(text := io.StringIO(), "excel-tab", lineterminator="\n").writerows([names, *rows])
    return text.getvalue()


def read_tidy(text: str, target: str) -> Table:
    if not text:
        raise ValueError("there is no table yet; paste one, or drop its file on the page")
    sheet = Sheet(text, is_tidy=True)
    if sheet.width > 3:
        raise ValueError(f"table: expected two or three columns, got {sheet.width}")
    return select(sheet, range(sheet.width), target)


def summary(table: Table, target: str) -> str:
    if target == "classes":
        names = [printable(name_of(label), 20) for label in classes_in(table)]
        holds = f"{len(names)} classes: {', '.join(names)}"
    else:
        holds = f"numbers from {min(table.targets):g} to {max(table.targets):g}"
    text = f"{counted(len(table.points), 'row')}, with {holds}."
    if lines := table.left_out:
        where = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
        text += f" Left out for a missing cell: {counted(len(lines), 'row')}, at line {where}."
    return text
