"""Permutation importance and partial dependence."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairness_core.blocks import (
    Axis,
    Band,
    Bars,
    Block,
    Chart,
    Details,
    Grid,
    Layer,
    Line,
    Number,
    Points,
    Section,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.report.phrases import group_name, in_sentence
from fairness_core.report.sections.explain.words import numbers, pair_names, performance_metric, sample_of


def sections(result: AuditResult) -> list[Section]:
    starts = result.details["dependence"].get("permutation", {}).get("before", [])
    attribute = next((start["attribute"] for start in starts[1:]), next(iter(result.references)))
    found = [
        Section("permutation", "Shuffling a feature", permutation(result, attribute)),
        Section("dependence", "Partial dependence", partial(result, attribute)),
    ]
    return [section for section in found if section.blocks]


def permutation(result: AuditResult, attribute: str) -> list[Block]:
    table = result.table("permutation_importance")
    if table.empty:
        return []
    details = result.details["dependence"]["permutation"]
    sentences: list[str] = []
    charts: list[Chart] = []
    for start in details["before"]:
        rows = table[table["measure"] == start["measure"]]
        if start["measure"] == "gap" and len(rows):
            rows = rows[(rows["attribute"] == attribute) & (start["attribute"] == attribute)]
        if len(rows):
            sentence, chart = _shuffled(
                result, start, rows.sort_values("importance", ascending=False, kind="stable")
            )
            sentences.insert(0, sentence)
            charts.insert(0, chart)
    method = (
        f"Each feature is shuffled among {sample_of(details['rows'], result)}, {details['repeats']} times, "
        "and the rows are "
        "scored and decided again. A bar is the mean change, and its line runs from the smallest to the largest. "
        "Shuffling a useful feature also blurs the decisions, which can move a gap either way; and it "
        "makes rows unlike any real "
        "ones, so only a refit shows what dropping the feature would do."
    )
    if details["left_out"]:
        method += f" The {details['left_out']:,} least important features were not shuffled."
    return (
        [Text(" ".join(sentences), "finding"), *charts, Details("Method", [Text(method)])] if charts else []
    )


def _shuffled(result: AuditResult, start: Mapping[str, Any], rows: pd.DataFrame) -> tuple[str, Chart]:
    metric, top = performance_metric(result, start["metric"]), rows.iloc[0]
    assert metric is not None
    name = in_sentence(metric.title)
    name += f" for {start['class']}" if start.get("class") else ""
    rules = [Band("x", 0, 0)]
    if start["measure"] == "gap":
        gap = "the gap in {} between {} and {}".format(name, *pair_names(start))
        title, label = f"Importance for {gap}", "How much shuffling it narrows the gap"
        if top["importance"] > 1.05 * (whole := abs(start["value"])):
            label = "How much shuffling it narrows or reverses the gap"
            rules.append(Band("x", whole, whole, "No gap left; past this, it reverses"))
        after = start["value"] + top["importance"] * (1 if start["value"] < 0 else -1)
        moved = " to ".join(Number(value, metric.gap_style).text for value in (start["value"], after))
        sentence = f"Shuffling {top['feature']} does most to {gap}, which goes from {moved}."
        otherwise = f"Shuffling no single feature narrows {gap}."
    else:
        title, label = f"Importance for {name}", f"How much shuffling it worsens {name}"
        amount = Number(top["importance"], metric.gap_style).text.lstrip("+")
        sentence = f"{metric.title} suffers most, by {amount}, when {top['feature']} is shuffled."
        otherwise = f"Shuffling no single feature worsens {name}."
    shown = rows.loc[rows["importance"].abs().nlargest(result.spec.explain_features).index]
    shown = shown.sort_values("importance", ascending=False, kind="stable")
    spread = shown["smallest"].to_numpy(), shown["largest"].to_numpy()
    bars = Bars(list(shown["feature"]), shown["importance"].to_numpy(), interval=spread)
    chart = Chart(title, Axis(label, metric.gap_style), Axis(), [*rules, bars])
    return sentence if top["importance"] > 0 else otherwise, chart


def partial(result: AuditResult, attribute: str) -> list[Block]:
    details = result.details["dependence"]
    score, found = details["score"]["name"], details["partial"]
    if not found["curves"]:
        return []
    first = found["curves"][0]
    values = [
        value if isinstance(value, str) else f"{value:,.10g}".replace("-", "−") for value in first["values"]
    ]
    means = numbers(first["everyone"])
    low, high = (
        f"{formatted(means[i], 'number')} (with {first['feature']} {values[i]})"
        for i in (means.argmin(), means.argmax())
    )
    finding = (
        f"If everyone had the same {first['feature']}, the mean {score} would range from {low} to {high}."
    )
    blocks: list[Block] = [
        Text(finding, "finding"),
        *(_curve(result, curve, attribute) for curve in found["curves"]),
    ]
    if surface := found["surface"]:
        blocks += _surfaces(result, surface, attribute)
    method = (
        f"For {sample_of(found['rows'], result)}, the feature is set to each value in turn, from its 5th to its 95th "
        "percentile, and the scores are averaged. A gap that remains between the groups' lines comes from the "
        "other features."
    )
    return [*blocks, Details("Method", [Text(method)])]


def _surfaces(result: AuditResult, surface: Mapping[str, Any], attribute: str) -> list[Chart]:
    """Everyone's and, if the two features were asked for, each group's on the same scale."""
    (across, down), score = surface["features"], result.details["dependence"]["score"]["name"]
    groups = surface.get("groups", {}).get(attribute, {}) if result.spec.dependence else {}
    parts = {"": surface["scores"], **{f": {group_name(attribute, name)}": z for name, z in groups.items()}}
    every = numbers(list(parts.values()))
    limits = (every.min(), every.max()) if groups else None
    return [
        Chart(
            f"Mean {score} by {across} and {down} together{who}",
            Axis(across),
            Axis(down),
            [Grid(surface["x"], surface["y"][::-1], z[::-1], "Mean", limits=limits)],
        )
        for who, z in zip(parts, every, strict=True)
    ]


def _curve(result: AuditResult, curve: Mapping[str, Any], attribute: str) -> Chart:
    feature, values, mean = (
        curve["feature"],
        curve["values"],
        Axis(f"Mean {result.details['dependence']['score']['name']}"),
    )
    groups = [
        (name, numbers(means), result.colour(attribute, name))
        for name, means in curve["groups"][attribute].items()
    ]
    title, everyone = f"If everyone had the same {feature}, by {attribute}", numbers(curve["everyone"])
    layers: list[Layer]
    if isinstance(values[0], str):
        layers = [Points(means, values, name, colour) for name, means, colour in groups]
        return Chart(
            title, mean, Axis(), [*layers, Points(everyone, values, "Everyone", "ink", symbol="open")]
        )
    layers = [Line(values, means, name, colour) for name, means, colour in groups]
    return Chart(
        title, Axis(feature), mean, [*layers, Line(values, everyone, "Everyone", "ink", dashed=True)]
    )
