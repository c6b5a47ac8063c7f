"""One NumPy call for a whole group of nodes. The arithmetic is that of the rules in `ops`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..data import Array
from ..ops import Op
from .operands import Arrays, Operand


class Step:
    """Nodes with the same op. Its rule runs once, on arrays."""

    def __init__(self, op: Op, operands: list[Operand], size: int) -> None:
        self.op, self.operands, self.size = op, operands, size
        self.varies = any(operand.varies for operand in operands)
        self.learning = [(i, operand) for i, operand in enumerate(operands) if operand.learns]

    def forward(self, values: Arrays) -> tuple[Array, Any]:
        return self.op.rule(*[operand.read(values) for operand in self.operands])

    def backward(self, upstream: Array, local_grads: Any, values: Arrays, grads: Arrays) -> None:
        for i, operand in self.learning:
            local = local_grads[i]
            is_one = type(local) is float and local == 1.0
            operand.add_grad(upstream if is_one else upstream * local, values, grads)


class VectorStep(Step):
    """Nodes whose rule takes Vectors, each an array of shape (length, nodes, examples)."""

    def forward(self, values: Arrays) -> tuple[Array, Any]:
        arguments = [operand.read(values) for operand in self.operands]
        for i, flat in enumerate(arguments[: self.op.vectors]):
            arguments[i] = flat.reshape(-1, self.size, flat.shape[-1])
        return self.op.rule(*arguments)

    def backward(self, upstream: Array, local_grads: Any, values: Arrays, grads: Arrays) -> None:
        for i, operand in self.learning:
            operand.add_grad((upstream * local_grads[i]).reshape(operand.size, -1), values, grads)


class MatrixStep(Step):
    """Dot products of the same K rows of weights with the same inputs: one matrix product.

    If the weights are used on several inputs, as in a convolution, those count as more examples.
    """

    def __init__(self, op: Op, operands: list[Operand], size: int, shape: tuple[int, int]) -> None:
        super().__init__(op, operands, size)
        self.shape = shape

    def forward(self, values: Arrays) -> tuple[Array, Any]:
        w, x = self.operands
        W, X = w.read(values).reshape(self.shape), x.read(values).reshape(self.shape[1], -1)
        product, local_grads = self.op.rule(W, X)
        return product.reshape(self.size, -1), local_grads

    def backward(self, upstream: Array, local_grads: Any, values: Arrays, grads: Arrays) -> None:
        # Multiplying along each edge and adding where edges meet is a matrix product again.
        (w, x), (by_w, by_x) = self.operands, local_grads
        upstream = upstream.reshape(self.shape[0], -1)
        if w.learns:
            w.add_grad(np.matmul(upstream, by_w.T).reshape(-1, 1), values, grads)
        if x.learns:
            x.add_grad(np.matmul(by_x.T, upstream).reshape(x.size, -1), values, grads)
