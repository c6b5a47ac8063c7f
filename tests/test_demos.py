import re
import runpy
import sys
from pathlib import Path

import matplotlib
import pytest

DEMOS = Path(__file__).parents[1] / "demos"
# A pattern for each number that a demo must reach, and the least that it may be.
FLOORS = {
    "iris": (r"Held-out accuracy: ([\d.]+)%", 90),
    "digits": (r"Cross-validated accuracy: ([\d.]+)%", 97),
    "cnn": (r"Held-out accuracy: ([\d.]+)%", 97),
    "comparison": (r"([\d.]+)% held out", 90),
    "n2_features": (r"A line in φ\(x\): (\d+)%", 100),
    "n6_depth": (r"8 layers of 2 units: (\d+) pieces", 256),
    "b2_adaboost": (r"same stump in (\d+) of 30", 30),
}


@pytest.mark.parametrize("name", sorted(path.stem for path in DEMOS.glob("[a-z]*.py")))
def test_a_demo_prints_its_finding_and_saves_its_figure(name, tmp_path, monkeypatch, capsys):
    """In this process, so that matplotlib and scikit-learn are imported once for them all."""
    monkeypatch.syspath_prepend(DEMOS)
    monkeypatch.setattr(sys, "argv", [str(DEMOS / f"{name}.py"), str(tmp_path)])
    with matplotlib.rc_context():
        sys.modules.pop("_slides", None)  # it sets the style as it is imported
        runpy.run_path(sys.argv[0], run_name="__main__")
    printed = capsys.readouterr().out
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert f"python demos/{name}.py" in (DEMOS / "README.md").read_text(encoding="utf-8")
    if name == "overfitting":
        neither, *cured = map(float, re.findall(r"loss ([\d.]+)", printed))
        assert neither > 2 * max(cured)
    if name == "words":  # guessing by each letter's frequency gives 2.9
        assert float(re.search(r"loss ([\d.]+)", printed)[1]) < 2.4
    if name in FLOORS:
        pattern, floor = FLOORS[name]
        assert min(map(float, re.findall(pattern, printed))) >= floor
