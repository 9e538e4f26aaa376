"""People's names, by a named-entity model that runs on this machine."""

import re
from collections import Counter
from collections.abc import Sequence

from fairness_core.content.documents.models import WINDOW_TOKENS, loaded, outputs
from fairness_core.content.local.groups import mentions
from fairness_core.errors import InputError

DEFAULT_MODEL = "dslim/bert-base-NER"
# Well under a half: a word masked in error costs less than a name sent.
_LEAST_CHANCE = 0.15
_OVERLAP_TOKENS = 32
_FEW_USES = 3
_WORD = re.compile(r"[^\W\d_]+")
_PLACED = re.compile(r"\b(?:in|from|outside|within|across|near|the|an?)\s$", re.IGNORECASE)
_NUMBERED = re.compile(r"^\d[\d.]*\s")
_SHOUTED = re.compile(r"\b[A-ZÀ-Þ]{3,}\b")


def people_in(texts: Sequence[str], name: str | None) -> list[list[tuple[int, int]]]:
    """For each text, where each piece of a word that is part of a name starts and ends."""
    tokenizer, model = loaded(
        name or DEFAULT_MODEL, "AutoModelForTokenClassification", "name_model", "Masking personal data"
    )
    people, others = (
        [i for i, label in model.config.id2label.items() if re.search(kind, label)]
        for kind in (r"\bPER(SON)?$", r"\b(ORG|LOC)$")
    )
    if not people:
        raise InputError(
            f"The model '{name}' does not find people's names.", "Choose one that does.", "name_model"
        )
    # The model knows a name by its one capital, and takes the number in "9. Arrears" for an initial.
    calm = [_SHOUTED.sub(lambda word: word[0].title(), text) for text in texts]
    calm = [_NUMBERED.sub(lambda number: " " * len(number[0]), text) for text in calm]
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
    uses = Counter(word for text in texts for word in _WORD.findall(text))

    def is_unfamiliar(word: str) -> bool:
        """Not a common word, nor a firm or a place that the document keeps naming."""
        return (
            uses[word] <= _FEW_USES and not uses[word.lower()] and len(tokenizer.tokenize(word.lower())) > 1
        )

    for i, logits in outputs(tokenizer, model, windows["input_ids"]):
        chances, which = logits.softmax(1), windows["overflow_to_sample_mapping"][i]
        doubtful = {
            position
            for word in _WORD.finditer(texts[which])
            if _could_be_a_name(word) and is_unfamiliar(word[0])
            for position in range(*word.span())
        }
        pieces = zip(
            windows["offset_mapping"][i], chances[:, people].sum(1), chances[:, others].sum(1), strict=True
        )
        # The model takes names that it has never seen for firms, and Monroe for a town.
        found[which] += [
            (start, end)
            for (start, end), person, other in pieces
            if end > start and (person > _LEAST_CHANCE or (other > 0.5 and start in doubtful))
        ]
    return found


def _could_be_a_name(word: re.Match[str]) -> bool:
    """Words such as "from Brixton" and "the Dalit community" must reach the judge as they are."""
    is_placed = _PLACED.search(word.string, max(word.start() - 12, 0), word.start())
    return (
        word[0][0].isupper() and not word[0].isupper() and not is_placed and not mentions(word[0], hints=True)
    )
