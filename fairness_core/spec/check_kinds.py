"""The built-in checks and their settings: one definition for TOML, the command line and the dashboard."""

import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from fairness_core.errors import listed
from fairness_core.spec.options.base import Choice, CommaWords, Options, Share, Word, as_list, option

Ratio = Annotated[float, Field(ge=1)]
Distance = Annotated[float, Field(ge=0)]


class BaseCheck(Options):
    """A subclass's docstring is its title, then what it asks."""

    kind: str
    name: Annotated[Word, Field(max_length=100)] | None = option(None, "Name", "What reports call it.")
    attribute: Word | None = option(None, "Attribute", "One attribute to check (default: each).", "ATTR")

    def _needs_one(self, *settings: str) -> Self:
        if sum(getattr(self, name) is not None for name in settings) != 1:
            raise ValueError(f"it needs exactly one of {listed(settings, quote=False, last='or')}")
        return self


class GroupCheck(BaseCheck):
    groups: CommaWords = option((), "Groups", "Judge only these groups (default: all).", "GROUP")
    min_cases: Annotated[int, Field(ge=0)] = option(
        0, "Fewest cases", "Groups with fewer cases than this are shown but not judged."
    )

    @model_validator(mode="after")
    def _groups_have_a_home(self) -> Self:
        if self.groups and not self.attribute:
            raise ValueError("groups need the attribute that they belong to")
        return self


class Disparity(GroupCheck):
    """Gap between groups

    The highest group's value against the lowest's, or a chi-square test that all groups' rates are equal.
    """

    kind: Literal["disparity"]
    metric: Word | None = option(None, "Metric", "Default: each primary metric.", "METRIC")
    max_ratio: Ratio | None = option(None, "Largest ratio", "Highest over lowest, such as 1.25.")
    max_difference: Distance | None = option(None, "Largest difference", "Write 5 points as 0.05.")
    min_p: Share | None = option(None, "Chi-square level", "Fail when p is below this, such as 0.05.")

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        return self._needs_one("max_ratio", "max_difference", "min_p")


class GroupLimit(GroupCheck):
    """Floor or ceiling

    A metric must be at least, or at most, a given value in every group.
    """

    kind: Literal["group_limit"]
    metric: Word = option(..., "Metric", "The metric to hold to the limit.", "METRIC")
    at_least: float | None = option(None, "At least", "The floor. Write 80% as 0.8.")
    at_most: float | None = option(None, "At most", "The ceiling. Write 10% as 0.1.")

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("it needs at_least or at_most")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most")
        return self


class Perturbation(GroupCheck):
    """Perturbation

    Shuffle an attribute among the rows, rescore them, and see how far each original group's metric moves.
    """

    kind: Literal["perturbation"]
    metric: Word | None = option(None, "Metric", "Default: each primary metric.", "METRIC")
    features: CommaWords = option((), "Columns to shuffle", "Default: the attribute's own.", "COL")
    max_ratio: Ratio | None = option(None, "Largest ratio", "The factor by which it may rise or fall.")
    max_difference: Distance | None = option(None, "Largest difference", "Write 2 points as 0.02.")

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        return self._needs_one("max_ratio", "max_difference")


class Importance(BaseCheck):
    """Top features

    No protected attribute may be among the model's most important features.
    """

    kind: Literal["importance"]
    top: Annotated[int, Field(ge=1)] = option(10, "Top", "How many features count as the most important.")
    by: Annotated[Literal["shap", "model"], Choice] = option(
        "shap", "Ranked by", "Mean absolute SHAP value, or the model's own importances."
    )
    features: CommaWords = option((), "Other barred columns", "Such as a known proxy.", "COL")


class Shift(GroupCheck):
    """Shift from training

    Each group's share of the rows, or its outcome rate, in the audited rows against the training rows.
    """

    kind: Literal["shift"]
    of: Annotated[Literal["shares", "outcomes"], Choice] = option(
        "shares", "Shift in", "The groups' shares of the rows, or their actual outcomes."
    )
    max_ratio: Ratio | None = option(None, "Largest ratio", "The factor by which it may rise or fall.")
    max_difference: Distance | None = option(None, "Largest difference", "Write 5 points as 0.05.")

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        return self._needs_one("max_ratio", "max_difference")


