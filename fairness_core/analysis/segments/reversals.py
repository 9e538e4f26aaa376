"""Simpson's paradox: a pooled gap that points against the gap within segments."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.statistics.columns import coded
from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice, Number
from fairness_core.metrics.measure import measure
from fairness_core.metrics.reject_inference import as_observed
from fairness_core.metrics.verdict import views

MAX_NOTICES = 3
_PAIR = ("attribute", "class", "group", "reference", "metric")


def reversals(study: Study, gaps: pd.DataFrame) -> list[dict[str, Any]]:
    """Two gaps near 0 often differ in sign, so one must be clear of 0, or every segment must agree."""
    if gaps.empty:
        return []
    pair = [name for name in _PAIR if name in gaps]
    pooled = gaps[gaps["method"] == "pooled"][[*pair, "value", "low", "high"]]
    both = gaps[gaps["method"].isin(["within_segments", "stratified"])].merge(
        pooled, on=pair, suffixes=("", "_pooled")
    )
    found = []
    for row in both[both["value"] * both["value_pooled"] < -1e-18].to_dict("records"):
        row["certain"] = row["low"] * row["high"] > 0
        is_clear = row["certain"] or row["low_pooled"] * row["high_pooled"] > 0
        if is_clear or (row["method"] == "within_segments" and _every_segment_agrees(study, row)):
            found.append(row)
    return sorted(found, key=lambda row: not row["certain"])


def _every_segment_agrees(study: Study, row: dict[str, Any]) -> bool:
    dataset, metric = study.dataset, study.criteria.metrics[row["metric"]]
    attribute, segments = dataset.attribute(row["attribute"]), dataset.segments
    assert segments is not None
    reference = study.references[attribute.name].index
    own = attribute.codes == attribute.groups.index(row["group"])
    side = np.where(own, 0, 1 if reference is None else np.where(attribute.codes == reference, 1, 2))
    cells = coded("cells", [""] * (3 * len(segments.groups)), segments.codes * 3 + side)
    view = dict(views(dataset))[row.get("class")]
    values = measure(view, cells, [metric], as_observed(study.spec))[metric.name].value.reshape(-1, 3)
    agreement = (values[:, 0] - values[:, 1]) * row["value"]
    return bool((agreement > 0).sum() > 1 and not (agreement <= 0).any())


def reversal_notices(study: Study, found: list[dict[str, Any]]) -> list[Notice]:
    notices = []
    for row in found[:MAX_NOTICES]:
        metric = study.criteria.metrics[row["metric"]]
        pooled = Number(row["value_pooled"], metric.gap_style)
        within = Number(row["value"], metric.gap_style, row["low"], row["high"])
        where = (
            f"within each {study.spec.segment}"
            if row["method"] == "within_segments"
            else "among rows alike in the legitimate factors"
        )
        title = f"{metric.title} of class {row['class']}" if "class" in row else metric.title
        text = (
            f"The gap points the other way {where}. {title} for {row['group']} against "
            f"{row['reference']} ({row['attribute']}) is {pooled} over all rows, but {within} there"
            f"{'' if row['certain'] else ', which could be chance'}. The pooled gap reflects where each "
            "group's rows fall."
        )
        notices.append(Notice("warning", text))
    return notices
