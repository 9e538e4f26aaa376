import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from fairness_core import audit
from fairness_core.analysis.explain import values
from fairness_core.api import prepare
from fairness_core.engine.auditor import Auditor
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError
from fairness_core.report.export import exported
from fairness_core.report.outline import sections
from tests.builders import ROLES, row_of, scored_rows

ROWS = scored_rows(300).assign(times=np.arange(300) % 3 + 1)
LOG = pd.DataFrame(np.random.default_rng(5).normal(0.2, 1, (300, 3)), columns=["income", "debt", "postcode"])
LOG["postcode"] *= np.where(ROWS["group"] == "b", 4, 0.3)
LOG["income"] *= 2
RECORDS = LOG.to_dict("records")


def drivers(rows, **options):
    return audit(rows, **{**ROLES, "only": ["drivers"], **options})


def test_logged_columns_give_weighted_means_and_are_not_features():
    rows = ROWS.join(LOG.add_prefix("shap_"))
    table = drivers(rows, importances="SHAP_*", weight="times").group_drivers
    own = (ROWS["group"] == "b") & (ROWS["decided"] == 0)
    sizes, effects = (np.average(each[own], axis=0, weights=ROWS["times"][own]) for each in (LOG.abs(), LOG))
    top = row_of(table, group="b", decision="unfavourable", rank=1)
    assert (top["feature"], top["rows"]) == ("postcode", own.sum())
    assert top[["importance", "share", "effect"]].tolist() == pytest.approx(
        [sizes[2], sizes[2] / sizes.sum(), effects[2]]
    )
    assert row_of(table, group="a", decision="all", rank=1)["feature"] == "income"
    spec, inputs = prepare(rows, **ROLES, importances="shap_*")
    assert Auditor(inputs).study(spec).features == ["score", "times"]


LOGS = {
    "mapping": RECORDS,
    "fenced": [f"```json\n{json.dumps(record)}\n```" for record in RECORDS],
    "records": [[{"feature": k, "importance": v} for k, v in record.items()] for record in RECORDS],
}


@pytest.mark.parametrize(("way", "ending"), [*product(LOGS, [None, "csv", "jsonl"]), ("mapping", "parquet")])
def test_every_way_of_logging_gives_the_same(tmp_path, way, ending):
    rows = ROWS.assign(why=LOGS[way])
    if ending:
        path = tmp_path / f"log.{ending}"
        how = {"orient": "records", "lines": True} if ending == "jsonl" else {"index": False}
        getattr(rows, f"to_{ending.removesuffix('l')}")(path, **how)
    expected = drivers(ROWS.join(LOG), importances=list(LOG)).group_drivers
    pd.testing.assert_frame_equal(
        drivers(path if ending else rows, importances="why").group_drivers, expected
    )


def test_a_language_models_untidy_log():
    cells = [
        json.dumps(["Work_history" if i % 3 else "work history ", "Skills"][: 1 + i % 2]) for i in range(300)
    ]
    cells[:4] = ['{"Mrs Secret is pregnant": 900}', "Sorry, I cannot", None, '{"Skills": "high"}']
    result = drivers(ROWS.assign(why=cells), importances="why").result
    assert result.table("group_drivers").groupby("rank")["feature"].unique().map(list).tolist() == [
        ["Work_history"],
        ["Skills"],
    ]
    assert result.details["drivers"]["logged_rows"] == 297
    assert any("2 of 300 rows cannot be read" in notice.text for notice in result.notices)
    text = exported(result, ".json").decode()
    assert "Secret" not in text
    assert exported(AuditResult.from_dict(json.loads(text)), ".md") == exported(result, ".md")
    for name, cause in (("group", "cannot be read as importances"), ("no_*", "No column matches")):
        with pytest.raises(InputError, match=cause):
            drivers(ROWS, importances=name)


def test_the_finding_names_what_sets_a_group_apart():
    rows = ROWS.join(LOG).assign(team=np.resize(["x", "y"], 300))
    result = drivers(rows, importances=list(LOG), protected=["team", "group"]).result
    (section,) = sections(result, "drivers")
    assert section.blocks[1].title.endswith("by group")
    assert "but postcode for group b" in section.blocks[0].text
    assert "differ most on postcode" in section.blocks[0].text


def test_shap_values_are_computed_once_for_drivers_and_explanations(monkeypatch):
    calls, compute = [], values._explained
    monkeypatch.setattr(values, "_explained", lambda subject: calls.append(1) or compute(subject))
    options = {"task": "regression", "decision": None, "only": ["drivers", "explain"]}
    finished = drivers(ROWS.join(LOG), model=LinearRegression().fit(LOG, ROWS["score"]), **options)
    assert (finished.analyses, calls) == (["explain", "drivers"], [1])


def test_a_linear_models_drivers_are_its_centred_terms():
    slopes = np.array([1.0, -2.0, 1.5])
    model = LinearRegression().fit(LOG, LOG @ slopes)
    table = drivers(ROWS.join(LOG), model=model, task="regression", decision=None).group_drivers
    terms = ((LOG - LOG.mean()) * slopes).abs().groupby(ROWS["group"]).mean()
    assert table.pivot(index="group", columns="feature", values="importance")[
        list(LOG)
    ].to_numpy() == pytest.approx(terms.to_numpy())
