"""Whether one trace can stand for every example. It can only if the code is pure.

No inspection can prove that of arbitrary Python, so we never guess: code is pure if it is ours and
unchanged, or if the user has marked it.
"""

import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any

from .. import engine, layers, losses, nn, ops, optim
from ..engine import Value
from ..support import maths
from ..support.bytecode import with_nested
from ..support.files import is_our_file
from ..support.numbers import HasData
from ..support.rng import Draws

OUR_FILES = engine, ops, nn, losses, layers, optim, maths
# Each of our classes, and the attributes that its code reads.
OUR_CLASSES: dict[type, tuple[str, ...]] = {
    nn.Neuron: ("w", "b", "nonlin"),
    nn.Layer: ("neurons",),
    nn.MLP: ("layers",),
    layers.Sequential: ("layers",),
    layers.Embedding: ("rows",),
    layers.Dropout: ("p", "draws", "_training"),
    Draws: (),
    **dict.fromkeys([optim.SGD, optim.Adagrad, optim.Adam], ()),
}
SCOPES: list[Any] = [
    *OUR_FILES,
    *dict.fromkeys(base for c in (Value, *OUR_CLASSES) for base in c.__mro__[:-1]),
]
SCOPES.remove(HasData)  # the guards come and go there
PLAIN = {bool, int, float, str, type(None)}
CURE = (
    "if its result depends only on its arguments and the parameters, and it changes nothing, "
    "mark it with @pure from tinygrad_edu.train"
)


def pure[T: Callable[..., Any]](code: T) -> T:
    """Promise that a class or a function, with all that it calls, is safe to trace.

    Its result must depend on its arguments and the parameters alone, and it must change nothing.
    A subclass needs its own mark.

    >>> loss = pure(lambda output, target: (output - target) ** 4)
    >>> fit(MLP(1, [1]), [0, 1], [0, 1], loss=loss).engine
    'vectorized'
    """
    if not callable(code):
        raise TypeError(f"pure marks a class or a function, got {type(code).__name__}")
    try:
        code.__pure__ = code  # type: ignore[attr-defined]  # an heir or a wrapper is not `code`
    except AttributeError, TypeError:  # a built-in or a bound method takes no attributes
        return pure(wraps(code)(lambda *args: code(*args)))  # type: ignore[return-value]
    return code


def is_marked(thing: Any) -> bool:
    return any(getattr(x, "__pure__", None) is x for x in (thing, type(thing)))


@dataclass
class Verdict:
    reason: str = ""  # why the code cannot be trusted
    is_ours: bool = True
    values: list[Value] = field(default_factory=list)  # those that our part of the code reads

    def doubt(self, thing: Any, reason: str) -> None:
        self.is_ours = False
        if not is_marked(thing):
            self.reason = self.reason or f"{reason}; {CURE}"

    def examine(self, thing: Any) -> None:
        kind = type(thing)
        if kind in (list, tuple):
            if set(map(type, thing)) == {Value}:
                self.values += thing
            else:
                for item in thing:
                    self.examine(item)
        elif kind is Value:
            self.values.append(thing)
        elif kind in OUR_CLASSES:
            self.examine([getattr(thing, name) for name in OUR_CLASSES[kind]])
            for name, item in vars(thing).items():
                if callable(item) and hasattr(kind, name):
                    self.doubt(item, f"this {kind.__name__}'s {name} is patched")
        elif is_our_function(thing) and not is_marked(thing):
            # As primitives and `grad` do, it may hold a function of the user's.
            held = (cell.cell_contents for cell in thing.__closure__ or ())
            self.examine([item for item in held if item is not thing])
        elif kind not in PLAIN and not isinstance(thing, float):
            name = getattr(thing, "__name__", kind.__name__)
            self.doubt(thing, f"{name} is not marked as pure")


def examine(*things: Any) -> Verdict:
    """Whether these models, losses or optimizers can be traced, with our code as it stands."""
    verdict, code = Verdict(), our_code()
    if len(code) != len(UNPATCHED) or not all(map(operator.is_, code, UNPATCHED, strict=True)):
        for name, patch in patches():
            verdict.doubt(patch, f"{name} is patched")
        verdict.examine([*nn.ACTIVATIONS.values()])
        if verdict.is_ours:
            UNPATCHED[:] = code
    verdict.examine(things)
    return verdict


def our_code() -> list[Any]:
    """Every function, class and method of ours that a trace may run."""
    found: list[Any] = [*nn.ACTIVATIONS.values()]
    for scope in SCOPES:
        found += vars(scope).values()
    return found


UNPATCHED: list[Any] = []  # our code, when it was last found to be so


def is_our_function(thing: Any) -> bool:
    return type(thing) is FunctionType and is_our_file(thing.__code__.co_filename)


def without_block(function: Any) -> Any:
    """The function as it was written, if `block` has wrapped it."""
    is_block = type(function) is FunctionType and vars(function).get("block") is function
    return without_block(function.__wrapped__) if is_block else function


def patches() -> Iterator[tuple[str, Any]]:
    """What has taken the place of our code. A method that was only added is never called by it."""
    items: list[tuple[Any, str, Any]] = [
        (scope, name, item) for scope in SCOPES for name, item in vars(scope).items()
    ]
    used = {"backward", "step"}
    for *_, item in items:
        if is_our_function(item := without_block(item)):
            used.update(name for code in with_nested(item.__code__) for name in code.co_names)
    for scope, name, item in items:
        item = item.fget if isinstance(item, property) else item
        is_called = name in used or (name.startswith("__") and name not in NOT_METHODS)
        if is_called and callable(item) and not is_as_we_left_it(item, scope):
            yield f"{scope.__name__}.{name}", item


NOT_METHODS = "__hash__", "__annotate__", "__annotate_func__", "__pure__"


def is_as_we_left_it(item: Any, scope: Any) -> bool:
    item = without_block(item)
    if is_our_function(item):
        return not hasattr(item, "__wrapped__")  # that would be a primitive
    if not isinstance(scope, ModuleType):
        return False
    home = str(getattr(item, "__module__", "")).partition(".")[0]
    is_ours = home == engine.__package__ and type(item) is not FunctionType
    is_import = hasattr(item, "__name__") and home in sys.stdlib_module_names | {"numpy"}
    return is_ours or is_import
