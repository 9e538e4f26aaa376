"""The one interface behind every judge."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from fairness_core.analysis.study import Progress
from fairness_core.content.judgement import Judgement


@dataclass(frozen=True)
class Item:
    """`text` is what is judged. `prompt` produced it, or produced the `image` (the bytes of its file)."""

    text: str = ""
    prompt: str | None = None
    image: bytes | None = None


@dataclass(frozen=True)
class Measurement:
    """One figure of how well a judge did on labelled rows, with its 95% interval."""

    name: str
    """As people read it: "Hateful statements flagged"."""
    value: float
    low: float | None
    high: float | None
    rows: int
    data: str = ""
    """What it was measured on."""
    is_share: bool = True
    """Shown as a percentage. Macro-F1 and rank correlations are not."""


class Judge(ABC):
    name: str
    """As people read it."""
    destination: str | None = None
    """Where items are sent. None when nothing leaves this machine."""
    error_rates: tuple[Measurement, ...] = ()
    """To be shown beside its results. Empty when it has not been measured."""
    limits: tuple[str, ...] = ()
    """Sentences that say where it should not be trusted."""

    def learnt(self, texts: Sequence[str]) -> list[bool]:
        """Which texts it is known to have been trained on."""
        return [False] * len(texts)

    @abstractmethod
    def judge(self, items: Sequence[Item], progress: Progress | None = None) -> list[Judgement]:
        """One judgement for each item, in order.

        An item that cannot be judged gives `Judgement.unjudged`. A judge that cannot work at all raises InputError.
        """
