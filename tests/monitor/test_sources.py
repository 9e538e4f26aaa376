"""From sources to batches: each person is counted once, however the rows arrive."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from fairness_core.monitor.history.database import engine_for
from fairness_core.monitor.running import run_now
from tests.monitor.kit import batch


def batches(site):
    return [(run.batch.label, run.summary["rows"], run.revision) for run in site.standing.runs]


def dated(days, rows=100, start="2026-03-02"):
    frame = batch(rows=days * rows)
    return frame.assign(day=pd.date_range(start, periods=days).strftime("%Y-%m-%d").repeat(rows))


def test_a_folder_is_read_in_order_and_copies_renames_and_strays_add_nothing(site):
    for name in ("b_2026-W03.csv", "c_20260105.csv", "a_2026-02.csv"):
        site.drop(batch(seed=site.weeks, rows=100), name)
    for stray in ("~$lock.xlsx", "_SUCCESS", ".hidden.csv", "notes.docx", "next.csv.part"):
        (site.batches / stray).write_text("not a table")
    assert not site.add().run().errors
    shutil.copy(site.batches / "a_2026-02.csv", site.batches / "a_2026-02 (copy).csv")
    (site.batches / "c_20260105.csv").rename(site.batches / "first.csv")
    (site.batches / "b_2026-W03.csv").touch()
    assert site.run().runs == []
    assert batches(site) == [("first.csv", 100, 1), ("b_2026-W03.csv", 100, 1), ("a_2026-02.csv", 100, 1)]


def test_a_glob_reaches_into_folders(site):
    site.configure(sources={"loans": {"path": "batches/**/part*.parquet"}})
    for day in ("02", "01"):
        (site.batches / f"date=2026-03-{day}").mkdir()
        batch(seed=int(day), rows=100).to_parquet(site.batches / f"date=2026-03-{day}" / "part-0.parquet")
    site.add().run(1.0)
    assert [label for label, *_ in batches(site)] == [f"date=2026-03-0{day}/part-0.parquet" for day in (1, 2)]


@pytest.mark.parametrize("before", ["blank", "absent"])
def test_late_outcomes_supersede_the_run_and_can_raise_the_alert(any_site, before):
    rows = batch(rows=4000)
    # Equal approval rates, but women who repay are the ones declined.
    rows["repaid"] = np.where(
        (rows["sex"] == "Female") & (rows["approved"] == 1) & (rows.index % 2), 0, rows["repaid"]
    )
    any_site.add({"target": "repaid", "metric": ["tpr"], "max_difference": 0.05, "decision_positive": [1]})
    any_site.drop(rows.assign(repaid=None) if before == "blank" else rows.drop(columns="repaid"), "march.csv")
    assert not any_site.run().errors and any_site.story == []
    any_site.drop(rows, "march.csv")
    any_site.run()
    runs = any_site.standing.every_run
    assert [(run.superseded, run.summary["outcomes"]) for run in runs] == [(True, 0), (False, 1)]
    assert "true positive rate" in any_site.standing.verdict.text and any_site.story == ["breach opened"]
    assert all(len(track.batches) == 1 for track in any_site.standing.tracks)


def test_one_file_is_a_new_batch_when_replaced_and_the_same_when_it_grows_or_gains_outcomes(site):
    site.configure(sources={"loans": {"path": "batches/latest.csv"}})
    site.add({"target": "repaid"})
    first, second = batch(seed=1, rows=300), batch(seed=2, rows=500)
    for rows in (first.assign(repaid=None), first[::-1], first, second[:400], second):
        site.drop(rows, "latest.csv")
        assert not site.run().errors
    assert [sizes for _, *sizes in batches(site)] == [[300, 2], [500, 2]]
    assert not any(run.batch.facts["overlaps"] for run in site.standing.runs)


def test_a_rolling_window_is_not_pooled_with_itself(site):
    site.configure(sources={"loans": {"path": "batches/latest.csv"}})
    # A gap that is well within chance for 200 people, and would not be if they were counted ten times.
    rows = batch(rows=210).assign(
        sex=["Female", "Male"] * 105, approved=([1, 1] * 2 + [0, 1] + [0, 0] * 2) * 21
    )
    site.add()
    for day in range(10):
        site.drop(rows[day : day + 200], "latest.csv")
        site.run()
    assert len(batches(site)) == 10 and site.story == []


def test_back_fill_by_week_then_by_month(site):
    site.configure(sources={"loans": {"path": "batches/all.csv"}})
    rows = dated(35).rename(columns={"day": "Decided On"})
    rows["Decided On"] = pd.to_datetime(rows["Decided On"]).dt.strftime("%d/%m/%Y")
    rows.loc[:4, "Decided On"] = None
    site.drop(rows, "all.csv")
    site.add(date_column="decided_on").run()
    assert batches(site) == [
        (f"Week of {day} Mar 2026", 695 if day == 2 else 700, 1) for day in range(2, 31, 7)
    ]
    result = site.history.result(site.standing.runs[1])
    assert "5 rows" in result["notices"][0]["text"]
    assert "Decided On" not in [row["column"] for row in result["drift"]]
    site.history.change("m", period="month")
    run_now(site.history, "m", "backfill")
    assert batches(site) == [("March 2026", 2995, 1), ("April 2026", 500, 1)]


def test_a_time_with_an_offset_falls_in_the_monitors_own_day(site):
    site.drop(batch(rows=200).assign(at=["2026-03-31T23:30:00Z", "2026-03-31T12:00:00+01:00"] * 100))
    site.add(date_column="at", period="month", time_zone="Europe/Paris").run()
    assert batches(site) == [("March 2026", 100, 1), ("April 2026", 100, 1)]


def test_a_back_fill_alerts_on_a_breach_only_if_it_is_still_going_on(site):
    site.add().run(1.0, 0.5, 1.0, 1.0)
    assert site.story == []
    site.run(0.5, 1.0)
    assert site.story == ["breach opened", "breach closed"]


def test_a_query_on_sqlite_that_keeps_only_recent_rows(site):
    site.configure(sources={"loans": {"url": "sqlite:///bank.db", "query": "SELECT * FROM loans;"}})
    site.add(date_column="day")
    assert "does not exist" in str(site.run().errors) and not (site.folder / "bank.db").exists()
    rows = dated(17)
    for kept in (rows[:1400], rows[300:]):
        with closing(sqlite3.connect(site.folder / "bank.db")) as bank:
            kept.to_sql("loans", bank, index=False, if_exists="replace")
        site.run()
    assert [sizes for _, *sizes in batches(site)] == [[700, 1], [700, 1], [300, 1]]


def test_a_query_on_postgresql_with_its_own_types(site, postgres):
    query = """SELECT sex, approved = 1 AS approved, income::numeric(9, 2) AS income, day::date AS day
               FROM loans WHERE sex LIKE '%ale' AND '12:30' <> ':x'"""
    site.configure(sources={"loans": {"url_env": "DATABASE", "query": query}})
    assert "does not exist" in str(site.add(date_column="day").run().errors)
    rows = dated(14)
    rows.to_sql("loans", engine_for(postgres, site.folder), index=False)
    assert not site.run().errors
    rates = {
        g["group"]: g["value"]
        for g in site.history.result(site.standing.runs[1])["groups"]
        if g["metric"] == "favourable_rate"
    }
    assert rates == pytest.approx(rows[700:].groupby("sex")["approved"].mean().to_dict())
