"""Checks of Neuron, Layer and MLP. All but the training use only forward passes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from .hints import hint_for
from .operations import Finding
from .report import Result
from .specimens import SIZES, TITLES, Absent, Specimens
from .subject import Subject

OTHERS = {
    "weights": "separate weights",
    "zero_grad": "zero_grad()",
    "output": "the output's range",
    "training": "training",
}
IDS = {
    f"{kind}.{part}": f"{title}{shown}"
    for kind, title in TITLES.items()
    for part, shown in (("forward", "(x)"), ("parameters", ".parameters()"))
}
IDS |= {f"network.{part}": title for part, title in OTHERS.items()}
X = [[0.5, 0.9, 0.3], [0.9, 0.2, 0.6], [0.2, 0.4, 0.9], [0.7, 0.7, 0.1]]
TARGETS = [0.2, 0.35, 0.1, 0.3]
Fault = tuple[str, str] | None  # what was seen, and its likely cause


class Networks(Specimens):
    def __init__(self, subject: Subject, names: dict[str, Any]) -> None:
        super().__init__(subject, names)
        self.findings: dict[str, Finding] = {}

    def check_all(self, engine_fault: Result | None) -> list[Finding]:
        for kind in SIZES:
            self.check(f"{kind}.forward", kind, "__call__", partial(self.forward, kind))
            self.check(f"{kind}.parameters", kind, "parameters", partial(self.listing, kind))
        top = next(
            (
                kind
                for kind in reversed(SIZES)
                if self.status(f"{kind}.forward") != "not implemented"
            ),
            "mlp",
        )
        self.check("network.weights", top, "__init__", partial(self.separate_weights, top))
        self.check("network.zero_grad", top, "zero_grad", partial(self.zeroing, top))
        wrong = [
            f.result
            for key, f in self.findings.items()
            if f.result.status == "wrong" and key != "network.zero_grad"
        ]
        for part, job, fault in (
            ("output", self.output_range, wrong[:1]),
            ("training", self.training, [*filter(None, [engine_fault]), *wrong]),
        ):
            id = f"network.{part}"
            if fault and self.status("mlp.forward") != "not implemented":
                cause = fault[0].id
                self.findings[id] = Finding(
                    Result(id, IDS[id], "skipped", f"it rests on {cause}", cause=cause)
                )
            else:
                self.check(id, "mlp", "__init__", job, "note" if part == "output" else "wrong")
        return list(self.findings.values())

    def status(self, id: str) -> str:
        return self.findings[id].result.status

    def check(
        self, id: str, kind: str, method: str, job: Callable[[], Fault], status: str = "wrong"
    ) -> None:
        attempt, result = self.subject.watch.attempt(job), Result(id, IDS[id], status)
        if isinstance(attempt.error, (Absent, NotImplementedError)):
            result.status, result.detail = "not implemented", str(attempt.error)
        elif attempt.error:
            result.detail, result.hint, result.place = (
                attempt.failure,
                hint_for(attempt),
                str(attempt.line or ""),
            )
        elif attempt.result:
            result.detail, result.hint = attempt.result
        else:
            result.status = "ok"
        if result.status == status:
            result.expression = f"{TITLES[kind]}({', '.join(map(str, SIZES[kind]))})"
            result.source = self.subject.source(method, self.classes[kind])
        # A crash may come from the engine's ops, or from the class below. No other fault can.
        if not attempt.error:
            attempt.calls = set()
        self.findings[id] = Finding(result, (id,), "network", attempt, True, attempt.line)

    def forward(self, kind: str) -> Fault:
        model = self.build(kind)
        weights, wanted = self.weights(model), 2 if kind == "layer" else 1
        self.assign(weights, 0.1, 0.4)  # so that no ReLU is off and no tanh is flat
        found = self.outputs(model, X[0])
        if not all(isinstance(out, self.subject.engine) for out in found):
            below = list(SIZES)[: list(SIZES).index(kind)]
            is_own = all(self.status(f"{other}.forward") != "wrong" for other in below)
            return (f"it returns {found[0]!r:.40}", "it must return its Values") if is_own else None
        if len(found) != wanted:
            return (
                f"it gives {len(found)} output(s), expected {wanted}",
                "each size must match the one before, and every neuron and layer must be called",
            )
        if not weights:
            return "it holds no Values", "make the weights once, in __init__, as Values"
        before, idle = self.numbers(model, X[0]), []
        for path, weight in weights.items():
            self.subject.set_data(weight, (number := self.subject.data(weight)) + 0.5)
            idle += [path] * (self.numbers(model, X[0]) == before)
            self.subject.set_data(weight, number)
        seen = f"only {len(weights) - len(idle)} of its {len(weights)} parameters affect the output"
        for path, part in self.held(model):
            is_layer = kind == "mlp" and isinstance(part, self.classes.get("layer", ()))
            if is_layer and all(f"{path}.{name}" in idle for name in self.weights(part)):
                return (
                    f"{seen}; none in {path} does",
                    "the layers are not chained: each must read the one before, as in x = layer(x)",
                )
        is_own = kind == "neuron" or self.status("neuron.forward") != "wrong"
        if idle and is_own:
            return (
                f"{seen}; {idle[0]} does not",
                "every weight and the bias must enter the sum, and zip stops at the shorter list",
            )
        if kind == "neuron" and any(
            self.numbers(model, [x + (i == k) for i, x in enumerate(X[0])]) == before
            for k in range(3)
        ):
            return (
                "one of its inputs does not affect the output",
                "it needs a weight for each input",
            )
        return None

    def listing(self, kind: str) -> Fault:
        model = self.build(kind)
        listed, expected = self.parameters(model), self.weights(model)
        for path, part in [*self.held(model)]:
            if not isinstance(part, self.subject.engine) and hasattr(part, "parameters"):
                its_own = self.parameters(part)  # its mistakes are not this class's fault
                if not all(isinstance(p, self.subject.engine) for p in its_own):
                    return None
                for name, weight in self.weights(part).items():
                    if not any(weight is p for p in its_own):
                        expected.pop(f"{path}.{name}", None)
        if odd := [p for p in listed if not isinstance(p, self.subject.engine)]:
            return f"it lists a {type(odd[0]).__name__}", "it must return one flat list of Values"
        if missing := [
            path for path, weight in expected.items() if not any(weight is p for p in listed)
        ]:
            more = f" and {len(missing) - 1} more" * (len(missing) > 1)
            return (
                f"it leaves out {missing[0]}{more}",
                "what parameters() leaves out is never trained",
            )
        return None

    def separate_weights(self, kind: str) -> Fault:
        first: dict[int, str] = {}
        model = self.build(kind)
        for path, item in self.held(model):
            other = first.setdefault(id(item), path)
            if other != path and other.rpartition("[")[0] == path.rpartition("[")[0] != "":
                return (
                    f"{other} and {path} are one object",
                    "[Value(r)] * n repeats a single object: make each one in a loop",
                )
        if len({self.subject.data(w) for w in self.weights(model).values()}) <= 2 < len(first) - 2:
            return (
                "the weights all start from the same number",
                "neurons that start alike stay alike: draw each weight at random",
            )
        return None

    def zeroing(self, kind: str) -> Fault:
        model, subject = self.build(kind), self.subject
        if not hasattr(model, "zero_grad"):
            raise Absent
        weights = self.weights(model)
        self.assign(weights, 0.1, 0.4)
        before = [subject.data(w) for w in weights.values()]
        for weight in weights.values():
            subject.set_grad(weight, 1.0)
        model.zero_grad()
        if [subject.data(w) for w in weights.values()] != before:
            return "it changes the weights", "it wipes data; it must set each parameter's grad to 0"
        listed = (
            {id(p) for p in self.parameters(model)}
            if hasattr(model, "parameters")
            else set(map(id, weights.values()))
        )
        if stale := [path for path, w in weights.items() if id(w) in listed and subject.grad(w)]:
            return f"{stale[0]}.grad is still 1", "it must set each parameter's grad to 0"
        return None

    def output_range(self) -> Fault:
        model, outputs = self.build("mlp"), []
        weights = self.weights(model)
        for _ in range(24):
            self.assign(weights, -1, 1)
            outputs += self.numbers(model, X[0])
        if min(outputs) == 0:
            return (
                "the output is never below 0",
                "a ReLU on the last layer, which then cannot give -1 and may stop learning",
            )
        return None

    def training(self) -> Fault:
        model, subject = self.build("mlp"), self.subject
        weights, parameters = self.weights(model), self.parameters(model)
        for rate in 0.03, 0.3, 0.003:
            self.assign(weights, 0.2, 0.5)
            losses = []
            for x, target in [*zip(X, TARGETS, strict=True)] * 8:
                for weight in weights.values():
                    subject.set_grad(weight, 0.0)
                (out,) = self.outputs(model, x)
                subject.backward(out)
                miss = float(subject.data(out)) - target
                losses.append(miss * miss)
                step = rate * max(-1, min(1, 2 * miss))
                for p in parameters:
                    subject.set_data(p, subject.data(p) - step * subject.grad(p))
            if sum(losses[-4:]) < sum(losses[:4]) / 2:
                return None
        return (
            f"the loss went from {sum(losses[:4]):.3g} to {sum(losses[-4:]):.3g}",
            "the gradients do not reach the weights: "
            "a forward pass must compute with Values, never with their .data",
        )
