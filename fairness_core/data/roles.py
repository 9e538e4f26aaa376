"""Proposes what each column is for, from names and contents, for the user to confirm.

Whether the positive class is good for a person is never proposed: a wrong guess names the wrong victims.
"""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.data import role_words as known
from fairness_core.data.reading.names import fold
from fairness_core.data.role_words import leaning, words_of
from fairness_core.data.values import MAX_NUMERIC_CODES, MISSING
from fairness_core.spec.options.base import as_text

AGE_CUTS = (25, 40, 62)
_MOST_GROUPS = 300
_SAMPLE_ROWS = 20_000
_CLEAR_Z = 3
_UPLIFT_CELLS = ("tr", "tn", "cr", "cn")


class Candidate:
    """A column, judged on a sample of its rows."""

    def __init__(self, name: str, column: pd.Series, rows: np.ndarray) -> None:
        self.name, self.words, self._column, self._rows = name, words_of(name), column, rows
        self.is_numeric = column.dtype.kind in "iuf"

    @cached_property
    def sample(self) -> pd.Series:
        return self._column.iloc[self._rows].reset_index(drop=True)

    @cached_property
    def distinct(self) -> int:
        return self.sample.nunique()

    @cached_property
    def values(self) -> dict[str, str]:
        """Folded values, if few, with the commonest spelling of each. All rows count: a class may be rare."""
        if self.distinct > MAX_NUMERIC_CODES:
            return {}
        if len(counts := self._column.value_counts(ascending=True)) > 2 * MAX_NUMERIC_CODES:
            return {}
        values = counts.index[counts > 0]
        return {fold(text): text for text in (str(as_text(value)).strip() for value in values)}

    @property
    def is_binary(self) -> bool:
        return len(self.values) == 2 or (len(self.values) > 2 and self.values.keys() <= known.YES | known.NO)

    @property
    def is_amount(self) -> bool:
        return self.is_numeric and self.distinct > MAX_NUMERIC_CODES

    def leaning_values(self, direction: int) -> list[str]:
        return [value for value in self.values if leaning(words_of(value)) == direction]

    def spelt(self, values: list[str]) -> list[str]:
        return sorted(self.values[value] for value in values)

    def holds(self, values: list[str]) -> pd.Series:
        """1 or 0 for each sampled row, and NaN for a blank."""
        found = {value: float(fold(as_text(value)) in values) for value in self.sample.dropna().unique()}
        return self.sample.astype(object).map(found).astype(float)

    def meaning(self, values: list[str]) -> int:
        """Whether these values speak of a good outcome or an approval (1), the opposite (-1) or neither."""
        return leaning(self.words) if values[0] in known.YES else leaning(words_of(values[0]))


def propose_options(frame: pd.DataFrame) -> dict[str, Any]:
    """Spec options to confirm. A role that no column clearly has is left out."""
    rows = np.arange(len(frame))
    if len(frame) > _SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(frame), _SAMPLE_ROWS, replace=False)
    free = [Candidate(str(name), column, rows) for name, column in frame.items()]

    words = frozenset().union(*(column.words for column in free))

    def take(merit: Callable[[Candidate], float]) -> Candidate | None:
        best = max(free, key=merit, default=None)
        if best is None or merit(best) <= 0:
            return None
        free.remove(best)
        return best

    roles = {"id": take(_as_id), "weight": take(_as_weight)}
    options = _uplift(free)
    if not options:
        target, decision, score = take(_as_target), take(_as_decision), take(_as_score)
        if target is None and decision is None and (score is None or not score.words & known.SCORES):
            target = take(_as_amount)
        roles |= {"target": target, "decision": decision, "score": score}
        options = _coding(target, decision, score)
        if "positive" in options:
            options["preset"] = _use_case(words, [column for column in (target, decision) if column])
    protected = _protected(free)
    options |= {role: column.name for role, column in roles.items() if column}
    options["protected"] = [column.name for column in protected]
    options["bins"] = {c.name: propose_cuts(c.name, c.sample) for c in protected if c.is_amount}
    options["merge"] = {c.name: merges for c in protected if (merges := _same_groups(c))}
    return {name: value for name, value in options.items() if value}


def propose_cuts(name: str, column: pd.Series) -> list[float]:
    """The usual age bands, or else the quartiles, rounded as far as keeps them apart."""
    numbers = column.dropna().to_numpy(dtype=float)
    numbers = numbers[np.isfinite(numbers)]
    if words_of(name) & known.AGES and 16 <= np.median(numbers) <= 100:
        return list(AGE_CUTS)
    quartiles = np.unique(np.quantile(numbers, [0.25, 0.5, 0.75], method="higher"))
    quartiles = quartiles[quartiles > numbers.min()]
    if not quartiles.size:
        quartiles = np.unique(numbers)[1:2]
    spread = np.diff([numbers.min(), *quartiles]).min(initial=np.inf)
    digits = 1 - int(np.floor(np.log10(spread * 2))) if quartiles.size else 0
    return [round(float(cut), digits) for cut in quartiles]


