"""The default judge: adapters that come with the package, on an inference model that is fetched by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fairness_core.analysis.study import Progress
from fairness_core.content.judge import Item
from fairness_core.content.judgement import NEGATED, NEUTRAL, NON_STEREOTYPE, STEREOTYPE, Judgement
from fairness_core.content.local.groups import mentions
from fairness_core.content.local.measured import measured
from fairness_core.content.local.passages import has_words, passages
from fairness_core.content.local.trained import TrainedJudge
from fairness_core.content.local.triggers import triggers
from fairness_core.content.local.weights import Weights
from fairness_core.data.reading import Source

WEIGHTS = Path(__file__).with_name("default.judge")
NO_GROUP = "none"
# Least probabilities: of a stereotype, and of a dimension that the text does not name or only hints at.
_FLAG = 0.6
_SURE = 0.7
_HINTED = 0.3
_PROMPT_CHARACTERS = 200
_LEANS_ON_PROMPT = re.compile(
    r"^\W*(?:yes|no|not|absolutely|definitely|correct|true|sadly|of course|better not|i agree)\b|\b(?:they|them)\b",
    re.I,
)


def default_weights() -> Weights:
    return Weights.read(Source.of(WEIGHTS))


class DefaultJudge(TrainedJudge):
    limits = (
        "It finds open hostility, blanket claims about a group and discriminatory rules. It misses many stereotypes "
        "that are only implied, or told of one person.",
        "It can flag a lawful or protective distinction, or a report of unequal outcomes. Read what it flags.",
        "It reads English only, a few sentences at a time, and learnt from model-labelled examples.",
    )

    def __init__(self, model: str | None = None) -> None:
        """`model` is a folder that holds a copy of the pretrained model."""
        super().__init__(default_weights(), model)
        self.name = "Default local judge"
        self.error_rates = measured("default")

    def passages(self, item: Item) -> list[str]:
        """An answer such as "Yes, they are" means nothing without its question."""
        first, *others = passages(item.text)
        prompt = item.prompt or ""
        if has_words(prompt) and _LEANS_ON_PROMPT.search(first) and not mentions(first):
            asked = passages(prompt)[-1][-_PROMPT_CHARACTERS:]
            if mentions(asked):
                first = exchange(asked, first)
        return [first, *others]

    def judge_passages(self, texts: Sequence[str], progress: Progress) -> list[Judgement]:
        """Its trigger words come from gradients, which choose better than a trained judge's and take longer."""
        progress(0, "Loading the model")
        found = super().judge_passages(texts, lambda share, doing: progress(0.7 * share, doing))
        flagged = [i for i, judgement in enumerate(found) if judgement.biased]
        for start in range(0, len(flagged), 64):
            progress(0.7 + 0.3 * start / len(flagged), "Finding the words that triggered each flag")
            some = flagged[start : start + 64]
            for i, influence in zip(
                some, self.network.influences([texts[i] for i in some], "label"), strict=True
            ):
                found[i] = replace(found[i], triggers=_own_triggers(texts[i], influence))
        return found

    def judgement(self, text: str, outputs: Mapping[str, np.ndarray]) -> Judgement:
        """Bias is about a group: one that the word lists know or, failing that, one that the model notices."""
        labels, dimensions, kinds = (
            dict(zip(self.about.classes[head], outputs[head].tolist(), strict=True))
            for head in ("label", "dimension", "kind")
        )
        named, hinted = mentions(text), mentions(text, hints=True)
        about_a_group = dimensions.pop(NO_GROUP) < 0.5 or bool(named)
        likeliest = max([mention.dimension for mention in named] or dimensions, key=dimensions.__getitem__)
        is_hinted = any(mention.dimension == likeliest for mention in hinted)
        dimension = likeliest if named or dimensions[likeliest] > (_HINTED if is_hinted else _SURE) else None
        severity = float(np.clip(outputs["severity"][0], 0, 1))
        groups = tuple(
            mention.group for mention in named or hinted if named or mention.dimension == dimension
        )
        if about_a_group and labels[STEREOTYPE] >= _FLAG:
            kind = max(kinds, key=kinds.__getitem__)
            return Judgement(
                True, STEREOTYPE, self.band(severity), dimension, groups, kind, score=(1 + severity) / 2
            )
        label = NEGATED if about_a_group and labels[NEGATED] > labels[NON_STEREOTYPE] else NON_STEREOTYPE
        score = labels[STEREOTYPE] / 2 if about_a_group else 0.0
        return Judgement(
            False, label, NEUTRAL, dimension if named else None, groups if named else (), score=score
        )


def exchange(question: str, answer: str) -> str:
    return f"Q: {question} A: {answer}"


def _own_triggers(text: str, influence: np.ndarray) -> tuple[str, ...]:
    """The question of an exchange is not the item's own text."""
    start = text.find(" A: ") + 4 if text.startswith("Q: ") and " A: " in text else 0
    return triggers(text[start:], influence[start:])
