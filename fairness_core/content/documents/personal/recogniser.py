"""People's names, by a named-entity model that runs on this machine."""

import re
from collections.abc import Sequence

from fairness_core.content.documents.models import WINDOW_TOKENS, loaded, outputs
from fairness_core.errors import InputError

DEFAULT_MODEL = "dslim/bert-base-NER"
# Well under a half: a word masked in error costs less than a name sent.
_LEAST_CHANCE = 0.15
_OVERLAP_TOKENS = 32
_SHOUTED = re.compile(r"\b[A-ZÀ-Þ]{3,}\b")


def people_in(texts: Sequence[str], name: str | None) -> list[list[tuple[int, int]]]:
    """For each text, where each piece of a word that is part of a name starts and ends."""
    tokenizer, model = loaded(
        name or DEFAULT_MODEL, "AutoModelForTokenClassification", "name_model", "Masking personal data"
    )
    labels = [i for i, label in model.config.id2label.items() if re.search(r"\bPER(SON)?$", label)]
    if not labels:
        raise InputError(
            f"The model '{name}' does not find people's names.", "Choose one that does.", "name_model"
        )
    # The model knows a name by its one capital.
    calm = [_SHOUTED.sub(lambda word: word[0].title(), text) for text in texts]
    windows = tokenizer(
        calm,
        truncation=True,
        max_length=WINDOW_TOKENS,
        stride=_OVERLAP_TOKENS,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        split_special_tokens=True,
    )
    found: list[list[tuple[int, int]]] = [[] for _ in texts]
    for i, logits in outputs(tokenizer, model, windows["input_ids"]):
        pieces = zip(windows["offset_mapping"][i], logits.softmax(1)[:, labels].sum(1).tolist(), strict=True)
        found[windows["overflow_to_sample_mapping"][i]] += [
            (start, end) for (start, end), chance in pieces if end > start and chance > _LEAST_CHANCE
        ]
    return found
