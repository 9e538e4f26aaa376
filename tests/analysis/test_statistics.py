from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportions_ztest

from fairness_core.analysis.statistics.significance import fisher_p
from tests.analysis.analysed import analysed, findings
from tests.builders import hiring_rows, row_of, rows_from_counts, scored_rows


def statistics_of(frame, **options):
    return analysed("statistics", frame, **options).statistics


def test_hiring_example():
    result = analysed("statistics", hiring_rows(), target=None, preset="hiring", reference={"group": "@best"})
    black = row_of(result.statistics, group="Black")
    assert black["reference"] == "White"
    assert black["z"] == approx(-2.623, abs=5e-4)
    assert black["fisher_p"] == approx(0.0094, abs=5e-5)
    assert black["shortfall"] == approx(31.6, abs=0.05)
    assert black["odds_ratio"] == approx(
        stats.contingency.odds_ratio([[170, 220], [412, 385]], kind="sample").statistic
    )
    # White was picked as the best of seven groups, so all 21 pairs count.
    assert black["holm_p"] == approx(21 * black["fisher_p"])
    for group, ratio in {"Hispanic": 0.9672, "Black": 0.8432}.items():
        row = row_of(result.disparities, group=group, metric="favourable_rate", form="ratio")
        assert row["value"] == approx(ratio, abs=5e-5)


def test_holm_matches_statsmodels_and_leaves_blanks_out():
    table = statistics_of(hiring_rows(), target=None).set_index("group")
    named = table.drop("(missing)")
    assert named["holm_p"].to_numpy() == approx(multipletests(named["fisher_p"], method="holm")[1])
    assert np.isnan(table.loc["(missing)", "holm_p"])


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1))
def test_fisher_matches_scipy(n, m, p, q):
    x, y = round(n * p), round(m * q)
    expected = stats.fisher_exact([[x, n - x], [y, m - y]]).pvalue
    assert fisher_p(x / n, n, y / m, m) == approx(expected, rel=1e-6, abs=1e-200)


def test_fisher_on_a_million_rows():
    expected = stats.fisher_exact([[200_000, 300_000], [201_000, 299_000]]).pvalue
    assert fisher_p(0.4, 500_000, 0.402, 500_000) == approx(expected, rel=1e-6)


def test_primary_metric_is_tested_and_shortfall_follows_the_favourable_side():
    frame = rows_from_counts(
        a={"tp": 90, "fn": 30, "fp": 20, "tn": 180}, b={"tp": 50, "fn": 20, "fp": 30, "tn": 70}
    )
    table = statistics_of(frame, positive_is="unfavourable", priority="harm")
    row = row_of(table, metric="fpr")
    assert (row["z"], row["p"]) == approx(proportions_ztest([30, 20], [100, 200]))
    assert row["shortfall"] == approx(20)
    assert row_of(table, metric="favourable_rate")["shortfall"] == approx(170 * 210 / 320 - 90)


def test_large_weights_and_repeated_customers_add_no_evidence():
    frame = scored_rows(300).assign(customer=range(300), weight=1000.0)
    plain = statistics_of(frame)
    assert statistics_of(frame, weight="weight")["fisher_p"].to_numpy() == approx(plain["fisher_p"])
    repeated = statistics_of(pd.concat([frame] * 6), id="customer")
    assert repeated["z"].to_numpy() == approx(plain["z"])


def test_amounts_agree_with_welch():
    random = np.random.default_rng(1)
    a, b = random.normal(100, 10, 900), random.normal(98, 20, 600)
    frame = pd.DataFrame({"group": ["a"] * 900 + ["b"] * 600, "price": np.concatenate([a, b])})
    row = statistics_of(frame, task="regression", target=None, decision=None, score="price").iloc[0]
    assert row["z"] == approx(stats.ttest_ind(b, a, equal_var=False).statistic, rel=0.03)
    pooled = np.sqrt((899 * a.var(ddof=1) + 599 * b.var(ddof=1)) / 1498)
    assert row["cohens_d"] == approx((b.mean() - a.mean()) / pooled)
    assert row["shortfall"] == approx(600 * (a.mean() - b.mean()))


