"""Self-contained HTML pages, put together from the files in `assets`."""

import base64
import html
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

from ...support.files import PathLike, write_file

ASSETS = Path(__file__).with_name("assets")


@dataclass(frozen=True)
class Page:
    """It works from disk with no network, and shows itself in a notebook."""

    title: str
    html: str = field(repr=False)
    height: int = field(default=720, repr=False)
    still: Callable[[], bytes] | None = field(default=None, repr=False)  # gives a PNG

    def save(self, path: PathLike) -> Path:
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"{path}: expected a name that ends in .html")
        return write_file(path, self.html)

    def frame(self) -> str:
        """A frame gives each page its own ids, styles and keys."""
        return (
            f'<iframe title="{html.escape(self.title)}" srcdoc="{html.escape(self.html)}" '
            f'style="width:100%;height:{self.height}px;border:1px solid #8884;border-radius:8px">'
            "</iframe>"
        )

    def frame_or(self, stand_in: str) -> str:
        """Where a notebook strips the frame, the rule that hides its stand-in no longer applies."""
        rule = "<style>iframe + .still { display: none }</style>"
        return f'{self.frame()}<div class="still">{stand_in}</div>{rule}'

    def _repr_html_(self) -> str:
        if not self.still:
            return self.frame()
        source = f"data:image/png;base64,{base64.b64encode(self.still()).decode()}"
        title = html.escape(self.title)
        return self.frame_or(f'<img style="max-width:100%" alt="{title}" src="{source}">')


def build_page(
    name: str,
    title: str,
    path: PathLike | None,
    data: Any = None,
    height: int = 720,
    still: Callable[[], bytes] | None = None,
    uses: Sequence[str] = (),
    **parts: str,
) -> Page:
    """`uses` names the assets that it shares with other pages. The rest is as in `assemble`."""
    stems = [ASSETS / stem for stem in (*uses, name)]
    page = Page(title, assemble(stems, title, data, "", **parts), height, still)
    if path is not None:
        page.save(path)
    return page


def assemble(stems: list[Path], title: str, data: Any, sources: str, **parts: str) -> str:
    """One document from each stem's .css and .js files, and the last stem's .html.

    `data` reaches the script, `sources` adds to what it may load, and `parts` are HTML.
    """

    def text(suffix: str, *stems: Path) -> str:
        patterns = [(x.parent, f"{x.name}{part}.{suffix}") for x in stems for part in ("-*", "")]
        files = [file for folder, pattern in patterns for file in sorted(folder.glob(pattern))]
        return "\n".join(file.read_text(encoding="utf-8") for file in files)

    controls = text("html", ASSETS / "controls")
    return Template(text("html", ASSETS / "page")).substitute(
        title=html.escape(title),
        sources=sources,
        style=text("css", ASSETS / "page", *stems),
        body=Template(text("html", stems[-1])).substitute(parts, controls=controls),
        data=json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c"),
        script=text("js", ASSETS / "page", *stems),
    )
