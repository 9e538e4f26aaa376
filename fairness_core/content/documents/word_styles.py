"""What a DOCX file's styles and lists add to its paragraphs: heading levels, and the numbers that Word counts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from fairness_core.content.documents.parts import BULLET

_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))
_LEVELS = 9


def value(element: Element | None, path: str) -> str | None:
    """The setting at `path`. One that is there with no value is on."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val", "1")


def is_on(element: Element | None, path: str) -> bool:
    return value(element, path) not in (None, "0", "false", "off")


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._lists = {item.get("numId"): item for item in numbering.iterfind("num")}
        self._abstract = {item.get("abstractNumId"): item for item in numbering.iterfind("abstractNum")}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def setting(self, paragraph: Element, path: str) -> str | None:
        found = (value(holder, f"pPr/{path}") for holder in (paragraph, *self._inherited(paragraph)))
        return next((setting for setting in found if setting is not None), None)

    def name(self, paragraph: Element) -> str:
        return (value(next(self._inherited(paragraph), None), "name") or "").lower()

    def heading_level(self, paragraph: Element) -> int | None:
        if named := re.fullmatch(r"title|heading (\d)", self.name(paragraph)):
            return int(named[1] or 0)
        level = int(self.setting(paragraph, "outlineLvl") or _LEVELS)
        return level + 1 if level < _LEVELS else None

    def next_marker(self, paragraph: Element) -> tuple[str, int]:
        """The paragraph's number or bullet, and its level in the list. Call it once for each, in order."""
        key, level = self.setting(paragraph, "numPr/numId"), int(self.setting(paragraph, "numPr/ilvl") or 0)
        if (own := self._level(key, level)) is None or value(own, "numFmt") == "none":
            return "", 0
        if value(own, "numFmt") == "bullet":
            return BULLET, level
        counts = self._counts[value(self._lists[key], "abstractNumId")]
        restart = value(self._lists[key], f"lvlOverride[@ilvl='{level}']/startOverride")
        if restart and (key, level) not in self._begun:
            counts[level] = int(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else int(value(own, "start") or 1)
        self._begun.add((key, level))
        for deeper in range(level + 1, _LEVELS):
            counts.pop(deeper, None)

        def spelt(match: re.Match[str]) -> str:
            place = int(match[1]) - 1
            definition = self._level(key, place)
            count = counts.setdefault(place, int(value(definition, "start") or 1))
            return _spelt(count, "" if is_on(own, "isLgl") else value(definition, "numFmt") or "")

        return re.sub(r"%(\d)", spelt, (value(own, "lvlText") or "")[:40]).strip(), level

    def _level(self, key: str | None, level: int) -> Element | None:
        if key not in self._lists:
            return None
        own = self._lists[key].find(f"lvlOverride/lvl[@ilvl='{level}']")
        abstract = self._abstract.get(value(self._lists[key], "abstractNumId"))
        return own if own is not None or abstract is None else abstract.find(f"lvl[@ilvl='{level}']")

    def _inherited(self, paragraph: Element) -> Iterator[Element]:
        name, seen = value(paragraph, "pPr/pStyle"), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def _spelt(count: int, style: str) -> str:
    if not 0 < count < 400 or not style.endswith(("Letter", "Roman")):
        return str(count)
    letters = ""
    if style.endswith("Letter"):
        letters = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    else:
        for numeral, worth in _ROMAN:
            times, count = divmod(count, worth)
            letters += numeral * times
    return letters.upper() if style.startswith("upper") else letters
