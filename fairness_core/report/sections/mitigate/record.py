"""The record of the search: every candidate tried, and every method that could not run."""

from itertools import zip_longest

from fairness_core.blocks import Block, Cell, Details, Table, Text
from fairness_core.report.sections.mitigate.search import Row, Search, status

_RUNG = " of the full shift; best performance, ignoring the gap"
_LADDERS = 3


def record(search: Search, *first: Block) -> Details:
    candidates = search.rows("mitigation_candidates")
    rungs = [row for row in candidates if row["setting"].endswith(_RUNG)]
    others = [row for row in candidates if not row["setting"].endswith(_RUNG)]
    by_verdict: dict[str, list[Row]] = {}
    for row in sorted(others, key=_standing):
        by_verdict.setdefault(status(row).text, []).append(row)
    tried = sum(row["method"] in search.methods for row in candidates)
    blocks: list[Block] = [
        *first,
        Text(
            f"Candidates tried: {tried}. Each was tuned on one half of the rows and measured on the other. "
            "Settings that gave the same figures share a row. The JSON result has each, with its intervals."
        ),
        *(_candidates(search, verdict, rows) for verdict, rows in by_verdict.items()),
        *([_ladder(search, rungs)] if rungs else []),
        *skipped(search),
    ]
    return Details(f"Record of the search by {search.attribute}", blocks, appendix=True)


def skipped(search: Search) -> list[Block]:
    by_reason: dict[str, list[str]] = {}
    for row in search.details["could_not_run"]:
        if row["attribute"] == search.attribute:
            by_reason.setdefault(row["reason"], []).append(search.title(row["method"]))
    rows = [[", ".join(titles), reason] for reason, titles in by_reason.items()]
    return [Table("Methods that could not run", ["Method", "Why"], rows)] if rows else []


def _standing(row: Row) -> int:
    """From surely within to surely outside, and then those that could not be judged."""
    return {"within": -1, "outside": 1}.get(row["verdict"], 3) * (1 + row["certain"])


def _candidates(search: Search, verdict: str, rows: list[Row]) -> Table:
    # Several aims often end at the very same thresholds.
    alike: dict[tuple[str, float, float], list[Row]] = {}
    for row in rows:
        alike.setdefault((row["method"], row["performance"], row["gap"]), []).append(row)
    cells: list[list[Cell]] = [
        [
            search.title(row["method"]),
            row["setting"][:1].upper()
            + row["setting"][1:]
            + " (chosen)" * (row["chosen"] and row["method"] in search.methods)
            + f", and {len(others)} more alike" * bool(others),
            search.performance(row, False),
            search.named_gap(row, False),
        ]
        for row, *others in alike.values()
    ]
    return Table(verdict, ["Option", "Setting", search.measure, search.gap_title], cells)


def _ladder(search: Search, rungs: list[Row]) -> Table:
    """Side by side, as there are dozens."""
    cells: list[list[Cell]] = [
        [row["setting"].removesuffix(_RUNG), search.performance(row, False), search.gap(row, False)]
        for row in rungs
    ]
    blank: list[Cell] = ["", "", ""]
    height = -(-len(cells) // _LADDERS)
    ladders = [cells[start : start + height] for start in range(0, len(cells), height)]
    return Table(
        "Blind adjustment at each size of shift",
        ["Shift", search.measure, "Gap"] * len(ladders),
        [[cell for own in row for cell in own] for row in zip_longest(*ladders, fillvalue=blank)],
        "The full shift is the one at which every group would want the same threshold. Each is shown at its "
        "best threshold, ignoring the gap.",
    )
