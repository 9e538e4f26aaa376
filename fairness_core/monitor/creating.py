"""Making a monitor, after trying it on the source's latest batch."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fairness_core.data.reading import Source
from fairness_core.errors import InputError, Problems, listed
from fairness_core.monitor.config import with_absolute_paths
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.history import History, files_folder
from fairness_core.monitor.history.tables import Entry
from fairness_core.monitor.running import batch_auditor
from fairness_core.monitor.sources import arrivals
from fairness_core.monitor.sources.arrival import is_empty
from fairness_core.spec.audit_spec import AuditSpec

# A command or an address can carry a secret, and history must hold none.
FROM_CONFIGURATION = ("model_url", "model_command")
# They belong to one audit: its files, what it writes, and its sign-off.
_NOT_KEPT = (
    *("data", "train", "train_command", "only", "skip", "output", "junit", "summary", "gate", "row_details"),
    *("challenger_model", "comment", "conclusion", "conclusion_reason", "accepted_tradeoffs"),
)


def kept_options(spec: AuditSpec) -> dict[str, Any]:
    chosen = {name: value for name, value in spec.chosen().items() if name not in _NOT_KEPT}
    return with_absolute_paths(chosen, Path.cwd())


def create(
    history: History, monitor: Monitor, uploads: Mapping[str, Sequence[Source]] | None = None
) -> Entry:
    """`uploads` are a visitor's model and decision tables, by option. They are copied, to outlive the visit."""
    config, problems = history.config, Problems()
    with problems.gather():
        history.check_unused(monitor.name)
    with problems.gather():
        config.source(monitor.source)
    for target in monitor.targets:
        with problems.gather():
            config.target(target)
    if reaching := [name for name in FROM_CONFIGURATION if name in monitor.options]:
        text = f"A monitor does not store {listed(reaching)}, which could hold a secret."
        problems.add(text, f"Set it under [sources.{monitor.source}.options] in {config.file}.")
    problems.raise_any()
    folder = files_folder(config, monitor.name)
    try:
        if uploads:
            monitor = monitor.changed(
                options=monitor.options | _copied(uploads, folder), uploaded="model" in uploads
            )
        try_out(history, monitor)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return history.add(monitor)


def try_out(history: History, monitor: Monitor) -> None:
    """An empty source passes: its first batch may be still to come."""
    auditor = batch_auditor(history.config, monitor)
    with arrivals(history.config, monitor, {}, auditor) as offered:
        try:
            if offered:
                auditor.audit(offered[-1], None)
        except InputError as error:
            if is_empty(error, offered[-1].content):
                return
            text = f"Nothing was saved, as the monitor cannot run on the source's latest batch, {offered[-1].label}."
            raise InputError.of([*InputError(text, "Mend what follows.").problems, *error.problems]) from None


def _copied(uploads: Mapping[str, Sequence[Source]], folder: Path) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for option, sources in uploads.items():
        paths = []
        for place, source in enumerate(sources):
            # The name is a visitor's text. Its ending gives the format.
            name = "".join(
                letter if letter.isalnum() or letter in "._-" else "_" for letter in source.name[-80:]
            )
            paths.append(path := folder / f"{option}-{place}" / (name.lstrip(".") or option))
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copyfile(source.path, path)
        options[option] = str(paths[0]) if option == "model" else list(map(str, paths))
    return options
