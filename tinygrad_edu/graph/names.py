"""What to call the leaves of a graph: their roles, and their paths in a model."""

from collections.abc import Iterable
from typing import Any

from ..engine import Value
from ..support.parameters import Held, walk


def role(node: Value) -> str:
    """One of "input", "parameter" and "constant" for a leaf; "result" for any other node."""
    return "result" if node.inputs else node.role


def parameter_names(model: Any) -> dict[Value, str]:
    """Each parameter's path from the model, in the order of `parameters()`."""
    return {p: held.path for p, held in places_of(model.parameters(), walk(model)).items()}


def places_of(parameters: Iterable[Value], held_items: Iterable[Held]) -> dict[Value, Held]:
    found = {held.item: held for held in held_items if isinstance(held.item, Value)}
    return {p: found.get(p) or Held(f"parameters()[{i}]", p) for i, p in enumerate(parameters)}
