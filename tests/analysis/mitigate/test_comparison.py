import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from fairness_core import audit
from fairness_core.analysis.mitigate.goal import Goal
from fairness_core.analysis.mitigate.methods import METHODS
from fairness_core.analysis.mitigate.methods.blind import MULTIPLES
from fairness_core.blocks import Document
from fairness_core.engine.result import AuditResult
from fairness_core.mitigating import fit_mitigation
from fairness_core.report.outline import sections
from fairness_core.report.writers import render
from tests.analysis.mitigate.cases import PARITY, ROLES, model, people, pipeline, scored, spread, study_of


def compare(rows, *methods, **options):
    return audit(rows, only="mitigate", mitigations=methods, **PARITY | options)


def finding(result):
    return sections(result.result, "mitigate")[0].blocks[0].text


def test_every_figure_is_from_the_half_that_was_not_seen():
    rows = scored(4000)
    choosing, judging = (half.rows() for half in Goal.of(study_of(rows, **PARITY), "group").halves())
    assert len(judging) == 2000 and not set(choosing.index) & set(judging.index)
    after = fit_mitigation(choosing, method="group_thresholds", **PARITY).apply(judging)["mitigated"]
    result = compare(rows, "group_thresholds")
    row = result.mitigations.set_index("method").loc["group_thresholds"]
    assert row["performance"] == pytest.approx((after == judging["outcome"]).mean())
    assert abs(row["gap"]) == pytest.approx(spread(judging, after))
    assert row["performance_low"] < row["performance"] < row["performance_high"]
    groups = result.mitigation_groups.query("method == 'group_thresholds'").set_index("group")
    before = judging["score"] >= 0.5
    for column, expected in {"gain": (after == 1) & ~before, "lose": (after == 0) & before}.items():
        assert groups[column].to_dict() == expected.groupby(judging["group"]).sum().to_dict()
    assert groups["after"].to_dict() == pytest.approx(after.groupby(judging["group"]).mean().to_dict())
    assert (result.mitigation_candidates["method"] == "group_thresholds").sum() > 1


def test_the_record_lists_every_candidate_and_each_method_has_a_frontier():
    methods = ["blind_adjustment", "threshold_optimizer", "exponentiated_gradient"]
    result = compare(scored(4000), *methods, model=model(), train=people(1000, 100))
    tried = result.mitigation_candidates
    assert (tried.groupby("method")["gap"].nunique()[methods] >= 3).all()
    text = render(Document("", "", sections(result.result, "mitigate")), ".md").decode()
    record = text.partition("Record of the search")[2].lower()
    assert all(f"| {multiple:.0%} |" in record for multiple in MULTIPLES)
    others = tried[~tried["setting"].str.contains("shift; best")]
    assert all(own in record for own in others.drop_duplicates(["method", "performance", "gap"])["setting"])
    assert f"candidates tried: {len(tried) - 1}." in record


@pytest.mark.parametrize("positive_is", ["favourable", "unfavourable"])
@pytest.mark.parametrize("assumption", [{"default_rate": 0.5}, {"declined_default_rate": 0.6}])
def test_reject_inference_deals_out_the_outcomes_that_the_audit_assumes(assumption, positive_is):
    rows = scored(8000)
    declined = (rows["score"] < 0.5) == (positive_is == "favourable")
    rows["outcome"] = rows["outcome"].mask(declined | (rows.index % 20 == 0))
    options = PARITY | assumption | {"positive_is": positive_is, "metric": "tpr"}
    dealt = rows.assign(outcome=Goal.of(study_of(rows, **options), "group").rows.target)
    bad = dealt["outcome"] == (positive_is == "unfavourable")
    among = declined | ("default_rate" in assumption)
    assert bad[among].groupby(rows["group"]).mean().tolist() == pytest.approx(
        [*assumption.values()] * 2, abs=0.002
    )
    assert dealt[declined][["score", "outcome"]].corr().iloc[0, 1] > 0.2
    result = compare(rows, "group_thresholds", **options)
    today, after = result.mitigations["gap"].abs()
    assert after < 0.07 < today
    assert "default rate assumed" in finding(result)