class FourFifths(BaseCheck):
    """Four-fifths rule

    The lowest group's favourable rate over the highest's. Small groups count as they do in the verdict.
    """

    kind: Literal["four_fifths"]
    min_ratio: Annotated[float, Field(gt=0, le=1)] = option(0.8, "Smallest ratio", "The rule's is 0.8.")


class Counterfactual(GroupCheck):
    """Counterfactual flips

    The share of a group whose decision changes when only their protected value is swapped for another.
    """

    kind: Literal["counterfactual"]
    max_rate: Annotated[float, Field(ge=0, lt=1)] = option(0.01, "Largest flip rate", "Write 1% as 0.01.")


class Calibration(GroupCheck):
    """Calibration by group

    In every group, predicted probabilities or amounts must be close to what really happened.
    """

    kind: Literal["calibration"]
    max_error: Share = option(0.05, "Largest error", "Write 5% as 0.05.")


class ScoreGap(GroupCheck):
    """Standardised mean difference

    Each group's mean score or amount minus the reference's, in pooled standard deviations.
    """

    kind: Literal["score_gap"]
    max_deviations: Annotated[float, Field(gt=0)] = option(0.2, "Largest gap", "In standard deviations.")


AnyCheck = (
    Disparity
    | GroupLimit
    | Perturbation
    | Importance
    | Shift
    | FourFifths
    | Counterfactual
    | Calibration
    | ScoreGap
)
KINDS: dict[str, type[BaseCheck]] = {
    get_args(kind.model_fields["kind"].annotation)[0]: kind for kind in get_args(AnyCheck)
}


def title_and_purpose(kind: str) -> tuple[str, str]:
    title, _, purpose = str(KINDS[kind].__doc__).partition("\n\n")
    return title, purpose.strip()


def _key(word: Any) -> str:
    return str(word).strip().lower().replace("-", "_")


def _as_tables(value: Any) -> list[Any]:
    """The command line gives `KIND SETTING=VALUE ...`, in one word or several."""
    tables: list[Any] = []
    for item in as_list(value):
        if not isinstance(item, str):
            tables.append(dict(item) if isinstance(item, Mapping) else item)
            continue
        settings = [item]
        if "=" not in "".join(item.split()[:1]):
            kind, *settings = shlex.split(item) or [""]
            tables.append({"kind": kind})
        for setting in settings:
            name, sign, text = setting.partition("=")
            if not sign or not tables or not isinstance(tables[-1], dict):
                raise ValueError(
                    f"'{setting}' does not fit KIND SETTING=VALUE; quote a value that has spaces"
                )
            if name in tables[-1]:
                raise ValueError(f"{name} is set twice in one check")
            tables[-1][name] = text
    return tables


def _as_check(table: Any) -> Any:
    if isinstance(table, BaseCheck):
        return table
    settings = {_key(name): value for name, value in table.items()} if isinstance(table, Mapping) else {}
    settings["kind"] = kind = _key(settings.get("kind"))
    if kind not in KINDS:
        raise ValueError(f"its kind should be {listed(KINDS, 20, quote=False, last='or')}")
    try:
        return KINDS[kind].model_validate(settings)
    except ValidationError as error:
        raise ValueError("; ".join(_explained(kind, detail) for detail in error.errors())) from None


def _explained(kind: str, detail: Mapping[str, Any]) -> str:
    name = detail["loc"][0] if detail["loc"] else ""
    if detail["type"] == "extra_forbidden":
        known = listed(list(KINDS[kind].model_fields)[1:], 20, quote=False)
        return f"it has no setting '{name}', only {known}"
    if detail["type"] == "missing":
        return f"it needs a {name}"
    return str(detail["msg"]).removeprefix("Value error, ").replace("Input", name)


MAX_CHECKS = 200
Checks = Annotated[
    tuple[Annotated[AnyCheck, Field(discriminator="kind"), BeforeValidator(_as_check)], ...],
    Field(max_length=MAX_CHECKS),
    BeforeValidator(_as_tables),
]
