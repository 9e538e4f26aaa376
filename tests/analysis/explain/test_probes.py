"""Refits, partial dependence, shuffles and swaps, against direct calculations."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, true_positive_rate
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from fairness_core.analysis import counterfactuals, dependence, leave_one_out
from fairness_core.analysis.explanations import Explanations
from fairness_core.errors import InputError, NotApplicable
from tests.analysis.explain.kit import FEATURES, ROWS, TRAIN, WORDS, Rule, applicants, pipeline, study_of

MODEL = pipeline(LogisticRegression())
BIASED = Rule(lambda f: 0.9 - 0.7 * f.debt - 0.15 * (f.sex == "Female"), "debt", "sex")


def tpr_gap(frame, decisions):
    rates = MetricFrame(
        metrics=true_positive_rate, y_true=frame.repaid, y_pred=decisions, sensitive_features=frame.sex
    )
    return rates.by_group["Female"] - rates.by_group["Male"]


def test_leaving_out_an_attribute_that_only_carries_past_bias():
    train, frame = applicants(3000, 2), applicants(3000, 3)
    for rows in (train, frame):
        rows["tenure"] = np.random.default_rng(0).normal(size=len(rows))
        rows["repaid"] = (
            rows.debt + 0.2 * rows.noise.sample(frac=1, random_state=0).to_numpy() < 0.5
        ).astype(int)
    train.loc[(train.sex == "Female") & (train.index % 3 == 0), "repaid"] = 0
    aware, blind = (
        pipeline(LogisticRegression(), words=words, train=train) for words in ([*WORDS, "sex"], WORDS)
    )
    table = leave_one_out.run(study_of(frame, model=aware, train=train, leave_out=["Age"])).tables[
        "leave_one_out"
    ]
    sex, age = table.to_dict("records")
    for when, model in (("before", aware), ("after", blind)):
        decisions = model.predict(frame[model.feature_names_in_])
        assert sex[f"gap_{when}"] == pytest.approx(tpr_gap(frame, decisions), abs=2e-3)
        assert sex[f"performance_{when}"] == pytest.approx(
            balanced_accuracy_score(frame.repaid, decisions), abs=2e-3
        )
    assert (sex["feature"], sex["advice"], age["feature"], age["advice"]) == (
        "sex",
        "exclude",
        "age",
        "examine further",
    )


def test_an_attribute_that_corrects_a_biased_feature_is_to_be_included():
    train, frame = applicants(3000, 2), applicants(3000, 3)
    for rows in (train, frame):
        rows["repaid"] = (rows.tenure + 4 * (rows.sex == "Female") + rows.pop("noise") > 10).astype(int)
        rows["noise"] = 0.0
    model = pipeline(LogisticRegression(), words=["sex"], train=train)
    (row,) = (
        leave_one_out.run(study_of(frame, model=model, train=train))
        .tables["leave_one_out"]
        .to_dict("records")
    )
    assert (row["fairness"], row["advice"]) == ("worsens", "include") and row["high"] < 0


def test_advice_follows_the_method():
    table = [[leave_one_out.advice(fair, good)[:3] for good in (-1, 0, 1, None)] for fair in (-1, 0, 1)]
    assert table == [["inc", "inc", "exa", "exa"], ["exa"] * 4, ["exa", "exc", "exc", "exa"]]


def test_refits_say_what_they_need():
    with pytest.raises(NotApplicable, match="training rows"):
        leave_one_out.run(study_of(model=MODEL))
    with pytest.raises(InputError, match="does not read 'merit'"):
        leave_one_out.run(study_of(model=MODEL, train=TRAIN, leave_out=["merit"]))


def test_a_stored_spec_refits_a_slow_model_on_as_few_rows_as_the_audit_did(monkeypatch):
    monkeypatch.setattr(leave_one_out, "ROWS", 2000)
    given = {"model": pipeline(KNeighborsClassifier()), "train": TRAIN}
    study = study_of(**given, leave_out=["age"])
    rerun = study_of(**study.spec.model_dump(mode="json", exclude={"data"}) | given)
    assert [leave_one_out.run(each).details["training_rows"] for each in (study, rerun)] == [400, 400]


def test_partial_dependence_matches_scikit_learn():
    found = dependence.run(study_of(model=MODEL, dependence=["debt", "purpose"])).details["partial"]
    debt, purpose = found["curves"]

    def expected(rows, **values):
        options = {"custom_values": values, "categorical_features": WORDS, "method": "brute"}
        return partial_dependence(MODEL, rows[FEATURES], list(values), **options)["average"][0]

    np.testing.assert_allclose(debt["everyone"], expected(ROWS, debt=debt["values"]))
    women = expected(ROWS[ROWS.sex == "Female"], purpose=np.array(purpose["values"], dtype=object))
    np.testing.assert_allclose(purpose["groups"]["sex"]["Female"], women)
    surface = found["surface"]
    both = expected(ROWS, purpose=np.array(surface["y"], dtype=object), debt=[float(x) for x in surface["x"]])
    np.testing.assert_allclose(surface["scores"], both)


def test_permutation_importance_for_performance_and_the_gap():
    frame = applicants(4000, 5)
    table = dependence.run(study_of(frame, model=MODEL)).tables["permutation_importance"]
    found = table.pivot(index="feature", columns="measure", values="importance").loc[FEATURES]
    expected = permutation_importance(
        MODEL, frame[FEATURES], frame.repaid, scoring="balanced_accuracy", random_state=0
    )
    np.testing.assert_allclose(found["performance"], expected.importances_mean, atol=0.012)
    shuffled = frame[FEATURES].assign(tenure=np.random.default_rng(0).permutation(frame.tenure))
    closed = tpr_gap(frame, MODEL.predict(shuffled)) - tpr_gap(frame, MODEL.predict(frame[FEATURES]))
    assert found["gap"].idxmax() == "tenure" and found["gap"]["tenure"] == pytest.approx(closed, abs=0.05)


@pytest.mark.parametrize("favourable", [True, False])
def test_swaps_are_counted_by_direction(favourable):
    study = study_of(model=BIASED, target=None, positive_is="favourable" if favourable else "unfavourable")
    findings = counterfactuals.run(study)
    table = findings.tables["counterfactuals"].set_index("group")
    between = ((0.9 - 0.7 * ROWS.debt >= 0.5) & (0.9 - 0.7 * ROWS.debt - 0.15 < 0.5)).groupby(ROWS.sex).mean()
    gained, lost = ("to_favourable", "to_unfavourable")[:: 1 if favourable else -1]
    assert table.loc["Female", [gained, lost, "flipped"]].tolist() == pytest.approx(
        [between.Female, 0, between.Female]
    )
    assert table.loc["Male", [gained, lost]].tolist() == pytest.approx([0, between.Male])
    assert table.loc["Male", ["mean_change", "largest_change"]].tolist() == pytest.approx([-0.15, -0.15])
    example = findings.individual["counterfactual_examples"][0]
    assert example["decision"] != example["new_decision"] and ROWS.sex[example["row"]] == example["group"]


def test_an_intersection_changes_only_the_parts_that_differ():
    model = Rule(lambda f: f.age / 100 + 0.1 * (f.sex == "Male"), "age", "sex")
    study = study_of(model=model, target=None, intersect=["sex", "age"], bins={"age": [50]})
    table = counterfactuals.run(study).tables["counterfactuals"].set_index(["group", "swapped_to"])
    assert table.loc[("Female & <50", "Male & <50"), "largest_change"] == pytest.approx(0.1)


def test_a_custom_swap_changes_names_in_text():
    frame = ROWS.assign(letter=np.where(ROWS.sex == "Female", "Anna applies", "John applies"))
    words = make_column_transformer((CountVectorizer(), "letter"), ("passthrough", ["debt"]))
    model = make_pipeline(words, LogisticRegression()).fit(frame[["letter", "debt"]], frame.repaid)
    questions = Explanations(study_of(frame, model=model))
    assert questions.counterfactuals()[0].empty

    def swap(rows):
        return rows.assign(letter=rows.letter.str.replace("Anna", "John"))

    table = questions.counterfactuals(swap)[0].set_index("group")
    flips = pd.Series(model.predict(swap(frame)) != model.predict(frame)).groupby(frame.sex).mean()
    assert flips.Female > 0 and table["flipped"].tolist() == pytest.approx(flips.tolist())
    for wrong, text in ((lambda rows: rows, "changed nothing"), (lambda rows: rows.head(), "did not return")):
        with pytest.raises(InputError, match=text):
            questions.counterfactuals(wrong)


def test_any_row_can_be_found_explained_and_edited():
    frame = ROWS.assign(customer=[f"C{n:04}" for n in ROWS.index])
    questions = Explanations(study_of(frame, model=MODEL, id="customer", explain_rows=100))
    declined = MODEL.predict(ROWS[FEATURES]) == 0
    assert questions.rows("wrongly_refused") == np.flatnonzero(declined & (ROWS.repaid == 1)).tolist()
    assert questions.rows(id=" c0417") == [417]
    edited = questions.waterfall(417, {"Tenure": "25", "housing": "Own", "income": None})
    row = ROWS.loc[[417], FEATURES].assign(tenure=25, housing="Own", income=np.nan)
    assert edited["base"] + sum(edited["values"]) == pytest.approx(MODEL.predict_proba(row)[0, 1])
    np.testing.assert_allclose(questions.shap([417]).values[0], questions.waterfall(417)["values"])
    for text, ask in {
        "no row 601": lambda: questions.waterfall(600),
        "cannot be 'long'": lambda: questions.waterfall(1, {"tenure": "long"}),
        "No audited row": lambda: questions.rows(id="nobody"),
    }.items():
        with pytest.raises(InputError, match=text):
            ask()


def test_similar_people_are_in_another_group_with_the_other_decision():
    row = int(ROWS.index[(ROWS.sex == "Female") & ROWS.debt.between(0.4, 0.55)][0])
    found = Explanations(study_of(model=BIASED, target=None)).similar(row, "sex")
    approved_men = ROWS.debt[(ROWS.sex == "Male") & (0.9 - 0.7 * ROWS.debt >= 0.5)]
    nearest = (approved_men - ROWS.debt[row]).abs().nsmallest(5)
    np.testing.assert_allclose((ROWS.debt[found.index[1:]] - ROWS.debt[row]).abs(), nearest, atol=1e-12)
    assert found["group"].tolist() == ["Female", *["Male"] * 5] and set(found["decision"][1:]) == {"favoured"}
