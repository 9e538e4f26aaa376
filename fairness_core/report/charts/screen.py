"""Charts for a browser, as plain Plotly dictionaries, which are far quicker to build than its classes."""

import html
import math
from typing import Any

import numpy as np

from fairness_core.blocks import Chart
from fairness_core.report import palette
from fairness_core.report.charts.labels import GAP
from fairness_core.report.charts.layout import lay_out
from fairness_core.report.charts.marks import (
    FONT_SIZE,
    LETTER_WIDTH,
    LINE_HEIGHT,
    Area,
    Boxes,
    ColourBar,
    Dots,
    Key,
    Label,
    Mark,
    Plot,
    Stroke,
    Surface,
)
from fairness_core.report.charts.scales import Scale
from fairness_core.report.printable import length, printable, wrapped

Json = dict[str, Any]

WIDTH = 820
CONFIG = {"displayModeBar": False, "responsive": True, "typesetMath": False}
_FONTS = '"Source Sans", Lato, system-ui, sans-serif'
_TALLEST_LEGEND = 200
_TALLER_THAN_A_SCREEN = 600
_CLEAR = "rgba(0,0,0,0)"
_RULE = "rgba(128,138,153,0.22)"
_SYMBOLS = {
    "open": "circle-open",
    "triangle": "triangle-up",
    "down": "triangle-down",
    "left": "triangle-left",
    "right": "triangle-right",
}
_HOVER_FORMATS = {"count": ",.0f", "percent": ".1%", "points": "+.1%", "ratio": ".2f"}


def plotly_figure(chart: Chart) -> Json:
    plot = lay_out(chart, WIDTH, palette.SCREEN_INK)
    traces = [
        trace | {"showlegend": False, "legendgroup": _inert(mark.name)}
        for mark in plot.marks
        for trace in _traces(mark)
    ]
    traces += [_key(key) for key in plot.keys]
    traces += [_colour_bar(plot.bar, plot.height)] if plot.bar else []
    names = [text for _, text in plot.x.ticks] or [""]
    below = max(
        length(text) * LETTER_WIDTH if plot.upright_ticks else LINE_HEIGHT * (text.count("\n") + 1)
        for text in names
    )
    below += 44 if chart.x.label else 16
    above = 12 + _legend_height(plot)
    layout: Json = {
        "height": round(plot.height + above + below),
        "margin": {"l": 8, "r": 24, "t": above, "b": below, "pad": 4},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "font": {"size": FONT_SIZE + 1, "color": palette.SCREEN_INK, "family": _FONTS},
        "xaxis": _axis(plot.x, plot, 100) | {"tickangle": -90 if plot.upright_ticks else 0},
        "yaxis": _axis(plot.y, plot, int(plot.height / LETTER_WIDTH), downwards=bool(plot.y.categories)),
        "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
        | {"xref": "container", "tracegroupgap": 0, "maxheight": _TALLEST_LEGEND, "bgcolor": _CLEAR},
        "showlegend": bool(plot.keys),
        "annotations": [_annotation(label, plot) for label in plot.labels],
        "barmode": "overlay",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": palette.INK, "bordercolor": palette.MUTED, "font": {"color": "white"}},
    }
    if plot.height > _TALLER_THAN_A_SCREEN and not plot.x.categories:
        again = {"overlaying": "x", "matches": "x", "side": "top", "showgrid": False, "title": {"text": ""}}
        layout["xaxis2"] = layout["xaxis"] | again
        layout["margin"]["t"] += LINE_HEIGHT + 6
        # Plotly leaves out an axis that no trace uses.
        traces.append({"type": "scatter", "x": [None], "y": [None], "xaxis": "x2", "showlegend": False})
    return {"data": traces, "layout": layout}


def _inert(text: str) -> str:
    """Plotly reads tags, entities, `%{fields}` and TeX in any text."""
    escaped = html.escape(printable(text), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "%&#123;").replace("\n", "<br>")


def _numbers(values: np.ndarray) -> list:
    """Rounded far below a pixel, to cut what is sent. JSON has no NaN."""
    finite = np.isfinite(values)
    span = float(np.ptp(values[finite]) or np.abs(values[finite]).max()) if finite.any() else 0
    rounded = values.round(4 - math.floor(math.log10(span or 1))).astype(object)
    rounded[~finite] = None
    return rounded.tolist()


