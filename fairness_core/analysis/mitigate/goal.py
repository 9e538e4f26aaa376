"""What a mitigation is to achieve, and the audited rows that it may learn from and be judged on."""

from dataclasses import dataclass, replace

import numpy as np

from fairness_core.analysis.mitigate.assumed import with_assumed_outcomes
from fairness_core.analysis.mitigate.chance import stream
from fairness_core.analysis.sampling import customers_of
from fairness_core.analysis.study import Study
from fairness_core.analysis.tradeoff.ledger import lacks_outcomes
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.names import fold
from fairness_core.errors import InputError, NotApplicable, listed
from fairness_core.metrics.catalogue import CLASS_ACCURACY
from fairness_core.metrics.count_metrics import KNOWN, CountMetric, Rate
from fairness_core.metrics.measure import measure
from fairness_core.metrics.metric import Metric
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.metrics.row_metrics import RowMetric
from fairness_core.metrics.verdict import Judgement, judge, views

MOST_ROWS = 200_000
FEWEST_ROWS = 100
# With today's decisions standing in for the outcomes, accuracy is the share left as it is.
UNCHANGED = Rate("unchanged", "Decisions unchanged", ("tp", "tn"), KNOWN, quality=1)


@dataclass(frozen=True, eq=False)
class Goal:
    study: Study
    rows: Dataset
    performance: Metric
    assumes_outcomes: bool = False

    @classmethod
    def of(cls, study: Study, attribute: str) -> "Goal":
        rows, criteria, spec = study.dataset, study.criteria, study.spec
        performance = criteria.performance
        if rows.outcomes_only:
            raise NotApplicable("It needs a system's scores or decisions, or a model.")
        if spec.applicants:
            raise NotApplicable(
                "It needs a row, with a score, for each declined applicant and not only their number."
            )
        if infers_outcomes(spec):
            return replace(cls.of(with_assumed_outcomes(study, attribute), attribute), assumes_outcomes=True)
        if rows.task == "binary" and lacks_outcomes(rows, criteria):
            if any(reads_outcomes(metric) for metric in criteria.primary):
                raise NotApplicable("It needs the actual outcomes of people on both sides of the threshold.")
            return cls(study, replace(rows, target=rows.decision), UNCHANGED)
        if performance is None:
            raise NotApplicable("It needs the actual outcomes.")
        if rows.task == "multiclass" and performance.name == "accuracy":
            performance = CLASS_ACCURACY
        return cls(study, rows, performance)

    @property
    def holds_volume(self) -> bool:
        """A team that acts on a top fraction has no capacity for more, and selecting fewer always raises lift."""
        spec = self.study.spec
        return spec.hold_volume or spec.top_fraction is not None or self.performance.name == "lift"

    @property
    def has_outcomes(self) -> bool:
        return self.performance is not UNCHANGED

    def halves(self) -> tuple[Dataset, Dataset]:
        """Rows to fit and choose on, and rows to judge on. A customer's rows stay on one side."""
        rows = self.rows
        if len(rows) < FEWEST_ROWS:
            raise NotApplicable(
                f"It needs at least {FEWEST_ROWS} rows, so that half can be kept for judging."
            )
        units = customers_of(rows)
        count = int(units.max()) + 1
        if count < 2:
            raise NotApplicable("It needs rows from more than one customer.")
        place = stream(self.study.spec.seed, "halves").permutation(count)[units]
        used = place < max(count * min(MOST_ROWS / len(rows), 1), 2)
        return rows.take(used & (place % 2 == 0)), rows.take(used & (place % 2 == 1))

    def judged(self, rows: Dataset, attribute: str, metric: Metric | None = None) -> Judgement:
        """One attribute's verdict, on the primary metrics or on another."""
        criteria = self.study.criteria
        if metric is not None:
            # The same band whether or not the spec spells out its defaults.
            form = criteria.tolerance(criteria.primary[0]).form
            asked = (
                dict.fromkeys(("form", "min_ratio", "max_difference")) if metric.tolerance else {"form": form}
            )
            criteria = replace(criteria, primary=(metric,), spec=criteria.spec.model_copy(update=asked))
        return judge(replace(rows, attributes=(rows.attribute(attribute),)), criteria, self.study.references)

    def achieved(self, rows: Dataset) -> tuple[float, float, float]:
        """Performance and its interval. Several classes give the mean of each against the rest."""
        metric, spec, found = self.performance, self.study.spec, []
        for _, view in [(None, rows)] if metric is CLASS_ACCURACY else views(rows):
            if isinstance(metric, RowMetric) and any(getattr(view, name) is None for name in metric.needs):
                return np.nan, np.nan, np.nan
            estimates = measure(view, None, [metric], spec)[metric.name]
            found.append([estimates.value[0], *(end[0] for end in estimates.bounds(spec.confidence))])
        estimable = [row for row in found if not np.isnan(row[0])] or found
        value, low, high = np.mean(estimable, axis=0).tolist()
        return value, low, high


def attributes_to_mitigate(study: Study) -> list[str]:
    """The one that was named, or all with the most serious first."""
    names, asked = [attribute.name for attribute in study.dataset.attributes], study.spec.mitigate_by
    if asked is None:
        serious = [row["attribute"] for row in study.judgement.comparisons] if len(names) > 1 else []
        return list(dict.fromkeys([*serious, *names]))
    if not (found := [name for name in names if fold(name) == fold(asked)]):
        text = f"'{asked}' is not one of the audit's attributes."
        raise InputError(text, f"Choose {listed(names, last='or')}.", "mitigate_by")
    return found


def reads_outcomes(metric: Metric) -> bool:
    if isinstance(metric, CountMetric):
        return bool(metric.outcome_cells)
    return isinstance(metric, RowMetric) and metric.needs_outcome
