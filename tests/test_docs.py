"""Everything that the docs show is run."""

import doctest
import importlib
import inspect
import re
import runpy
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tinygrad_edu.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), ROOT / "demos" / "README.md"]


REFERENCE = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
PUBLIC = {name: item for _, names in REFERENCE["public_names"]() for name, item in names.items()}
WITH_FORMULAS = "engine", "ops", "nn", "losses", "optim", "layers"


def test_the_reference_is_current():
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == REFERENCE["page"]()


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_a_docstring_whose_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name == "to_torch":
        pytest.importorskip("torch")
    item = PUBLIC[name]
    assert all(inspect.getdoc(method) for _, method in REFERENCE["methods_of"](item))
    names = PUBLIC | {"np": importlib.import_module("numpy")}
    test = doctest.DocTestParser().get_doctest(item.__doc__, names, name, None, 0)
    assert test.examples or item.__module__.rpartition(".")[2] in WITH_FORMULAS
    assert doctest.DocTestRunner().run(test).failed == 0


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pages_with("python")
def test_samples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "sample"}
    for code in blocks(page, "python"):
        if "import torch" in code:
            pytest.importorskip("torch")
        exec(code, namespace)
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE):
            assert promised in printed


@pages_with("py")
def test_quoted_lines_are_the_engines_own(page):
    source = (ROOT / "tinygrad_edu" / "engine.py").read_text(encoding="utf-8")
    for quoted in "\n\n".join(blocks(page, "py")).split("\n\n"):
        rest = source
        for line in textwrap.indent(quoted, "    ").splitlines():
            if line.strip() != "...":
                _, found, rest = rest.partition(line + "\n")
                assert found, line


@pages_with("console")
def test_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "console")).splitlines():
        assert main(shlex.split(line.removeprefix("$ tinygrad-edu"))) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_debugger_transcript_is_real(tmp_path):
    tour = ROOT / "docs" / "tour.md"
    script = blocks(tour, "python")[0].replace("c = a * b\n", "breakpoint()\nc = a * b\n")
    (tmp_path / "walk.py").write_text(re.sub(r"print.*\n", "", script))
    lines = blocks(tour, "pdb")[0].splitlines()
    typed = [line.removeprefix("(Pdb) ") for line in lines if line.startswith("(Pdb) ")]
    command = [sys.executable, tmp_path / "walk.py"]
    output = subprocess.check_output(command, input="\n".join([*typed, "c\n"]), text=True)
    for line in lines:
        if not line.startswith("(Pdb) "):
            _, found, output = output.partition(line.removeprefix("returns "))
            assert found, line
