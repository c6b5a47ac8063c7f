"""The steps of gradient descent: on arrays for as long as that is right, and else on scalars."""

import copy
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..engine import Value
from ..optim import Optimizer
from ..support.examples import Block, Examples, naming_shape
from ..support.rng import positions_of, rewind
from ..support.tables import Array, data_in, ignoring_flags
from ..vectorize.not_vectorizable import NotVectorizable
from ..vectorize.plan import Plan
from ..vectorize.purity import examine
from ..vectorize.trace import Tracer
from .evaluator import Evaluator
from .step import Loss, loss_of, scalar_step
from .tasks import Gradient, Outputs
from .trainable import StaleResults, trainable
from .weights import copied

GATHERED = 32_768  # numbers copied out of the data at once, unless one batch has more


class Trainer(Evaluator):
    """An evaluator that can also `step`. `fit`, the lab and the plots all train through it."""

    def __init__(
        self,
        model: Any,
        loss: Loss,
        optimizer: Any,
        data: Examples,
        engine: str = "auto",
        seeds: Any = random,
    ) -> None:
        """A Dropout with no seed takes one from `seeds`."""
        super().__init__(model, loss, engine=engine)
        self.model, self.optimizer, self.data, self.seeds = model, optimizer, data, seeds
        self.gradient = Gradient("gradient", loss_of(model, loss), drops=True)
        self.losses = Outputs("losses", loss_of(model, loss))
        self.renew_optimizer: Callable[[], Any] | None = None  # for when the parameters change
        self.redone = 0  # batches that had to go to the scalar engine
        self.trained: tuple[Value, ...] = ()  # the optimizer's parameters
        self.plan: Plan | None = None  # the latest, for the first shape of row
        self.tried: Any = None  # the optimizer's `update`

    def running[T](self, size: int, job: Callable[[], T]) -> T:
        """Run a job that takes `steps` of this size, with NumPy's warnings off and threads set."""
        with ignoring_flags():
            plan = self.plan if self.is_vectorized else None
            return plan.with_threads(size, job) if plan else job()

    def steps(self, order: Array, size: int) -> Iterator[float]:
        """A step for each batch of `size` rows, in this order. It yields each one's summed loss."""
        start = 0
        while start < len(order):
            if plan := self.quick_plan(size):
                for loss in self.quick_steps(plan, order[start:], size):
                    start += size
                    yield loss
            if start < len(order):
                yield self.step(order[start : start + size])
                start += size

    def step(self, rows: Array) -> float:
        """One step on these rows. Returns their summed loss."""
        blocks = self.data.batch(rows)
        if self.prepare_to_train():
            positions = positions_of(self.weights.streams)
            try:
                return self.array_step(blocks, len(rows))
            except FloatingPointError:
                if not self.redoes:
                    raise
                rewind(positions)  # the scalar engine decides what this batch gives or raises
                self.redone += 1
        self.weights.release()
        example_loss = self.timer.timed(self.backward, self.why_slow)
        losses = (loss for block in blocks for loss in block.each(example_loss))
        return scalar_step(self.parameters(), losses, self.optimizer)

    def backward(self, x: Any, target: Any) -> float:
        loss = self.gradient.function(x, target)
        self.stale.refuse_in(loss)
        loss.backward()  # leaves accumulate, so only one example's graph is alive at a time
        return float(loss.data)

    # Following changes

    def parameters(self) -> list[Value]:
        return trainable(self.model, self.optimizer)

    def follow_changes(self) -> None:
        if self.renew_optimizer and self.caches and self.caches[0].watch.has_changed():
            self.optimizer = self.renew_optimizer()
        trained = tuple(getattr(self.optimizer, "params", ()))
        if trained != self.trained:
            self.trained, self.caches = trained, []
        before = self.caches[:1]
        super().follow_changes()
        self.weights.optimizer, cache = self.optimizer, self.caches[0]
        if before != [cache]:
            self.stale = StaleResults(self.code, cache.watch.values, cache.parameters)
            for draws in cache.streams:
                draws.seeded(self.seeds)
        if self.is_vectorized:
            try:
                self.check_optimizer()
            except NotVectorizable as error:
                self.give_up(str(error))

    def check_optimizer(self) -> None:
        optimizer = self.optimizer
        if getattr(optimizer.step, "__func__", None) is not Optimizer.step:
            raise NotVectorizable("its optimizer has a step() of its own; write update() instead")
        verdict = examine(optimizer)
        if verdict.reason and self.engine == "auto":
            raise NotVectorizable(verdict.reason)
        self.is_our_optimizer = verdict.is_ours
        if not verdict.is_ours and optimizer.update != self.tried:
            # A marked `update` must work from its arguments, since the Values lag behind them.
            twin, theta = copy.copy(optimizer), data_in(self.trained)
            state = copy.deepcopy(twin.state)
            with ignoring_flags():
                Tracer([], is_ours=False).run(lambda: twin.advance(theta, theta.copy(), state))
            self.tried = optimizer.update

    def prepare_to_train(self) -> bool:
        """Whether the next step will run on arrays."""
        if self.is_current and self.gradient.name in self.prepared:
            return self.is_vectorized
        if self.prepare(self.gradient, self.data):
            self.stale.refuse(self.weights.values[self.weights.count :])
            self.plan = self.plan_for(self.gradient, self.data.blocks[0])
        return self.is_vectorized

    def check_data(self, held_out: Examples | None) -> None:
        """Refuse the bad data that can be found with no training."""
        self.prepare_to_train()
        if held_out:
            self.prepare(self.losses, held_out, usual=self.data)
        blocks = [*self.data.blocks, *(held_out.blocks if held_out else [])]
        if not self.is_vectorized and len({block.shapes for block in blocks}) > 1:
            for block in blocks:
                with naming_shape(block, self.data):
                    self.on_scalars(self.losses, block.part([0]))

    # Steps on arrays. They raise FloatingPointError before they change anything.

    def array_step(self, blocks: list[Block], count: int) -> float:
        summed = np.zeros(len(self.weights.values) + 1)
        for block in blocks:
            plan = self.plan_for(self.gradient, block)
            self.weights.hold()
            summed += self.on_arrays(self.gradient, plan, block)
        self.update(summed[-1], summed[:-1] / count, count)
        return float(summed[-1])

    def quick_plan(self, size: int) -> Plan | None:
        """The plan, in the usual case: one shape of row, no dropout, and a batch in one run."""
        if not self.prepare_to_train() or len(self.data.blocks) > 1:
            return None
        plan = self.plan
        assert plan is not None
        is_usual = size <= plan.chunk and not plan.trace.draws and not plan.is_careful
        return plan if is_usual and len(plan.theta) == len(self.weights.values) else None

    def quick_steps(self, plan: Plan, order: Array, size: int) -> Iterator[float]:
        """Steps with next to no Python between the NumPy calls.

        It ends if one has trouble, or if code of the user's has run in between.
        """
        theta, weights = plan.theta, self.weights
        for X, y in batches(self.data.blocks[0], order, size):
            count = X.shape[1]
            run, ones = plan.run_for(count), np.ones(count)
            losses, g = run.outputs[:, 0], run.gradient
            for inputs, targets in zip(X, y, strict=True):
                if weights is not self.weights or not self.is_current:
                    return
                theta[...] = (weights.held or weights.hold())[0]
                run(inputs, targets)
                total = float(ones.dot(losses))
                try:
                    self.update(total, g, count, run.inner)
                except FloatingPointError:
                    return
                yield total

    def update(self, total: float, g: Array, count: int, fallible: Any = ()) -> None:
        """The optimizer's step, if the loss, the new θ and the `fallible` arrays are all finite."""
        weights, trained = self.weights, len(self.trained)
        theta, state, _, owed = weights.held  # type: ignore[misc]
        if self.is_our_optimizer and trained == len(theta):
            theta, state = self.optimizer.advance(theta, g, state)
        else:
            moved, state = self.optimizer.advance(
                theta[:trained].copy(), g[:trained].copy(), copied(state)
            )
            theta, total = np.concatenate([moved, theta[trained:]]), total + g.sum()
            if weights.count < len(g):
                owed = count * g[weights.count :] + (0.0 if owed is None else owed)
        for x in fallible:
            total += x.dot(x)
        if not math.isfinite(total + theta.dot(theta)):
            raise FloatingPointError
        weights.held = theta, state, g, owed
        self.timer.done += count


def batches(block: Block, order: Array, size: int) -> Iterator[list[Array]]:
    """X and y with axes for batch, example and column. Small batches are gathered together."""
    columns = sum(table[0].size for table in block.tables)
    span, whole = size * max(1, GATHERED // (size * columns)), len(order) // size * size
    parts = [(order[first : min(first + span, whole)], size) for first in range(0, whole, span)]
    for rows, length in [*parts, (order[whole:], len(order) - whole)]:
        if length:
            yield [take(t, rows).reshape(-1, length, t[0].size) for t in block.tables]


def take(table: Array, rows: Array) -> Array:
    # `take` is quicker, but would first copy all of a table in any other order, as DataFrames are.
    found = table.take(rows, axis=0) if table.flags.c_contiguous else table[rows]
    return found.astype(float, copy=False)
