"""Methods that change the training rows, and fit the model again."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.analysis.mitigate.batch import Batch
from fairness_core.analysis.mitigate.chance import some_rows
from fairness_core.analysis.mitigate.design import RANKING_ROWS, Term, informative, is_amount
from fairness_core.analysis.mitigate.fitting import Candidate, Fitting
from fairness_core.analysis.mitigate.parts import Decorrelation, Reweighing
from fairness_core.analysis.mitigate.recipe import Recipe, Scoring
from fairness_core.analysis.sampling import weights_of
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.names import find_column, fold
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.errors import NotApplicable, listed
from fairness_core.metrics.intervals import divide
from fairness_core.spec.audit_spec import AuditSpec

STRENGTHS = (0.5, 0.75, 1.0)
MOST_DROPPED = 3
Setting = tuple[str, Callable[[], Scoring]]


def reweigh(fitting: Fitting) -> list[Candidate]:
    train, learner = fitting.trainer.rows_with(fitting.name), fitting.trainer.learner

    def refit() -> Scoring:
        reweighing = fit_reweighing(train, fitting.name, fitting.spec)
        weights = reweighing.of(Batch.of(train, fitting.name))
        return Scoring((learner.refit(train, weights),), reweighing=reweighing)

    return _refitted(fitting, "reweigh", [(f"weights by {fitting.spec.reweigh_by.replace('_', ' ')}", refit)])


def fit_reweighing(train: Dataset, name: str, spec: AuditSpec) -> Reweighing:
    """Kamiran and Calders's weights, or the inverse of each group's frequency."""
    attribute = train.attribute(name)
    labels = [[label] for label in train.classes] or [train.coding["negative"], train.coding["positive"]]
    weight = weights_of(train)
    counts = np.array([attribute.totals(weight * (train.target == i)) for i in range(len(labels))])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    ratios = divide(expected, counts)
    if spec.reweigh_by == "group":
        sizes = counts.sum(axis=0)
        ratios[:] = divide(sizes.sum() / np.count_nonzero(sizes), sizes)
    weights = {
        label: {
            group: float(ratio)
            for group, ratio in zip(attribute.groups, row, strict=True)
            if np.isfinite(ratio)
        }
        for spellings, row in zip(labels, ratios, strict=True)
        for label in spellings
    }
    return Reweighing(str(spec.target), weights, None if train.weight is None else spec.weight)


def correlation_remover(fitting: Fitting) -> list[Candidate]:
    train, learner = fitting.trainer.rows_with(fitting.name), fitting.trainer.learner
    inputs = [(f, label) for f, label in learner.model.inputs.matched(train.frame) if f.kind != "unused"]
    own = _own_columns(fitting, [label for _, label in inputs])
    protected = set(map(fold, fitting.goal.study.protected_columns))
    others = [(feature, label) for feature, label in inputs if fold(label) not in protected]
    columns = [label for feature, label in others if not feature.is_coded and is_amount(train.frame[label])]
    if not columns:
        raise NotApplicable("It needs a model with numeric inputs.")

    def setting(strength: float) -> Setting:
        def refit() -> Scoring:
            decorrelation = fit_decorrelation(train, fitting.name, columns, strength)
            frame = decorrelation.of(Batch.of(train, fitting.name))
            moved = replace(train, frame=frame, positions=np.arange(len(frame)))
            return Scoring((learner.refit(moved, drop=own),), decorrelation=decorrelation)

        return f"{strength:.0%} of the correlation removed", refit

    strengths = (
        [fitting.spec.strength] if fitting.spec.strength else STRENGTHS[0 if fitting.thorough else -1 :]
    )
    text = [label for _, label in others if label not in columns]
    notes = [f"Categories are left as they are: {listed(text)}."] if text else []
    return _refitted(fitting, "correlation_remover", [setting(strength) for strength in strengths], notes)


def fit_decorrelation(train: Dataset, name: str, columns: Sequence[str], strength: float) -> Decorrelation:
    """Fairlearn's correlation remover on indicators of the groups, which comes to removing each group's mean."""
    attribute, frame, offsets = train.attribute(name), train.rows(), []
    for column in columns:
        numbers = as_numbers(frame[column])
        weight = np.isfinite(numbers) * weights_of(train)
        sums, sizes = (attribute.totals(v) for v in (weight * np.where(weight > 0, numbers, 0), weight))
        offsets.append(strength * np.nan_to_num(divide(sums, sizes) - divide(sums.sum(), sizes.sum())))
    return Decorrelation(
        tuple(columns), dict(zip(attribute.groups, np.transpose(offsets).tolist(), strict=True)), strength
    )


def drop_features(fitting: Fitting) -> list[Candidate]:
    train, learner = fitting.trainer.rows, fitting.trainer.learner
    inputs = [
        label for feature, label in learner.model.inputs.matched(train.frame) if feature.kind != "unused"
    ]
    if fitting.spec.drop:
        choices = [[find_column(train.frame[inputs], name, "drop") for name in fitting.spec.drop]]
    else:
        own = _own_columns(fitting, inputs)
        some = some_rows(fitting.trainer.rows_with(fitting.name), RANKING_ROWS, fitting.spec.seed)
        ranked = _by_gap_carried(some, fitting.name, [name for name in inputs if name not in own])
        choices = [
            own + ranked[:count] for count in range(0 if own else 1, min(len(ranked), MOST_DROPPED + 1))
        ]
        choices = choices if fitting.thorough else choices[:1]
    if not choices:
        raise NotApplicable("The model would have no inputs left.")

    def setting(names: list[str]) -> Setting:
        return f"without {listed(names, quote=False)}", lambda: Scoring(
            (learner.refit(train, drop=names),), dropped=tuple(names)
        )

    return _refitted(fitting, "drop_features", [setting(names) for names in choices])


def training_transform(study: Study, name: str, method: str) -> Recipe:
    """For an audit of training data, which has no system to refit: the weights or the decorrelation alone."""
    rows, spec = study.dataset, study.spec
    columns = [column for column in informative(rows.frame, study.features) if is_amount(rows.frame[column])]
    if method == "reweigh" and rows.task != "regression":
        scoring = Scoring(reweighing=fit_reweighing(rows, name, spec))
    elif method == "correlation_remover" and columns:
        scoring = Scoring(decorrelation=fit_decorrelation(rows, name, columns, spec.strength or 1))
    else:
        raise NotApplicable(
            "Without scores or a model, only classes can be reweighed and numeric columns decorrelated."
        )
    return Recipe(method, rows.task, rows.attribute(name).grouping, scoring)


def standard_baseline(fitting: Fitting) -> Candidate | None:
    trainer = fitting.trainer
    if not trainer.is_standard:
        return None
    scoring = trainer.once("standard", lambda: Scoring((trainer.learner,)))
    return fitting.unmitigated("standard_learner", "standard learner with no mitigation", scoring)


def _refitted(
    fitting: Fitting, method: str, settings: list[Setting], notes: Sequence[str] = ()
) -> list[Candidate]:
    fitted = []
    for done, (label, refit) in enumerate(settings):
        fitting.progress(done / len(settings), f"Refitting: {label}")
        fitted.append((label, fitting.trainer.once((method, fitting.name, label), refit)))
    chosen, *others = fitting.among_refits(method, fitted)
    own = chosen.recipe.scoring.scorers[0].model.notes
    return [replace(chosen, notes=(*notes, *own), baseline=standard_baseline(fitting)), *others]


def _own_columns(fitting: Fitting, inputs: list[str]) -> list[str]:
    """The model's inputs that are the attribute itself."""
    columns = set(map(fold, fitting.attribute.grouping.columns))
    return [name for name in inputs if fold(name) in columns]


def _by_gap_carried(train: Dataset, name: str, columns: list[str]) -> list[str]:
    """Columns by how far apart the groups would be if the outcome were predicted from that column alone."""
    attribute, frame = train.attribute(name), train.rows()
    weight = weights_of(train)
    outcomes = [train.target == i for i in range(len(train.classes))] or [train.target]
    sizes = attribute.totals(weight)

    def carried(column: pd.Series) -> float:
        bands, spread = Term.fit(column).coded(column)[0], 0.0
        for outcome in outcomes:
            predicted = divide(np.bincount(bands, weight * outcome), np.bincount(bands, weight))[bands]
            means = np.nan_to_num(divide(attribute.totals(weight * predicted), sizes))
            spread += sizes @ (means - sizes @ means / sizes.sum()) ** 2
        return spread

    return sorted(columns, key=lambda column: -carried(frame[column]))
