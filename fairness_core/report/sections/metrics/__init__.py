"""The verdict, then each attribute's gaps, then overall performance."""

from fairness_core.blocks import Block, Bullets, Details, Section, Text, Verdict
from fairness_core.engine.result import AuditResult
from fairness_core.report.finding import attribute_status, comparison_text, comparisons, performance_sentences
from fairness_core.report.sections.metrics import charts, tables
from fairness_core.report.sections.metrics.method import method_points
from fairness_core.report.sections.summary import verdict_blocks


def sections(result: AuditResult) -> list[Section]:
    return [
        Section(
            "verdict",
            "Verdict",
            [*verdict_blocks(result), Details("Method", [Bullets(method_points(result))])],
        ),
        *(attribute_section(result, name) for name in result.references),
        overall_section(result),
    ]


def attribute_section(result: AuditResult, attribute: str) -> Section:
    rows = comparisons(result, attribute)
    text = "No two of its groups have enough cases to compare."
    if rows and rows[0]["judged"]:
        text = comparison_text(result, rows[0])
    blocks: list[Block] = [Verdict(attribute_status(result, attribute), text)]
    blocks += charts.gap_charts(result, rows)
    blocks += charts.heatmaps(result, attribute)
    if rows:
        blocks.append(tables.judged(result, rows))
    blocks += charts.calibration(result, attribute)
    blocks += charts.sensitivity(result, attribute)
    blocks += [
        Details(f"Every metric by {attribute}", tables.by_group(result, attribute), appendix=True),
        Details(
            f"Every difference and ratio by {attribute}", tables.every_gap(result, attribute), appendix=True
        ),
        Details(f"Measures of {attribute} as a whole", tables.whole(result, attribute), appendix=True),
    ]
    return Section(f"attribute:{attribute}", f"Gaps by {attribute}", blocks)


def overall_section(result: AuditResult) -> Section:
    blocks = [*charts.by_threshold(result), *tables.overall(result)]
    if result.spec.performance:
        blocks.insert(0, Text(" ".join(performance_sentences(result)), "finding"))
    return Section("overall", "Overall performance" if result.spec.performance else "Overall", blocks)
