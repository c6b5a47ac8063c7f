"""Values, the graph that they form, and backpropagation through it.

Each op computes its result and, at that same moment, its local derivative with respect to each
input. `backward` is then one loop from the output to the leaves: multiply along an edge, add
where edges meet.
"""

from collections.abc import Iterable
from typing import Any

from .support.checks import checked_inputs, missing_derivative
from .support.choices import without_untaken
from .support.maths import (
    cos, divide, exp, exp_or_inf, is_zero, larger, log, log1p, log_of_base, power, power_or_inf,
    sign, sin, sqrt, tanh, where,
)  # fmt: skip
from .support.numbers import NumberLike, as_float, is_number, is_plain_number


class Value(NumberLike):
    """A number that remembers how it was computed. It compares and formats as its `data` does.

    `label` names it in drawings. `inputs` and `op` are for ops that are added as in micrograd.

    >>> x = Value(3.0)
    >>> y = x * x + 1
    >>> y.backward()
    >>> y.data, x.grad
    (10.0, 6.0)
    """

    role = "input"  # what a leaf is: an "input", a "parameter" or a "constant"

    def __init__(self, data: float, inputs: Iterable[Value] = (), op: str = "", label: str = ""):
        self.data = data if type(data) is float else as_float(data)
        self.grad = 0.0  # d(output)/d(self), once output.backward() has run
        self.inputs: tuple[Value, ...] = checked_inputs(inputs) if inputs else ()
        self.local_grads: tuple[float, ...] = ()  # d(self)/d(input), for each input
        self.op = op
        self.label = label

    # Backpropagation

    def backward(self) -> None:
        """Add d(self)/d(leaf) to each leaf's `grad`. Inner nodes keep only this pass."""
        order = topological_order(self)
        for value in order:
            if value.inputs:
                value.grad = 0.0  # what an earlier pass left here has been handed on already
        self.grad += 1.0  # d(self)/d(self)
        for value in reversed(without_untaken(order)):
            value._backward()

    def _backward(self) -> None:
        """The chain rule at one node: multiply along each edge, add where edges meet."""
        if not self.inputs:
            return
        if not self.local_grads:
            raise missing_derivative(self.op)
        upstream = self.grad
        for source, local in zip(self.inputs, self.local_grads):
            if local != 0.0:  # skip a zero derivative, because inf * 0 is NaN
                source.grad += upstream * local

    # Arithmetic. Each op is node(result, name, inputs, a local derivative for each input).

    def __add__(self, other: Any) -> Value:
        """a + b. Its derivatives are 1 and 1."""
        if (other := as_operand(other)) is None:
            return NotImplemented  # Python then lets `other` try
        return node(self.data + other.data, "+", (self, other), (1.0, 1.0))

    def __sub__(self, other: Any) -> Value:
        """a − b. Its derivatives are 1 and −1."""
        if (other := as_operand(other)) is None:
            return NotImplemented
        return node(self.data - other.data, "-", (self, other), (1.0, -1.0))

    def __mul__(self, other: Any) -> Value:
        """a·b. Its derivatives are b and a."""
        if (other := as_operand(other)) is None:
            return NotImplemented
        return node(self.data * other.data, "*", (self, other), (other.data, self.data))

    def __truediv__(self, other: Any) -> Value:
        """a / b. Its derivatives are 1/b and −a/b²."""
        if (other := as_operand(other)) is None:
            return NotImplemented
        quotient = divide(self.data, other.data)
        return node(quotient, "/", (self, other), (1 / other.data, -quotient / other.data))

    def __pow__(self, other: Any) -> Value:
        """xⁿ. Its derivative is n·xⁿ⁻¹ in x and, if n is a Value too, xⁿ·log(x) in n."""
        x = self.data
        if is_plain_number(other):  # x**2 has one input, and the 2 is part of its name
            n = float(other)
            y = power(x, n)
            by_x = n * power_or_inf(x, n - 1) if n != 0 else 0.0
            return node(y, f"**{n}".removesuffix(".0"), (self,), (by_x,))
        if (exponent := as_operand(other)) is None:
            return NotImplemented
        n = exponent.data
        y = power(x, n)
        by_x = 0.0 if is_zero(n) else n * power_or_inf(x, n - 1)
        return node(y, "**", (self, exponent), (by_x, y * log_of_base(x)))

    def __neg__(self) -> Value:
        """−x. Its derivative is −1."""
        return node(-self.data, "neg", (self,), (-1.0,))

    def __abs__(self) -> Value:
        """|x|. Its derivative is the sign of x, and 0 at 0."""
        return node(abs(self.data), "abs", (self,), (sign(self.data),))

    # Functions

    def exp(self) -> Value:
        """eˣ. Its derivative is eˣ again."""
        e = exp(self.data)
        return node(e, "exp", (self,), (e,))

    def log(self) -> Value:
        """The natural logarithm. Its derivative is 1/x."""
        return node(log(self.data), "log", (self,), (1 / self.data,))

    def log1p(self) -> Value:
        """log(1 + x), exact also for a tiny x. Its derivative is 1/(1 + x)."""
        return node(log1p(self.data), "log1p", (self,), (1 / (1 + self.data),))

    def sqrt(self) -> Value:
        """√x. Its derivative is 1/(2√x), which is infinite at 0."""
        root = sqrt(self.data)
        return node(root, "sqrt", (self,), (0.5 * power_or_inf(root, -1.0),))

    def sin(self) -> Value:
        """sin(x). Its derivative is cos(x)."""
        return node(sin(self.data), "sin", (self,), (cos(self.data),))

    def cos(self) -> Value:
        """cos(x). Its derivative is −sin(x)."""
        return node(cos(self.data), "cos", (self,), (-sin(self.data),))

    # Activations

    def tanh(self) -> Value:
        """tanh(x). Its derivative is 1 − tanh(x)²."""
        t = tanh(self.data)
        return node(t, "tanh", (self,), (1 - t * t,))

    def sigmoid(self) -> Value:
        """s = 1/(1 + e⁻ˣ). Its derivative is s·(1 − s)."""
        s = 1 / (1 + exp_or_inf(-self.data))
        return node(s, "sigmoid", (self,), (s * (1 - s),))

    def relu(self) -> Value:
        """max(x, 0). Its derivative is 1 where x > 0, and 0 elsewhere."""
        is_on = self.data > 0
        return node(larger(self.data, 0.0), "relu", (self,), (1.0 * is_on,))

    def leaky_relu(self, leak: Operand = 0.01) -> Value:
        """x where x > 0, and leak·x elsewhere. Its derivative in x is 1, or else `leak`."""
        x, leak = self.data, as_value(leak)
        slope = where(x > 0, 1.0, leak.data)
        return node(slope * x, "leaky_relu", (self, leak), (slope, where(x > 0, 0.0, x)))

    def softplus(self) -> Value:
        """log(1 + eˣ), a smooth ReLU. Its derivative is sigmoid(x)."""
        x = self.data
        y = larger(x, 0.0) + log1p(exp(-abs(x)))  # the same, with no overflow
        return node(y, "softplus", (self,), (1 / (1 + exp_or_inf(-x)),))

    # With a plain number on the left, as in 2 - x, Python calls these.

    def __radd__(self, other: float) -> Value:
        return leaf(other, "constant") + self

    def __rsub__(self, other: float) -> Value:
        return leaf(other, "constant") - self

    def __rmul__(self, other: float) -> Value:
        return leaf(other, "constant") * self

    def __rtruediv__(self, other: float) -> Value:
        return leaf(other, "constant") / self

    def __rpow__(self, other: float) -> Value:
        return leaf(other, "constant") ** self

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"


