"""Any document as parts. Its content, not its name, tells the format."""

import re
from dataclasses import replace

from fairness_core.content.documents.parts import (
    MARKER,
    MAX_CHARACTERS,
    MAX_FILE_BYTES,
    Parsed,
    Part,
    structured,
    too_long,
)
from fairness_core.content.documents.pdf import read_pdf
from fairness_core.content.documents.word import read_word
from fairness_core.data.reading import Source
from fairness_core.data.reading.raw import damaged
from fairness_core.data.reading.text import read_text
from fairness_core.errors import InputError


def parse(source: Source) -> Parsed:
    start, ending = source.start(1024), source.name.lower().rpartition(".")[2]
    if not start:
        raise InputError(f"{source.name} is empty.", "Export or download it again.")
    if source.path.stat().st_size > MAX_FILE_BYTES:
        raise too_long(source.name, f"{MAX_FILE_BYTES >> 20} MB")
    if start.startswith((b"PK", b"\xd0\xcf\x11\xe0")):
        parsed = read_word(source)
    elif b"%PDF-" in start:
        parsed = read_pdf(source)
    elif ending in ("txt", "md"):
        parsed = _read_plain(source)
    else:
        raise damaged(source.name, "a PDF or DOCX file")
    if sum(len(cell) for part in parsed.parts for cell in part.cells) > MAX_CHARACTERS:
        raise too_long(source.name, f"{MAX_CHARACTERS:,} characters")
    return replace(parsed, parts=structured(parsed.parts))


def _read_plain(source: Source) -> Parsed:
    """A paragraph ends at a blank line, or before a heading, a number or a new sentence on a new line."""
    content, notices = read_text(source, None)
    if len(content) > 4 * MAX_CHARACTERS:
        raise too_long(source.name, f"{MAX_CHARACTERS:,} characters")
    parts: list[Part] = []
    above = ""
    for line in map(str.strip, bytes(content).decode("utf-8-sig").splitlines()):
        if heading := re.match(r"(#{1,6})\s+(.+)", line):
            parts.append(Part("heading", (heading[2],), level=len(heading[1])))
            line = ""
        elif (
            line
            and above
            and not MARKER.match(line)
            and (line[0].islower() or (len(above) > 60 and above[-1] != "."))
        ):
            parts[-1] = Part("paragraph", (f"{parts[-1].text}\n{line}",))
        elif line:
            parts.append(Part("paragraph", (line,)))
        above = line
    return Parsed(parts, notices=notices)
