"""Reading the nodes of someone else's engine, whatever it calls their parts."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from ..support.numbers import NumberLike, is_plain_number

DATA_NAMES = "data", "value", "val", "v", "x", "number", "num"
GRAD_NAME = re.compile(
    r"(?!.*(req|fn|func|local|zero|needs)).*(grad|deriv|adjoint)|_*(g|d|adj|bar)$"
)
BACKWARD_NAME = re.compile(r"(?i)[a-z_]*(back|reverse|differentiate|propagate|autodiff)[a-z_]*$")


def attributes(item: Any) -> dict[str, Any]:
    slots = [name for kind in type(item).__mro__ for name in vars(kind).get("__slots__", ())]
    found = {
        name: getattr(item, name) for name in slots if hasattr(item, name) and name[:2] != "__"
    }
    return found | dict(getattr(item, "__dict__", {}))


def grad_name(node: Any) -> str | None:
    if hasattr(node, "grad") and not inspect.ismethod(node.grad):
        return "grad"
    candidates = attributes(node).items()
    return next(
        (k for k, x in candidates if GRAD_NAME.match(k) and (x is None or is_plain_number(x))), None
    )


def data_name(node: Any, number: float | None = None) -> str | None:
    """The attribute that holds this number or, if none is given, the likeliest."""
    names = [n for n, x in attributes(node).items() if is_plain_number(x) and number in (None, x)]
    if is_plain_number(getattr(node, "data", None)) or not names:
        return "data" if hasattr(node, "data") else None
    names = [name for name in names if name != grad_name(node)]
    return min(names, key=lambda name: name.lstrip("_") not in DATA_NAMES, default=None)


def backward_name(kind: type) -> str | None:
    """The method that runs a whole backward pass."""
    names = [
        n
        for n in dir(kind)
        if n[0] != "_" and BACKWARD_NAME.match(n) and callable(getattr(kind, n))
    ]
    return min(names, key=lambda name: (name != "backward", len(name)), default=None)


def is_foreign(item: Any) -> bool:
    if isinstance(item, NumberLike) or getattr(item, "shape", None) is not None:
        return False
    return bool(data_name(item) and grad_name(item))


def inputs_of(node: Any) -> tuple[list[Any], bool]:
    """The nodes that it holds, directly, in containers or in an op's object; and if in order."""
    is_ordered = True

    def search(item: Any, depth: int) -> Iterator[Any]:
        nonlocal is_ordered
        if isinstance(item, kind):
            yield item
        elif depth and isinstance(item, (list, tuple, set, frozenset, dict)):
            is_ordered &= not isinstance(item, (set, frozenset))
            for part in [*item, *item.values()] if isinstance(item, dict) else item:
                yield from search(part, depth - 1)
        elif (
            depth
            and not inspect.isroutine(item)
            and not isinstance(item, type)
            and not inspect.ismodule(item)
        ):
            yield from search([*attributes(item).values()], depth)

    kind = next(
        base for base in reversed(type(node).__mro__) if backward_name(base) or base is type(node)
    )
    parts = [
        x
        for name, x in attributes(node).items()
        if not GRAD_NAME.match(name) or not isinstance(x, kind)
    ]
    found = max(
        ([x for x in search(part, 3) if x is not node] for part in parts), key=len, default=[]
    )
    singles = [x for x in parts if isinstance(x, kind) and x is not node]  # such as left and right
    return max(found, singles, key=len), is_ordered


def nodes_behind(root: Any, limit: int | None = None) -> list[Any]:
    """In topological order. With a limit, it stops as soon as it has seen more than that."""
    order: list[Any] = []
    seen, stack = set(), [(root, False)]
    while stack and (limit is None or len(order) <= limit):
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            stack += [(node, True), *((x, False) for x in reversed(inputs_of(node)[0]))]
    return order


def only_ours(item: Any, function: str) -> Exception:
    kind = type(item).__name__
    return TypeError(
        f"{function} follows tinygrad_edu's own backward pass, and this {kind} is from another "
        f"engine. For that one, draw(v) shows its graph and gradients, and check_engine({kind}) "
        "from tinygrad_edu.check tests it against finite differences. Or write the same expression "
        "with tinygrad_edu.Value"
    )
