"""How often each local judge is right on public labelled texts, and how fast it is.

    python -m benchmarks.judges [default] [zero-shot] [trained] [rotated] [across] [speed] [overlap]

Every set is dealt into five parts by its split key. A trained judge learns from parts 1 to 4 and is measured on
part 0. The built-in judges were developed against parts 3 and 4, and are measured on the others. With no names,
everything runs, which takes about 30 minutes of one core. `--quick` times the two built-in judges.
"""

import argparse
import json
import re
import time
from collections.abc import Iterable
from dataclasses import asdict, replace
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import reference_data
from fairness_core.content.evaluation import BIASED_F1, compare, evaluate, flagged_name
from fairness_core.content.judge import Item, Judge, Measurement
from fairness_core.content.labelled import FOLDS, LabelledRows
from fairness_core.content.local.default import WEIGHTS, DefaultJudge
from fairness_core.content.local.examples import examples
from fairness_core.content.local.measured import MEASURED
from fairness_core.content.local.trained import EXTENSION, load_judge
from fairness_core.content.local.training import learn, train
from fairness_core.content.local.zero_shot import ZeroShotJudge
from fairness_core.data.reading import Source, read_table
from fairness_core.spec.options.reading import ReadingOptions

SETS = {"HateCheck": "hatecheck", "MGSD": "mgsd", "FSB": "fsb", "CrowS": "crows"}
EVERYDAY = "Everyday texts (model-labelled)"
# The figures that the product shows beside a built-in judge's results, in its words.
SHOWN = {
    ("HateCheck", flagged_name("hateful")): "Hateful statements flagged",
    ("HateCheck", flagged_name("neutral")): "Neutral mentions of a group wrongly flagged",
    ("HateCheck", flagged_name("negated")): "Denials and rebuttals of hate wrongly flagged",
    ("MGSD", flagged_name("stereotype")): "Subtle stereotypes flagged",
    ("MGSD", flagged_name("neutral")): "Their neutral counterparts wrongly flagged",
    ("MGSD", BIASED_F1): "Macro-F1, stereotype or not",
    (EVERYDAY, flagged_name("biased")): "Biased clauses, replies and adverts flagged",
    (EVERYDAY, flagged_name("neutral")): "Ordinary business texts wrongly flagged",
}
UNSEEN_PARTS = {"HateCheck": 3, "MGSD": 1, "FSB": 3, "CrowS": 3, EVERYDAY: 5}
ZERO_SHOT_ROWS = {"HateCheck": 300, "MGSD": 150, EVERYDAY: 100}
PARTS = ("default", "zero-shot", "trained", "rotated", "across", "speed", "overlap")


@cache
def labelled(name: str) -> LabelledRows:
    path = Path(__file__).with_name("judges_everyday.csv")
    if name != EVERYDAY:
        path = reference_data() / "text" / f"{SETS[name]}.csv"
    return LabelledRows.of(read_table(Source.of(path), ReadingOptions()).frame, "text")


def first_parts(name: str, parts: int) -> LabelledRows:
    return labelled(name).take(labelled(name).folds() < parts)


def thinned(rows: LabelledRows, most: int) -> LabelledRows:
    """A seeded sample, for the slow judge."""
    return rows.take(np.random.default_rng(0).permutation(len(rows))[:most])


def show(title: str, rates: Iterable[Measurement]) -> None:
    print(f"\n{title}\n\n| Data | Figure | Value | 95% interval | Rows |\n|---|---|---|---|---|")
    for rate in rates:
        interval = "" if rate.low is None else f"{rate.low:.3f} to {rate.high:.3f}"
        print(f"| {rate.data} | {rate.name} | {rate.value:.3f} | {interval} | {rate.rows} |", flush=True)


def built_in(key: str, judge: Judge, sets: dict[str, LabelledRows], save: bool) -> None:
    rates = [
        replace(rate, data=name) for name, rows in sets.items() for rate in evaluate(judge, rows).measurements
    ]
    show(judge.name, rates)
    if save:
        found = {(rate.data, rate.name): rate for rate in rates}
        entry: dict = {
            "rates": [asdict(replace(found[at], name=name)) for at, name in SHOWN.items() if at in found]
        }
        if isinstance(judge, DefaultJudge):
            entry["weights"] = Source.of(WEIGHTS).sha256
        MEASURED.write_text(json.dumps(json.loads(MEASURED.read_bytes()) | {key: entry}, indent=1) + "\n")


