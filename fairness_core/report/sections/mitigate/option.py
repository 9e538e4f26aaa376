"""One option in full: who is affected, what else it moves, and its rule."""

from collections.abc import Sequence

import pandas as pd

from fairness_core.blocks import Block, Bullets, Cell, Notice, Number, Style, Table, Text
from fairness_core.report.phrases import group_name, in_sentence
from fairness_core.report.sections.mitigate.search import Row, Search, crosses, status
from fairness_core.report.sections.tradeoff.comparison import threshold_number

MOST_GROUPS = 40


def option_blocks(search: Search, method: str) -> list[Block]:
    option = search.options[method]
    does = search.details["methods"][method]["does"]
    notes = search.own["notes"].get(method)
    return [
        Text(f"{does} Setting: {option['setting']}."),
        *warnings(search, method),
        *([Bullets(notes)] if notes else []),
        *([_groups(search, method)] if search.rows("mitigation_groups", method) else []),
        *_elsewhere(search, method),
        *rule_table(search.own["rules"].get(method, []), is_saved=False),
    ]


def warnings(search: Search, method: str) -> list[Notice]:
    option, attribute, texts = search.options[method], search.attribute, []
    if option["levels_down"]:
        can_hold = not (search.details["holds_volume"] or pd.isna(option["favoured"]))
        falls = can_hold and option["favoured"] < search.options["none"]["favoured"] - 0.02
        held = " Holding today's volume may avoid that." * bool(falls)
        texts.append(
            f"The gap narrows only because the better-off group loses; the other gains little or nothing.{held}"
        )
    if option["needs_attribute"] or option["infers_attribute"]:
        used = attribute if option["needs_attribute"] else f"an inference of {attribute}"
        texts.append(f"It uses {used} at decision time, which US law restricts in credit and hiring.")
    if option["randomised"]:
        texts.append(
            "It is randomised: two identical people can get different decisions. The draw is seeded."
        )
    if option["pushes_outside"]:
        texts.append(f"It {search.harm_in_full(method)}.")
    notices = [Notice("warning", text) for text in texts]
    if isinstance(option["learner"], str):
        baseline = search.options[option["learner"]]
        text = (
            f"It is not your model, so compare it with its own learner, unmitigated: {in_sentence(search.measure)} "
            f"{search.performance(baseline, False)}, with a gap of {search.gap(baseline, False)}."
        )
        notices.append(Notice("info", text))
    return notices


def rule_table(rules: Sequence[Row], is_saved: bool = True) -> list[Block]:
    if not rules:
        return []
    by_lot = any(rule["chance"] != 1 for rule in rules)
    shown = rules if len(rules) <= MOST_GROUPS else [*rules[: MOST_GROUPS - 1], rules[-1]]
    rows: list[list[Cell]] = [
        [
            rule["group"],
            "any" if pd.isna(rule["threshold"]) else threshold_number(rule["threshold"]),
            *([Number(rule["chance"], "percent")] if by_lot else []),
        ]
        for rule in shown
    ]
    columns = [
        "Group",
        f"Positive when the score is {rules[0]['positive_when_score_is']}",
        *(["Chance"] * by_lot),
    ]
    caption = (
        "Rounded here; the saved mitigation holds the thresholds in full."
        if is_saved
        else "Fitted on half of the rows. A saved mitigation is fitted again on all of them."
    )
    caption += " Each person has the chance of the last line of their group that their score meets." * by_lot
    return [
        Table(
            "The rule" if is_saved else "The rule that was tested",
            columns,
            rows,
            caption + (f" It has {len(rules):,} rows." if shown is not rules else ""),
        )
    ]


def _groups(search: Search, method: str) -> Table:
    rows = search.rows("mitigation_groups", method)
    largest = sorted(rows, key=lambda row: -row["n"])[:MOST_GROUPS]
    metric, label = search.metric(rows[0]), rows[0]["class"]
    title = metric.title + (f" of class {label}" if isinstance(label, str) else "")
    columns: dict[str, tuple[str, Style]] = {
        "n": ("Rows", "count"),
        "before": (f"{title} today", metric.style),
        "after": (f"{title} after", metric.style),
    }
    if pd.notna(rows[0]["gain"]):
        if metric.name != "favourable_rate":
            favours = search.favours.capitalize()
            columns |= {
                "favoured_before": (f"{favours} today", "percent"),
                "favoured_after": (f"{favours} after", "percent"),
            }
        columns |= {"gain": ("Gain", "count"), "lose": ("Lose", "count")}
    elif pd.notna(rows[0]["changed"]):
        columns["changed"] = ("Decisions changed", "count")
    return Table(
        "Who is affected",
        ["Group", *(heading for heading, _ in columns.values())],
        [
            [
                group_name(search.attribute, row["group"]),
                *(Number(row[key], style) for key, (_, style) in columns.items()),
            ]
            for row in rows
            if row in largest
        ],
        f"The {len(largest)} largest groups. None with under 5 rows is shown."
        if sum(row["n"] for row in largest) < search.details["rows"]["judging"] - 0.5
        else "",
    )


def _elsewhere(search: Search, method: str) -> list[Block]:
    pairs = search.side_effects(method)
    has_two = len(search.result.primary["metrics"]) > 1
    rows: list[list[Cell]] = [
        [
            f"{'Primary metrics' if after['is_primary'] and has_two else search.metric(after).title} by {after['of']}",
            search.named_gap(before, False) if before["is_primary"] else search.gap(before, False),
            status(before),
            search.named_gap(after, False) if after["is_primary"] else search.gap(after, False),
            status(after),
        ]
        for before, after in pairs
    ]
    columns = ["Widest gap in", "Today", "Verdict today", "After", "Verdict after"]
    caption = "A crossing on this half of the rows alone may be chance. Watch it after the change."
    is_unsure = any(crosses(before, after) and not after["certain"] for before, after in pairs)
    return [Table("Other attributes and metrics", columns, rows, caption * is_unsure)] if rows else []
