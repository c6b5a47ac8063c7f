"""Broken scripts in many styles. Each returns a diagnosis, and is listed with its true cause.

Where a line ends in "# here", the first finding must point to it.
"""

import math
import random

import numpy as np
from sklearn.datasets import load_diabetes, load_digits, load_iris, load_wine

from tinygrad_edu import MLP, Layer, Module, Neuron, Value, arrays, datasets, primitive, softmax
from tinygrad_edu.layers import Dropout, Embedding, Sequential
from tinygrad_edu.losses import cross_entropy, hinge, logistic, squared_error
from tinygrad_edu.optim import SGD, Adam, Optimizer
from tinygrad_edu.train import DivergenceError, batched, diagnose, diagnose_step, fit, pure

SCRIPTS = []
MOONS, SINE, XOR = datasets.moons(), datasets.curve(), datasets.xor()
DIGITS = load_digits(return_X_y=True)
IRIS = (x := load_iris().data) - x.mean(axis=0), load_iris().target
LETTERS = (ids := np.arange(120) * 7 % 11)[:, None] + [0, 1], (ids + 2) % 12


def cause(id):
    def listed(script):
        SCRIPTS.append((script, id))
        return script

    return listed


def zero_one(y):
    return (y + 1) // 2


def binary_cross_entropy(p, y):
    return -(y * p.log() + (1 - y) * (1 - p).log())


class ByHand(Module):
    """A hidden layer as lists of Values."""

    def __init__(self, weight, bend=Value.tanh, width=6):
        self.W = [[Value(weight()) for _ in range(2)] for _ in range(width)]
        self.b = [Value(0.0) for _ in range(width)]
        self.v, self.bend = [Value(weight()) for _ in range(width)], bend

    def __call__(self, x):
        sums = [w[0] * x[0] + w[1] * x[1] + b for w, b in zip(self.W, self.b, strict=True)]
        return sum(v * self.bend(z) for v, z in zip(self.v, sums, strict=True))


# The graph


@cause("no-gradient")
def a_loss_from_data():
    def loss(out, y):
        return Value((out.data - y) ** 2)  # here

    return diagnose(MLP(1, [8, 1], seed=0), *SINE, loss=loss)


@cause("no-gradient")
def a_loss_that_is_a_float():
    def loss(out, y):
        return math.log1p(math.exp(-y * out.data))  # here

    return diagnose(MLP(2, [8, 1], seed=0), *MOONS, loss=loss)


@cause("no-gradient")
def an_activation_from_math():
    class Net(Module):
        def __init__(self):
            self.first, self.second = Layer(4, 8, False, seed=0), Layer(8, 3, False, seed=1)

        def __call__(self, x):
            hidden = [math.tanh(h.data) for h in self.first(x)]  # here
            return self.second(hidden)

    return diagnose(Net(), *IRIS, loss=cross_entropy)


@cause("no-gradient")
def embeddings_through_numpy():
    def to_numpy(rows):
        return arrays.data(rows).tolist()  # here

    model = Sequential(Embedding(12, 3, seed=0), to_numpy, Layer(6, 12, False, seed=0))
    return diagnose(model, *LETTERS, loss=cross_entropy)


@cause("no-gradient")
def a_layer_that_is_never_called():
    class Net(Module):
        def __init__(self):
            self.a, self.b, self.c = Layer(2, 6, seed=0), Layer(6, 6, seed=1), Neuron(6, False)

        def __call__(self, x):
            return self.c(self.a(x))

    return diagnose(Net(), *MOONS, loss=hinge)


@cause("no-gradient")
def one_factor_from_data():
    def loss(logits, y):
        exps = [x.exp() for x in logits]
        total = sum(e.data for e in exps)  # here
        return -(exps[y] / total).log()

    return diagnose(MLP(4, [6, 3], seed=0), *IRIS, loss=loss)


@cause("wrong-gradient")
def a_wrong_derivative():
    swish = primitive(lambda x: (x / (1 + math.exp(-x)), (1 / (1 + math.exp(-x)),)))
    return diagnose(MLP(2, [6, 1], swish, seed=0), *MOONS, loss=logistic)


@cause("no-update")
def a_parameters_method_that_forgets():
    class Net(Module):
        def __init__(self):
            self.a, self.b = Layer(2, 6, seed=0), Layer(6, 1, False, seed=0)

        def __call__(self, x):
            return self.b(self.a(x))

        def parameters(self):
            return self.b.parameters()

    return diagnose(Net(), *XOR, loss=hinge)


