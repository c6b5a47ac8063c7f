import os
import subprocess
import sys

import pytest

from tinygrad_edu.cli import main


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["tanh(w*x + b)", "w=-3", "x=2", "b=6.5"], "w.grad = 1.573"),
        (["h = x*y; h + h**2", "x=2", "y=3"], "h.grad += out.grad"),
        (["-x**2", "x=-3"], "x.grad = 6"),
        (["-h*out", "h=2", "out=5"], "h.grad = -5"),
        (["-o*2", "o=2"], "o.grad = -2"),
        (["θ₁² + θ₂", "θ₁=3", "θ₂=1"], "θ₁.grad = 6"),
        (["x - y", "x=1.00001", "y=1"], "1.00001 - 1 = 1e-05"),
        (["x/3 - y", "x=1", "y=0.33333"], "0.333333333 - 0.33333 = 3.333e-06"),
        ([" 2 × x − abs(x)**-1", "x=1e0"], "x.grad = 3"),
        (["y = 2; y**x", "x=0"], "y.grad = 0"),
    ],
)
def test_steps_as_text(words, expected, capsys):
    assert main(["step", *words]) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["x + y", "x=1"], "variable y"),
        (["tan(x)", "x=1"], "unknown function tan"),
        (["x^2", "x=1"], "x**2"),
        (["2x", "x=1"], "2*x"),
        (["x +", "x=1"], "syntax error"),
        (["log(x)", "x=0"], "log(0.0)"),
        (["9**9**9**9"], "9.0 ** 387420489.0"),
        (["x", "x=1,5"], "NAME=NUMBER"),
        (["x", "x=1", "x=2"], "twice"),
        (["x+" * 2000 + "x", "x=1"], "limit is 2,000"),
        (["1+" + "-" * 150 + "x", "x=1"], "nested"),
        (["(" * 900 + "1" + ")" * 900], "nested"),
        (["__import__('os').getcwd()"], "cannot use"),
        (["import os"], "NAME = EXPRESSION"),
        ([], "expected an expression"),
        (["x", "x=1", "-o", "out.txt"], "ends in"),
    ],
    ids=lambda value: str(value)[:30],
)
@pytest.mark.parametrize("command", ["graph", "step"])
def test_mistakes_get_one_line_and_status_2(command, words, cause, capsys):
    assert main([command, *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_no_warning_of_a_nan_that_harms_nothing(capsys):
    assert main(["step", "x**(4/2)", "x=-3"]) == 0 and "nan" not in capsys.readouterr().out


def test_a_picture_of_one_size_for_each_step(tmp_path):
    assert main(["step", "x*x + x", "x=3", "--pictures", str(tmp_path)]) == 0
    pictures = [path.read_bytes() for path in tmp_path.iterdir()]
    assert len(set(pictures)) == 8 and len({picture[16:24] for picture in pictures}) == 1


def test_output_files(tmp_path, capsys):
    assert main(["graph", "x*x", "-o", str(tmp_path / "é é" / "g.svg"), "x=3"]) == 0
    assert "grad 6" in (tmp_path / "é é" / "g.svg").read_text(encoding="utf-8")
    assert main(["step", "x", "x=3", "-o", str(tmp_path / "é é" / "g.svg" / "s.html")]) == 2
    assert "cannot write" in capsys.readouterr().err


def test_a_console_that_is_not_utf8():
    command = [sys.executable, "-m", "tinygrad_edu", "step", "é*é", "é=3"]
    output = subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert b"3 + 1 * 3 = 6" in output


def test_the_demo_page_joins_all_three(tmp_path, capsys, visit):
    assert main(["demo", "--out", str(tmp_path / "demo")]) == 0
    printed = capsys.readouterr().out
    assert all(str(path) in printed for path in (tmp_path / "demo").iterdir())
    page = visit((tmp_path / "demo" / "index.html").read_text(encoding="utf-8"))
    assert "tanh" in page.text_content(".picture")
    assert [f.text_content("#position") for f in page.frames[1:]] == ["1 / 18", "epoch 160 / 160"]
    page.hover("iframe")
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function(f"() => scrollY > {before}")
    for code in page.locator("pre").all_text_contents()[::2]:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    page.set_viewport_size({"width": 390, "height": 844})
    for frame in page.frames[1:]:
        frame.wait_for_function("() => document.documentElement.scrollHeight <= innerHeight")
    assert page.locator(".tall text").first.bounding_box()["height"] > 9
