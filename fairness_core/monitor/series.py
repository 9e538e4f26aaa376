"""What a batch leaves behind for pooling: for each watched metric, a few sums for each group.

The sums add up over batches and over groups, so any stretch of history is judged without its rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from fairness_core.analysis.study import Study
from fairness_core.blocks import Style
from fairness_core.data.reading.names import column_key
from fairness_core.data.values import group_key
from fairness_core.metrics.count_metrics import Rate
from fairness_core.metrics.intervals import Bounds, divide, wilson, z_score
from fairness_core.metrics.measure import measure
from fairness_core.metrics.metric import RATIO, Estimates, Metric, Rule, Tolerance
from fairness_core.metrics.row_metrics import CalibrationError, Share
from fairness_core.metrics.verdict import views

# A `rate` pools exactly. The others pool as a mean of the batches' values, by their denominators: a `root` on the
# scale of its square, and a `biased` one without its interval narrowing, as more batches do not cure its bias.
Pooling = Literal["rate", "mean", "root", "biased"]
# Whom each group is set against. A `ceiling` limits the group's own rate.
Against = Literal["reference", "best", "rest", "ceiling"]

SUMS = ("weight", "total", "squares", "below", "above", "scatter")
WEIGHT, TOTAL = SUMS.index("weight"), SUMS.index("total")
CONFIDENCE = 0.95
# Beyond this level, Wilson's interval is much too narrow for a rate of few events.
_FAR_TAIL = 0.9995


@dataclass(frozen=True)
class Watch:
    """One metric of one attribute, and the limit that it is held to. `label` is a class of a multi-class task."""

    attribute: str
    metric: str
    title: str
    against: Against
    rule: Rule
    limit: float
    label: str | None = None
    reference: str | None = None
    style: Style = "percent"
    pooling: Pooling = "rate"
    # 1 if a higher value is better for the group, or if neither is; else -1.
    advantage: int = 1

    @cached_property
    def key(self) -> str:
        """The same in every batch, however the file spells its names."""
        names = column_key(self.attribute), group_key(self.label or ""), self.metric
        return "|".join([*names, self.against, self.rule, f"{self.limit:g}"])

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.rule, self.limit)

    @property
    def is_of_pairs(self) -> bool:
        """Whether each group is set against one other group."""
        return self.against in ("reference", "best")

    @property
    def parity(self) -> float:
        return 1.0 if self.rule == "ratio" else 0.0


@dataclass(frozen=True, eq=False)
class Series:
    """One batch's SUMS, a row for each group. `unlisted` is the row of any other group, if that is not zeros."""

    watch: Watch
    groups: Sequence[str]
    sums: np.ndarray
    unlisted: Sequence[float] = (0.0,) * len(SUMS)

    @cached_property
    def keys(self) -> list[str]:
        return [group_key(group) for group in self.groups]

    def to_dict(self) -> dict[str, Any]:
        sums = {"sums": self.sums.tolist(), "unlisted": list(self.unlisted)}
        return {"watch": asdict(self.watch), "groups": list(self.groups), **sums}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        sums = np.array(stored["sums"], dtype=float).reshape(-1, len(SUMS))
        return cls(Watch(**stored["watch"]), stored["groups"], sums, stored["unlisted"])


def sums_of(estimates: Estimates, pooling: Pooling) -> np.ndarray:
    """A group with no estimate, or no interval, adds nothing."""
    value, (low, high) = estimates.value, estimates.bounds(CONFIDENCE)
    if pooling == "root":
        value, low, high = value**2, low**2, high**2
    weight, power = estimates.denominator, 1 if pooling == "biased" else 2
    with np.errstate(all="ignore"):
        errors = [(weight * np.abs(end - value) / z_score(CONFIDENCE)) ** power for end in (low, high)]
        scatter = weight * (0 if estimates.spread is None else np.nan_to_num(estimates.spread) ** 2)
        sums = np.column_stack([weight, weight * value, weight**2 / estimates.cases, *errors, scatter])
    return np.where(np.isfinite(sums).all(axis=1, keepdims=True), sums, 0.0)


