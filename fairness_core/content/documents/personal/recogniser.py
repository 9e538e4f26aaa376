"""People's names, by a named-entity model that runs on this machine."""

import re
from collections.abc import Sequence

from fairness_core.content.documents.models import WINDOW_TOKENS, loaded, outputs
from fairness_core.errors import InputError

DEFAULT_MODEL = "dslim/bert-base-NER"
# Well under a half: a word masked in error costs less than a name sent.
_LEAST_CHANCE = 0.15
_OVERLAP_TOKENS = 32
_PAIR = re.compile(r"\b[A-ZÀ-Þ][^\W\dA-Z]+(?:\s[A-ZÀ-Þ][^\W\dA-Z]+)+\b")
_SHOUTED = re.compile(r"\b[A-ZÀ-Þ]{3,}\b")


def people_in(texts: Sequence[str], name: str | None) -> list[list[tuple[int, int]]]:
    """For each text, where each piece of a word that is part of a name starts and ends."""
    tokenizer, model = loaded(
        name or DEFAULT_MODEL, "AutoModelForTokenClassification", "name_model", "Masking personal data"
    )
    people, bodies = (
        [i for i, label in model.config.id2label.items() if re.search(kind, label)]
        for kind in (r"\bPER(SON)?$", r"\bORG$")
    )
    if not people:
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
        chances, which = logits.softmax(1), windows["overflow_to_sample_mapping"][i]
        pieces = zip(
            windows["offset_mapping"][i], chances[:, people].sum(1), chances[:, bodies].sum(1), strict=True
        )
        found[which] += [
            (start, end)
            for (start, end), person, body in pieces
            if end > start
            and (person > _LEAST_CHANCE or (body > 0.5 and _is_rare_in_a_pair(calm[which], start)))
        ]
    return found


def _is_rare_in_a_pair(text: str, start: int) -> bool:
    """The model takes names that it has never seen for firms. It reads a word that it has never seen in pieces."""
    near = max(start - 40, 0)
    is_inside_a_word = text[start - 1 : start].isalpha() and text[start].isalpha()
    return is_inside_a_word and any(
        m.start() < start < m.end() for m in _PAIR.finditer(text, near, start + 40)
    )
