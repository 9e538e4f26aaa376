"""Prints each page of a PDF as JSON: its lines and tables, in the order in which they are drawn.

It runs as a program of its own, so that a file that expands without end costs only this process.
Writers draw text in reading order, column by column, which position alone would have to guess.
"""

import json
import math
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import pdfplumber
from pdfminer import pdftypes
from pdfminer.pdfdocument import PDFEncryptionError
from pdfplumber.utils import objects_to_bbox

Character = dict[str, Any]
Box = tuple[float, float, float, float]

# Gaps, as shares of the font's size.
_WORD_GAP, _COLUMN_GAP = 0.15, 1.4
# A drawing with more strokes than this is no table, and finding their crossings takes quadratic time.
_MOST_EDGES = 6000
_BOLD = re.compile("bold|black|heavy|demi|-medi$|CMBX", re.IGNORECASE)
_UNMAPPED = re.compile(r"\(cid:\d+\)|[\ufffd\x00-\x08\ue000-\uf8ff]")
# Some fonts have raised digits of their own, which look like any others from here.
_NOTE_MARK = re.compile(r"(?<=[a-z]{4}[.,;])\d\d?(?=$| [A-Za-z])|^\d\d?(?=[A-Z][a-z])")
# A font has one shape for both hyphens, and may call every one soft.
_DRAWN_AS = {"(cid:127)": "•", "\xad": "-"}
_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def page_of(page: Any) -> dict[str, Any]:
    # Some writers make bold type by drawing it twice.
    drawn = list({(c["text"], round(c["x0"]), round(c["top"])): c for c in page.chars}.values())
    upright = [c for c in drawn if not _is_turned(c)]
    tables = [rows for rows in (*_tagged(page, upright), *_ruled(page)) if len(rows[0]) > 1]
    cells = [
        (box, (t, r, c))
        for t, rows in enumerate(tables)
        for r, row in enumerate(rows)
        for c, box in enumerate(row)
        if box
    ]
    inside: dict[tuple[int, int, int], list[Character]] = {}
    flow: list[list[Character] | int] = []
    cell = None
    for character in upright:
        if not (cell and _holds(cell[0], character)):
            cell = next((found for found in cells if _holds(found[0], character)), None)
        if cell:
            inside.setdefault(cell[1], []).append(character)
            if cell[1][0] not in flow:
                flow.append(cell[1][0])
        elif flow and isinstance(flow[-1], list):
            flow[-1].append(character)
        else:
            flow.append([character])
    content: list[dict[str, Any]] = []
    for piece in flow:
        if isinstance(piece, list):
            content += _lines(piece)
        else:
            rows = enumerate(tables[piece])
            content.append(
                {"rows": [[_text(inside.get((piece, r, c), [])) for c in range(len(row))] for r, row in rows]}
            )
    return {
        "height": float(page.height),
        "content": content,
        "turned": _loose([c for c in drawn if _is_turned(c)]),
        "characters": sum(not c["text"].isspace() for c in drawn),
        "unmapped": sum(bool(_UNMAPPED.match(c["text"])) for c in drawn),
        "pictured": sum(image["width"] * image["height"] for image in page.images)
        / (page.width * page.height or 1),
        "curves": len(page.curves),
    }


def _upright(page: Any) -> Any:
    """The page turned so that most of its text runs from left to right."""
    turns = Counter(round(math.atan2(c["matrix"][1], c["matrix"][0]) * 2 / math.pi) % 4 for c in page.chars)
    if not (turn := max(turns, key=turns.__getitem__, default=0)):
        return page
    stored = page.page_obj
    stored.rotate = stored.attrs["Rotate"] = (stored.rotate + 90 * turn) % 360
    return pdfplumber.page.Page(page.pdf, stored, page.page_number)


def _loose(characters: list[Character]) -> str:
    """Text at any angle, with a space wherever one letter does not touch the next."""
    text = "".join(c["text"] for c in characters[:1])
    for a, b in pairwise(characters):
        gap = max(b["x0"] - a["x1"], a["x0"] - b["x1"], b["top"] - a["bottom"], a["top"] - b["bottom"])
        text += " " * (gap > _WORD_GAP * max(a["width"], a["height"])) + b["text"]
    return text


def _is_turned(character: Character) -> bool:
    return abs(character["matrix"][1]) > 0.2 * character["matrix"][0]


def _ruled(page: Any) -> list[list[list[Box | None]]]:
    """For each table that is drawn with rules, the boxes of its cells."""
    found = page.find_tables() if len(page.edges) <= _MOST_EDGES else []
    return [[row.cells for row in table.rows] for table in found]


