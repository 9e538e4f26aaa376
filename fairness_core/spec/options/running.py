"""What runs, and what is written."""

from typing import Annotated, Literal

from pydantic import Field

from fairness_core.spec.options.base import Choice, Options, Paths, Words, option


class RunOptions(Options):
    """Running and output"""

    only: Words = option((), "Only", "Run only these analyses. Metrics always run.", "NAME")
    skip: Words = option((), "Skip", "Leave these analyses out.", "NAME")
    output: Paths = option(
        (), "Output", "Files to write: .json, .pdf, .html, .md, .xlsx, .csv.", "FILE", True
    )
    row_details: bool = option(False, "Include individual rows", "Let outputs hold values for single rows.")
    paper: Annotated[Literal["a4", "letter"], Choice] = option("a4", "Paper size", "The PDF's paper size.")
    gate: bool = option(False, "Gate", "Exit with status 1 unless the verdict is within and all checks pass.")
    engine: Annotated[Literal["pandas", "duckdb", "spark"], Choice] | None = option(
        None,
        "Engine",
        "Where the rows are summed (default: chosen by the size of the data).",
        operator_only=True,
    )
    sample_rows: Annotated[int, Field(ge=100, le=5_000_000)] = option(
        200_000,
        "Rows in the sample",
        "With DuckDB or Spark, the rows drawn for analyses that read rows.",
        "N",
    )
    seed: Annotated[int, Field(ge=0, lt=2**32)] = option(0, "Seed", "Seeds every random choice.", "N")
