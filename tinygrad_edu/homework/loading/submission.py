"""Finding the engine, and what is built on it, in a file or a folder."""

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ...graph.foreign import backward_name
from ...support.files import PathLike
from ..monitor import quietly
from .modules import Modules
from .script import PREFIX, Script, imported, is_students
from .sources import SUFFIXES

MOST_FILES = 500
NOT_WORK = re.compile(r"[.]|__pycache__|__MACOSX|venv$|env$|site-packages|node_modules|build$")
DEFINITION = re.compile(r"\b(class|def)\s+\w+")


@dataclass
class Submission:
    """An engine, with what came beside it."""

    engine: Any
    namespaces: list[dict[str, Any]]  # the globals of each module, the engine's own first
    files: set[str] | None = None  # the student's, if we loaded them
    remarks: list[str] = field(default_factory=list)  # what was not run
    problems: list[str] = field(default_factory=list)  # definitions that could not be run

    def own(self) -> Iterator[tuple[str, Any]]:
        """The classes and functions that the student wrote, with their names."""
        homes = {names.get("__name__") for names in self.namespaces}
        for names in self.namespaces:
            for name, item in list(names.items()):
                is_code = isinstance(item, type) or inspect.isfunction(item)
                if is_code and item.__module__ in homes:
                    yield name, item


LOADED: WeakKeyDictionary[type, Submission] = WeakKeyDictionary()


def load_engine(target: PathLike) -> Any:
    """The class in "FILE" or "FILE:CLASS". This runs the file's definitions, in this process.

    Pass it to `check_engine`, which then finds the network that came with it too.

    >>> from pathlib import Path
    >>> _ = Path("engine.py").write_text("class Value:\\n    def backward(self): pass")
    >>> load_engine("engine.py").__name__
    'Value'
    """
    path, name = split_target(target)
    submission = load(path, [name] if name else [])[0]
    LOADED[submission.engine] = submission
    return submission.engine


def split_target(target: PathLike) -> tuple[Path, str]:
    file, _, name = str(target).rpartition(":")
    is_split = file and name.isidentifier() and not Path(target).exists()
    return (Path(file).expanduser(), name) if is_split else (Path(target).expanduser(), "")


def load(
    path: Path, names: Sequence[str] = (), is_only_hint: bool = False, is_alone: bool = False
) -> list[Submission]:
    """One for each engine in a folder, or for the one in a file.

    `names` are for its class. Unless a file `is_alone`, those beside it that import it come too.
    """
    if not path.exists():
        raise ValueError(f"{path} is not a file")
    path = path.resolve()
    files = code_files(path) if path.is_dir() else [path, *([] if is_alone else importers_of(path))]
    modules = Modules(path, files) if path.is_dir() else Modules(path.parent)
    with quietly():
        for file in files:
            if file == path or DEFINITION.search(raw_text(file)):
                modules.module(file)
    scripts = list(modules.scripts.values())
    searched = scripts if path.is_dir() else [modules.scripts.get(path, scripts[0])]
    engines = [engine_in(script, names) for script in searched]
    if is_only_hint and not any(engines):
        engines = [engine_in(script, ()) for script in searched]
    problems = [problem for script in scripts for problem in script.problems]
    if not any(engines):
        trouble = "".join(f"; {problem}" for problem in problems[-3:])
        raise ValueError(why_no_engine(path, searched, names) + trouble)
    found = []
    for engine in dict.fromkeys(filter(None, engines)):
        ordered = sorted(scripts, key=lambda script: script.module.__name__ != engine.__module__)
        namespaces = [script.names for script in ordered]
        remarks = [remark for script in ordered for remark in not_run(script)]
        found.append(Submission(engine, namespaces, modules.monitor.files, remarks, problems))
    return found


def engine_in(script: Script, names: Sequence[str]) -> type | None:
    """The class with one of these names, or called Value, or else the one that has the ops."""
    classes = classes_in(script)
    if names:
        return next((classes[name] for name in names if name in classes), None)
    usual = [kind for name, kind in classes.items() if name.lower() == "value"]
    likely = usual or candidates(classes)
    return likely[-1] if usual or len(likely) == 1 else None


