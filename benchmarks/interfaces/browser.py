"""A visitor in Chromium with a stopwatch."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from benchmarks.interfaces.shapes import Case
from benchmarks.timing import Cost, watching
from tests.browser.driving import Server, Visitor, serving

# The clock runs in the page, from the visitor's last press to the last change that the page makes.
_STOPWATCH = """
for (const kind of ["pointerup", "keydown", "change"])
  addEventListener(kind, () => (window.pressed = performance.now()), true);
new MutationObserver((changes) => {
  const counts = (change) => change.attributeName || change.target.closest?.('[data-testid="stMain"]');
  if (!window.judged && document.querySelector(".fw-verdict")) window.judged = performance.now();
  if (changes.some(counts)) window.changed = performance.now();
}).observe(document, {subtree: true, childList: true, attributeFilter: ["data-test-script-state"]});
"""


class TimedVisitor(Visitor):
    def __init__(self, browser: Browser, server: Server) -> None:
        super().__init__(browser, server)
        self.received = 0
        self.page.add_init_script(_STOPWATCH)
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._count))
        self.open()

    def _count(self, frame: bytes | str) -> None:
        self.received += len(frame)

    def timed(self, act: Callable[..., object], *arguments: Any) -> Cost:
        """`act` must wait for the page to settle."""
        before = self.received
        with watching(self.server.process) as memory:
            act(*arguments)
        seconds = self.page.evaluate("window.changed - window.pressed") / 1000
        return Cost(seconds, memory.peak_megabytes, (self.received - before) / 1e6)

    def bring(self, case: Case) -> Cost:
        """Uploads the case's files. The time is the sum of the waits, which include reading and scoring."""
        self.answer("Open a saved audit")
        costs = [
            self.timed(self.upload, role, path) for role, path in {"spec": case.spec, **case.files}.items()
        ]
        sent = max(cost.sent_megabytes or 0 for cost in costs)
        return Cost(sum(cost.seconds for cost in costs), max(cost.peak_megabytes for cost in costs), sent)

    def tick(self, question: str, answer: int) -> None:
        self.page.locator(f".st-key-question-{question} label:has(input)").nth(answer).click()
        self.settle()

    def enter(self, label: str, value: str) -> None:
        field = self.main.locator("input").and_(self.page.get_by_label(label, exact=True))
        field.fill(value)
        field.press("Enter")
        self.settle()

    def pick(self, label: str, option: str) -> None:
        """Unlike `choose`, it does nothing after the press that is timed."""
        box = self.main.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()


@contextmanager
def dashboard(**settings: Any) -> Iterator[tuple[Browser, Server]]:
    with (
        TemporaryDirectory() as folder,
        serving(Path(folder), **settings) as server,
        sync_playwright() as driver,
    ):
        yield driver.chromium.launch(executable_path=shutil.which("chromium")), server
