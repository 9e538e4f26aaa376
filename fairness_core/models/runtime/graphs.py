"""ONNX models, run by ONNX Runtime."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Callable, Sequence

import numpy as np
import pandas as pd

from . import Refusal, Unavailable
from .graph_facts import graph_facts
from .scorer import Columns, Scorer, frame_of

TYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(bool)": np.bool_,
    "tensor(string)": object,
}
FLOATS = ("tensor(float)", "tensor(double)")


class OnnxScorer(Scorer):
    """Takes one input for each column, or one matrix of them all."""

    def __init__(self, content: bytes, settings: dict[str, Any]) -> None:
        self.graph = graph_facts(content)
        if self.graph.has_external_data:
            raise Refusal("This ONNX model keeps its weights in other files.", "Export it as a single file.")
        super().__init__(_session(content), settings)
        self.content = content
        self.parts: dict[str, Any] = {}
        self.inputs = self.estimator.get_inputs()
        self.widths = [entry.shape[1] if len(entry.shape) > 1 else 1 for entry in self.inputs]
        outputs = self.estimator.get_outputs()
        self.label = next((o for o in outputs if o.type in TYPES and o.type not in FLOATS), None)
        self.score: Any = next((o for o in outputs if o.type in FLOATS or o.type.startswith("seq(map")), None)
        is_table = all(entry.type in TYPES and len(entry.shape) in (1, 2) for entry in self.inputs)
        if not is_table or not all(isinstance(w, int) for w in self.widths) or not (self.label or self.score):
            raise Refusal(
                "This ONNX model does not take rows of a table and give a prediction for each.",
                "Export it with a fixed number of input columns, or use a scoring command.",
            )

    def describe(self) -> dict[str, Any]:
        is_named = len(self.inputs) > 1 and set(self.widths) == {1}
        own = [entry.name for entry in self.inputs] if is_named else None
        entries = [entry for entry, width in zip(self.inputs, self.widths) for _ in range(width)]
        inputs = []
        for name, entry in zip(self.names(own, len(entries)) or (), entries):
            categories = self.graph.categories.get(entry.name) if is_named else None
            kind = "category" if categories else "text" if entry.type == "tensor(string)" else "number"
            inputs.append({"name": name, "kind": kind, "categories": categories or (), "takes_blanks": True})
        width = self.score.shape[-1] if self.score and len(self.score.shape) == 2 else 1
        # A network's single output is a probability if the task is binary; the range is checked on scoring.
        amounts = (
            self.label is None
            and width == 1
            and (self.graph.is_regressor or self.settings["task"] != "binary")
        )
        return {
            "description": "ONNX model",
            "inputs": inputs,
            "classes": self.graph.classes,
            "class_count": max(width, 2) if isinstance(width, int) else None,
            "amounts": amounts,
            "has_scores": self.score is not None and not amounts and not self.graph.gives_margins,
            "has_decisions": self.label is not None or amounts,
            "can_refit": False,
            "notes": self.notes,
        }

    @cached_property
    def nodes(self) -> Any:
        import onnx

        return onnx.load_model_from_string(self.content).graph.node

    def tensor(self, name: str, frame: pd.DataFrame) -> np.ndarray:
        """A value inside the graph, for these rows."""
        if name not in self.parts:
            self.parts[name] = _session(_up_to(self.content, name))
        return np.asarray(self._run(self.parts[name], name, frame))

    def _run(self, session: Any, output: str, frame: pd.DataFrame) -> Any:
        feed, start = {}, 0
        for entry, width in zip(self.inputs, self.widths):
            values = _typed(frame.iloc[:, start : start + width], TYPES[entry.type])
            feed[entry.name] = values if len(entry.shape) == 2 else values[:, 0]
            start += width
        if self.inputs[0].shape[0] != 1:
            return session.run([output], feed)[0]
        # The model was exported for one row at a time.
        singles = (
            {name: values[row : row + 1] for name, values in feed.items()} for row in range(len(frame))
        )
        return [session.run([output], single)[0][0] for single in singles]

    def predict(self, columns: Columns) -> np.ndarray:
        return np.asarray(self._run(self.estimator, (self.label or self.score).name, frame_of(columns)))

    def probabilities(self, columns: Columns) -> np.ndarray:
        answer = self._run(self.estimator, self.score.name, frame_of(columns))
        if self.score.type not in FLOATS:
            return np.array([[row[label] for label in self.graph.classes or ()] for row in answer])
        return np.asarray(answer, dtype=float)

    def call(self, function: Callable[..., Any], columns: Columns, args: Sequence[Any]) -> Any:
        return function(self, frame_of(columns), *args)

    def dump(self) -> bytes:
        raise Unavailable("An ONNX model is kept in its own file.")


def _session(content: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])


def _up_to(content: bytes, name: str) -> bytes:
    """The graph with this value as its one output, and without the nodes that it does not need."""
    import onnx

    model = onnx.load_model_from_string(content)
    graph, needed = model.graph, {name}
    for place in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[place].output):
            del graph.node[place]
        else:
            needed.update(graph.node[place].input)
    kept = [tensor for tensor in graph.initializer if tensor.name in needed]
    output = next((entry for entry in graph.input if entry.name == name), onnx.ValueInfoProto(name=name))
    model.graph.CopyFrom(onnx.helper.make_graph(graph.node, graph.name, graph.input, [output], kept))
    return model.SerializeToString()


def _typed(frame: pd.DataFrame, dtype: Any) -> np.ndarray:
    if dtype is object:
        # Converted imputers mark a blank text with the empty string.
        return frame.astype(object).where(frame.notna(), "").astype(str).to_numpy(dtype=object)
    values = frame.to_numpy()
    with np.errstate(invalid="ignore"):
        cast = values.astype(dtype)
    if cast.dtype.kind != "f" and (cast != values).any():
        name = frame.columns[(cast != values).any(axis=0)][0]
        raise Refusal(
            f"The model takes whole numbers for '{name}', which holds blanks or fractions.",
            "Correct those rows, or export the model with decimal inputs.",
        )
    return cast
