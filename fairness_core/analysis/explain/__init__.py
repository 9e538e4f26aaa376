"""SHAP values: what drives the score, and what drives the gap between groups."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import numbers_of
from fairness_core.analysis.explain import causes, people, summaries
from fairness_core.analysis.explain.causes import EVERYONE, Pair
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import Explained, explained
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.sampling import sampled
from fairness_core.analysis.study import Study
from fairness_core.spec.options.explanation import SHAP_OPTIONS, all_but

IGNORES = all_but(*SHAP_OPTIONS, "explain_row", "explain_id")

SUMMARISED_FEATURES = 30
DISTRIBUTION_ROWS = 20_000
MOST_DOTS = 1500
_CAUSE_COLUMNS = ["attribute", "group", "reference", "feature", "contribution", "low", "high"]


def run(study: Study) -> Findings:
    subject = Subject.of(study)
    chosen = _chosen_row(study)
    sample = explained(subject)
    # A column that a pipeline is given and drops is listed too, with zeros.
    features = study.features
    values = pd.DataFrame(sample.values, columns=subject.features).reindex(columns=features, fill_value=0.0)
    importance = pd.Series(sample.importance, subject.features).reindex(features, fill_value=0.0)
    leads = [pair for pair, _ in causes.leading_comparisons(study, subject.label)]
    usual = causes.reference_pairs(study)
    splits = list(causes.splits(subject, sample, list(dict.fromkeys([*usual, *leads]))))
    table = _cause_table(subject, splits)
    is_usual = np.repeat([s["population"] == EVERYONE and s["pair"] in usual for s in splits], len(features))
    tables = {
        "importance": importance.sort_values(ascending=False, kind="stable")
        .rename_axis("feature")
        .reset_index(name="importance"),
        "root_causes": table[is_usual.astype(bool)].drop(columns="population").reset_index(drop=True),
        "population_causes": table[~is_usual.astype(bool)].reset_index(drop=True),
    }
    explainer, leads = sample.explainer, _with_enough_rows(leads, splits)
    details: dict[str, Any] = {
        "score": subject.described,
        "base": explainer.base,
        "rows": len(sample.rows),
        "is_boosted": sample.rows.weight is not None and study.dataset.weight is None,
        "background": len(explainer.background),
        "method": type(explainer.method).__name__,
        "walks": None if explainer.is_exact else 2 * explainer.walks,
        "warnings": [notice.text for notice in subject.notices],
        "protected_inputs": [name for name in subject.features if name in study.protected_columns],
        "leads": [{**pair.names, "whole_gap": causes.whole_gap(subject, pair)} for pair in leads],
        "gaps": [_total(split) for split in splits],
        "features": _summaries(subject, sample, leads, splits),
        "average": _average(sample, leads[0]) if leads else None,
    }
    shap = {
        "base": explainer.base,
        "features": features,
        "rows": sample.rows.positions,
        "values": values.to_numpy(),
    }
    individual = {
        "shap": shap,
        "shap_dots": _dots(sample, list(details["features"])),
        "shap_row": people.waterfall(
            subject, _telling_row(subject, sample, leads) if chosen is None else chosen
        ),
    }
    return Findings(tables, details, individual, subject.notices)


def _chosen_row(study: Study) -> int | None:
    spec = study.spec
    if spec.explain_id is not None:
        return int(people.with_id(study.dataset, spec.id, spec.explain_id)[0])
    return None if spec.explain_row is None else people.at_position(study.dataset, spec.explain_row - 1)


def _telling_row(subject: Subject, sample: Explained, leads: list[Pair]) -> int:
    """Someone wrongly refused, or at least refused, in the group with the widest gap."""
    rows = sample.rows
    merit = np.zeros(len(rows))
    for name in ("wrongly_refused", "refused"):
        found = people.matching(subject, rows, name)
        merit += 0 if found is None else found
    merit += leads[0].weights(rows)[0] > 0 if leads else 0
    return people.at_position(subject.study.dataset, int(rows.positions[merit.argmax()]))


def _with_enough_rows(leads: list[Pair], splits: list[dict[str, Any]]) -> list[Pair]:
    """Where an attribute's widest gap has too few explained rows, its largest gap in score stands in."""
    whole = [split for split in splits if split["population"] == EVERYONE]
    by_gap = [split["pair"] for split in sorted(whole, key=lambda split: -abs(split["value"][-1]))]
    found: dict[str, Pair] = {}
    for pair in [*(pair for pair in leads if pair in by_gap), *by_gap]:
        found.setdefault(pair.attribute.name, pair)
    return list(found.values())


def _cause_table(subject: Subject, splits: list[dict[str, Any]]) -> pd.DataFrame:
    places = {name: place for place, name in enumerate(subject.features)}
    rows = []
    for split in splits:
        figures = {
            name: [
                float(split[key][places[name]]) if name in places else 0.0 for key in ("value", "low", "high")
            ]
            for name in subject.study.features
        }
        for name in sorted(figures, key=lambda name: -abs(figures[name][0])):
            rows.append([*split["pair"].names.values(), name, *figures[name], split["population"]])
    table = pd.DataFrame(rows, columns=[*_CAUSE_COLUMNS, "population"])
    return table if subject.label is None else table.assign(**{"class": subject.label})


def _total(split: dict[str, Any]) -> dict[str, Any]:
    figures = {key: split[key][-1] for key in ("value", "low", "high")}
    return {**split["pair"].names, "population": split["population"], "rows": split["rows"], **figures}


def _summaries(
    subject: Subject, sample: Explained, leads: list[Pair], splits: list[dict[str, Any]]
) -> dict[str, Any]:
    """The most important features, and those behind the leading gaps."""
    names = sample.ranked[:SUMMARISED_FEATURES]
    for split in splits:
        if split["pair"] in leads:
            names += list(sample.inputs.columns[np.argsort(-np.abs(split["value"][:-1]))[:3]])
    many = sampled(subject.study.dataset, DISTRIBUTION_ROWS, subject.study.spec.seed)
    inputs, found = subject.inputs(many), {}
    for name in dict.fromkeys(names):
        column, values = sample.inputs[name], sample.values[:, subject.features.index(name)]
        found[name] = {"swarm": summaries.swarm(column, values), "dependence": {}, "distribution": {}}
        for pair in leads:
            key, first = pair.attribute.name, (pair.group, pair.reference)
            found[name]["dependence"][key] = summaries.by_band(
                column, sample.rows, sample.rows.attribute(key), first, values
            )
            found[name]["distribution"][key] = summaries.by_band(
                inputs[name], many, many.attribute(key), first
            )
    return found


def _average(sample: Explained, pair: Pair) -> dict[str, Any]:
    values = np.average(sample.values, axis=0, weights=pair.weights(sample.rows)[0])
    base = sample.explainer.base
    return {
        **pair.names,
        "base": base,
        "score": base + values.sum(),
        "features": sample.inputs.columns,
        "values": values,
    }


def _dots(sample: Explained, names: list[str]) -> dict[str, Any]:
    """As many real rows as a chart can show."""
    rows = slice(None, None, (len(sample.rows) - 1) // MOST_DOTS + 1)
    inputs = sample.inputs.iloc[rows]
    return {
        "values": {name: sample.values[rows, inputs.columns.get_loc(name)] for name in names},
        "numbers": {name: numbers_of(inputs[name]) for name in names},
        "ranks": {name: summaries.ranks(inputs[name]) for name in names},
        "groups": {a.name: np.array(a.groups, dtype=object)[a.codes[rows]] for a in sample.rows.attributes},
    }
