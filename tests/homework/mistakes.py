"""Right engines in several styles, and the mistakes that students make in each."""

from pathlib import Path
from typing import NamedTuple

CORPUS = {path.stem: path.read_text() for path in Path(__file__).with_name("corpus").glob("*.py")}
NETWORK = CORPUS.pop("network")
SOLUTION = CORPUS["closures"] = CORPUS["closures"] + NETWORK.replace(
    "from closures import Value", ""
)


class Mistake(NamedTuple):
    style: str
    right: str
    wrong: str
    id: str  # of the check that must fail
    says: str  # what its report must say

    def planted_in(self, source):
        assert self.right in source
        return source.replace(self.right, self.wrong)


def sort_in(style, first):
    return CORPUS[style][CORPUS[style].index(first) : CORPUS[style].index("\n\ndef wrap")]


def by_recursion(inputs, step):
    return f"""        def visit(node):
            node.{step}()
            for source in node.{inputs}:
                visit(source)
        self.grad = 1.0
        visit(self)
"""


def breadth_first(inputs, step):
    return f"""        self.grad, queue = 1.0, [self]
        for node in queue:
            node.{step}()
            queue += [x for x in node.{inputs} if x not in queue]
"""


CLOSURES_SORT, HELPERS_SORT = (
    sort_in("closures", "        order = []"),
    sort_in("helpers", "        done = {}"),
)
BY_STYLE = {
    "closures": [
        ("self.grad = 0.0", "self.grad = 1.0", "value.new", "start at 0"),
        ("self.grad = 1.0\n        for", "for", "backward.start", "output's grad to 1"),
        ("reversed(order)", "order", "backward.order", "reversed"),
        (CLOSURES_SORT, by_recursion("inputs", "_backward"), "backward.order", "exactly once"),
        (CLOSURES_SORT, breadth_first("inputs", "_backward"), "backward.order", "only after"),
        ("self.grad += total", "self.grad = total", "op.add", "+= and not ="),
        ("other.grad += total.grad", "other.grad += 1", "op.add", "upstream"),
        ("other.grad += self", "other.grad = self", "op.mul", "other.grad = self.data"),
        ("self.grad += other.data", "self.grad += self.data", "op.mul", "swapped"),
        ("self.grad += n", "self.grad = n", "op.pow", "+= and not ="),
        ("(n - 1)", "n", "op.pow", "formula"),
        ("e._backward = hand_back", "e._backward = hand_back()", "op.exp", "not attached"),
        ("math.exp(self.data)", "math.exp(self)", "op.exp", "use its .data"),
        ("(1 - t.data**2)", "(t.data**2 - 1)", "op.tanh", "wrong sign"),
        ("**2) * t.grad", "**2)", "op.tanh", "upstream"),
        ("        t._backward =", "        self._backward =", "op.tanh", "attached to the input"),
        (
            "Value(math.tanh(self.data),",
            "Value(Value(math.tanh(self.data)),",
            "op.tanh",
            "inside a Value",
        ),
        ('(self,), "relu"', '(), "relu"', "op.relu", "does not record"),
        ("(self.data > 0) *", "", "op.relu", "formula"),
        ("        return r\n", "", "op.relu", "must return"),
        ("math.cos(self.data) ** 2", "math.cos(self.data)", "op.tan", "formula"),
        (
            "return self * -1",
            "self.data = -self.data\n        return self",
            "op.neg",
            "changes its input",
        ),
        ("other**-1", "other**-2", "op.div", "forward formula"),
        ("wrap(other) - self", "other - self", "number.sub", "calls __rsub__ again"),
        ("wrap(other) / self", "self / other", "number.div", "operands are swapped"),
        (", self.b).tanh()", ").tanh()", "neuron.forward", "b does not"),
        ("[*self.w, self.b]", "self.w", "neuron.parameters", "leaves out b"),
        ("[neuron(x) for", "[neuron(y) for", "layer.forward", "NameError"),
        ("layer(out)", "layer(x)", "mlp.forward", "not chained"),
        ("in self.layers for p", "in self.layers[1:] for p", "mlp.parameters", "layers[0]"),
        ("(-1, 1)) for _ in range(nin)]", "(-1, 1))] * nin", "network.weights", "one object"),
        ("p.grad = 0.0", "p.grad == 0.0", "network.zero_grad", "still 1"),
        ("p.grad = 0.0", "p.data = 0.0", "network.zero_grad", "wipes data"),
    ],
    "helpers": [
        ("self.grad += slope", "self.grad = slope", "op.pow", "self.grad = slope"),
        ("other.data * result.grad", "other.data", "op.mul", "upstream"),
        ("1 - t * t", "1 - t", "op.tanh", "formula"),
        ("float(self.data > 0)", "1.0", "op.relu", "formula"),
        ("wrap(other) - self", "self - other", "number.sub", "swapped"),
        ("push = push_sum", "push = lambda: None", "op.add", "attach"),
        (HELPERS_SORT, by_recursion("parents", "push"), "backward.order", "exactly once"),
        (HELPERS_SORT, breadth_first("parents", "push"), "backward.order", "only after"),
    ],
    "stored": [
        ("source._grad +=", "source._grad =", "op.add", "source._grad = local"),
        ("self._grad, ready = 1, [self]", "ready = [self]", "backward.start", "grad to 1"),
        ("(b, -1)", "(b, 1)", "op.sub", "wrong sign"),
        ("(self, b.val), (b, self.val)", "(self, self.val), (b, b.val)", "op.mul", "swapped"),
        (", (n, by_n)", "", "op.pow_value", "exponent gets no gradient"),
        ("math.cosh(self.val) ** 2", "math.cosh(self.val)", "op.tanh", "formula"),
        ("share + self.val * density", "share", "op.gelu", "formula"),
    ],
    "classes": [
        ("order[::-1]", "order", "backward.order", "reversed"),
        ("x.grad += upstream", "x.grad = upstream", "op.add", "x.grad = upstream"),
        ("a.v * upstream", "a.v", "op.mul", "upstream"),
        ("+= math.cos", "-= math.cos", "op.sin", "wrong sign"),
    ],
    "recursion": [
        ("self.grad += upstream", "self.grad = upstream", "op.add", "self.grad = upstream"),
        ("(other.data, self.data)", "(self.data, other.data)", "op.mul", "swapped"),
        ("(-1,)", "(1,)", "op.neg", "wrong sign"),
        ("s * (1 - s)", "s * (1 + s)", "op.sigmoid", "formula"),
    ],
}
MISTAKES = [Mistake(style, *row) for style, rows in BY_STYLE.items() for row in rows]
