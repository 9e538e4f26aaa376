import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fairness_core import InputError, audit
from fairness_core.checks.profiles import FOLDER, shipped
from fairness_core.engine.result import AuditResult
from fairness_core.report.outline import sections
from fairness_core.report.sections.profile.evidence import Evidence
from tests.builders import HIRING, hiring_rows, measured, row_of, scored_rows

NYC = "nyc_local_law_144"


def hiring(profile, counts=HIRING, **options):
    frame = hiring_rows(counts).rename(columns={"group": "race", "decided": "hired"}).drop(columns="actual")
    frame["gender"] = np.array(["F", "M"])[frame.index % 2]
    roles = {"protected": ["race"], "decision": "hired", "positive_is": "favourable", "only": "metrics"}
    return audit(frame, profile=profile, **{**roles, **options})


def printed(result, tmp_path):
    result.save(tmp_path / "audit.md")
    return (tmp_path / "audit.md").read_text()


def test_the_local_law_144_table_matches_the_worked_example(tmp_path):
    result = hiring(NYC)
    table = result.impact_ratios.set_index("group")
    counts = {group or "(missing)": list(pair) for group, pair in HIRING.items()}
    assert {group: [row["selected"], row["n"]] for group, row in table.iterrows()} == counts
    assert table["impact_ratio"][["White", "Hispanic", "Black"]].round(4).tolist() == [1, 0.9672, 0.8432]
    assert table.index[table["left_out"]].tolist() == ["Native American"]
    assert table["impact_ratio"][["Native American", "(missing)"]].isna().all()
    text = printed(result, tmp_path)
    assert "| Native American | 41 | 18 | 43.9% | n/a |" in text and "race is unknown: 250" in text
    assert "asks for sex" in text


@pytest.mark.parametrize("profile", ["us_employment", "us_fair_lending"])
def test_significance_and_shortfall_match_the_worked_example(profile):
    row = row_of(hiring(profile).impact_ratios, group="Black", reference="White")
    assert (round(row["z"], 3), round(row["fisher_p"], 4), round(row["shortfall"], 1)) == (
        -2.623,
        0.0094,
        31.6,
    )


def test_a_small_group_is_not_the_highest_unless_it_is_kept():
    counts = {**HIRING, "Native American": (40, 41)}
    assert set(hiring(NYC, counts).impact_ratios["reference"]) == {"White"}
    assert set(hiring(NYC, counts, keep_small_groups=True).impact_ratios["reference"]) == {"Native American"}


def test_exactly_two_per_cent_is_not_under_it():
    assert not hiring(NYC, {"a": (30, 49), "b": (20, 49), "c": (1, 2)}).impact_ratios["left_out"].any()


def test_sex_and_race_are_crossed_and_unknowns_are_counted_in_each_table():
    table = hiring(NYC, protected=["race", "gender"]).impact_ratios
    unknown = table[table["group"] == "(missing)"].set_index("attribute")["n"].to_dict()
    assert (
        unknown == {"race": 250, "gender & race": 250} and (table["attribute"] == "gender & race").sum() == 15
    )


@pytest.mark.parametrize(
    ("options", "rates"),
    [
        ({"positive_is": "favourable"}, [0.2, 0.4]),
        ({"positive_is": "unfavourable"}, [0.4, 0.2]),
        ({"positive_is": "favourable", "score_direction": "lower"}, [0.4, 0.2]),
        ({"task": "regression"}, [0.2, 0.4]),
    ],
)
def test_scores_at_the_median_do_not_count_and_need_no_threshold(options, rates):
    frame = pd.DataFrame({"sex": list("FFFFFMMMMM"), "score": [10, 20, 50, 50, 90, 30, 50, 50, 70, 80]})
    result = audit(frame, protected="sex", score="score", profile=NYC, only="metrics", **options)
    assert result.impact_ratios[["basis", "rate"]].to_numpy().tolist() == [
        ["scoring", rate] for rate in rates
    ]
    if "task" not in options:
        assert result.groups.query("metric == 'favourable_rate'")["value"].tolist() == rates


