"""Checks of a new node and of backward() itself. A fault found here is worked around afterwards."""

from __future__ import annotations

from collections.abc import Iterable

from ..check.programs import Program
from .catalogue import Op, is_stub
from .hints import hint_for
from .report import Result
from .subject import Subject
from .trials import Trial, first_failure, program, run

UNWRITTEN = "it is not written yet"
ORDER = (
    "a node must hand its gradient on exactly once, and only after every node that uses it: "
    "sort topologically with a visited set, then walk that order reversed"
)


def check_new(subject: Subject) -> Result:
    result, first = (
        Result("value.new", "a new Value", "wrong", source=subject.source("__init__")),
        subject.first,
    )
    if not first.error:
        first = subject.watch.attempt(
            lambda: (float(subject.data(first.result)), subject.grad(first.result))
        )
    if first.error:
        result.detail, result.place, result.hint = (
            first.failure,
            str(first.line or ""),
            hint_for(first),
        )
    elif first.result[0] != 1.25:
        result.detail, result.hint = (
            f"Value(1.25) holds {first.result[0]:g}",
            "it must keep its number",
        )
    elif first.result[1] != 0:
        result.detail, result.hint = (
            f"its grad is {first.result[1]:g}",
            "a new Value's grad must start at 0",
        )
        subject.needs_zeroing = True
    else:
        return Result(result.id, result.name, "ok")
    return result


def check_start(subject: Subject, ops: list[Op]) -> tuple[Result, bool]:
    """Whether backward() works on a single op; and whether gradients can be had at all."""
    passed = Result("backward.start", "backward() on one op", "ok")
    cases = [next(op.cases()) for op in ops]
    if not cases:
        return Result(passed.id, passed.name, "wrong", "no op gives a right value yet"), False
    trial, source = first_failure(subject, cases), subject.source(subject.backward_name)
    if not trial:
        return passed, True
    if helps(subject, "needs_seed", cases):
        hint = "backward() must first set the output's grad to 1"
        return trial.result(passed.id, passed.name, hint, source), True
    if count_passes(subject, cases):
        return passed, True
    is_driven, error = helps(subject, "needs_driver", cases), trial.attempt.error
    if not (is_driven or error) and any(trial.grads[:-1]):
        return passed, True  # gradients do arrive, so the fault is in the ops
    if isinstance(error, NotImplementedError) or is_stub(
        getattr(subject.engine, subject.backward_name)
    ):
        return Result(passed.id, passed.name, "wrong", UNWRITTEN), is_driven
    hint = hint_for(trial.attempt) if error else "backward() must run each node's chain rule"
    return trial.result(passed.id, passed.name, hint, source), is_driven


def count_passes(subject: Subject, cases: Iterable[Program]) -> int:
    return sum(not run(subject, case).fault for case in cases)


def helps(subject: Subject, remedy: str, cases: list[Program]) -> bool:
    """Try a way round, and keep it if more cases pass."""
    before = count_passes(subject, cases)
    if not getattr(subject, remedy):
        setattr(subject, remedy, True)
        setattr(subject, remedy, count_passes(subject, cases) > before)
    return bool(getattr(subject, remedy))


def check_depth(subject: Subject, ops: list[Op]) -> Trial | None:
    """Depth alone: every upstream gradient is 1, and no node is shared."""
    signs = [op.forms[0] for op in ops if op.forms[0] in ("+", "*")]
    chains = [program([1.0] * 4, (sign, 0, 1), (sign, 4, 2), (sign, 5, 3)) for sign in signs]
    if not chains or count_passes(subject, chains):
        return None
    trial = run(subject, chains[0])
    helps(subject, "needs_driver", chains)
    return trial


def check_diamonds(subject: Subject, sign: str) -> Trial | None:
    """An inner node that is reached by a short path and by a long one."""
    shapes = [[(0, 1), (2, 1), last] for last in ((2, 3), (3, 2))]
    shapes += [[(0, 1), (2, 1), (3, 1), last] for last in ((2, 4), (4, 2))]
    diamonds = [program([2.0, 3.0], *((sign, *pair) for pair in shape)) for shape in shapes]
    # Repeated, because the order of a set differs each time.
    trial = first_failure(subject, (diamond for diamond in diamonds for _ in range(12)))
    if trial:
        helps(subject, "needs_driver", [trial.program])
    return trial
