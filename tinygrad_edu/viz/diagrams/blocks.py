"""Finding the calls of `@block` functions in a graph.

A block holds the ops between a call's arguments and its results that nothing outside reads.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from ...engine import Value, topological_order
from ...graph.names import role
from ...support.blocks import BlockCall, notes_on, values_in
from ..style import number, printable

MOST_ITEMS = 4  # of a list in a formula


@dataclass(eq=False)
class Block:
    call: BlockCall
    outputs: dict[Value, int] = field(default_factory=dict)  # each with its position in the result
    members: list[Value] = field(default_factory=list)  # in topological order, outputs included

    @property
    def name(self) -> str:
        return printable(self.call.name)

    @property
    def results(self) -> list[Value]:
        """Its outputs, as the function returned them."""
        return sorted(self.outputs, key=self.outputs.__getitem__)

    @property
    def sources(self) -> list[Value]:
        """The nodes outside that it reads: its arguments first."""
        read = dict.fromkeys(x for node in self.members for x in node.inputs)
        given = [x for x in values_in(list(self.call.arguments.values())) if x in read]
        inside = set(self.members)
        return [x for x in dict.fromkeys([*given, *read]) if x not in inside]

    def formula(self, spelt: Callable[[Value], str], most_items: int = MOST_ITEMS) -> str:
        """The call as it was written. A plain number shows with its argument's name."""
        parts = []
        for name, argument in self.named_arguments():
            if argument is not None:
                is_named = not values_in(argument)
                text = spell_argument(argument, spelt, MOST_ITEMS if is_named else most_items)
                parts.append(f"{name}={text}" if is_named else text)
        is_one_of_many = len(self.outputs) == 1 and self.call.size > 1
        position = f"[{max(self.outputs.values())}]" if is_one_of_many else ""
        return f"{self.name}({', '.join(parts)}){position}"

    def argument_paths(self) -> dict[Value, str]:
        """What the function's own code calls each Value that it was given, such as "xs[2]"."""
        paths: dict[Value, str] = {}
        pending = self.named_arguments()
        for path, item in pending:
            if isinstance(item, list):
                pending += [(f"{path}[{i}]", part) for i, part in enumerate(item)]
            elif isinstance(item, Value):
                paths.setdefault(item, printable(path))
        return paths

    def named_arguments(self) -> list[tuple[str, Any]]:
        function = inspect.unwrap(self.call.code) if self.call.code else None
        code = getattr(function, "__code__", None)
        names = dict(enumerate(code.co_varnames[: code.co_argcount])) if code else {}
        return [
            (key if isinstance(key, str) else names.get(key, f"args[{key}]"), argument)
            for key, argument in self.call.arguments.items()
        ]


def spell_argument(argument: Any, spelt: Callable[[Value], str], most_items: int) -> str:
    if isinstance(argument, list):
        if len(argument) > most_items or any(isinstance(x, list) for x in argument):
            return "…"
        return f"[{', '.join(spell_argument(x, spelt, 0) for x in argument)}]"
    if isinstance(argument, Value):
        return spelt(argument)
    return number(argument) if isinstance(argument, float) else printable(argument, 12)


def find_blocks(order: Collection[Value]) -> dict[Value, Block]:
    """The block that each node is part of. Of blocks inside one another, the outermost counts."""
    blocks: dict[BlockCall, Block] = {}
    for node in order:
        for call, position in notes_on(node):
            blocks.setdefault(call, Block(call)).outputs.setdefault(node, position)
    if not blocks:
        return {}
    readers: dict[Value, list[Value]] = defaultdict(list)
    for node in order:
        for source in node.inputs:
            if source.inputs or source.role == "constant":
                readers[source].append(node)
    rank = {node: i for i, node in enumerate(order)}
    found: dict[Value, Block] = {}
    for block in sorted(blocks.values(), key=lambda block: block.call.start):
        block.outputs = {node: i for node, i in block.outputs.items() if node not in found}
        block.members = members_of(block, readers, rank, found)
        found |= dict.fromkeys(block.members, block)
    return found


def members_of(
    block: Block,
    readers: dict[Value, list[Value]],
    rank: dict[Value, int],
    taken: Collection[Value],
) -> list[Value]:
    """Nothing, if the call is no single box: a node that leaks out of it comes back in."""
    given = set(values_in(list(block.call.arguments.values())))
    behind, seen = list(block.outputs), set(block.outputs)
    for node in behind:
        for x in node.inputs:
            is_inner = role(x) in ("result", "constant")
            if is_inner and x not in seen and x not in given and x not in taken:
                seen.add(x)
                behind.append(x)
    members: dict[Value, None] = {}
    for node in sorted(behind, key=rank.__getitem__, reverse=True):
        if node in block.outputs or all(x in members for x in readers[node]):
            members[node] = None
    if any(x in members for node in behind if node not in members for x in node.inputs):
        return []
    return list(reversed(members))


def with_blocks_together(order: Collection[Value], blocks: dict[Value, Block]) -> list[Value]:
    """Another topological order, in which each block's members stand side by side."""
    if not blocks:
        return list(order)
    # Sort a graph of twins, with one for each block. Leaves, which are most nodes, need none.
    inner = [node for node in order if node.inputs or node in blocks]
    units: dict[Any, Value] = {blocks.get(node, node): Value(0.0) for node in inner}
    twin_of = {node: units[blocks.get(node, node)] for node in inner}
    for unit, twin in units.items():
        sources = unit.sources if isinstance(unit, Block) else unit.inputs
        twin.inputs = tuple([twin_of.get(x, x) for x in sources])
    *_, root = order
    nodes_of = {twin: x.members if isinstance(x, Block) else [x] for x, twin in units.items()}
    together = [x for twin in topological_order(twin_of[root]) for x in nodes_of.get(twin, [twin])]
    return [*(node for node in together if node is not root), root]
