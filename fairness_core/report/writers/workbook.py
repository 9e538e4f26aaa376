"""The report as an Excel workbook: a sheet for each section, one of plotted points, and one for each table.

Figures are stored as numbers at full precision. Text is only ever written as text, so nothing can run.
"""

import io
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from fairness_core.blocks import (
    Block,
    Bullets,
    Cell,
    Chart,
    Details,
    Document,
    KeyFigures,
    Notice,
    Number,
    SignOff,
    Status,
    Table,
    Text,
    Verdict,
    formatted,
)
from fairness_core.errors import InputError
from fairness_core.report import palette
from fairness_core.report.printable import length, one_line, printable
from fairness_core.report.writers.cells import (
    numeric_columns,
    sign_off_table,
    signed,
)
from fairness_core.report.writers.chart_tables import plotted_tables, rows_table
from fairness_core.report.writers.pictures import chart_pngs, height_in_points

_FORMATS = {
    "count": "#,##0",
    "percent": "0.0%",
    "points": '+0.0" pts";-0.0" pts";0.0" pts"',
    "ratio": "#,##0.00",
    "number": "#,##0.000",
    "change": "+#,##0.000;-#,##0.000;0.000",
    "p": '[<0.001]"<0.001";0.000',
}
_HEADER = {"bold": True, "bg_color": "#eef2f6", "bottom": 1, "text_wrap": True, "valign": "bottom"}
_SOFT = {"font_color": "#5a6573"}
_HEADING = {"bold": True, "font_size": 13, "font_color": palette.ACCENT}
_ROLES: dict[str, dict[str, Any]] = {
    "finding": {"bold": True},
    "body": {},
    "comment": {"italic": True},
    "caption": _SOFT,
    "heading": _HEADING,
    "code": {"font_name": "Consolas"},
}
_PROSE_COLUMNS, _FIRST_WIDTH, _WIDTH = 7, 36, 17
_MOST_ROWS = 1_048_576
_ROW_POINTS = 15
_PLOTTED = "Chart figures"


def xlsx_bytes(document: Document, tables: Mapping[str, pd.DataFrame]) -> bytes:
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "remove_timezone": True}) as book:
        book.set_properties({"title": one_line(document.title)})
        plotted: list[Block] = []
        for index, section in enumerate(document.sections):
            sheet = _Sheet(book, section.title)
            sheet.title(section.title if index else document.title)
            sheet.prose("" if index else document.subtitle, **_SOFT)
            sheet.blocks(section.blocks)
            plotted += [Text(section.title, "heading"), *sheet.plotted] if sheet.plotted else []
        if plotted:
            sheet = _Sheet(book, _PLOTTED)
            sheet.title(_PLOTTED)
            sheet.blocks(plotted)
        for name, frame in tables.items():
            _Sheet(book, name).frame(frame)
    return output.getvalue()


