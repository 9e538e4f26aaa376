"""A fitted mitigation: how a row is scored, and how the score becomes a decision."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fairness_core.analysis.mitigate.batch import Batch
from fairness_core.analysis.mitigate.chance import stream
from fairness_core.analysis.mitigate.parts import Calibration, Decorrelation, Network, Reweighing, Rule, Shift
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Grouping
from fairness_core.data.values import label_key, spelling
from fairness_core.errors import NotApplicable, listed
from fairness_core.spec.options.columns import Task


@dataclass(frozen=True, eq=False)
class Scoring:
    """With no `scorers` and no `network`, it starts from the audited system's scores.

    With `shares`, the score is a chance: `base`, plus the share of each scorer that reaches its cut,
    which is a half unless `cuts` gives it.
    """

    scorers: Annotated[tuple[Any, ...], Field(exclude=True)] = ()
    shares: tuple[float, ...] | None = None
    base: float = 0.0
    cuts: tuple[float, ...] = ()
    network: Network | None = None
    dropped: tuple[str, ...] = ()
    decorrelation: Decorrelation | None = None
    reweighing: Reweighing | None = None
    shift: Shift | None = None
    calibration: Calibration | None = None

    @property
    def is_retrained(self) -> bool:
        return bool(self.scorers or self.network) or self.shares is not None

    @property
    def options(self) -> dict[str, Any]:
        """The options that would give this refit again, with no search."""
        if self.decorrelation:
            return {"strength": self.decorrelation.strength}
        return {"drop": list(self.dropped)} if self.dropped else {}

    def scores(self, batch: Batch) -> np.ndarray:
        """Scores or amounts; for more than two classes, the class's name."""
        return batch.once(self, lambda: self._scores(batch))

    def _scores(self, batch: Batch) -> np.ndarray:
        if self.network:
            return self.network.scores(batch)
        if self.shares is not None:
            lots = zip(self.scorers, self.shares, self.cuts or [0.5] * len(self.shares), strict=True)
            votes = (share * (scorer.scores(batch.frame) >= cut) for scorer, share, cut in lots)
            return sum(votes, np.full(len(batch.frame), self.base))
        if self.scorers:
            scorer = self.scorers[0]
            frame = self.decorrelation.of(batch) if self.decorrelation else batch.frame
            return scorer.model.predict(frame) if scorer.spec.task == "multiclass" else scorer.scores(frame)
        adjustment = self.shift or self.calibration
        return adjustment.of(batch.scores, batch) if adjustment else batch.scores


@dataclass(frozen=True, eq=False)
class Recipe:
    method: str
    task: Task
    grouping: Grouping
    scoring: Scoring = field(default_factory=Scoring)
    rule: Rule | None = None
    seed: Annotated[int, Field(ge=0)] = 0

    @property
    def is_randomised(self) -> bool:
        return self.scoring.shares is not None or bool(self.rule and self.rule.lotteries)

    @property
    def groups_with_rules(self) -> list[str]:
        scoring, rule = self.scoring, self.rule
        if scoring.reweighing:
            return list(dict.fromkeys(group for own in scoring.reweighing.weights.values() for group in own))
        if scoring.calibration:
            return list(scoring.calibration.groups)
        if scoring.decorrelation:
            return list(scoring.decorrelation.offsets)
        return [*rule.thresholds, *rule.lotteries] if rule else []

    @property
    def treats_groups_apart(self) -> bool:
        """At decision time. Reweighing does so only in training."""
        return bool(self.groups_with_rules) and not self.scoring.reweighing

    def rule_rows(self) -> list[dict[str, Any]]:
        """The thresholds as flat rows. `chance` is that of a positive decision once the threshold is met."""
        if self.rule is None:
            return []
        rows = [(group, threshold, 1.0) for group, threshold in self.rule.thresholds.items()]
        for group, lottery in self.rule.lotteries.items():
            steps = sorted(lottery.steps, reverse=self.rule.shared.direction == "lower")
            reached = lottery.base + np.cumsum([chance for _, chance in steps])
            rows += [(group, np.nan, lottery.base)] if lottery.base or not steps else []
            rows += [(group, cut, float(chance)) for (cut, _), chance in zip(steps, reached, strict=True)]
        rows.append(("(any other group)" if rows else "(everyone)", self.rule.shared.threshold, 1.0))
        shared = self.rule.shared
        test = {"higher": "above" if shared.strict else "at least", "lower": "at most"}[shared.direction]
        return [{"group": g, "positive_when_score_is": test, "threshold": t, "chance": c} for g, t, c in rows]

    def decisions(self, batch: Batch) -> np.ndarray:
        """1 or 0 for each row of a binary or uplift task."""
        scores = self.scoring.scores(batch)
        chances = self.rule.chances(scores, batch) if self.rule else scores
        if self.is_randomised:
            return (stream(self.seed, "lots").random(len(chances)) < chances).view(np.int8)
        return chances.astype(np.int8)

    def outcome(self, rows: Dataset, batch: Batch) -> Dataset:
        """The audited rows as they would be under this mitigation."""
        scores = self.scoring.scores(batch)
        if self.task == "regression":
            return replace(rows, score=scores)
        if self.task == "multiclass":
            return replace(rows, decision=_class_indexes(scores, rows.classes), class_scores=None)
        direction = self.rule.shared.direction if self.rule else "higher"
        return replace(rows, decision=self.decisions(batch), score=scores, direction=direction, referred=None)


def _class_indexes(labels: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    places = {label_key(name): place for place, name in enumerate(classes)}
    values, codes = np.unique(labels, return_inverse=True)
    if unknown := [spelling(value) for value in values if label_key(value) not in places]:
        raise NotApplicable(f"The refitted model predicts {listed(unknown)}, which the audited rows lack.")
    return np.array([places[label_key(value)] for value in values])[codes]
