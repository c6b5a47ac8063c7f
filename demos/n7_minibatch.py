"""N7. A random batch's gradient is an unbiased estimate of the full one."""

import numpy as np
from _slides import save, slide

from tinygrad_edu import MLP, datasets
from tinygrad_edu.functional import grad
from tinygrad_edu.losses import logistic
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit
from tinygrad_edu.viz import plot_loss

X, y = datasets.moons(256, noise=0.2)
example_gradient = grad(lambda w, x, label: logistic(w[0] * x[0] + w[1] * x[1], label), wrt=0)
gradients = np.array([example_gradient([0.5, 0.5], *row) for row in zip(X, y, strict=True)])
full = gradients.mean(axis=0)

left, right = panels = slide("Small batches are noisy, but right on average", 2)
rng, histories = np.random.default_rng(0), {}
for B in 4, 32:
    batches = np.array([gradients[rng.permutation(256)[:B]].mean(axis=0) for _ in range(500)])
    left.scatter(*batches.T, s=9, alpha=0.6, linewidths=0, label=f"B = {B}")
    print(f"B = {B}: 500 batches average {batches.mean(axis=0).round(3)}; full {full.round(3)}")
left.scatter(*full, marker="+", s=220, color="black", label="all 256")
left.set(title="Batch gradients of a linear model", xlabel="∂L/∂w[0]", ylabel="∂L/∂w[1]")
left.legend(loc="upper left", bbox_to_anchor=(0.97, 1), handletextpad=0)

for B in 4, 32, 256:
    model = MLP(2, [16, 1], seed=0)
    options = {"optimizer": SGD(model.parameters(), 0.2), "batch_size": B, "progress": False}
    histories[f"B = {B}"] = fit(model, X, y, loss=logistic, epochs=100, **options)
plot_loss(histories, ax=right)
right.set_title("A network at one learning rate")
save(panels)
