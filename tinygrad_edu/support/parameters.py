"""What a model holds, by path; and the rare cases of `Module.parameters`."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator, ValuesView
from contextvars import ContextVar
from functools import partial
from itertools import repeat
from operator import attrgetter
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .interrupts import run_with
from .numbers import NumberLike
from .reach import Sealed

HOLD_NOTHING = {bool, int, float, str, type(None)}
# The parts whose own parameters() is running. One may ask the model that holds it.
ASKED: ContextVar[tuple[int, ...]] = ContextVar("asked", default=())
# A stored file must open even if its model keeps weights where parameters() refuses them.
IS_LOADING = ContextVar("is_loading", default=False)


class Held(NamedTuple):
    path: str  # such as "layers[0].neurons[1].b"
    item: Any
    is_ordered: bool = True  # false inside a set, where the path differs from run to run


def walk(
    root: Any, enter: Callable[[Any], bool] = lambda _: True, sets_last: bool = True
) -> Iterator[Held]:
    """Everything inside `root`, each once and depth first."""
    seen, stack = {id(root): root}, members(Held("", root))[::-1]
    sets: list[Held] = []
    while stack or sets:
        if not stack:
            stack = members(sets.pop(0))[::-1]
        elif id((held := stack.pop()).item) not in seen:
            seen[id(held.item)] = held.item
            yield held
            if sets_last and isinstance(held.item, (set, frozenset)):
                sets.append(held)
            elif not isinstance(held.item, NumberLike) and enter(held.item):
                stack += members(held)[::-1]


def members(holder: Held) -> list[Held]:
    path, item, is_ordered = holder
    if has_parameters(item):
        attributes = [*getattr(item, "__dict__", {}).items(), *slots_of(item)]
        return [Held(f"{path}{path and '.'}{key}", x, is_ordered) for key, x in attributes]
    pairs: Iterable[tuple[Any, Any]] = ()
    if isinstance(item, dict):
        pairs = item.items()
    elif isinstance(item, (list, tuple, deque, set, frozenset)):
        pairs = enumerate(item)
        is_ordered &= len(item) == 1 or not isinstance(item, (set, frozenset))
    elif getattr(item, "dtype", None) == "object" and hasattr(item, "flat"):
        pairs = enumerate(item.flat)  # a NumPy array of Values
    return [Held(f"{path}[{key!r}]", x, is_ordered) for key, x in pairs]


def walk_everything(root: Any, skipped: Iterable[int] = ()) -> Iterator[Held]:
    """As `walk`, but also into plain objects and closures, where `parameters()` does not look."""
    pending, seen = [Held("", root)], {id(root), *skipped}
    for holder in pending:
        path, item, is_ordered = holder
        if type(item) in (list, tuple) and HOLD_NOTHING.issuperset(map(type, item)):
            continue
        parts = members(holder) or [Held(f"{path}.{k}", x, is_ordered) for k, x in hidden_in(item)]
        for held in parts:
            if id(held.item) not in seen:
                seen.add(id(held.item))
                yield held
                if not isinstance(held.item, Sealed):
                    pending.append(held)


def hidden_in(item: Any) -> list[tuple[str, Any]]:
    if isinstance(item, (type, ModuleType)):
        return []
    if isinstance(item, FunctionType):
        cells = zip(item.__code__.co_freevars, item.__closure__ or (), strict=True)
        defaults = [("__defaults__", item.__defaults__), ("__kwdefaults__", item.__kwdefaults__)]
        return [(name, x) for name, cell in cells for x in gc.get_referents(cell)] + defaults
    if isinstance(item, partial):
        return [("func", item.func), ("args", item.args), ("keywords", item.keywords)]
    if isinstance(item, MethodType):
        return [("__self__", item.__self__)]
    if hasattr(type(item), "step") and hasattr(type(item), "zero_grad"):
        return []  # an optimizer, whose Values belong to some model
    return [*slots_of(item), *getattr(item, "__dict__", {}).items()]


def slots_of(item: Any) -> list[tuple[str, Any]]:
    names = [name for kind in type(item).__mro__ for name in vars(kind).get("__slots__", ())]
    return [(name, getattr(item, name, None)) for name in names if not name.startswith("__")]


def attributes_of(module: Any) -> list[Any]:
    """What a Module holds in its attributes. One that has `__slots__` keeps some elsewhere."""
    kind, found = type(module), list(vars(module).values())
    if IS_LOADING.get():
        return found
    is_ours = kind.__module__.startswith("tinygrad_edu.")  # and so needs no looking over
    if not is_ours and any(map(isinstance, vars(kind).values(), repeat(NumberLike))):
        name = next(name for name, x in vars(kind).items() if isinstance(x, NumberLike))
        if name not in getattr(kind, "__dataclass_fields__", ()):
            raise ValueError(
                f"{kind.__name__}.{name} is a Value on the class, so it would never be trained. "
                "Make it in __init__, or keep a plain number"
            )
    return [*found, *(x for _, x in slots_of(module))] if hasattr(kind, "__slots__") else found


def has_parameters(item: Any) -> bool:
    return callable(getattr(type(item), "parameters", None))


def is_row_of_values(item: Any) -> bool:
    return type(item) is list and all(issubclass(t, NumberLike) for t in set(map(type, item)))


def modules_in(model: Any) -> list[Any]:
    """The model, and all that it holds that has `parameters()`."""
    inside = walk(model, enter=lambda item: not is_row_of_values(item))
    return [model, *(held.item for held in inside if has_parameters(held.item))]


class Listed(NamedTuple):
    """The answer of a part's own parameters()."""

    values: list[Any]


