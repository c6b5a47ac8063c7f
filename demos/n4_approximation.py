"""N4. One wide layer approximates any continuous function, within h²·max|f″|/8 if f is smooth."""

import numpy as np
from _networks import interpolating_network
from _slides import save, slide

from tinygrad_edu import MLP
from tinygrad_edu.losses import squared_error
from tinygrad_edu.train import fit, predict


def f(x):
    return np.sin(4 * x)  # max|f″| = 16


def trained_network(K, seed):
    model, data = MLP(1, [K, 1], seed=seed), np.linspace(-1, 1, 128)
    options = {"epochs": 1000, "schedule": lambda e: 0.015 * (1 - e / 1000), "progress": False}
    fit(model, data, f(data), loss=squared_error, **options)
    return model


def error(model):
    return np.abs(predict(model, x) - f(x)).max()


x, widths = np.linspace(-1, 1, 2001), np.array([4, 8, 16, 32, 64])
bound = (2 / widths) ** 2 * 16 / 8
built = [error(interpolating_network(f, K)) for K in widths]
trained = [min(error(trained_network(K, seed)) for seed in range(2)) for K in widths]
for row in zip(widths, bound, built, trained, strict=True):
    print("K = {:2}: bound {:.4f}, constructed {:.4f}, trained {:.4f}".format(*row))

left, right = panels = slide("More units, less error", 2)
left.plot(x, f(x), color="black", linewidth=1, label="sin(4x)")
for K in 4, 8:
    left.plot(x, predict(interpolating_network(f, K), x), label=f"K = {K}")
left.set(title="Constructed networks", xlabel="x")
right.loglog(widths, bound, "--", color="black", label="bound")
right.loglog(widths, built, "o", label="constructed")
right.loglog(widths, trained, "s-", label="trained, best of 2")
right.set(title="Training need not reach the bound", xlabel="units K", ylabel="largest error")
right.set_xticks(widths, widths)
right.minorticks_off()
left.legend(loc="lower right", bbox_to_anchor=(0.88, 0))
right.legend()
save(panels)