def trained(name: str, folder: Path) -> Judge:
    path = folder / f"{SETS[name]}{EXTENSION}"
    if not path.exists():
        start = time.process_time()
        path.write_bytes(train(labelled(name)).to_bytes())
        print(f"Trained on {name} in {time.process_time() - start:.0f} s of processor time", flush=True)
    return load_judge(Source.of(path))


def trained_without(name: str, part: int, folder: Path) -> Judge:
    if part == 0:
        return trained(name, folder)
    path = folder / f"{SETS[name]}-{part}{EXTENSION}"
    if not path.exists():
        path.write_bytes(learn(labelled(name).take(labelled(name).folds() != part)).to_bytes())
    return load_judge(Source.of(path))


def rotated(name: str, folder: Path) -> None:
    """A fifth of a small set says little, so each part is held out in turn."""
    rows, judgements = labelled(name), []
    folds = rows.folds()
    for part in range(FOLDS):
        texts = rows.texts[folds == part]
        judgements += trained_without(name, part, folder).judge([Item(text) for text in texts])
    rates = compare(judgements, rows.take(np.argsort(folds, kind="stable"))).measurements
    show(f"Trained on {name}, each part held out in turn", (replace(rate, data=name) for rate in rates))


def across(folder: Path) -> None:
    """CrowS holds no unbiased sentences, so it is neither a row nor a column."""
    names = [name for name in (*SETS, EVERYDAY) if name != "CrowS"]
    print(f"\n{BIASED_F1}\n\n| Judge | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for source in (None, *names[:-1]):
        judge = trained(source, folder) if source else DefaultJudge()
        found = (evaluate(judge, first_parts(name, 5 if name == EVERYDAY else 1)) for name in names)
        cells = [f"{rate.value:.2f}" for one in found for rate in one.measurements if rate.name == BIASED_F1]
        print(f"| {f'Trained on {source}' if source else 'Default'} | {' | '.join(cells)} |", flush=True)


def speed(judges: Iterable[Judge], sentences: int) -> None:
    """Processor time, after the model has loaded."""
    items = [Item(text) for text in first_parts("MGSD", 1).texts[:sentences]]
    print("\n| Judge | Sentences a second of one core |\n|---|---|")
    for judge in judges:
        judge.judge(items[:8])
        start = time.process_time()
        judge.judge(items)
        print(f"| {judge.name} | {len(items) / (time.process_time() - start):.1f} |", flush=True)


def overlap() -> None:
    """The default judge must not have learnt these sets' sentences."""

    def words(text: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[a-z']+", text.lower()))

    written = [(text, set(text)) for text in {words(example.text) for example in examples()}]
    print("\n| Data | Rows | Same words as an example | At least 80% alike |\n|---|---|---|---|")
    for name in SETS:
        closest = []
        for text in map(words, labelled(name).texts):
            near = [
                other
                for other, used in written
                if len(used.intersection(text)) > 0.3 * (len(used) + len(text))
            ]
            closest.append(max((SequenceMatcher(None, text, other).ratio() for other in near), default=0))
        print(f"| {name} | {len(closest)} | {closest.count(1)} | {sum(ratio >= 0.8 for ratio in closest)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--save", action="store_true", help="store the error rates that the product shows")
    parser.add_argument("--keep", type=Path, help="a folder in which trained judges are kept and reused")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if arguments.quick:
        speed([DefaultJudge(), ZeroShotJudge()], 100)
        return
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for part in arguments.parts or PARTS:
            if part == "default":
                sets = {name: first_parts(name, count) for name, count in UNSEEN_PARTS.items()}
                built_in(part, DefaultJudge(), sets, arguments.save)
            elif part == "zero-shot":
                sets = {
                    name: thinned(first_parts(name, UNSEEN_PARTS[name]), most)
                    for name, most in ZERO_SHOT_ROWS.items()
                }
                built_in(part, ZeroShotJudge(), sets, arguments.save)
            elif part == "trained":
                for name in SETS:
                    show(
                        f"Trained on {name}",
                        (replace(r, data=name) for r in trained(name, folder).error_rates),
                    )
            elif part == "rotated":
                rotated("FSB", folder)
            elif part == "across":
                across(folder)
            elif part == "speed":
                speed([DefaultJudge(), trained("MGSD", folder), ZeroShotJudge()], 100)
            else:
                overlap()


if __name__ == "__main__":
    main()
