from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairness_core.analysis.mitigate import band_search
from fairness_core.mitigating import fit_mitigation
from tests.analysis.mitigate.cases import PARITY, ROLES, coarse, counts, counts_of, scored, spread, value

pytestmark = pytest.mark.filterwarnings("ignore:.*no rule of their own")


def decisions(rows, method, **options):
    return fit_mitigation(rows, method=method, **options).apply(rows)["mitigated"]


def best_of_all(cells, performance, metrics, form, limit, pairs):
    """`cells` holds each group's counts, broadcast against each other over the settings."""
    total = sum(cells)
    share = value("selection_rate", total)
    inside = np.ones(share.shape, dtype=bool)
    for metric in metrics:
        for i, j in pairs:
            a, b = value(metric, cells[i]), value(metric, cells[j])
            inside &= (
                np.abs(a - b) <= limit + 1e-12
                if form == "max_difference"
                else np.minimum(a, b) >= limit * np.maximum(a, b) - 1e-12
            )
    merit = np.where(inside, value(performance, total), -np.inf)
    best = np.unravel_index(np.nanargmax(merit), merit.shape)
    return merit[best], share[best]


CASES = (
    st.integers(0, 10_000),
    st.sampled_from(["ab", "abc"]),
    st.sampled_from(["accuracy", "balanced_accuracy", "f1"]),
    st.sampled_from([["selection_rate"], ["tpr"], ["ppv"], ["tpr", "fpr"], ["for", "fdr"]]),
    st.sampled_from([("max_difference", 0.06), ("max_difference", 0.15), ("min_ratio", 0.7)]),
    st.booleans(),
)


@settings(max_examples=60)
@given(*CASES, st.sampled_from(["group_thresholds", "single_threshold"]))
def test_threshold_search_equals_brute_force(seed, groups, performance, metrics, tolerance, named, method):
    rows = coarse(seed, 300 * len(groups), groups, levels=20, weighted=seed % 2)
    parts = [rows[rows["group"] == name] for name in groups]
    if method == "single_threshold":
        cuts = np.append(np.unique(rows["score"]), np.inf)[:, None]
        cells = [counts_of(part, part["score"].to_numpy() >= cuts) for part in parts]
    else:
        cells = [
            counts(part).reshape(4, *[-1 if i == g else 1 for i in range(len(groups))])
            for g, part in enumerate(parts)
        ]
    pairs = [pair for pair in combinations(range(len(groups)), 2) if not named or 0 in pair]
    best, share = best_of_all(cells, performance, metrics, *tolerance, pairs)
    # Deciding nearly everyone alike is ruled out on purpose.
    if not np.isfinite(best) or not 0.1 < share < 0.9:
        return
    options = {
        "metric": metrics,
        "performance": performance,
        tolerance[0]: tolerance[1],
        "margin": 0,
        "weight": "weight",
    }
    found = decisions(
        rows, method, **ROLES, **options, threshold=2, reference={"group": "a"} if named else {}
    )
    assert value(performance, counts_of(rows, found)) == pytest.approx(best)


@pytest.mark.parametrize("metrics", [["selection_rate"], ["tpr"], ["ppv"], ["tpr", "fpr"]])
@pytest.mark.parametrize("seed", range(3))
def test_starting_from_a_coarse_answer_loses_nothing(seed, metrics, monkeypatch):
    monkeypatch.setattr(band_search, "COARSE", 8)
    rows = coarse(seed, 800, levels=10**5, weighted=seed % 2)
    a, b = (counts(rows[rows["group"] == name]) for name in "ab")
    best, _ = best_of_all([a[:, :, None], b[:, None]], "accuracy", metrics, "max_difference", 0.04, [(0, 1)])
    options = PARITY | {"metric": metrics, "max_difference": 0.04, "margin": 0, "weight": "weight"}
    found = decisions(rows, "group_thresholds", **options, threshold=10**4)
    assert value("accuracy", counts_of(rows, found)) == pytest.approx(best)


