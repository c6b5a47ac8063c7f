"""DOT text to a picture: with `dot` if it is installed, else with pygraphviz's own Graphviz."""

import os
import shutil
import subprocess
import sys
import threading
import warnings
from functools import cache
from importlib import import_module
from typing import Any

INSTALL = (
    "Install Graphviz with `apt install graphviz`, `brew install graphviz` or "
    "`winget install graphviz`. Writing a .dot file needs none of this."
)
ONE_AT_A_TIME = threading.Lock()  # Graphviz keeps global state, and aborts if threads share it


def render(source: str, format: str) -> bytes:
    if sys.platform == "emscripten":
        # In the lab's export Graphviz has no fonts. It knows Helvetica's widths, by that very name.
        source = source.replace('"Helvetica,Arial,sans-serif"', "Helvetica")
        return str(import_module("browser_graphviz").render(source, format)).encode()
    if format == "png":
        source = source.replace("{", "{\n\tgraph [dpi=144]", 1)
    if program := shutil.which("dot"):
        result = subprocess.run(
            [program, f"-T{format}"], input=source.encode(), capture_output=True
        )
        if result.returncode:
            raise RuntimeError(f"{program} failed: {result.stderr.decode(errors='replace')}")
        return result.stdout
    with ONE_AT_A_TIME, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # remarks on fonts, which `dot` prints too
        graph = bundled_graphviz().AGraph(string=source)
        try:
            return bytes(graph.draw(format=format, prog="dot"))
        finally:
            graph.close()  # now, since the collector could do it while another thread draws


@cache
def bundled_graphviz() -> Any:
    try:
        import pygraphviz
    except ImportError as error:
        raise RuntimeError(f"no `dot` on PATH, and pygraphviz failed: {error}. {INSTALL}") from None
    # On first use, the wheel's fontconfig complains from C about newer systems' harmless settings.
    with open(os.devnull, "w") as nowhere, open(os.dup(2), "w") as stderr:
        os.dup2(nowhere.fileno(), 2)
        try:
            pygraphviz.AGraph(string="digraph { a }").draw(format="svg", prog="dot")
        finally:
            os.dup2(stderr.fileno(), 2)
    return pygraphviz


def inline_svg(source: str) -> str:
    svg = render(source, "svg").decode()
    return svg[svg.index("<svg") :]
