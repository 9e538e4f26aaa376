"""Runs beside an ONNX model: the trees of its one tree ensemble, laid out as in `tree_reading`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairness_core.errors import NotApplicable

_OPERATORS = {"TreeEnsembleClassifier": "class", "TreeEnsembleRegressor": "target"}


def is_graph(estimator: Any) -> bool:
    # A worker imports the runtime under another name, so its classes are not this package's.
    return type(estimator).__name__ == "OnnxScorer"


def ensemble_of(scorer: Any) -> Any:
    found = [node for node in scorer.nodes if node.op_type in _OPERATORS]
    if len(found) != 1:
        raise NotApplicable("The graph is not one ensemble of trees.")
    return found[0]


def graph_trees(scorer: Any, coefficients: np.ndarray) -> Iterator[dict[str, Any]]:
    ensemble = ensemble_of(scorer)
    settings, kind = _settings(ensemble), _OPERATORS[ensemble.op_type]
    nodes = _nodes(settings)
    trees, numbers = settings["nodes_treeids"], settings["nodes_nodeids"]
    outputs, weights = settings[f"{kind}_ids"], settings[f"{kind}_weights"]
    if kind == "class" and settings.get("post_transform", b"NONE") == b"NONE":
        # The leaves hold probabilities. Of two classes, only the second's may be stored, as class 0.
        factors = coefficients[outputs] if outputs.any() else coefficients[-1] - coefficients[0]
        outputs, weights = np.zeros_like(outputs), weights * factors
    elif settings.get("aggregate_function") == b"AVERAGE":
        weights = weights / len(np.unique(trees))
    leaves = _by_tree(settings[f"{kind}_treeids"])
    for number, own in _by_tree(trees).items():
        places = np.zeros(numbers[own].max() + 1, dtype=int)
        places[numbers[own]] = np.arange(len(own))
        tree = {key: values[own] for key, values in nodes.items()}
        for side in ("left", "right"):
            tree[side] = np.where(tree["is_leaf"], -1, places[tree[side]])
        members = {node: [int(tree["threshold"][node])] for node in np.flatnonzero(tree["is_equality"])}
        for output in np.unique(outputs[leaves[number]]):
            paid = leaves[number][outputs[leaves[number]] == output]
            value = np.bincount(places[settings[f"{kind}_nodeids"][paid]], weights[paid], len(own))
            yield {**tree, "value": value, "members": members, "output": output}


def _settings(node: Any) -> dict[str, Any]:
    import onnx

    found = {}
    for attribute in node.attribute:
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto):
            value = onnx.numpy_helper.to_array(value)
        found[attribute.name.removesuffix("_as_tensor")] = (
            np.array(value) if isinstance(value, list) else value
        )
    return found


def _nodes(settings: dict[str, Any]) -> dict[str, np.ndarray]:
    """Every kind of test restated as "left if at most the threshold", or "left if equal to it"."""
    modes, threshold = settings["nodes_modes"], settings["nodes_values"].astype(float)
    turned = np.isin(modes, [b"BRANCH_GT", b"BRANCH_GTE", b"BRANCH_NEQ"])
    is_strict = np.isin(modes, [b"BRANCH_LT", b"BRANCH_GTE"])
    is_equality = np.isin(modes, [b"BRANCH_EQ", b"BRANCH_NEQ"])
    if not np.isin(threshold[is_equality], np.arange(2**16)).all():
        raise NotApplicable("The trees test for numbers that are not categories' codes.")
    blank_passes = (settings.get("nodes_missing_value_tracks_true", 0) == 1) | (modes == b"BRANCH_NEQ")
    passed, failed = settings["nodes_truenodeids"], settings["nodes_falsenodeids"]
    return {
        "left": np.where(turned, failed, passed),
        "right": np.where(turned, passed, failed),
        "feature": settings["nodes_featureids"],
        "threshold": np.where(is_strict, np.nextafter(threshold, -np.inf), threshold),
        "blank_left": blank_passes ^ turned,
        "is_leaf": modes == b"LEAF",
        "is_equality": is_equality,
    }


def _by_tree(trees: np.ndarray) -> dict[int, np.ndarray]:
    """Each tree's entries in their own order, which puts its root first."""
    order = np.argsort(trees, kind="stable")
    numbers, starts = np.unique(trees[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))
