import json

import pandas as pd
import pytest

from fairness_core import audit
from tests.builders import hiring_rows, measured, row_of

CASES = [
    "taiwan_rates",
    "taiwan_whole_attribute",
    "insurance_regression",
    "compas",
    "german_credit",
    "verifyml_quickstart",
]


@pytest.mark.parametrize("name", CASES)
def test_values_match_other_tools_and_publications(reference_data, name):
    cases = {
        case["name"]: case for case in json.loads((reference_data / "reference_values.json").read_text())
    }
    options = cases[name]["options"]
    result = audit(**{**options, "data": reference_data / options["data"]}, only=["metrics"]).to_dict()
    for expected in cases[name]["expect"]:
        found = row_of(pd.DataFrame(result[expected["table"]]), **expected["where"])
        assert found["value"] == pytest.approx(expected["value"], abs=expected["tolerance"]), expected[
            "where"
        ]


def test_uplift_matches_veritas(reference_data):
    cells = ("TR", "TN", "CR", "CN")
    result = audit(
        reference_data / "marketing_uplift.csv",
        task="uplift",
        target="acquired",
        acquire_scores=[f"acquire_{cell}" for cell in cells],
        reject_scores=[f"reject_{cell}" for cell in reversed(cells)],
        revenue=190,
        cost=20,
        protected=["isforeign", "isfemale"],
        reference={"isforeign": 0, "isfemale": 0},
        only=["metrics"],
    )
    overall = result.overall.set_index("metric")["value"]
    assert overall["selection_rate"] == pytest.approx(0.499)
    assert overall["lift"] == pytest.approx(0.1610450743, abs=1e-9)
    assert overall["profit"] == pytest.approx(9235.345429, abs=1e-5)
    assert overall["observed_profit"] == pytest.approx(499 * (0.1610450743 * 190 - 20), abs=1e-4)
    published = {
        ("isforeign", "rejected_harm"): 0.0000866403,
        ("isforeign", "acquire_benefit"): -0.0822794055,
        ("isfemale", "rejected_harm"): -0.0033567961,
        ("isfemale", "acquire_benefit"): -0.0310606890,
    }
    for (attribute, metric), value in published.items():
        assert row_of(result.disparities, attribute=attribute, metric=metric)["value"] == pytest.approx(
            value, abs=1e-9
        )
    assert result.primary["metrics"] == ["rejected_harm"]


def test_hiring_impact_ratios_are_to_the_highest_rate():
    result = measured(hiring_rows(), target=None, reference={"group": "@best"})
    ratios = result.disparities.query("metric == 'favourable_rate' and form == 'ratio'").set_index("group")
    assert set(ratios["reference"]) == {"White"}
    assert ratios.loc[["Hispanic", "Black"], "value"].tolist() == pytest.approx([0.9672, 0.8432], abs=5e-5)
    assert row_of(result.attributes, metric="impact_ratio")["value"] == pytest.approx(0.8432, abs=5e-5)
