"""What the lab's and the replay's pictures claim."""

import numpy as np
import pytest

from tinygrad_edu import MLP, Neuron, Value, datasets, losses
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import predict
from tinygrad_edu.train.guessing import loss_of_guessing
from tinygrad_edu.viz import record
from tinygrad_edu.viz.pages.boundary import boundary_segments


def test_the_boundary_lies_where_two_scores_are_equal_however_small_they_are():
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(0, 1, 30)] * 2))
    lead = 1e-9 * (y - 0.4 * x - 0.21)
    across, up = boundary_segments(np.column_stack([lead, -lead])).reshape(-1, 2).T
    assert up == pytest.approx(0.4 * across + 0.21) and (across.min(), across.max()) == (0, 1)
    assert len(boundary_segments(np.zeros((900, 3)))) == 0


@pytest.mark.parametrize("name", sorted(set(losses.__all__) - {"cross_entropy"}))
def test_guessing_is_the_best_constant(name):
    loss, y = getattr(losses, name), [1, 1, 1, -1]
    best = min(np.mean([loss(Value(c), t).data for t in y]) for c in np.linspace(-2, 2, 401))
    assert loss_of_guessing(loss, np.array(y)) == pytest.approx(best, abs=1e-4)


def test_the_last_frame_is_the_model_that_patience_keeps_and_no_point_is_outside():
    (X, y), model = datasets.curve(20), MLP(1, [4, 1], "tanh", seed=0)
    held_out = 3 * X, -4 * y
    options = {"loss": losses.squared_error, "validation": held_out, "patience": 5}
    pictures = record(model, X, y, epochs=200, **options).pictures
    (low, high), (bottom, top) = pictures["ranges"]
    assert low < 3 * X.min() and 3 * X.max() < high and bottom < -4 * y.max() < -4 * y.min() < top
    last = pictures["frames"][-1]
    assert last["output"] == pytest.approx(predict(model, np.linspace(low, high, 160)), abs=1e-6)


def test_a_tiny_loss_that_grows_has_not_blown_up():
    (line := Neuron(1, False, init=0)).w[0].data = 1.001
    options = {"loss": losses.squared_error, "optimizer": SGD(line.parameters(), 1.5), "epochs": 4}
    run = record(line, [-1, 1], [-1, 1], **options)
    assert run.history.loss[-1] > 10 * run.history.loss[0] and not run.warning
