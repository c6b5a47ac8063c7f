"""B1. Boosting is gradient descent on the scores, for any loss written in Values."""

from _slides import save, slide

from tinygrad_edu import datasets
from tinygrad_edu.baselines import GradientBoosting
from tinygrad_edu.losses import squared_error
from tinygrad_edu.train import pure
from tinygrad_edu.viz import plot_fit


@pure
def robust(score, target):
    """Like the squared error when close, like the absolute error when far."""
    return ((score - target) ** 2 + 0.01).sqrt()


X, y = datasets.curve(120, noise=0.08)
clean = y.copy()
y[10::20] += 2.5  # outliers

*fits, curves = panels = slide("One loop, two losses; the engine supplies ∇L", 3)
for ax, loss in zip(fits, [squared_error, robust], strict=True):
    model = GradientBoosting(loss, rounds=150).fit(X, y)
    plot_fit(model, X, y, ax=ax)
    ax.get_legend().remove()
    ax.set_title(f"{loss.__name__}: R² {model.score(X, clean):.2f} without outliers")
    curves.plot(model.losses_, label=loss.__name__)
    print(ax.get_title())
curves.set(title="Each round goes downhill", xlabel="round", ylabel="mean loss", ylim=0)
curves.legend()
save(panels)
