"""The analyst's own writing, and the names of the places where it goes."""

from collections.abc import Mapping

from fairness_core.blocks import Status, Text
from fairness_core.report.printable import wrapped
from fairness_core.spec.options.report import Answer, CardField

CONCLUSIONS = {
    "approve": Status("Approved for use", "good"),
    "approve_with_conditions": Status("Approved with conditions", "warning"),
    "rework": Status("Returned for changes", "warning"),
    "reject": Status("Not approved", "bad"),
}
ANSWERS: dict[Answer, str] = {
    "positive_is": "Good or bad news",
    "priority": "Benefits or harms",
    "concern": "Whose treatment",
    "impact": "Weight of a decision",
    "form": "Difference or ratio",
    "metric": "The metric",
    "tolerance": "The tolerance",
}
CARD_FIELDS: dict[CardField, str] = {
    "name": "Name",
    "version": "Version",
    "owners": "Owners",
    "details": "Details",
    "intended_use": "Intended use",
    "limits": "Limits",
    "data": "Data",
    "ethical_considerations": "Ethical considerations",
    "mitigations": "Mitigations",
}


def written(lead: str, text: str | None) -> list[Text]:
    """Set apart, so that no reader takes it for a measurement."""
    return [Text(f"{lead}: {text}", "comment")] if text else []


def model_name(card: Mapping[CardField, str]) -> str:
    """`Retail scorecard, version 2`, or nothing if the card has no name."""
    name, version = wrapped(card.get("name", ""), 100, 1), wrapped(card.get("version", ""), 40, 1)
    return f"{name}, version {version}" if name and version else name


def input_title(role: str) -> str:
    titles = {"train": "Training rows", "rules": "Decision table"}
    return titles.get(role, role.replace("_", " ").capitalize())
