"""The way on to PyTorch."""

from typing import Any

from .graph.network import builtin_activation, check_untied, stages_of
from .layers import Dropout, Embedding
from .nn import Neuron

__all__ = ["to_torch"]


def to_torch(model: Any) -> Any:
    """A float64 `torch.nn.Sequential` with a copy of the weights of one of our networks.

    >>> network = to_torch(MLP(2, [4, 1]))
    >>> len(network)
    3
    """
    stages = stages_of(model)
    if not stages:
        raise ValueError(
            "expected an MLP, a Layer, a Neuron, an Embedding, a Dropout or a Sequential of them, "
            f"got {model!r:.80}"
        )
    check_untied(model)
    try:
        import torch
    except ImportError:
        raise ImportError("to_torch needs PyTorch: pip install torch") from None

    def tensor(rows: Any) -> Any:
        return torch.tensor([[p.data for p in row] for row in rows], dtype=torch.float64)

    def dense(neurons: list[Neuron]) -> list[Any]:
        nonlin, *others = set(map(builtin_activation, neurons))
        if others:
            raise ValueError("a layer mixes activations, which a torch layer cannot")
        sizes = len(neurons[0].w), len(neurons)
        linear = torch.nn.utils.skip_init(torch.nn.Linear, *sizes, dtype=torch.float64)
        linear.weight.data = tensor(neuron.w for neuron in neurons)
        linear.bias.data = tensor([[neuron.b for neuron in neurons]])[0]
        return [linear] if nonlin == "linear" else [linear, activations[nonlin]()]

    activations = {
        "relu": torch.nn.ReLU,
        "leaky_relu": torch.nn.LeakyReLU,
        "tanh": torch.nn.Tanh,
        "sigmoid": torch.nn.Sigmoid,
        # Past its threshold PyTorch returns x itself. At the default of 20 that is 2e-9 off.
        "softplus": lambda: torch.nn.Softplus(threshold=40),
    }
    parts = []
    for stage in stages:
        if isinstance(stage, Embedding):
            table = torch.nn.Embedding.from_pretrained(tensor(stage.rows), freeze=False)
            parts += [table, torch.nn.Flatten()]
        elif isinstance(stage, Dropout):
            parts.append(torch.nn.Dropout(stage.p).train(stage.training))
        else:
            parts += dense(stage)
    return torch.nn.Sequential(*parts)
