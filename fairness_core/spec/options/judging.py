"""What is measured, and how much of a gap is tolerated."""

from typing import Annotated, Literal

from pydantic import Field

from fairness_core.spec.options.base import Choice, Options, Pairs, Word, Words, option

PositiveIs = Literal["favourable", "unfavourable"]
Priority = Literal["benefit", "harm"]
Concern = Literal["eligible", "inclusive", "both"]
Impact = Literal["normal", "significant", "selective"]
Form = Literal["difference", "ratio"]
PresetName = Literal["generic", "credit", "insurance", "marketing", "fraud", "hiring"]


class JudgingOptions(Options):
    """Fairness Tree and tolerance"""

    preset: Annotated[PresetName, Choice] = option(
        "generic", "Use case", "Sets the wording, and the defaults of the questions below."
    )
    positive_is: Annotated[PositiveIs, Choice] | None = option(
        None, "Positive is", "Question 1: is the positive value good or bad for the person?"
    )
    priority: Annotated[Priority, Choice] = option(
        "benefit", "Priority", "Question 2: share benefits evenly, or avoid uneven harm?"
    )
    concern: Annotated[Concern, Choice] = option(
        "eligible",
        "Concern",
        "Question 3: those who merit the favourable outcome, those who do not, or both?",
    )
    impact: Annotated[Impact, Choice] = option(
        "normal", "Impact", "Question 4: normal, significant in law, or acting on a top fraction only?"
    )
    form: Annotated[Form, Choice] | None = option(
        None, "Form", "Question 5: compare groups by difference (default) or by ratio?"
    )
    metric: Words = option((), "Primary metrics", "Judge these metrics instead of the tree's.", "NAME")
    formula: Annotated[dict[Word, str], Pairs] = option(
        {}, "Custom metrics", "A metric as a formula, such as 'cost=(fp+5*fn)/n'.", "NAME=FORMULA"
    )
    performance: Word | None = option(
        None, "Performance measure", "What trade-offs and mitigations optimise.", "NAME"
    )
    min_ratio: Annotated[float, Field(gt=0, le=1)] | None = option(
        None, "Smallest ratio", "Within tolerance when R ≤ ratio ≤ 1/R (default 0.8).", "R"
    )
    max_difference: Annotated[float, Field(ge=0)] | None = option(
        None, "Largest difference", "Within tolerance when the difference is at most D (default 0.05).", "D"
    )
    four_fifths: bool = option(True, "Four-fifths check", "Check favourable rates by the four-fifths rule.")
    confidence: Annotated[float, Field(ge=0.5, le=0.999)] = option(
        0.95, "Confidence", "The level of every interval.", "C"
    )