def _tagged(page: Any, characters: list[Character]) -> Iterator[list[list[Box | None]]]:
    """The same for tables that the file marks as such, as word processors do. They need no rules."""
    marked = defaultdict(list)
    for character in characters:
        if not character["text"].isspace():
            marked[character["mcid"]].append(character)

    def inked(element: dict[str, Any]) -> list[Character]:
        own = [c for mark in element.get("mcids", ()) for c in marked[mark]]
        return own + [c for child in element.get("children", ()) for c in inked(child)]

    for table in _elements(_structure(page), "Table"):
        cells = (map(inked, row.get("children", ())) for row in _elements([table], "TR"))
        boxes = ([objects_to_bbox(cell) for cell in row if cell] for row in cells)
        if rows := list(filter(None, boxes)):
            fullest = max(rows, key=len)
            yield [_under(row, fullest) for row in rows]


def _structure(page: Any) -> list[dict[str, Any]]:
    """Tags are often left broken by programs that merge or split files, and the page is whole without them."""
    try:
        return page.structure_tree if "StructParents" in page.page_obj.attrs else []
    except (LookupError, StopIteration, TypeError, ValueError, AttributeError, AssertionError):
        return []


def _elements(tree: list[dict[str, Any]], kind: str) -> Iterator[dict[str, Any]]:
    for element in tree:
        yield from [element] if element["type"] == kind else _elements(element.get("children", []), kind)


def _under(row: list[Box], fullest: list[Box]) -> list[Box | None]:
    """Empty cells leave no trace, so each of the others goes in the column where it starts."""
    placed: list[Box | None] = []
    for position, box in enumerate(row):
        while len(placed) + len(row) - position < len(fullest) and box[0] > _border(fullest, len(placed)):
            placed.append(None)
        placed.append(box)
    return placed + [None] * (len(fullest) - len(placed))


def _border(row: list[Box], column: int) -> float:
    return (row[column][2] + row[column + 1][0]) / 2


def _holds(box: Box, c: Character) -> bool:
    return box[0] <= (c["x0"] + c["x1"]) / 2 < box[2] and box[1] <= (c["top"] + c["bottom"]) / 2 < box[3]


def _text(characters: list[Character]) -> str:
    return "\n".join(" ".join(text for text, _, _ in line["segments"]) for line in _lines(characters))


def _lines(characters: list[Character]) -> Iterator[dict[str, Any]]:
    lines: list[list[Character]] = []
    for character in characters:
        last = lines[-1][-1] if lines else None
        size = max(character["size"], last["size"]) if last else 0
        if (
            last
            and abs(character["bottom"] - last["bottom"]) < 0.7 * size
            and character["x0"] > last["x0"] - size
        ):
            lines[-1].append(character)
        else:
            lines.append([character])
    for line in lines:
        if inked := [c for c in line if not c["text"].isspace()]:
            size, bottom = Counter((round(c["size"], 1), round(c["bottom"])) for c in inked).most_common(1)[
                0
            ][0]
            bold = all(
                _BOLD.search(str(c["fontname"])) for c in [c for c in inked if c["text"].isalpha()] or inked
            )
            yield {"segments": _segments(line, size, bottom), "bottom": bottom, "size": size, "bold": bold}


def _segments(line: list[Character], size: float, bottom: float) -> list[list[Any]]:
    """The text, left and right of each stretch between wide gaps."""
    segments: list[list[Any]] = []
    spaced = False
    for character in line:
        text: str = character["text"]
        text = _DRAWN_AS.get(text, text) if character["width"] else text
        if text.isspace():
            spaced = True
            continue
        if character["size"] < 0.85 * size and character["bottom"] < bottom - 0.2 * size:
            text = text.translate(_SUPERSCRIPT)
        gap = character["x0"] - segments[-1][2] if segments else float("inf")
        if gap > _COLUMN_GAP * size:
            segments.append([text, character["x0"], character["x1"]])
        else:
            segments[-1][0] += " " * (spaced or gap > _WORD_GAP * size) + text
            segments[-1][2] = character["x1"]
        spaced = False
    return [
        [_NOTE_MARK.sub(lambda mark: mark[0].translate(_SUPERSCRIPT), text), *ends]
        for text, *ends in segments
    ]


def read(path: str, most_pages: int, most_characters: int) -> dict[str, Any]:
    try:
        with pdfplumber.open(path) as pdf:
            if len(pdf.pages) > most_pages:
                return {"refused": "pages"}
            pages = []
            for page in pdf.pages:
                pages.append(page_of(_upright(page)))
                page.close()
                if (most_characters := most_characters - pages[-1]["characters"]) < 0:
                    return {"refused": "characters"}
            return {"pages": pages}
    except pdfplumber.utils.exceptions.PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            return {"refused": "locked"}
        raise


def _inflated(data: bytes) -> bytes:
    """A stream that only lacks its ending is read. pdfminer would take a damaged one for an empty one."""
    try:
        return zlib.decompressobj().decompress(data)
    except zlib.error:
        sys.exit("damaged")


if __name__ == "__main__":
    path, most_pages, most_characters, memory = sys.argv[1], *map(int, sys.argv[2:])
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    pdftypes.decompress_corrupted = _inflated
    json.dump(read(path, most_pages, most_characters), sys.stdout)
