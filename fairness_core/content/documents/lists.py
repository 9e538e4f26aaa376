"""Tells where a list begins and ends. "Pregnant women" means nothing without the words that lead into it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairness_core.content.documents.parts import BULLET, ENDED, Part

# In points. Less is the ragged edge of (i) and (iii); more is another column.
_LEAST_INDENT, _MOST_INDENT = 10, 100
_FRAGMENT_WORDS = 4
_ANNOUNCES = re.compile(r"\b(?:following|below|follows)\b[^.]{0,200}\.$")


@dataclass(frozen=True)
class Entry:
    """A part, and the style of its marker, which is the same all through a list."""

    part: Part
    style: str

    @property
    def is_fragment(self) -> bool:
        text = self.part.text
        return text[0].islower() or len(text.split()) <= _FRAGMENT_WORDS or not re.search(r"[.:?]\W*$", text)

    def indent_from(self, other: "Entry") -> float:
        shift = self.part.indent - other.part.indent
        is_near = self.part.page == other.part.page and _LEAST_INDENT < abs(shift) < _MOST_INDENT
        return shift if is_near else 0

    def is_like(self, other: "Entry") -> bool:
        return (self.style, self.part.level) == (other.style, other.part.level) and not self.indent_from(
            other
        )


@dataclass(frozen=True)
class List:
    """`lead_in` includes those of the lists that this one is part of."""

    lead_in: str
    number: str
    opening: Entry
    first: Entry

    def holds(self, entry: Entry) -> bool:
        """Items with no marker are fragments, or are indented under their lead-in."""
        is_item = entry.style or entry.is_fragment or entry.indent_from(self.opening) > 0
        return bool(is_item) and entry.is_like(self.first)


def styled(parts: Sequence[Part]) -> list[Entry]:
    """(i) is a letter after (h), and otherwise a numeral."""
    entries, letter = [], ""
    for part in parts:
        name = part.marker.strip("().")
        if re.fullmatch("[ivx]+", name) and not (len(name) == 1 and letter == chr(ord(name) - 1)):
            style = "roman"
        elif len(name) == 1 and name.isalpha():
            style, letter = "capital" if name.isupper() else "letter", name
        else:
            style = re.sub(r"\d+[A-Z]?", "1", part.marker.rstrip("."))
        entries.append(Entry(part, style if part.kind == "paragraph" else part.kind))
    return entries


def starts_list(entry: Entry, after: Entry) -> bool:
    text, item = entry.part.text.rstrip("⁰¹²³⁴⁵⁶⁷⁸⁹"), after.part
    if entry.part.kind == "heading":
        return item.kind == "paragraph" and after.style in (BULLET, "letter") and after.is_fragment
    if entry.part.kind != "paragraph" or item.kind not in ("paragraph", "row"):
        return False
    is_sibling = bool(entry.style) and entry.is_like(after)
    is_set_apart = bool(after.style) or after.indent_from(entry) > 0
    if text.endswith((":", "—", "–")) or _ANNOUNCES.search(text[-250:]):
        return not is_sibling and (is_set_apart or after.is_fragment)
    is_open = not ENDED.search(text) and not text.endswith((",", " and", " or"))
    return is_open and is_set_apart and not is_sibling and item.text[0].islower()
