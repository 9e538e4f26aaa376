"""Explanations and proxies."""

from typing import Annotated, Literal

from pydantic import Field

from fairness_core.spec.options.base import Choice, Options, Pairs, Word, Words, option


class ExplanationOptions(Options):
    """Explanations and proxies"""

    proxy_threshold: Annotated[float, Field(gt=0, le=1)] = option(
        0.7, "Proxy threshold", "The phi_K at which a feature is a proxy.", "K"
    )
    explain_rows: Annotated[int, Field(ge=100, le=50_000)] | None = option(
        None, "Rows to explain", "The size of the sample that gets SHAP values (default: by the model).", "N"
    )
    explain_background: Annotated[int, Field(ge=1, le=1000)] | None = option(
        None, "Background rows", "How many rows a score is compared with (default: by the model).", "N"
    )
    explain_against: Annotated[Literal["all", "favoured", "training"], Choice] = option(
        "all", "Background", "Compare with all rows, those given the favourable decision, or training rows."
    )
    explain_features: Annotated[int, Field(ge=1, le=30)] = option(
        10, "Features shown", "How many features each chart shows.", "N"
    )
    explain_class: Word | None = option(
        None, "Class to explain", "For multi-class (default: the class with the widest gap).", "VALUE"
    )
    explain_row: Annotated[int, Field(ge=1)] | None = option(
        None, "Row to explain", "The row, counting from 1, whose waterfall is shown with row details.", "N"
    )
    explain_id: Word | None = option(
        None, "Customer to explain", "The same, by a value of the customer ID column.", "VALUE"
    )
    dependence: Annotated[Words, Field(max_length=2)] = option(
        (), "Partial dependence", "One or two features to vary (default: the two most important).", "COL"
    )
    leave_out: Annotated[Words, Field(max_length=20)] = option(
        (),
        "Features to leave out",
        "Refit without each of these in turn, as for protected attributes.",
        "COL",
    )
    leave_out_rows: Annotated[int, Field(ge=100)] | None = option(
        None,
        "Rows for those refits",
        "The most training rows, and audited rows, that they use (default: by the model).",
        "N",
    )
    reject_outcome: Word | None = option(
        None,
        "Rejection outcome",
        "What an uplift audit's rejection model predicts (default: the other column of TR, TN, CR and CN).",
        "COL",
    )
    reason_wording: Annotated[dict[Word, Word], Pairs] = option(
        {},
        "Wording of reasons",
        "What a feature is called as a reason. Equal wordings are pooled.",
        "COL=TEXT",
    )


SHAP_OPTIONS = ("explain_rows", "explain_background", "explain_against", "explain_class")


def all_but(*read: str) -> frozenset[str]:
    """The options here that an analysis ignores, given those that it reads."""
    return frozenset(ExplanationOptions.model_fields) - set(read)
