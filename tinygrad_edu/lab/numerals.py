"""Numbers as people write them in tables: 1,234.5 or 1.234,5 or $409,000 or 85%."""

import re
from functools import lru_cache

MARKS = {".": "point", ",": "comma"}
# For each decimal mark, a number written with it. The other mark, or a space, may part thousands,
# and in India hundreds of thousands too.
WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other}]\d\d)*(?:[{other} '’]\d{{3}})+|\d+)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
CURRENCY = r"[A-Z]{0,2}[$¢£¤¥\u20a0-\u20c0]|[A-Z]{3}(?= )|(?<= )[A-Z]{3}"
MEASURE = r"[%‰]|°[CF]?|(?<=\d )[^\W\d][^\s\d]{0,5}"  # such as the cm of 152 cm
UNIT = re.compile(rf"(?:^|(?<=^[+-]))(?:{CURRENCY}) ?| ?(?:{CURRENCY}|{MEASURE})$")


def split_unit(cell: str) -> tuple[str, str]:
    """The cell without a currency, a percent sign or a measure, and that unit."""
    cell = re.sub(r"^\((.*)\)$", r"-\1", cell.replace("−", "-"))  # as accountants write a minus
    cell = re.sub(r"(?<=\d)[.,][-–]$", "", cell)  # 40.– is a whole amount
    unit = UNIT.search(cell)
    return (cell[: unit.start()] + cell[unit.end() :], unit[0].strip()) if unit else (cell, "")


@lru_cache(maxsize=65536)  # the dialog reads the table again after each choice
def readings(cell: str) -> dict[str, float]:
    """The cell as a number, under each decimal mark that makes it one. 85% is 85."""
    bare, _ = split_unit(cell)
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", bare).replace(",", "."))
        for mark, pattern in WRITTEN_WITH.items()
        if pattern.fullmatch(bare)
    }
