"""The id of each check. Rubrics and gradebooks go by these, so they never change."""

from ..graph.rules import FUNCTIONS

OPERATORS = {
    "add": "+",
    "mul": "*",
    "pow": "**",
    "neg": "neg",
    "sub": "-",
    "div": "/",
    "abs": "abs",
}
WITH_NUMBERS = "add", "mul", "sub", "div", "pow"
NETWORK_CLASSES = {"neuron": "Neuron", "layer": "Layer", "mlp": "MLP"}
NETWORK_CHECKS = {
    "neuron.forward": "Neuron(x)",
    "neuron.parameters": "Neuron.parameters()",
    "layer.forward": "Layer(x)",
    "layer.parameters": "Layer.parameters()",
    "mlp.forward": "MLP(x)",
    "mlp.parameters": "MLP.parameters()",
    "network.weights": "separate weights",
    "network.zero_grad": "zero_grad()",
    "network.output": "the output's range",
    "network.training": "training",
}
MATRIX_CHECKS = {  # of the optional stage, each with its function
    "matrix.linear": "linear_backward",
    "matrix.activation": "tanh_backward",
    "matrix.cross_entropy": "cross_entropy_backward",
}
# Every check but those of that stage, and those of an assignment's own ops and functions.
# They stand in the order of mending.
IDS = [
    *("value.new", "backward.start", "backward.order"),
    *(f"op.{name}" for name in (*OPERATORS, "pow_value", *FUNCTIONS)),
    *(f"number.{name}" for name in WITH_NUMBERS),
    "random_graphs",
    *NETWORK_CHECKS,
    *("robust.depth", "robust.repeat", "robust.overflow"),
]
