"""`fairness monitor`, with no configuration to begin with."""

import json
import shlex
from pathlib import Path

import pytest

from fairness_core.cli.main import main
from fairness_core.monitor.config import CONFIG_VARIABLE
from tests.monitor.kit import batch

ROLES = "--protected sex --decision approved --positive-is favourable"


@pytest.fixture
def monitor(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(CONFIG_VARIABLE, str(tmp_path / "settings" / "monitoring.toml"))
    (tmp_path / "in").mkdir()

    def run(line, status=0):
        assert main(["monitor", *shlex.split(line)]) == status, capsys.readouterr()
        return " ".join("".join(capsys.readouterr()).split())

    return run


def test_from_a_folder_to_an_acknowledged_alert(monitor, stand_in, tmp_path, monkeypatch):
    batch(0.5).to_csv("in/march.csv", index=False)
    assert "no column called 'gender'" in monitor(f"add loans --data in {ROLES} --protected gender", 2)
    said = monitor(f"add loans --data in {ROLES} --schedule 'weekly friday 07:30' --time-zone asia/singapore")
    assert "Fri" in said and "07:30 +08" in said and "/monitors/loans/runs" in said
    assert "already a monitor" in monitor(f"add Loans --source loans {ROLES}", 2)
    assert "[targets.chat]" in monitor("change loans --alert chat", 2)
    with Path("settings/monitoring.toml").open("a") as file:
        file.write(f'[targets.chat]\nkind = "webhook"\nurl = "{stand_in.url}/hook"\n')
    monitor("change loans --alert chat")
    monkeypatch.chdir(tmp_path / "settings")
    said = monitor("run --gate", 1)
    assert (
        "In breach" in said
        and "detect a drop to a ratio of 0.7" in said
        and stand_in.types == ["alert.opened"]
    )
    assert "nothing new" in monitor("run loans")
    assert "no alert 9" in monitor("acknowledge 9 --note x", 2)
    monitor("acknowledge 1 --note 'Ticket raised'")
    assert "Ticket raised" in monitor("alerts") and "In breach, acknowledged" in monitor("list")
    monitor("show loans --run latest --output run.json")
    assert json.loads(Path("run.json").read_text())["verdict"] == "outside"
    assert "no schedule" in monitor("schedule loans off")
    assert "took the message" in monitor("test-alert chat") and len(stand_in.posts) == 2
    assert "--yes" in monitor("remove loans", 2)
    monitor("remove loans --yes")
    assert "There are none" in monitor("list")


def test_back_fill(monitor):
    batch().assign(day=["2026-01-15", "2026-02-15", "2026-03-15", "2026-03-31"] * 500).to_csv("in/all.csv")
    monitor("source all in/all.csv")
    monitor(f"add loans --source all {ROLES}")
    assert "not a date" in monitor("backfill loans --date-column sex", 2)
    said = monitor("backfill loans --date-column day --period month --since 2026-02-10")
    assert "February 2026 500" in said and "March 2026 1,000" in said and "January" not in said


def test_an_address_or_command_stays_in_the_configuration(monitor):
    said = monitor(f"add loans --data in {ROLES} --model-command 'score --key hunter2'", 2)
    assert "[sources.loans.options]" in said and "hunter2" not in said


def test_a_monitor_of_reviews_takes_reading_options_and_refuses_an_audits(monitor):
    Path("in/items.csv").write_text("day,biased\n" + "01/02/2026,true\n01/03/2026,false\n" * 20)
    add = "add chat --data in --date-column day --period month --max-flagged"
    assert "no use for 'protected'" in monitor(f"{add} 0.1 --protected team", 2)
    assert "greater than 0" in monitor(f"{add} 0", 2)
    monitor(f"{add} 0.1 --date-order day_first")
    monitor("run")
    shown = monitor("show chat")
    assert "February 2026" in shown and "March 2026" in shown
