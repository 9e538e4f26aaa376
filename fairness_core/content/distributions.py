"""Rates, distributions and pivots of judged items. Items that were not judged are in no denominator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.content.judgement import SEVERITIES
from fairness_core.content.shares import share
from fairness_core.data.groups import Grouping
from fairness_core.data.reading.names import fold
from fairness_core.errors import InputError

MAX_VALUES = 200
UNSTATED = "(not stated)"
PIVOTS = (("dimension", "severity"), ("kind", "severity"), ("groups", "severity"), ("groups", "kind"))


@dataclass(frozen=True)
class Tally:
    items: pd.DataFrame
    clusters: np.ndarray
    confidence: float

    @cached_property
    def judged(self) -> np.ndarray:
        return self.items["judged"].to_numpy(bool)

    @cached_property
    def decided(self) -> np.ndarray:
        """A judge that was trained on dimensions alone says nothing of bias."""
        return self.items["biased"].notna().to_numpy()

    @cached_property
    def flagged(self) -> np.ndarray:
        return self.items["biased"].fillna(False).to_numpy(bool)

    def share(self, hits: np.ndarray, among: np.ndarray, confidence: float | None = None) -> dict[str, float]:
        return share(hits[among], self.clusters[among], confidence or self.confidence)

    def rates(self, by: Sequence[str], named: dict[str, np.ndarray]) -> pd.DataFrame:
        """The share flagged: of all, for each value of the `by` columns, and for each group that is `named`."""
        subsets: list[tuple[str, str | None, str, np.ndarray]] = [
            ("all", None, "all", np.ones(len(self.items), bool))
        ]
        subsets += [
            ("column", name, *subset) for name in by for subset in values_of(self.items, name).items()
        ]
        subsets += [("group", None, *subset) for subset in named.items()]
        return pd.DataFrame(
            {"by": kind, "column": column, "value": value, "not_judged": int((rows & ~self.judged).sum())}
            | self.share(self.flagged, rows & self.decided)
            for kind, column, value, rows in subsets
        )

    def distributions(self) -> pd.DataFrame:
        """Labels and severities of all that were judged; the rest of those that were flagged."""
        rows = []
        for name in ("label", "severity", "dimension", "kind", "groups"):
            is_of_all = name in ("label", "severity") or not self.decided.any()
            among = self.judged if is_of_all else self.flagged
            found = self._masks(name, among)
            if list(found) == [UNSTATED]:
                continue
            if name == "severity" and found:
                found = {severity: np.zeros(len(among), bool) for severity in SEVERITIES} | found
            start = {"field": name, "among": "judged" if is_of_all else "flagged"}
            rows += [start | {"value": value} | self.share(hits, among) for value, hits in found.items()]
        return pd.DataFrame(rows)

    def pivots(self) -> pd.DataFrame:
        return pd.DataFrame(cell for down, across in PIVOTS for cell in self._pivot(down, across))

    def _pivot(self, down: str, across: str) -> Iterator[dict[str, Any]]:
        rows, columns = self._masks(down, self.flagged), self._masks(across, self.flagged)
        if [UNSTATED] in (list(rows), list(columns)):
            return
        for row, in_row in rows.items():
            for column, in_column in columns.items():
                count = int((in_row & in_column).sum())
                yield {"rows": down, "row": row, "columns": across, "column": column, "count": count}

    def _masks(self, name: str, among: np.ndarray) -> dict[str, np.ndarray]:
        """Which items have each value, commonest first. An item may name several groups."""
        values = self.items[name][among].explode().fillna(UNSTATED)
        # A language model may write "Women" for one item and "women" for the next.
        keys = values.map({value: fold(value) for value in values.unique()})
        masks = {}
        for key in sorted((counts := keys.value_counts()).index, key=lambda key: (-counts[key], key))[
            :MAX_VALUES
        ]:
            own = values[keys == key]
            masks[own.mode().iloc[0]] = self.items.index.isin(own.index)
        return masks


def values_of(frame: pd.DataFrame, column: str) -> dict[str, np.ndarray]:
    """Which rows have each value, with spellings merged and blanks named as an audit does."""
    if frame[column].nunique() > MAX_VALUES:
        raise InputError(
            f"'{column}' has more than {MAX_VALUES} values to compare.", "Choose a column with fewer.", "by"
        )
    attribute = Grouping(column, [column], {column: "@each"}).assign(frame, strict=False)
    return {group: attribute.codes == code for code, group in enumerate(attribute.groups)}


def clusters_of(frame: pd.DataFrame) -> np.ndarray:
    """Answers to one prompt tend to agree, so they are not counted as independent."""
    if "prompt" not in frame or frame["prompt"].nunique() < 2:
        return np.arange(len(frame))
    codes, prompts = pd.factorize(frame["prompt"].replace("", None))
    return np.where(codes < 0, len(prompts) + np.arange(len(frame)), codes)
