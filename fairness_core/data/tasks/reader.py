"""What every task needs while it reads its columns: problems, exclusions and notices."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.predictions import Predictions
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.errors import InputError, Problems
from fairness_core.spec.audit_spec import AuditSpec

# Published probabilities are rounded, so a row's need not add up to exactly 1.
TOTAL_SLACK = 0.03


@dataclass
class Reader:
    """A task fills `fields` with a Dataset's values for all rows, and names the rows to leave out."""

    frame: pd.DataFrame
    spec: AuditSpec
    predictions: Predictions | None
    # Whether a value that the spec names, and no row has, is taken for a slip.
    strict: bool = True
    fields: dict[str, Any] = field(default_factory=dict)
    exclusions: dict[str, np.ndarray] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)

    def numbers(self, name: str) -> np.ndarray:
        return as_numbers(self.frame[name], self.spec.decimal)

    def probabilities(self, names: list[str], option: str) -> np.ndarray:
        """Columns that share out a probability of 1 in each row."""
        shares = np.column_stack([self.numbers(name) for name in names])
        totals = shares.sum(axis=1)
        wrong = np.flatnonzero((shares < 0).any(axis=1) | (np.abs(totals - 1) > TOTAL_SLACK))
        if len(wrong):
            raise InputError(
                f"In row {wrong[0] + 1:,}, {', '.join(names)} add up to {totals[wrong[0]]:.3g} or go below 0.",
                "Choose one probability column for each class.",
                option,
            )
        self.exclude("Blank score", np.isnan(totals))
        return shares

    def exclude(self, reason: str, rows: np.ndarray) -> None:
        if rows.any():
            self.exclusions[reason] = rows | self.exclusions.get(reason, False)
