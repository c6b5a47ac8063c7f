"""“Copy as Python”: a run as calls of `fit`, with each change that the user made on the way."""

import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from ..graph.names import parameter_names
from .problem import LabData
from .run import Run
from .settings import FEATURES, OPTIMIZERS, TOYS, Settings


def script(run: Run) -> str:
    settings = run.stages[0].settings
    paragraphs = [data(run.problem, settings), model(run, settings), training(run), report(run)]
    body = "\n\n".join("\n".join(lines) for lines in paragraphs)
    optimizers = sorted(
        {kind.__name__ for kind, _ in OPTIMIZERS.values() if f"{kind.__name__}(" in body}
    )
    imports = [
        "import numpy as np\n",
        f"from tinygrad_edu import {'MLP, datasets' if settings.data in TOYS else 'MLP'}",
        f"from tinygrad_edu.losses import {settings.loss}",
        f"from tinygrad_edu.optim import {', '.join(optimizers)}",
        "from tinygrad_edu.train import fit, predict",
    ]
    if run.dropouts:
        imports.insert(2, "from tinygrad_edu.layers import Dropout, Sequential")
    return "\n".join(imports) + f"\n\n{body}\n"


def data(problem: LabData, settings: Settings) -> Iterator[str]:
    if toy := TOYS.get(settings.data):
        options = keywords(noise=settings.noise, seed=settings.seed, **toy.options)
        yield f"points, labels = datasets.{toy.function}({settings.size}, {options})"
    else:
        for name, numbers in ("points", problem.points), ("labels", problem.labels):
            cells = [str(row).replace(" ", "") + "," for row in numbers.tolist()]
            lines = textwrap.wrap(" ".join(cells), 92, break_on_hyphens=False)
            yield "\n    ".join([f"{name} = np.array([", *lines]) + "\n])"
    for name, scale in ("points", problem.point_scale), ("labels", problem.label_scale):
        if scale:
            yield f"{name} = ({name} - {scale[0]}) / {scale[1]}"
    yield "x, y = points.T" if problem.points.shape[1] == 2 else "x = points[:, 0]"
    yield f"X = np.column_stack([{', '.join(FEATURES[name].code for name in problem.features)}])"
    yield f"order = np.random.default_rng({settings.seed}).permutation(len(X))"
    yield f"held_out, train = order[:{len(problem.held)}], order[{len(problem.held)}:]"


def model(run: Run, settings: Settings) -> Iterator[str]:
    sizes = f"{len(run.problem.features)}, {[*settings.layers, run.problem.outputs]}"
    name = "network" if run.dropouts else "model"
    yield f'{name} = MLP({sizes}, "{settings.activation}", seed={settings.seed})'
    if run.dropouts:
        yield "model = Sequential("
        for i in range(len(run.dropouts)):
            yield f"    network.layers[{i}], Dropout({settings.dropout}, seed={i}),"
        yield f"    network.layers[{len(run.dropouts)}],\n)"
    if settings.scale != 1:
        yield f"for p in model.parameters():\n    p.data *= {settings.scale}"


def training(run: Run) -> Iterator[str]:
    paths = list(parameter_names(run.network).values())
    ends = [stage.epoch for stage in run.stages[1:]] + [run.epoch]
    pending: dict[str, Any] = {}  # assignments before the next `fit`; only the last of each counts
    before = None
    for stage, end in zip(run.stages, ends, strict=True):
        now = stage.settings
        if before is None or now.optimizer != before.optimizer or "optimizer" in pending:
            kind, options = OPTIMIZERS[now.optimizer]
            decay = {"weight_decay": now.decay} if now.decay else {}
            pending = {x: value for x, value in pending.items() if not x.startswith("optimizer")}
            arguments = keywords(lr=now.rate, **options, **decay)
            pending["optimizer"] = f"{kind.__name__}(model.parameters(), {arguments})"
        else:
            pending |= {"optimizer.lr": now.rate} if now.rate != before.rate else {}
            pending |= {"optimizer.weight_decay": now.decay} if now.decay != before.decay else {}
        for i, number in stage.edits.items():
            pending[f"{'network' if run.dropouts else 'model'}.{paths[i]}.data"] = number
        before, is_last = now, stage is run.stages[-1]
        if end > stage.epoch or is_last:
            yield from (f"{target} = {value}" for target, value in pending.items())
            pending = {}
        if end > stage.epoch or (is_last and not run.epoch):
            arguments = keywords(
                epochs=end - stage.epoch, batch_size=now.batch or None, seed=stage.seed
            )
            yield (
                "fit(model, X[train], labels[train], "
                f"loss={now.loss}, optimizer=optimizer,\n    {arguments})"
            )


def report(run: Run) -> Iterator[str]:
    loss = run.stages[0].settings.loss
    if sys.platform == "emscripten":
        yield "# The lab ran in a browser, which rounds the last digit in its own way."
        yield "# A long run with a jumpy loss, as Adam's can be, magnifies that."
    yield f"losses = np.array([{loss}(*pair).data for pair in zip(predict(model, X), labels)])"
    for rows, found in zip(["train", "held_out"], run.losses, strict=False):
        yield f'print("{rows}", losses[{rows}].mean())  # the lab had {found:.10g}'


def keywords(**options: Any) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items()).replace("'", '"')
