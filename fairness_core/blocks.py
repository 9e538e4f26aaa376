"""What a page or report shows, as plain data. Every medium draws these and computes nothing.

All strings are plain text, never markup: any of them may hold a user's column or group name.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Tone = Literal["good", "warning", "bad", "neutral"]
Level = Literal["info", "warning", "error"]

# `points` is a difference of two shares, in percentage points. `change` is any other signed difference.
Style = Literal["count", "percent", "points", "ratio", "number", "change", "p"]


def formatted(value: float | None, style: Style) -> str:
    """The one spelling of a number, shared by every medium."""
    if value is None or math.isnan(value):
        return "n/a"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    digits = 0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 2 if abs(value) >= 10 else 3
    if 0 < abs(value) < 0.01:
        digits = 4
    text = {
        "count": f"{value:z,.0f}",
        "percent": f"{value:z.1%}",
        "points": f"{value * 100:+z.1f}",
        "ratio": f"{value:z,.{0 if abs(value) >= 100 else 2}f}",
        "number": f"{value:z,.{digits}f}",
        "change": f"{value:+z,.{digits}f}",
        "p": "<0.001" if value < 0.001 else f"{value:.3f}",
    }[style]
    return text.replace("-", "−")


@dataclass(frozen=True)
class Number:
    """A figure and, optionally, its interval. NaN or None is "not estimable"."""

    value: float | None
    style: Style = "number"
    low: float | None = None
    high: float | None = None

    @property
    def text(self) -> str:
        shown = formatted(self.value, self.style)
        # JSON stores an unbounded ratio as null, and only such a ratio has a lower end but no value.
        if shown == "n/a" and self.style == "ratio" and (self.low or 0) > 0:
            return "∞"
        return f"{shown} pts" if self.style == "points" and shown != "n/a" else shown

    @property
    def interval(self) -> str:
        """`1.2 to 3.4`, or nothing. A missing upper end is unbounded."""
        if self.low is None or math.isnan(self.low):
            return ""
        high = math.inf if self.high is None or math.isnan(self.high) else self.high
        return f"{formatted(self.low, self.style)} to {formatted(high, self.style)}"

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text


@dataclass(frozen=True)
class Status:
    """A short judgement. Media add a symbol to its colour, which is never the only signal."""

    text: str
    tone: Tone

    def __str__(self) -> str:
        return self.text


Cell = str | Number | Status


@dataclass(frozen=True)
class Text:
    """A `comment` is the analyst's own writing, set apart from the product's. It keeps its line breaks."""

    text: str
    role: Literal["finding", "body", "caption", "heading", "code", "comment"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Verdict:
    """A banner: the judgement, then the sentence behind it."""

    status: Status
    text: str


@dataclass(frozen=True)
class Notice:
    level: Level
    text: str


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: Cell
    note: str = ""


@dataclass(frozen=True)
class KeyFigures:
    figures: Sequence[KeyFigure]


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""


Values = Sequence[float] | np.ndarray
# Text on an axis makes it categorical; categories run left to right, or top to bottom, as first seen.
Positions = Values | Sequence[str]
# A whole number is a place in the palette (a group keeps its place everywhere); a name is a role.
Colour = int | Tone | Literal["ink", "muted"]


@dataclass(frozen=True)
class Axis:
    label: str = ""
    style: Style = "number"
    limits: tuple[float, float] | None = None
    log: bool = False
    ticks: Sequence[tuple[float, str]] = ()


@dataclass(frozen=True)
class Points:
    """Dots with optional intervals. `shade` (0 to 1) colours each dot from low to high, as in a beeswarm."""

    x: Positions
    y: Positions
    name: str = ""
    colour: Colour | Sequence[Colour] = 0
    x_interval: tuple[Values, Values] | None = None
    y_interval: tuple[Values, Values] | None = None
    labels: Sequence[str] = ()
    symbol: Literal["circle", "open", "square", "diamond", "triangle", "star", "cross"] = "circle"
    small: bool = False
    shade: Values | None = None
    shade_label: str = ""


@dataclass(frozen=True)
class Line:
    x: Positions
    y: Values
    name: str = ""
    colour: Colour = 0
    interval: tuple[Values, Values] | None = None
    dashed: bool = False
    markers: bool = False


@dataclass(frozen=True)
class Bars:
    """Horizontal bars. Several layers sit side by side; `starts` makes a waterfall."""

    categories: Sequence[str]
    values: Values
    name: str = ""
    colour: Colour | Sequence[Colour] = 0
    starts: Values | None = None
    interval: tuple[Values, Values] | None = None
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Grid:
    """`z[row][column]` lies at `y[row]`, `x[column]`: cells, filled contours, or labelled contour lines."""

    x: Positions
    y: Positions
    z: Sequence[Values] | np.ndarray
    name: str
    style: Style = "number"
    look: Literal["cells", "filled", "lines"] = "cells"
    levels: Values = ()
    centre: float | None = None
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Band:
    """A shaded stretch of one axis, such as the tolerance. With `low == high` it is a rule."""

    axis: Literal["x", "y"]
    low: float
    high: float
    name: str = ""


Layer = Points | Line | Bars | Grid | Band


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    caption: str = ""


@dataclass(frozen=True)
class Details:
    """Secondary material: folded on screen, printed in place or in the appendix."""

    title: str
    blocks: Sequence["Block"]
    appendix: bool = False


@dataclass(frozen=True)
class SignOff:
    """Room for each role's name, signature and date."""

    roles: Sequence[str]


Block = Text | Bullets | Verdict | Notice | KeyFigures | Table | Chart | Details | SignOff


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """With a `cover`, the first section stands alone on page one and contents follow. `logo` is a PNG."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    logo: bytes | None = None
    cover: bool = True
