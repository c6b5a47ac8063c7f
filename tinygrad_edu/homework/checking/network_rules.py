"""What any Neuron, Layer and MLP must do. Each rule runs one, and gives the fault that it sees."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from .network_adapter import Network, slots
from .trials import close

X = [[0.5, 0.9, 0.3], [0.9, 0.2, 0.6], [0.2, 0.4, 0.9], [0.7, 0.7, 0.1]]
TARGETS = [0.2, 0.35, 0.1, 0.3]
STEP = 1e-3  # wide enough for an engine that computes in single precision
UNCHAINED = "the layers are not chained: each must read the one before, as in x = layer(x)"
NO_BEND = "there is no activation: pass the sum through tanh or ReLU"


@dataclass
class Fault:
    rule: str
    seen: str
    likely: str
    method: str = "__call__"  # where to look
    pattern: str = r"return\b"  # for the line to mark there
    what: str = ""  # a property of weights that the picture should count, such as "are listed"
    lacking: list[str] = field(default_factory=list)  # the paths of the weights that lack it


def forward_faults(network: Network) -> Iterator[Fault]:
    """In the order in which to report them."""
    adapter, kind, sizes = network.adapter, network.design.kind, network.sizes
    x, paths = X[0][: sizes[0]], list(network.weights)
    network.assign(0.1, 0.4)  # so that no ReLU is off and no tanh is flat
    found = network.outputs(x)
    if odd := [out for out in found if not adapter.is_node(out)]:
        yield Fault("values", f"it returns {odd[0]!r:.40}", "it must return its Values")
        return
    if not paths:
        likely = "make the weights once, in __init__, as Values"
        yield Fault("weights", "it holds no Values", likely, "__init__", "=")
        return
    yield from size_faults(network, len(found))
    slopes = [differences(network, x, weight) for weight in network.weights.values()]
    if idle := [path for path, row in zip(paths, slopes, strict=True) if not any(row)]:
        yield idle_fault(network, idle)
    for output in range(len(found)):
        yield from gradient_faults(network, x, output, [row[output] for row in slopes])
        if kind != "mlp" and not is_weighted_sum(x, [row[output] for row in slopes]):
            yield Fault(
                "sum",
                "an output is no function of w[0]*x[0] + w[1]*x[1] + w[2]*x[2] + b",
                "multiply each input by a weight of its own, add the bias once, and only then "
                "apply the activation",
                pattern=r"sum|zip|\+=",
            )
    if kind == "mlp" and is_linear(network):
        yield Fault("bend", "it is a linear function of its inputs", NO_BEND, "__init__", "Layer")


def size_faults(network: Network, outputs: int) -> Iterator[Fault]:
    sizes, count = network.sizes, len(network.weights)
    right = sum((nin + 1) * nout for nin, nout in pairwise(sizes))
    if count != right:
        likely = "each layer needs the size of the one before, and all of them must be built"
        if count == right - sum(sizes[1:]):
            likely = "there is no bias: each neuron needs one, as a Value"
        elif network.design.kind != "mlp":
            likely = "each neuron needs a weight for each input and one bias, all its own"
        seen = f"it holds {count} weights and biases, expected {right}"
        yield Fault("count", seen, likely, "__init__", r"Layer\(|Neuron\(|range|=")
    if outputs != sizes[-1]:
        seen = f"it gives {outputs} output(s), expected {sizes[-1]}"
        yield Fault("outputs", seen, "every neuron and every layer must be called")


def differences(network: Network, x: list[float], weight: object) -> list[float]:
    """How fast each output changes with one weight."""
    adapter, ends = network.adapter, []
    number = adapter.number(weight)
    for step in STEP, -STEP:
        adapter.set_data(weight, number + step)
        ends.append(network.numbers(x))
    adapter.set_data(weight, number)
    return [(above - below) / (2 * STEP) for above, below in zip(*ends, strict=True)]


def idle_fault(network: Network, idle: list[str]) -> Fault:
    count = len(network.weights)
    seen = f"only {count - len(idle)} of its {count} parameters affect the output"
    fault = Fault("idle", f"{seen}; {idle[0]} does not", "", what="affect the output", lacking=idle)
    fault.likely = "every weight and the bias must enter the sum, and zip stops at the shorter list"
    fault.pattern = r"sum|zip|return\b"
    if network.design.kind == "mlp":
        fault.likely, fault.pattern = UNCHAINED, r"= *[\w.\[\]]+\(\w*\)|return\b"
    return fault


def is_near(a: float, b: float) -> bool:
    """For finite differences with STEP, whose error is about its square."""
    return math.isclose(a, b, rel_tol=1e-3, abs_tol=1e-4)


def gradient_faults(
    network: Network, x: list[float], output: int, slopes: list[float]
) -> Iterator[Fault]:
    _, by_weight, by_input = network.gradients(x, output)
    rows = list(zip(network.weights, by_weight, slopes, strict=True))
    for i, grad in enumerate(by_input if network.design.kind != "mlp" else []):
        above, below = ([v + h * (i == k) for k, v in enumerate(x)] for h in (STEP, -STEP))
        slope = (network.numbers(above)[output] - network.numbers(below)[output]) / (2 * STEP)
        rows.append((f"x[{i}]", grad, slope))
    if wrong := [row for row in rows if not is_near(*row[1:])]:
        path, grad, slope = wrong[0]
        yield Fault(
            "gradient",
            f"{path}.grad is {grad:.4g}, and finite differences give {slope:.4g}",
            "the graph is cut: a forward pass must compute with Values, never with their .data",
            pattern=rf"\.{network.adapter.data_name}\b|return\b",
            what="get the right gradient",
            lacking=[path for path, *_ in wrong],
        )


def is_weighted_sum(x: list[float], slopes: list[float]) -> bool:
    """If so, its slopes in the weights and the bias stand in the ratios x[0] : x[1] : x[2] : 1."""
    sizes = sorted(abs(slope) for slope in slopes if slope)
    right = sorted([*x, 1.0])
    return len(sizes) == len(right) and all(
        map(is_near, [s / sizes[-1] for s in sizes], right, strict=True)
    )


def is_linear(network: Network) -> bool:
    for _ in range(8):
        network.assign(-1, 1)
        a, b = ([network.rng.uniform(-4, 4) for _ in range(network.sizes[0])] for _ in range(2))
        middle = [(p + q) / 2 for p, q in zip(a, b, strict=True)]
        for p, q, between in zip(*map(network.numbers, (a, b, middle)), strict=True):
            if not is_near((p + q) / 2, between):
                return False
    return True


def against_reference(network: Network, reference: Network) -> Iterator[Fault]:
    """With every weight equal, it does not matter in which order the two keep them."""
    if (count := len(network.weights)) != len(reference.weights):
        seen = f"it holds {count} weights and biases, expected {len(reference.weights)}"
        yield Fault("count", seen, "a size, or a bias, is not as assigned", "__init__", "=")
    for weight in 0.3, -0.4, 0.8, -0.15:
        for x in [0.5, 0.9, 0.3], [-1.5, 0.2, -0.7]:
            x = x[: network.sizes[0]]
            for each in network, reference:
                each.assign(weight, weight)
            got, right = network.numbers(x), reference.numbers(x)
            if len(got) != len(right) or not all(map(close, got, right, strict=True)):
                got_text, right_text = (", ".join(f"{v:.5g}" for v in vs) for vs in (got, right))
                seen = f"with every weight {weight} and x = {x}, it gives {got_text}"
                likely = "an activation is not the one that was assigned, or not in its place"
                yield Fault("answers", f"{seen}, expected {right_text}", likely)


def listing_fault(network: Network) -> Fault | None:
    network.parameters()  # the first call may change what the second gives
    listed, likely = network.parameters(), "it must return one flat list of Values, each once"
    if odd := [p for p in listed if not network.adapter.is_node(p)]:
        return Fault("list", f"it lists a {type(odd[0]).__name__}", likely, "parameters")
    ids = set(map(id, listed))
    if missing := [path for path, weight in network.weights.items() if id(weight) not in ids]:
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        seen, likely = f"it leaves out {missing[0]}{more}", "what it leaves out is never trained"
        return Fault("list", seen, likely, "parameters", what="are listed", lacking=missing)
    if len(listed) != len(network.weights):
        seen = f"it lists {len(listed)} Values, and holds {len(network.weights)}"
        return Fault("list", seen, likely, "parameters")
    return None


def repeats_fault(network: Network) -> Fault | None:
    adapter, weights = network.adapter, network.weights
    first: dict[int, str] = {}
    for path, item in slots(adapter, network.model):
        other = first.setdefault(id(item), path)
        is_sibling = other != path and other.rpartition("[")[0] == path.rpartition("[")[0] != ""
        if is_sibling and any(name.startswith(other) for name in weights):
            likely = "[Value(r)] * n repeats a single object: make each one in a loop"
            return Fault(
                "repeats", f"{other} and {path} are one object", likely, "__init__", r"\*|="
            )
    neurons = defaultdict(list)
    for path, weight in weights.items():
        neurons[path.rpartition(".")[0]].append(adapter.number(weight))
    has_twins = len(set(map(tuple, neurons.values()))) < len(neurons)
    if has_twins or len({adapter.number(w) for w in weights.values()}) <= 2 < len(weights) - 1:
        likely = "neurons that start alike stay alike: draw each weight at random, and seed once"
        seen = "two neurons start alike" if has_twins else "the weights start from the same number"
        return Fault("repeats", seen, likely, "__init__", "range|=")
    return None


def zeroing_fault(network: Network) -> Fault | None:
    adapter, weights = network.adapter, network.weights
    network.assign(0.1, 0.4)
    before = [adapter.number(w) for w in weights.values()]
    for weight in weights.values():
        adapter.set_grad(weight, 1.0)
    network.model.zero_grad()
    likely = "it must set each parameter's grad to 0"
    if [adapter.number(w) for w in weights.values()] != before:
        return Fault("zero", "it changes the weights", f"it wipes data; {likely}", "zero_grad", "=")
    if stale := [path for path, weight in weights.items() if adapter.grad(weight)]:
        seen = f"{stale[0]}.grad is still 1"
        return Fault("zero", seen, likely, "zero_grad", "=", "are set to 0", stale)
    return None


def range_fault(network: Network) -> Fault | None:
    outputs = []
    for _ in range(24):
        network.assign(-1, 1)
        outputs += network.numbers(X[0][: network.sizes[0]])
    if min(outputs) != 0:
        return None
    likely = "a ReLU on the last layer, which then cannot give -1 and may stop learning"
    return Fault("range", "the output is never below 0", likely, "__init__", "Layer")


def training_fault(network: Network) -> Fault | None:
    adapter = network.adapter
    for rate in 0.03, 0.3, 0.003, 1.0:
        network.assign(0.2, 0.5)
        losses = []
        for x, target in [*zip(X, TARGETS, strict=True)] * 8:
            out, grads, _ = network.gradients(x[: network.sizes[0]], 0)
            losses.append((out - target) ** 2)
            step = rate * max(-1, min(1, 2 * (out - target)))
            for weight, grad in zip(network.weights.values(), grads, strict=True):
                adapter.set_data(weight, adapter.number(weight) - step * grad)
        if sum(losses[-4:]) < sum(losses[:4]) / 2:
            return None
    seen = f"the loss went from {sum(losses[:4]):.3g} to {sum(losses[-4:]):.3g}"
    return Fault("training", seen, "each call must compute anew, from the weights as they are now")