def test_each_class_is_statistics_of():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"group": ["a"] * 300 + ["b"] * 200, "decided": random.choice(list("xyz"), 500)})
    table = statistics_of(frame, task="multiclass", target=None, positive_is=None)
    for label in "xyz":
        expected = stats.fisher_exact(pd.crosstab(frame["group"], frame["decided"] == label)).pvalue
        assert row_of(table, **{"class": label})["fisher_p"] == approx(expected)


def consistency(frame, **options):
    return analysed("statistics", frame, target=None, **options).details["statistics"]["consistency"]


def test_consistency_matches_scikit_learn():
    random = np.random.default_rng(3)
    points = random.normal(size=(400, 3)) * [1, 50, 1000]
    decided = (points[:, 0] + random.normal(size=400) > 0) * 1
    frame = pd.DataFrame(points, columns=list("xyz")).assign(
        group=random.choice(["a", "b"], 400), decided=decided
    )
    neighbours = NearestNeighbors(n_neighbors=5).fit(scale(points)).kneighbors()[1]
    expected = 1 - np.abs(decided - decided[neighbours].mean(axis=1)).mean()
    assert consistency(frame.assign(row_id=range(400)))["value"] == approx(expected)


def test_tied_neighbours_give_the_mean_over_every_tie_break():
    x, decided = np.array([0, 0, 0, 1, 1, 1, 1, 2, 2, 2]), np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 1])
    gaps = []
    for i in range(10):
        sets = [list(s) for s in combinations(set(range(10)) - {i}, 5)]
        nearest = min(np.abs(x[s] - x[i]).sum() for s in sets)
        gaps.append(
            np.mean(
                [abs(decided[i] - decided[s].mean()) for s in sets if np.abs(x[s] - x[i]).sum() == nearest]
            )
        )
    frame = pd.DataFrame({"group": list("ab") * 5, "x": x / 10, "decided": decided})
    assert consistency(frame)["value"] == approx(1 - np.mean(gaps))


def test_consistency_needs_no_numeric_feature():
    frame = pd.DataFrame({"group": list("ab") * 6, "office": ["North"] * 6 + ["South"] * 6})
    # In the South, five of the 30 pairs of a row and its neighbour differ each way.
    found = consistency(frame.assign(decided=[1] * 6 + [0] * 5 + [1]))
    assert found["value"] == approx(1 - 10 / 60)


def test_sampled_consistency_ignores_row_order_and_states_its_sample():
    frame = scored_rows(900).rename(columns={"score": "x"})
    found = consistency(frame, consistency_rows=100)
    assert (found["rows"], found["of"]) == (100, 900)
    assert consistency(frame.sample(frac=1, random_state=0), consistency_rows=100) == found


def test_a_customer_is_not_their_own_neighbour():
    random = np.random.default_rng(4)
    frame = pd.DataFrame(
        {"x": random.random(200), "decided": random.integers(0, 2, 200), "group": list("ab") * 100}
    )
    assert consistency(pd.concat([frame.assign(customer=range(200))] * 6), id="customer")["value"] < 0.6


def test_bands_of_the_score_are_not_features():
    frame = scored_rows(300).assign(x=np.random.default_rng(0).random(300))
    frame["band"] = np.where(frame["score"] >= 0.5, "High", "Low")
    assert consistency(frame.drop(columns="actual"), score="score")["features"] == ["x"]


def test_unequal_base_rates_force_a_choice():
    # Both groups have a TPR of 0.8 and an FPR of 0.2, so the scenario is what b has now.
    frame = rows_from_counts(
        a={"tp": 400, "fn": 100, "fp": 100, "tn": 400}, b={"tp": 80, "fn": 20, "fp": 80, "tn": 320}
    )
    result = analysed("statistics", frame)
    (conflict,) = result.details["statistics"]["base_rates"]
    assert conflict["ppv_at_equal_errors"] == approx(80 / 160)
    assert conflict["fpr_at_equal_ppv"] == approx(20 / 400)
    assert "20.0% for group b and 50.0% for group a" in findings(result, "statistics")["base_rates"]


@pytest.mark.parametrize("b", [{"tp": 40, "fn": 10, "fp": 10, "tn": 40}, {"tp": 1, "tn": 2}])
def test_base_rates_that_could_be_equal_raise_no_conflict(b):
    frame = rows_from_counts(a={"tp": 400, "fn": 100, "fp": 100, "tn": 400}, b=b)
    assert list(findings(analysed("statistics", frame), "statistics")) == ["statistics"]
