"""The baseline: the leanest pure-Python engine. Slots, stored derivatives, recursion, no checks."""

import math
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

    def exp(self):
        e = math.exp(self.data)
        return Value(e, (self,), (e,))

    def log(self):
        return Value(math.log(self.data), (self,), (1 / self.data,))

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


def dot(w, x):
    return sum(map(Value.__mul__, w, x))


def softmax(xs):
    xs = list(xs)
    top = max(x.data for x in xs)
    weights = [(x - top).exp() for x in xs]
    share = sum(weights) ** -1
    return [weight * share for weight in weights]


class Layer:
    def __init__(self, nin, nout, nonlin=True, seed=None, reach=0.2):
        self.rows = [
            [Value(random.uniform(-reach, reach)) for _ in range(nin)] for _ in range(nout)
        ]
        self.biases, self.nonlin = [Value(0.0) for _ in range(nout)], nonlin
        self.weights = [p for w, b in zip(self.rows, self.biases, strict=True) for p in (*w, b)]

    def __call__(self, x):
        sums = [sum(map(Value.__mul__, w, x), b) for w, b in zip(self.rows, self.biases)]  # noqa: B905
        return [z.relu() for z in sums] if self.nonlin else sums


class Embedding(Layer):
    def __init__(self, count, width, seed=None):
        super().__init__(width, count)

    def __call__(self, index):
        return self.rows[index]


class MLP:
    def __init__(self, nin, nouts):
        sizes = enumerate(zip([nin, *nouts], nouts, strict=False), 1)
        self.layers = [Layer(n, m, depth < len(nouts), reach=1) for depth, (n, m) in sizes]

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x[0]

    def parameters(self):
        return [p for layer in self.layers for p in layer.weights]
