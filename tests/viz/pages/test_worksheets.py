import html
import re

import pytest

from tinygrad_edu.cli import main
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


def test_a_value_that_needs_a_calculator_is_given():
    sheet, _ = worksheet("tanh(w*x)", values={"w": 1, "x": 0.5})
    assert "tanh(0.5) = 0.4621" in sheet.html


@pytest.mark.parametrize(
    ("expression", "versions", "message"),
    [
        ("x*x", 20, "cannot have 20"),
        ("x", 99, "limit"),
        ("tan(x)", 1, "unknown function"),
        ("+x" * 40, 1, "holds 24"),
    ],
)
def test_what_cannot_be_a_sheet(expression, versions, message):
    with pytest.raises(ValueError, match=message):
        worksheet(expression, versions=versions)


@pytest.mark.parametrize("op", ["relu", "abs"])
def test_no_version_stands_on_a_kink(op):
    with pytest.raises(ValueError, match="only 0 choice"):
        worksheet(f"{op}(x*w) + w", values={"x": 0})
