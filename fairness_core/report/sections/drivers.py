"""What most drives each group's decisions, so that an alarm can be traced to a cause."""

from typing import Any

import numpy as np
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
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.finding import comparisons
from fairness_core.report.phrases import group_name
from fairness_core.report.sections.explain.words import numbers, sample_of

MOST_GROUPS = 20
FEWEST_TO_CONTRAST = 30
NOTABLE_GAP = 0.05
_RANKS = ("Strongest driver", "Second", "Third")
_DECISIONS = {"all": "All", "favourable": "Favourable", "unfavourable": "Unfavourable"}
_SOURCES = {
    "model": "The importances are the model's SHAP values. They describe the model, not cause and effect.",
    "logged": "The importances are those that the system logged. They are its own account of its decisions, "
    "which is not checked: a language model's stated reasons can differ from what swayed it.",
}


def sections(result: AuditResult) -> list[Section]:
    details, table = result.details["drivers"], result.table("group_drivers")
    finding, unlike = _finding(table[table["decision"] == "all"])
    contrast, widest = _contrast(table, details["shares"])
    blocks: list[Block] = [Text(finding + contrast, "finding")]
    # The first attribute is the one in view, so it is the one that the finding speaks of, or else the verdict.
    lead = widest or unlike or next((row["attribute"] for row in comparisons(result)), None)
    by_attribute = sorted(table.groupby("attribute", sort=False), key=lambda pair: pair[0] != lead)
    for place, (attribute, rows) in enumerate(by_attribute):
        own: list[Block] = [
            *_chart(str(attribute), details["shares"][attribute]),
            _table(str(attribute), rows, details["score"]),
        ]
        blocks += [Details(f"Drivers by {attribute}", own, appendix=True)] if place else own
    method = [
        f"{_SOURCES[details['source']]} They cover {_coverage(result, details)}.",
        "A feature's share is its mean absolute importance in the group, over that of all the features. An arrow "
        "shows that its signed mean is at least a quarter of that mean absolute importance.",
        "A feature is named only where it counts for at least five of the group's rows. There are no intervals "
        "here, so the order is uncertain in a small group.",
    ]
    return [
        Section(
            "group_drivers",
            "Drivers of each group's decisions",
            [*blocks, Details("Method", [Bullets(method)])],
        )
    ]


def _coverage(result: AuditResult, details: dict[str, Any]) -> str:
    rows = sample_of(details["rows"], result)
    return (
        rows
        if details["logged_rows"] == details["rows"]
        else f"the {details['logged_rows']:,} that have them, of {rows}"
    )


def _finding(table: pd.DataFrame) -> tuple[str, str | None]:
    """The sentence, and the attribute of the first group that it names."""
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
    return text, next(iter(unlike["attribute"]), None)


def _contrast(table: pd.DataFrame, charted: dict[str, Any]) -> tuple[str, str | None]:
    """The feature on which two groups of some size differ most, if that is by much, and their attribute."""
    sizes = table.groupby(["attribute", "group"])["rows"].max()
    widest, text, named = NOTABLE_GAP, "", None
    for attribute, found in charted.items():
        kept = [i for i, group in enumerate(found["groups"]) if sizes[attribute, group] >= FEWEST_TO_CONTRAST]
        names = [group_name(attribute, found["groups"][place]) for place in kept]
        for feature, row in zip(found["features"], found["shares"], strict=True):
            shares = np.nan_to_num(numbers(row)[kept])
            if kept and np.ptp(shares) > widest:
                widest, high, low, named = np.ptp(shares), shares.argmax(), shares.argmin(), attribute
                least = f"{shares[low]:.0%}" if shares[low] else "counts in under five rows"
                text = (
                    f" The groups differ most on {feature}, which carries {shares[high]:.0%} of the importance "
                    f"for {names[high]} and {least} for {names[low]}."
                )
    return text, named


def _chart(attribute: str, shares: dict[str, Any]) -> list[Chart]:
    if not shares["features"]:
        return []
    grid = Grid(
        [group_name(attribute, group) for group in shares["groups"]],
        shares["features"],
        numbers(shares["shares"]),
        "Share of importance",
        "percent",
    )
    caption = "Each feature's share of the importance within a group; n/a if it counts in under five rows."
    return [Chart(f"What drives the decisions, by {attribute}", Axis(), Axis(), [grid], caption)]


def _table(attribute: str, table: pd.DataFrame, score: dict[str, Any] | None) -> Table:
    sizes = table.groupby("group", sort=False)["rows"].max()
    largest = sizes.nlargest(MOST_GROUPS).index
    cells: list[list[Cell]] = []
    for group in (group for group in sizes.index if group in largest):
        for decision, rows in table[table["group"] == group].groupby("decision", sort=False):
            drivers = [*map(_driver, rows.to_dict("records")), "", ""][: len(_RANKS)]
            cells.append([group, _DECISIONS[str(decision)], Number(rows["rows"].iloc[0], "count"), *drivers])
    caption = f"Each driver's share of the importance. {_arrows(score)}"
    if len(sizes) > MOST_GROUPS:
        caption += f" These are the {MOST_GROUPS} largest of {len(sizes):,} groups."
    return Table(f"Top drivers, by {attribute}", ["Group", "Decisions", "Rows", *_RANKS], cells, caption)


def _arrows(score: dict[str, Any] | None) -> str:
    if score is None:
        return "↑ marks one that was mostly logged as positive, and ↓ as negative."
    news = {1: ", which is good for the person", -1: ", which is bad for the person"}.get(score["sign"], "")
    return f"↑ marks one that mostly raises the {score['name']}{news}; ↓ marks one that mostly lowers it."


def _driver(row: dict[Any, Any]) -> str:
    arrow = "" if abs(row["effect"]) < row["importance"] / 4 else " ↑" if row["effect"] > 0 else " ↓"
    return f"{row['feature']} ({row['share']:.0%}){arrow}"
