"""Imports point toward the core and never back."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import tinygrad_edu

PACKAGE = Path(tinygrad_edu.__file__).parent
CORE = ["ops", "engine", "nn", "losses"]
# A part may import only from itself and from those before it.
ORDER = [*CORE, "__init__", "files", "data", "graph", "architecture", "functional", "optim"]
ORDER += ["datasets", "checkpoint", "interop", "descent", "vectorize", "train", "check"]
ORDER += ["baselines", "viz", "cli", "__main__"]


def imports(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def test_imports_point_toward_the_core():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, *rest in imports(path):
            if top == "tinygrad_edu":
                used = rest[0] if rest[0] in ORDER else "__init__"
                assert ORDER.index(used) <= ORDER.index(part), f"{path} imports {used}"
            elif part in CORE:
                assert top in sys.stdlib_module_names, f"{path} imports {top}"


def test_the_package_loads_the_core_alone():
    script = (
        "import sys; old = set(sys.modules); import tinygrad_edu; print(*sys.modules.keys() - old)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names}
    assert ours <= {"tinygrad_edu", *(f"tinygrad_edu.{name}" for name in CORE)}
