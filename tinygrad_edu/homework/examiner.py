"""`check_engine`: every check of a micrograd-style engine, causes before effects."""

from __future__ import annotations

import random
from typing import Any

from .. import nn
from ..check.programs import random_program
from ..engine import Value
from .backward import ORDER, UNWRITTEN, check_depth, check_diamonds, check_new, check_start
from .blame import find_roots
from .catalogue import KNOWN, Op, ops_of
from .containing import quietly
from .loading import ORIGINS, Origin
from .networks import IDS as NETWORK_IDS
from .networks import Networks
from .operations import Bench, Finding
from .report import EngineReport, Result
from .robustness import ROBUSTNESS, check_robustness
from .subject import Subject
from .trials import Trial, first_failure, is_fair, is_moderate, run, shrunk

RANDOM_GRAPHS = 200
WITH_NUMBERS = "add", "mul", "sub", "div", "pow"
# Every check but those of a student's own ops, in the order in which to mend them.
IDS = [
    *("value.new", "backward.start", "backward.order"),
    *(op.id for op in KNOWN),
    *(f"number.{name}" for name in WITH_NUMBERS),
    *("random_graphs", *NETWORK_IDS, *ROBUSTNESS),
]


def check_engine(engine: Any = Value, strict: bool = False, seed: int = 0) -> EngineReport:
    """Check a class with `Value(number)`, a number, a gradient, a backward pass and some ops.

    Any Neuron, Layer and MLP that were defined beside it are checked too.
    """
    with quietly(seed):
        origin = origin_of(engine)
        subject = Subject(engine, origin.files)
        with subject.seeded_hashes(random.Random(seed)):
            results = examine(subject, origin.names, strict, random.Random(seed))
    found = {result.id: result for result in results}
    ordered = [found.pop(id, Result(id, id, "skipped")) for id in IDS]
    ordered[IDS.index("number.add") : IDS.index("number.add")] = found.values()
    return EngineReport(ordered, subject.title, subject.assumptions + origin.remarks)


def origin_of(engine: Any) -> Origin:
    if isinstance(engine, type) and engine in ORIGINS:
        return ORIGINS[engine]
    scope = vars(nn) if engine is Value else getattr(engine.__init__, "__globals__", {})
    home = nn.__name__ if engine is Value else getattr(engine, "__module__", None)
    return Origin(
        {k: x for k, x in scope.items() if getattr(x, "__module__", "") == home}, set(), []
    )


def examine(
    subject: Subject, names: dict[str, Any], strict: bool, rng: random.Random
) -> list[Result]:
    results = [check_new(subject)]
    if not results[0].earns_points and not subject.needs_zeroing:
        return results
    present, missing = ops_of(subject)
    results += [Result(op.id, op.title, "not implemented") for op in missing]
    computing = [op for op in present if not first_failure(subject, op.cases(), forward_only=True)]
    start, has_gradients = check_start(subject, computing)
    is_native = not subject.needs_driver
    order, bench, unmended = check_order(subject, present, computing, has_gradients)
    if not is_native or not has_gradients:
        order = Result(order.id, order.name, "skipped", f"it rests on {start.id}")

    findings = [
        bench.check(op)
        if has_gradients or op not in computing
        else Finding(Result(op.id, op.title, "skipped"))
        for op in present
    ]
    by_id = {op.id: op for op in present}
    findings += [
        bench.check_numbers(name, by_id.get(f"op.{name}"), has_gradients) for name in WITH_NUMBERS
    ]
    basics = [results[0], start, order]
    fault = next((r for r in [*basics, *(f.result for f in findings)] if r.status == "wrong"), None)
    findings += Networks(subject, names).check_all(fault)
    find_roots(subject.engine, findings, order if unmended else None)
    results += [start, order, *(finding.result for finding in findings)]

    passed = {result.id for result in results if result.status == "ok"}
    sound = [op for op in present if op.id in passed]
    if order.status == "skipped" and is_native and has_gradients and fault:
        order.cause = fault.id  # chains work, and no op is right enough to build diamonds from
    if start.detail == UNWRITTEN or not any(op.arity == 2 for op in present):
        results.append(Result("random_graphs", "random graphs", "not implemented"))
    elif unmended or not sound:
        cause = fault.id if fault and has_gradients else ""
        results.append(Result("random_graphs", "random graphs", "skipped", cause=cause))
    else:
        results.append(check_random_graphs(subject, sound, passed, rng))
    network = [result for result in results if result.id in NETWORK_IDS]
    if sum(result.status == "wrong" for result in network) > 1:
        network[-1].cause = ""  # too much is wrong to say that it would train
    is_whole = all(result.status == "ok" for result in basics)
    return results + check_robustness(subject, present, sound if is_whole else [], strict)


def check_order(
    subject: Subject, present: list[Op], computing: list[Op], has_gradients: bool
) -> tuple[Result, Bench, bool]:
    """Also the bench for the ops, and whether a fault in the order will go on spoiling graphs."""
    result = Result("backward.order", "topological order", "skipped")
    bench = Bench(
        subject, present if has_gradients else [op for op in present if op not in computing]
    )
    right = [op for op, failure in bench.alone.items() if not failure]
    trial: Trial | None = check_depth(subject, right)
    bench.is_deep = not trial or subject.needs_driver
    bench.choose_inner()
    for op in right if not trial else ():
        if op.id in ("op.add", "op.mul", "op.sub") and bench.check(op).result.status == "ok":
            trial, result.status = check_diamonds(subject, op.forms[0]), "ok"
            break
    if trial:
        result = trial.result(result.id, result.name, ORDER, subject.source(subject.backward_name))
        if subject.needs_driver:  # an op that is built from others may now be right
            bench = Bench(subject, present)
            bench.choose_inner()
    return result, bench, bool(trial) and not subject.needs_driver


def check_random_graphs(
    subject: Subject, sound: list[Op], passed: set[str], rng: random.Random
) -> Result:
    result = Result("random_graphs", "random graphs", "ok")
    ops = [op for op in sound if op.id != "op.pow_value" and isinstance(op.forms[0], str)]
    constants = all(op.id.replace("op.", "number.") in passed for op in ops if op.arity == 2)
    forms = [form for op in ops for form in op.forms]
    for i in range(RANDOM_GRAPHS if forms else 0):  # small ones first
        program = random_program(
            rng, ops=forms, max_steps=2 + 10 * i // RANDOM_GRAPHS, constants=constants
        )
        if is_moderate(program) and (trial := run(subject, program)).fault and is_fair(program):
            trial = shrunk(subject, trial)
            hint = "a rule that is wrong only for some numbers, or nodes visited in the wrong order"
            method = next(op.method for op in ops if trial.program.steps[-1].op in op.forms)
            return trial.result(result.id, result.name, hint, subject.source(method))
    return result
