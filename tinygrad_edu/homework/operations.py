"""Checks of each op: alone, under another, beside another and on top of another.

The other op is one that is right in the place where it stands, so no fault is laid on the wrong op.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from ..check.programs import Program, source
from ..engine import Value
from ..graph.foreign import nodes_behind
from .catalogue import OPERATORS, POINTS, Op, dunder
from .containing import Attempt, Line
from .hints import NESTED, hint_for
from .report import Result
from .subject import Subject
from .trials import Trial, close, first_failure, is_moderate, program, run


@dataclass
class Finding:
    """A result, with what `blame` needs to trace it to its root."""

    result: Result
    methods: tuple[str, ...] = ()  # that it is about
    aspect: str = ""
    attempt: Attempt | None = None
    is_forward: bool = False
    line: Line | None = None  # that hands the op's gradient on


class Bench:
    def __init__(self, subject: Subject, ops: list[Op]) -> None:
        self.subject = subject
        self.alone = {op: first_failure(subject, op.cases()) for op in ops}
        self.is_deep = True  # whether gradients get through more than one node
        # An op that is right alone is right as the last of a graph.
        right = {op.id[3:]: op.forms[0] for op in ops if not self.alone[op]}
        outer = {
            "mul": (3, 2),
            "div": (3, 2),
            "pow": (3,),
            "tanh": (3,),
            "exp": (3,),
            "sub": (2, 3),
        }
        self.outer = next(((right[name], *outer[name]) for name in outer if name in right), None)
        self.joiner = next(
            (right[name] for name in ("mul", "add", "sub", "div") if name in right), None
        )
        self.inner: str | None = None

    def choose_inner(self) -> None:
        for op, failure in self.alone.items():
            is_usable = op.id in ("op.add", "op.mul", "op.sub") and not failure
            if is_usable and self.outer and not first_failure(self.subject, op.cases(self.outer)):
                self.inner = op.forms[0]
                return

    def aspects(self, op: Op) -> Iterator[tuple[str, Iterator[Program]]]:
        if self.is_deep and self.outer:
            yield "upstream gradient", op.cases(self.outer)
        if self.is_deep and self.inner:
            yield "inner node", filter(is_moderate, self.on_inner_nodes(op))
        if self.is_deep and self.joiner:
            yield (
                "accumulation",
                (p for i in range(op.arity) for p in op.cases((self.joiner, 3, i))),
            )
        if op.arity == 2:
            yield "same input twice", iter([program([3.0], (op.forms[0], 0, 0))])

    def on_inner_nodes(self, op: Op) -> Iterator[Program]:
        for point in POINTS:
            for operands in [(3,)] if op.arity == 1 else [(3, 2), (2, 3)]:
                yield program((*point, 1.5), (self.inner, 0, 1), (op.forms[0], *operands))

    def check(self, op: Op) -> Finding:
        trial, aspect = self.alone[op], "derivative"
        for name, programs in self.aspects(op) if not trial else ():
            if trial := first_failure(self.subject, programs):
                aspect = name
                break
        if not trial:
            line = run(self.subject, next(op.cases())).writers.get(0)
            return Finding(Result(op.id, op.title, "ok"), (op.method,), line=line)
        return self.failure(op, "values" if trial.is_forward_fault else aspect, trial)

    def failure(self, op: Op, aspect: str, trial: Trial) -> Finding:
        name = f"{aspect} {'of' if aspect in ('values', 'derivative') else 'in'} {op.title}"
        line = (
            trial.writers.get(trial.culprit)
            if trial.fault == "grad" and aspect != "inner node"
            else None
        )
        code = self.subject.source(op.method)
        is_to_the_point = aspect != "derivative" or str(line).partition(": ")[2] in code
        result = trial.result(
            op.id, name, self.hint(op, aspect, trial), code, line if is_to_the_point else None
        )
        # What an op is built from shows when it runs alone.
        attempt = (
            run(self.subject, next(op.cases()), True).attempt
            if not trial.attempt.error
            else trial.attempt
        )
        return Finding(
            result,
            (op.method,),
            aspect,
            attempt,
            trial.is_forward_fault,
            line or trial.attempt.line,
        )

    def hint(self, op: Op, aspect: str, trial: Trial) -> str:
        if trial.fault != "grad":
            return forward_hint(trial)
        if aspect == "inner node":
            if any(node is trial.nodes[-2] for node in nodes_behind(trial.nodes[-1])):
                return (
                    "its backward function is attached to the input, "
                    "in place of the input's own: attach it to the result"
                )
            return "the result does not record this input, so backward() never gets past it"
        if aspect != "derivative":
            return HINTS[aspect].format(op.title)
        got, expected = trial.grads[trial.culprit], trial.right_grads[trial.culprit]
        if op.id == "op.pow_value" and trial.culprit == 1 and got == 0:
            return (
                "the exponent gets no gradient: "
                "its local derivative is x**y * log(x). Or refuse a Value there"
            )
        if not any(trial.grads[:-1]):
            return (
                "no gradient arrives: the op must record its inputs, "
                "and attach its backward function to the result"
            )
        if got == 0:
            return (
                f"{trial.program.names[trial.culprit]} gets "
                "no gradient: each input needs its own share"
            )
        if close(-got, expected):
            return "the local derivative has the wrong sign"
        if op.arity == 2 and close(got, trial.right_grads[1 - trial.culprit]):
            return "the two local derivatives are swapped"
        return "the formula for the local derivative is wrong"

    def check_numbers(self, name: str, op: Op | None, has_gradients: bool) -> Finding:
        """A plain number on the right and on the left: first their values, then their gradients."""
        subject, sign, id = self.subject, OPERATORS[name], f"number.{name}"
        title, reflected = source(sign, ["2", "x"]), dunder(name, "r")
        absent = Finding(Result(id, title, "not implemented"))
        if not (op or name == "pow"):
            return absent
        sides: list[tuple[str, tuple[float, float]]] = (
            [] if name == "pow" else [(dunder(name), (0, 2.0))]
        )
        sides += [(reflected, (2.0, 0))] * hasattr(subject.engine, reflected)
        alone = self.alone.get(op) if op else None
        for forward_only, (method, operands) in product([True, not has_gradients], sides):
            trial = run(subject, program([3.0], (sign, *operands)), forward_only)
            takes_only_values = (
                method != reflected
                and isinstance(trial.attempt.error, (AttributeError, AssertionError, TypeError))
                and trial.is_forward_fault
                and not (alone and alone.is_forward_fault)
            )
            if takes_only_values or isinstance(trial.attempt.error, NotImplementedError):
                return absent
            if trial.fault:
                shown = source(sign, ["x" if x == 0 else "2" for x in operands])
                hint = self.number_hint(trial, sign, operands)
                result = trial.result(id, f"a number in {shown}", hint, subject.source(method))
                methods = tuple({reflected, method})
                return Finding(
                    result,
                    methods,
                    "number",
                    trial.attempt,
                    trial.is_forward_fault,
                    trial.attempt.line,
                )
        return (
            Finding(Result(id, title, "ok"), (reflected,))
            if hasattr(subject.engine, reflected)
            else absent
        )

    def number_hint(self, trial: Trial, sign: str, operands: tuple[float, float]) -> str:
        if trial.fault == "grad":
            return "with a plain number, the result must still record x and hand its gradient on"
        swapped = program([3.0], (sign, *operands[::-1]))(Value(3.0)).data
        if trial.fault == "value" and close(trial.values[-1], swapped):
            return f"the operands are swapped: it must compute other {sign} self"
        return forward_hint(trial)


HINTS = {
    "upstream gradient": "{} does not multiply its local derivative by the upstream out.grad",
    "accumulation": "{} overwrites an input's grad: use += and not =",
    "same input twice": (
        "an input that is used twice must get both contributions: use += and not =, and no set"
    ),
}


def forward_hint(trial: Trial) -> str:
    if trial.attempt.error:
        return hint_for(trial.attempt)
    return {
        "no node": "the op must return a new Value",
        "nested": NESTED,
        "changed": "the op changes its input: leave that alone, and return a new Value",
        "value": "the forward formula is wrong",
    }[trial.fault]
