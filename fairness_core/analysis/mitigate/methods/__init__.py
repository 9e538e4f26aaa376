"""The methods. Each is a function from a `Fitting` to its candidates, the chosen one first."""

from collections.abc import Callable
from dataclasses import dataclass

from fairness_core.analysis.mitigate.fitting import Candidate, Fitting
from fairness_core.analysis.mitigate.methods import (
    adversarial,
    blind,
    gradient,
    optimizer,
    refits,
    thresholds,
)
from fairness_core.errors import NotApplicable, listed

FOR_OTHER_TASKS = "It is for"
_TASK_WORDS = {
    "binary": "yes-or-no decisions",
    "multiclass": "several classes",
    "regression": "amounts",
    "uplift": "uplift",
}


@dataclass(frozen=True)
class Method:
    title: str
    does: str
    function: Callable[[Fitting], list[Candidate]]
    tasks: tuple[str, ...] = ("binary",)
    is_slow: bool = False

    def fit(self, fitting: Fitting) -> list[Candidate]:
        if fitting.rows.task not in self.tasks:
            raise NotApplicable(
                f"{FOR_OTHER_TASKS} {listed(map(_TASK_WORDS.get, self.tasks), quote=False)} only."
            )
        return self.function(fitting)


# fmt: off
METHODS = {
    "single_threshold": Method("Single threshold", "Moves the one threshold that everyone shares.",
        thresholds.single_threshold, ("binary", "uplift")),
    "group_thresholds": Method("Group thresholds", "Gives each group its own threshold.",
        thresholds.group_thresholds, ("binary", "uplift")),
    "blind_adjustment": Method("Blind adjustment",
        "Guesses the group from the other inputs, and shifts the score by that guess.", blind.blind_adjustment),
    "threshold_optimizer": Method("Threshold optimizer",
        "Fairlearn's method: draws lots between two thresholds in each group.", optimizer.threshold_optimizer),
    "recalibrate": Method("Recalibration by group",
        "Rescales scores so that one score means the same risk in every group.", thresholds.recalibrate),
    "reweigh": Method("Reweighing", "Refits with weights under which the outcome does not depend on the group.",
        refits.reweigh, ("binary", "multiclass")),
    "correlation_remover": Method("Correlation removal",
        "Refits on numeric inputs from which each group's mean has been taken out.",
        refits.correlation_remover, ("binary", "multiclass", "regression")),
    "drop_features": Method("Dropping features", "Refits without the inputs that carry most of the gap.",
        refits.drop_features, ("binary", "multiclass", "regression")),
    "exponentiated_gradient": Method("Exponentiated gradient",
        "Fairlearn's method: refits many times under a constraint, and draws lots among the models.",
        gradient.exponentiated_gradient, is_slow=True),
    "adversarial": Method("Adversarial debiasing",
        "Trains a small network against an adversary that guesses the group from its output.",
        adversarial.adversarial, is_slow=True),
}
# fmt: on