def look_inside(item: Any, others: list[Any]) -> list[Any]:
    """What a part holds that is no list, dict or plain Module. `others` keeps it, to be checked."""
    if has_parameters(item):
        if id(item) in ASKED.get():
            return []
        answer = run_with(ASKED, (*ASKED.get(), id(item)), lambda: list(item.parameters()))
        others.append(Listed([p for p in answer if isinstance(p, NumberLike)]))
        return others[-1].values  # type: ignore[no-any-return]
    if isinstance(item, (deque, ValuesView)):
        return list(item)
    if hasattr(type(item), "dtype"):  # an array or a Series, which holds Values only as objects
        return list(getattr(item, "flat", item)) if item.dtype == "object" else []
    others.append(item)
    return []


def checked_parameters(
    model: Any, found: list[Any], others: list[Any], seen: set[int]
) -> list[Any]:
    """Each Value once, without those that were computed from the others."""
    others = [other for other in others if not isinstance(other, Sealed)]
    if not others and len(set(found)) == len(found) and not any(map(attrgetter("inputs"), found)):
        return found  # the usual case, which a training loop meets at every step
    values, listed = dict.fromkeys(found), set[Any]()
    holders = []
    for other in others:
        if isinstance(other, Listed):
            listed.update(other.values)
        elif IS_LOADING.get():
            in_a_set = walk(other) if isinstance(other, (set, frozenset)) else ()
            values |= dict.fromkeys(x.item for x in in_a_set if isinstance(x.item, NumberLike))
        else:
            holders.append(other)
    if holders:
        refuse_hidden(model, holders, values, seen - set(map(id, holders)))
    results = computed_from(filter(attrgetter("inputs"), values), values) - listed
    return [value for value in values if value not in results]


def refuse_hidden(model: Any, holders: list[Any], parameters: Any, seen: set[int]) -> None:
    inside = [x.item for x in walk_everything(holders, seen) if isinstance(x.item, NumberLike)]
    hidden = {x for x in inside if x not in parameters and x.role != "constant"}
    if hidden := hidden - computed_from(hidden, {*parameters, *hidden}):
        paths = (x for x in walk_everything(model) if isinstance(x.item, NumberLike))
        path = next((x.path for x in paths if x.item in hidden), "a Value")
        raise ValueError(
            f"{path} is in a set, a function or a plain object, where parameters() does not look. "
            "If it is a weight, keep it in an attribute, a list, a dict or a Module. If it is "
            "data, keep a plain number. Or write a parameters() of your own"
        )


def computed_from(values: Iterable[Any], sources: Any) -> set[Any]:
    """Those that depend on any of `sources`: a kept output does, and `Value(g) * 0.1` does not."""
    dependent: set[Any] = set()
    clear: set[Any] = set()
    for value in values:
        behind, seen = [value], set()
        for node in behind:
            if any(x in sources for x in node.inputs):
                dependent.add(value)
                break
            fresh = [x for x in node.inputs if x not in seen and x not in clear]
            seen.update(fresh)
            behind += fresh
        else:
            clear |= seen
    return dependent
