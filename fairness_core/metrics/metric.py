"""What every metric declares, and what measuring one gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from fairness_core.blocks import Style
from fairness_core.metrics.intervals import Bounds

Rule = Literal["difference", "ratio", "standardised", "relative"]


@dataclass(frozen=True)
class Tolerance:
    """`standardised` limits a difference in pooled standard deviations; `relative`, in references."""

    rule: Rule
    limit: float

    @property
    def form(self) -> Literal["difference", "ratio"]:
        return "ratio" if self.rule == "ratio" else "difference"


DIFFERENCE = Tolerance("difference", 0.05)
RATIO = Tolerance("ratio", 0.8)


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    title: str
    meaning: str = field(default="", kw_only=True)
    # A `percent` is a share and a `number` has no unit; an amount is in the target's own units.
    style: Style = field(default="percent", kw_only=True)
    amount: bool = field(default=False, kw_only=True)
    signed: bool = field(default=False, kw_only=True)
    # Totals track the group's size, so comparing them says nothing about treatment.
    tracks_size: bool = field(default=False, kw_only=True)
    # 1 if a higher value means a better model, -1 if a worse one, 0 if neither.
    quality: int = field(default=0, kw_only=True)
    # 1 if a higher value means the group gets the positive decision more readily, -1 if less readily.
    leniency: int = field(default=0, kw_only=True)
    # 1 if a higher value is better for the group whatever is positive, -1 if worse.
    benefit: int = field(default=0, kw_only=True)
    complement: str | None = field(default=None, kw_only=True)
    tolerance: Tolerance | None = field(default=None, kw_only=True)
    aliases: tuple[str, ...] = field(default=(), kw_only=True)

    def advantage(self, favourable: bool | None) -> int:
        """1 if the group with the higher value is better off, -1 if worse off, 0 if that is not known."""
        if self.benefit or not self.leniency:
            return self.benefit or self.quality
        return 0 if favourable is None else self.leniency * (1 if favourable else -1)

    @property
    def gap_style(self) -> Style:
        return "points" if self.style == "percent" else "change"


@dataclass(frozen=True)
class Estimates:
    """One metric for several groups. `cases` is the effective size of its smallest denominator."""

    value: np.ndarray
    denominator: np.ndarray
    cases: np.ndarray
    interval: Callable[[float], Bounds]
    # The standard deviation among a group's rows, where the metric is their mean.
    spread: np.ndarray | None = None
    # The most that a value can be out by, where scores were summed in bands.
    band_error: np.ndarray | None = None
    _bounds: dict[float, Bounds] = field(default_factory=dict, init=False, repr=False)

    def bounds(self, confidence: float) -> Bounds:
        if confidence not in self._bounds:
            unknown = np.isnan(self.value)
            low, high = self.interval(confidence)
            self._bounds[confidence] = np.where(unknown, np.nan, low), np.where(unknown, np.nan, high)
        return self._bounds[confidence]

    def widened(self, error: np.ndarray, ceiling: float) -> "Estimates":
        """With intervals that also cover the error of the bands."""

        def interval(confidence: float) -> Bounds:
            low, high = self.interval(confidence)
            return np.maximum(low - error, np.minimum(low, 0)), np.minimum(high + error, ceiling)

        return replace(self, interval=interval, band_error=error)

    @classmethod
    def unknown(cls, size: int) -> "Estimates":
        blank = np.full(size, np.nan)
        return cls(blank, np.zeros(size), np.zeros(size), lambda _: (blank, blank))
