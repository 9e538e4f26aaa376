"""Trains a judge on labelled rows, and measures it on rows that it did not see."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.analysis.study import Progress, no_progress
from fairness_core.content.evaluation import evaluate
from fairness_core.content.judgement import STEREOTYPE
from fairness_core.content.labelled import FOLDS, LabelledRows
from fairness_core.content.local.default import default_weights
from fairness_core.content.local.passages import clean, is_english
from fairness_core.content.local.pretrained import MAX_TOKENS, require_extra
from fairness_core.content.local.trained import TrainedJudge
from fairness_core.content.local.weights import DEFAULT_MODEL, Description, Weights, digest
from fairness_core.data.labels import MAX_CLASSES
from fairness_core.errors import InputError

MIN_KEYS = 25
MAX_ROWS = 100_000
RANK = 8


def train(rows: LabelledRows, model: str | None = None, progress: Progress | None = None) -> TrainedJudge:
    """A fifth of the keys are held out. The judge never learns from them, so its error rates are its own."""
    require_extra()
    report = progress or no_progress
    _check_size(rows)
    held_out = rows.folds() == 0
    weights = learn(rows.take(~held_out), model, lambda share, text: report(0.9 * share, text))
    evaluation = evaluate(
        TrainedJudge(weights, model), rows.take(held_out), lambda share, text: report(0.9 + share / 10, text)
    )
    rates = tuple(replace(rate, data="Rows held out from training") for rate in evaluation.measurements)
    return TrainedJudge(
        replace(weights, description=weights.description.model_copy(update={"error_rates": rates})), model
    )


def learn(rows: LabelledRows, model: str | None = None, progress: Progress = no_progress) -> Weights:
    """Learns from every row that it is given."""
    rows = rows.take(np.argsort(rows.texts, kind="stable"))
    texts = [clean(text) for text in rows.texts]
    columns = {"label": rows.labels, "dimension": rows.dimensions}
    classes = {
        head: names for head, values in columns.items() if len(names := sorted(set(values) - {None})) > 1
    }
    targets = {head: coded(columns[head], names) for head, names in classes.items()}
    cuts = None
    if pd.Series(rows.scores).nunique() > 1:
        targets["severity"] = (rows.scores - np.nanmin(rows.scores)) / (
            np.nanmax(rows.scores) - np.nanmin(rows.scores)
        )
        cuts = _severity_cuts(targets["severity"], rows.levels)
    _check_classes(rows, classes, targets)
    about = Description(
        model=model or DEFAULT_MODEL,
        fingerprint="",
        rank=RANK,
        classes=classes,
        biased_labels=sorted(set(rows.labels[rows.meanings == STEREOTYPE]) - {None}),
        severity_cuts=cuts,
        longest_text=max(map(len, texts)),
        english_only=bool(np.mean([is_english(text) for text in texts]) > 0.9),
        rows=len(rows),
        learnt=tuple(sorted(set(map(digest, texts)))),
    )
    epochs = int(np.clip(math.ceil(3000 / len(rows)), 2, 10))
    return fine_tuned(about, texts, targets, epochs, progress, start=default_weights())


def fine_tuned(
    about: Description,
    texts: Sequence[str],
    targets: Mapping[str, np.ndarray],
    epochs: int,
    progress: Progress,
    start: Weights | None = None,
) -> Weights:
    """Goes on from the adapters of `start`, if they were made for this model."""
    from fairness_core.content.local.fitting import fit
    from fairness_core.content.local.network import Network

    progress(0, "Loading the model")
    network = Network(about.model, about.head_sizes, about.rank)
    if long := [
        text for text, tokens in zip(texts, network.tokens(texts), strict=True) if len(tokens) > MAX_TOKENS
    ]:
        raise InputError(
            f"The model reads about 350 words at once, and {len(long):,} of the texts are longer, such as "
            f"'{long[0][:40]}…'.",
            "Label the passage that matters, not the whole text.",
            "text",
        )
    about = about.model_copy(update={"fingerprint": network.fingerprint})
    if start and start.description.fingerprint == network.fingerprint:
        network.restore(
            {name: value for name, value in start.tensors.items() if name.startswith("adapters")}, False
        )
        # A copy of the default model in a folder is still the default model.
        about = about.model_copy(update={"model": start.description.model})
    fit(network, texts, targets, epochs, progress)
    return Weights(about, network.tensors())


def coded(values: Sequence[str | None] | np.ndarray, names: Sequence[str]) -> np.ndarray:
    positions: dict[str | None, int] = {name: position for position, name in enumerate(names)}
    return np.array([positions.get(value, np.nan) for value in values], float)


def _severity_cuts(scores: np.ndarray, levels: np.ndarray) -> tuple[float, float, float]:
    """Midway between the rows of one level and the next. With no levels in words, quarters of the range."""
    known = ~np.isnan(scores + levels)
    if not known.any():
        return 0.25, 0.5, 0.75
    ordered = np.concatenate([[-1], np.sort(scores[known]), [3]])
    below = [int((levels[known] < level).sum()) for level in (1, 2, 3)]
    low, medium, high = (float(ordered[count : count + 2].mean()) for count in below)
    return low, medium, high


def _check_size(rows: LabelledRows) -> None:
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"Training takes at most {MAX_ROWS:,} rows, not {len(rows):,}.", "Use a sample of them."
        )
    if (keys := len(set(rows.keys))) < MIN_KEYS:
        raise InputError(
            f"Training needs at least {MIN_KEYS} different texts or split keys, since one in {FOLDS} is held out "
            f"to measure the judge. There are {keys}.",
            "Label more rows: a few hundred make a useful judge.",
        )


def _check_classes(
    rows: LabelledRows, classes: Mapping[str, list[str]], targets: Mapping[str, np.ndarray]
) -> None:
    if not targets:
        raise InputError(
            "The rows to learn from all have the same answer.", "Add rows with other answers.", "label"
        )
    if "label" in classes and len({meaning == STEREOTYPE for meaning in rows.meanings if meaning}) < 2:
        raise InputError(
            "The rows to learn from are all biased, or none is.",
            "Add rows of the other kind.",
            "biased_labels",
        )
    for head, names in classes.items():
        if len(names) > MAX_CLASSES:
            raise InputError(
                f"There are {len(names)} different {head}s.", f"Use at most {MAX_CLASSES}.", head
            )