def test_the_median_under_weights_is_that_of_repeated_rows():
    frame = scored_rows(101).assign(
        w=lambda rows: rows.index % 4 + 1, score=lambda rows: rows["score"] + rows.index / 1e6
    )
    result = measured(frame, score="score", weight="w", profile=NYC)
    assert result.details["checks"]["median"] == pytest.approx(np.median(frame["score"].repeat(frame["w"])))


def test_a_profile_chooses_the_metric_but_the_users_choices_win(tmp_path):
    rows = scored_rows()
    assert measured(rows, profile="us_fair_lending").primary["metrics"] == ["favourable_rate"]
    answered = measured(rows, profile="us_fair_lending", priority="harm")
    assert answered.primary["tolerances"] == {"fnr": {"rule": "difference", "limit": 0.05}}
    own = measured(rows, profile="US-fair-lending", metric="tpr", max_difference=0.1)
    assert own.primary["tolerances"] == {"tpr": {"rule": "difference", "limit": 0.1}}
    assert "in place of the profile's" in printed(own, tmp_path)
    assert (
        not measured(
            rows.assign(decided=rows["decided"] * (rows["group"] != "a")),
            profile="us_employment",
            four_fifths=False,
        )
        .checks["passed"]
        .all()
    )


def test_an_edited_profile_travels_with_the_result(tmp_path):
    path = tmp_path / "ours.toml"
    path.write_text((FOLDER / "us_employment.toml").read_text().replace("= 0.8", "= 0.9"))
    first = hiring(None, profile_file=path)
    assert (
        first.verdict == "outside"
        and not row_of(first.checks, name="Impact ratio of at least 0.9: race")["passed"]
    )
    path.unlink()
    again = hiring(first.to_dict()["spec"]["profile"])
    assert again.to_dict()["checks"] == first.to_dict()["checks"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('preset = "hiring"', 'model_command = "run"', "sets 'model_command'"),
        ('preset = "hiring"', 'positive_is = "favourable"', "sets 'positive_is'"),
        ("format = 1", "format = 2", "Upgrade"),
        ("dated = ", "undated = ", "dated"),
        ('"system"', '"sytem"', "sytem"),
        ("[ratios]", "[ratios", "TOML"),
    ],
)
def test_a_faulty_profile_is_refused(tmp_path, old, new, words):
    (tmp_path / "p.toml").write_text((FOLDER / "us_employment.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        hiring(None, profile_file=tmp_path / "p.toml")


def test_a_profiles_name_is_never_a_path():
    with pytest.raises(InputError, match="no rule profile"):
        hiring(str(FOLDER / "feat.toml"))


@pytest.mark.parametrize("name", shipped())
def test_each_profile_redraws_from_its_json_and_concludes_nothing(name):
    profile = shipped()[name]
    answer = {profile.questions[0].id: "Our answer."}
    result = measured(scored_rows(), score="score", profile=name, answer=answer)
    reopened = AuditResult.from_dict(json.loads(json.dumps(result.to_dict(), allow_nan=False)))
    text = repr(sections(reopened, "checks")[-1])
    assert (
        "Our answer." in text
        and "no legal conclusion" in text
        and "complian" not in text.replace("aicompliance", "")
    )
    assert all(repr(question.text)[1:-1] in text for question in profile.questions)
    assert (
        sum(bool(Evidence(reopened).of(question)) for question in profile.questions)
        >= len(profile.questions) / 2
    )


def test_a_mistyped_answer_is_not_lost_in_silence():
    notices = measured(scored_rows(), profile="feat", answer={"objective": "x", "auditor": "y"}).notices
    assert [notice.text[:26] for notice in notices if notice.level == "warning"] == [
        "The answers to 'objective'"
    ]


def test_a_version_1_profile_and_its_checks_still_open():
    result = hiring(None, profile_file=Path(__file__).parents[1] / "fixtures" / "profile_v1.toml")
    assert result.checks["passed"].tolist() == [True, False] and result.spec.min_ratio == 0.85
