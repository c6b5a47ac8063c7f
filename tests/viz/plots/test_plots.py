import time

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from tinygrad_edu import MLP, datasets
from tinygrad_edu.baselines import AdaBoost, GradientBoosting, KernelRidge
from tinygrad_edu.train import History
from tinygrad_edu.viz import plot_boundary, plot_fit, plot_loss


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


def test_a_slow_model_is_asked_for_fewer_points_and_still_drawn_right():
    asked = []

    def slow(x):
        asked.append(time.sleep(0.01))
        return x[0] - 2 * x[1]

    line = (
        plot_boundary(slow, [[-1, -1], [1, 1]], [-1, 1])
        .axes[0]
        .collections[0]
        .get_paths()[0]
        .vertices
    )
    assert len(asked) < 200 and line[:, 0] == pytest.approx(2 * line[:, 1], abs=0.01)
