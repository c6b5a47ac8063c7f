"""A layer's two passes as matrix equations. Every number in them is read from the scalar graph."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...engine import Value
from ...graph.gradients import along_edges, backpropagate, local_derivatives
from ...graph.network import name_of_activation
from ...graph.neurons import Call
from ...graph.rules import halves
from ...nn import Neuron
from ..style import printable
from .equations import Equation, Matrix
from .scene import Grads

MOST_TERMS = 4  # examples whose shares of a gradient are written out one by one
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass
class LayerInGraph:
    """All uses of one layer. Neuron i reads input j in use k, which is usually example k."""

    neurons: list[Neuron]
    calls: Sequence[Call]
    grads: Grads
    edge_counts: Callable[[], Counter[Value]]  # how many edges leave each node of the graph
    noun: str  # "example" or "use"
    grid: list[list[Call | None]] = field(init=False)  # None where the output ignores a neuron

    def __post_init__(self) -> None:
        self.count = 1 + max(call.use for call in self.calls)
        self.grid = [[None] * self.count for _ in self.neurons]
        row_of = {id(neuron): i for i, neuron in enumerate(self.neurons)}
        for call in self.calls:
            self.grid[row_of[id(call.place.neuron)]][call.use] = call
        self.one_for_each_use = [
            call for _, call in sorted({call.use: call for call in self.calls}.items())
        ]
        self.sizes = {"i": len(self.neurons), "j": len(self.neurons[0].w), "k": self.count}

    def matrix(self, name: str, axes: str, numbers: Sequence[float | None]) -> Matrix:
        return Matrix(name, axes, self.sizes, numbers)

    def per_call(self, name: str, read: Callable[[Call], float], absent: float | None) -> Matrix:
        numbers = [read(call) if call else absent for row in self.grid for call in row]
        return self.matrix(name, "ik", numbers)

    # A dot keeps each factor as the other's local derivative. Those are the numbers that it used,
    # even if an optimizer has since moved the weights.

    @cached_property
    def W(self) -> Matrix:
        numbers: list[float] = []
        for neuron, row in zip(self.neurons, self.grid, strict=True):
            call = next(filter(None, row), None)
            numbers += halves(call.dot.local_grads)[1] if call else [w.data for w in neuron.w]
        return self.matrix("W", "ij", numbers)

    @cached_property
    def x(self) -> Matrix:
        columns = [halves(call.dot.local_grads)[0] for call in self.one_for_each_use]
        return self.matrix("x", "jk", [x for row in zip(*columns, strict=True) for x in row])

    @cached_property
    def z(self) -> Matrix:
        return self.per_call("z", lambda call: call.z.data, None)

    @cached_property
    def delta(self) -> Matrix:
        return self.per_call("δ", lambda call: self.grads[call.z], 0.0)

    @property
    def sigma(self) -> str:
        names = dict.fromkeys(printable(name_of_activation(neuron)) for neuron in self.neurons)
        return "σ changes nothing here" if [*names] == ["linear"] else f"σ is {' or '.join(names)}"

    def forward(self) -> list[Equation]:
        b = self.matrix("b", "i", [neuron.b.data for neuron in self.neurons])
        h = self.per_call("h", lambda call: call.output.data, None)
        text = "Each row of W is one neuron's weights."
        if self.count > 1:
            text += f" Each column of x is one {self.noun}, and b is added to each."
        return [
            Equation("z = W·x + b", text, self.z, [[self.W, self.x], [b]], "weights bias"),
            Equation("h = σ(z)", f"{self.sigma}.", h, [[self.z]], "activation", function="σ"),
        ]

    def backward(self) -> list[Equation]:
        upstream = self.per_call("upstream", lambda call: self.grads[call.output], 0.0)
        slope = self.per_call("σ′(z)", slope_of_activation, None)
        text = f"δ is ∂L/∂z, upstream is ∂L/∂h, and ⊙ multiplies entry by entry. {self.sigma}."
        delta = Equation(
            "δ = upstream ⊙ σ′(z)", text, self.delta, [[upstream, slope]], "activation", sign="⊙"
        )
        return [delta, self.by_weights(), self.by_biases(), self.by_inputs()]

    def by_weights(self) -> Equation:
        nodes = [w for neuron in self.neurons for w in neuron.w]
        text = "A weight's gradient is its neuron's δ times the input that it multiplies."
        result = self.gradient("∂L/∂W", "ij", nodes)
        equation = Equation("∂L/∂W = δ·xᵀ", text, result, [[self.delta, self.x.T]], "weights")
        equation = self.as_a_sum(equation, "δₖ·xₖᵀ", self.sent_to_weights)
        return self.with_other_paths(equation, nodes, self.sent_to_weights)

    def by_biases(self) -> Equation:
        nodes = [neuron.b for neuron in self.neurons]
        text = "A bias is added to z, so its local derivative is 1."
        result = self.gradient("∂L/∂b", "i", nodes)
        equation = Equation("∂L/∂b = δ", text, result, [[self.delta]], "bias")
        equation = self.as_a_sum(equation, "δₖ", self.sent_to_biases)
        return self.with_other_paths(equation, nodes, self.sent_to_biases)

    def by_inputs(self) -> Equation:
        columns = [halves(call.dot.inputs)[1] for call in self.one_for_each_use]
        nodes = [x for row in zip(*columns, strict=True) for x in row]
        text = "An input collects a share from each neuron. It is upstream for what came before."
        result = self.gradient("∂L/∂x", "jk", nodes)
        equation = Equation("∂L/∂x = Wᵀδ", text, result, [[self.W.T, self.delta]], "weights")
        return self.with_other_paths(equation, nodes, self.sent_to_inputs)

    def gradient(self, name: str, axes: str, nodes: list[Value]) -> Matrix:
        return self.matrix(name, axes, [self.grads.get(node, 0.0) for node in nodes])

    # What the engine's chain rule sends along the scalar edges. Each gives a list for each term
    # of a sum, with a number for each entry of the gradient.

    def sent_by_dot(self, call: Call | None) -> tuple[list[float], list[float]]:
        if call is None:
            return halves([0.0] * 2 * self.sizes["j"])
        return halves(along_edges(self.grads[call.dot], call.dot.local_grads))

    def sent_to_weights(self) -> list[list[float]]:
        uses = zip(*self.grid, strict=True)
        return [[x for call in calls for x in self.sent_by_dot(call)[0]] for calls in uses]

    def sent_to_biases(self) -> list[list[float]]:
        uses = zip(*self.grid, strict=True)
        return [[self.grads[call.z] if call else 0.0 for call in calls] for calls in uses]

    def sent_to_inputs(self) -> list[list[float]]:
        by_neuron = [[self.sent_by_dot(call)[1] for call in row] for row in self.grid]
        return [[x for row in zip(*uses, strict=True) for x in row] for uses in by_neuron]

    def as_a_sum(
        self, equation: Equation, term: str, sent: Callable[[], list[list[float]]]
    ) -> Equation:
        """A parameter is shared by all examples, so its gradient has a term for each."""
        if self.count == 1:
            return equation
        formula = f"{equation.result.name} = Σₖ {term}"
        text = f"{equation.text} That is summed over the {self.count:,} {self.noun}s k."
        shares = [
            self.matrix(term.replace("ₖ", str(k).translate(SUBSCRIPTS)), equation.result.axes, x)
            for k, x in enumerate(sent() if self.count <= MOST_TERMS else ())
        ]
        return replace(equation, formula=formula, text=text, shares=shares)

    def with_other_paths(
        self, equation: Equation, nodes: list[Value], sent: Callable[[], list[list[float]]]
    ) -> Equation:
        """The formula is this layer's share. A skip connection or a penalty adds to it."""
        own = Counter(x for call in self.calls for x in (*call.dot.inputs, call.place.neuron.b))
        counts, places = self.edge_counts(), Counter(nodes)
        is_shared = [counts[node] > own[node] or places[node] > 1 for node in nodes]
        if not any(is_shared):
            return equation
        rest = [
            self.grads.get(node, 0.0) - sum(terms) if shared else 0.0
            for node, shared, *terms in zip(nodes, is_shared, *sent(), strict=True)
        ]
        if not any(x or math.isnan(x) for x in rest):
            return equation
        other = self.matrix("other paths", equation.result.axes, rest)
        return replace(
            equation,
            formula=f"{equation.formula} + other paths",
            text=f"{equation.text} These numbers are also read elsewhere, which adds to it.",
            terms=[*equation.terms, [other]],
            shares=[*equation.shares, other] if equation.shares else [],
        )


def slope_of_activation(call: Call) -> float:
    """σ′(z): the chain rule through the nodes between z and the neuron's output."""
    if call.z is call.output:
        return 1.0
    if len(call.nodes) == 3 and call.output.inputs.count(call.z) == 1:
        return float(local_derivatives(call.output)[call.output.inputs.index(call.z)])
    return float(backpropagate(call.nodes[2:], local_derivatives)[call.z])
