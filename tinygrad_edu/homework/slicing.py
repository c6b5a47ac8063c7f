"""Which top-level statements are definitions, and which others those need. The rest never run."""

from __future__ import annotations

import ast
import dis
from collections.abc import Iterable, Iterator
from types import CodeType

from ..graph.foreign import BACKWARD_NAME
from ..support.bytecode import with_nested

NETWORK = "neuron", "layer", "mlp"
MUTATORS = {"append", "extend", "insert", "add", "update", "setdefault", "register"}
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
DEFINITIONS = *FUNCTIONS, ast.ClassDef
IMPORTS = ast.Import, ast.ImportFrom


class Statement:
    def __init__(self, file: str, tree: ast.stmt, flags: int) -> None:
        self.tree = tree
        self.code = compile(ast.Module([tree], []), file, "exec", flags, dont_inherit=True)
        self.reads = set(names_in(self.code, ("LOAD_NAME", "LOAD_GLOBAL")))
        self.binds = {
            op.argval for op in dis.get_instructions(self.code) if op.opname == "STORE_NAME"
        }
        self.changes = set(changed_in(self.code, tree))  # for a function, when it is called
        self.runs_now = [*run_now(tree)]
        self.defines = any(isinstance(node, DEFINITIONS + IMPORTS) for node in self.runs_now)

    @property
    def is_experiment(self) -> bool:
        """Whether it runs a backward pass, or is meant only for when the file is the program."""
        if isinstance(self.tree, ast.If) and "__name__ ==" in ast.unparse(self.tree.test):
            return True
        calls = (node.func for node in self.runs_now if isinstance(node, ast.Call))
        return any(isinstance(f, ast.Attribute) and BACKWARD_NAME.match(f.attr) for f in calls)

    @property
    def is_wanted_class(self) -> bool:
        classes = [node for node in self.runs_now if isinstance(node, ast.ClassDef)]
        methods = [x.name for node in classes for x in node.body if isinstance(x, FUNCTIONS)]
        is_engine = any(
            name in ("__add__", "__mul__") or BACKWARD_NAME.match(name) for name in methods
        )
        return is_engine or any(is_wanted_name(node.name) for node in classes)


def is_wanted_name(name: str) -> bool:
    return name.lower() in ("value", *NETWORK)


def names_in(code: CodeType, opnames: Iterable[str]) -> Iterator[str]:
    for part in with_nested(code):
        yield from (op.argval for op in dis.get_instructions(part) if op.opname in opnames)


def changed_in(code: CodeType, tree: ast.stmt) -> Iterator[str]:
    """The names whose objects it writes to, as in `Value.tanh = f` and `OPS.append(f)`."""
    yield from names_in(code, ["STORE_GLOBAL"])
    for node in ast.walk(tree):
        target = None
        if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store):
            target = node.value
        elif isinstance(node, ast.Call) and node.args and ast.unparse(node.func) == "setattr":
            target = node.args[0]
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in MUTATORS:
            target = node.func.value  # type: ignore[attr-defined]
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


def run_now(tree: ast.AST) -> Iterator[ast.AST]:
    """Its nodes, except for the bodies of functions and classes."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        body = getattr(node, "body", []) if isinstance(node, (*DEFINITIONS, ast.Lambda)) else []
        skipped = body if isinstance(body, list) else [body]
        pending += [child for child in ast.iter_child_nodes(node) if child not in skipped]


def needed(statements: list[Statement], names: Iterable[str]) -> list[Statement]:
    """The statements that define these names, patch them, or give what those use, in order."""
    defined = {name for s in statements if s.defines for name in s.binds}
    classes = {name for s in statements if isinstance(s.tree, ast.ClassDef) for name in s.binds}
    classes |= set(filter(is_wanted_name, defined))
    functions = {s.tree.name: s for s in statements if isinstance(s.tree, FUNCTIONS)}

    def serves(s: Statement) -> set[str]:
        used = {node.id for node in s.runs_now if isinstance(node, ast.Name)}
        changes = {name for f in used & functions.keys() for name in functions[f].changes}
        if isinstance(s.tree, ast.ClassDef):  # an op's class may register itself by inheriting
            return s.binds | changes | (used & classes)
        if isinstance(s.tree, FUNCTIONS):
            return s.binds | changes | (used & classes if s.tree.decorator_list else set())
        calls = [node for node in s.runs_now if isinstance(node, ast.Call)]
        for call in calls:  # add_ops(Value)
            if getattr(call.func, "id", "") in functions:
                changes |= {x.id for x in call.args if isinstance(x, ast.Name)} & classes
        if s.defines:
            return s.binds | s.changes | changes
        if isinstance(s.tree, (ast.For, ast.While)):
            return s.changes | changes
        # `exp = x.exp()` in an experiment must not take the place of a function.
        return s.binds - (defined if calls else set()) | s.changes | changes

    candidates = {s: serves(s) for s in statements if not s.is_experiment}
    wanted, chosen = set(names), set()
    while more := [s for s, served in candidates.items() if s not in chosen and served & wanted]:
        chosen.update(more)
        wanted.update(name for s in more for name in s.reads)
    return [s for s in statements if s in chosen]
