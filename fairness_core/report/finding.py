"""The audit's finding, in sentences that use the user's own names."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairness_core.blocks import Number, Status, Verdict, formatted
from fairness_core.data.groups import MISSING
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.phrases import gap_of, group_name, in_sentence, tolerance_text, verdict_status
from fairness_core.spec.tree import CELL_OF_METRIC, cell_phrases

Row = Mapping[str, Any]

_NOT_ESTIMABLE = {
    "same_decision": "Every row has the same decision, so equal rates say nothing. Check the threshold.",
    "nothing_judged": "No two groups have enough cases to compare. Add rows, or merge small groups.",
    "unjudged_groups": "Over 5% of the rows are in groups that cannot be judged. Add rows, or merge small groups.",
}
_PER_PERSON = {"rejected_harm": "rejections", "acquire_benefit": "acquisitions"}
_IN_CLASS = {
    "tpr": "whose actual class is {}, the share who were put in it",
    "fnr": "whose actual class is {}, the share who were put in another",
    "fpr": "whose actual class is not {}, the share who were put in it",
    "ppv": "who were put in class {}, the share who belong in it",
    "fdr": "who were put in class {}, the share who belong in another",
    "for": "who were not put in class {}, the share who belong in it",
}
_MOST_USEFUL_ROWS = 100_000_000


def comparisons(result: AuditResult, attribute: str | None = None) -> list[dict[str, Any]]:
    """The primary comparisons, the most serious first."""
    table = result.table("comparisons")
    if attribute is not None and not table.empty:
        table = table[table["attribute"] == attribute]
    return table.to_dict("records")


def in_group_order(result: AuditResult, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """As charts and tables list comparisons: by metric, class and group, with the widest pair last."""
    metrics, classes = result.primary["metrics"], result.coding.get("classes", [])

    def place(row: Row) -> tuple[int, int, bool, int]:
        label = classes.index(row["class"]) if classes else 0
        colour = result.colour(row["attribute"], row["group"])
        return metrics.index(row["metric"]), label, row["kind"] != "reference", colour

    return sorted(rows, key=place)


def headline(result: AuditResult) -> Verdict:
    rows = comparisons(result)
    status = verdict_status(result.verdict, result.certain)
    if result.reason:
        return Verdict(status, _NOT_ESTIMABLE[result.reason])
    opening = "The widest gap is within tolerance. " if result.verdict == "within" else ""
    return Verdict(status, opening + comparison_text(result, rows[0]))


def attribute_status(result: AuditResult, attribute: str) -> Status:
    row = result.table("verdicts").set_index("attribute").loc[attribute]
    return verdict_status(row["verdict"], row["certain"])


def comparison_text(result: AuditResult, row: Row) -> str:
    metric = result.metrics[row["metric"]]
    gap = gap_of(metric, row)
    interval = f" ({result.spec.confidence * 100:g}% interval {gap.interval})" if gap.interval else ""
    opening = f"For {_pair(row)}, that" if _leads_with_reference(row) else "That"
    size = "Neither has any" if gap.text == "n/a" else f"{opening} is a {row['form']} of {gap.text}{interval}"
    tolerance = tolerance_of(result, metric.name)
    if result.primary["tolerances"][metric.name]["rule"] in ("standardised", "relative"):
        tolerance += f" (here {formatted(row['limit_high'], metric.style)})"
    text = f"{_rates(result, row)} {size}; the tolerance is {tolerance}."
    if row["verdict"] == "outside" and isinstance(row["worse_off"], str):
        text += f" Worse off: {group_name(row['attribute'], row['worse_off'])}."
    return text


def performance_sentences(result: AuditResult) -> list[str]:
    table = result.table("overall")
    table = table[table["class"].isna()] if "class" in table else table
    rows = table[table["metric"].isin([result.spec.performance, "accuracy", "auc"])].dropna(subset="value")
    return [
        f"{(metric := result.metrics[row['metric']]).title} is "
        f"{Number(row['value'], metric.style, row['low'], row['high'])} overall."
        for row in rows.to_dict("records")
    ] or ["Performance cannot be measured without outcomes for both decisions."]


def tolerance_of(result: AuditResult, metric: str) -> str:
    return tolerance_text(result.metrics[metric], result.primary["tolerances"][metric])


def caveats(result: AuditResult) -> list[str]:
    """What a reader needs beside the verdict: the complement, other gaps, and who was not judged."""
    rows = comparisons(result)
    lead = rows[0] if rows and rows[0]["judged"] else None
    found = [
        _complement(result, lead) if lead else "",
        _also_outside(rows),
        _unjudged(rows),
    ]
    return [text for text in found if text]


def _leads_with_reference(row: Row) -> bool:
    """A finding starts with the group that is worse off."""
    return bool(row["verdict"] == "outside" and row["worse_off"] == row["reference"])


def _pair(row: Row) -> str:
    return f"{group_name(row['attribute'], row['group'])} against {row['reference']}"


def pair_in_class(row: Row) -> str:
    return _pair(row) + (f" in class {row['class']}" if isinstance(row.get("class"), str) else "")


def _rates(result: AuditResult, row: Row) -> str:
    metric, words = result.metrics[row["metric"]], result.wording
    sides = ("reference", "group") if _leads_with_reference(row) else ("group", "reference")
    named = [(row[f"{side}_value"], group_name(row["attribute"], row[side])) for side in sides]
    both = " and ".join(f"{formatted(value, metric.style)} for {name}" for value, name in named)
    if metric.name == "mean_error":
        errors = (
            f"{abs(value):.1%} too {'low' if value < 0 else 'high'} for {name}" for value, name in named
        )
        return f"In total, predictions are {' and '.join(errors)}."
    if metric.name in _PER_PERSON:
        return f"The campaign's predicted extra {_PER_PERSON[metric.name]} per person are {both}."
    if isinstance(row.get("class"), str) and metric.name in _IN_CLASS:
        return f"Of {words.people} {_IN_CLASS[metric.name].format(row['class'])} is {both}."
    if isinstance(row.get("class"), str):
        return f"For class {row['class']}, the {in_sentence(metric.title)} is {both}."
    if metric.name in CELL_OF_METRIC:
        cell, by_outcome = CELL_OF_METRIC[metric.name]
        outcome, decision = cell_phrases(cell, result.spec.positive_is != "unfavourable", words)
        among, share = (outcome, decision) if by_outcome else (decision, outcome)
        return f"Of {words.people} who {among}, the share who {share} is {both}."
    if metric.name == "favourable_rate":
        verb = "had the favourable outcome" if result.primary["basis"] == "outcomes_only" else words.favoured
        return f"The share of {words.people} who {verb} is {both}."
    return f"The {in_sentence(metric.title)} is {both}."


def _complement(result: AuditResult, row: Row) -> str:
    """A ratio is nearly blind near 1: rates of 79% and 98% pass, with ten times the errors."""
    metric = result.metrics[row["metric"]]
    if row["form"] != "ratio" or not (
        metric.complement or metric.name in ("favourable_rate", "selection_rate")
    ):
        return ""
    own, other = 1 - row["group_value"], 1 - row["reference_value"]
    title = f"share who {result.wording.refused}"
    if metric.name != "favourable_rate" or result.primary["basis"] == "outcomes_only":
        title = "share with the other result"
    if metric.complement:
        title = in_sentence(result.metrics[metric.complement].title)
    ratio = formatted(own / other if other else float("inf") if own else None, "ratio")
    names = [group_name(row["attribute"], row[side]) for side in ("group", "reference")]
    shares = f"{formatted(own, 'percent')} for {names[0]} and {formatted(other, 'percent')} for {names[1]}"
    return f"Seen from the other side, the {title} is {shares}, a ratio of {ratio}."


def _also_outside(rows: list[dict[str, Any]]) -> str:
    outside = [row for row in rows if row["judged"] and row["verdict"] == "outside"]
    pairs = list(dict.fromkeys(map(pair_in_class, outside)))[1:]
    shown = [*pairs[:3], f"and {len(pairs) - 3:,} more"] if len(pairs) > 4 else pairs
    return f"Also outside tolerance: {'; '.join(shown)}." if pairs else ""


def _unjudged(rows: list[dict[str, Any]]) -> str:
    small = [
        group_name(r["attribute"], r["group"]) for r in rows if not r["judged"] and r["group"] != MISSING
    ]
    blank = [r["attribute"] for r in rows if r["group"] == MISSING]
    parts = [f"{listed(dict.fromkeys(small), 6, quote=False)} (too few cases)"] if small else []
    parts += [f"rows with no {listed(dict.fromkeys(blank), 4, quote=False, last='or')}"] if blank else []
    return f"Shown, but left out of the verdict: {'; '.join(parts)}." if parts else ""


def doubt(result: AuditResult) -> str:
    """What keeps a verdict from being sure, and how many rows would settle it. Empty if nothing does."""
    open_rows = [
        row
        for row in comparisons(result)
        if row["judged"] and row["verdict"] == result.verdict and pd.notna(row["rows_to_settle"])
    ]
    if result.certain or not open_rows:
        return ""
    # One certain comparison settles "outside"; "within" needs them all.
    row = (min if result.verdict == "outside" else max)(open_rows, key=lambda row: row["rows_to_settle"])
    opening = f"The doubt is over {_pair(row)}."
    even = 1 if row["form"] == "ratio" else 0
    if result.verdict == "outside" and row["certain"]:
        opening = (
            f"Taken alone, {_pair(row)} is surely outside; the doubt comes from making many comparisons."
        )
    elif result.verdict == "outside" and (row["high"] < even or row["low"] > even):
        opening = (
            f"The interval for {_pair(row)} does not reach {even}, so the doubt is over how large the gap is."
        )
    if row["rows_to_settle"] > _MOST_USEFUL_ROWS:
        return (
            f"{opening} That gap is so close to the limit that no practical number of rows would settle it."
        )
    used = result.rows["used"]
    rounded = max(float(f"{row['rows_to_settle']:.2g}"), used + 1)
    return f"{opening} If that gap stayed as it is, about {rounded:,.0f} rows would settle it; this audit has {used:,}."
