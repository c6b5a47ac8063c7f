"""Whole scripts in a fresh process: import, build, compile and train 64-32-10 on the digits."""

import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from sklearn.datasets import load_digits

from .timing import duration, race, table

START = "import numpy as np; X, y = np.load('digits.npz').values(); EPOCHS = 30\n"
BATCHES = "np.random.permutation(len(X)).reshape(-1, 32)"
SCRIPTS = {
    "tinygrad_edu": """
from tinygrad_edu import MLP, losses, optim, train
model = MLP(64, [32, 10])
sgd = optim.SGD(model.parameters(), 0.05, 0.9)
train.fit(model, X, y, loss=losses.cross_entropy, optimizer=sgd, epochs=EPOCHS)
guesses = train.predict(model, X).argmax(1)""",
    "scikit-learn": """
from sklearn.neural_network import MLPClassifier
model = MLPClassifier([32], solver="sgd", batch_size=32, learning_rate_init=0.05, max_iter=EPOCHS,
                      nesterovs_momentum=False, n_iter_no_change=EPOCHS)
guesses = model.fit(X, y).predict(X)""",
    "PyTorch": f"""
import torch
from torch import nn
model = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10)).double()
sgd, inputs, labels = torch.optim.SGD(model.parameters(), 0.05, 0.9), *map(torch.tensor, (X, y))
for _ in range(EPOCHS):
    for rows in {BATCHES}:
        sgd.zero_grad()
        nn.functional.cross_entropy(model(inputs[rows]), labels[rows]).backward()
        sgd.step()
guesses = model(inputs).argmax(1).numpy()""",
    "JAX": f"""
import jax
jax.config.update("jax_enable_x64", True)
def logits(w, x): return jax.nn.relu(x @ w[0] + w[1]) @ w[2] + w[3]
def loss(w, x, y): return -jax.nn.log_softmax(logits(w, x))[np.arange(32), y].mean()
@jax.jit
def step(w, v, x, y):
    v = [0.9 * a + g for a, g in zip(v, jax.grad(loss)(w, x, y))]
    return [a - 0.05 * b for a, b in zip(w, v)], v
w = [np.random.randn(64, 32) / 6, np.zeros(32), np.random.randn(32, 10) / 6, np.zeros(10)]
v = [0 * a for a in w]
for _ in range(EPOCHS):
    for rows in {BATCHES}:
        w, v = step(w, v, X[rows], y[rows])
guesses = np.asarray(jax.jit(logits)(w, X)).argmax(1)""",
}


def main():
    X, y = load_digits(return_X_y=True)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/digits.npz", X=X[:1792] / 16, y=y[:1792])
        check = "\nassert (guesses == y).mean() > 0.97"
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        commands = {name: [sys.executable, "-c", START + s + check] for name, s in SCRIPTS.items()}
        times = race({name: partial(run, command) for name, command in commands.items()}, 3, False)
    rows = [[name, duration(t), f"{t / times['tinygrad_edu']:.1f}×"] for name, t in times.items()]
    table("A whole script on the digits", ["Library", "Time", "Ratio"], rows)


if __name__ == "__main__":
    main()
