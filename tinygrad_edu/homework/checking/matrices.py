"""The optional stage: backward passes in NumPy, judged by `gradcheck` on our own scalar graph."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from ...arrays import data
from ...check.gradients import gradcheck
from ...losses import cross_entropy
from ..ids import MATRIX_CHECKS
from ..report import Result
from .engine_adapter import EngineAdapter, is_stub, source_of
from .hints import hint_for
from .network_faults import line_in

# Examples, inputs and outputs. Unequal sizes show a wrong shape, and equal ones a hidden transpose.
SIZES = (5, 3, 4), (3, 3, 3), (1, 2, 6)


class Case(NamedTuple):
    arguments: dict[str, Any]  # of the student's function
    loss: Callable[..., Any]  # of the first few, which are those that get a gradient


def cases(id: str) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for examples, inputs, outputs in SIZES:
        X, W, b = (rng.normal(size=s) for s in [(examples, inputs), (outputs, inputs), (outputs,)])
        Z, upstream = rng.normal(size=(2, examples, outputs))
        X, W, b, Z, upstream = (x.round(1) for x in (X, W, b, Z, upstream))  # to work by hand
        labels = rng.permutation(max(examples, outputs))[:examples] % outputs
        if id == "matrix.linear":
            given = {"X": X, "W": W, "b": b, "upstream": upstream}
            yield Case(given, lambda X, W, b, *, up=upstream: ((X @ W.T + b) * up).sum())
        elif id == "matrix.activation":
            yield Case(
                {"Z": Z, "upstream": upstream}, lambda Z, *, up=upstream: (np.tanh(Z) * up).sum()
            )
        else:
            for logits in Z, Z + 999 * (np.arange(examples)[:, None] == 0):
                yield Case(
                    {"logits": logits, "labels": labels},
                    lambda logits, *, y=labels: (
                        sum(map(cross_entropy, logits, y, strict=True)) / len(y)
                    ),
                )


def check_matrices(adapter: EngineAdapter, required: Collection[str]) -> list[Result]:
    """Those that the rubric asks for, or that the student has written."""
    results = []
    for id, name in MATRIX_CHECKS.items():
        theirs = adapter.functions.get(name)
        if theirs is not None and not is_stub(theirs):
            results.append(check(adapter, id, theirs))
        elif id in required:
            results.append(Result(id, f"{name}(...)", "not implemented"))
    return results


def check(adapter: EngineAdapter, id: str, theirs: Callable[..., Any]) -> Result:
    name = MATRIX_CHECKS[id]
    for case in cases(id):
        copies = [x.copy() for x in case.arguments.values()]
        with np.errstate(all="ignore"):  # an overflow shows in the result
            outcome = adapter.monitor.attempt(partial(theirs, *copies))
        fault = (
            (outcome.failure, hint_for(outcome)) if outcome.error else judge(case, outcome.result)
        )
        if fault and not outcome.error and "upstream" in case.arguments:
            *rest, upstream = (x.copy() for x in case.arguments.values())
            again = adapter.monitor.attempt(partial(theirs, *rest, 2 * upstream))
            if outcome.result is not None and repr(again.result) == repr(outcome.result):
                fault = fault[0], "it does not multiply by the upstream gradient"
        if fault:
            given = "\n".join(
                f"{key} = np.array({x.tolist()})" for key, x in case.arguments.items()
            )
            result = Result(id, f"{name}(...)", "wrong", fault[0], given, hint=fault[1])
            result.source = source_of(theirs)
            result.place = str(outcome.line or line_in(theirs, r"return\b"))
            return result
    return Result(id, f"{name}(...)", "ok")


def judge(case: Case, answer: Any) -> tuple[str, str] | None:
    """What is wrong, and the likely slip."""
    count = case.loss.__code__.co_argcount
    names, arrays = list(case.arguments)[:count], list(case.arguments.values())[:count]
    wanted = ", ".join(f"d{name}" for name in names)
    claims = list(answer) if count > 1 and isinstance(answer, (list, tuple)) else [answer]
    try:
        claims = [*map(data, claims)]
    except TypeError, ValueError:
        claims = []
    if len(claims) != count:
        return f"it must return {wanted}, in NumPy's floats", "a `return` is missing or incomplete"
    report = gradcheck(case.loss, arrays, gradients=claims)
    if report:
        return None
    detail, _, slip = report.reason.partition(". Likely: ")
    if arrays[0].max() > 700:
        slip = "exp overflows or underflows; from each row, subtract its own largest logit"
    elif any(gradcheck(case.loss, arrays, gradients=order) for order in permutations(claims)):
        slip = f"they are right, but must come in the order {wanted}"
    return detail, slip or "the formula is wrong; work out one entry by hand, and compare"
