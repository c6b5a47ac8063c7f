"""Checks of a new node and of backward() itself. A fault found here is worked around afterwards."""

from collections.abc import Iterable
from typing import Any

from ...check.programs import Program, apply
from ...engine import Value
from ...graph.foreign import nodes_behind
from ...graph.gradients import gradients
from ..monitor import Attempt
from ..report import Result, skipped
from .catalogue import Op
from .engine_adapter import EngineAdapter, is_stub, source_of
from .hints import hint_for
from .trials import Trial, close, first_failure, program, right_answers, run

ORDER = (
    "a node must hand its gradient on exactly once, and only after every node that uses it: "
    "sort topologically with a visited set, then walk that order reversed"
)
REMEMBERS = (
    "backward() remembers nodes from an earlier call: make the visited set and the order anew "
    "each time, and never as a default argument such as seen=set()"
)


def with_right_rule(adapter: EngineAdapter, ops: list[Op]) -> list[Any]:
    """Their +, * or -, with our chain rule in the place of the function that the node keeps.

    So backward() can be seen even if no op of theirs hands a gradient back rightly.
    """

    def mended(sign: str, name: str) -> Any:
        def op(x: Any, y: Any) -> Any:
            result = apply(sign, [x, y])
            if adapter.monitor.is_running:
                twins = Value(adapter.number(x)), Value(adapter.number(y))
                slopes = gradients(apply(sign, twins))

                def hand_back() -> None:
                    for source, twin in zip((x, y), twins, strict=True):
                        share = adapter.grad(result) * slopes[twin]
                        adapter.set_grad(source, adapter.grad(source) + share)

                setattr(result, adapter.step_name, hand_back)
            return result

        op.__name__, op.is_method = name, True  # type: ignore[attr-defined]
        return op

    def is_one_node(op: Op) -> bool:
        nodes = run(adapter, next(op.cases()), forward_only=True).nodes
        return len(nodes_behind(nodes[-1])) == 3

    if adapter.step_name not in getattr(adapter.first.result, "__dict__", ()):
        return []
    joiners = [op for op in ops if op.id in ("op.add", "op.mul", "op.sub") and is_one_node(op)]
    return [mended(op.forms[0], op.name) for op in joiners[:1]]


def check_start(adapter: EngineAdapter, ops: list[Op]) -> Result:
    """Whether backward() works on a single op. `ops` are those whose values are right."""
    passed, code = Result("backward.start", "backward() on one op", "ok"), adapter.backward_code
    cases = [next(op.cases()) for op in ops]
    cases += [program([2.0, 3.0], (form, 0, 1)) for form in with_right_rule(adapter, ops)]
    trial = first_failure(adapter, cases)
    error = trial and trial.attempt.error
    is_unwritten = not adapter.owns(code) or is_stub(code) or isinstance(error, NotImplementedError)
    if is_unwritten and not count_passes(adapter, cases):
        adapter.has_gradients = helps(adapter, "needs_driver", cases)
        return Result(passed.id, "backward()", "not implemented")
    if not cases:
        adapter.has_gradients = False
        return skipped(passed.id, passed.name, "an op")
    if not trial:
        return passed
    if helps(adapter, "needs_seed", cases):
        hint = "backward() must first set the output's grad to 1"
        return trial.result(passed.id, passed.name, hint, source_of(code))
    if count_passes(adapter, cases):
        return passed
    is_driven = helps(adapter, "needs_driver", cases)
    if not (is_driven or error) and any(trial.grads[:-1]):
        return skipped(passed.id, passed.name, ops[0].id)  # gradients arrive, and all are wrong
    adapter.has_gradients = is_driven
    hint = hint_for(trial.attempt) if error else "backward() must run each node's chain rule"
    return trial.result(passed.id, passed.name, hint, source_of(code))


def count_passes(adapter: EngineAdapter, cases: Iterable[Program]) -> int:
    return sum(not run(adapter, case).fault for case in cases)


def helps(adapter: EngineAdapter, remedy: str, cases: list[Program]) -> bool:
    """Try a way round, and keep it if more cases pass."""
    before = count_passes(adapter, cases)
    if not getattr(adapter, remedy):
        setattr(adapter, remedy, True)
        setattr(adapter, remedy, count_passes(adapter, cases) > before)
    return bool(getattr(adapter, remedy))


def check_depth(adapter: EngineAdapter, forms: list[Any]) -> Trial | None:
    """Depth alone: every upstream gradient is 1, and no node is shared."""
    chains = [program([1.0] * 4, (form, 0, 1), (form, 4, 2), (form, 5, 3)) for form in forms]
    if not chains or count_passes(adapter, chains):
        return None
    trial = run(adapter, chains[0])
    helps(adapter, "needs_driver", chains)
    return trial


def check_diamonds(adapter: EngineAdapter, form: Any) -> Trial | None:
    """An inner node that is reached by a short path and by a long one."""
    shapes = [[(0, 1), (2, 1), last] for last in ((2, 3), (3, 2))]
    shapes += [[(0, 1), (2, 1), (3, 1), last] for last in ((2, 4), (4, 2))]
    diamonds = [program([2.0, 3.0], *((form, *pair) for pair in shape)) for shape in shapes]
    # Repeated, because the order of a set differs each time.
    trial = first_failure(adapter, (diamond for diamond in diamonds for _ in range(12)))
    if trial:
        helps(adapter, "needs_driver", [trial.program])
    return trial


def check_second_call(adapter: EngineAdapter, form: Any) -> Trial | None:
    """backward() on a graph that shares nodes with an earlier one, whose grads were set to 0."""
    chain = program([2.0, 3.0, 1.5], (form, 0, 1), (form, 3, 2))
    trial = Trial(chain, *right_answers(chain))

    def job() -> None:
        *shared, earlier = chain.variables(*map(adapter.new, chain.inputs))
        adapter.own_backward(earlier)
        for node in [*shared, *nodes_behind(shared[-1])]:
            adapter.set_grad(node, 0.0)
        trial.nodes = [*shared, apply(form, [shared[3], shared[2]])]
        adapter.own_backward(trial.nodes[-1])
        trial.values = [*map(adapter.number, trial.nodes)]
        trial.grads = [*map(adapter.grad, trial.nodes)]

    if adapter.monitor.attempt(job).error:
        return None  # it may refuse a graph that has been used, as PyTorch does
    wrong = [i for i in range(3) if not close(trial.grads[i], trial.right_grads[i])]
    if not wrong:
        return None
    trial.fault, trial.culprit, trial.attempt = "grad", wrong[0], Attempt()
    adapter.needs_driver = True
    adapter.needs_driver = not run(adapter, chain).fault
    return trial


def order_fault(adapter: EngineAdapter, trial: Trial, is_second_call: bool = False) -> Result:
    hint, code = REMEMBERS if is_second_call else ORDER, source_of(adapter.backward_code)
    if len(nodes_behind(trial.nodes[-1] if trial.nodes else None)) == 1 and trial.fault == "grad":
        hint = "a Value must keep the inputs that it is given, or backward() cannot reach them"
        code = source_of(adapter.engine.__init__)
    result = trial.result("backward.order", "topological order", hint, code)
    if is_second_call:
        *lines, last, call = result.expression.splitlines()
        earlier = f"({last.partition(' = ')[2]}).backward()"
        zeroing = "x.grad = y.grad = z.grad = v1.grad = 0.0"
        result.expression = "\n".join([*lines, earlier, zeroing, last, call])
    return result
