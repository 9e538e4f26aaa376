"""Auditing 100,000,000 Parquet rows with the command, against a bare DuckDB group-by of the same columns.

Run as: python -m benchmarks.scale [--rows N] [--folder DIR] [--csv]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.timing import ChildRun, Ratio, print_ratios, run_child

BLOCK_ROWS = 1_000_000
MOST_MEGABYTES = 2000
RACES = ["White", "Black", "Hispanic", "Asian", "Other"]
BARE = """
import duckdb, json, sys, time
start = time.perf_counter()
rows = duckdb.execute(sys.argv[1], [sys.argv[2]]).fetchall()
print(json.dumps({"seconds": time.perf_counter() - start, "rows": rows}))
"""
# The audit's options, the decision as the group-by has it, and the target for their ratio.
JOBS = {
    "decisions": (["--decision", "approved"], "approved", 2.0),
    "scores": (["--score", "score"], "(score >= 0.5)::INT", 2.0),
}


def blocks(rows: int) -> Iterator[pa.Table]:
    random = np.random.default_rng(0)
    for start in range(0, rows, BLOCK_ROWS):
        size = min(BLOCK_ROWS, rows - start)
        race = random.choice(len(RACES), size, p=[0.6, 0.13, 0.18, 0.06, 0.03])
        score = random.beta(3 - 0.1 * race, 2)
        yield pa.table(
            {
                "race": pa.array(RACES).take(race),
                "sex": pa.array(["Female", "Male"]).take(random.integers(0, 2, size)),
                "repaid": (random.random(size) < score).astype(np.int8),
                "approved": (score >= 0.5).astype(np.int8),
                "score": score,
            }
        )


def written(path: Path, rows: int) -> Path:
    """A file from an earlier run is used again."""
    if not path.exists():
        partial, schema = path.with_suffix(".partial"), next(blocks(1)).schema
        writer = pq.ParquetWriter if path.suffix == ".parquet" else pyarrow.csv.CSVWriter
        with writer(partial, schema) as file:
            for block in blocks(rows):
                file.write_table(block)
        partial.rename(path)
    return path


def quickest(command: Sequence[object], repeats: int) -> ChildRun:
    runs = [run_child(command) for _ in range(repeats)]
    best = min(runs, key=lambda run: run.seconds)
    return ChildRun(best.seconds, max(run.peak_megabytes for run in runs), best.output)


def check_counts(result: Path, bare: ChildRun) -> None:
    sizes = [row for row in json.loads(result.read_text())["group_sizes"] if row["attribute"] == "race"]
    for cell, outcome in {"tp": [1, 1], "fp": [0, 1], "fn": [1, 0], "tn": [0, 0]}.items():
        for size in sizes:
            counted = sum(r[4] for r in bare.result["rows"] if r[0] == size["group"] and r[2:4] == outcome)
            if counted != size[cell]:
                sys.exit(
                    f"The audit has {size[cell]} {cell} for {size['group']}, and the group-by {counted}."
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--folder", type=Path, help="Keep the data here, for the next run.")
    parser.add_argument("--csv", action="store_true", help="Time a CSV file instead.")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    kind, ratios, notes = "csv" if arguments.csv else "parquet", [], []
    with tempfile.TemporaryDirectory() as scratch:
        folder, result = arguments.folder or Path(scratch), Path(scratch, "result.json")
        folder.mkdir(parents=True, exist_ok=True)
        data = written(folder / f"loans-{arguments.rows}.{kind}", arguments.rows)
        for job, (options, decision, target) in JOBS.items():
            query = f"SELECT race, sex, repaid, {decision}, count(*) FROM read_{kind}(?) GROUP BY ALL"
            bare = quickest([sys.executable, "-c", BARE, query, data], arguments.repeats)
            command = [sys.executable, "-m", "fairness_core", "audit", "--data", data, "--output", result]
            command += ["--protected", "race", "sex", "--target", "repaid", "--positive-is", "favourable"]
            ours = quickest([*command, *options, "--only", "metrics"], arguments.repeats)
            check_counts(result, bare)
            name = f"{arguments.rows:,} {job}, {kind}, whole command"
            against = "a program that runs the group-by"
            ratios.append(Ratio(name, ours.seconds, against, bare.seconds, None if arguments.csv else target))
            engine = json.loads(result.read_text())["spec"]["engine"] or "pandas"
            met = "met" if ours.peak_megabytes < MOST_MEGABYTES else "missed"
            notes.append(
                f"{job}: engine {engine}, peak {ours.peak_megabytes:,.0f} MB (under {MOST_MEGABYTES:,}: {met}); "
                f"the bare query alone took {bare.result['seconds']:.3g} s; the counts agree."
            )
    print_ratios(ratios)
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
