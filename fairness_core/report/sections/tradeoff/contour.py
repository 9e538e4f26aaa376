"""The surface, with its marked points."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.blocks import (
    Axis,
    Chart,
    Grid,
    Layer,
    Points,
)
from fairness_core.metrics.metric import Metric
from fairness_core.report.phrases import in_sentence
from fairness_core.report.sections.tradeoff.comparison import POINTS, Row, TradeOff

_SYMBOLS: dict[str, Any] = {"single": "square", "split": "diamond", "neutral": "star"}


def contour(view: TradeOff, surface: Row, trial: Row | None = None) -> Chart:
    thresholds, measure, metric = (
        np.array(surface["thresholds"], dtype=float),
        view.details["performance"],
        view.metrics[0],
    )
    gap, limits = np.array(surface["gap"], dtype=float), (float(thresholds[0]), float(thresholds[-1]))
    layers: list[Layer] = [
        Grid(
            thresholds,
            thresholds,
            np.array(surface["performance"], dtype=float),
            measure["title"],
            measure["style"],
            "filled",
        ),
        Grid(
            thresholds,
            thresholds,
            gap,
            f"Gap in {in_sentence(metric.title)}",
            metric.gap_style,
            "lines",
            _levels(gap, metric),
        ),
    ]
    marked = [(POINTS[point], row, _SYMBOLS[point], "ink") for point, row in view.points.items()]
    marked += [("Today", view.comparison["current"], "circle", "bad")]
    keys = ("group_threshold", "reference_threshold")
    if trial and all(
        trial[keys[0]] != row[keys[0]] or trial[keys[1]] != row[keys[1]] for _, row, _, _ in marked
    ):
        marked.append(("Your thresholds", trial, "cross", "good"))
    for name, row, symbol, colour in marked:
        if pd.notna(row["group_threshold"]):
            x, y = (np.clip([row[f"{side}_threshold"]], *limits) for side in ("reference", "group"))
            layers.append(Points(x, y, name, colour, symbol=symbol))  # type: ignore[arg-type]
    return Chart(
        f"{measure['title']} and the gap at each pair of thresholds",
        Axis(f"Threshold for {view.name('reference')}", limits=limits),
        Axis(f"Threshold for {view.name('group')}", limits=limits),
        layers,
        f"Shading is {in_sentence(measure['title'])}. Each line joins the pairs with the same gap, "
        f"{view.name('group')} minus {view.name('reference')}; along the line marked 0 there is none.",
    )


def _levels(gap: np.ndarray, metric: Metric) -> list[float]:
    if metric.style == "percent":
        return [-0.4, -0.2, -0.05, 0, 0.05, 0.2, 0.4]
    reach = float(f"{np.nan_to_num(np.abs(gap)).max() / 2:.1g}")
    return sorted({-reach, -reach / 2, 0, reach / 2, reach})
