"""The principal reasons for each adverse decision, and how often each group is given each."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.sampling import FEWEST_ROWS, membership, weights_of
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.names import fold
from fairness_core.errors import NotApplicable, Problems
from fairness_core.metrics.intervals import wilson
from fairness_core.metrics.row_metrics import kish
from fairness_core.spec.options.explanation import SHAP_OPTIONS, all_but

IGNORES = all_but(*SHAP_OPTIONS, "reason_wording")

MOST_REASONS = 4
# A reason must carry this share of all that counted against the person, or it is not a principal one.
SMALLEST_SHARE = 0.05
OVERRIDDEN = "The model gave the favourable decision, so the reason lies outside it."
NOTHING_AGAINST = "No feature is worse than in the background rows."
PROTECTED = "A protected attribute is among the reasons."


@dataclass(frozen=True, eq=False)
class Reasons:
    """`codes` is rows × MOST_REASONS, the weightiest first. It indexes `names`, and -1 is no reason."""

    names: list[str]
    codes: np.ndarray
    overridden: np.ndarray
    names_protected: np.ndarray


def run(study: Study) -> Findings:
    subject = Subject.of(study)
    words = wording(subject)
    sample = explained(subject)
    adverse = _adverse(subject, sample.rows)
    if adverse.sum() < FEWEST_ROWS:
        raise NotApplicable("Too few of the explained rows got an adverse decision.")
    rows = sample.rows.take(adverse)
    reasons = _reasons(subject, words, rows, sample.values[adverse])
    places = np.arange(len(reasons.names))
    given, first = (reasons.codes[:, :, None] == places).any(axis=1), reasons.codes[:, :1] == places
    everyone, tables = weights_of(rows) * ~reasons.overridden, []
    for attribute in rows.attributes:
        for group, name in enumerate(attribute.groups):
            weights = everyone * membership(attribute, group)
            if np.count_nonzero(weights) >= FEWEST_ROWS:
                share = np.minimum(np.average(given, 0, weights), 1)
                cases = np.full(len(share), kish(weights))
                low, high = wilson(share, cases, study.spec.confidence)
                where = {"attribute": attribute.name, "group": name, "rows": np.count_nonzero(weights)}
                figures = {"share": share, "low": low, "high": high, "first": np.average(first, 0, weights)}
                tables.append(pd.DataFrame({**where, "reason": reasons.names, **figures})[given.any(axis=0)])
    if not tables or not given.any():
        raise NotApplicable("Too few of the adverse decisions are the model's own.")
    order = np.argsort(-np.average(given, 0, everyone), kind="stable")[: given.any(axis=0).sum()]
    details = {
        "score": subject.described,
        "rows": len(rows),
        "overridden": int(reasons.overridden.sum()),
        "protected": float(np.average(reasons.names_protected, weights=everyone)),
        "overall": {reasons.names[i]: np.average(given[:, i], weights=everyone) for i in order},
        "wording": words,
    }
    return Findings({"reason_frequencies": pd.concat(tables, ignore_index=True)}, details)


def reason_codes(study: Study) -> pd.DataFrame:
    """A row for every adverse decision in the file. `row` counts from 1."""
    subject, dataset = Subject.of(study), study.dataset
    words = wording(subject)
    rows = dataset.take(_adverse(subject, dataset))
    reasons = _reasons(
        subject, words, rows, explained(subject).explainer.values(subject.inputs(rows), study.progress)
    )
    table = pd.DataFrame({"row": rows.positions + 1})
    if column := study.spec.id:
        table["id"] = dataset.frame[column].take(rows.positions).reset_index(drop=True)
    for place, codes in enumerate(reasons.codes.T, 1):
        table[f"reason_{place}"] = np.array([*reasons.names, ""], dtype=object)[codes]
    cases = [reasons.overridden, reasons.names_protected, reasons.codes[:, 0] < 0]
    return table.assign(note=np.select(cases, [OVERRIDDEN, PROTECTED, NOTHING_AGAINST], ""))


def wording(subject: Subject) -> dict[str, str]:
    """Each feature's reason: the user's words, or else its name as a phrase."""
    words = {name: _phrase(name) for name in subject.features}
    problems = Problems()
    for name, text in subject.study.spec.reason_wording.items():
        with problems.gather():
            column = subject.feature(name, "reason_wording")
            words[column] = text.strip() or words[column]
    problems.raise_any()
    return words


def _phrase(name: str) -> str:
    """debt_to_income, DebtToIncome and Debt_To_Income all read "Debt to income". Capitals such as LTV stay."""
    first, *others = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z])", " ", name).split() or [name or " "]
    return " ".join(
        [
            first[0].upper() + first[1:],
            *(word.lower() if word.istitle() and len(word) > 1 else word for word in others),
        ]
    )


def _adverse(subject: Subject, rows: Dataset) -> np.ndarray:
    """A referral is not adverse. With no decisions, an amount is when it is worse than the background's mean."""
    sign = subject.described["sign"]
    if not sign:
        outcome = "a higher amount" if subject.label is None else f"being given {subject.label}"
        raise NotApplicable(f"It needs to be told whether {outcome} is favourable.")
    if (adverse := subject.adverse(rows)) is not None:
        return adverse if rows.referred is None else adverse & ~rows.referred
    return sign * (subject.game.scores(subject.inputs(rows)) - explained(subject).explainer.base) < 0


def _reasons(subject: Subject, words: dict[str, str], rows: Dataset, values: np.ndarray) -> Reasons:
    groups, keys = pd.factorize(np.array([fold(words[name]) for name in subject.features], dtype=object))
    names = [words[subject.features[np.argmax(groups == place)]] for place in range(len(keys))]
    against = np.maximum(-subject.described["sign"] * values @ np.eye(len(names))[groups], 0)
    order = np.argsort(-against, axis=1, kind="stable")[:, :MOST_REASONS]
    is_principal = np.take_along_axis(against, order, 1) > SMALLEST_SHARE * against.sum(axis=1, keepdims=True)
    # With very many features none may reach that share, and the largest is still the principal reason.
    is_principal[:, 0] = against.any(axis=1)
    own = (
        subject.adverse(subject.rescored(rows, subject.inputs(rows)))
        if len(rows) and subject.can_decide
        else None
    )
    overridden = np.zeros(len(rows), dtype=bool) if own is None else ~own
    codes = np.full((len(rows), MOST_REASONS), -1)
    codes[:, : order.shape[1]] = np.where(is_principal & ~overridden[:, None], order, -1)
    protected = groups[np.isin(subject.features, subject.study.protected_columns)]
    return Reasons(names, codes, overridden, np.isin(codes, protected).sum(axis=1) > 0)
