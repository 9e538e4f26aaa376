"""Users' text, made safe to print and cut to fit."""

import re
import textwrap
from unicodedata import east_asian_width

# Control codes drive terminals and break XML; direction overrides reorder the figures beside a name.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def length(text: str) -> int:
    """The widest line, in Latin letters. A Chinese character is as wide as two."""
    return max(
        len(line) if line.isascii() else sum(1 + (east_asian_width(letter) in "WF") for letter in line)
        for line in text.split("\n")
    )


def wrapped(text: str, width: int, most_lines: int = 3) -> str:
    """Too long a name loses its middle, because long names tend to differ at the end."""
    text = one_line(text)
    if length(text) <= width:
        return text
    letters = max(2, width * len(text) // length(text))
    lines = textwrap.wrap(text, letters, break_on_hyphens=False)
    if most_lines == 1:
        return f"{text[: letters // 2]}…{text[len(text) - (letters - 1) // 2 :]}"
    if len(lines) > most_lines:
        lines = [*lines[: most_lines - 1], "…" + text[1 - letters :]]
    return "\n".join(lines)
