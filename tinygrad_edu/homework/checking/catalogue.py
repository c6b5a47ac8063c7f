"""The ops that an engine may have, and which of them this one has."""

import inspect
import math
import operator
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...check.programs import Program, arity, source
from ...engine import Value, node
from ...graph.foreign import BACKWARD_NAME
from ...graph.rules import FUNCTIONS, METHODS
from ..ids import OPERATORS
from .engine_adapter import EngineAdapter, is_stub, required_arguments
from .right_ops import RightOp
from .trials import close, is_moderate, program, run

POINTS = (2.0, 3.0), (-1.5, 0.7), (0.6, -2.5), (1.3, 0.4), (-0.4, -0.9)
FURTHER = (7.5, -0.2), (-8.0, 12.0), (0.05, 9.0), (-0.03, -6.5), (40.0, 1.0), (-30.0, 0.1), (4.4, 1)
POWERS = "**2", "**3", "**-1", "**0.5", "**1"
AT_ZERO: dict[Any, list[tuple[float, ...]]] = {
    **{form: [(0.0,)] for form in ("**1", "**2")},
    **{form: [(0.0, 3.0), (3.0, 0.0)] for form in ("+", "-", "*")},
    "/": [(0.0, 3.0)],
}
NO_OP = re.compile(
    r"zero|reset|clear|detach|copy|clone|stop|const|grad|step|update|conj|"
    r"draw|plot|show|print|vi[sz]|view|render|graph|trace|topo|save|forward"
)
Heights = Callable[..., float]  # an op on plain numbers; it raises ValueError where it has no value


@dataclass(frozen=True, eq=False)
class Op:
    id: str
    name: str  # of the student's method or function
    forms: tuple[Any, ...]  # as a Program names them; a fixed power has several
    right: Callable[..., Value] | None  # the op on our Values, if we know it
    theirs: Any = None
    is_function: bool = False
    own_heights: Heights | None = None  # set if we have only its own values to go by

    @property
    def title(self) -> str:
        return source(self.forms[0], ["x", "y"][: self.arity])

    @property
    def arity(self) -> int:
        return arity(self.forms[0])

    def cases(self, *after: tuple[Any, ...], points: Any = POINTS) -> Iterator[Program]:
        """The op on inputs 0 and 1, which makes variable 3. Input 2 is free for further steps."""
        steps = [(form, *range(self.arity)) for form in self.forms]
        cases = (program((*map(float, p), -2.0), step, *after) for step in steps for p in points)
        return filter(is_moderate, cases)

    def all_cases(self) -> Iterator[Program]:
        yield from self.cases(points=POINTS + FURTHER)
        for form in self.forms:  # out / x is a tempting part of a derivative, and fails at 0
            for point in AT_ZERO.get(form, ()):
                yield program(point, (form, *range(len(point))))

    def right_ops(self, fault: str) -> list[RightOp]:
        return [RightOp(self.name, self.right, fault, self.is_function)] if self.right else []


def dunder(name: str, side: str = "") -> str:
    return f"__{side}{'truediv' if name == 'div' else name}__"


KNOWN = [
    Op(
        f"op.{name}",
        dunder(name),
        POWERS if name == "pow" else (sign,),
        vars(operator)[METHODS[sign]],
    )
    for name, sign in OPERATORS.items()
]
KNOWN += [Op("op.pow_value", "__pow__", ("**",), None)]
KNOWN += [Op(f"op.{name}", name, (name,), getattr(Value, name)) for name in FUNCTIONS]


def ops_of(
    adapter: EngineAdapter, required: Collection[str], reference: EngineAdapter | None
) -> tuple[list[Op], list[Op]]:
    """Those that it has, its own included; and those that it lacks."""
    names = [op.name for op in KNOWN if op.name[0] != "_"]
    names += [id[3:] for id in required if id.startswith("op.") and id[3:] not in OPERATORS]
    names += [*(unknown_methods(reference) if reference else []), *unknown_methods(adapter)]
    first_spellings = {name.lower(): name for name in reversed(names)}
    ops = [operator_op(adapter, op) for op in KNOWN if op.name[0] == "_"]
    for name in dict.fromkeys(first_spellings[name.lower()] for name in names):
        if name != "pow_value":
            op = named_op(adapter, name, reference)
            is_asked_for = op.id in required or op.right or name.lower() in FUNCTIONS
            if is_asked_for or next(op.cases(), None):  # else it is some other kind of method
                ops.append(op)
    return [op for op in ops if op.theirs], [op for op in ops if not op.theirs]


def unknown_methods(adapter: EngineAdapter) -> list[str]:
    found = []
    for name in dir(adapter.engine):
        method = inspect.getattr_static(adapter.engine, name)
        is_other = name[0] == "_" or NO_OP.search(name.lower()) or BACKWARD_NAME.match(name)
        if inspect.isfunction(method) and not is_other and name.lower() not in FUNCTIONS:
            found += [name] if len(required_arguments(method)) in (1, 2) else []
    return found


def is_written(adapter: EngineAdapter, function: Any) -> bool:
    return callable(function) and adapter.owns(function) and not is_stub(function)


def operator_op(adapter: EngineAdapter, op: Op) -> Op:
    method = getattr(adapter.engine, op.name, None)
    if not is_written(adapter, method):
        return op
    forms = tuple(form for form in op.forms if is_offered(adapter, replace(op, forms=(form,))))
    return replace(op, forms=forms, theirs=method) if forms else op


