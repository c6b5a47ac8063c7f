"""Colours, numbers and text, as every picture shows them."""

from __future__ import annotations

import unicodedata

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


def number(x: float) -> str:
    return f"{x + 0.0:.4g}"  # adding 0.0 turns -0 into 0


def printable(text: object) -> str:
    """Users' text on one line of bounded length. Control characters would make invalid SVG."""
    text = str(text)
    text = text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
    return "".join(
        " " if c.isspace() else "�" if unicodedata.category(c) == "Cc" or is_unsafe(c) else c
        for c in text
    ).strip()


def is_unsafe(letter: str) -> bool:
    return "\ud800" <= letter <= "\udfff" or letter in "\ufffe\uffff"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
