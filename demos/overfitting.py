"""A large network learns the wrong labels too. Dropout and weight decay hold it back."""

import numpy as np
from _slides import save, slide

from tinygrad_edu import Layer, datasets
from tinygrad_edu.layers import Dropout, Sequential
from tinygrad_edu.losses import logistic
from tinygrad_edu.optim import Adam
from tinygrad_edu.train import fit, predict
from tinygrad_edu.viz import plot_boundary, plot_loss

(X, y), held = datasets.moons(90, noise=0.15), datasets.moons(500, noise=0.15, seed=1)
y[::7] *= -1  # one label in seven is wrong
cures = {"Neither": (0, 0), "Dropout 0.7": (0.7, 0), "Weight decay 0.01": (0, 0.01)}

panels = slide("Overfitting, and two cures", 3, 2, height=7, sharey="row")
for (above, below), (name, (p, decay)) in zip(panels.T, cures.items(), strict=True):
    hidden = Layer(2, 40, seed=0), Dropout(p), Layer(40, 40, seed=1), Dropout(p)
    model = Sequential(*hidden, Layer(40, 1, False, seed=2))
    optimizer = Adam(model.parameters(), lr=0.01, weight_decay=decay)
    history = fit(model, X, y, loss=logistic, optimizer=optimizer, epochs=1500, validation=held)
    plot_boundary(model, X, y, ax=above)
    above.get_legend().remove()
    above.set_title(f"{name}: held-out loss {history.val_loss[-1]:.2f}")
    plot_loss(history, ax=below)
    print(f"{above.get_title()}, {np.mean(predict(model, held[0]) * held[1] > 0):.0%} right")
panels[1, 0].set(yscale="linear", ylim=0)
save(panels)
