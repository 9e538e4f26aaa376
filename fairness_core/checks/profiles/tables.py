"""The figures that rule profiles ask for: rates with impact ratios, and standardised mean differences."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.analysis.findings import Findings
from fairness_core.analysis.statistics.gap_tests import gap_tests
from fairness_core.analysis.study import Study
from fairness_core.checks.profiles import Profile, Ratios, stored
from fairness_core.checks.score_gap import MEAN_SCORE, of_scores
from fairness_core.data.cutoff import Cutoff, sign_of
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import MISSING, Attribute
from fairness_core.metrics.catalogue import decision_metrics
from fairness_core.metrics.compare import ROUNDING, compare
from fairness_core.metrics.measure import measure
from fairness_core.metrics.references import Reference
from fairness_core.metrics.reject_inference import as_observed

_TESTS = ["z", "fisher_p", "holm_p", "significant", "shortfall"]
_FAVOURED = next(metric for metric in decision_metrics(True) if metric.name == "favourable_rate")


def profile_findings(profile: Profile, study: Study) -> Findings:
    dataset = study.dataset
    tables: dict[str, pd.DataFrame] = {}
    details = {"profile": stored(profile), "has_scores": dataset.score is not None, "median": None}
    if profile.ratios:
        favoured = _favoured(study, profile.ratios)
        parts = [_ratios(study, profile.ratios, basis, chosen) for basis, chosen in favoured.items()]
        tables |= {"impact_ratios": pd.concat(parts, ignore_index=True)} if parts else {}
        if "scoring" in favoured:
            details |= {"median": median_score(dataset), "above_median": _favourable_end(study) > 0}
    if profile.score_gaps and dataset.score is not None:
        gaps = gap_tests(of_scores(study), [MEAN_SCORE])
        columns = (
            "attribute group reference n group_value reference_value difference low high cohens_d p holm_p"
        )
        tables["score_gaps"] = gaps[[*columns.split(), "significant"]]
        details["favourable_end"] = _favourable_end(study) if study.criteria.favourable is not None else 0
    return Findings(tables, details)


def median_score(dataset: Dataset) -> float:
    """Of everyone, those of unknown category too. With weights, it is the median of the rows repeated."""
    assert dataset.score is not None
    order = np.argsort(dataset.score)
    passed = np.cumsum(np.ones(len(order)) if dataset.weight is None else dataset.weight[order])
    middle = np.searchsorted(passed, passed[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(dataset.score[order[middle]].mean())


def median_threshold(dataset: Dataset, favourable: bool) -> float:
    """The threshold at which the favourable decision goes to those strictly on the good side of the median."""
    assert dataset.rising_score is not None
    sign = sign_of(dataset.direction)
    median = sign * median_score(dataset)
    if not favourable:
        return sign * median
    beyond = dataset.rising_score[dataset.rising_score > median]
    return sign * float(beyond.min() if len(beyond) else np.nextafter(median, np.inf))


def _favourable_end(study: Study) -> int:
    return sign_of(study.dataset.direction) * (-1 if study.criteria.favourable is False else 1)


def _favoured(study: Study, ratios: Ratios) -> dict[str, np.ndarray]:
    """Who was selected, and who scored beyond the median. Where these are the same people, only the second."""
    dataset, found = study.dataset, {}
    if dataset.task == "binary":
        found["selection"] = np.asarray(dataset.decision == int(bool(study.criteria.favourable))).view(
            np.int8
        )
    if ratios.scoring_rates and dataset.score is not None:
        cutoff = Cutoff(
            median_score(dataset), "higher" if _favourable_end(study) > 0 else "lower", strict=True
        )
        found["scoring"] = cutoff.decide(dataset.score)
        if not study.spec.decision and np.array_equal(found.get("selection", ()), found["scoring"]):
            del found["selection"]
    return found


def _ratios(study: Study, ratios: Ratios, basis: str, favoured: np.ndarray) -> pd.DataFrame:
    rows = replace(study.dataset, task="binary", target=None, decision=favoured)
    spec = as_observed(study.spec)
    study = replace(study, dataset=rows, criteria=replace(study.criteria, spec=spec))
    parts, references = [], {}
    for attribute in rows.attributes:
        part, references[attribute.name] = _of_attribute(study, ratios, attribute)
        parts.append(part.assign(basis=basis))
    table = pd.concat(parts, ignore_index=True)
    if not ratios.tests:
        return table
    tests = gap_tests(replace(study, references=references), [_FAVOURED])
    return table.merge(tests.loc[tests["group"] != MISSING, ["attribute", "group", *_TESTS]], how="left")


def _of_attribute(study: Study, ratios: Ratios, attribute: Attribute) -> tuple[pd.DataFrame, Reference]:
    spec, reference, size = study.spec, study.references[attribute.name], len(attribute.groups)
    rates = measure(study.dataset, attribute, [_FAVOURED], spec, rests=True)[_FAVOURED.name]
    people, rate = rates.denominator[:size], rates.value[:size]
    # Among those whose category is known: of the two readings of "the data", this leaves fewer groups out.
    share = np.where(attribute.named, people / people[attribute.named].sum(), np.nan)
    is_small = (share < ratios.min_share - ROUNDING) & (not spec.keep_small_groups)
    if (attribute.named & ~is_small).sum() < 2:
        is_small[:] = False
    rated = attribute.named & ~is_small
    if ratios.against == "highest":
        reference = Reference(int(np.lexsort((people, np.where(rated, rate, -1)))[-1]), "@best")
    groups = np.arange(size)
    others = groups + size if reference.index is None else np.full(size, reference.index)
    gaps = compare(rates, groups, others, "ratio", None, spec.confidence)
    low, high = rates.bounds(spec.confidence)
    table = {
        "attribute": attribute.name,
        "group": attribute.groups,
        "n": people,
        "selected": np.round(people * rate, 9),
        "share": share,
        "rate": rate,
        "rate_low": low[:size],
        "rate_high": high[:size],
        "reference": reference.name(attribute),
        "impact_ratio": np.where(rated, gaps.value, np.nan),
        "low": np.where(rated & (groups != others), gaps.low, np.nan),
        "high": np.where(rated & (groups != others), gaps.high, np.nan),
        "left_out": is_small,
    }
    return pd.DataFrame(table), reference
