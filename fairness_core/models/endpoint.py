"""A model served over HTTP in MLflow's /invocations format."""

import json
from typing import Any

import pandas as pd

from fairness_core.errors import InputError
from fairness_core.models.connection import Connection, Service, TooLong, checked_url
from fairness_core.models.external import ExternalModel
from fairness_core.spec.audit_spec import AuditSpec

TOKEN_VARIABLE = "FAIRNESS_MODEL_TOKEN"
SCORING = Service(TOKEN_VARIABLE, "model_url", "model_timeout", "model_retries", longest_pause=10)
MOST_BYTES_A_ROW = 100_000


class EndpointModel(ExternalModel):
    def __init__(self, spec: AuditSpec) -> None:
        url = checked_url(spec.model_url or "", SCORING)
        url = url.copy_with(path="/invocations") if url.path == "/" else url
        self._connection = Connection(url, SCORING, spec.model_timeout, spec.model_retries)
        super().__init__(self._connection.name, "scoring endpoint", spec)

    def _exchange(self, rows: pd.DataFrame) -> pd.DataFrame:
        predictions: list[Any] = []
        for start in range(0, len(rows), self._spec.model_batch):
            predictions += self._score(rows.iloc[start : start + self._spec.model_batch])
        if len({type(item) for item in predictions if isinstance(item, list | dict)}) > 1:
            raise self._malformed()
        try:
            return pd.DataFrame(predictions)
        except (TypeError, ValueError, AttributeError):
            raise self._malformed() from None

    def _score(self, batch: pd.DataFrame) -> list[Any]:
        data = batch.astype(object).where(batch.notna(), None).to_numpy().tolist()
        body = json.dumps({"dataframe_split": {"columns": list(batch.columns), "data": data}}, default=str)
        try:
            answer = json.loads(self._post(body, len(batch) * MOST_BYTES_A_ROW))
        except InputError:
            raise
        except (ValueError, RecursionError, TooLong):
            raise self._malformed() from None
        # MLflow 1 answered with the bare list.
        predictions = answer.get("predictions") if isinstance(answer, dict) else answer
        if not isinstance(predictions, list) or len(predictions) != len(batch):
            raise self._malformed()
        return predictions

    def _post(self, body: str, most_bytes: int) -> bytes:
        reply = self._connection.post(body, most_bytes)
        if reply.status < 300:
            return reply.content
        text = f"{self.name} answered with status {reply.status}"
        if reply.status == 413:
            raise InputError(
                f"{text}: the request was too large.", "Send fewer rows at a time.", "model_batch"
            )
        said = self._connection.complaint(reply)
        raise InputError(
            f"{text}: {said}." if said else f"{text}.",
            "Check its address and the model's input columns.",
            "model_url",
        )

    def _malformed(self) -> InputError:
        return InputError(
            f"{self.name} did not answer with one prediction for each row.",
            "Check that it is an MLflow /invocations endpoint.",
            "model_url",
        )

    def close(self) -> None:
        self._connection.close()
