"""The files that set the homework."""

import re
from pathlib import Path

from ..support.files import PathLike
from .rubric import ASSETS

SELF_CHECK = "from tinygrad_edu.check import check_engine\n\ncheck_engine(Value)"


def write_homework(
    folder: PathLike, solution: PathLike | None = None, matrices: bool = False
) -> list[str]:
    """Write whichever files are missing, and perhaps a solution. Returns a line about each."""

    def text_of(name: str, gap: str = "\n") -> str:
        parts = [ASSETS / name, ASSETS / f"matrices-{name}"] if matrices else [ASSETS / name]
        return gap.join(part.read_text(encoding="utf-8") for part in parts)

    folder = Path(folder).expanduser()
    script, handout, rubric = (
        text_of("engine.txt", "\n\n"),
        text_of("handout.md"),
        text_of("rubric.txt"),
    )
    files = {
        folder / "engine.py": script,
        folder / "engine.ipynb": as_notebook(script),
        folder / "HANDOUT.md": handout,
        folder / "rubric.txt": rubric,
    }
    if solution is not None:
        solution = Path(solution).expanduser()
        if solution.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"students get all of {folder}, so put the solution outside it")
        if solution.suffix != ".py":
            raise ValueError(f"{solution}: expected a name that ends in .py")
        files[solution] = text_of("solution.txt", "\n\n")
    lines = []
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(path, "x", encoding="utf-8") as file:
                file.write(text)
            lines.append(f"wrote {path}")
        except FileExistsError:
            lacks = matrices and not re.search(r"matri|linear_backward", path.read_text("latin-1"))
            more = "; it lacks the matrix stage, so write to a new place" if lacks else ""
            lines.append(f"kept {path}, which was there already{more}")
    return lines


def as_notebook(script: str) -> str:
    """Each stage's opening comment becomes text, and a check of the work follows its code."""
    import nbformat

    v4, cells = nbformat.v4, []
    for comment, code in re.findall(
        r"^(# Stage.*?)\n\n(.*?)(?=^# Stage|\Z)", script, re.MULTILINE | re.DOTALL
    ):
        text = "## " + re.sub(r"^# ?", "", comment, flags=re.MULTILINE)
        cells += [
            v4.new_markdown_cell(text),
            v4.new_code_cell(code.strip()),
            v4.new_code_cell(SELF_CHECK),
        ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return str(nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})))
