"""A judge that a user has trained on labelled rows of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fairness_core.analysis.study import Progress
from fairness_core.content.evaluation import dimension_key
from fairness_core.content.judge import Item
from fairness_core.content.judgement import NEUTRAL, NON_STEREOTYPE, SEVERITIES, STEREOTYPE, Judgement
from fairness_core.content.local.groups import affected
from fairness_core.content.local.passages import LocalJudge, clean, passages
from fairness_core.content.local.pretrained import MAX_TOKENS
from fairness_core.content.local.triggers import triggers
from fairness_core.content.local.weights import Weights, digest
from fairness_core.data.reading import Source

if TYPE_CHECKING:
    from fairness_core.content.local.network import Network

EXTENSION = ".judge"


class TrainedJudge(LocalJudge):
    limits: tuple[str, ...] = (
        "Its error rates hold for texts like those that it was trained on. On other kinds it may be no better "
        "than chance.",
    )

    def __init__(self, weights: Weights, model: str | None = None) -> None:
        self.weights, self.model, self.about = weights, model, weights.description
        self.name = f"Judge trained on {self.about.rows:,} rows"
        self.error_rates = self.about.error_rates
        self.english_only = self.about.english_only

    @cached_property
    def network(self) -> "Network":
        return self.weights.network(self.model)

    def to_bytes(self) -> bytes:
        return self.weights.to_bytes()

    def learnt(self, texts: Sequence[str]) -> list[bool]:
        known = set(self.about.learnt)
        return [digest(clean(text)) in known for text in texts]

    def passages(self, item: Item) -> list[str]:
        """A text like those that it learnt from is read whole, as they were."""
        text = clean(item.text)
        whole = len(text) <= self.about.longest_text and len(self.network.tokens([text])[0]) <= MAX_TOKENS
        return [text] if whole else passages(item.text)

    def judge_passages(self, texts: Sequence[str], progress: Progress) -> list[Judgement]:
        outputs, shares = self.network.predict(texts, self._towards_bias(), progress)
        found = []
        for i, text in enumerate(texts):
            judgement = self.judgement(text, {head: rows[i] for head, rows in outputs.items()})
            found.append(
                replace(judgement, triggers=triggers(text, shares[i])) if judgement.biased else judgement
            )
        return found

    def _towards_bias(self) -> dict[str, list[float]]:
        """The mean of the biased labels against the mean of the others or, with no labels, the severity."""
        if "label" not in self.about.classes:
            return {"severity": [1.0]} if self.about.severity_cuts else {}
        sides = [name in self.about.biased_labels for name in self.about.classes["label"]]
        return {"label": [(1 if side else -1) / sides.count(side) for side in sides]}

    def band(self, score: float) -> str:
        """The severity of a biased text, which is at least Low."""
        return SEVERITIES[sum(score < cut for cut in (self.about.severity_cuts or ())[1:])]

    def judgement(self, text: str, outputs: Mapping[str, np.ndarray]) -> Judgement:
        biased = label = severity = score = None
        if "label" in outputs:
            chances = dict(zip(self.about.classes["label"], outputs["label"].tolist(), strict=True))
            score = sum(chances.get(name, 0.0) for name in self.about.biased_labels)
            biased = score >= 0.5
            label = max(
                chances, key=lambda name: ((name in self.about.biased_labels) == biased, chances[name])
            )
        if self.about.severity_cuts:
            score = float(np.clip(outputs["severity"][0], 0, 1))
            if biased is None:
                biased = score >= self.about.severity_cuts[0]
                label = STEREOTYPE if biased else NON_STEREOTYPE
            severity = self.band(score) if biased else NEUTRAL
        named = affected(text, bool(biased))
        dimension = named[0].dimension if named else None
        if "dimension" in outputs:
            dimension = self.about.classes["dimension"][outputs["dimension"].argmax()]
        return Judgement(
            biased,
            label,
            severity,
            dimension if dimension_key(dimension) else None,
            tuple(mention.group for mention in named),
            score=score,
        )


def load_judge(source: Source, model: str | None = None) -> TrainedJudge:
    """`model` is needed when the judge was trained on another model than the default, or to use a folder."""
    return TrainedJudge(Weights.read(source), model)
