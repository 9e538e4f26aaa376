"""Features that stand in for a protected attribute. No model is needed."""

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import numbers_of
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.proxies.phi_k import binned, phi_k
from fairness_core.analysis.proxies.together import revealed
from fairness_core.analysis.sampling import sampled, weights_of
from fairness_core.analysis.statistics.columns import ordinary_columns, read_column
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable
from fairness_core.spec.options.explanation import all_but

IGNORES = all_but("proxy_threshold")

MOST_ROWS = 50_000
MOST_CELLS = 5_000_000
MOST_GROUPS = 100
PREDICTED_ROWS = 4000
PREDICTED_FEATURES = 50
_IDENTIFIER_VALUES = 50


def run(study: Study) -> Findings:
    spec, names = study.spec, study.features
    rows = sampled(
        study.dataset, min(MOST_ROWS, max(MOST_CELLS // max(len(names), 1), PREDICTED_ROWS)), spec.seed
    )
    bands = _score_bands(study, rows)
    names = [name for name in names if name not in bands]
    inputs = rows.frame[names].take(rows.positions)
    identifiers = [name for name in names if _is_identifier(inputs[name])]
    codes = {
        name: binned(inputs[name], _whole(study.dataset, name)) for name in names if name not in identifiers
    }
    strengths = [
        (attribute.name, name, _strength(codes[name], attribute, rows))
        for attribute in rows.attributes
        for name in codes
        if name not in attribute.grouping.columns
    ]
    if not strengths:
        raise NotApplicable("It needs feature columns besides the outcome, score and protected attributes.")
    table = pd.DataFrame(strengths, columns=["attribute", "feature", "phik"])
    table["flagged"] = table["phik"] >= spec.proxy_threshold
    table = table.sort_values("phik", ascending=False, kind="stable", ignore_index=True)

    fewer, guesses = sampled(study.dataset, PREDICTED_ROWS, spec.seed), []
    for done, attribute in enumerate(fewer.attributes):
        study.progress(done / len(fewer.attributes), f"Predicting {attribute.name} from the features")
        others = list(table["feature"][table["attribute"] == attribute.name].head(PREDICTED_FEATURES))
        guesses += revealed(fewer.frame[others].take(fewer.positions), fewer, attribute, spec.seed)
    details = {
        "rows": len(rows),
        "predicted_rows": len(fewer),
        "predicted_features": min(len(codes), PREDICTED_FEATURES),
        "identifiers": identifiers,
        "score_bands": bands,
        "of_model": study.scorer is not None,
        "protected_inputs": [name for name in names if name in study.protected_columns],
        **_usefulness(codes, rows),
    }
    predicted = pd.DataFrame(guesses, columns=["attribute", "group", "share", "auc"])
    return Findings({"proxies": table, "attribute_prediction": predicted}, details)


def _score_bands(study: Study, rows: Dataset) -> list[str]:
    """Columns that hold the score again, as Low, Medium and High, say. A model's own inputs never count."""
    if study.scorer or rows.score is None:
        return []
    ordinary = {column.name for column in ordinary_columns(study, rows)}
    return [name for name in study.features if name not in ordinary and read_column(rows, name, study.spec)]


def _whole(dataset: Dataset, name: str) -> pd.Series:
    column = dataset.frame[name]
    return column if len(dataset) == len(column) else column.take(dataset.positions)


def _is_identifier(column: pd.Series) -> bool:
    """Text that is different in most rows matches any attribute perfectly, and says nothing by it."""
    return numbers_of(column) is None and column.nunique() > max(column.count() / 2, _IDENTIFIER_VALUES)


def _strength(codes: np.ndarray, attribute: Attribute, rows: Dataset) -> float:
    if attribute.membership is not None:
        known = codes >= 0
        weights, shares = _effective(weights_of(rows)[known]), attribute.membership[known][:, attribute.named]
        return phi_k(np.column_stack([np.bincount(codes[known], weights * share) for share in shares.T]))
    sizes = np.bincount(attribute.codes, minlength=len(attribute.groups))
    by_size = np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), MOST_GROUPS)
    return _association(codes, np.where(attribute.named, by_size, -1)[attribute.codes], rows)


def _association(first: np.ndarray, second: np.ndarray, rows: Dataset) -> float:
    known, width = (first >= 0) & (second >= 0), int(second.max()) + 1
    if not known.any():
        return np.nan
    cells = first[known].astype(int) * width + second[known]
    counts = np.bincount(cells, _effective(weights_of(rows)[known]), (int(first.max()) + 1) * width)
    return phi_k(counts.reshape(-1, width))


def _effective(weights: np.ndarray) -> np.ndarray:
    """Scaled to Kish's effective size, which is what phi_K's allowance for noise should see."""
    return weights * weights.sum() / (weights @ weights or 1)


def _usefulness(codes: dict[str, np.ndarray], rows: Dataset) -> dict[str, object]:
    """With no model to ask, a feature is as useful as it is related to the outcome, or else to what was said."""
    values: np.ndarray | None
    if rows.target is not None:
        basis, values = "outcome", np.where(rows.has_outcome, rows.target, np.nan)
    else:
        basis, values = ("score", rows.score) if rows.score is not None else ("decision", rows.decision)
    is_amount = basis == "score" or rows.task == "regression"
    outcome = binned(pd.Series(values, dtype=float if is_amount else "category"))
    return {
        "usefulness": {name: _association(own, outcome, rows) for name, own in codes.items()},
        "useful_for": basis,
    }
