"""N2. K neurons compute αᵀReLU(Wx) + b, and ReLU(Wx) is a learned feature map."""

import numpy as np
from _slides import save, slide

from tinygrad_edu import MLP, datasets
from tinygrad_edu.losses import logistic
from tinygrad_edu.train import fit, predict
from tinygrad_edu.viz import plot_boundary

X, y = datasets.xor(noise=0.25)
line, *tries = [MLP(2, [1], seed=0), *(MLP(2, [2, 1], seed=seed) for seed in range(8))]
runs = {m: fit(m, X, y, loss=logistic, epochs=200, progress=False) for m in [line, *tries]}
model = min(tries, key=lambda m: runs[m].loss[-1])  # with only two units, many starts get stuck
print(runs[model].plan)

hidden, output = model.layers
W = np.array([[p.data for p in neuron.parameters()] for neuron in hidden.neurons])
*alpha, b = (p.data for p in output.parameters())
phi = np.maximum(np.c_[X, np.ones(len(X))] @ W.T, 0)  # a constant 1 is appended to x
gap = np.abs(phi @ alpha + b - predict(model, X, engine="scalar")).max()
print(f"The matrix form and the scalar graph differ by at most {gap:.0e}")

panels = slide("Two ReLUs move XOR to where a line separates it", 3)
views = [(line, X, "A line in x"), (model, X, "The network in x"), (output, phi, "A line in φ(x)")]
for ax, (classifier, points, title) in zip(panels, views, strict=True):
    plot_boundary(classifier, points, y, ax=ax)
    ax.set_title(f"{title}: {np.mean(predict(classifier, points) * y > 0):.0%} right")
    ax.get_legend().remove()
    print(ax.get_title())
panels[2].set(xlabel="φ(x)[0]", ylabel="φ(x)[1]")
save(panels)
