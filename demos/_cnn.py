"""A convolutional network for 8×8 images, in scalars."""

from tinygrad_edu import Layer, Module, maximum
from tinygrad_edu.train import pure


@pure
class CNN(Module):
    def __init__(self, filters=16, side=8, classes=10):
        self.filters = Layer(9, filters, seed=0)  # the same neurons look at every 3×3 patch
        self.read = Layer(filters * ((side - 2) // 2) ** 2, classes, False, seed=1)

    def __call__(self, image):
        def at(top, left):
            return self.filters([x for row in image[top : top + 3] for x in row[left : left + 3]])

        pooled, corners = [], range(0, len(image) - 3, 2)
        for i in corners:
            for j in corners:
                pooled += map(
                    maximum, at(i, j), at(i, j + 1), at(i + 1, j), at(i + 1, j + 1), strict=True
                )
        return self.read(pooled)
