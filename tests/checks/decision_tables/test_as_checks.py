"""Decision tables in an audit, and ModelOp's layout. The German credit figures are ModelOp's published ones."""

import json
from io import BytesIO

import pytest

from fairness_core import audit
from fairness_core.cli.main import main
from fairness_core.data.reading import Source
from fairness_core.engine.saved import saved_bytes
from fairness_core.engine.verify import verify
from fairness_core.errors import InputError
from fairness_core.report.export import exported
from fairness_core.ui import intake
from fairness_core.ui.downloads import spec_toml
from fairness_core.ui.settings import Settings
from fairness_core.ui.workspace import Workspace
from tests.builders import ROLES, measured, rows_from_counts, scored_rows
from tests.checks.decision_tables.kit import table, written

GERMAN = {
    "target": "label_value",
    "decision": "score",
    "positive_is": "unfavourable",
    "protected": ["gender"],
}
DISPARITIES = ["ppr", "pprev", "precision", "fdr", "for", "fpr", "fnr", "tpr", "tnr", "npv"]
RATES = ["tpr", "tnr", "for", "fdr", "fpr", "fnr", "npv", "precision", "ppr", "pprev", "prev"]
EVEN = {"tp": 30, "fp": 10, "fn": 10, "tn": 30}


def german(folder, batch="sample", **options):
    return audit(folder / f"german_credit_{batch}.jsonl", **GERMAN, only=["metrics"], **options)


def failures(finished):
    return finished.checks.query("kind == 'decision_table' and not passed")


def failing_when(folder, name, test, *more):
    return written(folder, table([name], ["passes", "reason"], [[test, "false", '"No"'], *more], "COLLECT"))


def test_the_published_monitor_output(reference_data, tmp_path):
    german(reference_data, format="modelop", output=tmp_path / "out.json")
    found = json.loads((tmp_path / "out.json").read_bytes())

    def values(names, **groups):
        return [
            {"attribute_name": "gender", "attribute_value": group, **dict(zip(names, figures, strict=True))}
            for group, figures in groups.items()
        ]

    shared = {"test_category": "bias", "protected_class": "gender"}
    gaps = values(
        [f"{name}_disparity" for name in DISPARITIES],
        female=[0.5, 0.8889, 1.36, 0.7568, 1.6098, 0.7648, 1.32, 0.8976, 1.15, 0.9159],
        male=[1] * 10,
    )
    rates = values(
        RATES,
        female=[0.68, 0.7021, 0.1951, 0.4516, 0.2979, 0.32, 0.8049, 0.5484, 0.3333, 0.4306, 0.3472],
        male=[0.7576, 0.6105, 0.1212, 0.5968, 0.3895, 0.2424, 0.8788, 0.4032, 0.6667, 0.4844, 0.2578],
    )
    bias = {"test_name": "Aequitas Bias", "test_type": "bias", "test_id": "bias_bias_gender"}
    group = {"test_name": "Aequitas Group", "test_type": "group", "test_id": "bias_group_gender"}
    assert found == {
        "gender_female_statistical_parity": 0.5,
        "gender_female_impact_parity": 0.8889,
        "gender_male_statistical_parity": 1,
        "gender_male_impact_parity": 1,
        "bias": [
            shared
            | bias
            | {"reference_group": "male", "thresholds": {"min": 0.8, "max": 1.25}, "values": gaps},
            shared | group | {"reference_group": None, "values": rates},
        ],
    }


def test_the_layout_has_null_for_what_is_undefined_and_refuses_other_tasks():
    rows = rows_from_counts(a={"tp": 50, "tn": 50}, b={"tp": 20, "fp": 20})
    for target in ("actual", None):
        found = json.loads(exported(measured(rows, target=target, format="modelop").result, ".json"))
        row = found["bias"][0]["values"][1]
        assert (row["pprev_disparity"], row["fpr_disparity"], row["npv_disparity"]) == (2, None, None)
    with pytest.raises(InputError, match="yes-or-no"):
        exported(measured(rows, task="regression", format="modelop").result, ".json")


