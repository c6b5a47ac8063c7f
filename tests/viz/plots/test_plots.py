import itertools
import time
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from tinygrad_edu import MLP, Neuron, Value, datasets
from tinygrad_edu.baselines import AdaBoost, GradientBoosting, KernelRidge
from tinygrad_edu.losses import squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import History
from tinygrad_edu.viz import plot_boundary, plot_fit, plot_gradients, plot_landscape, plot_loss
from tinygrad_edu.viz.plots import charts


@pytest.mark.parametrize(("labels", "edge"), [([-1, 1], 0.0), ([0, 1], 0.5)])
def test_the_boundary_lies_where_the_model_changes_its_answer(labels, edge):
    figure = plot_boundary(lambda x: x[0], [[-1, -1], [1, 1]], labels)
    line = figure.axes[0].collections[0].get_paths()[0].vertices
    assert line[:, 0] == pytest.approx(edge, abs=0.01)


def test_estimators_and_text_labels(tmp_path):
    X, y = datasets.moons()
    names = np.where(y > 0, "$_$", "_low")
    figure = plot_boundary(AdaBoost().fit(X, names), X, names, tmp_path / "b.png")
    assert len(figure.axes[0].get_legend().texts) == 2 and (tmp_path / "b.png").stat().st_size


@pytest.mark.parametrize("model", [KernelRidge(gamma=10, alpha=0.01), GradientBoosting(rounds=200)])
def test_a_fit_follows_the_curve(model):
    X, y = datasets.curve(noise=0)
    x, drawn = plot_fit(model.fit(X, y), X, y).axes[0].lines[0].get_data()
    assert np.abs(drawn - np.sin(np.pi * x))[np.abs(x) < 0.9].mean() < 0.08


def test_loss_curves():
    figure = plot_loss({"a": History([3, 2], [4, 3]), "b": History([100, 1])})
    assert [[*line.get_ydata()] for line in figure.axes[0].lines] == [[3, 2], [4, 3], [100, 1]]
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_wrong_number_of_columns():
    with pytest.raises(ValueError, match="needs 2 column"):
        plot_boundary(MLP(3, [1]), [[1, 2, 3]], [1])


@pytest.mark.parametrize(
    "model", [KNeighborsClassifier(), OutputCodeClassifier(SVC(), code_size=4, random_state=0)]
)
def test_an_estimator_with_no_decision_function_shows_every_class(model):
    X, y = load_iris(return_X_y=True)
    image = plot_boundary(model.fit(X[:, 2:], y), X[:, 2:], y).axes[0].images[0].get_array()
    assert len(np.unique(image[..., :3].reshape(-1, 3), axis=0)) == 3


@pytest.mark.filterwarnings("ignore:this will take")
def test_the_samples_follow_the_size_of_the_graph_and_not_the_clock(monkeypatch):
    def samples(ops):
        asked = []
        plot_fit(lambda x: asked.append(x) or sum([Value(x)] * ops), [-1, 1], [-1, 1])
        return len(asked)

    monkeypatch.setattr(charts, "WORK", 20_000)
    usual = samples(10), samples(100)
    monkeypatch.setattr(time, "perf_counter", itertools.count(0, 1000).__next__)
    assert (samples(10), samples(100)) == usual and usual[0] > 3 * usual[1]


def test_a_slow_model_is_asked_for_fewer_points_and_still_drawn_right():
    asked = []

    def slow(x):
        asked.append(x)
        return x[0] - 2 * x[1]

    line = (
        plot_boundary(slow, [[-1, -1], [1, 1]], [-1, 1])
        .axes[0]
        .collections[0]
        .get_paths()[0]
        .vertices
    )
    assert len(asked) < 4000 and line[:, 0] == pytest.approx(2 * line[:, 1], abs=0.01)


def test_one_input_with_three_classes_is_three_bands():
    x = np.linspace(-1, 1, 30)
    figure = plot_fit(lambda x: [-x, 0.3, x], x, np.digitize(x, [-0.3, 0.3]))
    assert len(np.unique(figure.axes[0].images[0].get_array()[0, :, :3], axis=0)) == 3


def test_a_regressions_points_are_coloured_by_their_height():
    X, y = datasets.moons(9)[0], np.arange(9.0)
    assert (plot_boundary(lambda x: x[0], X, y).axes[0].collections[0].get_array() == y).all()


@pytest.mark.parametrize("nonlin", ["relu", lambda z: z.relu()])
def test_the_health_of_each_layer(nonlin):
    model = MLP(1, [4, 1], nonlin, init=lambda _: 1)
    model.layers[0].neurons[0].b.data = -9.0  # dead; the other three are on for half of the rows
    outputs, gradients, flat = plot_gradients(model, [-2, 2], [0, 0], loss=squared_error).axes
    assert [bar.get_height() for bar in flat.patches] == [5 / 8, 0, 1 / 4, 0]
    assert [line.get_ydata()[0] for line in outputs.lines] == [0, 3]
    assert [line.get_ydata()[0] for line in gradients.lines] == [9, 12]
    assert not any(p.grad for p in model.parameters())


def test_a_landscape_shows_real_paths_and_leaves_the_model_alone():
    line, optimizers = (
        Neuron(1, False, init=0),
        {"slow": lambda p: SGD(p, 0.25), "fast": lambda p: SGD(p, 9)},
    )
    ax, _ = plot_landscape(line, [-1, 1], [-1, 3], loss=squared_error, optimizers=optimizers).axes
    assert ax.lines[0].get_xydata()[:3].tolist() == [[0, 0], [1, 0.5], [1.5, 0.75]]
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "slow",
        "fast, diverged",
        "start",
    ]
    assert [(p.data, p.grad) for p in line.parameters()] == [(0, 0)] * 2
    assert (
        "random"
        in plot_landscape(MLP(1, [2, 1]), [1], [1], loss=squared_error).axes[0].get_xlabel()
    )


def test_a_long_run_in_a_narrow_panel_stays_legible():
    ax = Figure(figsize=(3, 3)).subplots()
    plot_loss(History([2.0] * 1500, [3.0] * 1500), ax=ax)
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
    assert len({line.get_color() for line in ax.lines}) == 2


def test_a_landscapes_plane_holds_the_paths():
    """The third input is always 0, so its weight never moves, and nor does the bias."""
    X, y = [[1, 0, 0], [-1, 0, 0], [0, 0.5, 0], [0, -0.5, 0]], [2, -2, 1, -1]
    options = {"loss": squared_error, "optimizers": {"SGD": lambda p: SGD(p, 0.5)}}
    path = plot_landscape(Neuron(3, False, init=0), X, y, **options).axes[0].lines[0].get_xydata()
    steps = np.arange(51)
    true = np.column_stack([2 - 2 * 0.5**steps, 2 - 2 * 0.875**steps])
    assert np.hypot(*(path - path[0]).T) == pytest.approx(np.hypot(*true.T), abs=1e-9)
