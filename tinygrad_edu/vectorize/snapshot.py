"""Everything that a model and its loss can reach and change, saved so that a trace leaves no mark.

Code that counts its calls, keeps a log or draws random numbers does something new each time.
Comparing finds such code, and restoring lets it start afresh on the scalar engine.
"""

from __future__ import annotations

import gc
import io
import operator
import pickle
import random
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CellType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..engine import Value
from .unknown import NotVectorizable

PACKAGE = Path(__file__).parents[1]
INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
PLAIN = frozenset({int, float, bool, str, bytes, complex, type(None)})
UNREPEATABLE = frozenset({"urandom", "secrets", "SystemRandom", "default_rng", "perf_counter"})
MAX_ARRAY = 1_000_000  # larger arrays are data, and copying them would cost memory
MISSING = object()
DRAWS = "it draws random numbers"


def same_items(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(map(operator.is_, a, b))


class Part(NamedTuple):
    """One piece of state: how to read it, compare it and write it back."""

    reason: str
    read: Callable[[], Any]
    write: Callable[[Any], Any]
    same: Callable[[Any, Any], bool] = same_items


class Snapshot:
    def __init__(self, *roots: Any) -> None:
        self.values: list[Value] = []
        self.has_user_code = False
        self.parts: list[Part] = []
        self.packages = {package_of(root) for root in roots} - {PACKAGE.name, "functools"}
        self.search(list(roots))
        if self.has_user_code:
            self.add_generator(random.getstate, random.setstate)
            self.add_generator(np.random.get_state, np.random.set_state)
        self.saved = [part.read() for part in self.parts]

    def changes(self) -> list[tuple[Part, Any]]:
        pairs = zip(self.parts, self.saved, strict=True)
        return [(part, saved) for part, saved in pairs if not part.same(part.read(), saved)]

    def restore(self) -> str:
        """Undo every change. Returns what the first one says about the code, or ""."""
        changes = self.changes()
        for part, saved in changes:
            part.write(saved)
        return changes[0][0].reason if changes else ""

    def search(self, pending: list[Any]) -> None:
        """Objects are followed whole; modules and classes only by the names that the code uses."""
        seen: dict[int, Any] = {}
        self.names = {"__call__", "__getattr__", "__getitem__", "__iter__"}
        self.scopes: dict[int, tuple[Any, set[str]]] = {}
        while pending:
            item = pending.pop()
            if id(item) not in seen:
                seen[id(item)] = item
                held = self.visit(item)
                self.values += [x for x in held if isinstance(x, Value)]
                pending += [x for x in held if not isinstance(x, Value) and type(x) not in PLAIN]
            if not pending:
                pending = [self.named_members()]
                if not pending[0]:
                    return

    def named_members(self) -> tuple[Any, ...]:
        found = []
        for scope, followed in self.scopes.values():
            for name in self.names - followed:
                members = scope if isinstance(scope, dict) else vars(scope)
                if name in members or isinstance(scope, dict):
                    self.add_variable(scope, name, partial(members.get, name, MISSING))
                    found.append(members.get(name))
            followed |= self.names
        return tuple(found)

    def visit(self, item: Any) -> Any:
        """Save what is mutable in `item`, and return what it holds."""
        if isinstance(item, FunctionType):
            return self.visit_function(item)
        if isinstance(item, (type, ModuleType)):
            if item is sys.modules["time"]:
                raise NotVectorizable("it reads the clock")
            for scope in getattr(item, "__mro__", [item]):
                module = sys.modules.get(scope.__module__) if isinstance(scope, type) else scope
                if self.is_users(package_of(scope), getattr(module, "__file__", None)):
                    self.scopes.setdefault(id(scope), (scope, set()))
            return ()
        if isinstance(item, CellType):
            read = partial(cell_contents, item)
            self.add_variable(item, "cell_contents", read, "a variable that it closes over")
            return [read()]
        if isinstance(item, random.SystemRandom):
            raise NotVectorizable(DRAWS)
        if isinstance(item, random.Random):
            return self.add_generator(item.getstate, item.setstate)
        if isinstance(item, np.random.RandomState):
            return self.add_generator(item.get_state, item.set_state)
        if isinstance(item, np.random.Generator):
            bits = item.bit_generator
            return self.add_generator(lambda: bits.state, partial(setattr, bits, "state"))
        if isinstance(item, (io.IOBase, np.generic)):
            return ()
        if isinstance(item, Iterator):
            raise NotVectorizable(f"it can read from an iterator, a {type(item).__name__}")
        if isinstance(item, np.ndarray):
            return self.visit_array(item)
        return self.visit_object(item)

    def visit_function(self, function: FunctionType) -> Any:
        if self.is_users(package_of(function), function.__code__.co_filename):
            names = set(names_in(function.__code__))
            if names & UNREPEATABLE:
                raise NotVectorizable(f"{DRAWS} or reads the clock ({min(names & UNREPEATABLE)})")
            self.names |= names
            self.scopes.setdefault(id(function.__globals__), (function.__globals__, set()))
        return function.__closure__, function.__defaults__, function.__kwdefaults__, vars(function)

    def visit_array(self, array: Any) -> Any:
        if array.size <= MAX_ARRAY and array.flags.writeable:
            write = partial(np.copyto, array)
            self.parts.append(Part("it writes to an array", array.copy, write, same_bytes))
        return array.ravel().tolist() if array.dtype == object else ()

    def visit_object(self, item: Any) -> Any:
        kind = type(item)
        reason = f"it changes a {kind.__name__} as it runs"
        if isinstance(item, (list, set, deque)):
            self.parts.append(Part(reason, partial(list, item), partial(refill, item)))
        elif isinstance(item, dict):
            self.add_dict(item, reason)
        if kind in (list, tuple):
            return item
        if hasattr(item, "__dict__"):
            self.add_dict(vars(item), f"it changes an attribute of its {kind.__name__} as it runs")
        for base in kind.__mro__:
            for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
                if isinstance(slot, MemberDescriptorType):
                    self.add_variable(item, name, partial(getattr, item, name, MISSING))
        return [kind, *gc.get_referents(item)]

    def is_users(self, package: str, file: str | None) -> bool:
        """Whether this is the user's code, and not ours or some installed library's."""
        if package in (PACKAGE.name, "builtins", "collections", "functools"):
            return False
        self.has_user_code = True
        if package in self.packages or package == "__main__":
            return True
        return not file.startswith(INSTALLED) if file else package not in sys.stdlib_module_names

    def add_dict(self, mapping: dict[Any, Any], reason: str) -> None:
        def write(flat: list[Any]) -> None:
            half = len(flat) // 2
            refill(mapping, dict(zip(flat[:half], flat[half:], strict=True)))

        self.parts.append(Part(reason, lambda: [*mapping, *mapping.values()], write))

    def add_variable(self, owner: Any, name: str, read: Callable[[], Any], what: str = "") -> None:
        def write(value: Any) -> None:
            if value is MISSING:
                (operator.delitem if isinstance(owner, dict) else delattr)(owner, name)
            else:
                (operator.setitem if isinstance(owner, dict) else setattr)(owner, name, value)

        reason = f"it changes {what or repr(name)} as it runs"
        self.parts.append(Part(reason, read, write, operator.is_))

    def add_generator(self, read: Callable[[], Any], write: Callable[[Any], Any]) -> tuple[()]:
        self.parts.append(Part(DRAWS, read, write, same_state))
        return ()


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
        elif isinstance(constant, str) and constant.isidentifier():  # perhaps for getattr
            yield constant


def package_of(item: Any) -> str:
    name = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", "")
    return str(name).partition(".")[0]


def cell_contents(cell: CellType) -> Any:
    with suppress(ValueError):
        return cell.cell_contents
    return MISSING


def refill(container: Any, contents: Any) -> None:
    container.clear()
    (container.update if isinstance(container, (dict, set)) else container.extend)(contents)


def same_bytes(a: Any, b: Any) -> bool:
    return bool(a.tobytes() == b.tobytes())


def same_state(a: Any, b: Any) -> bool:
    return pickle.dumps(a) == pickle.dumps(b)  # states are nested tuples, dicts and arrays
