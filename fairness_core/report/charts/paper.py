"""Charts for print, as SVG.

matplotlib draws the shapes, through objects alone: no pyplot and no global setting, so threads do not meet.
Words are added as SVG text, which stays selectable, is never read as TeX, and takes the report's fonts.
"""

import io
import math
from dataclasses import dataclass, field, replace
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from fairness_core.blocks import Chart
from fairness_core.report import palette
from fairness_core.report.charts.fonts import FAMILIES, text_width
from fairness_core.report.charts.labels import GAP
from fairness_core.report.charts.layout import lay_out
from fairness_core.report.charts.marks import LINE_HEIGHT, ColourBar, Key, Plot
from fairness_core.report.charts.paper_marks import Box, draw_colour_bar, draw_key, draw_marks, rule
from fairness_core.report.printable import printable, wrapped

# Charts are laid out in the screen's pixels, and printed at this many points to the pixel.
POINTS_PER_PIXEL = 0.7
_SIZE = 11.5
_SOFT = "#4d5866"
_KEY_ROW = 18
_MOST_KEY_ROWS = 20


@dataclass
class _Words:
    lines: list[str] = field(default_factory=list)

    def add(
        self,
        x: float,
        y: float,
        text: str,
        side: tuple[int, int] = (0, 0),
        colour: str = _SOFT,
        turned: bool = False,
        halo: bool = False,
    ) -> None:
        """Sets `text` to one `side` of a point, measured from the top left. `turned` reads upwards."""
        rows = printable(text).split("\n")
        top = -(side[1] + 1) / 2 * len(rows) * LINE_HEIGHT
        anchor = ("end", "middle", "start")[side[0] + 1]
        self.lines.append(f'<g transform="translate({x:.1f} {y:.1f}) rotate({-90 * turned})">')
        if halo:
            width = text_width(text, _SIZE) + 4
            self.lines.append(
                f'<rect x="{(side[0] - 1) / 2 * width - 2 * side[0]:.1f}" y="{top}" width="{width:.1f}" '
                f'height="{len(rows) * LINE_HEIGHT}" rx="2" fill="white" opacity="0.8"/>'
            )
        for index, row in enumerate(rows):
            baseline = top + (index + 0.78) * LINE_HEIGHT
            self.lines.append(
                f'<text y="{baseline:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(row)}</text>'
            )
        self.lines.append("</g>")

    def over(self, drawing: str) -> str:
        style = f'font-family="{", ".join(FAMILIES)}" font-size="{_SIZE}"'
        shapes = drawing[drawing.index("<svg") : drawing.rindex("</svg>")]
        return f"{shapes}<g {style}>{''.join(self.lines)}</g></svg>"


