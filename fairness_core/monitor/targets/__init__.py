"""Where alerts go. Each kind is a module with `send(target, letter)`, which returns the ticket if there is one."""

from importlib import import_module

from fairness_core.monitor.config import Target
from fairness_core.monitor.targets.letter import Letter


def send(target: Target, letter: Letter) -> str | None:
    return import_module(f"{__name__}.{'mail' if target.kind == 'email' else target.kind}").send(
        target, letter
    )
