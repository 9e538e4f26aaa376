"""From an engine's sums to a Dataset, by the rules that code single rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.checks.profiles import profile_of
from fairness_core.data.build import code_rows, decide_rows
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.layout import empty_rows
from fairness_core.data.reading.parquet import plain_column
from fairness_core.data.reading.table import stray_notice
from fairness_core.data.tally import MAX_POWER, Tally
from fairness_core.engine.scale.choice import OF_SCORES
from fairness_core.engine.scale.customers import with_customers
from fairness_core.engine.scale.summing import NOT_PROBABILITIES, key_names
from fairness_core.engine.scale.sums import Sums
from fairness_core.engine.scale.table import LargeTable, without_row_numbers
from fairness_core.errors import InputError
from fairness_core.metrics.intervals import divide
from fairness_core.spec.audit_spec import AuditSpec


def summed_dataset(table: LargeTable, spec: AuditSpec) -> tuple[Dataset, LargeTable]:
    """The audited sums, and the table of the rows that they are of."""
    sums, notices = Sums.of(table, spec), list(table.notices)
    if (file := table.parquet) and len(table.columns) > 1 and _has_blank_entry(sums):
        read, table = sums["rows"].sum(), table.without_empty_rows()
        sums = Sums.of(table, spec)
        if empty := int(read - sums["rows"].sum()):
            notices.append(stray_notice(file, empty))
    while True:
        with without_row_numbers():
            dataset = decide_rows(_coded(sums, spec), spec)
        points = _decisive_scores(dataset, spec)
        spans = sums.wide_bands().index if len(points) else []
        if not (wide := [(low, high) for low, high in spans if ((low <= points) & (points <= high)).any()]):
            break
        sums = sums.divided(wide)
    dataset = with_customers(dataset, sums, spec) if spec.id else dataset
    return replace(dataset, notices=(*notices, *dataset.notices)), table


def _decisive_scores(dataset: Dataset, spec: AuditSpec) -> np.ndarray:
    """Scores that are picked by their rank, and so cannot be left in a band: a top fraction's, and the median."""
    points, score = [], dataset.score
    if spec.top_fraction and spec.threshold is None and dataset.cutoff:
        points.append(dataset.cutoff.threshold)
    profile = profile_of(spec)
    if score is not None and profile and profile.ratios and profile.ratios.scoring_rates:
        from fairness_core.checks.profiles.tables import median_score

        median = median_score(dataset)
        points += [median, *np.sort(score[score < median])[-1:], *np.sort(score[score > median])[:1]]
    return np.array(points)


def _coded(sums: Sums, spec: AuditSpec) -> Dataset:
    assert sums.entries is not None
    roles, keys, rows = sums.roles, key_names(sums.roles), sums["rows"].astype(np.int64)
    labels = sums.entries.select([keys[name] for name in roles.labels]).rename_columns(roles.labels)
    frame, notices = sums.table.typed(labels, rows)
    frame = frame.reindex(range(len(rows)))
    for name in keys.keys() - roles.labels:
        frame[name] = sums[keys[name]].astype(float)
    weights = np.column_stack([sums[f"weight{k + 1}"] for k in range(MAX_POWER)]) if roles.weight else None
    tally = Tally(rows, weights, sums={name: sums[f"sum{i}"] for i, name in enumerate(sums.names)})
    if roles.amount:
        level, mean = frame[roles.amount], divide(sums["amount_sum"], tally.weight())
        frame[roles.amount] = np.where((level == 0) & np.isfinite(mean), mean, level)
    if roles.class_scores:
        frame[roles.class_scores] = _as_probabilities(sums)
        text = f"{OF_SCORES} are not measured, because {sums.table.backend.title} counts only the likeliest class."
        notices.append(Notice("info", text))
    if roles.score:
        frame, tally = _with_scores(frame, replace(tally, low=sums["low"], high=sums["high"]), sums)
    dataset = code_rows(frame, spec.model_copy(update={"id": None}), tally=tally)
    used, score = dataset.tally, dataset.score
    if score is not None and used and used.low is not None and used.high is not None:
        # A band may reach further for rows that were then excluded.
        low, high = np.clip([used.low, used.high], score.min(), score.max())
        dataset = replace(dataset, tally=replace(used, low=low, high=high))
    return replace(dataset, class_scores=None, notices=(*notices, *dataset.notices))


def _with_scores(frame: pd.DataFrame, tally: Tally, sums: Sums) -> tuple[pd.DataFrame, Tally]:
    """Each entry's mean score; and for each combination of labels, entries of no rows at its two extremes."""
    least, greatest = sums["least"], sums["greatest"]
    mean = divide(sums["score_sum"], tally.weight())
    scores = np.clip(np.where(np.isnan(mean), least, mean), least, greatest)
    wide = frame[least < greatest]
    alike = wide.groupby(list(frame.columns), dropna=False, sort=False).ngroup()
    lowest = pd.Series(least)[wide.index].groupby(alike).idxmin().to_numpy(dtype=int)
    highest = pd.Series(greatest)[wide.index].groupby(alike).idxmax().to_numpy(dtype=int)
    entries = np.concatenate([np.arange(len(frame)), lowest, highest])
    tally = tally.take(entries)
    for amounts in (tally.rows, tally.weights, *tally.sums.values()):
        if amounts is not None:
            amounts[len(frame) :] = 0
    frame = frame.take(entries).reset_index(drop=True)
    frame[sums.roles.score] = np.concatenate([scores, least[lowest], greatest[highest]])
    return frame, tally


def _as_probabilities(sums: Sums) -> np.ndarray:
    """Certainty of the likeliest class, which is coded as the probabilities themselves would be."""
    names, likeliest = sums.roles.class_scores, sums["key_class"].astype(float)[:, None]
    if wrong := sums["rows"][likeliest[:, 0] == NOT_PROBABILITIES].sum():
        raise InputError(
            f"In {wrong:,} of the rows, {', '.join(names)} do not add up to 1 or go below 0.",
            "Choose one probability column for each class.",
            "class_scores",
        )
    return np.where(np.isnan(likeliest), np.nan, likeliest == np.arange(len(names)))


def _has_blank_entry(sums: Sums) -> bool:
    """Only then can a whole row be empty, and only then are all the other columns read to find out."""
    assert sums.entries is not None
    names = [*sums.keys, *["least"] * bool(sums.roles.score)]
    cells = pa.table([plain_column(sums.entries[name]) for name in names], names)
    return bool(empty_rows(cells).any())
