"""PyTorch as a second opinion on networks, losses and optimizers."""

import numpy as np
import pytest

from tinygrad_edu import MLP, Neuron, Value, losses, optim
from tinygrad_edu.interop import to_torch
from tinygrad_edu.layers import Dropout, Embedding, Sequential
from tinygrad_edu.nn import ACTIVATIONS
from tinygrad_edu.train import fit, predict

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
F = torch.nn.functional


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-12)


def in_our_order(network, part):
    linears = [layer for layer in network if isinstance(layer, torch.nn.Linear)]
    rows = [torch.column_stack([part(layer.weight), part(layer.bias)]) for layer in linears]
    return torch.cat([row.flatten() for row in rows]).tolist()


@pytest.mark.parametrize("scale", [1, 25])
@pytest.mark.parametrize("nonlin", ACTIVATIONS)
def test_same_outputs_and_gradients(nonlin, scale):
    model, x = MLP(3, [8, 1, 2], nonlin, nonlin, seed=0), [0.5 * scale, -1.0 * scale, 0.2]
    network = to_torch(model)
    ours, theirs = model(x), network(torch.tensor(x, dtype=torch.float64))
    sum(ours).backward()
    theirs.sum().backward()
    assert [z.data for z in ours] == close(theirs.tolist())
    assert [p.grad for p in model.parameters()] == close(in_our_order(network, lambda t: t.grad))


def test_a_custom_activation_is_refused():
    with pytest.raises(ValueError, match="custom"):
        to_torch(Neuron(1, abs))


@pytest.mark.parametrize(
    ("ours", "theirs", "output", "target"),
    [
        (losses.squared_error, lambda z, t: F.mse_loss(z, t, reduction="sum"), [1, 2], [0.5, 4.0]),
        (losses.absolute_error, lambda z, t: F.l1_loss(z, t, reduction="sum"), [1, 2], [0.5, 4.0]),
        (losses.logistic, lambda z, t: F.soft_margin_loss(z[0], t), [0.7], -1.0),
        (losses.hinge, lambda z, t: F.margin_ranking_loss(z[0], 0 * t, t, margin=1), [0.7], 1.0),
        (losses.exponential, lambda z, t: torch.exp(-t * z[0]), [0.7], -1.0),
        (losses.cross_entropy, lambda z, t: F.cross_entropy(z, t.long()), [1, -3, 2], 1),
    ],
)
def test_losses(ours, theirs, output, target):
    values = [*map(Value, output)]
    tensor = torch.tensor(output, dtype=torch.float64, requires_grad=True)
    a, b = ours(values, target), theirs(tensor, torch.tensor(target, dtype=torch.float64))
    a.backward()
    b.backward()
    assert [a.data, *(v.grad for v in values)] == close([b.item(), *tensor.grad.tolist()])


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, extra) for name in ("SGD", "Adagrad", "Adam") for extra in ({}, {"weight_decay": 0.1})]
    + [("SGD", {"lr": 0.1, "momentum": 0.9}), ("Adam", {"betas": (0.5, 0.7), "eps": 0.01})],
)
def test_optimizers(name, settings):
    X, y = np.random.default_rng(0).normal(size=(6, 2)), np.arange(6) % 3
    model = MLP(2, [4, 3], "tanh", seed=0)
    network = to_torch(model)
    ours = getattr(optim, name)(model.parameters(), **settings)
    theirs = getattr(torch.optim, name)(network.parameters(), **settings)
    fit(model, X, y, loss=losses.cross_entropy, optimizer=ours, epochs=20)
    for _ in range(20):
        theirs.zero_grad()
        F.cross_entropy(network(torch.tensor(X)), torch.tensor(y)).backward()
        theirs.step()
    assert [p.data for p in model.parameters()] == close(in_our_order(network, lambda t: t.data))


def test_an_embedding_and_dropout_carry_over():
    model = Sequential(Embedding(5, 2, seed=0), Dropout(0.3), MLP(6, [4, 2], seed=0))
    network, rows = to_torch(model), [[0, 4, 2], [1, 1, 3]]
    assert network[2].p == 0.3 and network[2].training
    assert to_torch(model.eval())(torch.tensor(rows)).detach().numpy() == close(
        predict(model, rows)
    )
