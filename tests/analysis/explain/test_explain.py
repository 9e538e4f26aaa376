"""The explain analysis: its JSON, its root causes, its sample and its warnings."""

import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression

from fairness_core import audit
from fairness_core.analysis import explain
from fairness_core.analysis.bands import banded
from fairness_core.analysis.explain.background import background
from fairness_core.analysis.explain.causes import mean_difference
from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.sampling import sampled
from fairness_core.api import prepare
from fairness_core.engine.auditor import Auditor
from fairness_core.errors import InputError
from fairness_core.samples import lending, sample_options
from tests.analysis.explain.kit import (
    FEATURES,
    NUMBERS,
    ROLES,
    ROWS,
    TRAIN,
    Rule,
    applicants,
    pipeline,
    study_of,
)

MODEL = pipeline(LogisticRegression())
SCORES = MODEL.predict_proba(ROWS[FEATURES])[:, 1]


def found(frame=ROWS, model=MODEL, **options):
    return explain.run(study_of(frame, model=model, **options))


def totals(findings, table="root_causes"):
    return findings.tables[table].groupby("group")["contribution"].sum()


def test_the_planted_cause_ranks_first_and_the_planted_proxy_alone_is_flagged():
    result = audit(**sample_options("lending"), only=["explain", "proxies"])
    first = result.root_causes.query("group == @lending.HARMED_GROUP").iloc[0]
    assert first["feature"] == lending.BIASED_FEATURE and first["high"] < 0
    flagged = result.proxies.query("flagged")[["attribute", "feature"]].to_numpy().tolist()
    assert flagged == [[lending.PROXY_ATTRIBUTE, lending.PROXY_FEATURE]]


def test_json_values_add_up_and_rows_are_positions_in_the_file():
    frame = ROWS.assign(weight=np.where(ROWS.index % 7, 1, np.nan)).set_axis(ROWS.index[::-1])
    options = {**ROLES, "model": MODEL, "weight": "weight", "only": ["explain"], "explain_rows": 150}
    document = audit(frame, **options, row_details=True).to_dict()
    shap, rows = document["shap"], np.array(document["shap"]["rows"])
    assert set(shap) == {"base", "features", "rows", "values"} and shap["features"] == FEATURES
    assert len(rows) == 150 and (rows % 7).all()
    np.testing.assert_allclose(shap["base"] + np.sum(shap["values"], axis=1), SCORES[rows], atol=1e-9)
    women, values = (ROWS.sex == "Female").to_numpy()[rows], np.array(shap["values"])
    causes = {row["feature"]: row["contribution"] for row in document["root_causes"]}
    np.testing.assert_allclose(
        [causes[name] for name in FEATURES], values[women].mean(0) - values[~women].mean(0)
    )


def test_without_row_details_no_rows_value_is_written():
    frame = ROWS.assign(customer=[f"C{n}X" for n in ROWS.index])
    frame.loc[0, ["income", "purpose"]] = 987654.0, "Yacht"
    result = audit(frame, **ROLES, model=MODEL, id="customer", train=TRAIN, explain_row=1, skip=["mitigate"])
    private = {f"{value:.10f}" for value in np.ravel(result.shap["values"]) if value}
    written = []
    text = json.dumps(
        json.loads(json.dumps(result.to_dict()), parse_float=lambda x: written.append(float(x)))
    )
    assert result.shap_row["id"] == "C0X" and "C0X" not in text and '"shap' not in text
    assert "987" not in json.dumps(
        result.details["explain"]["features"]["income"]["distribution"]["sex"]["bands"]
    )
    assert "Yacht" not in json.dumps(result.details) and 987654.0 not in written
    # Means of a category's equal values may coincide with a row's, but those of a number may not.
    own = {f"{row[FEATURES.index('noise')]:.10f}" for row in result.shap["values"]} & private
    assert not own & {f"{value:.10f}" for value in written}


def test_a_linear_score_gives_weight_times_distance_from_the_mean():
    frame = applicants(3000, blanks=False)
    model = LinearRegression().fit(frame[NUMBERS], frame.merit)
    shap = found(frame, model, task="regression", target="merit").individual["shap"]
    expected = model.coef_ * (frame[NUMBERS] - frame[NUMBERS].mean())
    np.testing.assert_allclose(shap["values"], expected.iloc[shap["rows"]], atol=1e-9)


def test_unused_features_get_exactly_zero():
    dropping = pipeline(LogisticRegression(), words=["housing"]).fit(TRAIN[FEATURES], TRAIN.repaid)
    ignoring = Rule(lambda f: np.tanh(f.debt * f.late / 2), "debt", "late", "purpose")
    for model in (dropping, ignoring):
        findings = found(model=model, target=None)
        shap = findings.individual["shap"]
        assert not shap["values"][:, shap["features"].index("purpose")].any()
        assert findings.tables["root_causes"].set_index("feature").at["purpose", "contribution"] == 0


