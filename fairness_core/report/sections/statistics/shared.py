"""Pieces that the statistical sections have in common."""

from collections.abc import Sequence
from typing import Any

from fairness_core.blocks import Axis, Band, Chart, Colour, Layer, Points, formatted
from fairness_core.data.groups import MISSING
from fairness_core.engine.result import AuditResult
from fairness_core.report.phrases import gap_style, group_name, in_sentence

Row = dict[str, Any]
MAX_DOTS = 24
MAX_ROWS = 60
DECISIONS_ONLY = (
    "Reject inference describes only the audited groups and decisions, so outcomes are not compared."
)


def records(result: AuditResult, name: str) -> list[dict[str, Any]]:
    return result.table(name).to_dict("records")


def pair_name(row: Row, with_class: bool = True) -> str:
    attribute, group = row["attribute"], row["group"]
    name = f"{f'Blank {attribute}' if group == MISSING else group_name(attribute, group)} against {row['reference']}"
    return f"{name}, class {row['class']}" if with_class and isinstance(row.get("class"), str) else name


def pair_labels(rows: Sequence[Row]) -> list[str]:
    """Names for a chart's rows, which must differ even where two attributes share their groups' names."""
    names = [pair_name(row) for row in rows]
    attributes = {(name, row["attribute"]) for name, row in zip(names, rows, strict=True)}
    if len(attributes) == len(set(names)):
        return names
    return [f"{name} ({row['attribute']})" for name, row in zip(names, rows, strict=True)]


def metric_phrase(result: AuditResult, row: Row) -> str:
    title = in_sentence(result.metrics[row["metric"]].title)
    return f"{title} for class {row['class']}" if isinstance(row.get("class"), str) else title


def dots(
    rows: Sequence[Row],
    names: Sequence[str],
    colour: Colour | Sequence[Colour],
    key: str = "value",
    **look: Any,
) -> Points:
    """A dot and its interval for each row."""
    interval = [row["low"] for row in rows], [row["high"] for row in rows]
    return Points([row[key] for row in rows], list(names), colour=colour, x_interval=interval, **look)


def gap_chart(result: AuditResult, title: str, rows: Sequence[Row], points: Points) -> Chart:
    """Gaps in one metric, over their tolerance band if they share one."""
    metric, form = result.metrics[rows[0]["metric"]], rows[0]["form"]
    parity = float(form == "ratio")
    layers: list[Layer] = [Band("x", parity, parity), points]
    if len({row["limit_high"] for row in rows}) == 1:
        layers.insert(0, Band("x", rows[0]["limit_low"], rows[0]["limit_high"], "Tolerance"))
    is_log = form == "ratio" and all(float(value) > 0 for value in points.x)
    axis = Axis(f"{form.capitalize()} in {in_sentence(metric.title)}", gap_style(metric, form), log=is_log)
    return Chart(title, axis, Axis(), layers, dots_caption(result))


def level(result: AuditResult) -> str:
    return f"{result.spec.confidence * 100:g}%"


def dots_caption(result: AuditResult) -> str:
    return f"Dots are estimates, and lines their {level(result)} intervals."


def left_out(shown: int, total: int, which: str) -> str:
    """A caption's last sentence, where a table or chart was cut short."""
    return (
        f" These are the {shown} {which} of {total:,}; the Excel and JSON exports hold all."
        if total > shown
        else ""
    )


def p_phrase(p: float) -> str:
    text = formatted(p, "p")
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
