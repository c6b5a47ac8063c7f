"""Values, the graph that they form, and backpropagation through it.

Each node keeps its inputs and its local derivative with respect to each. `backward` is then one
loop from the output to the leaves: multiply along an edge, add where edges meet.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from numbers import Real
from typing import Any, NoReturn

from . import ops
from .ops import Op, Rule

Slopes = tuple[float, ...]
Method = Callable[["Value", Any], "Value"]
REAL = (int, float, Real)  # the first two are quick to test
blank = object.__new__


def new_node(data: float, op: str, inputs: tuple[Value, ...], local_grads: Slopes) -> Value:
    """Add a node to the graph."""
    node = blank(Value)  # what a rule returns needs none of the checks in __init__
    node.data = data
    node.grad = 0.0
    node.inputs = inputs
    node.op = op
    node.local_grads = local_grads
    return node


def unary(op: Op) -> Callable[[Value], Value]:
    """The method for `x.op()`: run the rule, record the result."""

    def compute(x: Value) -> Value:
        try:
            data, local_grads = op.rule(x.data)
        except (ArithmeticError, ValueError) as error:
            raise naming_operands(error, op, (x,)) from None
        return new_node(data, op, (x,), local_grads)

    compute.__name__, compute.__qualname__ = str(op), f"Value.{op}"  # pickle goes by name
    return compute


def binary(op: Op) -> tuple[Method, Method]:
    """The methods for `a op b`: one for a Value on the left, one for a number on the left."""

    def compute(a: Value, b: Any) -> Any:
        if type(b) is not Value and (b := as_operand(b)) is None:
            return NotImplemented  # b gets its turn; an array goes item by item
        try:
            data, local_grads = op.rule(a.data, b.data)
        except (ArithmeticError, ValueError) as error:
            raise naming_operands(error, op, (a, b)) from None
        return new_node(data, op, (a, b), local_grads)

    def reflected(b: Value, a: Any) -> Any:
        a = as_operand(a)
        return NotImplemented if a is None else compute(a, b)

    return compute, reflected


@lru_cache(maxsize=256)
def power_method(n: float) -> Callable[[Value], Value]:
    return unary(ops.fixed_power(n))


class Value:
    """A number that remembers how it was computed.

    data         the number
    grad         d(output)/d(this), once `output.backward()` has run
    inputs       the Values it was computed from; a leaf has none
    op           the name of the op that computed it; empty on a leaf
    local_grads  d(this)/d(input) for each input, as it was at that moment
    """

    __slots__ = ("__dict__", "data", "grad", "inputs", "local_grads", "op")
    label = ""

    def __init__(
        self, data: float, inputs: Iterable[Value] = (), op: str = "", label: str = ""
    ) -> None:
        self.data = data if type(data) is float else as_float(data)
        self.grad = 0.0
        self.inputs = tuple(inputs)
        self.op = op
        self.local_grads: Slopes = ()
        if label:
            self.label = label
        if self.inputs and not all(isinstance(node, Value) for node in self.inputs):
            raise TypeError("inputs must be Values; to name a Value, use Value(2.0, label='x')")

    def backward(self) -> None:
        """Add d(self)/d(leaf) to each leaf's `grad`. Inner nodes keep only this pass."""
        order = topological_order(self)
        for node in order:
            if node.inputs:
                node.grad = 0.0  # what an earlier pass left here has been handed on already
        self.grad += 1.0  # d(self)/d(self)
        for node in reversed(order):
            node._backward()

    def _backward(self) -> None:
        """The chain rule at one node. A closure assigned to `node._backward` takes its place."""
        upstream, local_grads = self.grad, self.local_grads
        if not local_grads and self.inputs:
            raise RuntimeError(
                f"the node {self.op!r} has inputs but no derivative: "
                "define the op with @primitive, or assign a function to its _backward"
            )
        if upstream == 0.0 and math.isfinite(sum(local_grads)):
            return  # nothing to hand on, as behind a ReLU that is off (but 0 × inf is NaN)
        edge = 0  # counted by hand: zip would cost more than the arithmetic
        for node in self.inputs:
            local = local_grads[edge]
            node.grad += upstream * local
            edge += 1  # noqa: SIM113

    __add__, __radd__ = binary(ops.add)
    __sub__, __rsub__ = binary(ops.sub)
    __mul__, __rmul__ = binary(ops.mul)
    __truediv__, __rtruediv__ = binary(ops.div)
    _pow, __rpow__ = binary(ops.power)
    __neg__ = unary(ops.neg)
    __abs__ = unary(ops.absolute)
    exp = unary(ops.exp)
    log = unary(ops.log)
    log1p = unary(ops.log1p)
    sqrt = unary(ops.sqrt)
    sin = unary(ops.sin)
    cos = unary(ops.cos)
    tanh = unary(ops.tanh)
    sigmoid = unary(ops.sigmoid)
    softplus = unary(ops.softplus)
    relu = unary(ops.relu)

    def leaky_relu(self, leak: float = 0.01) -> Value:
        return unary(ops.leaky_relu(as_float(leak)))(self)

    def __pow__(self, n: Operand) -> Value:
        if isinstance(n, REAL):
            return power_method(float(n))(self)
        return self._pow(n)

    def __pos__(self) -> Value:
        return self

    # Order compares the numbers. `==` stays identity, so that nodes can live in sets.

    def __lt__(self, other: Operand) -> bool:
        return self.data < data_of(other)

    def __le__(self, other: Operand) -> bool:
        return self.data <= data_of(other)

    def __gt__(self, other: Operand) -> bool:
        return self.data > data_of(other)

    def __ge__(self, other: Operand) -> bool:
        return self.data >= data_of(other)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would drop its gradient: "
            "use its methods, such as v.exp(), or v.data for the bare number"
        )

    def __bool__(self) -> NoReturn:
        raise TypeError("a Value is neither true nor false: test v.data, or `v is None`")

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    # micrograd's names for `inputs` and `op`.
    _prev = property(lambda self: set(self.inputs))
    _op = property(lambda self: str(self.op))


