import pytest

from tinygrad_edu.cli import main
from tinygrad_edu.homework import check_file
from tinygrad_edu.homework.rubric import read_rubric


@pytest.fixture
def folder(tmp_path):
    words = ["homework", str(tmp_path / "hw"), "--matrices", "--solution", str(tmp_path / "s.py")]
    assert main(words) == 0
    return tmp_path


def test_the_solution_earns_all_and_the_skeleton_nothing(folder):
    rubric = read_rubric(folder / "hw/rubric.txt")
    assert check_file(folder / "s.py", rubric=rubric, reference=folder / "s.py").score == 120
    report = check_file(folder / "hw/engine.ipynb", rubric=rubric)
    assert report.score == 0 and "linear_backward" in repr(report)


@pytest.mark.parametrize(
    ("right", "wrong", "id", "hint"),
    [
        ("upstream.T @ X", "X.T @ upstream", "linear", "transposed"),
        ("upstream.sum(axis=0)", "upstream.mean(axis=0)", "linear", "factor of 1/5"),
        ("upstream @ W,", "upstream @ W.T,", "linear", ""),
        (", upstream.sum(axis=0)", "", "linear", "return"),
        ("np.tanh(Z) ** 2", "Z**2", "activation", "formula"),
        ("onehot) / len(labels)", "onehot)", "cross_entropy", "1/5 for a mean"),
        (" - logits.max(axis=1, keepdims=True)", "", "cross_entropy", "overflow"),
        ("logits.max(axis=1, keepdims=True)", "logits.max()", "cross_entropy", "each row"),
        ("return upstream * (1", "return (1", "activation", "upstream"),
        ("upstream @ W, upstream.T @ X", "upstream.T @ X, upstream @ W", "linear", "order"),
        ("upstream.sum(axis=0)", "upstream.sum(axis=1)", "linear", "wrong axis"),
    ],
)
def test_one_slip_costs_one_check_and_is_named(folder, right, wrong, id, hint):
    file = folder / "s.py"
    file.write_text(file.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    (failure,) = check_file(file).failures
    assert failure.id == f"matrix.{id}" and hint in failure.hint and "s.py, line" in failure.place
