"""What the report and the model card hold, and how they look. None of these changes a figure."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from fairness_core.spec.options.base import Choice, Options, Pairs, Words, as_list, option

MAX_PROSE = 20_000
MAX_LINE = 150
MAX_LOGO_TEXT = 700_000
MAX_SIGNATORIES = 8

CardField = Literal[
    "name",
    "version",
    "owners",
    "details",
    "intended_use",
    "limits",
    "data",
    "ethical_considerations",
    "mitigations",
]
Answer = Literal["positive_is", "priority", "concern", "impact", "form", "metric", "tolerance"]
Conclusion = Literal["approve", "approve_with_conditions", "rework", "reject"]


def _as_prose(value: Any) -> Any:
    """TOML also has lists, dates and numbers."""
    if isinstance(value, list | tuple):
        return "\n".join(str(_as_prose(item)) for item in value)
    if isinstance(value, float):
        raise ValueError("put it in quotes, since 1.10 and 1.1 are the same number")
    return str(value).strip() if isinstance(value, str | int | date) else value


Prose = Annotated[str, Field(max_length=MAX_PROSE), BeforeValidator(_as_prose)]
Line = Annotated[str, Field(max_length=MAX_LINE), BeforeValidator(_as_prose)]


class ReportOptions(Options):
    """Report and model card"""

    report_title: Line | None = option(None, "Title", "The report's title.", "TEXT")
    logo: Path | None = option(None, "Logo", "A PNG or JPEG image for page one.", "FILE", True)
    logo_image: Annotated[str, Field(max_length=MAX_LOGO_TEXT)] | None = option(
        None, "Stored logo", "The logo itself, as the dashboard and results keep it.", "BASE64"
    )
    omit: Annotated[tuple[Annotated[str, Choice], ...], BeforeValidator(as_list)] = option(
        (), "Sections to leave out", "Sections that are not printed. The report lists them.", "SECTION"
    )
    comment: Annotated[dict[Annotated[str, Choice], Prose], Pairs] = option(
        {}, "Comments", "The analyst's comment on a section, such as summary or data.", "SECTION=TEXT"
    )
    tree_reason: Annotated[dict[Annotated[Answer, Choice], Prose], Pairs] = option(
        {},
        "Reasons for the answers",
        "Why a question, the metric or the tolerance was so chosen.",
        "OPTION=TEXT",
    )
    conclusion: Annotated[Conclusion, Choice] | None = option(
        None, "Conclusion", "What you conclude about the system, in the light of the audit."
    )
    conclusion_reason: Prose | None = option(
        None, "Reasons and conditions", "Why that was decided, and on what conditions.", "TEXT"
    )
    accepted_tradeoffs: Prose | None = option(
        None, "Accepted trade-offs", "The gaps or costs that are knowingly accepted, and why.", "TEXT"
    )
    signatories: Annotated[Words, Field(max_length=MAX_SIGNATORIES)] = option(
        ("Analyst", "Model owner", "Validator"), "Signatories", "Who gets a line to sign.", "ROLE"
    )
    card: Annotated[dict[Annotated[CardField, Choice], Prose], Pairs] = option(
        {}, "Model card", "A written part of the card, such as name, owners or intended_use.", "FIELD=TEXT"
    )
