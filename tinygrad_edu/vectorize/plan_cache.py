"""The plans for some code as it stands, and the Values that they read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..engine import Value
from ..support.rng import Draws
from .plan import Plan
from .purity import examine
from .trace import Form, Tracer
from .watch import Watch

MOST_PLANS = 64  # past this, the least recently used is traced again when needed


class PlanCache:
    """It is right until `watch.has_changed()`. It does not hold the code itself."""

    def __init__(
        self,
        code: tuple[Any, ...],
        parameters: list[Value] | None,
        earlier: PlanCache | None = None,
    ) -> None:
        """`parameters` come first in θ. A plan of `earlier` is used again if its trace is."""
        self.verdict = examine(*code)
        self.watch = Watch(code, self.verdict.is_ours)
        if parameters is None:
            parameters = [value for value in self.watch.values if value.role == "parameter"]
        self.parameters = parameters
        # Tracing code of the user's may add to these.
        self.values = list(dict.fromkeys([*parameters, *self.verdict.values]))
        self.streams = list(dict.fromkeys(x for x in self.watch.sealed if type(x) is Draws))
        self.plans: dict[Any, Plan] = {}
        self.earlier = earlier.plans if earlier else {}

    def get(self, key: Any) -> Plan | None:
        if plan := self.plans.pop(key, None):
            self.plans[key] = plan
        return plan

    def put(self, key: Any, plan: Plan) -> None:
        self.plans[key] = plan
        if len(self.plans) > MOST_PLANS:
            del self.plans[next(iter(self.plans))]

    def trace(
        self, key: Any, function: Callable[..., Any], forms: Sequence[Form], learns: str
    ) -> tuple[Plan, bool]:
        """A plan for the function, and whether it can be trusted with no comparison."""
        is_ours, watch = self.verdict.is_ours, self.watch
        reachable = set(watch.values) if watch.is_complete and not is_ours else None
        tracer = Tracer(self.values, is_ours, reachable)
        trace = tracer.trace(function, forms)
        self.values += tracer.others
        if (plan := self.earlier.get(key)) and plan.trace == trace:
            # Code that keeps its last result now holds stand-ins. A comparison replaces them.
            return plan, is_ours or not (watch.is_complete and watch.has_changed())
        return Plan(trace, learns), is_ours
