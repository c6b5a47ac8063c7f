"""The baseline: the leanest pure-Python engine. Slots, stored derivatives, recursion, no checks."""

import random


class Value:
    __slots__ = ("data", "grad", "inputs", "slopes")

    def __init__(self, data, inputs=(), slopes=()):
        self.data = data
        self.grad = 0.0
        self.inputs = inputs
        self.slopes = slopes

    def __add__(self, b):
        if not isinstance(b, Value):
            b = Value(b)
        return Value(self.data + b.data, (self, b), (1.0, 1.0))

    def __mul__(self, b):
        if not isinstance(b, Value):
            b = Value(b)
        return Value(self.data * b.data, (self, b), (b.data, self.data))

    def __pow__(self, n):
        return Value(self.data**n, (self,), (n * self.data ** (n - 1),))

    def relu(self):
        return Value(self.data if self.data > 0 else 0.0, (self,), (float(self.data > 0),))

    def __neg__(self):
        return self * -1.0

    def __sub__(self, b):
        return self + -b

    def __rsub__(self, b):
        return -self + b

    def __truediv__(self, b):
        return self * b**-1

    def __rtruediv__(self, b):
        return self**-1 * b

    __radd__ = __add__
    __rmul__ = __mul__

    def backward(self):
        order = []
        visit(self, set(), order)
        self.grad = 1.0
        for node in reversed(order):
            for earlier, slope in zip(node.inputs, node.slopes):  # noqa: B905
                earlier.grad += slope * node.grad


def visit(node, seen, order):
    """Not a closure: one that calls itself is a cycle, and would keep the graph until collected."""
    if node not in seen:
        seen.add(node)
        for earlier in node.inputs:
            visit(earlier, seen, order)
        order.append(node)


class MLP:
    def __init__(self, nin, nouts):
        self.layers = [
            [([Value(random.uniform(-1, 1)) for _ in range(n)], Value(0.0)) for _ in range(m)]
            for n, m in zip([nin, *nouts], nouts, strict=False)
        ]

    def __call__(self, x):
        for layer in self.layers:
            x = [sum(map(Value.__mul__, w, x), b) for w, b in layer]
            if layer is not self.layers[-1]:
                x = [z.relu() for z in x]
        return x[0]

    def parameters(self):
        return [p for layer in self.layers for w, b in layer for p in (*w, b)]