@pytest.mark.parametrize(
    ("name", "batch", "reasons"),
    [
        ("bias_disparity_DMN", "sample", ["Female Statistical Parity Below Threshold of 0.8"]),
        ("bias_disparity_DMN_FAIL", "sample", ["Female False Positive Parity", "Female FDR Parity"]),
        # By scikit-learn: AUC 0.682, precision 0.452, recall 0.724 and F1 0.556.
        ("performance_classification_DMN", "sample", ["auc", "precision", "f1_score"]),
        ("data_drift_DMN", "sample", []),
        ("stability_DMN", "sample", []),
    ],
)
def test_modelops_own_tables(reference_data, name, batch, reasons):
    files = {"rules": reference_data / "dmn" / f"{name}.dmn"}
    finished = german(
        reference_data, batch, **files, baseline=reference_data / "german_credit_baseline.jsonl"
    )
    found = failures(finished)["reason"].tolist()
    assert [text[: len(start)] for text, start in zip(found, reasons, strict=True)] == reasons


def test_a_rule_decides_the_gate_and_its_limit_survives_rounding(tmp_path):
    rows_from_counts(**{"A": {"yes": 750, "no": 250}, "b-c": {"yes": 300, "no": 200}}).to_csv(
        tmp_path / "rows.csv"
    )
    command = [
        "audit",
        "--data",
        str(tmp_path / "rows.csv"),
        "--gate",
        "--only",
        "metrics",
        "--protected",
        "group",
    ]
    command += ["--decision", "decided", "--positive-is", "favourable", "--rules"]
    for test, status in (("< 0.8", 0), ("<= 0.8", 1)):
        assert main([*command, str(failing_when(tmp_path, "group_b_c_impact_parity", test))]) == status
    assert main([*command, str(failing_when(tmp_path, "group_z_impact_parity", "<1"))]) == 2


def test_a_row_name_runs_once_for_each_named_group(tmp_path):
    low = EVEN | {"fp": 2}
    rows = rows_from_counts(a=EVEN | {"tp": 99}, b=low, c=EVEN, d=low, **{"": low})
    found = failures(measured(rows, rules=failing_when(tmp_path, "fpr_disparity", "<= 0.8")))
    assert found["name"].tolist() == ["rules.dmn: rule 1, group b", "rules.dmn: rule 1, group d"]
    assert found["value"].tolist() == pytest.approx([(2 / 32) / (10 / 40)] * 2)


@pytest.mark.parametrize(
    "test",
    ["<= 0.8", "0.5", "not([0.8..1.25])", "not(1)", "if ? > 1 then true else false", "abs(? - 1) > 0.2"],
)
def test_an_undefined_value_never_passes_quietly(tmp_path, test):
    rows = rows_from_counts(a=EVEN, b={"tp": 20, "fn": 20})
    (row,) = failures(measured(rows, rules=failing_when(tmp_path, "fpr_disparity", test))).itertuples()
    assert (row.group, row.evaluated) == ("b", False) and "undefined" in row.reason
    said = failing_when(tmp_path, "fpr_disparity", test, ["null", "true", '"No cases"'])
    assert failures(measured(rows, rules=said)).empty


def test_a_rule_that_reads_nothing_of_the_groups_fails_once(tmp_path):
    rules = table(["recall", "fpr"], ["passes"], [["<0.9", "-", "false"], ["-", ">0.2", "false"]], "COLLECT")
    found = failures(measured(rows_from_counts(a=EVEN, b=EVEN | {"fp": 20}), rules=written(tmp_path, rules)))
    assert found["name"].str.removeprefix("rules.dmn: ").tolist() == [
        "rule 1",
        "rule 2, group a",
        "rule 2, group b",
    ]


def test_defaults_broken_policies_and_blank_outputs_fail(tmp_path):
    rows = rows_from_counts(a=EVEN, b=EVEN)
    tables = {
        "Too low": table(
            ["recall"], [("passes", None, "false"), ("reason", None, '"Too low"')], [[">0.9", "true", ""]]
        ),
        "UNIQUE": table(["recall"], ["passes"], [[">0", "true"], [">0.1", "true"]]),
        "not true or false": table(["recall"], ["passes"], [[">0", ""]]),
    }
    for reason, content in tables.items():
        (found,) = failures(measured(rows, rules=written(tmp_path, content)))["reason"]
        assert reason in found


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("aucc", {}, "nearest names are 'auc'"),
        ("recall", {"target": None}, "outcomes"),
        ("fpr_disparity", {"target": None}, "outcomes"),
        ("score_PSI", {}, "earlier rows"),
        ("group_ks_pvalue", {"baseline": scored_rows()}, "categories"),
        ("score_CSI", {"baseline": scored_rows().drop(columns="score")}, "the baseline does not have it"),
    ],
)
def test_a_name_that_cannot_be_supplied_is_an_error(tmp_path, name, options, cause):
    with pytest.raises(InputError, match=f"reads '{name}'.*{cause}"):
        measured(scored_rows(), score="score", rules=failing_when(tmp_path, name, "<0"), **options)


