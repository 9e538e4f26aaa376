"""Who gains and loses at the thresholds that the user set."""

from collections.abc import Sequence

from fairness_core.blocks import (
    Block,
    Cell,
    KeyFigure,
    KeyFigures,
    Number,
    Table,
)
from fairness_core.report.phrases import in_sentence
from fairness_core.report.sections.tradeoff.comparison import Row, TradeOff


def trial_blocks(view: TradeOff, row: Row) -> list[Block]:
    today = view.comparison["current"]
    figures = [
        KeyFigure(
            view.details["performance"]["title"],
            view.performance(row),
            f"today {view.performance(today)}",
        ),
        *(
            KeyFigure(f"Gap in {in_sentence(metric.title)}", gap, f"today {before}")
            for metric, gap, before in zip(view.metrics, view.gaps(row), view.gaps(today), strict=False)
        ),
    ]
    changes: list[Sequence[Cell]] = [
        [
            view.name(side),
            Number(row[f"{side}_gain"], "count"),
            Number(row[f"{side}_lose"], "count"),
            Number(today[f"{side}_favoured"], "percent"),
            Number(row[f"{side}_favoured"], "percent"),
        ]
        for side in ("group", "reference")
    ]
    columns = ["Group", "Gain", "Lose", "Rate today", "Rate after"]
    return [KeyFigures(figures), Table(f"Who gains and loses {view.favours}", columns, changes)]
