"""Reject inference gives each group a count of defaults. To judge other decisions, each person needs an outcome."""

from dataclasses import replace

import numpy as np

from fairness_core.analysis.mitigate.parts import logistic
from fairness_core.analysis.mitigate.platt import linear_scores, platt
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.labels import BLANK
from fairness_core.errors import NotApplicable
from fairness_core.metrics.intervals import divide
from fairness_core.metrics.measure import sample
from fairness_core.metrics.reject_inference import as_observed

_FURTHEST_LOG_ODDS = 60.0


def with_assumed_outcomes(study: Study, name: str) -> Study:
    """The study as if its outcomes had been seen: each group's count is shared out by score ("parcelling")."""
    rows, spec, attribute = study.dataset, study.spec, study.dataset.attribute(name)
    assert rows.decision is not None and rows.target is not None
    if attribute.membership is not None:
        raise NotApplicable("Under reject inference, it needs each person's group to be known.")
    counts = sample(rows, attribute, spec).counts
    shares = np.column_stack(
        [divide(counts.fn, counts.fn + counts.tn), divide(counts.tp, counts.tp + counts.fp)]
    )
    cells = 2 * attribute.codes.astype(np.intp) + rows.decision
    seen = rows.has_outcome & (rows.decision != int(spec.positive_is == "unfavourable"))
    unseen = np.flatnonzero(~seen & np.isfinite(shares.ravel())[cells])
    odds = _trend(rows, seen)[unseen]
    order = np.lexsort((odds, cells[unseen]))
    unseen, odds = unseen[order], odds[order]
    weight = np.ones(len(unseen)) if rows.weight is None else rows.weight[unseen]
    chances = _levelled(odds, weight, cells[unseen], shares.ravel())
    target = np.where(seen, rows.target, np.int8(BLANK))
    # Rounding the running total deals out the right number, with none of a draw's noise.
    target[unseen] = np.diff(np.floor(chances.cumsum() + 0.5), prepend=0).clip(0, 1)
    criteria = replace(study.criteria, spec=as_observed(spec))
    return replace(study, dataset=replace(rows, target=target), criteria=criteria)


def _trend(rows: Dataset, seen: np.ndarray) -> np.ndarray:
    """Each row's log-odds of the positive outcome, up to a constant, going by the approved."""
    assert rows.target is not None
    if rows.score is None or len(np.unique(rows.target[seen])) < 2:
        return np.zeros(len(rows))
    scores, weight = linear_scores(rows.score), None if rows.weight is None else rows.weight[seen]
    slope = platt(scores[seen], rows.target[seen], weight, np.zeros(seen.sum(), dtype=int))[0, 1]
    return slope * (scores - scores.mean())


def _levelled(odds: np.ndarray, weight: np.ndarray, cells: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Chances that follow the odds, raised or lowered in each cell until their mean is its share."""
    level, wanted = np.zeros(len(shares)), shares * np.bincount(cells, weight, len(shares))
    for step in _FURTHEST_LOG_ODDS / 2.0 ** np.arange(1, 31):
        found = np.bincount(cells, weight * logistic(odds + level[cells]), len(shares))
        level += np.where(found < wanted, step, -step)
    return logistic(odds + level[cells])
