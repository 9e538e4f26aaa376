"""Proxies: features that stand in for a protected attribute, alone or together."""

import numpy as np
import pandas as pd

from fairness_core.blocks import (
    Axis,
    Band,
    Block,
    Chart,
    Details,
    Grid,
    Layer,
    Notice,
    Number,
    Points,
    Section,
    Status,
    Table,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.sections.explain.words import sample_of

_MOST_ATTRIBUTES = 12
_MOST_LABELS = 6
_MOST_FLAGGED = 20
# From this AUC up, the features say enough about a group to treat it differently.
_REVEALING = 0.7


def sections(result: AuditResult) -> list[Section]:
    table, details = result.table("proxies").dropna(subset="phik"), result.details["proxies"]
    if table.empty:
        return [
            Section("proxies", "Proxies", [Text("No feature varies, so none can be a proxy.", "finding")])
        ]
    blocks: list[Block] = [Text(_finding(result, table), "finding")]
    if details["protected_inputs"]:
        names = listed(details["protected_inputs"], quote=False)
        blocks.append(Notice("warning", f"The model reads {names} directly, and so needs no proxy."))
    blocks += [_heatmap(result, table), _table(result, table), _usefulness(result, table), _method(result)]
    return [Section("proxies", "Proxies", blocks)]


def _together(result: AuditResult) -> dict[str, float]:
    """Each attribute's AUC: its groups', weighted by their sizes."""
    table = result.table("attribute_prediction")
    groups = () if table.empty else table.groupby("attribute", sort=False)
    return {str(name): float(np.average(rows["auc"], weights=rows["share"])) for name, rows in groups}


def _finding(result: AuditResult, table: pd.DataFrame) -> str:
    def pair(row: dict) -> str:
        return f"{row['feature']} for {row['attribute']} (phi-K {formatted(row['phik'], 'ratio')})"

    flagged = table[table["flagged"]].to_dict("records")
    if flagged:
        count = "One feature stands in for a" if len(flagged) == 1 else "Some features stand in for a"
        text = f"{count} protected attribute: {listed(map(pair, flagged), 4, quote=False)}."
    else:
        nearest = pair(table.to_dict("records")[0])
        text = (
            f"No single feature reaches the proxy threshold of {result.spec.proxy_threshold:g}; the "
            f"nearest is {nearest}."
        )
    together = sorted(_together(result).items(), key=lambda item: -item[1])
    if revealed := [f"{name} (AUC {formatted(auc, 'ratio')})" for name, auc in together if auc >= _REVEALING]:
        text += f" Together, the features reveal {listed(revealed, 4, quote=False)}."
    return text


def _heatmap(result: AuditResult, table: pd.DataFrame) -> Chart:
    features = list(table["feature"].unique()[: result.spec.explain_features])
    attributes = [
        name for name in result.references if name in set(table["attribute"].unique()[:_MOST_ATTRIBUTES])
    ]
    z = table.pivot(index="feature", columns="attribute", values="phik").loc[features, attributes].to_numpy()
    total = table["feature"].nunique()
    caption = "0 is no relation and 1 is a perfect one."
    caption += (
        f" These are the strongest {len(features)} of {total:,} features." if total > len(features) else ""
    )
    grid = Grid(attributes, features, z, "phi-K", "ratio", limits=(0, 1))
    return Chart("How closely each feature follows each attribute", Axis(), Axis(), [grid], caption)


def _table(result: AuditResult, table: pd.DataFrame) -> Table:
    together, rows = _together(result), []
    for attribute, own in table.groupby("attribute", sort=False):
        shown = own.head(min(max(own["flagged"].sum(), 1), _MOST_FLAGGED)).to_dict("records")
        for place, row in enumerate(shown):
            status = Status("Proxy", "bad") if row["flagged"] else Status("Below the threshold", "neutral")
            auc = "" if place else Number(together.get(str(attribute)), "ratio")
            rows.append([str(attribute), row["feature"], Number(row["phik"], "ratio"), status, auc])
    columns = ["Attribute", "Closest feature", "phi-K", "Finding", "AUC from all features"]
    return Table("Alone and together", columns, rows, "An AUC of 0.5 is a guess, and 1 is certainty.")


def _usefulness(result: AuditResult, table: pd.DataFrame) -> Chart:
    details, strongest = result.details["proxies"], table.drop_duplicates("feature").set_index("feature")
    if (importance := result.table("importance")).empty:
        useful, label = (
            pd.Series(details["usefulness"], dtype=float),
            f"phi-K with the {details['useful_for']}",
        )
    else:
        useful = importance.set_index("feature")["importance"]
        label = f"mean effect on the {result.details['explain']['score']['name']}"
    points = strongest.assign(useful=useful).dropna(subset="useful")
    standing_out = np.maximum(points["phik"], points["useful"] / (points["useful"].max() or 1))
    labelled = set(standing_out[standing_out > 0.25].nlargest(_MOST_LABELS).index)
    layers: list[Layer] = [
        Band("x", result.spec.proxy_threshold, result.spec.proxy_threshold, "Proxy threshold")
    ]
    for is_flagged, own in points.groupby("flagged"):
        labels = [name if name in labelled else "" for name in own.index]
        x, y = own["phik"].to_numpy(), own["useful"].to_numpy()
        name, colour, symbol = ("Proxy", "bad", "diamond") if is_flagged else ("Other feature", 0, "circle")
        layers.append(Points(x, y, name, colour, labels=labels, symbol=symbol))  # type: ignore[arg-type]
    caption = "The further right and the lower, the more a feature reveals for what it adds."
    x_axis = Axis("Proxy strength: its largest phi-K", "ratio", (-0.02, 1.02))
    return Chart("Usefulness against proxy strength", x_axis, Axis(f"Usefulness: {label}"), layers, caption)


def _method(result: AuditResult) -> Details:
    details = result.details["proxies"]
    text = (
        f"The features are {'the inputs of the model' if details['of_model'] else 'the columns with no other role'}. "
        f"Phi-K measures any kind of relation, from a table of the attribute's groups against the feature's categories "
        f"or ten bins of equal width, over {sample_of(details['rows'], result)}; blanks are left out. A feature is "
        f"flagged from {result.spec.proxy_threshold:g}. Weak proxies can work together, so boosted trees also try to "
        f"tell each group from the others using up to {details['predicted_features']} features, on "
        f"{sample_of(details['predicted_rows'], result)}. Their AUC is cross-validated in three folds; a larger "
        "model could do better."
    )
    if details["identifiers"]:
        text += f" Left out as IDs or free text: {listed(details['identifiers'], quote=False)}."
    if bands := details.get("score_bands"):
        text += f" Left out as bands of the score itself: {listed(bands, quote=False)}."
    return Details("Method", [Text(text)])
