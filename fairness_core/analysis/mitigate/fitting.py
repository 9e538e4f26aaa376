"""What every method is given, and how it picks among its settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairness_core.analysis.mitigate.aim import Aim, Choice, aimed, at_widths
from fairness_core.analysis.mitigate.batch import Batch
from fairness_core.analysis.mitigate.goal import Goal
from fairness_core.analysis.mitigate.parts import Rule
from fairness_core.analysis.mitigate.recipe import Recipe, Scoring
from fairness_core.analysis.mitigate.shared_search import SharedSearch
from fairness_core.analysis.mitigate.trainer import Trainer
from fairness_core.analysis.study import Progress, no_progress
from fairness_core.analysis.tradeoff.curves import cutoff_at
from fairness_core.analysis.tradeoff.ledger import Ledger
from fairness_core.data.cutoff import Direction, sign_of, top_fraction_cutoff
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute
from fairness_core.errors import NotApplicable, listed
from fairness_core.metrics.count_metrics import CountMetric
from fairness_core.spec.audit_spec import AuditSpec

# The other aims that trace a method's frontier, in tolerances.
FRONTIER = (3, 2, 0.25)
# A method must close the gap itself, not by sliding the threshold to wherever the gap happens to be small.
SLIDE = 0.015
IGNORING_THE_GAP = "best performance, ignoring the gap"
OUT_OF_REACH = "the tolerance was out of reach"


@dataclass(frozen=True)
class Candidate:
    """A method returns its chosen candidate first, then every other that it tried."""

    setting: str
    recipe: Recipe
    notes: tuple[str, ...] = ()
    # The same learner with no mitigation, where that is not the audited system.
    baseline: "Candidate | None" = None


@dataclass(frozen=True, eq=False)
class Fitting:
    """`rows` are the audited rows that a method may see. `thorough` tries more of the slow settings."""

    goal: Goal
    rows: Dataset
    name: str
    trainer: Trainer
    thorough: bool = True
    frontier: bool = False
    progress: Progress = no_progress

    @property
    def spec(self) -> AuditSpec:
        return self.goal.study.spec

    @property
    def attribute(self) -> Attribute:
        return self.rows.attribute(self.name)

    @cached_property
    def batch(self) -> Batch:
        return Batch.of(self.rows, self.name)

    @cached_property
    def aim(self) -> Aim:
        study, performance = self.goal.study, self.goal.performance
        if self.rows.task == "binary" and not isinstance(performance, CountMetric):
            # AUC and its like do not depend on the threshold, so they cannot choose one.
            performance = study.criteria.metrics["balanced_accuracy"]
        ledger = Ledger(self.rows, study.criteria, performance)
        return Aim(ledger, self.attribute, study.references[self.name], self.goal.holds_volume)

    @property
    def doubts(self) -> tuple[str, ...]:
        """That no method can be sure to hold, where the rows are too few to see a gap the size of the tolerance."""
        try:
            noise, groups = self.aim.noise, self.aim.groups
        except NotApplicable:
            return ()
        if noise.max() <= 1:
            return ()
        names = [self.attribute.groups[groups[i]] for i in np.argsort(-noise) if noise[i] > 1]
        whose = f"by {self.name}" + f", for {listed(names)}," * (len(groups) > 2)
        least = float(noise[noise > 1].min())
        size = f"{least:.1f}" + f" to {noise.max():.1f}" * bool(round(noise.max(), 1) > round(least, 1))
        return (
            f"These rows are too few to promise the tolerance on new ones: chance alone can move the gap {whose} "
            f"by {size} times the tolerance. Gather more rows, and watch the gap after any change.",
        )

    def scores(self) -> np.ndarray:
        """The audited system's, rising towards positive."""
        if self.rows.rising_score is None:
            raise NotApplicable("It needs scores, or a model that gives them.")
        return self.rows.rising_score

    def need_known_groups(self) -> None:
        if self.attribute.membership is not None:
            raise NotApplicable("It needs each person's group to be known, not a probability.")

    def recipe(self, method: str, scoring: Scoring | None = None, rule: Rule | None = None) -> Recipe:
        return Recipe(
            method, self.rows.task, self.attribute.grouping, scoring or Scoring(), rule, self.spec.seed
        )

    def with_threshold(
        self,
        method: str,
        settings: Sequence[tuple[str, Scoring]],
        direction: Direction = "higher",
        slide: float | None = SLIDE,
        aim: Aim | None = None,
    ) -> list[Candidate]:
        """The setting, and the one threshold for everyone, that do best inside the tolerance."""
        aim = aim or self.aim
        search = SharedSearch(
            aim, [sign_of(direction) * scoring.scores(self.batch) for _, scoring in settings], slide
        )
        view = replace(self.rows, direction=direction)

        def candidate(choice: Choice, aimed_at: str) -> Candidate:
            index, step = choice.setting
            label, scoring = settings[index]
            rule = Rule(cutoff_at(search.sweeps[index].falling, step, view))
            return Candidate("; ".join(filter(None, (label, aimed_at))), self.recipe(method, scoring, rule))

        free = search.best(None)
        if free is None:
            raise NotApplicable("No threshold on these scores tells people apart.")
        found = aimed(search, aim, free)
        found = found or [(search.nearest(aim.reach(free.decision, 1, 0)) or free, OUT_OF_REACH)]
        if not self.frontier:
            return [candidate(*found[0])]
        found += [] if settings[0][1].is_retrained else at_widths(search, aim, free, FRONTIER)
        found += [(choice, IGNORING_THE_GAP) for choice in map(search.free, range(len(settings))) if choice]
        return [candidate(*pair) for pair in found]

    def among_refits(self, method: str, settings: Sequence[tuple[str, Scoring]]) -> list[Candidate]:
        if not self._has_aim:
            return self.ranked(
                [Candidate(label, self._untuned(method, scoring)) for label, scoring in settings]
            )
        if not self._refits_keep_volume:
            return self.with_threshold(method, settings)
        labelled = [(f"{label}; at today's volume", scoring) for label, scoring in settings]
        held = self.with_threshold(method, labelled, aim=replace(self.aim, holds_volume=True))
        is_free = self.frontier and not self.goal.holds_volume
        return held + (self.with_threshold(method, settings) if is_free else [])

    def unmitigated(self, method: str, label: str, scoring: Scoring) -> Candidate:
        if self._has_aim and not self._refits_keep_volume:
            search = SharedSearch(self.aim, [scoring.scores(self.batch)])
            if free := search.best(None):
                view = replace(self.rows, direction="higher")
                cutoff = cutoff_at(search.sweeps[0].falling, free.setting[1], view)
                return Candidate(label, self.recipe(method, scoring, Rule(cutoff)))
        return Candidate(label, self._untuned(method, scoring))

    @property
    def _refits_keep_volume(self) -> bool:
        """So that their effect is not mixed with that of a new threshold. Profit says what volume is worth."""
        return self.goal.holds_volume or (self.goal.performance.name != "profit" and 0 < self.aim.volume < 1)

    def ranked(self, candidates: list[Candidate]) -> list[Candidate]:
        """Surely within tolerance, then within, each by performance; then the rest by their gap."""

        def rank(candidate: Candidate) -> tuple[int, float]:
            outcome = candidate.recipe.outcome(self.rows, self.batch)
            judgement = self.goal.judged(outcome, self.name)
            if judgement.verdict == "within":
                return 1 + judgement.certain, self.goal.performance.quality * self.goal.achieved(outcome)[0]
            return 0, -judgement.widest["excess"] if judgement.widest else -np.inf

        return sorted(candidates, key=rank, reverse=True) if len(candidates) > 1 else candidates

    @property
    def _has_aim(self) -> bool:
        primary = self.goal.study.criteria.primary
        return self.rows.task == "binary" and all(isinstance(metric, CountMetric) for metric in primary)

    def _untuned(self, method: str, scoring: Scoring) -> Recipe:
        """Where no threshold can aim at the primary metric, a binary task keeps today's volume."""
        rows = self.rows
        if rows.task != "binary" or rows.decision is None:
            return self.recipe(method, scoring)
        volume = float(np.average(rows.decision, weights=rows.weight))
        cutoff = top_fraction_cutoff(scoring.scores(self.batch), rows.weight, volume, "higher")
        return self.recipe(method, scoring, Rule(cutoff))
