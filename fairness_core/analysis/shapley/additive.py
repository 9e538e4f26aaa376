"""Models that add one term for each column, found by probing them, so any format or pipeline qualifies."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.design import Design
from fairness_core.analysis.shapley.game import FRAME_CELLS, Game, agree, mixed, typical
from fairness_core.analysis.shapley.links import Link, links


@dataclass(frozen=True, eq=False)
class Additive:
    """A column's term is the change in margin when its value replaces the `anchor` row's."""

    game: Game
    link: Link
    anchor: pd.DataFrame

    @classmethod
    def found(cls, game: Game, probe: pd.DataFrame) -> "Additive | None":
        outputs = game.outputs(probe)
        anchor, probed = probe.iloc[[typical(outputs)]], {}
        for link in links(game, probe):
            if type(link) not in probed:
                probed[type(link)] = _probed(link, anchor, probe)
            margins = link.margins(link.outputs(anchor))
            terms = link.margins(probed[type(link)]) - margins
            if agree(link.scores(margins + terms.sum(axis=1)), outputs @ game.coefficients):
                return cls(game, link, anchor)
        return None

    def terms(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows × columns × margins. They add up to each row's margins."""
        margins = self.link.margins(self.link.outputs(self.anchor))
        return self.link.margins(_probed(self.link, self.anchor, frame)) - margins + margins / frame.shape[1]

    def against(self, background: np.ndarray, design: Design) -> Callable[[np.ndarray], np.ndarray]:
        """Given the background's terms, a function from rows' terms to their values."""
        taken = design.coalitions.reshape(-1, background.shape[1]).T.astype(float)
        kept = np.einsum("bjc,bkj->cbk", background, ~design.coalitions).reshape(background.shape[2], 1, -1)

        def values(terms: np.ndarray) -> np.ndarray:
            margins = np.ascontiguousarray(terms.transpose(2, 0, 1)) @ taken
            margins += kept
            return design.values(self.link.scores(np.moveaxis(margins, 0, -1)))

        return values


def _probed(link: Link, anchor: pd.DataFrame, frame: pd.DataFrame) -> np.ndarray:
    """Rows × columns × outputs, of the anchor with one value replaced. Each distinct value is scored once."""
    examples, lookups, start = [], [], 0
    for _, column in frame.items():
        _, first, codes = np.unique(pd.factorize(column)[0], return_index=True, return_inverse=True)
        examples.append(first)
        lookups.append(start + codes)
        start += len(first)
    owners = np.repeat(np.arange(frame.shape[1]), [len(first) for first in examples])
    both, rows, outputs = pd.concat([frame, anchor], ignore_index=True), np.concatenate(examples), []
    for part in np.array_split(np.arange(start), start * frame.shape[1] // FRAME_CELLS + 1):
        sources = np.full((frame.shape[1], len(part)), len(frame))
        sources[owners[part], np.arange(len(part))] = rows[part]
        outputs.append(link.outputs(mixed(both, sources)))
    return np.concatenate(outputs)[np.column_stack(lookups)]
