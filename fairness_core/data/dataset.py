"""The audited rows, coded once for every analysis."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairness_core.blocks import Notice
from fairness_core.data.cutoff import Cutoff, Direction, sign_of
from fairness_core.data.groups import Attribute
from fairness_core.data.labels import BLANK
from fairness_core.data.tally import Tally, row_count
from fairness_core.spec.options.columns import Task

_T = TypeVar("_T")

_ROW_ARRAYS = (
    "positions",
    "target",
    "decision",
    "score",
    "class_scores",
    "weight",
    "clusters",
    "referred",
    "treated",
    "acquire_effect",
    "reject_effect",
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every array has one entry for each row used; `positions` says which rows of `frame` those are.

    | Task       | `target`                  | `decision`  | `score`                         |
    |------------|---------------------------|-------------|---------------------------------|
    | binary     | 1, 0, or BLANK            | 1 or 0      | as in the file; see `direction` |
    | multiclass | class index, or BLANK     | class index | none; see `class_scores`        |
    | regression | amount, or NaN            | none        | the predicted amount            |
    | uplift     | responded: 1, 0, or BLANK | selected    | the acquisition model's lift    |

    When training data is audited (`outcomes_only`), the decision or predicted amount is the target itself.

    With a `tally`, an entry stands for many rows and `weight` is their total. Count with `size` and `count`.
    """

    task: Task
    frame: pd.DataFrame
    positions: np.ndarray
    attributes: tuple[Attribute, ...]
    target: np.ndarray | None = None
    decision: np.ndarray | None = None
    score: np.ndarray | None = None
    direction: Direction = "higher"
    cutoff: Cutoff | None = None
    classes: tuple[str, ...] = ()
    class_scores: np.ndarray | None = None
    weight: np.ndarray | None = None
    clusters: np.ndarray | None = None
    referred: np.ndarray | None = None
    segments: Attribute | None = None
    treated: np.ndarray | None = None
    acquire_effect: np.ndarray | None = None
    reject_effect: np.ndarray | None = None
    outcomes_only: bool = False
    tally: Tally | None = None
    coding: dict[str, list[str]] = field(default_factory=dict)
    excluded: dict[str, int] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    _undecided: "Dataset | None" = field(default=None, init=False, repr=False)
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def size(self) -> int:
        """The number of rows used."""
        return len(self) if self.tally is None else int(self.tally.rows.sum())

    @property
    def rows_read(self) -> int:
        return self.size + sum(self.excluded.values())

    @property
    def repeats(self) -> np.ndarray | None:
        """How many rows each entry stands for, unless it is one."""
        return None if self.tally is None else self.tally.rows

    @property
    def has_repeat_customers(self) -> bool:
        return self.clusters is not None or bool(self.tally and self.tally.pairs)

    def count(self, chosen: np.ndarray) -> int:
        return row_count(chosen, self.repeats)

    def memo(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Keep what is derived from these rows. A copy with any change starts afresh."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def forget(self) -> None:
        self._memo.clear()
        self.undecided._memo.clear()

    @property
    def undecided(self) -> "Dataset":
        """These rows before the threshold was applied. What reads no decision is kept there, for every threshold."""
        return self if self._undecided is None else self._undecided

    def decided_from(self, undecided: "Dataset") -> "Dataset":
        decided = replace(self)
        object.__setattr__(decided, "_undecided", undecided)
        return decided

    def attribute(self, name: str) -> Attribute:
        return next(attribute for attribute in self.attributes if attribute.name == name)

    def rows(self) -> pd.DataFrame:
        """The file's columns for the rows used."""
        return self.frame.take(self.positions)

    def take(self, rows: np.ndarray) -> "Dataset":
        """Some of the rows, by index or mask. Groups keep their numbers."""
        arrays = {name: getattr(self, name) for name in _ROW_ARRAYS}
        taken: dict[str, Any] = {name: array[rows] for name, array in arrays.items() if array is not None}
        attributes = tuple(attribute.take(rows) for attribute in self.attributes)
        segments = self.segments.take(rows) if self.segments else None
        tally = self.tally.take(rows) if self.tally else None
        return replace(self, attributes=attributes, segments=segments, tally=tally, **taken)

    def one_against_rest(self, index: int) -> "Dataset":
        """One class of a multi-class task, as a binary task."""

        def build() -> Dataset:
            target = self.target
            if target is not None:
                target = np.where(target == BLANK, np.int8(BLANK), (target == index).view(np.int8))
            decision = np.asarray(self.decision == index).view(np.int8)
            score = None if self.class_scores is None else np.ascontiguousarray(self.class_scores[:, index])
            return replace(
                self, task="binary", target=target, decision=decision, score=score, class_scores=None
            )

        return self.memo(("class", index), build)

    @cached_property
    def has_outcome(self) -> np.ndarray:
        if self.target is None:
            return np.zeros(len(self), dtype=bool)
        return ~np.isnan(self.target) if self.task == "regression" else self.target != BLANK

    @cached_property
    def rising_score(self) -> np.ndarray | None:
        """The score, turned so that higher always means positive."""
        return None if self.score is None else sign_of(self.direction) * self.score

    @cached_property
    def probability(self) -> np.ndarray | None:
        """The probability of the positive class, if the scores can be that."""
        if self.task != "binary" or self.score is None or not is_probability(self.score):
            return None
        return self.score if self.direction == "higher" else 1 - self.score

    @cached_property
    def unobserved_decision(self) -> int | None:
        """The decision, if any, whose outcomes are known less than half as often as the other's."""
        if self.task != "binary" or self.target is None or self.decision is None or self.has_outcome.all():
            return None
        known = np.bincount(self.decision * 2 + self.has_outcome, self.weight, minlength=4).reshape(2, 2)
        if not known.sum(axis=1).all():
            return None
        share = known[:, 1] / known.sum(axis=1)
        return int(share.argmin()) if share.min() < share.max() / 2 else None


def is_probability(scores: np.ndarray) -> bool:
    return bool(len(scores) and scores.min() >= 0 and scores.max() <= 1)
