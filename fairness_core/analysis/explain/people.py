"""Single rows: finding one, explaining its score, and setting it beside others like it."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import numbers_of, speller
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained
from fairness_core.analysis.sampling import sampled
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.names import find_column
from fairness_core.data.values import distinct, group_key
from fairness_core.errors import InputError, Problems

# Whether the decision was unfavourable, and whether the outcome was. None is either.
FILTERS = {
    "wrongly_refused": (True, False),
    "wrongly_favoured": (False, True),
    "refused": (True, None),
    "favoured": (False, None),
}
SIMILAR_ROWS = 5
_SEARCHED_ROWS = 100_000


def at_position(dataset: Dataset, position: int) -> int:
    """The dataset's index of the file's row at this 0-based position."""
    if not 0 <= position < len(dataset.frame):
        remedy = f"Choose a row from 1 to {len(dataset.frame):,}."
        raise InputError(f"The file has no row {position + 1:,}.", remedy, "explain_row")
    index = int(np.searchsorted(dataset.positions, position))
    if index == len(dataset) or dataset.positions[index] != position:
        raise InputError(
            f"Row {position + 1:,} was excluded from the audit.", "Choose another.", "explain_row"
        )
    return index


def with_id(dataset: Dataset, column: str | None, wanted: object) -> np.ndarray:
    """The indexes of the rows that hold this ID."""
    if column is None:
        raise InputError("No column is named as the customer ID.", "Choose one.", "id")
    ids = dataset.frame[find_column(dataset.frame, column, "id")].take(dataset.positions)
    if ids.dtype.kind in "iuf":
        found = np.flatnonzero(ids == pd.to_numeric(str(wanted).replace(",", ""), errors="coerce"))
    else:
        found = np.flatnonzero(ids.astype("str").str.strip().str.lower() == str(wanted).strip().lower())
    if not len(found):
        raise InputError(f"No audited row has '{wanted}' in {column}.", "Check the ID.", "explain_id")
    return found


def matching(subject: Subject, rows: Dataset, name: str) -> np.ndarray | None:
    """Which rows pass one of FILTERS. None if these rows lack the decisions or outcomes for it."""
    (is_refused, is_bad), adverse, view = FILTERS[name], subject.adverse(rows), subject.view(rows)
    if adverse is None or (is_bad is not None and (view.target is None or view.task != "binary")):
        return None
    if is_bad is None:
        return adverse == is_refused
    is_unfavourable = subject.study.spec.positive_is == "unfavourable"
    return (adverse == is_refused) & (view.target == int(is_bad == is_unfavourable))


def waterfall(subject: Subject, index: int, edits: dict[str, Any] | None = None) -> dict[str, Any]:
    """One row's score from the base up, after any edits to its inputs."""
    row, sample = subject.study.dataset.take(np.array([index])), explained(subject)
    explainer = sample.explainer
    inputs = _edited(subject, subject.inputs(row), edits or {})
    values = explainer.values(inputs)[0]
    return {
        **identity(subject, row),
        "model_decision": _decision(subject, subject.rescored(row, inputs)) if subject.can_decide else None,
        "base": explainer.base,
        "score": float(subject.game.scores(inputs)[0]),
        "features": subject.features,
        "inputs": [speller(sample.inputs[name])(inputs[name].iloc[0]) for name in subject.features],
        "values": values,
    }


def similar(subject: Subject, index: int, attribute: str) -> dict[str, Any]:
    """The nearest rows in other groups that got the other decision; for amounts, the nearest in other groups.

    Distance is Gower's over the inputs that are not protected, each weighted by its SHAP importance.
    """
    study, sample = subject.study, explained(subject)
    dataset, groups = study.dataset, study.dataset.attribute(attribute)
    wanted = (groups.codes != groups.codes[index]) & groups.named[groups.codes]
    decision = subject.view(dataset).decision
    if decision is not None:
        wanted &= decision != decision[index]
    row, others = (
        dataset.take(np.array([index])),
        sampled(dataset.take(wanted), _SEARCHED_ROWS, study.spec.seed),
    )
    own, inputs = subject.inputs(row), subject.inputs(others)
    weights = np.where(sample.inputs.columns.isin(study.protected_columns), 0, sample.importance + 1e-12)
    distance = np.zeros(len(others))
    for name, weight in zip(subject.features, weights / (weights.sum() or 1), strict=True):
        distance += weight * _apart(pd.concat([own[name], inputs[name]]), sample.inputs[name])
    nearest = np.argsort(distance, kind="stable")[:SIMILAR_ROWS]
    people = [
        {
            **identity(subject, person),
            "score": float(subject.game.scores(values)[0]),
            "distance": apart,
            "inputs": [speller(sample.inputs[name])(values[name].iloc[0]) for name in sample.ranked],
        }
        for person, values, apart in [
            (row, own, 0.0),
            *((others.take(np.array([i])), inputs.iloc[[i]], float(distance[i])) for i in nearest),
        ]
    ]
    searched = {"searched": len(others), "candidates": int(wanted.sum())}
    return {"attribute": attribute, "features": sample.ranked, "people": people, **searched}


def _apart(column: pd.Series, typical: pd.Series) -> np.ndarray:
    """From 0 to 1, how far each later value is from the first. Numbers are 1 apart at the 5% to 95% range."""
    numbers, spread = numbers_of(column), numbers_of(typical)
    if numbers is None or spread is None or np.isnan(spread).all():
        codes, values = distinct(column)
        codes = np.append(pd.factorize(np.array([*map(group_key, values)], dtype=object))[0], -1)[codes]
        return (codes[1:] != codes[0]).astype(float)
    span = np.ptp(np.nanquantile(spread, [0.05, 0.95])) or np.nanmax(spread) - np.nanmin(spread) or 1
    gaps = np.minimum(np.abs(numbers[1:] - numbers[0]) / span, 1)
    return np.where(np.isnan(gaps), np.isnan(numbers[1:]) != np.isnan(numbers[0]), gaps)


def _edited(subject: Subject, inputs: pd.DataFrame, edits: dict[str, Any]) -> pd.DataFrame:
    problems = Problems()
    for name, value in edits.items():
        with problems.gather():
            column = subject.feature(name, "features")
            kind = inputs[column].dtype.kind
            try:
                convert = pd.to_numeric if kind in "iuf" else pd.to_datetime if kind == "M" else pd.Series
                inputs[column] = convert(pd.Series([value]))
            except (ValueError, TypeError):
                problems.add(
                    f"{column} cannot be '{value}'.", f"Give a {'date' if kind == 'M' else 'number'}."
                )
    problems.raise_any()
    return inputs


def identity(subject: Subject, row: Dataset) -> dict[str, Any]:
    column, position = subject.study.spec.id, int(row.positions[0])
    return {
        "row": position,
        "id": None if column is None else str(row.frame[column].iloc[position]),
        "groups": {attribute.name: attribute.groups[attribute.codes[0]] for attribute in row.attributes},
        "decision": _decision(subject, row),
    }


def _decision(subject: Subject, row: Dataset) -> str | None:
    """`refused` or `favoured`; in a multi-class task, the class; for a rejection model, `at_risk` or not."""
    if row.classes and row.decision is not None:
        return row.classes[row.decision[0]]
    adverse = subject.adverse(row)
    return None if adverse is None else decision_names(subject)[int(adverse[0])]


def decision_names(subject: Subject) -> tuple[str, str]:
    """The favourable decision, and the adverse one."""
    return ("not_at_risk", "at_risk") if subject.is_rejection else ("favoured", "refused")
