"""Refits without a protected attribute or a chosen feature, and what that does to performance and the gap."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.explain.causes import EVERYONE, leading_comparisons, splits
from fairness_core.analysis.explain.rejection import for_training
from fairness_core.analysis.explain.standing import gap, performance, performance_metric, require_own_outcomes
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained, rows_affordable
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.sampling import blocks_of, sampled
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.errors import NotApplicable
from fairness_core.metrics.verdict import judge
from fairness_core.spec.options.explanation import SHAP_OPTIONS, all_but

IGNORES = all_but(*SHAP_OPTIONS, "leave_out", "leave_out_rows", "reject_outcome")

ROWS = 20_000
BLOCKS = 10
# Performance holds while it loses no more than this share of itself.
NEGLIGIBLE = 0.01
_COMPARISON = ("class", "group", "reference", "metric")


def run(study: Study) -> Findings:
    subject, spec = Subject.of(study), study.spec
    chosen = [subject.feature(name, "leave_out") for name in spec.leave_out]
    require_own_outcomes(study)
    if not subject.model.can_refit:
        raise NotApplicable(f"{subject.model.name} can score rows but cannot be refitted.")
    if (train := study.training()) is None:
        raise NotApplicable("It needs training rows.")
    if subject.is_rejection:
        train = for_training(train, spec)
    protected = [name for name in subject.features if name in study.protected_columns]
    features = list(dict.fromkeys([*protected, *chosen])) or _main_cause(subject)
    size = spec.leave_out_rows or rows_affordable(study, ROWS)
    fitted, rows = (
        sampled(train, size, spec.seed, floor=0),
        sampled(study.dataset, size, spec.seed, size // 50),
    )
    inputs, notes = subject.inputs(rows), {}

    def refitted(drop: list[str]) -> Dataset:
        assert study.scorer is not None
        with study.scorer.refit(fitted, drop=drop).model as model:
            notes.update(dict.fromkeys(model.notes))
            return subject.rescored(rows, inputs, model)

    # The comparison is with a refit on every column, so that the training rows are not what differs.
    study.progress(0, "Refitting with every feature")
    blocks, found = blocks_of(rows, BLOCKS, spec.seed), []
    before = _Standing(subject, refitted([]), blocks)
    for done, name in enumerate(features, 1):
        study.progress(done / (len(features) + 1), f"Refitting without {name}")
        after = _Standing(subject, refitted([name]), blocks)
        own = [a.name for a in rows.attributes if name in a.grouping.columns or name not in protected]
        found += [
            {"feature": name, "protected": name in protected, **_compared(subject, before, after, attribute)}
            for attribute in own
            if attribute in before.widest and attribute in after.widest
        ]
    if not found:
        raise NotApplicable("No gap has enough cases to be judged.")
    metric = performance_metric(subject)
    details = {
        "performance": metric and metric.name,
        "training_rows": len(fitted),
        "of_training_rows": len(train),
        "rows": len(rows),
        "is_default": not protected and not chosen,
        "negligible": NEGLIGIBLE,
        "notes": list(notes),
    }
    return Findings({"leave_one_out": pd.DataFrame(found)}, details)


def advice(fairness: int, performance: int | None) -> str:
    """Each is 1 if it improves without the feature, -1 if it worsens, 0 if it holds. None is unknown."""
    if performance is not None and fairness > 0 and performance >= 0:
        return "exclude"
    if performance is not None and fairness < 0 and performance <= 0:
        return "include"
    return "examine further"


def _main_cause(subject: Subject) -> list[str]:
    pairs = [pair for pair, _ in leading_comparisons(subject.study, subject.label)]
    sample = explained(subject)
    for split in splits(subject, sample, pairs):
        if split["population"] == EVERYONE:
            return [subject.features[np.argmax(split["value"][:-1] * np.sign(split["value"][-1]))]]
    return sample.ranked[:1]


class _Standing:
    """Performance, and each attribute's widest gap in tolerances: on all rows, then without each block."""

    def __init__(self, subject: Subject, rows: Dataset, blocks: np.ndarray) -> None:
        self.rows, study = rows, subject.study
        parts = [rows, *(rows.take(blocks != block) for block in np.unique(blocks))]
        self.performance = np.array([performance(subject, part) for part in parts])
        self.parts = [judge(part, study.criteria, study.references).comparisons for part in parts]
        judged = sorted((row for row in self.parts[0] if row["judged"]), key=lambda row: row["excess"])
        self.widest = {row["attribute"]: row for row in judged}

    def sizes(self, attribute: str, figure: str) -> np.ndarray:
        """The pair stays that of all the rows, since a jackknife cannot follow a maximum."""
        keys = ("attribute", *_COMPARISON)
        wanted = [self.widest[attribute].get(key) for key in keys]
        matches = (
            [abs(row[figure]) for row in part if [*map(row.get, keys)] == wanted] for part in self.parts
        )
        return np.array([found[0] if found else np.nan for found in matches])


def _compared(subject: Subject, before: _Standing, after: _Standing, attribute: str) -> dict[str, Any]:
    study = subject.study
    metric, confidence = performance_metric(subject), study.spec.confidence
    change, low, high = _jackknife(after.performance - before.performance, confidence)
    first, last = before.widest[attribute], after.widest[attribute]
    # A tolerance can be a share of the reference's value, and a refit moves that, so like is held against like.
    figure = "value" if first["metric"] == last["metric"] and first["form"] == "difference" else "excess"
    with np.errstate(invalid="ignore"):
        _, least, most = _jackknife(
            after.sizes(attribute, figure) - before.sizes(attribute, figure), confidence
        )
    fairness = int(most < 0) - int(least > 0)
    moved = None
    if metric is not None and not np.isnan(change):
        is_notable = abs(change) > NEGLIGIBLE * abs(before.performance[0])
        moved = int(np.sign(change) * metric.quality * is_notable)
    keys = [key for key in _COMPARISON if key in first]
    gaps = {
        **{key: first[key] for key in (*keys, "form")},
        "gap_before": first["value"],
        "gap_after": gap(study, after.rows, first, first["form"]),
        **{f"widest_after_{key}": last[key] for key in (*keys, "form", "value")},
    }
    return {
        "attribute": attribute,
        "performance_before": before.performance[0],
        "performance_after": after.performance[0],
        "performance_change": change,
        "low": low,
        "high": high,
        **gaps,
        "fairness": ("worsens", "no clear change", "improves")[fairness + 1],
        "advice": advice(fairness, moved),
    }


def _jackknife(values: np.ndarray, confidence: float) -> tuple[float, float, float]:
    """From a figure on all rows, followed by the same without each block."""
    from scipy.special import stdtrit

    whole, parts = float(values[0]), values[1:][np.isfinite(values[1:])]
    if len(parts) < 3:
        return whole, np.nan, np.nan
    reach = float(stdtrit(len(parts) - 1, 0.5 + confidence / 2) * np.sqrt((len(parts) - 1) * parts.var()))
    return whole, whole - reach, whole + reach
