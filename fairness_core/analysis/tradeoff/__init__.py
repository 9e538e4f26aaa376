"""What moving each group's threshold does to performance and to the gap."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.findings import Findings
from fairness_core.analysis.study import Study
from fairness_core.analysis.tradeoff.curves import Curve
from fairness_core.analysis.tradeoff.ledger import Ledger, lacks_outcomes
from fairness_core.analysis.tradeoff.pair import Pair
from fairness_core.analysis.tradeoff.search import is_exact
from fairness_core.blocks import Notice
from fairness_core.data.cutoff import Cutoff
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable
from fairness_core.metrics.measure import group_sizes

IGNORES = frozenset(
    {"mitigations", "mitigate_by", "hold_volume", "margin", "max_loss", "strength", "drop", "reweigh_by"}
)
MOST_COMPARISONS = 50
MOST_SURFACES = 6
SHOWN_SIDE = 41


def run(study: Study) -> Findings:
    ledger = ledger_of(study)
    notices: list[Notice] = []
    wanted = list(_comparisons(study, notices))
    comparisons: list[dict[str, Any]] = []
    points, exact = [], True
    for done, (attribute, group) in enumerate(wanted):
        study.progress(done / len(wanted), f"Searching thresholds by {attribute.name}")
        pair = pair_of(study, attribute.name, attribute.groups[group])
        exact &= is_exact(ledger, pair.curves)
        names = {
            "attribute": attribute.name,
            "group": attribute.groups[group],
            "reference": study.references[attribute.name].name(attribute),
        }
        weighted_rows = [float(ledger.size(curve.total)) for curve in pair.curves]
        comparisons.append(names | {"current": _current(pair), "rows": weighted_rows})
        for point, cutoffs in pair.points().items():
            points.append(names | {"point": point} | (pair.at(cutoffs) if cutoffs else {}))
    if not comparisons:
        raise NotApplicable("It needs two groups whose members are known.")
    for comparison in comparisons:
        comparison["is_outside"] = _judged(study, comparison)[1]
    comparisons.sort(key=lambda comparison: _judged(study, comparison)[0])
    for comparison in comparisons[:MOST_SURFACES]:
        comparison["surface"] = shown_surface(pair_of(study, comparison["attribute"], comparison["group"]))
    columns = ["attribute", "group", "reference", "point", *comparisons[0]["current"]]
    performance, cutoff = ledger.performance, study.dataset.cutoff
    details = {
        "performance": {"name": performance.name, "title": performance.title, "style": performance.style},
        "metrics": [metric.name for metric in study.criteria.primary],
        "direction": study.dataset.direction,
        "exact": exact,
        "overridden": cutoff is None or bool((cutoff.decide(_scores(study)) != study.dataset.decision).any()),
        "comparisons": comparisons,
    }
    return Findings({"tradeoffs": pd.DataFrame(points, columns=columns)}, details, notices=notices)


def ledger_of(study: Study) -> Ledger:
    dataset, performance = study.dataset, study.criteria.performance
    if dataset.task not in ("binary", "uplift") or dataset.score is None:
        raise NotApplicable("It needs scores behind yes-or-no decisions, or a model that gives them.")
    is_forecast = dataset.task == "uplift" and performance is not None and performance.name == "profit"
    if performance is None or (lacks_outcomes(dataset, study.criteria) and not is_forecast):
        raise NotApplicable("It needs the actual outcomes of people on both sides of the threshold.")
    return Ledger(dataset, study.criteria, performance)


def pair_of(study: Study, attribute_name: str, group_name: str) -> Pair:
    """A group and the reference that the audit compares it with."""
    ledger, dataset = ledger_of(study), study.dataset
    attribute = dataset.attribute(attribute_name)
    reference, group = study.references[attribute_name].index, attribute.groups.index(group_name)
    scores = dataset.rising_score
    assert scores is not None

    def side(members: np.ndarray) -> tuple[np.ndarray, Curve]:
        rows = np.flatnonzero(members)
        return rows, Curve.of(ledger, scores, rows)

    own = side(attribute.codes == group)
    if reference is None:
        other = side(attribute.codes != group)
    else:
        other = dataset.memo(("curve", attribute, reference), lambda: side(attribute.codes == reference))
    return Pair(ledger, (other[0], own[0]), (other[1], own[1]))


def what_if(pair: Pair, reference_threshold: float, group_threshold: float) -> dict[str, Any]:
    dataset = pair.ledger.dataset
    rule = dataset.cutoff or Cutoff(0.0, dataset.direction)
    return pair.at((replace(rule, threshold=reference_threshold), replace(rule, threshold=group_threshold)))


def shown_surface(pair: Pair) -> dict[str, Any]:
    surface = pair.surface(SHOWN_SIDE)
    return {
        "thresholds": surface.thresholds,
        "performance": surface.performance.round(5),
        "gap": surface.gap.round(5),
    }


def _scores(study: Study) -> np.ndarray:
    assert study.dataset.score is not None
    return study.dataset.score


def _current(pair: Pair) -> dict[str, Any]:
    cutoff = pair.ledger.dataset.cutoff
    threshold = cutoff.threshold if cutoff else np.nan
    return pair.at(None) | {"reference_threshold": threshold, "group_threshold": threshold}


def _comparisons(study: Study, notices: list[Notice]) -> Iterator[tuple[Attribute, int]]:
    for attribute in study.dataset.attributes:
        if attribute.membership is not None:
            text = (
                f"Trade-offs leave out {attribute.name}: a threshold needs each person's group to be known."
            )
            notices.append(Notice("info", text))
            continue
        sizes = group_sizes(study.dataset, attribute)
        groups = study.references[attribute.name].pairs(attribute)[0]
        groups = groups[attribute.named[groups] & (sizes[groups] > 0) & (sizes[groups] < len(study.dataset))]
        if len(groups) > MOST_COMPARISONS:
            groups = np.sort(groups[np.argsort(-sizes[groups], kind="stable")[:MOST_COMPARISONS]])
            text = f"Trade-offs cover the {MOST_COMPARISONS} largest groups of {attribute.name}."
            notices.append(Notice("info", text))
        yield from ((attribute, int(group)) for group in groups)


def _judged(study: Study, comparison: dict[str, Any]) -> tuple[int, bool]:
    """The comparison's place among the audit's, which are the most serious first, and whether it is outside."""
    for place, row in enumerate(study.judgement.comparisons):
        if all(row[key] == comparison[key] for key in ("attribute", "group", "reference")):
            return place, row["judged"] and row["verdict"] == "outside"
    return len(study.judgement.comparisons), False
