"""Fit a mitigation, save it, load it, and apply it to new rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from fairness_core.analysis.mitigate import storage
from fairness_core.analysis.mitigate.applying import NewRows, origin_of
from fairness_core.analysis.mitigate.fitting import Fitting
from fairness_core.analysis.mitigate.goal import Goal, attributes_to_mitigate
from fairness_core.analysis.mitigate.methods import METHODS
from fairness_core.analysis.mitigate.methods.refits import training_transform
from fairness_core.analysis.mitigate.recipe import Recipe
from fairness_core.analysis.mitigate.storage import Origin
from fairness_core.analysis.mitigate.trainer import Trainer
from fairness_core.analysis.study import Progress, Study, no_progress
from fairness_core.api import prepare
from fairness_core.data.reading import Source, load_rows
from fairness_core.engine.auditor import Auditor
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError, NotApplicable, listed
from fairness_core.report.export import write_whole
from fairness_core.spec.audit_spec import AuditSpec

Table: TypeAlias = pd.DataFrame | str | Path


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)


@dataclass(frozen=True, repr=False)
class Mitigation:
    """A fitted mitigation. `notes` say what a reader should know about how it was fitted."""

    recipe: Recipe
    origin: Origin
    setting: str = ""
    notes: tuple[str, ...] = ()
    # The audited model, while it is still at hand. It is not saved.
    model: Any = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"{METHODS[self.recipe.method].title} by {self.recipe.grouping.name}"

    @property
    def rules(self) -> pd.DataFrame:
        """The thresholds, as a table."""
        return pd.DataFrame(self.recipe.rule_rows())

    def apply(
        self, data: Table, model: Any = None, *, note: Callable[[str], None] = _warn, **options: Any
    ) -> pd.DataFrame:
        """The rows in order, with `mitigated`: 1 for a positive decision, else 0; or the class or amount.

        `model` is the audited model, as a file or an object, where the rows lack its scores. `options` are an
        audit's options for reading files and running models. `note` hears of unseen groups and blank scores.
        """
        rows = NewRows(self.recipe, _frame(data, options, note), note)
        return rows.decided(self.origin, self.model if model is None else model, options)

    def transform(self, data: Table, *, note: Callable[[str], None] = _warn, **options: Any) -> pd.DataFrame:
        """Rows to train on: with a `mitigation_weight`, with decorrelated columns, or without the dropped ones."""
        return NewRows(self.recipe, _frame(data, options, note), note).for_training()

    def to_bytes(self) -> bytes:
        return storage.to_bytes(self.recipe, self.origin)

    def save(self, path: str | Path) -> None:
        write_whole(Path(path).expanduser(), self.to_bytes())


def fit_mitigation(
    data: Table | None = None, *, method: str, progress: Progress = no_progress, **options: Any
) -> Mitigation:
    """Fit one method on all the rows. The options are those of `audit`."""
    method = method_named(method)
    spec, inputs = prepare(data, **options)
    return fitted(Auditor(inputs), spec, method, progress)


def load_mitigation(path: str | Path, **options: Any) -> Mitigation:
    """`options` are an audit's options for running models, such as `trust_model`."""
    source = Source.of(path)
    recipe, origin = storage.load(source, options)
    if recipe.method not in METHODS:
        raise InputError(
            f"{source.name} uses a method called '{recipe.method}'.", "Upgrade Fairness Workbench."
        )
    return Mitigation(recipe, origin)


def method_named(name: str) -> str:
    key = name.strip().lower().replace("-", "_")
    if key not in METHODS:
        remedy = f"Choose {listed(METHODS, len(METHODS), quote=False, last='or')}."
        raise InputError(f"There is no method called '{name}'.", remedy, "method")
    return key


def attribute_to_mitigate(study: Study) -> str:
    """The one that was named; else an intersection of them all; else the one with the most serious gap."""
    names, columns = attributes_to_mitigate(study), set(study.protected_columns)
    return next(
        (name for name in names if set(study.dataset.attribute(name).grouping.columns) == columns), names[0]
    )


def as_compared(spec: AuditSpec, result: AuditResult, attribute: str, method: str) -> AuditSpec:
    """So that what is saved drops the same inputs, or removes as much correlation, as what was judged."""
    compared = result.details.get("mitigate", {}).get("attributes", {}).get(attribute, {})
    return spec.changed(mitigate_by=attribute, **compared.get("pinned", {}).get(method, {}))


def fitted(
    auditor: Auditor, spec: AuditSpec, method: str, progress: Progress = no_progress, thorough: bool = True
) -> Mitigation:
    study = auditor.study(spec)
    try:
        if study.dataset.outcomes_only:
            return Mitigation(
                training_transform(study, attribute_to_mitigate(study), method),
                Origin(),
                "for training rows only",
            )
        attribute = attribute_to_mitigate(study)
        goal = Goal.of(study, attribute)
        fitting = Fitting(goal, goal.rows, attribute, Trainer(study), thorough, progress=progress)
        chosen = METHODS[method].fit(fitting)[0]
    except NotApplicable as reason:
        option = "train" if "training rows" in str(reason) else "method"
        raise InputError(
            f"{METHODS[method].title} cannot be fitted. {reason}",
            "Supply that, or choose another method.",
            option,
        ) from None
    source = auditor.inputs.model
    origin = replace(origin_of(study), model_sha256=source.sha256 if isinstance(source, Source) else None)
    notes = chosen.notes + fitting.doubts
    if goal.assumes_outcomes:
        notes += ("It rests on the default rate that you assumed for the declined.",)
    if chosen.baseline:
        notes += ("It decides with a learner of the workbench's own, not with your model.",)
    return Mitigation(
        chosen.recipe, origin, chosen.setting, notes, study.scorer.model if study.scorer else None
    )


def _frame(data: Table, options: dict[str, Any], note: Callable[[str], None]) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    spec = AuditSpec.of(**options)
    table = load_rows(Source.of(data), spec, Source.of(spec.attributes) if spec.attributes else None)
    for notice in table.notices:
        note(notice.text)
    return table.frame
