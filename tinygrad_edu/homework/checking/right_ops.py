"""Right ops in the place of a student's faulty ones, so that the code which uses them can be seen.

We cannot build an inner node of an engine that we do not know. So a right op returns a new leaf,
and we remember what it was made from. That cuts the graph into pieces. The student's backward pass
runs on each piece, and we carry the gradient across the cuts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from ...engine import Value
from ...graph.gradients import gradients
from .engine_adapter import EngineAdapter, as_number, replacing


class RightOp(NamedTuple):
    """What to put in the place of one method or function."""

    name: str
    compute: Callable[..., Value]  # on our own Values and plain numbers
    fault: str  # the id of the check that found the student's to be wrong or missing
    is_function: bool = False


class Cut(NamedTuple):
    result: Any
    edges: list[tuple[Any, float]]  # each input, with the local derivative


class Cuts:
    def __init__(self, adapter: EngineAdapter) -> None:
        self.adapter = adapter
        self.cuts: list[Cut] = []
        self.nodes: list[Any] = []  # all that were made since the last backward pass

    def in_place_of(self, op: RightOp) -> Callable[..., Any]:
        adapter = self.adapter

        def right(*operands: Any, **options: Any) -> Any:
            ours = [Value(adapter.number(x)) if adapter.is_node(x) else x for x in operands]
            if any(hasattr(x, "__len__") and getattr(x, "ndim", 1) for x in ours):
                return NotImplemented  # a list or an array
            result = op.compute(*[x if isinstance(x, Value) else as_number(x) for x in ours])
            slopes = gradients(result)
            pairs = zip(operands, ours, strict=True)
            edges = [(x, slopes.get(twin, 0.0)) for x, twin in pairs if adapter.is_node(x)]
            return self.add(result.data, edges, op.fault)

        return right

    def add(self, number: float, edges: list[tuple[Any, float]], fault: str) -> Any:
        self.cuts.append(Cut(self.adapter.new(number), edges))
        self.adapter.replaced.add(fault)
        return self.cuts[-1].result

    def backward(self, root: Any, leaves: Sequence[Any]) -> None:
        adapter, cuts = self.adapter, self.cuts
        if not cuts and adapter.has_gradients:
            self.nodes = []
            return adapter.own_backward(root)
        ends = {id(x): x for x in [*leaves, *(cut.result for cut in cuts)]}
        totals: dict[int, float] = defaultdict(float, {id(x): adapter.grad(x) for x in leaves})

        def hand_back(node: Any, upstream: float) -> None:
            if id(node) in ends:
                totals[id(node)] += upstream
                return
            if adapter.has_gradients:  # if not, every op is ours, and this is a constant
                for x in adapter.with_gradients([*self.nodes, *leaves]):
                    adapter.set_grad(x, 0.0)
                adapter.own_backward(node)
                for x in adapter.with_gradients(list(ends.values())):
                    totals[id(x)] += upstream * adapter.grad(x)

        hand_back(root, 1.0)
        for cut in cuts[::-1]:
            for source, local in cut.edges if totals[id(cut.result)] else ():
                hand_back(source, totals[id(cut.result)] * local)
        for x in leaves:
            adapter.set_grad(x, totals[id(x)])
        self.cuts, self.nodes = [], []


@contextmanager
def with_right_ops(
    adapter: EngineAdapter, ops: Sequence[RightOp], has_more: bool = False
) -> Iterator[Cuts]:
    """While the block runs, the engine has these ops in place of its own.

    `has_more` says that the block will make cuts of its own.
    """
    cuts, engine = Cuts(adapter), adapter.engine
    if not ops and not has_more:
        yield cuts
        return
    with ExitStack() as stack:
        stack.enter_context(adapter.after_each_new_node(lambda node, *_: cuts.nodes.append(node)))
        stack.enter_context(replacing(vars(adapter), "across_right_ops", cuts.backward))
        for op in ops:
            owners = [engine]
            if op.is_function:
                theirs = adapter.functions[op.name]
                owners = [x for x in adapter.submission.namespaces if x.get(op.name) is theirs]
            for owner in owners:
                stack.enter_context(replacing(owner, op.name, cuts.in_place_of(op)))
        yield cuts
