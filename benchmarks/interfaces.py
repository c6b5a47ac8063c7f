"""Every other interface, at a usual size and at ten times that."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from tests.homework.mistakes import CORPUS, MISTAKES
from tinygrad_edu import MLP, Value, datasets
from tinygrad_edu.baselines import GradientBoosting, KernelPerceptron
from tinygrad_edu.check import gradcheck_model
from tinygrad_edu.checkpoint import load, save
from tinygrad_edu.functional import grad
from tinygrad_edu.losses import cross_entropy, logistic
from tinygrad_edu.optim import Adam
from tinygrad_edu.train import diagnose, fit, predict
from tinygrad_edu.viz import (
    draw,
    explain,
    plot_boundary,
    plot_gradients,
    plot_landscape,
    record,
    step_through,
    watch,
    worksheet,
)

from .timing import duration, race, table


def graph(nodes):
    x = Value(0.5)
    return sum((x * Value(k)).tanh() for k in range(nodes // 4))


def network_loss(inputs):
    model = MLP(inputs, [128, 10], seed=0)
    return partial(draw, cross_entropy(model([0.1] * inputs), 3), model=model)


def small_network_loss(examples):
    model = MLP(3, [4, 4, 1], "tanh", seed=0)
    return partial(step_through, sum(model([k, 1, -1]) ** 2 for k in range(examples)), model=model)


def classes(inputs):
    X = np.random.default_rng(0).random((1800, inputs))
    return X, X[:, :10].argmax(axis=1)


def matrices(inputs):
    model, (X, y) = MLP(inputs, [32, 10], seed=0), classes(inputs)
    loss = sum(map(cross_entropy, map(model, X[:8]), y[:8], strict=True))
    return partial(step_through, loss, model=model, detail="layers")


def round_trip(model, path):
    save(model, path)
    load(path)


def jobs_in(folder):
    """For each interface: what its size counts, the usual size, and the job for a size."""
    moons, net = datasets.moons, partial(MLP, 2, [16, 16, 1], seed=0)
    quiet = {"loss": logistic, "progress": False}
    return {
        "`predict`, 2-16-16-1": ("rows", 1000, lambda n: partial(predict, net(), moons(n)[0])),
        "`predict`, n-128-10, 1,000 rows": (
            "inputs",
            78,
            lambda n: partial(predict, MLP(n, [128, 10]), np.ones((1000, n))),
        ),
        "`fit`, scalar engine, 1 epoch": (
            "rows",
            100,
            lambda n: partial(fit, net(), *moons(n), epochs=1, engine="scalar", **quiet),
        ),
        "`diagnose`, n-100-10, 1,800 rows": (
            "inputs",
            64,
            lambda n: partial(diagnose, MLP(n, [100, 10], seed=0), *classes(n), loss=cross_entropy),
        ),
        "`step_through`, n-32-10 as matrices": ("inputs", 64, matrices),
        "`Adam.step`": ("parameters", 1000, lambda n: Adam([Value(1) for _ in range(n)]).step),
        "`grad(grad(f))`": (
            "terms",
            100,
            lambda n: partial(grad(grad(lambda x: sum((k * x).sin() for k in range(n)))), 1),
        ),
        "`gradcheck_model`, 4 rows": (
            "neurons",
            8,
            lambda n: partial(gradcheck_model, MLP(2, [n, 1], seed=0), *moons(4), logistic),
        ),
        "`draw` to SVG": ("nodes", 48, lambda n: partial(draw, graph(n), folder / "g.svg")),
        "`draw`, n-128-10 by layers": (
            "inputs",
            784,
            lambda n: partial(network_loss(n), folder / "g.svg"),
        ),
        "`step_through`": ("nodes", 48, lambda n: partial(step_through, graph(n))),
        "`step_through`, 3-4-4-1": ("examples", 4, small_network_loss),
        "`explain`": ("nodes", 48, lambda n: partial(explain, graph(n))),
        "`plot_boundary` to PNG": (
            "rows",
            200,
            lambda n: partial(plot_boundary, net(), *moons(n), folder / "b.png"),
        ),
        "`plot_gradients`, n-32-32-1": (
            "inputs",
            20,
            lambda n: partial(
                plot_gradients, MLP(n, [32, 32, 1]), np.eye(200, n), [1] * 200, loss=logistic
            ),
        ),
        "`plot_landscape`, 2-16-16-1": (
            "rows",
            200,
            lambda n: partial(
                plot_landscape, net(), *moons(n), loss=logistic, optimizers={"Adam": Adam}
            ),
        ),
        "`worksheet`": (
            "versions",
            3,
            lambda n: partial(worksheet, "(w*x + b - y)**2", versions=n),
        ),
        "`record` and `watch`": (
            "epochs",
            100,
            lambda n: lambda: watch(record(net(), *moons(), epochs=n, **quiet)),
        ),
        "`save` and `load`, n-128-10": (
            "inputs",
            78,
            lambda n: partial(round_trip, MLP(n, [128, 10]), folder / "m.json"),
        ),
        "`GradientBoosting.fit`": (
            "rows",
            500,
            lambda n: partial(GradientBoosting(logistic).fit, *moons(n, 0.3)),
        ),
        "`KernelPerceptron.fit`": (
            "rows",
            500,
            lambda n: partial(KernelPerceptron().fit, *moons(n, 0.3)),
        ),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for name, (unit, size, make) in jobs_in(Path(folder)).items():
            times = race({n: make(n) for n in (size, 10 * size)}, 3, collect=False)
            rows.append([name, f"{size:,} {unit}", *map(duration, times.values())])
        table("Interfaces", ["Work", "Usual size", "Time", "At ten times that"], rows)

        Path(folder, "class").mkdir()
        for i, mistake in zip(range(100), cycle(MISTAKES)):
            Path(folder, "class", f"{i}.py").write_text(mistake.planted_in(CORPUS[mistake.style]))
        ours = "-m", "tinygrad_edu"
        commands = {
            "Python alone": ["-c", "pass"],
            "`import tinygrad_edu`": ["-c", "import tinygrad_edu"],
            "`tinygrad-edu step`": [*ours, "step", "x*x", "x=2"],
            "`tinygrad-edu graph`": [*ours, "graph", "x*x", "x=2", "-o", f"{folder}/g.svg"],
            "`tinygrad-edu check`": [*ours, "check"],
            "`tinygrad-edu grade`, 100 files": [
                *ours,
                "grade",
                f"{folder}/class",
                "-o",
                f"{folder}/g.csv",
            ],
            "`tinygrad-edu demo`": [*ours, "demo", "--out", folder],
        }
        jobs = {
            name: partial(
                subprocess.check_output, [sys.executable, *words], stderr=subprocess.DEVNULL
            )
            for name, words in commands.items()
        }
        times = race(jobs, 3, collect=False)
        table("Whole processes", ["Command", "Time"], [[n, duration(t)] for n, t in times.items()])


if __name__ == "__main__":
    main()
