"""The question on a small network: both passes neuron by neuron, and one update."""

import html
import random
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any

from ... import losses
from ...engine import Value, topological_order
from ...graph.network import check_untied, name_of_activation, stages_of
from ...graph.neurons import find_calls
from ...nn import Neuron
from ...optim import SGD
from ..style import number, printable
from .network_picture import Cell, network_svg
from .numbers import Numbers, advice_for, check_given, easy_numbers

MOST_LAYERS, MOST_NEURONS, MOST_PARAMETERS = 4, 4, 32
ON_ONE_PAGE = 17  # parameters; more would squeeze the picture
WEIGHTS, BIASES, INPUTS = [-2, -1, -0.5, 0.5, 1, 2], [-1, -0.5, 0.5, 1, 2], [-2, -1, 1, 2, 3]
TARGETS = {"sigmoid": [0, 1], "tanh": [-1, 1], "linear": [-2, -1, 1, 2, 3, 4, 5]}
FORMULAS = {
    "squared_error": "(h − y)², summed over the outputs",
    "absolute_error": "|h − y|, summed over the outputs",
    "hinge": "max(0, 1 − y·h)",
    "logistic": "log(1 + exp(−y·h))",
    "exponential": "exp(−y·h)",
    "cross_entropy": "−log p[y], where p is the softmax of the outputs, which count from 0",
}


def check_size(sizes: Sequence[int]) -> None:
    count = sum((nin + 1) * nout for nin, nout in pairwise(sizes))
    if len(sizes) - 1 > MOST_LAYERS or max(sizes) > MOST_NEURONS or count > MOST_PARAMETERS:
        raise ValueError(
            f"a sheet holds {MOST_LAYERS} layers, {MOST_NEURONS} inputs or neurons in each, and "
            f"{MOST_PARAMETERS} parameters; this network is {'-'.join(map(str, sizes))}, "
            f"with {count:,}"
        )


