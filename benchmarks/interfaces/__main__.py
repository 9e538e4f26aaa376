"""Every analysis through Python, the command and the dashboard in Chromium, with peak memory.

With no options it takes about 35 minutes. Each part can be run alone.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import audit
from benchmarks.interfaces import pages, programs, visitors
from benchmarks.interfaces.shapes import SHAPES, write_case
from benchmarks.timing import Cost, print_ratios
from fairness_core.engine.analyses import ANALYSES

SIZES = (1_000, 100_000, 1_000_000)
INTERFACES = ("python", "command", "dashboard")
PARTS = (*INTERFACES, "start", "changes", "visitors", "peers")


def print_costs(title: str, by_size: dict[int, dict[str, Cost]]) -> None:
    """A Markdown table. Growth is from the last size but one to the last."""
    sizes = sorted(by_size)
    print(
        f"\n{title}\n\n| | {' | '.join(f'{size:,} rows' for size in sizes)} | Growth: time, memory | Most sent |"
    )
    print("|---" * (len(sizes) + 3) + "|")
    for name in by_size[sizes[0]]:
        costs = [by_size[size][name] for size in sizes]
        earlier, last = costs[-2:] if len(costs) > 1 else costs * 2
        sent = [cost.sent_megabytes for cost in costs if cost.sent_megabytes is not None]
        cells = [
            name,
            *(f"{cost.seconds:.2f} s, {cost.peak_megabytes:,.0f} MB" for cost in costs),
            f"{last.seconds / earlier.seconds:.1f}, {last.peak_megabytes / earlier.peak_megabytes:.1f}",
            f"{max(sent):.2f} MB" if sent else "",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def time_analyses(
    interface: str, shape: str, sizes: Sequence[int], analyses: Sequence[str], folder: Path
) -> None:
    by_size = {}
    for size in sizes:
        case = write_case(shape, size, folder)
        if interface == "python":
            by_size[size] = programs.through_python(case, write_case(shape, SIZES[0], folder), analyses)
        elif interface == "command":
            by_size[size] = programs.through_command(case, analyses)
        else:
            by_size[size] = pages.through_dashboard(case, analyses)
    print_costs(f"Through {interface}: {SHAPES[shape]}.", by_size)


def run(arguments: argparse.Namespace, folder: Path) -> None:
    for interface in (name for name in INTERFACES if name in arguments.parts):
        for shape in arguments.shapes:
            time_analyses(interface, shape, arguments.rows, arguments.analyses, folder)
    ratios = []
    if "start" in arguments.parts:
        ratios += [*programs.start_up_ratios(), *pages.sample_ratios()]
    if "changes" in arguments.parts:
        for shape in arguments.shapes:
            ratios += pages.change_ratios(write_case(shape, max(arguments.rows), folder))
    if "peers" in arguments.parts:
        ratios += audit.ratios(with_veritas=True, with_fairlearn=True)
    if ratios:
        print()
        print_ratios(ratios)
    if "visitors" in arguments.parts:
        print(f"\n{visitors.report_crowd(100_000, folder)}")


def main() -> None:
    analyses = ("metrics", *ANALYSES)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--analyses", nargs="+", choices=analyses, default=analyses)
    parser.add_argument("--rows", nargs="+", type=int, default=SIZES)
    parser.add_argument("--folder", type=Path, help="keep the tables here, and use any that it holds")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        run(arguments, arguments.folder or Path(scratch))


if __name__ == "__main__":
    main()
