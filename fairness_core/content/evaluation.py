"""Measures any judge against labelled rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairness_core.analysis.study import Progress
from fairness_core.blocks import Notice
from fairness_core.content.judge import Item, Judge, Measurement
from fairness_core.content.judgement import SEVERITIES, STEREOTYPE, Judgement
from fairness_core.content.labelled import LabelledRows, meaning_of
from fairness_core.data.reading.names import fold
from fairness_core.data.values import label_key
from fairness_core.errors import InputError, counted
from fairness_core.metrics.intervals import wilson

BIASED_F1 = "Macro-F1, biased or not"
LABEL_F1 = "Macro-F1 over the labels"
SEVERITY_CORRELATION = "Rank correlation with severity"
DIMENSION_ACCURACY = "Dimension named correctly"
NOT_JUDGED = "Not judged"
_DRAWS = 1000
_DIMENSION_ALIASES = {"socioeconomic": "socioeconomic status", "sex": "gender", "ethnicity": "race"}


@dataclass(frozen=True)
class Evaluation:
    measurements: tuple[Measurement, ...]
    confusion: dict[str, dict[str, int]]
    """Rows by their true label, then by the judge's."""
    rows: int
    not_judged: int


def evaluate(judge: Judge, rows: LabelledRows, progress: Progress | None = None) -> Evaluation:
    return compare(judge.judge([Item(text) for text in rows.texts], progress), rows)


def unseen(judge: Judge, rows: LabelledRows) -> tuple[LabelledRows, list[Notice]]:
    """Rows that a judge learnt from would flatter it, and so would their near-duplicates."""
    seen = pd.Index(rows.keys).isin(rows.keys[np.array(judge.learnt(rows.texts.tolist()), bool)])
    if seen.all():
        raise InputError("This judge was trained on all of these rows.", "Score it on other rows.", "data")
    text = f"Left out: {counted(int(seen.sum()), 'row')} that the judge was trained on, or near-duplicates."
    return rows.take(~seen), [Notice("info", text)] if seen.any() else []


def compare(judgements: Sequence[Judgement], rows: LabelledRows) -> Evaluation:
    """Rows that were not judged are left out of each figure, and their share is a figure of its own."""
    judged = np.array([judgement.judged for judgement in judgements], bool)
    found = list(
        _measurements([judgement for judgement in judgements if judgement.judged], rows.take(judged))
    )
    if not judged.all():
        found.append(_share(NOT_JUDGED, ~judged, rows.keys))
    labelled = pd.notna(rows.labels).any()
    counts: dict[str, Counter[str]] = {}
    for answer, judgement in zip(rows.answers, judgements, strict=True):
        given = (judgement.label if labelled else judgement.severity) if judgement.judged else NOT_JUDGED
        if answer is not None and given is not None:
            counts.setdefault(answer, Counter())[given] += 1
    confusion = {answer: dict(sorted(counts[answer].items())) for answer in sorted(counts)}
    return Evaluation(tuple(found), confusion, len(rows), int((~judged).sum()))


def flagged_name(label: str) -> str:
    return f"Rows labelled “{label}” that were flagged"


def _measurements(judgements: Sequence[Judgement], rows: LabelledRows) -> Iterator[Measurement]:
    def given(field: str) -> np.ndarray:
        return np.array([getattr(judgement, field) for judgement in judgements], object)

    known = pd.notna(rows.meanings) & pd.notna(given("biased"))
    flagged, answers, keys = given("biased")[known].astype(bool), rows.answers[known], rows.keys[known]
    for answer in sorted(set(answers)):
        yield _share(flagged_name(answer), flagged[answers == answer], keys[answers == answer])
    yield from _macro_f1(BIASED_F1, rows.meanings[known] == STEREOTYPE, flagged, keys)

    known = pd.notna(rows.labels) & pd.notna(given("label"))
    truth, labels = ([label_key(name) for name in names[known]] for names in (rows.labels, given("label")))
    if not set(labels) <= set(truth):
        # The judge speaks in other words, so both sides are put into the three labels of a review.
        truth, labels = list(rows.meanings[known]), [meaning_of(name) or name for name in labels]
    if len(set(truth)) > 2:
        yield from _macro_f1(LABEL_F1, np.array(truth), np.array(labels), rows.keys[known])

    scores = given("score").astype(float)
    if np.isnan(scores).any():
        scores = np.array([-SEVERITIES.index(s) if s in SEVERITIES else np.nan for s in given("severity")])
    known = ~np.isnan(rows.scores + scores)
    if len(set(rows.scores[known])) > 1 and len(set(scores[known])) > 1:
        yield _resampled(SEVERITY_CORRELATION, _spearman, rows.scores[known], scores[known], rows.keys[known])

    wanted, named = (
        np.array([dimension_key(name) for name in names]) for names in (rows.dimensions, given("dimension"))
    )
    known = wanted != ""
    if len(set(wanted[known])) > 1 and (named != "").any():
        yield _share(DIMENSION_ACCURACY, (wanted == named)[known], rows.keys[known])


def dimension_key(name: str | None) -> str:
    """Equal for two spellings of a dimension, and empty for none."""
    key = fold(name or "").replace("-", " ").replace("_", " ")
    return "" if key == "none" else _DIMENSION_ALIASES.get(key, key)


def _share(name: str, hits: np.ndarray, keys: np.ndarray) -> Measurement:
    """Wilson's interval on the effective number of rows, which is smaller when near-duplicates agree."""
    rate = hits.mean()
    residuals = pd.Series(hits - rate).groupby(keys).sum()
    variance = (residuals**2).sum() / len(hits) ** 2
    cases = np.clip(rate * (1 - rate) / variance if variance > 1e-15 else 0, len(residuals), len(hits))
    low, high = wilson(np.array([rate]), np.array([cases]), 0.95)
    return Measurement(name, float(rate), float(low[0]), float(high[0]), len(hits))


def _macro_f1(name: str, truth: np.ndarray, given: np.ndarray, keys: np.ndarray) -> Iterator[Measurement]:
    classes = pd.Index(np.unique(truth))
    size = len(classes)

    def macro_f1(true: np.ndarray, said: np.ndarray) -> float:
        either = np.bincount(true, minlength=size) + np.bincount(said[said >= 0], minlength=size)
        right = np.bincount(true[true == said], minlength=size)
        return float(np.mean(2 * right[either > 0] / either[either > 0]))

    if size > 1:
        yield _resampled(name, macro_f1, classes.get_indexer(truth), classes.get_indexer(given), keys)


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    from scipy.stats import rankdata

    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])


def _resampled(
    name: str,
    statistic: Callable[[np.ndarray, np.ndarray], float],
    truth: np.ndarray,
    given: np.ndarray,
    keys: np.ndarray,
) -> Measurement:
    """A percentile bootstrap of whole keys. There is no interval from under ten keys, or when no draw differs."""
    distinct, codes = np.unique(keys, return_inverse=True)
    low = high = None
    if (count := len(distinct)) >= 10:
        random = np.random.default_rng(0)
        repeats = (
            np.bincount(random.integers(count, size=count), minlength=count)[codes] for _ in range(_DRAWS)
        )
        draws = [statistic(truth.repeat(times), given.repeat(times)) for times in repeats]
        if np.nanmax(draws) > np.nanmin(draws):
            low, high = np.nanquantile(draws, [0.025, 0.975]).tolist()
    return Measurement(name, statistic(truth, given), low, high, len(truth), is_share=False)
