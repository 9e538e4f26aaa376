"""The product finds what is planted in each sample, and nothing where nothing is."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from fairness_core import audit
from fairness_core.cli.main import main
from fairness_core.samples import SAMPLES, lending, sample_options

# The attribute and group that each description says is treated differently.
PLANTED = {
    "lending": (lending.BIASED_ATTRIBUTE, lending.HARMED_GROUP),
    "hiring": ("sex & ethnicity", "Female & Black"),
    "risk_grades": ("ethnicity", "Hispanic"),
    "insurance": ("ethnicity", "Black"),
    "pricing": ("age", "62+"),
    "campaign": ("nationality", "Foreign"),
    "fraud": ("birthplace", "Abroad"),
    "underwriting": ("ethnicity", "Black"),
    "declined": ("ethnicity", "Black"),
    "training_data": ("age", "62+"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    assert main(["sample", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def lending_result():
    return audit(**sample_options("lending"), only=["explain", "proxies"]).to_dict()


def primary_rows(result):
    rows = pd.DataFrame(result["disparities"])
    tolerances = result["primary"]["tolerances"]
    forms = {name: "ratio" if band["rule"] == "ratio" else "difference" for name, band in tolerances.items()}
    is_primary = rows["form"] == rows["metric"].map(forms)
    return rows[is_primary & (rows["group"] != "(missing)")]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_command_finds_the_planted_group_and_no_other(name, folder):
    output = folder / f"{name}.json"
    assert main(["audit", "--spec", str(folder / f"{name}.toml"), "--output", str(output)]) == 0
    result = json.loads(output.read_text())
    assert (result["verdict"], result["certain"]) == ("outside", True)
    assert result["rows"]["used"] == result["rows"]["read"] == len(pd.read_csv(folder / f"{name}.csv"))
    found = primary_rows(result).query("verdict == 'outside' and certain == True")
    assert set(zip(found["attribute"], found["group"], strict=True)) == {PLANTED[name]}
    scanned = [row["subgroup"] for row in result.get("subgroups", [])]
    assert all(attribute in text for text in scanned for attribute in PLANTED[name][0].split(" & "))


def test_the_manual_lists_every_sample_with_its_size(folder):
    manual = (Path(__file__).parents[2] / "docs" / "samples.md").read_text()
    listed = dict(re.findall(r"^\| `(\w+)` \| (\d+,\d+)", manual, re.MULTILINE))
    assert listed == {name: f"{len(pd.read_csv(folder / f'{name}.csv')):,}" for name in SAMPLES}


def test_the_lending_gap_equals_a_count_of_the_rows(lending_result):
    rows = pd.read_csv(sample_options("lending")["data"])
    approved = rows[rows["repaid"] == 1].groupby(lending.BIASED_ATTRIBUTE)["approved"].mean()
    gap = approved[lending.HARMED_GROUP] - approved[lending.FAVOURED_GROUP]
    found = primary_rows(lending_result).set_index("attribute")
    assert found.loc[lending.BIASED_ATTRIBUTE, "value"] == pytest.approx(gap)
    assert gap < -0.1
    assert set(found.drop(lending.BIASED_ATTRIBUTE)["verdict"]) == {"within"}


def test_the_planted_feature_is_the_first_root_cause(lending_result):
    causes = pd.DataFrame(lending_result["root_causes"])
    by_feature = causes[causes["attribute"] == lending.BIASED_ATTRIBUTE].set_index("feature")["contribution"]
    assert by_feature.abs().idxmax() == lending.BIASED_FEATURE
    assert by_feature[lending.BIASED_FEATURE] < 0
    assert lending.UNUSED_COLUMN not in by_feature


def test_the_planted_proxy_is_the_only_one_flagged(lending_result):
    flagged = [(row["attribute"], row["feature"]) for row in lending_result["proxies"] if row["flagged"]]
    assert flagged == [(lending.PROXY_ATTRIBUTE, lending.PROXY_FEATURE)]


def test_the_remedies_close_the_planted_gap():
    options = sample_options("lending") | {"protected": [lending.BIASED_ATTRIBUTE], "bins": {}}
    rows = audit(**options, only=["mitigate"]).to_dict()["mitigations"]
    gaps = {row["method"]: abs(row["gap"]) for row in rows if row["gap"] is not None}
    for method in ("group_thresholds", "correlation_remover", "drop_features"):
        assert gaps[method] < 0.05, method
