"""The ops that an engine may have, each with the id of its check, and which of them it has."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..check.programs import Program, arity, source
from ..engine import Value, node
from ..graph.foreign import BACKWARD_NAME
from ..graph.rules import FUNCTIONS
from .subject import Subject, required_arguments
from .trials import is_moderate, program, run

POINTS = (2.0, 3.0), (-1.5, 0.7), (0.6, -2.5), (1.3, 0.4), (-0.4, -0.9)
OPERATORS = {
    "add": "+",
    "mul": "*",
    "pow": "**",
    "neg": "neg",
    "sub": "-",
    "div": "/",
    "abs": "abs",
}
POWERS = "**2", "**3", "**-1", "**0.5"
NO_OP = re.compile(
    r"zero|reset|clear|detach|copy|clone|stop|const|grad|step|update|conj|"
    r"draw|plot|show|print|vi[sz]|view|render|graph|trace|topo|save|forward"
)


class Op(NamedTuple):
    id: str
    method: str
    forms: tuple[Any, ...]  # as a Program names them; a fixed power has several

    @property
    def title(self) -> str:
        return source(self.forms[0], ["x", "y"][: self.arity])

    @property
    def arity(self) -> int:
        return arity(self.forms[0])

    def cases(self, *after: tuple[Any, ...]) -> Iterator[Program]:
        """The op on inputs 0 and 1, which makes variable 3. Input 2 is free for further steps."""
        steps = [(form, *range(self.arity)) for form in self.forms]
        cases = (program((*point, -2.0), step, *after) for step in steps for point in POINTS)
        return filter(is_moderate, cases)


def dunder(name: str, side: str = "") -> str:
    return f"__{side}{'truediv' if name == 'div' else name}__"


KNOWN = [
    Op(f"op.{name}", dunder(name), POWERS if name == "pow" else (sign,))
    for name, sign in OPERATORS.items()
]
KNOWN += [Op("op.pow_value", "__pow__", ("**",))]
KNOWN += [Op(f"op.{name}", name, (name,)) for name in FUNCTIONS]


def ops_of(subject: Subject) -> tuple[list[Op], list[Op]]:
    """Those that it has, its own included; and the known ones that it lacks."""
    engine = subject.engine
    public = {
        name.lower(): name
        for name in dir(engine)
        if name[0] != "_" and callable(getattr(engine, name))
    }
    present: list[Op] = []
    missing: list[Op] = []
    for op in KNOWN:
        theirs = op.method if hasattr(engine, op.method) else public.get(op.method, "")
        if theirs and op.method == "leaky_relu":  # any leak is right
            op = Op(op.id, theirs, (method_op(subject, theirs),))
        elif theirs and theirs != op.method:
            op = Op(op.id, theirs, (method_op(subject, theirs, getattr(Value, op.method)),))
        forms = tuple(
            form for form in op.forms if theirs and exists(subject, op._replace(forms=(form,)))
        )
        (present if forms else missing).append(op._replace(forms=forms or op.forms))
    for key, name in public.items():
        is_new = key not in FUNCTIONS and not NO_OP.search(key) and not BACKWARD_NAME.match(name)
        if is_new and inspect.isfunction(method := inspect.getattr_static(engine, name)):
            op = Op(f"op.{name}", name, (method_op(subject, name),))
            if len(required_arguments(method)) == 1 and next(op.cases(), None):
                present.append(op)
    return present, missing


def exists(subject: Subject, op: Op) -> bool:
    if (case := next(op.cases(), None)) is None:
        return False
    trial = run(subject, case, forward_only=True)
    error = trial.attempt.error
    if op.id == "op.pow_value":  # most students take only numbers as exponents, as micrograd does
        return trial.fault in ("", "value", "changed") and not isinstance(
            run(subject, case).attempt.error, TypeError
        )
    refuses_exponent = (
        op.id == "op.pow"
        and op.forms != POWERS[:1]
        and isinstance(error, (AssertionError, ValueError))
    )
    if trial.fault == "no node" and trial.nodes[-1] is None:
        return not is_stub(getattr(subject.engine, op.method))
    return not isinstance(error, NotImplementedError) and not refuses_exponent


def is_stub(method: Any) -> bool:
    """Whether its body is only `pass` or `...`."""
    code = getattr(method, "__code__", None)
    return bool(code and not code.co_names and len(code.co_code) <= 8)


def method_op(subject: Subject, name: str, ours: Any = None) -> Any:
    """A step that calls their method. If we have no such op, differences of their own give it."""

    def height(x: float) -> float:
        def job() -> float:
            result = getattr(argument := subject.engine(x), name)()
            return (
                float(subject.data(result))
                if isinstance(result, subject.engine) and result is not argument
                else math.nan
            )

        found = subject.watch.attempt(job).result
        if found is None or not math.isfinite(found):
            raise ValueError(f"{name} has no value at {x}")
        return float(found)

    def op(x: Any) -> Any:
        if isinstance(x, subject.engine):
            return getattr(x, name)()
        if ours:
            return ours(x)
        steps = 1e-4, 5e-5
        wide, narrow = ((height(x.data + h) - height(x.data - h)) / (2 * h) for h in steps)
        if not math.isclose(wide, narrow, rel_tol=1e-6, abs_tol=1e-8):
            raise ValueError(f"{name} is not smooth at {x.data}")
        return node(height(x.data), name, (x,), (narrow,))

    op.__name__, op.is_method = name, True  # type: ignore[attr-defined]
    return op
