"""Each group's best step, at every position of a band that must hold them all.

Once the band's position is fixed, each group picks its best step inside it without regard to the others. The best
solution has some group on the band's edge, so sweeping those positions finds it without a joint grid.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fairness_core.analysis.tradeoff.curves import evenly

# Past these many groups × positions, the positions are thinned: for the last metric, and for each before it.
MOST_CELLS = 2_000_000
MOST_OUTER_CELLS = 1_000
_EDGE = 1e-12


def band_solutions(
    gains: Sequence[np.ndarray],
    positions: Sequence[np.ndarray],
    reach: np.ndarray | None,
    steps: list[np.ndarray] | None = None,
) -> Iterator[np.ndarray]:
    """Batches of groups × solutions: each group's best step, for each position of the band that holds them all.

    `positions[group]` is metrics × steps, and `reach` is metrics × groups. `steps` limits those tried.
    """
    if reach is None:
        yield np.array([[gain.argmax()] for gain in gains])
        return
    steps = steps or [np.arange(len(gain)) for gain in gains]
    steps = [
        own[~np.isnan(at.take(own, axis=1)).any(axis=0)] for own, at in zip(steps, positions, strict=True)
    ]
    yield from _sweep(gains, positions, reach, steps, 0)


def narrowed(
    gains: Sequence[np.ndarray], positions: Sequence[np.ndarray], reach: np.ndarray, reached: float
) -> list[np.ndarray]:
    """Drop each step that falls short even with the others at their best, or that no other group can join."""
    tops = np.array([gain.max() for gain in gains])
    steps = [np.flatnonzero(g >= reached - tops.sum() + top) for g, top in zip(gains, tops, strict=True)]
    while True:
        before = sum(map(len, steps))
        places = [at.take(own, axis=1) for own, at in zip(steps, positions, strict=True)]
        low = np.max([np.nanmin(at, axis=1) for at in places] - reach.T, axis=0)
        high = np.min([np.nanmax(at, axis=1) for at in places] + reach.T, axis=0)
        for g, (at, half) in enumerate(zip(places, reach.T + _EDGE, strict=True)):
            steps[g] = steps[g][((at >= (low - half)[:, None]) & (at <= (high + half)[:, None])).all(axis=0)]
        kept = [gain[own] for gain, own in zip(gains, steps, strict=True)]
        spare = sum(gain.max() for gain in kept) - reached
        steps = [own[gain >= gain.max() - spare] for own, gain in zip(steps, kept, strict=True)]
        if sum(map(len, steps)) > 0.8 * before:
            return steps


def _sweep(
    gains: Sequence[np.ndarray],
    positions: Sequence[np.ndarray],
    reach: np.ndarray,
    steps: list[np.ndarray],
    metric: int,
) -> Iterator[np.ndarray]:
    steps = [
        own[np.argsort(at[metric, own], kind="stable")] for own, at in zip(steps, positions, strict=True)
    ]
    values = [at[metric, own] for own, at in zip(steps, positions, strict=True)]
    lanes = list(zip(values, reach[metric], strict=True))
    # With no reach, one group is the centre.
    pinned = [own for own, half in lanes if half == 0][:1]
    centres = np.unique(np.concatenate(pinned or [own + half for own, half in lanes]))
    for own, half in lanes:
        if not len(own):
            return
        centres = centres[(centres >= own[0] - half - _EDGE) & (centres <= own[-1] + half + _EDGE)]
    is_last = metric == len(reach) - 1
    centres = centres[
        evenly(len(centres), max((MOST_CELLS if is_last else MOST_OUTER_CELLS) // len(lanes), 20))
    ]
    starts = np.array([np.searchsorted(own, centres - half - _EDGE) for own, half in lanes])
    ends = np.array([np.searchsorted(own, centres + half + _EDGE, "right") for own, half in lanes])
    held = (starts < ends).all(axis=0)
    starts, ends = starts[:, held], ends[:, held]
    if not is_last:
        for first, last in zip(starts.T, ends.T, strict=True):
            inside = [own[start:end] for own, start, end in zip(steps, first, last, strict=True)]
            yield from _sweep(gains, positions, reach, inside, metric + 1)
    elif held.any():
        picks = np.array([own[_best_in(gains[g][own], starts[g], ends[g])] for g, own in enumerate(steps)])
        yield picks[:, np.append(True, (picks[:, 1:] != picks[:, :-1]).any(axis=0))]


def _best_in(gain: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The index of the largest gain in each range, from the maxima of runs whose length doubles."""
    order = np.argsort(gain)
    ranks = np.empty(len(gain), dtype=np.int32)
    ranks[order] = np.arange(len(gain))
    levels = np.frexp(ends - starts)[1] - 1
    best = np.empty(len(starts), dtype=np.int32)
    for level in range(levels.max() + 1):
        run, due = 1 << level, np.flatnonzero(levels == level)
        best[due] = np.maximum(ranks[starts[due]], ranks[ends[due] - run])
        ranks = np.maximum(ranks[:-run], ranks[run:])
    return order[best]
