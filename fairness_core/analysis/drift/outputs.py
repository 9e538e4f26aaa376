"""What the system said about both files' rows: from their columns or, where the baseline has none, its model."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairness_core.analysis.drift.sides import Side
from fairness_core.analysis.scorer import Scorer
from fairness_core.analysis.study import Study
from fairness_core.data.columns import named_columns
from fairness_core.data.reading.numbers import as_numbers
from fairness_core.data.values import spelling
from fairness_core.errors import InputError

SCORE_OPTIONS = ("score", "class_scores", "acquire_scores", "reject_scores")


@dataclass
class Outputs:
    """`columns` holds the baseline's and the current values, by name and role."""

    columns: dict[tuple[str, str], list[pd.Series]] = field(default_factory=dict)
    by_model: bool = False
    left_out: dict[str, str] = field(default_factory=dict)


def outputs(study: Study, sides: list[Side]) -> Outputs:
    spec, found = study.spec, Outputs()
    named = {"score": named_columns(spec, SCORE_OPTIONS), "decision": named_columns(spec, ("decision",))}
    for role, names in named.items():
        for name in (name for name in names if name in sides[0].frame):
            found.columns[name, role] = [side.frame[name] for side in sides]
    has_scores = any(role == "score" for _, role in found.columns)
    if study.scorer and not has_scores:
        try:
            study.scorer.model.columns(sides[0].frame)
        except InputError:
            found.left_out["the model's score"] = "the baseline lacks some of the model's inputs"
            return found
        # Both files are scored, since the audited column may be rounded, rescaled or another model's.
        before, after = (_by_model(study.scorer, side.frame) for side in sides)
        taken = set(sides[1].frame.columns) - {spec.score}
        for name, values in before.items():
            title = (
                spec.score if name == "score" and spec.score else f"model {name}" if name in taken else name
            )
            found.columns[title, "score"] = [pd.Series(values), pd.Series(after[name])]
        found.by_model = True
    if not spec.decision:
        _add_decisions(study, sides, found)
    return found


def _by_model(scorer: Scorer, frame: pd.DataFrame) -> dict[str, np.ndarray]:
    if scorer.spec.task in ("binary", "regression"):
        return {"score": scorer.scores(frame)}
    said = scorer.predictions(frame)
    if said.probabilities is None:
        return {"prediction": np.asarray(said.values)}
    return {f"score for {spelling(name)}": said.probabilities[:, i] for i, name in enumerate(said.classes)}


def _add_decisions(study: Study, sides: list[Side], found: Outputs) -> None:
    """Where one fixed threshold on these very scores makes the audit's decisions."""
    dataset, spec = study.dataset, study.spec
    is_fixed = dataset.task == "binary" and not (spec.top_fraction or spec.segment_threshold)
    if not is_fixed or not found.columns or (found.by_model and spec.score):
        return
    cutoff = dataset.cutoff
    if cutoff is None or dataset.score is None or (cutoff.decide(dataset.score) != dataset.decision).any():
        return
    (columns,) = found.columns.values()
    names = ["Unfavourable", "Favourable"][:: 1 if spec.positive_is == "favourable" else -1]
    decided = []
    for column in columns:
        scores = as_numbers(column, spec.decimal)
        codes = np.where(np.isnan(scores), -1, cutoff.decide(scores))
        decided.append(pd.Series(pd.Categorical.from_codes(codes, pd.Index(names))))
    found.columns["decision" if "decision" not in sides[1].frame else "audited decision", "decision"] = (
        decided
    )
