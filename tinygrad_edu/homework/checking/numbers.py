"""Checks of an operator with a plain number on one side, as in `x + 2` and `2 + x`."""

from ...check.programs import apply, source
from ...engine import Value
from ..ids import OPERATORS
from ..report import Result, skipped
from .catalogue import Op, dunder, is_written
from .engine_adapter import EngineAdapter, source_of
from .operations import forward_hint
from .right_ops import RightOp, with_right_ops
from .trials import Trial, close, program, run


def check_numbers(
    adapter: EngineAdapter, name: str, op: Op | None, right_ops: list[RightOp]
) -> Result:
    """`op` is the operator on two Values, if it is written. `right_ops` replace faulty parts."""
    id, sign = f"number.{name}", OPERATORS[name]
    title, reflected = source(sign, ["2", "x"]), getattr(adapter.engine, dunder(name, "r"), None)
    if not is_written(adapter, reflected) or not (op or name == "pow"):
        return Result(id, title, "not implemented")
    if not adapter.has_gradients:
        return skipped(id, title, "backward.start")
    adapter.replaced = set()
    sides: list[tuple[float, float]] = [(2.0, 0)] if name == "pow" else [(0, 2.0), (2.0, 0)]
    for operands in sides:
        is_left = operands[1] == 0
        # x + 2 runs the operator itself, so that is never replaced there.
        own = [dunder(name, "r")] if is_left else [dunder(name), dunder(name, "r")]
        case = program([3.0], (sign, *operands))
        with with_right_ops(adapter, [x for x in right_ops if x.name not in own]):
            trial = run(adapter, case)
        if not trial.fault:
            continue
        # It is enough that the number is handled just as a Value is, by an operator that is wrong.
        orders = [(0, 1), (1, 0)] if sign in "+*" else [(1, 0) if is_left else (0, 1)]
        pairs = [program([3.0, 2.0], (sign, *order)) for order in orders if name != "pow"]
        with_values = [x for x in (run(adapter, pair) for pair in pairs) if x.fault]
        if any(x.values and is_same(run(adapter, case), x) for x in with_values):
            adapter.replaced.add(f"op.{name}")
            continue
        outcome = trial.fault, trial.attempt.line
        if not trial.values and any((x.fault, x.attempt.line) == outcome for x in with_values):
            return skipped(id, title, f"op.{name}")
        shown = source(sign, ["x" if x == 0 else "2" for x in operands])
        code = source_of(reflected if is_left or not op else op.theirs)
        return trial.result(id, f"a number in {shown}", hint(trial, sign, operands), code)
    return Result(id, title, "ok", replaced=sorted(adapter.replaced))


def is_same(a: Trial, b: Trial) -> bool:
    if not a.values or not close(a.values[-1], b.values[-1]):
        return False
    return not b.grads or (bool(a.grads) and close(a.grads[0], b.grads[0]))


def hint(trial: Trial, sign: str, operands: tuple[float, float]) -> str:
    if trial.fault == "grad":
        return "with a plain number, the result must still record x and hand its gradient on"
    swapped = program([3.0], (sign, *operands[::-1]))(Value(3.0)).data
    if trial.fault == "value" and close(trial.values[-1], swapped):
        return f"the operands are swapped: it must compute other {sign} self"
    return forward_hint(trial)


def right_operators(name: str, fault: str) -> list[RightOp]:
    """For both sides, since the number on the right is handled inside the operator itself."""
    sign = OPERATORS[name]
    return [
        RightOp(dunder(name, "r"), lambda x, number: apply(sign, [number, x]), fault),
        RightOp(dunder(name), lambda x, other: apply(sign, [x, other]), fault),
    ]
