"""Students' files as they save them, through the commands."""

import csv
import json
import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.homework.mistakes import CORPUS, NETWORK, SOLUTION
from tinygrad_edu.cli import main
from tinygrad_edu.homework import check_file

ENGINE = SOLUTION[: SOLUTION.index('"""A right network')]
EXPERIMENT = """
import torch_that_is_not_installed, matplotlib.pyplot as plt
model = MLP(3, [4, 1])
while True:
    model([1, 2, 3])[0].backward()
exp = Value(2).exp()
input("Press Enter")
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def notebook(*cells):
    return nbformat.writes(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]))


def statuses(report):
    return {result.id: result.status for result in report.results}


@pytest.fixture
def check(tmp_path, capfd):
    def run(source, *options):
        write(tmp_path, {"my é engine.py": source})
        status = main(["check", str(tmp_path / "my é engine.py"), "--json", *options])
        return status, json.loads(capfd.readouterr().out)

    return run


def test_experiments_are_not_run_and_nothing_is_left_behind(check, tmp_path):
    noisy = "order = []; print(1)"
    top = (
        "\nimport os, threading, time\nValue.t = "
        "threading.Thread(target=time.sleep, args=[99]).start()"
    )
    top += "\nValue.noise = os.system('echo hello; touch junk')\n"
    status, report = check(SOLUTION.replace("order = []", noisy) + top + EXPERIMENT)
    assert status == 0 and report["tested"].endswith("my é engine.py")
    assert re.fullmatch(r"Not run, as experiments: .*, lines (\d+, ){3}\d+\.", *report["remarks"])
    assert [path.name for path in tmp_path.iterdir()] == ["my é engine.py"]


def test_a_notebook_as_it_was_saved(tmp_path):
    start, end = ENGINE.index("    def tanh"), ENGINE.index("    def relu")
    tanh = "\n".join(line[4:] for line in ENGINE[start:end].splitlines())
    cells = [
        "%matplotlib inline\n!pip install graphviz\nimport math\nmath.exp?",
        ENGINE.replace("+= total", "= total"),
        "a = Value(2.0)\nfor x in range(3:\n    def broken",
        "%%time\n" + ENGINE[:start] + ENGINE[end:],
        f"{tanh}\nValue.tanh = tanh\ntanh = Value(1).tanh()",
        NETWORK.replace("from closures import Value", ""),
        EXPERIMENT,
    ]
    write(tmp_path, {"hw.ipynb": notebook(*cells).replace("Value", "value")})
    report = check_file(tmp_path / "hw.ipynb")
    assert report and statuses(report)["op.tanh"] == statuses(report)["network.training"] == "ok"
    assert (
        "class value in" in report.tested
        and "cell 4" in report.tested
        and "cell 3" in report.remarks[-1]
    )
    write(tmp_path, {"hw.ipynb": notebook(cells[3], cells[1])})
    assert check_file(tmp_path / "hw.ipynb").failures[0].place.startswith("hw.ipynb, cell 2, line")


@pytest.mark.parametrize("package", ["micrograd/", "src/micrograd/", ""])
@pytest.mark.parametrize("target", ["nn.py", "engine.py", None])
def test_a_package_finds_its_own_engine_and_not_the_installed_one(tmp_path, package, target):
    files = {
        f"{package}engine.py": ENGINE.replace("+= e.data", "= e.data") + EXPERIMENT,
        f"{package}nn.py": NETWORK.replace("closures", "micrograd.engine"),
    }
    write(tmp_path, files)
    report = check_file(tmp_path / package / target if target else tmp_path)
    assert [r.id for r in report.failures] == ["op.exp"] and statuses(report)["mlp.forward"] == "ok"
    assert report.tested.endswith("/engine.py")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("class Value(", "line 1: SyntaxError"),
        (
            "\nimport nowhere\nclass Value(nowhere.Node): pass",
            "line 2: import nowhere raised Module",
        ),
        ("", "no class Value"),
        ("class Value: pass", "no backward"),
        ("from micrograd.engine import Value", "installed micrograd"),
        (
            "from tinygrad_edu import Value as Base\nclass Value(Base): pass",
            "installed tinygrad_edu",
        ),
    ],
)
def test_a_file_that_does_not_load(check, tmp_path, source, reason):
    status, report = check(source, "--gradescope", str(tmp_path / "results.json"))
    results = json.loads((tmp_path / "results.json").read_text())
    assert status == 2 and reason in report["error"] and reason in results["output"]
    assert results["score"] == 0 and sum(test["max_score"] for test in results["tests"]) == 100


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("exit()", "SystemExit"),
        ("import os; os._exit(0)", "SystemExit"),
        ("n = 8; 10**10**n", "did not finish"),
    ],
)
def test_a_backward_that_never_returns(check, line, says):
    status, report = check(SOLUTION.replace("order = []", line))
    (failure,) = [result for result in report["checks"] if result["status"] == "wrong"]
    assert (status, failure["id"]) == (1, "backward.start")
    assert says in failure["detail"] and failure["place"].endswith(line)


def test_a_slow_import_does_not_turn_right_into_wrong(check, tmp_path_factory, monkeypatch):
    library = tmp_path_factory.mktemp("library")
    write(library, {"heavy.py": "import time\nwhile time.process_time() < 4: sum(range(10**5))"})
    monkeypatch.setenv("PYTHONPATH", str(library))
    assert check(SOLUTION.replace("order = []", "import heavy; order = []"))[0] == 0


def test_setting_the_homework_and_grading_it(tmp_path, capsys):
    work, skeleton = tmp_path / "class", tmp_path / "class" / "untouched"
    write(skeleton, {"HANDOUT.md": "mine"})
    assert (
        main(["homework", str(skeleton)]) == 0 and (skeleton / "HANDOUT.md").read_text() == "mine"
    )
    assert main(["homework", str(work / "in the notebook")]) == 0
    stage_1 = (
        ENGINE[: ENGINE.index("        order = []")]
        + "        raise NotImplementedError\n"
        + ENGINE[ENGINE.index("def wrap") :]
    )
    files = {
        "in the notebook/engine.ipynb": notebook(SOLUTION),
        "=1+1.py": SOLUTION.replace("self.grad += n", "self.grad = n"),
        "broken.ipynb": "{",
        "empty/notes.txt": "",
        "stage 1.py": stage_1,
        "stored.py": CORPUS["stored"],
        "late.zip": "",
        "notes.txt": "",
    }
    write(work, files)
    assert main(["grade", str(work), "-o", str(work / "grades.csv")]) == 0
    with open(work / "grades.csv", newline="", encoding="utf-8-sig") as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}
    scores = {
        "'=1+1.py": 95,
        "broken.ipynb": 0,
        "empty": 0,
        "in the notebook": 100,
        "stage 1.py": 40,
        "stored.py": 56,
        "late.zip": 0,
        "untouched": 0,
    }
    assert {name: float(row["score"]) for name, row in rows.items()} == scores
    assert (rows["'=1+1.py"]["op.pow"], rows["'=1+1.py"]["op.div"], rows["empty"]["max_score"]) == (
        "0",
        "4",
        "100",
    )
    assert (
        len([*(work / "grades_feedback").iterdir()]) == 8
        and "notes.txt was left out" in capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("rubric", "status", "says"),
    [
        ("\ufeffop.add = 1,5\r\nop.tan 2 # own op", 0, "Score: 3.5 of 3.5"),
        ("op.add 1\nop.log 2", 1, "Score: 1 of 3"),
        ("op.tahn 1", 2, "line 1: there is no check op.tahn; did you mean op.tanh"),
        ("op.add 1\nop.add 2", 2, "twice"),
        ("op.add -1", 2, "its points"),
        ("", 2, "no check"),
    ],
)
def test_a_rubric_of_ones_own(tmp_path, capsys, rubric, status, says):
    write(tmp_path, {"engine.py": SOLUTION, "rubric.txt": rubric})
    assert (
        main(["check", str(tmp_path / "engine.py"), "--rubric", str(tmp_path / "rubric.txt")])
        == status
    )
    assert says in "".join(capsys.readouterr())


def test_the_skeletons_notebook_runs_and_checks_what_is_typed_into_it(tmp_path):
    main(["homework", str(tmp_path)])
    book = nbformat.read(tmp_path / "engine.ipynb", as_version=4)
    book.cells[-2].source = SOLUTION.replace("layer(out)", "layer(x)")
    NotebookClient(book).execute()
    first, last = (book.cells[i].outputs[0]["data"] for i in (2, -1))
    assert "Missing: backward()" in first["text/plain"] and "not chained" in last["text/html"]
