"""Find the dot products in sums that were written by hand, such as `sum(w*x for ...) + b`."""

from __future__ import annotations

from collections import Counter
from itertools import count

from .. import ops
from .trace import Node, Trace


def fuse_sums(trace: Trace) -> dict[int, Node | float]:
    """The trace's nodes in order, with each long chain of additions as a `dot`."""
    nodes = trace.nodes
    uses = Counter(trace.outputs)
    for node in nodes.values():
        if isinstance(node, Node):
            uses.update(filter(nodes.__contains__, node.inputs))

    def inputs_of(number: int, op: ops.Op) -> tuple[int, ...]:
        node = nodes.get(number)
        return node.inputs if isinstance(node, Node) and node.op is op else ()

    inside_a_sum = {i for n in nodes for i in inputs_of(n, ops.add) if uses[i] == 1}
    fused: dict[int, Node | float] = {}
    spare_numbers = count(trace.first_node + len(nodes))

    def new(node: Node | float) -> int:
        number = next(spare_numbers)
        fused[number] = node
        return number

    def with_bias(product: int, bias: int) -> tuple[int, ...]:
        """dot(w, x) + b is dot([*w, b], [*x, 1]), which is quicker if b is stored right after w."""
        node = fused.get(product)
        if not isinstance(node, Node) or node.op is not ops.dot or uses[product] > 1:
            return ()
        half = len(node.inputs) // 2
        w, x = node.inputs[:half], node.inputs[half:]
        return (*w, bias, *x, one) if w[-1] + 1 == bias < trace.parameters else ()

    one = new(1.0)
    for number, node in nodes.items():
        if not inputs_of(number, ops.add):
            fused[number] = node
        elif number not in inside_a_sum:
            terms, pending = [], [*inputs_of(number, ops.add)[::-1]]
            while pending:
                term = pending.pop()
                parts = inputs_of(term, ops.add) if term in inside_a_sum else ()
                pending += parts[::-1]
                if not parts and nodes.get(term) != 0.0:  # sum() starts from 0
                    terms.append(term)
            products = [t for t in terms if inputs_of(t, ops.mul)]
            if len(products) > 1:
                terms = [t for t in terms if not inputs_of(t, ops.mul)]
                w, x = zip(*(inputs_of(t, ops.mul) for t in products), strict=True)
                terms.insert(0, new(Node(ops.dot, w + x)))
            if len(terms) == 2 and (w_x := with_bias(*terms) or with_bias(*terms[::-1])):
                fused[number] = Node(ops.dot, w_x)
            elif len(terms) == 2:
                fused[number] = Node(ops.add, tuple(terms))
            elif len(terms) == 1 and terms[0] in fused:
                fused[number] = fused[terms[0]]
            else:
                terms = terms or [new(0.0)]
                fused[number] = Node(ops.dot, (one,) * len(terms) + tuple(terms))
    return needed(fused, trace.outputs)


def needed(nodes: dict[int, Node | float], outputs: list[int]) -> dict[int, Node | float]:
    wanted = set(outputs)
    for number, node in reversed(nodes.items()):
        if number in wanted and isinstance(node, Node):
            wanted.update(filter(nodes.__contains__, node.inputs))
    return {number: node for number, node in nodes.items() if number in wanted}
