"""Trade-offs and mitigation."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from fairness_core.spec.options.base import Choice, Options, Pairs, Word, Words, as_list, option

MethodName = Literal[
    "single_threshold",
    "group_thresholds",
    "blind_adjustment",
    "threshold_optimizer",
    "recalibrate",
    "reweigh",
    "correlation_remover",
    "drop_features",
    "exponentiated_gradient",
    "adversarial",
]
METHOD_NAMES: tuple[str, ...] = get_args(MethodName)


def _every_cell(values: dict[str, float]) -> dict[str, float]:
    if values and len(values) < 4:
        raise ValueError("give a value for each of tp, fp, fn and tn")
    if values and (values["tp"] < values["fn"] or values["tn"] < values["fp"]):
        raise ValueError("a wrong decision cannot be worth more than the right one; write a loss as negative")
    if values and values["tp"] == values["fn"] and values["tn"] == values["fp"]:
        raise ValueError("with these values no decision changes the profit")
    return values


Methods = Annotated[tuple[Annotated[Literal[MethodName, "all"], Choice], ...], BeforeValidator(as_list)]
Payoff = Annotated[
    dict[Annotated[Literal["tp", "fp", "fn", "tn"], Choice], float], Pairs, AfterValidator(_every_cell)
]


class MitigationOptions(Options):
    """Trade-offs and mitigation"""

    neutral_tolerance: Annotated[float, Field(ge=0)] = option(
        0.001,
        "Largest neutral gap",
        "Neutral thresholds leave at most this gap. Write 0.1 points as 0.001.",
        "D",
    )
    payoff: Payoff = option(
        {}, "Value of each outcome", "Optimise profit, as in tp=100 fp=-400 fn=0 tn=0.", "CELL=VALUE"
    )
    mitigations: Methods = option(
        (),
        "Methods to compare",
        "The mitigation methods to compare, or all (default: the quick ones).",
        "NAME",
    )
    mitigate_by: Word | None = option(
        None, "Attribute to mitigate", "The attribute or intersection whose gap is to be closed.", "ATTR"
    )
    hold_volume: bool = option(
        False, "Hold today's volume", "Keep the share of positive decisions where it is today."
    )
    margin: Annotated[float, Field(ge=0, le=10)] = option(
        2.5,
        "Safety margin",
        "How many standard errors inside the tolerance a mitigation aims. More is safer on new rows, and costlier.",
        "N",
    )
    max_loss: Annotated[float, Field(ge=0, le=1)] = option(
        0.05,
        "Performance you would give up",
        "The share of today's performance that a recommendation may cost. Write 5% as 0.05.",
        "F",
    )
    strength: Annotated[float, Field(gt=0, le=1)] | None = option(
        None,
        "Correlation to remove",
        "For correlation removal: the share, up to 1, of the features' link with the attribute (default: searched).",
        "F",
    )
    drop: Words = option(
        (), "Features to drop", "For dropping features: those to refit without (default: searched).", "COL"
    )
    reweigh_by: Annotated[Literal["group_and_outcome", "group"], Choice] = option(
        "group_and_outcome",
        "Reweigh by",
        "For reweighing: balance outcomes within groups, or only the groups' sizes.",
    )
