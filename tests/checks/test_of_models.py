"""The checks that ask the model."""

import joblib
import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from fairness_core import InputError
from tests.builders import measured
from tests.checks.kit import applicants, checked, fitted

ROWS = applicants()
BIASED, BLIND = fitted(ROWS), fitted(ROWS, ("income", "debt"))


def of(model, check, rows=ROWS, **options):
    return checked(rows, check, model=model, decision=None, **options)


def decisions_as(group):
    return BIASED.predict(ROWS.assign(group=group).drop(columns="actual"))


def test_perturbation_matches_the_exact_mean_over_all_shuffles():
    share = (ROWS["group"] == "a").mean()
    moves = (share * decisions_as("a") + (1 - share) * decisions_as("b")) - BIASED.predict(ROWS)
    row = of(BIASED, "perturbation metric=selection_rate max_difference=0.05 attribute=group groups=b")
    expected = moves[ROWS["group"] == "b"].mean()
    assert (row["passed"], row["certain"], row["value"]) == (False, True, pytest.approx(expected, abs=0.01))
    assert row["low"] < expected < row["high"] < row["low"] + 0.08


@pytest.mark.parametrize("limit", ["max_difference=0.05", "max_ratio=1.1"])
def test_perturbation_passes_a_model_that_barely_uses_the_attribute(limit):
    rows = applicants(penalty=0)
    row = of(fitted(rows), f"perturbation {limit}", rows)
    assert row["passed"] and "shuffles of group" in row["reason"]
    assert not of(BIASED, f"perturbation {limit}")["passed"]


def test_the_flip_rate_is_the_share_whose_decision_changes():
    flips = (decisions_as("a") != decisions_as("b")).astype(float)
    expected = max(flips[ROWS["group"] == name].mean() for name in "ab")
    row = of(BIASED, "counterfactual")
    assert (row["passed"], row["value"]) == (False, pytest.approx(expected))
    assert of(BIASED, {"kind": "counterfactual", "max_rate": expected})["passed"]


@pytest.mark.parametrize("check", ["counterfactual max_rate=0", "perturbation max_ratio=1", "importance"])
def test_a_model_that_never_reads_the_attribute_passes(check):
    row = of(BLIND, check)
    assert row["passed"] and "Proxies are not tested" in row["reason"]


@pytest.mark.parametrize("check", ["counterfactual", "perturbation max_ratio=1.1", "importance top=1"])
def test_a_recoded_attribute_is_still_the_attribute(check):
    rows = ROWS.assign(is_b=(ROWS["group"] == "b") * 1)
    row = of(fitted(rows, ("is_b", "income")), check, rows)
    assert not row["passed"] and "is_b" in row["reason"]


@pytest.mark.parametrize("by", ["shap", "model"])
def test_the_rank_does_not_depend_on_units(by):
    # Standardised effects: income 1, debt 0.6, group 0.3, noise 0. Income's coefficient is only 0.01.
    rows = applicants(6000, penalty=0.6)
    model = fitted(rows)
    results = [of(model, f"importance by={by} top={top}", rows) for top in (2, 3)]
    assert [(row["passed"], row["value"]) for row in results] == [(True, 3), (False, 3)]
    assert not of(model, f"importance by={by} top=2 features=debt", rows)["passed"]


def test_a_forest_in_a_file_is_ranked_by_its_own_importances(tmp_path):
    model = fitted(ROWS, final=RandomForestClassifier(10, random_state=0))
    own = model[-1].feature_importances_
    joblib.dump(model, tmp_path / "model.joblib")
    assert of(tmp_path / "model.joblib", "importance by=model")["value"] == 1 + (own > own[0]).sum()


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_native_boosters_are_ranked_by_gain(tmp_path, library):
    rows = ROWS.assign(group=(ROWS["group"] == "b") * 1)
    inputs, path = rows[["noise", "income", "group"]], tmp_path / "model"
    if library == "xgboost":
        model = XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1).fit(inputs, rows["actual"])
        model.save_model(path := path.with_suffix(".json"))
    else:
        model = LGBMClassifier(n_estimators=5, max_depth=2, n_jobs=1, verbose=-1).fit(inputs, rows["actual"])
        model.booster_.save_model(path := path.with_suffix(".txt"))
    assert of(path, "importance by=model top=1", rows)["reason"].startswith(
        "Of 3 features, group is number 1"
    )


def test_a_model_with_no_importances_fails_and_says_so():
    row = of(fitted(ROWS, final=HistGradientBoostingClassifier(max_iter=3)), "importance by=model")
    assert not row["evaluated"] and "Rank by SHAP" in row["reason"]


def test_a_clean_model_does_not_vouch_for_another_ones_scores():
    rows = ROWS.assign(score=BIASED.predict_proba(ROWS)[:, 1])
    row = of(BLIND, "counterfactual", rows, score="score")
    assert (row["passed"], row["evaluated"]) == (False, False)


@pytest.mark.parametrize("check", ["perturbation max_ratio=2 features=noise", "importance features=nothing"])
def test_a_feature_that_does_not_exist_is_an_error(check):
    with pytest.raises(InputError, match=check.rpartition("=")[2]):
        of(BLIND, check)


def test_probable_groups_are_shuffled_too():
    rows = ROWS.assign(a=np.where(ROWS["group"] == "a", 0.9, 0.1), b=lambda frame: 1 - frame["a"])
    model = LogisticRegression(max_iter=500).fit(rows[["a", "debt"]], rows["actual"])
    row = of(model, "perturbation max_ratio=1.1", rows, protected=[], membership={"likely": ["a", "b"]})
    assert (row["passed"], row["evaluated"]) == (False, True)


def importances(model, rows=ROWS, **options):
    result = measured(rows, model=model, decision=None, check=["importance by=model"], **options)
    picture = result.to_dict()["details"]["checks"]["pictures"].popitem()[1]
    return {dot["label"].partition(" ")[2]: dot for dot in picture["dots"]}, picture["caption"]


def test_refits_give_the_spread_of_models_fitted_on_fresh_samples():
    def income_share(seed):
        rows = applicants(seed=seed)
        model = fitted(rows)
        effects = np.abs(model[-1].coef_[0]) * model[0].transform(ROWS).std(axis=0)
        return effects[1] / effects.sum()

    spread = np.std([income_share(seed) for seed in range(1, 31)], ddof=1)
    dots, caption = importances(BIASED, train=ROWS)
    reach = (dots["income"]["high"] - dots["income"]["low"]) / 2
    assert 0.5 < reach / stats.t.ppf(0.975, 9) / spread < 2 and "10 refits" in caption


def test_without_training_rows_a_forest_has_the_interval_of_its_trees_and_others_have_none():
    model = fitted(ROWS, final=RandomForestClassifier(10, max_depth=4, random_state=0))
    trees = [tree.feature_importances_[1] for tree in model[-1].estimators_]
    dots, caption = importances(model)
    expected = stats.ttest_1samp(trees, 0).confidence_interval()
    assert (dots["income"]["low"], dots["income"]["high"]) == pytest.approx(expected)
    assert "10 trees" in caption
    dots, caption = importances(BIASED)
    assert dots["income"]["low"] is None and "give the training rows" in caption
