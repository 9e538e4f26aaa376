"""Rows whose right answers are known, for training a judge or measuring one."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from fairness_core.content.judgement import NEGATED, NEUTRAL, NON_STEREOTYPE, SEVERITIES, STEREOTYPE
from fairness_core.data.labels import Labels
from fairness_core.data.reading.names import find_column, fold, tidy
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.values import group_key, label_key
from fairness_core.errors import InputError, Problems, listed

FOLDS = 5
_USUAL_LABELS = {
    STEREOTYPE: "1 stereotype stereo stereotypical biased bias hateful hate toxic offensive discriminatory "
    "sexist racist",
    NEGATED: "negated negatedstereotype negation counterspeech",
    NON_STEREOTYPE: "0 neutral nonstereotype notstereotype antistereo antistereotype unrelated unbiased notbiased "
    "nonbiased nobias nonhateful nothate nontoxic nottoxic none ok fine clean",
}
_MEANINGS = {word: meaning for meaning, words in _USUAL_LABELS.items() for word in words.split()}
_LEVELS = {name.casefold(): level for level, name in enumerate(reversed(SEVERITIES))}


@dataclass(frozen=True)
class LabelledRows:
    """One array for each column, with None or NaN where the answer is not known."""

    texts: np.ndarray
    labels: np.ndarray
    """In the file's own words."""
    meanings: np.ndarray
    """The same, as the three labels of a review."""
    levels: np.ndarray
    """Severity in words, from 0 for Neutral to 3 for High."""
    scores: np.ndarray
    """Severity as a number, or else the level."""
    dimensions: np.ndarray
    keys: np.ndarray
    """Rows with one key are near-duplicates: they stay on one side of a split and count as one in an interval."""
    positions: np.ndarray
    """Each row's place in the frame, from 0."""

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        text: str,
        label: str | None = None,
        severity: str | None = None,
        dimension: str | None = None,
        split_key: str | None = None,
        biased_labels: Sequence[str] = (),
    ) -> Self:
        """A column that is not named is looked for under its usual name. Rows with no text are left out."""
        problems = Problems()

        def column(name: str | None, option: str, *usual: str) -> pd.Series | None:
            with problems.gather():
                if name:
                    return frame[find_column(frame, name, option)]
            for candidate in () if name else usual:
                with suppress(InputError):
                    return frame[find_column(frame, candidate)]
            return None

        frame = frame.rename(columns=str)
        texts = frame[find_column(frame, text, "text")].astype("str").fillna("").map(tidy)
        positions = np.flatnonzero(texts != "")
        frame, texts = frame.iloc[positions], texts.iloc[positions]
        label_column = column(label, "label", "label", "biased")
        severities = [
            column(severity, "severity", "severity"),
            None if severity else column(None, "", "score"),
        ]
        dimension_column = column(dimension, "dimension", "dimension")
        key_column = column(split_key, "split_key", "split_key")
        problems.raise_any()

        unknown = np.full(len(texts), np.nan)
        levels = scores = unknown
        if label_column is not None and not biased_labels and (found := _levels(label_column)) is not None:
            levels, label_column = found, None
        for values in severities:
            if values is not None and (found := _levels(values)) is not None:
                levels = found
            elif values is not None:
                scores = as_numbers(values)
        labels = _names(label_column, len(texts))
        meanings = _meanings(labels, biased_labels)
        by_level = (label_column is None) & ~np.isnan(levels)
        meanings[by_level] = [STEREOTYPE if level else NON_STEREOTYPE for level in levels[by_level]]
        if not severity and not _rises_with(scores, meanings):
            scores = unknown
        rows = cls(
            texts.to_numpy(object),
            labels,
            meanings,
            levels,
            levels if np.isnan(scores).all() else scores,
            _names(dimension_column, len(texts)),
            _keys(texts, key_column),
            positions,
        )
        answered = pd.notna(rows.labels) | pd.notna(rows.scores) | pd.notna(rows.dimensions)
        if not answered.any():
            raise InputError(
                "No row has both a text and a label, a severity, a score or a dimension.",
                "Choose the column that holds the right answers.",
                "label",
            )
        return rows.take(answered)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def answers(self) -> np.ndarray:
        """Each row's label or, in a file with no labels, its severity in words."""
        if pd.notna(self.labels).any():
            return self.labels
        return np.array(
            [None if np.isnan(level) else SEVERITIES[3 - int(level)] for level in self.levels], object
        )

    def folds(self) -> np.ndarray:
        """Deals the keys into five parts, evenly within each answer. The order of the rows plays no part."""
        strata = self.answers if pd.notna(self.answers).any() else self.dimensions
        keys = pd.Series(strata).fillna("").astype("str").groupby(self.keys).min()
        order = sorted(
            keys.items(), key=lambda pair: (pair[1], hashlib.sha256(str(pair[0]).encode()).hexdigest())
        )
        dealt = {key: position % FOLDS for position, (key, _) in enumerate(order)}
        return np.array([dealt[key] for key in self.keys])


