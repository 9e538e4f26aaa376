"""Each analysis through Python and through the command. Either includes reading, scoring and the metrics."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.audit import new_rows
from benchmarks.interfaces.shapes import Case
from benchmarks.timing import Cost, Ratio, best_of, run_child, run_quietly, watching

FAIRNESS = Path(sys.executable).with_name("fairness")


def through_command(case: Case, analyses: Sequence[str]) -> dict[str, Cost]:
    runs = {name: run_child([FAIRNESS, "audit", "--spec", case.spec, "--only", name]) for name in analyses}
    return {name: Cost(run.seconds, run.peak_megabytes) for name, run in runs.items()}


def through_python(case: Case, warm_up: Case, analyses: Sequence[str]) -> dict[str, Cost]:
    """In a process of its own, so that one case's memory does not count against the next."""
    child = run_child([sys.executable, "-m", __name__, case.spec, warm_up.spec, *analyses])
    return {name: Cost(*cost) for name, cost in child.result.items()}


def start_up_ratios() -> Iterator[Ratio]:
    def seconds(*command: object) -> float:
        return best_of(lambda: run_quietly(command))

    importing = seconds(sys.executable, "-c", "import pandas")
    yield Ratio("`fairness --help`", seconds(FAIRNESS, "--help"), "importing pandas", importing, 1)
    roles = "--protected sex ethnicity age --target outcome --positive-is favourable --only metrics"
    for what, columns, said in (("decisions", 5, ""), ("decisions and scores", 6, "--score score")):
        with TemporaryDirectory() as folder:
            path = Path(folder, "rows.csv")
            new_rows(1_000_000).iloc[:, :columns].to_csv(path, index=False)
            reading = seconds(sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
            auditing = seconds(
                FAIRNESS, "audit", "--data", path, *f"{roles} --decision decision {said}".split()
            )
        name = f"`fairness audit --only metrics`, 1,000,000 {what}"
        yield Ratio(name, auditing, "pandas reading them", reading, 2.5)


def _time_here(spec: str, warm_up: str, analyses: Sequence[str]) -> dict[str, tuple[float, float]]:
    from fairness_core import audit

    audit(spec=warm_up, only=analyses)
    costs = {}
    for name in analyses:
        with watching(psutil.Process()) as memory:
            start = time.perf_counter()
            audit(spec=spec, only=[name])
            seconds = time.perf_counter() - start
        costs[name] = seconds, memory.peak_megabytes
    return costs


if __name__ == "__main__":
    print(json.dumps(_time_here(sys.argv[1], sys.argv[2], sys.argv[3:])))