Operand = Value | float


def node(data: float, op: str, inputs: tuple[Value, ...], local_grads: tuple[float, ...]) -> Value:
    """The result of an op, with all that `backward` will need."""
    result = Value(data)
    result.op, result.inputs, result.local_grads = op, inputs, local_grads
    return result


def leaf(data: float, role: str) -> Value:
    """A Value with no inputs. Drawings colour it by its role."""
    result = Value(data)
    result.role = role
    return result


def as_value(x: Operand, role: str = "constant") -> Value:
    """A Value as it is, and a plain number as a new leaf."""
    return x if isinstance(x, Value) else leaf(x, role)


def as_operand(x: Any) -> Value | None:
    """The other side of an operator as a Value, or None if it is no number."""
    if isinstance(x, Value):
        return x
    return leaf(x, "constant") if is_number(x) else None


def topological_order(root: Value) -> list[Value]:
    """Every node that `root` depends on, each once and after all of its inputs.

    >>> x = Value(2.0)
    >>> [value.op for value in topological_order((x * x).tanh())]
    ['', '*', 'tanh']
    """
    order, seen = [], {root}
    stack = [(root, iter(root.inputs))]  # recursion would fail on deep graphs
    while stack:
        value, unvisited = stack[-1]
        for source in unvisited:
            if source not in seen:
                seen.add(source)
                if source.inputs:  # they go first, and we come back for the rest
                    stack.append((source, iter(source.inputs)))
                    break
                order.append(source)
        else:  # all of this node's inputs are in the order
            order.append(value)
            stack.pop()
    return order
