import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from fairness_core import InputError, audit
from fairness_core.analysis.mitigate.fitting import Fitting
from fairness_core.analysis.mitigate.goal import Goal
from fairness_core.analysis.mitigate.methods import METHODS
from fairness_core.analysis.mitigate.platt import platt
from fairness_core.analysis.mitigate.trainer import Trainer
from fairness_core.mitigating import fit_mitigation, load_mitigation
from fairness_core.spec.options.mitigation import METHOD_NAMES
from tests.analysis.mitigate.cases import (
    FEATURES,
    PARITY,
    ROLES,
    model,
    people,
    pipeline,
    scored,
    spread,
    study_of,
)

NEED_THE_GROUP = {"group_thresholds", "threshold_optimizer", "recalibrate", "correlation_remover"}
REFIT = {**PARITY, "score": None}


def tilted(rows):
    """Outcomes that differ by group, with the group among the inputs: what reweighing is for."""
    return rows.assign(outcome=rows["outcome"] * ((rows["group"] == "a") | (np.arange(len(rows)) % 3 > 0)))


@pytest.mark.parametrize(
    "method", [name for name in METHOD_NAMES if name not in ("single_threshold", "reweigh")]
)
def test_a_saved_method_closes_the_gap_on_new_rows(method, tmp_path):
    new = scored(8000, 7)
    fitted = fit_mitigation(
        scored(6000, 1), method=method, strength=1, model=model(), train=people(3000, 100), **PARITY
    )
    fitted.save(tmp_path / "saved.json")
    given = new.drop(columns=["outcome", *([] if method in NEED_THE_GROUP else ["group"])])
    decisions = load_mitigation(tmp_path / "saved.json").apply(given)["mitigated"]
    assert spread(new, new["score"] >= 0.5) > 0.18
    assert spread(new, decisions) < 0.065
    assert (decisions == new["outcome"]).mean() > 0.75
    assert decisions.equals(fitted.apply(given)["mitigated"])


def test_reweighing_reaches_the_pipeline_and_its_weights_follow_the_formula():
    train, rows, features = tilted(people(4000, 1)), tilted(people(4000, 2)), ["merit", "group"]
    biased = pipeline(LogisticRegression(), train, features=features)
    fitted = fit_mitigation(rows, method="reweigh", model=biased, train=train, **REFIT)
    assert spread(rows, biased.predict(rows[features])) > 0.2
    assert spread(rows, fitted.apply(rows)["mitigated"]) < 0.05

    def size(columns):
        return train.groupby(columns)["merit"].transform("size")

    expected = size("group") * size("outcome") / (len(train) * size(["group", "outcome"]))
    assert fitted.transform(train)["mitigation_weight"].to_numpy() == pytest.approx(expected)
    new = pd.DataFrame({"group": [" A", "never seen"], "outcome": [1, 1]})
    with pytest.warns(UserWarning, match="never seen"):
        weights = fitted.transform(new)["mitigation_weight"]
    assert weights.tolist() == pytest.approx(
        [expected[(train["group"] == "a") & (train["outcome"] == 1)].iloc[0], 1]
    )


def test_training_data_alone_gives_weights_by_inverse_frequency():
    train = people(900, groups=("a", "b", "b"))
    fitted = fit_mitigation(train, method="reweigh", reweigh_by="group", **ROLES | {"score": None})
    assert fitted.transform(train).groupby("group")["mitigation_weight"].sum().tolist() == pytest.approx(
        [450, 450]
    )
    with pytest.raises(InputError, match="decides nothing"):
        fitted.apply(train)


def test_correlation_removal_equals_fairlearns():
    from fairlearn.preprocessing import CorrelationRemover

    train, new = (people(600, seed, groups=("a", "b", "c")) for seed in (1, 2))
    fitted = fit_mitigation(
        new, method="correlation_remover", model=model(), train=train, strength=0.6, **REFIT
    )

    def coded(rows):
        return pd.get_dummies(rows[["merit", "tenure", "group"]], drop_first=True, dtype=float)

    theirs = CorrelationRemover(sensitive_feature_ids=["group_b", "group_c"], alpha=0.6).fit(coded(train))
    ours = fitted.transform(new)
    assert ours[["merit", "tenure"]].to_numpy() == pytest.approx(theirs.transform(coded(new)))
    assert ours["region"].equals(new["region"])


