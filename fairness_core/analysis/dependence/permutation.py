"""What shuffling one feature does to performance, and to each attribute's widest gap."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.explain.causes import leading_comparisons
from fairness_core.analysis.explain.standing import gap, performance, performance_metric, require_own_outcomes
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import rows_affordable
from fairness_core.analysis.sampling import sampled, shuffle
from fairness_core.analysis.shapley.chance import generator
from fairness_core.analysis.shapley.game import made_up_rows
from fairness_core.data.dataset import Dataset

REPEATS = 3
MOST_FEATURES = 30
MOST_ROWS = 10_000
ROWS_SCORED = 450_000


@made_up_rows()
def permutation_importance(subject: Subject, ranked: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A positive importance is performance lost, or gap closed, when the feature carries no information."""
    study, features = subject.study, ranked[:MOST_FEATURES]
    require_own_outcomes(study)
    size = min(MOST_ROWS, rows_affordable(study, ROWS_SCORED) // (REPEATS * len(features)))
    rows = sampled(study.dataset, size, study.spec.seed, floor=size // 20)
    inputs, leads = subject.inputs(rows), leading_comparisons(study)

    def standing(rescored: Dataset) -> list[float]:
        return [performance(subject, rescored), *(gap(study, rescored, row) for _, row in leads)]

    before = np.array(standing(subject.rescored(rows, inputs)))
    metric = performance_metric(subject)
    signs = np.array([metric.quality if metric else 1, *np.where(before[1:] < 0, -1, 1)])
    measures = [
        {"measure": "performance", "metric": metric and metric.name},
        *(
            {"measure": "gap", "metric": row["metric"], **pair.names, "class": row.get("class")}
            for pair, row in leads
        ),
    ]
    random = generator(study.spec.seed)
    orders = [shuffle(rows, random) for _ in range(REPEATS)]
    found = []
    for done, name in enumerate(features):
        study.progress(done / len(features), f"Shuffling {name}")
        after = []
        for order in orders:
            shuffled = inputs.copy(deep=False)
            shuffled[name] = inputs[name].take(order).reset_index(drop=True)
            after.append(standing(subject.rescored(rows, shuffled)))
        changes = signs * (before - np.array(after))
        for measure, change in zip(measures, changes.T, strict=True):
            figures = {"importance": change.mean(), "smallest": change.min(), "largest": change.max()}
            found.append({"feature": name, "attribute": None, **measure, **figures})
    table = pd.DataFrame(found).dropna(subset="importance").dropna(axis=1, how="all").reset_index(drop=True)
    starts = [{**measure, "value": value} for measure, value in zip(measures, before, strict=True)]
    return table, {
        "rows": len(rows),
        "repeats": REPEATS,
        "left_out": len(ranked) - len(features),
        "before": starts,
    }