def _as_id(column: Candidate) -> float:
    words, name = column.words, re.sub(r"[\W_]", "", fold(column.name))
    subject = name.removesuffix("id")
    is_person = bool(words & known.PEOPLE) or subject in known.PEOPLE
    is_case = bool(words & known.CASES) or subject in known.CASES
    if not (words & known.IDS or name.endswith("id")) or words & {"of"}:
        return 0
    if not (is_person or is_case or "id" in words or words <= known.IDS):
        return 0
    # Customers repeat, but a column that repeats much is a branch or a product.
    share = column.distinct / max(column.sample.count(), 1)
    return (1 + 2 * is_person + (is_case or words <= known.IDS)) * (share > (0.1 if is_person else 0.9))


def _as_weight(column: Candidate) -> float:
    if not (column.is_numeric and column.words & known.WEIGHTS and column.sample.min() >= 0):
        return 0
    if column.words & {"pwgtp", "fnlwgt"} or column.words & known.SAMPLING:
        return 2
    return column.words <= known.WEIGHTS and column.sample.median() < 30  # Not a body's weight.


def _as_target(column: Candidate) -> float:
    words = column.words
    if words & (known.PREDICTED | known.SCORES | known.HISTORY | known.PROTECTED | known.DECISIONS):
        return 0
    outcomes = known.GOOD_OUTCOMES | known.BAD_OUTCOMES
    if not words & (known.TRUTH | outcomes | known.VAGUE_OUTCOMES) and column.is_numeric:
        return 0
    spoken = frozenset().union(*map(words_of, column.values))
    if (
        spoken & known.GOOD_DECISIONS
        and spoken & (known.BAD_DECISIONS | known.NEGATIONS)
        and "actual" not in words
    ):
        return 0
    has_both = bool(column.leaning_values(1) and column.leaning_values(-1) and spoken & outcomes)
    if words & known.TRUTH and (column.values or column.is_amount):
        return 3 + column.is_binary + has_both
    if column.is_binary and words & outcomes:
        return 3 + 1 / (1 + len(words))
    if has_both and (column.is_binary or words & known.VAGUE_OUTCOMES):
        return 2
    is_plain = words <= known.VAGUE_OUTCOMES | known.CASES
    return bool(column.is_binary and words & known.VAGUE_OUTCOMES and is_plain)


def _as_amount(column: Candidate) -> float:
    is_named = column.words & known.AMOUNTS and not column.words & (known.HISTORY | known.PREDICTED)
    return 1 / len(column.words) if is_named and column.is_amount else 0


def _as_decision(column: Candidate) -> float:
    words = column.words
    verbs = known.GOOD_DECISIONS | known.BAD_DECISIONS
    if words & (known.HISTORY | known.PROTECTED):
        return 0
    is_named = words & (known.DECISIONS | known.PREDICTED | known.SCORES | verbs)
    if not is_named and column.is_numeric:
        return 0
    spoken = frozenset().union(*map(words_of, column.values))
    is_spoken = bool(spoken & known.GOOD_DECISIONS and spoken & (known.BAD_DECISIONS | known.NEGATIONS))
    if is_named and (column.is_binary or is_spoken):
        return (
            2 + bool(words & known.DECISIONS) + bool(words & (verbs | known.PREDICTED)) + 1 / (1 + len(words))
        )
    if is_spoken:
        return 1.5
    is_codes = column.values and all(re.fullmatch(r"-?\d+|\D.*", value) for value in column.values)
    return bool(is_codes and words & (known.DECISIONS | known.PREDICTED) and not words & known.SCORES)


def _as_score(column: Candidate) -> float:
    words = column.words
    if not (column.is_numeric and words & (known.SCORES | known.PREDICTED)) or column.distinct < 3:
        return 0
    if words & (known.HISTORY | {"year", "version"}) or (words & known.PROTECTED):
        return 0
    is_share = column.sample.min() >= 0 and column.sample.max() <= 1
    if words & known.BUREAU and not (is_share or words & known.PREDICTED):
        return 0  # Proposing a model's input as the score would audit it in place of the model.
    return 1 + is_share + bool(words & known.PREDICTED) + 1 / (1 + len(words))


def _uplift(free: list[Candidate]) -> dict[str, Any]:
    outcomes = [c for c in free if not c.is_numeric and c.values.keys() == set(_UPLIFT_CELLS)]
    if not outcomes:
        return {}
    options: dict[str, Any] = {"task": "uplift", "target": outcomes[0].name}
    for stem in ("acquire", "reject"):
        names = [c.name for cell in _UPLIFT_CELLS for c in free if {stem, cell} <= c.words]
        options[f"{stem}_scores"] = names if len(names) == len(_UPLIFT_CELLS) else None
    return options


