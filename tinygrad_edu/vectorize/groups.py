"""Nodes with the same op at the same depth cannot depend on each other, so they go together."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..support.tables import Array
from .formulas import Formula
from .fuse import Nodes

Arguments = dict[int, tuple[Any, ...]]  # by node; an argument is a node or a tuple of them
# What a short list of inputs is filled up with, to go with longer ones.
PADDING = {"dot": 0.0, "sum": 0.0, "logsumexp": -math.inf, "maximum": -math.inf}
MATRIX, LOOKUP = Formula("@"), Formula("lookup")


class Group(NamedTuple):
    op: Formula
    members: Array
    # Node numbers for each argument. The last axis goes with the members, except in a MATRIX or a
    # LOOKUP, where the members are each row of the first argument with each column of the second.
    arguments: list[Array]
    varies: bool  # from one example to the next


def group_nodes(nodes: Nodes, varying: set[int], constant: Callable[[float], int]) -> list[Group]:
    depths: dict[int, int] = {}
    alike: dict[Any, Arguments] = defaultdict(dict)
    ops = {}
    for number, node in nodes.items():
        if isinstance(node, float):
            continue
        op, inputs = node
        depths[number] = 1 + max(map(depths.get, filter(depths.__contains__, inputs)), default=0)  # type: ignore[type-var,operator]
        if varies := not varying.isdisjoint(inputs):
            varying.add(number)
        arguments: Any = arguments_of(op.name, inputs) if op.value is None else inputs
        if op.value is None and op.name in ("dot", "pick"):
            if op.name == "dot" and varies and varying.isdisjoint(arguments[1]):
                arguments = arguments[::-1]  # weights first
            if varying.isdisjoint(arguments[0]):
                op = MATRIX if op.name == "dot" else LOOKUP
        ops[id(op)] = op
        alike[depths[number], id(op), varies][number] = arguments

    groups: list[Group] = []
    for (_, key, varies), members in sorted(alike.items(), key=lambda item: item[0][0]):
        op = ops[key]
        if op is MATRIX or op is LOOKUP:
            blocks, members = shared_blocks(members, leaves_some=op is MATRIX)
            groups += [Group(op, *block, varies) for block in blocks]
            op = Formula("dot")
        for batch in padded(members, op.name, constant) if op.value is None else [members]:
            columns = [np.array(column).T for column in zip(*batch.values(), strict=True)]
            groups.append(Group(op, np.array([*batch]), columns, varies))
    return groups


def arguments_of(op: str, inputs: tuple[int, ...]) -> tuple[Any, ...]:
    if op == "dot":
        return inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    return (inputs[:-1], inputs[-1]) if op in ("cross_entropy", "pick") else (inputs,)


def shared_blocks(
    members: Arguments, leaves_some: bool
) -> tuple[list[tuple[Array, list[Array]]], Arguments]:
    """Where the same rows of weights meet each of several inputs, as in a layer or a convolution.

    If that makes many tiny blocks, their members are left over, and returned too.
    """
    by_input: dict[Any, list[tuple[Any, int]]] = defaultdict(list)
    for number, (w, x) in members.items():
        by_input[x].append((w, number))
    by_weights: dict[Any, list[Any]] = defaultdict(list)
    for x, pairs in by_input.items():
        rows, numbers = zip(*sorted(pairs), strict=True)
        by_weights[rows].append((x, numbers))
    blocks = []
    left: Arguments = {}
    for rows, uses in by_weights.items():
        inputs, numbers = zip(*uses, strict=True)
        if leaves_some and len(by_weights) > 3 and len(rows) * len(uses) * len(rows[0]) < 100:
            left |= {number: members[number] for use in numbers for number in use}
        else:
            blocks.append((np.array(numbers).T.ravel(), [np.array(rows), np.array(inputs).T]))
    return blocks, left


def padded(members: Arguments, op: str, constant: Callable[[float], int]) -> Iterator[Arguments]:
    """The members in batches whose lists are equally long. At most half of a batch is padding."""
    by_length: dict[int, list[int]] = defaultdict(list)
    for number, arguments in members.items():
        by_length[len(arguments[0])].append(number)
    lengths = sorted(by_length)
    while lengths:
        longest = lengths.pop()
        chosen = by_length[longest]
        used = longest * len(chosen)
        while lengths and op in PADDING:
            more = by_length[lengths[-1]]
            used += lengths[-1] * len(more)
            if longest * (len(chosen) + len(more)) > 2 * used + 256:
                break
            chosen += by_length[lengths.pop()]
        filler = (constant(PADDING[op]),) if op in PADDING else ()
        yield {
            number: tuple(
                x + filler * (longest - len(x)) if type(x) is tuple else x for x in members[number]
            )
            for number in sorted(chosen)
        }