def rate_sums(hits: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """The sums of plain counts. A rate's interval needs only the first three."""
    hits, cases = np.broadcast_arrays(hits, cases)
    return np.stack([cases, hits, cases, *[np.zeros(cases.shape)] * (len(SUMS) - 3)], axis=-1).astype(float)


def pooled(sums: np.ndarray, pooling: Pooling) -> Estimates:
    """The estimates of summed rows, flattened. Their effective sizes combine as Kish's do."""
    weight, total, squares, below, above, scatter = sums.reshape(-1, len(SUMS)).T
    weight = np.where(weight > 1e-9, weight, np.nan)
    mean, cases = total / weight, np.nan_to_num(divide(weight**2, squares))
    if pooling == "rate":
        mean = np.clip(mean, 0, 1)

    def finished(value: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(value, 0)) if pooling == "root" else value

    def interval(confidence: float) -> Bounds:
        if pooling == "rate":
            return (wilson if confidence < _FAR_TAIL else _clopper_pearson)(mean, cases, confidence)
        down, up = np.maximum([below, above], 0) ** (1 if pooling == "biased" else 0.5) / weight
        return finished(mean - z_score(confidence) * down), finished(mean + z_score(confidence) * up)

    spread = np.sqrt(np.maximum(scatter, 0) / weight)
    return Estimates(finished(mean), np.nan_to_num(weight), cases, interval, spread)


def _clopper_pearson(rate: np.ndarray, cases: np.ndarray, confidence: float) -> Bounds:
    from scipy.special import betaincinv

    def low(hits: np.ndarray) -> np.ndarray:
        return np.where(hits > 1e-9, betaincinv(hits, cases - hits + 1, (1 - confidence) / 2), 0)

    return low(rate * cases), 1 - low((1 - rate) * cases)


def series_of(study: Study, references: dict[str, str], awaits_outcomes: bool) -> list[Series]:
    """The primary metrics and the four-fifths rule. `references` are the monitor's, which a batch may lack."""
    found: dict[str, Series] = {}
    asked = {column_key(name): choice.strip() for name, choice in references.items()}
    for attribute in study.dataset.attributes:
        choice = asked.get(column_key(attribute.name), "@largest")
        plans = list(_plans(study, choice, awaits_outcomes))
        metrics = list(dict.fromkeys(metric for metric, _, _ in plans))
        named = [group for group, is_named in zip(attribute.groups, attribute.named, strict=True) if is_named]
        for label, view in views(study.dataset):
            measured = measure(view, attribute, metrics, study.spec)
            for metric, tolerance, against in plans:
                watch = Watch(
                    *(attribute.name, metric.name, metric.title, against, tolerance.rule, tolerance.limit),
                    label=label,
                    reference=None if choice.startswith("@") else choice,
                    style=metric.style,
                    pooling=_pooling(metric),
                    advantage=metric.advantage(study.criteria.favourable) or 1,
                )
                sums = sums_of(measured[metric.name], watch.pooling)[attribute.named]
                found.setdefault(watch.key, Series(watch, named, sums))
    return list(found.values())


def _plans(study: Study, choice: str, awaits_outcomes: bool) -> Iterator[tuple[Metric, Tolerance, Against]]:
    """As in the verdict, the best-off group is a reference unless the user named one."""
    criteria = study.criteria
    favourable = criteria.metrics.get("favourable_rate") if study.spec.four_fifths else None
    sides: list[Against] = ["rest", "best"] if choice.lower() == "@rest" else ["best"]
    # Until outcomes arrive the primary metric is a stand-in, and the owner's tolerance was not meant for it.
    for metric in () if awaits_outcomes and favourable else criteria.primary:
        for against in sides if choice.startswith("@") else ["reference"]:
            yield metric, criteria.tolerance(metric), against  # type: ignore[misc]
    if favourable:
        yield favourable, RATIO, "best"


def _pooling(metric: Metric) -> Pooling:
    if isinstance(metric, Rate | Share):
        return "rate"
    if isinstance(metric, CalibrationError):
        return "biased"
    return "root" if getattr(metric, "root", False) else "mean"