def is_offered(adapter: EngineAdapter, op: Op) -> bool:
    """An op may refuse some of what we would give it, as most refuse a Value for an exponent."""
    case = next(op.cases())
    trial = run(adapter, case, forward_only=True)
    error, method = trial.attempt.error, getattr(adapter.engine, op.name)
    if op.id == "op.pow_value":
        is_computed = trial.fault in ("", "value", "changed")
        return is_computed and not isinstance(run(adapter, case).attempt.error, TypeError)
    if op.id == "op.pow" and op.forms != POWERS[:1]:
        return not isinstance(error, (AssertionError, ValueError, NotImplementedError))
    is_raised_here = trial.attempt.code is getattr(method, "__code__", None)
    return not (isinstance(error, NotImplementedError) and is_raised_here)


def find(adapter: EngineAdapter, name: str) -> tuple[str, Any, bool]:
    """A method of that name in any letter case, or else a function on Values; and which it is."""
    for own in sorted(dir(adapter.engine), key=lambda own: own != name):
        if own.lower() == name.lower():
            method = getattr(adapter.engine, own)
            return own, method if is_written(adapter, method) else None, False
    function = adapter.functions.get(name)
    if is_written(adapter, function):
        arguments = range(len(required_arguments(function)))
        outcome = adapter.monitor.attempt(lambda: function(*(adapter.new(0.5) for _ in arguments)))  # type: ignore[misc]
        if adapter.is_node(outcome.result):
            return name, function, True
    return name, None, False


def named_op(adapter: EngineAdapter, name: str, reference: EngineAdapter | None) -> Op:
    """An op such as tanh. The right answer is the reference's, or ours, or its own differences."""
    own_name, theirs, is_function = find(adapter, name)
    is_known = name in FUNCTIONS and name != "leaky_relu"  # whose leak we do not prescribe
    right: Callable[..., Value] | None = getattr(Value, name) if is_known else None
    model = find(reference, name)[1] if reference else None
    count = 1 if is_known else min(2, len(required_arguments(model or theirs)) or 1)
    extra: tuple[float, ...] = ()
    judge, own_heights = (reference, model) if reference and model else (adapter, theirs), None
    if count == 2 and judge[1] and not has_values(heights_of(*judge), 2):
        count, extra = 1, (2.0,)  # its second argument may be a plain number, as in pow(n)
    if reference and model:
        heights = heights_of(reference, model, extra)
        if not (right and agree(heights, right)):
            right = by_differences(name, heights)
    elif not right and theirs:
        own_heights = heights_of(adapter, theirs, extra)
    ours = right or (by_differences(name, own_heights) if own_heights else None)

    def on_either_engine(*xs: Any) -> Any:
        if adapter.monitor.is_running:
            owner = adapter.functions[own_name] if is_function else getattr(type(xs[0]), own_name)
            return owner(*xs, *extra)
        if ours is None:
            raise ValueError(f"{name} has no right answer")
        return ours(*xs)

    form: Any = (lambda x: on_either_engine(x), lambda x, y: on_either_engine(x, y))[count - 1]
    form.__name__, form.is_method = own_name, not is_function
    if right is getattr(Value, name, None) and right and own_name == name and not is_function:
        form = name  # a Program knows it by name
    in_place = ours and (lambda *xs: ours(*xs[:count]))
    if name == "leaky_relu" and not (reference and model):
        in_place = Value.leaky_relu
    is_usable = right or theirs or name == "leaky_relu"
    stand_in = in_place if is_usable and not extra else None
    return Op(f"op.{name}", own_name, (form,), stand_in, theirs, is_function, own_heights)


def heights_of(adapter: EngineAdapter, function: Any, extra: tuple[float, ...] = ()) -> Heights:
    def heights(*numbers: float) -> float:
        def job() -> float:
            arguments = [*map(adapter.new, numbers)]
            result = function(*arguments, *extra)
            return adapter.number(result) if adapter.is_node(result) else math.nan

        found = adapter.monitor.attempt(job).result
        if found is None or not math.isfinite(found):
            raise ValueError(f"it has no value at {numbers}")
        return float(found)

    return heights


def values_at(heights: Heights, count: int) -> dict[tuple[float, ...], float]:
    """At each of the points where it has one."""
    found = {}
    for point in POINTS + FURTHER:
        try:
            found[point[:count]] = heights(*point[:count])
        except ValueError, ArithmeticError:
            continue
    return found


def has_values(heights: Heights, count: int) -> bool:
    return bool(values_at(heights, count))


def agree(heights: Heights, right: Callable[..., Value]) -> bool:
    ours = values_at(lambda x: right(Value(x)).data, 1)
    return all(close(ours.get(point), height) for point, height in values_at(heights, 1).items())


def by_differences(name: str, heights: Heights) -> Callable[..., Value]:
    """An op of ours that has these values. Its derivatives are their finite differences."""

    def op(*operands: Any) -> Value:
        xs = tuple(x if isinstance(x, Value) else Value(x) for x in operands)
        point = [x.data for x in xs]

        def slope(i: int, step: float) -> float:
            above, below = ([x + h * (k == i) for k, x in enumerate(point)] for h in (step, -step))
            return (heights(*above) - heights(*below)) / (2 * step)

        wide, narrow = ([slope(i, step) for i in range(len(xs))] for step in (1e-4, 5e-5))
        for i, pair in enumerate(zip(wide, narrow, strict=True)):
            ahead = [x + 1e-4 * (k == i) for k, x in enumerate(point)]
            has_kink = abs((heights(*ahead) - heights(*point)) / 1e-4 - pair[0]) > 0.01
            if has_kink or not math.isclose(*pair, rel_tol=1e-6, abs_tol=1e-8):
                raise ValueError(f"{name} is not smooth at {point}")
        return node(heights(*point), name, xs, tuple(narrow))

    return op
