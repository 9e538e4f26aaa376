"""The subgroups that the scan confirmed."""

from fairness_core.blocks import (
    Block,
    Bullets,
    Cell,
    Details,
    Number,
    Section,
    Table,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import counted, listed
from fairness_core.report.phrases import gap_number, in_sentence, ratio_note
from fairness_core.report.sections.statistics.shared import (
    MAX_DOTS,
    MAX_ROWS,
    Row,
    dots,
    gap_chart,
    metric_phrase,
    records,
)


def sections(result: AuditResult) -> list[Section]:
    details = result.details["scan"]
    rows, explained = records(result, "subgroups"), records(result, "explained_subgroups")
    factors = listed(result.spec.control, quote=False) if result.spec.control else "the features"
    blocks: list[Block] = [Text(_finding(result, rows, explained, factors), "finding")]
    for name in dict.fromkeys(row["metric"] for row in rows):
        own = [row for row in rows if row["metric"] == name][:MAX_DOTS]
        layer = dots(own, [_name(row) for row in own], "bad", "gap")
        blocks.append(gap_chart(result, "Subgroups against their peers", own, layer))
    if rows:
        blocks.append(_table(result, "Confirmed subgroups", rows))
    if explained:
        text = (
            f"The gaps in the next table held on the confirming rows, but could not be told apart from "
            f"differences in {factors}. A feature can stand in for a group, which the explanations and proxies examine."
        )
        blocks += [Text(text), _table(result, f"Gaps that {factors} may account for", explained)]
    method = Details("Method", [Bullets(_method(result, details, factors))])
    return [Section("scan", "Subgroup scan", [*blocks, method])]


def _finding(result: AuditResult, rows: list[Row], explained: list[Row], factors: str) -> str:
    if rows:
        most = "worst-treated" if rows[0]["worse_off"] and "class" not in rows[0] else "most different"
        count = f"the {most} of {len(rows)} subgroups" if len(rows) > 1 else "the one subgroup"
        return (
            f"{_values(result, rows[0])} This is {count} whose gap held on rows that the search did not use, and "
            f"remained after allowing for {factors}."
        )
    if explained:
        return (
            f"{_values(result, explained[0])} This gap may run through {factors}, which does not justify it. The scan "
            "found no subgroup treated worse than rows that are otherwise alike."
        )
    names = (in_sentence(result.metrics[name].title) for name in result.details["scan"]["metrics"])
    return (
        f"The scan confirmed no subgroup whose {listed(names, quote=False, last='or')} is outside tolerance "
        "against its peers. A small subgroup or a modest gap could still be missed."
    )


def _values(result: AuditResult, row: Row) -> str:
    own, other = (formatted(row[key], result.metrics[row["metric"]].style) for key in ("value", "peer_value"))
    where = f"where {row['among']}, " if row["among"] else ""
    return (
        f"In the rows kept back for confirming, {where}the {metric_phrase(result, row)} is {own} for "
        f"{result.wording.people} whose {row['subgroup']}, and {other} for the rest."
    )


def _name(row: Row) -> str:
    name = f"{row['subgroup']}, where {row['among']}" if row["among"] else row["subgroup"]
    return f"{name}; class {row['class']}" if "class" in row else name


def _table(result: AuditResult, title: str, rows: list[Row]) -> Table:
    confirming = result.details["scan"]["confirming_rows"]
    cells: list[list[Cell]] = []
    for row in rows[:MAX_ROWS]:
        metric = result.metrics[row["metric"]]
        cells.append(
            [
                row["subgroup"],
                row["among"] or "Everyone",
                f"{metric.title}, class {row['class']}" if "class" in row else metric.title,
                Number(row["n"], "count"),
                Number(row["value"], metric.style),
                Number(row["peer_value"], metric.style),
                gap_number(metric, row["form"], row["gap"], row["low"], row["high"]),
            ]
        )
    columns = ["Subgroup", "Among", "Metric", "Rows", "Value", "Peers", "Gap"]
    notes = [f"Every figure is from the {confirming:,} confirming rows.", *ratio_note(rows)]
    return Table(title, columns, cells, " ".join(notes))


def _method(result: AuditResult, details: Row, factors: str) -> list[str]:
    points = [
        f"{details['searched_rows']:,} random rows were searched for subgroups of up to three conditions on "
        f"{listed([*details['attributes'], *details['features']], 20, quote=False)}.",
        "A subgroup always names a protected group. Its peers are the other rows that meet the same conditions on "
        "features, so a feature that lowers everyone's chances is never reported.",
        f"The search's {counted(details['candidates'], 'candidate')} went on to the other "
        f"{details['confirming_rows']:,} rows. To be confirmed, a gap must be outside tolerance, larger than "
        "chance after adjusting for the number of candidates, and not explained by an earlier finding.",
        f"The gap is then regression-adjusted for {factors}, and is a finding only if what remains is still "
        "outside tolerance and larger than chance. Something that the file does not record may still explain it.",
    ]
    if details["features_left_out"]:
        points.append(
            f"The last {counted(details['features_left_out'], 'feature')} did not fit in the search."
        )
    if result.spec.membership:
        points.append("Where groups are probabilities, each row is put in its likeliest one.")
    return points
