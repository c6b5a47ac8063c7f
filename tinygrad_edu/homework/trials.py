"""One program on the student's engine and on ours."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..check.gradients import gradcheck
from ..check.programs import Program, Step
from ..engine import Value
from ..graph.gradients import gradients
from .containing import Attempt, Line
from .report import Result
from .subject import Subject

MOST_LINES = 100_000  # of the student's; a trial takes a few hundred


def program(inputs: Iterable[float], *steps: tuple[Any, ...]) -> Program:
    return Program(tuple(inputs), tuple(Step(op, tuple(rest)) for op, *rest in steps)).pruned()


def is_fair(program: Program) -> bool:
    """Whether every right engine must agree here: no kink, no extreme, and our answer verified."""
    return is_moderate(program) and bool(gradcheck(program, program.inputs))


def is_moderate(program: Program) -> bool:
    try:
        variables = program.variables(*map(Value, program.inputs))
    except (ArithmeticError, ValueError):
        return False
    sizes = [abs(x.data) for v in variables for x in (v, *v.inputs)]
    near_zero = any(0 < size < 1e-3 for size in sizes)
    at_zero = any(x.data == 0 and v.op not in "+-*" for v in variables for x in v.inputs)
    return bool(program.steps) and max(sizes) <= 100 and not near_zero and not at_zero


def close(a: float | None, b: float) -> bool:
    return a is not None and math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-7)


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
    writers: dict[int, Line] = field(default_factory=dict)  # the last to change each grad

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
        self, id: str, name: str, hint: str, source: str, line: Line | None = None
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


def run(subject: Subject, program: Program, forward_only: bool = False) -> Trial:
    ours = program.variables(*map(Value, program.inputs))
    right = gradients(ours[-1])
    trial = Trial(program, [v.data for v in ours], [right.get(v, 0.0) for v in ours])
    count = len(program.inputs)

    def first(fault: str, is_at_fault: Iterable[bool]) -> bool:
        trial.culprit = next((i for i, found in enumerate(is_at_fault) if found), -1)
        trial.fault = fault if trial.culprit >= 0 else ""
        return bool(trial.fault)

    def job() -> None:
        nodes = trial.nodes = program.variables(*map(subject.engine, program.inputs))
        if first("no node", (not isinstance(x, subject.engine) for x in nodes)):
            return
        if first("nested", (isinstance(subject.data(x), subject.engine) for x in nodes)):
            return
        trial.values = [float(subject.data(x)) for x in nodes]
        differs = [not close(*pair) for pair in zip(trial.values, trial.right_values, strict=True)]
        if first("changed", differs[:count]) or first("value", differs) or forward_only:
            return
        for x in nodes if subject.needs_zeroing else ():
            subject.set_grad(x, 0.0)
        note_writers(subject, nodes[:count], trial.writers)
        subject.backward(nodes[-1])
        trial.grads = [subject.grad(x) for x in nodes]
        first("grad", (not close(trial.grads[i], trial.right_grads[i]) for i in range(count)))

    trial.attempt = subject.watch.attempt(job, MOST_LINES)
    if trial.attempt.error:
        trial.fault = "raised"
    return trial


def note_writers(subject: Subject, inputs: list[Any], writers: dict[int, Line]) -> None:
    held = [getattr(x, subject.grad_name, None) for x in inputs]
    previous: list[Line] = []

    def on_line(line: Line) -> None:
        for i, x in enumerate(inputs):
            if (grad := getattr(x, subject.grad_name, None)) is not held[i]:
                held[i] = grad
                writers[i] = previous[0] if previous else line
        previous[:] = [line]

    subject.watch.on_line = on_line


def first_failure(
    subject: Subject, programs: Iterable[Program], forward_only: bool = False
) -> Trial | None:
    return next((t for t in (run(subject, p, forward_only) for p in programs) if t.fault), None)


def shrunk(subject: Subject, trial: Trial) -> Trial:
    smaller = first_failure(subject, filter(is_fair, trial.program.smaller()))
    return shrunk(subject, smaller) if smaller else trial
