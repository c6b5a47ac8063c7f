"""What a course goes on to after the MLP, beside the same models in PyTorch."""

from functools import partial
from unittest import mock

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from demos import _transformer
from demos._cnn import CNN
from demos._transformer import Transformer, word_loss
from tinygrad_edu import MLP, Layer
from tinygrad_edu.layers import Dropout, Embedding, Sequential
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import batched, fit, pure

from . import lean
from .timing import duration, race, seconds, table

torch.set_num_threads(1)
torch.set_default_dtype(torch.float64)
rng = np.random.default_rng(0)
STEPS, BATCHES = 2000, 50  # in a run, and in an epoch


class TorchTransformer(nn.Module):
    def __init__(self, letters, longest, width=16, heads=4):
        super().__init__()
        self.letters, self.places = nn.Embedding(letters, width), nn.Embedding(longest, width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.read, self.heads = nn.Linear(width, letters), heads

    def forward(self, words):
        x = self.letters(words) + self.places.weight[: words.shape[1]]
        norm = partial(F.rms_norm, normalized_shape=x.shape[-1:], eps=1e-5)
        q, k, v = self.qkv(norm(x)).view(*words.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        found = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(found.transpose(1, 2).flatten(2))
        return self.read(x + self.down(self.up(norm(x)).relu())).flatten(0, 1)


def embedding_mlp(letters, context, width, hidden):
    def ours():
        layers = Layer(context * width, hidden, "tanh"), Layer(hidden, letters, False)
        return Sequential(Embedding(letters, width), *layers)

    def theirs():
        layers = nn.Linear(context * width, hidden), nn.Tanh(), nn.Linear(hidden, letters)
        return nn.Sequential(nn.Embedding(letters, width), nn.Flatten(), *layers)

    return (
        ours,
        theirs,
        cross_entropy,
        lambda n: (rng.integers(letters, size=(n, context)), rng.integers(letters, size=n)),
    )


def dropout_mlp(inputs, hidden):
    def ours():
        return Sequential(Layer(inputs, hidden), Dropout(0.2), Layer(hidden, 10, False))

    def theirs():
        return nn.Sequential(
            nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(0.2), nn.Linear(hidden, 10)
        )

    return (
        ours,
        theirs,
        cross_entropy,
        lambda n: (rng.random((n, inputs)), rng.integers(10, size=n)),
    )


def transformer(length, width, heads):
    sizes = 27, length, width, heads
    makers = partial(Transformer, *sizes), partial(TorchTransformer, *sizes)
    return *makers, word_loss, lambda n: rng.integers(27, size=(2, n, length))


def cnn(filters, side):
    def theirs():
        convolution = nn.Unflatten(1, (1, side)), nn.Conv2d(1, filters, 3), nn.ReLU()
        read = nn.Linear(filters * ((side - 2) // 2) ** 2, 10)
        return nn.Sequential(*convolution, nn.MaxPool2d(2), nn.Flatten(), read)

    return (
        partial(CNN, filters, side),
        theirs,
        cross_entropy,
        lambda n: (rng.random((n, side, side)), rng.integers(10, size=n)),
    )


# Each with its batch size. A * marks those never used for tuning.
MODELS = [
    ("embedding MLP, 3×10-100-27", embedding_mlp(27, 3, 10, 100), 32),
    ("embedding MLP, 5×6-40-60 *", embedding_mlp(60, 5, 6, 40), 50),
    ("dropout, 64-32-10", dropout_mlp(64, 32), 32),
    ("dropout, 30-90-10 *", dropout_mlp(30, 90), 20),
    ("transformer, 8 letters, width 16", transformer(8, 16, 4), 1),
    ("transformer, 8 letters, width 16", transformer(8, 16, 4), 32),
    ("transformer, 16 letters, width 16", transformer(16, 16, 4), 1),
    ("transformer, 16 letters, width 16", transformer(16, 16, 4), 32),
    ("transformer, 11 letters, width 24 *", transformer(11, 24, 3), 8),
    ("CNN, 16 filters, 8×8", cnn(16, 8), 1),
    ("CNN, 16 filters, 8×8", cnn(16, 8), 32),
    ("CNN, 6 filters, 12×12 *", cnn(6, 12), 20),
]


def with_fit(model, loss, X, y, batch, steps, **options):
    options |= {"epochs": steps * batch // len(X), "batch_size": batch, "progress": False}
    history = fit(model, X, y, loss=loss, optimizer=SGD(model.parameters(), 0.01, 0.9), **options)
    assert (history.engine, history.redone) == ("vectorized", 0)


def with_torch(model, X, y, batch, steps):
    optimizer, X, y = torch.optim.SGD(model.parameters(), 0.01, 0.9), *map(torch.tensor, (X, y))
    for _ in range(steps // BATCHES):
        for rows in torch.randperm(len(X)).view(BATCHES, batch):
            optimizer.zero_grad()
            F.cross_entropy(model(X[rows]), y[rows].flatten()).backward()
            optimizer.step()


def models():
    rows = []
    for name, (ours, theirs, loss, data), batch in MODELS:
        work = *data(batch * BATCHES), batch, STEPS
        jobs = {0: partial(with_fit, ours(), loss, *work), 1: partial(with_torch, theirs(), *work)}
        mine, peer = (time / STEPS for time in race(jobs, 3, collect=False).values())
        rows.append([name, batch, duration(mine), duration(peer), f"{peer / mine:.2f}×"])
    table(
        "A step, over 2,000 with tracing included",
        ["Model", "Batch", "`fit`", "PyTorch", "Ratio"],
        rows,
    )


def own_loop(sizes, batch, steps, is_batched):
    model = MLP(sizes[0], sizes[1:], seed=0)
    X, y = rng.random((batch * BATCHES, sizes[0])), rng.integers(sizes[-1], size=batch * BATCHES)

    def by_hand(X, y):
        return sum(cross_entropy(model(x), t) for x, t in zip(X, y, strict=True)) / len(X)

    objective = batched(model, cross_entropy) if is_batched else by_hand
    for _ in range(steps):
        rows = rng.integers(len(X), size=batch)
        model.zero_grad()
        objective(X[rows], y[rows]).backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad


def loops():
    rows = []
    for name, sizes, batch in ("64-32-10", [64, 32, 10], 32), ("20-50-30-4 *", [20, 50, 30, 4], 40):
        jobs = {n: partial(own_loop, sizes, batch, n, n > 20) for n in (400, 20)}
        mine, scalar = (time / n for n, time in race(jobs, 3).items())
        rows.append([name, batch, duration(mine), duration(scalar), f"{scalar / mine:.1f}×"])
    table(
        "A step of a loop of one's own", ["Network", "Batch", "`batched`", "Scalars", "Ratio"], rows
    )


def callbacks():
    X, y = rng.random((32 * BATCHES, 64)), rng.integers(10, size=32 * BATCHES)
    marked = pure(type("Marked", (MLP,), {}))
    rows = []
    for name, kind, loss in [
        ("`MLP`, `cross_entropy`", MLP, cross_entropy),
        ("`MLP`, a marked lambda", MLP, pure(lambda out, y: 2 * cross_entropy(out, y))),
        ("a marked class", marked, cross_entropy),
    ]:
        job = partial(with_fit, kind(64, [32, 10]), loss, X, y, 32, 5000)
        options = {}, {"schedule": lambda _: 0.01}, {"callback": lambda *_: None}
        times = race({i: partial(job, **x) for i, x in enumerate(options)}, 3, False)
        rows.append([name, *(duration(time / 5000) for time in times.values())])
    table(
        "A step of 64-32-10, 50 to an epoch",
        ["Code", "Plain", "With a schedule", "With a callback"],
        rows,
    )


def on_lean(words):
    """The transformer's own class, with the lean baseline's Values and layers in place of ours."""
    parts = {
        "dot": lean.dot,
        "softmax": lean.softmax,
        "Layer": lean.Layer,
        "Embedding": lean.Embedding,
    }
    with mock.patch.multiple(_transformer, **parts):
        model = Transformer(27, 17)
        parameters = [p for part in vars(model).values() for p in getattr(part, "weights", ())]
        for word in words:
            pairs = zip(model(word[:-1]), word[1:], strict=True)
            loss = sum(-lean.softmax(logits)[target].log() for logits, target in pairs)
            (loss / (len(word) - 1)).backward()
            for p in parameters:
                p.data, p.grad = p.data - 0.01 * p.grad, 0.0


def on_ours(words):
    model = Transformer(27, 17)
    options = {"optimizer": SGD(model.parameters(), 0.01), "epochs": 1, "batch_size": 1}
    fit(model, [w[:-1] for w in words], [w[1:] for w in words], loss=word_loss, **options)


def ragged():
    words = [[0, *rng.integers(1, 27, size=3 + i % 14).tolist(), 0] for i in range(1000)]
    mine, peer = seconds(partial(on_ours, words)), seconds(partial(on_lean, words[:56])) * 1000 / 56
    row = [duration(mine), duration(peer), f"{peer / mine:.1f}×"]
    table("1,000 steps on words of 3 to 16 letters", ["`fit`", "lean", "Ratio"], [row])


def main():
    for part in models, loops, callbacks, ragged:
        part()


if __name__ == "__main__":
    main()
