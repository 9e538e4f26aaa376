"""Every built-in metric, in the order that tables show them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairness_core.data.sums import CELLS
from fairness_core.metrics.auc import Auc
from fairness_core.metrics.count_metrics import KNOWN, Formula, Rate, ShareOfAll
from fairness_core.metrics.intervals import divide
from fairness_core.metrics.metric import DIFFERENCE, RATIO, Metric, Tolerance
from fairness_core.metrics.row_metrics import (
    CalibrationError,
    Lift,
    Mean,
    Share,
    log_loss,
    percentage_error,
)
from fairness_core.spec.audit_spec import AuditSpec

SELECTED = ("tp", "fp", "unknown_positive")
PASSED_OVER = ("fn", "tn", "unknown_negative")
_ACTUAL = (("tp", "fn"), ("fp", "tn"))
_DECIDED = (("tp", "fp"), ("fn", "tn"))
_FIFTH = Tolerance("relative", 0.2)

# fmt: off
SELECTION_RATE = Rate("selection_rate", "Selection rate", SELECTED, CELLS, leniency=1,
    meaning="Share given the positive decision",
    aliases=("demographic_parity", "statistical_parity", "disparate_impact", "pprev"))
SHARE_OF_POSITIVES = ShareOfAll("share_of_positives", "Share of positive decisions", SELECTED, tracks_size=True,
    meaning="The group's part of all positive decisions", aliases=("ppr",))
BASE_RATE = Rate("base_rate", "Base rate", ("tp", "fn"), KNOWN, leniency=1,
    meaning="Share whose actual outcome is positive", aliases=("prevalence", "prev"))
TPR = Rate("tpr", "True positive rate", ("tp",), _ACTUAL[0], quality=1, leniency=1, complement="fnr",
    meaning="Of actual positives, the share decided positive", aliases=("equal_opportunity", "recall"))
FNR = Rate("fnr", "False negative rate", ("fn",), _ACTUAL[0], quality=-1, leniency=-1, complement="tpr",
    meaning="Of actual positives, the share decided negative")
FPR = Rate("fpr", "False positive rate", ("fp",), _ACTUAL[1], quality=-1, leniency=1, complement="tnr",
    meaning="Of actual negatives, the share decided positive")
TNR = Rate("tnr", "True negative rate", ("tn",), _ACTUAL[1], quality=1, leniency=-1, complement="fpr",
    meaning="Of actual negatives, the share decided negative")
# A group whose positive decisions are right more often had to clear a higher bar to get them.
PPV = Rate("ppv", "Positive predictive value", ("tp",), _DECIDED[0], quality=1, leniency=-1, complement="fdr",
    meaning="Of positive decisions, the share that were right", aliases=("precision",))
FDR = Rate("fdr", "False discovery rate", ("fp",), _DECIDED[0], quality=-1, leniency=1, complement="ppv",
    meaning="Of positive decisions, the share that were wrong")
NPV = Rate("npv", "Negative predictive value", ("tn",), _DECIDED[1], quality=1, leniency=1, complement="for",
    meaning="Of negative decisions, the share that were right")
FOR = Rate("for", "False omission rate", ("fn",), _DECIDED[1], quality=-1, leniency=-1, complement="npv",
    meaning="Of negative decisions, the share that were wrong")

OUTCOME_METRICS: tuple[Metric, ...] = (
    BASE_RATE, TPR, FNR, FPR, TNR, PPV, FDR, NPV, FOR,
    Rate("accuracy", "Accuracy", ("tp", "tn"), KNOWN, quality=1, meaning="Share of decisions that were right"),
    Formula("balanced_accuracy", "Balanced accuracy", lambda c: (TPR.value(c) + TNR.value(c)) / 2, _ACTUAL,
        quality=1, meaning="Mean of the true positive and true negative rates"),
    Formula("f1", "F1 score", lambda c: divide(2 * c.tp, 2 * c.tp + c.fp + c.fn), (("tp", "fp", "fn"),),
        quality=1, meaning="Harmonic mean of precision and recall", aliases=("f1_score",)),
    Formula("average_odds", "Average odds", lambda c: (TPR.value(c) + FPR.value(c)) / 2, _ACTUAL,
        leniency=1, meaning="Mean of the true and false positive rates", aliases=("equal_odds",)),
    Formula("neg_average_odds", "Negative average odds", lambda c: (TNR.value(c) + FNR.value(c)) / 2, _ACTUAL,
        leniency=-1, meaning="Mean of the true and false negative rates", aliases=("neg_equal_odds",)),
    Formula("average_predictive_value", "Average predictive value", lambda c: (PPV.value(c) + FOR.value(c)) / 2,
        _DECIDED, leniency=-1, meaning="Mean of the positive predictive value and the false omission rate",
        aliases=("calibration_by_group",)),
    Auc("auc", "AUC", style="number", quality=1, reads_decision=False,
        meaning="Chance that an actual positive outscores a negative"),
    Mean("log_loss", "Log loss", log_loss, style="number", quality=-1, needs=("probability",),
        reads_decision=False, meaning="Mean surprise at the actual outcome"),
    Mean("brier", "Brier score", lambda r: (r.probability - r.actual) ** 2, style="number", quality=-1,
        needs=("probability",), reads_decision=False, meaning="Mean squared error of the probabilities"),
    CalibrationError("calibration_error", "Calibration error", quality=-1, needs=("probability",),
        reads_decision=False, meaning="Mean distance between predicted and actual rates, over ten bands of score"),
)

# Of all classes together. Everything else in a multi-class task is one class against the rest.
CLASS_ACCURACY = Share("accuracy", "Accuracy", lambda r: r.decision == r.actual, quality=1, needs=(),
    meaning="Share of decisions that were right")

REGRESSION_METRICS: tuple[Metric, ...] = (
    Mean("rmse", "Root mean squared error", lambda r: r.error**2, root=True, style="number", amount=True,
        quality=-1, tolerance=RATIO, meaning="Typical size of an error, with large ones weighing more"),
    Mean("mean_error", "Mean error", lambda r: r.error, lambda r: np.abs(r.actual), signed=True, leniency=1,
        tolerance=DIFFERENCE, meaning="Predicted minus actual, as a share of the actual total"),
    Mean("mae", "Mean absolute error", lambda r: np.abs(r.error), style="number", amount=True, quality=-1,
        tolerance=RATIO, meaning="Mean size of an error"),
    Mean("mape", "Mean absolute percentage error", percentage_error, lambda r: r.actual != 0, quality=-1,
        meaning="Mean size of an error relative to the actual amount, where that is not 0"),
    Mean("wape", "Weighted absolute percentage error", lambda r: np.abs(r.error), lambda r: np.abs(r.actual),
        quality=-1, meaning="Total size of the errors, as a share of the actual total"),
    Mean("mean_prediction", "Mean amount", lambda r: r.predicted, style="number", amount=True, leniency=1,
        needs_outcome=False, tolerance=Tolerance("standardised", 0.2), meaning="Mean predicted amount"),
)


def decision_metrics(favourable: bool) -> tuple[Metric, ...]:
    favoured = Rate("favourable_rate", "Favourable rate", SELECTED if favourable else PASSED_OVER, CELLS,
        benefit=1, tolerance=RATIO, meaning="Share given the favourable decision",
        aliases=("approval_rate", "success_rate"))
    referral = Share("referral_rate", "Referral rate", lambda r: r.of("referred"), benefit=-1,
        needs=("referred",), needs_outcome=False, meaning="Share referred to a person")
    decline = Share("decline_rate", "Decline rate", lambda r: (r.decision != favourable) & ~r.of("referred"),
        benefit=-1, needs=("referred",), needs_outcome=False, meaning="Share declined outright")
    return SELECTION_RATE, favoured, referral, decline, SHARE_OF_POSITIVES


def profit_metrics(payoff: Mapping[Any, float]) -> tuple[Metric, ...]:
    profit = Formula("profit", "Profit per person",
        lambda c: sum(value * getattr(c, cell) for cell, value in payoff.items()) / c.n, style="number",
        amount=True, signed=True, quality=1, tolerance=_FIFTH, meaning="Mean of the values given to the outcomes")
    return (profit,) if payoff else ()


def uplift_metrics(spec: AuditSpec) -> tuple[Metric, ...]:
    metrics: tuple[Metric, ...] = (
        SELECTION_RATE,
        Mean("rejected_harm", "Harm from rejection", lambda r: r.decision * r.of("reject_effect"), style="number",
            amount=True, signed=True, benefit=-1, tolerance=_FIFTH, needs=("reject_effect",), needs_outcome=False,
            meaning="Extra rejections that the campaign causes, per person"),
        Mean("acquire_benefit", "Benefit from acquisition", lambda r: r.decision * r.of("acquire_effect"),
            style="number", amount=True, signed=True, benefit=1, tolerance=_FIFTH, needs_outcome=False,
            meaning="Extra acquisitions that the campaign causes, per person"),
        Lift("lift", "Lift", signed=True, quality=1,
            meaning="Response rate of the treated minus the control's, among the selected"),
    )
    if spec.revenue is None:
        return metrics
    revenue, cost = spec.revenue, spec.cost or 0.0
    return (
        *metrics,
        Mean("profit", "Forecast profit", lambda r: r.decision * (r.of("acquire_effect") * revenue - cost),
            style="number", amount=True, signed=True, tracks_size=True, quality=1, needs_outcome=False,
            meaning="The model's own forecast of the profit from those selected"),
        Lift("observed_profit", "Profit at the observed lift", revenue, cost, style="number", amount=True,
            signed=True, tracks_size=True, quality=1, meaning="The profit that the observed lift implies"),
    )
# fmt: on


def built_in_metrics(spec: AuditSpec) -> tuple[Metric, ...]:
    if spec.task == "regression":
        return REGRESSION_METRICS
    if spec.task == "uplift":
        return uplift_metrics(spec)
    if spec.task == "multiclass":
        return SELECTION_RATE, SHARE_OF_POSITIVES, *OUTCOME_METRICS
    return (
        *decision_metrics(spec.positive_is != "unfavourable"),
        *OUTCOME_METRICS,
        *profit_metrics(spec.payoff),
    )
