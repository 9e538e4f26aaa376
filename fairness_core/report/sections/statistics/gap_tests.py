"""Which gaps are larger than chance, and how large they are."""

import math

from fairness_core.blocks import (
    Axis,
    Band,
    Block,
    Bullets,
    Cell,
    Chart,
    Details,
    Number,
    Section,
    Status,
    Table,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult, plain
from fairness_core.errors import counted
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.report.phrases import group_name, in_sentence
from fairness_core.report.sections.statistics.shared import (
    MAX_DOTS,
    MAX_ROWS,
    Row,
    dots,
    dots_caption,
    left_out,
    p_phrase,
    pair_labels,
    pair_name,
    records,
)


def tests_section(result: AuditResult) -> Section:
    rows = [row for row in records(result, "statistics") if not math.isnan(row["difference"])]
    blocks: list[Block] = []
    serious = [row["metric"] for row in records(result, "comparisons")[:1]]
    for name in sorted(dict.fromkeys(row["metric"] for row in rows), key=lambda name: name not in serious):
        metric, own = result.metrics[name], [row for row in rows if row["metric"] == name]
        ranked = sorted(
            own, key=lambda row: (not row["significant"], -abs(row["z"]) if row["z"] == row["z"] else 0)
        )
        blocks.append(Text(_finding(result, metric, ranked), "body" if blocks else "finding"))
        if len(blocks) == 1:
            blocks.append(_chart(result, metric, [row for row in own if row in ranked[:MAX_DOTS]], len(own)))
        blocks.append(_table(metric, [row for row in own if row in ranked[:MAX_ROWS]], len(own)))
    blocks = blocks or [Text("No two groups have cases to compare, so nothing was tested.", "finding")]

    return Section(
        "statistics", "Tests and effect sizes", [*blocks, Details("Method", [Bullets(_method(result, rows))])]
    )


def _method(result: AuditResult, rows: list[Row]) -> list[str]:
    spec, are_rates = result.spec, {not math.isnan(row["fisher_p"]) for row in rows}
    points = {
        "A test asks whether a gap is larger than chance, and the verdict whether it is larger than the tolerance. "
        "With many rows a tiny gap passes the test; with few, a wide one may not.": True,
        "Rates get the pooled two-proportion z and Fisher's two-sided exact p.": True in are_rates,
        "A metric that is not a rate gets the z and p at which its interval first reaches 0.": False
        in are_rates,
        "The adjusted p is Holm's, over every comparison of named groups on that metric.": True,
        "The reference was picked as the best-off, so every pair counts as tested.": "@best"
        in spec.reference.values(),
        "Tests use the effective number of cases, which allows for weights and repeated customers.": bool(
            spec.weight or spec.id
        ),
        "Tests of metrics that need outcomes take the assumed default rate as true.": infers_outcomes(spec),
        "Cohen's d is the difference in pooled standard deviations: about 0.2 is small and 0.8 large. The "
        "shortfall is what the whole group lacks against the reference or, for a cost or a harm, bears in "
        "excess. A negative one is the reverse.": True,
    }
    return [text for text, applies in points.items() if applies]


def _finding(result: AuditResult, metric: Metric, ranked: list[Row]) -> str:
    tested = sum(not math.isnan(row["holm_p"]) for row in ranked)
    clear, title, row = sum(row["significant"] for row in ranked), in_sentence(metric.title), ranked[0]
    if not clear:
        return f"No gap in {title} is larger than chance could explain, in {counted(tested, 'comparison')}."
    opening = f"In {title}, {clear} of {tested:,} gaps "
    opening += "is larger than chance:" if clear == 1 else "are larger than chance. The clearest is"
    if tested == 1:
        opening = f"The gap in {title} is larger than chance:"
    values = " against ".join(
        formatted(row[f"{side}_value"], metric.style) for side in ("group", "reference")
    )
    text = f"{opening} {pair_name(row)}, at {values} (adjusted {p_phrase(row['holm_p'])})."
    if row["shortfall"] >= 1 and result.spec.task == "binary":
        favours = (
            "favourable outcomes" if result.primary["basis"] == "outcomes_only" else result.wording.favours
        )
        whom = group_name(row["attribute"], row["group"])
        text += f" At the same rate, {whom} would have had about {row['shortfall']:,.0f} more {favours}."
    return text


def _chart(result: AuditResult, metric: Metric, rows: list[Row], total: int) -> Chart:
    colours = [result.colour(row["attribute"], row["group"]) for row in rows]
    return Chart(
        f"Differences in {in_sentence(metric.title)}",
        Axis("Group minus reference", metric.gap_style),
        Axis(),
        [Band("x", 0, 0), dots(rows, pair_labels(rows), colours, "difference")],
        f"{dots_caption(result)} They are not adjusted for the number of comparisons."
        + left_out(len(rows), total, "clearest"),
    )


def _table(metric: Metric, rows: list[Row], total: int) -> Table:
    def has(key: str) -> bool:
        return any(not math.isnan(row[key]) for row in rows)

    p_key = "fisher_p" if has("fisher_p") else "p"
    columns: dict[str, list[Cell]] = {
        "Comparison": [*pair_labels(rows)],
        "Difference": [Number(row["difference"], metric.gap_style, row["low"], row["high"]) for row in rows],
    }
    if has("cohens_d"):
        columns["Cohen's d"] = [Number(plain(row["cohens_d"]), "ratio") for row in rows]
    if has("odds_ratio"):
        columns["Odds ratio"] = [
            Number(plain(row["odds_ratio"]), "ratio", row["odds_ratio_low"], row["odds_ratio_high"])
            for row in rows
        ]
    if has("shortfall"):
        title = "Shortfall in total" if metric.amount else "Shortfall"
        columns[title] = [Number(row["shortfall"], "count") for row in rows]
    columns["z"] = [Number(row["z"], "ratio") for row in rows]
    columns["Fisher's p" if p_key == "fisher_p" else "p"] = [Number(row[p_key], "p") for row in rows]
    columns["Adjusted p"] = [Number(row["holm_p"], "p") for row in rows]
    columns["Beyond chance"] = [_status(row) for row in rows]
    caption = left_out(len(rows), total, "clearest").strip()
    return Table(
        f"Tests of {in_sentence(metric.title)}",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        caption,
    )


def _status(row: Row) -> Cell:
    if math.isnan(row["holm_p"]):
        return Status("Not tested", "neutral")
    return Status("Yes", "warning") if row["significant"] else Status("No", "neutral")
