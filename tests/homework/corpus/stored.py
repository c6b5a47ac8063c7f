"""A right engine that stores its local derivatives, and has names of its own."""

import math


class value:
    __slots__ = ("_grad", "edges", "val")

    def __init__(self, val, *edges):
        self.val, self._grad, self.edges = val, 0, edges

    def __add__(self, b):
        b = b if isinstance(b, value) else value(b)
        return value(self.val + b.val, (self, 1), (b, 1))

    def __sub__(self, b):
        b = b if isinstance(b, value) else value(b)
        return value(self.val - b.val, (self, 1), (b, -1))

    def __mul__(self, b):
        b = b if isinstance(b, value) else value(b)
        return value(self.val * b.val, (self, b.val), (b, self.val))

    def __pow__(self, n):
        if not isinstance(n, value):
            return value(self.val**n, (self, n * self.val ** (n - 1)))
        y = self.val**n.val
        by_n = y * math.log(self.val) if self.val > 0 else math.nan
        return value(y, (self, n.val * y / self.val), (n, by_n))

    def Tanh(self):
        return value(math.tanh(self.val), (self, 1 / math.cosh(self.val) ** 2))

    def gelu(self):
        share = (1 + math.erf(self.val / 2**0.5)) / 2
        density = math.exp(-(self.val**2) / 2) / (2 * math.pi) ** 0.5
        return value(self.val * share, (self, share + self.val * density))

    __radd__, __rmul__ = __add__, __mul__

    def backprop(self):
        waiting, pending = {}, [self]
        for node in pending:
            for source, _ in node.edges:
                pending += [source] * (source not in waiting)
                waiting[source] = waiting.get(source, 0) + 1
        self._grad, ready = 1, [self]
        for node in ready:
            for source, local in node.edges:
                source._grad += local * node._grad
                waiting[source] -= 1
                ready += [source] * (waiting[source] == 0)
