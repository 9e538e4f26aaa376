"""SHAP values for a sample of the audited rows, at a cost that does not depend on the file's size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairness_core.analysis.explain.background import background
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.sampling import sampled, weights_of
from fairness_core.analysis.shapley.additive import Additive
from fairness_core.analysis.shapley.black_box import BlackBox
from fairness_core.analysis.shapley.design import Design
from fairness_core.analysis.shapley.explainer import (
    DESIGN_CELLS,
    PROBE_ROWS,
    WALKS,
    Explainer,
    Method,
    ShortcutFailed,
    is_plain_sum,
    method_for,
)
from fairness_core.analysis.shapley.trees import Ensemble
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.spec.options.explanation import SHAP_OPTIONS

FEWEST_EXPLAINED = 100
MOST_EXPLAINED = 10_000
BACKGROUND_ROWS = 100
# A sum of terms needs only the background's mean terms, so it can afford this many values.
_MEAN_CELLS = 500_000
# What a default explanation may spend: about a second or two of each kind of work.
_MIXTURES_SUMMED = 60_000_000
_TREE_STEPS = 200_000_000
_ROWS_SCORED = 1_500_000
_CELLS_SCORED = 50_000_000
_SLOW_MODELS = ("Neighbors", "SVC", "SVR", "GaussianProcess", "Stacking")


@dataclass(frozen=True, eq=False)
class Explained:
    """`values` has a row for each of `rows`, and a column for each column of `inputs`."""

    explainer: Explainer
    rows: Dataset
    inputs: pd.DataFrame
    values: np.ndarray

    @cached_property
    def importance(self) -> np.ndarray:
        return np.average(np.abs(self.values), axis=0, weights=weights_of(self.rows))

    @property
    def ranked(self) -> list[str]:
        """The features, the most important first."""
        return list(self.inputs.columns[np.argsort(-self.importance, kind="stable")])


def explained(subject: Subject) -> Explained:
    """Computed once for all the analyses that use it."""
    spec = subject.study.spec
    options = [getattr(spec, name) for name in (*SHAP_OPTIONS, "seed", "positive_is")]
    # The audited rows outlive a change of training file.
    training = subject.study.training() if spec.explain_against == "training" else None
    key = ("explained", subject.model, subject.label, training, *options)
    return subject.study.dataset.memo(key, lambda: _explained(subject))


def rows_affordable(study: Study, wanted: int) -> int:
    """How many rows to ask a model for. Remote ones, and those that search their training rows, get fewer."""
    assert study.scorer is not None
    is_remote = study.spec.model_command or study.spec.model_url
    is_slow = is_remote or any(kind in study.scorer.model.description for kind in _SLOW_MODELS)
    return wanted // 5 if is_slow else wanted


def _explained(subject: Subject) -> Explained:
    study = subject.study
    probe = subject.inputs(sampled(study.dataset, PROBE_ROWS, study.spec.seed, floor=0))
    study.progress(0, "Examining the model")
    # A model that fails on real rows is bad input, so it is tried on those first.
    subject.game.outputs(probe)
    try:
        return _by(method_for(subject.game, probe, study.spec.seed), subject)
    except ShortcutFailed:
        return _by(BlackBox(subject.game), subject)


def _by(method: Method, subject: Subject) -> Explained:
    study, spec, columns = subject.study, subject.study.spec, len(subject.features)
    size = spec.explain_background or _background_size(method, subject)
    if not is_plain_sum(method):
        size = min(size, max(DESIGN_CELLS // (Design.mixtures(columns, 1) * columns), 1))
    explainer = Explainer(method, *background(subject, size), spec.seed)
    rows = sampled(study.dataset, spec.explain_rows or _sample_size(explainer, study), spec.seed)
    inputs = subject.inputs(rows)
    return Explained(explainer, rows, inputs, explainer.values(inputs, study.progress, strict=True))


def _background_size(method: Method, subject: Subject) -> int:
    columns = len(subject.features)
    if isinstance(method, Additive) and is_plain_sum(method):
        return max(
            rows_affordable(subject.study, min(_MEAN_CELLS, _CELLS_SCORED // columns)) // columns,
            BACKGROUND_ROWS,
        )
    if isinstance(method, Additive) or len(subject.study.dataset) <= BACKGROUND_ROWS:
        return BACKGROUND_ROWS
    # Where rows are dear, more of them explained is worth more than a larger background.
    return 50 if isinstance(method, Ensemble) else max(rows_affordable(subject.study, 20), 10)


def _sample_size(explainer: Explainer, study: Study) -> int:
    method, (others, columns) = explainer.method, explainer.background.shape
    mixtures = others * Design.mixtures(columns, WALKS)
    scored = rows_affordable(study, min(_ROWS_SCORED, _CELLS_SCORED // columns))
    if isinstance(method, BlackBox):
        affordable = scored // mixtures
    elif isinstance(method, Ensemble):
        # Deeper levels cost more, as the row and the background row part ways more often.
        steps = others * sum(trees * (1 + (level / 8) ** 2) for level, trees in enumerate(method.levels))
        affordable = int(_TREE_STEPS / (steps + 3 * mixtures * method.link.width))
    else:
        affordable = (
            MOST_EXPLAINED if is_plain_sum(method) else _MIXTURES_SUMMED // (mixtures * method.link.width)
        )
        affordable = min(affordable, scored // columns)
    return int(np.clip(affordable // 100 * 100, FEWEST_EXPLAINED, MOST_EXPLAINED))
