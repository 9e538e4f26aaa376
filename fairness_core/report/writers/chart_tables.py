"""The figures behind a chart, as tables."""

import numpy as np

from fairness_core.blocks import (
    Bars,
    Cell,
    Chart,
    Grid,
    Layer,
    Line,
    Number,
    Points,
    Positions,
    Style,
    Table,
    Values,
)
from fairness_core.report.charts.scales import as_figures, floats, is_text

_MOST_GRID_POINTS = 51


def rows_table(chart: Chart) -> Table | None:
    """The layers whose rows have names, which are short enough to print under the picture."""
    merged: dict[str, dict[str, Cell]] = {}
    for name, values in (series for layer in chart.layers for series in _named_series(chart, layer)):
        # Layers of one name are one column, unless that would lose a figure.
        while merged.get(name, {}).keys() & values.keys():
            name += " "
        merged.setdefault(name, {}).update(values)
    names = dict.fromkeys(name for values in merged.values() for name in values)
    rows = [[name, *(values.get(name, "") for values in merged.values())] for name in names]
    return Table("", [chart.y.label, *merged], rows) if rows else None


def plotted_tables(chart: Chart) -> list[Table]:
    """Every other layer: the points of curves and swarms in one table, and each surface in its own."""
    layers = [layer for layer in chart.layers if not _named_series(chart, layer)]
    marks = [layer for layer in layers if isinstance(layer, Points | Line)]
    shade = next((m.shade_label for m in marks if isinstance(m, Points) and m.shade is not None), None)
    columns = ["Series", chart.x.label or "Across", chart.y.label or "Row"]
    columns += [] if shade is None else [f"{shade} (0 is lowest, 1 highest)"]
    rows = [row[: len(columns)] for layer in marks for row in _points(chart, layer)]
    surfaces = [_surface(chart, layer) for layer in layers if isinstance(layer, Grid)]
    return [Table(chart.title, columns, rows), *surfaces] if rows else surfaces


def _named_series(chart: Chart, layer: Layer) -> list[tuple[str, dict[str, Cell]]]:
    name, style = layer.name or chart.x.label, chart.x.style
    match layer:
        case Bars():
            return [(name, _by_name(layer.categories, layer.values, style, layer.interval))]
        case Points(shade=None) if is_text(layer.y) and not is_text(layer.x):
            return [(name, _by_name(layer.y, layer.x, style, layer.x_interval))]
        case Grid(look="cells") if is_text(layer.x) and is_text(layer.y):
            columns = zip(layer.x, floats(layer.z).T, strict=True)
            return [(str(column), _by_name(layer.y, values, layer.style)) for column, values in columns]
    return []


def _by_name(
    names: Positions, values: Positions, style: Style, interval: tuple[Values, Values] | None = None
) -> dict[str, Cell]:
    return dict(zip(map(str, names), as_figures(values, style, interval), strict=True))


def _points(chart: Chart, layer: Points | Line) -> list[list[Cell]]:
    names, shades = [layer.name] * len(layer.x), [""] * len(layer.x)
    if isinstance(layer, Line):
        across, up = as_figures(layer.x, chart.x.style), as_figures(layer.y, chart.y.style, layer.interval)
        return [list(row) for row in zip(names, across, up, shades, strict=True)]
    columns = (
        [label or layer.name for label in layer.labels] or names,
        as_figures(layer.x, chart.x.style, layer.x_interval),
        as_figures(layer.y, chart.y.style, layer.y_interval),
        shades if layer.shade is None else as_figures(layer.shade, "ratio"),
    )
    return [list(row) for row in zip(*columns, strict=True)]


def _surface(chart: Chart, grid: Grid) -> Table:
    across, up, z = as_figures(grid.x, chart.x.style), as_figures(grid.y, chart.y.style), floats(grid.z)
    rows, columns = (np.linspace(0, n - 1, min(n, _MOST_GRID_POINTS)).round().astype(int) for n in z.shape)
    cells: list[list[Cell]] = [[chart.x.label, *(across[column] for column in columns)]]
    cells += [[up[row], *(Number(value, grid.style) for value in z[row, columns].tolist())] for row in rows]
    caption = f"The first row gives “{chart.x.label}”, and the first column “{chart.y.label}”."
    if z.size > len(rows) * len(columns):
        caption += f" These are {len(columns)} × {len(rows)} evenly spaced points of the surface."
    return Table(f"{chart.title}: {grid.name}", [chart.y.label, *[""] * len(columns)], cells, caption)
