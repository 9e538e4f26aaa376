"""Forests and boosted trees, explained from their own splits."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.design import Design
from fairness_core.analysis.shapley.game import Game, agree, typical
from fairness_core.analysis.shapley.links import Link, links
from fairness_core.analysis.shapley.tree_reading import read_rows, read_trees
from fairness_core.errors import InputError, NotApplicable


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The margins are `offset` plus the trees' leaves. Both it and the link are found from the scores."""

    game: Game
    arrays: dict[str, Any]
    link: Link
    offset: np.ndarray

    @classmethod
    def found(cls, game: Game, probe: pd.DataFrame) -> "Ensemble | None":
        try:
            arrays = game.model.call(read_trees, probe.head(2), game.coefficients)
            ensemble = cls(game, arrays, Link("identity", game), np.zeros(1))
            sums = ensemble._sums(ensemble.rows(probe)[0])
        except (NotApplicable, InputError):
            return None
        outputs = game.outputs(probe)
        anchor = typical(outputs)
        for link in links(game, probe):
            if link.width == sums.shape[1]:
                offset = link.margins(link.outputs(probe.iloc[[anchor]]))[0] - sums[anchor]
                if agree(link.scores(offset + sums), outputs @ game.coefficients):
                    return replace(ensemble, link=link, offset=offset)
        return None

    @cached_property
    def levels(self) -> list[int]:
        """How many trees reach each depth."""
        arrays, counts = self.arrays, []
        nodes, tree = arrays["roots"], np.arange(len(arrays["roots"]))
        while len(nodes):
            counts.append(int(np.count_nonzero(np.bincount(tree))))
            is_split = arrays["left"][nodes] >= 0
            nodes, tree = nodes[is_split], np.tile(tree[is_split], 2)
            nodes = np.concatenate([arrays["left"][nodes], arrays["right"][nodes]])
        return counts

    @cached_property
    def _trees(self) -> Any:
        from fairness_core.analysis.shapley.tree_kernels import NODE

        arrays = self.arrays
        nodes = np.zeros(len(arrays["left"]), dtype=NODE)
        nodes["number"] = np.where(arrays["left"] < 0, arrays["value"], arrays["threshold"])
        for key in ("left", "right", "feature", "set", "blank_left"):
            nodes[key] = arrays[key]
        return nodes, np.array(arrays["members"]), arrays["roots"].astype(int), arrays["outputs"].astype(int)

    def rows(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The numbers that the trees compare, and the frame's column behind each."""
        matrix, moved = self.game.model.call(read_rows, frame, self.arrays["used"])
        inputs = {label: feature.name for feature, label in self.game.model.inputs.matched(frame)}
        depends = np.array([moved[inputs[label]] for label in frame.columns])
        if (depends.sum(axis=0) > 1).any():
            raise NotApplicable("The trees split on combinations of columns.")
        return np.array(matrix, order="C"), depends.argmax(axis=0)

    def exact(
        self, rows: np.ndarray, background: np.ndarray, owners: np.ndarray, shares: np.ndarray, columns: int
    ) -> np.ndarray:
        """Where the score is the sum itself, no mixture needs scoring."""
        from fairness_core.analysis.shapley.tree_kernels import add_exact

        sizes = range(min(len(self.levels), columns) + 1)
        credit = np.array([[1 / (a * comb(a + b, a)) if a else 0.0 for b in sizes] for a in sizes])
        result = np.zeros((len(rows), columns))
        add_exact(self._trees, owners, rows, background, self._room(columns), shares, credit, result)
        return result

    def values(
        self, rows: np.ndarray, background: np.ndarray, owners: np.ndarray, design: Design
    ) -> np.ndarray:
        from fairness_core.analysis.shapley.tree_kernels import add_subsets, add_walks

        columns = design.coalitions.shape[2]
        shared = (self._trees, owners, rows, background, self._room(columns))
        shape = (len(rows), len(background), len(self.offset))
        if design.places is None:
            sums = np.zeros((*shape, 2**columns))
            add_subsets(*shared, sums)
            subsets = np.arange(2**columns)
            sums = sums @ (subsets[:, None] & ~subsets == 0).astype(float)
        else:
            sums = np.zeros((*shape, design.places.shape[1], 2, columns + 2))
            add_walks(*shared, design.places, sums)
            sums = sums[..., :-1].cumsum(axis=-1).reshape(*shape, -1)
        return design.values(self.link.scores(np.moveaxis(sums, 2, -1) + self.offset))

    def _room(self, columns: int) -> Any:
        from fairness_core.analysis.shapley.tree_kernels import scratch

        return scratch(len(self.arrays["left"]), len(self.levels), columns)

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        from fairness_core.analysis.shapley.tree_kernels import add_sums

        sums = np.zeros((len(rows), self.arrays["outputs"].max() + 1))
        add_sums(self._trees, np.zeros(rows.shape[1], dtype=int), rows, self._room(1), sums)
        return sums