@cause("no-update")
def an_optimizer_from_an_earlier_cell():
    optimizer = SGD(MLP(2, [4, 1]).parameters(), 0.1)
    return diagnose(MLP(2, [4, 1]), *MOONS, loss=hinge, optimizer=optimizer)


# Numbers that are not finite


@cause("not-finite")
def the_log_of_a_raw_output():
    def loss(out, y):
        return -out[y].log()  # here

    return diagnose(MLP(4, [8, 3], seed=0), *IRIS, loss=loss)


@cause("not-finite")
def a_gap_in_the_data():
    X = MOONS[0].copy()
    X[77, 1] = np.nan
    return diagnose(MLP(2, [8, 1]), X, MOONS[1], loss=hinge)


@cause("not-finite")
def a_weight_that_is_nan():
    model = MLP(1, [4, 1], "tanh", seed=0)
    model.layers[0].neurons[2].b.data = math.nan
    return diagnose(model, *SINE, loss=squared_error)


@cause("not-finite")
def a_relative_error_with_one_target_of_zero():
    def loss(out, y):
        return abs(out - y) / abs(y)  # here

    y = SINE[1].copy()
    y[61] = 0
    return diagnose(MLP(1, [4, 1], seed=0), SINE[0], y, loss=loss)


# Outputs, losses and labels


@cause("softmax-twice")
def a_softmax_before_cross_entropy():
    model = Sequential(MLP(64, [16, 10], seed=0), softmax)
    return diagnose(model, DIGITS[0] / 16, DIGITS[1], loss=cross_entropy)


@cause("softmax-twice")
def a_softmax_by_hand_twice():
    def shares(xs):
        exps = [x.exp() for x in xs]
        return [e / sum(exps) for e in exps]

    model = Sequential(MLP(4, [5, 3], seed=0), shares)
    return diagnose(model, *IRIS, loss=lambda p, y: -shares(p)[y].log())


@cause("softmax-twice")
def sigmoids_before_cross_entropy():
    return diagnose(MLP(4, [8, 3], out_nonlin="sigmoid", seed=0), *IRIS, loss=cross_entropy)


@cause("bad-labels")
def zeros_and_ones_for_hinge():
    return diagnose(MLP(2, [8, 1], seed=0), MOONS[0], zero_one(MOONS[1]), loss=hinge)


@cause("bad-labels")
def zeros_and_ones_for_a_hinge_of_ones_own():
    model = MLP(2, [8, 1], seed=0)
    return diagnose(model, XOR[0], zero_one(XOR[1]), loss=lambda s, y: (1 - y * s).relu())


@cause("bad-labels")
def minus_one_for_binary_cross_entropy():
    model = MLP(2, [8, 1], out_nonlin="sigmoid", seed=0)
    return diagnose(model, *MOONS, loss=binary_cross_entropy)


@cause("bad-labels")
def classes_that_count_from_one():
    return diagnose(MLP(4, [8, 3], seed=0), IRIS[0], IRIS[1] + 1, loss=cross_entropy)


@cause("bad-labels")
def minus_one_as_an_index():
    return diagnose(MLP(2, [8, 2], seed=0), *MOONS, loss=lambda o, y: -softmax(o)[int(y)].log())


@cause("bad-labels")
def a_relu_on_the_output():
    return diagnose(MLP(1, [8, 1], out_nonlin=True, seed=1), *SINE, loss=squared_error)


@cause("bad-labels")
def a_tanh_for_targets_up_to_five():
    model = MLP(1, [8, 1], "tanh", "tanh", seed=0)
    return diagnose(model, SINE[0], 5 * SINE[1], loss=lambda o, y: (o - y) ** 2)


@cause("bad-labels")
def a_sigmoid_for_signs():
    return diagnose(MLP(2, [8, 1], out_nonlin="sigmoid", seed=0), *MOONS, loss=squared_error)


@cause("uphill")
def a_log_likelihood_with_no_minus():
    return diagnose(MLP(4, [8, 3], seed=0), *IRIS, loss=pure(lambda o, y: -cross_entropy(o, y)))


@cause("uphill")
def an_optimizer_that_adds():
    class Climb(Optimizer):
        def update(self, theta, g, state):  # here
            return theta + self.lr * g, state

    model = MLP(2, [8, 1], seed=0)
    return diagnose(model, *MOONS, loss=logistic, optimizer=Climb(model.parameters(), 0.1))


