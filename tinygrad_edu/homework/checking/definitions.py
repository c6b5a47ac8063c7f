"""What ops that we do not have ourselves must compute, where their names say it."""

import math
from collections.abc import Callable

from ...engine import Value
from .catalogue import KNOWN, Op, values_at
from .trials import close


def sigmoid(x: float) -> float:
    return Value(x).sigmoid().data


def elu(x: float, alpha: float = 1.0) -> float:
    return x if x > 0 else alpha * math.expm1(x)


DEFINITIONS: dict[str, Callable[..., float]] = {
    "gelu": lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2,
    "silu": lambda x: x * sigmoid(x),
    "swish": lambda x: x * sigmoid(x),
    "mish": lambda x: x * math.tanh(Value(x).softplus().data),
    "elu": elu,
    "selu": lambda x: 1.0507 * elu(x, 1.67326),
    "relu6": lambda x: min(max(x, 0.0), 6.0),
    "softsign": lambda x: x / (1 + abs(x)),
    "square": lambda x: x * x,
    "ln": math.log,
    **{name: getattr(math, name) for name in ("tan", "sinh", "cosh", "asin", "acos", "atan")},
    **{name: getattr(math, name) for name in ("erf", "log2", "log10")},
}
LEEWAY = {"gelu": 0.021}  # its usual approximations, by tanh and by a sigmoid, are this near


def is_defined(op: Op) -> bool:
    return op.arity == 1 and op.name.lower() in (*DEFINITIONS, "leaky_relu")


def fault_in_values(op: Op) -> tuple[str, str] | None:
    """For an op that is held to its own differences: what is wrong with the values themselves."""
    assert op.own_heights
    name, found = op.name.lower(), values_at(op.own_heights, op.arity)
    if not is_defined(op):
        return None
    definition = DEFINITIONS.get(name)
    if definition is None:
        leak = found.get((-1.5,), 0.0) / -1.5
        leak = leak if 0 < leak < 1 else 0.01

        def definition(x: float) -> float:
            return max(x, leak * x)

    for (x,), right in values_at(definition, 1).items():
        got = found.get((x,))
        if abs(right) < 100 and not close(got, right, LEEWAY.get(name, 1e-3 * abs(right))):
            shown = "has no value" if got is None else f"is {got:.7g}"
            return f"at {x:g} it {shown}, expected {right:.7g}", "the forward formula is wrong"
    return None


def twin_of(op: Op) -> str:
    """The name of a known op that gives the very same values, or "x" if it changes nothing."""
    assert op.own_heights
    found = values_at(op.own_heights, op.arity)
    twins = {other.name: other.right for other in KNOWN if other.arity == 1 and other.right}
    del twins["__pow__"]
    for name, twin in ({"x": lambda x: x} | twins).items() if op.arity == 1 else ():
        values = values_at(lambda x, twin=twin: twin(Value(x)).data, 1)
        if all(close(values.get(point), height) for point, height in found.items()):
            return name
    return ""
