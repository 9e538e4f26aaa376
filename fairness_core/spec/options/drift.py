"""What a batch is compared with and held to: a baseline, logged importances and decision tables."""

from pathlib import Path
from typing import Annotated, Literal

from fairness_core.spec.options.base import Choice, Options, Paths, Word, Words, option


class DriftOptions(Options):
    """Drift, drivers and decision tables"""

    baseline: Path | None = option(None, "Baseline", "Earlier rows to measure drift against.", "FILE", True)
    baseline_sheet: Word | None = option(
        None, "Sheet of the baseline", "The sheet to read, if the baseline file has several.", "NAME"
    )
    importances: Words = option(
        (),
        "Logged importances",
        "What drove each decision: a column for each feature (a * matches many), or one column of JSON.",
        "COL",
    )
    rules: Paths = option((), "Decision tables", "DMN decision tables to run as checks.", "FILE", True)
    format: Annotated[Literal["workbench", "modelop"], Choice] = option(
        "workbench", "Layout of the JSON", "modelop writes .json as ModelOp's bias monitor does."
    )
