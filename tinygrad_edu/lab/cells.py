"""The text of a table, as people save it, made into rows and named columns."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from .numerals import readings, split_unit
from .settings import MOST_ROWS

LONGEST_TEXT, MOST_COLUMNS = 2_000_000, 200
MISSING = {"", "-", "?", ".", "na", "n/a", "#n/a", "nan", "null"}
NO_HEADER = 0  # in place of the header's line number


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

    def at(self, i: int) -> str:
        return self.cells[i] if i < len(self.cells) else ""


class Sheet:
    """`header` is the line with the names, or None to look for it. `left_out` are lines too."""

    def __init__(self, text: str, header: int | None = None, left_out: Collection[int] = ()):
        text = checked_text(text)
        self.delimiter = delimiter_of(text)
        self.all_rows = rows = list(islice(rows_of(text, self.delimiter), MOST_ROWS + 100))
        if len(rows) < 2:
            raise ValueError("the table needs at least two rows")
        if max(row.reach for row in rows) > MOST_COLUMNS:
            raise ValueError(f"the table has over {MOST_COLUMNS} columns, which is the limit")
        self.width = self.usual_width = usual([row.reach for row in rows[len(rows) // 2 :]])
        self.numeric = [i for i in range(self.width) if has_numbers(rows[1:][-100:], i)]
        if self.width < 2 or not self.numeric:
            raise ValueError(
                "expected a column of numbers and a column to predict, "
                "with commas, semicolons, tabs or spaces between them"
            )
        # A comment starts with #, and is not as wide as the table. So "# of rooms" can be a name.
        rows = [x for x in rows if not x.cells[0].startswith("# ") or x.reach >= self.width]
        self.header = self.likely_header(rows) if header is None else row_at(rows, header)
        below = [row for row in rows if not self.header or row.line > self.header.line]
        # Titles and units come before the first row that has a number.
        first = next((i for i, row in enumerate(below) if self.has_a_number(row)), len(below))
        self.rows = [row for row in below[first:] if row.line not in left_out]
        if len(self.rows) > MOST_ROWS:
            raise ValueError(f"the table has over {MOST_ROWS:,} rows, which is the limit")
        self.name_columns()

    def has_a_number(self, row: TextRow) -> bool:
        return any(readings(row.at(i)) for i in self.numeric)

    def likely_header(self, rows: list[TextRow]) -> TextRow | None:
        """The fullest of the lines above the first whose numbers are all numbers."""
        above = []
        for row in rows:
            cells = [row.at(i) for i in self.numeric if row.at(i).casefold() not in MISSING]
            if cells and all(map(readings, cells)):
                break
            above.append(row)
        header = max(above, key=lambda row: row.filled, default=None)
        return header if header and header.filled > 1 else None

    def name_columns(self) -> None:
        header = self.header
        has_row_names = len({row.cells[0] for row in self.rows}) == len(self.rows)
        if header and header.reach == self.width - 1 and self.delimiter in " \t" and has_row_names:
            header = self.header = TextRow(header.line, ["", *header.cells])  # as R writes it
        lengths = [len(row.cells) for row in self.rows] or [0]
        self.width = max(self.width, header.reach if header else usual(lengths))
        more = range(self.usual_width, self.width)
        self.numeric += [i for i in more if has_numbers(self.rows, i)]
        self.names = [(header and header.at(i)) or f"column {i + 1}" for i in range(self.width)]

    @property
    def is_header_plain(self) -> bool:
        """Whether it names every column that has numbers, and no name starts as a number does."""
        header = self.header
        if not header or header.reach < self.usual_width:
            return False
        return not any(re.match(r"\W{0,2}\d", header.at(i)) for i in self.numeric)

    def misfit(self) -> tuple[int, str] | None:
        """The first line with too few cells or too many, and a sentence about it."""
        least = self.usual_width
        for row in [self.header, *self.rows] if self.header else self.rows:
            if len(row.cells) < least or row.reach > self.width:
                may_be_split = self.delimiter == "," and (row is self.header or row.reach > least)
                hint = "; if numbers have commas in them, use semicolons" if may_be_split else ""
                count = f"line {row.line} has {row.reach} cell(s)"
                return row.line, f"{count}, but most lines have {least}{hint}"
        return None

    def column(self, i: int) -> list[str]:
        """Its cells, with "" for those that are missing."""
        missing = MISSING if i in self.numeric else MISSING - {"-"}  # it may be a label
        return ["" if row.at(i).casefold() in missing else row.at(i) for row in self.rows]

    def unit(self, i: int) -> str:
        """The unit that most of the column's numbers carry, such as $ or %."""
        units = [split_unit(cell)[1] for cell in self.column(i) if readings(cell)]
        return Counter(units).most_common(1)[0][0] if units else ""


def checked_text(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"the table has over {LONGEST_TEXT:,} characters, which is the limit")
    if "\0" in text or "\ufffd" in text:
        raise ValueError("this is not UTF-8 text; in a spreadsheet, save it as “CSV UTF-8”")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def row_at(rows: list[TextRow], line: int) -> TextRow | None:
    return next((row for row in rows if row.line == line), None)


def rows_of(text: str, delimiter: str, strict: bool = True) -> Iterator[TextRow]:
    """Those that are not empty."""
    lines = (line.strip() if delimiter == " " else line for line in io.StringIO(text, newline=None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            row = TextRow(line, [" ".join(cell.split()) for cell in cells])
            if row.filled:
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

    def fits_first_line(delimiter: str) -> bool:
        first = next(rows_of(text[:100_000], delimiter, strict=False), None)
        return first is not None and first.reach == usual([x.reach for x in sample(delimiter)])

    for delimiter in "\t;|":
        if (rows := sample(delimiter)) and usual([row.filled for row in rows]) > 1:
            return delimiter
    # Either of these may also stand inside a cell.
    return max(", ", key=lambda x: (share_of_numbers(x), fits_first_line(x)))


def has_numbers(rows: list[TextRow], i: int) -> bool:
    cells = [cell for row in rows if (cell := row.at(i)).casefold() not in MISSING]
    return 2 * sum(bool(readings(cell)) for cell in cells) >= len(cells) > 0


def usual(counts: list[int]) -> int:
    return Counter(counts).most_common(1)[0][0]
