"""Rows that sum other rows up. They are found by their numbers, whatever they are called."""

import math
from collections.abc import Iterable, Iterator

Column = list[float | None]
LAST_ROWS = 3  # of a table, which may hold its sums and its means
MANY = 8  # rows, which no ordinary row outweighs


def totals_in(columns: list[Column], labels: list[str]) -> Iterator[tuple[int, str]]:
    """The place of each, and what was seen. `labels` has each row's text, or "" if it has none."""
    count = len(labels)
    ends = range(max(2, count - LAST_ROWS), count)
    for place in reversed(ends):
        if any(sums_up(columns, place, end) for end in ends if end <= place):
            yield place, "the sums or means of the rows above"
    first_last = [[*column[1:], *column[:1]] for column in columns]
    if count > 3 and labels[0] and sums_up(first_last, count - 1, count - 1):
        yield 0, "the sums or means of the rows below"
    for place in subtotals(columns, labels):
        yield place, "the sums of some rows above it"
    for place, ordered in (count - 1, columns), (0, first_last):
        if count > MANY and labels[place] and all(map(outweighs_the_rest, ordered)):
            yield place, "more than all the other rows together"


def sums_up(columns: list[Column], place: int, end: int) -> bool:
    """Whether the row at `place` holds the sum or the mean of the rows before `end`.

    One column is enough if it is a sum of many. Otherwise every column must agree.
    """
    verdicts = []
    for column in columns:
        above = [x for x in column[:end] if x is not None]
        if (value := column[place]) is None or len(set(above)) < 2:
            continue
        total, mean = math.fsum(above), math.fsum(above) / len(above)
        is_sum = value != 0 and math.isclose(value, total, rel_tol=2e-3)
        if is_sum and sum(x != 0 for x in above) > 3:
            return True
        is_mean = math.isclose(value, mean, rel_tol=2e-3, abs_tol=0.005) and value not in above
        verdicts.append(is_sum or is_mean)
    return bool(verdicts) and all(verdicts)


def subtotals(columns: list[Column], labels: list[str]) -> Iterator[int]:
    """Rows that equal the sums of the last few rows in every column, under another label."""

    def key(numbers: Iterable[float]) -> tuple[str, ...]:
        return tuple(f"{round(x, 6) + 0.0:.10g}" for x in numbers)

    # A column that labels the subtotals, or leaves them empty, is not summed.
    whole = [column for column in columns if None not in column] or columns
    sums = [0.0] * len(whole)
    starts: dict[tuple[str, ...], int] = {}  # each row, by the sums of all rows before it
    for place, cells in enumerate(zip(*whole, strict=True)):
        row = [x or 0.0 for x in cells]
        start = starts.get(key(total - x for total, x in zip(sums, row, strict=True)), place)
        is_long_enough = place - start >= (2 if len(whole) > 1 else 4)
        if is_long_enough and all(row) and labels[place] not in ("", *labels[start:place]):
            yield place
        starts[key(sums)] = place
        sums = [total + x for total, x in zip(sums, row, strict=True)]


def outweighs_the_rest(column: Column) -> bool:
    *rest, last = [x or 0.0 for x in column]
    return min(rest) >= 0 and last > sum(rest) > 0
