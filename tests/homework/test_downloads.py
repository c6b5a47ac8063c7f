"""A class as Canvas, Moodle and Gradescope give it."""

import csv
import io
import json
import zipfile

import pytest

from tests.homework.mistakes import NETWORK, SOLUTION
from tests.homework.test_files import ENGINE, write
from tinygrad_edu.cli import main
from tinygrad_edu.homework.grading import archives, process

NN = NETWORK.replace("closures", "engine")
FAULTY = SOLUTION.replace("self.grad += n", "self.grad = n")


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def grade(tmp_path):
    def rows(files, *options):
        (tmp_path / "class.zip").write_bytes(zipped(files))
        out = tmp_path / "grades.csv"
        assert main(["grade", str(tmp_path / "class.zip"), "-o", str(out), *options]) == 0
        assert out.read_bytes().startswith(b"\xef\xbb\xbf")
        found = list(csv.DictReader(io.StringIO(out.read_text("utf-8-sig"))))
        pages = {path.stem for path in (tmp_path / "grades_feedback").iterdir()}
        assert pages == {row["submission"] for row in found}
        return {x["submission"]: (x["score"], x["graded"], x["needs_a_look"]) for x in found}

    return rows


def test_canvas(grade):
    rows = grade(
        {
            "núñezana_11_500_engine.py": FAULTY,
            "núñezana_LATE_11_900_engine-1.py": ENGINE,
            "núñezana_11_501_nn.py": NN,
            "libo_12_502_work.zip": zipped({"../../hw/engine.py": FAULTY, "__MACOSX/._a.py": "?"}),
            "roe_13_503_essay.pdf": "",
        }
    )
    assert rows == {
        "núñezana_11": ("100", "núñezana_LATE_11_900_engine-1.py, núñezana_11_501_nn.py", ""),
        "libo_12": ("95", "work/hw/engine.py", ""),
        "roe_13": ("0", "", "submission holds no .py or .ipynb file"),
    }


def test_moodle_and_then_gradescope_leave_no_stale_page(grade):
    moodle = "Zoé B_7_assignsubmission_{}_/{}".format
    files = {moodle("file", "engine.py"): FAULTY, moodle("onlinetext", "onlinetext.html"): ""}
    assert {name: row[0] for name, row in grade(files).items()} == {"Zoé B_7": "95"}
    people = "---\nsubmission_5:\n  :submitters:\n  - :name: Zoé B\n    :sid: '7'\n"
    export = {"export/submission_metadata.yml": people, "export/submission_5/a.py": SOLUTION}
    rows = grade(export | {"export/submission_6/b.py": FAULTY})
    assert rows == {"Zoé B (submission_5)": ("100", "a.py", ""), "submission_6": ("95", "b.py", "")}


def test_a_wrapping_folder_is_opened_and_no_student_gets_a_classmates_code(grade, tmp_path):
    rows = grade({"submissions/engine.py": FAULTY, "submissions/s2/bob.py": NN})
    assert rows["engine.py"][0] == "95" and rows["s2"][0] == "0" and "handed in" in rows["s2"][2]
    assert "hand_back" not in (tmp_path / "grades_feedback" / "s2.html").read_text("utf-8")
    assert grade({"engine.py": FAULTY, "bob.py": NN})["bob.py"][0] == "0"


def test_an_archive_stays_in_its_folder_and_within_the_limits(tmp_path, monkeypatch):
    (file := tmp_path / "a.zip").write_bytes(zipped({"../x.py": "1", "/y.py": "2", "C:\\z.py": ""}))
    archives.Unpacker().unzip(file, tmp_path / "in" / "here")
    assert {x.parts[len(tmp_path.parts) + 1] for x in tmp_path.rglob("*.py")} == {"here"}
    monkeypatch.setattr(archives, "MOST_BYTES", 1)
    with pytest.raises(ValueError, match="hold over"):
        archives.Unpacker().unzip(file, tmp_path / "large")
    assert not (tmp_path / "large").exists()


def test_a_checker_that_cannot_start_gives_no_score(grade, monkeypatch):
    monkeypatch.setattr(process, "START", "import nowhere")
    ((score, _, look),) = grade({"a.py": SOLUTION}).values()
    assert score == "" and "could not start" in look and "nowhere" in look


def test_gradescopes_file_has_each_tests_own_outcome(tmp_path):
    write(tmp_path, {"engine.py": FAULTY})
    main(["check", str(tmp_path / "engine.py"), "--gradescope", str(tmp_path / "results.json")])
    results = json.loads((tmp_path / "results.json").read_text())
    short = [(x["name"], x["status"]) for x in results["tests"] if x["score"] < x["max_score"]]
    assert short == [("op.pow", "failed")] and results["output_format"] == "text"
    assert results["score"] == sum(x["score"] for x in results["tests"]) == 95
    assert sum(x["status"] == "passed" for x in results["tests"]) == len(results["tests"]) - 1


def test_the_solution_is_kept_from_students_and_serves_as_a_reference(grade, tmp_path, capsys):
    folder, solution = tmp_path / "hw", tmp_path / "solution.py"
    assert main(["homework", str(folder), "--solution", str(folder / "sub" / "s.py")]) == 2
    assert not folder.exists()
    assert main(["homework", str(folder), "--solution", str(solution)]) == 0
    assert not any("math.tanh" in path.read_text() for path in folder.iterdir())
    relu = SOLUTION.replace("self.b).tanh()", "self.b).relu()")
    assert grade({"a.py": relu}, "--reference", str(solution))["a.py"][0] == "96"
    solution.write_text(FAULTY)
    assert main(["check", str(folder), "--reference", str(solution)]) == 2
    assert "reference must pass" in capsys.readouterr().err
