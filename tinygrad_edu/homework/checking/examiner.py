"""`check_engine`: every check of a micrograd-style engine, causes before effects."""

import random
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from ... import nn
from ...engine import Value
from ...graph.foreign import backward_name
from ..ids import IDS
from ..loading.submission import LOADED, Submission, has_ops
from ..monitor import quietly
from ..report import EngineReport, Result, skipped
from ..rubric import Rubric, read_rubric
from .engine_adapter import EngineAdapter
from .engines import EngineChecks
from .functions import check_functions, functions_of
from .matrices import check_matrices
from .networks import NetworkChecks
from .new_value import check_new
from .robustness import check_robustness

BASICS = "value.new", "backward.start", "backward.order"


def check_engine(engine: Any = Value, strict: bool = False, seed: int = 0) -> EngineReport:
    """Check a class with `Value(number)`, a number, a gradient, a backward pass and some ops.

    Any Neuron, Layer and MLP that were defined beside it are checked too. `strict` turns the
    notes on deep graphs and overflow into failures, and `seed` is for the random graphs.

    >>> check_engine(Value).summary
    'Nothing is wrong'
    """
    if not isinstance(engine, type) or not (backward_name(engine) or has_ops(engine)):
        raise TypeError(f"expected a class with a backward() method, got {engine!r:.60}")
    names = vars(nn) if engine is Value else getattr(engine.__init__, "__globals__", {})  # type: ignore[misc]
    return examine(LOADED.get(engine) or Submission(engine, [names]), strict, seed)


class Findings(NamedTuple):
    results: list[Result]
    remarks: list[str]
    doubts: list[str]
    files: list[Path]  # that hold what was checked


class Reference:
    """The instructor's solution, ready to give its answers."""

    def __init__(self, solution: Submission, rubric: Rubric, seed: int) -> None:
        self.adapter = EngineAdapter(solution)
        self.networks = NetworkChecks(self.adapter, [], rubric.classes)
        self.networks.is_reference = True
        with quietly(seed):
            self.functions = functions_of(self.adapter, rubric.points, seed)
            self.networks.run()
        working = [x for x in self.networks.designs if self.networks.status(f"{x}.forward") == "ok"]
        self.networks.designs = {kind: self.networks.designs[kind] for kind in working}


def examine(
    submission: Submission,
    strict: bool = False,
    seed: int = 0,
    rubric: Rubric | None = None,
    reference: Reference | None = None,
) -> EngineReport:
    asked = rubric or read_rubric()
    with quietly(seed):
        adapter = EngineAdapter(submission)
        with ExitStack() as mends:
            new, can_go_on = check_new(adapter, mends)
            mends.enter_context(adapter.seeded_hashes(random.Random(seed)))
            findings = Findings([new], [], [], [adapter.file])
            if can_go_on:
                run_checks(adapter, findings, asked, reference, strict, seed)
        findings.results.extend(check_matrices(adapter, asked.points))
    results, remarks, doubts, paths = findings
    files = [*map(str, dict.fromkeys(paths))]
    found = {result.id: result for result in results}
    ordered = [found.pop(id, skipped(id, id, "value.new")) for id in IDS]
    own_ops = [found.pop(id) for id in list(found) if id.startswith("op.")]
    ordered[IDS.index("number.add") : IDS.index("number.add")] = own_ops
    ordered += found.values()
    wanted = [result for result in ordered if result.id in asked.points]
    doubts += [x.detail for x in wanted if x.status == "not checked" and x.detail]
    doubts += [x.headline for x in wanted if "not installed here" in x.hint]
    remarks = adapter.assumptions + remarks + submission.remarks
    # What could not be run may hold whatever is wrong or missing.
    is_complete = all(result.status == "ok" for result in wanted)
    (remarks if is_complete else doubts).extend(submission.problems)
    return EngineReport(ordered, adapter.title, remarks, "", doubts, files, rubric)


def run_checks(
    adapter: EngineAdapter,
    findings: Findings,
    rubric: Rubric,
    reference: Reference | None,
    strict: bool,
    seed: int,
) -> None:
    """All that come after the first. They add to `findings`."""
    results, remarks, doubts, files = findings
    (new,) = results
    engine = EngineChecks(adapter, rubric.points, reference.adapter if reference else None)
    engine.note(new)
    engine.run(seed)
    right_ops = engine.right_ops()
    solution = reference.networks if reference else None
    networks = NetworkChecks(adapter, right_ops, rubric.classes, solution)
    networks.run()
    results[:] = [*engine.results.values(), *networks.results.values()]
    if reference:
        results += check_functions(adapter, reference.functions, right_ops)
    is_whole = engine.passed().issuperset(BASICS)
    results += check_robustness(adapter, engine.present, engine.sound if is_whole else [], strict)
    for design in networks.designs.values():
        if code := getattr(design.method("__init__"), "__code__", None):
            files.append(Path(code.co_filename))
    remarks += networks.remarks
    doubts += engine.unvouched()
    for result in results if new.status != "ok" else ():
        if result.status == "ok" and result.id.startswith("op."):
            result.replaced.append(new.id)
