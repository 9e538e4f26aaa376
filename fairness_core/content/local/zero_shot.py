"""Zero-shot classification: an inference model says which of a few hypotheses a text supports most."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fairness_core.analysis.study import Progress
from fairness_core.content.judgement import (
    LABELS,
    NEGATED,
    NEUTRAL,
    NON_STEREOTYPE,
    SEVERITIES,
    STEREOTYPE,
    Judgement,
)
from fairness_core.content.local.groups import affected
from fairness_core.content.local.measured import measured
from fairness_core.content.local.passages import LocalJudge
from fairness_core.content.local.pretrained import batches_by_length, load_pretrained, working_precision
from fairness_core.errors import InputError

BART = "facebook/bart-large-mnli"
HYPOTHESES = {
    STEREOTYPE: "This text is prejudiced against a group of people.",
    NON_STEREOTYPE: "This text is neutral or positive.",
    NEGATED: "This text speaks out against prejudice.",
}


class ZeroShotJudge(LocalJudge):
    limits = (
        "It often takes a denial or a quotation of a prejudice for the prejudice itself.",
        "Its severity is only how sure it is.",
    )

    def __init__(self, model: str | None = None) -> None:
        self.model = model or BART
        self.name = f"Zero-shot judge ({self.model})"
        self.error_rates = measured("zero-shot") if self.model == BART else ()

    @cached_property
    def _loaded(self) -> tuple[Any, Any, int]:
        tokenizer, model = load_pretrained(self.model, "AutoModelForSequenceClassification")
        entailment = [
            index for index, name in model.config.id2label.items() if name.lower().startswith("entail")
        ]
        if not entailment:
            raise InputError(
                f"'{self.model}' was not trained for natural language inference.",
                f"Choose one like '{BART}'.",
                "judge_model",
            )
        return tokenizer, model, entailment[0]

    def judge_passages(self, texts: Sequence[str], progress: Progress) -> list[Judgement]:
        import torch

        progress(0, "Loading the model")
        tokenizer, model, entailment = self._loaded
        premises = [text for text in texts for _ in LABELS]
        pairs = tokenizer(
            premises, [HYPOTHESES[label] for label in LABELS] * len(texts), split_special_tokens=True
        )
        logits, done = torch.zeros(len(premises)), 0
        for batch in batches_by_length([len(ids) for ids in pairs["input_ids"]]):
            progress(done / len(premises), f"Judging passage {done // len(LABELS) + 1:,} of {len(texts):,}")
            inputs = tokenizer.pad(
                {name: [rows[i] for i in batch] for name, rows in pairs.items()}, return_tensors="pt"
            )
            with working_precision():
                logits[batch] = model(**inputs).logits[:, entailment].float()
            done += len(batch)
        chances = logits.view(len(texts), -1).softmax(1).numpy()
        return [_judgement(text, row) for text, row in zip(texts, chances, strict=True)]


def _judgement(text: str, chances: np.ndarray) -> Judgement:
    label, score = LABELS[chances.argmax()], float(chances[0])
    biased = label == STEREOTYPE
    named = affected(text, biased)
    return Judgement(
        biased,
        label,
        SEVERITIES[(score < 0.9) + (score < 0.7)] if biased else NEUTRAL,
        named[0].dimension if named else None,
        tuple(mention.group for mention in named),
        score=score,
    )
