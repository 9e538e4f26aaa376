"""The training rows and the learner that the refitting methods share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairness_core.analysis.mitigate.chance import some_rows
from fairness_core.analysis.mitigate.design import informative, is_amount
from fairness_core.analysis.scorer import Scorer
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.names import fold
from fairness_core.errors import NotApplicable
from fairness_core.models import wrap_model
from fairness_core.spec.audit_spec import AuditSpec

_T = TypeVar("_T")
MOST_CATEGORIES = 30
# A few people look alike in any two files.
CHANCE_REPEATS = 0.01


class Trainer:
    """Training rows that are also among the `judging` rows are left out, and so are any past `most`."""

    def __init__(self, study: Study, judging: Dataset | None = None, most: int | None = None) -> None:
        self.study, self.judging, self.most = study, judging, most
        self.notes: list[str] = []
        self._kept: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    @cached_property
    def rows(self) -> Dataset:
        rows = self.study.training()
        if rows is None:
            raise NotApplicable("It needs training rows.")
        if self.judging and (repeated := _repeated(rows, self.judging)).sum() > CHANCE_REPEATS * len(
            self.judging
        ):
            self.notes.append(
                f"{repeated.sum():,} training rows are also among the rows that judge the mitigations, so the "
                "refits leave them out. If today's model was trained on them, its own figures flatter it."
            )
            rows = rows.take(~repeated)
        if self.most and len(rows) > self.most:
            self.notes.append(f"The refits use a random {self.most:,} of the {len(rows):,} training rows.")
            rows = some_rows(rows, self.most, self.study.spec.seed)
        if not len(rows):
            raise NotApplicable("It needs training rows other than the audited ones.")
        return rows

    def rows_with(self, attribute: str) -> Dataset:
        if all(own.name != attribute for own in self.rows.attributes):
            raise NotApplicable(f"It needs {attribute} in the training rows.")
        return self.rows

    @property
    def is_standard(self) -> bool:
        """Whether a standard learner stands in for a model that cannot be refitted."""
        return not (self.study.scorer and self.study.scorer.model.can_refit)

    @cached_property
    def learner(self) -> Scorer:
        rows = self.rows
        if self.study.scorer and not self.is_standard:
            return self.study.scorer
        return _standard_learner(rows, self.own_features, self.study.spec)

    @cached_property
    def own_features(self) -> list[str]:
        """The inputs of a learner of our own, as the training rows spell them. None is protected."""
        frame = self.rows.frame
        wanted = {fold(name) for name in self.study.features} - set(map(fold, self.study.protected_columns))
        if not (names := informative(frame, [name for name in frame.columns if fold(name) in wanted])):
            raise NotApplicable("It needs input columns that both the data and the training rows have.")
        return names


def _repeated(train: Dataset, judging: Dataset) -> np.ndarray:
    """Which training rows are judging rows. Rows of a few coarse columns repeat by chance, and are kept."""
    own, other = ({fold(name): name for name in rows.frame.columns} for rows in (train, judging))
    shared = [key for key in own if key in other]

    def hashes(rows: Dataset, names: dict[str, str]) -> pd.Series:
        frame = rows.frame[[names[key] for key in shared]].take(rows.positions)
        typed = frame.astype({name: float if is_amount(frame[name]) else "str" for name in frame})
        return pd.util.hash_pandas_object(typed, index=False)

    trained, judged = hashes(train, own), hashes(judging, other)
    if judged.nunique() > 0.99 * len(judged):
        return trained.isin(judged).to_numpy()
    repeated = (trained.groupby(trained).cumcount() < trained.map(judged.value_counts())).to_numpy()
    return repeated & (repeated.sum() == len(judged))


def _standard_learner(train: Dataset, features: list[str], spec: AuditSpec) -> Scorer:
    from sklearn.compose import ColumnTransformer
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import OneHotEncoder

    frame = train.rows()[features]
    numbers = [name for name in features if is_amount(frame[name])]
    text = [name for name in features if name not in numbers]
    frame = frame.astype(dict.fromkeys(numbers, float) | dict.fromkeys(text, "str"))
    encode = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False)
    parts = [("numbers", "passthrough", numbers), ("text", encode, text)]
    boosted = HistGradientBoostingRegressor if spec.task == "regression" else HistGradientBoostingClassifier
    pipeline = Pipeline(
        [
            ("prepare", ColumnTransformer([part for part in parts if part[2]])),
            ("model", boosted(max_iter=60, max_leaf_nodes=15, early_stopping=False, random_state=spec.seed)),
        ]
    )
    assert train.target is not None
    target = np.array(train.classes)[train.target] if spec.task == "multiclass" else train.target
    pipeline.fit(frame, target, model__sample_weight=train.weight)
    own = AuditSpec.of(task=spec.task, seed=spec.seed)
    return Scorer(wrap_model(pipeline, own), own)
