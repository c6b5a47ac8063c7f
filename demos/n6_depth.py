"""N6. L layers of two ReLUs give 2ᴸ pieces. One layer of the same 2L units gives 2L + 1."""

import numpy as np
from _networks import count_pieces, tent_network, with_weights
from _slides import save, slide

from tinygrad_edu import MLP
from tinygrad_edu.train import predict

# The most that one layer can do: each of its 16 units adds one kink.
hidden = [number for k in range(1, 17) for number in (1, -k / 17)]
wide = with_weights(MLP(1, [16, 1]), [*hidden, 17, *(34 * (-1) ** k for k in range(1, 16)), 0])

x = np.linspace(0, 1, 17 * 256 + 1)  # a grid that holds every kink of both
models = {"3 layers of 2": tent_network(3), "8 layers of 2": tent_network(8), "1 layer of 16": wide}
panels = slide("Depth multiplies pieces; width only adds them", 1, 3, height=6, sharex=True)
for ax, (name, model) in zip(panels, models.items(), strict=True):
    heights = predict(model, x)
    ax.plot(x, heights, linewidth=1)
    ax.set_title(f"{name} units: {count_pieces(heights)} pieces", loc="left")
    print(ax.get_title("left"))
panels[-1].set_xlabel("x")
save(panels)