def classes_in(script: Script) -> dict[str, type]:
    """Those of the student's that have an op or a backward pass."""
    own = {k: x for k, x in script.names.items() if isinstance(x, type) and is_students(x)}
    return {name: kind for name, kind in own.items() if has_ops(kind) or backward_name(kind)}


def has_ops(kind: type) -> bool:
    return hasattr(kind, "__add__") or hasattr(kind, "__mul__")


def candidates(classes: dict[str, type]) -> list[type]:
    kinds = list(dict.fromkeys(classes.values()))
    whole = [kind for kind in kinds if has_ops(kind) and backward_name(kind)]
    likely = whole or [*filter(has_ops, kinds)] or kinds
    return [kind for kind in likely if not set(kind.__mro__[1:]).intersection(likely)]


def why_no_engine(path: Path, scripts: list[Script], names: Sequence[str]) -> str:
    name = names[0] if names else "Value"
    for script in scripts:
        file = Path(script.names["__file__"]).name
        if statement := script.waiting.get(name):
            return (
                f"the {name} in {file} comes from the installed {imported_from(statement.tree)}, "
                "or from a file that was not handed in"
            )
        if isinstance(kind := script.names.get(name), type):
            for base in kind.__mro__[:-1]:
                if not base.__module__.startswith(PREFIX) and backward_name(base):
                    return f"the {name} in {file} is built on the installed {base.__module__}"
            return f"the class {name} in {file} has no backward() method and no ops"
        if likely := [kind.__name__ for kind in candidates(classes_in(script))]:
            return f"{file} has no class {name}; name one of {', '.join(likely)} as {file}:CLASS"
    return f"{path.name} has no class {name}"


def imported_from(tree: Any) -> str:
    return imported(tree)[0] if hasattr(tree, "names") else "library"


def not_run(script: Script) -> Iterator[str]:
    places = []
    for file, statements in groupby(script.not_run, lambda statement: statement.file):
        numbers = list(dict.fromkeys(str(statement.tree.lineno) for statement in statements))
        plural = "s" if len(numbers) > 1 else ""
        places.append(f"{Path(file).name}, line{plural} {', '.join(numbers)}")
    if places:
        text = "; ".join(places)
        notebook = Path(script.names["__file__"]).name + ", "
        first, found, rest = text.partition(notebook)
        yield f"Not run, as experiments: {first}{found}{rest.replace(notebook, '')}."


def raw_text(file: Path) -> str:
    """Enough to search in. In a notebook's JSON, each line of code is a string."""
    return file.read_text("utf-8", "replace").replace("\\n", "\n")


def importers_of(path: Path) -> list[Path]:
    """Files beside this one that import it, or those. Any others may be other students'."""
    others = [file for file in sorted(path.parent.iterdir())[:MOST_FILES] if is_code(file)]
    texts = {file: raw_text(file) for file in others if file != path and path.suffix == ".py"}
    found = [path]
    for file in found:
        stem, package = re.escape(file.stem), re.escape(file.parent.name)
        pattern = rf"\b(from|import)\s+([\w.]*\.)?{stem}\b|\bfrom\s+({package}|\.)\s+import\b"
        found += [x for x, text in texts.items() if x not in found and re.search(pattern, text)]
    return [file for file in found[1:] if re.search(r"\bclass\s", texts[file])]


def is_code(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not NOT_WORK.match(path.name) and path.is_file()


def code_files(folder: Path) -> list[Path]:
    """Every script and notebook under a folder, scripts first."""
    files: list[Path] = []
    pending = [folder]
    for directory in pending:
        for path in sorted(directory.iterdir()):
            if is_code(path):
                files.append(path)
            elif path.is_dir() and not path.is_symlink() and not NOT_WORK.match(path.name):
                pending.append(path)
        if len(files) > MOST_FILES or len(pending) > 20 * MOST_FILES:
            raise ValueError(f"{folder.name} holds over {MOST_FILES} code files, or 10,000 folders")
    if not files:
        raise ValueError(f"{folder.name} holds no .py or .ipynb file")
    return sorted(files, key=lambda path: path.suffix != ".py")
