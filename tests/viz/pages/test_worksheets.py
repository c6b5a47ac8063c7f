import html
import re

import numpy as np
import pytest

from tinygrad_edu import MLP
from tinygrad_edu.cli import main
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.viz import worksheet


def cells(section):
    return [html.unescape(text).strip() for text in re.findall(r"<text[^>]*>([^<]*)", section)]


def test_each_version_has_other_easy_numbers_blanks_and_a_right_key(tmp_path, visit):
    assert (
        main(["worksheet", "-(θ₁*x - y)²", "--versions", "3", "-o", str(tmp_path / "s.html")]) == 0
    )
    sheet, key = (
        (tmp_path / name).read_text(encoding="utf-8") for name in ("s.html", "s-key.html")
    )
    seen = set()
    for blank, filled in zip(sheet.split("<section>")[1:], key.split("<section>")[1:], strict=True):
        shown, answers = cells(blank), cells(filled)
        w, x, y = (float(shown[shown.index(name) + 1].split()[1]) for name in ("θ₁", "x", "y"))
        assert answers[answers.index("θ₁") + 2] == f"grad {-2 * (w * x - y) * x:g}" != "grad 0"
        assert sum(bool(re.search(r"(data |grad |×)-?\d", text)) for text in shown) == 3
        assert all(n * 2 % 1 == 0 and abs(n) <= 5 for n in (w, x, y))
        seen.add((w, x, y))
    assert len(seen) == 3 and len(re.findall(rb"/Type /Page\b", visit(sheet).pdf())) == 3


def test_no_hint_gives_a_blank_away():
    sheet, key = worksheet("tanh(w*x)", values={"w": 1, "x": 0.5})
    assert "0.4621" in key.html and "0.4621" not in sheet.html and "calculator" in sheet.html


@pytest.mark.parametrize(
    "text",
    [
        "(sigmoid(w*x + b) - y)**2",
        "(y - 1/(1 + exp(-(w*x + b))))**2",
        "p = sigmoid(w*x + b); -(y*log(p) + (1 - y)*log(1 - p))",
    ],
)
def test_a_logistic_neuron_gets_a_target_it_can_reach_and_a_z_that_teaches(text):
    for section in worksheet(text, versions=20)[0].html.split("<section>")[1:]:
        shown = cells(section)
        w, x, b, y = (float(shown[shown.index(name) + 1].split()[1]) for name in "wxby")
        assert y in (0, 1) and 0 < abs(w * x + b) <= 4


def test_a_networks_key_is_what_the_formulas_give(tmp_path):
    words = ["--network", "2,2,1", "--activation", "tanh", "--rate", "0.5", "x1=3", "wCA=2"]
    assert main(["worksheet", *words, "--versions", "3", "-o", str(tmp_path / "s.html")]) == 0
    key = (tmp_path / "s-key.html").read_text(encoding="utf-8")
    for section in key.split("<section>")[1:]:
        rows = re.findall(
            r"<th>(.)<sub>(\w+)</sub><td>([^<]*)<[^>]*>([^<]*)<[^>]*>([^<]*)", section
        )
        now, grads, new = np.array([row[2:] for row in rows], float).T
        x = np.array([float(n) for n in re.findall(r">x\d = ([^<]*)", section)] + [1])
        h = np.append(np.tanh(now[:6].reshape(2, 3) @ x), 1)
        last = 2 * (now[6:] @ h - float(re.search(r"y = (-?\d)", section)[1]))
        hidden = last * now[6:8] * (1 - h[:2] ** 2)
        assert grads == pytest.approx([*np.outer(hidden, x).flat, *(last * h)], rel=1e-3)
        assert new == pytest.approx(now - 0.5 * grads, abs=2e-3) and (x[0], now[6]) == (3, 2)
        deltas = [
            float(n) for n in re.findall(r'>δ</text><text class="answer"[^>]*>([^<]*)', section)
        ]
        assert deltas == pytest.approx([*hidden, last], rel=1e-3)
    assert 'class="answer"' not in (tmp_path / "s.html").read_text(encoding="utf-8")


def test_a_model_keeps_its_weights_and_is_left_alone():
    model = MLP(2, [2, 2], "tanh", seed=0)
    before = [(p.data, p.grad) for p in model.parameters()]
    sheet, key = worksheet(model, x=[1, -2], y=1, loss=cross_entropy)
    assert [(p.data, p.grad) for p in model.parameters()] == before
    loss = f">{cross_entropy(model([1, -2]), 1).data:.4g}<"
    assert f"<td>{before[0][0]:.4g}<" in sheet.html and loss in key.html and loss not in sheet.html


@pytest.mark.parametrize(
    "question",
    [
        [2, 2, 1],
        [4, 4, 2],
        [1, 2, 2, 2, 1],
        "(relu(w1*x1 + w2*x2 + b) * v + c - y)**2 + a * (w1*w1 + w2*w2)",
        "cross_entropy([dot([a, b], [x, 2]), max(a, c), c*x], 1)",
    ],
)
def test_each_version_and_its_key_print_on_their_pages_and_no_edge_crosses_a_blank(visit, question):
    length = 2 if question in ([4, 4, 2], [1, 2, 2, 2, 1]) else 1  # the weights have their own
    for page in worksheet(question, versions=2):
        tab = visit(page.html)
        for paper in "A4", "Letter":
            assert len(re.findall(rb"/Type /Page\b", tab.pdf(format=paper))) == 2 * length
        assert tab.evaluate(CROSSINGS) == 0


CROSSINGS = """() => {
  const svg = document.querySelector("svg");
  const boxes = [...svg.querySelectorAll(".blank polygon, .neuron")].map((x) => x.getBBox());
  const points = [...svg.querySelectorAll(".edge path, polyline")].flatMap((edge) =>
    Array.from({ length: 50 }, (_, i) => edge.getPointAtLength(edge.getTotalLength() * i / 49)));
  const isIn = (p, b) => p.x > b.x + 2 && p.x < b.x + b.width - 2
    && p.y > b.y + 2 && p.y < b.y + b.height - 2;
  return points.filter((point) => boxes.some((box) => isIn(point, box))).length;
}"""


def test_a_misspelt_value_is_an_error():
    with pytest.raises(ValueError, match=r"no variable W .* did you mean w"):
        worksheet("w*x", values={"W": 2})


@pytest.mark.parametrize(
    ("expression", "versions", "message"),
    [
        ("x*x", 20, "cannot have 20"),
        ("x", 99, "limit"),
        ("tan(x)", 1, "unknown function"),
        ("+x" * 40, 1, "holds 24"),
        ([64, 32, 10], 1, "64-32-10, with 2,410"),
    ],
)
def test_what_cannot_be_a_sheet(expression, versions, message):
    with pytest.raises(ValueError, match=message):
        worksheet(expression, versions=versions)


@pytest.mark.parametrize("op", ["relu", "abs"])
def test_no_version_stands_on_a_kink(op):
    with pytest.raises(ValueError, match="on a kink"):
        worksheet(f"{op}(x*w) + w", values={"x": 0})
