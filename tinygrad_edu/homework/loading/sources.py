"""The top-level statements of a Python file or a notebook."""

import ast
import linecache
import warnings
from importlib.util import decode_source
from pathlib import Path
from typing import Any

SUFFIXES = ".py", ".ipynb"
LARGEST = {".py": 2_000_000, ".ipynb": 100_000_000}  # bytes; a notebook also holds its pictures
# Cell magics whose body is Python that the student means to keep.
AROUND_PYTHON = "time", "capture", "prun", "writefile", "file"


def read_statements(path: Path) -> tuple[list[tuple[str, ast.stmt]], list[str]]:
    """Each statement with the name of its file or cell; and the cells that could not be read."""
    is_notebook = path.suffix.lower() == ".ipynb"
    if path.stat().st_size > (limit := LARGEST[SUFFIXES[is_notebook]]):
        raise ValueError(f"{path.name} is over the limit of {limit // 10**6} MB")
    statements, problems = [], []
    for name, text in cells_of(path) if is_notebook else [(str(path), text_of(path))]:
        try:
            statements += [(name, statement) for statement in parse(text, name).body]
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line, message = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
            problem = f"{Path(name).name}, line {line}: {type(error).__name__}: {message}"
            if not is_notebook:
                raise ValueError(problem) from None
            problems.append(f"{problem}, so that cell was left out")
    return statements, problems


def parse(text: str, name: str) -> ast.Module:
    """Python, or else what IPython makes of it. Scripts that were notebooks have magics too."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as for "\d" in a string
        try:
            tree = ast.parse(text, name)
        except SyntaxError:
            text = as_python(text)
            tree = ast.parse(text, name)
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    match tree.body:
        case [ast.Expr(ast.Call(ast.Attribute(attr="run_cell_magic"), [magic, _, body]))] if (
            ast.literal_eval(magic) in AROUND_PYTHON
        ):
            return parse("# %%\n" + ast.literal_eval(body), name)  # the magic had line 1
    return tree


def as_python(text: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager  # slow to import

    transformer: Any = TransformerManager
    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")  # which it would drop
    return "\n" * blank_lines + str(transformer().transform_cell(text))


def text_of(path: Path) -> str:
    try:
        return decode_source(path.read_bytes())
    except SyntaxError, UnicodeError:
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
