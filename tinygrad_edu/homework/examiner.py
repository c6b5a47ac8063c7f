"""Checks of any micrograd-style engine, each built so that one classic mistake makes it fail."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from ..check.programs import OPS, VECTORS, Program, Step, arity, random_program, source
from ..engine import Value
from .loading import TooSlow, contained
from .robustness import ROBUSTNESS
from .trials import Mismatch, close, is_fair, mismatch, run, seeded_hashes, shrink

SECONDS = 4.0
RANDOM_GRAPHS = 200
BASICS = "+", "*"  # the other ops are often built from these, so they are judged first
METHODS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "neg": "neg", "abs": "abs"}
POINTS = (2.0, 3.0), (-1.5, 0.7), (0.6, -2.5), (1.3, 0.4)
SECTIONS = "values", "derivative", "reflected", "upstream", "accumulation", "topological", "random"

NO_FLOW = (
    "no gradient arrives. backward() must set the output's grad to 1, and each op must record "
    "its inputs and attach its _backward function (not call it)"
)
ORDER = (
    "a node must hand its gradient on exactly once, and only after every node that uses it: "
    "sort topologically with a visited set, then walk that order reversed"
)


@dataclass(frozen=True)
class Result:
    name: str
    status: str  # "ok", "wrong", "note", "not implemented" or "skipped"
    detail: str = ""
    expression: str = ""
    got: float | None = None
    expected: float | None = None
    hint: str = ""

    def __str__(self) -> str:
        lines = [f"{self.status:<15} {self.name}{self.detail and ': '}{self.detail}"]
        lines += self.expression.splitlines() + ([f"Likely: {self.hint}."] if self.hint else [])
        return f"\n{'':18}".join(lines)


@dataclass(frozen=True, repr=False)
class EngineReport:
    """Truthy if nothing is wrong."""

    results: list[Result]

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.status == "wrong"]

    def __bool__(self) -> bool:
        return not self.failures

    def as_dict(self) -> dict[str, Any]:
        return {"ok": bool(self), "checks": [asdict(result) for result in self.results]}

    def __repr__(self) -> str:
        statuses = [result.status for result in self.results]
        counts = ", ".join(f"{statuses.count(s)} {s}" for s in sorted(set(statuses)))
        return "\n".join([*map(str, self.results), f"\n{'PASS' if self else 'FAIL'}: {counts}"])


def check_engine(engine: Any = Value, strict: bool = False, seed: int = 0) -> EngineReport:
    """Check a class with `Value(number)`, `.data`, `.grad`, `.backward()` and some operators."""
    rng = random.Random(seed)
    examiner = Examiner(engine, rng)
    with seeded_hashes(engine, random.Random(seed)):
        deadline = time.monotonic() + SECONDS
        try:
            with contained(SECONDS):
                examiner.examine()
        except TooSlow:
            hint = "an endless loop, or a sort with no visited set"
            examiner.results.append(Result(examiner.current, "wrong", "did not finish", hint=hint))
        results = sorted(examiner.results, key=lambda r: SECTIONS.index(r.name.split()[0]))
        if all(result.status != "wrong" for result in results):
            for name, check in ROBUSTNESS.items():
                try:
                    with contained(max(1.0, (deadline - time.monotonic()) / 2)):
                        problem = check(engine, examiner.ops)
                except TooSlow:
                    problem = "did not finish"
                status = "ok" if not problem else "wrong" if strict else "note"
                results.append(Result(name, status, problem))
    return EngineReport(results)


def program(inputs: Iterable[float], *steps: tuple[Any, ...]) -> Program:
    return Program(tuple(inputs), tuple(Step(op, tuple(rest)) for op, *rest in steps))


def title(op: str) -> str:
    return source(op, ["x", "y"][: arity(op)])


class Examiner:
    def __init__(self, engine: Any, rng: random.Random) -> None:
        self.engine, self.rng = engine, rng
        self.results: list[Result] = []
        self.ops: list[str] = []  # those that exist
        self.numbers_work = True  # as operands, on both sides
        self.current = "values"

    @property
    def is_right_so_far(self) -> bool:
        return all(result.status != "wrong" for result in self.results)

    def examine(self) -> None:
        """Causes come before effects, and a check whose groundwork failed is skipped."""
        for op in OPS:
            if op not in (*VECTORS, "maximum"):
                if self.exists(op):
                    self.ops.append(op)
                else:
                    self.results.append(Result(f"derivative of {title(op)}", "not implemented"))
        if not self.ops:
            self.results.append(Result("values", "wrong", "the class has no op that we know"))
            return
        basics = [op for op in self.ops if op in BASICS]
        others = [op for op in self.ops if op not in BASICS]
        sound = [op for op in basics if self.value(op) and self.derivative(op)]
        if len(sound) == len(basics) and (not basics or self.chain(basics[0])):
            for op in basics:
                self.upstream(op)
        if self.is_right_so_far:
            self.sharing(basics)
        if self.is_right_so_far:
            self.order()
        if self.is_right_so_far:
            sound = [op for op in others if self.value(op) and self.derivative(op)]
            self.sharing([op for op in sound if self.upstream(op)])
            self.reflected([op for op in basics + sound if arity(op) == 2])
        else:
            self.results += [Result(f"derivative of {title(op)}", "skipped") for op in others]
        if self.is_right_so_far:
            self.random_graphs()
        self.summarize()

    def summarize(self) -> None:
        """Passing checks of one kind share a line, except for derivatives."""
        kept = [r for r in self.results if r.status != "ok" or r.name.startswith("derivative")]
        names = (
            "values",
            "reflected operators",
            "upstream gradient",
            "accumulation at a shared node",
        )
        for name in *names, "topological order", "random graphs":
            statuses = {r.status for r in self.results if r.name.split()[0] == name.split()[0]}
            if "wrong" not in statuses:
                if "ok" in statuses:
                    kept.append(Result(name, "ok"))
                elif not statuses:
                    kept.append(
                        Result(name, "not implemented" if self.is_right_so_far else "skipped")
                    )
        self.results = kept

    def exists(self, op: str) -> bool:
        method = "__pow__" if op.startswith("**") else f"__{METHODS[op]}__" if op in METHODS else op
        if not hasattr(self.engine, method):
            return False
        found = mismatch(next(self.cases(op)), self.engine, values_only=True)
        error = found and found.got
        if op == "**":  # micrograd takes only numbers as exponents, and so do most students
            return not isinstance(error, Exception) and not self.is_unfinished(op)
        if op == "leaky_relu":  # another default leak is another op, and no mistake
            return found is None
        if op.startswith("**") and isinstance(error, AssertionError):
            return False
        return not isinstance(error, NotImplementedError)

    def is_unfinished(self, op: str) -> bool:
        found = mismatch(next(self.cases(op)), self.engine)
        return found is not None and isinstance(found.got, Exception)

    def cases(self, op: str, *more: tuple[Any, ...]) -> Iterator[Program]:
        """The op on inputs 0 and 1, which makes variable 3. Input 2 is free for further steps."""
        first = (op, *range(arity(op)))
        candidates = (program((*point, -2.0), first, *more).pruned() for point in POINTS)
        return filter(is_fair, candidates)

    def check(
        self,
        name: str,
        programs: Iterable[Program],
        hint: str | Callable[[Mismatch], str],
        values_only: bool = False,
    ) -> bool:
        self.current = name
        for candidate in programs:
            if found := mismatch(candidate, self.engine, values_only):
                if name.startswith("random"):
                    found = shrink(found, self.engine)
                self.results.append(failure(name, found, hint))
                return False
        self.results.append(Result(name, "ok"))
        return True

    def value(self, op: str) -> bool:
        hint = "the forward formula is wrong"
        return self.check(f"values of {title(op)}", self.cases(op), hint, values_only=True)

    def derivative(self, op: str) -> bool:
        def hint(found: Mismatch) -> str:
            _, grads = run(found.program, Value)
            if found.got == 0:
                return NO_FLOW
            if close(-found.got, found.expected):
                return "the local derivative has the wrong sign"
            if any(close(found.got, grad) for grad in grads):
                return "the two local derivatives are swapped"
            if float(self.engine(1.0).grad) != 0:
                return "a new Value's grad must start at 0"
            built = "" if op not in ("-", "/") else ", here or in an op that it is built from"
            return f"the formula for the local derivative is wrong{built}"

        return self.check(f"derivative of {title(op)}", self.cases(op), hint)

    def chain(self, op: str) -> bool:
        """Depth alone: every upstream gradient is 1, and no node is shared."""
        deep = program([1.0] * 4, (op, 0, 1), (op, 4, 2), (op, 5, 3))
        return self.check("topological order", [deep], ORDER)

    def upstream(self, op: str) -> bool:
        if "*" not in self.ops:
            return True
        hint = f"{title(op)} does not multiply its local derivative by the upstream out.grad"
        return self.check(f"upstream gradient in {title(op)}", self.cases(op, ("*", 3, 2)), hint)

    def sharing(self, ops: list[str]) -> None:
        """An input is used again after the op, so its grad is not 0 when the op's turn comes."""
        joiner = next((op for op in BASICS if op in self.ops), None)
        for op in ops if joiner else ():
            programs = [p for i in range(arity(op)) for p in self.cases(op, (joiner, 3, i))]
            twice = [program([3.0], (op, 0, 0))] if op in BASICS else []
            name = f"accumulation in {title(op)}"
            hint = f"{title(op)} overwrites an input's grad: use += and not ="
            if self.check(name, programs, hint):
                hint = "an input that is used twice must get both contributions; a set keeps one"
                self.check(name, twice, hint)

    def order(self) -> None:
        """Diamonds: an inner node that is reached by a short path and by a long one."""
        op = next((op for op in BASICS if op in self.ops), None)
        if op:
            shapes = [[(op, 0, 1), (op, 2, 1), (op, *last)] for last in ((2, 3), (3, 2))] + [
                [(op, 0, 1), (op, 2, 1), (op, 3, 1), (op, *last)] for last in ((2, 4), (4, 2))
            ]
            # Repeated, because the order of a set differs each time.
            diamonds = [program([2.0, 3.0], *shape) for shape in shapes for _ in range(20)]
            self.check("topological order", diamonds, ORDER)

    def reflected(self, ops: list[str]) -> None:
        for op in ops:
            for arguments in (0, 2.0), (2.0, 0):
                case = program([3.0], (op, *arguments))
                name = (
                    f"reflected operator {source(op, ['x' if a == 0 else '2' for a in arguments])}"
                )
                found = mismatch(case, self.engine, values_only=True)
                has_method = arguments[0] == 0 or hasattr(
                    self.engine, f"__r{METHODS.get(op, 'pow')}__"
                )
                if not has_method or (found and "'data'" in str(found.got)):
                    self.numbers_work = self.numbers_work and op == "**"
                    self.results.append(Result(name, "not implemented"))
                elif found and close(
                    found.got, run(program([3.0], (op, *arguments[::-1])), Value)[0]
                ):
                    self.check(
                        name, [case], f"the operands are swapped: it must compute other {op} self"
                    )
                else:
                    self.check(name, [case], "the op goes wrong with a plain number as an operand")

    def random_graphs(self) -> None:
        ops = [op for op in self.ops if op != "**"]
        sizes = (2 + 10 * i // RANDOM_GRAPHS for i in range(RANDOM_GRAPHS))  # small ones first
        programs = (
            random_program(self.rng, ops=ops, max_steps=size, constants=self.numbers_work)
            for size in sizes
        )
        hint = "a rule that is wrong only for some numbers, or nodes visited in the wrong order"
        self.check("random graphs", filter(is_fair, programs), hint)


def failure(name: str, found: Mismatch, hint: str | Callable[[Mismatch], str]) -> Result:
    expression, expected = "\n".join(found.program.lines()), float(f"{found.expected:.10g}")
    if isinstance(found.got, Exception):
        return Result(name, "wrong", str(found), expression, None, expected)
    got = float(f"{found.got:.10g}") if abs(found.got) < float("inf") else None
    hint = hint if isinstance(hint, str) else hint(found)
    return Result(name, "wrong", str(found), expression, got, expected, hint)
