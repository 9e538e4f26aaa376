"""One event of an alert, as every kind of target is given it."""

from dataclasses import dataclass
from datetime import datetime

from fairness_core.errors import InputError

TIMEOUT_SECONDS = 15


class Unreachable(InputError):
    """The target is down or busy, so its other deliveries can wait too."""


@dataclass(frozen=True)
class Letter:
    """`id` is the same at every try, and `thread` is that of the alert's first event.

    `ticket` is what the target called the alert, if it has been told of it. A repeat may have arrived before.
    """

    id: str
    thread: str
    event: str
    time: datetime
    kind: str
    number: int
    monitor: str
    model_version: str
    title: str
    text: str
    link: str | None = None
    ticket: str | None = None
    is_repeat: bool = False

    def subject(self, most: int = 200) -> str:
        subject = f"[{self.monitor}] {'Now wider. ' * (self.event == 'widened')}{self.title}"
        return subject if len(subject) <= most else f"{subject[: most - 1]}…"

    @property
    def body(self) -> str:
        version = f", model version {self.model_version}" if self.model_version else ""
        about = f"Fairness Workbench alert {self.number} of the monitor {self.monitor}{version}."
        return "\n\n".join([self.title, self.text, about, *([self.link] if self.link else [])])
