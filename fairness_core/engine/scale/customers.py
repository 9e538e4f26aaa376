"""How the rows of one customer move together, which the intervals of count metrics allow for."""

from dataclasses import replace

import narwhals as nw
import numpy as np
import pyarrow as pa

from fairness_core.blocks import Notice
from fairness_core.checks.profiles import profile_of
from fairness_core.data.cutoff import Cutoff, sign_of
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.numbers import BLANK_MARKERS
from fairness_core.data.tally import Pairs
from fairness_core.engine.scale.choice import OF_SCORES, names_score_metric
from fairness_core.engine.scale.summing import paired, side
from fairness_core.engine.scale.sums import HEAD_ROWS, Sums
from fairness_core.engine.scale.table import LargeTable
from fairness_core.errors import InputError
from fairness_core.spec.audit_spec import AuditSpec


def with_customers(dataset: Dataset, sums: Sums, spec: AuditSpec) -> Dataset:
    assert spec.id and dataset.tally is not None
    table, title = sums.table, sums.table.backend.title
    ids = _ids(table, spec.id)
    customers = table.frame.select(id=ids).drop_nulls().group_by("id").agg(rows=nw.len())
    if not len(table.backend.fetch(customers.filter(nw.col("rows") > 1).select("rows").head(1))):
        return dataset
    if _compares_amounts(spec, dataset):
        raise InputError(
            f"Some customers in '{spec.id}' have several rows, and {title} allows for that only in metrics of "
            "counts, not of amounts or scores.",
            "Keep one row for each customer, or choose the engine pandas.",
            "id",
        )
    pairs = _pairs(dataset, sums, spec, ids).take(dataset.positions, len(dataset.frame))
    notices = dataset.notices
    if dataset.score is not None and dataset.target is not None:
        text = f"{OF_SCORES} are not measured, because {title} cannot allow for a customer's several rows in them."
        notices += (Notice("info", text),)
    return replace(dataset, tally=replace(dataset.tally, pairs=pairs), notices=notices)


def _compares_amounts(spec: AuditSpec, dataset: Dataset) -> bool:
    profile = profile_of(spec)
    checks = [*spec.check, *(profile.checks_for(True, False, spec.task) if profile else ())]
    by_check = any(check.kind in ("score_gap", "calibration") for check in checks)
    of_scores = by_check or names_score_metric(spec) or bool(profile and profile.score_gaps)
    return spec.task == "regression" or (dataset.score is not None and of_scores)


def _ids(table: LargeTable, name: str) -> nw.Expr:
    """As they are matched in memory, with null for a row that is a customer of its own."""
    ids, kind = table.column(name), table.frame.collect_schema()[table.columns[name]]
    if kind != nw.String:
        return ids.fill_nan(None) if kind.is_float() else ids
    head = table.backend.fetch(table.frame.select(id=ids).head(HEAD_ROWS)).rename_columns([name])
    ids = ids.str.strip_chars().str.to_lowercase()
    if table.typed(head)[0][name].dtype.kind in "if":
        return nw.when(~ids.is_in(BLANK_MARKERS)).then(ids.str.replace_all(r"\.0*$", ""))
    return nw.when(ids != "").then(ids)


def _pairs(dataset: Dataset, sums: Sums, spec: AuditSpec, ids: nw.Expr) -> Pairs:
    """Entries with the same keys and side of each cut are coded alike, so the first stands for them all."""
    assert sums.entries is not None
    rows, keys, entries = sums.keyed(id=ids), sums.keys, sums.entries
    if sums.roles.score:
        cuts = [dataset.cutoff.threshold if dataset.cutoff else 0.5, *spec.segment_threshold.values()]
        rows = rows.with_columns(key_side=side(nw.col("score"), cuts, sign_of(dataset.direction)))
        passed = sum(Cutoff(cut, dataset.direction).decide(sums["least"]).astype(float) for cut in cuts)
        entries = entries.append_column("key_side", pa.array(passed, mask=np.isnan(sums["least"])))
        keys = [*keys, "key_side"]
    found = sums.bounded(paired(rows, keys))
    if found is None:
        text = f"The rows of one '{spec.id}' combine in too many ways to be summed."
        raise InputError(text, "Audit fewer attributes in each run.", "id")

    def codes(key: str) -> np.ndarray:
        stacked = pa.chunked_array([*entries[key].chunks, *found[key].chunks, *found[f"{key}_b"].chunks])
        return stacked.combine_chunks().dictionary_encode("encode").indices.to_numpy()

    alike = np.column_stack([codes(key) for key in keys])
    _, firsts, kinds = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    first, second = firsts[kinds[len(entries) :]].reshape(2, -1)
    # A row is paired with itself too, and the tally has those squares already.
    products = found["products"].to_numpy() - (first == second) * found["squares"].to_numpy()
    order = np.lexsort((first, second))
    return Pairs(first[order], second[order], products[order])
