"""Metrics as tables: a metric a row, a group a column."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from fairness_core.blocks import Block, Cell, Number, Table, Text
from fairness_core.engine.result import AuditResult
from fairness_core.report.finding import in_group_order
from fairness_core.report.phrases import gap_number, gap_of, ratio_note, value_of, verdict_status

Row = dict[str, Any]
COLUMNS_PER_TABLE = 6
MAX_GROUPS_SHOWN = 60
MAX_CLASSES_SHOWN = 10
MAX_COMPARISONS_SHOWN = 200

_EXTREMES = "Largest group value against smallest"
_WHOLE = {
    "impact_ratio": ("Four-fifths ratio", "Lowest favourable rate over the highest"),
    "equalized_odds_difference": (
        "Equalised odds difference",
        "The wider of the true and false positive rate gaps",
    ),
    "smoothed_edf": (
        "Differential fairness",
        "Smallest smoothed ratio of either decision's rate; 1 is equal",
    ),
    "mi_independence": ("Independence", "What the decision reveals of the group; 0 is nothing"),
    "mi_separation": ("Separation", "The same, once the outcome is known"),
    "mi_sufficiency": ("Sufficiency", "What the outcome reveals of the group, once the decision is known"),
}


def judged(result: AuditResult, rows: list[Row]) -> Table:
    """The comparisons that the verdict rests on."""
    metrics = [result.metrics[name] for name in result.primary["metrics"]]
    keys = [key for key, varies in (("class", "class" in rows[0]), ("metric", len(metrics) > 1)) if varies]
    has_complement = all(row["form"] == "ratio" for row in rows) and all(
        m.style == "percent" and (m.complement or m.name.endswith("_rate")) for m in metrics
    )
    cells: list[list[Cell]] = []
    for row in in_group_order(result, rows[:MAX_COMPARISONS_SHOWN]):
        metric = result.metrics[row["metric"]]
        status = verdict_status(row["verdict"], row["certain"], row["judged"])
        rest = 1 - row["reference_value"]
        cells.append(
            [
                *(metric.title if key == "metric" else row[key] for key in keys),
                row["group"],
                Number(row["group_value"], metric.style),
                row["reference"],
                Number(row["reference_value"], metric.style),
                gap_of(metric, row),
                *(
                    [Number((1 - row["group_value"]) / rest if rest else None, "ratio")]
                    if has_complement
                    else []
                ),
                Number(row["cases"], "count"),
                "Not judged" if row["group"] == "(missing)" else status,
            ]
        )
    forms = {row["form"] for row in rows}
    columns = [*(key.capitalize() for key in keys), "Group", "Its value", "Against", "Their value"]
    columns += [
        min(forms).capitalize() if len(forms) == 1 else "Gap",
        *(["Opposite ratio"] * has_complement),
        "Cases",
        "Verdict",
    ]
    notes = ["Cases are the rows that the metric counts, in the smaller group of the pair."]
    notes += ratio_note(rows) if len(forms) > 1 else []
    notes += [
        "The opposite ratio compares 100% minus each value: a ratio near 1 can hide a large one there."
    ] * has_complement
    if any(row["kind"] == "extremes" for row in rows):
        notes.append("The worst-off group is also compared with the best-off.")
    if len(rows) > MAX_COMPARISONS_SHOWN:
        notes.append(f"These are the {MAX_COMPARISONS_SHOWN} most serious of {len(rows):,}.")
    title = f"{metrics[0].title} by group" if len(metrics) == 1 else "The primary metrics by group"
    return Table(title, columns, cells, " ".join(notes))


def overall(result: AuditResult) -> list[Block]:
    table = result.table("overall")
    if "class" in table:
        table = table.assign(group=table["class"].fillna("All classes"))
        return list(_wide("Each class against the rest", result, table, _value))
    if result.primary["basis"] == "outcomes_only" and result.spec.task == "binary":
        table = table[table["metric"] == "base_rate"]
    rows: list[list[Cell]] = []
    for row in table.to_dict("records"):
        metric = result.metrics[row["metric"]]
        rows.append([metric.title, value_of(metric, row), metric.meaning])
    return [Table("All rows together", ["Metric", "Value", "Meaning"], rows)]


def by_group(result: AuditResult, attribute: str) -> list[Block]:
    table, note = _shown(result, "groups", attribute)
    return [
        *(
            t
            for title, part in _by_class(table, f"Values by {attribute}")
            for t in _wide(title, result, part, _value)
        ),
        *note,
    ]


def every_gap(result: AuditResult, attribute: str) -> list[Block]:
    table, note = _shown(result, "disparities", attribute)
    table = table[table["metric"].isin([name for name, m in result.metrics.items() if not m.tracks_size])]
    reference = result.references[attribute]
    blocks: list[Block] = []
    if table["group"].nunique() == 1:
        title = f"{table['group'].iloc[0]} against {reference}"
        for heading, part in _by_class(table.assign(group=table["form"].str.capitalize()), title):
            blocks += _wide(heading, result, part, _gap)
        return blocks
    for form, title in (("difference", f"Difference from {reference}"), ("ratio", f"Ratio to {reference}")):
        for heading, part in _by_class(table[table["form"] == form], title):
            blocks += _wide(heading, result, part, _gap)
    return [*blocks, *note]


def whole(result: AuditResult, attribute: str) -> list[Block]:
    table = result.table("attributes")
    blocks: list[Block] = []
    for title, part in _by_class(table[table["attribute"] == attribute], _EXTREMES):
        found = {row["metric"]: row for row in part.to_dict("records")}
        extremes: list[list[Cell]] = []
        for name, metric in result.metrics.items():
            difference, ratio = (found.get(f"{name}_max_{form}") for form in ("difference", "ratio"))
            if difference and pd.notna(difference["value"]):
                gaps = [
                    gap_number(metric, form, row["value"], row["low"], row["high"]) if row else ""
                    for form, row in (("difference", difference), ("ratio", ratio))
                ]
                extremes.append([metric.title, difference["group"], difference["reference"], *gaps])
        measures: list[list[Cell]] = [
            [name, Number(found[key]["value"], "number", found[key]["low"], found[key]["high"]), meaning]
            for key, (name, meaning) in _WHOLE.items()
            if key in found
        ]
        caption = "Groups of any size count here. The intervals allow for picking the two extremes."
        blocks += [
            Table(title, ["Metric", "Largest", "Smallest", "Difference", "Ratio"], extremes, caption)
        ] * bool(extremes)
        title = title.replace(_EXTREMES, "Other measures")
        blocks += [Table(title, ["Measure", "Value", "Meaning"], measures)] * bool(measures)
    return blocks or [Text("These need two groups.")]


def _value(result: AuditResult, row: Row) -> Number:
    return value_of(result.metrics[row["metric"]], row)


def _gap(result: AuditResult, row: Row) -> Number:
    return gap_of(result.metrics[row["metric"]], row)


def _shown(result: AuditResult, name: str, attribute: str) -> tuple[pd.DataFrame, list[Block]]:
    table, sizes = result.table(name), result.table("group_sizes")
    sizes = sizes[sizes["attribute"] == attribute]
    if table.empty:
        return pd.DataFrame(columns=["form", "group", "metric"]), []
    table = table[
        (table["attribute"] == attribute)
        & table["group"].isin(sizes.nlargest(MAX_GROUPS_SHOWN, "n")["group"])
    ]
    text = f"These are the {MAX_GROUPS_SHOWN} largest of {len(sizes):,} groups. The JSON holds them all."
    return table, [Text(text, "caption")] if len(sizes) > MAX_GROUPS_SHOWN else []


def _by_class(table: pd.DataFrame, title: str) -> Iterator[tuple[str, pd.DataFrame]]:
    if "class" not in table:
        yield title, table
        return
    parts = list(table.groupby(table["class"].fillna(""), sort=False))
    of_many = (
        f" (the first {MAX_CLASSES_SHOWN} classes are shown)" if len(parts) > MAX_CLASSES_SHOWN + 1 else ""
    )
    for label, part in parts[: MAX_CLASSES_SHOWN + (not of_many)]:
        yield (
            f"Class {label}: {title}{of_many}" if label else f"All classes: {title}",
            part,
        )


def _wide(
    title: str, result: AuditResult, table: pd.DataFrame, cell: Callable[[AuditResult, Row], Cell]
) -> Iterator[Table]:
    cells = {(row["metric"], row["group"]): cell(result, row) for row in table.to_dict("records")}
    metrics, groups = list(table["metric"].unique()), list(table["group"].unique())
    each = math.ceil(len(groups) / math.ceil(len(groups) / COLUMNS_PER_TABLE)) if groups else 1
    for start in range(0, len(groups), each):
        shown = groups[start : start + each]
        rows: list[list[Cell]] = [
            [result.metrics[name].title, *(cells.get((name, group), "") for group in shown)]
            for name in metrics
        ]
        yield Table(f"{title}, continued" if start else title, ["Metric", *shown], rows)
