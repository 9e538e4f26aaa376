"""A threshold for each group, for any number of groups.

Once the band's position is fixed, each group picks its best threshold inside it without regard to the others. The
best solution has some group on the band's edge, so sweeping those positions finds it without a joint grid.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fairness_core.analysis.mitigate.aim import Aim, Choice
from fairness_core.analysis.mitigate.parts import Rule
from fairness_core.analysis.tradeoff.curves import Curve, cutoff_at, evenly
from fairness_core.data.cutoff import sign_of, top_fraction_cutoff

# Past these many groups × positions, the positions are thinned: for the last metric, and for each before it.
MOST_CELLS = 2_000_000
MOST_OUTER_CELLS = 1_000
ROUNDS = 12
_EDGE = 1e-12


class BandSearch:
    """Groups that are not aimed at share one more threshold, which keeps the same volume as the others' do."""

    def __init__(self, aim: Aim, scores: np.ndarray) -> None:
        """`scores` rise towards positive."""
        self.aim, self.ledger, self.scores = aim, aim.ledger, scores
        codes = aim.attribute.codes
        self.curves = [Curve.of(self.ledger, scores, np.flatnonzero(codes == group)) for group in aim.groups]
        self.positions = [aim.positions(curve.taken, curve.total) for curve in self.curves]
        self.rest = Curve.of(
            self.ledger,
            scores,
            np.flatnonzero(~np.isin(np.arange(len(aim.attribute.groups)), aim.groups)[codes]),
        )
        self.total = sum((curve.total for curve in self.curves), self.rest.total)
        self.slopes = self.ledger.constant_slopes(self.total)
        today = top_fraction_cutoff(scores, self.ledger.dataset.weight, aim.volume, "higher").threshold
        self.settled = self.rest.taken[:, self.rest.steps(today)]
        self.start = sum((curve.taken[:, curve.steps(today)] for curve in self.curves), self.settled)

    def best(self, reach: np.ndarray | None) -> Choice | None:
        merit, steps, taken = -np.inf, None, self.start
        # Dinkelbach's iteration: exact for a ratio of sums such as F1, and a local best for other formulas.
        for _ in range(ROUNDS):
            slopes = self.ledger.slopes(taken, self.total) if self.slopes is None else self.slopes
            found, candidate = self._best_at_any_price(slopes, reach)
            if candidate is None or found <= merit:
                break
            merit, steps, taken = found, candidate, self._taken(candidate[:, None])[:, 0]
            if self.slopes is not None:
                break
        if steps is None:
            return None
        cuts = np.full(len(self.aim.attribute.groups), self._shared(steps) if len(self.rest) > 1 else np.inf)
        cuts[self.aim.groups] = [
            c.scores[k - 1] if k else np.inf for c, k in zip(self.curves, steps, strict=True)
        ]
        return Choice(merit, (self.scores >= cuts[self.aim.attribute.codes]).view(np.int8), steps)

    def today(self) -> Choice:
        """Where to measure sampling error from, when the best thresholds would decide everyone alike."""
        return Choice(-np.inf, np.asarray(self.ledger.dataset.decision), None)

    def rule(self, choice: Choice) -> Rule:
        dataset, names = self.ledger.dataset, self.aim.attribute.groups
        thresholds = {
            names[group]: cutoff_at(curve.scores, step, dataset).threshold
            for group, curve, step in zip(self.aim.groups, self.curves, choice.setting, strict=True)
        }
        falling = np.unique(self.scores)[::-1]
        step = int(np.count_nonzero(falling >= self._shared(choice.setting)))
        return Rule(cutoff_at(falling, step, dataset), thresholds)

    def rising_thresholds(self, choice: Choice) -> np.ndarray:
        return sign_of(self.ledger.dataset.direction) * np.array([*self.rule(choice).thresholds.values()])

    def _shared(self, steps: np.ndarray) -> float:
        size = self.ledger.size
        share = size(self._taken(steps[:, None])[:, 0] - self.settled) / size(self.total - self.rest.total)
        return top_fraction_cutoff(self.scores, self.ledger.dataset.weight, min(share, 1), "higher").threshold

    def _taken(self, steps: np.ndarray) -> np.ndarray:
        parts = (curve.taken.take(own, axis=1) for curve, own in zip(self.curves, steps, strict=True))
        return sum(parts, self.settled[:, None])

    def _best_at_any_price(
        self, slopes: np.ndarray, reach: np.ndarray | None
    ) -> tuple[float, np.ndarray | None]:
        """To hold the volume, a price on each positive decision is raised or lowered until it is met."""
        size = self.ledger.size
        merit, steps = -np.inf, None
        gains = [slopes @ curve.taken for curve in self.curves]
        dearest = 2 * float(np.abs(slopes @ self.ledger.amounts / size(self.ledger.amounts * 1.0)).max())
        low, high = -dearest, dearest
        for _ in range(ROUNDS if self.aim.holds_volume else 1):
            price, top, volume = (low + high) / 2, -np.inf, self.aim.volume
            priced = [
                gain - price * size(curve.taken) for gain, curve in zip(gains, self.curves, strict=True)
            ]
            for picks in band_solutions(priced, self.positions, reach):
                taken = self._taken(picks)
                merits = np.where(
                    self.aim.usable(taken, self.total), self.ledger.merit(taken, self.total), -np.inf
                )
                if merits.max() > merit:
                    merit, steps = float(merits.max()), picks[:, merits.argmax()]
                net = slopes @ taken - price * size(taken)
                if net.max() > top:
                    top, volume = net.max(), size(taken[:, net.argmax()]) / size(self.total)
            if abs(volume - self.aim.volume) <= self.aim.volume_slack:
                break
            low, high = (price, high) if volume > self.aim.volume else (low, price)
        return merit, steps


def band_solutions(
    gains: Sequence[np.ndarray], positions: Sequence[np.ndarray], reach: np.ndarray | None
) -> Iterator[np.ndarray]:
    """Batches of groups × solutions: each group's best step, for each position of the band that holds them all.

    `positions[group]` is metrics × steps, and `reach` is metrics × groups.
    """
    if reach is None:
        yield np.array([[gain.argmax()] for gain in gains])
        return
    steps = [np.flatnonzero(~np.isnan(own).any(axis=0)) for own in positions]
    yield from _sweep(gains, positions, reach, steps, 0)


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
