"""A right engine with a closure in each op. It is also the solution to the skeleton."""

import math


class Value:
    def __init__(self, data, inputs=(), op=""):
        self.data, self.inputs, self.op = data, inputs, op
        self.grad = 0.0
        self._backward = lambda: None

    def __add__(self, other):
        other = wrap(other)
        total = Value(self.data + other.data, (self, other), "+")

        def hand_back():
            self.grad += total.grad
            other.grad += total.grad

        total._backward = hand_back
        return total

    def __mul__(self, other):
        other = wrap(other)
        product = Value(self.data * other.data, (self, other), "*")

        def hand_back():
            self.grad += other.data * product.grad
            other.grad += self.data * product.grad

        product._backward = hand_back
        return product

    def __pow__(self, n):
        power = Value(self.data**n, (self,), f"**{n}")

        def hand_back():
            self.grad += n * self.data ** (n - 1) * power.grad

        power._backward = hand_back
        return power

    def exp(self):
        e = Value(math.exp(self.data), (self,), "exp")

        def hand_back():
            self.grad += e.data * e.grad

        e._backward = hand_back
        return e

    def tanh(self):
        t = Value(math.tanh(self.data), (self,), "tanh")

        def hand_back():
            self.grad += (1 - t.data**2) * t.grad

        t._backward = hand_back
        return t

    def relu(self):
        r = Value(max(self.data, 0.0), (self,), "relu")

        def hand_back():
            self.grad += (self.data > 0) * r.grad

        r._backward = hand_back
        return r

    def tan(self):
        q = Value(math.tan(self.data), (self,), "tan")

        def hand_back():
            self.grad += q.grad / math.cos(self.data) ** 2

        q._backward = hand_back
        return q

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __truediv__(self, other):
        return self * other**-1

    def __radd__(self, other):
        return self + other

    def __rmul__(self, other):
        return self * other

    def __rsub__(self, other):
        return wrap(other) - self

    def __rtruediv__(self, other):
        return wrap(other) / self

    def backward(self):
        order = []

        def visit(node):
            if node not in order:
                for source in node.inputs:
                    visit(source)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            node._backward()


def wrap(x):
    return x if isinstance(x, Value) else Value(x)
