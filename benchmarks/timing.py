"""What every benchmark shares: clocks, a memory gauge, the peers' environments and a table of ratios."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parents[1]
PEERS_FOLDER = ROOT / "benchmarks" / ".peers"


class PastLimit(Exception):
    """A child was stopped for taking too much memory or time."""


@dataclass(frozen=True)
class ChildRun:
    seconds: float
    peak_megabytes: float
    output: str

    @property
    def result(self) -> Any:
        """The JSON that the child printed on its last line."""
        return json.loads(self.output.splitlines()[-1])


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float
    sent_megabytes: float | None = None


@dataclass
class Memory:
    peak_megabytes: float = 0


def resident_megabytes(process: psutil.Process) -> float:
    """With its children's."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            total += member.memory_info().rss
    return total / 1e6


@contextmanager
def watching(process: psutil.Process) -> Iterator[Memory]:
    memory, done = Memory(resident_megabytes(process)), threading.Event()

    def sample() -> None:
        while not done.wait(0.05):
            memory.peak_megabytes = max(memory.peak_megabytes, resident_megabytes(process))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield memory
    finally:
        done.set()


def best_of(work: Callable[[], object], repeats: int = 5) -> float:
    """Wall-clock seconds of the quickest run, which is the one least disturbed by other programs."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def run_child(command: Sequence[object], memory_gigabytes: float = 10, seconds: float = 900) -> ChildRun:
    """Run a program, sampling the resident memory of it and its children. Raises PastLimit at either cap."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0.0
        child = psutil.Popen(words, stdout=output, cwd=ROOT)
        try:
            while child.poll() is None:
                peak = max(peak, resident_megabytes(child))
                if peak > memory_gigabytes * 1e3:
                    raise PastLimit(f"over {memory_gigabytes:g} GB")
                if time.perf_counter() - start > seconds:
                    raise PastLimit(f"over {seconds:g} s")
                time.sleep(0.02)
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*child.children(recursive=True), child]:
                    process.kill()
            child.wait()
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, words)
        output.seek(0)
        return ChildRun(time.perf_counter() - start, peak, output.read())


def run_quietly(command: Sequence[object]) -> None:
    """For a short program, whose time the sampling in `run_child` would round up."""
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)


def peer_python(name: str) -> Path:
    return PEERS_FOLDER / name / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def run_in_peer(name: str, script: Path, *arguments: object, memory_gigabytes: float = 10) -> ChildRun:
    """Run a script in a peer's environment. The script times itself and prints JSON on its last line."""
    if not peer_python(name).exists():
        sys.exit(f"Build the peer's environment first: python -m benchmarks.peers {name}")
    return run_child([peer_python(name), script, *arguments], memory_gigabytes)


def reference_data() -> Path:
    folder = Path(os.environ.get("FAIRNESS_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        sys.exit("Set FAIRNESS_TEST_DATA to the folder of public reference data.")
    return folder.resolve()


@dataclass(frozen=True)
class Ratio:
    """A time against another from the same run. `target` is the largest ratio that is acceptable."""

    name: str
    seconds: float
    against: str
    against_seconds: float
    target: float | None = None


def print_ratios(ratios: Iterable[Ratio]) -> None:
    """A Markdown table."""
    print("| Job | Seconds | Against | Seconds | Ratio | Target |\n|---|---|---|---|---|---|")
    for row in ratios:
        ratio = row.seconds / row.against_seconds
        target = (
            "" if row.target is None else f"≤ {row.target:g}: {'met' if ratio <= row.target else 'missed'}"
        )
        cells = (
            row.name,
            f"{row.seconds:.3g}",
            row.against,
            f"{row.against_seconds:.3g}",
            f"{ratio:.3g}",
            target,
        )
        print(f"| {' | '.join(cells)} |")
