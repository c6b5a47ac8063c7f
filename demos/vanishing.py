"""In a deep network, the first weights decide whether any gradient reaches the first layer."""

import numpy as np
from _slides import save, slide

from tinygrad_edu import MLP, datasets
from tinygrad_edu.losses import logistic
from tinygrad_edu.train import batched
from tinygrad_edu.viz import plot_gradients

X, y = datasets.moons()
starts = {
    "sigmoid, ±0.3": ("sigmoid", 0.3),
    "tanh, ±3": ("tanh", 3),
    "tanh, scaled": ("tanh", "scaled"),
}
panels = slide("Vanishing, exploding and healthy gradients", 3, 3, height=8.5, sharex=True)
for row, (name, (nonlin, init)) in zip(panels, starts.items(), strict=True):
    model = MLP(2, [24] * 7 + [1], nonlin, init=init, seed=0)
    plot_gradients(model, X, y, loss=logistic, axes=row)
    row[0].set_ylabel(name, fontweight="bold")
    row[1].set_ylim(1e-9, 1e2)
    batched(model, logistic)(X, y).backward()
    first, last = (np.median([abs(p.grad) for p in model.layers[i].parameters()]) for i in (0, -1))
    print(f"{name}: the first layer's gradients are {first / last:.2g} times the last one's")
for ax in panels[1:].flat:
    ax.set_title("")
for ax in panels[:-1].flat:
    ax.set_xlabel("")
for ax in panels[1:, 2]:
    ax.get_legend().remove()
save(panels)
