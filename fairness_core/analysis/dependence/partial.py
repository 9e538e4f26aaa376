"""The mean score when everyone is given the same value of a feature, or of two."""

from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.bands import OTHER, banded, speller
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import rows_affordable
from fairness_core.analysis.sampling import (
    FEWEST_ROWS,
    largest_groups,
    membership,
    sampled,
    weights_of,
)
from fairness_core.analysis.shapley.game import made_up_rows

ROWS = 1000
CURVE_POINTS = 15
SURFACE_POINTS = 8


@made_up_rows()
def partial_dependence(subject: Subject, features: list[str]) -> dict[str, Any]:
    study = subject.study
    rows = sampled(study.dataset, rows_affordable(study, ROWS), study.spec.seed)
    inputs, weights = subject.inputs(rows), weights_of(rows)

    def by_group(scores: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
        return {
            attribute.name: {
                attribute.groups[group]: np.average(scores, -1, weights * membership(attribute, group))
                for group in largest_groups(attribute)
            }
            for attribute in rows.attributes
        }

    curves = []
    for name in features:
        study.progress(0, f"Varying {name}")
        if not len(grid := _grid(inputs[name], CURVE_POINTS)):
            continue
        scores = _scores(subject, inputs, grid.to_frame())
        groups = by_group(scores)
        # A line between the two values of a flag would suggest others in between.
        is_numeric = grid.dtype.kind in "iuf" and len(grid) > 2
        values = grid.to_numpy(dtype=float) if is_numeric else [*map(speller(grid), grid)]
        everyone = np.average(scores, 1, weights)
        curves.append({"feature": name, "values": values, "everyone": everyone, "groups": groups})
    surface = None
    if len(curves) == 2:
        across, down = (_grid(inputs[name], SURFACE_POINTS) for name in features)
        scores = _scores(subject, inputs, down.to_frame().merge(across.to_frame(), how="cross"))
        scores = scores.reshape(len(down), len(across), -1)
        surface = {
            "features": features,
            "x": [*map(speller(across), across)],
            "y": [*map(speller(down), down)],
            "scores": np.average(scores, -1, weights),
            "groups": by_group(scores),
        }
    return {"rows": len(rows), "curves": curves, "surface": surface}


def _grid(column: pd.Series, points: int) -> pd.Series:
    """The commonest categories, or round numbers from the 5th to the 95th percentile."""
    column = column.dropna()
    if column.dtype.kind in "iuf":
        column = column[np.isfinite(column)]
    if column.dtype.kind in "iufM" and column.nunique() > points:
        grid = column.quantile(np.linspace(0.05, 0.95, points), interpolation="nearest")
        if column.dtype.kind != "M" and (spread := grid.max() - grid.min()):
            grid = grid.round(2 - int(np.floor(np.log10(float(spread)))))
        return grid.drop_duplicates().reset_index(drop=True)
    if column.dtype.kind in "iufM":
        counts = column.value_counts().sort_index()
        return pd.Series(counts.index[counts >= FEWEST_ROWS], name=column.name)
    bands = banded(column, points)
    examples = [np.argmax(bands.codes == code) for code, name in enumerate(bands.names) if name != OTHER]
    return column.iloc[examples].reset_index(drop=True)


def _scores(subject: Subject, inputs: pd.DataFrame, settings: pd.DataFrame) -> np.ndarray:
    """Settings × rows."""
    frame = inputs.take(np.tile(np.arange(len(inputs)), len(settings))).reset_index(drop=True)
    for name, values in settings.items():
        frame[name] = values.repeat(len(inputs)).reset_index(drop=True)
    return subject.game.scores(frame).reshape(len(settings), len(inputs))
