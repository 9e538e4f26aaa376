"""Tables in awkward shapes, each with a model, training rows, a baseline and a spec."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import tomli_w
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

SHAPES = {
    "wide": "200 columns in Parquet, all but the roles read by a logistic regression",
    "awkward": "60 groups, text labels and weights in a CSV, with a boosted model whose scores are heavily tied",
}
TRAINING_ROWS = 5_000
_ROLES = ("sex", "region", "channel", "outcome", "weight", "challenger")


@dataclass(frozen=True)
class Case:
    shape: str
    rows: int
    folder: Path

    @property
    def spec(self) -> Path:
        return self.folder / "spec.toml"

    @property
    def files(self) -> dict[str, Path]:
        ending = "parquet" if self.shape == "wide" else "csv"
        tables = {role: self.folder / f"{role}.{ending}" for role in ("data", "train", "baseline")}
        return tables | {"model": self.folder / "model.joblib"}


def write_case(shape: str, rows: int, parent: Path) -> Case:
    """New random rows, unless `parent` already holds this case."""
    case = Case(shape, rows, parent / f"{shape}-{rows}")
    if case.spec.exists():
        return case
    case.folder.mkdir(parents=True, exist_ok=True)
    sizes = {"data": rows, "train": TRAINING_ROWS, "baseline": TRAINING_ROWS}
    tables = {role: _table(shape, size) for role, size in sizes.items()}
    for role, table in tables.items():
        (table.to_parquet if shape == "wide" else table.to_csv)(case.files[role], index=False)
    train = tables["train"]
    model = (
        LogisticRegression() if shape == "wide" else HistGradientBoostingClassifier(max_iter=3, max_depth=3)
    )
    joblib.dump(
        model.fit(train.drop(columns=list(_ROLES), errors="ignore"), train["outcome"]), case.files["model"]
    )
    options: dict[str, Any] = {role: path.name for role, path in case.files.items()} | {
        "protected": ["sex", "region"],
        "target": "outcome",
        "positive_is": "favourable",
        "segment": "channel",
        "challenger_score": ["challenger"],
    }
    if shape == "awkward":
        options |= {"positive": ["Repaid"], "weight": "weight"}
    case.spec.write_text(tomli_w.dumps(options))
    return case


def _table(shape: str, rows: int) -> pd.DataFrame:
    random = np.random.default_rng()
    is_wide = shape == "wide"

    def words(choices: list[str], shares: np.ndarray) -> pd.Series:
        codes = random.choice(len(choices), rows, p=shares / shares.sum())
        return pd.Series(pd.array(choices, dtype="str").take(codes))

    regions = 5 if is_wide else 60
    sex = words(["Male", "Female"], np.ones(2))
    features = {f"x{number}": random.normal(size=rows).round(1) for number in range(195 if is_wide else 12)}
    features["x0"] = (features["x0"] - 0.5 * (sex == "Female").to_numpy()).round(1)
    merit = features["x0"] + features["x1"] - 0.5 * features["x2"]
    repaid = merit + random.logistic(size=rows) > -0.25
    roles = {
        "sex": sex,
        "region": words([f"Region {number}" for number in range(regions)], 1 / np.arange(5, 5 + regions)),
        "channel": words(["Branch", "Online", "Broker"], np.ones(3)),
        "outcome": repaid.astype(int) if is_wide else np.where(repaid, "Repaid", "Defaulted"),
        "challenger": (1 / (1 + np.exp(-merit))).round(2),
    }
    weights = {} if is_wide else {"weight": random.lognormal(sigma=0.5, size=rows).round(2)}
    return pd.DataFrame(roles | weights | features)
