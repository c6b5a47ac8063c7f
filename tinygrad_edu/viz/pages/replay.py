"""Watching training: `record` a real run of `fit`, then `watch` it on a page with a slider."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...graph.network import layers_of
from ...support.checks import check_count
from ...support.examples import examples_for
from ...support.files import PathLike
from ...support.tables import data_in, ignoring_flags
from ...train import DivergenceError, History, fit, predict, pure
from ...train.evaluator import ModelEvaluator, mean_loss
from ...train.guessing import loss_of_guessing
from ...train.step import loss_of
from ...train.tasks import Outputs
from ...train.trial import as_a_trial
from ...vectorize.purity import examine
from ..plots.fields import Field, scores
from ..style import counted, number, printable
from .frames import FOR_CANVAS, MAP, Camera, blow_up, insides, responses, shown, thinned
from .page import Page, build_page

WORK = 40_000  # that a model on the scalar engine gets for one picture
# Every run has its frames at the same epochs, which crowd toward the start, where most changes.
LADDER = 10, 12, 14, 16, 18, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90


@dataclass(frozen=True)
class Recording:
    name: str
    history: History = field(repr=False)
    pictures: dict[str, Any] = field(repr=False)
    warning: str = ""  # if it blew up or diverged


def record(
    model: Any, X: Any, y: Any, *, name: str = "", epochs: int | None = None, **options: Any
) -> Recording:
    """Train as `fit` does, and keep pictures on the way. X has 1 or 2 columns.

    A run that diverges is kept too, and has a `warning`.

    `name` labels it on the page, and `options` are those of `fit`.

    >>> X, y = moons(20)
    >>> len(record(MLP(2, [1]), X, y, loss=hinge, epochs=2).history.loss)
    2
    """
    for option, count in ("epochs", epochs), ("steps", options.get("steps")):
        if count is not None:
            check_count(option, count)
    X, y = (list(rows) if isinstance(rows, Iterator) else rows for rows in (X, y))
    region, parameters = Field.around(X, y, 1, 2), list(dict.fromkeys(model.parameters()))
    weights = {0: data_in(parameters)}
    users_callback, has_diverged = options.pop("callback", None), False

    def keep(epoch: int, history: History) -> Any:
        if has_frame(epoch + 1):
            weights[epoch + 1] = data_in(parameters)
        return users_callback and users_callback(epoch, history)

    try:
        history = fit(model, X, y, epochs=epochs, callback=keep, **options)
    except DivergenceError as error:
        history, has_diverged = error.history, True
    last = len(history.loss) + has_diverged
    weights[last] = data_in(parameters)  # with `patience`, the best ones, which the model keeps

    held_out = options.get("validation")
    validation = Field.around(*held_out, 1, 2) if held_out else None
    frame_region = region.holding(validation) if validation else region
    camera = Camera(model, frame_region, scores(model, region.grid(1, model)))
    scenery = camera.scenery(region, validation)
    evaluator = ModelEvaluator(model, options["loss"])
    task = Outputs("losses", loss_of(model, options["loss"]))
    parts = [examples_for(model, *data) for data in filter(None, [(X, y), held_out])]
    frames, losses = [], []

    def take_frames() -> None:
        for epoch, theta in weights.items():
            evaluator.move_to(theta)
            losses.append([mean_loss(evaluator, task, part) for part in parts])
            evaluator.hand_over()
            text = ", validation ".join(map(number, losses[-1]))
            if epoch == last and history.best_epoch is not None:
                text += ", at the best weights, which the model keeps"
            frames.append({"epoch": epoch, "loss": text, **frame(camera)})

    as_a_trial(take_frames, model, options["loss"])
    curves = [
        [first, *rest]
        for first, rest in zip(losses[0], [history.loss, history.val_loss], strict=False)
    ]
    guess = loss_of_guessing(options["loss"], region.y)
    every_loss = [*curves[0], *(found[0] for found in losses)]
    warning = blow_up(curves[0][0], every_loss, float(region.y.var()) if guess is None else guess)
    if has_diverged:
        warning = f"It diverged after {counted(len(history.loss), 'epoch')}."
    layers = layers_of(model)
    pictures = {
        **scenery,
        "frames": frames,
        "sizes": [region.X.shape[1], *map(len, layers)] if layers else [],
        "curves": [thinned(enumerate(curve)) for curve in curves],
        "warning": warning,
        "guess": guess,
    }
    return Recording(name, history, pictures, warning)


def has_frame(epoch: int) -> bool:
    scale = 10 ** max(0, len(str(epoch)) - 2)
    return epoch < 10 or (epoch % scale == 0 and epoch // scale in LADDER)


def frame(camera: Camera) -> dict[str, Any]:
    model, region, layers = camera.model, camera.region, layers_of(camera.model)

    def maps(x: Any) -> list[Any]:
        return shown(responses(layers, x))

    with ignoring_flags():
        try:
            pictures = camera.view(region.sample(model, camera.steps, WORK))
            if layers:
                function = partial(predict, maps if examine(model).reason else pure(maps))
                pictures |= insides(layers, region.sample(model, MAP, WORK, function))
            return pictures
        except OverflowError:
            return {}


def watch(runs: Recording | Iterable[Recording], path: PathLike | None = None) -> Page:
    """A page that replays one run, or several side by side.

    `runs` come from `record`, and `path` ends in .html.

    >>> X, y = moons(20)
    >>> page = watch(record(MLP(2, [1]), X, y, loss=hinge, epochs=2), "training.html")
    """
    runs = (
        [runs] if isinstance(runs, Recording) else list(runs) if isinstance(runs, Iterable) else []
    )
    if not runs or not all(isinstance(run, Recording) for run in runs):
        raise TypeError("expected what record(model, X, y, ...) returns, or a list of those")
    names = [printable(run.name) or f"Run {i}" for i, run in enumerate(runs, 1)]
    ends = {run.pictures["frames"][-1]["epoch"] for run in runs}
    epochs = {frame["epoch"] for run in runs for frame in run.pictures["frames"]}
    data = {
        "runs": [{"name": name, **run.pictures} for name, run in zip(names, runs, strict=True)],
        "epochs": sorted({*filter(has_frame, epochs), max(ends)}),
        **FOR_CANVAS,
    }

    def still() -> bytes:
        from ..plots.charts import picture, plot_loss  # matplotlib is slow to import

        return picture(
            plot_loss({n: run.history for n, run in zip(names, runs, strict=True)}), "png"
        )

    return build_page("replay", "Training, epoch by epoch", path, data, 720, still, ["canvas"])
