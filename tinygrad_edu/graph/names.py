"""What to call the leaves of a graph: their roles, and their paths in a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ..engine import Value
from ..nn import members


def role(node: Value) -> str:
    """One of "input", "parameter" and "constant" for a leaf; "result" for any other node."""
    return "result" if node.inputs else getattr(node.op, "role", "input")


def paths(holder: Any, inside: Callable[[Any], bool] = lambda _: True) -> Iterator[tuple[str, Any]]:
    """Everything that a Module holds, each once, with a path such as "layers[0].neurons[1].b"."""
    seen = {id(holder)}

    def search(prefix: str, parent: Any) -> Iterator[tuple[str, Any]]:
        for key, item in members(parent).items():
            if id(item) not in seen:
                seen.add(id(item))
                is_attribute = isinstance(key, str) and not isinstance(parent, dict)
                path = f"{prefix}.{key}".lstrip(".") if is_attribute else f"{prefix}[{key!r}]"
                yield path, item
                if not isinstance(item, Value) and inside(item):
                    yield from search(path, item)

    return search("", holder)


def parameter_names(model: Any) -> dict[Value, str]:
    """Each parameter's path from the model, in the order of `parameters()`."""
    found = {item: path for path, item in paths(model) if isinstance(item, Value)}
    return {p: found.get(p, f"parameters()[{i}]") for i, p in enumerate(model.parameters())}
