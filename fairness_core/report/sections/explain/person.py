"""One row's score, or a group's mean, from the base up; and the rows most like it."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from fairness_core.blocks import (
    Axis,
    Band,
    Bars,
    Block,
    Cell,
    Chart,
    KeyFigure,
    KeyFigures,
    Layer,
    Number,
    Table,
    Text,
    formatted,
)
from fairness_core.engine.result import AuditResult
from fairness_core.errors import listed
from fairness_core.report.phrases import group_name
from fairness_core.report.sections.explain.words import (
    capital,
    change,
    decision_words,
    named_count,
    numbers,
    pair_names,
    pushes,
)


def row_name(row: Mapping[str, Any]) -> str:
    return f"Row {row['row'] + 1:,}" + (f", ID {row['id']}" if row["id"] else "")


def waterfall(
    result: AuditResult, row: Mapping[str, Any], role: Literal["finding", "body"] = "finding"
) -> list[Block]:
    """`row` is a real one, or the mean of a group."""
    score, values, is_real = result.details["explain"]["score"]["name"], numbers(row["values"]), "row" in row
    order = np.argsort(-np.abs(values), kind="stable")
    top, rest = np.split(order, [named_count(result, len(order))])
    names = [f"{row['features'][i]} = {row['inputs'][i]}" if is_real else row["features"][i] for i in top]
    steps = values[top]
    if len(rest):
        names, steps = (
            [*names, f"{len(rest):,} other features"],
            np.append(steps, values[rest].sum()),
        )
    starts = row["base"] + np.cumsum(steps) - steps
    base, end = formatted(row["base"], "number"), formatted(row["score"], "number")
    steps, starts = np.append(steps, row["score"] - row["base"]), np.append(starts, row["base"])
    layers: list[Layer] = [
        Band("x", row["base"], row["base"], f"Background mean, {base}"),
        Bars(
            [*names, f"All together, to {end}"],
            steps,
            colour=pushes(steps, result.details["explain"]["score"]["sign"]),
            starts=starts,
            labels=[change(step).text for step in steps],
        ),
    ]
    if is_real:
        groups = ", ".join(group_name(*item) for item in row["groups"].items())
        name = f"{row_name(row)} as changed" if row.get("is_edited") else row_name(row)
        who, title = (
            f"The {score} of {name[0].lower()}{name[1:]} ({groups}) is",
            f"{name}, feature by feature",
        )
    else:
        who, title = (
            f"The mean {score} for {pair_names(row)[0]} is",
            f"The mean for {pair_names(row)[0]}, feature by feature",
        )
    sentence = f"{who} {end}, against {base} in the background."
    for verb, sign in (("Lowered", -1), ("Raised", 1)):
        if moved := [row["features"][i] for i in order[:4] if sign * values[i] > 0.05 * np.abs(values).sum()]:
            sentence += f" {verb} most by {listed(moved, quote=False)}."
    return [Text(sentence, role), Chart(title, Axis(capital(score)), Axis(), layers)]


def figures(
    result: AuditResult, row: Mapping[str, Any], edited: Mapping[str, Any] | None = None
) -> KeyFigures:
    """The row as it is or, if it was edited, as it would be."""
    score = result.details["explain"]["score"]["name"]
    found = [KeyFigure(f"Model's {score}", Number(row["score"]))]
    decisions = {"model_decision": "Model's decision"}
    if result.spec.decision or row["decision"] != row["model_decision"]:
        decisions["decision"] = "Decision in the file"
    for key, label in decisions.items():
        found += [KeyFigure(label, decision_words(result, row[key]))] if row[key] else []
    if edited:
        moved = f"{change(edited['score'] - row['score'])} from {Number(row['score'])}"
        found = [KeyFigure(f"Its {score} with the changes", Number(edited["score"]), moved)]
        if decision := edited["model_decision"]:
            note = "The same" if decision == row["model_decision"] else "Changed"
            found.append(KeyFigure("It would decide", decision_words(result, decision), note))
    return KeyFigures(found)


def similar(result: AuditResult, found: Mapping[str, Any]) -> list[Block]:
    people, attribute = found["people"], found["attribute"]
    has_decisions = people[0]["decision"] is not None
    wanted = f"in other groups of {attribute}" + (" who got the other decision" if has_decisions else "")
    if len(people) == 1:
        return [Text(f"There is no one {wanted}.")]
    rows: list[list[Cell]] = [[attribute, *(person["groups"][attribute] for person in people)]]
    if has_decisions:
        rows.append(["Decision", *(decision_words(result, person["decision"]) for person in people)])
    rows.append(
        [f"Model's {result.details['explain']['score']['name']}", *(Number(p["score"]).text for p in people)]
    )
    rows.append(["Distance", "", *(Number(person["distance"]).text for person in people[1:])])
    for place, feature in enumerate(found["features"][: result.spec.explain_features]):
        cells: list[Cell] = [feature, *(person["inputs"][place] for person in people)]
        rows += [cells] * (cells != rows[0])
    searched = (
        "all" if found["searched"] == found["candidates"] else f"a sample of {found['searched']:,} of the"
    )
    caption = (
        f"The nearest of {searched} {found['candidates']:,} such rows. Distance runs from 0 to 1 over the model's "
        "unprotected inputs, each weighted by its importance."
    )
    return [
        Table(
            f"The most similar {result.wording.people} {wanted}", ["", *map(row_name, people)], rows, caption
        )
    ]
