"""Each input's gradient against finite differences, and the report on them all."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..engine import Value
from ..graph.foreign import is_foreign, only_ours
from ..graph.gradients import backpropagate, gradients, local_derivatives
from ..support.console import for_console
from ..support.reach import Reach
from ..support.rng import Draws, rewound
from .blame import Finding, blame
from .differences import EPSILON, OFFSETS, Estimate, estimate, rounding_in, steps_for

MAX_ROWS_SHOWN = 20
MAX_WORK = 2_000_000_000  # inputs × edges; each input costs at least four evaluations


class Row(NamedTuple):
    input: str
    backprop: float
    numeric: float
    tolerance: float
    status: str
    reason: str = ""
    op: str = ""

    @property
    def error(self) -> float:
        return abs(self.backprop - self.numeric)


@dataclass(frozen=True, repr=False)
class Report:
    """The verdict of the worst row. Only "ok" is truthy.

    It has a `status`, a `reason`, the `op` at fault, and `rows`, with one for each input.

    >>> gradcheck(abs, [0.0]).status
    'undecided'
    """

    rows: list[Row]
    judged: str = "backprop"  # or "yours", for gradients that were given

    @property
    def worst(self) -> Row:
        if self.judged == "yours":  # a large error is easier to follow up than the first
            return min(self.rows, key=lambda row: (severity(row), -row.error))
        return min(self.rows, key=severity)

    status = property(lambda self: self.worst.status, doc='"ok", "wrong" or "undecided"')
    reason = property(lambda self: self.worst.reason)
    op = property(lambda self: self.worst.op, doc="the op at fault, if one is")

    def __bool__(self) -> bool:
        return bool(self.status == "ok")

    def __repr__(self) -> str:
        too_many = len(self.rows) > MAX_ROWS_SHOWN
        rows = sorted(self.rows, key=severity)[:MAX_ROWS_SHOWN] if too_many else self.rows
        width = max(len("input"), *(len(row.input) for row in rows))
        lines = [f"{'input':{width}} {self.judged:>16} {'numeric':>16} {'error':>9} tolerance"]
        lines += [
            f"{row.input:{width}} {row.backprop:16.9g} {row.numeric:16.9g} "
            f"{row.error:9.1e} {row.tolerance:9.1e}  {row.status}"
            for row in rows
        ]
        if too_many:
            lines.append(f"... and {len(self.rows) - len(rows)} more, none worse")
        lines.append(self.status + (f": {self.reason}" if self.reason else ""))
        return for_console("\n".join(lines))


def severity(row: Row) -> tuple[int, bool]:
    return ("wrong", "undecided", "ok").index(row.status), not row.op


def check_leaves(
    f: Callable[[], Any], names: dict[Value, str], on_each: Callable[[], Any] = lambda: None
) -> tuple[Report, dict[Value, float]]:
    """Also the gradient of every node of f's graph."""
    if not names:
        raise ValueError("there are no inputs to check")

    streams = Reach(f).found(Draws)
    for draws in streams:
        draws.seeded()

    def evaluate() -> Value:
        with rewound(streams):  # so that dropout drops the same units every time
            result = f()
        if is_foreign(result):
            raise only_ours(result, "gradcheck")
        if getattr(result, "size", 0) == 1:  # as x.T @ x is, for a column x
            result = result.item()
        if isinstance(result, Iterable):
            raise TypeError("f must return one Value; check each output, or a sum of them")
        return result if isinstance(result, Value) else Value(result)

    root = evaluate()
    grads = gradients(root)
    work = len(names) * sum(len(node.inputs) for node in grads)
    if work > MAX_WORK:
        raise ValueError(
            f"checking {len(names):,} inputs of a graph this large would take hours; "
            "use a smaller model, or pass a few of its parameters as xs"
        )
    obstacle = ""
    if not math.isfinite(root.data):
        obstacle = f"the value is {root.data}"
    elif evaluate().data != root.data:
        obstacle = "the function gives a different value on each call"
    if obstacle:
        rows = [undecided(name, grads.get(x, 0.0), obstacle) for x, name in names.items()]
        return Report(rows), grads
    checker = Checker(evaluate, root, total_rounding(grads), path_sizes(grads))
    rows = []
    for x, name in names.items():
        rows.append(checker.row(x, name, grads.get(x, 0.0)))
        on_each()
    return Report(rows), grads


