"""A network on Fisher's Iris measurements, as scikit-learn ships them."""

import numpy as np
from _slides import SERIES, save, slide
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from tinygrad_edu import MLP
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.train import fit, predict
from tinygrad_edu.viz import plot_loss

iris = load_iris()
split = train_test_split(iris.data, iris.target, test_size=50, random_state=0, stratify=iris.target)
X, held_cm, y, held_y = split
X, held_X = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, held_cm))

model = MLP(4, [8, 3], seed=0)
history = fit(model, X, y, loss=cross_entropy, epochs=60, validation=(held_X, held_y))
is_right = predict(model, held_X).argmax(axis=1) == held_y
print(f"Held-out accuracy: {np.mean(is_right):.1%}")

left, right = panels = slide(f"Iris: {is_right.sum()} of 50 held-out flowers right", 2)
plot_loss(history, ax=left)
for k, name in enumerate(iris.target_names):
    right.scatter(*held_cm[held_y == k, 2:].T, color=SERIES[k], marker="os^"[k], label=name)
if not is_right.all():
    right.scatter(*held_cm[~is_right, 2:].T, 170, "none", edgecolors="black", label="mistake")
right.set(xlabel=iris.feature_names[2], ylabel=iris.feature_names[3])
right.legend()
save(panels)
