"""The gap between two groups, split over the features."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairness_core.blocks import (
    Axis,
    Band,
    Bars,
    Block,
    Chart,
    Colour,
    Details,
    Layer,
    Line,
    Number,
    Table,
    Text,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.sections.explain.words import (
    capital,
    change,
    named_count,
    numbers,
    pair_names,
    population_words,
    sample_of,
    size,
)

_KEYS = ("attribute", "group", "reference")


def gaps(result: AuditResult, pair: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The pair's total for everyone, then for each primary metric's population."""
    return [gap for gap in result.details["explain"]["gaps"] if all(gap[key] == pair[key] for key in _KEYS)]


def ranked(result: AuditResult, pair: Mapping[str, Any], population: str = "everyone") -> pd.DataFrame:
    """The contributions, the largest first."""
    usual = result.table("root_causes").assign(population="everyone")
    table = pd.concat([part for part in (usual, result.table("population_causes")) if len(part)])
    wanted = {**{key: pair[key] for key in _KEYS}, "population": population}
    return table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def is_clear(result: AuditResult, total: Mapping[str, Any]) -> bool:
    """Whether the explained rows, or else all the rows, tell this gap from chance."""
    whole = _whole_gap(result, total) if total["population"] == "everyone" else None
    return total["low"] * total["high"] > 0 or bool(whole and min(end * total["value"] for end in whole) > 0)


def blocks(result: AuditResult, pair: Mapping[str, Any], distributions: int = 3) -> list[Block]:
    totals = gaps(result, pair)
    found: list[Block] = [Text(sentence(result, totals[0]), "finding")]
    found += [Text(sentence(result, total)) for total in totals[1:]]
    parts = [ranked(result, pair, total["population"]).set_index("feature") for total in totals]
    features = list(parts[0].index[: named_count(result, len(parts[0]))])
    titles = ["Everyone", *(capital(population_words(result, t["population"])) for t in totals[1:])]
    score, (group, reference) = result.details["explain"]["score"]["name"], pair_names(pair)
    layers: list[Layer] = [Band("x", 0, 0)]
    for place, (title, part) in enumerate(zip(titles, parts, strict=True)):
        value, low, high = (
            part.loc[features, key].to_numpy(float) for key in ("contribution", "low", "high")
        )
        name = title if len(parts) > 1 else ""
        colour: Colour = result.colour(pair["attribute"], pair["group"])
        colour = colour if place == min(len(parts) - 1, 1) else "muted"
        layers.append(Bars(features, value, name, colour, interval=(low, high)))
    title = f"The gap in mean {score} by feature: {group} minus {reference}"
    caption = f"Lines are {result.spec.confidence:.0%} intervals."
    found.append(
        Chart(title, Axis(f"Contribution to the gap in mean {score}", "change"), Axis(), layers, caption)
    )
    found.append(_table(result, pair, titles, totals, parts, features))
    for feature in features[:distributions]:
        found += distribution(result, feature, pair["attribute"])
    return found


def distribution(result: AuditResult, feature: str, attribute: str) -> list[Block]:
    summary = result.details["explain"]["features"].get(feature, {}).get("distribution", {}).get(attribute)
    if not summary or not summary["groups"] or feature == attribute:
        return []
    bands, share = summary["bands"], Axis("Share of the group", "percent")
    groups = [
        (name, numbers(shares), result.colour(attribute, name)) for name, shares in summary["groups"].items()
    ]
    title = f"How {feature} is distributed, by {attribute}"
    if summary["is_ordered"] and len(bands) > 2:
        top = max(shares.max() for _, shares, _ in groups)
        lines = [Line(bands, shares, name, colour, markers=True) for name, shares, colour in groups]
        return [
            Chart(
                title,
                Axis(feature),
                Axis(share.label, "percent", (0, 1.1 * top)),
                lines,
                "The bands differ in width, and the outer two are open-ended, so compare the groups, not the bands."
                if any(" to " in band for band in bands)
                else "",
            )
        ]
    return [
        Chart(title, share, Axis(), [Bars(bands, shares, name, colour) for name, shares, colour in groups])
    ]


def method(result: AuditResult) -> Details:
    details = result.details["explain"]
    text = (
        f"A feature's contribution is its mean SHAP value in the group minus that in the reference, over "
        f"{sample_of(details['rows'], result)}. The contributions add up to the gap in mean "
        f"{details['score']['name']} over those rows. The intervals allow for which rows were drawn, and are not "
        "adjusted for the number of features. A contribution says how the model uses a feature, not whether "
        "that use is justified. A group with fewer than five explained rows is left out."
    )
    return Details("Method", [Text(text)])


def _whole_gap(result: AuditResult, pair: Mapping[str, Any]) -> list[float] | None:
    leads = result.details["explain"]["leads"]
    return next((lead["whole_gap"] for lead in leads if all(lead[key] == pair[key] for key in _KEYS)), None)


def sentence(result: AuditResult, total: Mapping[str, Any]) -> str:
    (group, reference), gap = pair_names(total), total["value"]
    score, population = result.details["explain"]["score"]["name"], total["population"]
    opening = "The" if population == "everyone" else f"Among {population_words(result, population)}, the"
    text = f"{opening} mean {score} is {size(gap)} {'higher' if gap > 0 else 'lower'} for {group} than for {reference}"
    table = ranked(result, total, population)
    behind = table[(table["contribution"] * gap > 0) & (table["low"] * table["high"] > 0)]
    if not is_clear(result, total):
        return f"{text}, which could be chance ({sum(total['rows']):,} rows explained)."
    if behind.empty:
        return f"{text}. No single feature clearly accounts for it."
    first, *others = behind.head(3).to_dict("records")
    share = first["contribution"] / gap
    if 0.995 <= share <= 1.2:
        return (
            f"{text}, and {first['feature']} "
            f"{'accounts for all of' if share < 1.005 else 'more than accounts for'} that."
        )
    if share > 1:
        return (
            f"{text}: {first['feature']} alone accounts for {size(first['contribution'])}, and other features "
            "offset part of that."
        )
    rest = [
        f"{row['feature']} for {row['contribution'] / gap:.0%}"
        for row in others
        if row["contribution"] / gap >= 0.1
    ]
    parts = [f"{first['feature']} accounts for {share:.0%} of that", *rest]
    return f"{text}: {listed(parts, quote=False)}."


def _table(
    result: AuditResult,
    pair: Mapping[str, Any],
    titles: list[str],
    totals: list[dict[str, Any]],
    parts: list[pd.DataFrame],
    features: list[str],
) -> Table:
    rows: list[list[Any]] = [
        [name, *(change(*part.loc[name, ["contribution", "low", "high"]]) for part in parts)]
        for name in features
    ]
    if others := len(parts[0]) - len(features):
        rest = [change(part["contribution"].drop(features).sum()) for part in parts]
        rows.append([f"{others:,} other features", *rest])
    rows.append(["Whole gap", *(change(total["value"], total["low"], total["high"]) for total in totals)])
    for side, name in enumerate(pair_names(pair)):
        rows.append([f"Rows explained: {name}", *(Number(total["rows"][side], "count") for total in totals)])
    whole, used, caption = _whole_gap(result, pair), result.rows["used"], ""
    if whole and result.details["explain"]["rows"] < used:
        caption = f"Over all {used:,} rows, the gap for everyone is {change(*whole)}."
    return Table("Contributions: {} minus {}".format(*pair_names(pair)), ["Feature", *titles], rows, caption)
