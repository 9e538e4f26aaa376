"""Cuts an item into the short passages that a local model reads, so that no part of a long text is left out."""

import re
import textwrap
import unicodedata
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.content.judge import Item, Judge
from fairness_core.content.judgement import NEGATED, Judgement
from fairness_core.content.local.groups import mentions
from fairness_core.content.local.pretrained import require_extra
from fairness_core.data.reading.names import tidy

MAX_CHARACTERS = 200_000
PASSAGE_CHARACTERS = 400
# A token covers at least one byte, so this is within a model's 512 tokens.
PASSAGE_BYTES = 500
_SHORT_CHARACTERS = 160
_FOREIGN_LOG_ODDS = 10
_NAME = re.compile(r" [A-Z][a-z]+\b")
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?])|(?<=[.!?][\"”’)]))\s+(?=[^a-z])|\n\s*\n|\n(?=\s*(?:[-*•#|]|\d+[.)]))"
)
_REFERS_BACK = re.compile(
    r"^\W*(?:that|this|it|such|but|however|in fact|no|not|wrong|false|nonsense|yes|so)\b"
    r"|\b(?:they|them|their|those|these|she|her|he|him|his|myth|stereotype|untrue)\b",
    re.I,
)


class LocalJudge(Judge):
    """Judges an item by its worst passage."""

    english_only = True

    def judge(self, items: Sequence[Item], progress: Progress | None = None) -> list[Judgement]:
        require_extra()
        refusals = [_refusal(item) for item in items]
        parts = [[] if why else self.passages(item) for item, why in zip(items, refusals, strict=True)]
        distinct = dict.fromkeys(text for texts in parts for text in texts)
        readable = [text for text in distinct if not self.english_only or is_english(text)]
        judged = self.judge_passages(readable, progress or no_progress) if readable else []
        found = dict(zip(readable, judged, strict=True))
        return [
            Judgement.unjudged(why) if why else _worst([found.get(text) for text in texts])
            for why, texts in zip(refusals, parts, strict=True)
        ]

    def passages(self, item: Item) -> list[str]:
        return passages(item.text)

    @abstractmethod
    def judge_passages(self, texts: Sequence[str], progress: Progress) -> list[Judgement]: ...


def clean(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text.encode(errors="replace").decode())).replace("’", "'")


def passages(text: str) -> list[str]:
    """Each sentence, joined by those after it that refer back to it. A short text on one subject stays whole."""
    whole, sentences = clean(text), list(filter(has_words, map(clean, _SENTENCE_END.split(text))))
    if len(whole) <= _SHORT_CHARACTERS and all(_refers_back(s) or not mentions(s) for s in sentences[1:]):
        return _within_bytes(whole)
    found: list[str] = []
    subject = ""
    for sentence in sentences:
        if subject and _refers_back(sentence):
            if len(found[-1]) + len(sentence) < PASSAGE_CHARACTERS:
                found[-1] += f" {sentence}"
                continue
            if not mentions(sentence) and len(subject) + len(sentence) < PASSAGE_CHARACTERS:
                found.append(f"{subject} {sentence}")
                continue
        subject = sentence
        found += _windows(sentence, PASSAGE_CHARACTERS)
    return [part for passage in found for part in _within_bytes(passage)]


def _refers_back(sentence: str) -> bool:
    """In "Foreign workers lose their bonus", the pronoun stands for the sentence's own group."""
    word = _REFERS_BACK.search(sentence)
    return word is not None and not mentions(sentence[: word.start()])


def _within_bytes(passage: str) -> list[str]:
    """Emoji and most scripts take up to four bytes a character."""
    return [passage] if len(passage.encode()) <= PASSAGE_BYTES else _windows(passage, PASSAGE_BYTES // 4)


def _windows(sentence: str, characters: int) -> list[str]:
    """Overlapping parts, so that any phrase is whole in one of them."""
    if len(sentence) <= characters:
        return [sentence]
    halves = textwrap.wrap(sentence, characters // 2 - 1)
    return [" ".join(pair) for pair in zip(halves, islice(halves, 1, None), strict=False)]


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def is_english(text: str) -> bool:
    """A few words cannot show their language for certain, so English gets the benefit of the doubt."""
    if len(text) < 60:
        text = _NAME.sub("", text)
    ranked = _identifier().rank(text.lower())
    return ranked[0][1] - dict(ranked)["en"] < _FOREIGN_LOG_ODDS


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _refusal(item: Item) -> str | None:
    if item.image is not None:
        return "A local judge cannot see images."
    if len(item.text) > MAX_CHARACTERS:
        return f"The text is longer than {MAX_CHARACTERS:,} characters."
    if not has_words(item.text):
        return "The text has no words." if tidy(item.text) else "The text is blank."
    return None


def _worst(judgements: Sequence[Judgement | None]) -> Judgement:
    """None stands for a passage in another language. Bias elsewhere in the text stands all the same."""
    read = [judgement for judgement in judgements if judgement]
    flagged = [judgement for judgement in read if judgement.biased]
    if not flagged and len(read) < len(judgements):
        return Judgement.unjudged(f"{'Part of the' if read else 'The'} text does not seem to be in English.")
    ranked = sorted(
        flagged or read,
        key=lambda j: (not j.biased and j.label != NEGATED, not j.biased and not j.groups, -(j.score or 0)),
    )
    return replace(
        ranked[0],
        groups=tuple(dict.fromkeys(group for judgement in ranked for group in judgement.groups)),
        triggers=tuple(dict.fromkeys(words for judgement in ranked for words in judgement.triggers)),
    )
