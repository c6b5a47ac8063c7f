"""A trace regrouped into a few array steps, and replayed forward and backward on a batch."""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from .. import ops
from ..graph.rules import rule_arguments
from ..support.tables import Array
from .fuse import fuse_sums
from .notation import describe_plan
from .operands import Arrays, Operand, Slice, Weights, Whole, filled
from .steps import MatrixStep, Step, VectorStep
from .trace import Node, Trace

CHUNK = 60_000  # numbers held at once when only evaluating


class Group(NamedTuple):
    op: ops.Op
    members: list[int]
    operands: list[Array]  # node numbers, for each argument of the rule
    is_matrix: bool = False
    has_bias: bool = False


class Plan:
    """Its arrays are the parameters, each table of data, the constants, then each step's result."""

    def __init__(self, trace: Trace, learns_from_x: bool = False) -> None:
        nodes = fuse_sums(trace)
        constants = {number: node for number, node in nodes.items() if isinstance(node, float)}
        self.constants = np.array([*constants.values()]).reshape(-1, 1)
        groups = group_nodes(trace, nodes)

        edges = np.cumsum([0, trace.parameters, *trace.columns])
        arrays = [np.arange(*span) for span in itertools.pairwise(edges)]
        arrays += [np.array(m, dtype=int) for m in ([*constants], *(g.members for g in groups))]
        layout = Layout(arrays, [*(x for g in groups for x in g.operands), np.array(trace.outputs)])
        layout.varies += [False, *[True] * len(trace.columns), False]
        layout.learns += [True, learns_from_x, *[False] * len(trace.columns)]

        self.first_step = len(layout.varies)
        self.steps: list[Step] = []
        for group in groups:
            step = make_step(group, layout)
            self.steps.append(step)
            layout.varies.append(step.varies)
            layout.learns.append(bool(step.learning))
        self.output = layout.operand(np.array(trace.outputs))
        self.rows = sum(trace.columns) + sum(step.size for step in self.steps)  # for each example
        self.text = describe_plan(self.steps, self.output, len(trace.columns), self.constants)
        self.reversed_steps = [
            (position, step)
            for position, step in enumerate(self.steps, self.first_step)
            if step.learning
        ][::-1]

    def __repr__(self) -> str:
        return self.text

    def chunks(self, count: int) -> list[slice]:
        """Batches that cover `count` examples in bounded memory."""
        size = max(64, CHUNK // self.rows)
        return [slice(start, start + size) for start in range(0, count, size)]

    def forward(self, theta: Array, *tables: Array) -> tuple[Array, Arrays, Arrays]:
        """The outputs, every array and every local derivative. Each example is a column."""
        values: Arrays = [theta[:, None], *tables, self.constants]
        local_grads: Arrays = [None] * len(values)
        for step in self.steps:
            value, local = step.forward(values)
            values.append(value)
            local_grads.append(local)
        out = self.output.read(values)
        if not self.output.varies:
            out = out.repeat(tables[0].shape[1], axis=1)
        return out, values, local_grads

    def backward(self, upstream: Array, values: Arrays, local_grads: Arrays) -> Arrays:
        """The gradient of each array. The first is that of the parameters."""
        grads: Arrays = [None] * len(values)
        grads[0] = np.zeros(values[0].shape)
        if self.output.learns:
            self.output.add_grad(upstream, values, grads)
        for position, step in self.reversed_steps:
            if grads[position] is not None:
                step.backward(grads[position], local_grads[position], values, grads)
        return grads

    def loss_and_gradient(self, theta: Array, X: Array, y: Array) -> tuple[float, Array]:
        """The batch's summed loss, and the gradient of its mean loss."""
        losses, values, local_grads = self.forward(theta, X, y)
        grads = self.backward(filled(X.shape[1], 1 / X.shape[1]), values, local_grads)
        return float(np.add.reduce(losses[0])), grads[0].ravel()


def as_columns(rows: Array) -> Array:
    return rows.reshape(len(rows), -1).T.astype(float, copy=False)


def group_nodes(trace: Trace, nodes: dict[int, Node | float]) -> list[Group]:
    """Nodes with the same op at the same depth cannot depend on each other, so they go together."""
    varying = set(range(trace.parameters, trace.first_node))
    depths: dict[int, int] = {}
    alike: dict[Any, dict[int, list[Any]]] = defaultdict(dict)
    for number, node in nodes.items():
        if isinstance(node, float):
            continue
        earlier = [depths[i] for i in filter(depths.__contains__, node.inputs)]
        depths[number] = 1 + max(earlier, default=0)
        arguments = rule_arguments(node.op, node.inputs)
        varies = not varying.isdisjoint(node.inputs)
        if varies:
            varying.add(number)
        if node.op is ops.dot and varying.isdisjoint(arguments[1]):
            arguments.reverse()  # weights first
        is_matrix = node.op is ops.dot and varies and varying.isdisjoint(arguments[0])
        alike[depths[number], node.op.rule, len(node.inputs), varies, is_matrix][number] = arguments

    groups = []
    for key, members in sorted(alike.items(), key=lambda item: item[0][0]):
        op = nodes[next(iter(members))].op  # type: ignore[union-attr]
        if key[-1]:
            groups += matrix_groups(members, nodes)
        else:
            operands = [np.array(column).T for column in zip(*members.values(), strict=True)]
            groups.append(Group(op, [*members], operands))
    return groups


def matrix_groups(dots: dict[int, list[Any]], nodes: dict[int, Node | float]) -> list[Group]:
    by_input: dict[Any, list[int]] = defaultdict(list)
    for number, (_, x) in dots.items():
        by_input[tuple(x)].append(number)
    by_weights: dict[Any, list[Any]] = defaultdict(list)
    for x, members in by_input.items():
        by_weights[tuple(tuple(dots[number][0]) for number in members)].append((x, members))
    groups = []
    for W, uses in by_weights.items():
        inputs, members_by_use = zip(*uses, strict=True)
        members = np.array(members_by_use).T.ravel().tolist()
        has_bias = len(W[0]) > 1 and all(nodes.get(x[-1]) == 1.0 for x in inputs)
        X = np.array(inputs).T[: len(W[0]) - has_bias]
        groups.append(Group(ops.dot, members, [np.array(W), X], True, has_bias))
    return groups


def make_step(group: Group, layout: Layout) -> Step:
    operands, size = [layout.operand(x) for x in group.operands], len(group.members)
    if group.is_matrix:
        return MatrixStep(group.op, operands, size, group.operands[0].shape, group.has_bias)
    return (VectorStep if group.op.vectors else Step)(group.op, operands, size)


class Layout:
    """The array and the row that hold each node."""

    def __init__(self, arrays: list[Array], operands: list[Array]) -> None:
        self.sizes = [len(members) for members in arrays]
        self.source, self.row = np.zeros((2, 1 + np.concatenate(arrays).max()), dtype=int)
        for source, members in enumerate(arrays):
            self.source[members], self.row[members] = source, np.arange(len(members))
        every_read = np.concatenate([x.ravel() for x in operands])
        self.reads = np.bincount(every_read, minlength=len(self.source))
        self.varies: list[bool] = []
        self.learns: list[bool] = []

    def operand(self, numbers: Array) -> Operand:
        """The cheapest way to read these nodes."""
        sources, rows = self.source[numbers], self.row[numbers]
        source, flat = int(sources.flat[0]), rows.ravel()
        varies, learns, size = self.varies[source], self.learns[source], self.sizes[source]
        if (sources == source).all():
            gap = int(flat[1] - flat[0]) if flat.size > 1 else 1
            if gap > 0 and (np.diff(flat) == gap).all():
                kind = Slice
                if (self.reads[numbers] == 1).all():
                    if source == 0 and gap == 1:
                        kind = Weights
                    elif flat.size == size:
                        kind = Whole
                span = slice(int(flat[0]), int(flat[-1]) + 1, gap)
                return kind(source, span, flat.size, varies, learns)
        varies = any(self.varies[source] for source in np.unique(sources))
        return Operand(sources, rows, varies, self.learns)