def test_a_customers_rows_stay_on_one_side():
    rows = scored(600).assign(customer=np.arange(600) // 3)
    choosing, judging = (
        set(half.rows()["customer"])
        for half in Goal.of(study_of(rows, **PARITY, id="customer"), "group").halves()
    )
    assert len(choosing) == len(judging) == 100 and not choosing & judging


def test_training_on_the_audited_rows_does_not_flatter_a_refit():
    rows = people(1500)
    memoriser = pipeline(DecisionTreeClassifier(random_state=0), rows)
    result = compare(rows, "reweigh", model=memoriser, train=rows, score=None)
    today, refit = result.mitigations["performance"]
    assert today == 1 and refit < 0.85


def test_one_failure_loses_no_other_method(monkeypatch):
    monkeypatch.setitem(
        METHODS, "single_threshold", replace(METHODS["single_threshold"], function=lambda _: 1 / 0)
    )
    result = compare(scored(1000), "single_threshold", "group_thresholds")
    assert result.mitigations["method"].tolist() == ["none", "group_thresholds"]
    assert any(notice.level == "warning" and "ZeroDivisionError" in notice.text for notice in result.notices)


def test_cancelling_stops_the_search():
    class Cancelled(BaseException):
        pass

    def progress(_, text):
        if "guess" in text:
            raise Cancelled

    with pytest.raises(Cancelled):
        compare(scored(1000), "blind_adjustment", progress=progress)


@pytest.mark.parametrize(
    ("preset", "opening"),
    [
        ("credit", "Nothing is"),
        ("hiring", "Nothing is"),
        ("generic", "Nothing is"),
        ("marketing", "Recommended for group: group"),
    ],
)
def test_using_or_inferring_the_attribute_is_not_recommended_where_it_may_be_unlawful(preset, opening):
    result = compare(scored(6000), "group_thresholds", "blind_adjustment", preset=preset, max_loss=0.2)
    table = result.mitigations.set_index("method")
    assert table["verdict"].tolist() == ["outside", "within", "within"]
    assert table["needs_attribute"].tolist() == [False, True, False]
    assert table["infers_attribute"].tolist() == [False, False, True]
    assert finding(result).startswith(opening)


def test_the_recommendation_respects_the_acceptable_loss():
    options = {"model": model(), "train": people(3000, 100), "preset": "credit"}
    assert finding(compare(scored(6000), "drop_features", max_loss=0.2, **options)).startswith(
        "Recommended for group: dropping"
    )
    assert "gives up more than" in finding(compare(scored(6000), "drop_features", max_loss=0, **options))


def test_it_says_when_none_meets_the_tolerance_or_none_is_needed():
    assert finding(compare(scored(3000), "single_threshold", hold_volume=True)).startswith(
        "None of the options meets"
    )
    assert "already within" in finding(compare(scored(3000), "single_threshold", max_difference=0.5))


def test_a_refit_and_a_top_fraction_keep_todays_volume():
    rows, refit = scored(4000), {"model": model(), "train": people(3000, 100)}
    for table in (
        compare(rows, "drop_features", threshold=0.2, **refit).mitigations,
        compare(rows, "group_thresholds", top_fraction=0.1).mitigations,
    ):
        assert table["favoured"][1] == pytest.approx(table["favoured"][0], abs=0.03)
        assert abs(table["gap"][1]) < abs(table["gap"][0]) / 2


def test_an_option_that_misses_by_chance_in_another_group_is_named():
    result = compare(scored(3000, 6, groups=tuple("aaabbc")), "group_thresholds", preset="marketing")
    today, option = result.mitigations.to_dict("records")
    assert (today["group"], option["group"], option["verdict"], option["certain"]) == (
        "b",
        "c",
        "outside",
        False,
    )
    after = result.mitigation_groups.query("method == 'group_thresholds'").set_index("group")["after"]
    assert "Worth testing on more rows: group thresholds" in finding(result)
    assert f"{after['b']:.1%} for group b and {after['a']:.1%} for group a" in finding(result)
    in_credit = compare(scored(3000, 6, groups=tuple("aaabbc")), "group_thresholds", preset="credit")
    assert "Worth testing" not in finding(in_credit), "It uses the attribute."


def test_an_option_that_pushes_another_attribute_outside_is_not_recommended():
    rows = scored(8000)
    # Team x is the stronger part of group b, and is selected about as often as team y today.
    rows["team"] = np.where((rows["group"] == "b") & (rows["merit"] > -0.8), "x", "y")
    result = compare(
        rows,
        "group_thresholds",
        protected=["group", "team"],
        mitigate_by="group",
        max_difference=0.12,
        preset="marketing",
    )
    assert result.mitigations["pushes_outside"].tolist() == ["", "team"]
    assert "pushes team outside" in finding(result)
    already = replace(
        result.result, tables=result.result.tables | {"verdicts": result.verdicts.assign(verdict="outside")}
    )
    assert "widens the gap by team" in sections(already, "mitigate")[0].blocks[0].text


def test_a_model_that_reads_the_attribute_is_said_to_need_it():
    train = people(1500, 1)
    reads_it = pipeline(LogisticRegression(), train, features=["merit", "tenure", "group"])
    table = compare(
        people(1500), "single_threshold", "drop_features", model=reads_it, train=train, score=None
    ).mitigations
    assert table["needs_attribute"].tolist() == [True, True, False]


@pytest.mark.parametrize(("threshold", "levels_down"), [(0.1, True), (0.8, False)])
def test_levelling_down_is_flagged(threshold, levels_down):
    table = compare(scored(4000), "group_thresholds", threshold=threshold).mitigations
    assert table["levels_down"].tolist() == [False, levels_down]


def test_with_no_outcomes_it_changes_as_few_decisions_as_it_can():
    rows = scored(6000).drop(columns="outcome")
    result = audit(rows, only="mitigate", mitigations="group_thresholds", **ROLES | {"target": None})
    row = result.mitigations.iloc[1]
    assert row["verdict"] == "within"
    assert row["performance"] == pytest.approx(1 - row["changed"] / 3000)
    assert row["changed"] < 0.1 * 3000


def test_probable_groups_get_only_the_methods_that_need_no_certain_group():
    rows = scored(3000)
    rows = rows.assign(pa=np.where(rows["group"] == "a", 0.9, 0.1), pb=lambda r: 1 - r["pa"]).drop(
        columns="group"
    )
    table = compare(
        rows, "group_thresholds", "blind_adjustment", protected=None, membership={"group": "pa,pb"}
    ).mitigations
    assert table["method"].tolist() == ["none", "blind_adjustment"]
    assert abs(table["gap"][1]) < 0.06 < abs(table["gap"][0])


@pytest.mark.parametrize(
    "options",
    [
        {"concern": "both"},
        {"form": "ratio", "priority": "harm"},
        {"payoff": ["tp=9", "fp=-20", "fn=0", "tn=0"]},
    ],
)
def test_a_saved_result_draws_the_same_pages(options):
    rows = scored(1500, groups=("a", "b", "c"))
    rows.loc[:20, "group"] = None
    result = audit(
        rows, only=["tradeoff", "mitigate"], **ROLES | {"protected": ["group", "region"]}, **options
    ).result
    reopened = AuditResult.from_dict(json.loads(json.dumps(result.to_dict(), allow_nan=False)))
    first, second = (
        render(Document("", "", sections(own, "tradeoff") + sections(own, "mitigate")), ".md")
        for own in (result, reopened)
    )
    assert first == second
    assert b"Record of the search by region" in first
