"""From sources to batches: each person is counted once, however the rows arrive."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from fairness_core.monitor.history.database import engine_for
from fairness_core.monitor.running import Outcome, run_now
from fairness_core.monitor.sources import large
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
    batch(rows=70).to_parquet(site.batches / "date=2026-03-01" / "declined.parquet")
    site.add().run(1.0)
    assert batches(site) == [(f"date=2026-03-0{day}", 100, 1) for day in (1, 2)]


def test_a_partition_is_one_batch_however_it_is_cut_or_rewritten(site):
    rows = dated(2, 200)
    rows = rows.assign(year=2026, month=3, day=rows["day"].str[-1])
    site.add()
    for cut in (["sex"], []):
        shutil.rmtree(site.batches)
        rows.to_parquet(
            site.batches,
            partition_cols=["year", "month", "day", *cut],
            max_rows_per_file=90,
            row_group_size=90,
        )
        assert not site.run().errors
        assert batches(site) == [(f"year=2026/month=3/day={day}", 200, 1) for day in (2, 3)]
    (site.batches / "_delta_log").mkdir()
    assert "Delta table" in str(site.run().errors)


@pytest.fixture
def everything_is_large(monkeypatch):
    return lambda: monkeypatch.setattr(large, "MOST_MEMORY", 0)


@pytest.mark.parametrize("kind", ["csv", "parquet", "partitions"])
def test_a_source_too_large_for_memory_is_cut_into_the_same_batches(site, kind, everything_is_large):
    rows = batch(rows=900)
    at = pd.Series(pd.date_range("2026-03-22", periods=900, freq="1001s", tz="UTC")).mask(rows.index < 3)
    days = at.dt.tz_convert("Asia/Kolkata").dt.tz_localize(None).dt.normalize()

    def save(rows):
        shutil.rmtree(site.batches)
        site.batches.mkdir()
        if kind == "csv":
            for name, part in (("a", rows.assign(at=at)[:400]), ("b", rows.assign(at=at)[400:])):
                part.to_csv(site.batches / f"{name}.csv", index=False, sep=";", decimal=",")
        elif kind == "parquet":
            rows.assign(at=at).to_parquet(site.batches / "all.parquet")
        else:
            rows.assign(at=days.dt.strftime("%Y-%m-%d")).to_parquet(site.batches, partition_cols=["at"])

    save(rows.drop(columns="repaid") if kind == "csv" else rows.assign(repaid=np.nan))
    site.add({"target": "repaid"}, date_column="At", time_zone="Asia/Kolkata")
    assert not site.run().errors
    everything_is_large()
    assert site.run() == Outcome()
    save(rows.assign(repaid=rows["repaid"].where(days < "2026-03-30")))
    assert not site.run().errors
    weeks = [week for _, week in rows.groupby(days.dt.to_period("W"))]
    assert [run.summary["rows"] for run in site.standing.runs] == [len(week) for week in weeks]
    assert [run.summary["outcomes"] for run in site.standing.runs] == [1, 1, 0]
    result = site.history.result(site.standing.runs[1])
    rates = {g["group"]: g["value"] for g in result["groups"] if g["metric"] == "tpr"}
    assert rates == pytest.approx(weeks[1].query("repaid == 1").groupby("sex")["approved"].mean().to_dict())
    assert "3 rows" in str(result["notices"])


def test_a_large_first_batch_is_sampled_as_the_baseline(site, everything_is_large):
    everything_is_large()
    site.add({"engine": "duckdb", "sample_rows": 1000, "target": "repaid"})
    later = batch(seed=2, rows=4000).assign(income=lambda rows: rows["income"] + 15)
    assert not site.run(batch(rows=4000), later.drop(columns="repaid")).errors
    run = site.standing.runs[1]
    assert (run.summary["rows"], run.summary["drifted"]) == (4000, ["income"])
    assert "baseline is a random sample" in str(site.history.result(run)["notices"])


def test_drift_reads_the_monitors_own_sheet_and_a_corrected_feature_supersedes_the_run(site):
    site.add({"sheet": "Loans"})
    for week, shift in ((1, 0), (2, 15), (2, 0)):
        with pd.ExcelWriter(site.batches / f"{week}.xlsx") as book:
            batch(0.1, 9, 50).assign(income=0).to_excel(book, sheet_name="Staff", index=False)
            rows = batch(seed=week, rows=300)
            rows.assign(income=rows["income"] + shift).to_excel(book, sheet_name="Loans", index=False)
        assert not site.run().errors
    assert [run.summary["drifted"] for run in site.standing.every_run] == [None, ["income"], []]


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


def test_dates_that_can_be_read_two_ways_are_not_guessed(site):
    with closing(sqlite3.connect(site.folder / "bank.db")) as bank:
        batch(rows=200).assign(day=["02/03/2026", "03/03/2026"] * 100).to_sql("loans", bank)
    source = {"url": "sqlite:///bank.db", "query": "SELECT * FROM loans"}
    site.configure(sources={"loans": source})
    assert "day first or month first" in str(site.add(date_column="day", period="month").run().errors)
    site.configure(sources={"loans": source | {"options": {"date_order": "day_first"}}})
    assert not site.run().errors and batches(site) == [("March 2026", 200, 1)]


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