def test_each_primary_metric_gets_the_split_among_its_own_rows():
    table = found(concern="both").tables["population_causes"].groupby("population")["contribution"].sum()
    means = pd.Series(SCORES).groupby([ROWS.repaid, ROWS.sex]).mean().unstack()
    assert table["actual_positives"] == pytest.approx(means.Female[1] - means.Male[1])
    assert table["actual_negatives"] == pytest.approx(means.Female[0] - means.Male[0])


def test_rest_references_and_probable_groups():
    frame = ROWS.assign(f=np.where(ROWS.sex == "Female", 0.9, 0.2), m=lambda f: 1 - f.f)
    rest = totals(found(frame, protected=["purpose"], reference={"purpose": "@rest"}))
    is_car = ROWS.purpose == "Car"
    assert rest["Car"] == pytest.approx(SCORES[is_car].mean() - SCORES[~is_car].mean())
    probable = totals(found(frame, protected=[], membership={"p": ["f", "m"]}))
    assert probable["f"] == pytest.approx(
        np.average(SCORES, weights=frame.f) - np.average(SCORES, weights=frame.m)
    )


@settings(max_examples=3)
@given(st.integers(0, 1000))
def test_weights_equal_repeated_rows_in_any_order_under_any_names(seed):
    random = np.random.default_rng(seed)
    frame = ROWS.head(30).assign(weight=random.integers(1, 4, 30))
    repeated = frame.loc[frame.index.repeat(frame.weight)].sample(frac=1, random_state=seed)
    weighted = found(frame, weight="weight", reference={"sex": "Male"}, target=None)
    renamed = repeated.assign(sex=repeated.sex.map({"Female": "z", "Male": "a"}))
    plain = found(renamed, reference={"sex": "a"}, target=None)
    for table, column in (("root_causes", "contribution"), ("importance", "importance")):
        first, second = (f.tables[table].set_index("feature")[column][FEATURES] for f in (weighted, plain))
        np.testing.assert_allclose(first, second, atol=1e-9)


def test_intervals_match_welch_and_count_a_customer_once():
    values, own = np.random.default_rng(0).normal(size=(400, 1)), np.arange(400) < 200
    (gap,), (reach,) = mean_difference(values, own * 1.0, ~own * 1.0, None, 0.95)
    low, high = stats.ttest_ind(values[own, 0], values[~own, 0], equal_var=False).confidence_interval()
    assert (gap - reach, gap + reach) == pytest.approx((low, high), abs=1e-3)
    tripled = [part.repeat(3, axis=0) for part in (values, own * 1.0, ~own * 1.0, np.arange(400))]
    assert mean_difference(*tripled, 0.95)[1] == pytest.approx(reach)


def test_a_tiny_group_is_sampled_without_bending_the_others():
    count, random = 200_000, np.random.default_rng(0)
    tribe = np.where(np.arange(count) % 2000 == 0, "tiny", "large")
    score = np.where(tribe == "tiny", 0, 0.5 + random.random(count) / 2)
    frame = pd.DataFrame({"tribe": tribe, "sex": random.choice(["F", "M"], count), "score": score})
    sample = sampled(study_of(frame, protected=["sex", "tribe"], score="score", target=None).dataset, 500, 0)
    assert 39 <= (sample.rows().tribe == "tiny").sum() <= 41 and len(sample) < 560
    assert np.average(sample.score, weights=sample.weight) == pytest.approx(score.mean(), abs=0.003)


def test_the_background_has_the_files_means():
    frame = applicants(4000)
    rows, _ = background(Subject.of(study_of(frame, model=MODEL)), 100)
    # A random hundred would be out by 0.1 on average.
    assert ((rows[NUMBERS].mean() - frame[NUMBERS].mean()) / frame[NUMBERS].std()).abs().mean() < 0.03


def test_the_background_can_be_the_favoured_or_the_training_rows():
    favoured = found(explain_against="favoured").details["base"]
    assert favoured == pytest.approx(SCORES[SCORES >= 0.5].mean(), abs=0.01)
    train = TRAIN[TRAIN.late > 0].head(80)
    details = found(explain_against="training", train=train).details
    assert details["base"] == pytest.approx(MODEL.predict_proba(train[FEATURES])[:, 1].mean())
    with pytest.raises(InputError, match="no training rows"):
        found(explain_against="training")


def test_it_says_when_the_file_is_not_the_models():
    assert not found(ROWS.assign(score=SCORES.round(2)), score="score", threshold=0.495).notices
    assert not found(ROWS.assign(risk=1 - SCORES), score="risk", score_direction="lower").notices
    (other,) = found(ROWS.assign(score=SCORES**1.2), score="score").notices
    assert "not this model's" in other.text
    overridden = ROWS.assign(approved=((SCORES >= 0.5) ^ (ROWS.index < 60)).astype(int))
    (notice,) = found(overridden, decision="approved").notices
    assert "differs from the file's in 10.0%" in notice.text


