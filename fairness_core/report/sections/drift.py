"""What has moved since the baseline, by how much, and where."""

from typing import Any

import pandas as pd

from fairness_core.analysis.drift import MODERATE
from fairness_core.blocks import (
    Axis,
    Band,
    Bars,
    Block,
    Bullets,
    Cell,
    Chart,
    Details,
    Layer,
    Number,
    Section,
    Status,
    Table,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.phrases import group_name

Row = dict[str, Any]
MOST_BARS = 15
MOST_PICTURES = 4
_ROLES = {"group": "Group mix", "other": "Other column"}
_METHOD = [
    "The stability index is the sum of (current − baseline) × ln(current ÷ baseline) over the shares of the bins. "
    "It is called PSI for a score and CSI for any other column. By convention it is moderate from 0.1 and large "
    "from 0.25.",
    "Bins are the categories, or the baseline's deciles. Blanks are a bin, and so is a value that spans two "
    "deciles. A bin that is empty in one file counts there as half a row.",
    "A few rows give a high index by chance. A shift could be chance unless a chi-square test of the bins rejects "
    "that, after Holm's adjustment for the number of columns.",
    "The Jensen–Shannon distance uses the same bins, and runs from 0 to 0.833. The Kolmogorov–Smirnov test uses "
    "the numbers themselves; tied values make it cautious, and very many rows let it detect a trivial shift.",
    "Rows that the audit left out count here too. Outcomes are compared among the rows that have one. Drift "
    "says that the rows have changed, not that the decisions have become worse.",
]


def sections(result: AuditResult) -> list[Section]:
    details = result.details["drift"]
    table = result.table("drift").sort_values("psi", ascending=False, kind="stable")
    rows = _records(table)
    moved = [row for row in rows if _has_moved(row)]
    within = _records(result.table("drift_by_group"))
    leading = [row for row in rows if row["level"] != "stable" or row["role"] not in ("feature", "other")]
    pictured = moved[:MOST_PICTURES] or leading[:1]
    others = [row for row in leading if row not in pictured][: 2 * MOST_PICTURES]
    blocks: list[Block] = [Text(_finding(rows, moved, within, details["rows"]), "finding"), _overview(rows)]
    if details["scored_by_model"]:
        blocks.append(
            Text("The scores compared here are the model's own, for the rows of both files.", "caption")
        )
    blocks += [_bins(result, row) for row in pictured]
    blocks.append(
        _table(
            "Drift in the groups, scores, decisions and outcomes, and in whatever moved",
            leading or rows[:MOST_BARS],
        )
    )
    if within:
        blocks.append(_within_groups(within))
    if others:
        blocks.append(Details("More distributions", [_bins(result, row) for row in others], appendix=True))
    if len(rows) > len(leading):
        blocks.append(Details("Every column", [_table("Drift in every column", rows)], appendix=True))
    if details["left_out"]:
        blocks.append(Details("Columns that were not compared", [_left_out(details["left_out"])]))
    return [Section("drift", "Drift from the baseline", [*blocks, Details("Method", [Bullets(_METHOD)])])]


def _records(table: pd.DataFrame) -> list[Row]:
    return [{str(key): value for key, value in row.items()} for row in table.to_dict("records")]


def _has_moved(row: Row) -> bool:
    return row["level"] != "stable" and bool(row["certain"])


def _name(row: Row) -> str:
    return f"{row['column']} (mix)" if row["role"] == "group" else row["column"]


def _finding(rows: list[Row], moved: list[Row], within: list[Row], sizes: list[int]) -> str:
    """The rows come with the largest shift first."""
    text = f"In {sizes[1]:,} rows against the baseline's {sizes[0]:,}, "
    doubtful = [row for row in rows if row["level"] != "stable" and not row["certain"]]
    if moved:
        text += f"there is drift beyond chance in {len(moved):,} of {len(rows):,} columns: {_names(moved)}."
    else:
        text += "no drift is certain." if doubtful else f"all {len(rows):,} columns are stable overall."
    if doubtful:
        text += f" There is a shift, which could be chance, in {_names(doubtful)}."
    largest = sorted(within, key=lambda row: -row["psi"])
    if groups := [group_name(row["attribute"], row["group"]) for row in largest if _has_moved(row)]:
        text += f" Within groups, {within[0]['column']} has shifted for {listed(groups, 5, quote=False)}."
    return text


def _names(rows: list[Row]) -> str:
    return listed(map(_name, rows), 5, quote=False)


def _status(row: Row) -> Status:
    if row["level"] == "stable":
        return Status("Stable", "good")
    if not row["certain"]:
        return Status(f"{row['level'].capitalize()}, but it could be chance", "neutral")
    return Status("Large shift", "bad") if row["level"] == "large" else Status("Moderate shift", "warning")


def _overview(rows: list[Row]) -> Chart:
    shown = rows[:MOST_BARS]
    bars = Bars(
        [_name(row) for row in shown],
        [row["psi"] for row in shown],
        colour=[_status(row).tone if _has_moved(row) else "muted" for row in shown],
        labels=[formatted(row["psi"], "number") for row in shown],
    )
    caption = "Grey bars are stable, or could be chance."
    if len(rows) > len(shown):
        caption += f" These are the {len(shown)} largest of {len(rows):,}."
    layers: list[Layer] = [Band("x", 0, MODERATE, "Stable"), bars]
    return Chart(
        "How far each column has moved", Axis("Stability index (PSI or CSI)"), Axis(), layers, caption
    )


def _bins(result: AuditResult, row: Row) -> Chart:
    table = result.table("drift_bins")
    bins = table[(table["column"] == row["column"]) & (table["role"] == row["role"])]
    names = bins["bin"].tolist()
    layers = [
        Bars(names, bins["baseline"].to_numpy(), "Baseline", "muted"),
        Bars(names, bins["current"].to_numpy(), "Current", 0),
    ]
    caption = f"{_status(row)}: the stability index is {formatted(row['psi'], 'number')}."
    if row["new_share"] > 0:
        caption += f" {formatted(row['new_share'], 'percent')} of the rows are in bins that the baseline has none in."
    return Chart(f"{_name(row)}: then and now", Axis("Share of rows", "percent"), Axis(), layers, caption)


def _measures(row: Row) -> list[Cell]:
    test = Number(row["ks_pvalue"], "p")
    return [_status(row), Number(row["psi"]), Number(row["js_distance"]), test]


def _table(title: str, rows: list[Row]) -> Table:
    columns = ["Column", "Role", "Drift", "Stability index", "Jensen–Shannon", "K–S p-value"]
    cells = [
        [row["column"], _ROLES.get(row["role"], row["role"].capitalize()), *_measures(row)] for row in rows
    ]
    if any(row["blank_baseline"] or row["blank_current"] for row in rows):
        columns += ["Blank then", "Blank now"]
        for own, row in zip(cells, rows, strict=True):
            own += [Number(row["blank_baseline"], "percent"), Number(row["blank_current"], "percent")]
    return Table(title, columns, cells, "Categories have no order, and so no Kolmogorov–Smirnov (K–S) test.")


def _within_groups(rows: list[Row]) -> Table:
    return Table(
        f"Drift in {rows[0]['column']} within each group",
        ["Attribute", "Group", "Rows now", "Drift", "Stability index", "Jensen–Shannon", "K–S p-value"],
        [
            [row["attribute"], row["group"], Number(row["current_rows"], "count"), *_measures(row)]
            for row in rows
        ],
        "Each attribute's eight largest groups, where both files have at least 30 of their rows.",
    )


def _left_out(columns: list[Row]) -> Bullets:
    reasons: dict[str, list[str]] = {}
    for row in columns:
        reasons.setdefault(row["reason"], []).append(row["column"])
    return Bullets([f"{listed(names, 20, quote=False)}: {reason}." for reason, names in reasons.items()])
