"""A batch of reviewed items: the share that is flagged, overall and by group, each under a ceiling."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.blocks import Number, Status, Verdict
from fairness_core.content.distributions import clusters_of, values_of
from fairness_core.content.judgement import HIGH
from fairness_core.content.recorded import SEPARATOR
from fairness_core.content.result import ReviewResult
from fairness_core.content.shares import estimated
from fairness_core.data.labels import BLANK, Labels, code_binary
from fairness_core.data.reading import LoadedTable, Source, read_table
from fairness_core.data.reading.names import find_column, fold
from fairness_core.data.values import group_key
from fairness_core.errors import InputError, listed
from fairness_core.monitor.auditing import Findings
from fairness_core.monitor.definition import Ceilings
from fairness_core.monitor.series import CONFIDENCE, Series, Watch, pooled, sums_of
from fairness_core.monitor.sources.arrival import Arrival
from fairness_core.spec.audit_spec import AuditSpec

EVERYTHING = "all items"
MOST_GROUPS = 200
# No rate can pass it, so the series is drawn and never alarms.
NO_CEILING = 1.0
_READING = ("sheet", "decimal", "date_order", "header_row", "encoding")


class ItemCounter:
    """Takes the place of a BatchAuditor. No item's text is kept."""

    target = None

    def __init__(self, ceilings: Ceilings, options: Mapping[str, Any]) -> None:
        if others := [name for name in options if name not in _READING]:
            text = f"A monitor of reviewed items has no use for {listed(others)}."
            raise InputError(text, "Leave that out. To split the flagged rate by a column, give --by.")
        self.ceilings, self.spec = ceilings, AuditSpec.of(**options)

    def read(self, source: Source) -> LoadedTable:
        if source.name.lower().endswith(".json") and b'"schema"' in source.start(64):
            try:
                items = ReviewResult.from_dict(json.loads(source.path.read_bytes())).items
            except json.JSONDecodeError:
                raise InputError(f"{source.name} is damaged.", "Save the review again.") from None
            return LoadedTable(
                items.map(lambda cell: SEPARATOR.join(cell) if isinstance(cell, list) else cell)
            )
        return read_table(source, self.spec)

    def fingerprint(self, arrival: Arrival) -> str:
        return arrival.fingerprint

    def learn(self, summary: dict[str, Any]) -> None:
        """Its one column of labels needs no memory."""

    def words(self) -> list[str]:
        return ["biased", *self.ceilings.by]

    def audit(self, arrival: Arrival, first: Arrival | None) -> Findings:
        frame = self.read(arrival.rows).frame if isinstance(arrival.rows, Source) else arrival.rows
        if "failed_controls" in frame and frame["failed_controls"].astype("str").str.lower().eq("true").any():
            text = (
                f"The judge of {arrival.label} failed its control sentences, so its rates would mean nothing."
            )
            raise InputError(text, "Review the batch again with a better judge.")
        codes = code_binary(Labels.of(frame[find_column(frame, "biased")]), (), (), "").codes
        if (codes == BLANK).all():
            raise InputError(f"No item of {arrival.label} was judged.", "Check that the judge is working.")
        items, flagged = frame[codes != BLANK].reset_index(drop=True), codes[codes != BLANK] == 1
        clusters, everyone, ceilings = clusters_of(items), np.ones(len(items), bool), self.ceilings

        def sums(hits: np.ndarray, among: np.ndarray = everyone) -> np.ndarray:
            return sums_of(estimated(hits[among], clusters[among]), "rate")[0]

        def series(
            attribute: str, title: str, ceiling: float | None, rows: Mapping[str, Any], **more: Any
        ) -> Series:
            watch = Watch(
                attribute, "flagged_rate", title, "ceiling", "difference", ceiling or NO_CEILING, advantage=-1
            )
            return Series(
                watch, list(rows), np.array(list(rows.values())).reshape(len(rows), len(none)), **more
            )

        none = sums(~everyone).tolist()
        found = [series("All items", "Flagged rate", ceilings.overall, {EVERYTHING: sums(flagged)})]
        if "groups" in items:
            against = {name: sums(flagged & rows) for name, rows in _naming(items["groups"], flagged).items()}
            found.append(
                series("Affected groups", "Share of items flagged", ceilings.group, against, unlisted=none)
            )
        if "severity" in items and items["severity"].notna().any():
            is_high = items["severity"].map(fold).eq(fold(HIGH)).to_numpy()
            found.append(
                series("Severity", "Share of items flagged", None, {"high severity": sums(flagged & is_high)})
            )
        for name in ceilings.by:
            column = find_column(items, name)
            within = {value: sums(flagged, rows) for value, rows in values_of(items, column).items()}
            found.append(series(column, "Flagged rate", ceilings.group, within))
        unjudged = len(frame) - len(items)
        return Findings(_verdict(found[0], len(items), unjudged), len(items), found, {"not_judged": unjudged})


def _naming(column: pd.Series, flagged: np.ndarray) -> dict[str, np.ndarray]:
    """Which items name each of the commonest groups of the flagged ones."""
    names = column[flagged].dropna().astype("str").str.split(SEPARATOR.strip()).explode().str.strip()
    names = names[names != ""]
    keys = names.map(group_key)
    common = keys.value_counts().index[:MOST_GROUPS]
    return {names[keys == key].mode().iloc[0]: column.index.isin(keys.index[keys == key]) for key in common}


def _verdict(overall: Series, judged: int, unjudged: int) -> Verdict:
    estimates, ceiling = pooled(overall.sums, "rate"), overall.watch.limit
    rate, low, high = (float(figure[0]) for figure in (estimates.value, *estimates.bounds(CONFIDENCE)))
    if rate > ceiling:
        status = (
            Status("Over the ceiling", "bad")
            if low > ceiling
            else Status("Over the ceiling, but it could be chance", "warning")
        )
    else:
        status = (
            Status("Under the ceiling", "good")
            if high <= ceiling
            else Status("Under the ceiling, but too few items to be sure", "warning")
        )
    share = Number(rate, "percent", low, high)
    text = f"Of {judged:,} judged items, {share} are flagged; the ceiling is {ceiling * 100:g}%."
    return Verdict(status, text + (f" Not judged, and in no rate: {unjudged:,}." if unjudged else ""))
