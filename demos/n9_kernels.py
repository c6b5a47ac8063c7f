"""N9. A kernel method's costs grow with n, since φ is fixed. A network's prediction does not."""

from functools import partial

import numpy as np
from _slides import save, slide, timed

from tinygrad_edu import MLP, datasets
from tinygrad_edu.baselines import KernelRidge
from tinygrad_edu.losses import logistic
from tinygrad_edu.train import fit, predict
from tinygrad_edu.viz import plot_boundary

sizes, costs = [250, 500, 1000, 2000, 4000], []
new, _ = datasets.spirals(5000, seed=1)
for n in sizes:
    X, y = datasets.spirals(n)
    kernel, network = KernelRidge(gamma=20, alpha=0.1), MLP(2, [24, 24, 1], seed=0)
    jobs = [
        partial(kernel.fit, X, y),
        partial(fit, network, X, y, loss=logistic, epochs=30, progress=False),
        partial(kernel.predict, new),
        partial(predict, network, new),
    ]
    costs.append([timed(job, 2) for job in jobs])
costs = np.array(costs).T

panels = slide("Fixed features against learned ones", 2, 2, height=7.5)
for ax, name, model in zip(panels[0], ["RBF kernel", "Network"], [kernel, network], strict=True):
    plot_boundary(model, X[:300], y[:300], ax=ax)
    ax.set_title(name)
works = "Training", "Predicting 5,000 points"
for ax, work, pair in zip(panels[1], works, [costs[:2], costs[2:]], strict=True):
    for name, times in zip(["kernel", "network"], pair, strict=True):
        power, _ = np.polyfit(np.log(sizes[2:]), np.log(times[2:]), 1)
        ax.loglog(sizes, times, "o-", label=f"{name}: n^{round(power, 1) + 0:g}")
        print(f"{work}, {ax.lines[-1].get_label()}")
    ax.set(title=work, xlabel="training points n", ylabel="seconds")
    ax.set_xticks(sizes, sizes)
    ax.minorticks_off()
    ax.legend()
save(panels)
