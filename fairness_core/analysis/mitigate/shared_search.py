"""One threshold for everyone, on whichever of several scores does best."""

from collections.abc import Sequence

import numpy as np

from fairness_core.analysis.mitigate.aim import Aim, Choice
from fairness_core.analysis.tradeoff.curves import evenly

# Past these many scores × groups × thresholds, the thresholds are thinned.
MOST_CELLS = 500_000
FEWEST_THRESHOLDS = 200


class _Sweep:
    """Step k takes the `steps[k]` highest distinct scores."""

    def __init__(self, aim: Aim, scores: np.ndarray, most: int) -> None:
        ledger, attribute = aim.ledger, aim.attribute
        self.scores = scores
        rising, rank = np.unique(scores, return_inverse=True)
        self.falling = rising[::-1]
        self.steps = evenly(len(rising) + 1, most)
        width = len(self.steps)
        joins = np.searchsorted(self.steps, np.arange(len(rising), 0, -1))[rank]
        everyone = np.array([np.bincount(joins, amount, width) for amount in ledger.amounts]).cumsum(axis=1)
        if attribute.membership is None:
            cells, shape = attribute.codes.astype(np.int64) * width + joins, (len(attribute.groups), width)
            added = [
                np.bincount(cells, a, shape[0] * width).reshape(shape)[aim.groups] for a in ledger.amounts
            ]
        else:
            shares = attribute.membership.T[aim.groups]
            added = [
                np.array([np.bincount(joins, a * share, width) for share in shares]) for a in ledger.amounts
            ]
        taken, total = np.cumsum(added, axis=2), everyone[:, -1]
        self.positions = aim.positions(taken, taken[:, :, -1:])
        usable = aim.usable(everyone, total)
        if aim.holds_volume:
            # Tied scores may leave no threshold close to today's volume.
            usable[np.abs(ledger.size(everyone) / ledger.size(total) - aim.volume).argmin()] = True
        merit = ledger.merit(everyone, total)
        at_random = ledger.merit(total[:, None] * (ledger.size(everyone) / ledger.size(total)), total)
        self.merit = np.where(usable & (merit > at_random), merit, -np.inf)

    def shortfall(self, reach: np.ndarray) -> np.ndarray:
        """How far each step is from holding every group in the band. It is 0 or less where it does."""
        half = reach[:, :, None]
        apart = (self.positions - half).max(axis=1) - (self.positions + half).min(axis=1)
        return np.nan_to_num(apart, nan=np.inf).max(axis=0) - 1e-12


class SharedSearch:
    def __init__(self, aim: Aim, scores: Sequence[np.ndarray], slide: float | None = None) -> None:
        """Each of `scores` rises towards positive. `slide` is the share of its best that a threshold may lose."""
        most = max(MOST_CELLS // (len(scores) * len(aim.attribute.groups)), FEWEST_THRESHOLDS)
        self.sweeps = [_Sweep(aim, own, most) for own in scores]
        for sweep in self.sweeps if slide is not None else ():
            if np.isfinite(best := sweep.merit.max()):
                sweep.merit[sweep.merit < best - (slide or 0) * abs(best)] = -np.inf

    def best(self, reach: np.ndarray | None) -> Choice | None:
        merits = [
            s.merit if reach is None else np.where(s.shortfall(reach) <= 0, s.merit, -np.inf)
            for s in self.sweeps
        ]
        index = int(np.argmax([merit.max() for merit in merits]))
        return self._choice(index, merits[index])

    def free(self, index: int) -> Choice | None:
        """One score's best threshold, whatever the gap."""
        return self._choice(index, self.sweeps[index].merit)

    def nearest(self, reach: np.ndarray) -> Choice | None:
        """The score whose best threshold comes closest to the band."""
        return self.free(int(np.argmin([s.shortfall(reach)[s.merit.argmax()] for s in self.sweeps])))

    def _choice(self, index: int, merit: np.ndarray) -> Choice | None:
        if not np.isfinite(merit.max()):
            return None
        sweep = self.sweeps[index]
        step = int(sweep.steps[merit.argmax()])
        cut = sweep.falling[step - 1] if step else np.inf
        return Choice(float(merit.max()), lambda: (sweep.scores >= cut).view(np.int8), (index, step))
