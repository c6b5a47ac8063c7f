"""N5. A forward pass costs time linear in edges plus nodes, and so does a backward pass."""

from functools import partial

import numpy as np
from _slides import save, slide, timed

from tinygrad_edu import MLP, topological_order

depths, sizes, forward, backward = [2, 4, 8, 16, 32, 64], [], [], []
for depth in depths:
    model, x = MLP(32, [32] * depth + [1], "tanh", seed=0), [0.1] * 32
    out = model(x)
    nodes = topological_order(out)
    sizes.append(len(nodes) + sum(len(node.inputs) for node in nodes))
    forward.append(timed(partial(model, x), 9))
    backward.append(timed(out.backward, 9))

left, right = panels = slide("Both passes are linear in the size of the graph", 2)
left.plot(depths, sizes, "o-")
left.set(title="Counted", xlabel="layers of 32 neurons", ylabel="edges + nodes")
for name, times in ("forward", forward), ("backward", backward):
    power, _ = np.polyfit(np.log(sizes), np.log(times), 1)
    right.loglog(sizes, np.array(times) * 1e3, "o-", label=f"{name}: size^{power:.2f}")
    print(f"The {name} pass grows as size^{power:.2f}")
right.set(title="Timed", xlabel="edges + nodes", ylabel="milliseconds")
right.legend()
save(panels)
