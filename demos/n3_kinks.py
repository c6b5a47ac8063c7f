"""N3. In one dimension, unit k adds a kink at -cₖ/wₖ, so K units give at most K + 1 pieces."""

import numpy as np
from _networks import count_pieces, with_weights
from _slides import save, slide

from tinygrad_edu import MLP
from tinygrad_edu.train import predict

units = [(1, 1, 1.0), (2, 0, -1.25), (1, -1, 2.0)]  # w, c, α
x = np.linspace(-2, 2, 401)
panels = slide("Each ReLU adds one kink", 3, 2, height=6, sharex=True, sharey="row")
for K, (above, below) in enumerate(panels.T, start=1):
    w, c, alpha = np.array(units[:K]).T
    model = with_weights(MLP(1, [K, 1]), [*np.c_[w, c].ravel(), *alpha, 0])
    heights = predict(model, x)
    above.plot(x, heights, color="black")
    above.plot(-c / w, predict(model, -c / w), "o", color="black")
    above.set_title(f"K = {K}: {count_pieces(heights)} pieces")
    for k, neuron in enumerate(model.layers[0].neurons):
        below.plot(x, alpha[k] * predict(neuron, x), label=f"unit {k + 1}")
    below.set_xlabel("x")
    print(f"{above.get_title()}, with kinks at {(0 - c / w).tolist()}")
panels[0, 0].set_ylabel("the sum")
panels[1, 0].set_ylabel("α·ReLU(wx + c)")
panels[1, 2].legend(loc="lower left")
save(panels)
