"""Leave-one-out: the model refitted without a feature."""

from collections.abc import Mapping
from typing import Any

from fairness_core.blocks import (
    Block,
    Cell,
    Details,
    Notice,
    Number,
    Section,
    Status,
    Style,
    Table,
    Text,
    Tone,
)
from fairness_core.engine.result import AuditResult
from fairness_core.report.phrases import gap_number, in_sentence
from fairness_core.report.sections.explain.words import capital, pair_names, performance_metric, sample_of
from fairness_core.spec.presets import PRESETS

_TONES: dict[str, Tone] = {"exclude": "warning", "include": "neutral", "examine further": "neutral"}
_GAP_CHANGES = {"improves": "Narrows", "worsens": "Widens", "no clear change": "No clear change"}


def sections(result: AuditResult) -> list[Section]:
    rows, details = result.table("leave_one_out").to_dict("records"), result.details["leave_one_out"]
    metric = performance_metric(result, details.get("performance", result.spec.performance))
    title = metric.title if metric else "Performance"
    style: Style = metric.style if metric else "number"
    gap_style: Style = metric.gap_style if metric else "change"
    lead = max(
        rows,
        key=lambda row: (
            row["advice"] == "exclude",
            row["fairness"] == "improves",
            row["fairness"] == "worsens",
        ),
    )
    before, after = (Number(lead[f"performance_{when}"], style) for when in ("before", "after"))
    finding = (
        f"Refitted without {lead['feature']}, {_between(result, lead)}, goes from "
        f"{_gap(result, lead, 'gap_before')} to {_gap(result, lead, 'gap_after')}"
    )
    finding += "" if before.text == "n/a" else f", and {in_sentence(title)} from {before} to {after}"
    blocks: list[Block] = [
        Text(f"{finding}. Advice: {lead['advice']}{_because(lead, details['negligible'])}.", "finding")
    ]
    if details["is_default"]:
        blocks.append(
            Text("The model reads no protected attribute, so the feature behind most of the gap was tried.")
        )
    if PRESETS[result.spec.preset].attribute_use_restricted and any(row["protected"] for row in rows):
        blocks.append(
            Notice(
                "warning",
                "Using a protected attribute in this decision may be unlawful, whatever the advice.",
            )
        )
    fitted, total = details["training_rows"], details["of_training_rows"]
    method = (
        "The model is refitted with its own settings on "
        f"{'all' if fitted == total else f'a sample of {fitted:,} of the'} "
        f"{total:,} training rows, once with every feature and once without each, and measured on "
        f"{sample_of(details['rows'], result)} under today's decision rule. A gap narrows or widens when the "
        f"{result.spec.confidence:.0%} jackknife interval of its change excludes zero. Performance holds "
        "while it moves "
        f"by no more than {details['negligible']:.0%} of itself. The advice is to exclude a feature if the "
        "gap narrows and "
        "performance holds, to include it if the gap widens and performance does not improve, and otherwise to examine "
        "further. The intervals do not cover the randomness of fitting."
    )
    blocks += [
        _table(result, rows, title, gap_style),
        Details("Method", [Text(t) for t in (method, *details["notes"])]),
    ]
    return [Section("leave_one_out", "Leaving a feature out", blocks)]


def _because(row: Mapping[str, Any], negligible: float) -> str:
    if row["advice"] != "examine further":
        return ""
    if row["fairness"] == "no clear change":
        return ", as the change in the gap could be chance"
    if Number(row["performance_change"]).text == "n/a":
        return ", as the effect on performance cannot be measured"
    if row["fairness"] == "improves":
        return f", as the narrower gap costs over {negligible:.0%} of the performance"
    return ", as performance gains while the gap widens"


def _gap(result: AuditResult, row: Mapping[str, Any], key: str, prefix: str = "") -> Number:
    return gap_number(result.metrics[row[f"{prefix}metric"]], row[f"{prefix}form"], row[key])


def _between(result: AuditResult, row: Mapping[str, Any], prefix: str = "") -> str:
    names = pair_names(
        {"attribute": row["attribute"], **{key: row[prefix + key] for key in ("group", "reference")}}
    )
    kind = "ratio" if row[f"{prefix}form"] == "ratio" else "gap"
    label = f" for class {row[f'{prefix}class']}" if "class" in row else ""
    metric = in_sentence(result.metrics[row[f"{prefix}metric"]].title)
    return f"the {metric} {kind}{label}, {' against '.join(names)}"


def _table(result: AuditResult, rows: list[dict[str, Any]], title: str, style: Style) -> Table:
    cells: list[list[Cell]] = [
        [
            row["feature"],
            " against ".join(pair_names(row)) if _is_plain(result) else capital(_between(result, row)[4:]),
            _gap(result, row, "gap_before"),
            _gap(result, row, "gap_after"),
            _GAP_CHANGES[row["fairness"]],
            Number(row["performance_change"], style, row["low"], row["high"]),
            Status(row["advice"].capitalize(), _TONES[row["advice"]]),
        ]
        for row in rows
    ]
    moved = [
        f"{after} ({_gap(result, row, 'widest_after_value', 'widest_after_')}, without {row['feature']})"
        for row in rows
        if (after := _between(result, row, "widest_after_")) != _between(result, row)
    ]
    caption = f"After a refit, another gap is its attribute's widest: {'; '.join(moved)}." if moved else ""
    columns = [
        "Left out",
        "Widest gap",
        "With it",
        "Without it",
        "Effect",
        f"Change in {in_sentence(title)}",
        "Advice",
    ]
    return Table("With and without each feature", columns, cells, caption)


def _is_plain(result: AuditResult) -> bool:
    """Whether two groups' names are enough to say which comparison is meant."""
    return len(result.primary["metrics"]) == 1 and result.spec.task != "multiclass"
