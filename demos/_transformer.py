"""A one-layer transformer over characters, in scalars."""

from tinygrad_edu import Layer, Module, block, dot, softmax
from tinygrad_edu.layers import Embedding
from tinygrad_edu.losses import cross_entropy
from tinygrad_edu.train import pure


@block
def add(xs, ys):
    return [x + y for x, y in zip(xs, ys, strict=True)]


@block
def normalized(xs):
    scale = (dot(xs, xs) / len(xs) + 1e-5) ** -0.5
    return [x * scale for x in xs]


@pure
class Transformer(Module):
    """For each position in a word, a logit for each letter that could come next."""

    def __init__(self, letters, longest, width=16, heads=4):
        self.letters, self.places = Embedding(letters, width, 0), Embedding(longest, width, 1)
        self.query, self.key, self.value, self.mix = (
            Layer(width, width, False, seed=s) for s in range(2, 6)
        )
        self.up, self.down = Layer(width, 4 * width, seed=6), Layer(4 * width, width, False, seed=7)
        self.read = Layer(width, letters, False, seed=8)
        self.heads = [slice(i, i + width // heads) for i in range(0, width, width // heads)]

    @block
    def attention(self, query, keys, values):
        """Each head averages the values so far, by how well their keys match the query."""
        found = []
        for head in self.heads:
            q = query[head]
            weights = softmax(dot(q, key[head]) / len(q) ** 0.5 for key in keys)
            found += [
                dot(weights, column) for column in zip(*(v[head] for v in values), strict=True)
            ]
        return found

    def __call__(self, word):
        keys, values, logits = [], [], []
        for place, letter in enumerate(word):
            x = add(self.letters(letter), self.places(place))
            seen = normalized(x)
            keys.append(self.key(seen))
            values.append(self.value(seen))
            x = add(x, self.mix(self.attention(self.query(seen), keys, values)))
            x = add(x, self.down(self.up(normalized(x))))
            logits.append(self.read(x))
        return logits


@pure
def word_loss(logits, following):
    return sum(map(cross_entropy, logits, following, strict=True)) / len(following)