# Sizes


@cause("unscaled-inputs")
def raw_wine():
    return diagnose(
        MLP(13, [16, 3], "tanh", seed=0), *load_wine(return_X_y=True), loss=cross_entropy
    )


@cause("unscaled-inputs")
def pixels_up_to_255():
    return diagnose(MLP(64, [32, 10], seed=0), DIGITS[0] * 16, DIGITS[1], loss=cross_entropy)


@cause("unscaled-inputs")
def tiny_inputs_for_lists_of_weights():
    return diagnose(ByHand(lambda: random.gauss(0, 1)), MOONS[0] * 1e-4, MOONS[1], loss=hinge)


@cause("unscaled-targets")
def raw_targets():
    X, y = load_diabetes(return_X_y=True)
    return diagnose(MLP(10, [16, 1], seed=0), X / X.std(axis=0), y, loss=squared_error)


@cause("symmetric-weights")
def all_zeros():
    return diagnose(MLP(2, [8, 8, 1], "tanh", init=0), *MOONS, loss=logistic)


@cause("symmetric-weights")
def all_one_number_in_lists():
    return diagnose(ByHand(lambda: 0.5), *XOR, loss=hinge)


@cause("symmetric-weights")
def one_neuron_eight_times():
    model = MLP(2, [8, 1], "tanh", seed=0)
    model.layers[0].neurons = [Neuron(2, "tanh", seed=0)] * 8
    return diagnose(model, *XOR, loss=hinge)


@cause("symmetric-weights")
def one_seed_for_every_neuron():
    model = MLP(2, [8, 1], seed=0)
    model.layers[0].neurons = [Neuron(2, seed=42) for _ in range(8)]
    return diagnose(model, *MOONS, loss=hinge)


@cause("dead-units")
def negative_biases():
    model = MLP(2, [16, 16, 1], seed=0)
    for neuron in model.layers[1].neurons:
        neuron.b.data = -20.0
    return diagnose(model, *MOONS, loss=hinge)


@cause("dead-units")
def saturated_by_large_weights():
    model = Sequential(
        Embedding(12, 8, seed=0), Layer(16, 30, "tanh", 5.0, 0), Layer(30, 12, False, seed=0)
    )
    return diagnose(model, *LETTERS, loss=cross_entropy)


@cause("dead-units")
def saturated_lists_of_weights():
    return diagnose(ByHand(lambda: random.gauss(0, 50)), *MOONS, loss=logistic)


@cause("vanishing-gradients")
def a_tower_of_sigmoids():
    return diagnose(
        MLP(2, [5] * 10 + [1], "sigmoid", init="uniform", seed=0), *MOONS, loss=logistic
    )


@cause("vanishing-gradients")
def tiny_weights_in_a_deep_network():
    return diagnose(MLP(4, [16] * 4 + [3], "tanh", init=0.01, seed=0), *IRIS, loss=cross_entropy)


@cause("exploding-gradients")
def large_weights_in_a_deep_network():
    return diagnose(MLP(1, [32] * 6 + [1], init=2.0, seed=0), *SINE, loss=squared_error)


@cause("first-loss")
def a_last_layer_that_is_too_sure():
    model = Sequential(Layer(64, 100, "tanh", seed=0), Layer(100, 10, False, 6.0, 0))
    return diagnose(model, DIGITS[0] / 16, DIGITS[1], loss=cross_entropy)


@cause("no-activation")
def linear_layers():
    return diagnose(MLP(2, [8, 8, 1], nonlin=False, seed=0), *XOR, loss=hinge)


@cause("cannot-fit")
def one_neuron_for_circles():
    return diagnose(Neuron(2, False, seed=0), *datasets.circles(), loss=logistic)


# Rates


def with_rate(model, data, loss, kind, rate, **options):
    return diagnose(model, *data, loss=loss, optimizer=kind(model.parameters(), rate, **options))


@cause("rate-too-high")
def sgd_at_ten():
    return with_rate(MLP(1, [16, 1], seed=0), SINE, squared_error, SGD, 10)


@cause("rate-too-high")
def adam_at_one():
    return with_rate(
        MLP(64, [32, 32, 10], seed=0), (DIGITS[0] / 16, DIGITS[1]), cross_entropy, Adam, 1
    )


