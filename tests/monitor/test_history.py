"""The history: its schema, its first format, and what it must not hold."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from fairness_core.errors import InputError
from fairness_core.monitor.config import load_config
from fairness_core.monitor.history import History, database
from fairness_core.monitor.history.tables import Base
from fairness_core.monitor.running import run_now
from fairness_core.monitor.views.reports import PARTS, RunReport, monitor_document
from fairness_core.monitor.views.standing import Standing
from fairness_core.report.writers import render
from tests.monitor.kit import Site, batch

FIXTURES = Path(__file__).parents[1] / "fixtures"


def everything_in(history):
    with history.engine.connect() as connection:
        rows = [
            list(row) for table in Base.metadata.sorted_tables for row in connection.execute(table.select())
        ]
    return json.dumps(rows, default=str)


def test_the_migrations_make_the_tables_that_the_code_uses(any_site):
    assert ScriptDirectory(str(Path(database.__file__).with_name("migrations"))).get_heads() == [
        database.REVISION
    ]
    with any_site.history.engine.begin() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": database.VERSION_TABLE})
        assert compare_metadata(context, Base.metadata) == []
        connection.execute(sa.text(f"UPDATE {database.VERSION_TABLE} SET version_num = '99'"))
    with pytest.raises(InputError, match="later version"):
        any_site.configure()


def test_it_holds_no_ones_row_and_removal_leaves_nothing(any_site):
    rows = batch(0.5, 5).assign(shap_income=lambda rows: rows["income"] / 7)
    any_site.add({"target": "repaid", "importances": ["shap_income"]}).run(rows[:1000], rows[1000:])
    kept = everything_in(any_site.history)
    assert '"drift": [{' in kept and '"group_drivers": [{' in kept and "person-" not in kept
    assert sum(f"{income}" in kept for income in rows["income"] if len(str(income)) == 7) < 20
    any_site.history.remove("m")
    assert everything_in(any_site.history) == "[]"


def test_runs_at_the_same_moment_record_each_batch_once(any_site):
    for ratio in (1.0, 0.5):
        any_site.drop(ratio)
    any_site.add()
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda _: run_now(History(load_config(any_site.file)), "m"), range(3)))
    assert sorted(len(outcome.runs) for outcome in outcomes) == [0, 0, 2]
    assert any_site.story == ["breach opened"]


def test_a_wrong_password_is_a_message_without_it(tmp_path, postgres, monkeypatch):
    monkeypatch.setenv("DATABASE", postgres.replace("pg-s3cret", "wrong-s3cret"))
    with pytest.raises(InputError, match="password authentication failed") as raised:
        Site(tmp_path, history_env="DATABASE")
    assert "s3cret" not in str(raised.value)


def test_a_file_that_is_no_database_is_a_message(tmp_path):
    (tmp_path / "history.sqlite").write_text("These are someone's notes, and must not be lost.\n" * 5)
    with pytest.raises(InputError, match="not a database"):
        Site(tmp_path)


def test_the_first_format_opens_redraws_and_carries_on(tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as connection:
        connection.executescript((FIXTURES / "history_v1.sql").read_text(encoding="utf-8"))
    history = History(load_config(shutil.copy(FIXTURES / "monitoring_v1.toml", tmp_path)))
    assert sorted(target.kind for target in history.config.targets.values()) == [
        "email",
        "jira",
        "servicenow",
        "webhook",
    ]
    standing = Standing.of(history, history.entry("m"))
    assert standing.verdict.status.text == "In breach, acknowledged"
    assert b"Being looked into" in render(monitor_document(standing), ".md")
    assert all(RunReport(history, standing, standing.runs[-1]).sections(part) for part in PARTS)
    (tmp_path / "batches").mkdir()
    batch(1.0, 3).to_csv(tmp_path / "batches" / "2026-03-16.csv", index=False)
    run_now(history, "m")
    assert history.alerts(standing.entry)[0].events[-1].title == "Recovered: sex"