def total_rounding(grads: dict[Value, float]) -> float:
    """Each node's rounding reaches the output scaled by that node's gradient."""
    return sum(filter(math.isfinite, (abs(g) * rounding_in(node) for node, g in grads.items())))


def path_sizes(grads: dict[Value, float]) -> dict[Value, float]:
    """Each gradient if no two paths cancelled. Backprop's own rounding is relative to this."""
    return backpropagate(grads, lambda node: [*map(abs, local_derivatives(node))])


def undecided(name: str, backprop: float, reason: str) -> Row:
    return Row(name, backprop, math.nan, math.inf, "undecided", reason)


class Checker(NamedTuple):
    evaluate: Callable[[], Value]
    root: Value
    rounding: float
    path_sizes: dict[Value, float]

    def probes(self, x: Value, step: float) -> list[Value]:
        """The function's graph with x at each offset; nothing if that leaves its domain."""
        centre, roots = x.data, []
        try:
            for offset in OFFSETS:
                x.data = centre + offset * step
                root = self.evaluate()
                roots.append(Value(root.data) if root is x else root)  # x itself will move back
        except ArithmeticError, ValueError:
            return []
        finally:
            x.data = centre
        return roots if all(math.isfinite(root.data) for root in roots) else []

    def row(self, x: Value, name: str, backprop: float) -> Row:
        estimates: list[Estimate] = []
        for step in steps_for(x.data):
            if roots := self.probes(x, step):
                heights = [root.data for root in roots]
                found = estimate(self.root.data, heights, step, self.rounding)
                if not found.agrees_with(backprop):  # the probes may round more than the centre
                    ends = (total_rounding(gradients(root)) for root in (roots[0], roots[-1]))
                    found = estimate(self.root.data, heights, step, max(self.rounding, *ends))
                is_sharp = found.tolerance <= 1e-5 * abs(found.slope) or (
                    found.is_decisive and not (backprop or found.slope or found.roughness)
                )
                if is_sharp and found.agrees_with(backprop):
                    return Row(name, backprop, found.slope, found.tolerance, "ok")
                if math.isfinite(found.tolerance):
                    estimates.append(found)
        if not estimates:
            return undecided(name, backprop, "a pole or the domain's edge is between the probes")

        # A long step can jump clean over a feature, so it counts only if shorter ones allow it.
        trusted = [a for a in estimates if all(fits(a, b) for b in estimates if b.step < a.step)]
        best = min(trusted, key=lambda found: found.tolerance)
        status, finding = self.verdict(x, backprop, best, trusted)
        reason = f"{finding.reason} (input {name})" if finding.reason else ""
        return Row(name, backprop, best.slope, best.tolerance, status, reason, finding.op)

    def verdict(
        self, x: Value, backprop: float, best: Estimate, trusted: list[Estimate]
    ) -> tuple[str, Finding]:
        agrees = best.agrees_with(backprop)
        if agrees and best.is_decisive:
            return "ok", Finding(False, "")
        if best.tolerance < abs(backprop - best.slope) <= 16 * EPSILON * self.path_sizes.get(x, 0):
            return "undecided", Finding(False, "large terms cancel in backprop, leaving rounding")
        finding = blame(self.root, self.probes(x, best.step), x, best.step)
        if finding:
            return "wrong" if finding.is_fault and not agrees else "undecided", finding
        if not math.isfinite(backprop):
            return "undecided", Finding(False, "the gradient is not finite: a pole, or overflow")
        refuting = [e for e in trusted if e.is_decisive and not e.agrees_with(backprop)]
        if len(refuting) > 1 and abs(backprop - best.slope) > 1e-9:
            return "wrong", Finding(True, "each op is right, but the graph misses a dependence")
        if best.noise > best.roughness:
            return "undecided", Finding(False, "rounding drowns the difference between the probes")
        return "undecided", Finding(False, "a kink or a pole lies between the probes")


def fits(long: Estimate, short: Estimate) -> bool:
    """Whether the shorter step leaves room for the longer one's slope and smoothness."""
    sees_a_kink = short.roughness > 4 * short.noise + 16 * long.tolerance
    return not sees_a_kink and abs(long.slope - short.slope) <= long.tolerance + short.tolerance
