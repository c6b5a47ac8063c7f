"""`fit` beside its peers: 2,000 steps of SGD with momentum on cross-entropy, in float64."""

import itertools
import warnings
from functools import partial

import jax
import jax.numpy as jnp
import micrograd.nn
import numpy as np
import torch
from sklearn.neural_network import MLPClassifier

from tinygrad_edu import MLP
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit

from .timing import duration, race, seconds, table

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(1)
STEPS, BATCHES, RATE, MOMENTUM = 2000, 20, 0.01, 0.9
EPOCHS = STEPS // BATCHES
NETWORKS = [([2, 16, 16, 3], 100), ([64, 32, 10], 32), ([784, 128, 10], 64)]
NETWORKS += [([13, 50, 20, 7, 4], 17), ([200, 64, 64, 5], 256)]  # never used for tuning


def batches(X, y):
    rng = np.random.default_rng(0)
    for _ in range(EPOCHS):
        for rows in rng.permutation(len(X)).reshape(BATCHES, -1):
            yield X[rows], y[rows]


def first_weights(sizes):
    rng = np.random.default_rng(0)
    pairs = itertools.pairwise(sizes)
    return [p for n, m in pairs for p in (rng.normal(0, (2 / n) ** 0.5, (n, m)), np.zeros(m))]


def ours(sizes, X, y):
    model = MLP(sizes[0], sizes[1:], seed=0)
    first = [p.data for p in model.parameters()]
    parameters = model.parameters()

    def run():
        for p, data in zip(parameters, first, strict=True):
            p.data = data
        optimizer = SGD(parameters, RATE, MOMENTUM)
        options = {"epochs": EPOCHS, "batch_size": len(X) // BATCHES, "progress": False}
        fit(model, X, y, loss=cross_entropy, optimizer=optimizer, **options)

    return run


def pytorch(sizes, X, y):
    pairs = itertools.pairwise(sizes)
    layers = [part for n, m in pairs for part in (torch.nn.Linear(n, m), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers[:-1]).double()
    optimizer = torch.optim.SGD(model.parameters(), RATE, MOMENTUM)
    for x, labels in batches(X, y):
        optimizer.zero_grad()
        logits = model(torch.from_numpy(x))
        torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels)).backward()
        optimizer.step()


def scikit_learn(sizes, X, y):
    warnings.simplefilter("ignore")  # it warns that 2,000 steps did not converge
    MLPClassifier(
        sizes[1:-1],
        solver="sgd",
        alpha=0,
        batch_size=len(X) // BATCHES,
        learning_rate_init=RATE,
        momentum=MOMENTUM,
        nesterovs_momentum=False,
        max_iter=EPOCHS,
        n_iter_no_change=EPOCHS,
    ).fit(X, y)


def jax_step():
    def loss(weights, x, labels):
        for W, b in zip(weights[:-2:2], weights[1:-2:2], strict=True):
            x = jax.nn.relu(x @ W + b)
        log_p = jax.nn.log_softmax(x @ weights[-2] + weights[-1])
        return -jnp.take_along_axis(log_p, labels[:, None], axis=1).mean()

    def step(weights, velocity, x, labels):
        value, grads = jax.value_and_grad(loss)(weights, x, labels)
        velocity = [MOMENTUM * v + g for v, g in zip(velocity, grads, strict=True)]
        return [w - RATE * v for w, v in zip(weights, velocity, strict=True)], velocity, value

    return jax.jit(step)


def with_jax(sizes, X, y, step=None):
    step = step or jax_step()
    weights = first_weights(sizes)
    velocity = [np.zeros_like(w) for w in weights]
    for x, labels in batches(X, y):
        weights, velocity, _ = step(weights, velocity, x, labels)
    jax.block_until_ready(weights)


def jax_epoch():
    step = jax_step()

    def one(carry, batch):
        *carry, value = step(*carry, *batch)
        return carry, value

    return jax.jit(lambda carry, X, y, rows: jax.lax.scan(one, carry, (X[rows], y[rows]))[0])


def with_scan(sizes, X, y, epoch):
    weights, rng = first_weights(sizes), np.random.default_rng(0)
    carry, X, y = [weights, [np.zeros_like(w) for w in weights]], jnp.array(X), jnp.array(y)
    for _ in range(EPOCHS):
        carry = epoch(carry, X, y, rng.permutation(len(X)).reshape(BATCHES, -1))
    jax.block_until_ready(carry)


def numpy_by_hand(sizes, X, y):
    weights = first_weights(sizes)
    velocity = [np.zeros_like(w) for w in weights]
    everyone = np.arange(len(X) // BATCHES)
    for x, labels in batches(X, y):
        z = [x]
        for i in range(0, len(weights) - 2, 2):
            z.append(np.maximum(z[-1] @ weights[i] + weights[i + 1], 0))
        logits = z[-1] @ weights[-2] + weights[-1]
        g = np.exp(logits - logits.max(axis=1, keepdims=True))
        g /= g.sum(axis=1, keepdims=True)
        np.log(g[everyone, labels]).sum()  # the others report the loss too
        g[everyone, labels] -= 1
        g /= len(x)
        for i in range(len(weights) - 2, -1, -2):
            grads = z[i // 2].T @ g, g.sum(axis=0)
            if i:
                g = (g @ weights[i].T) * (z[i // 2] > 0)
            for j, grad in enumerate(grads, i):
                velocity[j] *= MOMENTUM
                velocity[j] += grad
                weights[j] -= RATE * velocity[j]


def micrograd_step(sizes, X):
    """One example's forward and backward pass, times the batch. It has no cross-entropy."""
    model = micrograd.nn.MLP(sizes[0], sizes[1:])
    try:
        one = seconds(lambda: sum(z**2 for z in model(X[0].tolist())).backward())
    except RecursionError:
        return None
    return one * (len(X) // BATCHES)


def main():
    rows = []
    for sizes, batch in NETWORKS:
        rng = np.random.default_rng(1)
        X = rng.normal(size=(batch * BATCHES, sizes[0]))
        y = (X @ rng.normal(size=(sizes[0], sizes[-1]))).argmax(axis=1)
        y[: sizes[-1]] = range(sizes[-1])
        compiled, scanned = jax_step(), jax_epoch()
        with_scan(sizes, X, y, scanned)
        with_jax(sizes, X, y, compiled)
        jobs = {
            "`fit`": ours(sizes, X, y),
            "PyTorch": partial(pytorch, sizes, X, y),
            "scikit-learn": partial(scikit_learn, sizes, X, y),
            "JAX with compile": partial(with_jax, sizes, X, y),
            "JAX warm": partial(with_jax, sizes, X, y, compiled),
            "JAX warm, `lax.scan`": partial(with_scan, sizes, X, y, scanned),
            "NumPy by hand": partial(numpy_by_hand, sizes, X, y),
        }
        times = {name: time / STEPS for name, time in race(jobs, 3, collect=False).items()}
        mine = times.pop("`fit`")
        cells = [f"{time * 1e6:.0f} ({time / mine:.2f}×)" for time in times.values()]
        slowest = micrograd_step(sizes, X)
        name = f"{'-'.join(map(str, sizes))}, {batch}"
        rows.append([name, f"{mine * 1e6:.0f}", *cells, duration(slowest) if slowest else "fails"])
    table("µs for a training step", ["Network, batch", *jobs, "micrograd"], rows)


if __name__ == "__main__":
    main()
