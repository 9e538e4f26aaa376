"""What most drives each group's decisions, so that an alarm can be traced to a cause."""

from typing import Any

import pandas as pd

from fairness_core.blocks import (
    Axis,
    Block,
    Bullets,
    Cell,
    Chart,
    Details,
    Grid,
    Number,
    Section,
    Table,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.phrases import group_name
from fairness_core.report.sections.explain.words import numbers, sample_of

MOST_GROUPS = 20
_RANKS = ("Strongest driver", "Second", "Third")
_DECISIONS = {"all": "All", "favourable": "Favourable", "unfavourable": "Unfavourable"}
_SOURCES = {
    "model": "The importances are the model's SHAP values. They describe the model, not cause and effect.",
    "logged": "The importances are those that the system logged. They are its own account of its decisions, "
    "which is not checked: a language model's stated reasons can differ from what swayed it.",
}


def sections(result: AuditResult) -> list[Section]:
    details, table = result.details["drivers"], result.table("group_drivers")
    blocks: list[Block] = [Text(_finding(table[table["decision"] == "all"]), "finding")]
    for place, (attribute, rows) in enumerate(table.groupby("attribute", sort=False)):
        own: list[Block] = [
            *_chart(str(attribute), details["shares"][attribute]),
            _table(str(attribute), rows),
        ]
        blocks += [Details(f"Drivers by {attribute}", own, appendix=True)] if place else own
    method = [
        f"{_SOURCES[details['source']]} They cover {_coverage(result, details)}.",
        "A feature's share is its mean absolute importance in the group, over that of all the features. An arrow "
        "shows whether its mean importance is above or below 0.",
        "A feature is named only where it counts for at least five of the group's rows. There are no intervals "
        "here, so the order is uncertain in a small group.",
    ]
    return [
        Section(
            "group_drivers", "Drivers of each group's decisions", [*blocks, Details("Method", [Bullets(method)])]
        )
    ]


def _coverage(result: AuditResult, details: dict[str, Any]) -> str:
    rows = sample_of(details["rows"], result)
    return (
        rows
        if details["logged_rows"] == details["rows"]
        else f"the {details['logged_rows']:,} that have them, of {rows}"
    )


def _finding(table: pd.DataFrame) -> str:
    first = table[table["rank"] == 1]
    usual = first.groupby("feature")["rows"].sum().idxmax()
    unlike = first[first["feature"] != usual].sort_values("rows", ascending=False, kind="stable")
    if unlike.empty:
        text = f"The strongest driver is {usual} in every group."
    else:
        others = [
            f"{row.feature} for {group_name(str(row.attribute), str(row.group))}"
            for row in unlike.itertuples()
        ]
        text = f"The strongest driver is {usual} for most people, but {listed(others, 3, quote=False)}."
    excess = (table["share"] - table["overall_share"]).where(table["rows"] >= 30, 0)
    if excess.max() >= 0.05:
        row = table.iloc[excess.argmax()]
        text += (
            f" For {group_name(row['attribute'], row['group'])}, {row['feature']} carries "
            f"{formatted(row['share'], 'percent')} of the importance, against "
            f"{formatted(row['overall_share'], 'percent')} for everyone."
        )
    return text


def _chart(attribute: str, shares: dict[str, Any]) -> list[Chart]:
    if not shares["features"]:
        return []
    grid = Grid(
        shares["groups"], shares["features"], numbers(shares["shares"]), "Share of importance", "percent"
    )
    caption = "Each feature's share of the importance within a group, over all its decisions."
    return [Chart(f"What drives the decisions, by {attribute}", Axis(), Axis(), [grid], caption)]


def _table(attribute: str, table: pd.DataFrame) -> Table:
    sizes = table.groupby("group", sort=False)["rows"].max()
    largest = sizes.nlargest(MOST_GROUPS).index
    cells: list[list[Cell]] = []
    for group in (group for group in sizes.index if group in largest):
        for decision, rows in table[table["group"] == group].groupby("decision", sort=False):
            drivers = [*map(_driver, rows.to_dict("records")), "", ""][: len(_RANKS)]
            cells.append([group, _DECISIONS[str(decision)], Number(rows["rows"].iloc[0], "count"), *drivers])
    caption = "Each driver's share of the importance. ↑ is a mean importance above 0, and ↓ one below."
    if len(sizes) > MOST_GROUPS:
        caption += f" These are the {MOST_GROUPS} largest of {len(sizes):,} groups."
    return Table(f"Top drivers, by {attribute}", ["Group", "Decisions", "Rows", *_RANKS], cells, caption)


def _driver(row: dict[Any, Any]) -> str:
    arrow = "" if abs(row["effect"]) < 1e-9 * row["importance"] else " ↑" if row["effect"] > 0 else " ↓"
    return f"{row['feature']} ({row['share']:.0%}){arrow}"
