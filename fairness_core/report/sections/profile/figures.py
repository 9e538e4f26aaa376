"""Rates with their impact ratios, and standardised mean differences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairness_core.blocks import (
    Axis,
    Band,
    Block,
    Cell,
    Chart,
    Layer,
    Number,
    Points,
    Status,
    Table,
    Text,
    formatted,
)
from fairness_core.checks.outcome import MAX_DOTS, beside
from fairness_core.checks.profiles import Profile, Ratios
from fairness_core.data.groups import MISSING
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.metrics.compare import ROUNDING
from fairness_core.report.phrases import group_name

Row = dict[Any, Any]
MAX_ROWS = 200


def ratio_finding(result: AuditResult, profile: Profile) -> str:
    table = result.table("impact_ratios")
    if table.empty or not profile.ratios:
        return ""
    title, rated = profile.ratios.title.lower(), table[table["group"] != table["reference"]]
    if (rated := rated.dropna(subset="impact_ratio")).empty:
        return f"No {title} can be calculated."
    row = rated.sort_values("impact_ratio", kind="stable").to_dict("records")[0]
    figure = beside(
        Number(row["impact_ratio"], "ratio", row["low"], row["high"]), profile.ratios.mark_below or 1
    )
    return (
        f"The lowest {title} is {figure}, for the {row['basis']} rate of "
        f"{group_name(row['attribute'], row['group'])} against {row['reference']}."
    )


def ratio_blocks(result: AuditResult, profile: Profile) -> Iterator[Block]:
    table, ratios = result.table("impact_ratios"), profile.ratios
    if table.empty or not ratios:
        return
    if unassessed := result.rows["read"] - result.rows["used"]:
        yield Text(
            f"{unassessed:,} of the file's {result.rows['read']:,} rows are excluded from every table."
        )
    for basis, part in table.groupby("basis", sort=False):
        yield Text(f"{str(basis).capitalize()} rates", "heading")
        if basis == "scoring":
            details = result.details["checks"]
            median = f"{details['median']:,.6g}"
            text = f"A scoring rate is the share who score strictly {_side(result)} the median, {median}."
            yield Text(
                text + ("" if details["above_median"] else " Lower scores are the favourable ones here.")
            )
        for attribute, rows in part.groupby("attribute", sort=False):
            yield from _chart(result, ratios, str(attribute), rows)
            yield _table(result, ratios, str(basis), str(attribute), rows.to_dict("records"))


def _side(result: AuditResult) -> str:
    return "above" if result.details["checks"]["above_median"] else "below"


def _chart(result: AuditResult, ratios: Ratios, attribute: str, rows: pd.DataFrame) -> list[Chart]:
    rows = rows.dropna(subset=["impact_ratio", "low"]).nsmallest(MAX_DOTS, "impact_ratio").sort_index()
    if len(rows) < 2:
        return []
    layers: list[Layer] = [Band("x", 1, 1)]
    if ratios.mark_below:
        layers.append(Band("x", ratios.mark_below, ratios.mark_below, f"{ratios.mark_below:g}"))
    value, low, high = (rows[name].to_numpy(dtype=float) for name in ("impact_ratio", "low", "high"))
    colours = [result.colour(attribute, group) for group in rows["group"]]
    layers.append(Points(value, rows["group"].tolist(), colour=colours, x_interval=(low, high)))
    title = f"{ratios.title}s of {rows['basis'].iloc[0]} rates by {attribute}"
    return [Chart(title, Axis(f"Rate over that of {rows['reference'].iloc[0]}", "ratio"), Axis(), layers)]


def _table(result: AuditResult, ratios: Ratios, basis: str, attribute: str, rows: list[Row]) -> Table:
    named = [row for row in rows if row["group"] != MISSING]
    unknown = sum(row["n"] for row in rows if row["group"] == MISSING)
    counted = (
        f"{_side(result).capitalize()} median"
        if basis == "scoring"
        else "Approved"
        if result.spec.preset == "credit"
        else "Selected"
    )
    columns = ["Group", result.wording.people.capitalize(), counted, "Rate", ratios.title]
    columns += ["z", "Fisher's p", "Shortfall"] * ratios.tests
    cells = [_cells(ratios, row) for row in named[:MAX_ROWS]]
    if any(row[-1] for row in cells):
        columns.append("Note")
    notes = [
        f"Ratios are to {rows[0]['reference']}.",
        f"People left out because their {attribute} is unknown: {formatted(unknown, 'count')}.",
    ]
    if small := [row["group"] for row in named if row["left_out"]]:
        share = f"{ratios.min_share * 100:g}%"
        notes.append(
            f"Left out of the ratios, as under {share} of those known: {listed(small, 6, quote=False)}."
        )
    if ratios.tests:
        notes.append(
            "Shortfall is the favourable decisions missing at that group's rate. Significance allows for the "
            "number of comparisons; p does not."
        )
    notes += ["Counts are weighted."] * bool(result.spec.weight)
    notes += [f"{len(named) - MAX_ROWS:,} more groups are in the Excel and JSON files."] * (
        len(named) > MAX_ROWS
    )
    title = f"{basis.capitalize()} rates by {attribute}"
    return Table(title, columns, [row[: len(columns)] for row in cells], " ".join(notes))


def _cells(ratios: Ratios, row: Row) -> list[Cell]:
    cells: list[Cell] = [row["group"], Number(row["n"], "count"), Number(row["selected"], "count")]
    ratio = row["impact_ratio"]
    if pd.isna(ratio) and pd.notna(row["low"]):
        ratio = float("inf")
    cells += [Number(row["rate"], "percent"), Number(ratio, "ratio", row["low"], row["high"])]
    if ratios.tests and row["group"] == row["reference"]:
        cells += ["", "", ""]
    elif ratios.tests:
        shortfall = Number(max(row["shortfall"], 0), "count")
        cells += [Number(row["z"], "ratio"), Number(row["fisher_p"], "p"), shortfall]
    is_low = ratios.mark_below and ratio < ratios.mark_below - ROUNDING
    is_significant = row.get("significant") is True and ratio < 1
    if row["left_out"]:
        return [*cells, Status(f"Under {ratios.min_share * 100:g}%", "neutral")]
    if is_low:
        doubt = ", not significant" if ratios.tests and not is_significant else ""
        return [*cells, Status(f"Below {ratios.mark_below:g}{doubt}", "warning" if doubt else "bad")]
    return [*cells, Status("Significant", "warning") if is_significant else ""]


def score_gap_blocks(result: AuditResult, profile: Profile) -> Iterator[Block]:
    if not profile.score_gaps:
        return
    table = result.table("score_gaps")
    yield Text("Standardised mean differences", "heading")
    if table.empty:
        yield Text("These need scores or amounts, and this audit has none.")
        return
    rows: list[list[Cell]] = [
        [
            f"{group_name(row['attribute'], row['group'])} against {row['reference']}",
            Number(row["group_value"]),
            Number(row["reference_value"]),
            Number(row["difference"], "change", row["low"], row["high"]),
            Number(row["cohens_d"], "change"),
            Number(row["holm_p"], "p"),
        ]
        for row in table[table["group"] != MISSING].head(MAX_ROWS).to_dict("records")
    ]
    end = result.details["checks"]["favourable_end"]
    caption = "The standardised difference is in pooled standard deviations."
    caption += f" A {'negative' if end > 0 else 'positive'} one is adverse to the first group." if end else ""
    what = "amount" if result.spec.task == "regression" else "score"
    columns = ["Comparison", "Mean", "Reference's mean", "Difference", "Standardised", "Adjusted p"]
    yield Table(f"Mean {what} by group", columns, rows, caption)
