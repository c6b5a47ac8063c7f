"""N8. Momentum steadies descent and leaves a saddle sooner. Adagrad scales each coordinate."""

import numpy as np
from _slides import save, slide
from sklearn.datasets import load_digits

from tinygrad_edu import MLP, Value
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.optim import SGD, Adagrad
from tinygrad_edu.train import fit
from tinygrad_edu.viz import plot_loss


def valley(x, y):
    return x**2 / 2 + 12 * y**2


def saddle(x, y):
    return x**2 / 2 + (y**2 - 1) ** 2 / 4


def optimizers(rate, adagrad_rate):
    return {
        "SGD": lambda p: SGD(p, rate),
        "momentum": lambda p: SGD(p, rate, momentum=0.6),
        "Adagrad": lambda p: Adagrad(p, adagrad_rate),
    }


def descend(f, start, make_optimizer, steps):
    point = [Value(x) for x in start]
    optimizer, path = make_optimizer(point), [start]
    for _ in range(steps):
        optimizer.zero_grad()
        f(*point).backward()
        optimizer.step()
        path.append([v.data for v in point])
    return np.array(path)


panels = slide("Three optimizers", 3)
grid = np.meshgrid(np.linspace(-2.2, 0.7, 90), np.linspace(-0.8, 1.3, 90))
for ax, f, start, steps in (panels[0], valley, [-2, 0.6], 25), (panels[1], saddle, [-2, 1e-3], 50):
    ax.contour(*grid, f(*grid), 14, colors="#cccccc", linewidths=0.8)
    for name, make in optimizers(0.08, 0.4).items():
        path = descend(f, start, make, steps)
        ax.plot(*path.T, ".-", linewidth=1, markersize=5)
        ax.plot(*path[-1], "o", color=ax.lines[-1].get_color(), markersize=10, mec="black")
        print(f"{f.__name__}, {name}: f = {f(*path[-1]):.1e} after {steps} steps")
    ax.set(title=f"A {f.__name__}, {steps} steps", xlabel="x", ylabel="y")
on_ridge = descend(saddle, [-2, 0], optimizers(0.08, 0.4)["momentum"], 500)[-1]
print(f"Started exactly on the ridge, momentum stays there too: y = {on_ridge[1]}")

X, y = load_digits(return_X_y=True)
histories = {}
for name, make in optimizers(0.02, 0.03).items():
    model = MLP(64, [32, 10], seed=0)
    options = {"optimizer": make(model.parameters()), "epochs": 30, "progress": False}
    histories[name] = fit(model, X / 16, y, loss=cross_entropy, **options)
plot_loss(histories, ax=panels[2])
panels[2].set_title("Handwritten digits")
save(panels)
