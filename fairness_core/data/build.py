"""From a table and a spec to a Dataset, with every row accounted for."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.columns import GROUP_OPTIONS, named_columns
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute, Grouping, groupings
from fairness_core.data.predictions import Predictions
from fairness_core.data.tally import Tally, row_count
from fairness_core.data.tasks import binary, multiclass, regression, uplift
from fairness_core.data.tasks.reader import Reader
from fairness_core.errors import InputError
from fairness_core.spec.audit_spec import AuditSpec

THREADS = min(os.cpu_count() or 1, 4)
DECIDING = {"threshold", "top_fraction", "segment_threshold"}
_TASKS: dict[str, Any] = {
    "binary": binary,
    "multiclass": multiclass,
    "regression": regression,
    "uplift": uplift,
}


def build_dataset(
    frame: pd.DataFrame, spec: AuditSpec, predictions: Predictions | None = None, strict: bool = True
) -> Dataset:
    """The spec's columns must be spelt as in the frame: see `with_file_spellings`."""
    return decide_rows(code_rows(frame, spec, predictions, strict), spec)


def decide_rows(coded: Dataset, spec: AuditSpec) -> Dataset:
    """The only step that reads DECIDING, so that a new threshold codes nothing again."""
    decided: Dataset = _TASKS[spec.task].finish(coded, spec)
    return decided.decided_from(coded) if spec.task == "binary" else decided


def code_rows(
    frame: pd.DataFrame,
    spec: AuditSpec,
    predictions: Predictions | None = None,
    strict: bool = True,
    tally: Tally | None = None,
) -> Dataset:
    """Groups, labels and exclusions. `tally` says what each row of the frame stands for, if not itself."""
    reader = Reader(frame, spec, predictions, strict)
    with reader.problems.gather():
        _TASKS[spec.task].read(reader)
    with reader.problems.gather():
        _read_design(reader)
    repeats = None
    used, excluded = _used_rows(reader, tally.rows if tally else None)
    if tally:
        reader.fields.update(tally=tally, weight=tally.weight())
        repeats = tally.rows if used is None else tally.rows[used]
    rows = frame if used is None else frame[named_columns(spec, (*GROUP_OPTIONS, "segment"))].take(used)
    attributes: list[Attribute] = []
    # Hashing text is most of the work on a large table, and Arrow does it without the interpreter's lock.
    with ThreadPoolExecutor(THREADS) as pool:
        for assigned in [pool.submit(grouping.assign, rows, strict, repeats) for grouping in groupings(spec)]:
            with reader.problems.gather():
                attributes.append(assigned.result())
    segments = None
    if spec.segment:
        with reader.problems.gather():
            segments = Grouping.of(spec, [spec.segment]).assign(rows, strict, repeats)
    if not len(rows):
        reasons = "; ".join(f"{reason.lower()}: {count:,}" for reason, count in excluded.items())
        reader.problems.add(
            f"No rows are left to audit ({reasons or 'the table is empty'}).", "Check the columns."
        )
    reader.problems.raise_any()

    dataset = Dataset(spec.task, frame, np.arange(len(frame)), (), **reader.fields)
    dataset = dataset if used is None else dataset.take(used)
    notices = [*reader.notices, *(notice for attribute in attributes for notice in attribute.notices)]
    if dataset.target is not None and not dataset.has_outcome.any():
        notices.append(
            Notice("warning", f"{spec.target} is blank in every row, so only decisions are audited.")
        )
        dataset = replace(dataset, target=None)
    notes = tuple(dict.fromkeys(notices))
    return replace(dataset, attributes=tuple(attributes), segments=segments, excluded=excluded, notices=notes)


def _read_design(reader: Reader) -> None:
    """How the rows were sampled: their weights, and which belong to one customer."""
    spec = reader.spec
    if spec.weight:
        weight = reader.numbers(spec.weight)
        if (weight < 0).any():
            text = f"Column '{spec.weight}' has a negative weight in row {(weight < 0).argmax() + 1:,}."
            raise InputError(text, "Weights must be 0 or more.", "weight")
        reader.exclude("Blank weight", np.isnan(weight))
        reader.exclude("Weight of zero", weight == 0)
        reader.fields["weight"] = weight
    if spec.id:
        ids = reader.frame[spec.id]
        codes, values = pd.factorize(
            ids if ids.dtype.kind in "iuf" else ids.astype("str").str.strip().str.lower()
        )
        blank = codes < 0
        if ids.dtype.kind not in "iuf" and "" in values:
            blank |= codes == values.get_loc("")
        # A row with no ID is a customer of its own.
        codes[blank] = len(values) + np.arange(blank.sum())
        if np.bincount(codes, minlength=1).max() > 1:
            reader.fields["clusters"] = codes


def _used_rows(reader: Reader, repeats: np.ndarray | None) -> tuple[np.ndarray | None, dict[str, int]]:
    """A row with several faults is counted once, under the first."""
    if not reader.exclusions:
        return None, {}
    kept = np.ones(len(reader.frame), dtype=bool)
    excluded = {}
    for reason, rows in reader.exclusions.items():
        if count := row_count(rows & kept, repeats):
            excluded[reason] = count
        kept &= ~rows
    return np.flatnonzero(kept), excluded
