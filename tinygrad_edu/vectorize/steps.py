"""One NumPy call for a whole group of nodes. The arithmetic is that of the rules in `ops`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..ops import Op
from ..support.tables import Array
from .operands import Arrays, Operand, filled


class Step:
    """Nodes with the same op. Its rule runs once, on arrays."""

    def __init__(self, op: Op, operands: list[Operand], size: int) -> None:
        self.op, self.operands, self.size = op, operands, size
        self.varies = any(operand.varies for operand in operands)
        self.learning = [(i, operand) for i, operand in enumerate(operands) if operand.learns]

    def forward(self, values: Arrays) -> tuple[Array, Any]:
        if len(self.operands) == 1:  # as activations are
            return self.op.rule(self.operands[0].read(values))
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

    def __init__(
        self, op: Op, operands: list[Operand], size: int, shape: tuple[int, int], has_bias: bool
    ) -> None:
        super().__init__(op, operands, size)
        self.shape, self.has_bias = shape, has_bias
        self.inputs = shape[1] - has_bias
        self.is_reused = size > shape[0]

    def forward(self, values: Arrays) -> tuple[Array, Any]:
        w, x = self.operands
        X = x.read(values)
        if self.is_reused:
            X = X.reshape(self.inputs, -1)
        if self.has_bias:  # the bias is the weight on a constant 1
            X = np.concatenate((X, filled(X.shape[1], 1.0)))
        product, local_grads = self.op.rule(w.read(values).reshape(self.shape), X)
        return product.reshape(self.size, -1) if self.is_reused else product, local_grads

    def backward(self, upstream: Array, local_grads: Any, values: Arrays, grads: Arrays) -> None:
        # Multiplying along each edge and adding where edges meet is a matrix product again.
        (w, x), (by_w, by_x) = self.operands, local_grads
        if self.is_reused:
            upstream = upstream.reshape(self.shape[0], -1)
        if w.learns:
            w.add_product(upstream, by_w.T, values, grads)
        if x.learns:
            x.add_product(by_x.T[: self.inputs], upstream, values, grads)
