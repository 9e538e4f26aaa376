"""Methods that keep the model, and change what is done with its scores."""

from dataclasses import replace
from itertools import islice

import numpy as np

from fairness_core.analysis.mitigate.aim import TooFewCases, aimed, at_widths
from fairness_core.analysis.mitigate.band_search import BandSearch
from fairness_core.analysis.mitigate.fitting import (
    FRONTIER,
    IGNORING_THE_GAP,
    OUT_OF_REACH,
    Candidate,
    Fitting,
)
from fairness_core.analysis.mitigate.parts import Calibration
from fairness_core.analysis.mitigate.platt import linear_scores, platt
from fairness_core.analysis.mitigate.recipe import Scoring
from fairness_core.data.dataset import is_probability
from fairness_core.errors import NotApplicable, listed
from fairness_core.metrics.compare import MIN_CASES

# Where coarse scores put the tolerance out of reach, the nearest of these that can be met is taken.
WIDER = (1.25, 1.5, 2, 3, 5, 8)


def single_threshold(fitting: Fitting) -> list[Candidate]:
    fitting.scores()
    return fitting.with_threshold("single_threshold", [("", Scoring())], fitting.rows.direction, slide=None)


def group_thresholds(fitting: Fitting) -> list[Candidate]:
    fitting.need_known_groups()
    scores, aim = fitting.scores(), fitting.aim
    search = BandSearch(aim, scores)
    free = search.best(None)
    start = free or search.today()
    found = aimed(search, aim, start) or [*islice(at_widths(search, aim, start, WIDER), 1)]
    if not found and free is None:
        raise NotApplicable("No thresholds on these scores come near the tolerance at a usable volume.")
    found = found or [(start, OUT_OF_REACH)]
    if fitting.frontier:
        found += at_widths(search, aim, start, FRONTIER)
        found += [(free, IGNORING_THE_GAP)] if free else []
    candidates = [
        Candidate(text, fitting.recipe("group_thresholds", rule=search.rule(choice)))
        for choice, text in (found if fitting.frontier else found[:1])
    ]
    return [replace(candidates[0], notes=small_group_notes(fitting)), *candidates[1:]]


def small_group_notes(fitting: Fitting) -> tuple[str, ...]:
    attribute, aimed_at = fitting.attribute, set(fitting.aim.groups.tolist())
    small = [name for i, name in enumerate(attribute.groups) if attribute.named[i] and i not in aimed_at]
    return (
        (f"With under {MIN_CASES} cases to learn from, {listed(small)} get the shared threshold.",)
        if small
        else ()
    )


def recalibrate(fitting: Fitting) -> list[Candidate]:
    fitting.scores()
    rows, attribute = fitting.rows, fitting.attribute
    if not fitting.goal.has_outcomes or fitting.goal.assumes_outcomes:
        raise NotApplicable("It needs the actual outcomes of people on both sides of the threshold.")
    fitting.need_known_groups()
    assert rows.score is not None and rows.target is not None
    known = np.flatnonzero(rows.has_outcome)
    scores, target, codes = linear_scores(rows.score)[known], rows.target[known], attribute.codes[known]
    sizes = [np.bincount(codes[target == outcome], minlength=len(attribute.groups)) for outcome in (0, 1)]
    groups = np.flatnonzero(attribute.named & (np.minimum(*sizes) >= MIN_CASES))
    if len(groups) < 2:
        raise TooFewCases(f"It needs two groups with at least {MIN_CASES} rows of each outcome.")

    def lines(members: np.ndarray, places: np.ndarray) -> list[tuple[float, float]]:
        weight = None if rows.weight is None else rows.weight[known[members]]
        return [(a, b) for a, b in platt(scores[members], target[members], weight, places).tolist()]

    large = np.flatnonzero(np.isin(codes, groups))
    own = zip(
        (attribute.groups[i] for i in groups),
        lines(large, np.searchsorted(groups, codes[large])),
        strict=True,
    )
    (shared,) = lines(np.arange(len(known)), np.zeros(len(known), dtype=int))
    calibration = Calibration(is_probability(rows.score), shared, dict(own))
    return fitting.with_threshold("recalibrate", [("", Scoring(calibration=calibration))])