class NetworkQuestion:
    """Neurons are A, B, C and so on. The weight from x1 into A is wA1, and A's bias is bA."""

    def __init__(self, model: Any, loss: Callable[[Any, Any], Value], lr: float) -> None:
        stages = stages_of(model)
        if not stages or not all(isinstance(stage, list) for stage in stages):
            raise ValueError("a sheet shows a Neuron, a Layer, an MLP or a Sequential of Layers")
        check_size([len(stages[0][0].w), *map(len, stages)])  # type: ignore[index,arg-type]
        check_untied(model)
        self.model, self.loss, self.lr = deepcopy(model), loss, lr
        self.layers: list[list[Neuron]] = stages_of(self.model)  # type: ignore[assignment]
        letters = iter("ABCDEFGHIJKMNOPQ")  # L is the loss
        self.names = [[f"x{j + 1}" for j in range(len(self.layers[0][0].w))]]
        self.names += [[next(letters) for _ in layer] for layer in self.layers]
        self.parameters: dict[str, Value] = {}
        for layer, sources, names in zip(self.layers, self.names, self.names[1:], strict=False):
            for neuron, name in zip(layer, names, strict=True):
                for w, source in zip(neuron.w, sources, strict=True):
                    self.parameters[f"w{name}{source.removeprefix('x')}"] = w
                self.parameters[f"b{name}"] = neuron.b

    def target_choices(self) -> dict[str, Sequence[float]]:
        """What suits the loss, and the range of the last activation."""
        outputs = self.layers[-1]
        if self.loss is losses.cross_entropy:
            return {"y": range(len(outputs))}
        if self.loss in (losses.hinge, losses.logistic, losses.exponential):
            return {"y": [-1, 1]}
        names = [f"y{name}" for name in self.names[-1]] if outputs[1:] else ["y"]
        ends = [TARGETS.get(name_of_activation(neuron), [1, 2, 3, 4]) for neuron in outputs]
        return dict(zip(names, ends, strict=True))

    def graph(self, numbers: Numbers) -> Value:
        for name, p in self.parameters.items():
            p.data, p.grad = float(numbers[name]), 0.0
        y = [numbers[name] for name in self.target_choices()]
        root = self.loss(self.model([numbers[x] for x in self.names[0]]), y if y[1:] else y[0])
        root.backward()
        return root

    def overshoots(self, numbers: Numbers) -> bool:
        """Whether the update fails to lower the loss, which would puzzle a student who checks."""
        before = self.graph(numbers).data
        SGD(self.parameters.values(), self.lr).step()
        return self.graph(numbers | {x: p.data for x, p in self.parameters.items()}).data >= before

    def pages(
        self, given: Mapping[str, float], chooses_weights: bool, count: int, rng: random.Random
    ) -> list[tuple[str, str]]:
        choices: dict[str, Sequence[float]] = dict.fromkeys(self.names[0], INPUTS)
        choices |= self.target_choices()
        for name, p in self.parameters.items():
            choices[name] = (WEIGHTS if name[0] == "w" else BIASES) if chooses_weights else [p.data]
        check_given(given, choices)
        choices |= {name: [x] for name, x in given.items()}
        versions = easy_numbers(self.graph, choices, count, rng, self.overshoots)
        return [(self.page(x, False), self.page(x, True)) for x in versions]

    def page(self, numbers: Numbers, is_key: bool) -> str:
        def answer(x: float) -> str:
            return number(x) if is_key else ""

        root = self.graph(numbers)
        calls = find_calls(topological_order(root), self.model).values()
        call_of = {id(call.place.neuron): call for call in calls}
        columns = [[Cell(f"{x} = {number(numbers[x])}") for x in self.names[0]]]
        for layer, names in zip(self.layers, self.names[1:], strict=True):
            columns.append([])
            for neuron, name in zip(layer, names, strict=True):
                if not (call := call_of.get(id(neuron))):
                    raise ValueError(f"the loss does not depend on the neuron {name}")
                found = {"z": call.z.data, "h": call.output.data, "δ": call.z.grad}
                title = f"{name}: {printable(name_of_activation(neuron), 12)}"
                blanks = {key: answer(x) for key, x in found.items()}
                weights = [number(w.data) for w in neuron.w]
                columns[-1].append(Cell(title, blanks, weights, number(neuron.b.data)))
        columns.append([Cell("loss", {"L": answer(root.data)})])
        name = getattr(self.loss, "__name__", "loss")
        formula = FORMULAS[name] if self.loss is getattr(losses, name, None) else f"{name}(h, y)"
        if len(self.layers[-1]) == 1:
            formula = formula.removesuffix(", summed over the outputs")
        targets = ", ".join(f"{y} = {number(numbers[y])}" for y in self.target_choices())
        task = (
            "<p>Each neuron computes z = Σ weight × input + bias, and then h = activation(z)."
            f"{advice_for(root)}</p><ol><li>Go forward, and fill in each z and h, and the loss L."
            "<li>Go backward, and fill in each δ = ∂L/∂z."
            "<li>Fill in each gradient, and each parameter after one step of gradient descent at "
            f"the rate {number(self.lr)}.</ol>"
        )
        return (
            f'<p class="formula">L = {html.escape(formula)}, with {targets}</p>'
            f"{'' if is_key else task}"
            f'<div class="graph">{network_svg(columns)}</div>{self.tables(answer)}'
        )

    def tables(self, answer: Callable[[float], str]) -> str:
        before = {name: p.data for name, p in self.parameters.items()}
        SGD(self.parameters.values(), self.lr).step()
        rows = [
            f"<tr><th>{name[0]}<sub>{name[1:]}</sub><td>{number(before[name])}"
            f'<td class="blank">{answer(p.grad)}<td class="blank">{answer(p.data)}'
            for name, p in self.parameters.items()
        ]
        height = -(-len(rows) // (3 if 12 < len(rows) <= ON_ONE_PAGE else 2))
        head = "<tr><th><th>now<th>gradient<th>new"
        parts = ("".join(rows[i : i + height]) for i in range(0, len(rows), height))
        kind = "parameters own-page" if len(rows) > ON_ONE_PAGE else "parameters"
        legend = "w<sub>A1</sub> is the weight into A from x1, and b<sub>A</sub> is A's bias."
        tables = "".join(f"<table>{head}{part}</table>" for part in parts)
        return f'<div class="{kind}"><p>{legend}</p><div class="weights">{tables}</div></div>'