@cause("rate-too-high")
def momentum_with_a_loss_of_ones_own():
    model = Sequential(Layer(2, 8, seed=0), Dropout(0.1), Layer(8, 1, False, seed=0))
    return with_rate(model, MOONS, lambda o, y: (o - y) ** 2, SGD, 1, momentum=0.9)


@cause("rate-too-high")
def a_model_that_has_diverged():
    model = MLP(1, [8, 1], "softplus", seed=0)
    optimizer = SGD(model.parameters(), 5)
    try:
        fit(model, *SINE, loss=squared_error, optimizer=optimizer)
    except DivergenceError as error:
        assert "diagnose" in str(error)
        return diagnose(model, *SINE, loss=squared_error, optimizer=optimizer)


@cause("rate-too-low")
def sgd_at_a_millionth():
    return with_rate(MLP(2, [16, 1], seed=0), MOONS, hinge, SGD, 1e-6)


@cause("rate-too-low")
def adam_at_a_ten_millionth():
    return with_rate(MLP(4, [8, 3], seed=0), IRIS, cross_entropy, Adam, 1e-7)


@cause("weight-decay")
def too_much_decay():
    return with_rate(MLP(2, [16, 1], seed=0), MOONS, logistic, SGD, 0.1, weight_decay=5)


# Loops of one's own


def mean_loss(model, data=MOONS, loss=hinge):
    return sum(loss(model(x), y) for x, y in zip(data[0][::10], data[1][::10], strict=True)) / 20


@cause("stale-gradients")
def no_zero_grad():
    model = MLP(2, [4, 1], seed=0)

    def step():
        loss = mean_loss(model)
        loss.backward()  # here
        for p in model.parameters():
            p.data -= 0.05 * p.grad
        return loss

    return diagnose_step(step, model)


@cause("stale-gradients")
def zero_grad_with_no_brackets_and_random_batches():
    model, rng = MLP(4, [8, 3], seed=0), np.random.default_rng(0)
    objective, optimizer = batched(model, cross_entropy), Adam(model.parameters())

    def step():
        rows = rng.integers(150, size=16)
        optimizer.zero_grad  # noqa: B018
        loss = objective(IRIS[0][rows], IRIS[1][rows])
        loss.backward()  # here
        optimizer.step()
        return loss

    return diagnose_step(step, model)


@cause("stale-gradients")
def a_loss_from_before_the_loop():
    loss = mean_loss(model := MLP(2, [4, 1], seed=0))
    optimizer = SGD(model.parameters(), 0.1)

    def step():
        model.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    return diagnose_step(step, model)


@cause("no-update")
def zero_grad_after_backward():
    model = MLP(1, [4, 1], seed=0)
    optimizer = SGD(model.parameters(), 0.1, momentum=0.9)

    def step():
        loss = mean_loss(model, SINE, squared_error)
        loss.backward()
        optimizer.zero_grad()  # here
        optimizer.step()
        return loss

    return diagnose_step(step, model)


@cause("no-update")
def no_backward():
    model = ByHand(lambda: random.gauss(0, 1))
    optimizer = Adam(model.parameters(), weight_decay=0.01)

    def step():
        optimizer.zero_grad()
        loss = mean_loss(model)
        optimizer.step()
        return loss

    return diagnose_step(step, model)


@cause("no-update")
def a_name_in_the_place_of_data():
    model = MLP(2, [4, 1], seed=0)

    def step():
        model.zero_grad()
        (loss := mean_loss(model)).backward()
        for p in model.parameters():
            p = p - 0.1 * p.grad  # here
        return loss

    return diagnose_step(step, model)


@cause("no-update")
def biases_that_are_left_out():
    model = MLP(2, [4, 1], "tanh", seed=0)

    def step():
        model.zero_grad()
        (loss := mean_loss(model)).backward()
        for w in (w for layer in model.layers for n in layer.neurons for w in n.w):
            w.data -= 0.1 * w.grad
        return loss

    return diagnose_step(step, model)


@cause("uphill")
def a_plus_for_a_minus():
    model = MLP(2, [4, 1], seed=0)

    def step():
        model.zero_grad()
        (loss := mean_loss(model)).backward()
        for p in model.parameters():
            p.data += 0.05 * p.grad  # here
        return loss

    return diagnose_step(step, model)


