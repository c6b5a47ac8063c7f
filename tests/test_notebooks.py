"""The notebooks run in a real kernel, with their exercises open and then answered."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

DEMOS = Path(__file__).parents[1] / "demos"


def run(notebook, folder):
    NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def printed(outputs):
    return "".join(x.get("text", "") + x.get("data", {}).get("text/plain", "") for x in outputs)


def test_the_tutorial(tmp_path):
    outputs = run(nbformat.read(DEMOS / "tutorial.ipynb", as_version=4), tmp_path)
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert [kinds.count(kind) for kind in ("image/svg+xml", "text/html", "image/png")] == [1, 3, 1]
    assert "100/100" in printed(outputs)  # the progress bar


@pytest.mark.parametrize("name", ["matrices", "debugging", "language_model"])
def test_each_exercise_is_open_until_it_has_its_answer(name, tmp_path):
    notebook = nbformat.read(DEMOS / f"{name}.ipynb", as_version=4)
    section = (DEMOS / "answers.md").read_text(encoding="utf-8").split(f"({name}.ipynb)")[1]
    answers = re.findall(r"```python\n(.*?)```", section.split("\n## ")[0], re.DOTALL)
    exercises = [cell for cell in notebook.cells if "exercise" in cell.metadata.get("tags", ())]
    answered = [*map(nbformat.v4.new_code_cell, answers)]
    for exercise, answer in zip(exercises, answered, strict=True):
        notebook.cells.insert(notebook.cells.index(exercise) + 1, answer)
    text = printed(run(notebook, tmp_path))
    assert len(exercises) == 3 and "Warning" not in text
    assert [printed(cell.outputs) for cell in answered] == ["Right!\n"] * 3
    assert all(re.match("Your turn|Not yet", printed(cell.outputs)) for cell in exercises)
    if name == "debugging":
        causes = "unscaled-inputs no-gradient vanishing-gradients rate-too-low uphill"
        assert re.findall(r"1\. .*\[(.*)\]", text)[:5] == causes.split()
    if name == "language_model":
        counted, bigram, *larger = map(float, re.findall(r"held-out loss ([\d.]+)", text))
        assert abs(counted - bigram) < 0.05 and max(larger) < bigram - 0.1
