"""A submission's modules. They import one another, never an installed namesake."""

from __future__ import annotations
import __future__

import ast
import builtins
import itertools
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from .containing import Watch
from .slicing import IMPORTS, Statement, is_wanted_name, needed
from .sources import read_statements, text_of

SERIALS = itertools.count()


class Submission:
    def __init__(self, folder: Path, root: Path | None = None) -> None:
        self.folder, self.root = folder, root or folder
        self.modules: dict[Path, ModuleType] = {}
        self.watch = Watch()
        self.remarks: list[str] = []  # on what failed, and was passed over

    def module(self, path: Path) -> ModuleType:
        """For a file, or for a folder as a package."""
        if path.name == "__init__.py":
            path = path.parent
        if path not in self.modules:
            module = self.modules[path] = ModuleType(f"submission_{next(SERIALS)}")
            sys.modules[module.__name__] = module  # dataclasses look for their module here
            file = path / "__init__.py" if path.is_dir() else path
            module.__file__ = str(file)
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self.import_}
            Script(self, module, file).start()
        return self.modules[path]

    def locate(self, name: str, file: Path, level: int, wanted: Iterable[str]) -> Path | None:
        """Where the submission has this module, if it has."""
        parts = name.split(".") if name else []
        if level:
            return inside(file.parents[level - 1], parts)
        if parts[0] in sys.stdlib_module_names:
            return None
        bases = [file.parent, self.folder, self.root, self.root / "src"]
        bases += [folder.parent for folder in file.parents if folder.name == parts[0]]
        for base in bases:
            if found := inside(base, parts):
                return found
        # A package that was handed in without its folder: `micrograd.engine` is the engine.py here.
        found = inside(file.parent, parts[-1:]) if len(parts) > 1 else None
        if found and found != file and found.is_file() and wanted:
            text = text_of(found)
            if all(x == "*" or f"class {x}" in text or f"def {x}" in text for x in wanted):
                return found
        return None

    def import_(
        self,
        name: str,
        scope: Any = None,
        _: Any = None,
        wanted: Sequence[str] = (),
        level: int = 0,
    ) -> Any:
        file = Path((scope or {}).get("__file__", self.folder / "_"))
        path = self.locate(name, file, level, wanted or ())
        if path is None and level:
            raise ImportError(f"there is no {name}.py beside {file.name}")
        if path is None:
            self.watch.heartbeat(True)
            try:
                return builtins.__import__(name, None, None, wanted)
            finally:
                self.watch.heartbeat(False)
        module = self.module(path)
        return (
            module if wanted or "." not in name else self.module(path.parents[name.count(".") - 1])
        )


def inside(base: Path, parts: list[str]) -> Path | None:
    path = base.joinpath(*parts)
    if parts and (file := path.with_name(f"{path.name}.py")).is_file():
        return file
    return path if path.is_dir() and next(path.glob("*.py"), None) else None


class Script:
    """Runs a module's statements when something needs them."""

    def __init__(self, submission: Submission, module: ModuleType, file: Path) -> None:
        self.submission, self.module, self.file = submission, module, file
        self.statements: list[Statement] = []
        self.done: set[Statement] = set()
        trees, remarks = read_statements(file) if file.is_file() else ([], [])
        submission.remarks += remarks
        for name, tree in trees:
            submission.watch.files.add(name)
            try:
                self.statements.append(Statement(name, tree, __future__.annotations.compiler_flag))
            except SyntaxError as error:  # such as a `return` that has lost its function
                submission.remarks.append(
                    f"{Path(name).name}, line {error.lineno}: SyntaxError: {error.msg}"
                )

    def start(self) -> None:
        vars(self.module)["__getattr__"] = self.provide
        first = [s for s in self.statements if s.is_wanted_class or self.must_import(s)]
        names = {name for s in first for name in s.binds | s.reads}
        names |= {
            name
            for s in self.statements
            for name in s.binds
            if is_wanted_name(name) and name != name.lower()
        }
        self.run({*first, *needed(self.statements, names)})

    def must_import(self, statement: Statement) -> bool:
        """The submission's own modules may patch the engine, and a * may bring any name."""
        for node in statement.runs_now:
            if isinstance(node, IMPORTS) and not statement.is_experiment:
                names, level = [alias.name for alias in node.names], getattr(node, "level", 0)
                modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else names
                if "*" in names or any(
                    self.submission.locate(m, self.file, level, names) for m in modules
                ):
                    return True
        return False

    def run(self, chosen: Iterable[Statement]) -> None:
        pending = set(chosen)
        for statement in self.statements:
            if statement in pending and statement not in self.done:
                self.done.add(statement)
                outcome = self.submission.watch.attempt(
                    partial(exec, statement.code, vars(self.module))
                )
                if outcome.error:
                    self.submission.remarks.append(f"{outcome.line} {outcome.failure}")

    def provide(self, name: str) -> Any:
        if name == "__all__":  # what `import *` would bring, less the experiments' variables
            plain = (
                s
                for s in self.statements
                if s.defines or not any(isinstance(n, ast.Call) for n in s.runs_now)
            )
            self.run(needed(self.statements, {x for s in plain for x in s.binds}))
            return [name for name in vars(self.module) if name[0] != "_"]
        if not name.startswith("__"):
            self.run(needed(self.statements, [name]))
            if name in vars(self.module):
                return vars(self.module)[name]
            if self.file.name == "__init__.py" and (path := inside(self.file.parent, [name])):
                return self.submission.module(path)
        raise AttributeError(f"{self.file.name} has no {name}")
