"""B5. Boosting solves a zero-sum game, whose value is ½ - γ*."""

import numpy as np
from _slides import save, slide
from scipy.optimize import linprog

from tinygrad_edu import datasets
from tinygrad_edu.baselines import error_matrix, solve_game

errors, _ = error_matrix(*datasets.moons(20))
game = solve_game(errors, rounds=5000)

# The same value by linear programming: the least v such that some vote errs by at most v anywhere.
stumps, examples = errors.shape
at_most_v, sums_to_1 = (np.c_[errors.T, -np.ones(examples)], [0] * examples), [[1] * stumps + [0]]
value = linprog([0] * stumps + [1], *at_most_v, sums_to_1, [1]).fun
print(f"Value {value:.4f}, between {game.lower[-1]:.4f} and {game.upper[-1]:.4f}")
print(f"The edge is {0.5 - value:.4f}, so a weighted vote separates the data")
xor, _ = error_matrix([[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1])
print(f"On XOR the value is {solve_game(xor).value:.2f}: no edge, and no such vote")

left, right = panels = slide("Stumps against examples", 2)
left.imshow(errors.T, cmap="Greys", aspect="auto", interpolation="nearest", vmax=1.3)
left.set(
    title="Dark where the stump errs", xlabel="stump", ylabel="example", yticks=range(0, 20, 5)
)
rounds = np.arange(1, 5001)
right.semilogx(rounds, game.upper, label="the vote's worst example")
right.semilogx(rounds, game.lower, label="the weights' best stump")
right.axhline(value, color="black", linestyle="--", linewidth=1, label="linear program")
right.set(title="Multiplicative weights closes the gap", xlabel="round", ylabel="error")
right.legend()
save(panels)
