"""Which alerts a monitor raises, from real audits of its batches."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from fairness_core.errors import InputError
from fairness_core.monitor import history, running, service
from fairness_core.monitor.alerts import acknowledge
from fairness_core.monitor.history import now
from fairness_core.monitor.views.reports import PARTS, RunReport, monitor_document
from fairness_core.report.writers import render
from tests.monitor.kit import batch


def test_an_ongoing_breach_is_one_alert_and_its_recovery_is_reported(any_site):
    site = any_site.add()
    for ratio in (1.0, 0.55, 0.6):
        site.run(ratio)
    (alert,) = site.standing.open_alerts
    rates = batch(0.6, 3).groupby("sex")["approved"].mean()
    assert (
        f"week_3.csv: the favourable rate is {rates['Female']:.1%} for Female and {rates['Male']:.1%}"
        in alert.text
    )
    with pytest.raises(InputError, match="needs a note"):
        acknowledge(site.history, alert.id, " ")
    acknowledge(site.history, alert.id, "The feed\0 is being mended.", "ana")
    site.run(0.6)
    assert site.standing.verdict.status.text == "In breach, acknowledged"
    site.run(1.0)
    assert site.story == ["breach opened", "breach acknowledged", "breach closed"]
    assert site.standing.verdict.status.text == "No alert"


def test_another_group_widens_the_alert_and_needs_acknowledging_again(site):
    site.add().run(0.5)
    acknowledge(site.history, 1, "Seen.")
    site.run(pd.concat([batch(0.5, 7), batch(rows=200).assign(sex="Non-binary", approved=0)]))
    assert site.story == ["breach opened", "breach acknowledged", "breach widened"]
    assert site.standing.verdict.status.text == "In breach"


def test_a_batch_may_lack_the_reference_a_merged_value_or_the_positive_value(site):
    options = {
        "reference": {"sex": "Male"},
        "merge": {"sex": {"Female": ["Female", "F"]}},
        "positive": ["Approved"],
    }

    def worded(rows):
        return rows.assign(approved=rows["approved"].map({1: "Approved", 0: "Declined"}))

    site.add(options).run(worded(batch()))
    women, declined = (
        batch(seed=1, rows=80).query("sex == 'Female'"),
        batch(seed=2, rows=9).assign(approved=0),
    )
    assert not site.run(worded(women), worded(declined)).errors
    assert site.standing.tracks[0].sums[-1, :, :2].sum(axis=0).tolist() == [9, 0] and site.story == []
    renamed = batch(seed=3).assign(approved=lambda rows: rows["approved"].map({1: "Accepted", 0: "Declined"}))
    assert "not the positive value" in str(site.run(renamed).errors)


def test_a_feed_that_loses_its_groups_alerts_but_a_few_rows_of_one_group_do_not(site):
    site.add().run(1.0)
    site.run(batch(seed=7, rows=20).assign(sex="Male"))
    assert site.story == []
    site.run(batch(seed=8).assign(sex="Male"))
    assert site.story == ["check opened"] and "only group of sex is Male" in site.standing.verdict.text
    site.run(1.0)
    assert site.story == ["check opened", "check closed"]


def test_a_failed_batch_alerts_once_blocks_no_other_and_quotes_no_cell(site):
    site.add({"score": "income", "threshold": 50}).run(1.0)
    bad = site.drop(batch(seed=9).assign(income="Jo O'Neil"))
    assert "O'Neil" in str(site.run(1.0).errors.values()).replace("\\", "")
    site.run()
    (alert,) = site.standing.open_alerts
    assert "week_2.csv" in alert.text and "'income'" in alert.text and "Neil" not in alert.text
    assert len(site.standing.runs) == 2
    site.drop(batch(seed=9), bad.name)
    site.run()
    assert site.story == ["failure opened", "failure closed"]


@pytest.mark.parametrize(("fields", "quiet", "late"), [({"quiet_days": 3}, 2, 4), ({}, 8, 11)])
def test_no_new_data_alerts_when_it_is_late(site, monkeypatch, fields, quiet, late):
    for day in ("02", "09"):
        site.drop(name=f"2026-03-{day}.csv")
    site.add(**fields).run()
    for days, story in ((quiet, []), (late, ["no_data opened"]), (late + 1, ["no_data opened"])):
        monkeypatch.setattr(running, "now", lambda days=days: now() + timedelta(days))
        site.run()
        assert site.story == story
    site.run(1.0)
    assert site.story == ["no_data opened", "no_data closed"]


def test_a_weekly_schedule_that_finds_nothing_alerts_at_once(site, monkeypatch):
    site.add(schedule="weekly")
    for week, (arrives, story) in enumerate([(True, []), (True, []), (False, ["no_data opened"])], 1):
        for module in (history, running):
            monkeypatch.setattr(module, "now", lambda week=week: now() + timedelta(weeks=week))
        if arrives:
            site.drop()
        service.ask_for_what_is_due(site.history)
        service.run_what_is_asked(site.history)
        assert site.story == story


def test_the_scheduler_notices_a_pipeline_that_sends_only_empty_files_or_nothing(site, monkeypatch):
    site.add(quiet_days=2).run(1.0, batch()[:0])
    for days, story in ((1, []), (3, ["no_data opened"]), (4, ["no_data opened"])):
        for module in (history, running):
            monkeypatch.setattr(module, "now", lambda days=days: now() + timedelta(days))
        service.ask_for_what_is_due(site.history)
        service.run_what_is_asked(site.history)
        assert site.story == story
    assert len(site.history.jobs(site.standing.entry)) == 2


def test_a_check_alerts_only_when_it_surely_fails(site):
    site.add({"check": [{"kind": "disparity", "metric": "favourable_rate", "max_ratio": 1.05}]})
    site.run(
        batch(rows=200).assign(sex=["Female", "Male"] * 100, approved=[1, 1] * 50 + [0, 1] * 8 + [0, 0] * 42)
    )
    assert [check["passed"] for check in site.standing.runs[0].summary["checks"]] == [
        False
    ] and site.story == []
    site.run(batch(0.87, rows=20_000))
    site.run(batch(1.0, rows=40_000))
    assert site.story == ["check opened", "check closed"]


def test_a_decision_table_alerts(site, reference_data):
    options = {
        "protected": ["gender"],
        "target": "label_value",
        "decision": "score",
        "positive_is": "unfavourable",
    }
    site.add(
        options
        | {"rules": [str(reference_data / "dmn" / "bias_disparity_DMN.dmn")], "reference": {"gender": "male"}}
    )
    (site.batches / "sample.jsonl").write_bytes((reference_data / "german_credit_sample.jsonl").read_bytes())
    assert not site.run().errors
    assert [alert.title for alert in site.standing.open_alerts] == ["Check failed: bias_disparity_DMN.dmn"]


def _priced(is_biased, seed):
    rows = batch(seed=seed)
    error = np.random.default_rng(seed).normal(0, 3, len(rows))
    return rows.assign(price=rows["income"] + error + 8 * is_biased * (rows["sex"] == "Female"))


def _graded(is_biased, seed):
    rows = batch(seed=seed)
    grade = np.random.default_rng(seed).choice(["A", "B", "C"], len(rows))
    return rows.assign(grade=np.where(is_biased & (rows["sex"] == "Female") & (grade == "A"), "C", grade))


@pytest.mark.parametrize(
    ("make", "options", "named"),
    [
        (
            _priced,
            {"task": "regression", "target": "income", "score": "price", "decision": None},
            "mean error",
        ),
        (_priced, {"task": "regression", "score": "price", "decision": None}, "standard deviations"),
        (_graded, {"task": "multiclass", "decision": "grade"}, "of class A"),
        (lambda bad, seed: batch(1 - bad / 2, seed), {"reference": {"sex": "@rest"}}, "(everyone else)"),
        (lambda bad, seed: batch(1 - bad / 2, seed), {"engine": "duckdb"}, "favourable rate"),
    ],
    ids=["regression", "prices", "classes", "rest", "duckdb"],
)
def test_other_tasks_alert_recover_and_are_reported(site, make, options, named):
    site.add(options)
    assert not site.run(make(False, 1)).errors and site.story == []
    assert not site.run(make(True, 2)).errors
    standing = site.standing
    assert named in standing.open_alerts[0].text
    assert b"batches of this size detect a " in render(monitor_document(standing), ".md")
    report = RunReport(site.history, standing, standing.runs[-1])
    assert all(report.sections(part) for part in PARTS)
    site.run(make(False, 3), make(False, 4))
    assert site.story == ["breach opened", "breach closed"]
