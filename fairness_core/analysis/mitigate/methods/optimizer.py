"""Fairlearn's threshold optimizer. What it learns is copied out, so that it can be stored as plain data."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fairness_core.analysis.mitigate.fitting import Candidate, Fitting
from fairness_core.analysis.mitigate.methods.constraints import difference_aimed_at, equal_among, unweighted
from fairness_core.analysis.mitigate.methods.lots import Lots
from fairness_core.analysis.mitigate.methods.thresholds import small_group_notes
from fairness_core.analysis.mitigate.parts import Lottery, Rule
from fairness_core.analysis.tradeoff.curves import Curve, cutoff_at
from fairness_core.data.cutoff import sign_of, top_fraction_cutoff
from fairness_core.errors import NotApplicable

_CONSTRAINTS: dict[frozenset[int | None], str] = {
    frozenset({None}): "demographic_parity",
    frozenset({1}): "true_positive_rate_parity",
    frozenset({0}): "false_positive_rate_parity",
    frozenset({0, 1}): "equalized_odds",
}
# Fairlearn loops over groups and distinct scores in Python, so scores are rounded down to this many quantiles.
MOST_SCORES = 500
MOST_GROUPS = 50


def threshold_optimizer(fitting: Fitting) -> list[Candidate]:
    fitting.need_known_groups()
    fitting.scores()
    constraint, aim = _CONSTRAINTS[equal_among(fitting)], fitting.aim
    if len(aim.groups) > MOST_GROUPS:
        raise NotApplicable(f"It takes at most {MOST_GROUPS} groups.")
    if not all(aim.ledger.amounts[:2, rows].any(axis=1).all() for rows in aim.members[:-1]):
        raise NotApplicable("It needs both outcomes in every group.")
    if aim.holds_volume:
        chosen, *others = _by_programme(fitting)
        notes: tuple[str, ...] = (
            "Fairlearn takes no volume, so a linear programme solved its problem with one.",
        )
    else:
        chosen, others = (
            _by_fairlearn(fitting, constraint),
            _by_programme(fitting) if fitting.frontier else [],
        )
        notes = chosen.notes
    return [replace(chosen, notes=notes + small_group_notes(fitting)), *others]


def _by_programme(fitting: Fitting) -> list[Candidate]:
    aim, rows, scores = fitting.aim, fitting.rows, fitting.scores()
    assert rows.score is not None
    shared = top_fraction_cutoff(rows.score, rows.weight, aim.volume, rows.direction)
    *curves, rest = (Curve.of(aim.ledger, scores, members) for members in aim.members)
    steps = [curve.thinned(MOST_SCORES) for curve in curves]
    menus = [{place: curve.taken[:, steps[place]]} for place, curve in enumerate(curves)]
    menus.append({len(curves): rest.taken[:, [rest.steps(sign_of(rows.direction) * shared.threshold)]]})

    def lottery(curve: Curve, steps: np.ndarray, chances: np.ndarray) -> Lottery:
        # The first step selects no one, and the last everyone.
        drawn = np.flatnonzero(chances[1:-1]) + 1
        cuts = [cutoff_at(curve.scores, steps[i], rows).threshold for i in drawn]
        return Lottery(float(chances[-1]), tuple(zip(cuts, chances[drawn].tolist(), strict=True)))

    candidates = []
    for setting, chances in Lots(fitting, menus).settings():
        names = (fitting.attribute.groups[group] for group in aim.groups)
        rule = Rule(shared, lotteries=dict(zip(names, map(lottery, curves, steps, chances), strict=True)))
        candidates.append(Candidate(setting, fitting.recipe("threshold_optimizer", rule=rule)))
    return candidates


def _by_fairlearn(fitting: Fitting, constraint: str) -> Candidate:
    from fairlearn.postprocessing import ThresholdOptimizer
    from sklearn.base import BaseEstimator

    class GivenScores(BaseEstimator):
        def fit(self, *_: Any) -> Self:
            self.fitted_ = True
            return self

        def predict(self, scores: np.ndarray) -> np.ndarray:
            return scores[:, 0]

    rows = fitting.rows.take(fitting.rows.has_outcome & np.isin(fitting.attribute.codes, fitting.aim.groups))
    rows, notes = unweighted(rows, fitting.spec.seed)
    codes = rows.attribute(fitting.name).codes
    scores = np.asarray(rows.rising_score)
    edges = np.unique(np.quantile(scores, np.linspace(0, 1, MOST_SCORES), method="lower"))
    performance = fitting.aim.ledger.performance
    by_accuracy = performance.name in ("accuracy", "unchanged")
    if not by_accuracy and performance.name != "balanced_accuracy":
        notes += (f"It cannot optimise {performance.title.lower()}, so it optimises balanced accuracy.",)
    slack = None if constraint == "equalized_odds" else difference_aimed_at(fitting, fitting.spec.margin)
    optimizer = ThresholdOptimizer(
        estimator=GivenScores(),
        constraints=constraint,
        objective="accuracy_score" if by_accuracy else "balanced_accuracy_score",
        predict_method="predict",
        tol=slack or None,
    )
    ranks = np.searchsorted(edges, scores, "right")[:, None] - 1.0
    optimizer.fit(ranks, rows.target, sensitive_features=codes)
    lotteries = {
        fitting.attribute.groups[int(code)]: _lottery(mix, sign_of(rows.direction) * edges)
        for code, mix in optimizer.interpolated_thresholder_.interpolation_dict.items()
    }
    assert fitting.rows.score is not None
    rule = Rule(top_fraction_cutoff(fitting.rows.score, None, 0.5, rows.direction), lotteries=lotteries)
    volume = float(rule.chances(fitting.rows.score, fitting.batch).mean())
    rule = replace(rule, shared=top_fraction_cutoff(fitting.rows.score, None, volume, rows.direction))
    setting = "aimed inside the tolerance" if slack else "aimed at no gap"
    return Candidate(setting, fitting.recipe("threshold_optimizer", rule=rule), notes)


def _lottery(mix: Any, thresholds: np.ndarray) -> Lottery:
    ignored = float(mix.get("p_ignore", 0))
    base, steps = ignored * float(mix.get("prediction_constant", 0)), []
    for operation, chance in ((mix.operation0, mix.p0), (mix.operation1, mix.p1)):
        share = float(chance) * (1 - ignored)
        if operation.threshold < 0:
            base += share
        elif share and operation.threshold < len(thresholds) - 1:
            steps.append((float(thresholds[math.floor(operation.threshold) + 1]), share))
    return Lottery(base, tuple(steps))
