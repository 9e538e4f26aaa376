"""Reason codes: how often each reason is given, by group."""

from fairness_core.blocks import (
    Axis,
    Block,
    Chart,
    Details,
    Notice,
    Number,
    Points,
    Section,
    Table,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.report.phrases import group_name
from fairness_core.report.sections.explain.words import adverse_meaning, capital

_MOST_GROUPS = 6
_MOST_DOTS = 20


def sections(result: AuditResult) -> list[Section]:
    return [Section("reasons", "Reason codes", blocks(result, most_uneven(result)))]


def most_uneven(result: AuditResult) -> str:
    """The attribute whose groups differ most surely in some reason."""
    by_reason = result.table("reason_frequencies").groupby(["attribute", "reason"], sort=False)
    return str((by_reason["low"].max() - by_reason["high"].min()).idxmax()[0])


def blocks(result: AuditResult, attribute: str) -> list[Block]:
    details, table = result.details["reasons"], result.table("reason_frequencies")
    table = table[table["attribute"] == attribute]
    cases = "worse-than-average amounts" if result.spec.task == "regression" else "adverse decisions"
    sizes = table.drop_duplicates("group").set_index("group")["rows"]
    groups = [name for name in sizes.index if name in sizes.nlargest(_MOST_GROUPS).index]
    reasons = list(details["overall"])[: result.spec.explain_features]
    parts = {name: table[table["group"] == name].set_index("reason") for name in groups}
    finding = (
        f"The commonest reason is “{reasons[0]}”, given for "
        f"{formatted(details['overall'][reasons[0]], 'percent')} of {cases}."
    )
    by_reason = table[table["group"].isin(groups)].reset_index(drop=True).groupby("reason")
    if len(table) and (apart := by_reason["low"].max() - by_reason["high"].min()).max() > 0:
        own = by_reason.get_group(reason := apart.idxmax())
        most, least = (
            f"{formatted(row['share'], 'percent')} for {group_name(attribute, row['group'])}"
            for row in (own.loc[own["low"].idxmax()], own.loc[own["high"].idxmin()])
        )
        reasons += [reason] * (reason not in reasons)
        subject = "It is also" if reason == reasons[0] else f"“{reason}” is"
        finding += f" {subject} the most uneven: {most} and {least}."
    found: list[Block] = [Text(finding, "finding"), *adverse_meaning(details["score"])]
    if details["protected"]:
        share = formatted(details["protected"], "percent")
        found.append(Notice("warning", f"A protected attribute is among the reasons for {share} of {cases}."))
    if details["overridden"]:
        text = (
            f"In {details['overridden']:,} of the {details['rows']:,} adverse decisions explained, the "
            "model gave the favourable one. They get no reasons."
        )
        found.append(Notice("warning", text))
    # The chart has room for the commonest few, and the last, which may be the uneven one.
    drawn, dots = list(dict.fromkeys([*reasons[: _MOST_DOTS // max(len(groups), 1)], reasons[-1]])), []
    for name, part in parts.items():
        share, low, high = (part.loc[drawn, key].to_numpy() for key in ("share", "low", "high"))
        dots.append(Points(share, drawn, name, result.colour(attribute, name), (low, high)))
    rows = [
        [reason, *(Number(part.at[reason, "share"], "percent") for part in parts.values())]
        for reason in reasons
    ]
    rows.append([f"{capital(cases)} explained", *(Number(sizes[name], "count") for name in groups)])
    adverse = (
        "an amount worse than the background's mean"
        if result.spec.task == "regression"
        else "an adverse decision"
    )
    method = (
        f"The reasons for {adverse} are the features, up to four, whose SHAP values count most against the person. "
        "After the first, each must carry over 5% of all that counts against them. Features with the same wording "
        f"are added together. The shares are of the {details['rows']:,} such rows among those explained, with "
        f"{result.spec.confidence:.0%} intervals. The wording has not been checked against any law."
    )
    axis = Axis(f"Share of the group's {cases}", "percent", (0, 1))
    if parts:
        found.append(Chart(f"How often each reason is given, by {attribute}", axis, Axis(), dots))
        found.append(Table(f"Reasons by {attribute}", ["Reason", *groups], rows))
    return [*found, Details("Method", [Text(method)])]
