"""phi_K against the phik library, and proxies that only work together."""

import numpy as np
import pandas as pd
import pytest
from phik.phik import phik_from_array, phik_from_hist2d

from fairness_core.analysis import proxies
from fairness_core.analysis.proxies.phi_k import phi_k
from fairness_core.errors import NotApplicable
from tests.analysis.explain.kit import ROWS, study_of


def strengths(frame, **options):
    return proxies.run(study_of(frame, **options)).tables["proxies"].set_index("feature")["phik"]


@pytest.mark.parametrize(
    ("shape", "lean"), [((2, 2), 3), ((3, 2), 0.5), ((10, 2), 2), ((4, 4), 30), ((7, 3), 0)]
)
def test_tables_match_phik(shape, lean):
    counts = np.random.default_rng(0).poisson(40 * (1 + lean * np.eye(*shape))).astype(float)
    assert phi_k(counts) == pytest.approx(phik_from_hist2d(counts), abs=2e-3)


def test_columns_with_blanks_match_phik_without_a_model():
    found = strengths(ROWS.drop(columns=["merit", "grade"]))
    for name, numeric in (("tenure", ["x"]), ("income", ["x"]), ("housing", [])):
        expected = phik_from_array(ROWS[name].to_numpy(), ROWS.sex.to_numpy(), num_vars=numeric)
        assert found[name] == pytest.approx(expected, abs=2e-3)
    assert found.index[0] == "tenure" and not {"sex", "repaid"} & set(found.index)


def test_taiwan_matches_phik(reference_data):
    frame = pd.read_csv(reference_data / "taiwan_credit_test.csv")
    found = strengths(frame, protected=["MARRIAGE"], score="score", decision="approved")
    for name in ("AGE", "LIMIT_BAL"):
        assert found[name] == pytest.approx(
            phik_from_array(frame[name].to_numpy(), frame.MARRIAGE.to_numpy(), num_vars=["x"]), abs=2e-3
        )


def test_ids_and_constants_are_not_proxies_and_a_copy_is():
    frame = ROWS[["sex", "repaid"]].assign(name=[f"n{i}" for i in ROWS.index], same=1, title=ROWS.sex.str[0])
    findings = proxies.run(study_of(frame))
    table = findings.tables["proxies"].set_index("feature")
    assert table["flagged"].to_dict() == {"title": True, "same": False} and np.isnan(table.phik["same"])
    assert table.phik["title"] == pytest.approx(1, abs=1e-3) and findings.details["identifiers"] == ["name"]
    with pytest.raises(NotApplicable, match="feature columns"):
        proxies.run(study_of(ROWS[["sex", "repaid"]]))


def test_two_features_that_say_nothing_alone_reveal_the_attribute_together():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(2, size=(2000, 4)), columns=["a", "b", "repaid", "other"])
    findings = proxies.run(study_of(frame.assign(sex=frame.a ^ frame.b), protected=["sex", "other"]))
    auc = findings.tables["attribute_prediction"].groupby("attribute")["auc"].mean()
    assert (
        findings.tables["proxies"]["phik"].max() < 0.1
        and auc["sex"] > 0.99
        and abs(auc["other"] - 0.5) < 0.05
    )


def test_a_customers_repeated_rows_do_not_look_like_a_proxy():
    frame = ROWS[["sex", "repaid", "noise"]].head(100).assign(customer=range(100))
    table = proxies.run(study_of(frame.loc[frame.index.repeat(20)], id="customer")).tables[
        "attribute_prediction"
    ]
    assert table["auc"].max() < 0.65


def test_weights_equal_repeated_rows():
    frame = pd.concat([ROWS[["sex", "repaid", "tenure"]]] * 5, ignore_index=True)
    frame["weight"] = np.where((frame.sex == "Male") & (frame.tenure > 10), 3, 1)
    repeated = frame.loc[frame.index.repeat(frame.weight)].drop(columns="weight")
    assert strengths(frame, weight="weight")["tenure"] == pytest.approx(
        strengths(repeated)["tenure"], abs=2e-3
    )


def test_a_banding_of_the_audited_score_is_not_offered_as_a_proxy():
    frame = ROWS.drop(columns="grade").assign(band=np.where(ROWS.merit > 8, "High", "Low"))
    found = proxies.run(study_of(frame, score="merit", threshold=7))
    assert found.details["score_bands"] == ["band"]
    assert {"housing", "band"} & set(found.tables["proxies"].feature) == {"housing"}
