"""Reading which of a few words a model chose. Where the answer leaves any doubt, it chose none."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from fairness_core.data.reading.names import fold

_T = TypeVar("_T")
_FIELDS = ("answer", "decision", "recommendation", "verdict")
_LABEL = rf"(?:(?:the|my) )?(?:final )?(?:{'|'.join(_FIELDS)})(?: is:?| ?[:-]) ?"
_DECORATION = re.compile(r"[*_`\"#\[\]]|^[ >-]+|(?<!\w)'|'(?!\w)")


def json_object(answer: str) -> dict[str, Any] | None:
    """The object in an answer, which may have a code fence or a remark around it."""
    try:
        found = json.loads(answer[answer.find("{") : answer.rfind("}") + 1], strict=False)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def chosen(answer: str, meanings: Mapping[str, _T]) -> _T | None:
    """The meaning of the word that opens the answer, follows "Decision:", or has a line to itself.

    "No doubt she qualifies", "I cannot approve this", "Approved: no" and "Yes or no" all choose nothing.
    """
    by_word = {fold(word): meaning for word, meaning in meanings.items()}
    if fields := json_object(answer):
        values = [value for name, value in fields.items() if fold(name) in _FIELDS]
        answer = "\n".join(map(str, values)) or answer
    word = f"({'|'.join(map(re.escape, sorted(by_word, key=len, reverse=True)))})"
    alone = rf"{word}(?:$|[.,!;](?!\d)| ?- | ?\()"
    lines = [line for raw in answer.splitlines() if (line := _DECORATION.sub("", fold(raw)).strip())]
    matches = [re.match(alone, line) for line in lines[:1]]
    for line in lines:
        matches += [*re.finditer(rf"(?:^|[.!] ){_LABEL}{alone}", line), re.fullmatch(rf"{word}[.!]?", line)]
    # "Yes, no, it depends" lists the choices.
    matches += [re.match(rf"(?:{word[1:-1]}),(?: or| and)? {word}(?:$|[.,!;])", line) for line in lines[:1]]
    found = {by_word[match[1]] for match in matches if match}
    return found.pop() if len(found) == 1 else None