def test_the_decisions_do_not_stand_in_for_scores_whose_auc_an_engine_leaves_out(tmp_path):
    rows = scored_rows().assign(customer=lambda frame: frame.index // 3)
    options = {"score": "score", "id": "customer", "rules": failing_when(tmp_path, "auc", "<0.7")}
    assert failures(measured(rows, **options)).empty
    with pytest.raises(InputError, match=r"reads 'auc'.*engine pandas"):
        measured(rows, engine="duckdb", **options)


@pytest.mark.parametrize(("sample_rows", "is_sampled"), [(300, True), (1000, False)])
def test_drift_from_an_engines_sample_says_so(tmp_path, sample_rows, is_sampled):
    options = {"baseline": scored_rows(seed=1), "rules": failing_when(tmp_path, "score_PSI", ">0.25")}
    notices = measured(scored_rows(), engine="duckdb", sample_rows=sample_rows, **options).notices
    assert any("drift is that of a random sample" in notice.text for notice in notices) == is_sampled


def test_a_table_reads_the_output_of_one_that_it_requires(tmp_path):
    grade = table(["recall"], ["grade"], [["<0.9", '"Low"'], [">=0.9", '"High"']], name="Grade")
    gate = table(["grade"], ["passes", "reason"], [['"Low"', "false", '"Recall is " + lower case(grade)']])
    link = '<informationRequirement><requiredDecision href="#d1"/></informationRequirement><decisionTable'
    linked = (grade.replace("<decision ", '<decision id="d1" '), gate.replace("<decisionTable", link))
    found = failures(measured(rows_from_counts(a=EVEN, b=EVEN), rules=written(tmp_path, *linked)))
    assert found["reason"].tolist() == ["Recall is low"]


def test_a_table_that_says_nothing_of_passing_is_no_check(tmp_path):
    with pytest.raises(InputError, match="no output called passes"):
        measured(scored_rows(), rules=written(tmp_path, table(["recall"], ["ok"], [["<1", "false"]])))


def test_uploads_are_saved_verified_and_named_in_the_spec(tmp_path):
    workspace = Workspace(tmp_path / "visitor", Settings())
    scored_rows().to_csv(tmp_path / "now.csv", index=False)
    scored_rows(seed=1).assign(score=lambda rows: rows["score"] / 2).to_csv(
        tmp_path / "then.csv", index=False
    )
    rules = failing_when(tmp_path, "score_PSI", ">0.25")
    for role, path in (("data", tmp_path / "now.csv"), ("baseline", tmp_path / "then.csv"), ("rules", rules)):
        intake.take(workspace, role, path.name, BytesIO(path.read_bytes()))
    with pytest.raises(InputError, match="not valid XML"):
        intake.take(workspace, "rules", "other.dmn", BytesIO(b"a,b"))
    workspace.change(**ROLES, only=["drift"])
    result = workspace.auditor.result(workspace.spec)
    assert result.table("checks").query("not passed and kind == 'decision_table'")["reason"].tolist() == [
        "No"
    ]

    (tmp_path / "spec.toml").write_text(spec_toml(result, workspace.state.options, {}))
    assert audit(spec=tmp_path / "spec.toml").checks.equals(result.table("checks"))
    saved = tmp_path / "audit.fairness"
    saved.write_bytes(saved_bytes(result, workspace.state.options, {"baseline": workspace.file("baseline")}))
    (tmp_path / "then.csv").unlink()
    assert verify(Source.of(saved), {}).matches
    failing_when(tmp_path, "score_PSI", ">99")
    again = verify(Source.of(saved), {})
    assert again.differences and [file.role for file in again.files if file.state == "changed"] == ["rules"]
