"""What drives the score for everyone: importance, the beeswarm and dependence plots."""

import numpy as np

from fairness_core.blocks import (
    Axis,
    Band,
    Bars,
    Block,
    Chart,
    Details,
    Layer,
    Line,
    Notice,
    Points,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.sections.explain.words import numbers, sample_of

_TURNS = 4
_FEW_VALUES = 6
_METHODS = {
    "Additive": "Inside, the model adds one term for each feature, and the values come from those terms.",
    "Ensemble": "The values come from the model's own trees.",
    "BlackBox": "The values come from having the model score mixtures of each row and the background.",
}
_BACKGROUNDS = {
    "all": "audited rows",
    "favoured": "rows with the favourable decision",
    "training": "training rows",
}


def shown_features(result: AuditResult) -> list[str]:
    return list(result.details["explain"]["features"])[: result.spec.explain_features]


def warnings(result: AuditResult) -> list[Block]:
    details = result.details["explain"]
    texts = list(details["warnings"])
    if details["protected_inputs"]:
        texts.append(f"The model reads {listed(details['protected_inputs'], quote=False)} directly.")
    return [Notice("warning", text) for text in texts]


def sampling(result: AuditResult) -> Text:
    details = result.details["explain"]
    extra = " Small groups got extra rows, weighted back." if details["is_boosted"] else ""
    higher = {1: ", so higher is better for the person", -1: ", so higher is worse for the person"}
    text = (
        f"Explained: {sample_of(details['rows'], result)}, against a background of {details['background']:,} "
        f"{_BACKGROUNDS[result.spec.explain_against]}.{extra} The {details['score']['name']} is "
        f"{details['score']['meaning']}{higher.get(details['score']['sign'], '')}."
    )
    return Text(text, "caption")


def blocks(result: AuditResult) -> list[Block]:
    score, features = result.details["explain"]["score"]["name"], shown_features(result)
    table = result.table("importance").set_index("feature")["importance"]
    values, leading = table[features].to_numpy(), table[table > 0].head(3)
    finding = f"No feature changes the {score} of the rows explained."
    if len(leading):
        first, *others = leading.index
        finding = (
            f"The {score} depends most on {first}, which moves it by "
            f"{formatted(leading.iloc[0], 'number')} on average"
        )
        finding += f", then on {listed(others, quote=False)}." if others else "."
    unused = f"No effect: {listed(table.index[table == 0], quote=False)}." if (table == 0).any() else ""
    bars = Bars(features, values, labels=[formatted(value, "number") for value in values])
    importance = Chart(
        "Importance", Axis(f"Mean size of its effect on the {score} (SHAP)"), Axis(), [bars], unused
    )
    return [Text(finding, "finding"), sampling(result), importance, _beeswarm(result, features)]


def dependence(result: AuditResult, feature: str, attribute: str) -> list[Block]:
    """Real rows where they may be shown, and otherwise each group's mean in each band."""
    details = result.details["explain"]
    summary = details["features"].get(feature, {}).get("dependence", {}).get(attribute)
    if not summary or not summary["groups"]:
        return []
    effect, title = (
        Axis(f"Effect on the {details['score']['name']}", "change"),
        f"The effect of {feature}, by {attribute}",
    )
    colours = {name: result.colour(attribute, name) for name in summary["groups"]}
    layers: list[Layer]
    dots = result.individual.get("shap_dots")
    # With few values, the dots would stand in columns and hide one another.
    if dots and len(set(dots["numbers"][feature] or ())) > _FEW_VALUES:
        x, y = numbers(dots["numbers"][feature]), numbers(dots["values"][feature])
        groups = np.array(dots["groups"][attribute], dtype=object)
        # The groups take turns, or the last one drawn would hide the others.
        turns = np.arange(len(x)) % _TURNS
        layers = [
            Points(x[own], y[own], "" if turn else name, colour, small=True)
            for turn in range(_TURNS)
            for name, colour in colours.items()
            if (own := (groups == name) & (turns == turn)).any()
        ]
        return [
            Chart(
                title,
                Axis(feature),
                effect,
                [Band("y", 0, 0), *layers],
                f"Each dot is one of {np.isfinite(x).sum():,} explained rows."
                + " Blanks are left out." * bool(np.isnan(x).any()),
            )
        ]
    bands, means = summary["bands"], {name: numbers(values) for name, values in summary["groups"].items()}
    caption = "Each mark is the mean SHAP value of at least five rows."
    if summary["is_ordered"] and len(bands) > 3:
        layers = [Line(bands, means[name], name, colour, markers=True) for name, colour in colours.items()]
        return [Chart(title, Axis(feature), effect, [Band("y", 0, 0), *layers], caption)]
    layers = [Points(means[name], bands, name, colour) for name, colour in colours.items()]
    return [Chart(title, effect, Axis(), [Band("x", 0, 0), *layers], caption)]


def method(result: AuditResult) -> Details:
    details = result.details["explain"]
    accuracy = "They are exact for this background."
    if details["walks"]:
        accuracy = (
            f"Features interact in the final score, so they are estimates, from {details['walks']} orders of the "
            "features for each background row."
        )
    text = (
        f"A SHAP value is a feature's share of the distance between a row's {details['score']['name']} and the "
        f"background's mean, {formatted(details['base'], 'number')}. It is the interventional Shapley value of a "
        f"column of the file. {_METHODS[details['method']]} {accuracy} Every row's values were checked to add "
        "up to the model's own output. Related features share the credit that the model gives them, so a feature "
        "that the model ignores gets none, however closely it follows one that it uses."
    )
    return Details("Method", [Text(text)])


def _beeswarm(result: AuditResult, features: list[str]) -> Chart:
    details = result.details["explain"]
    if dots := result.individual.get("shap_dots"):
        swarms = [(dots["values"][name], dots["ranks"][name]) for name in features]
        caption = "Each dot is one row; crowded stretches are thinned."
    else:
        swarms = [
            (swarm["values"], swarm["ranks"])
            for swarm in (details["features"][name]["swarm"] for name in features)
        ]
        caption = "Each dot is the mean of at least five rows with neighbouring values."
    x, shade = (np.concatenate([numbers(part) for part in parts]) for parts in zip(*swarms, strict=True))
    y = [name for name, (values, _) in zip(features, swarms, strict=True) for _ in values]
    caption += " Grey is a category or a blank." if np.isnan(shade).any() else ""
    swarm = Points(x, y, shade=shade, shade_label="Feature's value", small=True)
    effect = Axis(f"Effect on the {details['score']['name']} (SHAP)", "change")
    return Chart("How each feature's value moves it", effect, Axis(), [Band("x", 0, 0), swarm], caption)
