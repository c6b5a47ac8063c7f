"""One program on the student's engine and on ours."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any

from ...check.gradients import gradcheck
from ...check.programs import Instruction, Program, apply
from ...engine import Value
from ...graph.gradients import gradients
from ..monitor import Attempt, SourceLine
from ..report import Result
from .engine_adapter import EngineAdapter

MOST_LINES = 100_000  # of the student's; a trial takes a few hundred
RELATIVE, ABSOLUTE = 1e-5, 1e-7
NUDGE = 2e-6  # an op may move its input by this much, as log(x + 1e-6) does


def program(inputs: Iterable[float], *steps: tuple[Any, ...]) -> Program:
    return Program(
        tuple(inputs), tuple(Instruction(op, tuple(rest)) for op, *rest in steps)
    ).pruned()


def is_fair(program: Program) -> bool:
    """Whether every right engine must agree here: no kink, no extreme, and our answer verified."""
    return is_moderate(program) and bool(gradcheck(program, program.inputs))


def cached_for_known_ops[T](function: Callable[[Program], T]) -> Callable[[Program], T]:
    """Many checks ask about the same program. An op of the student's may give other answers."""
    cached = lru_cache(maxsize=8192)(function)

    @wraps(function)
    def call(program: Program) -> T:
        is_known = all(isinstance(step.op, str) for step in program.steps)
        return (cached if is_known else function)(program)

    return call


@cached_for_known_ops
def is_moderate(program: Program) -> bool:
    try:
        variables = program.variables(*map(Value, program.inputs))
    except ArithmeticError, ValueError:
        return False
    sizes = [abs(x.data) for v in variables for x in (v, *v.inputs)]
    near_zero = any(0 < size < 1e-3 for size in sizes)
    at_zero = any(x.data == 0 and v.op not in "+-*" for v in variables for x in v.inputs)
    return bool(program.steps) and max(sizes) <= 100 and not near_zero and not at_zero


def close(a: float | None, b: float, slack: float = 0.0) -> bool:
    return a is not None and math.isclose(a, b, rel_tol=RELATIVE, abs_tol=ABSOLUTE + slack)


@cached_for_known_ops
def right_answers(program: Program) -> tuple[list[float], list[float]]:
    """Each variable's value and gradient, on our engine."""
    return nudged_answers(program, None)


def nudged_answers(program: Program, nudged: int | None) -> tuple[list[float], list[float]]:
    """The same, if this step has an input nudged."""
    found = [*map(Value, program.inputs)]
    for i, (op, arguments) in enumerate(program.steps):
        operands = [found[a] if isinstance(a, int) else a for a in arguments]
        if i == nudged:
            operands[-1] += NUDGE
        found.append(apply(op, operands))
    grads = gradients(found[-1])
    return [v.data for v in found], [grads.get(v, 0.0) for v in found]


def disagreements(program: Program, part: int, got: list[float], right: list[float]) -> list[bool]:
    """For the values (part 0) or the gradients (1): which are further off than a nudge explains."""
    differs = [not close(*pair) for pair in zip(got, right, strict=False)]
    if not any(differs):
        return differs
    slacks = [0.0] * len(right)
    for step in range(len(program.steps)):
        with suppress(ArithmeticError, ValueError):
            moved = nudged_answers(program, step)[part]
            slacks = [s + abs(a - b) for s, a, b in zip(slacks, moved, right, strict=True)]
    return [not close(*row) for row in zip(got, right, slacks, strict=False)]


