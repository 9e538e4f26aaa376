"""Shifting the score by a guess at the group, so that the group itself is not needed at decision time."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from fairness_core.analysis.mitigate.aim import at_widths
from fairness_core.analysis.mitigate.band_search import BandSearch
from fairness_core.analysis.mitigate.chance import some_rows, stream
from fairness_core.analysis.mitigate.design import RANKING_ROWS, Term, design_matrix, informative
from fairness_core.analysis.mitigate.fitting import Candidate, Fitting
from fairness_core.analysis.mitigate.parts import Guesser, Shift, softmax
from fairness_core.analysis.mitigate.recipe import Scoring
from fairness_core.data.cutoff import sign_of
from fairness_core.data.reading.names import fold
from fairness_core.errors import NotApplicable

FOLDS = 3
MOST_GROUPS = 50
MOST_COLUMNS = 40
QUICK_CELLS = 500_000
ROUNDS = 3
# Finer near the full shift, where a tight tolerance is met.
MULTIPLES = np.concatenate([np.linspace(0, 0.7, 15), np.linspace(0.72, 1.06, 18), [1.1, 1.25]])
PARITY = (0.1, 0.25, 0.5, 1, 2, 4, 8)


def blind_adjustment(fitting: Fitting) -> list[Candidate]:
    scores = fitting.scores()
    guesser, guesses = _fit_guesser(fitting)
    # Guesses at rows that the guesser has seen are too good, and would make the shift too small.
    fitting.batch.once(guesser, lambda: guesses)
    amounts = sign_of(fitting.rows.direction) * _equalising_amounts(fitting, scores, guesses)
    settings = [
        (
            f"{multiple:.0%} of the full shift",
            Scoring(shift=Shift(guesser, tuple((multiple * amounts).tolist()))),
        )
        for multiple in MULTIPLES
    ]
    chosen, *others = fitting.with_threshold("blind_adjustment", settings, fitting.rows.direction)
    note = f"It does not read {fitting.name}, but it leans on a guess at it from the other inputs."
    return [replace(chosen, notes=(note,)), *others]


def _fit_guesser(fitting: Fitting) -> tuple[Guesser, np.ndarray]:
    """The mean of several folds' models, and each row's guess from the fold that did not see it."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    study, frame, attribute, groups = (
        fitting.goal.study,
        fitting.batch.frame,
        fitting.attribute,
        fitting.aim.groups,
    )
    protected = set(map(fold, study.protected_columns))
    names = informative(frame, [name for name in study.features if fold(name) not in protected])
    if not names:
        raise NotApplicable("It needs the model's input columns in the data, to guess the group from.")
    if len(groups) > MOST_GROUPS:
        raise NotApplicable(f"It can guess among at most {MOST_GROUPS} groups.")
    terms = tuple(Term.fit(frame[name]) for name in _most_telling(fitting, names))
    inputs, known = design_matrix(terms, frame), np.isin(attribute.codes, groups)
    units = np.arange(len(frame)) if fitting.rows.clusters is None else fitting.rows.clusters
    folds = stream(fitting.spec.seed, "folds").integers(FOLDS, size=units.max() + 1)[units]
    model = LogisticRegression(C=0.3, tol=3e-4, max_iter=60)
    guesses, fits = np.empty((len(frame), len(groups))), []
    for held in range(FOLDS):
        fitting.progress(held / FOLDS, f"Learning to guess {fitting.name}")
        seen = np.flatnonzero(known & (folds != held))
        if not fitting.thorough:
            # Thinned within each group, so that none is lost.
            seen = seen[np.argsort(attribute.codes[seen], kind="stable")][
                :: len(seen) * len(terms) // QUICK_CELLS + 1
            ]
        if len(np.unique(attribute.codes[seen])) < len(groups):
            raise NotApplicable("It needs more people who are likeliest to be in each group.")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(inputs[seen], attribute.codes[seen])
        fit = np.vstack([model.coef_.T, model.intercept_])
        fits.append(np.hstack([0 * fit, fit]) if len(groups) == 2 else fit)
        guesses[folds == held] = softmax(inputs[np.flatnonzero(folds == held)] @ fits[-1][:-1] + fits[-1][-1])
    mean = np.mean(fits, axis=0).round(6)
    return Guesser(
        terms, tuple(attribute.groups[i] for i in groups), mean[:-1].tolist(), mean[-1].tolist()
    ), guesses


def _most_telling(fitting: Fitting, names: list[str]) -> list[str]:
    """Of many columns, those whose bands differ most between the groups, by chi-squared."""
    if len(names) <= MOST_COLUMNS:
        return names
    rows = some_rows(fitting.rows, RANKING_ROWS, fitting.spec.seed)
    frame, groups = rows.rows(), pd.factorize(rows.attribute(fitting.name).codes)[0]

    def evidence(name: str) -> float:
        bands = pd.factorize(Term.fit(frame[name]).coded(frame[name])[0])[0]
        counts = np.bincount(
            bands * (groups.max() + 1) + groups, minlength=(bands.max() + 1) * (groups.max() + 1)
        )
        counts = counts.reshape(bands.max() + 1, -1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(rows)
        return float(((counts - expected) ** 2 / expected).sum() - bands.max() * groups.max())

    return sorted(names, key=evidence, reverse=True)[:MOST_COLUMNS]


def _equalising_amounts(fitting: Fitting, scores: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    """Newton's method: find the shifts after which every group's own best threshold is the same."""
    aim, codes = fitting.aim, fitting.attribute.codes
    amounts = np.zeros(guesses.shape[1])
    members = [np.flatnonzero(codes == group) for group in aim.groups]
    share = np.array([len(rows) for rows in members]) / sum(map(len, members))
    for _ in range(ROUNDS):
        shifted = scores + guesses @ amounts
        search = BandSearch(aim, shifted)
        found = next(at_widths(search, aim, search.today(), PARITY), None)
        if found is None:
            break
        cuts = search.rising_thresholds(found[0])
        # Only the people near their threshold can cross it, so it is the guess at them that counts.
        near = [
            rows[np.argsort(np.abs(shifted[rows] - cut))[: len(rows) // 3 + 1]]
            for rows, cut in zip(members, cuts, strict=True)
        ]
        response = np.array([guesses[rows].mean(axis=0) for rows in near])
        response, wanted = response - share @ response, share @ cuts - cuts
        weighted = response.T * share
        amounts += np.linalg.solve(weighted @ response + 1e-4 * np.eye(len(amounts)), weighted @ wanted)
    return amounts
