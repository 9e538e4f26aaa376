"""Runs beside the estimator: its trees as flat arrays, and rows as those trees see them."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairness_core.analysis.shapley.graph_reading import ensemble_of, graph_trees, is_graph
from fairness_core.errors import NotApplicable
from fairness_core.models.runtime.inspection import is_nameless, library_of, members_of

# By node: `left` and `right` (-1 at a leaf), `feature`, `threshold` (left if at most this), `blank_left` and
# `value`. `members` gives, for each node that splits on categories, those that go left.
Tree = dict[str, Any]

_AVERAGED = ("DecisionTree", "ExtraTree", "RandomForest")
# The folds of a calibrated model may each encode rows their own way, so their columns are numbered apart.
_FOLD_COLUMNS = 2**32


def read_trees(estimator: Any, frame: pd.DataFrame, coefficients: np.ndarray) -> dict[str, Any]:
    """Every tree's nodes, end to end. `feature` indexes `used`, the columns that any of them splits on."""
    trees = list(_trees(split_pipeline(estimator)[1], coefficients))
    sizes = [len(tree["left"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = {
        key: np.concatenate([np.asarray(tree[key]) for tree in trees])
        for key in ("left", "right", "feature", "threshold", "blank_left", "value")
    }
    is_split = nodes["left"] >= 0
    if not is_split.any():
        raise NotApplicable("The trees have no splits.")
    for side in ("left", "right"):
        nodes[side] = np.where(is_split, nodes[side] + np.repeat(roots, sizes), -1)
    used, nodes["feature"][is_split] = np.unique(nodes["feature"][is_split], return_inverse=True)
    sets = {
        root + node: members
        for root, tree in zip(roots, trees, strict=True)
        for node, members in tree.get("members", {}).items()
    }
    widest = max((max(members, default=0) for members in sets.values()), default=0)
    nodes["set"], table = np.full(len(is_split), -1), np.zeros((len(sets), widest + 1), dtype=bool)
    for place, (node, members) in enumerate(sets.items()):
        nodes["set"][node], table[place, members] = place, True
    outputs = np.array([tree.get("output", 0) for tree in trees])
    return {**nodes, "members": table, "roots": roots, "outputs": outputs, "used": used}


def read_rows(estimator: Any, frame: pd.DataFrame, used: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    """The numbers that the trees compare, and which of them change with each of the model's inputs."""
    matrix = _matrix(estimator, frame, used)
    steps, final = split_pipeline(estimator)
    if not steps and not is_graph(final) and all(map(_reads_as_given, _folds(final))):
        return matrix, {str(name): used % _FOLD_COLUMNS == place for place, name in enumerate(frame.columns)}
    moved = {}
    for name, column in frame.items():
        rolled = frame.copy(deep=False)
        rolled[name] = column.take(np.roll(np.arange(len(frame)), 1)).set_axis(frame.index)
        other = _matrix(estimator, rolled, used)
        moved[str(name)] = ((other != matrix) & ~(np.isnan(other) & np.isnan(matrix))).any(axis=0)
    return matrix, moved


def split_pipeline(estimator: Any) -> tuple[list[Any], Any]:
    """The transformers, and the estimator that they feed."""
    if hasattr(estimator, "steps"):
        later, final = split_pipeline(estimator.steps[-1][1])
        first = [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")]
        return first + later, final
    if hasattr(estimator, "best_estimator_"):
        return split_pipeline(estimator.best_estimator_)
    if type(estimator).__name__ in (
        "FrozenEstimator",
        "TunedThresholdClassifierCV",
        "FixedThresholdClassifier",
    ):
        return split_pipeline(getattr(estimator, "estimator_", estimator.estimator))
    return [], estimator


def is_calibrated(final: Any) -> bool:
    return hasattr(final, "calibrated_classifiers_")


def transformed(estimator: Any, rows: Any) -> tuple[Any, Any]:
    """The rows as they reach the final estimator, and that estimator."""
    steps, final = split_pipeline(estimator)
    if (steps or is_calibrated(final)) and isinstance(rows, pd.DataFrame) and is_nameless(estimator):
        rows = rows.to_numpy()
    for step in steps:
        rows = step.transform(rows)
    return rows, final


def _folds(final: Any) -> list[Any]:
    return members_of(final) if is_calibrated(final) else [final]


def _reads_as_given(estimator: Any) -> bool:
    steps, final = split_pipeline(estimator)
    return not steps and getattr(final, "_preprocessor", None) is None


def _matrix(estimator: Any, frame: pd.DataFrame, used: np.ndarray) -> np.ndarray:
    if is_graph(estimator):
        return estimator.tensor(ensemble_of(estimator).input[0], frame)[:, used].astype(float)
    rows, final = transformed(estimator, frame)
    folds, columns = np.divmod(used, _FOLD_COLUMNS)
    members = _folds(final)
    return np.hstack(
        [_compared(*transformed(members[fold], rows), columns[folds == fold]) for fold in np.unique(folds)]
    )


def _compared(rows: Any, final: Any, used: np.ndarray) -> np.ndarray:
    library, is_histogram = library_of(final), hasattr(final, "_predictors")
    if is_histogram and final._preprocessor is not None:
        rows = final._preprocessor.transform(rows)
    if isinstance(rows, pd.DataFrame):
        columns = [column for _, column in rows.iloc[:, used].items()]
        matrix = np.column_stack([_numbers(column) for column in columns])
    elif hasattr(rows, "tocsc"):
        stored = rows.tocsc()[:, used].tocoo()
        matrix = np.full(stored.shape, np.nan if library == "xgboost" else 0.0)
        matrix[stored.row, stored.col] = stored.data
    else:
        matrix = np.asarray(rows)[:, used].astype(float)
    return matrix if is_histogram or library == "lightgbm" else matrix.astype(np.float32).astype(float)


def _numbers(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.where(column.isna(), np.nan, column.cat.codes)
    return column.to_numpy(dtype=float, na_value=np.nan)


def _trees(final: Any, coefficients: np.ndarray) -> Iterator[Tree]:
    library, kind = library_of(final), type(final).__name__
    if is_graph(final):
        return graph_trees(final, coefficients)
    if is_calibrated(final):
        return _calibrated(final)
    if library == "xgboost" and hasattr(final, "get_booster"):
        return _xgboost(final.get_booster(), stops_early=True)
    if library == "xgboost":
        return _xgboost(final, stops_early=bool(final.attr("scikit_learn")))
    if library == "lightgbm":
        return _lightgbm(getattr(final, "booster_", final))
    if library == "sklearn" and kind.startswith("HistGradientBoosting"):
        return (_histogram(tree, i) for trees in final._predictors for i, tree in enumerate(trees))
    if library == "sklearn" and kind.startswith("GradientBoosting"):
        rate = np.array([final.learning_rate])
        return (_plain(tree, rate, i) for trees in final.estimators_ for i, tree in enumerate(trees))
    if library == "sklearn" and kind.startswith(_AVERAGED):
        members = getattr(final, "estimators_", [final])
        return (_plain(tree, coefficients / len(members), 0) for tree in members)
    raise NotApplicable("The model is not made of trees.")


def _calibrated(final: Any) -> Iterator[Tree]:
    if len(final.classes_) != 2:
        raise NotApplicable("Each class is calibrated apart.")
    for fold, member in enumerate(_folds(final)):
        for tree in _trees(split_pipeline(member)[1], np.array([0.0, 1.0])):
            feature = np.asarray(tree["feature"], dtype=np.int64) + fold * _FOLD_COLUMNS
            yield {**tree, "feature": feature, "output": fold}


def _plain(estimator: Any, coefficients: np.ndarray, output: int) -> Tree:
    tree = estimator.tree_
    return {
        "left": tree.children_left,
        "right": tree.children_right,
        "feature": tree.feature,
        "threshold": tree.threshold,
        "blank_left": tree.missing_go_to_left,
        "value": tree.value[:, 0] @ coefficients,
        "output": output,
    }


def _histogram(tree: Any, output: int) -> Tree:
    nodes = tree.nodes
    bits = np.unpackbits(tree.raw_left_cat_bitsets.view(np.uint8), axis=1, bitorder="little")
    return {
        "left": np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
        "right": nodes["right"].astype(int),
        "feature": nodes["feature_idx"],
        "threshold": nodes["num_threshold"],
        "blank_left": nodes["missing_go_to_left"],
        "value": nodes["value"],
        "members": {
            node: np.flatnonzero(bits[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(nodes["is_categorical"])
        },
        "output": output,
    }


def _xgboost(booster: Any, stops_early: bool) -> Iterator[Tree]:
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"].get("model", {})
    if "trees" not in model:
        raise NotApplicable("The booster is not a plain sum of trees.")
    best = booster.attr("best_iteration") if stops_early else None
    count = None if best is None else model["iteration_indptr"][int(best) + 1]
    for tree, output in zip(model["trees"][:count], model["tree_info"], strict=False):
        conditions = np.array(tree["split_conditions"], dtype=np.float32)
        # XGBoost sends the listed categories right, and numbers left only when strictly below the condition.
        turned = np.array(tree["split_type"], dtype=bool) & (np.array(tree["left_children"]) >= 0)
        spans = zip(
            tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
        )
        yield {
            "left": np.where(turned, tree["right_children"], tree["left_children"]),
            "right": np.where(turned, tree["left_children"], tree["right_children"]),
            "feature": tree["split_indices"],
            "threshold": np.nextafter(conditions, np.float32(-np.inf)),
            "blank_left": np.array(tree["default_left"], dtype=bool) ^ turned,
            "value": conditions,
            "members": {node: tree["categories"][start : start + size] for node, start, size in spans},
            "output": output,
        }


def _lightgbm(booster: Any) -> Iterator[Tree]:
    model = booster.dump_model()
    for number, entry in enumerate(model["tree_info"]):
        nodes, rows, members = [entry["tree_structure"]], [], {}
        # The list grows as children are found, which numbers the nodes breadth first.
        for place, node in enumerate(nodes):
            if "left_child" not in node:
                rows.append((-1, -1, 0, 0.0, False, node["leaf_value"]))
                continue
            if node["decision_type"] == "==":
                members[place] = [int(code) for code in str(node["threshold"]).split("||")]
                threshold, blank_left = 0.0, False
            else:
                threshold = node["threshold"]
                blank_left = threshold >= 0 if node["missing_type"] == "None" else node["default_left"]
            rows.append((len(nodes), len(nodes) + 1, node["split_feature"], threshold, blank_left, 0.0))
            nodes += [node["left_child"], node["right_child"]]
        keys = ("left", "right", "feature", "threshold", "blank_left", "value")
        tree = dict(zip(keys, zip(*rows, strict=True), strict=True))
        yield {**tree, "members": members, "output": number % model["num_tree_per_iteration"]}
