"""What an audit is judged on: the metrics that its rows allow, the primary ones, and their tolerances."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairness_core.data.dataset import Dataset
from fairness_core.errors import InputError, Problems, listed
from fairness_core.metrics.catalogue import built_in_metrics
from fairness_core.metrics.count_metrics import CountMetric
from fairness_core.metrics.custom import formula_metric
from fairness_core.metrics.metric import DIFFERENCE, RATIO, Metric, Tolerance
from fairness_core.metrics.reject_inference import infers_outcomes
from fairness_core.metrics.row_metrics import RowMetric, Share
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.tree import picks

_PERFORMANCE = {"regression": "rmse", "uplift": "lift"}


@dataclass(frozen=True)
class Criteria:
    spec: AuditSpec
    metrics: dict[str, Metric]
    primary: tuple[Metric, ...]
    # "tree", "user", or the reason why the tree does not apply.
    basis: str
    performance: Metric | None

    @classmethod
    def of(cls, spec: AuditSpec, dataset: Dataset, custom: Sequence[Metric] = ()) -> "Criteria":
        problems = Problems()
        known = {metric.name: metric for metric in built_in_metrics(spec)}
        own = list(custom)
        for name, text in spec.formula.items():
            with problems.gather():
                own.append(formula_metric(name, text))
        for metric in own:
            if known.setdefault(metric.name, metric) is not metric:
                problems.add(f"There is already a metric called '{metric.name}'.", "Rename yours.", "formula")
        problems.raise_any()
        metrics = {name: metric for name, metric in known.items() if _applies(metric, dataset)}
        names, basis = (spec.metric, "user") if spec.metric else _default_primary(spec, dataset)
        primary = []
        for name in names:
            with problems.gather():
                primary.append(_judgeable(find_metric(name, known, metrics, "metric"), spec))
        performance = metrics.get(
            _PERFORMANCE.get(spec.task, "profit" if "profit" in metrics else "balanced_accuracy")
        )
        if spec.task == "binary" and spec.performance == "profit" and "profit" not in known:
            problems.add(
                "Profit needs a value for each outcome.", "Give them, as in tp=100 fp=-400.", "payoff"
            )
        elif spec.performance:
            with problems.gather():
                performance = _optimisable(find_metric(spec.performance, known, metrics, "performance"))
        problems.raise_any()
        return cls(spec, metrics, tuple(dict.fromkeys(primary)), basis, performance)

    @property
    def favourable(self) -> bool | None:
        """Whether a positive decision, or a higher amount, is good for the person. Classes are neither."""
        if self.spec.task == "multiclass":
            return None
        if self.spec.positive_is is None:
            return True if self.spec.task == "uplift" else None
        return self.spec.positive_is == "favourable"

    def tolerance(self, metric: Metric) -> Tolerance:
        """The band that the metric is held to if it is primary."""
        spec = self.spec
        asked = "ratio" if spec.min_ratio else "difference" if spec.max_difference is not None else spec.form
        usual = metric.tolerance or (RATIO if self.basis in ("no_outcomes", "outcomes_only") else DIFFERENCE)
        if metric.amount and asked == "ratio" and spec.min_ratio is None:
            asked = None
        return (self.band(metric, asked) if asked else None) or (
            usual if self.band(metric, usual.form) else DIFFERENCE
        )

    def band(self, metric: Metric, form: str) -> Tolerance | None:
        """The band for one form of any metric, or None where that form gets no verdict."""
        spec = self.spec
        if metric.tracks_size:
            return None
        if form == "ratio":
            return None if metric.signed else Tolerance("ratio", spec.min_ratio or RATIO.limit)
        # One limit cannot be in both money and percentage points, so it goes to the primary metrics' kind.
        in_amounts = all(primary.amount for primary in self.primary)
        if spec.max_difference is not None and metric.amount == in_amounts:
            return Tolerance("difference", spec.max_difference)
        if metric.amount:
            return metric.tolerance if metric.tolerance and metric.tolerance.form == form else None
        return DIFFERENCE


def _applies(metric: Metric, dataset: Dataset) -> bool:
    has_outcomes = dataset.target is not None and not dataset.outcomes_only
    if isinstance(metric, RowMetric):
        if dataset.tally and dataset.tally.pairs and not isinstance(metric, Share):
            return False
        view = dataset.one_against_rest(0) if dataset.task == "multiclass" else dataset
        present = all(getattr(view, name) is not None for name in metric.needs)
        return present and (has_outcomes or not metric.needs_outcome)
    assert isinstance(metric, CountMetric)
    if dataset.task not in ("binary", "multiclass"):
        return dataset.decision is not None and not metric.outcome_cells
    return has_outcomes or not metric.outcome_cells or (dataset.outcomes_only and metric.name == "base_rate")


def _default_primary(spec: AuditSpec, dataset: Dataset) -> tuple[Sequence[str], str]:
    lacking = "outcomes_only" if dataset.outcomes_only else "no_outcomes" if dataset.target is None else None
    if spec.task == "regression":
        return (["mean_prediction"], "amounts") if lacking else (["rmse", "mean_error"], "regression")
    if spec.task == "uplift":
        return ["acquire_benefit" if dataset.reject_effect is None else "rejected_harm"], "uplift"
    if lacking:
        return ["favourable_rate" if spec.task == "binary" else "selection_rate"], lacking
    if dataset.unobserved_decision is not None and not infers_outcomes(spec):
        return ["favourable_rate"], "unobserved"
    return [pick.metric for pick in picks(spec)], "tree"


def find_metric(name: str, known: dict[str, Metric], available: dict[str, Metric], option: str) -> Metric:
    key = re.sub(r"[\s-]+", "_", name.strip().lower())
    for metric in known.values():
        spellings = {metric.name.lower(), f"{metric.name}_parity", metric.title.lower().replace(" ", "_")}
        if name == metric.name or key in spellings or key in metric.aliases:
            if metric.name in available:
                return metric
            text = f"{metric.title} needs outcomes, decisions or probabilities that this audit does not have."
            break
    else:
        text = f"There is no metric called '{name}' for this task."
    raise InputError(text, f"Choose from {listed(available, 30, quote=False, last='or')}.", option)


def _judgeable(metric: Metric, spec: AuditSpec) -> Metric:
    if metric.tracks_size:
        text = f"{metric.title} grows with the size of a group, so it cannot be judged."
        raise InputError(text, "Choose a rate or a mean.", "metric")
    if metric.style == "percent" and (spec.max_difference or 0) > 1:
        raise InputError(
            f"{metric.title} is a share, so a difference of {spec.max_difference:g} would pass anything.",
            "Write 5 points as 0.05, or choose a primary metric that is an amount.",
            "max_difference",
        )
    return metric


def _optimisable(metric: Metric) -> Metric:
    if not metric.quality:
        text = f"{metric.title} does not say how good a model is."
        raise InputError(text, "Choose a measure such as balanced_accuracy.", "performance")
    return metric