def test_the_optimizers_lotteries_equal_fairlearns():
    from fairlearn.postprocessing import ThresholdOptimizer

    rows = scored(3000).assign(score=lambda r: r["score"].round(1))
    fitted = fit_mitigation(rows, method="threshold_optimizer", **ROLES, concern="both")
    identity = LinearRegression().fit([[0], [1]], [0, 1])
    theirs = ThresholdOptimizer(
        estimator=identity, constraints="equalized_odds", objective="balanced_accuracy_score", prefit=True
    )
    inputs = rows[["score"]].to_numpy()
    theirs.fit(inputs, rows["outcome"], sensitive_features=rows["group"])
    chances = pd.Series(theirs._pmf_predict(inputs, sensitive_features=rows["group"])[:, 1])
    many = rows.loc[rows.index.repeat(40)]
    drawn = fitted.apply(many)["mitigated"].groupby(level=0).mean()
    cells = [rows["group"], rows["score"]]
    assert chances.between(0.05, 0.95).any()
    assert drawn.groupby(cells).mean().to_numpy() == pytest.approx(chances.groupby(cells).mean(), abs=0.03)


@pytest.mark.parametrize("metric", ["selection_rate", "tpr"])
def test_the_optimizers_other_settings_do_as_well_as_fairlearn_would(metric):
    from fairlearn.postprocessing import ThresholdOptimizer

    rows = scored(3000).assign(score=lambda r: r["score"].round(1))
    study = study_of(rows, **PARITY | {"metric": metric})
    fitting = Fitting(Goal.of(study, "group"), study.dataset, "group", Trainer(study), frontier=True)
    recipes = {own.setting: own.recipe for own in METHODS["threshold_optimizer"].fit(fitting)}
    ours = recipes["aimed at 2 × the tolerance"].rule.chances(rows["score"].to_numpy(), fitting.batch)
    inputs, groups = rows[["score"]].to_numpy(), {"sensitive_features": rows["group"]}
    peer = ThresholdOptimizer(
        estimator=LinearRegression().fit([[0], [1]], [0, 1]),
        constraints="demographic_parity" if metric == "selection_rate" else "true_positive_rate_parity",
        prefit=True,
        tol=0.1,
    ).fit(inputs, rows["outcome"], **groups)
    theirs = peer._pmf_predict(inputs, **groups)[:, 1]
    assert abs(ours - rows["outcome"]).mean() == pytest.approx(abs(theirs - rows["outcome"]).mean(), abs=5e-4)


@pytest.mark.parametrize("method", ["threshold_optimizer", "exponentiated_gradient"])
def test_a_randomised_method_can_be_held_to_todays_volume(method, tmp_path):
    rows, new = scored(5000, 1), scored(20_000, 2)
    options = {"model": model(), "train": people(1000, 100), "threshold": 0.7, "hold_volume": True}
    fit_mitigation(rows, method=method, **PARITY, **options).save(tmp_path / "saved.json")
    decisions = load_mitigation(tmp_path / "saved.json").apply(new)["mitigated"]
    assert decisions.mean() == pytest.approx((new["score"] >= 0.7).mean(), abs=0.015)
    assert spread(new, decisions) < 0.05 < spread(new, new["score"] >= 0.7) / 3
    assert (decisions == new["outcome"]).mean() > 0.7


def test_among_many_columns_the_guess_uses_those_that_tell():
    def wide(rows):
        noise = np.random.default_rng(0).normal(size=(len(rows), 60))
        return pd.concat([pd.DataFrame(noise).add_prefix("noise"), rows], axis=1)

    fitted, new = fit_mitigation(wide(scored(6000)), method="blind_adjustment", **PARITY), scored(8000, 7)
    assert spread(new, fitted.apply(wide(new))["mitigated"]) < 0.07
    assert fitted.recipe.scoring.shift.guesser.terms[0].column == "tenure"


