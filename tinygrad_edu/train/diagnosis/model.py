"""`diagnose`: why a model does not learn from its data."""

import random
from typing import Any

from ...optim import Adam
from ...support.checks import check_count
from ...support.examples import Examples, examples_for
from ...support.interrupts import isolated
from ...support.modes import set_training
from ...support.tables import NotFinite, ignoring_flags
from ..health import Health, health_of
from ..loop import checked_optimizer
from ..step import Loss, check_model, loss_of
from ..tasks import Gradient
from ..trainer import Trainer
from ..trial import leaving_no_trace
from . import cuts, labels, rates, settings, signals, structure
from .case import Case
from .forward import WORK, Stopped, look_at_all_rows, run_examples
from .report import Diagnosis, Finding, listed

LATER = "Mend this first, and call diagnose again: the later experiments were not run."


@isolated
def diagnose(
    model: Any, X: Any, y: Any, *, loss: Loss, optimizer: Any = None, batch_size: int | None = 32
) -> Diagnosis:
    """Run a few short experiments, and report what keeps the model from learning.

    The arguments are as in `fit`. The model and the optimizer are left as they were.

    >>> X, y = moons()
    >>> model = MLP(2, [8, 1], seed=0)
    >>> bool(diagnose(model, X, y, loss=hinge))
    True
    >>> diagnose(model, 1000 * X, y, loss=hinge).findings[0].id
    'unscaled-inputs'
    """
    check_model(model, loss)
    report = Diagnosis()
    try:
        data = examples_for(model, X, y)
    except NotFinite as error:
        cure = "Leave such rows out, or fill the gap with the column's mean."
        finding = Finding("not-finite", "The data has a gap", f"{error}.", cure)
        return Diagnosis([finding], [LATER])
    size = data.count if batch_size is None else check_count("batch_size", batch_size)
    if not model.parameters():
        cure = "Keep each weight as a Value, in an attribute of the Module or in a list there."
        return Diagnosis(
            [Finding("no-gradient", "The model has no parameters", "parameters() is empty.", cure)]
        )
    given = (
        Adam(model.parameters(), 0.01) if optimizer is None else checked_optimizer(optimizer, model)
    )

    def experiments() -> None:
        case = Case(model, loss, data)
        try:
            with ignoring_flags():
                examine(case, given, size, report)
        except Stopped as stop:
            if stop.finding.id == "not-finite":
                report.findings += signals.blown_up(case)
            report.findings.append(stop.finding)
            report.notes.append(LATER)

    leaving_no_trace(experiments, model, loss, given)
    return report


def examine(case: Case, optimizer: Any, batch_size: int, report: Diagnosis) -> None:
    """Each stage runs only if those before it found nothing, since it would see their effects."""
    model, findings = case.model, report.findings
    run_examples(case)
    in_graph = {node for example in case.examples for node in example.order}
    findings += cuts.made_anew(in_graph, case.listener)
    findings += cuts.unreached(case.groups, in_graph, case.listener)
    findings += cuts.unlisted(model, in_graph)
    findings += untrained(case, optimizer)
    if not findings:
        findings += cuts.wrong_gradient(case)
    if case.examples[0].loss.inputs:
        findings += labels.check_outputs(case)
    inputs = signals.input_size([x.order for x in case.examples], set(case.parameters))
    findings += signals.unscaled_inputs(case, inputs)
    findings += signals.blown_up(case)
    is_trainable = case.examples[0].loss.inputs and "no-update" not in {x.id for x in findings}
    if not is_trainable:
        report.notes.append(LATER)
        return

    set_training(model, True)
    twin = rates.twin_of(optimizer)
    trainer = Trainer(model, case.loss, twin, Examples.of(case.sample), seeds=random.Random(0))
    trainer.timer.has_warned = True  # the experiments keep to a budget of their own
    if trainer.prepare_to_train():
        look_at_all_rows(
            case, trainer, case.data.blocks if len(case.data.blocks) == 1 else [case.sample]
        )
    else:
        affordable = max(1, int(WORK / case.work / len(case.data.blocks)))
        look_at_all_rows(case, trainer, [x.part(slice(affordable)) for x in case.data.blocks])
    gradient = Gradient("gradient with no dropout", loss_of(model, case.loss))
    report.layers = health_of(trainer, gradient, case.sample, 2 * WORK)
    runs = rates.Runs(case, trainer, batch_size)
    report.notes.append(f"The loss is {runs.first:.3g} now, and guessing gives {runs.guess:.3g}.")
    if not findings:
        findings += of_the_weights(case, runs, report.layers, inputs)
    if findings:
        report.notes.append(LATER)
    elif not runs.is_affordable or not hasattr(optimizer, "lr"):
        why = "the optimizer has no lr" if runs.is_affordable else f"it is slow: {trainer.reason}"
        report.notes.append(f"The rate was not tried, because {why}.")
    else:
        report.rate = optimizer.lr
        findings += rates.sweep(runs, report.sweep)
        if not findings and not min(runs.first, *report.sweep.values()) < 0.75 * runs.guess:
            if sum(bool(layer.dead.size) for layer in report.layers) > 4:  # layers of neurons
                findings += signals.gradient_sizes(case, report.layers, share=0.1)
            if not findings:
                findings += rates.cannot_fit(runs, report.notes)
        findings += settings.momentum(optimizer)
    trainer.hand_over()


def of_the_weights(
    case: Case, runs: rates.Runs, layers: list[Health], inputs: float
) -> list[Finding]:
    """The second stage. `inputs` is their size."""
    causes = [
        *structure.symmetric(case, layers),
        *structure.no_activation(case),
        *settings.weight_decay(case, runs.optimizer),
        *settings.dropout(case),
    ]
    if causes or runs.first < 0.5 * runs.guess:  # then it has learnt already
        return causes
    signs = [*signals.dead_units(case, layers), *signals.gradient_sizes(case, layers)]
    signs = signs or [*cuts.all_zero(case, layers)]
    if signs or not inputs > 3:  # or else training soon makes up for it
        signs += signals.first_loss(case, runs.first, runs.guess)
    if signs:  # sizes that are harmless by themselves may then be the cause
        causes += signals.unscaled_inputs(case, inputs, large=8)
        causes += settings.weight_decay(case, runs.optimizer, strong=0.1)
    return causes + signs


def untrained(case: Case, optimizer: Any) -> list[Finding]:
    if not hasattr(optimizer, "params"):
        return []
    held = set(optimizer.params)
    left_out = {
        name: [p for p in members if p not in held] for name, members in case.groups.items()
    }
    if not (count := sum(map(len, left_out.values()))):
        return []
    names = listed([name for name, members in left_out.items() if members])
    cure = "Make the optimizer from model.parameters(), after the model is complete."
    if count < len(case.parameters):
        cure += " If you meant to freeze them, all is well."
    evidence = f"It lacks {count:,} of the model's parameters, in {names}."
    return [Finding("no-update", "The optimizer does not hold every parameter", evidence, cure)]
