"""The text of a table, as people save it, made into named columns."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .settings import MOST_ROWS

LONGEST_TEXT, MOST_COLUMNS, LARGEST = 2_000_000, 200, 1e100
MISSING = {"", "-", "?", ".", "na", "n/a", "#n/a", "nan", "null"}
# For each decimal mark, a number written with it. The other mark, or a space, may part thousands.
WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class TextRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def reach(self) -> int:
        """Its length, less any empty cells at the end."""
        return max((i for i, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Sheet:
    def __init__(self, text: str, is_tidy: bool = False) -> None:
        """A tidy table is one that the lab wrote: it has tabs, and a header."""
        if len(text) > LONGEST_TEXT:
            raise ValueError(f"the table has over {LONGEST_TEXT:,} characters, which is the limit")
        if "\0" in text or "\ufffd" in text:
            raise ValueError("this is not UTF-8 text; in a spreadsheet, save it as “CSV UTF-8”")
        text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
        self.delimiter = "\t" if is_tidy else delimiter_of(text)
        rows = list(islice(rows_of(text, self.delimiter), MOST_ROWS + 100))
        if len(rows) < 2:
            raise ValueError("the table needs at least two rows")
        self.width = usual([row.reach for row in rows[len(rows) // 2 :]])
        if max(row.reach for row in rows) > MOST_COLUMNS:
            raise ValueError(f"the table has over {MOST_COLUMNS} columns, which is the limit")
        self.numeric = [i for i in range(self.width) if has_numbers(rows[-100:], i)]
        if self.width < 2 or not self.numeric:
            raise ValueError(
                "expected a column of plain numbers and a column to predict, "
                "with commas, semicolons, tabs or spaces between them"
            )
        start = 1 if is_tidy else next(i for i, row in enumerate(rows) if self.is_data(row))
        self.rows = rows[start:]
        if len(self.rows) > MOST_ROWS:
            raise ValueError(f"the table has over {MOST_ROWS:,} rows, which is the limit")
        self.header = self.header_in(rows[:start])
        self.check_widths(self.header)
        self.names = [cell_at(self.header, i) or f"column {i + 1}" for i in range(self.width)]
        self.missing = set() if is_tidy else MISSING
        self.marks: set[str] | None = {"."} if is_tidy else None  # found when first needed

    def is_data(self, row: TextRow) -> bool:
        return any(readings(cell_at(row, i)) for i in self.numeric)

    def header_in(self, preamble: list[TextRow]) -> TextRow | None:
        """Of the lines above the numbers, the fullest. The others are titles or units."""
        header = max(preamble, key=lambda row: row.filled, default=None)
        if header is None or header.filled < 2:
            return None
        if header.reach == self.width - 1 and self.delimiter in " \t":  # R names no row names
            return TextRow(header.line, ["", *header.cells]) if self.has_row_names() else header
        return header

    def has_row_names(self) -> bool:
        return len({row.cells[0] for row in self.rows}) == len(self.rows)

    def check_widths(self, header: TextRow | None) -> None:
        least = self.width
        most = header.reach if header else usual([len(row.cells) for row in self.rows])
        self.width = max(least, most)
        for row in [header, *self.rows] if header else self.rows:
            if len(row.cells) < least or row.reach > self.width:
                may_be_split = self.delimiter == "," and (row is header or row.reach > least)
                hint = "; with decimal commas, use semicolons" if may_be_split else ""
                raise ValueError(
                    f"line {row.line} has {row.reach} cell(s), but most lines have {least}{hint}"
                )
        self.numeric += [i for i in range(least, self.width) if has_numbers(self.rows, i)]

    def column(self, i: int) -> list[str]:
        """Its cells, with "" for those that are missing."""
        cells = (cell_at(row, i) for row in self.rows)
        missing = self.missing if i in self.numeric else self.missing - {"-"}  # it may be a label
        return ["" if cell.casefold() in missing else cell for cell in cells]

    def numbers(self, i: int) -> list[float | None]:
        return [
            self.number(cell, f"line {row.line}, {self.names[i]:.40}") if cell else None
            for row, cell in zip(self.rows, self.column(i), strict=True)
        ]

    def number(self, cell: str, place: str) -> float:
        found = readings(cell)
        if not found:
            raise ValueError(f"{place}: {cell!r:.40} is not a number")
        if len(set(found.values())) > 1:
            if not (mark := self.decimal_mark(cell)):
                raise ValueError(
                    f"{place}: {cell!r} could be {found['.']:g} or {found[',']:g}; "
                    "write it with no thousands mark, or with another decimal"
                )
            found = {mark: found[mark]}
        if abs(number := found.popitem()[1]) > LARGEST:
            raise ValueError(f"{place}: {cell!r:.40} is past the limit of {LARGEST:g}")
        return number

    def decimal_mark(self, cell: str) -> str:
        """For a cell such as 1,234: the mark that the other cells show, or the customary one."""
        if self.marks is None:
            each = (readings(cell_at(row, i)) for row in self.rows for i in self.numeric)
            self.marks = {mark for found in each if len(found) == 1 for mark in found}
        customary = "," if self.delimiter == ";" else "."
        if len(self.marks) == 1:
            return min(self.marks)
        return customary if customary in cell and not self.marks else ""


def rows_of(text: str, delimiter: str, strict: bool = True) -> Iterator[TextRow]:
    """Those that are neither empty nor comments."""
    lines = (line.strip() if delimiter == " " else line for line in io.StringIO(text, newline=None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            row = TextRow(line, [" ".join(cell.split()) for cell in cells])
            if row.filled and not row.cells[0].startswith("# "):
                yield row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray quotation mark ({error})") from None


def delimiter_of(text: str) -> str:
    def sample(delimiter: str) -> list[TextRow]:
        rows = list(islice(rows_of(text[:100_000], delimiter, strict=False), 60))
        return rows[len(rows) // 2 :]  # past any titles

    def share_of_numbers(delimiter: str) -> float:
        cells = [cell for row in sample(delimiter) if row.filled > 1 for cell in row.cells]
        return sum(bool(readings(cell)) for cell in cells) / (len(cells) or 1)

    for delimiter in "\t;|":
        if (rows := sample(delimiter)) and usual([row.filled for row in rows]) > 1:
            return delimiter
    return max(", ", key=share_of_numbers)  # either may also stand inside a cell


def readings(cell: str) -> dict[str, float]:
    """The cell as a number, under each decimal mark that makes it one."""
    cell = cell.replace("−", "-")
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", cell).replace(",", "."))
        for mark, pattern in WRITTEN_WITH.items()
        if pattern.fullmatch(cell)
    }


def has_numbers(rows: list[TextRow], i: int) -> bool:
    cells = [cell for row in rows if (cell := cell_at(row, i)).casefold() not in MISSING]
    return 2 * sum(bool(readings(cell)) for cell in cells) >= len(cells) > 0


def cell_at(row: TextRow | None, i: int) -> str:
    return row.cells[i] if row and i < len(row.cells) else ""


def usual(counts: list[int]) -> int:
    return Counter(counts).most_common(1)[0][0]
