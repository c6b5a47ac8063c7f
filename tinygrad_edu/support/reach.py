"""Everything that some code can reach: attributes, containers, closures and the globals it names.

This is how we know which Values a function may read, and whether anything has changed since it was
traced. Where something cannot be looked into, the answer says so, and callers assume the worst.
"""

import dis
import gc
import random
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from functools import lru_cache, partial
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any

from .bytecode import with_nested

Reader = Callable[[Any], list[Any]]  # it lists what an object holds

MOST_ITEMS = 1_000_000  # not counting Values
NEVER_CHANGE = {
    *(type(None), type(...), bool, int, float, complex, str, bytes, range, CodeType),
    *(MemberDescriptorType, MethodDescriptorType, WrapperDescriptorType),
}
# Types written in C, for which the garbage collector lists all that they hold.
SEE_THROUGH = {
    *(object, list, tuple, set, frozenset, deque, slice, dict, defaultdict, OrderedDict),
    *(partial, property, staticmethod, classmethod, CellType, SimpleNamespace),
    *(MethodType, BuiltinFunctionType, MethodWrapperType),
    *random.Random.__mro__,  # pure code draws nothing from it
}
# Their functions and classes are taken to hold no state of the user's.
LIBRARIES = sys.stdlib_module_names | {"numpy", __name__.partition(".")[0]}
LOOKS_UP_BY_TEXT = {"globals", "eval", "exec", "__import__", "import_module", "sys", "importlib"}
LOOKS_UP_BY_TEXT |= {"os", "environ", "getenv"}
IMMUTABLE_TYPE = 1 << 8  # the flag that tells a class written in C from one written in Python


class Sealed:
    """The search finds such an object, but does not look inside it."""


class Reach:
    """One search from some roots."""

    def __init__(self, *roots: Any) -> None:
        self.sealed: list[Any] = []  # such as Values, in the order of meeting them
        self.holders: list[tuple[Reader, Any]] = []  # all else that holds something
        self.arrays: list[Any] = []
        self.generators: list[Any] = []  # NumPy's, of random numbers
        self.is_complete = True
        self.sets_globals = False
        self.items_left = MOST_ITEMS
        seen: set[int] = set()
        stack = list(reversed(roots))
        while stack:
            thing = stack.pop()
            if isinstance(thing, Sealed):
                self.sealed.append(thing)
            elif type(thing) not in NEVER_CHANGE and id(thing) not in seen:
                seen.add(id(thing))
                stack += reversed(self.enter(thing))

    def found[T](self, kind: type[T]) -> list[T]:
        """The sealed objects of this kind, each once."""
        kinds = {each for each in set(map(type, self.sealed)) if issubclass(each, kind)}
        return list(dict.fromkeys([thing for thing in self.sealed if type(thing) in kinds]))

    def places(self) -> set[int]:
        """The ids of all that it found that can be written to."""
        holders = (thing for _, thing in self.holders if type(thing) is not tuple)
        owners = (array if array.base is None else array.base for array in self.arrays)
        return {*map(id, holders), *map(id, owners)}

    def enter(self, thing: Any) -> list[Any]:
        """Note a holder, and return those of its items that are still to be searched."""
        reader = self.reader_for(thing)
        if reader is None:
            return []
        items = reader(thing)
        kinds = set(map(type, items))
        is_all_sealed = all(issubclass(kind, Sealed) for kind in kinds)
        if is_all_sealed:
            self.sealed += items
        else:
            self.items_left -= len(items)
        if self.items_left < 0:
            self.is_complete = False
            return []
        self.holders.append((reader, thing))
        return [] if is_all_sealed or kinds <= NEVER_CHANGE else items

    def reader_for(self, thing: Any) -> Reader | None:
        kind = type(thing)
        if kind is list or kind is tuple:
            return list
        if kind is FunctionType:
            if not self.is_users(thing.__globals__.get("__name__")):
                return in_closure
            self.is_complete &= names_in(thing.__code__)[1]
            self.sets_globals |= bool(globals_set_by(thing.__code__))
            return in_function
        if issubclass(kind, ModuleType):
            return in_namespace if self.is_users(thing.__name__) else None
        if issubclass(kind, type):
            return in_namespace if self.is_users(thing.__module__) else None
        if kind.__name__ in ("Generator", "RandomState") and kind.__module__.startswith("numpy."):
            self.generators.append(thing)
        if kind.__module__.partition(".")[0] == "numpy" and kind.__flags__ & IMMUTABLE_TYPE:
            if kind.__name__ != "ndarray":
                return None  # a number, a dtype or a function
            if thing.dtype == object:
                return in_object_array
            self.arrays.append(thing)
            return None
        self.is_complete &= is_see_through(kind)
        return in_dict if issubclass(kind, dict) else gc.get_referents

    def is_users(self, module: Any) -> bool:
        """Whether to search a module's code. Installed packages are too large to."""
        if str(module).partition(".")[0] in LIBRARIES:
            return False
        path = getattr(sys.modules.get(module), "__file__", None) or ""
        is_installed = "site-packages" in path or "dist-packages" in path
        self.is_complete &= not is_installed
        return not is_installed


def is_see_through(kind: type) -> bool:
    return all(base in SEE_THROUGH or not base.__flags__ & IMMUTABLE_TYPE for base in kind.__mro__)


def in_dict(mapping: dict[Any, Any]) -> list[Any]:
    return [*dict.keys(mapping), *gc.get_referents(mapping)]  # the collector skips keys of text


def in_object_array(array: Any) -> list[Any]:
    return list(array.flat)


def in_closure(function: FunctionType) -> list[Any]:
    return list(function.__closure__ or ())


def in_function(function: FunctionType) -> list[Any]:
    names, _ = names_in(function.__code__)
    own = function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)
    return [*own, *in_closure(function), *map(function.__globals__.get, names)]


def in_namespace(owner: Any) -> list[Any]:
    """What a class or a module defines, without Python's own bookkeeping."""
    defined = [
        item
        for name, item in list(vars(owner).items())
        if type(item) is FunctionType or not name.startswith(("__", "_abc_"))
    ]
    return [*defined, *getattr(owner, "__bases__", ())]


@lru_cache(maxsize=4096)
def globals_set_by(code: CodeType) -> tuple[str, ...]:
    steps = (step for part in with_nested(code) for step in dis.get_instructions(part))
    return tuple(x.argval for x in steps if x.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"))


@lru_cache(maxsize=4096)
def names_in(code: CodeType) -> tuple[tuple[str, ...], bool]:
    """The globals that this code reads, and whether it has no other way to the user's names."""
    steps = [step for part in with_nested(code) for step in dis.get_instructions(part)]
    names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    imported = {step.argval.partition(".")[0] for step in steps if step.opname == "IMPORT_NAME"}
    is_all = imported <= LIBRARIES and LOOKS_UP_BY_TEXT.isdisjoint([*names, *imported])
    return tuple(dict.fromkeys(names)), is_all
