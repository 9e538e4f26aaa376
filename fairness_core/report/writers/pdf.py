"""The PDF. All text reaches typst as JSON data, so none of it can be read as code."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import typst

from fairness_core.blocks import (
    Block,
    Bullets,
    Chart,
    Details,
    Document,
    KeyFigures,
    Notice,
    SignOff,
    Table,
    Text,
    Verdict,
)
from fairness_core.report import palette
from fairness_core.report.charts.fonts import FAMILIES, text_width, typst_fonts
from fairness_core.report.charts.paper import chart_svgs
from fairness_core.report.printable import one_line, wrapped
from fairness_core.report.writers import pdf_tables
from fairness_core.report.writers.appendix import APPENDIX, with_appendix
from fairness_core.report.writers.cells import SIGN_OFF_COLUMNS
from fairness_core.report.writers.markup import TEMPLATES
from fairness_core.report.writers.pdf_tables import breakable, cell_data, table_parts

Json = dict[str, Any]

# In points.
_PAPERS = {"a4": (595.28, 841.89), "letter": (612.0, 792.0)}
_MARGIN_X, _MARGIN_Y = 54.0, 62.0
# Enough for a heading, a verdict, and the title and caption of a chart.
_ROOM_FOR_CAPTIONS = 230.0


def pdf_bytes(document: Document, paper: str) -> bytes:
    page_width, page_height = _PAPERS[paper]
    page = _Page(page_width - 2 * _MARGIN_X, page_height - 2 * _MARGIN_Y)
    data = {
        "title": page.text(document.title, 32),
        "logo": list(document.logo) if document.logo else None,
        "cover": document.cover,
        "name": one_line(document.title),
        "footer": wrapped(" · ".join(filter(None, (document.title, document.subtitle))), 110, 1),
        "subtitle": page.text(document.subtitle, 16),
        "page": {"width": page_width, "height": page_height, "x": _MARGIN_X, "y": _MARGIN_Y},
        "fonts": FAMILIES,
        "ink": palette.INK,
        "accent": palette.ACCENT,
        "tones": palette.TONES,
        "signs": palette.TONE_SIGNS,
        "table": {
            "size": pdf_tables.SIZE,
            "interval": pdf_tables.INTERVAL_SIZE,
            "padding": pdf_tables.PADDING,
        },
        "sections": [
            {
                "title": page.text(section.title, 18),
                "blocks": _kept_together(list(page.blocks(section.blocks))),
                "listed": section.key == APPENDIX,
            }
            for section in with_appendix(document)
        ],
    }
    compiler = typst.Compiler(
        TEMPLATES / "report.typ", font_paths=typst_fonts(), sys_inputs={"report": json.dumps(data)}
    )
    return compiler.compile(format="pdf")  # type: ignore[return-value]


def _kept_together(items: list[Json]) -> list[Json]:
    """The sentences that introduce a chart stay on its page, and a note stays with what it follows."""
    for index, item in enumerate(items):
        following = [other["kind"] for other in items[index + 1 : index + 3]]
        leads = following[:1] == ["chart"] or following in (["body", "chart"], ["caption", "chart"])
        leads |= item["kind"] == "body" and following[:1] == ["table"]
        noted = following[:1] == ["caption"] and item["kind"] in ("chart", "sign-off")
        introduces = leads and item["kind"] in ("verdict", "body", "caption")
        item["sticky"] = noted or introduces or (item["kind"] == "finding" and bool(following))
    return items


class _Page:
    """Turns blocks into the template's data, fitted to a text area of this size."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height

    def text(self, text: str, size: float = 12) -> str:
        return breakable(text, self.width - 30, size)

    def blocks(self, blocks: Sequence[Block], level: int = 2) -> Iterator[Json]:
        inner = level
        for block in blocks:
            match block:
                case Text(role="heading"):
                    yield {"kind": "heading", "text": self.text(block.text, 14), "level": level}
                    inner = level + 1
                case Text(role="code"):
                    # A fixed pitch is wider than the text face that words are measured in.
                    yield {"kind": "code", "text": self.text(block.text, 11)}
                case Text():
                    yield {"kind": block.role, "text": self.text(block.text)}
                case Bullets():
                    yield {"kind": "bullets", "items": [self.text(item) for item in block.items]}
                case Verdict():
                    status = cell_data(block.status, self.width - 60, 15)
                    yield {"kind": "verdict", "status": status, "text": self.text(block.text)}
                case Notice():
                    word, tone = palette.LEVELS[block.level]
                    yield {"kind": "notice", "word": word, "tone": tone, "text": self.text(block.text)}
                case KeyFigures() if block.figures:
                    yield self._figures(block)
                case Table():
                    yield self._titled("table", block, table_parts(block, self.width))
                case Chart():
                    yield self._titled(
                        "chart", block, chart_svgs(block, self.width, self.height - _ROOM_FOR_CAPTIONS)
                    )
                case SignOff():
                    roles = [self.text(role) for role in block.roles]
                    yield {"kind": "sign-off", "roles": roles, "columns": SIGN_OFF_COLUMNS}
                case Details() if all(isinstance(part, Text | Bullets) for part in block.blocks):
                    aside = list(self.blocks(block.blocks, inner + 1))
                    yield {"kind": "aside", "text": self.text(block.title), "level": inner, "blocks": aside}
                case Details():
                    yield {"kind": "heading", "text": self.text(block.title, 14), "level": inner}
                    yield from self.blocks(block.blocks, inner + 1)

    def _titled(self, kind: str, block: Table | Chart, parts: list) -> Json:
        return {
            "kind": kind,
            "title": self.text(block.title),
            "caption": self.text(block.caption),
            "parts": parts,
        }

    def _figures(self, block: KeyFigures) -> Json:
        count = len(block.figures)
        across = count if count <= 4 else 3 if count in (5, 6, 9) else 4
        room = self.width / across - 26
        figures = []
        for figure in block.figures:
            shown = getattr(figure.value, "text", str(figure.value))
            size = 17 if text_width(shown, 17) + 20 <= room else 11
            figures.append(
                {
                    "label": breakable(figure.label, room, 8.5),
                    "value": cell_data(figure.value, room - 15, size * 1.05),
                    "size": size,
                    "note": breakable(figure.note, room, 8),
                }
            )
        return {"kind": "figures", "across": across, "figures": figures}
