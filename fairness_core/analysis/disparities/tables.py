"""The `overall`, `groups` and `disparities` tables."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.data.sums import CELLS
from fairness_core.metrics.catalogue import CLASS_ACCURACY, SHARE_OF_POSITIVES
from fairness_core.metrics.compare import compare
from fairness_core.metrics.measure import group_sizes, measure, sample
from fairness_core.metrics.metric import Estimates, Metric
from fairness_core.metrics.verdict import views


@dataclass(frozen=True)
class Measured:
    """One attribute's estimates; in a multi-class task, for one class against the rest."""

    attribute: Attribute
    label: str | None
    dataset: Dataset
    estimates: dict[Metric, Estimates]


def metric_tables(study: Study, pool: Executor) -> tuple[dict[str, pd.DataFrame], list[Measured]]:
    dataset, spec = study.dataset, study.spec
    metrics = list(study.criteria.metrics.values())
    plans = [(label, view, metrics) for label, view in views(dataset)]
    if dataset.classes and "accuracy" in study.criteria.metrics:
        plans.append((None, dataset, [CLASS_ACCURACY]))
    overall, measured = [], []
    for label, view, wanted in plans:
        everyone = pool.submit(measure, view, None, [m for m in wanted if m is not SHARE_OF_POSITIVES], spec)
        by_attribute = [
            pool.submit(measure, view, each, wanted, spec, rests=study.references[each.name].index is None)
            for each in dataset.attributes
        ]
        for name, estimates in everyone.result().items():
            overall.append({"class": label, "metric": name, **_figures(estimates, 1, spec.confidence)})
        for attribute, pending in zip(dataset.attributes, by_attribute, strict=True):
            found = pending.result()
            measured.append(
                Measured(attribute, label, view, {metric: found[metric.name] for metric in wanted})
            )
    tables = {
        "overall": _stacked(overall, "value"),
        "groups": _stacked([part for each in measured for part in _group_parts(study, each)], "value"),
        "disparities": _stacked([part for each in measured for part in _gap_parts(study, each)], "value"),
    }
    if not dataset.classes:
        tables = {name: table.drop(columns="class") for name, table in tables.items()}
    return tables, measured


def size_table(study: Study) -> pd.DataFrame:
    """Each group's rows and, in a binary task, its confusion matrix."""
    dataset = study.dataset
    parts = []
    for attribute in dataset.attributes:
        sizes = group_sizes(dataset, attribute)
        is_reference = np.arange(len(sizes)) == study.references[attribute.name].index
        part = {"attribute": attribute.name, "group": _names(attribute), "n": _whole(sizes)}
        part |= {"share": sizes / dataset.size, "is_reference": is_reference}
        if dataset.task == "binary":
            part |= dict(zip(CELLS, sample(dataset, attribute, study.spec).sums.totals.T, strict=True))
        parts.append(part)
    return _stacked(parts, "n")


def _figures(estimates: Estimates, size: int, confidence: float) -> dict[str, np.ndarray]:
    low, high = estimates.bounds(confidence)
    return {"value": estimates.value[:size], "low": low[:size], "high": high[:size]}


def _group_parts(study: Study, measured: Measured) -> Iterator[dict[str, Any]]:
    attribute = measured.attribute
    size = len(attribute.groups)
    shared = {"attribute": attribute.name, "class": measured.label, "group": _names(attribute)}
    shared["n"] = _whole(group_sizes(study.dataset, attribute))
    for metric, estimates in measured.estimates.items():
        figures = _figures(estimates, size, study.spec.confidence)
        sizes = {"denominator": estimates.denominator[:size], "cases": estimates.cases[:size]}
        yield {**shared, "metric": metric.name, **sizes, **figures}


def _gap_parts(study: Study, measured: Measured) -> Iterator[dict[str, Any]]:
    attribute, criteria = measured.attribute, study.criteria
    reference = study.references[attribute.name]
    groups, others = reference.pairs(attribute)
    shared = {"attribute": attribute.name, "class": measured.label, "group": _names(attribute)[groups]}
    shared["reference"] = reference.name(attribute)
    named = attribute.named[groups]
    for metric, estimates in measured.estimates.items():
        for form in ("difference",) if metric.signed else ("difference", "ratio"):
            band = criteria.band(metric, form)
            gaps = compare(estimates, groups, others, form, band, study.spec.confidence)
            is_primary = metric in criteria.primary and criteria.tolerance(metric).form == form
            yield {
                **shared,
                "metric": metric.name,
                "form": form,
                "value": gaps.value,
                "low": gaps.low,
                "high": gaps.high,
                "verdict": gaps.verdict if band else None,
                "certain": gaps.certain,
                "enough_cases": gaps.enough,
                "judged": gaps.enough & named & is_primary,
            }


def _names(attribute: Attribute) -> np.ndarray:
    return np.array(attribute.groups, dtype=object)


def _whole(sizes: np.ndarray) -> np.ndarray:
    return np.rint(sizes).astype(np.int64)


def _stacked(parts: list[dict[str, Any]], sized_by: str) -> pd.DataFrame:
    """One table from parts that each hold arrays, and single values to repeat beside them."""
    lengths = [len(part[sized_by]) for part in parts]

    def column(name: str) -> np.ndarray:
        values = [part[name] for part in parts]
        if not any(isinstance(value, np.ndarray) for value in values):
            return np.repeat(np.array(values, dtype=object), lengths)
        arrays = zip(values, lengths, strict=True)
        return np.concatenate(
            [v if isinstance(v, np.ndarray) else np.full(n, v, dtype=object) for v, n in arrays]
        )

    return pd.DataFrame({name: column(name) for name in parts[0]})
