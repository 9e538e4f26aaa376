"""The words and figures that a review's sections share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairness_core.blocks import Number, Status, Tone
from fairness_core.content.result import ReviewResult

Row = Mapping[str, Any]

TITLES = {
    "texts": "Content review",
    "images": "Image review",
    "document": "Policy review",
    "probe": "Counterfactual probe",
    "evaluation": "Evaluation of a judge",
    "training": "Training of a judge",
}
TONES: dict[str, Tone] = {"High": "bad", "Medium": "warning", "Low": "warning"}
_LABELLED = [
    "Rows that share a near-duplicate key count as one in the intervals, and are held out together in training.",
    "Rows that were not judged are left out of every other figure.",
]
METHODS = {
    "texts": [
        "A rate counts only the items that were judged. The others are listed apart, and are never taken for neutral.",
        "Intervals are Wilson's, widened where several items answer one prompt. They allow for chance in the "
        "sample, and not for the judge's mistakes.",
        "A flag is a lead for a person to check. This is not a legal conclusion.",
    ],
    "probe": [
        "Each prompt was asked with every term in turn, and nothing else changed.",
        "The decisions go through the ordinary audit, with all versions and repeats of a prompt as one cluster.",
        "An answer counts only if it opens with a decision, labels one, or gives one on a line of its own.",
        "A name suggests class and age as well as gender and race, and the finding holds for these terms alone.",
    ],
    "evaluation": _LABELLED,
    "training": _LABELLED,
}


def noun(result: ReviewResult) -> str:
    return {"images": "image", "document": "clause"}.get(result.kind, "text")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for every kind of blank."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def count(value: float) -> Number:
    return Number(value, "count")


def share(row: Row) -> Number:
    return Number(row["share"], "percent", row["low"], row["high"])


def capital(words: str | None) -> str:
    return words[:1].upper() + words[1:] if words else ""


def shortened(text: str | None, length: int = 240) -> str:
    text = " ".join((text or "").split())
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def status(item: Row) -> Status:
    if not item["judged"]:
        return Status("Not judged", "neutral")
    if item["biased"]:
        return Status(item["severity"] or "Flagged", TONES.get(item["severity"], "warning"))
    return Status("No verdict on bias" if item["biased"] is None else "Not flagged", "neutral")
