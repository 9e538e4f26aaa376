"""How often the monitors' rule raises a false alert, and how soon it catches a real drop.

Each simulated batch's counts go through `advance`, the function that a monitor calls after every batch.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairness_core.monitor.power import detectable
from fairness_core.monitor.rule import FEWEST_LOOKS, State, advance, strict_level
from fairness_core.monitor.series import Series, Watch, rate_sums
from fairness_core.monitor.track import Evidence, tracks_of

WEEKS = 52
IMPACT_RATIO = Watch("group", "favourable_rate", "Favourable rate", "best", "ratio", 0.8)


@dataclass(frozen=True)
class World:
    """The first group's approval rate is `rate` times the true impact ratio, and the others' is `rate`."""

    rows: int = 2000
    shares: Sequence[float] = (0.3, 0.7)
    rate: float = 0.6

    def batch(self, week: int, ratio: float, random: np.random.Generator) -> Evidence:
        sizes = random.multinomial(self.rows, self.shares)
        approved = random.binomial(sizes, [self.rate * ratio, *[self.rate] * (len(sizes) - 1)])
        series = Series(IMPACT_RATIO, [f"g{i}" for i in range(len(sizes))], rate_sums(approved, sizes))
        return Evidence(f"{week:04}", f"Week {week}", [series])

    def in_breach(self, ratios: Sequence[float], random: np.random.Generator) -> Iterator[bool]:
        """After each week, whether an alert is open."""
        state, history = State(), []
        for week, ratio in enumerate(ratios):
            history.append(self.batch(week, ratio, random))
            advance(state, history)
            yield bool(state.breaches)

    def years_with_an_alert(self, ratio: float, years: int, seed: int = 0) -> float:
        random = np.random.default_rng(seed)
        return sum(any(self.in_breach([ratio] * WEEKS, random)) for _ in range(years)) / years

    def caught(self, ratio: float, batches: int, runs: int, seed: int = 0, most_before: int = 20) -> float:
        """The drop comes after a random number of weeks at a ratio of 1. An alert before it is no catch."""
        random, count = np.random.default_rng(seed), 0
        for before in random.integers(0, most_before + 1, runs):
            weeks = list(self.in_breach([1.0] * before + [ratio] * batches, random))
            count += any(weeks[before:]) and not any(weeks[:before])
        return count / runs

    def alerts_in_a_year(self, ratio: float, years: int, seed: int = 0) -> float:
        random = np.random.default_rng(seed)
        weeks = np.array([[False, *self.in_breach([ratio] * WEEKS, random)] for _ in range(years)])
        return float((weeks[:, 1:] & ~weeks[:, :-1]).sum(axis=1).mean())

    def stated(self) -> Sequence[float]:
        """The ratios that a monitor tells its owner it can detect for the first group, at each horizon."""
        sizes = self.rows * np.array(self.shares)
        series = Series(
            IMPACT_RATIO, [f"g{i}" for i in range(len(sizes))], rate_sums(sizes * self.rate, sizes)
        )
        (track,) = tracks = tracks_of([Evidence("0", "Week 0", [series])])
        return next(r.gaps for r in detectable(track, strict_level(tracks, FEWEST_LOOKS)) if r.group == "g0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="A tenth of the simulations.")
    years = 100 if parser.parse_args().quick else 1000
    fewer, usual, small = years // 5, World(), World(rows=100)

    def show(text: str, share: float, count: int) -> None:
        print(f"| {text} | {share:.1%} of {count:,} |", flush=True)

    print("| Weekly batches: a 30% group, a reference rate of 0.6 | Result |\n|---|---|")
    show(
        "2,000 rows, ratio 1: years with an alert (target: at most 5%)",
        usual.years_with_an_alert(1, years),
        years,
    )
    show("2,000 rows, drop to 0.7: caught in 2 batches (target: 90%)", usual.caught(0.7, 2, years), years)
    for title, world, ratio in (
        ("100 rows, ratio 1", small, 1),
        ("20 rows, ratio 1", World(rows=20), 1),
        ("500 rows in 10 groups, ratio 1", World(500, [0.1] * 10), 1),
        ("2,000 rows at a rate of 0.005, ratio 1", World(rate=0.005), 1),
        ("2,000 rows, ratio 0.85", usual, 0.85),
    ):
        show(f"{title}: years with an alert", world.years_with_an_alert(ratio, fewer), fewer)
    for world, horizon, batches in ((usual, 0, 2), (small, 1, 8)):
        ratio = world.stated()[horizon]
        title = f"{world.rows:,} rows, drop to {ratio:.2f}, which the monitor says it can detect"
        show(f"{title}: caught in {batches} batches", world.caught(ratio, batches, fewer * 2), fewer * 2)
    count = small.alerts_in_a_year(0.65, fewer // 2)
    print(f"| 100 rows, ratio 0.65 all year: alerts raised | {count:.2f} on average, in {fewer // 2} years |")


if __name__ == "__main__":
    main()
