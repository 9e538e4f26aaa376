"""Picks the quickest method that reproduces the model, and checks every answer against its scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.additive import Additive
from fairness_core.analysis.shapley.black_box import BlackBox
from fairness_core.analysis.shapley.chance import generator
from fairness_core.analysis.shapley.design import MOST_ENUMERATED, Design
from fairness_core.analysis.shapley.game import FRAME_CELLS, Game, close, made_up_rows, mixed
from fairness_core.analysis.shapley.trees import Ensemble
from fairness_core.analysis.study import Progress, no_progress
from fairness_core.errors import NotApplicable

Method = Additive | Ensemble | BlackBox

MOST_COLUMNS = 1000
PROBE_ROWS = 100
# Rows are prepared for the model this many at a time.
CHUNK_ROWS = 5000
# Pairs of opposite walks for each background row. With two, jagged models were no more exact than in shap.
WALKS = 3
# The most numbers that a design may hold, which leaves wide models fewer walks.
DESIGN_CELLS = 20_000_000


@made_up_rows()
def method_for(game: Game, rows: pd.DataFrame, seed: int) -> Method:
    """A shortcut is used only if it gives the model's scores for real rows and for mixtures of them."""
    if rows.shape[1] > MOST_COLUMNS:
        raise NotApplicable(f"The model reads {rows.shape[1]:,} columns, and the limit is {MOST_COLUMNS:,}.")
    rows = rows.head(PROBE_ROWS)
    sources = generator(seed).integers(len(rows), size=(rows.shape[1], PROBE_ROWS))
    probe = pd.concat([rows, mixed(rows, sources)], ignore_index=True)
    return Ensemble.found(game, probe) or Additive.found(game, probe) or BlackBox(game)


def is_plain_sum(method: Method) -> bool:
    """Whether the score is itself a sum of terms or of trees, which gives exact values with no mixtures."""
    return not isinstance(method, BlackBox) and method.link.kind == "identity"


@dataclass(eq=False)
class Explainer:
    """`background` holds the columns to explain, and `shares` its rows' weights, which add up to 1."""

    method: Method
    background: pd.DataFrame
    shares: np.ndarray
    seed: int = 0

    @cached_property
    def base(self) -> float:
        return float(self.shares @ self.method.game.scores(self.background))

    @property
    def is_exact(self) -> bool:
        return is_plain_sum(self.method) or self.background.shape[1] <= MOST_ENUMERATED

    @property
    def walks(self) -> int:
        columns = self.background.shape[1]
        affordable = DESIGN_CELLS // (len(self.background) * Design.mixtures(columns, 1) * columns)
        return int(np.clip(affordable, 1, WALKS))

    def values(
        self, rows: pd.DataFrame, progress: Progress = no_progress, strict: bool = False
    ) -> np.ndarray:
        """Rows × columns. Each row adds up to its score minus `base`, whichever rows come with it.

        Rows on which a shortcut fails are redone as a black box or, if `strict`, raise `ShortcutFailed`.
        """
        rows = rows[self.background.columns]
        parts = [np.empty((0, rows.shape[1]))]
        for start in range(0, len(rows), CHUNK_ROWS):

            def report(done: int, start: int = start) -> None:
                progress((start + done) / len(rows), "Explaining rows")

            parts.append(self._checked(rows.iloc[start : start + CHUNK_ROWS], report, strict))
        return np.concatenate(parts)

    def _checked(self, rows: pd.DataFrame, report: Callable[[int], None], strict: bool) -> np.ndarray:
        game, is_shortcut = self.method.game, not isinstance(self.method, BlackBox)
        scores = game.scores(rows)
        try:
            values = self._unchecked(rows, report)
        except NotApplicable:
            if not is_shortcut:
                raise
            values = np.full(rows.shape, np.nan)
        scale = max(np.abs(scores).max(), abs(self.base))
        if (wrong := ~close(self.base + values.sum(axis=1), scores, scale)).any():
            if not is_shortcut:
                raise NotApplicable(
                    "The model gives the same row different scores, so they cannot be split up."
                )
            if strict:
                raise ShortcutFailed
            values[wrong] = replace(self, method=BlackBox(game)).values(rows[wrong])
        values[np.abs(values) < 1e-13 * scale] = 0
        # What is left is the model's own rounding. Columns that did nothing get none of it.
        sizes = np.abs(values)
        left = (scores - self.base - values.sum(axis=1)) / np.maximum(sizes.sum(axis=1), 1e-300)
        return values + sizes * left[:, None]

    @made_up_rows()
    def _unchecked(self, rows: pd.DataFrame, report: Callable[[int], None]) -> np.ndarray:
        method, count = self.method, len(rows)

        def batched(size: int, work: Callable[[slice], np.ndarray]) -> np.ndarray:
            parts = []
            for start in range(0, count, size):
                report(start)
                parts.append(work(slice(start, min(start + size, count))))
            return np.concatenate(parts)

        if isinstance(method, BlackBox):
            design = self._design
            size = max(min(design.batch, FRAME_CELLS // design.coalitions.size), 1)
            return batched(size, lambda part: method.values(rows.iloc[part], self.background, design))
        both = pd.concat([rows, self.background], ignore_index=True)
        if isinstance(method, Additive):
            terms = method.terms(both)
            if is_plain_sum(method):
                return terms[:count, :, 0] - self.shares @ terms[count:, :, 0]
            values = method.against(terms[count:], self._design)
            return batched(self._design.batch, lambda part: values(terms[part]))
        matrix, owners = method.rows(both)
        others = matrix[count:]
        if is_plain_sum(method):
            return batched(
                20, lambda part: method.exact(matrix[part], others, owners, self.shares, both.shape[1])
            )
        return batched(
            self._design.batch, lambda part: method.values(matrix[part], others, owners, self._design)
        )

    @cached_property
    def _design(self) -> Design:
        return Design.of(self.background.shape[1], self.shares, self.walks, self.seed)


class ShortcutFailed(Exception):
    """A shortcut that passed its probe did not add up on some row, so the model must be a black box."""
