"""What each of `fairness monitor`'s commands does."""

import getpass
import logging
import os
import shlex
import socket
import uuid
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fairness_core.api import spec_of
from fairness_core.blocks import Block, Notice, Section, Text
from fairness_core.cli import terminal
from fairness_core.cli.audit import GATE_FAILED
from fairness_core.cli.flags import options_from
from fairness_core.cli.main import BAD_INPUT
from fairness_core.errors import InputError
from fairness_core.monitor import alerts, sample
from fairness_core.monitor.config import CONFIG_VARIABLE, TOKEN_VARIABLE, add_source, config_path, load_config
from fairness_core.monitor.creating import create, kept_options, try_out
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.delivery import deliver
from fairness_core.monitor.history import History, now
from fairness_core.monitor.power import detectable
from fairness_core.monitor.running import Outcome, log, run_now
from fairness_core.monitor.targets import send
from fairness_core.monitor.targets.letter import Letter
from fairness_core.monitor.views import standing as views
from fairness_core.monitor.views.reports import MOST_RUNS, RunReport, find_run, monitor_document
from fairness_core.monitor.views.standing import Standing
from fairness_core.monitor.views.trends import reach_text
from fairness_core.report import writers
from fairness_core.report.export import check_destinations, write_whole
from fairness_core.spec.audit_spec import overridden, read_spec
from fairness_core.spec.options.base import as_list

SHORTEST_TOKEN = 16


def make_sample(arguments: Namespace) -> None:
    folder = arguments.folder.expanduser().absolute()
    with terminal.progress() as progress:
        if sample.weeks_so_far(folder):
            sample.next_week(history := History(load_config(folder / sample.CONFIG_FILE)), progress)
        else:
            history = sample.create_sample(folder, progress)
    _show_monitor(_standing(history, sample.NAME))
    print(f"For the other commands: export {CONFIG_VARIABLE}={shlex.quote(str(history.config.file))}")
    print("Run this command again for the next week's batch.")


def source(arguments: Namespace) -> None:
    path = arguments.path and str(Path(arguments.path).expanduser().absolute())
    settings = {name: getattr(arguments, name) for name in ("query", "url", "url_env")}
    config = add_source(load_config(arguments.config), arguments.name, path=path, **settings)
    print(f"The source {arguments.name} is in {config.file}.")


def add(arguments: Namespace) -> None:
    config, given = load_config(arguments.config), options_from(arguments)
    from_file = read_spec(given.pop("spec").expanduser()) if "spec" in given else {}
    if "check" in given and "check" in from_file:
        given["check"] = [*as_list(from_file["check"]), *given["check"]]
    options = overridden(from_file, given)
    if not arguments.source and not options.get("data"):
        raise InputError(
            "The monitor has no source.", "Give --source NAME, or --data with a file, folder or glob."
        )
    ceilings = {"overall": arguments.max_flagged, "group": arguments.max_flagged_group, "by": arguments.by}
    is_of_reviews = any(given not in (None, []) for given in ceilings.values())
    if arguments.source and options.get("data") and not is_of_reviews:
        # The rows that the model passed its audit on are what it drifts from.
        options = {"baseline": options["data"], "baseline_sheet": options.get("sheet")} | options
    fields = (
        "name",
        "model_version",
        "date_column",
        "period",
        "since",
        "schedule",
        "time_zone",
        "quiet_days",
    )
    monitor = Monitor.of(
        **{name: getattr(arguments, name) for name in fields},
        source=arguments.source or arguments.name,
        targets=arguments.alert,
        ceilings=ceilings if is_of_reviews else None,
        options=kept_options(spec_of(options)),
    )
    path = None if arguments.source else str(Path(options["data"]).expanduser().absolute())
    # The source is written only if the monitor is accepted, so that a slip can be put right and tried again.
    history = History(add_source(config, monitor.name, path=path, write=False) if path else config)
    entry = create(history, monitor)
    if path:
        add_source(config, monitor.name, path=path)
    _show(
        f"Added {monitor.title}",
        [*views.settings_blocks(Standing.of(history, entry)), *_how_to_run(history, monitor)],
    )


