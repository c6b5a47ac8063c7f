"""Second derivatives give Newton's method. And with many inputs, reverse mode beats forward."""

from functools import partial

import numpy as np
from _slides import save, slide, timed

from tinygrad_edu.functional import grad, jvp


def f(x):
    return x.exp() - 2 * x  # least at log 2


slope, curvature = grad(f), grad(grad(f))
newton, descent = [2.0], [2.0]
for _ in range(5):
    newton.append(newton[-1] - slope(newton[-1]) / curvature(newton[-1]))
    descent.append(descent[-1] - 0.15 * slope(descent[-1]))
print(f"After 5 steps: Newton {newton[-1]:.12f}, descent {descent[-1]:.12f}, true {np.log(2):.12f}")


def g(*xs):
    return sum(x.sin() for x in xs) ** 2


def forward_mode(xs):
    """One sweep for each input. Reverse mode needs one for each output."""
    return [jvp(g, xs, direction)[1] for direction in np.eye(len(xs)).tolist()]


sizes, forward, reverse = [4, 16, 64, 256], [], []
for n in sizes:
    xs = np.linspace(0, 1, n).tolist()
    forward.append(1e3 * timed(partial(forward_mode, xs), 3))
    reverse.append(1e3 * timed(partial(grad(g), *xs), 3))
gap = np.abs(np.subtract(forward_mode(xs), grad(g)(*xs))).max()
print(
    f"{n} inputs: the modes differ by {gap:g}; reverse is {forward[-1] / reverse[-1]:.0f}x faster"
)

left, right = panels = slide("Higher derivatives, and the two modes", 2)
for name, path in ("gradient descent", descent), ("Newton", newton):
    left.semilogy(np.abs(path - np.log(2)), "o-", label=name)
left.set(title="Minimising exp(x) − 2x", xlabel="step", ylabel="distance from the minimum")
right.loglog(sizes, forward, "o-", label="forward (jvp)")
right.loglog(sizes, reverse, "o-", label="reverse (grad)")
right.set(title="The whole gradient of one output", xlabel="inputs", ylabel="milliseconds")
left.legend()
right.legend()
save(panels)