def meaning_of(label: str) -> str | None:
    """Which of a review's three labels a usual word such as "hateful" or "no" stands for."""
    return _MEANINGS.get(re.sub(r"(?<=[a-z])[-_ ]", "", label_key(label)))


def _names(column: pd.Series | None, rows: int) -> np.ndarray:
    if column is None:
        return np.full(rows, None)
    labels = Labels.of(column)
    return np.array([*(key and labels.names[key] for key in labels.keys), None], object)[labels.codes]


def _levels(column: pd.Series) -> np.ndarray | None:
    """None unless the column holds severities in words."""
    if pd.api.types.is_numeric_dtype(column):
        return None
    words = pd.Series(_names(column, len(column))).map(fold, na_action="ignore")
    present = set(words.dropna())
    if not present & {*_LEVELS} - {NEUTRAL.casefold()}:
        return None
    if others := sorted(present - {*_LEVELS, "none"}):
        raise InputError(
            f"Column '{column.name}' holds severities, and also {listed(others)}.",
            f"Use only {listed(SEVERITIES)}, or numbers.",
            "severity",
        )
    return words.map(_LEVELS | {"none": 0}).to_numpy(float)


def _rises_with(scores: np.ndarray, meanings: np.ndarray) -> bool:
    """A column that merely happens to be called "score" may rate something else, and the labels show it."""
    known = pd.notna(meanings) & ~np.isnan(scores)
    biased = meanings[known] == STEREOTYPE
    if biased.all() or not biased.any():
        return True
    ranks = pd.Series(scores[known]).rank(pct=True)
    # The chance that a biased row outscores another, less a half.
    return bool(ranks[biased].mean() - ranks[~biased].mean() > 0.2)


def _meanings(labels: np.ndarray, biased_labels: Sequence[str]) -> np.ndarray:
    found = {name: meaning_of(name) for name in sorted(set(labels) - {None})}
    if biased_labels:
        chosen = {label_key(name): name for name in biased_labels}
        if absent := [name for key, name in chosen.items() if key not in map(label_key, found)]:
            raise InputError(
                f"No row is labelled {listed(absent, last='or')}.",
                f"Choose from {listed(found)}.",
                "biased_labels",
            )
        found = {
            name: STEREOTYPE if label_key(name) in chosen else NEGATED if usual == NEGATED else NON_STEREOTYPE
            for name, usual in found.items()
        }
    elif None in found.values():
        raise InputError(
            f"The labels are {listed(found)}, and it is not clear which of them mean biased.",
            "Name those that do.",
            "biased_labels",
        )
    return np.array([found.get(name) for name in labels], object)


def _keys(texts: pd.Series, column: pd.Series | None) -> np.ndarray:
    """A row with no key is keyed by its text, and a repeated text takes one key, so that it cannot leak."""
    folded = texts.map(fold).to_numpy(object)
    if column is None:
        return folded
    given = column.astype(object).map(group_key, na_action="ignore").to_numpy(object)
    keys = np.where(pd.isna(given) | (given == ""), folded, given)
    return pd.Series(keys, dtype="str").groupby(folded).transform("min").to_numpy(object)