@cause("uphill")
def a_sign_twice_in_momentum():
    model = MLP(4, [4, 3], "tanh", seed=0)
    velocity = [0.0] * len(model.parameters())

    def step():
        model.zero_grad()
        (loss := mean_loss(model, IRIS, cross_entropy)).backward()
        for i, p in enumerate(model.parameters()):
            velocity[i] = 0.9 * velocity[i] - 0.01 * p.grad
            p.data -= velocity[i]  # here
        return loss

    return diagnose_step(step, model)


@cause("wrong-update")
def an_equals_for_a_minus_equals():
    model = MLP(2, [4, 1], "tanh", seed=0)

    def step():
        model.zero_grad()
        (loss := mean_loss(model)).backward()
        for p in model.parameters():
            p.data = -0.1 * p.grad  # here
        return loss

    return diagnose_step(step, model)


@cause("no-gradient")
def a_total_of_plain_numbers():
    model = MLP(2, [4, 1], seed=0)

    def step():
        model.zero_grad()
        loss = Value(sum(hinge(model(x), y).data for x, y in zip(*MOONS, strict=True)))  # here
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad
        return loss

    return diagnose_step(step, model)


@cause("rate-too-high")
def a_summed_loss_at_the_usual_rate():
    model = MLP(1, [8, 1], seed=0)

    def step():
        model.zero_grad()
        loss = sum((model(x) - y) ** 2 for x, y in zip(*SINE, strict=True))
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad  # here
        return loss

    return diagnose_step(step, model)


@cause("no-gradient")
def a_loss_that_is_overwritten_in_the_loop():
    model = MLP(2, [4, 1], "tanh", seed=0)

    def step():
        for x, y in zip(*XOR, strict=True):
            total = logistic(model(x), y)  # here
        return descend(model, total / len(XOR[1]))

    return diagnose_step(step, model)


@cause("wrong-gradient")
def backward_on_the_last_term():
    model = MLP(2, [4, 1], "tanh", seed=0)

    def step():
        terms = [logistic(model(x), y) for x, y in zip(*XOR, strict=True)]
        model.zero_grad()
        terms[-1].backward()  # here
        SGD(model.parameters(), 0.1).step()
        return sum(terms)

    return diagnose_step(step, model)


@cause("no-update")
def a_model_that_is_made_in_the_step():
    def step():
        model = MLP(2, [4, 1])  # here
        return descend(model, mean_loss(model))

    return diagnose_step(step, MLP(2, [4, 1]))


@cause("uphill")
def an_error_with_no_square_on_loose_weights():
    w, b = Value(0.5), Value(0.0)

    def step():
        w.grad = b.grad = 0.0
        loss = sum(w * x + b - y for x, y in [(1, 3), (2, 5), (3, 7)])  # here
        loss.backward()
        SGD([w, b], 0.1).step()
        return loss

    return diagnose_step(step, [w, b])


def descend(model, loss):
    model.zero_grad()
    loss.backward()
    SGD(model.parameters(), 0.1).step()
    return loss


def with_update(new_weight):
    model = MLP(2, [8, 1], "tanh", seed=0)

    def step():
        model.zero_grad()
        (loss := mean_loss(model)).backward()
        for p in model.parameters():
            p.data = new_weight(p.data, p.grad)
        return loss

    return diagnose_step(step, model)


@cause("wrong-update")
def a_product_for_a_difference():
    return with_update(lambda w, g: w * 0.1 * g)


@cause("wrong-update")
def only_the_size_of_the_gradient():
    return with_update(lambda w, g: w - 0.1 * abs(g))


@cause("wrong-update")
def a_rate_that_is_added():
    return with_update(lambda w, g: w - (0.1 + g))


@cause("wrong-update")
def a_rate_outside_the_brackets():
    return with_update(lambda w, g: 0.1 * (w - g))


# Losses that ask for the wrong thing


@cause("uphill")
def a_plus_in_the_logistic_loss():
    def loss(out, y):  # here
        return (y * out).softplus()

    return diagnose(MLP(2, [8, 1], seed=0), *MOONS, loss=loss)


@cause("uphill")
def the_two_terms_swapped():
    model = MLP(2, [8, 1], out_nonlin="sigmoid", seed=0)
    X, y = MOONS[0], zero_one(MOONS[1])
    return diagnose(model, X, y, loss=lambda p, y: binary_cross_entropy(p, 1 - y))


