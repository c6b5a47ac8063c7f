"""`tinygrad-edu demo`: a neuron's graph, its backward pass, and a network trained on moons."""

from __future__ import annotations

import os
import sys
import webbrowser
from pathlib import Path

from .. import MLP, Value, datasets
from ..losses import logistic
from ..optim import SGD, Adam
from ..train import predict
from ..viz import draw, step_through
from ..viz.pages.page import build_page
from ..viz.pages.replay import record, watch
from ..viz.plots.charts import plot_boundary, plot_loss


def one_neuron() -> Value:
    x1, x2 = Value(1.5, label="x1"), Value(-2.0, label="x2")
    w1, w2, b = Value(0.8, label="w1"), Value(0.5, label="w2"), Value(0.3, label="b")
    w1.role = w2.role = b.role = "parameter"
    y = (w1 * x1 + w2 * x2 + b).tanh()
    loss = (y - 1) ** 2
    y.label, loss.label = "y", "loss"
    loss.backward()
    return loss


def write_demo(out: str, open_browser: bool) -> None:
    folder = Path(out).expanduser()
    neuron = one_neuron()
    graph = draw(neuron, folder / "neuron.svg")
    stepper = step_through(neuron, folder / "steps.html")

    X, y = datasets.moons(200, noise=0.15)
    plain, model = (MLP(2, [8, 8, 1], nonlin="tanh", seed=1) for _ in range(2))
    runs = [
        record(net, X, y, name=name, loss=logistic, optimizer=optimizer, epochs=150, progress=False)
        for name, net, optimizer in [
            ("SGD", plain, SGD(plain.parameters(), lr=0.1)),
            ("Adam", model, Adam(model.parameters(), lr=0.01)),
        ]
    ]
    replay = watch(runs, folder / "training.html")
    plot_loss({run.name: run.history for run in runs}, folder / "loss.png")
    plot_boundary(model, X, y, folder / "boundary.png")
    draw(model, folder / "network.svg")
    index = folder / "index.html"
    frames = {"stepper": stepper._repr_html_(), "replay": replay._repr_html_()}
    build_page("index", "tinygrad_edu", index, None, 0, graph=graph._repr_svg_(), **frames)

    held_X, held_y = datasets.moons(1000, noise=0.15, seed=1)
    accuracy = (predict(model, held_X) * held_y > 0).mean()
    print(f"Trained a 2-8-8-1 network on moons: {accuracy:.1%} right on new points. Wrote:")
    for name in (
        "neuron.svg",
        "network.svg",
        "loss.png",
        "boundary.png",
        "steps.html",
        "training.html",
    ):
        print(f"  {folder / name}")
    print(f"Start with {index.resolve()}")
    # With no display, webbrowser would start a text browser and take over the terminal.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if open_browser and has_display:
        webbrowser.open(index.resolve().as_uri())
