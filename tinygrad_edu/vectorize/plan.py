"""A trace regrouped into a few array steps, and run forward and backward on a batch."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..support.console import for_console
from ..support.examples import Block
from ..support.rng import rewound
from ..support.tables import Array
from ..support.threads import with_threads_for
from .call_list import CallList, Slot
from .groups import MATRIX
from .kernels import kernel
from .layout import Layout
from .listing import both_passes
from .notation import describe
from .trace import Trace

CHUNK = 60_000  # numbers in a program's arrays, past which more than 256 examples are split
LARGEST = 4_000_000  # and past which fewer are
MOST_PROGRAMS = 8  # sizes of batch for which a plan keeps its arrays


class BatchRun:
    """A plan's calls for one size of batch."""

    def __init__(self, plan: Plan, batch: int, is_careful: bool) -> None:
        layout, calls = plan.layout, CallList(plan.layout, plan.theta, batch)
        self.is_careful, self.shape = is_careful, plan.trace.shape
        # Each has a row for each example, as the data does.
        self.inputs = [calls.body(table).array.T for table in layout.tables]
        given = len(plan.trace.tables)
        self.draws = list(zip(plan.trace.draws, self.inputs[given:], strict=True))
        del self.inputs[given:]

        backwards = [kernel(calls, step, is_careful) for step in layout.steps]
        self.outputs = calls.read(layout.output, batch).array.T
        self.forward, calls.functions = calls.functions, []
        self.fallible = [*calls.fallible]
        # The outputs are checked anyway, so a result that they hold in full need not be.
        self.inner = [
            result.reshape(-1)
            for result, _ in self.fallible
            if result.size != self.outputs.size or not np.may_share_memory(result, self.outputs)
        ]
        self.gradient = np.zeros(0)
        if plan.learns:
            share = Slot(np.full((1, batch), 1 / batch), 1 / batch)  # for the mean
            last = layout.output.pieces[0].source if layout.output.span else None
            if last and last.size == 1 and last.varies and last is not layout.tables[0]:
                calls.grads[last] = share
            else:
                calls.hand_back(layout.output, batch, share)
            for step, backward in zip(layout.steps[::-1], backwards[::-1], strict=True):
                if (grad := calls.grads.get(step.result)) and step.result.learns:
                    backward(Slot(grad.array[: step.result.size], grad.fixed))
            wanted = layout.theta if plan.learns == "θ" else layout.tables[0]
            self.gradient = calls.grad(wanted).array[: wanted.size].reshape(-1)
        self.backward = calls.functions

    def __call__(self, *tables: Array) -> None:
        """Fill `outputs` and `gradient`. Run it with NumPy's warnings off, and check afterwards."""
        for target, table in zip(self.inputs, tables):  # noqa: B905
            target[...] = table
        for draws, target in self.draws:
            target[...] = draws.seeded().random(target.shape)
        for call in self.forward:
            call()
        for call in self.backward:
            call()

    def is_sound(self) -> bool:
        """Whether the scalar engine would give the same. We go by results, and never by flags."""
        if not np.isfinite(self.gradient).all():
            return False
        if self.is_careful:  # it allows an infinity that the code made on purpose, as a mask is
            is_explained = (is_as_floats(*pair) for pair in self.fallible)
            return not np.isnan(self.outputs).any() and all(is_explained)
        return math.isfinite(self.outputs.sum() + sum(x.dot(x) for x in self.inner))


def is_as_floats(result: Array, operands: list[Array]) -> bool:
    """Whether floats would not have raised: any infinity was passed on, as in -inf / 2."""
    is_passed_on = np.isinf(result) & (np.isinf(operands[0]) if operands else False)
    for divisor in operands[1:]:
        is_passed_on &= divisor != 0
    return bool((np.isfinite(result) | is_passed_on).all())


class Plan:
    """Print it for the forward pass in matrix notation. `code` has both passes, step by step."""

    def __init__(self, trace: Trace, learns: str = "", outputs: Any = None) -> None:
        self.trace, self.learns = trace, learns
        self.layout = Layout(trace, outputs or trace.outputs, learns)
        self.theta = np.zeros(self.layout.theta.size)  # fill it before a run
        self.is_careful = False
        self.runs: dict[tuple[int, bool], BatchRun] = {}
        rows = sum(x.size for step in self.layout.steps for x in step.operands if x.varies)
        self.chunk = max(16, min(256, LARGEST // (rows + 1)), CHUNK // (rows + 1))

        self.edges = sum(x.size for step in self.layout.steps for x in step.operands) + sum(
            len(node.inputs) for node in trace.nodes.values() if not isinstance(node, float)
        )
        products = [step.operands for step in self.layout.steps if step.op == MATRIX]
        self.product = max((w.size * x.shape[1] for w, x in products), default=0)  # for one example
        self.longest = max(source.size for source in self.layout.sources[1:])

    def with_threads[T](self, batch: int, job: Callable[[], T]) -> T:
        """Run a job that makes runs of this size, on as many BLAS threads as pay."""
        batch = min(batch, self.chunk)
        longest = max(len(self.theta), self.longest * batch)
        return with_threads_for(self.product * batch, longest, job)

    def __repr__(self) -> str:
        return for_console(describe(self.layout))

    @property
    def code(self) -> str:
        return for_console(both_passes(self.layout))

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = vars(self) | {"runs": {}}  # copied arrays would not be views
        state.pop("checked", None)
        return state

    def run_for(self, batch: int) -> BatchRun:
        key = batch, self.is_careful
        self.runs[key] = run = self.runs.pop(key, None) or BatchRun(self, *key)
        if len(self.runs) > MOST_PROGRAMS:
            del self.runs[next(iter(self.runs))]
        return run

    def __call__(self, tables: Sequence[Array]) -> BatchRun:
        run = self.run_for(len(tables[0]))
        run(*[table.reshape(len(table), -1) for table in tables])
        return run

    @cached_property
    def checked(self) -> Callable[[Sequence[Array]], Array]:
        """What the losses and `pick` asked to have checked, for each row."""
        numbers = [number for number, _ in self.trace.checks]
        columns = [number for table in self.trace.tables for number in table]
        if set(columns).issuperset(numbers):
            chosen = np.array(numbers) - columns[0]
            return lambda tables: as_columns(tables, chosen)
        plan = Plan(self.trace, outputs=numbers)
        return lambda tables: plan(tables).outputs

    def first_bad_place(self, block: Block) -> int | None:
        """The first example in the block with a label or an index that is out of range."""
        if not self.trace.checks:
            return None
        ranges = [(allowed.start, allowed.stop, allowed.step) for _, allowed in self.trace.checks]
        start, stop, step = np.array(ranges).T
        size = max(self.chunk, 1024)
        for i, part in enumerate(block.chunks(size)):
            with rewound(self.trace.draws):
                found = self.checked(part.tables)
            is_allowed = (found >= start) & (found < stop) & ((found - start) % step == 0)
            if not is_allowed.all():
                return i * size + int(is_allowed.all(axis=1).argmin())
        return None


def as_columns(tables: Sequence[Array], chosen: Array) -> Array:
    """Some columns of the tables, as if they stood side by side."""
    out, first = np.empty((len(tables[0]), len(chosen))), 0
    for table in tables:
        here = (first <= chosen) & (chosen < first + table[0].size)
        out[:, here] = table.reshape(len(table), -1)[:, chosen[here] - first]
        first += table[0].size
    return out
