"""The scalar engine beside micrograd and the lean baseline, with garbage collection counted."""

import random
import tracemalloc
from functools import partial

import micrograd.engine
import micrograd.nn
import numpy as np
from sklearn.datasets import make_moons

import tinygrad_edu

from . import lean
from .timing import duration, race, table

ENGINES = {
    "ours": (tinygrad_edu.Value, partial(tinygrad_edu.MLP, init="uniform")),
    "micrograd": (micrograd.engine.Value, micrograd.nn.MLP),
    "lean": (lean.Value, lean.MLP),
}


def published_expression(Value):
    """The function in micrograd's README, forward and backward."""
    a, b = Value(-4.0), Value(2.0)
    c = a + b
    c = c + (c + 1)
    c = c + (1 + c + -a)
    d = a * b + b**3
    d = d + (d * 2 + (b + a).relu())
    d = d + (3 * d + (b - a).relu())
    f = (c - d) ** 2
    g = f / 2.0 + 10.0 / f
    g.backward()
    return g, a, b


def large_graph(Value):
    """70,000 nodes, op by op, and shallow enough for the engines that recurse."""
    w = [Value(0.01 * i) for i in range(100)]
    x = [Value(1 - 0.02 * i) for i in range(100)]
    out = sum(sum(a * b for a, b in zip(w, x, strict=True)) ** 2 for _ in range(345))
    out.backward()
    return out


def published_moons(Value, MLP, steps):
    """The first steps of micrograd's moons demo. Returns each one's loss and accuracy."""
    np.random.seed(1337)
    random.seed(1337)
    X, y = make_moons(100, noise=0.1)
    y = 2 * y - 1
    model = MLP(2, [16, 16, 1])
    record = []
    for k in range(steps):
        margins = [t * model([Value(a), Value(b)]) for (a, b), t in zip(X, y, strict=True)]
        parameters = model.parameters()
        loss = sum((1 - m).relu() for m in margins) * 0.01 + 1e-4 * sum(p * p for p in parameters)
        for p in parameters:
            p.grad = 0.0
        loss.backward()
        for p in parameters:
            p.data -= (1 - 0.9 * k / 100) * p.grad
        record.append((loss.data, sum(m.data > 0 for m in margins) / 100))
    return record


def bytes_per_node(Value):
    tracemalloc.start()
    graph = large_graph(Value)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del graph
    return size / len(tinygrad_edu.topological_order(large_graph(tinygrad_edu.Value)))


def repeated(job, times):
    def run():
        for _ in range(times):
            job()

    return run


def row(name, costs, show):
    peers = [f"{show(costs[p])} ({costs[p] / costs['ours']:.2f}×)" for p in ("micrograd", "lean")]
    return [name, show(costs["ours"]), *peers]


def main():
    rows = []
    for name, times, make in [
        ("README expression", 2000, lambda V, _: repeated(partial(published_expression, V), 2000)),
        ("70,000 nodes, op by op", 3, lambda V, _: repeated(partial(large_graph, V), 3)),
        ("moons step through `MLP`", 10, lambda V, MLP: partial(published_moons, V, MLP, 10)),
    ]:
        jobs = {engine: make(*parts) for engine, parts in ENGINES.items()}
        rows.append(row(name, {key: t / times for key, t in race(jobs).items()}, duration))
    memory = {engine: bytes_per_node(Value) for engine, (Value, _) in ENGINES.items()}
    rows.append(row("memory for each node", memory, "{:.0f} B".format))
    table("Scalar engine, forward and backward", ["Work", "ours", "micrograd", "lean"], rows)


if __name__ == "__main__":
    main()