def test_a_chosen_class_is_explained():
    model = pipeline(LogisticRegression(), "grade")
    options = {"model": model, "task": "multiclass", "target": "grade"}
    findings = found(**options, explain_class="b")
    shap = findings.individual["shap"]
    expected = model.predict_proba(ROWS[FEATURES])[:, list(model.classes_).index("B")]
    np.testing.assert_allclose(shap["base"] + shap["values"].sum(axis=1), expected[shap["rows"]], atol=1e-9)
    assert set(findings.tables["root_causes"]["class"]) == {"B"}
    with pytest.raises(InputError, match="no class 'D'"):
        found(**options, explain_class="D")


def test_either_uplift_model_is_recognised_and_explained():
    arm = np.where(TRAIN.index % 2, "T", "C")
    responses = {"acquire": TRAIN.repaid == 1, "reject": TRAIN.late > (arm == "C")}
    frame, models, columns = ROWS.copy(), {}, {}
    for name, responded in responses.items():
        train = TRAIN.assign(outcome=np.char.add(arm, np.where(responded, "R", "N")))
        models[name] = pipeline(LogisticRegression(), "outcome", train=train)
        columns[f"{name}_scores"] = [f"{name}_{label}" for label in models[name].classes_]
        frame[columns[f"{name}_scores"]] = models[name].predict_proba(ROWS[FEATURES])
    expected = {
        "acquire": (frame.acquire_TR - frame.acquire_TN) / 0.4 + (frame.acquire_CN - frame.acquire_CR) / 0.6,
        "reject": frame.reject_TR / 0.4 - frame.reject_CR / 0.6,
    }
    for name, model in models.items():
        findings = found(frame, model, task="uplift", target=None, treated_share=0.4, **columns)
        shap = findings.individual["shap"]
        np.testing.assert_allclose(
            shap["base"] + shap["values"].sum(axis=1), expected[name][shap["rows"]], atol=1e-9
        )
        assert not findings.notices


def test_bands_are_round_and_never_tiny():
    bands = banded(pd.Series([0] * 50 + [1] * 30 + [2] * 4 + [9, None]))
    assert bands.names == ["0", "1", "2+", "(blank)"] and np.bincount(bands.codes).tolist() == [50, 30, 5, 1]
    assert banded(pd.Series(["a"] * 9 + ["Rare name"])).names == ["a", "(other)"]


def test_a_model_that_refuses_made_up_rows_skips_the_explanation_and_keeps_the_audit():
    def picky(frame):
        if not (frame.debt + frame.rest).between(0.999, 1.001).all():
            raise ValueError("the shares must add up")
        return frame.debt

    result = audit(
        ROWS.assign(rest=1 - ROWS.debt), **{**ROLES, "target": None}, model=Rule(picky, "debt", "rest")
    )
    assert result.root_causes.empty and any(
        "made from others' values" in notice.text for notice in result.notices
    )


def test_a_bare_number_with_no_threshold_is_still_explained():
    model = LinearRegression().fit(TRAIN[["debt", "tenure"]], TRAIN.merit)
    frame = ROWS.assign(approved=(ROWS.merit > 8).astype(int))
    row = found(frame, model, decision="approved").individual["shap_row"]
    assert row["model_decision"] is None
    assert row["score"] == pytest.approx(model.predict(ROWS[["debt", "tenure"]])[row["row"]])


def test_work_does_not_grow_with_the_file_and_is_not_redone_for_a_redraw():
    scored = []

    def formula(frame):
        scored[-1] += len(frame)
        return np.tanh(frame.debt * frame.noise.abs())

    for count in (20_000, 200_000):
        scored.append(0)
        frame = applicants(count)
        spec, inputs = prepare(frame, **{**ROLES, "target": None}, model=Rule(formula, "debt", "noise"))
        auditor = Auditor(inputs)
        auditor.result(spec, [])
        scored[-1] = 0
        auditor.result(spec, ["explain"])
    scored.append(0)
    auditor.result(
        spec.changed(explain_features=3, proxy_threshold=0.5, reason_wording={"debt": "Debt"}), ["explain"]
    )
    assert scored[1] < 1.05 * scored[0] and scored[2] == 0


def test_a_model_behind_a_command_is_explained():
    code = (
        "import csv, sys\n"
        "rows = [float(row['debt']) * (row['sex'] == 'Male') for row in csv.DictReader(open(sys.argv[1]))]\n"
        "open(sys.argv[2], 'w').write('probability_0,probability_1\\n' + ''.join(f'{1 - p},{p}\\n' for p in rows))"
    )
    command = shlex.join([sys.executable, "-c", code, "{input}", "{output}"])
    shap = found(model=None, model_command=command, features=["debt", "sex"], target=None).individual["shap"]
    expected = (ROWS.debt * (ROWS.sex == "Male"))[shap["rows"]]
    np.testing.assert_allclose(shap["base"] + shap["values"].sum(axis=1), expected, atol=1e-9)
