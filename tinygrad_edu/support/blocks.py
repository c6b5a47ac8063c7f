"""`@block`: it notes on a function's results which call made them. Only drawings read the notes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from itertools import count
from types import GeneratorType
from typing import Any

from .numbers import NumberLike
from .standin import TRACE

CLOCK = count()
LAZY = GeneratorType, map, filter, zip, enumerate


@dataclass(eq=False)
class BlockCall:
    """One call. It does not hold its results, because they hold it."""

    name: str
    code: Callable[..., Any] | None
    arguments: dict[int | str, Any]  # by position or keyword, with lists as they were at the time
    start: int = 0  # an outer call starts before the calls inside it
    size: int = 0  # how many Values it returned
    shape: tuple[int, ...] = ()  # of a table of parameters, which no call made

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"code": None}  # a local function cannot be pickled


def block[F: Callable[..., Any]](function: F) -> F:
    """Draw and step through each call of this function as one box, which can be opened.

    The box has the function's name. On a class, or on its `__call__`, it has the class's name.
    No number changes.

    >>> @block
    ... def swish(x):
    ...     return x * x.sigmoid()
    >>> "out = swish(x)" in explain(swish(Value(2.0, label="x")))
    True
    """
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(block(function.__func__))
    if not callable(function):
        raise TypeError(f"block marks a function or a class, got {type(function).__name__}")
    if isinstance(function, type):
        function.__call__ = block(function.__call__)  # type: ignore[method-assign]
        return function

    @wraps(function, updated=("__dict__",) if hasattr(function, "__name__") else ())
    def in_a_box(*args: Any, **keywords: Any) -> Any:
        if TRACE.get():  # the vectorizer draws nothing
            return function(*args, **keywords)
        call = BlockCall(name_of(function, args), in_a_box, {}, next(CLOCK))
        given = [noted(call, position, x) for position, x in enumerate(args)]
        result = function(*given, **{key: noted(call, key, x) for key, x in keywords.items()})
        if type(result) is GeneratorType:
            return marked_when_read(call, result)
        mark(call, result)
        return result

    in_a_box.block = in_a_box  # type: ignore[attr-defined]  # a further wrapper is not this one
    return in_a_box  # type: ignore[return-value]


def name_of(function: Any, args: tuple[Any, ...]) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    return type(args[0]).__name__ if name in ("__call__", "forward") and args else name


def noted(call: BlockCall, key: int | str, argument: Any) -> Any:
    """The argument, for the function to use. A generator's items are noted as they pass."""
    if type(argument) not in LAZY:
        call.arguments[key] = snapshot(argument)
        return argument
    items: list[Any] = []
    call.arguments[key] = items

    def passing() -> Iterator[Any]:
        for item in argument:
            items.append(snapshot(item))
            yield item

    return passing()


def snapshot(thing: Any, depth: int = 0) -> Any:
    """Its Values and numbers, in nested lists. Anything else becomes None."""
    if isinstance(thing, (NumberLike, int, float)):
        return thing
    if hasattr(thing, "tolist"):  # from NumPy
        return snapshot(thing.tolist(), depth)
    if depth < 8 and isinstance(thing, (list, tuple, dict)):  # a list may hold itself
        items = thing.values() if isinstance(thing, dict) else thing
        return [x if isinstance(x, NumberLike) else snapshot(x, depth + 1) for x in items]
    return None


def values_in(tree: Any) -> list[Any]:
    """The Values in a snapshot, in order."""
    if type(tree) is list:
        return [value for part in tree for value in values_in(part)]
    return [tree] if isinstance(tree, NumberLike) else []


def mark(call: BlockCall, result: Any) -> None:
    """Note the call on each result that it computed, with that result's position."""
    outputs = values_in(snapshot(result))
    given = set(values_in(list(call.arguments.values())))
    for position, value in enumerate(outputs, call.size):
        if value.inputs and value not in given:
            value.blocks = (*notes_on(value), (call, position))
    call.size += len(outputs)


def marked_when_read(call: BlockCall, results: Iterator[Any]) -> Iterator[Any]:
    for item in results:
        mark(call, item)
        yield item


def notes_on(value: Any) -> tuple[tuple[BlockCall, int], ...]:
    """The calls that returned it, from the innermost outward."""
    return getattr(value, "blocks", ())


def as_one_box(name: str, rows: list[list[Any]]) -> None:
    """Draw whichever of these parameters a graph uses as one box."""
    table = BlockCall(name, None, {}, shape=(len(rows), len(rows[0])))
    for position, value in enumerate(values_in(rows)):
        value.blocks = ((table, position),)
