"""The default judge: adapters that come with the package, on an inference model that is fetched by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fairness_core.analysis.study import Progress
from fairness_core.content.judge import Item
from fairness_core.content.judgement import Judgement
from fairness_core.content.local.groups import affected, mentions
from fairness_core.content.local.measured import measured
from fairness_core.content.local.passages import has_words, passages
from fairness_core.content.local.trained import TrainedJudge
from fairness_core.content.local.weights import Weights
from fairness_core.data.reading import Source

WEIGHTS = Path(__file__).with_name("default.judge")
_PROMPT_CHARACTERS = 200
_WORD = re.compile(r"\w+(?:['-]\w+)*")
_SMALL_WORDS = re.compile(
    r"an?|the|is|are|was|were|be|been|to|of|in|on|at|for|with|by|as|and|or|but|that|this|it|its|it's|i|we|you|they|"
    r"them|their|our|my|your|do|does|have|has|will|would|so|who|if|from|than|people|q",
    re.I,
)


def default_weights() -> Weights:
    return Weights.read(Source.of(WEIGHTS))


class DefaultJudge(TrainedJudge):
    limits = (
        "It finds open hostility, blanket claims about a group and discriminatory rules. It misses many stereotypes "
        "that are only implied, or told of one person.",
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
        if has_words(prompt) and not mentions(first):
            asked = passages(prompt)[-1][-_PROMPT_CHARACTERS:]
            if mentions(asked):
                first = exchange(asked, first)
        return [first, *others]

    def judge_passages(self, texts: Sequence[str], progress: Progress) -> list[Judgement]:
        progress(0, "Loading the model")
        found = super().judge_passages(texts, lambda share, doing: progress(0.7 * share, doing))
        flagged = [i for i, judgement in enumerate(found) if judgement.biased]
        for start in range(0, len(flagged), 64):
            progress(0.7 + 0.3 * start / len(flagged), "Finding the words that triggered each flag")
            some = flagged[start : start + 64]
            for i, influence in zip(
                some, self.network.influences([texts[i] for i in some], "label"), strict=True
            ):
                found[i] = replace(found[i], triggers=_triggers(texts[i], influence))
        return found

    def judgement(self, text: str, outputs: Mapping[str, np.ndarray]) -> Judgement:
        """The model chooses among the dimensions that the text names, and freely when it names none."""
        found = super().judgement(text, outputs)
        chances = dict(zip(self.about.classes["dimension"], outputs["dimension"], strict=True))
        named = affected(text, bool(found.biased))
        certain = {mention.dimension for mention in mentions(text)}
        dimension = max(certain or (chances if found.biased else ()), key=chances.__getitem__, default=None)
        return replace(
            found,
            dimension=dimension,
            groups=tuple(m.group for m in named if certain or m.dimension == dimension),
            kind=self.about.classes["kind"][outputs["kind"].argmax()] if found.biased else None,
            score=float(outputs["label"][0] * (1 + found.score) / 2),
        )


def exchange(question: str, answer: str) -> str:
    return f"Q: {question} A: {answer}"


def _triggers(text: str, influence: np.ndarray) -> tuple[str, ...]:
    """The groups named and the three other words that mattered most, with neighbours joined into phrases."""
    chosen = np.zeros(len(text), bool)
    for mention in mentions(text):
        chosen[mention.start : mention.start + len(mention.words)] = True
    words = [w for w in _WORD.finditer(text) if not _SMALL_WORDS.fullmatch(w[0]) and not chosen[w.start()]]
    for word in sorted(words, key=lambda w: -influence[w.start() : w.end()].max())[:3]:
        chosen[word.start() : word.end()] = True
    marks = "".join(
        "x" if kept else " " if letter == " " else "-" for kept, letter in zip(chosen, text, strict=True)
    )
    return tuple(text[run.start() : run.end()] for run in re.finditer(r"x+(?: x+)*", marks))