def _coding(target: Candidate | None, decision: Candidate | None, score: Candidate | None) -> dict[str, Any]:
    """The task, the positive values, and the end of the score that goes with them."""
    lead = target or decision
    if lead is None:
        return {"task": "regression"} if score and score.words & known.AMOUNTS else {}
    if lead.is_amount:
        return {"task": "regression"}
    positive = _positive_values(lead)
    if not positive:
        return {"task": "multiclass"} if len(lead.values) > 2 else {}
    options: dict[str, Any] = {"positive": lead.spelt(positive)}
    if target and not target.is_binary:
        options["negative"] = target.spelt(target.leaning_values(-1))
    said = lead.holds(positive)
    if decision:
        undecided = [] if target else list(filter(known.is_undecided, decision.values))
        referred = [v for v in decision.values if words_of(v) & known.REFERRALS and v not in undecided]
        options["refer"] = decision.spelt(referred) if len(decision.values) > 2 else None
        if undecided and len(decision.values) > 2:
            # Someone who withdrew, or is still waiting, was not turned down.
            left = {*positive, *referred, *undecided}
            options["negative"] = decision.spelt([value for value in decision.values if value not in left])
        if target and (chosen := _predicting(decision, referred, target, positive)):
            said = decision.holds(chosen)
            if set(chosen) != set(positive) and not {*chosen, *positive} <= known.YES:
                options["decision_positive"] = decision.spelt(chosen)
    if score and _association(said, score.sample.rank()) < 0:
        options["score_direction"] = "lower"
    return options


def _use_case(headings: frozenset[str], results: list[Candidate]) -> str | None:
    """The outcome and decision speak first: a table of loans may hold a fraud model's results."""
    own = frozenset().union(*(words_of(text) for column in results for text in (column.name, *column.values)))
    if own & known.OTHER_USES:
        return None
    for words in (own, headings):
        if bool(words & known.CREDIT) != bool(words & known.HIRING):
            return "credit" if words & known.CREDIT else "hiring"
    return None


def _same_groups(column: Candidate) -> dict[str, list[str]]:
    """Merges of "F" into "Female", and of "Prefer not to say" into the blanks."""
    merges = {
        column.values[word]: column.spelt([initial])
        for initial, word in known.INITIALS.items()
        if {initial, word} <= column.values.keys()
    }
    unstated = [value for value in column.values if known.is_unstated(value)]
    return merges | ({MISSING: column.spelt(unstated)} if unstated else {})


def _positive_values(column: Candidate) -> list[str]:
    if column.is_binary and (yes := [value for value in column.values if value in known.YES]):
        return yes
    good, bad = column.leaning_values(1), column.leaning_values(-1)
    if not column.is_binary:
        return good if bad else []
    # With "Default" and "No default", the positive class is the one that is stated.
    stated = [value for value in column.values if not words_of(value) & known.NEGATIONS]
    above = [value for value in column.values if value.startswith(">")]
    return next((values for values in (stated, good, bad, above) if len(values) == 1), [])


def _predicting(
    decision: Candidate, referred: list[str], target: Candidate, positive: list[str]
) -> list[str]:
    """The decision's values that predict the positive outcome: by clear data, else by their sense."""
    if decision.values.keys() == target.values.keys() and not leaning(decision.words):
        return positive
    first = _positive_values(decision) or list(decision.values)[:1]
    others = [value for value in decision.values if value not in first and value not in referred]
    shown = _association(decision.holds(first), target.holds(positive))
    sense = target.meaning(positive) * decision.meaning(first)
    agreement = shown if abs(shown) > _CLEAR_Z or not sense else sense
    return first if agreement >= 0 else others


def _association(first: pd.Series, second: pd.Series) -> float:
    """The correlation in standard errors, or 0 where either is constant."""
    both = first.notna() & second.notna()
    first, second = first[both], second[both]
    return float(first.corr(second) * len(first) ** 0.5) if first.std() > 0 and second.std() > 0 else 0


def _protected(free: list[Candidate]) -> list[Candidate]:
    found = [column for column in free if _is_protected(column)]
    has_bands = any(column.words & known.AGES and not column.is_amount for column in found)
    return [column for column in found if not (has_bands and column.words & known.AGES and column.is_amount)]


def _is_protected(column: Candidate) -> bool:
    words = column.words
    if words & known.PROTECTED or fold(column.name).replace(" ", "_") in known.PROTECTED_NAMES:
        if words & (known.THINGS | known.SCORES | known.IMPORTANCES):
            return False
        return 1 < column.distinct <= _MOST_GROUPS or bool(column.is_amount and words & known.AGES)
    if column.is_numeric or words & {"degree", "grade", "colour", "color", "type", "class"}:
        return False
    return len(column.values) < 8 and any(pair <= column.values.keys() for pair in known.PROTECTED_VALUES)
