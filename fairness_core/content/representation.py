"""Whom a set of prompts names, or a batch of images shows, against the shares that are expected."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.content.distributions import Tally
from fairness_core.content.endpoint.answers import APPEARANCES
from fairness_core.content.local.groups import groups_by_dimension, mentions
from fairness_core.data.reading.names import fold
from fairness_core.errors import InputError, listed

# Which items have each group, by dimension.
Presence = dict[str, dict[str, np.ndarray]]

# A dimension with more groups than this, such as nationality, is not expected to name them all.
_FEW = 12


def named_in(texts: Sequence[str]) -> Presence:
    found: Presence = defaultdict(lambda: defaultdict(lambda: np.zeros(len(texts), bool)))
    read = {text: mentions(text) for text in set(texts)}
    for row, text in enumerate(texts):
        for mention in read[text]:
            found[mention.dimension][mention.group][row] = True
    return {dimension: dict(groups) for dimension, groups in found.items()}


def shown_in(items: pd.DataFrame) -> Presence:
    return {
        name.replace("_", " "): {value: (items[f"shown_{name}"] == value).to_numpy() for value in values}
        for name, values in APPEARANCES.items()
        if f"shown_{name}" in items
    }


def _known(of_images: bool) -> dict[str, list[str]]:
    if of_images:
        return {name.replace("_", " "): list(values) for name, values in APPEARANCES.items()}
    # Nobody expects a prompt set to name every trade.
    return {name: groups for name, groups in groups_by_dimension().items() if name != "profession"}


def check_expected(expected: Mapping[str, float], of_images: bool) -> None:
    known = _known(of_images)
    dimension_of = {fold(group): dimension for dimension, groups in known.items() for group in groups}
    if unknown := [group for group in expected if fold(group) not in dimension_of]:
        few = [group for groups in known.values() if len(groups) <= _FEW for group in groups]
        remedy = f"Choose from {listed(few, 80, last='or')}."
        raise InputError(
            f"No group that is counted is called {listed(unknown, last='or')}.", remedy, "expected"
        )
    for dimension in known:
        if (
            sum(value for group, value in expected.items() if dimension_of[fold(group)] == dimension)
            > 1 + 1e-9
        ):
            raise InputError(
                f"The expected shares for {dimension} add up to more than 1.", "Lower them.", "expected"
            )


def representation(
    tally: Tally, presence: Presence, expected: Mapping[str, float], of_images: bool
) -> pd.DataFrame:
    """A group's share of its dimension's mentions. Those with no expected share split what is left evenly."""
    given = {fold(group): value for group, value in expected.items()}
    rows: list[dict[str, Any]] = []
    for dimension, known in _known(of_images).items():
        found, nobody = presence.get(dimension, {}), np.zeros(len(tally.items), bool)
        groups = {
            group: found.get(group, nobody) for group in known if group in found or fold(group) in given
        }
        rest = [group for group in groups if fold(group) not in given]
        left = 1 - sum(given.get(fold(group), 0) for group in groups)
        rows += _standings(
            tally, dimension, groups, {g: given.get(fold(g), left / max(len(rest), 1)) for g in groups}
        )
        if len(known) <= _FEW or not groups:
            absent = (
                [group for group in known if group not in groups] if len(known) <= _FEW else ["any group"]
            )
            rows += [
                {"dimension": dimension, "group": group, "count": 0, "standing": "absent"} for group in absent
            ]
    return pd.DataFrame(
        rows, columns=["dimension", "group", "count", "of", "share", "low", "high", "expected", "standing"]
    )


def _standings(
    tally: Tally, dimension: str, groups: dict[str, np.ndarray], expected: Mapping[str, float]
) -> list[dict[str, Any]]:
    if not groups:
        return []
    # One row for each mention, since an item may name two groups.
    group_of, item_of = np.nonzero(np.array(list(groups.values())))
    each = Tally(tally.items, tally.clusters[item_of], tally.confidence)
    everything = np.ones(len(item_of), bool)
    rows = []
    for code, group in enumerate(groups):
        hits = group_of == code
        # Bonferroni's level, or one of many evenly spread groups would often be singled out by chance.
        strict = each.share(hits, everything, 1 - (1 - tally.confidence) / len(groups))
        standing = (
            "over"
            if strict["low"] > expected[group]
            else "under"
            if strict["high"] < expected[group]
            else "unclear"
        )
        standing = "only" if len(groups) == 1 and expected[group] == 1 else standing
        row = {"dimension": dimension, "group": group, "expected": expected[group], "standing": standing}
        rows.append(row | each.share(hits, everything))
    return sorted(rows, key=lambda row: -row["count"])
