"""Reading a recorded graph without disturbing it. The drawings and the checker build on this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .engine import Value, topological_order
from .nn import members
from .ops import Op


def role(node: Value) -> str:
    """One of "input", "parameter" and "constant" for a leaf; "result" for any other node."""
    return "result" if node.inputs else getattr(node.op, "role", "input")


def has_closure(node: Value) -> bool:
    """Whether the node's chain rule was replaced, as micrograd programs do to add an op."""
    return getattr(node._backward, "__func__", None) is not Value._backward


@contextmanager
def zeroed_grads(nodes: Iterable[Value]) -> Iterator[None]:
    """Set every `grad` to 0 for the length of the block, then put the old ones back."""
    saved = {node: node.grad for node in nodes}
    try:
        for node in saved:
            node.grad = 0.0
        yield
    finally:
        for node, grad in saved.items():
            node.grad = grad


def gradients(root: Value) -> dict[Value, float]:
    """What a first `root.backward()` gives each node, in topological order. No `grad` changes."""
    order = topological_order(root)
    with zeroed_grads(order):
        root.backward()
        return {node: node.grad for node in order}


def handed_back(node: Value, upstream: float, held: float = 0.0) -> list[float]:
    """What the chain rule at `node` adds along each edge, if each input holds `held` already."""
    with zeroed_grads([node, *node.inputs]):
        for source in node.inputs:
            source.grad = held
        node.grad = upstream
        node._backward()
        added = {source: source.grad - held for source in node.inputs}
    return [added.pop(source, 0.0) for source in node.inputs]  # a repeated input counts once


def local_derivatives(node: Value) -> Sequence[float]:
    """d(node)/d(input) for each input. A closure is run to find them."""
    if node.inputs and (has_closure(node) or not node.local_grads):
        return handed_back(node, upstream=1.0)
    return node.local_grads


def rule_arguments(op: Op, inputs: Sequence[Any]) -> list[Any]:
    """A node's flat inputs, grouped into the Vectors and numbers that its rule takes."""
    if not op.vectors:
        return list(inputs)
    numbers = op.arity - op.vectors
    length = (len(inputs) - numbers) // op.vectors
    vectors = [list(inputs[i * length : (i + 1) * length]) for i in range(op.vectors)]
    return vectors + list(inputs[op.vectors * length :])


def spell(op: str, operands: Sequence[str]) -> str:
    """An op applied to operands, as a formula: "a + b", "x**2", "tanh(x)"."""
    if op == "neg":
        return f"-{bracket(operands[0])}"
    if op.startswith("**") and len(operands) == 1:
        return bracket(operands[0]) + op
    if op in ("+", "-", "*", "/", "**") and len(operands) > 1:
        return f" {op} ".join(map(bracket, operands))
    return f"{op}({', '.join(operands)})"


def bracket(formula: str) -> str:
    """The formula, in brackets unless it is a name, an unsigned number or a call."""
    depth = 0
    for position, letter in enumerate(formula):
        depth += (letter in "([") - (letter in ")]")
        if depth == 0 and (letter in " *" or (letter == "-" and position == 0)):
            return f"({formula})"
    return formula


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
