"""Running a model over many examples: on arrays where that is right, and otherwise on scalars."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..engine import Value
from ..support.examples import Block, Examples, naming_shape
from ..support.interrupts import isolated, run_with
from ..support.modes import EVALUATING
from ..support.rng import positions_of, rewind, rewound
from ..support.slow_warning import SlowRunTimer
from ..support.tables import Array, ignoring_flags
from ..vectorize.not_vectorizable import NotVectorizable
from ..vectorize.plan import BatchRun, Plan
from ..vectorize.plan_cache import PlanCache
from .tasks import Gradient, Outputs, Task
from .weights import Snapshot, Weights

ENGINES = "auto", "scalar", "vectorized"
MOST_CACHES = 2  # so that going back and forth between train() and eval() costs no trace
LARGE_GRAPH = 500_000  # edges, from which each row on the scalar engine takes a noticeable time
OTHER_NUMBERS = "it gives other numbers on arrays than on floats"
TROUBLE = (
    "its batches overflow or leave an op's domain on arrays; scale the inputs, or lower the rate"
)


class Evaluator:
    """The owner of a model's weights while we work with it: `evaluate`, `snapshot`, `restore`.

    Call `hand_over` before any code of the user's runs in between.
    """

    redoes = True  # if not, a batch that only the scalar engine can do raises FloatingPointError

    def __init__(
        self, *code: Any, engine: str = "auto", caches: list[PlanCache] | None = None
    ) -> None:
        """`code` is all of the user's that tasks will call, such as a model and a loss."""
        if engine not in ENGINES:
            raise ValueError(f"engine: expected one of {', '.join(ENGINES)}; got {engine!r}")
        self.code, self.engine = code, engine
        self.caches = [] if caches is None else caches  # the latest comes first
        self.is_vectorized, self.reason = engine != "scalar", ""
        self.timer = SlowRunTimer()
        self.weights = Weights([], 0, [])
        self.is_current = False
        self.prepared: dict[str, Examples] = {}  # by task

    @isolated
    def evaluate(self, task: Task, examples: Examples) -> list[Array]:
        """The task's result for each block of the examples, at the present weights."""
        self.prepare(task, examples)
        results = []
        for block in examples.blocks:
            with naming_shape(block, examples):
                results.append(self.on_either(task, block))
        return results

    def mean(self, task: Task, examples: Examples) -> float:
        """The mean of one output over the examples, such as their loss."""
        parts = self.evaluate(task, examples)
        with ignoring_flags():
            return float(sum(part.sum() for part in parts) / examples.count)

    @property
    def values(self) -> list[Value]:
        """The parameters, and then any other Values that the code was found to read."""
        self.catch_up()
        return self.weights.values

    def snapshot(self) -> Snapshot:
        """All that training changes, to `restore` later."""
        self.catch_up()
        return self.weights.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot. Afterwards the Values are up to date."""
        self.weights.restore(snapshot)

    def move_to(self, theta: Array) -> None:
        """Give the parameters this data. Their Values get it at the next `hand_over`."""
        self.catch_up()
        self.weights.move_to(theta)

    def hand_over(self) -> None:
        """Bring the Values up to date. Whatever is then done to the model will be followed."""
        self.weights.release()
        self.is_current = False

    # Following changes

    def parameters(self) -> list[Value] | None:
        """The Values that come first in a gradient."""
        return None

    def catch_up(self) -> None:
        if not self.is_current:
            self.follow_changes()
            self.is_current = True

    def follow_changes(self) -> None:
        caches = self.caches
        cache = next((cache for cache in caches if not cache.watch.has_changed()), None)
        cache = cache or PlanCache(self.code, self.parameters(), caches[0] if caches else None)
        caches[:] = [cache, *(other for other in caches if other is not cache)][:MOST_CACHES]
        self.weights = Weights(cache.values, len(cache.parameters), cache.streams)
        self.prepared = {}
        if cache.verdict.reason and self.engine == "auto":
            self.give_up(cache.verdict.reason)

    def stay_on_scalars(self) -> None:
        """For a job so small that looking the code over would cost more than it."""
        self.is_vectorized, self.is_current = False, True

    def give_up(self, reason: str) -> None:
        if self.engine == "vectorized":
            raise NotVectorizable(f"this code cannot be vectorized: {reason}") from None
        if self.is_vectorized:
            self.is_vectorized, self.reason = False, reason

    # Plans

    @isolated
    def prepare(self, task: Task, examples: Examples, usual: Examples | None = None) -> bool:
        """Make the plans, and check labels and indices. Returns whether arrays will be used."""
        self.catch_up()
        if self.is_vectorized and self.prepared.get(task.name) is not examples:
            try:
                for block in examples.blocks:
                    with naming_shape(block, usual or examples):
                        self.plan_for(task, block, checks_rows=True)
            except NotVectorizable as error:
                self.give_up(str(error))
            self.prepared[task.name] = examples
        return self.is_vectorized

    def plan_for(self, task: Task, block: Block, checks_rows: bool = False) -> Plan:
        cache, forms = self.caches[0], block.forms
        key = task.name, forms, task.drops and not EVALUATING.get()
        plan, is_trusted = cache.get(key), True
        if plan is None:
            self.weights.release()
            plan, is_trusted = in_mode(task, cache.trace, key, task.function, forms, task.learns)
        if checks_rows:
            with ignoring_flags():
                place = plan.first_bad_place(block)
            if place is not None:
                self.on_scalars(task, block.part([place]))  # it raises, and says what is wrong
                raise NotVectorizable(OTHER_NUMBERS)
            if not is_trusted:
                self.compare(task, plan, block)
        cache.put(key, plan)
        return plan

    def compare(self, task: Task, plan: Plan, block: Block) -> None:
        """A last guard, for marked code that treats stand-ins otherwise than it treats floats."""
        count = len(block.rows)
        chosen = np.random.default_rng(0).integers(count, size=2).tolist()
        # What stands for "missing", such as -999, tends to be the most extreme number.
        flat = [table.reshape(count, -1) for table in block.tables]
        extremes = [int(np.maximum(-1.0 * x.min(axis=1), x.max(axis=1)).argmax()) for x in flat]
        if any(key[0] == task.name for key in self.caches[0].plans):
            chosen = chosen[:1]  # the same code has passed already, on another shape
        elif plan.edges > LARGE_GRAPH:
            chosen = extremes[:1]
        else:
            chosen += extremes
        sample = block.part(sorted(set(chosen)))
        try:
            with rewound(plan.trace.draws):
                found = self.on_arrays(task, plan, sample)
        except FloatingPointError:
            return  # these rows would be redone on the scalar engine anyway
        if plan.edges > LARGE_GRAPH and isinstance(task, Gradient):  # then only the loss
            task, found = Outputs(task.name, task.function, task.drops), found[-1:]
        with rewound(plan.trace.draws):
            expected = self.on_scalars(task, sample)
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
        with ignoring_flags():
            if found.shape != expected.shape or not np.allclose(
                found, expected, 1e-9, 1e-9 * scale, equal_nan=True
            ):
                raise NotVectorizable(OTHER_NUMBERS)

    # The two engines

    def on_either(self, task: Task, block: Block) -> Array:
        if self.is_vectorized:
            try:
                result = self.on_arrays(task, self.plan_for(task, block), block)
            except FloatingPointError:
                if not self.redoes:
                    raise
            else:
                self.timer.done += len(block.rows)
                return result
        return self.on_scalars(task, block, self.timer.timed(task.function, self.why_slow))

    def on_arrays(self, task: Task, plan: Plan, block: Block) -> Array:
        """It raises FloatingPointError where only the scalar engine can say what is right."""

        def sound_runs() -> Iterator[BatchRun]:
            for part in block.chunks(plan.chunk) if len(block.rows) > plan.chunk else [block]:
                run = plan(part.tables)
                if not run.is_sound():
                    raise FloatingPointError
                yield run

        plan.theta[...] = self.weights.theta[: len(plan.theta)]
        positions, count, values = (
            positions_of(plan.trace.draws),
            len(block.rows),
            self.weights.values,
        )
        while True:
            try:
                with ignoring_flags():
                    return plan.with_threads(
                        count, lambda: task.on_arrays(sound_runs(), count, values)
                    )
            except FloatingPointError:
                rewind(positions)
                if plan.is_careful:
                    raise
                plan.is_careful = True

    def on_scalars(self, task: Task, block: Block, function: Any = None) -> Array:
        self.weights.release()
        results = block.each(function or task.function)
        with ignoring_flags():
            return in_mode(task, task.on_scalars, results, self.weights.values)

    @property
    def why_slow(self) -> str:
        return TROUBLE if self.is_vectorized else self.reason


class ModelEvaluator(Evaluator):
    """An evaluator whose code starts with a model. Its parameters come first in θ."""

    def parameters(self) -> list[Value]:
        return list(dict.fromkeys(self.code[0].parameters()))


def mean_loss(evaluator: Evaluator, losses: Task, examples: Examples) -> float:
    """For pictures, where a loss that overflows is infinite and no error."""
    try:
        return evaluator.mean(losses, examples)
    except OverflowError:
        return math.inf


def in_mode[T](task: Task, job: Callable[..., T], *args: Any) -> T:
    return run_with(EVALUATING, EVALUATING.get() or not task.drops, job, *args)
