"""N1. One neuron computes y = a·σ(wᵀx + c) + b."""

import numpy as np
from _slides import OUT, save, slide

from tinygrad_edu import Neuron, Value
from tinygrad_edu.functional import grad
from tinygrad_edu.viz import draw

z = np.linspace(-4, 4, 401)
panels = slide("Three activations, with derivatives from the engine", 3)
for ax, name in zip(panels, ["relu", "sigmoid", "tanh"], strict=True):
    sigma = getattr(Value, name)
    slopes = [grad(sigma)(x) for x in z]
    ax.plot(z, [sigma(Value(x)).data for x in z], label="σ(z)")
    ax.plot(z, slopes, "--", label="σ′(z)")
    ax.set(title=name, xlabel="z")
    print(f"{name}: the steepest slope is {max(slopes):g}")
panels[0].legend()
save(panels)

neuron = Neuron(2, "tanh", seed=0)
neuron.b.label = "c"
a, b = Value(2.0, label="a"), Value(-0.5, label="b")
a.role = b.role = "parameter"
y = a * neuron([1.0, -2.0]) + b
y.label = "y"
y.backward()
draw(y, OUT / "n1_graph.png")
print(f"y = {y:.4f}; its graph is in {OUT / 'n1_graph.png'}")
