"""Performance and the gap over two thresholds."""

from fairness_core.blocks import Block, Cell, Details, Section, Table, Text
from fairness_core.engine.result import AuditResult
from fairness_core.report.phrases import in_sentence
from fairness_core.report.sections.tradeoff.comparison import Row, TradeOff, neutral_limit
from fairness_core.report.sections.tradeoff.contour import contour

MOST_IN_FULL = 2
MOST_LISTED = 40


def sections(result: AuditResult) -> list[Section]:
    comparisons = result.details["tradeoff"]["comparisons"]
    # The most serious comparison of each attribute comes first.
    leading = {own["attribute"]: own for own in reversed(comparisons) if "surface" in own}
    blocks: list[Block] = []
    first, *others = [own for own in comparisons if own in leading.values()]
    for place, comparison in enumerate([first, *(own for own in others if own["is_outside"])][:MOST_IN_FULL]):
        view = TradeOff(result, comparison)
        blocks += [Text(view.title[:1].upper() + view.title[1:], "heading")] if place else []
        blocks += [
            view.finding("body" if place else "finding"),
            contour(view, comparison["surface"]),
            *view.tables(),
        ]
    return [Section("tradeoff", "Trade-offs", [*blocks, *closing(result)])]


def closing(result: AuditResult) -> list[Block]:
    details = result.details["tradeoff"]
    views = [TradeOff(result, comparison) for comparison in details["comparisons"][:MOST_LISTED]]
    search = (
        "The marked points are exact: they come from every threshold that separates two scores, not from the grid "
        "that is drawn."
        if details["exact"]
        else "The best pairs come from a fine grid of thresholds, as this measure could not be searched exactly."
    )
    method = [
        Text(
            "Performance is measured on the rows of the group and its reference together. The gap is the group's "
            f"value minus the reference's, and neutral thresholds leave at most "
            f"{neutral_limit(result)}. {search}"
        ),
        Text(
            "The points are chosen on the same rows that they are measured on, so they flatter. Mitigation judges "
            "thresholds on rows that it did not see."
        ),
    ]
    every = (
        [Details("Trade-offs for every comparison", [_overview(views)], appendix=True)]
        if len(views) > 1
        else []
    )
    return [*every, Details("Method", method)]


def _overview(views: list[TradeOff]) -> Table:
    def cells(view: TradeOff, row: Row | None) -> list[Cell]:
        return [view.performance(row), view.gaps(row)[0]] if row else ["n/a", "n/a"]

    measure = views[0].details["performance"]["title"]
    return Table(
        f"{measure} and the gap, for each comparison",
        ["Comparison", "Today", "Gap today", "Single", "Gap at single", "Split", "Gap at split", "Neutral"],
        [
            [
                view.title,
                *cells(view, view.comparison["current"]),
                *cells(view, view.points.get("single")),
                *cells(view, view.points.get("split")),
                cells(view, view.points.get("neutral"))[0],
            ]
            for view in views
        ],
        f"Today, Single, Split and Neutral give {in_sentence(measure)}. Single is the best threshold for both groups, "
        "split the best pair, and neutral the best pair with no gap.",
    )