def run(arguments: Namespace) -> int:
    history, status = _history(arguments), 0
    for name in arguments.names or _every_name(history):
        status = max(status, _run(history, name, "command", arguments.gate))
    return status


def backfill(arguments: Namespace) -> int:
    history = _history(arguments)
    changes = {
        name: value for name in ("date_column", "period", "since") if (value := getattr(arguments, name))
    }
    monitor = history.entry(arguments.name).monitor.changed(**changes)
    if "period" in changes and not monitor.date_column:
        raise InputError(f"Batches by {monitor.period} need dates.", "Name their column with --date-column.")
    if changes:
        try_out(history, monitor)
        history.change(arguments.name, **changes)
    return _run(history, arguments.name, "backfill")


def schedule(arguments: Namespace) -> None:
    history, when = _history(arguments), " ".join(arguments.when)
    changes: dict[str, Any] = {"time_zone": arguments.time_zone} if arguments.time_zone else {}
    monitor = history.change(
        arguments.name, **changes | ({"schedule": None if when == "off" else when} if when else {})
    )
    _show(
        monitor.title,
        [*views.schedule_blocks(monitor.schedule, monitor.time_zone), *_how_to_run(history, monitor)],
    )


def change(arguments: Namespace) -> None:
    history, changes = _history(arguments), {"targets": arguments.alert, "quiet_days": arguments.quiet_days}
    monitor = history.change(
        arguments.name, **{name: value for name, value in changes.items() if value is not None}
    )
    _show(monitor.title, views.settings_blocks(_standing(history, monitor.name)))


def list_monitors(arguments: Namespace) -> None:
    history = _history(arguments)
    standings = [Standing.of(history, entry) for entry in history.entries()]
    none = Text("There are none. Add one with: fairness monitor add. To try one: fairness monitor sample DIR")
    _show(
        "Monitors",
        [
            views.overview(standings) if standings else none,
            Text(f"Configuration: {history.config.file}", "caption"),
        ],
    )


def show(arguments: Namespace) -> None:
    history = _history(arguments)
    standing = _standing(history, arguments.name)
    check_destinations(arguments.output, [], [*writers.EXTENSIONS, *[".json"] * bool(arguments.run)])
    report = RunReport(history, standing, find_run(standing, arguments.run)) if arguments.run else None
    for path in arguments.output:
        extension = path.suffix.lower()
        write_whole(
            path,
            report.exported(extension) if report else writers.render(monitor_document(standing), extension),
        )
    if report:
        for part in ("summary", "drift", "drivers") if report.result else ("summary",):
            terminal.show(report.sections(part)[0])
    else:
        _show_monitor(standing)
        _show("Settings", [*views.settings_blocks(standing), *_how_to_run(history, standing.monitor)])


def list_alerts(arguments: Namespace) -> None:
    history = _history(arguments)
    for name in arguments.names or _every_name(history):
        standing = _standing(history, name)
        _show(standing.monitor.title, _alerts(standing, arguments.all) or [Text("No alert is open.")])


def acknowledge(arguments: Namespace) -> None:
    alert = alerts.acknowledge(_history(arguments), arguments.number, arguments.note, getpass.getuser())
    _show(f"Acknowledged alert {alert.id}", [Text(alert.title)])


def try_target(arguments: Namespace) -> None:
    config, name = load_config(arguments.config), uuid.uuid4().hex
    letter = Letter(
        name, name, "opened", now(), "test", 0, "test", "", "Test message", "No action is needed."
    )
    try:
        ticket = send(config.target(arguments.name), letter)
    except InputError as error:
        problem = error.problems[0]
        remedy = problem.remedy.replace("It will be tried again.", "Check its address.")
        raise InputError(f"{arguments.name}: {config.scrubbed(problem.text)}", remedy) from None
    _show(
        arguments.name, [Text(f"It took the message{', as ' + ticket.partition('/')[0] if ticket else ''}.")]
    )


def remove(arguments: Namespace) -> None:
    history = _history(arguments)
    if history.runs(entry := history.entry(arguments.name), superseded=True) and not arguments.yes:
        raise InputError(
            f"Removing {entry.name} deletes its runs and alerts for good.", "Add --yes to go ahead."
        )
    history.remove(entry.name)
    print(f"Removed {entry.name}.")


