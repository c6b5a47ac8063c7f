"""Trace, check and fall back. Everything that is vectorized goes through `Replay`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..engine import Value
from ..support.chance import EVALUATING, rewound, setting
from ..support.examples import Block
from ..support.interrupts import isolated
from ..support.pace import Pace
from ..support.tables import Array, data_in
from .plan import Plan, Run
from .purity import Verdict
from .stop import NotVectorizable
from .trace import Trace, trace

ENGINES = "auto", "scalar", "vectorized"
MOST_PLANS = 64  # shapes of row; past this, the least recently used is traced again when needed
TROUBLE = (
    "its batches overflow or leave an op's domain on arrays; scale the inputs, or lower the rate"
)


def strictly() -> Any:
    """Make NumPy raise where Python's floats would."""
    return np.errstate(over="raise", divide="raise", invalid="raise", under="ignore")


class Replay:
    """`function(x, ...)` for many examples. A subclass says what to get from it, on each engine."""

    learns = ""  # as in Layout
    hides = True  # as in `trace`
    is_evaluation = False

    def __init__(
        self, function: Callable[..., Any], parameters: list[Value], engine: str, verdict: Verdict
    ) -> None:
        if engine not in ENGINES:
            raise ValueError(f"engine: expected one of {', '.join(ENGINES)}; got {engine!r}")
        self.function, self.parameters, self.engine = function, parameters, engine
        self.theta = np.zeros(len(parameters))  # every plan reads the parameters here
        self.plans: dict[Any, Plan] = {}
        self.pace = Pace()
        self.is_on, self.reason = engine != "scalar", ""
        self.verdict = verdict
        if verdict.reason and engine == "auto":
            self.give_up(verdict.reason)

    def on_arrays(self, runs: Iterator[Run], count: int) -> Array:
        raise NotImplementedError

    def on_scalars(self, examples: Iterable[list[Any]]) -> Array:
        raise NotImplementedError

    def give_up(self, reason: str) -> None:
        if self.engine == "vectorized":
            raise NotVectorizable(f"this code cannot be vectorized: {reason}") from None
        self.is_on, self.reason, self.plans = False, self.reason or reason, {}

    def read_parameters(self) -> None:
        self.theta[:] = data_in(self.parameters)

    @contextmanager
    def mode(self) -> Iterator[None]:
        with setting(EVALUATING, self.is_evaluation or EVALUATING.get()):
            yield

    def trace(self, forms: Sequence[Any]) -> Trace:
        with self.mode():
            return trace(self.function, forms, self.parameters, self.hides)

    @isolated
    def prepare(self, block: Block) -> None:
        """Get ready for this block on arrays, or give them up."""
        if self.is_on:
            try:
                self.admit(block)
            except NotVectorizable as error:
                self.give_up(str(error))

    def admit(self, block: Block) -> None:
        """Check the block's labels, and its plan if that is new."""
        is_trusted = self.verdict.is_ours or block.forms in self.plans
        try:
            self.plan_for(block).check(block)
            if not is_trusted:
                self.compare(block)
                is_trusted = True
        finally:
            if not is_trusted:
                self.plans.pop(block.forms, None)

    def forget_changed(self) -> None:
        plans = self.plans.items()
        self.plans = {forms: plan for forms, plan in plans if plan.trace == self.trace(forms)}

    def plan_for(self, block: Block) -> Plan:
        forms = block.forms
        plan = self.plans.pop(forms, None)
        if plan is None:
            if not (traced := self.trace(forms)).outputs:
                raise NotVectorizable("it returns nothing")
            plan = Plan(traced, self.theta, self.learns)
        self.plans[forms] = plan
        if len(self.plans) > MOST_PLANS:
            del self.plans[next(iter(self.plans))]
        return plan

    def compare(self, block: Block) -> None:
        """A last guard, for marked code that treats stand-ins otherwise than it treats floats."""
        count = len(block.rows)
        chosen = set(np.random.default_rng(0).integers(count, size=2).tolist())
        if len(self.plans) > 1:  # the same code has passed already, on another shape
            chosen = {chosen.pop()}
        else:  # what stands for "missing", such as -999, tends to be the most extreme number
            for table in block.tables:
                flat = table.reshape(count, -1)
                chosen.add(int(np.maximum(-1.0 * flat.min(axis=1), flat.max(axis=1)).argmax()))
        sample = block.part(sorted(chosen))
        try:
            with rewound():
                found = self.arrays(sample)
        except FloatingPointError:
            return  # these rows would be redone on the scalar engine anyway
        with rewound(), self.mode():
            expected = self.on_scalars(sample.examples())
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
        if found.shape != expected.shape or not np.allclose(
            found, expected, 1e-9, 1e-9 * scale, True
        ):
            raise NotVectorizable("it gives other numbers on arrays than on floats")

    def arrays(self, block: Block) -> Array:
        """It raises FloatingPointError where only the scalar engine can say what is right."""
        plan = self.plan_for(block)
        try:
            with strictly(), rewound(FloatingPointError):
                parts = block.chunks(plan.chunk) if len(block.rows) > plan.chunk else [block]
                return self.on_arrays((plan(part.tables) for part in parts), len(block.rows))
        except FloatingPointError:
            if plan.is_careful:
                raise
        plan.is_careful = True
        return self.arrays(block)

    def scalars(self, block: Block) -> Array:
        with self.mode():
            return self.on_scalars(self.pace.timing(block.examples(), self.why_slow))

    @property
    def why_slow(self) -> str:
        return TROUBLE if self.is_on else self.reason

    @isolated
    def __call__(self, block: Block) -> Array:
        """For a block that has been prepared."""
        if self.is_on:
            try:
                result = self.arrays(block)
                self.pace.done += len(block.rows)
                return result
            except FloatingPointError:
                pass
        return self.scalars(block)
