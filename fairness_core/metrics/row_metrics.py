"""Metrics that need the rows themselves: means, shares, lift and calibration error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairness_core.data.rows import Rows
from fairness_core.errors import InputError
from fairness_core.metrics.intervals import Bounds, difference_bounds, divide, student_bounds, wilson, z_score
from fairness_core.metrics.metric import Estimates, Metric
from fairness_core.metrics.moments import effective_size, kish_size, ratio_moments
from fairness_core.metrics.power_sums import has_power_sums, moments_from_sums

CALIBRATION_BINS = 10
BORROWS_BELOW = 100
Summary = Sequence[float]


@dataclass(frozen=True, eq=False)
class RowMetric(Metric):
    """Each group's rows are boiled down to a few numbers, and the intervals come from those."""

    needs_outcome: bool = field(default=True, kw_only=True)
    # Dataset arrays that must be present.
    needs: tuple[str, ...] = field(default=("score",), kw_only=True)
    reads_decision: bool = field(default=True, kw_only=True)

    def summary(self, rows: Rows) -> Summary:
        raise NotImplementedError

    def estimate(self, summaries: np.ndarray) -> Estimates:
        """`summaries` has a row for each number of the summary, and a column for each group."""
        raise NotImplementedError

    def band_error(self, rows: Rows) -> float:
        """The most that the value can be out by, because scores were summed in bands."""
        return 0.0


def kish(weight: np.ndarray) -> float:
    return kish_size(float(weight.sum()), float(weight @ weight))


@dataclass(frozen=True, eq=False)
class Mean(RowMetric):
    """The mean of a value for each row, or a ratio of two such sums; optionally its root, or the total."""

    top: Callable[[Rows], Any]
    bottom: Callable[[Rows], np.ndarray] | None = None
    root: bool = False

    def summary(self, rows: Rows) -> Summary:
        with np.errstate(all="ignore"):
            bottom = self.bottom(rows) if self.bottom else None
            if has_power_sums(self.name, rows):
                return moments_from_sums(self.name, rows, bottom)
            return ratio_moments(rows, np.asarray(self.top(rows), dtype=float), bottom)

    def band_error(self, rows: Rows) -> float:
        """A convex function's mean lies between its value at the mean score and the chord across the band."""
        if has_power_sums(self.name, rows) or not rows.weight.sum():
            return 0.0
        low, high = rows.band
        along = np.nan_to_num(divide(rows.predicted - low.predicted, high.predicted - low.predicted))
        chord = self.top(low) + along * (self.top(high) - self.top(low))
        return float(np.average(np.abs(chord - self.top(rows)), weights=rows.weight))

    def estimate(self, summaries: np.ndarray) -> Estimates:
        mean, size, cases, error, freedom, spread, never_negative, lean = summaries
        positive = (never_negative > 0) & (not self.signed)
        if self.quality < 0 and positive.any():
            error = _with_borrowed_tail(mean, error, cases)

        def finished(value: np.ndarray) -> np.ndarray:
            return np.sqrt(value) if self.root else value * size if self.tracks_size else value

        def interval(confidence: float) -> Bounds:
            low, high = student_bounds(mean, error, freedom, positive, lean, confidence)
            return finished(low), finished(high)

        return Estimates(finished(mean), size, cases, interval, spread)


