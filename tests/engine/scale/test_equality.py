import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairness_core import audit
from fairness_core.engine.scale.roles import Roles
from fairness_core.engine.scale.summing import Bands, keyed, summed
from fairness_core.spec.audit_spec import AuditSpec
from tests.engine.scale.comparing import (
    GROUPINGS,
    OF_SCORES,
    ROLES,
    SYSTEMS,
    assert_same,
    messy_rows,
    refusal,
)

ROWS = messy_rows()


@pytest.mark.parametrize("system", SYSTEMS)
def test_banded_sums_agree_with_the_rows(system, banded):
    weight = "weight" if list(SYSTEMS).index(system) % 2 else None
    assert_same(ROWS, "duckdb", **SYSTEMS[system], weight=weight)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 1000),
    system=st.sampled_from(list(SYSTEMS)),
    grouping=st.sampled_from(GROUPINGS),
    weight=st.sampled_from([None, "weight"]),
    ordered=st.booleans(),
)
def test_any_coding_agrees_in_any_order(seed, system, grouping, weight, ordered, banded):
    rows = messy_rows(500, seed)
    rows = rows.sort_values("score") if ordered else rows
    assert_same(rows, "duckdb", **SYSTEMS[system], **grouping, weight=weight)


@pytest.mark.parametrize("system", ["scores", "a lower end", "amounts"])
def test_a_small_table_needs_no_bands(system):
    options = ROLES | SYSTEMS[system] | {"weight": "weight"}
    found = assert_same(ROWS, "duckdb", **options)
    assert "band_errors" not in found.tables
    pd.testing.assert_frame_equal(found.tables["calibration"], audit(ROWS, **options).calibration)


def test_the_threshold_curve_is_exact_at_its_own_thresholds(banded):
    curve = audit(ROWS, engine="duckdb", **ROLES, score="score").threshold_curve
    curve, scores = curve[curve["metric"] == "selection_rate"], ROWS["score"].dropna()
    assert len(curve) > 20
    assert curve["value"].tolist() == pytest.approx([(scores >= cut).mean() for cut in curve["threshold"]])


def test_intervals_of_banded_metrics_cover_the_error_and_say_so(banded):
    found, exact = (audit(ROWS, engine=name, **ROLES, score="score") for name in ("duckdb", "pandas"))
    own, true = (result.groups.query("metric == 'auc'") for result in (found, exact))
    error = found.band_errors.query("metric == 'auc'")["error"].to_numpy()
    assert (error > 0).all()
    assert ((own["high"] - own["low"]) > (true["high"] - true["low"]) + error).all()
    assert any("in narrow bands" in notice.text and "AUC by 0.0" in notice.text for notice in found.notices)


def test_scores_crowded_near_zero_get_bands_of_their_own(monkeypatch):
    monkeypatch.setattr("fairness_core.engine.scale.sums.HEAD_ROWS", 100)
    rows = ROWS.assign(score=ROWS["score"] ** 4 / 1e5)
    found = assert_same(rows, "duckdb", score="score", top_fraction=0.1)
    assert found.tables["band_errors"].query("metric == 'auc'")["error"].max() < 0.005


def test_class_probabilities_decide_alike_and_name_what_is_not_measured():
    options = ROLES | SYSTEMS["classes"] | {"decision": None, "class_scores": {c: f"p_{c}" for c in "xyz"}}
    found, expected = (audit(ROWS, engine=name, **options) for name in ("duckdb", "pandas"))
    shared = expected.groups[expected.groups["metric"].isin(found.groups["metric"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(found.groups, shared)
    assert found.rows == expected.rows
    assert any("AUC, log loss, Brier score and calibration error are not" in n.text for n in found.notices)
    assert "do not add up to 1" in refusal(ROWS.assign(p_x=0.9), "duckdb", **options)


def test_reject_inference_and_tests_of_gaps_agree(banded):
    rows = ROWS.assign(actual=ROWS["actual"].where(ROWS["decided"] == 1))
    assert_same(rows, "duckdb", decision="decided", declined_default_rate=0.6, only=["statistics"])


@pytest.mark.parametrize(
    "options",
    [
        {"score": "points", "threshold": 600},
        {"score": "points"},
        {"decision": "reversed"},
        {"score": "points", "decision": "decided", "target": None},
        {"decision": "decided", "target": "status"},
        {"decision": "decided", "protected": ["age"]},
        {"decision": "decided", "reference": {"group": "Nobody"}},
        {"decision": "missing"},
        {"score": "blank"},
    ],
    ids=str,
)
def test_mistakes_are_refused_in_the_same_words(options, banded, monkeypatch):
    monkeypatch.setattr("fairness_core.engine.scale.sums.BANDS", 1000)
    monkeypatch.setattr("fairness_core.engine.scale.sums.ROUNDS", 1)
    rows = ROWS.assign(reversed=1 - ROWS["decided"], blank=np.nan)
    assert refusal(rows, "duckdb", **options) == refusal(rows, "pandas", **options)


@pytest.mark.parametrize(
    ("system", "grouping", "weight"),
    [
        ("decisions", 1, None),
        ("a lowest fraction", 0, "weight"),
        ("segment thresholds", 2, None),
        ("referrals", 1, "weight"),
        ("classes", 0, "weight"),
    ],
)
def test_customers_with_several_rows_widen_the_intervals_alike(system, grouping, weight, banded, tmp_path):
    # Rows that are alike belong to one customer, so that this matters.
    rows = ROWS.sort_values(["actual", "score"]).assign(customer=np.arange(len(ROWS)) // 12)
    rows.assign(customer=rows["customer"].astype(str).mask(rows.index % 7 == 0, "NA")).to_csv(
        path := tmp_path / "a.csv"
    )
    options = ROLES | SYSTEMS[system] | GROUPINGS[grouping] | {"weight": weight}
    found, expected = (audit(path, engine=name, id="customer", **options) for name in ("duckdb", "pandas"))
    for table in ("overall", "groups", "disparities"):
        own, theirs = getattr(found, table), getattr(expected, table)
        pd.testing.assert_frame_equal(own, theirs[~theirs["metric"].isin(OF_SCORES)].reset_index(drop=True))
    assert (found.groups["cases"].sum()) < 0.95 * audit(path, **options).groups.query(
        "metric not in @OF_SCORES"
    )["cases"].sum()
    assert ("score" in options) == any("are not measured" in notice.text for notice in found.notices)


def test_the_summing_expression_runs_on_pandas_too():
    rows = ROWS[["region", "score", "weight"]].dropna()
    roles = Roles.of(AuditSpec.of(protected=["region"], score="score", weight="weight"))
    frame = keyed(nw.from_native(rows).lazy(), roles, {name: nw.col(name) for name in rows})
    sums = summed(frame, Bands([(0, 1)], 10, [0.55]), False)[0].collect().to_native()
    above = sums[sums["least"] >= 0.55].groupby("key0")["weight1"].sum()
    assert above.tolist() == pytest.approx(
        rows[rows["score"] >= 0.55].groupby("region")["weight"].sum().tolist()
    )


def test_a_frame_of_any_column_types_agrees():
    rows = ROWS.astype({"group": "category", "decided": "boolean", "region": "Int8", "score": "float32"})
    rows = rows.assign(mixed=np.resize(np.array([1, 2.0, "b", None]), len(rows)), nested=[[1]] * len(rows))
    assert_same(rows, "duckdb", score="score", decision="decided", protected=["group", "region", "mixed"])


def test_an_empty_frame_is_refused():
    assert "No rows are left" in refusal(ROWS.iloc[:0], "duckdb", score="score")
