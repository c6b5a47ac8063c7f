"""Every check of the engine itself, in the order that lets each see past the ones before."""

from collections.abc import Collection

from ..ids import WITH_NUMBERS
from ..report import Result, skipped
from . import backward
from .catalogue import POWERS, Op, is_written, ops_of
from .definitions import fault_in_values, is_defined, twin_of
from .engine_adapter import EngineAdapter, source_of
from .hints import hint_for
from .numbers import check_numbers, right_operators
from .operations import OpChecker
from .random_graphs import check_random_graphs
from .right_ops import RightOp, with_right_ops
from .trials import first_failure, run


class EngineChecks:
    """After `run`, it has the `results` by id, and `right_ops` for what is built on the engine."""

    def __init__(
        self, adapter: EngineAdapter, required: Collection[str], reference: EngineAdapter | None
    ) -> None:
        self.adapter, self.required = adapter, required
        self.present, self.missing = ops_of(adapter, required, reference)
        self.results = {op.id: Result(op.id, op.title, "not implemented") for op in self.missing}
        self.backward_fault = ""  # the id of one that could not be worked around

    def note(self, *results: Result) -> None:
        self.results |= {result.id: result for result in results}

    def passed(self) -> set[str]:
        return {id for id, result in self.results.items() if result.status == "ok"}

    @property
    def sound(self) -> list[Op]:
        """The ops that are right as they stand."""
        passed = self.passed()
        return [op for op in self.present if op.id in passed and not self.results[op.id].replaced]

    def run(self, seed: int) -> None:
        adapter = self.adapter
        usable = [op for op in self.present if next(op.cases(), None)]
        computing = [op for op in usable if not first_failure(adapter, op.cases(), True)]
        self.note(start := backward.check_start(adapter, computing))
        self.checker = OpChecker(adapter, usable if adapter.has_gradients else [])
        if adapter.needs_driver or not adapter.has_gradients:
            status = "not implemented" if start.status == "not implemented" else "skipped"
            self.note(Result("backward.order", "topological order", status, cause=start.id))
            self.backward_fault = "" if adapter.has_gradients else start.id
            self.checker.choose_op_below()
        else:
            self.check_order(usable, computing)
        self.check_ops(computing)
        self.check_numbers()
        if start.status == "not implemented":
            self.note(Result("random_graphs", "random graphs", "not implemented"))
        elif not adapter.has_gradients:
            self.note(skipped("random_graphs", "random graphs", start.id))
        else:
            mended = set(adapter.overwriting.values())
            ops = [op for op in self.present if op in self.sound or self.is_mended(op, mended)]
            plain = {id for id in self.passed() if not self.results[id].replaced}
            self.note(*check_random_graphs(adapter, ops, plain, seed, bool(self.backward_fault)))

    def is_mended(self, op: Op, mended: set[str]) -> bool:
        """Whether its only fault is an = for a +=, which now adds."""
        is_touched = op.id in mended or mended.intersection(self.results[op.id].replaced)
        self.adapter.replaced = set()
        return bool(is_touched) and not self.checker.failure(op) and self.adapter.replaced <= mended

    def check_order(self, usable: list[Op], computing: list[Op]) -> None:
        adapter, checker = self.adapter, self.checker
        joiners = [op for op in checker.right_alone if op.id in ("op.add", "op.mul", "op.sub")]
        with_our_rule = backward.with_right_rule(adapter, computing)
        forms = [op.forms[0] for op in joiners if op.id != "op.sub"]
        trial, is_second_call = backward.check_depth(adapter, forms + with_our_rule), False
        checker.is_deep = not trial or adapter.needs_driver
        checker.choose_op_below()
        self.note(skipped("backward.order", "topological order", "one of +, * and -"))
        if not trial:
            right = (op.forms[0] for op in joiners if self.is_right_once_mended(op))
            if form := next(right, None) or next(iter(with_our_rule), None):
                self.note(Result("backward.order", "topological order", "ok"))
                trial = backward.check_diamonds(adapter, form)
                is_second_call = not trial
                trial = trial or backward.check_second_call(adapter, form)
        if trial:
            self.note(backward.order_fault(adapter, trial, is_second_call))
            if adapter.needs_driver:  # an op that is built from others may now be right
                self.checker = OpChecker(adapter, usable)
                self.checker.choose_op_below()
            else:
                self.backward_fault = "backward.order"

    def is_right_once_mended(self, op: Op) -> bool:
        self.checker.check(op)
        self.adapter.replaced = set()
        failure = self.checker.failure(op)
        is_excused = not self.adapter.replaced <= set(self.adapter.overwriting.values())
        is_right = not failure or failure.aspect == "same input twice"  # which no diamond has
        return is_right and not is_excused

    # Ops

    def check_ops(self, computing: list[Op]) -> None:
        """An op that fails may only be built on one that does. So find the roots, then retry."""
        for op in self.present:
            if op in computing and not self.adapter.has_gradients:
                self.note(skipped(op.id, op.title, "backward.start"))
            else:
                self.note(self.check_op(op))
        pending = [op for op in self.present if self.results[op.id].status == "wrong"]
        faulty = list(self.missing)
        while pending:
            pending = [op for op in pending if not self.passes_without(op, faulty)]
            roots = [op for op in pending if not self.passes_without(op, faulty + pending, False)]
            roots = roots or pending[:1]  # they are built on one another, in a circle
            faulty += roots
            pending = [op for op in pending if op not in roots]
        self.fold_shared_crashes()

    def passes_without(self, op: Op, faulty: list[Op], is_final: bool = True) -> bool:
        """Whether the op is right once right ones take the place of these others."""
        adapter = self.adapter
        right = self.in_place_of(faulty) + self.for_backward()
        right += [x for name in WITH_NUMBERS for x in self.lacking_reflection(name)]
        with with_right_ops(adapter, [x for x in right[::-1] if x.name != op.name]):
            adapter.replaced = set()
            if case := next(op.cases(), None):
                run(adapter, case, forward_only=True)
            if not adapter.replaced or not adapter.has_gradients:
                return False  # it uses none of them, or we could not see its derivative
            result = self.check_op(op)
        if result.status != "ok":
            self.note(result)  # this is its own fault, with no other in the way
        elif is_final:
            self.note(result)
        return result.status == "ok"

    def lacking_reflection(self, name: str) -> list[RightOp]:
        reflected = right_operators(name, f"number.{name}")[0]
        theirs = getattr(self.adapter.engine, reflected.name, None)
        return [] if is_written(self.adapter, theirs) else [reflected]

    def check_op(self, op: Op) -> Result:
        if next(op.cases(), None) is None:
            return self.without_values(op)
        if op.own_heights and (fault := fault_in_values(op) or self.copied_op(op)):
            name, source = f"values of {op.title}", source_of(op.theirs)
            return Result(op.id, name, "wrong", fault[0], hint=fault[1], source=source)
        return self.checker.check(op)

    def copied_op(self, op: Op) -> tuple[str, str] | None:
        if op.id in self.required and not is_defined(op) and (twin := twin_of(op)):
            return f"it gives just what {twin} gives", "it is not written yet"
        return None

    def without_values(self, op: Op) -> Result:
        """It is written, and we have no right answer for it, and it never gives a Value."""
        adapter = self.adapter
        outcome = adapter.monitor.attempt(lambda: op.forms[0](*map(adapter.new, [0.5] * op.arity)))
        is_asked_for = op.id in self.required or is_defined(op)
        result = Result(op.id, op.title, "wrong" if is_asked_for else "note")
        result.source, result.place = source_of(op.theirs), str(outcome.line or "")
        result.detail = outcome.failure if outcome.error else "it gives no Value that we can check"
        result.hint = hint_for(outcome) if outcome.error else "the op must return a new Value"
        return result

    def fold_shared_crashes(self) -> None:
        """One line that makes several ops raise is reported once. The others stay unseen."""
        first: dict[tuple[str, str], str] = {}
        for op in self.present:
            result = self.results[op.id]
            if result.status == "wrong" and result.place and result.detail.startswith("raised"):
                cause = first.setdefault((result.place, result.detail), op.id)
                if cause != op.id:
                    self.note(skipped(op.id, op.title, cause))

    def check_numbers(self) -> None:
        by_id = {op.id: op for op in self.present}
        for name in WITH_NUMBERS:
            self.note(check_numbers(self.adapter, name, by_id.get(f"op.{name}"), self.right_ops()))

    # Right parts

    def in_place_of(self, ops: list[Op]) -> list[RightOp]:
        return [right for op in ops for right in op.right_ops(op.id)]

    def for_backward(self) -> list[RightOp]:
        """If every op is ours, their backward pass has nothing left to do."""
        fault = self.backward_fault
        return [right for op in self.present for right in op.right_ops(fault)] if fault else []

    def right_ops(self) -> list[RightOp]:
        """For everything that is wrong or missing so far. Of two for one name, the later counts."""
        passed, found = self.passed(), self.for_backward()
        for name in WITH_NUMBERS:
            id, result = f"number.{name}", self.results.get(f"number.{name}")
            if result is None:
                found += self.lacking_reflection(name)
            elif id not in passed or result.replaced or self.backward_fault:
                fault = (result.replaced or [self.backward_fault])[0] if id in passed else id
                reflected, operator = right_operators(name, result.cause or fault)
                takes_numbers = name == "pow" or self.takes_numbers(operator.name)
                found += [reflected] if takes_numbers else [reflected, operator]
        faulty = [op for op in self.present if op.id not in passed and not self.is_hidden(op)]
        return found + self.in_place_of(self.missing + faulty)

    def is_hidden(self, op: Op) -> bool:
        return self.results[op.id].cause == "backward.start"

    def takes_numbers(self, method: str) -> bool:
        adapter = self.adapter
        outcome = adapter.monitor.attempt(lambda: getattr(adapter.new(3.0), method)(2.0))
        return adapter.is_node(outcome.result)

    def unvouched(self) -> list[str]:
        """Required ops that passed, but of which some part could not be judged."""
        ops = [op for op in self.present if op.own_heights and not is_defined(op)]
        powers = [op.forms for op in self.present if op.id == "op.pow"]
        refused = [f"x{form}" for forms in powers for form in POWERS if form not in forms]
        doubts = [f"** refuses {', '.join(refused)}, so that was not checked"] if refused else []
        return doubts + [
            f"{op.title} agrees with its own derivative, but with no --reference we cannot tell "
            "whether it is the right function"
            for op in ops
            if op.id in self.required and op.id in self.passed()
        ]
