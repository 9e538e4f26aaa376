"""The features that most drive each group's decisions, by SHAP or by the importances that were logged."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.drivers.logged import REST, Logged, read_logged
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.importance_columns import importance_columns
from fairness_core.analysis.sampling import FEWEST_ROWS, largest_groups, sampled, weights_of
from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable
from fairness_core.metrics.intervals import divide
from fairness_core.spec.options.explanation import SHAP_OPTIONS

READS = set(SHAP_OPTIONS)

TOP = 5
MOST_ROWS = 200_000
CHARTED_FEATURES = 10
_COLUMNS = ["attribute", "group", "decision", "rows", "rank", "feature", "importance", "share", "effect"]


def run(study: Study) -> Findings:
    details: dict[str, Any]
    if study.spec.importances:
        rows, logged, notices = _from_the_log(study)
        details, decided = {"source": "logged", "score": None}, rows
    elif study.scorer:
        subject = Subject.of(study)
        sample = explained(subject)
        rows, notices = sample.rows, subject.notices
        logged = Logged(subject.features, sample.values, np.ones(len(rows), dtype=bool))
        details, decided = {"source": "model", "score": subject.described}, subject.view(rows)
    else:
        raise NotApplicable("It needs a model, or the importances that were logged with each decision.")
    table, shares = [], {}
    for decision, among in _decisions(study, decided):
        weight = weights_of(rows) * (among & logged.present)
        everyone = _Sums(logged, weight[None, :]).shares[0]
        for attribute in rows.attributes:
            sums = _Sums(logged, _members(attribute, weight))
            table += [(attribute.name, *row) for row in sums.top(attribute, decision, everyone)]
            if decision == "all":
                shares[attribute.name] = sums.charted(attribute)
    if not table:
        raise NotApplicable(f"It needs a group with importances for at least {FEWEST_ROWS} rows.")
    details |= {"rows": len(rows), "logged_rows": int(logged.present.sum()), "shares": shares}
    return Findings(
        {"group_drivers": pd.DataFrame(table, columns=[*_COLUMNS, "overall_share"])}, details, notices=notices
    )


def _from_the_log(study: Study) -> tuple[Dataset, Logged, list[Notice]]:
    frame, spec = study.dataset.frame, study.spec
    features = importance_columns(frame, spec)
    rows = sampled(study.dataset, MOST_ROWS, spec.seed)
    logged = read_logged(frame[list(features)].take(rows.positions), features, spec.decimal)
    text = f"The logged importances of {logged.unreadable:,} of {len(rows):,} rows cannot be read, and are left out."
    return rows, logged, [Notice("warning", text)] if logged.unreadable else []


def _decisions(study: Study, rows: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    yield "all", np.ones(len(rows), dtype=bool)
    if study.dataset.task == "binary" and rows.decision is not None:
        is_favoured = rows.decision == int(study.spec.positive_is == "favourable")
        yield "favourable", is_favoured
        yield "unfavourable", ~is_favoured


def _members(attribute: Attribute, weight: np.ndarray) -> Any:
    """Groups × rows: how much each row counts in each group."""
    from scipy.sparse import csr_array

    if attribute.membership is not None:
        return attribute.membership.T * weight
    return csr_array(
        (weight, (attribute.codes, np.arange(len(weight)))), (len(attribute.groups), len(weight))
    )


class _Sums:
    """Groups × features."""

    def __init__(self, logged: Logged, members: Any) -> None:
        def summed(weights: Any, values: Any) -> np.ndarray:
            product = weights @ values
            return product if isinstance(product, np.ndarray) else product.toarray()

        self.features = logged.features
        counts = (members > 0).astype(float)
        self.rows, totals = counts.sum(axis=1), members.sum(axis=1)[:, None]
        self.effect = divide(summed(members, logged.values), totals)
        self.importance = divide(summed(members, abs(logged.values)), totals)
        self.shares = divide(self.importance, self.importance.sum(axis=1, keepdims=True))
        # A reason that only a few people were given could identify them.
        is_common = summed(counts, (logged.values != 0).astype(float)) >= FEWEST_ROWS
        self.is_shown = is_common & np.array([name != REST for name in self.features])

    def top(self, attribute: Attribute, decision: str, everyone: np.ndarray) -> Iterator[tuple[Any, ...]]:
        for group in np.flatnonzero(attribute.named).tolist():
            order = self._ranked(self.shares[group])
            for rank, place in enumerate(order[self.is_shown[group, order]][:TOP].tolist(), 1):
                figures = (each[group, place] for each in (self.importance, self.shares, self.effect))
                names = (attribute.groups[group], decision, int(self.rows[group]), rank, self.features[place])
                yield (*names, *figures, everyone[place])

    def charted(self, attribute: Attribute) -> dict[str, Any]:
        groups = [group for group in largest_groups(attribute) if self.is_shown[group].any()]
        shares = np.where(self.is_shown, self.shares, np.nan)[groups]
        largest = np.nan_to_num(shares).max(axis=0, initial=0)
        order = self._ranked(largest)[: min(CHARTED_FEATURES, np.count_nonzero(largest))]
        return {
            "groups": [attribute.groups[group] for group in groups],
            "features": [self.features[place] for place in order],
            "shares": shares[:, order].T,
        }

    def _ranked(self, shares: np.ndarray) -> np.ndarray:
        """Ties go by name, so that the order of the rows decides nothing."""
        return np.lexsort((np.array(self.features), -shares.round(12)))
