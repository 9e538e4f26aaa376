"""The Fairness Tree: five answers pick the metrics that an audit is judged on."""

from collections.abc import Mapping
from dataclasses import dataclass

from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.presets import PRESETS, Wording

# A cell over the cells that share its actual outcome, and over those that share its decision.
_BY_OUTCOME = {"tp": "tpr", "fn": "fnr", "fp": "fpr", "tn": "tnr"}
_BY_DECISION = {"tp": "ppv", "fp": "fdr", "fn": "for", "tn": "npv"}
# Each of those metrics' cell, and whether it is divided by actual outcomes.
CELL_OF_METRIC = {
    metric: (cell, table is _BY_OUTCOME)
    for table in (_BY_OUTCOME, _BY_DECISION)
    for cell, metric in table.items()
}


@dataclass(frozen=True)
class Question:
    option: str
    text: str
    answers: Mapping[str, str]
    example: str


@dataclass(frozen=True)
class Pick:
    """One cell of the confusion matrix, the cells that it is divided by, and the metric that results."""

    cell: str
    denominator: tuple[str, str]
    metric: str
    why: str


def questions(preset_name: str) -> list[Question]:
    preset = PRESETS[preset_name]
    words = preset.wording
    return [
        Question(
            "positive_is",
            "Is the positive value good or bad news for the person?",
            {"favourable": "Good news (favourable)", "unfavourable": "Bad news (unfavourable)"},
            preset.positive_example,
        ),
        Question(
            "priority",
            "Which matters more: sharing benefits evenly, or sharing harms evenly?",
            {"benefit": "Sharing benefits", "harm": "Sharing harms"},
            f"A benefit: {words.people} who {words.eligible} and {words.favoured}. "
            f"A harm: those who {words.eligible} but {words.refused}.",
        ),
        Question(
            "concern",
            "Whose treatment concerns you?",
            {
                "eligible": f"Those who {words.eligible}",
                "inclusive": f"Those who {words.ineligible} but {words.favoured}",
                "both": "Both",
            },
            "Choose the first if turning away deserving people is the worry, and the second if it is "
            "something like lending to people who cannot repay. With both, each must hold.",
        ),
        Question(
            "impact",
            "How much weight does a decision carry?",
            {
                "normal": "Normal",
                "significant": "Significant: it has legal or regulatory weight",
                "selective": "Selective: only a top fraction is acted on",
            },
            "Normal compares people with the same actual outcome. The other two compare people given the "
            "same decision, as when only the top 5% of cases are investigated.",
        ),
        Question(
            "form",
            "Should groups be compared by difference or by ratio?",
            {"difference": "Difference", "ratio": "Ratio"},
            "Rates of 60% and 75% are 15 points apart, or a ratio of 0.80. Ratios suit small rates.",
        ),
    ]


def picks(spec: AuditSpec) -> list[Pick]:
    """The cells that the answers pick: one, or two for `both`."""
    concerns = ("eligible", "inclusive") if spec.concern == "both" else (spec.concern,)
    return [_pick(spec, eligible=concern == "eligible") for concern in concerns]


def cell_meaning(cell: str, favourable: bool) -> tuple[bool, bool]:
    """Whether the people in a cell merited the favourable outcome, and whether they got it."""
    return (cell in ("tp", "fn")) == favourable, (cell in ("tp", "fp")) == favourable


def cell_phrases(cell: str, favourable: bool, words: Wording) -> tuple[str, str]:
    """What happened to the people in a cell, and what was decided for them."""
    eligible, favoured = cell_meaning(cell, favourable)
    return words.eligible if eligible else words.ineligible, words.favoured if favoured else words.refused


def _pick(spec: AuditSpec, eligible: bool) -> Pick:
    favourable = spec.positive_is != "unfavourable"
    favoured = not eligible or spec.priority == "benefit"
    meanings = {cell: cell_meaning(cell, favourable) for cell in _BY_OUTCOME}
    cell = next(cell for cell, meaning in meanings.items() if meaning == (eligible, favoured))
    by_outcome = spec.impact == "normal"
    shared = 0 if by_outcome else 1
    partner = next(c for c in meanings if c != cell and meanings[c][shared] == meanings[cell][shared])
    words = PRESETS[spec.preset].wording
    outcome, decision = cell_phrases(cell, favourable, words)
    why = (
        f"The answers point to {words.people} who {outcome} {'and' if eligible == favoured else 'but'} "
        f"{decision}. With {spec.impact} impact, they are counted as a share of all who "
        f"{outcome if by_outcome else decision}."
    )
    return Pick(cell, (cell, partner), (_BY_OUTCOME if by_outcome else _BY_DECISION)[cell], why)
