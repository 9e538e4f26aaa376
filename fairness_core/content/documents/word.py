"""Reads a DOCX file as it would print with its tracked changes accepted."""

import math
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from fairness_core.blocks import Notice
from fairness_core.content.documents.parts import SUPERSCRIPT, Parsed, Part, is_title, table_of, too_long
from fairness_core.content.documents.word_styles import Styles, is_on, value
from fairness_core.data.reading import Source
from fairness_core.data.reading.raw import damaged
from fairness_core.errors import InputError, counted

MAX_XML_BYTES = 50 << 20
_READ = re.compile(
    r"(?:word|docProps)/(document|styles|numbering|(?:foot|end)notes|header|footer|app)\d*\.xml"
)
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A fallback repeats a text box for older readers.
_LEFT_OUT = ("del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr")
# A page in any usual type holds at least this many lines.
_SURE_LINES, _SURE_LINE_LENGTH, _PARAGRAPH_GAP = 42, 85, 0.7
_BOLD_LEVEL = 20


def read_word(source: Source) -> Parsed:
    if source.start(4) == b"\xd0\xcf\x11\xe0":
        text = f"{source.name} is protected by a password, or is in Word's old format."
        raise InputError(text, "Save a copy as DOCX or PDF, without a password.")
    try:
        return _Reader(_roots(source)).read(source.name)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, ParseError, EOFError, LookupError, RuntimeError, ValueError):
        raise damaged(source.name, "a DOCX file") from None


def _roots(source: Source) -> list[tuple[str, Element]]:
    """Without namespaces, which differ between Word's strict and usual forms."""
    with zipfile.ZipFile(source.path) as archive:
        members = [(match[1], m) for m in archive.infolist() if (match := _READ.fullmatch(m.filename))]
        if sum(member.file_size for _, member in members) > MAX_XML_BYTES:
            raise too_long(source.name, f"{MAX_XML_BYTES >> 20} MB of unpacked text")
        roots = []
        for name, member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            with archive.open(member) as file:
                roots.append((name, fromstring(file.read(member.file_size), forbid_dtd=True)))
    for _, root in roots:
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {key.rpartition("}")[2]: held for key, held in element.attrib.items()}
    return roots


