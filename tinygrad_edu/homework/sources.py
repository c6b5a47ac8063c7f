"""The top-level statements of a Python file or a notebook."""

from __future__ import annotations

import ast
import linecache
import re
import warnings
from importlib.util import decode_source
from pathlib import Path

SUFFIXES = ".py", ".ipynb"
LARGEST = {".py": 2_000_000, ".ipynb": 100_000_000}  # bytes; a notebook also holds its pictures
MAGIC = re.compile(r"^([ \t]*)(?:[%!?].*|[\w.]+ *= *[%!].*|[\w.]+\?+ *)$", re.MULTILINE)
CLASS_LINE = re.compile(r"^class\s+(\w+)", re.MULTILINE)


def read_statements(path: Path) -> tuple[list[tuple[str, ast.stmt]], list[str]]:
    """Each statement with the name of its file or cell; and remarks on what had to be left out."""
    is_notebook = path.suffix.lower() == ".ipynb"
    if path.stat().st_size > (limit := LARGEST[SUFFIXES[is_notebook]]):
        raise ValueError(f"{path.name} is over the limit of {limit // 10**6} MB")
    statements, remarks = [], []
    for name, text in cells_of(path) if is_notebook else [(str(path), text_of(path))]:
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
        try:
            statements += [(name, statement) for statement in parse(text, name).body]
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line, message = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
            problem = f"{Path(name).name}, line {line}: {type(error).__name__}: {message}"
            if not is_notebook:
                raise ValueError(problem) from None
            if CLASS_LINE.search(text) or "def " in text:
                remarks.append(f"{problem}, so that cell was left out")
    return statements, remarks


def parse(text: str, name: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as for "\d" in a string
        try:
            return ast.parse(text, name)
        except SyntaxError:
            return ast.parse(MAGIC.sub(r"\1pass", text), name)


def text_of(path: Path) -> str:
    try:
        return decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError):
        raise ValueError(f"{path.name} is not UTF-8 text, which Python needs; save it so") from None


def cells_of(path: Path) -> list[tuple[str, str]]:
    import nbformat  # slow to import

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as for cells with no id
            notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        cells = enumerate(notebook.cells, 1)
        return [
            (f"{path}, cell {i}", str(cell.source)) for i, cell in cells if cell.cell_type == "code"
        ]
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        raise ValueError(
            f"{path.name} is not a notebook that can be read: {error!s:.100}"
        ) from None
