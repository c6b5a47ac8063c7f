"""A convolutional network on the handwritten digits that scikit-learn ships."""

import numpy as np
from _cnn import CNN
from _slides import save, slide
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.train import fit, predict

digits = load_digits()
X, held_X, y, held_y = train_test_split(digits.images / 16, digits.target, random_state=0)
model = CNN(filters=24)
fit(model, X, y, loss=cross_entropy, epochs=40)
accuracy = np.mean(predict(model, held_X).argmax(axis=1) == held_y)
print(f"Held-out accuracy: {accuracy:.1%}")

image = held_X[0]
patches = [image[i : i + 3, j : j + 3].ravel() for i in range(6) for j in range(6)]
responses = predict(model.filters, patches).T.reshape(-1, 6, 6)
liveliest = np.argsort(-responses.std(axis=(1, 2)))[:7]

title = f"{accuracy:.1%} right. Seven of the filters, and what each finds in a {held_y[0]}"
panels = slide(title, 8, 2, height=3.7, subplot_kw={"xticks": [], "yticks": []})
panels[0, 0].axis("off")
panels[1, 0].imshow(image, cmap="Greys")
for (above, below), k in zip(panels.T[1:], liveliest, strict=True):
    weights = np.reshape([w.data for w in model.filters.neurons[k].w], (3, 3))
    above.imshow(weights, cmap="PuOr_r", vmin=-abs(weights).max(), vmax=abs(weights).max())
    below.imshow(responses[k], cmap="Oranges")
for ax in panels.flat:
    ax.spines[:].set_visible(True)
save(panels)
