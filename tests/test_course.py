"""The course's identities and bounds about networks, on random data."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from demos._networks import count_pieces, interpolating_network, tent_network
from tinygrad_edu import MLP
from tinygrad_edu.losses import squared_error
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit, predict

seeds, widths = st.integers(0, 10**6), st.integers(1, 8)


def matrix(layer):
    return np.array([[p.data for p in neuron.parameters()] for neuron in layer.neurons])


@given(seeds, widths, widths)
def test_n2_the_matrix_form_equals_the_scalar_graph(seed, d, K):
    model, x = MLP(d, [K, 1], seed=seed), np.random.default_rng(seed).normal(size=d)
    W, ((*alpha, b),) = map(matrix, model.layers)
    assert model(x).data == pytest.approx(alpha @ np.maximum(W @ [*x, 1], 0) + b)


@given(seeds, widths)
def test_n3_the_function_is_straight_between_the_kinks(seed, K):
    model = MLP(1, [K, 1], seed=seed)
    kinks = sorted(-c / w for w, c in matrix(model.layers[0]))
    ends = np.array([kinks[0] - 5, *kinks, kinks[-1] + 5])
    x = np.linspace(ends[:-1], ends[1:], 5)  # a column for each of the K + 1 pieces
    heights = predict(model, x.ravel()).reshape(x.shape)
    assert np.diff(heights, 2, axis=0) == pytest.approx(0, abs=1e-9)


@given(st.floats(0.1, 8), st.floats(0, 6), st.integers(1, 40))
def test_n4_interpolation_stays_within_the_bound(frequency, phase, K):
    def f(x):
        return np.sin(frequency * x + phase)

    x = np.linspace(-1, 1, 1001)
    error = np.abs(predict(interpolating_network(f, K), x) - f(x)).max()
    assert error <= (2 / K) ** 2 * frequency**2 / 8


@given(st.integers(1, 10))
def test_n6_each_layer_doubles_the_pieces(depth):
    assert count_pieces(predict(tent_network(depth), np.linspace(0, 1, 4097))) == 2**depth


@given(seeds, st.integers(1, 5))
def test_n7_the_mean_over_all_batches_is_the_full_gradient(seed, B):
    X, y = np.random.default_rng(seed).normal(size=(2, 5))
    model = MLP(1, [2, 1], "tanh", seed=seed)

    def gradient(rows):
        still = SGD(model.parameters(), lr=0)
        fit(model, X[rows], y[rows], loss=squared_error, optimizer=still, epochs=1, engine="scalar")
        return [p.grad for p in model.parameters()]

    batches = [gradient(list(rows)) for rows in combinations(range(5), B)]
    assert np.mean(batches, axis=0) == pytest.approx(gradient(slice(None)))