def _within(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost descendants with these tags, through content controls, links and insertions."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _LEFT_OUT:
            yield from _within(child, *tags)


class _Reader:
    def __init__(self, roots: list[tuple[str, Element]]) -> None:
        self.margins = [root for name, root in roots if name in ("header", "footer")]
        self.roots = dict(roots)
        self.body = self.roots["document"]
        self.styles = Styles(*(self.roots.get(name, Element(name)) for name in ("styles", "numbering")))
        self.notes = {(n.tag, n.get("id")): n for name, root in roots if name.endswith("notes") for n in root}
        sections = [value(section, "type") for section in self.body.iter("sectPr")]
        self.section_breaks = iter(kind not in ("continuous", "nextColumn") for kind in sections[1:])
        self.page, self.is_page_empty, self.tables, self.note_count, self.hidden = 1, True, 0, 0, 0

    def read(self, name: str) -> Parsed:
        parts = self.blocks(self.body)
        pictures = sum(
            picture.tag in ("blip", "imagedata") for picture in _within(self.body, "blip", "imagedata")
        )
        if pictures and not any(part.text.strip() for part in parts):
            raise InputError(
                f"{name} holds pictures and no text: it seems to be a scan.",
                "Run text recognition (OCR) on it.",
            )
        pages, notices = self.paging(parts, pictures)
        margins = dict.fromkeys(part.text for root in self.margins for part in self.blocks(root))
        if not pages:
            parts = [replace(part, page=None, last_page=None) for part in parts]
        parts += [Part("margin", (text,)) for text in margins]
        tags = Counter(element.tag for element in self.body.iter())
        if tags["ins"] + tags["del"] + tags["moveTo"]:
            notices.append(
                Notice("warning", f"{name} has tracked changes. It was read as if all were accepted.")
            )
        unread = {"picture": pictures, "comment": tags["commentReference"], "hidden passage": self.hidden}
        unread["embedded file"] = tags["altChunk"] + tags["OLEObject"]
        if counts := [counted(count, noun) for noun, count in unread.items() if count]:
            notices.append(Notice("warning", f"Not reviewed in {name}: {', '.join(counts)}."))
        return Parsed(parts, pages, notices=notices)

    def paging(self, parts: list[Part], pictures: int) -> tuple[int | None, list[Notice]]:
        """The file has no pages, only a record of where they broke. That is trusted if it adds up."""
        recorded = self.roots["app"].findtext("Pages") if "app" in self.roots else None
        if self.page > 1 and recorded == str(self.page):
            return self.page, [
                Notice("info", "Pages are as Word laid them out when the file was last saved.")
            ]
        lines: dict[int | None, float] = defaultdict(float)
        for part in parts:
            longest = max(map(len, part.cells)) * len(part.cells)
            lines[part.page] += (
                math.ceil(longest / _SURE_LINE_LENGTH) + part.text.count("\n") + _PARAGRAPH_GAP
            )
        is_typed = self.body.find(".//lastRenderedPageBreak") is None and not pictures
        if is_typed and max(lines.values(), default=0) <= _SURE_LINES:
            text = (
                "Pages are counted from the page breaks typed in the file, as the text between them is short."
            )
            return self.page, [Notice("info", text)] if self.page > 1 else []
        text = "This file does not record where its pages break, so findings give the chapter and clause instead."
        return None, [Notice("warning", f"{text} For page numbers, save it as PDF.")]

    def blocks(self, holder: Element) -> list[Part]:
        found = (self.table(b) if b.tag == "tbl" else self.paragraph(b) for b in _within(holder, "p", "tbl"))
        return [part for parts in found for part in parts]

    def table(self, table: Element) -> list[Part]:
        rows: list[Part] = []
        for row in _within(table, "tr"):
            if row.find("trPr/del") is not None:
                continue
            start, cells, inner, ends = (
                (self.page, self.is_page_empty),
                list[str](),
                list[Part](),
                [self.page],
            )
            for cell in _within(row, "tc"):
                # Each cell of a row records the same page break.
                self.page, self.is_page_empty = start
                parts = [part for part in self.blocks(cell) if part.text.strip()]
                text = "\n".join(part.text for part in parts)
                if (
                    value(cell, "tcPr/vMerge") in ("1", "continue")
                    and rows
                    and len(rows[-1].cells) > len(cells)
                ):
                    text = rows[-1].cells[len(cells)]
                cells += [text, *[""] * (min(int(value(cell, "tcPr/gridSpan") or 1), 63) - 1)]
                inner += parts
                ends.append(self.page)
            self.page, self.is_page_empty = max(ends), False
            if inner:
                rows.append(Part("row", tuple(cells), inner[0].page, self.page))
        self.tables += 1
        return table_of(rows, self.tables) if rows else []

    def paragraph(self, paragraph: Element) -> list[Part]:
        if self.styles.setting(paragraph, "pageBreakBefore") in ("1", "true", "on"):
            self.turn_page(unless_empty=True)
        text, pages, after, is_bold = "", [], list[Part](), True
        for run in _within(paragraph, "r"):
            if is_on(run, "rPr/vanish"):
                self.hidden += run.find("t") is not None
                continue
            for piece in run:
                if piece.tag == "t" and (piece.text or "").strip():
                    pages.append(self.page)
                    self.is_page_empty, is_bold = False, is_bold and is_on(run, "rPr/b")
                text += self.piece(piece, after)
        is_deleted = not pages and paragraph.find("pPr/rPr/del") is not None
        marker, level = ("", 0) if is_deleted else self.styles.next_marker(paragraph)
        first, last = (pages[0], pages[-1]) if pages else (self.page, self.page)
        twips = next((i.get("left", i.get("start", "")) for i in paragraph.iterfind("pPr/ind")), "")
        indent = int(twips) / 20 if twips.isdecimal() and not marker else 0
        part = Part("paragraph", (text,), first, last, marker, level, indent)
        heading = self.styles.heading_level(paragraph)
        if heading is None and is_bold and is_title(text) and (not marker or marker[0].isdigit()):
            heading = _BOLD_LEVEL + level
        # Law firms style whole numbered clauses as headings.
        if heading is not None and pages and not text.rstrip().endswith((".", ":", ";")):
            part = Part("heading", (f"{marker} {text}",), first, last, level=heading)
        if paragraph.find("pPr/sectPr") is not None and next(self.section_breaks, False):
            self.turn_page()
        return after if self.styles.name(paragraph).startswith("toc ") else [part, *after]

    def piece(self, piece: Element, after: list[Part]) -> str:
        """The text of one piece of a run. Its notes and text boxes are added to `after`."""
        if piece.tag == "lastRenderedPageBreak" or (piece.tag == "br" and piece.get("type") == "page"):
            self.turn_page(unless_empty=piece.tag != "br")
        if (note := self.notes.pop((piece.tag.removesuffix("Reference"), piece.get("id")), None)) is not None:
            self.note_count += 1
            mark, page = str(self.note_count).translate(SUPERSCRIPT), self.page
            text = " ".join(part.text for part in self.blocks(note))
            self.page, place = page, page if note.tag == "footnote" else None
            after.append(Part("note", (f"{mark} {text}",), place, place))
            return mark
        for box in _within(piece, "txbxContent"):
            after += self.blocks(box)
        return (piece.text or "") if piece.tag == "t" else _CHARACTERS.get(piece.tag, "")

    def turn_page(self, unless_empty: bool = False) -> None:
        """Word records a break again at the top of a page that a typed break began."""
        self.page += not (unless_empty and self.is_page_empty)
        self.is_page_empty = True
