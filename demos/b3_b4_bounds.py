"""B3. A weak learner gives a descent direction. B4. So the training error falls exponentially."""

import numpy as np
from _slides import save, slide

from tinygrad_edu import datasets
from tinygrad_edu.baselines import AdaBoost
from tinygrad_edu.functional import grad
from tinygrad_edu.losses import exponential

X, y = datasets.circles(150, noise=0.1)
model = AdaBoost(60).fit(X, y)
errors, rounds = np.array(model.errors_), np.arange(1, 61)

scores, records = np.zeros(len(y)), []
for alpha, stump, error in zip(model.alphas_, model.stumps_, errors, strict=True):
    w = np.array(grad(lambda s: sum(map(exponential, s, y, strict=True)))(scores))
    scores = scores + alpha * stump(X)
    identity = -w @ stump(X), np.abs(w).sum() * (1 - 2 * error)
    records.append([*identity, np.mean(y * scores <= 0), np.exp(-y * scores).mean()])
inner, formula, mistakes, loss = np.array(records).T
gamma = 0.5 - errors.max()
bound = (1 - 4 * gamma**2) ** (rounds / 2)
print(f"B3: the two sides differ by at most {np.abs(inner - formula).max():.0e}")
print(f"B4: {mistakes[-1]:.3f} <= {loss[-1]:.3f} = {model.bounds_[-1]:.3f} <= {bound[-1]:.3f}")

left, right = panels = slide("Why boosting works", 2)
left.semilogy(rounds, formula, label="(Σ|w|)(1 − 2ε)")
left.semilogy(rounds, inner, ".", label="−∇L · h")
left.set(title="B3: every stump leads downhill", xlabel="round")
right.semilogy(rounds, bound, "--", label=f"(1 − 4γ²)^(T/2), γ = {gamma:.2f}")
right.semilogy(rounds, loss, label="mean loss = ∏ 2√(ε(1 − ε))")
right.semilogy(
    rounds, np.where(mistakes > 0, mistakes, np.nan), ".", label="training error, if not 0"
)
right.set(title="B4: error ≤ loss ≤ bound", xlabel="rounds T", ylim=(2e-4, 1.2))
left.legend()
right.legend(loc="lower left")
save(panels)