def chart_svgs(chart: Chart, width: float, tallest: float) -> list[str]:
    """One picture, or several on one scale where the rows outgrow a page. Sizes are in points."""
    width, tallest = width / POINTS_PER_PIXEL, tallest / POINTS_PER_PIXEL
    plot = lay_out(chart, width, palette.INK)
    keys = _key_rows(plot.keys, width)
    room = tallest - _KEY_ROW * len(keys) - _depth_below(plot) - 16
    rows = len(plot.y.categories)
    if plot.height <= room or not rows:
        return [_svg(replace(plot, height=min(plot.height, room)), keys, width)]
    each = math.ceil(rows / math.ceil(rows / max(1, room * rows // plot.height)))
    pictures = []
    for first in range(0, rows, each):
        ticks = plot.y.ticks[first : first + each]
        y = replace(plot.y, low=first - 0.5, high=first + len(ticks) - 0.5, ticks=ticks)
        pictures.append(
            _svg(replace(plot, y=y, height=min(room, plot.height * len(ticks) / rows)), keys, width)
        )
    return pictures


def _key_rows(keys: list[Key], width: float) -> list[list[tuple[float, Key]]]:
    rows: list[list[tuple[float, Key]]] = []
    x = math.inf
    for key in keys:
        key = replace(key, text=key.text.replace("\n", " "))
        needed = text_width(key.text, _SIZE) + 44
        if x + needed > width + 16:
            rows.append([])
            x = 0
        rows[-1].append((x, key))
        x += needed
    return rows[: _MOST_KEY_ROWS + 1]


def _depth_below(plot: Plot) -> float:
    names = [text for _, text in plot.x.ticks] or [""]
    if plot.upright_ticks:
        depth = max(text_width(text, _SIZE) for text in names)
    else:
        depth = LINE_HEIGHT * max(text.count("\n") + 1 for text in names)
    return depth + 8 + (LINE_HEIGHT + 4) * len(wrapped(plot.x.axis.label, 90, 2).splitlines())


def _svg(plot: Plot, keys: list[list[tuple[float, Key]]], width: float) -> str:
    y_title = wrapped(plot.y.axis.label, max(24, int(plot.height / 5.8)), 2)
    left = max((text_width(text, _SIZE) for _, text in plot.y.ticks), default=0) + 10
    left += (LINE_HEIGHT + 4) * len(y_title.splitlines())
    right = 18 if plot.bar is None else 66 + max((text_width(t, _SIZE) for _, t in plot.bar.ticks), default=0)
    top = _KEY_ROW * len(keys) + 8
    frame = Box(left, top, width - left - right, plot.height)
    height = top + plot.height + _depth_below(plot)

    # At 72 dots to the inch, matplotlib's points, the SVG's units and the layout's pixels are all one.
    figure = Figure(figsize=(width / 72, height / 72), dpi=72, frameon=False)
    sheet = Axes(figure, (0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    figure.add_axes(sheet).set_axis_off()
    words = _Words()
    _draw_rulers(sheet, words, plot, frame)
    words.add(0, top + plot.height / 2, y_title, (0, -1), palette.INK, turned=True)
    words.add(left + frame.width / 2, height, wrapped(plot.x.axis.label, 90, 2), (0, 1), palette.INK)
    for x, y, text in draw_marks(sheet, plot, frame):
        words.add(x, y, text, colour=palette.INK, halo=True)
    for label in plot.labels:
        if plot.y.low <= label.y <= plot.y.high:
            x, y = frame.locate(plot, label.x, label.y)
            x, y = x + label.side[0] * GAP, y - label.side[1] * (GAP - 3)
            words.add(x, y, label.text, label.side, palette.INK, halo=any(label.side))
    _draw_legend(sheet, words, keys, len(plot.keys))
    if plot.bar:
        _draw_bar(sheet, words, plot.bar, Box(left + frame.width + 14, top, 10, min(plot.height, 330)), width)
    drawing = io.StringIO()
    FigureCanvasSVG(figure).print_svg(drawing, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return words.over(drawing.getvalue())


def _draw_rulers(sheet: Axes, words: _Words, plot: Plot, frame: Box) -> None:
    bottom = frame.top + frame.height
    across = [frame.locate(plot, place, 0)[0] for place, _ in plot.x.ticks]
    down = [frame.locate(plot, 0, place)[1] for place, _ in plot.y.ticks]
    for x, (_, text) in zip(across, plot.x.ticks, strict=True):
        words.add(x, bottom + 5, text, (-1, 0) if plot.upright_ticks else (0, -1), turned=plot.upright_ticks)
    for y, (_, text) in zip(down, plot.y.ticks, strict=True):
        words.add(frame.left - 7, y, text, (-1, 0), palette.INK if plot.y.categories else _SOFT)
    if plot.has_surface:
        return
    if not plot.x.categories:
        rule(sheet, np.repeat(across, 3), np.tile([frame.top, bottom, np.nan], len(across)))
    if not plot.y.categories:
        rule(sheet, np.tile([frame.left, frame.left + frame.width, np.nan], len(down)), np.repeat(down, 3))


def _draw_legend(sheet: Axes, words: _Words, rows: list[list[tuple[float, Key]]], count: int) -> None:
    for index, row in enumerate(rows[:_MOST_KEY_ROWS]):
        y = (index + 0.5) * _KEY_ROW
        for x, key in row:
            draw_key(sheet, key.mark, x, y)
            words.add(x + 27, y, key.text, (1, 0), palette.INK)
    if left_out := count - sum(map(len, rows[:_MOST_KEY_ROWS])):
        words.add(27, (_MOST_KEY_ROWS + 0.5) * _KEY_ROW, f"and {left_out:,} more", (1, 0))


def _draw_bar(sheet: Axes, words: _Words, bar: ColourBar, box: Box, width: float) -> None:
    draw_colour_bar(sheet, bar, box)
    for value, text in bar.ticks:
        share = (value - bar.low) / (bar.high - bar.low)
        words.add(box.left + box.width + 5, box.top + (1 - share) * box.height, text, (1, 0))
    title = wrapped(bar.label, max(24, int(box.height / 5.8)), 2)
    words.add(width - 18, box.top + box.height / 2, title, colour=palette.INK, turned=True)
