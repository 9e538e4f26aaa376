"""The words behind a flag, from a measure of each character's influence."""

import re

import numpy as np

from fairness_core.content.local.groups import mentions

_WORD = re.compile(r"\w+(?:['-]\w+)*")
_SMALL_WORDS = re.compile(
    r"an?|the|is|are|was|were|be|been|to|of|in|on|at|for|with|by|as|and|or|but|that|this|it|its|it's|i|we|you|they|"
    r"them|their|our|my|your|do|does|have|has|will|would|so|who|if|from|than|people",
    re.I,
)


def triggers(text: str, influence: np.ndarray) -> tuple[str, ...]:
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
