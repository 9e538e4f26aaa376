"""Drift, against the same measures written with pandas and scipy. Run: python -m benchmarks.drift"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.stats import chi2_contingency, ks_2samp

from benchmarks.timing import Ratio, print_ratios
from fairness_core import audit

# Rows in each file, and feature columns.
SHAPES = ((2000, 20), (1_000_000, 10), (100_000, 200))


def batch(rows: int, columns: int, seed: int) -> pd.DataFrame:
    """Of every five features, three are amounts, one is a count and one is text."""
    random = np.random.default_rng(seed)
    words = pd.Series([f"kind {i}" for i in range(12)])
    makers: list[Callable[[], object]] = [
        *[lambda: random.normal(seed / 50, 1, rows)] * 3,
        lambda: random.poisson(20, rows),
        lambda: words.take(random.integers(0, 12, rows)).array,
    ]
    frame = {f"feature {i}": makers[i % 5]() for i in range(columns)}
    return pd.DataFrame(frame | {"group": random.integers(0, 4, rows), "score": random.random(rows)})


def with_the_workbench(before: pd.DataFrame, after: pd.DataFrame) -> None:
    audit(after, baseline=before, protected="group", score="score", positive_is="favourable", only="drift")


def with_scipy(before: pd.DataFrame, after: pd.DataFrame) -> None:
    for name in before:
        pair = [before[name], after[name]]
        if pair[0].dtype.kind in "if":
            ks_2samp(*pair)
            cuts = np.unique(np.quantile(pair[0], np.arange(1, 10) / 10))
            pair = [pd.Series(np.digitize(each, cuts)) for each in pair]
        counts = pd.concat([each.value_counts() for each in pair], axis=1).fillna(0.5)
        old, new = (counts / counts.sum()).to_numpy().T
        np.sum((new - old) * np.log(new / old))
        jensenshannon(old, new)
        chi2_contingency(counts)


def processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    ratios = []
    for rows, columns in SHAPES:
        files = [batch(rows, columns, seed) for seed in (0, 1)]
        own, plain = (
            min(processor_seconds(partial(work, *files)) for _ in range(2))
            for work in (with_the_workbench, with_scipy)
        )
        job = f"Audit with drift, {rows:,} rows and {columns} features in each file"
        ratios.append(Ratio(job, own, "The drift measures alone, in pandas and scipy", plain))
    print_ratios(ratios)


if __name__ == "__main__":
    main()
