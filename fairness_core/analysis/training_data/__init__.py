"""Who is in the training rows, how they fared, and which columns go with the outcome."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.findings import Findings
from fairness_core.analysis.sampling import FEWEST_ROWS, effective_rows, weights_of
from fairness_core.analysis.statistics.columns import commonest, ordinary_columns
from fairness_core.analysis.statistics.significance import holm
from fairness_core.analysis.study import Study
from fairness_core.analysis.training_data.drivers import as_classes, association
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable
from fairness_core.metrics.catalogue import SELECTION_RATE
from fairness_core.metrics.intervals import wilson
from fairness_core.metrics.measure import group_sizes, measure
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.reject_inference import as_observed
from fairness_core.metrics.verdict import views
from fairness_core.spec.audit_spec import AuditSpec

MAX_LEVELS = 50
BANDS = 10
ROWS_PER_BAND = 30
_SUCCESS = {"binary": "favourable_rate", "regression": "mean_prediction"}


def run(study: Study) -> Findings:
    dataset = study.dataset if study.dataset.outcomes_only else study.training()
    if dataset is None:
        raise NotApplicable("It needs training rows, or outcomes with no decisions.")
    spec = as_observed(study.spec)
    success = study.criteria.metrics.get(_SUCCESS.get(dataset.task, ""), SELECTION_RATE)
    columns = ordinary_columns(study, dataset)
    categories = [commonest(column.levels, MAX_LEVELS, FEWEST_ROWS) for column in columns if column.levels]
    bands = int(np.clip(len(dataset) // ROWS_PER_BAND, 2, BANDS))
    numbers = (column.banded(bands) for column in columns if not column.levels)
    classes, drivers = as_classes(dataset), []
    groups: list[dict[str, Any]] = []
    for levels in (*dataset.attributes, *categories):
        groups += _representation(dataset, levels, success, spec, _audited_shares(study, dataset, levels))
    for done, levels in enumerate((*dataset.attributes, *categories, *numbers)):
        study.progress(done / (len(dataset.attributes) + len(columns)), f"Testing {levels.name}")
        place = {"column": levels.name, "protected": levels in dataset.attributes}
        drivers.append(place | association(classes, levels, spec))
    if not drivers:
        raise NotApplicable("It needs training rows that hold a protected attribute or a feature.")
    table = pd.DataFrame(drivers).sort_values("cramers_v", ascending=False, kind="stable", ignore_index=True)
    table["holm_p"] = holm(table["p"].to_numpy())
    table["significant"] = table["holm_p"] < 1 - spec.confidence
    details = {"rows": len(dataset), "separate": dataset is not study.dataset, "metric": success.name}
    return Findings({"representation": pd.DataFrame(groups), "drivers": table}, details)


def _shares(dataset: Dataset, levels: Attribute) -> np.ndarray:
    return levels.totals(dataset.weight) / weights_of(dataset).sum()


def _audited_shares(study: Study, training: Dataset, levels: Attribute) -> dict[str, float]:
    """Each protected group's share of the audited rows, to set beside its share of the training rows."""
    if training is study.dataset or levels not in training.attributes:
        return {}
    audited = study.dataset.attribute(levels.name)
    shares = dict.fromkeys(levels.groups, 0.0)
    for group, share in zip(audited.groups, _shares(study.dataset, audited), strict=True):
        found = levels.find(group)
        shares[group if found is None else levels.groups[found]] = float(share)
    return shares


def _representation(
    dataset: Dataset, levels: Attribute, success: Metric, spec: AuditSpec, audited: dict[str, float]
) -> Iterator[dict[str, Any]]:
    shares, sizes = _shares(dataset, levels), group_sizes(dataset, levels)
    share_low, share_high = wilson(shares, np.full(len(shares), effective_rows(dataset)), spec.confidence)
    for label, view in views(dataset):
        estimates = measure(view, levels, [success], spec)[success.name]
        value, low, high = np.where(
            sizes < FEWEST_ROWS, np.nan, [estimates.value, *estimates.bounds(spec.confidence)]
        )
        place = {"column": levels.name, "protected": levels in dataset.attributes}
        place |= {} if label is None else {"class": label}
        for i, group in enumerate(levels.groups):
            yield place | {
                "group": group,
                "n": sizes[i],
                "share": shares[i],
                "share_low": share_low[i],
                "share_high": share_high[i],
                "audited_share": audited.get(group, np.nan),
                "value": value[i],
                "low": low[i],
                "high": high[i],
            }
        # A group that is audited but was never trained on is the worst lack of representation.
        for group in (group for group in audited if group not in levels.groups):
            yield place | {"group": group, "n": 0.0, "share": 0.0, "audited_share": audited[group]}
