"""The project installed outside the checkout. Dependencies are borrowed, so nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import free_port, running

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--offline", "--no-cache"]

pytestmark = pytest.mark.skipif(
    not (shutil.which("git") and (ROOT / ".git").exists()), reason="Needs git, and a git checkout."
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class Installation:
    folder: Path

    def program(self, name):
        return self.folder / "venv" / "bin" / name

    @property
    def surroundings(self):
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        homes = {f"XDG_{kind}_HOME": str(self.folder / kind.lower()) for kind in ("CACHE", "DATA")}
        return {"cwd": self.folder, "env": inherited | homes}

    def run(self, name, *arguments):
        return run(self.program(name), *arguments, **self.surroundings)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", "-z", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Snapshot")
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built through the source distribution, as a release is."""
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--no-build-isolation", "--python", sys.executable, "--out-dir", folder, repository)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["this Python", "the newest Python"])
def lender(request):
    """An interpreter that has the dependencies. The newest has no extra, as a plain install has none."""
    if request.param == "this Python":
        return sys.executable
    return os.environ.get("FAIRNESS_NEWEST_PYTHON") or pytest.skip("FAIRNESS_NEWEST_PYTHON is not set.")


@pytest.fixture(scope="module", params=["wheel", "git URL"])
def installed(request, lender, repository, tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("installed"))
    run(lender, "-m", "venv", "--without-pip", installation.folder / "venv")
    # The borrowed folder's own .pth files are ignored, so the editable checkout stays out of reach.
    packages = next(installation.folder.glob("venv/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(run(lender, "-c", "import site; print(site.getsitepackages()[0])"))
    source = request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{repository.as_uri()}"
    python = installation.program("python")
    run(*UV, "pip", "install", "--no-deps", "--no-build-isolation", "--python", python, source)
    location = installation.run("python", "-c", "import fairness_core; print(fairness_core.__file__)")
    assert Path(location.strip()).is_relative_to(packages)
    return installation


@contextmanager
def dashboard(installation):
    port = free_port()
    command = [installation.program("fairness"), "app", "--port", str(port), "--no-browser"]
    with running(command, port, installation.folder, installation.surroundings["env"]) as server:
        yield server.url


def test_the_wheel_holds_the_whole_package_and_the_dashboard(repository, wheel):
    tracked = run("git", "-C", repository, "ls-files").splitlines()
    package = {name for name in tracked if name.startswith("fairness_core/")}
    app = [name for name in tracked if name.startswith(("app.py", "pages/", ".streamlit/"))]
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == package | {f"fairness_core/dashboard/{name}" for name in app}


def test_the_command_audits_a_sample_with_its_model(installed):
    installed.run("fairness", "sample", "demo")
    outputs = [installed.folder / f"audit.{extension}" for extension in ("json", "pdf", "html")]
    installed.run(
        "fairness", "audit", "--spec", "demo/lending.toml", "--only", "explain", "--output", *outputs
    )
    result = json.loads(outputs[0].read_text())
    assert result["verdict"] == "outside"
    assert result["root_causes"]
    assert outputs[1].read_bytes().startswith(b"%PDF")
    assert "Outside tolerance" in outputs[2].read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed.")
def test_the_dashboard_audits_a_sample(installed):
    with dashboard(installed) as address, sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        page.get_by_role("button", name="Try a sample").click(timeout=120_000)
        expect(page.get_by_text("Outside tolerance").first).to_be_visible(timeout=120_000)