def serve(arguments: Namespace) -> None:
    from fairness_core.monitor.service import Service

    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if 0 < len(token) < SHORTEST_TOKEN:
        raise InputError(f"{TOKEN_VARIABLE} is short enough to guess.", "Make one with: openssl rand -hex 24")
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.setLevel(logging.INFO)
    service = Service(config_path(arguments.config))
    log.info("Running the schedules of %s.", service.history.config.file)
    service.start()
    if not token:
        log.info("HTTP calls are off. To answer them, set %s.", TOKEN_VARIABLE)
    elif listening := _listening(arguments.host, arguments.port):
        import uvicorn

        from fairness_core.monitor.http_api import application

        settings = uvicorn.Config(
            application(service, token), log_level="warning", timeout_graceful_shutdown=5
        )
        uvicorn.Server(settings).run([listening])
        return
    service.stopping.wait()


def _listening(host: str, port: int) -> socket.socket | None:
    try:
        listening = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        log.warning("HTTP calls are off, as port %s cannot be used (%s). Schedules still run.", port, error)
        return None
    log.info("Answering HTTP calls on %s, port %s.", host, port)
    return listening


def _run(history: History, name: str, trigger: str, gate: bool = False) -> int:
    with terminal.progress() as progress:
        outcome = run_now(history, name, trigger, progress)
    deliver(history, patient=False)
    standing = _standing(history, name)
    _show(
        standing.monitor.title,
        [*_what_was_read(standing, outcome), *views.status_blocks(standing), *_reach(standing)],
    )
    for subject, text in outcome.errors.items():
        terminal.show_error(InputError(f"{subject}: {text}", "It is tried again at the next run."))
    return BAD_INPUT if outcome.errors else GATE_FAILED if gate and standing.open_alerts else 0


def _what_was_read(standing: Standing, outcome: Outcome) -> list[Block]:
    if outcome.runs:
        return [views.run_table(standing, outcome.runs[-MOST_RUNS:])]
    return [] if outcome.errors else [Notice("info", "The source has nothing new.")]


def _show_monitor(standing: Standing) -> None:
    runs = [views.run_table(standing, standing.every_run[-MOST_RUNS:], "Runs")] if standing.every_run else []
    _show(
        standing.monitor.title,
        [*views.status_blocks(standing), *runs, *_reach(standing), *_alerts(standing, False)],
    )


def _reach(standing: Standing) -> list[Block]:
    texts = (
        reach_text(track, found) for track in standing.tracks if (found := detectable(track, standing.strict))
    )
    return [Text(text, "caption") for text in dict.fromkeys(texts)]


def _alerts(standing: Standing, closed_too: bool) -> list[Block]:
    shown = standing.alerts if closed_too else standing.open_alerts
    return [block for alert in shown for block in views.alert_blocks(standing, alert)]


def _how_to_run(history: History, monitor: Monitor) -> list[Block]:
    serving = f"Schedules and HTTP calls need: fairness monitor serve{history.config.flag}"
    return [
        Text(f"Run it now: fairness monitor run {monitor.name}{history.config.flag}"),
        Text(
            f"{serving}\n{history.config.curl_line(monitor.name)}",
            "code",
        ),
    ]


def _history(arguments: Namespace) -> History:
    return History(load_config(arguments.config))


def _standing(history: History, name: str) -> Standing:
    return Standing.of(history, history.entry(name))


def _every_name(history: History) -> list[str]:
    if not (names := [entry.name for entry in history.entries()]):
        raise InputError(f"{history.config.file} has no monitors.", "Add one: fairness monitor add")
    return names


def _show(title: str, blocks: Sequence[Block]) -> None:
    terminal.show(Section("monitor", title, blocks))


COMMANDS: dict[str, Callable[[Namespace], int | None]] = {
    "sample": make_sample,
    "source": source,
    "add": add,
    "run": run,
    "backfill": backfill,
    "schedule": schedule,
    "change": change,
    "list": list_monitors,
    "show": show,
    "alerts": list_alerts,
    "acknowledge": acknowledge,
    "test-alert": try_target,
    "remove": remove,
    "serve": serve,
}
