"""Real schedulers, started and killed."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
import sqlalchemy as sa

from fairness_core.monitor.config import TOKEN_VARIABLE
from fairness_core.monitor.history.tables import Job
from fairness_core.monitor.running import MOST_ATTEMPTS
from fairness_core.monitor.service import run_what_is_asked
from tests.monitor.kit import batch, eventually

TOKEN = "a-token-of-some-length"
# Stops whichever process audits the batch of 1,999 rows, for as long as the file `hold` is there.
HOLDING_CHECK = """
import os, pathlib, time

def check_held(evidence):
    folder = pathlib.Path({folder!r})
    if len(evidence.rows) == 1999:
        with (folder / "held").open("a") as file:
            file.write(f"{{os.getpid()}}\\n")
        while (folder / "hold").exists():
            time.sleep(0.05)
    return True
"""


@pytest.fixture
def start():
    with ExitStack() as cleanup:

        def started(site, *words, **variables):
            log = cleanup.enter_context((site.folder / "log").open("a"))
            command = [
                sys.executable,
                "-m",
                "fairness_core",
                "monitor",
                "serve",
                "--config",
                site.file,
                *words,
            ]
            process = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
            cleanup.callback(process.wait)
            cleanup.callback(process.kill)
            return process

        yield started


def test_two_schedulers_of_which_one_is_killed_mid_run_lose_nothing_and_repeat_nothing(
    any_site, stand_in, start
):
    site, stand_in.down = any_site, True
    (site.folder / "check.py").write_text(HOLDING_CHECK.format(folder=str(site.folder)))
    (site.folder / "hold").touch()
    site.configure(targets={"hook": {"kind": "webhook", "url": f"{stand_in.url}/hook"}})
    for rows in (1.0, batch(1.0, 20, rows=1999), 0.5):
        site.drop(rows)
    site.add(
        {"check_file": [str(site.folder / "check.py")]},
        schedule="*/2 * * * * *",
        targets=["hook"],
        quiet_days=1,
    )
    schedulers = {process.pid: process for process in (start(site), start(site))}

    def held():
        return [int(pid) for pid in (site.folder / "held").read_text().split()]

    eventually(lambda: held() and (site.folder / "log").read_text().count("Running the schedules") == 2)
    entry = site.history.entry("m")
    asked = len(site.history.jobs(entry))
    eventually(lambda: len(site.history.jobs(entry)) > asked)
    (busy,) = held()
    assert len(site.standing.every_run) == 1
    schedulers.pop(busy).kill()
    eventually(lambda: len(held()) == 2)
    assert held()[1] in schedulers
    (site.folder / "hold").unlink()

    eventually(lambda: stand_in.refused)
    stand_in.down = False
    eventually(lambda: stand_in.posts)
    site.history.change("m", schedule=None)
    eventually(lambda: not site.history.unfinished())
    jobs = site.history.jobs(entry)
    assert [(run.batch.label, run.revision) for run in site.standing.every_run] == [
        (f"week_{n}.csv", 1) for n in (1, 2, 3)
    ]
    assert [job.attempts for job in jobs] == [1] * (len(jobs) - 1) + [2] and not any(
        job.error for job in jobs
    )
    assert len({job.due for job in jobs}) == len(jobs)
    assert stand_in.types == ["alert.opened"] and site.story == ["breach opened"]
    assert "s3cret" not in (site.folder / "log").read_text()


def test_a_job_that_keeps_killing_its_scheduler_becomes_an_alert(site):
    site.add().drop()
    site.history.ask(site.history.entry("m"), "http")
    with site.history.transaction() as session:
        session.execute(sa.update(Job).values(attempts=MOST_ATTEMPTS))
    run_what_is_asked(site.history)
    assert "cut short" in site.standing.verdict.text and not site.history.unfinished()


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed.")
def test_the_curl_line_runs_a_monitor_and_nothing_does_without_the_token(site, start):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site.configure(service_url=(url := f"http://127.0.0.1:{port}"))
    site.add().drop(0.5)
    server = start(site, "--port", str(port), **{TOKEN_VARIABLE: TOKEN})
    eventually(lambda: "HTTP calls" in (site.folder / "log").read_text() or server.poll())
    assert "Answering HTTP" in (site.folder / "log").read_text()
    with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": TOKEN}):
            assert client.post("/monitors/m/runs", headers=headers).status_code == 401
            assert client.get("/monitors/m", headers=headers).status_code == 401
        assert site.standing.runs == []
        line, variables = site.history.config.curl_line("m"), {TOKEN_VARIABLE: TOKEN, "no_proxy": "127.0.0.1"}
        answer = subprocess.run(
            line, shell=True, env=os.environ | variables, capture_output=True, text=True, check=True
        )
        assert '"status":"In breach"' in answer.stdout and '"batch":"week_1.csv"' in answer.stdout
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        assert client.get("/monitors/m").json()["alerts"][0]["kind"] == "breach"
        assert client.post("/monitors/other/runs").status_code == 404
        site.drop(batch().drop(columns="sex"))
        assert client.post("/monitors/m/runs").status_code == 422
    assert TOKEN not in line + (site.folder / "log").read_text()
