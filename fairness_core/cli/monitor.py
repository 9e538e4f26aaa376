"""`fairness monitor`: its commands and their flags. `monitor_commands` does the work."""

import argparse
from datetime import date
from pathlib import Path
from typing import get_args

from fairness_core.cli.flags import add_audit_options
from fairness_core.monitor.config import CONFIG_VARIABLE, DEFAULT_PORT, TOKEN_VARIABLE, config_path
from fairness_core.monitor.definition import Period
from fairness_core.monitor.schedule import EXAMPLES

_COMMANDS = {
    "sample": "Make a sample monitor, whose batches drift, in a folder.",
    "source": "Add a file, folder, glob or SQL query to the configuration.",
    "add": "Add a monitor. It takes the options of an audit.",
    "run": "Audit the batches that are new or have changed, and send alerts.",
    "backfill": "Audit a source's past by day, week or month.",
    "schedule": "Set or show when a monitor runs.",
    "change": "Change where a monitor's alerts go, and how long it waits for data.",
    "list": "List the monitors and their status.",
    "show": "Show a monitor's status, runs and sensitivity, or one run's report.",
    "alerts": "List the open alerts.",
    "acknowledge": "Acknowledge an alert, with a note.",
    "test-alert": "Send a test message to an alert target.",
    "remove": "Remove a monitor and its history.",
    "serve": f"Run the schedules and retry alerts. With {TOKEN_VARIABLE} set, also answer HTTP calls.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", dest="action", metavar="COMMAND", required=True)
    each = {
        name: commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        for name, text in _COMMANDS.items()
    }
    where = f"The configuration. Default: {CONFIG_VARIABLE}, or {config_path()}.".replace("%", "%%")
    parser.add_argument("--config", type=Path, metavar="FILE", help=where)
    for name in each.keys() - {"sample"}:
        each[name].add_argument("--config", type=Path, metavar="FILE", default=argparse.SUPPRESS, help=where)
    for name in ("add", "backfill", "schedule", "change", "show", "remove"):
        each[name].add_argument("name", metavar="NAME", help="The monitor.")

    each["sample"].add_argument(
        "folder", type=Path, metavar="DIR", help="Run it again for the next week's batch."
    )
    _source_flags(each["source"])
    _add_flags(each["add"])
    for name in ("add", "backfill"):
        each[name].add_argument(
            "--date-column", metavar="COL", help="Cut the source into batches by this column."
        )
        each[name].add_argument(
            "--period", choices=get_args(Period), help="The length of a batch. Default: week."
        )
        each[name].add_argument(
            "--since", type=date.fromisoformat, metavar="DATE", help="Ignore earlier batches."
        )
    for name in ("add", "schedule"):
        each[name].add_argument("--time-zone", metavar="ZONE", help="Such as Europe/London. Default: UTC.")
    for name in ("add", "change"):
        each[name].add_argument(
            "--alert", nargs="*", metavar="TARGET", help="Targets, by their configured names."
        )
        each[name].add_argument(
            "--quiet-days", type=float, metavar="N", help="Alert after so long with no new data."
        )
    each["schedule"].add_argument("when", nargs="*", metavar="WHEN", help=f"{EXAMPLES}; or off.")
    each["run"].add_argument("names", nargs="*", metavar="NAME", help="Default: every monitor.")
    each["run"].add_argument("--gate", action="store_true", help="Exit with status 1 if an alert is open.")
    each["show"].add_argument("--run", metavar="N", help="One run's report: its number, or latest.")
    each["show"].add_argument(
        "--output",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="Also write it: .pdf, .html, .md, .xlsx, or a run's .json.",
    )
    each["alerts"].add_argument("names", nargs="*", metavar="NAME", help="Default: every monitor.")
    each["alerts"].add_argument("--all", action="store_true", help="Closed ones too.")
    each["acknowledge"].add_argument("number", type=int, metavar="N", help="The alert's number.")
    each["acknowledge"].add_argument("--note", required=True, metavar="TEXT", help="What is being done.")
    each["test-alert"].add_argument("name", metavar="TARGET", help="Jira and ServiceNow get a real ticket.")
    each["remove"].add_argument("--yes", action="store_true", help="Needed if it has runs, which are lost.")
    each["serve"].add_argument("--host", default="127.0.0.1", metavar="H", help="Default: 127.0.0.1.")
    each["serve"].add_argument(
        "--port", type=int, default=DEFAULT_PORT, metavar="N", help=f"Default: {DEFAULT_PORT}."
    )


def run(arguments: argparse.Namespace) -> int:
    from fairness_core.cli.monitor_commands import COMMANDS

    return COMMANDS[arguments.action](arguments) or 0


def _source_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="What monitors, and the dashboard, will call it.")
    parser.add_argument("path", nargs="?", metavar="PATH", help="A file, a folder, or a glob in quotes.")
    parser.add_argument("--query", metavar="SQL", help="A query, in place of a path.")
    parser.add_argument("--url", metavar="URL", help="The query's SQLAlchemy URL, if it holds no password.")
    parser.add_argument("--url-env", metavar="VARIABLE", help="The environment variable that holds the URL.")


def _add_flags(parser: argparse.ArgumentParser) -> None:
    add_audit_options(
        parser, leave_out=("train", "only", "skip", "output", "junit", "summary", "gate", "row_details")
    )
    parser.usage = "%(prog)s NAME [--source NAME | --data PATH] [--spec FILE] [options]"
    parser.add_argument(
        "--source",
        metavar="NAME",
        help="A configured source. Without one, --data becomes one: a file, folder or glob.",
    )
    parser.add_argument("--model-version", metavar="TEXT", help="The version of the model that is watched.")
    parser.add_argument("--schedule", metavar="WHEN", help=f"{EXAMPLES}.")
    reviews = parser.add_argument_group("Batches of reviewed items, in place of decisions")
    reviews.add_argument(
        "--max-flagged", type=float, metavar="SHARE", help="The ceiling on the flagged rate."
    )
    reviews.add_argument(
        "--max-flagged-group", type=float, metavar="SHARE", help="The ceiling for any one group."
    )
    reviews.add_argument(
        "--by", nargs="+", default=[], metavar="COL", help="Also track the rate for each value of these."
    )
