"""Each lesson is a link: some settings, and a sentence on what to try."""

from __future__ import annotations

from urllib.parse import urlencode


def lesson(note: str, settings: str) -> str:
    return f"{settings}&{urlencode({'note': note})}"


LESSONS = {
    "XOR needs a hidden layer": lesson(
        "Press Play: with no hidden layer the boundary is a line, and no line parts XOR. "
        "Add a layer, or the input x·y.",
        "data=xor&layers=&rate=0.1&speed=20",
    ),
    "Vanishing gradients": lesson(
        "Press Play, and read the bars: each sigmoid layer shrinks the gradient on its way back, "
        "so nothing is learnt. Switch to relu.",
        "data=circles&layers=5,5,5,5,5,5,5,5&activation=sigmoid&edges=gradients&speed=20",
    ),
    "Dead ReLUs": lesson(
        "Press Play: long steps push units to where ReLU is flat. Lower the rate to 0.01, and "
        "they stay dead, for no gradient reaches them. Then press Reset.",
        "data=circles&activation=relu&optimizer=Adam&rate=1&edges=gradients&speed=1",
    ),
    "Too high a rate": lesson(
        "Press Play: each step overshoots by more than the last. Reset, and find the highest "
        "rate that still goes down.",
        "data=sine&size=100&layers=8&loss=squared_error&rate=1&batch=0&speed=20",
    ),
    "Momentum": lesson(
        "Press Play, and watch plain SGD crawl along a plateau. Then switch the optimizer to "
        "momentum, without stopping.",
        "data=spirals&rate=0.03&batch=50&speed=60",
    ),
    "Overfitting": lesson(
        "Press Play: the training loss goes on falling, while the held-out loss turns back up. "
        "Try a weight decay of 0.01, or dropout.",
        "noise=0.4&size=100&seed=2&layers=16,16&optimizer=Adam&rate=0.01&speed=60",
    ),
}
