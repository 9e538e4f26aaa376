"""Words and small helpers that the explanation sections share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairness_core.analysis.explain.rejection import REJECTION_AUC
from fairness_core.blocks import Block, Colour, Number, Text, formatted
from fairness_core.engine.result import AuditResult
from fairness_core.metrics.metric import Metric
from fairness_core.report.phrases import group_name


def numbers(values: Sequence[Any]) -> np.ndarray:
    """JSON's nulls as NaN."""
    return np.array(values, dtype=float)


def pair_names(row: Mapping[str, Any]) -> tuple[str, str]:
    group, reference = (group_name(row["attribute"], row[key]) for key in ("group", "reference"))
    return group, reference.strip("()") if row["reference"] == "(everyone else)" else reference


def change(value: float | None, low: float | None = None, high: float | None = None) -> Number:
    return Number(value, "change", low, high)


def size(value: float) -> str:
    return formatted(abs(value), "number")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def pushes(values: np.ndarray, sign: int) -> list[Colour]:
    """For or against the person where that is known, and otherwise just up or down."""
    if not sign:
        return ["ink" if value >= 0 else "muted" for value in values]
    return ["good" if value * sign >= 0 else "bad" for value in values]


def sample_of(used: int, result: AuditResult) -> str:
    total = result.rows["used"]
    return f"all {total:,} rows" if used >= total else f"a sample of {used:,} of the {total:,} rows"


def decision_words(result: AuditResult, decision: str | None) -> str:
    """A row's `refused` or `favoured` in the user's words, or its class."""
    if decision is None or result.spec.task == "multiclass":
        return decision or ""
    if decision.endswith("at_risk"):
        return capital(decision.replace("_", " "))
    if result.spec.task == "uplift":
        return (
            "Selected"
            if (decision == "favoured") != (result.spec.positive_is == "unfavourable")
            else "Not selected"
        )
    phrase = result.wording.refused if decision == "refused" else result.wording.favoured
    return capital(phrase.removeprefix("were ").removeprefix("got the "))


def performance_metric(result: AuditResult, name: str | None) -> Metric | None:
    return {**result.metrics, REJECTION_AUC.name: REJECTION_AUC}.get(name or "")


def adverse_meaning(score: Mapping[str, Any]) -> list[Block]:
    """What counts as the adverse decision, where that is not plain."""
    if score.get("is_rejection"):
        text = (
            "The rejection model selects no one. Its adverse decision is that someone is at risk: they were "
            "selected, and it expects the treatment to make their rejection likelier."
        )
    elif score["class"] is not None and score["sign"]:
        text = f"The adverse decision is {'not ' * (score['sign'] > 0)}being given {score['class']}."
    else:
        return []
    return [Text(text, "caption")]


def named_count(result: AuditResult, features: int) -> int:
    """How many features are named before the rest are put together. One left over is named too."""
    return features if features == result.spec.explain_features + 1 else result.spec.explain_features


def population_words(result: AuditResult, population: str) -> str:
    """Completes "Among …"."""
    words, label = result.wording, result.details["explain"]["score"]["class"]
    is_positive = population in ("actual_positives", "decided_positive")
    if result.spec.task == "uplift":
        return f"{words.people} who were selected"
    if label is not None:
        verb = "whose actual class is" if population.startswith("actual") else "whose predicted class is"
        return f"{words.people} {verb} {'' if is_positive else 'not '}{label}"
    is_good = is_positive != (result.spec.positive_is == "unfavourable")
    if population.startswith("actual"):
        return f"{words.people} who {words.eligible if is_good else words.ineligible}"
    return f"{words.people} who {words.favoured if is_good else words.refused}"