@cause("uphill")
def a_likelihood_after_it_was_trained_on():
    model, loss = MLP(4, [6, 3], seed=0), pure(lambda logits, y: -cross_entropy(logits, y))
    fit(model, *IRIS, loss=loss, epochs=30)
    return diagnose(model, *IRIS, loss=loss)


@cause("uphill")
def a_logit_with_no_softmax():
    X, y = LETTERS[0][:, 0], LETTERS[1]
    return diagnose(Embedding(12, 12, seed=0), X, y, loss=lambda logits, y: -logits[y])


@cause("bad-labels")
def every_output_against_the_class_index():
    def loss(outputs, y):  # here
        return sum(abs(out - y) for out in outputs)

    return diagnose(MLP(4, [6, 3], seed=0), *IRIS, loss=loss)


@cause("bad-labels")
def labels_1_and_2_in_a_hinge():
    X, y = MOONS[0], zero_one(MOONS[1]) + 1
    return diagnose(MLP(2, [8, 1], seed=0), X, y, loss=lambda out, y: (1 - y * out).relu())


# Structure and settings


@cause("no-activation")
def lists_of_weights_with_no_bend():
    return diagnose(ByHand(random.random, lambda z: z), *MOONS, loss=hinge)


@cause("no-update")
def a_layer_that_is_made_in_the_call():
    class Net(Module):
        def __init__(self):
            self.read = Neuron(8, False)

        def __call__(self, x):
            return self.read(Layer(2, 8, "tanh")(x))  # here

    return diagnose(Net(), *XOR, loss=hinge)


@cause("no-gradient")
def a_softmax_of_one_output():
    def probability(z):
        return softmax([z])[0]  # here

    model = Sequential(MLP(2, [8, 1], seed=0), probability)
    return diagnose(model, MOONS[0], zero_one(MOONS[1]), loss=squared_error)


@cause("weight-decay")
def a_penalty_with_no_small_factor():
    model = MLP(2, [4, 1], "tanh", seed=0)

    def loss(out, y):  # here
        return logistic(out, y) + sum(p**2 for p in model.parameters())

    return diagnose(model, *MOONS, loss=loss)


@cause("weight-decay")
def weights_that_decay_has_flattened():
    model = MLP(4, [8, 3], seed=0)
    optimizer = SGD(model.parameters(), 0.1, weight_decay=3)
    fit(model, *IRIS, loss=cross_entropy, optimizer=optimizer)
    return diagnose(model, *IRIS, loss=cross_entropy, optimizer=optimizer)


@cause("dropout-too-high")
def the_share_to_keep():
    model = Sequential(Layer(2, 8, seed=0), Dropout(0.9), Layer(8, 1, False, seed=0))
    return diagnose(model, *XOR, loss=hinge)


@cause("momentum-too-high")
def a_momentum_that_never_fades():
    model = MLP(2, [8, 1], "tanh", seed=0)
    return diagnose(model, *MOONS, loss=logistic, optimizer=SGD(model.parameters(), 0.001, 0.9999))


@cause("rate-too-low")
def a_tiny_rate_on_raw_pixels():
    model = MLP(64, [32, 10], seed=0)
    return diagnose(model, *DIGITS, loss=cross_entropy, optimizer=SGD(model.parameters(), 1e-8))


@cause("rate-too-high")
def a_step_onto_the_flat_part_of_tanh():
    model = MLP(2, [8, 1], "tanh", "tanh", seed=0)
    optimizer = SGD(model.parameters(), 30)

    def step():
        optimizer.zero_grad()
        (loss := batched(model, squared_error)(*MOONS)).backward()
        optimizer.step()
        return loss

    return diagnose_step(step, model)


@cause("unscaled-inputs")
def square_feet_in_a_first_loop():
    w, b = Value(0.0), Value(0.0)

    def step():
        w.grad = b.grad = 0.0
        loss = sum((w * x + b - y) ** 2 for x, y in [(900, 2), (1400, 3), (2500, 5)])
        loss.backward()
        SGD([w, b], 0.01).step()
        return loss

    return diagnose_step(step, [w, b])


@cause("symmetric-weights")
def zeros_in_a_loop():
    model = ByHand(lambda: 0.0)
    return diagnose_step(lambda: descend(model, mean_loss(model)), model)


@cause("vanishing-gradients")
def five_hidden_sigmoids():
    model = MLP(2, [8] * 5 + [1], "sigmoid", seed=1)
    return diagnose(model, *MOONS, loss=logistic, optimizer=SGD(model.parameters(), 0.1))
