import numpy as np
import pytest

from tinygrad_edu import Value
from tinygrad_edu.arrays import data, grads, values
from tinygrad_edu.check import gradcheck

rng = np.random.default_rng(0)
X, W, b = rng.normal(size=(5, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)
DELTA = (1 - np.tanh(X @ W.T + b) ** 2) / 5
dW, db = DELTA.T @ X, DELTA.sum(axis=0)


def loss(W, b):
    return np.tanh(X @ W.T + b).sum() / 5


def test_arrays_of_values_give_the_textbook_gradients():
    weights, biases = values(W, "W"), values(b.tolist())
    loss(weights, biases).backward()
    assert np.allclose(grads(weights), dW) and np.allclose(grads(list(biases)), db)
    assert (data(weights) == W).all() and weights[1, 2].label == "W[1,2]"
    assert values([biases[0], 2])[0] is biases[0] and data(Value(2)).shape == ()
    for function, bad in (values, [[1, 2], [3]]), (values, ["1"]), (grads, [1.0]):
        with pytest.raises((TypeError, ValueError)):
            function(bad)


def test_right_formulas_pass():
    assert gradcheck(loss, [W, b]) and len(gradcheck(loss, [W, b.tolist()]).rows) == 12
    assert gradcheck(loss, [W, b], gradients=[dW.astype("float32"), db.tolist()])
    assert gradcheck(loss, [W, b], gradients={"b": db})
    assert gradcheck(lambda x, y: x * y, [2, 3], gradients=[3, 2])
    assert gradcheck(lambda v: abs(v).sum(), [[0, 2]], gradients=[[9, 1]]).status == "undecided"


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ([dW.T, db], ["W[", "transposed"]),
        ([dW, DELTA], ["b has the shape (5, 3)", "sum over the batch"]),
        ([dW, DELTA[-1]], ["b[", "sum over the batch"]),
        ([dW * 5, None], ["W[", "factor of 1/5 for a mean were missing"]),
        ([dW, db / 5], ["extra factor of 1/5"]),
        ([-dW.T * 5, db], ["transposed", "sign", "1/5"]),
        ([dW, db[:, None]], ["axis of length 1"]),
        ([dW.round(3), db], ["rounding"]),
        ([dW, db * [1, 1, 1.5]], ["b[2]"]),
        ([dW, db * np.nan], ["not finite"]),
    ],
)
def test_the_entry_and_the_slip_are_named(claims, words):
    report = gradcheck(loss, [W, b], gradients=claims)
    assert report.status == "wrong" and all(word in report.reason for word in words), report.reason
    assert ("Likely" in report.reason) == (words != ["b[2]"])
