"""A scalar autograd engine and MLP library. Read `ops`, `engine`, `nn`, `losses`, in that order."""

from .engine import Value, dot, logsumexp, primitive, softmax, topological_order
from .nn import MLP, Layer, Module, Neuron

__version__ = "0.1.0"
__all__ = [
    "MLP",
    "Layer",
    "Module",
    "Neuron",
    "Value",
    "dot",
    "logsumexp",
    "primitive",
    "softmax",
    "topological_order",
]
