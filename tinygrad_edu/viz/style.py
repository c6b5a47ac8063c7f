"""Colours, numbers and text, as every picture shows them."""

import unicodedata
from collections.abc import Sequence

# Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
SERIES = [
    BLUE,
    ORANGE,
    GREEN,
    RED,
    "#cc79a7",
    "#56b4e9",
    "#555555",
    "#f0e442",
    "#882255",
    "#999933",
]
LONGEST_LABEL = 60


def number(x: float, digits: int = 4) -> str:
    """A number that is short anyway, such as 12423 or 1.00001, stays whole."""
    if abs(x) < 1e7 and float(f"{x:.7g}") == x:
        digits = max(digits, 7)
    return f"{x + 0.0:.{digits}g}"  # adding 0.0 turns -0 into 0


def enough_digits(numbers: Sequence[float], slopes: Sequence[float], result: float) -> list[str]:
    """The numbers, rounded no further than lets a reader get `result` from them."""
    for digits in range(4, 18):
        texts = [number(x, digits) for x in numbers]
        shifts = [float(text) - x for text, x in zip(texts, numbers, strict=True)]
        error = sum(s * slope for s, slope in zip(shifts, slopes, strict=True) if s)
        if not abs(error) > 5e-4 * abs(result):
            break
    return texts


def printable(text: object, longest: int = LONGEST_LABEL) -> str:
    """Users' text on one line of bounded length. Control characters would make invalid SVG."""
    text = str(text)
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return "".join(
        " " if c.isspace() else "�" if unicodedata.category(c) == "Cc" or is_unsafe(c) else c
        for c in text
    ).strip()


def is_unsafe(letter: str) -> bool:
    return "\ud800" <= letter <= "\udfff" or letter in "\ufffe\uffff"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
