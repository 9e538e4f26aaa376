"""Mitigations against OxonFair and Fairlearn, and the trade-off surface against Veritas.

Run as `python -m benchmarks.mitigation [PART...] [--quick]`. A boosted model is trained without the protected
columns on one part of the rows, the mitigation is fitted on a second, and everything is judged on a third.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.timing import PastLimit, Ratio, best_of, print_ratios, reference_data, run_in_peer
from fairness_core.analysis.tradeoff import pair_of
from fairness_core.api import prepare
from fairness_core.engine.auditor import Auditor
from fairness_core.mitigating import Mitigation, fit_mitigation, fitted

SCRIPTS = Path(__file__).parent / "peer_scripts"
TOLERANCE = 0.02
PEER_AIMS = (0.0025, 0.005, 0.0075, 0.01, 0.0125, 0.015, 0.02, 0.03, 0.04, 0.06)
# The attribute, the outcome, the columns kept from the model, and the rows to train and to fit on.
SETS: dict[str, tuple[str, str, list[str], int, int]] = {
    "ACS": ("SEX", "PINCP", ["SEX", "RAC1P"], 60_000, 60_000),
    "Taiwan": ("SEX", "repaid", ["SEX", "score", "approved"], 10_000, 10_000),
    "COMPAS": ("race", "two_year_recid", ["race", "sex", "decile_score", "score_text"], 2_000, 2_000),
}
MOST_JUDGING = 100_000
OPTIONS: dict[str, Any] = {
    **{"protected": "group", "target": "outcome", "score": "score", "positive_is": "favourable"},
    **{"metric": "selection_rate", "performance": "accuracy", "max_difference": TOLERANCE},
}
LARGE_GROUP = 1000


@dataclass(frozen=True)
class Split:
    """Each part has the model's inputs, then `group`, `outcome` and `score`."""

    features: list[str]
    train: pd.DataFrame
    fitting: pd.DataFrame
    judging: pd.DataFrame

    def fit(self, method: str, **options: Any) -> Mitigation:
        return fit_mitigation(self.fitting, method=method, **OPTIONS | options)

    def judged(self, decision: Any) -> tuple[float, float]:
        """Accuracy, and the widest difference in selection rates."""
        rates = pd.Series(np.asarray(decision)).groupby(self.judging["group"].to_numpy()).mean()
        return float(np.mean(np.asarray(decision) == self.judging["outcome"])), float(
            rates.max() - rates.min()
        )

    def achieved(self, mitigation: Mitigation) -> tuple[float, float]:
        return self.judged(mitigation.apply(self.judging, note=lambda _: None)["mitigated"])


@cache
def rows_of(name: str) -> pd.DataFrame:
    folder = reference_data()
    if name == "ACS":
        return pd.read_parquet(folder / "acs_income.parquet")
    if name == "Taiwan":
        return pd.concat([pd.read_csv(folder / f"taiwan_credit_{part}.csv") for part in ("train", "test")])
    rows = pd.read_csv(folder / "compas_two_years.csv").query("race in ['African-American', 'Caucasian']")
    return rows.drop(columns="age_cat").assign(
        c_charge_degree=lambda r: (r["c_charge_degree"] == "F").astype(int)
    )


def booster() -> Any:
    return HistGradientBoostingClassifier(random_state=0)


@cache
def split_of(name: str, seed: int = 0, attribute: str | None = None) -> Split:
    usual, outcome, hidden, training, fitting = SETS[name]
    rows = rows_of(name).sample(frac=1, random_state=seed, ignore_index=True)[
        : training + fitting + MOST_JUDGING
    ]
    features = [column for column in rows if column not in (outcome, *hidden)]
    model = booster().fit(rows[features][:training], rows[outcome][:training])
    rows = rows[features].assign(
        group=rows[attribute or usual], outcome=rows[outcome], score=model.predict_proba(rows[features])[:, 1]
    )
    return Split(features, rows[:training], rows[training : training + fitting], rows[training + fitting :])


