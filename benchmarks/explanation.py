"""SHAP values against `shap.Explainer` on the predict function, and the cost of a large file.

python -m benchmarks.explanation [--quick]
"""

import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shap
from onnxruntime import InferenceSession
from skl2onnx import to_onnx
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.timing import Ratio, best_of, print_ratios, reference_data
from fairness_core.analysis.shapley.explainer import Explainer, method_for
from fairness_core.analysis.shapley.game import Game
from fairness_core.api import prepare
from fairness_core.data.reading import Source
from fairness_core.engine.auditor import Auditor
from fairness_core.models import Model, load_model, wrap_model
from fairness_core.spec.audit_spec import AuditSpec

ROWS = BACKGROUND = 100
CHECKED_ROWS = 8
# The most features whose every subset can be scored in seconds, and enough that neither side enumerates.
ENUMERATED_FEATURES = 12
REFERENCE_RUNS = 50

Predict = Callable[[Any], np.ndarray]


def models() -> dict[str, tuple[Any, float]]:
    """Each with the largest share of the peer's time that is acceptable."""
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    boosted = HistGradientBoostingClassifier(random_state=0)
    forest = RandomForestClassifier(40, max_depth=10, random_state=0)
    network = MLPClassifier([32], max_iter=30, random_state=0)
    return {
        "Logistic regression": (linear, 0.1),
        "Boosted trees": (boosted, 0.1),
        "Forest": (forest, 0.1),
        "ONNX logistic regression": (clone(linear), 0.1),
        "ONNX boosted trees": (GradientBoostingClassifier(max_features="sqrt", random_state=0), 0.1),
        "ONNX forest": (clone(forest), 0.1),
        "Calibrated linear model": (CalibratedClassifierCV(clone(linear), method="isotonic", cv=2), 0.1),
        "Calibrated boosted trees": (CalibratedClassifierCV(clone(boosted), cv=2), 0.1),
        "Black box (trees after PCA)": (make_pipeline(StandardScaler(), PCA(8), clone(boosted)), 0.5),
        "Black box (a network)": (make_pipeline(StandardScaler(), network), 0.5),
    }


def scoring(name: str, estimator: Any, rows: pd.DataFrame, folder: Path) -> tuple[Model, Predict]:
    """The model as the product holds it, which for ONNX is in a worker, and the peer's predict function."""
    if not name.startswith("ONNX"):
        return wrap_model(estimator, AuditSpec.of()), lambda frame: estimator.predict_proba(frame)[:, 1]
    graph = to_onnx(estimator, rows.head(1).to_numpy(np.float32), options={"zipmap": False})
    (path := folder / f"{name}.onnx").write_bytes(graph.SerializeToString())
    session = InferenceSession(path)
    return (
        load_model(Source.of(path), AuditSpec.of(features=list(rows.columns)), True),
        lambda frame: session.run(["probabilities"], {"X": np.asarray(frame, np.float32)})[0][:, 1],
    )


def compare(
    name: str, model: Model, predict: Predict, target: float, test: pd.DataFrame
) -> tuple[Ratio, str]:
    rows, background = test.head(ROWS), test.iloc[ROWS : ROWS + BACKGROUND]
    game = Game(model, np.array([0.0, 1.0]))
    found: dict[str, np.ndarray] = {}

    def ours(rows: pd.DataFrame, seed: int = 0) -> np.ndarray:
        method = method_for(game, background, seed)
        return Explainer(method, background, np.full(BACKGROUND, 1 / BACKGROUND), seed).values(rows)

    # Both sides compile before they are timed.
    peer = shap.Explainer(predict, background, seed=0)
    peer(rows.head(1), silent=True)
    ours(rows.head(1))
    seconds = best_of(lambda: found.update(ours=ours(rows)), 2)
    peer_seconds = best_of(lambda: found.update(peer=peer(rows, silent=True).values), 1)
    checked = rows.head(CHECKED_ROWS)
    if test.shape[1] <= ENUMERATED_FEATURES:
        basis, exact = "every subset", shap.ExactExplainer(predict, background)(checked, silent=True).values
    else:
        runs = [ours(checked, seed) for seed in range(1, REFERENCE_RUNS + 1)]
        basis, exact = f"the mean of {REFERENCE_RUNS} other runs", np.mean(runs, axis=0)
    own, other = (np.sqrt(np.mean((found[side][:CHECKED_ROWS] - exact) ** 2)) for side in ("ours", "peer"))
    title = f"{name}, {test.shape[1]} features"
    line = f"| {title} | {own:.2g} | {other:.2g} | {basis} | {'met' if own <= other else 'missed'} |"
    return Ratio(f"{title}, {ROWS} rows", seconds, "shap.Explainer", peer_seconds, target), line


def first_result(test: pd.DataFrame, estimator: Any, count: int) -> float:
    """What the Explain page waits for, once the Metrics page has been shown."""
    frame = test.sample(count, replace=True, random_state=0, ignore_index=True)
    spec, inputs = prepare(
        frame, model=estimator, protected=["SEX"], target="repaid", positive_is="favourable"
    )

    def once() -> float:
        auditor = Auditor(inputs)
        auditor.result(spec, [])
        return best_of(lambda: auditor.result(spec, ["explain"]), 1)

    return min(once(), once())


def main() -> None:
    warnings.simplefilter("ignore")
    train, test = (pd.read_csv(reference_data() / f"taiwan_credit_{part}.csv") for part in ("train", "test"))
    every = [name for name in train if name != "repaid"]
    ratios, errors = [], []
    for features in [every] if "--quick" in sys.argv else [every[:ENUMERATED_FEATURES], every]:
        fitted = models()
        for name, (estimator, target) in fitted.items():
            estimator.fit(train[features], train["repaid"])
            with tempfile.TemporaryDirectory() as folder:
                model, predict = scoring(name, estimator, test[features], Path(folder))
                with model:
                    ratio, line = compare(name, model, predict, target, test[features])
            ratios.append(ratio)
            errors.append(line)
    for name in ("Logistic regression", "Boosted trees"):
        small, large = (
            first_result(test[[*every, "repaid"]], fitted[name][0], n) for n in (10_000, 1_000_000)
        )
        ratios.append(Ratio(f"{name}: first result on 1,000,000 rows", large, "on 10,000 rows", small, 1.25))
    print_ratios(ratios)
    print("\n| Model | Our error (RMS) | shap's error | Against | No greater |\n|---|---|---|---|---|")
    print("\n".join(errors))


if __name__ == "__main__":
    main()
