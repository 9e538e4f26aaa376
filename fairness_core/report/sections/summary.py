"""The page that stands alone: what was audited, the finding, how sure it is, whom it affects, and the advice."""

from collections.abc import Sequence

import pandas as pd

from fairness_core.blocks import (
    Block,
    Bullets,
    Cell,
    KeyFigure,
    KeyFigures,
    Notice,
    Number,
    Section,
    Status,
    Table,
    Text,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.metrics.compare import MIN_CASES
from fairness_core.report.advice import advice, certainty_text
from fairness_core.report.affected import affected_text
from fairness_core.report.finding import (
    attribute_status,
    caveats,
    comparisons,
    doubt,
    headline,
    pair_in_class,
)
from fairness_core.report.phrases import gap_of, group_name, in_sentence, ratio_note, verdict_status
from fairness_core.report.sections.data import coding_text
from fairness_core.report.sections.profile import profile_in
from fairness_core.report.writing import CONCLUSIONS, model_name, written

MAX_ATTRIBUTES = 4
MAX_WARNINGS = 2
# A longer comment would not fit page one, so it is printed further on.
MAX_COMMENT = 400


def sections(result: AuditResult, evidence: Sequence[str] = ()) -> list[Section]:
    """`evidence` is what other analyses found that bears on the advice."""
    spec, notes = result.spec, _notes(result)
    blocks: list[Block] = [
        Text(_scope(result)),
        headline(result),
        KeyFigures(_key_figures(result)),
        *([Bullets(notes)] if len(notes) > 1 else map(Text, notes)),
        Text("How sure it is", "heading"),
        Text(f"{certainty_text(result)} {doubt(result)}".strip()),
        Text("How many people it affects", "heading"),
        Text(affected_text(result)),
        Text("What is advised", "heading"),
        Bullets([*advice(result), *evidence]),
    ]
    if len(result.references) > 1:
        blocks.append(_by_attribute(result, MAX_ATTRIBUTES))
    if spec.conclusion:
        blocks += written("Conclusion", f"{CONCLUSIONS[spec.conclusion]}.")
    if fits_page_one(spec.comment.get("summary", "")):
        blocks += written("Analyst's comment", spec.comment.get("summary"))
    warnings = _warnings(result)
    blocks += warnings[:MAX_WARNINGS]
    more = f"The section on the data gives all {len(warnings)} warnings. " * (len(warnings) > MAX_WARNINGS)
    blocks.append(Text(f"{more}{coding_text(result)} This is not a legal conclusion.", "caption"))
    return [Section("summary", "Summary", blocks)]


def fits_page_one(comment: str) -> bool:
    return len(comment) <= MAX_COMMENT and comment.count("\n") < 3


def verdict_blocks(result: AuditResult) -> list[Block]:
    blocks: list[Block] = [headline(result), KeyFigures(_key_figures(result))]
    if notes := [*_notes(result), *filter(None, [doubt(result)])]:
        blocks.append(Bullets(notes))
    blocks.append(_by_attribute(result))
    return [*blocks, *_warnings(result)]


def _notes(result: AuditResult) -> list[str]:
    """A small group can set the four-fifths ratio and yet be left out of the verdict, by one and the same rule."""
    ratios, groups = _judged_ratios(result), result.table("groups")
    rates = groups[(groups["metric"] == "favourable_rate") & (groups["denominator"] < MIN_CASES)]
    small = rates.merge(ratios.melt("attribute", ["group", "reference"], value_name="side"), on="attribute")
    names = [
        f"{group_name(row['attribute'], row['group'])} ({row['n']:,} rows)"
        for row in small[small["group"] == small["side"]].to_dict("records")
    ]
    note = (
        f"A four-fifths ratio rests on {listed(names, 3, quote=False)}. There, as in the verdict, a group with "
        f"under {MIN_CASES} cases counts only if its whole interval is on one side of the limit, so it can count "
        "on one measure and not on another."
    )
    return [*caveats(result), *([note] if names else [])]


def _warnings(result: AuditResult) -> list[Notice]:
    return [notice for notice in result.notices if notice.level != "info"]


def _scope(result: AuditResult) -> str:
    spec, inputs = result.spec, {entry["role"]: entry["name"] for entry in result.provenance["inputs"]}
    name, model = model_name(spec.card), inputs.get("model")
    # The file's own scores or decisions are audited, and the model may not be what made them.
    beside = f", with the model {model}" if model and (spec.decision or spec.score) else ""
    name = name or ("" if beside else model or "")
    kinds = {"regression": "amounts", "multiclass": "classes assigned", "uplift": "campaign selections"}
    what = "outcomes" if result.primary["basis"] == "outcomes_only" else kinds.get(spec.task, "decisions")
    attributes = listed(result.references, 6, quote=False)
    metrics = listed(
        (f"the {in_sentence(result.metrics[m].title)}" for m in result.primary["metrics"]), quote=False
    )
    adds = f" It adds the profile “{profile.title}”." if (profile := profile_in(result)) else ""
    return (
        f"This audit examines the {what}{f' of {name}' if name else ''} in {result.rows['used']:,} rows of "
        f"{inputs['data']}{beside}. It compares groups by {attributes}, and is judged on {metrics}.{adds}"
    )


def _key_figures(result: AuditResult) -> list[KeyFigure]:
    left_out = result.rows["read"] - result.rows["used"]
    titles = [result.metrics[name].title for name in result.primary["metrics"]]
    figures = [
        KeyFigure(
            "Rows audited",
            Number(result.rows["used"], "count"),
            f"{left_out:,} excluded" if left_out else "None excluded",
        )
    ]
    rows = comparisons(result)
    if rows and rows[0]["judged"]:
        lead, metric = rows[0], result.metrics[rows[0]["metric"]]
        figures.append(KeyFigure(f"{metric.title} {lead['form']}", gap_of(metric, lead), pair_in_class(lead)))
    else:
        figures.append(KeyFigure("Primary metric", listed(titles, quote=False)))
    judged = _judged_ratios(result)
    if not judged.empty:
        lowest = judged.sort_values("value").iloc[0]
        note = f"{group_name(lowest['attribute'], lowest['group'])} against {lowest['reference']}"
        if _ratio(lowest).text != getattr(figures[-1].value, "text", "") or note != figures[-1].note:
            figures.append(KeyFigure("Lowest four-fifths ratio", _ratio(lowest), note))
    overall = result.table("overall")
    name = "accuracy" if "class" in overall else result.spec.performance
    overall = overall[overall["class"].isna()] if "class" in overall else overall
    for row in overall[overall["metric"] == name].dropna(subset="value").to_dict("records"):
        metric = result.metrics[row["metric"]]
        figures.append(
            KeyFigure(metric.title, Number(row["value"], metric.style, row["low"], row["high"]), "All rows")
        )
    return figures


def _by_attribute(result: AuditResult, most: int | None = None) -> Table:
    ratios = _impact_ratios(result).set_index("attribute")
    several = len(result.primary["metrics"]) > 1
    rows, leads = [], []
    by_seriousness = dict.fromkeys([*(row["attribute"] for row in comparisons(result)), *result.references])
    shown = list(by_seriousness)[:most]
    for attribute in (name for name in result.references if name in shown):
        cells: list[Cell] = [attribute, "No pair to judge", "", verdict_status(None, False)]
        lead = next(iter(comparisons(result, attribute)), None)
        if lead and lead["judged"]:
            metric = result.metrics[lead["metric"]]
            about = [f"class {lead['class']}"] if "class" in lead else []
            about += [in_sentence(metric.title)] if several else []
            pair = f"{lead['group']} against {lead['reference']}" + (
                f" ({', '.join(about)})" if about else ""
            )
            leads.append(lead)
            cells[1:] = [pair, gap_of(metric, lead), attribute_status(result, attribute)]
        if attribute in ratios.index:
            cells += [_ratio(ratios.loc[attribute]), _four_fifths(result, attribute, ratios.loc[attribute])]
        rows.append(cells)
    columns = [
        "Attribute",
        "Most serious gap",
        "Gap",
        "Verdict",
        *([] if ratios.empty else ["Four-fifths ratio", "Rule"]),
    ]
    caption = "The four-fifths ratio is the lowest favourable rate over the highest; the rule asks for 0.80 or more."
    notes = ratio_note(leads) + ([] if ratios.empty else [caption])
    if len(shown) < len(result.references):
        notes.insert(0, f"These are the {len(shown)} most serious of {len(result.references)} attributes.")
    return Table("By attribute", columns, rows, " ".join(notes))


def _impact_ratios(result: AuditResult) -> pd.DataFrame:
    attributes = result.table("attributes")
    return attributes[attributes["metric"] == "impact_ratio"]


def _judged_ratios(result: AuditResult) -> pd.DataFrame:
    ratios = _impact_ratios(result)
    return ratios[ratios["verdict"] != "not_estimable"]


def _ratio(row: pd.Series) -> Number:
    return Number(row["value"], "ratio", row["low"], row["high"])


def _four_fifths(result: AuditResult, attribute: str, row: pd.Series) -> Status:
    if row["verdict"] not in ("within", "outside"):
        return Status("Too few cases", "neutral")
    # The check also allows for the number of groups, and the two must not disagree.
    checks = {check["name"]: check.get("certain") for check in result.table("checks").to_dict("records")}
    is_met, is_certain = (
        row["verdict"] == "within",
        checks.get(f"Four-fifths rule: {attribute}", row["certain"]),
    )
    text = "Met" if is_met else "Not met"
    return (
        Status(text, "good" if is_met else "bad") if is_certain else Status(f"{text}, not certain", "warning")
    )
