"""Refusing an audit whose decisions or scores appear to be coded the wrong way round."""

import numpy as np

from fairness_core.data.cutoff import implied_cutoff
from fairness_core.data.dataset import Dataset
from fairness_core.errors import Problems, listed
from fairness_core.metrics.catalogue import TNR, TPR
from fairness_core.metrics.criteria import Criteria
from fairness_core.metrics.measure import measure, sample
from fairness_core.metrics.reject_inference import as_observed


def check_orientation(dataset: Dataset, criteria: Criteria) -> None:
    spec = criteria.spec
    if dataset.task != "binary" or dataset.outcomes_only:
        return
    problems = Problems()
    is_doubtful = spec.score_direction is None and not _cut_beats_chance(dataset, criteria)
    auc = _if_worse_than_chance(dataset, criteria, "auc") if is_doubtful else None
    if auc is not None:
        problems.add(
            f"Higher scores go with negative outcomes (AUC {auc:.2f}), so the score seems to be reversed.",
            "Say which end of the score means positive: lower, or higher if it really is this poor.",
            "score_direction",
        )
    # Decisions that come from the score are wrong only if the score is.
    is_unstated = not spec.decision_positive and (spec.decision or (auc is None and not spec.score_direction))
    accuracy = _if_worse_than_chance(dataset, criteria, "balanced_accuracy") if is_unstated else None
    if accuracy is not None:
        taken = listed(dataset.coding.get("decision_positive", ["positive"]), last="or")
        problems.add(
            f"Reading the decision {taken} as a prediction of the positive outcome does worse than chance "
            f"(balanced accuracy {accuracy:.0%}), so the coding seems to be reversed.",
            "Say which decision value predicts the positive outcome.",
            "decision_positive",
        )
    elif is_unstated and _declined_look_approved(dataset, criteria):
        problems.add(
            "Outcomes are known mainly for those given the unfavourable decision. They are usually known for "
            "the approved, so the coding may be reversed.",
            "Say which decision value predicts the positive outcome.",
            "decision_positive",
        )
    if not problems.found and spec.score_direction is None and _decides_on_low_scores(dataset):
        problems.add(
            "The positive decisions go to the lowest scores.",
            "Say which end of the score means positive.",
            "score_direction",
        )
    problems.raise_any()


def _cut_beats_chance(dataset: Dataset, criteria: Criteria) -> bool:
    """The AUC is at least TPR × TNR at any threshold, which spares sorting the scores."""
    spec = criteria.spec
    if spec.segment_threshold or dataset.cutoff is None or dataset.score is None:
        return False
    if not np.array_equal(dataset.cutoff.decide(dataset.score), np.asarray(dataset.decision)):
        return False
    counts = sample(dataset, None, as_observed(spec)).counts
    return bool(TPR.value(counts)[0] * TNR.value(counts)[0] >= 0.5)


def _if_worse_than_chance(dataset: Dataset, criteria: Criteria, name: str) -> float | None:
    # Rows that hold only the approved, and assumed outcomes, are no evidence of how the columns are coded.
    if name not in criteria.metrics or criteria.spec.applicants:
        return None
    estimates = measure(dataset, None, [criteria.metrics[name]], as_observed(criteria.spec))[name]
    return float(estimates.value[0]) if estimates.bounds(criteria.spec.confidence)[1][0] < 0.5 else None


def _declined_look_approved(dataset: Dataset, criteria: Criteria) -> bool:
    """`default = 1` beside `approved = 1` cannot be caught by accuracy when the declined have no outcomes."""
    spec = criteria.spec
    if dataset.unobserved_decision is None or not spec.decision or spec.preset == "fraud":
        return False
    return bool(dataset.unobserved_decision) == criteria.favourable


def _decides_on_low_scores(dataset: Dataset) -> bool:
    score, decision = dataset.score, dataset.decision
    if score is None or decision is None:
        return False
    return dataset.memo("low scores", lambda: implied_cutoff(score, decision, "lower")) is not None
