"""What a page can ask for. Settings travel as text, just as a link holds them."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from ..nn import ACTIVATIONS
from ..optim import SGD, Adagrad, Adam, Optimizer
from ..support.tables import Array

MOST_ROWS, MOST_LAYERS, WIDEST, MOST_ROUNDS, LONGEST_NOTE = 5000, 8, 32, 200, 400
MOST_STEPS = 20  # of a lesson


class Toy(NamedTuple):
    title: str
    function: str  # in `datasets`
    noise: float
    options: dict[str, Any]


class Feature(NamedTuple):
    title: str
    code: str  # for the script
    of: Callable[[Any, Any], Array]


TOYS = {
    "moons": Toy("Moons", "moons", 0.1, {}),
    "circles": Toy("Circles", "circles", 0.1, {}),
    "xor": Toy("XOR", "xor", 0.3, {}),
    "spirals": Toy("Two spirals", "spirals", 0.03, {}),
    "spirals3": Toy("Three spirals", "spirals", 0.03, {"classes": 3, "turns": 0.75}),
    **{
        shape: Toy(f"Curve: {shape}", "curve", 0.05, {"shape": shape})
        for shape in ("sine", "bump", "step", "abs")
    },
}
FEATURES = {
    "x": Feature("x", "x", lambda x, y: x),
    "y": Feature("y", "y", lambda x, y: y),
    "xx": Feature("x²", "x * x", lambda x, y: x * x),
    "yy": Feature("y²", "y * y", lambda x, y: y * y),
    "xy": Feature("x·y", "x * y", lambda x, y: x * y),
    "sinx": Feature("sin x", "np.sin(x)", lambda x, y: np.sin(x)),
    "siny": Feature("sin y", "np.sin(y)", lambda x, y: np.sin(y)),
    "sin5x": Feature("sin 5x", "np.sin(5 * x)", lambda x, y: np.sin(5 * x)),
    "sin5y": Feature("sin 5y", "np.sin(5 * y)", lambda x, y: np.sin(5 * y)),
}
OPTIMIZERS: dict[str, tuple[Callable[..., Optimizer], dict[str, float]]] = {
    "SGD": (SGD, {}),
    "momentum": (SGD, {"momentum": 0.9}),
    "Adagrad": (Adagrad, {}),
    "Adam": (Adam, {}),
}
FOR_NUMBERS, FOR_MANY_CLASSES = ["squared_error", "absolute_error"], ["cross_entropy"]
FOR_TWO_CLASSES = ["logistic", "hinge", "exponential", *FOR_NUMBERS]

# Each choice, with what the page calls it.
CHOICES: dict[str, dict[str, str]] = {
    "data": {
        **{name: toy.title for name, toy in TOYS.items()},
        "points": "Points that I click",
        "table": "My table…",
    },
    "target": {"classes": "classes", "numbers": "numbers"},
    "features": {name: feature.title for name, feature in FEATURES.items()},
    "activation": {name: name for name in ACTIVATIONS},
    "loss": {name: name for name in FOR_TWO_CLASSES + FOR_MANY_CLASSES},
    "optimizer": {name: name for name in OPTIMIZERS},
    "rival": {"none": "nothing", "adaboost": "AdaBoost", "kernel": "kernel ridge"},
    "edges": {"weights": "weights", "gradients": "gradients"},
}
RANGES: dict[str, tuple[float, float]] = {
    "noise": (0.0, 2.0),
    "size": (4, MOST_ROWS),
    "held": (0, 90),
    "seed": (0, 1_000_000),
    "scale": (0.0, 100.0),
    "dropout": (0.0, 0.95),
    "rate": (0.0, 1000.0),
    "batch": (0, MOST_ROWS),
    "decay": (0.0, 10.0),
    "rounds": (1, MOST_ROUNDS),
    "gamma": (0.001, 1000.0),
    "speed": (0, 10_000),
    "stop": (0, 10_000_000),
}
IN_MID_RUN = {"optimizer", "rate", "batch", "decay"}
ONLY_SHOWN = {"rival", "rounds", "gamma", "edges", "speed", "stop", "note", "steps"}
PLACES = "play", "step", "reset", "output", "losses", "neurons"  # that a lesson can light up


@dataclass(frozen=True)
class Settings:
    data: str = "moons"
    noise: float = 0.1
    size: int = 500
    held: int = 50  # the percentage that is held out
    seed: int = 0
    points: str = "-0.6,0.5,-1 -0.4,-0.6,-1 0.5,0.6,1 0.7,-0.4,1"
    table: str = ""  # as `table.tidy` writes it
    target: str = "classes"  # what the table's last column holds
    features: tuple[str, ...] = ("x", "y")
    layers: tuple[int, ...] = (8, 8)  # the hidden ones
    activation: str = "tanh"
    scale: float = 1.0
    dropout: float = 0.0
    loss: str = "logistic"
    optimizer: str = "SGD"
    rate: float = 0.03
    batch: int = 10  # 0 means all rows
    decay: float = 0.0
    rival: str = "none"
    rounds: int = 10
    gamma: float = 3.0
    edges: str = "weights"
    stop: int = 0  # the epoch at which Play pauses; 0 means none
    note: str = ""
    steps: str = ""  # of a lesson, one on each line
    # Epochs a second, or 0 for the most. It comes last, so a link that lacks it has been cut short.
    speed: int = 0

    @classmethod
    def read(cls, texts: dict[str, Any]) -> Settings:
        is_ours = {"noise", "size", "held", "seed"} <= texts.keys() and "speed" not in texts
        if is_ours and (texts.get("data") in ("table", "points") or "steps" in texts):
            raise ValueError("it was cut short, so its end is missing; ask for it again")
        found = {name: read_setting(name, text) for name, text in texts.items()}
        data = found.get("data", cls.data)
        usual = {"noise": TOYS[data].noise} if data in TOYS else {"held": 20 * (data == "table")}
        return cls(**(usual | found))

    def texts(self) -> dict[str, str]:
        def text(value: Any) -> str:
            if isinstance(value, tuple):
                return ",".join(map(str, value))
            return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)

        return {name: text(value) for name, value in asdict(self).items()}

    def differences(self, other: Settings) -> set[str]:
        return {name for name, value in vars(self).items() if value != getattr(other, name)}


NAMES = [setting.name for setting in fields(Settings)]


def read_setting(name: str, text: Any) -> Any:
    one_of("setting", name, NAMES)
    if not isinstance(text, str):
        raise ValueError(f"{name}: expected text, got {text!r:.40}")
    if name == "layers":
        widths = items(text)
        if len(widths) > MOST_LAYERS:
            raise ValueError(f"layers: the limit is {MOST_LAYERS} hidden layers, got {len(widths)}")
        return tuple(in_range("a layer's width", width, 1, WIDEST) for width in widths)
    if name == "features":
        chosen = {one_of(name, item, FEATURES) for item in items(text)}
        if not chosen:
            raise ValueError("features: the network needs at least one input")
        return tuple(feature for feature in FEATURES if feature in chosen)
    if name in CHOICES:
        return one_of(name, text, CHOICES[name])
    if name in RANGES:
        return in_range(name, text, *RANGES[name])
    if name == "note" and len(text) > LONGEST_NOTE:
        raise ValueError(f"note: the limit is {LONGEST_NOTE} characters, got {len(text):,}")
    if name == "steps":
        check_steps(text)
    return text


def check_steps(text: str) -> None:
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) > MOST_STEPS or any(len(line) > 2 * LONGEST_NOTE for line in lines):
        raise ValueError(f"steps: the limit is {MOST_STEPS}, of {2 * LONGEST_NOTE} characters each")
    for number, line in enumerate(lines, 1):
        parts = re.split(r"(?:^|\s)\|(?=\s|$)", line)  # so that a step can speak of |dL/dw|
        if len(parts) not in (2, 3):
            raise ValueError(
                f"step {number}: expected “rate losses | what to do | what it means”, "
                "with spaces around each of the two bars"
            )
        for name in items(parts[0]):
            one_of(f"step {number}", name, [*PLACES, *NAMES])


def items(text: str) -> list[str]:
    return re.split(r"\s*,\s*|\s+", text.strip()) if text.strip() else []


def one_of(name: str, text: str, known: Collection[str]) -> str:
    if text not in known:
        raise ValueError(f"{name}: expected one of {', '.join(known)}; got {text!r:.40}")
    return text


def in_range(name: str, text: str, low: float, high: float) -> Any:
    """A whole number if `low` is one."""
    kind = type(low)
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        what = "a whole number" if kind is int else "a number"
        raise ValueError(f"{name} must be {what} from {low:,.9g} to {high:,.9g}, got {text!r:.40}")
    return number
