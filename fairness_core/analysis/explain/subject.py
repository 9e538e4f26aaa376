"""What is explained: the model's score in this task, and how it becomes a decision."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.game import Game
from fairness_core.analysis.study import Study
from fairness_core.blocks import Notice, formatted
from fairness_core.data.cutoff import sign_of, top_fraction_cutoff
from fairness_core.data.dataset import Dataset
from fairness_core.data.reading.names import find_column
from fairness_core.data.tasks.binary import decided
from fairness_core.data.tasks.uplift import OUTCOMES, effect, lift_score
from fairness_core.data.values import label_key
from fairness_core.errors import InputError, NotApplicable, listed
from fairness_core.models.base import Model

_PROBE_ROWS = 1000
# A file may hold probabilities rounded to two decimals, or amounts to three figures.
_ROUNDING = 0.0051


@dataclass(frozen=True, eq=False)
class Subject:
    study: Study
    model: Model

    @classmethod
    def of(cls, study: Study) -> "Subject":
        if study.scorer is None:
            raise NotApplicable("It needs a model.")
        return cls(study, study.scorer.model)

    @cached_property
    def features(self) -> list[str]:
        """The file's columns that reach the model. A pipeline may be given others, and drop them."""
        pairs = self.model.inputs.matched(self.study.dataset.frame)
        return [label for feature, label in pairs if feature.kind != "unused"]

    def feature(self, name: str, option: str) -> str:
        column = find_column(self.study.dataset.frame, name, option)
        if column not in self.features:
            remedy = f"Choose from {listed(self.features, 30, last='or')}."
            raise InputError(f"The model does not read '{column}'.", remedy, option)
        return column

    def inputs(self, rows: Dataset) -> pd.DataFrame:
        return rows.frame[self.features].take(rows.positions).reset_index(drop=True)

    @cached_property
    def label(self) -> str | None:
        """The class that is explained, in a multi-class task."""
        study, asked = self.study, self.study.spec.explain_class
        classes = study.dataset.classes
        if not classes:
            return None
        if asked is None:
            return next((row["class"] for row in study.judgement.comparisons), classes[0])
        for name in classes:
            if label_key(name) == label_key(asked):
                return name
        remedy = f"Choose {listed(classes, last='or')}."
        raise InputError(f"There is no class '{asked}' to explain.", remedy, "explain_class")

    def view(self, rows: Dataset) -> Dataset:
        """The rows with one score and one decision each: the explained class against the rest, say.

        The rejection model selects no one. What it decides is who, of those selected, is put at risk.
        """
        if self.label is not None:
            return rows.one_against_rest(rows.classes.index(self.label))
        if not self.is_rejection:
            return rows
        assert rows.reject_effect is not None
        at_risk = (rows.decision == 1) & (rows.reject_effect > 0)
        return replace(rows, score=rows.reject_effect, decision=at_risk.view(np.int8))

    @cached_property
    def is_rejection(self) -> bool:
        """Which of an uplift audit's two models this is, going by whose columns it reproduces better."""
        rows = self._probe
        if rows.reject_effect is None or rows.acquire_effect is None:
            return False
        effects = Game(self.model, self._uplift(effect)).scores(self.inputs(rows))
        return bool(
            np.abs(effects - rows.reject_effect).mean() < np.abs(effects - rows.acquire_effect).mean()
        )

    @cached_property
    def game(self) -> Game:
        assert self.study.scorer is not None
        if not self.model.classes:
            coefficients = np.ones(1)
        elif self.study.dataset.task == "uplift":
            coefficients = self._uplift(effect if self.is_rejection else lift_score)
        elif self.label is None:
            coefficients = self.study.scorer.positive.astype(float)
        else:
            coefficients = self._picker([self.label])[:, 0]
        return Game(self.model, coefficients)

    @cached_property
    def described(self) -> dict[str, Any]:
        """The score's `name` and `meaning`, and `sign`: 1 if more is better for the person, -1 if worse."""
        dataset, spec = self.study.dataset, self.study.spec
        kind = "probability" if self.model.has_scores else "prediction (1 or 0)"
        sign = {"favourable": 1, "unfavourable": -1, None: 0}[spec.positive_is]
        name, meaning = "score", f"the model's {kind} of the positive outcome"
        if self.is_rejection:
            name, meaning, sign = "rejection effect", "how much likelier treatment makes a rejection", -1
        elif dataset.task == "uplift":
            name, meaning, sign = "uplift score", "the acquisition model's lift", sign or 1
        elif dataset.task == "regression":
            name, meaning = "predicted amount", "the model's prediction, in the outcome's units"
        elif self.label is not None:
            name, meaning = f"score for {self.label}", f"the model's {kind} of class {self.label}"
        elif not self.model.classes or self._relation == "same":
            sign *= sign_of(dataset.direction)
            meaning = meaning if self.model.classes else "the model's output"
        return {
            "name": name,
            "meaning": meaning,
            "sign": sign,
            "class": self.label,
            "is_rejection": self.is_rejection,
        }

    @cached_property
    def notices(self) -> list[Notice]:
        """An explanation is of the model, so any way in which the audited columns differ from it matters."""
        rows = self.view(self._probe)
        if rows.score is not None and self._relation is None:
            apart = formatted(float(np.abs(rows.score - self._probe_scores).mean()), "number")
            text = (
                f"The file's scores are not this model's: on {len(rows):,} rows checked they differ by {apart} on "
                "average. The explanations are of the model, so they may not account for the audited results."
            )
            return [Notice("warning", text)]
        if rows.decision is None or self.is_rejection or not self.can_decide:
            return []
        own = self.view(self.rescored(self._probe, self.inputs(rows)))
        if (share := float(np.mean(own.decision != rows.decision))) < 0.005:
            return []
        text = (
            f"The model's own decision differs from the file's in {share:.1%} of {len(rows):,} rows checked. "
            "The explanations are of the model, and do not account for those decisions."
        )
        return [Notice("warning", text)]

    def recorded(self, rows: Dataset) -> np.ndarray | None:
        """The model's scores as the audit already holds them, if it does."""
        scores = self.view(rows).score
        if scores is None or self._relation is None:
            return None
        return 1 - scores if self._relation == "complement" else scores

    def rescored(self, rows: Dataset, frame: pd.DataFrame, refitted: Model | None = None) -> Dataset:
        """The rows as the model, or a refit of it, scores and decides them given these inputs."""
        if not self.can_decide:
            raise NotApplicable("It needs the threshold at which the model's own output becomes a decision.")
        model = refitted or self.model
        outputs = Game(model, self.game.coefficients).outputs(frame)
        if model.classes != self.model.classes:
            raise NotApplicable("The training rows do not hold all of the model's classes.")
        scores = outputs @ self.game.coefficients
        if rows.task == "regression":
            return replace(rows, score=scores)
        if rows.task == "multiclass":
            shares = outputs @ self._picker(list(rows.classes), strict=False)
            return replace(rows, class_scores=shares, decision=shares.argmax(axis=1))
        if self.is_rejection:
            return replace(rows, reject_effect=scores, class_scores=outputs @ self._picker(list(OUTCOMES)))
        if rows.task == "uplift":
            rows = replace(rows, acquire_effect=outputs @ self._uplift(effect))
        elif model.classes and (self._relation is None or not self._has_cutoff):
            labels = np.array(model.classes, dtype=object)[self.game.coefficients == 1]
            decision = pd.Series(model.predict(frame)).isin(labels).to_numpy().view(np.int8)
            return replace(rows, score=scores, decision=decision, direction="higher", cutoff=None)
        scores = 1 - scores if self._relation == "complement" else scores
        cutoff, spec = rows.cutoff, self.study.spec
        if refitted and spec.top_fraction:
            cutoff = top_fraction_cutoff(scores, rows.weight, spec.top_fraction, rows.direction)

        return decided(replace(rows, score=scores), cutoff, spec)

    def scores_of(self, rescored: Dataset) -> np.ndarray:
        """The explained score of rows that `rescored` gave."""
        scores = self.view(rescored).score
        assert scores is not None
        return 1 - scores if self._relation == "complement" and rescored.direction == "lower" else scores

    def adverse(self, rows: Dataset) -> np.ndarray | None:
        """Who got the unfavourable decision. Missing a class counts, unless it is said to be unfavourable."""
        decision = self.view(rows).decision
        if decision is None:
            return None
        return decision == int(self.is_rejection or self.study.spec.positive_is == "unfavourable")

    @property
    def can_decide(self) -> bool:
        """A model that gives a binary task only a number decides by the audit's threshold, if that is for it."""
        is_bare = self.study.dataset.task == "binary" and not self.model.classes
        return not is_bare or (self._has_cutoff and self._relation is not None)

    @property
    def _has_cutoff(self) -> bool:
        return self.study.dataset.cutoff is not None or bool(self.study.spec.segment_threshold)

    @cached_property
    def _probe(self) -> Dataset:
        dataset = self.study.dataset
        return dataset.take(np.unique(np.linspace(0, len(dataset) - 1, _PROBE_ROWS).astype(int)))

    @cached_property
    def _probe_scores(self) -> np.ndarray:
        return self.game.scores(self.inputs(self._probe))

    @cached_property
    def _relation(self) -> str | None:
        """Whether the audited scores are the `same` as the model's, their `complement`, or neither."""
        rows, scores = self.view(self._probe), self._probe_scores
        if rows.score is None:
            return None
        if self.model.classes:
            room = _ROUNDING * np.abs(self.game.coefficients).sum()
        else:
            room = _ROUNDING * np.maximum(np.abs(scores), np.abs(scores).mean())
        if (np.abs(rows.score - scores) <= room).all():
            return "same"
        is_complement = rows.direction == "lower" and (np.abs(1 - rows.score - scores) <= room).all()
        return "complement" if is_complement else None

    def _uplift(self, formula: Any) -> np.ndarray:
        """Both uplift formulas are linear, so they give each of the model's classes a coefficient."""
        return formula(self._picker(list(OUTCOMES)), float(self.study.dataset.coding["treated_share"][0]))

    def _picker(self, names: list[str], strict: bool = True) -> np.ndarray:
        """The model's classes × these names, with 1 where they match."""
        own = np.array([label_key(value) for value in self.model.classes or ()], dtype=object)
        matches = own[:, None] == np.array([label_key(name) for name in names], dtype=object)
        unknown = [name for name, found in zip(names, matches.any(axis=0), strict=True) if not found]
        if unknown and strict:
            raise NotApplicable(f"The model has no class {listed(unknown, last='or')}.")
        return matches.astype(float)
