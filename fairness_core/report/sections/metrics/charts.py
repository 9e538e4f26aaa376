"""Metrics as pictures."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.blocks import Axis, Band, Chart, Grid, Layer, Line, Points, Style
from fairness_core.data.groups import MISSING
from fairness_core.engine.result import AuditResult
from fairness_core.metrics.metric import Metric
from fairness_core.report.finding import in_group_order
from fairness_core.report.phrases import gap_style, in_sentence

Row = dict[str, Any]
MAX_DOTS = 40
MAX_LINES = 8
MAX_BANDS = 3


def gap_charts(result: AuditResult, rows: list[Row]) -> list[Chart]:
    """For each primary metric, dots with intervals over the tolerance band. The most serious comes first."""
    charts = []
    for name in dict.fromkeys(row["metric"] for row in rows):
        own = [row for row in rows if row["metric"] == name and row["verdict"] != "not_estimable"]
        if own:
            charts.append(_gap_chart(result, result.metrics[name], own))
    return charts


def _gap_chart(result: AuditResult, metric: Metric, rows: list[Row]) -> Chart:
    attribute, form = rows[0]["attribute"], rows[0]["form"]
    shown = in_group_order(result, rows[:MAX_DOTS])
    table = pd.DataFrame(shown)
    label, style = f"{form.capitalize()} in {in_sentence(metric.title)}", gap_style(metric, form)
    # Where each pair has its own limit, dividing by it lets them share one band.
    tolerance = result.primary["tolerances"][metric.name]
    scale: Any = 1.0
    band = Band("x", rows[0]["limit_low"], rows[0]["limit_high"], "Tolerance")
    if tolerance["rule"] in ("standardised", "relative"):
        scale = (tolerance["limit"] / table["limit_high"].replace(0, np.nan)).to_numpy()
        band = Band("x", -tolerance["limit"], tolerance["limit"], "Tolerance")
        style = "change" if tolerance["rule"] == "standardised" else "percent"
        label += (
            ", in standard deviations"
            if tolerance["rule"] == "standardised"
            else ", as a share of the reference's"
        )
    value, low, high = (table[column].to_numpy(dtype=float) * scale for column in ("value", "low", "high"))
    if form == "ratio":
        # JSON stores what is unbounded as null.
        value = np.where(np.isnan(value) & (low > 0), np.inf, value)
        high = np.where(np.isnan(high) & ~np.isnan(low), np.inf, high)
    names = np.array([_pair_name(row) for row in shown], dtype=object)
    colours = np.array([result.colour(attribute, group) for group in table["group"]])
    judged = table["judged"].to_numpy(dtype=bool)
    layers: list[Layer] = [band, Band("x", float(form == "ratio"), float(form == "ratio"))]
    for kept, is_judged in ((judged, True), (~judged, False)):
        if kept.any():
            layers.append(
                Points(
                    value[kept],
                    names[kept].tolist(),
                    "" if is_judged else "Not judged",
                    colours[kept].tolist(),
                    x_interval=(low[kept], high[kept]),
                    symbol="circle" if is_judged else "open",
                )
            )
    caption = f"Dots are estimates, and lines their {result.spec.confidence * 100:g}% intervals."
    if len(rows) > MAX_DOTS:
        caption += f" These are the {MAX_DOTS} most serious of {len(rows):,} comparisons."
    is_log = form == "ratio" and bool((value[~np.isnan(value)] > 0).all())
    return Chart(
        f"{metric.title}: each group against {result.references[attribute]}",
        Axis(label, style, log=is_log),
        Axis(),
        layers,
        caption,
    )


def _pair_name(row: Row) -> str:
    name = (
        row["group"]
        if row["kind"] == "reference"
        else f"Widest pair: {row['group']} against {row['reference']}"
    )
    return f"{name}, class {row['class']}" if "class" in row else name


def heatmaps(result: AuditResult, attribute: str) -> list[Chart]:
    """The first primary metric over an intersection's cells, or over groups and classes."""
    metric, table = result.metrics[result.primary["metrics"][0]], result.table("groups")
    table = table[
        (table["attribute"] == attribute) & (table["metric"] == metric.name) & (table["group"] != MISSING)
    ]
    columns = next((list(names) for names in result.spec.intersect if " & ".join(names) == attribute), None)
    if "class" in table:
        table, labels = table.dropna(subset="class"), (attribute, "Class")
        down, across = table["group"], table["class"]
    elif columns and not table.empty:
        parts = table["group"].str.rpartition(" & ")
        down, across, labels = parts[0], parts[2], (" & ".join(columns[:-1]), columns[-1])
    else:
        return []
    is_small = table["cases"] < 10
    cells = table["value"].mask(is_small).groupby([down, across], sort=False).first().unstack(sort=False)
    if cells.shape[1] > cells.shape[0] and "class" not in table:
        cells, labels = cells.T, labels[::-1]
    if cells.empty or max(cells.shape) > MAX_DOTS:
        return []
    grid = Grid(
        list(cells.columns), list(cells.index), cells.to_numpy(dtype=float), metric.title, metric.style
    )
    title = f"{metric.title} by {labels[0]} and {in_sentence(labels[1]) if 'class' in table else labels[1]}"
    caption = "Groups with under 10 cases are left out." if is_small.any() else ""
    return [Chart(title, Axis(labels[1]), Axis(labels[0]), [grid], caption)]


