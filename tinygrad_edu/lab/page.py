"""The lab's one page."""

from pathlib import Path
from typing import Any

from ..graph.expression import FUNCTIONS
from ..viz.pages import page
from ..viz.pages.frames import FOR_CANVAS
from .cells import LONGEST_TEXT
from .lessons import LESSONS
from .settings import CHOICES, LONGEST_NOTE, MOST_ROUNDS, MOST_ROWS, ONLY_SHOWN, WIDEST

ASSETS = Path(__file__).with_name("assets")
TITLE = "tinygrad_edu lab"


def lab_page(runtime: dict[str, Any] | None = None) -> str:
    """With a `runtime`, messages go to a worker that loads it. Otherwise they go to the server."""
    limits = {
        "rows": MOST_ROWS,
        "width": WIDEST,
        "rounds": MOST_ROUNDS,
        "note": LONGEST_NOTE,
        "text": LONGEST_TEXT,
    }
    data: dict[str, Any] = {
        "choices": CHOICES,
        "lessons": LESSONS,
        "limits": limits,
        "runtime": runtime,
    }
    data |= {"onlyShown": sorted(ONLY_SHOWN)}
    stems = [page.ASSETS / "canvas", page.ASSETS / "graph", ASSETS / "lab"]
    sources = "; connect-src 'self'; worker-src 'self'"
    return page.assemble(stems, TITLE, data | FOR_CANVAS, sources, functions=", ".join(FUNCTIONS))
