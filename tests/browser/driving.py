"""Starting the dashboard, and using it as a person would."""

import os
import re
import socket
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import tomli_w
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PATIENCE = 180_000
expect.set_options(timeout=PATIENCE / 3)


@dataclass
class Server:
    url: str
    work: Path
    log: Path
    process: psutil.Process


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, port, folder, environment):
    """A Streamlit server, once it answers."""
    with (folder / "server.log").open("w") as log:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    server = Server(f"http://127.0.0.1:{port}", folder / "work", folder / "server.log", process)
    try:
        for _ in range(900):
            assert process.poll() is None, server.log.read_text()
            with suppress(httpx.TransportError):
                if httpx.get(f"{server.url}/_stcore/health", trust_env=False).is_success:
                    break
            time.sleep(0.1)
        yield server
    finally:
        with suppress(psutil.NoSuchProcess):
            for started in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()
        process.wait()


def serving(folder, port=None, **settings):
    """Runs `fairness app` in `folder`, with these server settings."""
    port = port or free_port()
    (folder / "server.toml").write_text(tomli_w.dumps({"folder": str(folder / "work"), **settings}))
    command = [Path(sys.executable).with_name("fairness"), "app", "--no-browser", "--port", str(port)]
    return running([*command, "--config", "server.toml"], port, folder, os.environ)


class Visitor:
    def __init__(self, browser, server, **context):
        self.server, self.requests, self.dialogs = server, [], []
        self.page = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **context}).new_page()
        self.page.set_default_timeout(PATIENCE)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("dialog", lambda dialog: (self.dialogs.append(dialog.message), dialog.dismiss()))
        self.main = self.page.get_by_test_id("stMain")

    def open(self, path=""):
        self.page.goto(f"{self.server.url}/{path}")
        self.main.locator('h1, [role="alert"]').first.wait_for()
        self.settle()

    def settle(self):
        """Wait until the script has been at rest for a moment."""
        at_rest = self.page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]')
        while True:
            at_rest.wait_for()
            self.page.wait_for_timeout(400)
            if at_rest.count():
                break
        assert "a fault of its own" not in self.text, self.server.log.read_text()[-4000:]

    @property
    def text(self):
        return self.main.inner_text()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        expect(self.main.locator("h1")).to_have_text(title)
        self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.settle()

    def answer(self, text):
        """Tick a radio button or a checkbox, or open an expander."""
        self.main.locator("label, summary").filter(has_text=re.compile(re.escape(text))).first.click()
        self.settle()

    def choose(self, label, option):
        box = self.main.get_by_role("combobox", name=label).first
        # The list closes whenever the page scrolls, as it does while an expander is still opening.
        for patience in (5000, PATIENCE):
            box.click()
            box.fill(option)
            try:
                self.page.get_by_role("option", name=option, exact=True).click(timeout=patience)
                break
            except BrowserTimeout:
                if patience == PATIENCE:
                    raise
                box.blur()
        self.settle()
        box.blur()
        self.settle()

    def clear(self, label):
        title = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        field = self.main.locator('[data-testid="stSelectbox"], [data-testid="stMultiSelect"]').filter(
            has=title
        )
        field.get_by_role("button", name="Clear").click()
        self.settle()

    def type(self, label, text):
        field = self.main.locator("input, textarea").and_(self.page.get_by_label(label, exact=True))
        field.fill(text)
        field.blur()
        self.settle()

    def upload(self, role, path):
        """`role` is data, model, train, attributes, roles, challenger_model, spec or saved."""
        slot = self.page.locator(f'[class*="st-key-upload-{role}-"]')
        before = slot.get_attribute("class").split("st-key-")[1].split()[0]
        slot.locator("input[type=file]").set_input_files(path)
        expect(self.page.locator(f".st-key-{before}")).to_have_count(0)
        self.settle()

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.main.get_by_role("button", name=name).first.click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def try_sample(self):
        self.page.get_by_role("button", name="Try a sample").click()
        expect(self.main.locator("h1")).to_have_text("Metrics")
        self.settle()

    def screenshot(self, path):
        """The whole page, which scrolls inside a frame of its own."""
        size = self.page.viewport_size
        self.page.set_viewport_size({**size, "height": self.main.evaluate("e => e.scrollHeight")})
        self.page.wait_for_timeout(800)
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)
