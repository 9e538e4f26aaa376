"""The smallest gap that the rule would catch, in batches like the recent ones."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fairness_core.metrics.intervals import z_score
from fairness_core.monitor.rule import is_alarming
from fairness_core.monitor.series import CONFIDENCE, TOTAL, WEIGHT, pooled
from fairness_core.monitor.track import Stretches, Track

POWER = 0.9
HORIZONS = (2, 8, 32)
RECENT_BATCHES = 8
_STEPS = 400


@dataclass(frozen=True)
class Reach:
    """`gaps` has one entry for each of HORIZONS: NaN where no gap, however wide, would be caught so soon."""

    group: str
    cases: float
    gaps: tuple[float, ...]


def detectable(track: Track, strict: float, most_groups: int = 12) -> list[Reach]:
    """For each compared group, largest first. Of very many, the largest and the smallest are given."""
    if track.watch.against == "ceiling" and track.watch.limit >= 1:
        return []
    typical = track.sums[-RECENT_BATCHES:].mean(axis=0)
    cases = pooled(typical, track.watch.pooling).cases
    groups = sorted((group for group in track.compared if cases[group]), key=lambda group: -cases[group])
    against = dict.fromkeys(groups, track.usual_reference)
    if groups and track.watch.against == "best" and cases[track.usual_reference]:
        # With no named reference, the largest group can be the one that falls behind.
        against[track.usual_reference] = groups[0]
        groups.insert(0, track.usual_reference)
    if len(groups) > most_groups:
        groups = [*groups[: most_groups - 1], groups[-1]]
    found = []
    for group in groups:
        other = typical[against[group]] if track.watch.is_of_pairs else typical.sum(axis=0) - typical[group]
        # Batches that share rows are each judged alone.
        sizes = [1 if track.batches[-1].overlaps else horizon for horizon in HORIZONS]
        gaps = [_smallest_gap(track, size * typical[group], size * other, strict) for size in sizes]
        found.append(Reach(track.names[group], float(cases[group]), tuple(gaps)))
    return found


def _smallest_gap(track: Track, own: np.ndarray, other: np.ndarray, strict: float) -> float:
    """A gap is caught with chance POWER if it still alarms when each interval is wider by that much noise."""
    watch = track.watch
    values = _worsening(track, own, other)
    sums = np.tile([own, other], (len(values), 1, 1))
    sums[:, 0, TOTAL] = own[WEIGHT] * (values**2 if watch.pooling == "root" else values)
    stretches = Stretches(watch, sums)
    gaps, normal = stretches.gaps(1), NormalDist()
    usual, strict = (
        2 * normal.cdf(z_score(level) + normal.inv_cdf(POWER)) - 1 for level in (CONFIDENCE, strict)
    )
    caught = (stretches.judged(gaps) & is_alarming(watch, gaps, usual, strict))[::2]
    return float(gaps.value[::2][caught.argmax()]) if caught.any() else np.nan


def _worsening(track: Track, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Values for the group, from no gap to the worst that is worth asking about."""
    watch = track.watch
    if watch.against == "ceiling":
        return np.linspace(watch.limit, 1, _STEPS * 5)
    estimates = pooled(np.array([own, other]), watch.pooling)
    start = estimates.value[1]
    if watch.pooling == "rate":
        return np.linspace(start, float(watch.advantage < 0), _STEPS)
    if watch.rule == "ratio":
        return start * np.linspace(1, 0.05, _STEPS) ** watch.advantage
    low, high = estimates.bounds(CONFIDENCE)
    limit = Stretches(watch, np.array([[own, other]])).gaps(1).limits[1][0]
    return start - watch.advantage * np.linspace(0, limit + 4 * (high - low).sum(), _STEPS)
