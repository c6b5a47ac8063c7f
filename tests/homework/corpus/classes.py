"""A right engine with a class for each op, which a table turns into methods."""

import math
from dataclasses import dataclass

OPS = {}


@dataclass(eq=False)
class Node:
    v: float
    op: object = None
    grad: float = 0.0

    def backward(self):
        order, seen = [], set()

        def visit(node):
            if node not in seen and node.op:
                seen.add(node)
                for source in node.op.inputs:
                    visit(source)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in order[::-1]:
            node.op.backward(node.grad)


class Op:
    def __init_subclass__(cls, method):
        OPS[method] = cls

    def __init__(self, *inputs):
        self.inputs = [x if isinstance(x, Node) else Node(x) for x in inputs]


class Add(Op, method="__add__"):
    def forward(self, a, b):
        return a + b

    def backward(self, upstream):
        for x in self.inputs:
            x.grad += upstream


class Mul(Op, method="__mul__"):
    def forward(self, a, b):
        return a * b

    def backward(self, upstream):
        a, b = self.inputs
        a.grad += b.v * upstream
        b.grad += a.v * upstream


class Sin(Op, method="sin"):
    def forward(self, a):
        return math.sin(a)

    def backward(self, upstream):
        self.inputs[0].grad += math.cos(self.inputs[0].v) * upstream


def method_for(kind):
    def method(*inputs):
        op = kind(*inputs)
        return Node(op.forward(*(x.v for x in op.inputs)), op)

    return method


for name, kind in OPS.items():
    setattr(Node, name, method_for(kind))
