"""Checks of Neuron, Layer and MLP: finding them, and running each past the faults below it."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial

from ..ids import NETWORK_CHECKS, NETWORK_CLASSES
from ..monitor import Attempt
from ..report import Result, skipped
from . import network_rules as rules
from .engine_adapter import EngineAdapter
from .network_adapter import FORMS, Design, Network, Sizes, classes_for, designs_of, is_written
from .network_faults import describe, has_right_sizes
from .network_rules import Fault
from .right_network import Methods, RightParts, WrongLength, with_methods
from .right_ops import RightOp, with_right_ops

Rule = Callable[[Network], Fault | None]
KINDS = list(NETWORK_CLASSES)
REPLACED = "wrong", "not implemented"


class NetworkChecks:
    """After `run`, it has the `results` by id, and the `designs` that it found."""

    def __init__(
        self,
        adapter: EngineAdapter,
        right_ops: list[RightOp],
        names: dict[str, list[str]],
        reference: NetworkChecks | None = None,
    ) -> None:
        """`names` are any others that the classes may have."""
        self.adapter, self.right_ops, self.names = adapter, right_ops, names
        self.reference = reference
        self.is_reference = False  # whose networks need only run
        self.designs: dict[str, Design] = {}
        self.results = {id: Result(id, x, "not implemented") for id, x in NETWORK_CHECKS.items()}
        self.remarks: list[str] = []

    def run(self) -> None:
        for kind in KINDS:
            self.find_and_check(kind)
            self.check_method(f"{kind}.parameters", [kind], "parameters", rules.listing_fault)
        self.doubt_a_linear_neuron()
        self.check_repeats()
        self.check_method("network.zero_grad", KINDS[::-1], "zero_grad", rules.zeroing_fault)
        self.check_whole("network.output", rules.range_fault, ["mlp"])
        if self.results["network.output"].status == "wrong":
            self.results["network.output"].status = "note"
        # With a right MLP in the place of a wrong one, it is their layers that would be trained.
        self.check_whole("network.training", rules.training_fault, KINDS[::-1])

    def status(self, id: str) -> str:
        return self.results[id].status

    # Running a rule

    def attempt(
        self, design: Design, sizes: Sizes, rule: Rule, faults: list[str], unwraps: bool = False
    ) -> tuple[Attempt, list[str]]:
        """With right parts for these faulty checks. It gives the weights' paths too."""
        paths: list[str] = []

        def job() -> Fault | None:
            if rule == self.forward_fault:  # a list on the class shows only in a second instance
                Network(self.adapter, design, sizes)
            network = Network(self.adapter, design, sizes, rule is rules.repeats_fault)
            paths.extend(network.weights)
            return rule(network)

        with with_right_ops(self.adapter, self.right_ops, bool(faults)) as cuts:
            model = self.reference and self.reference.designs.get("neuron")
            parts = RightParts(cuts, (self.reference.adapter, model) if model else None)  # type: ignore[union-attr]
            patches = [self.patch(parts, fault, unwraps) for fault in faults]
            with with_methods(patches):
                return self.adapter.monitor.attempt(job), paths

    def patch(self, parts: RightParts, fault: str, unwraps: bool) -> tuple[type, Methods]:
        kind, _, part = fault.partition(".")
        if part == "parameters":
            return self.designs[kind].cls, parts.listing(fault)
        methods = parts.neuron(fault) if kind == "neuron" else parts.layer(fault, unwraps)
        return self.designs[kind].cls, methods

    def faults_below(self, kind: str, id: str) -> Iterator[list[str]]:
        """What to replace in turn: nothing, each faulty parameters(), and then classes too."""
        lower = [x for x in KINDS[: KINDS.index(kind)] if x in self.designs]
        listers = [x for x in (*lower, kind) if x in self.designs and not id.endswith("forward")]
        lists = [f"{x}.parameters" for x in listers if f"{x}.parameters" != id]
        lists = [x for x in lists if self.status(x) != "ok"]
        classes = [f"{x}.forward" for x in lower if self.status(f"{x}.forward") in REPLACED]
        yield from map(list, dict.fromkeys([(), tuple(lists), (*lists, *classes)]))

    def check(self, id: str, design: Design, rule: Rule, every_size: bool = False) -> Result:
        """It passes as it stands, or with right parts in the place of those that have failed."""
        for faults in self.faults_below(design.kind, id):
            for unwraps in [True, False] if "layer.forward" in faults else [False]:
                self.adapter.replaced = set()
                for sizes in design.sizes if every_size else design.sizes[-1:]:
                    outcome, paths = self.attempt(design, sizes, rule, faults, unwraps)
                    if outcome.error or outcome.result:
                        break
                else:
                    status = "ok" if paths else "skipped"  # with no weights, nothing was seen
                    replaced = sorted(self.adapter.replaced)
                    return Result(id, NETWORK_CHECKS[id], status, replaced=replaced)
        if not id.endswith("forward") and not paths:  # it could not even be built
            return skipped(id, NETWORK_CHECKS[id], f"{design.kind}.forward")
        if outcome.error and id.endswith("forward"):
            outcome = self.with_own_line(design, sizes, rule, outcome)
        return describe(Result(id, NETWORK_CHECKS[id], "wrong"), design, sizes, outcome, paths)

    def with_own_line(self, design: Design, sizes: Sizes, rule: Rule, outcome: Attempt) -> Attempt:
        """A right neuron may raise only because of how it was called. Ours then says how."""
        lower = [f"{x}.forward" for x in KINDS[: KINDS.index(design.kind)] if x in self.designs]
        again, _ = self.attempt(design, sizes, rule, lower[-1:])
        return again if isinstance(again.error, WrongLength) else outcome

    # The checks

    def forward_fault(self, network: Network) -> Fault | None:
        if self.is_reference:
            return next((x for x in rules.forward_faults(network) if x.rule == "values"), None)
        kind, faults = network.design.kind, rules.forward_faults(network)
        model = self.reference and self.reference.designs.get(kind)
        if not (self.reference and model and network.sizes in model.sizes):
            return next(faults, None) or self.missing_bend(network)
        # The instructor's network is right by definition, even where it breaks a rule of ours.
        solution = Network(self.reference.adapter, model, network.sizes)
        excused = {fault.rule for fault in rules.forward_faults(solution)}
        fault = next((fault for fault in faults if fault.rule not in excused), None)
        return fault or next(rules.against_reference(network, solution), None)

    def missing_bend(self, network: Network) -> Fault | None:
        """A Neuron may be linear, if the activation is in the Layer or the MLP."""
        if network.design.kind != "neuron" or not rules.is_linear(network):
            return None
        for kind in "layer", "mlp":
            named, others = classes_for(self.adapter, kind, self.names.get(kind, []))
            for design in (x for cls in named or others for x in designs_of(kind, cls)):
                build = partial(Network, self.adapter, design, design.sizes[0])
                if self.adapter.monitor.attempt(lambda: not rules.is_linear(build())).result:  # noqa: B023
                    return None
        return Fault("bend", "it is a linear function of its inputs", rules.NO_BEND)

    def find_and_check(self, kind: str) -> None:
        """A class with another name counts if it passes. If none does, a person must look."""
        id, title = f"{kind}.forward", NETWORK_CLASSES[kind]
        named, others = classes_for(self.adapter, kind, self.names.get(kind, []))
        others = [x for x in others if x not in [design.cls for design in self.designs.values()]]
        failures = []
        for cls in named or others:
            for i, design in enumerate(designs_of(kind, cls)):
                if not inspect.isfunction(design.method("__call__")):
                    break
                if not is_written(self.adapter, design, "__init__", "__call__"):
                    self.designs.setdefault(kind, design)
                    break
                result = self.check(id, design, self.forward_fault, every_size=True)
                if result.status == "ok":
                    self.designs[kind], self.results[id] = design, result
                    if cls.__name__.lower() != kind:
                        self.remarks.append(f"Assumed that {cls.__name__} is your {title}.")
                    return
                # Other constructors can be read in several ways. Their sizes must show which.
                is_usual = i == 0 and design.form in FORMS[kind][:2]
                if named and (is_usual or has_right_sizes(result)):
                    failures.append((design, result))
        if failures:
            self.designs[kind], self.results[id] = failures[0]
        elif named and kind not in self.designs:
            design = self.designs[kind] = [
                *designs_of(kind, named[0]),
                Design(kind, named[0], tuple),
            ][0]
            if is_written(self.adapter, design, "__init__"):
                self.results[id].status = "not checked"
                self.results[id].detail = f"we cannot tell which arguments {title}(...) needs"
                if not inspect.isfunction(design.method("__call__")):
                    self.results[id].detail = f"{title} has no __call__ or forward for us to call"
        elif not named and others:
            self.designs.pop(kind, None)
            self.results[id].status = "not checked"
            self.results[id].detail = (
                f"there is no class {title}, and none of {', '.join(x.__name__ for x in others)} "
                f"passes as one; a rubric can name it, with a line `class {title} = NAME`"
            )

    def doubt_a_linear_neuron(self) -> None:
        is_hidden = "not checked" in (self.status("layer.forward"), self.status("mlp.forward"))
        if is_hidden and self.results["neuron.forward"].hint == rules.NO_BEND:
            detail = "Neuron is linear, and we could not see whether the activation comes later"
            self.results["neuron.forward"] = Result(
                "neuron.forward", "Neuron(x)", "not checked", detail
            )

    def buildable(self, kinds: list[str]) -> list[Design]:
        found = [self.designs[kind] for kind in kinds if kind in self.designs]
        found = [x for x in found if self.status(f"{x.kind}.forward") != "not checked"]
        return [x for x in found if x.sizes and is_written(self.adapter, x, "__init__")]

    def follow(self, id: str, kind: str) -> None:
        """A check that could not run stands as the class that it needs does."""
        if self.status(f"{kind}.forward") == "not checked":
            self.results[id].status = "not checked"
        elif self.status(f"{kind}.forward") == "wrong":
            self.results[id] = skipped(id, NETWORK_CHECKS[id], f"{kind}.forward")

    def check_method(self, id: str, kinds: list[str], method: str, rule: Rule) -> None:
        designs = [x for x in self.buildable(kinds) if is_written(self.adapter, x, method)]
        if designs:
            self.results[id] = self.check(id, designs[0], rule)
        elif not self.buildable(kinds):
            self.follow(id, kinds[0])

    def check_repeats(self) -> None:
        """On every class that can be built as it stands, for ours would hide what we look for."""
        id = "network.weights"
        self.follow(id, "mlp")
        for design in self.buildable(KINDS):
            outcome, paths = self.attempt(design, design.sizes[0], rules.repeats_fault, [])
            if outcome.result:
                result = Result(id, NETWORK_CHECKS[id], "wrong")
                self.results[id] = describe(result, design, design.sizes[0], outcome, paths)
                return
            if paths and not outcome.error:
                self.results[id] = Result(id, NETWORK_CHECKS[id], "ok")
            if self.status(f"{design.kind}.forward") == "wrong":
                return  # the classes above would show its fault as their own

    def check_whole(self, id: str, rule: Rule, kinds: list[str]) -> None:
        self.follow(id, "mlp")
        right = [kind for kind in kinds if self.status(f"{kind}.forward") == "ok"]
        if right and self.status("mlp.forward") in ("ok", "wrong"):
            result = self.results[id] = self.check(id, self.designs[right[0]], rule)
            if right[0] != "mlp":
                result.replaced.append("mlp.forward")
