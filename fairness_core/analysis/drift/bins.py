"""One column of two files, in the same bins."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import BLANK, OTHER, shown
from fairness_core.analysis.drift.measures import Tally
from fairness_core.analysis.sampling import FEWEST_ROWS
from fairness_core.data.values import group_key, natural_order, spelling

NOT_A_NUMBER = "(not a number)"
MOST_CATEGORIES = 100
_DECILES = np.arange(1, 10) / 10
_DISCRETE = 10


@dataclass(frozen=True)
class Bins:
    """`rows` and `weights` are baseline and current × bins. An empty name is one that would point to a person."""

    names: list[str]
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, names: list[str], sums: np.ndarray) -> "Bins":
        """`sums` is file × (rows, weight) × bin."""
        used = sums[:, 0].sum(axis=0) > 0
        return cls(
            [name for name, kept in zip(names, used, strict=True) if kept], sums[:, 0, used], sums[:, 1, used]
        )

    @property
    def shares(self) -> np.ndarray:
        return self.weights / self.weights.sum(axis=1, keepdims=True)

    def shown(self, most: int) -> tuple[list[str], np.ndarray]:
        """The largest bins that may be named, in their order, and the rest together."""
        shares = self.shares
        named = [place for place in np.argsort(-shares.max(axis=0), kind="stable") if self.names[place]]
        kept = sorted(named[:most])
        names, rest = [self.names[place] for place in kept], np.delete(shares, kept, axis=1)
        if not rest.size:
            return names, shares[:, kept]
        return [*names, OTHER], np.column_stack([shares[:, kept], rest.sum(axis=1)])


def number_bins(tallies: list[Tally], others: np.ndarray) -> Bins:
    """`others` is file × (rows, weight) × (not a number, blank)."""
    cuts = _cuts(tallies[0])
    bands = np.array([tally.between(cuts) for tally in tallies])
    names = [*_band_names(cuts, tallies), NOT_A_NUMBER, BLANK]
    return Bins.of(names, np.concatenate([bands, others], axis=2))


def category_bins(
    values: list[list[object]], sums: list[np.ndarray], key: Callable[[object], str] = group_key
) -> Bins:
    """For each file, its distinct values and (rows, weight) × those, with blanks last."""
    keys = [[*map(key, own), ""] for own in values]
    # The last spelling wins: the audited file's commonest.
    spelt = sorted(
        (file, count, found, spelling(value))
        for file, own in enumerate(values)
        for value, found, count in zip(own, keys[file], sums[file][0].tolist(), strict=False)
    )
    names = {found: name for _, _, found, name in spelt} | {"": BLANK}
    order = sorted(names, key=lambda found: (not found, natural_order(names[found])))
    place = {found: i for i, found in enumerate(order)}
    merged = np.array(
        [
            [np.bincount([place[found] for found in own], each, len(order)) for each in both]
            for own, both in zip(keys, sums, strict=True)
        ]
    )
    rows = merged[:, 0].sum(axis=0)
    shown_names = [
        names[found] if n >= FEWEST_ROWS or not found else "" for found, n in zip(order, rows, strict=True)
    ]
    if len(order) <= MOST_CATEGORIES + 1:
        return Bins.of(shown_names, merged)
    # Thousands of thin bins would show drift by chance alone.
    sizes = merged[:, 1, :-1].sum(axis=0)
    kept = [*np.sort(np.argsort(-sizes, kind="stable")[:MOST_CATEGORIES]), len(order) - 1]
    rest = np.delete(merged, kept, axis=2).sum(axis=2, keepdims=True)
    return Bins.of([*(shown_names[i] for i in kept), ""], np.concatenate([merged[:, :, kept], rest], axis=2))


def category_sums(column: pd.Series, weight: np.ndarray | None) -> tuple[list[object], np.ndarray]:
    codes, values = pd.factorize(column)
    codes = np.where(codes < 0, len(values), codes)
    rows = np.bincount(codes, minlength=len(values) + 1)
    return values.tolist(), np.array(
        [rows, rows if weight is None else np.bincount(codes, weight, len(rows))]
    )


def _cuts(baseline: Tally) -> np.ndarray:
    """The deciles. A value that spans two of them is a bin by itself, or a mostly-zero column would have one."""
    if len(baseline.values) <= _DISCRETE:
        cuts = alone = baseline.values
    else:
        places = np.searchsorted(baseline.shares_up_to[1:], _DECILES + 1e-12)
        cuts, repeats = np.unique(baseline.values[places], return_counts=True)
        alone = cuts[repeats > 1]
    return np.union1d(cuts, np.nextafter(alone, np.inf))


def _band_names(cuts: np.ndarray, tallies: list[Tally]) -> list[str]:
    """An edge is exact only if several people share it. Otherwise it is rounded, since it is someone's value."""
    if not len(cuts):
        return ["Any number"]
    is_above = [False, *(np.nextafter(low, np.inf) == high for low, high in pairwise(cuts))]
    values = [cuts[place - above] for place, above in enumerate(is_above)]
    spread = values[-1] - values[0] or abs(values[0]) or 1
    places = 1 - int(np.floor(np.log10(min(spread, 1e300))))
    is_shared = [sum(tally.rows_at(value) for tally in tallies) >= FEWEST_ROWS for value in values]
    edges = [
        shown(v if shared else round(float(v), places)) for v, shared in zip(values, is_shared, strict=True)
    ]
    names = [f"Under {edges[0]}"]
    for place, edge in enumerate(edges[:-1]):
        start = f"Over {edge}" if is_above[place] else edge
        if is_above[place + 1]:
            names.append(edge if is_shared[place] else "")
        else:
            names.append(
                f"{start} to under {edges[place + 1]}" if edge != edges[place + 1] else f"About {edge}"
            )
    names.append(f"Over {edges[-1]}" if is_above[-1] else f"{edges[-1]} or more")
    seen = Counter(names)
    return [f"{name} (band {i})" if name and seen[name] > 1 else name for i, name in enumerate(names, 1)]