def oxonfair(split: Split, aims: tuple[float, ...]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{part}.csv" for part in ("fitting", "judging")]
        for path, rows in zip(paths, (split.fitting, split.judging), strict=True):
            rows[["group", "outcome", "score"]].to_csv(path, index=False)
        return run_in_peer(
            "oxonfair", SCRIPTS / "oxonfair_thresholds.py", *paths, *aims, memory_gigabytes=3
        ).result


def at_gap(points: list[Any], gap: float) -> float:
    """The accuracy of (accuracy, gap) points at this gap: on the line between its neighbours, or the nearest's."""
    accuracies, gaps = np.array(sorted(points, key=lambda point: point[1])).T
    return float(np.interp(gap, gaps, accuracies))


def thresholds(names: list[str]) -> list[Ratio]:
    print("| Group thresholds | Accuracy | Gap | OxonFair at that gap | Difference |\n|---|---|---|---|---|")
    ratios = []
    for name in names:
        split = split_of(name)
        accuracy, gap = split.achieved(split.fit("group_thresholds"))
        peer = oxonfair(split, PEER_AIMS)
        theirs = at_gap(peer["points"], gap)
        print(f"| {name} | {accuracy:.4f} | {gap:.4f} | {theirs:.4f} | {accuracy - theirs:+.4f} |")
        seconds = best_of(lambda split=split: split.fit("group_thresholds"), 7)  # type: ignore[misc]
        ratios.append(Ratio(f"Group thresholds, {name}", seconds, "OxonFair", peer["seconds"], 0.5))
        ratios.append(
            Ratio(
                "Of which the search",
                min(search_seconds(split) for _ in range(7)),
                "OxonFair",
                peer["seconds"],
            )
        )
    return ratios


def search_seconds(split: Split) -> float:
    """Without checking the options and the rows, and coding them."""
    spec, inputs = prepare(split.fitting, **OPTIONS)
    auditor = Auditor(inputs)
    auditor.study(spec)
    return best_of(lambda: fitted(auditor, spec, "group_thresholds"), 1)


def nine_groups(_: list[str]) -> list[Ratio]:
    from fairlearn.postprocessing import ThresholdOptimizer

    split = split_of("ACS", attribute="RAC1P")
    inputs, fitting = split.fitting[split.features], split.fitting
    model = booster().fit(split.train[split.features], split.train["outcome"])
    optimizer = ThresholdOptimizer(estimator=model, prefit=True, predict_method="predict_proba")
    theirs = best_of(
        lambda: optimizer.fit(inputs, fitting["outcome"], sensitive_features=fitting["group"]), 3
    )
    # Fairlearn's fit scores the rows, which ours is given.
    theirs -= best_of(lambda: model.predict_proba(inputs), 3)
    decision = optimizer.predict(
        split.judging[split.features], sensitive_features=split.judging["group"], random_state=0
    )
    ours = split.fit("group_thresholds").apply(split.judging, note=lambda _: None)["mitigated"]
    for title, own in (("group thresholds", ours), ("Fairlearn's optimizer", decision)):
        accuracy, gap = split.judged(own)
        rates = pd.Series(np.asarray(own)).groupby(split.judging["group"].to_numpy()).agg(["mean", "size"])
        large, overall = rates[rates["size"] >= LARGE_GROUP], np.mean(own)
        errors = (rates["mean"] - overall).abs() / np.sqrt(overall * (1 - overall) / rates["size"])
        print(
            f"ACS by RAC1P, {title}: accuracy {accuracy:.4f}; widest gap {gap:.4f}, or {np.ptp(large['mean']):.4f} "
            f"among the {len(large)} groups of {LARGE_GROUP:,} rows; the furthest group is {errors.max():.1f} "
            "standard errors from everyone"
        )
    try:
        print(f"OxonFair took {oxonfair(split, (TOLERANCE,))['seconds']:.2f} s")
    except (PastLimit, subprocess.CalledProcessError) as reason:
        print(
            f"OxonFair did not finish: {reason if isinstance(reason, PastLimit) else 'it stopped with an error'}"
        )
    seconds = best_of(lambda: split.fit("group_thresholds"), 5)
    return [
        Ratio("Group thresholds, ACS by RAC1P", seconds, "Fairlearn's optimizer, less scoring", theirs, 0.5)
    ]


def blind(names: list[str], seed: int) -> list[Ratio]:
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient

    print(
        "| Blind adjustment | Accuracy | Gap | Exponentiated gradient | Its gap | Ours at that gap | Repeats exactly |"
    )
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for name in names:
        split, peer = (
            split_of(name, seed),
            ExponentiatedGradient(booster(), DemographicParity(difference_bound=TOLERANCE / 2)),
        )
        start = time.perf_counter()
        peer.fit(split.train[split.features], split.train["outcome"], sensitive_features=split.train["group"])
        seconds = time.perf_counter() - start
        theirs, their_gap = split.judged(peer.predict(split.judging[split.features], random_state=0))
        ours = split.fit("blind_adjustment")
        accuracy, gap = split.achieved(ours)
        others = [
            split.achieved(split.fit("blind_adjustment", max_difference=aim, margin=0))
            for aim in (0.005, 0.02, 0.025, 0.03, 0.06, 0.15)
        ]
        level = at_gap([(accuracy, gap), *others], their_gap)
        repeats = ours.to_bytes() == split.fit("blind_adjustment").to_bytes()
        print(
            f"| {name} | {accuracy:.4f} | {gap:.4f} | {theirs:.4f} | {their_gap:.4f} | {level:.4f} | {repeats} |"
        )
        own = best_of(lambda split=split: split.fit("blind_adjustment"), 3)  # type: ignore[misc]
        ratios.append(Ratio(f"Blind adjustment, {name}", own, "Exponentiated gradient", seconds, 0.1))
    return ratios


def holds(names: list[str], splits: int) -> list[Ratio]:
    for name in names:
        gaps, warned = [], 0
        for seed in range(splits):
            split = split_of.__wrapped__(name, seed)
            mitigation = split.fit("group_thresholds")
            gaps.append(split.achieved(mitigation)[1])
            warned += any("too few to promise" in note for note in mitigation.notes)
        held = sum(gap <= TOLERANCE for gap in gaps)
        print(
            f"{name}: the tolerance held in {held} of {splits} splits; median gap {np.median(gaps):.4f}; "
            f"{warned} said that they could not promise it"
        )
    return []


def surface(_: list[str]) -> list[Ratio]:
    random = np.random.default_rng(0)
    group = random.integers(2, size=100_000)
    score = 1 / (1 + np.exp(-random.normal(0.3 * group, 1.5)))
    rows = pd.DataFrame(
        {"group": group, "score": score, "outcome": (random.random(len(score)) < score).astype(int)}
    )
    spec, inputs = prepare(rows, protected="group", target="outcome", score="score", positive_is="favourable")
    study = Auditor(inputs).study(spec)
    other = study.dataset.attributes[0].groups[1 - (study.references["group"].index or 0)]

    def ours() -> float:
        # A copy of the rows remembers nothing from the last run.
        pair = pair_of(replace(study, dataset=replace(study.dataset)), "group", other)
        pair.surface(500)
        return pair.at(pair.points()["split"])["performance"]

    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(Path(folder) / "rows.csv", index=False)
        peer = run_in_peer(
            "veritas", SCRIPTS / "veritas_tradeoff.py", Path(folder) / "rows.csv", memory_gigabytes=3
        ).result
    print(
        f"Best balanced accuracy of a pair of thresholds: {ours():.5f} exactly, {peer['split']:.5f} on Veritas's grid"
    )
    return [
        Ratio("Surface and exact points, 100,000 rows", best_of(ours, 15), "Veritas", peer["seconds"], 0.5)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help="thresholds, nine_groups, blind, holds or surface"
    )
    parser.add_argument("--data", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument(
        "--quick", action="store_true", help="3 splits, not 20, and one exponentiated gradient"
    )
    parser.add_argument("--seed", type=int, default=0, help="the split for blind adjustment")
    arguments = parser.parse_args()
    parts = {
        "thresholds": thresholds,
        "nine_groups": nine_groups,
        "blind": lambda names: blind(names[:1] if arguments.quick else names, arguments.seed),
        "holds": lambda names: holds(names, 3 if arguments.quick else 20),
        "surface": surface,
    }
    ratios: list[Ratio] = []
    for part in arguments.parts or parts:
        ratios += parts[part](arguments.data)
        print(flush=True)
    print_ratios(ratios)


if __name__ == "__main__":
    main()
