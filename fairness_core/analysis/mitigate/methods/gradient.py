"""Fairlearn's exponentiated gradient. Its models and their shares are copied out, so that they can be stored."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pandas.errors import Pandas4Warning

from fairness_core.analysis.mitigate.fitting import Candidate, Fitting
from fairness_core.analysis.mitigate.methods.constraints import (
    difference_aimed_at,
    equal_among,
    error_costs,
    unweighted,
)
from fairness_core.analysis.mitigate.methods.lots import LEAST_CHANCE, Lots
from fairness_core.analysis.mitigate.methods.refits import standard_baseline
from fairness_core.analysis.mitigate.recipe import Scoring
from fairness_core.analysis.scorer import Scorer
from fairness_core.analysis.tradeoff.curves import Curve
from fairness_core.data.dataset import Dataset
from fairness_core.errors import NotApplicable
from fairness_core.metrics.compare import MIN_CASES

_MOMENTS: dict[frozenset[int | None], str] = {
    frozenset({None}): "DemographicParity",
    frozenset({1}): "TruePositiveRateParity",
    frozenset({0}): "FalsePositiveRateParity",
    frozenset({0, 1}): "EqualizedOdds",
}
MOST_ROUNDS = 20
# Each model is offered at the thresholds that leave out these shares of the rows.
QUANTILES = np.linspace(0.02, 0.98, 25)


class _Refits:
    """The audit's learner, as an estimator whose rows are positions in the training rows."""

    def __init__(self, fitting: Fitting, train: Dataset) -> None:
        self.fitting, self.train = fitting, train

    def __deepcopy__(self, _: Any) -> "_Refits":
        return _Refits(self.fitting, self.train)

    def fit(self, _: Any, target: Any, sample_weight: Any) -> Self:
        self.fitting.progress(0.5, "Refitting under a constraint")
        relabelled = replace(self.train, target=np.asarray(target, dtype=np.int8))
        self.scorer = self.fitting.trainer.learner.refit(relabelled, np.asarray(sample_weight))
        self.decisions = (self.scorer.scores(self.train.rows()) >= 0.5).astype(int)
        return self

    def predict(self, _: Any) -> np.ndarray:
        return self.decisions


def exponentiated_gradient(fitting: Fitting) -> list[Candidate]:
    fitting.need_known_groups()
    moment = _MOMENTS[equal_among(fitting)]
    train = fitting.trainer.rows_with(fitting.name)
    attribute = train.attribute(fitting.name)
    large = attribute.named & (np.bincount(attribute.codes, minlength=len(attribute.groups)) >= MIN_CASES)
    if large.sum() < 2:
        raise NotApplicable(f"It needs two groups with at least {MIN_CASES} training rows each.")
    train, notes = unweighted(train.take(large[attribute.codes]), fitting.spec.seed)

    def fit() -> tuple[Scoring, list[Scorer]]:
        from fairlearn import reductions

        missed, wrongly = error_costs(fitting)
        # Fairlearn bounds each group's distance from everyone, and two groups can lie on opposite sides.
        bound = difference_aimed_at(fitting, fitting.spec.margin) / 2
        mixture = reductions.ExponentiatedGradient(
            _Refits(fitting, train),
            getattr(reductions, moment)(difference_bound=bound),
            objective=reductions.ErrorRate(costs={"fp": 2 * wrongly, "fn": 2 * missed}),
            max_iter=MOST_ROUNDS,
        )
        groups = train.attribute(fitting.name).codes
        # Fairlearn's own use of pandas is nothing that a user can mend.
        with warnings.catch_warnings(action="ignore", category=Pandas4Warning):
            mixture.fit(np.arange(len(train))[:, None], train.target, sensitive_features=groups)
        used = [
            (mixture.predictors_[i], float(share))
            for i, share in mixture.weights_.items()
            if share > LEAST_CHANCE
        ]
        refits = [(model.scorer, share) for model, share in used if isinstance(model, _Refits)]
        base = sum(share * float(model.constant) for model, share in used if not isinstance(model, _Refits))
        scoring = Scoring(tuple(scorer for scorer, _ in refits), tuple(share for _, share in refits), base)
        return scoring, [model.scorer for model in mixture.predictors_ if isinstance(model, _Refits)]

    scoring, every = fitting.trainer.once(("exponentiated_gradient", fitting.name), fit)
    found = [] if fitting.goal.holds_volume else [("aimed inside the tolerance", scoring)]
    found += _remixed(fitting, every) if fitting.frontier or not found else []
    chosen, *others = (Candidate(text, fitting.recipe("exponentiated_gradient", own)) for text, own in found)
    return [replace(chosen, notes=notes, baseline=standard_baseline(fitting)), *others]


def _remixed(fitting: Fitting, scorers: list[Scorer]) -> list[tuple[str, Scoring]]:
    """Other draws among the models that the run fitted, so that no setting costs another run."""
    aim, rules = fitting.aim, list[tuple[Scorer, float]]()
    # The first two rules select no one, and everyone.
    sums = [[np.outer(aim.ledger.amounts[:, rows].sum(axis=1), [0.0, 1.0])] for rows in aim.members]
    for scorer in scorers:
        scores = scorer.scores(fitting.batch.frame)
        cuts = np.unique(np.append(np.quantile(scores, QUANTILES), 0.5))
        rules += [(scorer, cut) for cut in cuts.tolist()]
        for own, rows in zip(sums, aim.members, strict=True):
            curve = Curve.of(aim.ledger, scores, rows)
            own.append(curve.taken[:, curve.steps(cuts)])
    found = []
    for setting, (chances,) in Lots(fitting, [dict(enumerate(map(np.hstack, sums)))]).settings():
        drawn, shares = np.flatnonzero(chances[2:]), chances[2:]
        scoring = Scoring(
            tuple(rules[i][0] for i in drawn),
            tuple(shares[drawn].tolist()),
            float(chances[1]),
            tuple(rules[i][1] for i in drawn),
        )
        found.append((f"its models mixed again; {setting}", scoring))
    return found
