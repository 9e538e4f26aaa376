"""The rejection model of an uplift audit has an outcome of its own, which no metric of the audit reads."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.data.dataset import Dataset
from fairness_core.data.labels import BLANK, UNLISTED, Labels
from fairness_core.data.reading.names import column_key, find_column
from fairness_core.data.tasks.uplift import OUTCOMES
from fairness_core.data.values import label_key
from fairness_core.errors import InputError, NotApplicable, listed
from fairness_core.metrics.catalogue import OUTCOME_METRICS
from fairness_core.metrics.intervals import divide
from fairness_core.spec.audit_spec import AuditSpec

REJECTION_AUC = replace(
    next(metric for metric in OUTCOME_METRICS if metric.name == "auc"),
    name="rejection_auc",
    title="AUC of the rejection model",
)
_ROWS_LOOKED_AT = 1000


def for_training(train: Dataset, spec: AuditSpec) -> Dataset:
    """The training rows with the rejection outcome in place of the acquisition's."""
    if spec.reject_outcome:
        find_column(train.frame, spec.reject_outcome, "reject_outcome")
    if (codes := _outcomes(train, spec)) is None:
        raise NotApplicable(
            "It needs to be told which column of the training rows holds the rejection outcome "
            "(TR, TN, CR or CN)."
        )
    return replace(train, target=codes, classes=OUTCOMES).take(codes != BLANK)


def as_forecast(rescored: Dataset, spec: AuditSpec) -> Dataset | None:
    """Who was rejected, scored by the chance that the model gave that in their own arm of the trial."""
    if (codes := _outcomes(rescored, spec)) is None or rescored.class_scores is None:
        return None
    arm = rescored.class_scores.reshape(-1, 2, 2)[np.arange(len(codes)), codes // 2]
    chance = np.nan_to_num(divide(arm[:, 0], arm.sum(axis=1)))
    rows = replace(rescored, task="binary", target=(codes % 2 == 0).astype(np.int8), score=chance)
    return rows.take(codes != BLANK) if (codes != BLANK).any() else None


def _outcomes(rows: Dataset, spec: AuditSpec) -> np.ndarray | None:
    """Indexes of OUTCOMES, from the column named or else the only one besides the target that holds them."""
    frame = rows.frame
    if spec.reject_outcome:
        names = [name for name in frame if column_key(name) == column_key(spec.reject_outcome)]
    else:
        names = [name for name in frame if spec.target not in (None, name) and _holds_outcomes(frame[name])]
    if len(names) != 1:
        return None
    labels = Labels.of(frame[names[0]].take(rows.positions))
    codes = labels.coded({key: place for place, key in enumerate(OUTCOMES)}, UNLISTED)
    if (codes == UNLISTED).any():
        text = f"Column '{names[0]}' holds {listed(labels.names.values())}."
        raise InputError(text, "Choose the rejection outcome, coded TR, TN, CR or CN.", "reject_outcome")
    return codes


def _holds_outcomes(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    keys = {label_key(value) for value in column.head(_ROWS_LOOKED_AT).dropna().unique()}
    return len(keys & set(OUTCOMES)) > 1