def test_platts_lines_equal_scikit_learns():
    rows = scored(900, groups=("a", "b", "c"))
    codes, weight = pd.factorize(rows["group"])[0], np.arange(900) % 3 + 1.0
    for code, line in enumerate(platt(rows["merit"].to_numpy(), rows["outcome"].to_numpy(), weight, codes)):
        own = rows[codes == code]
        peer = LogisticRegression(C=1e6, tol=1e-8).fit(own[["merit"]], own["outcome"], weight[codes == code])
        assert line == pytest.approx([peer.intercept_[0], peer.coef_[0, 0]], abs=0.01)


def test_recalibration_makes_a_score_mean_the_same_in_each_group():
    new = scored(20_000, 3)
    scores = fit_mitigation(scored(8000), method="recalibrate", **ROLES).apply(new)["mitigated_score"]
    assert (new["score"] - new["outcome"]).groupby(new["group"]).mean().abs().min() > 0.05
    assert (scores - new["outcome"]).groupby(new["group"]).mean().abs().max() < 0.015


def test_the_feature_that_carries_the_gap_is_the_one_dropped():
    fitted = fit_mitigation(
        scored(3000), method="drop_features", model=model(), train=people(3000, 100), **PARITY
    )
    assert fitted.setting.startswith("without tenure;")
    assert fitted.apply(people(5)[["merit", "region"]])["mitigated"].isin([0, 1]).all()


def compared(task, estimator, outcome, **options):
    train, rows = (own.assign(outcome=outcome(own)) for own in (people(3000, 1), people(3000, 2)))
    roles = {"protected": "group", "target": "outcome", "positive_is": "favourable", "task": task}
    result = audit(rows, model=pipeline(estimator, train), train=train, only="mitigate", **roles, **options)
    return result.mitigations.set_index("method"), result


def ability(rows):
    return rows["merit"] + rows["tenure"] + 1.5 * (rows["group"] != "a")


def test_several_classes():
    table, result = compared(
        "multiclass",
        LogisticRegression(),
        lambda r: pd.cut(ability(r), [-9, -1, 1, 9], labels=["low", "mid", "high"]).astype(str),
    )
    assert list(table.index) == ["none", "reweigh", "correlation_remover", "drop_features"]
    assert abs(table.loc["correlation_remover", "gap"]) < 0.1 < abs(table.loc["none", "gap"])
    assert any("yes-or-no decisions" in notice.text for notice in result.notices)


def test_amounts():
    table, _ = compared("regression", LinearRegression(), lambda r: 6 + ability(r), metric="mean_error")
    assert list(table.index) == ["none", "correlation_remover", "drop_features"]
    assert table["verdict"][:2].tolist() == ["outside", "within"]


def test_a_standard_learner_is_labelled_and_has_its_own_baseline(tmp_path):
    options = {"train": people(1500, 100), "mitigations": ["correlation_remover"], **PARITY}
    table = audit(scored(3000), only="mitigate", **options).mitigations.set_index("method")
    assert table["learner"].fillna("").to_dict() == {
        "none": "",
        "standard_learner": "standard_learner",
        "correlation_remover": "standard_learner",
    }
    assert abs(table.loc["correlation_remover", "gap"]) < 0.07 < abs(table.loc["standard_learner", "gap"])
    fitted, new = (
        fit_mitigation(scored(1000), method="correlation_remover", strength=1, **options),
        people(200, 4),
    )
    fitted.save(tmp_path / "saved.json")
    assert (
        load_mitigation(tmp_path / "saved.json")
        .apply(new[["group", *FEATURES]])["mitigated"]
        .equals(fitted.apply(new)["mitigated"])
    )


@pytest.mark.parametrize(
    ("method", "options", "reason"),
    [
        ("reweigh", {}, "training rows"),
        ("threshold_optimizer", {"metric": "ppv"}, "can equalise"),
        ("group_thresholds", {"metric": "auc"}, "follow from a threshold"),
        (
            "group_thresholds",
            {"score": None, "decision": "outcome", "target": None, "performance": None},
            "needs scores",
        ),
        ("magic", {}, "no method called"),
    ],
)
def test_a_method_that_does_not_apply_says_why(method, options, reason):
    with pytest.raises(InputError, match=reason):
        fit_mitigation(scored(500), method=method, **PARITY | options)
