"""`site` keeps its history in SQLite. `any_site` runs a test twice: on SQLite, and on a real PostgreSQL server."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.monitor.kit import Site
from tests.monitor.stand_ins import serving

PASSWORD = "pg-s3cret-word"


@pytest.fixture(scope="session")
def postgres_server():
    psycopg = pytest.importorskip("psycopg")
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed.")
    # PostgreSQL refuses to run as root, and nobody else can enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)

        def run(program, *words):
            command = [Path(found).with_name(program), "-D", "data", *words]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "monitor",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--locale=C",
            "-N",
        )
        run("pg_ctl", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k ''", "start")
        try:
            yield psycopg, f"postgresql://monitor:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """The URL of an empty database, which is also in the variable DATABASE."""
    psycopg, url = postgres_server
    with psycopg.connect(url) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    monkeypatch.setenv("DATABASE", url)
    return url


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(params=["sqlite", "postgresql"])
def any_site(request, tmp_path):
    if request.param == "sqlite":
        return Site(tmp_path)
    request.getfixturevalue("postgres")
    return Site(tmp_path, history_env="DATABASE")


@pytest.fixture
def stand_in():
    with serving() as server:
        yield server
