"""What the dialog for a pasted table shows: the rows as they were read, and any doubt.

Where a table can be read in two ways we do not guess. A doubt is a question with a few answers,
each of which sets some of the user's `Choices`. The table can be used once none is left.
"""

from dataclasses import dataclass, field, fields
from typing import Any

from ..viz.style import counted, number, printable
from .cells import NO_HEADER, Sheet
from .numerals import MARKS, readings, split_unit
from .table import (
    LARGEST,
    MOST_CLASSES,
    Table,
    checked,
    classes_in,
    folded,
    name_of,
    one_spelling,
    tidy,
)
from .totals import LAST_ROWS, totals_in

FIRST_ROWS = 4  # that are shown


@dataclass
class Choices:
    """What the user has said. An empty one leaves it to us."""

    chosen: list[int] = field(default_factory=list)  # columns: the inputs, and last the target
    target: str = ""  # "classes" or "numbers"
    header: int | None = None  # its line
    decimal: str = ""
    left_out: list[int] = field(default_factory=list)  # lines
    kept: list[int] = field(default_factory=list)  # lines that we doubted, and that are data

    @classmethod
    def read(cls, given: dict[str, Any]) -> Choices:
        choices = cls(**{x.name: given[x.name] for x in fields(cls) if x.name in given})
        lists = choices.chosen, choices.left_out, choices.kept
        if not all(type(x) is list and all(type(i) is int for i in x) for x in lists):
            raise ValueError("chosen, left_out and kept must be lists of whole numbers")
        is_known = choices.target in ("", "classes", "numbers") and choices.decimal in ("", *MARKS)
        if not is_known or type(choices.header) not in (int, type(None)):
            raise ValueError("unknown target, decimal mark or header")
        return choices


class Doubt(ValueError):
    """`answers` are what each button says, and the choices that it makes."""

    def __init__(self, question: str, answers: dict[str, dict[str, Any]], line: int = 0) -> None:
        super().__init__(question)
        self.answers, self.line = answers, line


def describe(text: str, choices: Choices) -> dict[str, Any]:
    """The columns and the rows are there even with a mistake, so that the user can mend it."""
    reading = Reading(Sheet(text, choices.header, set(choices.left_out)), choices)
    found: dict[str, Any] = {}
    doubted_line = 0
    try:
        table, missing = reading.table()
        found = {"table": tidy(table), "summary": summary(table, reading.target, missing)}
    except Doubt as doubt:
        found, doubted_line = {"doubt": str(doubt), "answers": [*doubt.answers.items()]}, doubt.line
    except ValueError as error:
        found = {"mistake": str(error)}
    return found | reading.preview(doubted_line)


