"""Everything that an analysis is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from fairness_core.analysis.importance_columns import importance_columns
from fairness_core.analysis.scorer import Scorer
from fairness_core.data.columns import GROUP_OPTIONS, SYSTEM_OPTIONS, named_columns
from fairness_core.data.dataset import Dataset
from fairness_core.metrics.criteria import Criteria
from fairness_core.metrics.references import Reference
from fairness_core.metrics.verdict import Judgement, judge
from fairness_core.spec.audit_spec import AuditSpec

# Called with the fraction done and what is happening. It may raise, to cancel.
Progress = Callable[[float, str], None]


def no_progress(fraction: float, text: str) -> None:
    pass


@dataclass(frozen=True)
class Study:
    """`training()`, `challengers()` and `baseline()` read and score only when called.

    Training rows all have an outcome, and their `decision` is that outcome. Their groups are numbered on their
    own, so match them by name; an attribute that the training file lacks is absent.
    """

    dataset: Dataset
    criteria: Criteria
    references: dict[str, Reference]
    scorer: Scorer | None = None
    training: Callable[[], Dataset | None] = lambda: None
    challengers: Callable[[], dict[str, Dataset]] = dict
    baseline: Callable[[], pd.DataFrame | None] = lambda: None
    progress: Progress = no_progress
    # Where an engine summed the rows, and `dataset` holds its sums: the same study of a sample of them.
    sample: Callable[[], "Study"] | None = None

    def of_rows(self) -> "Study":
        """For an analysis that reads single rows, or columns that have no role."""
        return self if self.sample is None else replace(self.sample(), progress=self.progress)

    @property
    def spec(self) -> AuditSpec:
        return self.criteria.spec

    @cached_property
    def judgement(self) -> Judgement:
        return judge(self.dataset, self.criteria, self.references)

    @cached_property
    def protected_columns(self) -> list[str]:
        return named_columns(self.spec, GROUP_OPTIONS)

    @cached_property
    def features(self) -> list[str]:
        """The model's input columns. With no model, every column that has no other role."""
        if self.scorer:
            return list(self.scorer.model.columns(self.dataset.frame))
        taken = named_columns(self.spec, (*SYSTEM_OPTIONS, *GROUP_OPTIONS, "weight", "id"))
        taken += importance_columns(self.dataset.frame, self.spec)
        return [name for name in self.dataset.frame.columns if name not in taken]
