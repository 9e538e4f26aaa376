"""What the model would have said had someone's protected value been another, and nothing else changed."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.explain.causes import leading_comparisons
from fairness_core.analysis.explain.people import identity
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import rows_affordable
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.sampling import FEWEST_ROWS, largest_groups, sampled, weights_of
from fairness_core.analysis.shapley.game import made_up_rows
from fairness_core.analysis.study import Study
from fairness_core.data.dataset import Dataset
from fairness_core.data.groups import Attribute, Grouping
from fairness_core.errors import InputError, listed
from fairness_core.spec.options.explanation import all_but

IGNORES = all_but("explain_class")

Swap = Callable[[pd.DataFrame], pd.DataFrame]
ROWS = 20_000
EXAMPLES = 5
CUSTOM = "(custom swap)"
_COLUMNS = "attribute group swapped_to rows flipped to_favourable to_unfavourable mean_change largest_change"


def run(study: Study, swap: Swap | None = None) -> Findings:
    """`swap` replaces the built-in swaps. It gets the file's rows, and returns them changed."""
    subject = Subject.of(study)
    rows = sampled(study.dataset, rows_affordable(study, ROWS), study.spec.seed, floor=200)
    read = {a.name: [c for c in a.grouping.columns if c in subject.features] for a in rows.attributes}
    inputs, found, examples = subject.inputs(rows), [], []
    before = subject.rescored(rows, inputs) if swap or any(read.values()) else rows
    custom = subject.rescored(rows, _customised(subject, rows, swap)) if swap else None
    firsts = {pair.attribute.name: (pair.group, pair.reference) for pair, _ in leading_comparisons(study)}
    for done, attribute in enumerate(rows.attributes):
        study.progress(done / len(rows.attributes), f"Swapping {attribute.name}")
        groups = largest_groups(attribute, firsts.get(attribute.name, ()))
        swaps = _swaps(subject, rows, inputs, attribute, groups) if read[attribute.name] else ()
        for target, after in [(CUSTOM, custom)] if custom else swaps:
            for group, name in enumerate(attribute.groups):
                members = np.flatnonzero(attribute.codes == group)
                if name != target and len(members) >= FEWEST_ROWS:
                    where = {"attribute": attribute.name, "group": name, "swapped_to": target}
                    figures, cases = _changes(subject, before.take(members), after.take(members))
                    found.append({**where, **figures})
                    examples += [{**where, **case} for case in cases]
    table = pd.DataFrame(found, columns=_COLUMNS.split())
    examples.sort(
        key=lambda case: (case["decision"] == case["new_decision"], -abs(case["new_score"] - case["score"]))
    )
    best = [case for name in read for case in [c for c in examples if c["attribute"] == name][:EXAMPLES]]
    details = {
        "score": subject.described,
        "rows": len(rows),
        "unread": [] if swap else [name for name, columns in read.items() if not columns],
        "has_decisions": rows.decision is not None,
    }
    return Findings({"counterfactuals": table}, details, {"counterfactual_examples": best})


def _swaps(
    subject: Subject, rows: Dataset, inputs: pd.DataFrame, attribute: Attribute, groups: list[int]
) -> Iterator[tuple[str, Dataset]]:
    """Everyone rescored with each group's typical value."""
    for group in groups:
        swapped = inputs.copy(deep=False)
        for name in set(attribute.grouping.columns) & set(inputs.columns):
            typical = _typical(inputs[name], attribute, group)
            same = inputs[name].take(np.full(len(inputs), typical)).reset_index(drop=True)
            if len(attribute.grouping.columns) > 1 and not attribute.grouping.probabilistic:
                # In an intersection, the parts on which someone already matches the group stay as they are.
                part = Grouping.of(subject.study.spec, [name]).assign(inputs, strict=False).codes
                same = same.where(part != part[typical], inputs[name])
            swapped[name] = same
        with made_up_rows():
            after = subject.rescored(rows, swapped)
        yield attribute.groups[group], after


def _typical(column: pd.Series, attribute: Attribute, group: int) -> int:
    """A row with the group's median number or commonest spelling; for probable groups, its surest member."""
    if attribute.membership is not None:
        return int(attribute.membership[:, group].argmax())
    own = column[attribute.codes == group]
    if column.name in attribute.grouping.bins and own.dtype.kind in "iuf":
        return int(own.sort_values().index[own.count() // 2])
    codes = pd.factorize(own, use_na_sentinel=False)[0]
    return int(own.index[np.argmax(codes == np.bincount(codes).argmax())])


def _customised(subject: Subject, rows: Dataset, swap: Swap) -> pd.DataFrame:
    original = rows.rows().reset_index(drop=True)
    swapped = swap(original.copy())
    if not isinstance(swapped, pd.DataFrame) or not swapped.index.equals(original.index):
        raise InputError(
            "The swap function did not return the rows that it was given.", "Return them all, in order."
        )
    if missing := [name for name in subject.features if name not in swapped]:
        raise InputError(
            f"The swap function dropped {listed(missing)}.", "Keep every column that the model reads."
        )
    if swapped[subject.features].equals(original[subject.features]):
        remedy = f"Have it change one of {listed(subject.features, last='or')}."
        raise InputError("The swap function changed nothing that the model reads.", remedy)
    return swapped[subject.features]


def _changes(
    subject: Subject, before: Dataset, after: Dataset
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    old, new, weights = subject.scores_of(before), subject.scores_of(after), weights_of(before)
    change, was, now = new - old, subject.adverse(before), subject.adverse(after)
    figures = {"rows": len(before), "mean_change": np.average(change, weights=weights)}
    figures["largest_change"] = change[np.abs(change).argmax()]
    flipped = np.zeros(len(before), dtype=bool)
    if was is not None and now is not None:
        flipped = (was != now) | (before.decision != after.decision)
        shares = {"flipped": flipped, "to_favourable": was & ~now, "to_unfavourable": now & ~was}
        figures |= {name: np.average(moved, weights=weights) for name, moved in shares.items()}
    cases = [
        {
            **identity(subject, before.take(np.array([i]))),
            "new_decision": identity(subject, after.take(np.array([i])))["decision"],
            "score": old[i],
            "new_score": new[i],
        }
        for i in np.lexsort([-np.abs(change), ~flipped])[:EXAMPLES]
        if change[i] or flipped[i]
    ]
    return figures, cases
