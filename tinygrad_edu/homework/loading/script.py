"""Running one file or notebook: every statement in order, but for the experiments.

An experiment is a statement that defines nothing, and that is meant only for when the file is the
program, calls a backward pass, runs long, or reaches outside plain computation: a library, a file,
the keyboard. If checked code later asks for a name that such a statement sets, it is run then.
Imports of libraries wait in the same way, so that one which is slow or missing does no harm.
"""

import __future__

import ast
import builtins
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ...graph.foreign import BACKWARD_NAME
from ..monitor import Halt, Monitor
from .sources import read_statements

PREFIX = "submission_"  # of the name of each module of a student's
MOST_LINES = 300_000  # that a statement may run before it counts as an experiment
DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
IMPORTS = ast.Import, ast.ImportFrom
OUTSIDE = "open", "input", "exit", "quit", "help", "breakpoint"
# Modules that only compute. Any other is a library.
PLAIN = {
    *("__future__", "abc", "collections", "contextlib", "copy", "dataclasses", "decimal", "enum"),
    *("fractions", "functools", "itertools", "math", "numbers", "numpy", "operator", "random"),
    *("statistics", "sys", "types", "typing", "warnings", "weakref"),
}


class Experiment(Halt):
    """The statement that is running has turned out to be one."""


class Statement:
    def __init__(self, file: str, tree: ast.stmt) -> None:
        self.file, self.tree, self.nodes = file, tree, list(run_at_once(tree))
        self.defines = any(isinstance(node, DEFINITIONS + IMPORTS) for node in self.nodes)

    def compiled(self) -> CodeType:
        flags = __future__.annotations.compiler_flag
        module = ast.Module([self.tree], [])
        code: CodeType = compile(module, self.file, "exec", flags, dont_inherit=True)
        return code

    @property
    def names(self) -> list[str]:
        """Those that it sets."""
        if isinstance(self.tree, IMPORTS):
            return [alias.asname or alias.name.partition(".")[0] for alias in self.tree.names]
        stored = (x for x in self.nodes if isinstance(x, ast.Name) and type(x.ctx) is ast.Store)
        return [name.id for name in stored]

    @property
    def is_for_the_program(self) -> bool:
        return isinstance(self.tree, ast.If) and "__name__ ==" in ast.unparse(self.tree.test)

    @property
    def calls_backward(self) -> bool:
        called = (ast.unparse(node.func) for node in self.nodes if isinstance(node, ast.Call))
        return any(BACKWARD_NAME.match(name.rpartition(".")[2]) for name in called)


def run_at_once(tree: ast.AST) -> Iterator[ast.AST]:
    """Its nodes, except for the bodies of functions and classes."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
            pending += ast.iter_child_nodes(node)


class LateNames(dict[str, Any]):
    """A module's built-in names. Python asks here last, so what has waited is provided here."""

    def __init__(self, provide: Callable[[str], Any], import_: Callable[..., Any]) -> None:
        super().__init__({k: x for k, x in vars(builtins).items() if k not in OUTSIDE})
        self["__import__"], self.provide = import_, provide

    def __missing__(self, name: str) -> Any:
        return self.provide(name)


class Script:
    """A module of the student's."""

    def __init__(self, module: ModuleType, monitor: Monitor, import_: Callable[..., Any]) -> None:
        self.module, self.names, self.monitor = module, vars(module), monitor
        self.waiting: dict[str, Statement] = {}  # by the name that it would set
        self.star_imports: list[Statement] = []
        self.not_run: list[Statement] = []
        self.problems: list[str] = []  # definitions that failed, and cells that could not be read
        self.current: Statement | None = None
        self.names["__builtins__"] = LateNames(self.provide, import_)
        self.names["__getattr__"] = self.attribute

    def run(self, file: Path, is_library: Callable[[str, list[str], int], bool]) -> None:
        """`is_library` is asked about an import's module, names and level."""
        trees, self.problems = read_statements(file)
        for name, tree in trees:
            assert self.monitor.files is not None
            self.monitor.files.add(name)
            for statement in (Statement(name, part) for part in one_by_one(tree)):
                if isinstance(statement.tree, IMPORTS) and is_library(*imported(statement.tree)):
                    self.postpone(statement)
                elif statement.is_for_the_program or (
                    statement.calls_backward and not statement.defines
                ):
                    self.not_run.append(statement)
                else:
                    self.execute(statement)

    def postpone(self, statement: Statement) -> None:
        self.waiting |= dict.fromkeys(statement.names, statement)
        if statement.names == ["*"]:
            self.star_imports.append(statement)

    def execute(self, statement: Statement) -> None:
        before, self.current = dict(self.names), statement
        outcome = self.monitor.attempt(lambda: exec(statement.compiled(), self.names), MOST_LINES)
        self.current = None
        if outcome.error and statement.defines:
            place = outcome.line or f"{Path(statement.file).name}, line {statement.tree.lineno}"
            self.problems.append(f"{place} {outcome.failure}")
        elif outcome.error:
            self.not_run.append(statement)
            self.postpone(statement)
        for name in [name for name, item in self.names.items() if item is not before.get(name)]:
            old = before.get(name, getattr(builtins, name, None))
            if not self.may_replace(old, self.names[name]):
                self.names[name] = old

    def may_replace(self, old: Any, new: Any) -> bool:
        """`exp = x.exp()` leaves the function `exp` in place, as a library's MLP leaves theirs."""
        if isinstance(old, type) and isinstance(new, type):
            return is_students(new) or not is_students(old)
        is_code = callable(old) or isinstance(old, ModuleType)
        return not is_code or callable(new) or isinstance(new, ModuleType)

    def provide(self, name: str) -> Any:
        is_waiting = name in self.waiting or name in (*OUTSIDE, "get_ipython")
        if self.current and not self.current.defines and (is_waiting or self.star_imports):
            raise Experiment
        if name in OUTSIDE:
            return getattr(builtins, name)
        for statement in [self.waiting[name]] if name in self.waiting else self.star_imports:
            found: dict[str, Any] = {}  # so that it replaces nothing that was defined since
            exec(statement.compiled(), self.names, found)
            self.names |= {key: item for key, item in found.items() if key not in self.names}
        return self.names[name]

    def attribute(self, name: str) -> Any:
        if name not in self.waiting:
            raise AttributeError(f"{Path(self.names['__file__']).name} has no {name}")
        return self.provide(name)

    def share_with(self, other: Script) -> None:
        """`from this import *` also brings the names that are waiting."""
        for name in self.waiting.keys() - other.waiting.keys():
            other.waiting[name] = self.waiting[name]


def is_students(kind: type) -> bool:
    """Whether the class was written in a submission, on no base from a library."""
    homes = [str(base.__module__).partition(".")[0] for base in kind.__mro__]
    are_plain = (home.startswith(PREFIX) or home in (*PLAIN, "builtins") for home in homes)
    return homes[0].startswith(PREFIX) and all(are_plain)


def one_by_one(tree: ast.stmt) -> list[ast.stmt]:
    """`import math, torch` as two statements."""
    if not isinstance(tree, ast.Import):
        return [tree]
    return [ast.copy_location(ast.Import([alias]), tree) for alias in tree.names]


def imported(tree: ast.Import | ast.ImportFrom) -> tuple[str, list[str], int]:
    names = [alias.name for alias in tree.names]
    if isinstance(tree, ast.Import):
        return names[0], [], 0
    return tree.module or "", names, tree.level
