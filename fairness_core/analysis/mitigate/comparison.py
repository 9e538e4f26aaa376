"""Fitting each method on half of the rows, and judging it on the other half."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairness_core.analysis.mitigate.aim import TooFewCases
from fairness_core.analysis.mitigate.batch import Batch
from fairness_core.analysis.mitigate.effects import Effects
from fairness_core.analysis.mitigate.fitting import Candidate, Fitting
from fairness_core.analysis.mitigate.methods import METHODS
from fairness_core.analysis.mitigate.recipe import Recipe
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.names import fold
from fairness_core.errors import InputError, NotApplicable


@dataclass(eq=False)
class Comparison:
    """The record for one attribute. Each list holds flat rows."""

    fitting: Fitting
    judging: Dataset
    options: list[dict[str, Any]] = field(default_factory=list)
    candidates: list[dict[str, Any]] = field(default_factory=list)
    groups: list[dict[str, Any]] = field(default_factory=list)
    elsewhere: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[dict[str, Any]] = field(default_factory=list)
    notes: dict[str, Sequence[str]] = field(default_factory=dict)
    rules: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    pinned: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._record("none", "as audited", self.today, None, None)

    @cached_property
    def today(self) -> Effects:
        return Effects(self.fitting.goal, self.judging, self.fitting.name)

    def add(self, method: str) -> None:
        """A method that cannot run, or that fails, is recorded with its reason and loses no other."""
        try:
            self._add(method, METHODS[method].fit(self.fitting))
        except TooFewCases as reason:
            self._skip(method, f"{reason} Half of the rows are held back for testing.", failed=False)
        except NotApplicable as reason:
            self._skip(method, str(reason), failed=False)
        except InputError as error:
            self._skip(method, " ".join(f"{p.text} {p.remedy}" for p in error.problems), failed=True)
        except Exception as error:
            self._skip(method, f"It failed with {type(error).__name__}: {str(error)[:300]}", failed=True)

    @cached_property
    def _batch(self) -> Batch:
        return Batch.of(self.judging, self.fitting.name)

    def _effects(self, recipe: Recipe, before: Effects | None = None) -> Effects:
        return Effects(
            self.fitting.goal, recipe.outcome(self.judging, self._batch), self.fitting.name, before
        )

    def _add(self, method: str, candidates: list[Candidate]) -> None:
        chosen, *others = candidates
        before, learner = self.today, None
        if baseline := chosen.baseline:
            learner, before = baseline.recipe.method, self._effects(baseline.recipe, self.today)
            if all(option["method"] != learner for option in self.options):
                self._record(learner, baseline.setting, before, baseline.recipe, learner)
        effects = self._effects(chosen.recipe, before)
        self._record(method, chosen.setting, effects, chosen.recipe, learner)
        self.notes[method], self.rules[method] = chosen.notes, chosen.recipe.rule_rows()
        self.pinned[method] = chosen.recipe.scoring.options
        for other in {other.setting: other for other in others if other.setting != chosen.setting}.values():
            headline = self._effects(other.recipe).headline
            self.candidates.append(self._key(method) | {"setting": other.setting, "chosen": False} | headline)

    def _record(
        self, method: str, setting: str, effects: Effects, recipe: Recipe | None, learner: str | None
    ) -> None:
        fitting, key = self.fitting, self._key(method)
        fitted = recipe.outcome(fitting.rows, fitting.batch) if recipe else fitting.rows
        # On half the rows, a gap near the limit crosses it by chance, so it must do so surely or on both halves.
        pushed = [
            after["of"]
            for before, after in zip(self.today.elsewhere, effects.elsewhere, strict=True)
            if after["is_primary"]
            and (before["verdict"], after["verdict"]) == ("within", "outside")
            and (after["certain"] or fitting.goal.judged(fitted, after["of"]).verdict == "outside")
        ]
        option = {
            **key,
            "needs_attribute": self._reads_attribute(recipe),
            **effects.headline,
            "infers_attribute": bool(recipe and recipe.scoring.shift),
            "randomised": bool(recipe and recipe.is_randomised),
            "learner": learner,
            "setting": setting,
            "verdict_when_fitted": fitting.goal.judged(fitted, fitting.name).verdict,
            "pushes_outside": ", ".join(pushed),
            **effects.changes(self.today),
        }
        self.groups += [key | row for row in effects.groups(self.today)]
        self.elsewhere += [key | row for row in effects.elsewhere]
        self.candidates.append(key | {"setting": setting, "chosen": True} | effects.headline)
        self.options.append(option)

    def _reads_attribute(self, recipe: Recipe | None) -> bool:
        """Whether the rule treats groups apart, or the model itself has the attribute among its inputs."""
        if recipe and recipe.treats_groups_apart:
            return True
        scorers = (
            recipe.scoring.scorers
            if recipe and recipe.scoring.is_retrained
            else [self.fitting.goal.study.scorer]
        )
        columns = set(map(fold, self.fitting.attribute.grouping.columns))
        dropped = set(map(fold, recipe.scoring.dropped if recipe else ()))
        return any(
            feature.kind != "unused" and fold(label) in columns - dropped
            for scorer in filter(None, scorers)
            for feature, label in scorer.model.inputs.matched(self.judging.frame)
        )

    def _skip(self, method: str, reason: str, failed: bool) -> None:
        self.skipped.append(self._key(method) | {"reason": reason, "failed": failed})

    def _key(self, method: str) -> dict[str, Any]:
        return {"attribute": self.fitting.name, "method": method}