def _with_borrowed_tail(mean: np.ndarray, error: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """A few rows usually miss the large errors, so a small group's are taken to vary as much as everyone's."""
    variation = divide(error**2 * cases, mean**2)
    known = np.isfinite(variation)
    if not known.any():
        return error
    usual = np.average(variation[known], weights=cases[known])
    return np.where(cases < BORROWS_BELOW, np.maximum(error, mean * np.sqrt(divide(usual, cases))), error)


def share_summary(rows: Rows, hit: np.ndarray, among: np.ndarray | None = None) -> Summary:
    """A share, its denominator, and its effective number of cases."""
    moments = ratio_moments(rows, hit * 1.0 if among is None else hit * among * 1.0, among)
    cases = effective_size(rows, among, by_customer=False)
    if rows.dataset.has_repeat_customers:
        observed = moments.mean * (1 - moments.mean) / moments.error**2 if moments.error > 0 else 0
        cases = float(np.clip(observed, moments.cases, cases))
    return min(moments.mean, 1), moments.size, cases


@dataclass(frozen=True, eq=False)
class Share(RowMetric):
    hit: Callable[[Rows], np.ndarray]

    def summary(self, rows: Rows) -> Summary:
        return share_summary(rows, self.hit(rows))

    def estimate(self, summaries: np.ndarray) -> Estimates:
        share, size, cases = summaries
        return Estimates(share, size, cases, lambda level: wilson(share, cases, level))


@dataclass(frozen=True, eq=False)
class MeanOrShare(Mean):
    """A user's mean, which is a share, and needs a share's interval, if every value is 0 or 1."""

    def summary(self, rows: Rows) -> Summary:
        try:
            top = np.broadcast_to(np.asarray(self.top(rows), dtype=float), len(rows))
            moments = ratio_moments(rows, top, self.bottom(rows) if self.bottom else None)
        except Exception as error:
            remedy = "Give one number for each row, from its actual, predicted, decision or probability."
            raise InputError(f"The metric '{self.name}' failed: {error!r}.", remedy) from error
        is_share = self.bottom is None and ((top == 0) | (top == 1)).all()
        return [*moments, share_summary(rows, top)[2] if is_share else np.nan]

    def estimate(self, summaries: np.ndarray) -> Estimates:
        means, cases = super().estimate(summaries[:-1]), summaries[-1]
        if np.isnan(cases).any():
            return means
        return replace(means, cases=cases, interval=lambda level: wilson(means.value, cases, level))


@dataclass(frozen=True, eq=False)
class Lift(RowMetric):
    """Treated response rate minus the control's, among the selected; or the profit that it implies."""

    revenue: float | None = None
    cost: float = 0.0

    def summary(self, rows: Rows) -> Summary:
        selected, treated = rows.decision > 0, rows.of("treated")
        arms = [share_summary(rows, rows.actual, selected & arm) for arm in (treated, ~treated)]
        return [*arms[0], *arms[1]]

    def estimate(self, summaries: np.ndarray) -> Estimates:
        treated, treated_size, treated_cases, control, control_size, control_cases = summaries
        size = treated_size + control_size

        def finished(lift: np.ndarray) -> np.ndarray:
            return lift if self.revenue is None else size * (lift * self.revenue - self.cost)

        def interval(level: float) -> Bounds:
            arms = wilson(treated, treated_cases, level), wilson(control, control_cases, level)
            low, high = difference_bounds(treated, arms[0], control, arms[1])
            return finished(low), finished(high)

        return Estimates(
            finished(treated - control), size, np.minimum(treated_cases, control_cases), interval
        )


def calibration_bins(probability: np.ndarray) -> np.ndarray:
    """Equal-width bins. A probability on an edge falls in the lower one, as in scikit-learn."""
    return np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], probability)


@dataclass(frozen=True, eq=False)
class CalibrationError(RowMetric):
    """Noise alone raises this metric, so its interval reaches further down than up."""

    def summary(self, rows: Rows) -> Summary:
        size = float(rows.weight.sum())
        if not size:
            return np.nan, 0, 0, np.nan, np.nan
        bins = calibration_bins(rows.probability)
        missed, squares = (rows.actual - rows.probability) / size, rows.weight_power(2)
        residual = rows.weight * missed
        observed = np.bincount(bins, squares * missed**2)
        if rows.clusters is not None:
            by_customer = np.bincount(rows.clusters * CALIBRATION_BINS + bins, residual)
            observed = np.bincount(np.arange(len(by_customer)) % CALIBRATION_BINS, by_customer**2)[
                : len(observed)
            ]
        expected = np.bincount(bins, squares * rows.probability * (1 - rows.probability)) / size**2
        variances = np.maximum(observed, expected)
        value = np.abs(np.bincount(bins, residual)).sum()
        return (
            value,
            size,
            effective_size(rows),
            np.sqrt(variances).sum(),
            np.sqrt(variances.sum()),
        )

    def estimate(self, summaries: np.ndarray) -> Estimates:
        value, size, cases, summed_errors, error = summaries

        def interval(confidence: float) -> Bounds:
            z = z_score(confidence)
            noise = np.sqrt(2 / np.pi) * summed_errors + z * np.sqrt(1 - 2 / np.pi) * error
            return np.maximum(value - noise, 0), np.minimum(value + z * error, 1)

        return Estimates(value, size, cases, interval)

    def band_error(self, rows: Rows) -> float:
        """Rows in a band that lies across two bins may be counted in the wrong one, which moves both."""
        low, high = (calibration_bins(end.probability) for end in rows.band)
        return float(np.nan_to_num(divide(2 * rows.weight @ (low != high), rows.weight.sum())))


def log_loss(rows: Rows) -> np.ndarray:
    likelihood = np.abs(1 - rows.actual - rows.probability)
    return -np.log(np.maximum(likelihood, np.finfo(float).eps))


def percentage_error(rows: Rows) -> np.ndarray:
    """Rows whose actual amount is 0 have none, and are left out."""
    return np.where(rows.actual != 0, np.abs(divide(rows.error, rows.actual)), 0)
