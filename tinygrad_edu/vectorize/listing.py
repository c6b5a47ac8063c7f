"""Both passes of a plan in matrix notation, with a line for each step, as on a slide."""

import re
from collections import Counter

import numpy as np

from ..support.spelling import bracket, spell
from .formulas import FUNCTIONS, Formula, Term
from .groups import LOOKUP, MATRIX
from .layout import ArrayStep, Layout, Operand, Source
from .notation import Notation, bias_of

SIGNS = {function: sign for sign, function in FUNCTIONS.items() if not sign.isidentifier()}
SIGNS |= {np.negative: "neg", np.square: "**2"}
# The local derivatives of the ops over many numbers, for operands {0} and {1}.
SLOPES = {
    "sum": ["1"],
    "dot": ["{1}", "{0}"],
    "logsumexp": ["softmax({0})"],
    "maximum": ["onehot(argmax({0}))"],
    "pick": ["onehot({1})"],
    "cross_entropy": ["softmax({0}) - onehot({1})"],
}


class Listing(Notation):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.operands: dict[Source, list[str]] = {}  # of the step that gives each source
        self.reached: set[str] = set()

    def forward(self, step: ArrayStep) -> None:
        formula = self.formula(step)
        if step.op == MATRIX:
            w, x = step.operands
            self.operands[step.result] = [self.name(w), self.name(x.bias_free or x)]
        else:
            self.operands[step.result] = [*map(self.name, step.operands)]
        output = self.layout.output
        is_loss = output.size == step.result.size == 1 and output.pieces[0].source is step.result
        name = "loss" if is_loss else self.fresh("z" if step.op == MATRIX else "h")
        self.names[step.result] = name
        self.lines.append(f"{name} = {formula}")

    def backward(self, step: ArrayStep) -> None:
        names, result = self.operands[step.result], self.names[step.result]
        upstream = f"d_{result}"
        if step.op == MATRIX:
            (w, x), (W, X) = step.operands, names
            self.hand_back(w, W, f"{upstream} @ {X}.T")
            if x.bias_free:
                self.hand_back(w, bias_of(W), f"{upstream}.sum(axis=1, keepdims=True)")
            self.hand_back(x, X, f"{W}.T @ {upstream}")
        elif step.op == LOOKUP:
            self.hand_back(step.operands[0], names[0], f"{upstream} @ onehot({names[1]}).T")
        else:
            slopes = local_derivatives(step.op, names, result)
            for operand, name, slope in zip(step.operands, names, slopes, strict=False):
                share = {"1": upstream, "-1": f"-{upstream}"}.get(slope)
                share = share or f"{upstream} * {bracket(slope)}"
                if step.result.varies and not operand.varies:  # all examples share it
                    share = f"{bracket(share)}.sum(axis=1, keepdims=True)"
                if slope != "0":
                    self.hand_back(operand, name, share)

    def hand_back(self, operand: Operand, name: str, share: str) -> None:
        """The first share to reach a gradient is written, and the later ones are added."""
        if operand.learns:
            sources = {self.names[piece.source] for piece in operand.pieces}
            is_whole = name in sources or sources == {"θ"}
            sign = "=" if is_whole and name not in self.reached else "+="
            self.reached |= {name, *sources}
            target = (
                name.replace("[", "[d_", 1).replace(", ", ", d_") if name[0] == "[" else f"d_{name}"
            )
            self.lines.append(f"{target} {sign} {share}")


def local_derivatives(op: Formula, operands: list[str], result: str) -> list[str]:
    """Those of an op with a formula are spelt from its method, as `formulas` noted it."""
    if op.value is None:
        return [slope.format(*operands) for slope in SLOPES[op.name]]
    if op.name == "softplus":  # its method spells the sigmoid out
        return [f"sigmoid({operands[0]})"]

    def spelt(term: Term) -> str:
        if isinstance(term, float):
            return f"{term:g}"
        if term[0] == "x":
            return operands[int(term[1:])]
        if term == op.value:
            return result
        function, terms = op.steps[int(term[1:])]
        sign, parts = SIGNS.get(function, function.__name__), [*map(spelt, terms)]
        if sign in "+-" and re.fullmatch(r"\w+ [*/] \w+", parts[1]):  # it binds tighter anyway
            return f"{bracket(parts[0])} {sign} {parts[1]}"
        return spell(sign, parts)

    return [*map(spelt, op.local_grads)]


def both_passes(layout: Layout) -> str:
    listing = Listing(layout)
    listing.readers = Counter()  # so that no formula goes inside another
    for step in layout.steps:
        listing.forward(step)
    lines = ["# Forward. Each column is one example.", *listing.lines]
    if listing.shapes:
        lines.insert(0, f"# {', '.join(listing.shapes)}")
    listing.lines = []
    listing.hand_back(layout.output, listing.name(layout.output), "ones((1, batch)) / batch")
    for step in reversed(layout.steps):
        if step.result.learns and listing.names[step.result] in listing.reached:
            listing.backward(step)
    if listing.lines:
        lines += [
            "",
            "# Backward. d_v is the gradient of the batch's mean loss in v.",
            *listing.lines,
        ]
    return "\n".join(lines)