@pytest.mark.parametrize(("count", "doubted"), [(1000, True), (3000, False)])
def test_it_says_when_the_rows_are_too_few_to_promise_the_tolerance(count, doubted):
    rows = scored(count)
    rates = (rows["score"] >= 0.5).groupby(rows["group"]).agg(["mean", "size"])
    error = 1.96 * np.sqrt((rates["mean"] * (1 - rates["mean"]) / rates["size"]).sum())
    notes = " ".join(fit_mitigation(rows, method="group_thresholds", **PARITY).notes)
    assert (error > 0.05) == ("too few to promise" in notes) == doubted
    assert (f"by {error / 0.05:.1f} times the tolerance" in notes) == doubted


def test_the_margin_makes_the_tolerance_hold_on_new_rows():
    new, held = scored(60_000, 99), {0: 0, 2.5: 0}
    rows = [scored(8000, seed) for seed in range(10)]
    for margin in held:
        for own in rows:
            # Outcomes that favour one group make the tolerance bind.
            own = own.assign(outcome=own["score"] > np.random.default_rng(0).random(len(own)))
            fitted = fit_mitigation(own, method="group_thresholds", **PARITY, margin=margin)
            held[margin] += spread(new, fitted.apply(new)["mitigated"]) <= 0.05
    assert held[2.5] == 10
    assert held[0] < 9


def test_a_tiny_group_gets_the_shared_threshold_and_moves_no_other():
    rows = scored(3000)
    tiny = scored(6, 5).assign(group="c", score=0.001)
    alone, beside = (
        fit_mitigation(r, method="group_thresholds", **PARITY) for r in (rows, pd.concat([rows, tiny]))
    )
    assert beside.rules["group"].tolist() == ["a", "b", "(any other group)"]
    assert beside.rules["threshold"][:2].tolist() == pytest.approx(
        alone.rules["threshold"][:2].tolist(), abs=0.002
    )
    assert "'c'" in beside.notes[0]


def test_twelve_groups_and_two_metrics_at_once():
    rows = scored(24_000, groups=tuple("abcdefghijkl"))
    found = decisions(rows, "group_thresholds", **ROLES, concern="both", max_difference=0.08)
    assert spread(rows, rows["score"] >= 0.5, "tpr") > 0.15
    assert max(spread(rows, found, "tpr"), spread(rows, found, "fpr")) <= 0.08
    assert (found == rows["outcome"]).mean() > 0.8


def test_an_intersection_is_mitigated_in_preference_to_its_parts():
    rows = scored(6000)
    options = PARITY | {"protected": ["group", "region"], "intersect": ["group", "region"]}
    found = decisions(rows, "group_thresholds", **options)
    assert np.ptp(found.groupby([rows["group"], rows["region"]]).mean()) <= 0.05


@pytest.mark.parametrize("method", ["group_thresholds", "blind_adjustment"])
def test_holding_the_volume(method):
    rows = scored(5000)
    today = (rows["score"] >= 0.7).mean()
    free, held = (
        decisions(rows, method, **PARITY, threshold=0.7, hold_volume=hold) for hold in (False, True)
    )
    assert abs(free.mean() - today) > 0.05
    assert held.mean() == pytest.approx(today, abs=0.0051)
    assert spread(rows, held) <= 0.05


@pytest.mark.parametrize(
    "method",
    ["single_threshold", "group_thresholds", "blind_adjustment", "threshold_optimizer", "recalibrate"],
)
def test_low_scores_give_the_same_decisions(method):
    rows = scored(1500).assign(score=lambda r: 800 * r["score"])
    usual = decisions(rows, method, **PARITY, threshold=400)
    lower = decisions(
        rows.assign(score=-rows["score"]), method, **PARITY, threshold=-400, score_direction="lower"
    )
    assert (usual == lower).all()


def test_row_order_and_group_names_change_nothing():
    rows = scored(2000, groups=("a", "b", "c"))
    other = rows.sample(frac=1, random_state=1).replace({"group": {"a": "z", "c": "a"}})
    assert (
        decisions(other, "group_thresholds", **PARITY)
        .sort_index()
        .equals(decisions(rows, "group_thresholds", **PARITY))
    )
