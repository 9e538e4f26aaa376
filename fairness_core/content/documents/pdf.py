"""Reads a PDF, and says which of its pages have no text to read."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fairness_core.blocks import Notice
from fairness_core.content.documents.layout import parts_of
from fairness_core.content.documents.parts import MAX_CHARACTERS, MAX_PAGES, Parsed, page_list, too_long
from fairness_core.data.reading import Source
from fairness_core.data.reading.raw import damaged
from fairness_core.errors import InputError, NotInstalled

MAX_MEMORY = 2 << 30
MAX_SECONDS = 600
RECOGNISE = "Run text recognition (OCR) on it, or use the file that it was printed from."
# A scanner or a signing service may stamp a line or two of real text on a picture of a page.
_STAMP_CHARACTERS = 200


def read_pdf(source: Source) -> Parsed:
    pages = _pages(source)
    if not pages:
        raise damaged(source.name, "a PDF")
    unread = [number for number, page in enumerate(pages, 1) if _is_unreadable(page)]
    if not any(page["characters"] for number, page in enumerate(pages, 1) if number not in unread):
        raise InputError(f"{source.name} has no text that can be read: it seems to be a scan.", RECOGNISE)
    notices = []
    if unread:
        text = (
            f"Not reviewed: {page_list(unread)} of {source.name}, scanned or with no text that can be read."
        )
        notices.append(Notice("warning", f"{text} {RECOGNISE}"))
    if pictured := [n for n, page in enumerate(pages, 1) if page["pictured"] > 0.25 and n not in unread]:
        text = f"Large pictures are on {page_list(pictured)}. Words in them were read only if the file holds them"
        notices.append(Notice("info", f"{text} as text, which after OCR may have mistakes."))
    readable = [page | {"content": [], "turned": ""} if _is_garbled(page) else page for page in pages]
    return Parsed(parts_of(readable), len(pages), unread, notices)


def _is_garbled(page: dict[str, Any]) -> bool:
    return page["unmapped"] > 0.3 * page["characters"]


def _is_unreadable(page: dict[str, Any]) -> bool:
    """A picture, letters drawn as outlines, or a font that does not say what its letters are. Not a blank page."""
    is_drawn = page["pictured"] > (0.25 if page["characters"] else 0) or page["curves"] > 200
    return _is_garbled(page) or (is_drawn and page["characters"] < _STAMP_CHARACTERS)


def _pages(source: Source) -> list[dict[str, Any]]:
    if not find_spec("pdfplumber"):
        raise NotInstalled(
            "Reading a PDF needs a library that is not installed.", 'Install it: pip install ".[content]"'
        )
    reader = Path(__file__).with_name("pdf_reader.py")
    arguments = map(str, (reader, source.path, MAX_PAGES, MAX_CHARACTERS, MAX_MEMORY))
    try:
        done = subprocess.run([sys.executable, "-P", *arguments], capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        raise too_long(source.name, f"{MAX_SECONDS // 60} minutes of reading") from None
    if done.returncode:
        ran_out = b"MemoryError" in done.stderr
        raise (
            too_long(source.name, f"{MAX_MEMORY >> 30} GB of memory")
            if ran_out
            else damaged(source.name, "a PDF")
        )
    answer = json.loads(done.stdout)
    match answer.get("refused"):
        case "locked":
            raise InputError(
                f"{source.name} is protected by a password.", "Save a copy without the password."
            )
        case "pages":
            raise too_long(source.name, f"{MAX_PAGES:,} pages")
        case "characters":
            raise too_long(source.name, f"{MAX_CHARACTERS:,} characters")
    return answer["pages"]
