"""Find the dot products in sums that were written by hand, such as `sum(w*x for ...) + b`."""

from collections import Counter
from itertools import count

from .formulas import ADD, DOT, MULTIPLY, SUM, Formula
from .trace import Node, Trace

Nodes = dict[int, Node | float]


def fuse_sums(trace: Trace, outputs: list[int]) -> Nodes:
    """The nodes that the outputs need, in order, with each chain of additions as one node."""
    nodes = trace.nodes
    uses = Counter(outputs)
    for node in nodes.values():
        if isinstance(node, Node):
            uses.update(filter(nodes.__contains__, node.inputs))

    def inputs_of(number: int, op: Formula) -> tuple[int, ...]:
        node = nodes.get(number)
        return node.inputs if isinstance(node, Node) and node.op == op else ()

    inside_a_sum = {i for n in nodes for i in inputs_of(n, ADD) if uses[i] == 1}
    fused: Nodes = {}
    spare_numbers = count(trace.size)

    def new(node: Node | float) -> int:
        number = next(spare_numbers)
        fused[number] = node
        return number

    def terms_of(number: int) -> list[int]:
        terms, pending = [], [*inputs_of(number, ADD)[::-1]]
        while pending:
            term = pending.pop()
            parts = inputs_of(term, ADD) if term in inside_a_sum else ()
            pending += parts[::-1]
            if not parts:
                terms.append(term)
        return terms

    def weight_first(pair: tuple[int, ...]) -> tuple[int, ...]:
        return pair[::-1] if pair[1] < trace.parameters <= pair[0] else pair

    def with_bias(product: int, bias: int) -> tuple[int, ...]:
        """dot(w, x) + b is dot([*w, b], [*x, 1]), which is quicker if b is stored right after w."""
        node = fused.get(product)
        if not isinstance(node, Node) or node.op is not DOT or uses[product] > 1:
            return ()
        half = len(node.inputs) // 2
        w, x = node.inputs[:half], node.inputs[half:]
        return (*w, bias, *x, one) if w[-1] + 1 == bias < trace.parameters else ()

    def fuse(terms: list[int]) -> Node:
        # What sum() adds up is a sum however short, so that it goes with the longer ones.
        is_sum = nodes.get(terms[0]) == 0.0
        terms = terms[1:] if is_sum else terms
        products = [weight_first(pair) for t in terms if (pair := inputs_of(t, MULTIPLY))]
        if len(products) > 1 or (is_sum and len(products) == len(terms)):
            w, x = zip(*products, strict=True)
            if len(products) == len(terms):
                return Node(DOT, w + x)
            terms = [new(Node(DOT, w + x)), *(t for t in terms if not inputs_of(t, MULTIPLY))]
        if len(terms) == 2 and (w_x := with_bias(*terms) or with_bias(*terms[::-1])):
            return Node(DOT, w_x)
        return Node(ADD if len(terms) == 2 and not is_sum else SUM, tuple(terms))

    one = new(1.0)
    for number, node in nodes.items():
        if not inputs_of(number, ADD):
            fused[number] = node
        elif number not in inside_a_sum:
            fused[number] = fuse(terms_of(number))
    return needed(fused, outputs)


def needed(nodes: Nodes, outputs: list[int]) -> Nodes:
    wanted = set(outputs)
    for number, node in reversed(nodes.items()):
        if number in wanted and isinstance(node, Node):
            wanted.update(filter(nodes.__contains__, node.inputs))
    return {number: node for number, node in nodes.items() if number in wanted}