class Reading:
    def __init__(self, sheet: Sheet, choices: Choices) -> None:
        self.sheet, self.choices = sheet, choices
        self.decimal = choices.decimal or self.shown_decimal_mark()
        self.chosen = choices.chosen or self.usual_columns()
        if not all(0 <= i < sheet.width for i in self.chosen) or len(self.chosen) not in (2, 3):
            raise ValueError(f"expected two or three of the table's {sheet.width} columns")
        last = self.chosen[-1]
        has_heights = last in sheet.numeric and not self.has_classes(last)
        self.target = choices.target or ("numbers" if has_heights else "classes")

    # What we propose

    def shown_decimal_mark(self) -> str:
        """The one mark that cells such as 0.5 or 1,234.5 show. With none or both, it is ""."""
        each = (readings(row.at(i)) for row in self.sheet.rows for i in self.sheet.numeric)
        marks = {mark for found in each if len(found) == 1 for mark in found}
        return marks.pop() if len(marks) == 1 else ""

    def number(self, cell: str) -> float | None:
        """None if it is no number, or could be either of two."""
        found = readings(cell)
        if self.decimal:
            return found.get(self.decimal)
        return next(iter(found.values())) if len(set(found.values())) == 1 else None

    def has_classes(self, i: int) -> bool:
        cells = [folded(cell) for cell in self.sheet.column(i) if cell]
        kinds = set(cells)
        if i not in self.sheet.numeric or len(kinds) == 2:
            return 2 <= len(kinds) <= MOST_CLASSES and (len(kinds) < len(cells) or len(kinds) == 2)
        is_whole = all((self.number(cell) or 0.0).is_integer() for cell in kinds)
        is_few = len(kinds) <= min(MOST_CLASSES, len(cells) / 2)
        return is_whole and is_few and not self.sheet.unit(i)

    def filled_columns(self) -> list[int]:
        return [i for i in range(self.sheet.width) if any(self.sheet.column(i))] or [0, 1]

    def usual_columns(self) -> list[int]:
        """The first two columns of numbers, and the last column that can be predicted."""
        sheet, filled = self.sheet, self.filled_columns()
        labels = [i for i in filled if i not in sheet.numeric and self.has_classes(i)]
        target = filled[-1] if self.has_classes(filled[-1]) else (labels or sheet.numeric)[-1]
        inputs = [i for i in sheet.numeric if i != target]
        if not inputs:
            return [target, filled[0] if target == filled[-1] else filled[-1]]
        if len(inputs) > 1 and self.counts_rows(inputs[0]):
            del inputs[0]
        return [*inputs[:2], target]

    def counts_rows(self, i: int) -> bool:
        start = self.sheet.column(i)[:8]
        return start in [[str(n + first) for n in range(len(start))] for first in (0, 1)]

    # The table, or the first doubt about it

    def table(self) -> tuple[Table, list[int]]:
        """Also the lines that are left out for a missing cell."""
        sheet, (*inputs, last) = self.sheet, self.chosen
        self.check_header()
        if misfit := sheet.misfit():
            line, problem = misfit
            is_header = sheet.header and line == sheet.header.line
            raise ValueError(problem) if is_header else self.bad_line(line, problem)
        self.check_target()
        self.check_totals()
        columns: list[Any] = [*map(self.numbers, inputs)]
        cells = sheet.column(last)
        unit = sheet.unit(last)
        is_numeric = all(readings(x) and split_unit(x)[1] == unit for x in cells if x)
        is_text = self.target == "classes" and not is_numeric
        columns.append([x or None for x in one_spelling(cells)] if is_text else self.numbers(last))
        rows = list(zip(*columns, strict=True))
        whole = [row for row in rows if None not in row]
        missing = [row.line for row, found in zip(sheet.rows, rows, strict=True) if None in found]
        names = [sheet.names[i] for i in self.chosen]
        table = Table(names, [[*row[:-1]] for row in whole], [row[-1] for row in whole])
        return checked(table, self.target), missing

    def leaving_out(self, line: int) -> dict[str, dict[str, Any]]:
        return {f"Leave line {line} out": {"left_out": [*self.choices.left_out, line]}}

    def bad_line(self, line: int, problem: str) -> Doubt:
        return Doubt(f"{problem}. Mend it above, or leave it out.", self.leaving_out(line), line)

    def check_header(self) -> None:
        sheet = self.sheet
        least = sheet.usual_width - (sheet.delimiter != ",")
        is_split = sheet.header and sheet.header.reach < least  # `misfit` says why
        if (
            self.choices.header is None
            and not sheet.is_header_plain
            and sheet.rows
            and not is_split
        ):
            is_whole = sheet.header and sheet.header.reach >= sheet.usual_width
            line = sheet.header.line if sheet.header and is_whole else sheet.rows[0].line
            answers = {"They are names": {"header": line}, "It is data": {"header": NO_HEADER}}
            raise Doubt(f"Does line {line} hold the columns' names, or data?", answers, line)

    def check_target(self) -> None:
        if len(set(self.chosen)) < len(self.chosen):
            raise ValueError("choose each column once")
        if self.choices.chosen:
            return
        filled, (*inputs, target) = self.filled_columns(), self.chosen
        candidates = [filled[-1]] if filled[-1] in self.sheet.numeric else []
        if self.target == "numbers" and filled[0] in inputs and self.has_classes(filled[0]):
            candidates.append(filled[0])  # a label often comes first
        if target != filled[-1] or set(candidates) - {target}:
            answers = {}
            for i in dict.fromkeys([*candidates, target]):
                others = [x for x in self.chosen if x != i and x in self.sheet.numeric]
                if others:
                    name = printable(self.sheet.names[i], 30)
                    answers[f"Predict {name}"] = {"chosen": [*others[:2], i]}
            raise Doubt("Which column should be predicted? You may also choose it above.", answers)

    def check_totals(self) -> None:
        rows = self.sheet.rows
        columns = [[*map(self.rough_number, self.sheet.column(i))] for i in self.sheet.numeric]
        labels = ["".join(f"{x}," for x in row.cells if not readings(x)) for row in rows]
        doubts = list(totals_in(columns, labels))
        classes = self.sheet.column(self.chosen[-1]) if self.target == "classes" else []
        if len(classes) > 2 * len(set(classes)) and classes[-1] not in ("", *classes[:-1]):
            doubts.append((len(rows) - 1, "a class of its own"))
        for place, seen in doubts:
            if (line := rows[place].line) not in self.choices.kept:
                keep = {"It is data": {"kept": [*self.choices.kept, line]}}
                raise Doubt(f"Line {line} has {seen}.", self.leaving_out(line) | keep, line)

    def rough_number(self, cell: str) -> float | None:
        found = readings(cell)
        return found.get(self.decimal or ".", found.get(","))

    def numbers(self, i: int) -> list[float | None]:
        sheet, unit, found = self.sheet, self.sheet.unit(i), list[float | None]()
        if i not in sheet.numeric:
            text = next((cell for cell in sheet.column(i) if cell and not readings(cell)), "")
            raise ValueError(
                f"{sheet.names[i]:.40} holds text, such as {text!r:.30}; "
                "write it as plain numbers, or choose another column"
            )
        for row, cell in zip(sheet.rows, sheet.column(i), strict=True):
            place, value = f"line {row.line}, {sheet.names[i]:.40}: {cell!r:.40}", self.number(cell)
            if value is None and not self.decimal and readings(cell):
                answers = {
                    f"It is {number(x, 7)}": {"decimal": m} for m, x in readings(cell).items()
                }
                raise Doubt(f"{place} can be read in two ways.", dict(answers), row.line)
            if cell and value is None:
                with_mark = f" with a decimal {MARKS[self.decimal]}" if readings(cell) else ""
                raise self.bad_line(row.line, f"{place} is not a number{with_mark}")
            if split_unit(cell)[1] != unit and value:
                raise self.bad_line(row.line, f"{place} has another unit than the rest")
            if abs(value or 0.0) > LARGEST:
                raise self.bad_line(row.line, f"{place} is past the limit of {LARGEST:g}")
            found.append(value)
        return found

    # What is shown

    def preview(self, doubted_line: int) -> dict[str, Any]:
        sheet, left_out = self.sheet, self.choices.left_out
        used = {row.line for row in sheet.rows}
        body = [row for row in sheet.all_rows if row.line in used or row.line in left_out]
        shown = {row.line for row in [*body[:FIRST_ROWS], *body[-LAST_ROWS:]]}
        shown |= {doubted_line, *left_out}
        rows = [
            [row.line, row.line in used, [self.as_read(row.at(i), i) for i in range(sheet.width)]]
            for row in body
            if row.line in shown
        ]
        return {
            "columns": [printable(name, 30) for name in sheet.names],
            "kinds": [*map(self.kind, range(sheet.width))],
            "rows": rows,
            "lines": [[x.line, printable(", ".join(x.cells), 30)] for x in sheet.all_rows[:10]],
            "header": sheet.header.line if sheet.header else NO_HEADER,
            "decimal": self.decimal,
            "chosen": self.chosen,
            "target": self.target,
            "doubted": doubted_line,
        }

    def as_read(self, cell: str, i: int) -> str:
        value = self.number(cell) if i in self.sheet.numeric else None
        return printable(cell, 20) if value is None else name_of(value)

    def kind(self, i: int) -> str:
        if i in self.sheet.numeric:
            if i not in self.chosen and self.counts_rows(i):
                return "it counts the rows"
            return f"numbers, in {unit}" if (unit := self.sheet.unit(i)) else "numbers"
        kinds = {folded(cell) for cell in self.sheet.column(i) if cell}
        return f"text, {counted(len(kinds), 'kind')}" if kinds else "empty"


def summary(table: Table, target: str, missing: list[int]) -> str:
    if target == "classes":
        names = [printable(name_of(label), 20) for label in classes_in(table)]
        holds = f"{len(names)} classes: {', '.join(names)}"
    else:
        holds = f"numbers from {number(min(table.targets), 6)} to {number(max(table.targets), 6)}"
    text = f"{counted(len(table.points), 'row')}, with {holds}."
    if missing:
        where = ", ".join(map(str, missing[:5])) + (", …" if len(missing) > 5 else "")
        text += f" Left out for a missing cell: {counted(len(missing), 'row')}, at line {where}."
    return text
