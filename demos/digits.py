"""A network on the 1,797 handwritten digits that scikit-learn ships, in five folds."""

import time

import numpy as np
from _slides import save, slide
from sklearn.datasets import load_digits
from sklearn.model_selection import KFold

from tinygrad_edu import MLP
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.optim import SGD
from tinygrad_edu.train import fit, predict

X, y = load_digits(return_X_y=True)
X, guesses = X / 16, np.empty_like(y)
for used, held in KFold(5, shuffle=True, random_state=0).split(X):
    model = MLP(64, [100, 10], seed=0)
    optimizer = SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=1e-4)
    start = time.perf_counter()
    fit(model, X[used], y[used], loss=cross_entropy, optimizer=optimizer, epochs=40, progress=False)
    seconds = time.perf_counter() - start
    guesses[held] = predict(model, X[held]).argmax(axis=1)
    print(f"{np.mean(guesses[held] == y[held]):.1%} right, fitted in {seconds:.2f} s")
print(f"Cross-validated accuracy: {np.mean(guesses == y):.1%}")

wrong = np.flatnonzero(guesses != y)
rows = -(-len(wrong) // 12)
panels = slide(
    f"All {len(wrong)} mistakes in 1,797 digits: truth → guess", 12, rows, 0.6 + 1.25 * rows
)
for ax in panels.flat:
    ax.axis("off")
for ax, i in zip(panels.flat, wrong, strict=False):
    ax.imshow(X[i].reshape(8, 8), cmap="Greys")
    ax.set_title(f"{y[i]} → {guesses[i]}")
save(panels)
