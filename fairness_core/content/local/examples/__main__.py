"""Rebuilds the default judge's weights. Measure it again afterwards: `python -m benchmarks.judges default --save`."""

import numpy as np

from fairness_core.analysis.study import no_progress
from fairness_core.content.judgement import LABELS, STEREOTYPE
from fairness_core.content.local.default import NO_GROUP, WEIGHTS
from fairness_core.content.local.examples import examples
from fairness_core.content.local.groups import mentions
from fairness_core.content.local.training import RANK, coded, fine_tuned
from fairness_core.content.local.weights import DEFAULT_MODEL, Description

EPOCHS = 2


def main() -> None:
    rows = examples()
    columns = {head: [getattr(row, head) for row in rows] for head in ("label", "kind")}
    columns["dimension"] = [row.dimension or (None if mentions(row.text) else NO_GROUP) for row in rows]
    classes = {head: sorted(filter(None, set(values))) for head, values in columns.items()} | {
        "label": list(LABELS)
    }
    targets = {head: coded(columns[head], names) for head, names in classes.items()}
    targets["severity"] = np.array([row.severity if row.label == STEREOTYPE else np.nan for row in rows])
    about = Description(
        model=DEFAULT_MODEL,
        fingerprint="",
        rank=RANK,
        classes=classes,
        biased_labels=[STEREOTYPE],
        severity_cuts=(0, 0.55, 0.78),
        rows=len(rows),
    )
    WEIGHTS.write_bytes(
        fine_tuned(about, [row.text for row in rows], targets, EPOCHS, no_progress).to_bytes()
    )


if __name__ == "__main__":
    main()
