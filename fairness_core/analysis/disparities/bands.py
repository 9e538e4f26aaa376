"""How far summing scores in bands can have moved the metrics that read them."""

import math

import pandas as pd

from fairness_core.analysis.disparities.tables import Measured
from fairness_core.analysis.findings import Findings
from fairness_core.blocks import Notice
from fairness_core.errors import listed
from fairness_core.metrics.metric import Metric

# Smaller errors are rounding.
_NEGLIGIBLE = 1e-12
_PLACES = 4


def band_errors(measured: list[Measured], primary: tuple[Metric, ...]) -> Findings:
    rows, worst = [], dict[Metric, float]()
    for each in measured:
        for metric, estimates in each.estimates.items():
            if estimates.band_error is not None and estimates.band_error.max() > _NEGLIGIBLE:
                worst[metric] = max(worst.get(metric, 0), estimates.band_error.max())
                errors = zip(each.attribute.groups, estimates.band_error, strict=False)
                rows += [(each.attribute.name, group, metric.name, error) for group, error in errors]
    if not rows:
        return Findings()
    bounds = [f"{metric.title} by {_rounded_up(error)}" for metric, error in worst.items()]
    text = (
        f"Scores were summed in narrow bands, so a group's figure can be out at most: {listed(bounds, quote=False)}. "
        "The intervals include this. Every metric of counts is exact."
    )
    table = pd.DataFrame(rows, columns=["attribute", "group", "metric", "error"])
    notice = Notice("warning" if worst.keys() & set(primary) else "info", text)
    return Findings({"band_errors": table}, notices=[notice])


def _rounded_up(error: float) -> str:
    return f"{math.ceil(error * 10**_PLACES) / 10**_PLACES:.{_PLACES}f}"
