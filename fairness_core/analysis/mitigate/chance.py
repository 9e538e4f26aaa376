"""Seeded random numbers that have nothing to do with the rows."""

import zlib

import numpy as np

from fairness_core.data.dataset import Dataset


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Rows are often simulated, sampled or shuffled with seed 0 too, and a bare seed would repeat their draws."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def some_rows(rows: Dataset, most: int, seed: int) -> Dataset:
    """At most so many, at random and in their order."""
    if len(rows) <= most:
        return rows
    return rows.take(np.sort(stream(seed, "training").permutation(len(rows))[:most]))
