"""Estimating metrics for the groups of one attribute, or for everyone."""

from collections.abc import Sequence

import numpy as np

from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.data.rows import rows_by_group
from fairness_core.data.sums import CellSums, sum_cells
from fairness_core.metrics.count_metrics import CountMetric, Sample, ShareOfAll
from fairness_core.metrics.metric import Estimates, Metric
from fairness_core.metrics.reject_inference import inferred, infers_outcomes
from fairness_core.metrics.row_metrics import Mean, RowMetric
from fairness_core.spec.audit_spec import AuditSpec


def measure(
    dataset: Dataset,
    attribute: Attribute | None,
    metrics: Sequence[Metric],
    spec: AuditSpec,
    rests: bool = False,
) -> dict[str, Estimates]:
    """Estimates for each group and, with `rests`, then for everyone but each group. None means everyone."""
    size = len(attribute.groups) * (1 + rests) if attribute else 1
    found = {m.name: Estimates.unknown(size) for m in metrics if _needs_unseen_outcomes(m, dataset, spec)}
    if counted := [m for m in metrics if isinstance(m, CountMetric) and m.name not in found]:
        groups = sample(dataset, attribute, spec, rests)
        for metric in counted:
            if isinstance(metric, ShareOfAll):
                found[metric.name] = metric.among(groups, sample(dataset, None, spec))
            else:
                found[metric.name] = metric.estimate(groups)
    by_row = [m for m in metrics if isinstance(m, RowMetric) and m.name not in found]
    for known, decided in dict.fromkeys((m.needs_outcome, m.reads_decision) for m in by_row):
        alike = [m for m in by_row if (m.needs_outcome, m.reads_decision) == (known, decided)]
        found |= _from_rows(dataset if decided else dataset.undecided, attribute, alike, known, rests)
    return {metric.name: found[metric.name] for metric in metrics}


def sample(dataset: Dataset, attribute: Attribute | None, spec: AuditSpec, rests: bool = False) -> Sample:
    """The groups' cell sums, after any reject inference."""
    if attribute is not None:
        sums = dataset.memo(("sums", attribute), lambda: sum_cells(dataset, attribute))
        if infers_outcomes(spec) or spec.applicants:
            sums = inferred(sums, attribute, spec)
        return Sample(sums.with_rests() if rests else sums, spec.seed)
    first = dataset.attributes[0] if dataset.attributes else None
    adds_up = first is not None and first.membership is None and not dataset.has_repeat_customers
    if not (adds_up or infers_outcomes(spec) or spec.applicants):
        return Sample(dataset.memo(("sums", None), lambda: sum_cells(dataset, None)), spec.seed)
    parts = sample(dataset, first, spec).sums
    return Sample(CellSums(parts.totals.sum(axis=0)[None], parts.squares.sum(axis=0)[None]), spec.seed)


def group_sizes(dataset: Dataset, attribute: Attribute) -> np.ndarray:
    """Rows in each group, unweighted. Probabilistic groups have their expected number."""

    def count() -> np.ndarray:
        if attribute.membership is None and dataset.weight is None and dataset.task == "binary":
            return dataset.memo(("sums", attribute), lambda: sum_cells(dataset, attribute)).totals.sum(axis=1)
        return attribute.totals(dataset.repeats).astype(float)

    return dataset.memo(("sizes", attribute), count)


def _needs_unseen_outcomes(metric: Metric, dataset: Dataset, spec: AuditSpec) -> bool:
    unseen = int(spec.positive_is == "unfavourable") if spec.applicants else dataset.unobserved_decision
    if unseen is None or spec.task != "binary":
        return False
    if isinstance(metric, RowMetric):
        return metric.needs_outcome
    assert isinstance(metric, CountMetric)
    return not infers_outcomes(spec) and any(
        cell in metric.outcome_cells for cell in (("tp", "fp") if unseen else ("fn", "tn"))
    )


def _from_rows(
    dataset: Dataset, attribute: Attribute | None, metrics: list[RowMetric], known: bool, rests: bool
) -> dict[str, Estimates]:
    kept: dict[RowMetric, Estimates] = dataset.memo(("row metrics", attribute, rests), dict)
    if new := [metric for metric in metrics if metric not in kept]:
        by_group = [
            [m.summary(rows) for m in new] for rows in rows_by_group(dataset, attribute, known, rests)
        ]
        for metric, summaries in zip(new, zip(*by_group, strict=True), strict=True):
            kept[metric] = metric.estimate(np.array(summaries, dtype=float).T)
        if dataset.tally is not None and dataset.tally.is_banded:
            errors = [
                [m.band_error(rows) for m in new] for rows in rows_by_group(dataset, attribute, known, rests)
            ]
            for metric, error in zip(new, np.array(errors).T, strict=True):
                kept[metric] = kept[metric].widened(error, np.inf if isinstance(metric, Mean) else 1)
    return {metric.name: kept[metric] for metric in metrics}
