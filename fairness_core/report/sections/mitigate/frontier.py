"""Performance against gap, for every candidate."""

from typing import Any

import numpy as np

from fairness_core.blocks import Axis, Band, Chart, Layer, Line, Points
from fairness_core.report.phrases import in_sentence
from fairness_core.report.sections.mitigate.search import BASELINES, Row, Search

# A ratio of 0 is infinitely far out, and would leave no room for the rest.
FURTHEST = 20
_SYMBOLS: dict[str, Any] = {
    "none": "star",
    **dict.fromkeys(("standard_learner", "small_network"), "open"),
    **dict.fromkeys(("blind_adjustment", "recalibrate"), "triangle"),
    **dict.fromkeys(("reweigh", "correlation_remover", "drop_features"), "square"),
    **dict.fromkeys(("threshold_optimizer", "exponentiated_gradient", "adversarial"), "diamond"),
}


def frontier(search: Search) -> Chart:
    axis, tolerance = _axis(search)
    layers: list[Layer] = [Band("x", *tolerance, "Tolerance")]
    places = {method: place for place, method in enumerate(search.details["methods"])}
    for method, option in search.options.items():
        if not np.isfinite(_width(search, option)[0] + option["performance"]):
            continue
        name = search.title(method)
        path = sorted(
            (_width(search, row)[0], row["performance"])
            for row in search.rows("mitigation_candidates", method)
        )
        path = _unbeaten(search, [point for point in path if np.isfinite(point).all()])
        x, low, high = _width(search, option)
        path = sorted({*path, (x, option["performance"])})
        if len(path) > 1:
            layers.append(Line([x for x, _ in path], [y for _, y in path], "", places[method], dashed=True))
        layers.append(
            Points(
                [x],
                [option["performance"]],
                name,
                ("ink" if method == "none" else "muted") if method in BASELINES else places[method],
                ([low], [high]),
                ([option["performance_low"]], [option["performance_high"]]),
                ["Today"] if method == "none" else (),
                _SYMBOLS.get(method, "circle"),
            )
        )
    better = "higher" if search.details["performance"]["quality"] > 0 else "lower"
    return Chart(
        f"{search.measure} against the gap by {search.attribute}",
        axis,
        Axis(search.measure, search.details["performance"]["style"]),
        layers,
        f"Better is {better} and inside the shaded band. Each mark is a method's chosen setting, with its "
        f"{search.result.spec.confidence:.0%} intervals; its dashed line runs through the best of the settings tried.",
    )


def _unbeaten(search: Search, path: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Without the settings that another beats on both the gap and performance."""
    quality = search.details["performance"]["quality"]
    narrowest_first = path[::-1] if _axis(search)[1][0] > 0 else path
    merits = [quality * performance for _, performance in narrowest_first]
    return [point for i, point in enumerate(narrowest_first) if merits[i] > max(merits[:i], default=-np.inf)]


def _in_tolerances(search: Search) -> bool:
    tolerances = list(search.result.primary["tolerances"].values())
    return any(own != tolerances[0] or own["rule"] not in ("difference", "ratio") for own in tolerances)


def _axis(search: Search) -> tuple[Axis, tuple[float, float]]:
    if _in_tolerances(search):
        return Axis("Widest gap, as a multiple of its tolerance", "ratio"), (0, 1)
    name, tolerance = next(iter(search.result.primary["tolerances"].items()))
    if tolerance["rule"] == "ratio":
        return Axis(f"{search.gap_title}, smaller over larger", "ratio"), (tolerance["limit"], 1)
    return Axis(f"Size of the {in_sentence(search.gap_title)}", search.result.metrics[name].gap_style), (
        0,
        tolerance["limit"],
    )


def _width(search: Search, row: Row) -> tuple[float, float, float]:
    """A gap and its interval, without regard to which group is ahead."""
    ends = np.array([row["gap"], row["gap_low"], row["gap_high"]], dtype=float)
    is_ratio = row["form"] == "ratio"
    if is_ratio:
        if row["verdict"] != "not_estimable":
            ends = np.nan_to_num(ends, nan=np.inf)
        ends = np.log(np.clip(ends, 1 / FURTHEST**2, FURTHEST**2))
    sizes = np.abs(ends)
    sizes = np.array([sizes[0], 0 if ends[1] <= 0 <= ends[2] else sizes[1:].min(), sizes[1:].max()])
    if _in_tolerances(search):
        value, low, high = np.minimum(
            sizes / max(np.log(row["limit"]) if is_ratio else row["limit"], 1e-9), FURTHEST
        )
    elif is_ratio:
        value, high, low = np.exp(-sizes)
    else:
        value, low, high = sizes
    return float(value), float(low), float(high)
