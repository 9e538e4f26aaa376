"""The baseline and the audited file, each as its columns and how its rows count."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairness_core.data.reading.names import column_key
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.errors import InputError
from fairness_core.metrics.row_metrics import kish
from fairness_core.spec.audit_spec import AuditSpec


@dataclass(frozen=True, eq=False)
class Side:
    """Every row that has weight, even one that the audit left out: more blank scores are drift too."""

    frame: pd.DataFrame
    weight: np.ndarray | None = None
    customers: np.ndarray | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, spec: AuditSpec) -> "Side":
        weight = customers = None
        if spec.weight in frame:
            weight = np.nan_to_num(as_numbers(frame[spec.weight], spec.decimal))
            if (weight < 0).any() or not weight.any():
                text = f"Column '{spec.weight}' has a negative weight, or none above 0."
                raise InputError(text, "Correct the weights.", "weight")
            if not weight.all():
                frame, weight = frame[weight > 0].reset_index(drop=True), weight[weight > 0]
        if spec.id in frame:
            codes, ids = pd.factorize(frame[spec.id])
            if len(ids) < np.count_nonzero(codes >= 0):
                customers = np.where(codes < 0, len(ids) + np.arange(len(codes)), codes)
        return cls(frame, weight, customers)

    def take(self, rows: np.ndarray) -> "Side":
        """Without the columns, which are taken only as they are needed."""
        weight, customers = (None if each is None else each[rows] for each in (self.weight, self.customers))
        return Side(self.frame[[]][rows], weight, customers)

    @cached_property
    def size(self) -> float:
        """As many independent rows of equal weight as these are worth."""
        if self.customers is not None:
            return kish(np.bincount(self.customers, self.weight).astype(float))
        return float(len(self.frame)) if self.weight is None or not len(self.weight) else kish(self.weight)


def spelt_as(baseline: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """The baseline, with its columns named as the audited file names them."""
    absent = {column_key(name): name for name in frame.columns if name not in baseline}
    renamed = {name: absent.pop(column_key(name), name) for name in baseline.columns if name not in frame}
    return baseline.rename(columns=renamed)
