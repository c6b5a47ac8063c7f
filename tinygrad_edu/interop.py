"""The way on to PyTorch."""

from __future__ import annotations

from typing import Any

from .graph.network import builtin_activation, check_untied, layers_of


def to_torch(model: Any) -> Any:
    """A float64 `torch.nn.Sequential` with a copy of the weights of an MLP, Layer or Neuron."""
    layers = layers_of(model)
    if not layers:
        raise ValueError(f"expected an MLP, a Layer or a Neuron, got {type(model).__name__}")
    check_untied(model, layers)
    try:
        import torch
    except ImportError:
        raise ImportError("to_torch needs PyTorch: pip install torch") from None

    activations = {
        "relu": torch.nn.ReLU,
        "leaky_relu": torch.nn.LeakyReLU,
        "tanh": torch.nn.Tanh,
        "sigmoid": torch.nn.Sigmoid,
        # Past its threshold PyTorch returns x itself. At the default of 20 that is 2e-9 off.
        "softplus": lambda: torch.nn.Softplus(threshold=40),
    }
    parts = []
    for depth, neurons in enumerate(layers):
        nonlin, *others = set(map(builtin_activation, neurons))
        if others:
            raise ValueError(f"layer {depth} mixes activations, which a Sequential cannot")
        sizes = len(neurons[0].w), len(neurons)
        linear = torch.nn.utils.skip_init(torch.nn.Linear, *sizes, dtype=torch.float64)
        weights = [[w.data for w in neuron.w] for neuron in neurons]
        linear.weight.data = torch.tensor(weights, dtype=torch.float64)
        linear.bias.data = torch.tensor([n.b.data for n in neurons], dtype=torch.float64)
        parts += [linear] if nonlin == "linear" else [linear, activations[nonlin]()]
    return torch.nn.Sequential(*parts)
