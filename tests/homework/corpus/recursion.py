"""A right engine that follows every path by recursion, and keeps gradients only in leaves."""

import math


class Value:
    def __init__(self, data, left=None, right=None, slopes=()):
        self.data, self.left, self.right, self.slopes = data, left, right, slopes
        self.grad = 0.0

    def __add__(self, other):
        return Value(self.data + other.data, self, other, (1, 1))

    def __mul__(self, other):
        return Value(self.data * other.data, self, other, (other.data, self.data))

    def __neg__(self):
        return Value(-self.data, self, None, (-1,))

    def sigmoid(self):
        s = 1 / (1 + math.exp(-self.data))
        return Value(s, self, None, (s * (1 - s),))

    def backward(self, upstream=1.0):
        if not self.slopes:
            self.grad += upstream
        for source, slope in zip((self.left, self.right), self.slopes, strict=False):
            source.backward(slope * upstream)
