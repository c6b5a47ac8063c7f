"""A lecture's loop: many steps of SGD with a decaying rate, on default threads, idle and busy."""

import subprocess
import sys
from contextlib import contextmanager, nullcontext
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch
from torch import nn

from demos._transformer import Transformer, word_loss
from tinygrad_edu import Layer
from tinygrad_edu.layers import Embedding, Sequential
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import batched, fit, predict

from .timing import duration, race, seconds, table

jax.config.update("jax_enable_x64", True)
rng = np.random.default_rng(0)
STEPS, ROWS = 10_000, 32_000
# Letters, context, width, hidden neurons and batch. Only the first was used for tuning.
SIZES = [(27, 3, 10, 200, 32), (40, 4, 6, 80, 20), (27, 8, 24, 300, 64)]


def rate(step):
    return 0.1 * 0.9998**step


def network(letters, context, width, hidden, _):
    layers = Layer(context * width, hidden, "tanh"), Layer(hidden, letters, False)
    return Sequential(Embedding(letters, width), *layers)


def with_fit(sizes, X, y):
    model = network(*sizes)
    options = {"optimizer": SGD(model.parameters()), "batch_size": sizes[-1], "progress": False}
    return partial(fit, model, X, y, loss=cross_entropy, steps=STEPS, schedule=rate, **options)


def with_torch(sizes, X, y):
    letters, context, width, hidden, batch = sizes
    layers = nn.Linear(context * width, hidden), nn.Tanh(), nn.Linear(hidden, letters)
    model = nn.Sequential(nn.Embedding(letters, width), nn.Flatten(), *layers).double()
    optimizer, X, y = torch.optim.SGD(model.parameters(), 0.1), torch.tensor(X), torch.tensor(y)

    def run():
        losses = []
        for step in range(STEPS // 10):
            rows = torch.randint(len(X), (batch,))
            optimizer.param_groups[0]["lr"] = rate(step)
            optimizer.zero_grad()
            (loss := nn.functional.cross_entropy(model(X[rows]), y[rows])).backward()
            optimizer.step()
            losses.append(loss.item())

    return run


def with_scan(sizes, X, y):
    letters, context, width, hidden, batch = sizes
    shapes = (letters, width), (context * width, hidden), (hidden,), (hidden, letters), (letters,)
    weights, X, y = [rng.normal(0, 0.1, shape) for shape in shapes], jnp.array(X), jnp.array(y)

    def loss(weights, rows):
        table, W1, b1, W2, b2 = weights
        logits = jnp.tanh(table[X[rows]].reshape(batch, -1) @ W1 + b1) @ W2 + b2
        return -jax.nn.log_softmax(logits)[jnp.arange(batch), y[rows]].mean()

    def step(weights, given):
        value, grads = jax.value_and_grad(loss)(weights, given[0])
        return [w - given[1] * g for w, g in zip(weights, grads, strict=True)], value

    scan = jax.jit(partial(jax.lax.scan, step))

    def run():
        given = rng.integers(len(X), size=(STEPS, batch)), rate(np.arange(STEPS))
        jax.block_until_ready(scan(weights, given))

    run()  # to compile it
    return run


def with_batched(sizes, X, y):
    model = network(*sizes)
    objective, parameters = batched(model, cross_entropy), model.parameters()
    objective(X[:1], y[:1])

    def run():
        for step in range(STEPS // 100):
            rows, lr = rng.integers(len(X), size=sizes[-1]), rate(step)
            model.zero_grad()
            objective(X[rows], y[rows]).backward()
            for p in parameters:
                p.data -= lr * p.grad

    return run


@contextmanager
def busy():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def steps():
    rows = []
    for sizes in SIZES:
        letters, context, width, hidden, batch = sizes
        X, y = rng.integers(letters, size=(ROWS, context)), rng.integers(letters, size=ROWS)
        makers = {
            with_fit: STEPS,
            with_torch: STEPS // 10,
            with_scan: STEPS,
            with_batched: STEPS // 100,
        }
        jobs = {make: make(sizes, X, y) for make in makers}
        name = f"{context}×{width}-{hidden}-{letters}, {batch}{'' if sizes is SIZES[0] else ' *'}"
        for machine, other in ("idle", nullcontext), ("busy", busy):
            with other():
                times = race(jobs, 3, collect=False)
            mine, *peers, own_loop = (times[make] / count for make, count in makers.items())
            cells = [f"{duration(peer)} ({peer / mine:.2f}×)" for peer in peers]
            rows.append([name, machine, duration(mine), *cells, duration(own_loop)])
    header = ["Network, batch", "Machine", "`fit`", "PyTorch", "JAX, `lax.scan`", "`batched`"]
    table("A step with a decaying rate", header, rows)


def tracing():
    rows = []
    for length, width in (32, 32), (20, 24):
        words = rng.integers(27, size=(8, length))
        first = partial(predict, Transformer(27, length, width), words)
        train = partial(fit, Transformer(27, length, width), words, words, loss=word_loss, epochs=1)
        times = [seconds(job) for job in (first, first, train)]
        rows.append([f"{length} letters, width {width}", *map(duration, times)])
    table("Tracing the demo's transformer", ["Size", "First `predict`", "Later", "`fit`"], rows)


if __name__ == "__main__":
    steps()
    tracing()
