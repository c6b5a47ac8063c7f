"""B2. With the loss exp(-yŷ) and an exact line search, gradient boosting is AdaBoost."""

import numpy as np
from _slides import SERIES, save, slide

from tinygrad_edu import datasets
from tinygrad_edu.baselines import AdaBoost, GradientBoosting
from tinygrad_edu.losses import exponential

X, y = datasets.moons(60)
ada, general = AdaBoost(30).fit(X, y), GradientBoosting(exponential, 30).fit(X, y)
same = sum(a == b for a, b in zip(ada.stumps_, general.stumps_, strict=True))
gap = np.abs(np.subtract(ada.alphas_, general.alphas_)).max()
print(f"The same stump in {same} of 30 rounds; the steps α differ by at most {gap:.0e}")

title = "Points that a stump gets wrong (ringed) weigh more in the next round"
panels = slide(title, 3, 2, height=6.5, subplot_kw={"xticks": [], "yticks": []})
for t, ax in enumerate(panels.flat):
    stump, area = ada.stumps_[t], 3500 * ada.weights_[t]
    rings = np.where(stump(X) != y, "black", "none")
    ax.scatter(*X.T, area, np.where(y > 0, SERIES[1], SERIES[0]), edgecolors=rings, linewidths=1.2)
    (ax.axhline if stump.column else ax.axvline)(stump.threshold, color="black", linestyle="--")
    ax.set_title(f"round {t + 1}: ε = {ada.errors_[t]:.2f}, α = {ada.alphas_[t]:.2f}")
    ax.margins(0.1)
save(panels)
