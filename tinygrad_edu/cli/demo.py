"""`tinygrad-edu demo`: a neuron's graph, its backward pass, and a network trained on moons."""

import html
import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import MLP, Value, datasets
from ..losses import logistic
from ..optim import SGD, Adam
from ..train import predict
from ..viz import draw, step_through
from ..viz.diagrams.detail import MAX_NODES, build_scene
from ..viz.diagrams.render import inline_svg
from ..viz.diagrams.source import View, scene_dot
from ..viz.pages.page import build_page
from ..viz.pages.replay import record, watch
from ..viz.plots.charts import plot_boundary, plot_loss
from .browser import show

FILES = "neuron.svg", "network.svg", "loss.png", "boundary.png", "steps.html", "training.html"


# The page shows the bodies of these two.


def one_neuron() -> Value:
    x0, x1 = Value(1.5, label="x0"), Value(-2.0, label="x1")
    w0, w1 = Value(0.8, label="w0"), Value(0.5, label="w1")
    b = Value(0.3, label="b")
    y = (w0 * x0 + w1 * x1 + b).tanh()
    loss = (y - 1) ** 2
    loss.backward()
    return loss


def two_runs() -> Any:
    X, y = datasets.moons(200, noise=0.15)
    runs = []
    for kind, lr in (SGD, 0.1), (Adam, 0.01):
        model = MLP(2, [8, 8, 1], "tanh", seed=1)
        name, optimizer = kind.__name__, kind(model.parameters(), lr)
        runs.append(record(model, X, y, name=name, loss=logistic, optimizer=optimizer, epochs=160))
    return runs, model, X, y


def shown(function: Callable[[], Any], imports: str, last_line: str) -> str:
    body = textwrap.dedent("".join(inspect.getsourcelines(function)[0][1:-1]))
    return html.escape(f"{imports}\n\n{body}{last_line}")


def write_demo(out: str, open_browser: bool) -> None:
    folder = Path(out).expanduser()
    neuron = one_neuron()
    scene = build_scene(neuron, None, "auto", MAX_NODES, replay=False)
    runs, model, X, y = two_runs()
    plot_loss({run.name: run.history for run in runs}, folder / "loss.png")
    plot_boundary(model, X, y, folder / "boundary.png")
    draw(model, folder / "network.svg")
    first = "from tinygrad_edu import Value\nfrom tinygrad_edu.viz import draw, step_through"
    second = (
        "from tinygrad_edu import MLP, datasets\nfrom tinygrad_edu.losses import logistic\n"
        "from tinygrad_edu.optim import SGD, Adam\nfrom tinygrad_edu.viz import record, watch"
    )
    parts: Any = {
        "graph": draw(neuron, folder / "neuron.svg")._repr_svg_(),
        "tall_graph": inline_svg(scene_dot(scene, MAX_NODES, View(direction="TB"))),
        "graph_code": shown(one_neuron, first, 'draw(loss, "neuron.svg")'),
        "stepper": step_through(neuron, folder / "steps.html").frame(),
        "replay": watch(runs, folder / "training.html").frame(),
        "replay_code": shown(two_runs, second, 'watch(runs, "training.html")'),
    }
    build_page("index", "tinygrad_edu", index := folder / "index.html", **parts)

    held_X, held_y = datasets.moons(1000, noise=0.15, seed=1)
    accuracy = (predict(model, held_X) * held_y > 0).mean()
    print(f"Trained a 2-8-8-1 network on moons: {accuracy:.1%} right on new points. Wrote:")
    print(*(f"  {folder / name}" for name in FILES), sep="\n")
    print(f"Start with {index.resolve()}")
    print("Then train one live, with `make lab` or `tinygrad-edu lab`.")
    print("If your shell does not find that command, run `source .venv/bin/activate` first.")
    if open_browser:
        show(index.resolve().as_uri())