def _legend_height(plot: Plot) -> float:
    if not plot.keys:
        return 0
    widths = [length(key.text) * LETTER_WIDTH + 50 for key in plot.keys]
    rows = 1 if sum(widths) < WIDTH else math.ceil(len(widths) / max(1, WIDTH // max(widths)))
    return min(8 + 21 * rows, _TALLEST_LEGEND)


def _axis(scale: Scale, plot: Plot, title_letters: int, downwards: bool = False) -> Json:
    return {
        "type": "linear",
        "range": [scale.high, scale.low] if downwards else [scale.low, scale.high],
        "tickvals": [place for place, _ in scale.ticks],
        "ticktext": [_inert(text) for _, text in scale.ticks],
        "title": {
            "text": _inert(wrapped(scale.axis.label, max(title_letters, 24), 2)),
            "standoff": 10,
            "font": {"size": FONT_SIZE + 1},
        },
        "showgrid": not scale.categories and not plot.has_surface,
        "gridcolor": _RULE,
        "zeroline": False,
        "ticks": "",
        "automargin": True,
        "fixedrange": bool(scale.categories),
    }


def _traces(mark: Mark) -> list[Json]:
    match mark:
        case Surface():
            return _surface(mark)
        case Boxes():
            ends = {"base": _numbers(mark.start), "x": _numbers(mark.end - mark.start), "y": _numbers(mark.y)}
            return [_look(mark) | ends | _hover(mark)]
    return [_look(mark) | {"x": _numbers(mark.x), "y": _numbers(mark.y)} | _hover(mark)]


def _hover(mark: Mark) -> Json:
    if isinstance(mark, Area | Surface) or not mark.hover:
        return {"hoverinfo": "skip"}
    return {"hoverinfo": "text", "hovertext": [_inert(text) for text in mark.hover]}


def _look(mark: Mark) -> Json:
    match mark:
        case Dots():
            marker = _marker(mark.shape, mark.size, mark.colour) | {"opacity": mark.opacity}
            if mark.outlined and mark.shape != "open":
                marker["line"] = {"color": "white", "width": 1.5}
            if mark.shade is not None:
                marker |= {"color": mark.shade.round(2).tolist(), "cmin": 0, "cmax": 1}
                marker["colorscale"] = _colour_scale(palette.SHADES)
            return {"type": "scatter", "mode": "markers", "marker": marker, "cliponaxis": False}
        case Stroke():
            line = {"color": mark.colour, "width": mark.width, "dash": "5px,4px" if mark.dashed else "solid"}
            if not mark.shape:
                return {"type": "scatter", "mode": "lines", "line": line}
            marker = _marker(mark.shape, 7, mark.colour) | {"maxdisplayed": 0 if mark.every == 1 else 7}
            return {"type": "scatter", "mode": "lines+markers", "line": line, "marker": marker}
        case Area():
            return {"type": "scatter", "mode": "none", "fill": "toself", "fillcolor": f"{mark.colour}30"}
        case Boxes():
            pattern = {"shape": mark.hatch, "fillmode": "overlay", "fgcolor": "white", "solidity": 0.2}
            # A pattern cannot be laid over a list of colours.
            colour = mark.colours[0] if len(set(mark.colours)) == 1 else list(mark.colours)
            marker = {"color": colour, "pattern": pattern, "line": {"width": 0}}
            return {"type": "bar", "orientation": "h", "width": mark.thickness, "marker": marker}
        case Surface():
            return {
                "type": "scatter",
                "mode": "lines",
                "line": {"color": palette.CONTOUR, "width": mark.width},
            }


def _marker(shape: str, size: float, colour: str) -> Json:
    outline = {"width": 1.8 if shape == "open" else 0}
    size *= 1 if shape in ("circle", "square", "open") else 1.25 if shape == "star" else 1.12
    return {"symbol": _SYMBOLS.get(shape, shape), "size": size, "color": colour, "line": outline}


def _key(key: Key) -> Json:
    name = {"name": _inert(key.text), "legendgroup": _inert(key.mark.name), "showlegend": True}
    return _look(key.mark) | name | {"x": [None], "y": [None], "hoverinfo": "skip"}


def _surface(mark: Surface) -> list[Json]:
    grid = {"x": _numbers(mark.x), "y": _numbers(mark.y), "z": _numbers(mark.z), "showscale": False}
    spelling = _HOVER_FORMATS.get(mark.grid.style, ",.3f")
    if mark.grid.look == "lines":
        font = {"size": FONT_SIZE + 1, "color": palette.INK, "weight": 600}
        lines = {"coloring": "none", "showlabels": True, "labelfont": font}
        grid |= {"type": "contour", "autocontour": False, "hoverinfo": "skip", "line": _look(mark)["line"]}
        factor, spelling = (100, "+.3~f") if mark.grid.style == "points" else (1, spelling)
        grid["z"] = _numbers(mark.z * factor)
        spelling = "d" if [level for level, _ in mark.levels] == [0] else spelling
        return [
            grid | {"contours": lines | run | {"labelformat": spelling}}
            for run in _even_runs([level * factor for level, _ in mark.levels])
        ]
    grid |= {
        "colorscale": _colour_scale(mark.bar.colours),
        "zmin": mark.bar.low,
        "zmax": mark.bar.high,
        "hoverongaps": False,
        "hovertemplate": f"{_inert(mark.grid.name)}: %{{z:{spelling}}}<extra></extra>",
    }
    if mark.grid.look == "cells":
        return [grid | {"type": "heatmap", "xgap": 2, "ygap": 2}]
    levels = [level for level, _ in mark.levels]
    bands = {
        "start": levels[0],
        "end": levels[-1],
        "size": (levels[-1] - levels[0]) / max(len(levels) - 1, 1),
    }
    return [grid | {"type": "contour", "autocontour": False, "contours": bands | {"showlines": False}}]


def _even_runs(levels: list[float]) -> list[Json]:
    """Plotly draws only evenly spaced contours, so uneven levels take several traces."""
    runs: list[list[float]] = []
    for level in levels:
        if runs and (len(runs[-1]) < 2 or math.isclose(level - runs[-1][-1], runs[-1][1] - runs[-1][0])):
            runs[-1].append(level)
        else:
            runs.append([level])
    return [
        {"start": run[0], "end": run[-1], "size": run[1] - run[0] if len(run) > 1 else abs(run[0]) or 1}
        for run in runs
    ]


def _colour_scale(colours: Any) -> list[list]:
    return [[index / (len(colours) - 1), colour] for index, colour in enumerate(colours)]


def _colour_bar(bar: ColourBar, height: float) -> Json:
    ruler = {
        "title": {
            "text": _inert(wrapped(bar.label, max(12, int(height / LETTER_WIDTH)), 3)),
            "side": "right",
            "font": {"size": FONT_SIZE + 1},
        },
        "tickvals": [value for value, _ in bar.ticks],
        "ticktext": [text for _, text in bar.ticks],
        "thickness": 12,
        "outlinewidth": 0,
        "len": min(1, 330 / height),
        "y": 1,
        "yanchor": "top",
    }
    marker = {"color": [bar.low], "cmin": bar.low, "cmax": bar.high, "showscale": True, "colorbar": ruler}
    marker["colorscale"] = _colour_scale(bar.colours)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [None],
        "y": [None],
        "marker": marker,
        "showlegend": False,
    }


def _annotation(label: Label, plot: Plot) -> Json:
    across, up = label.side
    annotation = {
        "x": float(label.x),
        "y": float(label.y),
        "text": _inert(label.text),
        "showarrow": False,
        "xanchor": ("right", "center", "left")[across + 1],
        "yanchor": ("top", "middle", "bottom")[up + 1],
        "xshift": across * GAP,
        "yshift": up * (GAP - 3),
        "font": {"size": FONT_SIZE} | ({"color": palette.INK} if plot.has_surface else {}),
    }
    return annotation | ({"bgcolor": "rgba(255,255,255,0.75)"} if plot.has_surface and across | up else {})