def calibration(result: AuditResult, attribute: str) -> list[Chart]:
    table = result.table("calibration")
    if table.empty or (table := table[table["attribute"] == attribute]).empty:
        return []
    is_amount, is_probability = result.spec.task == "regression", "brier" in result.metrics
    largest = table.groupby("group")["cases"].sum().nlargest(MAX_LINES).index
    layers: list[Layer] = [
        Line(
            part["predicted"].tolist(),
            part["actual"].tolist(),
            str(group),
            result.colour(attribute, str(group)),
            interval=(part["low"].tolist(), part["high"].tolist()) if len(largest) <= MAX_BANDS else None,
            markers=True,
        )
        for group, part in table[table["group"].isin(largest)].groupby("group", sort=False)
    ]
    if is_amount or is_probability:
        ends = [table["predicted"].min(), table["predicted"].max()]
        layers.insert(0, Line(ends, ends, "Perfect", "muted", dashed=True))
    x = (
        Axis("Predicted probability", "percent")
        if is_probability
        else Axis("Predicted amount" if is_amount else "Score")
    )
    y = Axis("Actual amount") if is_amount else Axis("Share with a positive outcome", "percent")
    caption = "Where lines clearly part, the same score means different things for different groups. "
    caption += "Points with under 10 rows are left out."
    if table["group"].nunique() > MAX_LINES:
        caption += f" The {MAX_LINES} largest groups are shown."
    return [Chart(f"Calibration by {attribute}", x, y, layers, caption)]


def sensitivity(result: AuditResult, attribute: str) -> list[Chart]:
    """How the gap moves with the default rate that reject inference assumes."""
    table, spec = result.table("reject_inference"), result.spec
    if table.empty:
        return []
    charts = []
    for (name, form), rows in table[table["attribute"] == attribute].groupby(["metric", "form"], sort=False):
        metric, limit = result.metrics[str(name)], result.primary["tolerances"][name]["limit"]
        assumed = float(spec.default_rate or spec.declined_default_rate or 0)
        ends = (limit, 1 / limit) if form == "ratio" else (-limit, limit)
        layers: list[Layer] = [Band("y", *ends, "Tolerance"), Band("x", assumed, assumed, "Assumed")]
        for group, part in list(rows.groupby("group", sort=False))[:MAX_LINES]:
            colour = result.colour(attribute, str(group))
            layers.append(
                Line(part["assumed_rate"].tolist(), part["value"].tolist(), str(group), colour, markers=True)
            )
        whom = "all applicants" if spec.default_rate is not None else "the declined"
        y = Axis(f"{str(form).capitalize()} in {in_sentence(metric.title)}", gap_style(metric, str(form)))
        caption = "The intervals elsewhere take the assumed rate as true. Rates that the data rules out are not drawn."
        charts.append(
            Chart(
                "If the assumed default rate is wrong",
                Axis(f"Default rate of {whom}", "percent"),
                y,
                layers,
                caption,
            )
        )
    return charts


def by_threshold(result: AuditResult) -> list[Chart]:
    table = result.table("threshold_curve")
    if table.empty:
        return []
    curves = {str(name): part for name, part in table.groupby("metric", sort=False)}
    charts = []
    styles: list[Style] = list(dict.fromkeys(result.metrics[name].style for name in curves))
    for style in styles:
        layers: list[Layer] = [
            Line(
                part["threshold"].tolist(),
                part["value"].tolist(),
                result.metrics[name].title,
                place,
                dashed=place % 2 == 1,
            )
            for place, (name, part) in enumerate(curves.items())
            if result.metrics[name].style == style
        ]
        if pd.notna(current := table["current"].iloc[0]):
            layers.append(Band("x", current, current, "Current threshold"))
        caption = "All rows together, under one threshold."
        charts.append(
            Chart("Performance against threshold", Axis("Threshold"), Axis("", style), layers, caption)
        )
    return charts
