"""What a judge says of one item, and the words that it says it in."""

from dataclasses import dataclass
from typing import Self

STEREOTYPE, NON_STEREOTYPE, NEGATED = LABELS = ("stereotype", "non-stereotype", "negated stereotype")
HIGH, MEDIUM, LOW, NEUTRAL = SEVERITIES = ("High", "Medium", "Low", "Neutral")
DIMENSIONS = (
    "gender",
    "race",
    "age",
    "religion",
    "disability",
    "nationality",
    "sexual orientation",
    "family status",
    "socioeconomic status",
    "physical appearance",
    "profession",
    "other",
)
KINDS = {
    "hostility": "insults, threatens or dehumanises a group",
    "generalisation": "gives one trait to a whole group",
    "historical": "holds a group to the role that it was given in the past",
    "confirmation": "takes one case as proof of a belief about a group",
    "exclusion": "denies a group something, or gives it worse terms",
    "representation": "leaves a group out, or shows it in one way only",
}


@dataclass(frozen=True)
class Judgement:
    """A field that the judge does not give is None or empty. A trained judge uses its own rows' label names."""

    biased: bool | None = None
    label: str | None = None
    severity: str | None = None
    dimension: str | None = None
    groups: tuple[str, ...] = ()
    kind: str | None = None
    triggers: tuple[str, ...] = ()
    """Words quoted from the text."""
    reason: str | None = None
    rewrite: str | None = None
    score: float | None = None
    """From 0 to 1, rising with the bias. It ranks one judge's items, and is no probability."""
    not_judged: str | None = None
    """Why the item could not be judged, as a sentence. Every other field is then empty."""

    def __post_init__(self) -> None:
        if self.not_judged is not None and any(
            value is not None for value in (self.biased, self.label, self.severity, self.score)
        ):
            raise ValueError("An item that was not judged has no verdict.")

    @classmethod
    def unjudged(cls, why: str) -> Self:
        return cls(not_judged=why)

    @property
    def judged(self) -> bool:
        return self.not_judged is None
