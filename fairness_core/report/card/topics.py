"""A card's figures as tables with named rows, which is what lets two cards be lined up."""

from collections import Counter
from dataclasses import dataclass

from fairness_core.blocks import Cell, Number, Status, Table
from fairness_core.data.groups import MISSING
from fairness_core.engine.card import Figure, Gap, Mitigation, ModelCard
from fairness_core.metrics.metric import Metric
from fairness_core.report.phrases import gap_of, verdict_status
from fairness_core.report.settings import setting_rows
from fairness_core.report.writing import CONCLUSIONS, input_title

MAX_ROWS = 60


@dataclass(frozen=True)
class Topic:
    """`rows` maps the cells under `names` to the cells under `values`."""

    title: str
    names: tuple[str, ...]
    values: tuple[str, ...]
    rows: dict[tuple[str, ...], tuple[Cell, ...]]
    caption: str = ""

    def table(self) -> Table:
        rows = [[*names, *values] for names, values in self.rows.items()]
        return shortened(Table(self.title, [*self.names, *self.values], rows, self.caption))


def shortened(table: Table) -> Table:
    if len(table.rows) <= MAX_ROWS:
        return table
    note = f"These are the first {MAX_ROWS} of {len(table.rows):,} rows; the card's JSON has them all."
    return Table(table.title, table.columns, table.rows[:MAX_ROWS], f"{table.caption} {note}".strip())


def card_status(card: ModelCard) -> Status:
    return verdict_status(card.verdict, card.certain)


def outcome(card: ModelCard) -> Topic:
    rows: dict[str, Cell] = {
        "Verdict": card_status(card),
        "Judged on": ", ".join(card.metrics[name].title for name in card.primary),
        "Checks passed": f"{sum(c.passed for c in card.checks)} of {len(card.checks)}"
        if card.checks
        else "No checks",
        "Conclusion": CONCLUSIONS[card.conclusion] if card.conclusion else "None recorded",
        "Rows audited": f"{card.rows_used:,}",
        "Rows excluded": f"{card.rows_read - card.rows_used:,}",
    }
    return Topic("At a glance", ("Item",), ("Value",), {(name,): (cell,) for name, cell in rows.items()})


def inputs(card: ModelCard) -> Topic:
    rows: dict[tuple[str, ...], tuple[Cell, ...]] = {}
    seen = Counter[str]()
    for entry in card.inputs:
        seen[entry.role] += 1
        role = input_title(entry.role) + (f" {seen[entry.role]}" if seen[entry.role] > 1 else "")
        rows[role,] = (entry.name, entry.sha256[:12] if entry.sha256 else "None")
    if card.model:
        rows["Kind of model",] = (card.model, "")
    return Topic("Inputs", ("Input",), ("Name", "Hash"), rows, "A hash is the start of the input's SHA-256.")


def settings(card: ModelCard) -> Topic:
    titles = {name: metric.title for name, metric in card.metrics.items()}
    rows = setting_rows(card.settings, titles)
    title = "Options that were chosen, or that the data decided"
    return Topic(title, ("Option",), ("Value",), {(name,): (text,) for name, text in rows})


def performance(card: ModelCard) -> Topic:
    return Topic(
        "All rows together",
        ("Metric",),
        ("Value",),
        {(_title(card, figure),): (_value(card, figure),) for figure in card.performance},
        _intervals(card),
    )


def groups(card: ModelCard) -> Topic:
    return Topic(
        "By group",
        ("Metric", "Attribute", "Group"),
        ("Rows", "Value"),
        {
            (_title(card, f), f.attribute, f.group): (Number(f.n, "count"), _value(card, f))
            for f in sorted(card.groups, key=lambda f: (f.metric not in card.primary, _title(card, f)))
        },
    )


def gaps(card: ModelCard) -> Topic:
    return Topic(
        "Gaps between groups, the most serious first",
        ("Metric", "Comparison"),
        ("Gap", "Verdict"),
        {
            (f"{_title(card, gap)}, {gap.form}", f"{gap.attribute}: {gap.group} against {gap.reference}"): (
                _gap(card, gap),
                "Not judged"
                if gap.group == MISSING
                else verdict_status(gap.verdict, gap.certain, gap.judged),
            )
            for gap in card.gaps
        },
    )


def checks(card: ModelCard) -> Topic:
    results = {True: Status("Passed", "good"), False: Status("Failed", "bad")}
    return Topic(
        "Checks",
        ("Check",),
        ("Result", "Reason"),
        {(c.name,): (results[c.passed], c.reason) for c in card.checks},
    )


def importance(card: ModelCard) -> Topic:
    return Topic(
        "The features that move the score most",
        ("Feature",),
        ("Importance",),
        {(row.feature,): (Number(row.importance),) for row in card.importance},
        "Importance is the mean size of a feature's SHAP value, in units of the score.",
    )


def causes(card: ModelCard) -> Topic:
    return Topic(
        "The features behind each gap that is outside tolerance",
        ("Comparison", "Feature"),
        ("Contribution",),
        {
            (f"{row.attribute}: {row.group} against {row.reference}", row.feature): (
                Number(row.contribution, "change"),
            )
            for row in card.causes
        },
        "A contribution is the feature's part of the difference between the two groups' mean scores.",
    )


def proxies(card: ModelCard) -> Topic:
    return Topic(
        "Features that stand in for a protected attribute",
        ("Attribute", "Feature"),
        ("Strength",),
        {(row.attribute, row.feature): (Number(row.phik, "ratio"),) for row in card.proxies},
        "Strength is the correlation phi-K, from 0 to 1.",
    )


def mitigations(card: ModelCard) -> Topic:
    measure = card.metrics.get(card.performance_measure or "")
    return Topic(
        "Mitigations that were measured",
        ("Attribute", "Method"),
        ("Performance", "Verdict"),
        {
            (row.attribute, row.title + _use_of_attribute(row)): (
                Number(row.performance, measure.style if measure else "number"),
                verdict_status(row.verdict, row.certain),
            )
            for row in card.mitigations
        },
        f"Performance is {measure.title.lower() if measure else 'measured'}, on rows that the method did not see. "
        "Being measured does not mean that a method is in use.",
    )


def _use_of_attribute(row: Mitigation) -> str:
    return (
        " (uses the attribute)" if row.needs_attribute else " (infers the attribute)" * row.infers_attribute
    )


def _intervals(card: ModelCard) -> str:
    level = card.settings.get("confidence", 0.95)
    return f"Intervals are {level * 100:g}%." if isinstance(level, float) else ""


def _title(card: ModelCard, figure: Figure) -> str:
    return card.metrics[figure.metric].title + (f", class {figure.label}" if figure.label else "")


def _value(card: ModelCard, figure: Figure) -> Number:
    return Number(figure.value, card.metrics[figure.metric].style, figure.low, figure.high)


def _gap(card: ModelCard, gap: Gap) -> Number:
    metric = Metric(gap.metric, "", style=card.metrics[gap.metric].style)
    return gap_of(metric, {**gap.model_dump(), "value": float("nan") if gap.value is None else gap.value})
