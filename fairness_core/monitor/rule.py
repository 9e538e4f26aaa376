"""The sequential rule: when a gap becomes a breach, and when the breach is over.

After each batch, the last 1, 2, 4, … 64 batches are pooled. A breach opens when, in one of these windows, the gap's
95% interval lies wholly outside the tolerance, and the gap differs from parity at a level that spreads a 5% chance
of a false alarm over a year's looks, every window and every pair of groups.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from fairness_core.metrics.compare import Gaps
from fairness_core.metrics.references import REST
from fairness_core.monitor.series import CONFIDENCE, WEIGHT, Watch
from fairness_core.monitor.track import Evidence, Stretches, Track, tracks_of

WINDOWS = (1, 2, 4, 8, 16, 32, 64)
FALSE_ALARMS_A_YEAR = 0.05
FEWEST_LOOKS = 52
ABSENT_BATCHES = 8


class Reading(BaseModel, frozen=True, ser_json_inf_nan="strings"):
    """A gap over some `batches` up to the one called `last`, with its 95% interval."""

    batches: int
    last: str
    own: float
    other: float
    value: float
    low: float
    high: float


class Breach(BaseModel, frozen=True, ser_json_inf_nan="strings"):
    """It was `first` this gap, in a window that began at the position `since`. `reading` is the latest to show it."""

    watch: Watch
    group: str
    other: str
    other_key: str
    since: str
    above: bool
    first: float
    reading: Reading


class State(BaseModel):
    """Both are keyed by watch, then group. After a recovery, batches before `fresh_from` are no longer pooled."""

    breaches: dict[str, dict[str, Breach]] = {}
    fresh_from: dict[str, dict[str, str]] = {}

    @property
    def open(self) -> list[Breach]:
        return [breach for found in self.breaches.values() for breach in found.values()]


@dataclass(frozen=True)
class Ending:
    """There is no `reading` if one of the groups, or the metric, is no longer in the data."""

    breach: Breach
    reading: Reading | None


def strict_level(tracks: Sequence[Track], looks: int) -> float:
    """Bonferroni's level. `looks` is how often the rule is asked in a year."""

    def comparisons(track: Track) -> int:
        size = len(track.keys)
        return {"best": size * (size - 1) // 2, "reference": size - 1}.get(track.watch.against, size)

    tests = max(looks, FEWEST_LOOKS) * len(WINDOWS) * max(sum(map(comparisons, tracks)), 1)
    return 1 - FALSE_ALARMS_A_YEAR / tests


def is_alarming(watch: Watch, gaps: Gaps, usual: float, strict: float) -> np.ndarray:
    low, high = gaps.bounds(strict)
    if watch.against == "ceiling":
        return low > watch.limit
    return gaps.wholly_outside(gaps.bounds(usual)) & ((low > watch.parity) | (high < watch.parity))


def advance(state: State, history: Sequence[Evidence], looks: int = FEWEST_LOOKS) -> list[Ending]:
    """Bring `state` up to the latest batch, and return the breaches that ended. A repeat changes nothing."""
    tracks = tracks_of(history, WINDOWS[-1])
    strict = strict_level(tracks, looks)
    gone = set(state.breaches) - {track.watch.key for track in tracks}
    endings = [Ending(breach, None) for key in gone for breach in state.breaches.pop(key).values()]
    for track in tracks:
        windows, key = _Windows(track, strict), track.watch.key
        breaches, fresh_from = state.breaches.pop(key, {}), state.fresh_from.get(key, {})
        ended = {}
        for group, breach in list(breaches.items()):
            if found := windows.ending(group, breach):
                ended[group], fresh_from[group] = found
                del breaches[group]
        for group, latest in windows.breaches(fresh_from).items():
            earlier = breaches.get(group, latest)
            if (earlier.other_key, earlier.above) == (latest.other_key, latest.above):
                breaches[group] = earlier.model_copy(update={"reading": latest.reading})
        endings += [ending for group, ending in ended.items() if group not in breaches]
        state.breaches |= {key: breaches} if breaches else {}
        state.fresh_from |= {key: fresh_from} if fresh_from else {}
    return endings


class _Windows:
    def __init__(self, track: Track, strict: float) -> None:
        self.track, self.watch, self.strict = track, track.watch, strict
        newest_first = track.batches[::-1]
        reach = next(
            (count for count, batch in enumerate(newest_first, 1) if batch.overlaps), len(newest_first)
        )
        self.lengths = sorted({min(length, reach) for length in WINDOWS})
        self.starts = np.array([newest_first[length - 1].position for length in self.lengths])
        self.stretches = Stretches(track.watch, track.sums[::-1].cumsum(axis=0)[np.array(self.lengths) - 1])

    def breaches(self, fresh_from: dict[str, str]) -> dict[str, Breach]:
        track, watch, stretches = self.track, self.watch, self.stretches
        if watch.against == "reference" and track.reference is None:
            return {}
        others = stretches.best_off(self.strict) if watch.against == "best" else track.reference or 0
        gaps = stretches.gaps(others)
        judged = stretches.judged(gaps)
        alarming = judged & is_alarming(watch, gaps, CONFIDENCE, self.strict)
        if not alarming.any():
            return {}
        above = gaps.value > gaps.limits[1]
        # A long window may show a breach that the latest batches have already left behind.
        left_behind = [
            self._shaped(judged & _is_clear(gaps, side)).cumsum(axis=0) > 0 for side in (True, False)
        ]
        alarming = self._shaped(alarming) & ~np.where(self._shaped(above), *left_behind)
        alarming &= self.starts[:, None] >= np.array([fresh_from.get(key, "") for key in track.keys])
        alarming &= self._is_present(slice(None))
        found = {}
        for group in np.flatnonzero(alarming.any(axis=0)).tolist():
            window = int(alarming[:, group].argmax())
            at, other = (
                window * len(track.keys) + group,
                np.broadcast_to(others, alarming.shape)[window, group],
            )
            if watch.is_of_pairs and not self._is_present(other):
                continue
            found[track.keys[group]] = Breach(
                watch=watch,
                group=track.names[group],
                other=track.names[other] if watch.is_of_pairs else REST,
                other_key=track.keys[other if watch.is_of_pairs else group],
                since=str(self.starts[window]),
                above=bool(above[at]),
                first=gaps.value[at],
                reading=self._reading(gaps, window, at),
            )
        return found

    def ending(self, key: str, breach: Breach) -> tuple[Ending, str] | None:
        """A recovery must be as sure as an alarm, or a breach in small batches would keep ending by chance."""
        track = self.track
        pair = [track.keys.index(name) for name in (key, breach.other_key) if name in track.keys]
        if len(pair) < 2 or not self._is_present(pair).all():
            return Ending(breach, None), track.batches[-1].position
        gaps, was = self.stretches.gaps(pair[1]), breach.first
        low, high = gaps.bounds(self.strict)
        has_moved = high < was if breach.above else low > was
        recovered = self.stretches.judged(gaps) & ~gaps.outside & _is_clear(gaps, breach.above) & has_moved
        # Only batches since the breach began can speak for it, unless those have been withdrawn.
        since = min(breach.since, track.batches[-1].position)
        windows = np.flatnonzero(self._shaped(recovered)[:, pair[0]] & (self.starts >= since))
        if not windows.size:
            return None
        window = int(windows[0])
        reading = self._reading(gaps, window, window * len(track.keys) + pair[0])
        return Ending(breach, reading), str(self.starts[window])

    def _is_present(self, groups: int | list[int] | slice) -> np.ndarray:
        return np.asarray(self.track.sums[-ABSENT_BATCHES:, groups, WEIGHT].any(axis=0))

    def _shaped(self, flat: np.ndarray) -> np.ndarray:
        return flat.reshape(self.stretches.shape)

    def _reading(self, gaps: Gaps, window: int, at: int) -> Reading:
        own, other = gaps.estimates.value[[gaps.groups[at], gaps.references[at]]]
        figures = {"value": gaps.value[at], "low": gaps.low[at], "high": gaps.high[at]}
        return Reading(
            batches=self.lengths[window], last=self.track.batches[-1].label, own=own, other=other, **figures
        )


def _is_clear(gaps: Gaps, of_upper_limit: bool) -> np.ndarray:
    return gaps.high <= gaps.limits[1] if of_upper_limit else gaps.low >= gaps.limits[0]
