"""Random programs over the ops that have passed."""

import random
from collections.abc import Iterator

from ...check.programs import Program, random_program
from ..report import Result, skipped
from .catalogue import Op
from .engine_adapter import EngineAdapter, source_of
from .trials import Trial, first_failure, is_fair, is_moderate, program, right_answers, run, shrunk

COUNT = 200
ID, NAME = "random_graphs", "random graphs"
SOME_NUMBERS = "the op is wrong for these numbers, though right for others"


def check_random_graphs(
    adapter: EngineAdapter, sound: list[Op], passed: set[str], seed: int, is_stepwise: bool
) -> list[Result]:
    """Its own result comes last. Before it come those of any ops that it finds to be wrong.

    `is_stepwise` is for a backward pass with a fault in its order: each step then runs alone.
    """
    ops = [op for op in sound if op.id != "op.pow_value" and not op.own_heights]
    results: list[Result] = []
    while any(op.arity == 2 for op in ops):
        trial = first_wrong_graph(adapter, ops, passed, seed, is_stepwise)
        if not trial:
            return [*results, Result(ID, NAME, "ok")]
        used = [op for op in ops if any(step.op in op.forms for step in trial.program.steps)]
        # A fault that needs one op, beside the + and * that shape a graph, is that op's.
        suspects = [op for op in used if op.id not in ("op.add", "op.mul")]
        if len(trial.program.steps) == 1:
            suspects = used
        if len(suspects) != 1:
            hint = "nodes visited in the wrong order, or two ops that do not work together"
            return [*results, trial.result(ID, NAME, hint, source_of(adapter.backward_code))]
        (op,) = suspects
        results.append(trial.result(op.id, op.title, SOME_NUMBERS, source_of(op.theirs)))
        ops.remove(op)
    return [*results, skipped(ID, NAME, "an op with two inputs")]


def first_wrong_graph(
    adapter: EngineAdapter, ops: list[Op], passed: set[str], seed: int, is_stepwise: bool
) -> Trial | None:
    rng, forms = random.Random(seed), [form for op in ops for form in op.forms if form != "**1"]
    operators = [op for op in ops if op.arity == 2 and isinstance(op.forms[0], str)]
    constants = all(op.id.replace("op.", "number.") in passed for op in operators)
    constants &= len(operators) == sum(op.arity == 2 for op in ops)
    for i in range(COUNT):  # small ones first
        graph = random_program(rng, ops=forms, max_steps=2 + 10 * i // COUNT, constants=constants)
        if not is_moderate(graph):
            continue
        trial = None if is_stepwise else run(adapter, graph)
        if (trial is None or trial.fault) and is_fair(graph):
            if alone := first_failure(adapter, filter(is_fair, single_steps(graph))):
                return alone
            if trial:
                return shrunk(adapter, trial)
    return None


def single_steps(graph: Program) -> Iterator[Program]:
    """Each step as a program of its own, on the numbers that it meets in the graph."""
    values, _ = right_answers(graph)
    for op, arguments in graph.steps:
        yield program(values, (op, *arguments))
