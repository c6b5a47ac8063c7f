"""Derivatives as functions: `grad` (reverse mode, to any order) and `jvp` (forward mode).

A first derivative multiplies the floats stored on the graph's edges. For a derivative that will be
differentiated again, each rule is run once more, on Values, so that the result has a graph too.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .engine import Value, as_value, topological_order
from .graph.gradients import backpropagate, local_derivatives
from .graph.rules import slopes_as_values
from .support.numbers import data_of, is_many, is_plain_number
from .support.reach import Reach
from .support.standin import StandIn

__all__ = ["grad", "jvp"]


def grad(f: Callable[..., Any], wrt: int | None = None) -> Callable[..., Any]:
    """The derivative of `f`. It is a Value if `f` uses any Value from outside, and else a float.

    So the gradients of a network inside `f`, or of an argument that is a Value, are not dropped.
    With several arguments it returns a tuple of partial derivatives, or only number `wrt`.
    A list argument gives a list. If `f` returns several numbers there is an entry for each,
    so `grad(grad(f))` is the Hessian.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """

    def derivative(*args: Any) -> Any:
        if wrt is not None and not 0 <= wrt < len(args):
            raise ValueError(f"wrt={wrt}, but the function was given {len(args)} argument(s)")
        chosen = wrt if wrt is not None else 0 if len(args) == 1 else None
        variables, result, on_values = run(f, args, chosen)

        def gradient(output: Any) -> Any:
            grads = backward(output, [*flatten(variables)], on_values)
            return map_numbers(lambda x: finish(grads.get(x, 0.0), on_values), variables)

        return map_numbers(gradient, result)

    return derivative


def jvp(f: Callable[..., Any], xs: Any, direction: Any) -> tuple[Any, Any]:
    """`f(*xs)` and its derivative along `direction`, in one forward sweep for all outputs.

    >>> jvp(lambda x, y: x * y, [2.0, 3.0], [1.0, 0.0])
    (6.0, 3.0)
    """
    args = tuple(xs) if is_many(xs) else (xs,)
    speeds = [*flatten(direction)]
    variables, result, on_values = run(f, args, None, speeds)
    inputs = [*flatten(variables)]
    if len(inputs) != len(speeds):
        raise ValueError(f"expected a direction of {len(inputs)} number(s), got {len(speeds)}")
    tangents = {
        x: speed if isinstance(speed, Value) else Value(speed).data
        for x, speed in zip(inputs, speeds, strict=True)
    }
    *order, _ = topological_order(Value(0.0, [y for y in flatten(result) if isinstance(y, Value)]))
    for node, slopes in live_edges(order, inputs, on_values).items():
        edges = zip(node.inputs, slopes, strict=True)
        tangents[node] = sum(tangents[x] * local for x, local in edges if local != 0.0)
    values = map_numbers(lambda y: finish(y, on_values), result)
    return values, map_numbers(lambda y: finish(tangents.get(y, 0.0), on_values), result)


def run(
    f: Callable[..., Any], args: tuple[Any, ...], chosen: int | None, given: Sequence[Any] = ()
) -> tuple[Any, Any, bool]:
    """Call `f` with new nodes for the chosen argument, or for all of them."""
    args = tuple(list(x) if isinstance(x, Iterator) else x for x in args)
    has_values = any(isinstance(x, (Value, StandIn)) for x in flatten([args, given]))

    def variable(x: Any) -> Value:
        # A node of its own, so that it is never taken for an outer derivative's variable.
        return x * 1.0 if isinstance(x, Value) else Value(x)

    def fixed(x: Any) -> Any:
        return Value(x) if isinstance(x, float) else x  # so that f can call x.exp()

    args = tuple(
        map_numbers(variable, x) if chosen in (i, None) else fixed(x) for i, x in enumerate(args)
    )
    result = f(*args)
    on_values = has_values or uses_outside_values(f, args, result)
    return args if chosen is None else args[chosen], result, on_values


def uses_outside_values(f: Callable[..., Any], args: tuple[Any, ...], result: Any) -> bool:
    """Whether the result's graph holds a Value that exists outside this call of `f`."""
    outputs = [y for y in flatten(result) if isinstance(y, Value)]
    *nodes, _ = topological_order(Value(0.0, outputs))
    own = {x for x in flatten(args) if isinstance(x, Value)}
    leaves = [x for x in nodes if not x.inputs and x.role != "constant" and x not in own]
    if not leaves or any(x.role == "parameter" for x in leaves):
        return bool(leaves)
    # `f` may have made them itself, as in Value(2.0). Then nobody can ask for their gradients.
    reach = Reach(f, [x for x in flatten(args) if not isinstance(x, Value)])
    return not reach.is_complete or not set(nodes).isdisjoint(reach.found(Value))


def backward(output: Any, variables: list[Value], on_values: bool) -> dict[Value, Any]:
    if not isinstance(output, Value):
        Value(output)  # a plain number has derivative 0; anything else is an error
        return {}
    edges = live_edges(topological_order(output), variables, on_values)
    return backpropagate(edges, edges.__getitem__) if output in edges else {output: 1.0}


def live_edges(
    order: list[Value], variables: list[Value], on_values: bool
) -> dict[Value, list[Any]]:
    """The nodes that the variables affect, each with its slopes. Other edges count as flat."""
    affected, edges = set(variables), {}
    for node in order:
        if node not in affected and not affected.isdisjoint(node.inputs):
            found = slopes_as_values(node) if on_values else local_derivatives(node)
            slopes = [
                0.0
                if source not in affected
                else Varying(local)
                if on_values and not is_plain_number(local)
                else local
                for source, local in zip(node.inputs, found, strict=True)
            ]
            if any(local != 0.0 for local in slopes):
                edges[node] = slopes
                affected.add(node)
    return edges


class Varying:
    """A slope that is a Value. Its edge is never flat, for its derivative need not be 0."""

    def __init__(self, slope: Any) -> None:
        self.slope = as_value(slope)

    def __rmul__(self, upstream: Any) -> Any:
        return upstream * self.slope


def finish(number: Any, on_values: bool) -> Any:
    if on_values:
        return number if isinstance(number, Value) else Value(number)
    return float(data_of(number))


def flatten(tree: Any) -> Iterator[Any]:
    if is_many(tree):
        for branch in tree:
            yield from flatten(branch)
    else:
        yield tree


def map_numbers(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        raise TypeError("expected numbers or lists of numbers, got a dict")
    if not is_many(tree):
        return function(tree)
    mapped = [map_numbers(function, branch) for branch in tree]
    return tuple(mapped) if isinstance(tree, tuple) else mapped
