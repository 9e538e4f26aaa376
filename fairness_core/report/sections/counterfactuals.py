"""Counterfactuals: the protected value swapped, and nothing else."""

from typing import Any

from fairness_core.blocks import Block, Cell, Details, Notice, Number, Section, Table, Text, formatted
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.phrases import group_name
from fairness_core.report.sections.explain.person import row_name
from fairness_core.report.sections.explain.words import adverse_meaning, change, decision_words, sample_of

_MOST_ROWS = 12


def sections(result: AuditResult) -> list[Section]:
    details, table = result.details["counterfactuals"], result.table("counterfactuals")
    unread = listed(details["unread"], quote=False, last="or")
    nothing = "flips no decision" if details["has_decisions"] else f"changes no {details['score']['name']}"
    caveat = (
        f"The model does not read {unread}, so swapping {'it' if len(details['unread']) == 1 else 'them'} {nothing}. "
        "That proves nothing about proxies, which can carry the same information."
    )
    if table.empty:
        text = caveat if details["unread"] else "No group has enough rows to swap."
        return [Section("counterfactuals", "Swapping the protected value", [Text(text, "finding")])]
    table = table.assign(size=table["mean_change"].abs()).sort_values(
        ["flipped", "size"], ascending=False, kind="stable"
    )
    blocks: list[Block] = [Text(_finding(result, table.to_dict("records")[0]), "finding")]
    blocks += adverse_meaning(details["score"])
    blocks += [Notice("info", caveat)] if details["unread"] else []
    score, shares = details["score"]["name"], _shares(result)
    for attribute, own in table.groupby("attribute", sort=False):
        rows: list[list[Cell]] = [
            [
                row["group"],
                row["swapped_to"],
                Number(row["rows"], "count"),
                *(Number(row[key], "percent") for key in shares),
                change(row["mean_change"]),
                change(row["largest_change"]),
            ]
            for row in own.head(_MOST_ROWS).to_dict("records")
        ]
        columns = [
            "Group",
            "Swapped to",
            "Rows",
            *shares.values(),
            f"Mean change in {score}",
            "Largest change",
        ]
        caption = (
            f"The {_MOST_ROWS} swaps with most effect, of {len(own):,}." if len(own) > _MOST_ROWS else ""
        )
        blocks.append(Table(f"Swapping {attribute}", columns, rows, caption))
    if examples := result.individual.get("counterfactual_examples"):
        blocks.append(_examples(result, examples))
    method = (
        f"The model scores and decides {sample_of(details['rows'], result)} as they are, and again with "
        "another group's value: its commonest or, for a band of numbers, its median. Nothing else changes, so this "
        "shows only the attribute's direct effect."
    )
    return [
        Section(
            "counterfactuals", "Swapping the protected value", [*blocks, Details("Method", [Text(method)])]
        )
    ]


def _shares(result: AuditResult) -> dict[str, str]:
    details = result.details["counterfactuals"]
    if not details["has_decisions"]:
        return {}
    gained, lost = "To favourable", "To unfavourable"
    if label := details["score"]["class"]:
        gained, lost = (f"Into {label}", f"Out of {label}")[:: -1 if details["score"]["sign"] < 0 else 1]
    return {"flipped": "Decisions that flip", "to_favourable": gained, "to_unfavourable": lost}


def _finding(result: AuditResult, row: dict[str, Any]) -> str:
    details = result.details["counterfactuals"]
    group, other = (group_name(row["attribute"], row[key]) for key in ("group", "swapped_to"))
    moved = f"their mean {details['score']['name']} would change by {change(row['mean_change'])}"
    if details["has_decisions"]:
        moved = f"{formatted(row['flipped'], 'percent')} of their decisions would flip, and {moved}"
    return (
        f"Had {row['rows']:,} {result.wording.people} recorded as {group} been recorded as {other}, {moved}."
    )


def _examples(result: AuditResult, examples: list[dict[str, Any]]) -> Table:
    has_decisions = result.details["counterfactuals"]["has_decisions"]
    rows: list[list[Cell]] = [
        [
            row_name(case),
            f"{case['attribute']} {case['group']}, as {case['swapped_to']}",
            Number(case["score"]),
            Number(case["new_score"]),
            *(decision_words(result, case[key]) for key in ("decision", "new_decision") if has_decisions),
        ]
        for case in examples
    ]
    decisions = ["Decision", "Decision after"] * has_decisions
    return Table(
        "Examples", ["Row", "Swap", "Score", "Score after", *decisions], rows, "Those that change most."
    )
