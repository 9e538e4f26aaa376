"""How far a judge can be trusted: beside its results, after an evaluation, and after training."""

from collections.abc import Sequence

from fairness_core.blocks import Block, Bullets, Cell, Notice, Number, Section, Table, Text
from fairness_core.content.evaluation import BIASED_F1
from fairness_core.content.result import ReviewResult
from fairness_core.errors import counted
from fairness_core.report.sections.review.words import Row, capital, count, records, shortened


def beside_results(result: ReviewResult) -> list[Block]:
    judge = result.judge
    local = f"{judge['name']}, on this machine. Nothing was sent anywhere."
    who = f"The content was sent to {judge['destination']}." if judge["destination"] else local
    blocks: list[Block] = [Text("How far to trust the judge", "heading"), Text(who)]
    if judge["error_rates"]:
        title = "Its controls" if judge["destination"] else "Its measured error rates"
        blocks.append(_measurements(title, judge["error_rates"]))
    else:
        blocks.append(Text("Its error rates have not been measured."))
    return blocks + _limits(result)


def sections(result: ReviewResult) -> list[Section]:
    measured = records(result.table("measurements"))
    is_training = result.kind == "training"
    rows = counted(result.details["rows"] if is_training else len(result.items), "labelled row")
    opening = (
        f"A judge was trained and tested on {rows}"
        if is_training
        else f"{result.judge['name']} was scored on {rows}"
    )
    lead = next((row for row in measured if row["name"] == BIASED_F1), measured[0] if measured else None)
    figure = (
        f"{lead['name']}: {_figure(lead)}."
        if lead
        else "The judge and the file have no field in common to score."
    )
    blocks: list[Block] = [Text(f"{opening}. {figure}", "finding")]
    if measured:
        blocks.append(_measurements("On rows that it had not seen" if is_training else "Scores", measured))
    caution = Text(
        "These figures hold for text like this file's. A judge can do far worse on another kind.", "caption"
    )
    blocks += [*failed_controls(result), *_confusion(result), *result.notices]
    blocks += _limits(result) if is_training else [caution]
    return [Section("summary", "Summary", blocks), *([] if is_training else _unjudged(result))]


def failed_controls(result: ReviewResult) -> list[Notice]:
    text = "The model misjudged plain controls, so its verdicts should not be relied on. Use a larger one."
    return [Notice("error", text)] if result.judge["failed_controls"] else []


def _limits(result: ReviewResult) -> list[Block]:
    return [Bullets(result.judge["limits"])] if result.judge["limits"] else []


def _figure(row: Row) -> Number:
    return Number(row["value"], "percent" if row["is_share"] else "ratio", row["low"], row["high"])


def _measurements(title: str, rows: Sequence[Row]) -> Table:
    sources = list(dict.fromkeys(row["data"] for row in rows))
    several = len(sources) > 1
    cells = [
        [row["name"], _figure(row), count(row["rows"]), *([row["data"]] if several else [])] for row in rows
    ]
    caption = f"Measured on: {sources[0]}. " if sources[0] and not several else ""
    columns = ["Measure", "Value", "Rows", *(["Measured on"] if several else [])]
    return Table(title, columns, cells, f"{caption}Ranges are 95% intervals.")


def _confusion(result: ReviewResult) -> list[Block]:
    if (table := result.table("confusion")).empty:
        return []
    grid = table.pivot_table("count", "true", "given", aggfunc="sum", fill_value=0)
    rows: list[list[Cell]] = [
        [capital(true), *map(count, counts.tolist())] for true, counts in grid.iterrows()
    ]
    return [
        Table(
            "What the judge said, by the file's label",
            ["The file's label", *map(capital, grid.columns)],
            rows,
        )
    ]


def not_judged(result: ReviewResult) -> list[Block]:
    items = result.items[~result.items["judged"]]
    rows: list[list[Cell]] = [
        [
            shortened(why),
            count(len(own)),
            ", ".join(f"{row + 1:,}" for row in own["row"][:5]) + "…" * (len(own) > 5),
        ]
        for why, own in sorted(items.groupby("not_judged"), key=lambda pair: -len(pair[1]))[:10]
    ]
    return [Table("Not judged", ["Why", "Items", "Rows"], rows)] if rows else []


def _unjudged(result: ReviewResult) -> list[Section]:
    blocks = not_judged(result)
    return [Section("not_judged", "Rows without a verdict", blocks)] if blocks else []
