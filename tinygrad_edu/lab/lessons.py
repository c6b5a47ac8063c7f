"""Each lesson is a link: some settings, a title, and a few steps."""

from urllib.parse import urlencode


def lesson(title: str, settings: str, *steps: str) -> tuple[str, str]:
    """A step is "controls and panels | what to do, and what should happen | what it means"."""
    words = urlencode({"note": title, "steps": "\n".join(steps)})
    return title, f"{settings}&{words}"


LESSONS = dict(
    [
        lesson(
            "XOR needs a hidden layer",
            "data=xor&layers=&rate=0.1&seed=1&speed=20&stop=40",
            "play output | Press Play, and watch the dark line in Output. It moves about, but "
            "never parts the two colours. | With no hidden layer the boundary is straight, and "
            "no straight line parts XOR. The loss stays at that of guessing.",
            "layers play output | Under Network, press + to add a layer, and then Play. The line "
            "bends around the clusters. | Each hidden neuron draws one line, and the output "
            "combines them.",
            "layers features play output | Press − to remove the layer. Under Inputs, switch on "
            "x·y, and press Play. It is solved again. | The sign of x·y is the answer. A hidden "
            "layer learns such features, so that you need not find them.",
        ),
        lesson(
            "Vanishing gradients",
            "data=circles&layers=5,5,5,5,5,5,5,5&activation=sigmoid&edges=gradients"
            "&speed=20&stop=60",
            "neurons | Look at the bars under Neurons, from right to left. They shrink at every "
            "layer, by over 10,000 times in all. "
            "| A sigmoid's slope is at most ¼, so each layer shrinks the "
            "gradient on its way back.",
            "play losses | Press Play, and watch the Loss chart. It stays on the line of guessing. "
            "| The first layers get almost no gradient, so they do not learn.",
            "activation play losses neurons | Set Activation to relu, and press Play. The bars "
            "even out, and the loss falls. | Where a ReLU is on, its slope is 1, so the gradient "
            "passes whole.",
        ),
        lesson(
            "Dead ReLUs",
            "data=circles&activation=relu&optimizer=Adam&rate=1&edges=gradients&speed=5&stop=10",
            "play neurons | Press Play, and watch Neurons. Most get a ✕ within a few epochs. "
            "| Long steps have pushed them to where ReLU is flat, for every point.",
            "rate play neurons | Set Rate to 0.01, and press Play again. The crosses stay. "
            "| No gradient reaches a dead unit, so no rate can bring it back.",
            "rate reset play neurons | Leave Rate at 0.01. Press Reset, and then Play. Almost none "
            "dies, and the loss falls. | Short steps from the start keep the units alive.",
        ),
        lesson(
            "Too high a rate",
            "data=abs&size=100&layers=&loss=squared_error&rate=1.05&batch=0&seed=10&speed=2&stop=12",
            "step output | Press Step three times, and watch the line in Output. It jumps from one "
            "side of the data to the other. | Each step goes the right way, but so far that it "
            "overshoots.",
            "play losses output | Press Play, and watch the Loss chart. It climbs, faster and "
            "faster. | Each step overshoots by more than the last. This is divergence.",
            "rate reset play losses output | Set Rate to 0.1. Press Reset, and then Play. The line "
            "settles in the middle of the data. | A shorter step stops before it has passed the "
            "lowest loss.",
        ),
        lesson(
            "Momentum",
            "data=spirals&rate=0.03&batch=50&speed=250&stop=600",
            "play losses | Press Play, and watch the Loss chart. For 600 epochs it hardly leaves "
            "the line of guessing. | This is a plateau. The gradient is small, so SGD crawls.",
            "optimizer reset play losses output | Set Optimizer to momentum. Press Reset, and then "
            "Play. In the same 600 epochs the loss falls to near 0. | Momentum adds up small "
            "gradients that point the same way, so it crosses the plateau about ten times as fast.",
        ),
        lesson(
            "Overfitting",
            "noise=0.4&size=100&seed=2&layers=16,16&optimizer=Adam&rate=0.01&speed=60&stop=400",
            "play losses | Press Play, and watch the Loss chart. The training loss falls, while "
            "the held-out loss turns back up. | The network has begun to learn the noise in its "
            "training points.",
            "output | Look at Output. The boundary winds around single filled points, and the "
            "hollow ones pay for it. | Hollow points are held out. They show how it does on new "
            "data.",
            "decay reset play losses output | Set Weight decay to 0.01. Press Reset, and then "
            "Play. The boundary stays smooth. | Decay keeps the weights small. The training loss "
            "is higher, and the held-out loss lower.",
        ),
    ]
)
