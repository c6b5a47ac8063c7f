"""What lets an op's method run on other things than floats, so that its calculus is written once.

Higher derivatives put a stand-in for a Value in `data`, and the vectorizer one for an array.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

ARITHMETIC = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "pow": "**",
    "and": "&",
    "or": "|",
}
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}

TRACE: ContextVar[Any] = ContextVar("trace", default=None)  # the one that this thread is taking


class StandIn:
    """Every operator, and every function in `maths`, comes down to a call of `apply`."""

    def apply(self, op: Any, *operands: Any) -> Any:
        raise NotImplementedError

    def as_data(self) -> Any:
        """What a Value that is made from it holds."""
        return self

    def about(self, test: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
        """This came of comparing a Value's data. Returns the answer for the Value itself."""
        return self

    def before_identity_test(self, a: Any, b: Any) -> None:
        """Two Values are about to be compared with == or !=, and this is the data of one."""

    def require(self, allowed: range) -> None:
        """Keep a check for when the number is known."""
        raise NotImplementedError

    def pick_from(self, items: Sequence[Any]) -> Any:
        raise NotImplementedError

    def __pos__(self) -> Any:
        return self


for name, sign in (ARITHMETIC | COMPARISONS).items():
    setattr(StandIn, f"__{name}__", lambda a, b, op=sign: a.apply(op, a, b))
for name, sign in ARITHMETIC.items():
    setattr(StandIn, f"__r{name}__", lambda b, a, op=sign: b.apply(op, a, b))
for name in "neg", "abs":
    setattr(StandIn, f"__{name}__", lambda x, op=name: x.apply(op, x))