@dataclass
class Trial:
    program: Program
    right_values: list[float]  # for each variable
    right_grads: list[float]
    attempt: Attempt = field(default_factory=Attempt)
    nodes: list[Any] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    grads: list[float] = field(default_factory=list)
    fault: str = ""  # "raised", "no node", "nested", "changed", "value" or "grad"; "" if none
    culprit: int = 0  # the variable that shows it
    writers: dict[int, SourceLine] = field(default_factory=dict)  # the last to change each grad

    @property
    def is_forward_fault(self) -> bool:
        return self.fault not in ("", "grad") and not (self.fault == "raised" and self.values)

    @property
    def numbers(self) -> tuple[float | None, float | None]:
        if self.fault not in ("changed", "value", "grad"):
            return None, None
        got, right = (
            (self.grads, self.right_grads)
            if self.fault == "grad"
            else (self.values, self.right_values)
        )
        return got[self.culprit], right[self.culprit]

    @property
    def detail(self) -> str:
        name, (got, expected) = self.program.names[self.culprit], self.numbers
        if self.fault == "raised":
            return self.attempt.failure
        if self.fault in ("no node", "nested"):
            kind = type(self.nodes[self.culprit]).__name__
            return (
                f"{name} is a {kind}"
                if self.fault == "no node"
                else f"{name}.data is itself a {kind}"
            )
        return (
            f"{name}.{'grad' if self.fault == 'grad' else 'data'} "
            f"is {got:.7g}, expected {expected:.7g}"
        )

    def result(
        self, id: str, name: str, hint: str, source: str, line: SourceLine | None = None
    ) -> Result:
        got, expected = map(rounded, self.numbers)
        place = str(self.attempt.line or line or "")
        expression = "\n".join(self.program.lines())
        return Result(
            id,
            name,
            "wrong",
            self.detail,
            expression,
            got,
            expected,
            hint,
            place,
            source,
            self.graph(),
        )

    def graph(self) -> list[dict[str, Any]]:
        """Each variable, with the student's numbers beside the right ones."""
        count = len(self.program.inputs)
        nodes: list[dict[str, Any]] = []
        keeps_inner = any(self.grads[count:]) or not any(self.grads)  # some engines do not
        for i, line in enumerate(self.program.lines()[:-1]):
            arguments = self.program.steps[i - count].arguments if i >= count else ()
            node = {
                "title": line if i >= count else self.program.names[i],
                "inputs": [x for x in arguments if isinstance(x, int)],
                "is_first_wrong": False,
            }
            has_grad = self.grads and (i < count or keeps_inner)
            for key, got, right in (
                ("data", self.values, self.right_values),
                ("grad", has_grad and self.grads, self.right_grads),
            ):
                node[key] = [
                    f"{got[i] + 0.0:.6g}" if got else "",
                    f"{right[i] + 0.0:.6g}",
                    not got or close(got[i], right[i]),
                ]
            nodes.append(node)
        wrong = [x for x in nodes if not x["data"][2]] or [
            x for x in nodes[::-1] if not x["grad"][2]
        ]
        (wrong or nodes[-1:])[0]["is_first_wrong"] = True
        return nodes


def rounded(number: float | None) -> float | None:
    return float(f"{number:.10g}") if number is not None and math.isfinite(number) else None


def run(
    adapter: EngineAdapter, program: Program, forward_only: bool = False, with_writers: bool = False
) -> Trial:
    trial, count = Trial(program, *right_answers(program)), len(program.inputs)

    def first(fault: str, is_at_fault: Iterable[bool]) -> bool:
        trial.culprit = next((i for i, found in enumerate(is_at_fault) if found), -1)
        trial.fault = fault if trial.culprit >= 0 else ""
        return bool(trial.fault)

    def forward() -> None:
        nodes = trial.nodes = program.variables(*map(adapter.new, program.inputs))
        if first("no node", (not adapter.is_node(x) for x in nodes)):
            return
        if not first("nested", (adapter.is_node(adapter.data(x)) for x in nodes)):
            trial.values = [adapter.number(x) for x in nodes]

    def note_writer(node: Any, line: SourceLine, grad: Any) -> Any:
        trial.writers.update((i, line) for i in range(count) if trial.nodes[i] is node)
        return grad

    def backward() -> None:
        with adapter.intercepting_grads(note_writer) if with_writers else ExitStack():
            adapter.backward(trial.nodes[-1], trial.nodes[:count])
        trial.grads = [adapter.grad(x) for x in trial.nodes]

    trial.attempt = adapter.monitor.attempt(forward, MOST_LINES)
    if trial.values:
        differs = disagreements(program, 0, trial.values, trial.right_values)
        if not (first("changed", differs[:count]) or first("value", differs) or forward_only):
            trial.attempt = adapter.monitor.attempt(backward, MOST_LINES)
    if trial.grads:
        first("grad", disagreements(program, 1, trial.grads[:count], trial.right_grads))
    if trial.attempt.error:
        trial.fault = "raised"
    return trial


def first_failure(
    adapter: EngineAdapter, programs: Iterable[Program], forward_only: bool = False
) -> Trial | None:
    return next((t for t in (run(adapter, p, forward_only) for p in programs) if t.fault), None)


def shrunk(adapter: EngineAdapter, trial: Trial) -> Trial:
    smaller = first_failure(adapter, filter(is_fair, trial.program.smaller()))
    return shrunk(adapter, smaller) if smaller else trial
