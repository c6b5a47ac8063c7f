"""The plans for some code as it stands, and the Values that they read."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ..engine import Value
from ..support.rng import Draws
from ..support.slow_warning import SlowWarning, users_level
from .plan import Plan
from .purity import examine
from .trace import Form, Tracer
from .watch import Watch

MOST_EDGES = 50_000_000  # in all plans, about 1 GB; past this, the least recently used is dropped
TOO_MANY_SHAPES = (
    "the rows have so many lengths that their plans do not fit in memory, and are traced again and "
    "again. Cut or pad the rows to fewer lengths"
)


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
        self.are_parameters_leaves = not any(p.inputs for p in parameters)
        # Tracing code of the user's may add to these.
        self.values = list(dict.fromkeys([*parameters, *self.verdict.values]))
        self.streams = list(dict.fromkeys(x for x in self.watch.sealed if type(x) is Draws))
        self.plans: dict[Any, Plan] = {}
        self.dropped: set[Any] = set()
        self.earlier = earlier.plans if earlier else {}

    def get(self, key: Any) -> Plan | None:
        if plan := self.plans.pop(key, None):
            self.plans[key] = plan
        return plan

    def put(self, key: Any, plan: Plan) -> None:
        is_new = key not in self.plans
        self.plans[key] = plan
        while (
            is_new
            and len(self.plans) > 1
            and sum(x.edges for x in self.plans.values()) > MOST_EDGES
        ):
            oldest = next(iter(self.plans))
            self.dropped.add(oldest)
            del self.plans[oldest]

    def trace(
        self, key: Any, function: Callable[..., Any], forms: Sequence[Form], learns: str
    ) -> tuple[Plan, bool]:
        """A plan for the function, and whether it can be trusted with no comparison."""
        if key in self.dropped:
            warnings.warn(TOO_MANY_SHAPES, SlowWarning, stacklevel=users_level())
        is_ours, watch = self.verdict.is_ours, self.watch
        reachable = set(watch.values) if watch.is_complete and not is_ours else None
        tracer = Tracer(self.values, is_ours, reachable)
        trace = tracer.trace(function, forms)
        self.values += tracer.others
        if (plan := self.earlier.get(key)) and plan.trace == trace:
            # Code that keeps its last result now holds stand-ins. A comparison replaces them.
            return plan, is_ours or not (watch.is_complete and watch.has_changed())
        return Plan(trace, learns), is_ours
