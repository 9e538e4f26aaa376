"""The recommendation, in a sentence."""

import pandas as pd

from fairness_core.blocks import Number
from fairness_core.errors import listed
from fairness_core.report.phrases import group_name, in_sentence
from fairness_core.report.sections.mitigate.search import Search, pair

# A change in the share of favourable decisions past this is a change of business, not a side effect.
LARGE_SHIFT = 0.05


def advice(search: Search) -> str:
    """Short enough for page one, where a near miss matters more than an option that is ruled out."""
    conclusion, *reasons = paragraphs(search)
    return " ".join([conclusion, *reasons[-1:]])


def paragraphs(search: Search) -> list[str]:
    """The conclusion, and then what stands behind it."""
    texts = [_conclusion(search), _effect(search) if search.leading else "", _near_miss(search)]
    return [text for text in texts if text]


def _name(search: Search, method: str) -> str:
    setting = search.options[method]["setting"].partition(";")[0]
    return in_sentence(search.title(method)) + f" (refitting {setting})" * (method == "drop_features")


def _conclusion(search: Search) -> str:
    kind, method, attribute = search.own["recommendation"]["kind"], search.leading, search.attribute
    if kind == "not_needed":
        return f"The gap by {attribute} is already within tolerance, so no change is recommended."
    if kind == "not_judged":
        return f"The gap by {attribute} cannot be judged, so no change is recommended."
    if method is None:
        return f"None of the options meets the tolerance by {attribute}."
    option, name = search.options[method], _name(search, method)
    if kind == "recommended":
        uses = option["needs_attribute"] or option["infers_attribute"]
        caveat = f" It uses {attribute} at decision time: check that this is lawful." if uses else ""
        if abs(shift := option["favoured"] - search.options["none"]["favoured"]) > LARGE_SHIFT:
            caveat += (
                f" It {'raises' if shift > 0 else 'cuts'} {search.favours} by {abs(shift) * 100:.0f} points: "
                "if that is too much, hold today's volume."
            )
        if not option["certain"]:
            caveat += " The rows are too few to be sure that it will stay within tolerance."
        if crossing := [row["of"] for row in search.crossings(method)]:
            harm = search.harm(method, listed(crossing, quote=False))
            caveat += f" On half of the rows it {harm}, but that could be chance."
        return f"Recommended for {attribute}: {name}.{caveat}"
    if kind == "none_meets":
        luck = " It missed on the rows that it was fitted on." if option["verdict"] == "within" else ""
        if search.result.primary["tolerances"][search.metric(option).name]["rule"] == "relative":
            luck += " The tolerance is a share of the reference's own value."
        return f"None of the options meets the tolerance by {attribute}. The closest is {name}.{luck}"
    if kind == "too_costly":
        cost = (
            f"gives up more than the {search.result.spec.max_loss:.0%} of performance that the audit accepts"
        )
        cheapest = f"Every option within tolerance {cost}; the cheapest is {name}."
        return f"Nothing is recommended for {attribute}. {cheapest}"
    unknown = ", and the audit does not rule those uses out" if search.result.spec.preset == "generic" else ""
    used = attribute if option["needs_attribute"] else f"an inference of {attribute}"
    obstacle = {
        "uses_attribute": f"uses {used} at decision time, which US law restricts in credit and hiring{unknown}",
        "randomised": "decides some people by lot",
        "harms_others": search.harm_in_full(method),
    }[kind]
    best = f"The best option within tolerance is {name}, but it {obstacle}."
    return f"Nothing is recommended for {attribute}. {best}"


def _near_miss(search: Search) -> str:
    if not (method := search.near_miss):
        return ""
    today, option = search.options["none"], search.options[method]
    rates = {row["group"]: row["after"] for row in search.rows("mitigation_groups", method)}
    sides = today["group"], today["reference"]
    has_moved = {option["group"], option["reference"]} != set(sides) and set(sides) <= rates.keys()
    if method == search.leading and not has_moved:
        return ""
    text = (
        f"Worth testing on more rows: {_name(search, method)}. It met the tolerance on the rows that it was "
        "fitted on, and its miss on the others could be chance. There, "
    )
    if has_moved:
        metric = search.metric(today)
        both = (
            f"{Number(rates[side], metric.style)} for {group_name(search.attribute, side)}" for side in sides
        )
        text += f"the {in_sentence(metric.title)} becomes {' and '.join(both)}, "
    return (
        f"{text}the widest gap left is {search.named_gap(option, False)} ({pair(search, option)}), "
        f"and {in_sentence(search.measure)} is {search.performance(option, False)}."
    )


def _effect(search: Search) -> str:
    """What the leading option does."""
    today, option = search.options["none"], search.options[str(search.leading)]
    volume = alone = ""
    if baseline := search.options.get(option["learner"]):
        own, performance = search.gap(baseline, False), search.performance(baseline, False)
        alone = f" Unmitigated, that learner gives {own} and {performance}."
    if pd.notna(option["favoured"]):
        shares = [Number(row["favoured"], "percent") for row in (today, option)]
        volume = f"; {search.favours} go from {shares[0]} to {shares[1]}"
    # With two primary metrics, the widest gap may move from one to the other.
    gap = search.gap if today["metric"] == option["metric"] else search.named_gap
    title = search.gap_title
    if today["metric"] == option["metric"] and len(search.result.primary["metrics"]) > 1:
        title += f", in {in_sentence(search.metric(today).title)},"
    before, after = (
        f" ({pair(search, row)})" if search.has_many_groups and pd.notna(row["group"]) else ""
        for row in (today, option)
    )
    assumed = " This rests on the default rate assumed for the declined." * search.details.get(
        "assumes_outcomes", False
    )
    return (
        f"On the {search.details['rows']['judging']:,} rows held back to test it, whose figures differ from the whole "
        f"audit's, that option takes the {in_sentence(title)} from {gap(today, False)}{before} to {gap(option, False)}"
        f"{after * (after != before)}, and {in_sentence(search.measure)} from {search.performance(today, False)} to "
        f"{search.performance(option, False)}{volume}.{alone}{assumed}"
        + " The gap narrows only because the better-off group loses."
        * option["levels_down"]
    )
