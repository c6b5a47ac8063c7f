"""Checks of each op: alone, under another, beside another and on top of another.

The other op is one that is right in the place where it stands, so no fault is laid on the wrong op.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...check.programs import Program
from ...graph.foreign import nodes_behind
from ..monitor import SourceLine
from ..report import Result
from .catalogue import POINTS, Op
from .engine_adapter import EngineAdapter, source_of
from .hints import NESTED, hint_for
from .trials import Trial, close, first_failure, is_moderate, program, run

# Each op that can stand above another, with its arguments. Variable 3 is the other's result.
ABOVE = {"mul": (3, 2), "div": (3, 2), "pow": (3,), "tanh": (3,), "exp": (3,), "sub": (2, 3)}
JOINERS = "mul", "add", "sub", "div"
OVERWRITES = "accumulation", "same input twice"


class Failure(NamedTuple):
    aspect: str
    trial: Trial


class OpChecker:
    """`ops` are all that the engine has. It takes its helpers from those that are right alone."""

    def __init__(self, adapter: EngineAdapter, ops: list[Op]) -> None:
        self.adapter = adapter
        self.right_alone = [op for op in ops if not first_failure(adapter, op.all_cases())]
        self.is_deep = True  # whether gradients get through more than one node
        # An op that is right alone is right as the last of a graph.
        forms = {op.id[3:]: op.forms[0] for op in self.right_alone if next(op.cases(), None)}
        self.above = next(((forms[name], *ABOVE[name]) for name in ABOVE if name in forms), None)
        self.joiners = [forms[name] for name in JOINERS if name in forms][:2]
        self.below: Any = None
        self.shared: dict[Any, str] = {}  # faults in code that several ops share, and whose

    def choose_op_below(self) -> None:
        for op in self.right_alone if self.above else ():
            is_usable = op.id in ("op.add", "op.mul", "op.sub")
            if is_usable and not first_failure(self.adapter, op.cases(self.above)):  # type: ignore[arg-type]
                self.below = op.forms[0]
                return

    def aspects(self, op: Op) -> Iterator[tuple[str, Iterator[Program]]]:
        yield "derivative", op.all_cases()
        if self.is_deep and self.above:
            yield "upstream gradient", op.cases(self.above)
        if self.is_deep and self.below:
            yield "inner node", filter(is_moderate, self.on_inner_nodes(op))
        for joiner in self.joiners if self.is_deep else ():
            yield "accumulation", (p for i in range(op.arity) for p in op.cases((joiner, 3, i)))
        if op.arity == 2:
            yield "same input twice", filter(is_moderate, [program([3.0], (op.forms[0], 0, 0))])

    def on_inner_nodes(self, op: Op) -> Iterator[Program]:
        for point in POINTS:
            for operands in [(3,)] if op.arity == 1 else [(3, 2), (2, 3)]:
                yield program((*point, 1.5), (self.below, 0, 1), (op.forms[0], *operands))

    def failure(self, op: Op) -> Failure | None:
        """The first aspect in which the op is wrong, past any fault that is another's."""
        lacks_upstream = False
        for aspect, programs in self.aspects(op):
            if lacks_upstream:  # only under a + is the upstream gradient 1
                programs = (p for p in programs if len(p.steps) == 1 or p.steps[-1].op == "+")
            if not (trial := first_failure(self.adapter, programs)):
                continue
            if aspect in ("upstream gradient", "same input twice") and trial.fault == "grad":
                owner = self.shared.setdefault((aspect, self.shared_code(aspect, trial)), op.id)
                if owner != op.id and trial.attempt.calls:
                    self.adapter.replaced.add(owner)
                    lacks_upstream |= aspect == "upstream gradient"
                    continue
            return Failure("values" if trial.is_forward_fault else aspect, trial)
        return None

    def shared_code(self, aspect: str, trial: Trial) -> Any:
        """What two ops must have in common, for their faults to be one and the same.

        That is a line at which every op goes wrong, or else all the code of their backward pass.
        """
        if aspect == "upstream gradient" and self.above and len(self.right_alone) > 2:
            firsts = [first_failure(self.adapter, op.cases(self.above)) for op in self.right_alone]
            if all(firsts) and len(lines := {self.writer(x) for x in firsts if x}) == 1:
                return lines.pop()
        return frozenset(trial.attempt.calls)

    def check(self, op: Op) -> Result:
        adapter = self.adapter
        # Its own lines count as they were written.
        mended = adapter.overwriting
        adapter.overwriting = {line: id for line, id in mended.items() if id != op.id}
        adapter.replaced = set()
        failure = self.failure(op)
        result = Result(op.id, op.title, "ok", replaced=sorted(adapter.replaced - {op.id}))
        if failure:
            result = self.described(op, *failure)
        adapter.overwriting = mended
        if failure and failure.aspect in OVERWRITES:
            self.mend_overwriting(op)
        return result

    def mend_overwriting(self, op: Op) -> None:
        """Find the lines that say = for +=. From then on they add, for the other checks."""
        adapter = self.adapter
        before = dict(adapter.overwriting)
        while (failure := self.failure(op)) and failure.aspect in OVERWRITES:
            line = self.writer(failure.trial)
            if line is None or line in adapter.overwriting:
                adapter.overwriting = before
                return
            adapter.overwriting[line] = op.id

    def writer(self, trial: Trial) -> SourceLine | None:
        """The last line to change the gradient that is wrong."""
        return run(self.adapter, trial.program, with_writers=True).writers.get(trial.culprit)

    def described(self, op: Op, aspect: str, trial: Trial) -> Result:
        name = f"{aspect} {'of' if aspect in ('values', 'derivative') else 'in'} {op.title}"
        line = self.writer(trial) if trial.fault == "grad" and aspect != "inner node" else None
        code = source_of(op.theirs)
        is_to_the_point = aspect != "derivative" or str(line).partition(": ")[2] in code
        hint = self.hint(op, aspect, trial)
        return trial.result(op.id, name, hint, code, line if is_to_the_point else None)

    def hint(self, op: Op, aspect: str, trial: Trial) -> str:
        if trial.fault != "grad":
            return forward_hint(trial)
        if aspect == "inner node":
            if any(node is trial.nodes[-2] for node in nodes_behind(trial.nodes[-1])):
                return (
                    "its backward function is attached to the input, "
                    "in place of the input's own: attach it to the result"
                )
            return "the result does not record this input, so backward() never gets past it"
        if aspect != "derivative":
            return HINTS[aspect].format(op.title)
        got, expected = trial.grads[trial.culprit], trial.right_grads[trial.culprit]
        if op.id == "op.pow_value" and trial.culprit == 1 and got == 0:
            return (
                "the exponent gets no gradient: "
                "its local derivative is x**y * log(x). Or refuse a Value there"
            )
        if not any(trial.grads[:-1]):
            return (
                "no gradient arrives: the op must record its inputs, "
                "and attach its backward function to the result"
            )
        if got == 0:
            return (
                f"{trial.program.names[trial.culprit]} gets "
                "no gradient: each input needs its own share"
            )
        if close(-got, expected):
            return "the local derivative has the wrong sign"
        if op.arity == 2 and close(got, trial.right_grads[1 - trial.culprit]):
            return "the two local derivatives are swapped"
        return "the formula for the local derivative is wrong"


HINTS = {
    "upstream gradient": "{} does not multiply its local derivative by the upstream out.grad",
    "accumulation": "{} overwrites an input's grad: use += and not =",
    "same input twice": (
        "an input that is used twice must get both contributions: use += and not =, and no set"
    ),
}


def forward_hint(trial: Trial) -> str:
    if trial.attempt.error:
        return hint_for(trial.attempt)
    return {
        "no node": "the op must return a new Value",
        "nested": NESTED,
        "changed": "the op changes its input: leave that alone, and return a new Value",
        "value": "the forward formula is wrong",
    }[trial.fault]