def _flush_left(column: int) -> dict[str, Any]:
    """Indented, so that text does not touch the figure before it."""
    return {"align": "left", "indent": int(column > 0)}


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, title: str) -> None:
        self.book, self.row = book, 0
        self.styles: dict[tuple, Any] = {}
        # Too long to stand under their pictures.
        self.plotted: list[Table] = []
        name = stem = re.sub(r"[\[\]:*?/\\']", " ", one_line(title))[:31].strip() or "Sheet"
        taken = {"history", *(sheet.name.lower() for sheet in book.worksheets())}
        for repeat in range(1, len(taken) + 1):
            if name.lower() in taken:
                name = f"{stem[:22]} data" + (f" {repeat}" if repeat > 1 else "")
        self.cells = book.add_worksheet(name)
        self.cells.set_column(0, 0, _FIRST_WIDTH)
        self.cells.set_column(1, 120, _WIDTH)

    def title(self, text: str) -> None:
        self.cells.hide_gridlines(2)
        self.cells.set_landscape()
        self.cells.fit_to_pages(1, 0)
        self.prose(text, **_HEADING | {"font_size": 16})

    def style(self, **looks: Any) -> Any:
        key = tuple(looks.items())
        if key not in self.styles:
            self.styles[key] = self.book.add_format({"valign": "top"} | looks)
        return self.styles[key]

    def text(self, column: int, text: str, **looks: Any) -> None:
        text = printable(text)
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy this into the file as XML.
            self.cells.write_rich_string(self.row, column, text[0], text[1], text[2:], self.style(**looks))
        elif text or looks:
            self.cells.write_string(self.row, column, text, self.style(**looks))

    def number(self, column: int, value: float | None, style: Any, **looks: Any) -> None:
        if value is None or not math.isfinite(value):
            self.text(column, formatted(value, style), align="right", **looks)
        else:
            shown = self.style(num_format=_FORMATS[style], **looks)
            self.cells.write_number(self.row, column, value * (100 if style == "points" else 1), shown)

    def prose(self, text: str, **looks: Any) -> None:
        """Excel does not fit a merged row to its text, so the height is set here."""
        size = looks.get("font_size", 11)
        letters = (_FIRST_WIDTH + _WIDTH * (_PROSE_COLUMNS - 1)) * 11 / size
        for line in text.splitlines():
            self.cells.merge_range(self.row, 0, self.row, _PROSE_COLUMNS - 1, "", self.style())
            self.text(0, line, text_wrap=True, **looks)
            self.cells.set_row(self.row, min(409, 1.4 * size * max(1, math.ceil(length(line) / letters))))
            self.row += 1

    def blocks(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            self.row += 1
            match block:
                case Text():
                    self.prose(block.text, **_ROLES[block.role])
                case Bullets():
                    self.prose("\n".join(f"• {item}" for item in block.items))
                case Verdict():
                    colour = palette.TONES[block.status.tone]
                    self.prose(signed(block.status), **_HEADING | {"font_color": colour})
                    self.prose(block.text)
                case Notice():
                    self.prose(f"{palette.LEVELS[block.level][0]}. {block.text}")
                case KeyFigures():
                    rows = [[figure.label, figure.value, figure.note] for figure in block.figures]
                    self.table(Table("", ["Figure", "Value", "Note"], rows))
                case Table():
                    self.table(block)
                case SignOff():
                    self.table(sign_off_table(block))
                case Chart():
                    self.chart(block)
                case Details():
                    self.prose(block.title, **_HEADING)
                    self.blocks(block.blocks)

    def chart(self, chart: Chart) -> None:
        self.prose(chart.title, bold=True)
        for png in chart_pngs(chart):
            picture = {"image_data": io.BytesIO(png), "description": one_line(chart.title)}
            self.cells.insert_image(self.row, 0, "chart.png", picture)
            self.row += math.ceil(height_in_points(png) / _ROW_POINTS)
        plotted = plotted_tables(chart)
        self.plotted += plotted
        pointer = f" Its figures are on the sheet “{_PLOTTED}”." if plotted else ""
        self.prose(f"{chart.caption}{pointer}".strip(), **_SOFT)
        if table := rows_table(chart):
            self.table(table)

    def table(self, table: Table) -> None:
        """A column with intervals is followed by two more, for their ends."""
        self.prose(table.title, bold=True)
        starts, column = [], 0
        for index, (name, numeric) in enumerate(zip(table.columns, numeric_columns(table), strict=True)):
            starts.append(column)
            ranged = any(getattr(row[index], "interval", "") for row in table.rows)
            for heading in [name, "Interval from", "Interval to"] if ranged else [name]:
                self.text(
                    column, heading, **_HEADER, **({"align": "right"} if numeric else _flush_left(column))
                )
                column += 1
        self.fit(zip(starts, table.columns, strict=True))
        for row in table.rows:
            self.row += 1
            for start, cell in zip(starts, row, strict=True):
                self.cell(start, cell, wrap=start != starts[-1])
            self.fit(zip(starts[:-1], row, strict=False))
        self.row += 1
        self.prose(table.caption, **_SOFT)

    def fit(self, cells: Iterable[tuple[int, Cell]]) -> None:
        """LibreOffice leaves wrapped text overlapping the next row unless the height is set."""
        texts = ((column, signed(cell)) for column, cell in cells if not isinstance(cell, Number))
        lines = [len(textwrap.wrap(text, (_WIDTH if column else _FIRST_WIDTH) - 2)) for column, text in texts]
        self.cells.set_row(self.row, min(409, _ROW_POINTS * max([1, *lines])))

    def cell(self, column: int, cell: Cell, wrap: bool) -> None:
        if not isinstance(cell, Number):
            colour = palette.TONES[cell.tone] if isinstance(cell, Status) else palette.INK
            self.text(column, signed(cell), font_color=colour, text_wrap=wrap, **_flush_left(column))
            return
        self.number(column, cell.value, cell.style)
        if cell.interval:
            high = math.inf if cell.high is None or math.isnan(cell.high) else cell.high
            self.number(column + 1, cell.low, cell.style, **_SOFT)
            self.number(column + 2, high, cell.style, **_SOFT)

    def frame(self, frame: pd.DataFrame) -> None:
        if len(frame) >= _MOST_ROWS:
            raise InputError(
                f"A table of {len(frame):,} rows does not fit an Excel sheet.",
                "Save it as .csv or .json.",
                "output",
            )
        for column, name in enumerate(frame.columns):
            self.text(column, str(name), **_HEADER)
        for self.row, values in enumerate(frame.itertuples(index=False, name=None), 1):
            for column, value in enumerate(values):
                self.value(column, value)
        self.cells.freeze_panes(1, 0)
        self.cells.autofilter(0, 0, len(frame), max(0, frame.shape[1] - 1))

    def value(self, column: int, value: Any) -> None:
        if pd.isna(value) is True:
            return
        if isinstance(value, bool | np.bool_):
            self.cells.write_boolean(self.row, column, bool(value))
        elif isinstance(value, Real) and math.isinf(value):
            self.number(column, float(value), "number")
        elif isinstance(value, Real):
            self.cells.write_number(self.row, column, value)
        elif isinstance(value, date):
            self.cells.write_datetime(self.row, column, value, self.style(num_format="yyyy-mm-dd"))
        else:
            self.text(column, str(value))
