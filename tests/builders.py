"""Small tables with known answers, and look-ups into results."""

import numpy as np
import pandas as pd

from fairness_core import audit

ROLES = {"protected": ["group"], "target": "actual", "decision": "decided", "positive_is": "favourable"}
_CELLS = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0), "yes": (np.nan, 1), "no": (np.nan, 0)}
# A worked example, checked with scipy: hired and applied. The last group's race is unknown.
HIRING = {
    "White": (412, 797),
    "Hispanic": (204, 408),
    "Black": (170, 390),
    "Pacific Islander": (52, 119),
    "Asian": (302, 616),
    "Native American": (18, 41),
    "Two or more races": (96, 213),
    "": (100, 250),
}


def rows_from_counts(**groups):
    """`yes` and `no` are decisions with no outcome."""
    rows = [
        (name, *_CELLS[cell])
        for name, counts in groups.items()
        for cell, n in counts.items()
        for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["group", "actual", "decided"])


def hiring_rows(counts=HIRING):
    return rows_from_counts(**{name: {"yes": hired, "no": n - hired} for name, (hired, n) in counts.items()})


def scored_rows(size=600, seed=0, groups=("a", "b", "c")):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"group": random.choice(groups, size), "score": random.beta(2, 2, size).round(2)})
    return frame.assign(
        actual=(random.random(size) < frame["score"]) * 1, decided=(frame["score"] >= 0.5) * 1
    )


def measured(frame, **options):
    return audit(frame, **{**ROLES, "only": ["metrics"], **options})


def row_of(table, **where):
    for column, value in where.items():
        table = table[table[column] == value]
    assert len(table) == 1, f"{len(table)} rows match {where}"
    return table.iloc[0]
