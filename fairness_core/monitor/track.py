"""One watch's batches in order, with their groups matched by folded name, and the gaps between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairness_core.data.values import group_key
from fairness_core.metrics.compare import MIN_CASES, ROUNDING, Gaps, compare
from fairness_core.metrics.intervals import Bounds
from fairness_core.metrics.metric import Estimates
from fairness_core.monitor.series import CONFIDENCE, SUMS, WEIGHT, Series, Watch, pooled


@dataclass(frozen=True)
class Evidence:
    """One batch. `position` sorts batches. One that `overlaps` shares rows with the last, so they never pool."""

    position: str
    label: str
    series: Sequence[Series]
    overlaps: bool = False


@dataclass(frozen=True, eq=False)
class Track:
    """`sums` is batches × groups × SUMS. Batches that say nothing of the metric are left out."""

    watch: Watch
    batches: Sequence[Evidence]
    keys: Sequence[str]
    names: Sequence[str]
    sums: np.ndarray

    @cached_property
    def reference(self) -> int | None:
        key = group_key(self.watch.reference or "")
        return self.keys.index(key) if key in self.keys else None

    @cached_property
    def usual_reference(self) -> int:
        """The named reference, or else the first batch's largest group while it has half the cases of any other.

        So groups of equal size do not keep changing places.
        """
        if self.reference is not None:
            return self.reference
        first, totals = int(self.sums[0, :, WEIGHT].argmax()), self.sums[..., WEIGHT].sum(axis=0)
        return first if 2 * totals[first] >= totals.max() else int(totals.argmax())

    @property
    def compared(self) -> list[int]:
        return [g for g in range(len(self.keys)) if not self.watch.is_of_pairs or g != self.usual_reference]


def tracks_of(history: Sequence[Evidence], most_batches: int | None = None) -> list[Track]:
    """The latest batch's watches come first, and give the spelling of each name."""
    by_watch: dict[str, list[tuple[Evidence, Series]]] = {}
    for batch in reversed(history):
        for series in batch.series:
            found = by_watch.setdefault(series.watch.key, [])
            if len(found) != most_batches and series.sums.any():
                found.append((batch, series))
    return [_track(newest_first) for newest_first in by_watch.values() if newest_first]


def _track(newest_first: list[tuple[Evidence, Series]]) -> Track:
    names: dict[str, str] = {}
    for _, series in newest_first:
        for key, name in zip(series.keys, series.groups, strict=True):
            names.setdefault(key, name)
    place = {key: index for index, key in enumerate(names)}
    batches, parts = zip(*reversed(newest_first), strict=True)
    sums = np.repeat(np.array([series.unlisted for series in parts])[:, None], len(names), axis=1)
    for row, series in zip(sums, parts, strict=True):
        row[[place[key] for key in series.keys]] = series.sums
    return Track(parts[-1].watch, batches, list(names), list(names.values()), sums)


class _OwnRates(Gaps):
    """Rates under a ceiling, in the shape of gaps under a tolerance."""

    def bounds(self, confidence: float) -> Bounds:
        low, high = self.estimates.bounds(confidence)
        return low[self.groups], high[self.groups]


class Stretches:
    """Estimates for each group in each of several stretches of batches. `sums` is stretches × groups × SUMS."""

    def __init__(self, watch: Watch, sums: np.ndarray) -> None:
        self.watch, self.shape = watch, sums.shape[:2]
        if watch.against == "rest":
            sums = np.concatenate([sums, sums.sum(axis=1, keepdims=True) - sums], axis=1)
        self.estimates: Estimates = pooled(sums, watch.pooling)
        self._places = np.arange(sums.size // len(SUMS)).reshape(sums.shape[:2])

    def best_off(self, confidence: float) -> np.ndarray:
        """In each stretch, the group that is most surely well off, which tests the others hardest."""
        low, high = self.estimates.bounds(confidence)
        surely = np.where(self.has_enough, low if self.watch.advantage > 0 else -high, -np.inf)
        return np.nan_to_num(surely, nan=-np.inf)[self._places].argmax(axis=1)[:, None]

    @cached_property
    def has_enough(self) -> np.ndarray:
        return self.estimates.cases >= MIN_CASES - ROUNDING

    def gaps(self, others: np.ndarray | int, confidence: float = CONFIDENCE) -> Gaps:
        """Every group against `others`, which broadcasts to stretches × groups. The arrays are flat."""
        watch, size = self.watch, self.shape[1]
        own = self._places[:, :size].ravel()
        if watch.against == "ceiling":
            value, limits = self.estimates.value, (np.zeros(len(own)), np.full(len(own), watch.limit))
            low, high = self.estimates.bounds(confidence)
            return _OwnRates(
                self.estimates, own, own, "difference", value, low, high, limits, ~np.isnan(value)
            )
        theirs = (
            np.broadcast_to(self._places[:, :1] + others, self.shape).ravel()
            if watch.is_of_pairs
            else own + size
        )
        gaps = compare(self.estimates, own, theirs, watch.tolerance.form, watch.tolerance, confidence)
        return replace(gaps, estimable=gaps.estimable & (own != theirs))

    def judged(self, gaps: Gaps) -> np.ndarray:
        return gaps.estimable & self.has_enough[gaps.groups] & self.has_enough[gaps.references]
