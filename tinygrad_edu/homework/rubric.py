"""Points for checks, from a text file that an instructor edits."""

import difflib
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..support.files import PathLike
from .ids import IDS, MATRIX_CHECKS, NETWORK_CLASSES

ASSETS = Path(__file__).with_name("assets")
ENTRY = re.compile(r"([\w.]+)[\s=:,;]+(\d{1,6}(?:[.,]\d{1,2})?)")
CLASS_ENTRY = re.compile(r"class\s+(\w+)\s*[=:]\s*(\w+(?:[\s,]+\w+)*)")


@dataclass
class Rubric:
    """The checks that are required, and any other names that the assignment gives its classes."""

    points: dict[str, float] = field(default_factory=dict)  # by the check's id
    classes: dict[str, list[str]] = field(default_factory=dict)  # by "value", "neuron", ...

    @property
    def total(self) -> float:
        return sum(self.points.values())


def read_rubric(path: PathLike | None = None, has_reference: bool = False) -> Rubric:
    """By default, the one that comes with the skeleton."""
    file = Path(path).expanduser() if path else ASSETS / "rubric.txt"
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError:
        raise ValueError(f"{file.name} is not UTF-8 text; save it so") from None
    rubric = Rubric()
    for number, line in enumerate(lines, 1):
        try:
            add_line(rubric, line, has_reference)
        except ValueError as error:
            raise ValueError(f"{file.name}, line {number}: {error}") from None
    if not rubric.points:
        raise ValueError(f"{file.name} lists no check")
    return rubric


def add_line(rubric: Rubric, line: str, has_reference: bool) -> None:
    text = line.partition("#")[0].strip()
    if names := CLASS_ENTRY.fullmatch(text):
        if names[1].lower() not in ("value", *NETWORK_CLASSES):
            raise ValueError(f"expected class Value, Neuron, Layer or MLP; got {names[1]}")
        rubric.classes.setdefault(names[1].lower(), []).extend(re.findall(r"\w+", names[2]))
    elif entry := ENTRY.fullmatch(text):
        check_id(entry[1], "# own op" in line, has_reference)
        if entry[1] in rubric.points:
            raise ValueError(f"{entry[1]} is listed twice")
        rubric.points[entry[1]] = float(entry[2].replace(",", "."))
    elif text:
        raise ValueError(
            "expected a check and its points, such as `op.add 2`, or a name for a class, such as "
            f"`class MLP = Network`; got {text[:40]!r}"
        )


def check_id(id: str, is_own_op: bool, has_reference: bool) -> None:
    """An id that we do not know is a slip, unless the line or a reference vouches for it."""
    if id in IDS or id in MATRIX_CHECKS or (id.startswith("op.") and (is_own_op or has_reference)):
        return
    if id.startswith("function."):
        if has_reference:
            return
        raise ValueError(f"{id} needs your solution to compare with; pass --reference FILE")
    advice = "for an op of your own, end the line with `# own op`"
    if near := difflib.get_close_matches(id.lower(), [*IDS, *MATRIX_CHECKS], 1, 0.85):
        advice = f"did you mean {near[0]}?"
    raise ValueError(f"there is no check {id}; {advice}")