Operand = Value | float


def topological_order(root: Value) -> list[Value]:
    """Every node that `root` depends on, each once and after all of its inputs."""
    order = []
    seen = {root}
    node, unvisited = root, iter(root.inputs)
    path: list[Any] = []  # the way back to the root; recursion would fail on deep graphs
    while True:
        for earlier in unvisited:
            if earlier not in seen:
                seen.add(earlier)
                if earlier.inputs:
                    path += node, unvisited
                    node, unvisited = earlier, iter(earlier.inputs)
                    break
                order.append(earlier)
        else:  # all of this node's inputs are in the order
            order.append(node)
            if not path:
                return order
            unvisited, node = path.pop(), path.pop()


def naming_operands(error: Exception, op: Op, inputs: tuple[Value, ...]) -> Exception:
    """The same error, reworded as "log(0.0): ..." or "1.0 / 0.0: ..."."""
    numbers = [repr(node.data) for node in inputs]
    if op.isidentifier():
        call = f"{op}({', '.join(numbers)})"
    else:
        numbers = [f"({number})" if number[0] == "-" else number for number in numbers]
        call = f" {op} ".join(numbers) if len(numbers) == 2 else numbers[0] + op
    error.args = (f"{call}: {error.args[-1] if error.args else 'failed'}",)
    return error


def primitive(rule: Rule) -> Callable[..., Value]:
    """Make a new op from a rule that returns its value, then a local derivative for each input.

    @primitive
    def cube(x):
        return x**3, (3 * x**2,)
    """
    op = Op(rule.__name__, rule)

    @wraps(rule)
    def apply(*operands: Operand) -> Value:
        inputs = as_values(operands, CONSTANT)
        try:
            result = op.rule(*[node.data for node in inputs])
        except (ArithmeticError, ValueError) as error:
            raise naming_operands(error, op, inputs) from None
        match result:
            case (data, [*local_grads]) if len(local_grads) == len(inputs):
                return new_node(as_float(data), op, inputs, tuple(map(as_float, local_grads)))
        raise TypeError(
            f"{op} must return its value and a tuple of {len(inputs)} local derivative(s), "
            "as in `return x**3, (3 * x**2,)`"
        )

    return apply


def dot(w: Iterable[Any], x: Iterable[Any]) -> Value:
    """w[0]*x[0] + w[1]*x[1] + ... as a single node."""
    w, x = tuple(w), tuple(x)
    if len(w) != len(x) or not w:
        raise ValueError(f"dot expected two equal lengths above 0, got {len(w)} and {len(x)}")
    try:
        data, (by_w, by_x) = ops.dot.rule([node.data for node in w], [node.data for node in x])
    except (AttributeError, TypeError):  # asked afterwards, because this is the hottest line
        if all(isinstance(node, Value) for node in w + x):
            raise
        return dot(as_values(w, CONSTANT), as_values(x, CONSTANT))
    return new_node(data, ops.dot, w + x, tuple(by_w + by_x))


def logsumexp(xs: Iterable[Operand]) -> Value:
    """log(exp(xs[0]) + exp(xs[1]) + ...) as a single node, with no overflow."""
    xs = as_values(xs, CONSTANT)
    if not xs:
        raise ValueError("expected at least one number, got none")
    data, (by_x,) = ops.logsumexp.rule([node.data for node in xs])
    return new_node(data, ops.logsumexp, xs, tuple(by_x))


def softmax(xs: Iterable[Operand]) -> list[Value]:
    """Probabilities in proportion to exp(x), with no overflow."""
    xs = as_values(xs, CONSTANT)
    shift = logsumexp(xs)
    weights = [(x - shift).exp() for x in xs]
    mass = sum(weights[1:], weights[0])  # 1, but for the rounding in a large shift
    return [weight / mass for weight in weights]


# From what users pass to floats and Values


class Leaf(str):
    """The `op` of a leaf: an empty string that tells drawings what role the leaf plays."""

    role: str

    def __init__(self, role: str) -> None:
        self.role = role

    def __new__(cls, role: str) -> Leaf:
        return super().__new__(cls)


CONSTANT, PARAMETER = Leaf("constant"), Leaf("parameter")


def as_operand(x: Any) -> Value | None:
    if type(x) is int or type(x) is float:
        return new_node(float(x), CONSTANT, (), ())
    try:
        return as_values([x], CONSTANT)[0]
    except TypeError:
        return None


def as_values(items: Iterable[Operand], leaf: str = "") -> tuple[Value, ...]:
    return tuple([x if isinstance(x, Value) else Value(x, (), leaf) for x in items])


def data_of(x: Operand) -> float:
    return x.data if isinstance(x, Value) else x


def as_float(number: Any) -> float:
    if isinstance(number, REAL):
        return float(number)
    if isinstance(number, ops.Placeholder):
        return number.as_data()  # type: ignore[no-any-return]
    if getattr(number, "ndim", None) == 0 and isinstance(number.item(), Real):
        return float(number)  # a NumPy bool, or an array with no axes
    if isinstance(number, Value):
        advice = "it is a Value already: use it as it is, or Value(v.data) to cut it from its graph"
    elif isinstance(number, Iterable) and not isinstance(number, str):
        advice = "make a Value for each number: [Value(x) for x in xs]"
    else:
        advice = "pass an int or a float; float(text) reads one from text"
    raise TypeError(f"a Value holds one real number, not {type(number).__name__}; {advice}")
