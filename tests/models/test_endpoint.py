"""A model behind a loopback stand-in for MLflow's scoring server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from fairness_core.errors import InputError
from fairness_core.models import connection, external_model
from fairness_core.spec.audit_spec import AuditSpec
from tests.models.kit import X, Y, assert_close, pipeline

FITTED = pipeline().fit(X, Y)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])), parse_constant=pytest.fail)
        rows = pd.DataFrame(**body["dataframe_split"])
        self.server.seen.append((self.path, self.headers["Authorization"], rows))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status is None:
            self.server.done.wait(30)
            return
        answer = {"predictions": self.server.answer(rows)} if status == 200 else {"message": "Bad\nschema."}
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.statuses, server.done = [], [], threading.Event()
        server.answer = lambda rows: FITTED.predict_proba(rows).tolist()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()


def model_of(url, **options):
    return external_model(AuditSpec.of(model_url=url, features=list(X.columns), **options))


@pytest.mark.parametrize(
    "shape",
    [
        lambda scores: scores.tolist(),
        lambda scores: scores[:, 1].tolist(),
        lambda scores: [{"1": one, "0": zero} for zero, one in scores],
        lambda scores: [{"prediction": int(one > 0.5), "score": one} for _, one in scores],
    ],
)
def test_batches_of_the_named_columns_come_back_in_order(server, shape, monkeypatch):
    monkeypatch.setenv("FAIRNESS_MODEL_TOKEN", "made-up")
    server.answer = lambda rows: shape(FITTED.predict_proba(rows))
    rows = X.assign(income=[np.nan, *X.income[1:]], secret="kept")
    with model_of(server.url, model_batch=128) as model:
        assert_close(model.probabilities(rows), FITTED.predict_proba(rows))
        assert [(path, token, batch.shape) for path, token, batch in server.seen] == [
            ("/invocations", "Bearer made-up", (size, 4)) for size in (128, 128, 44)
        ]
        assert (model.predict(rows) == FITTED.predict(rows)).all()


def test_labels_which_mlflow_serves_by_default_are_not_taken_for_probabilities(server):
    server.answer = lambda rows: FITTED.predict(rows).tolist()
    with pytest.raises(InputError, match="--model-output"):
        model_of(server.url).probabilities(X)
    assert (model_of(server.url, model_output="predictions").predict(X) == FITTED.predict(X)).all()


def test_a_busy_endpoint_is_tried_again(server):
    server.statuses = [503, 429]
    assert_close(model_of(server.url).probabilities(X), FITTED.predict_proba(X))


@pytest.mark.parametrize(
    ("status", "requests", "message"),
    [(503, 3, "in 3 tries"), (400, 1, "Bad schema"), (401, 1, "FAIRNESS_MODEL_TOKEN"), (307, 1, "redirect")],
)
def test_retries_are_bounded_and_redirects_are_not_followed(server, status, requests, message):
    server.statuses = [status] * 9
    with pytest.raises(InputError, match=message):
        model_of(server.url).predict(X)
    assert [path for path, *_ in server.seen] == ["/invocations"] * requests


def test_silence_is_a_time_out(server):
    server.statuses = [None]
    with pytest.raises(InputError, match=r"within 0\.2 seconds"):
        model_of(server.url, model_timeout=0.2, model_retries=0).predict(X)


def test_a_short_answer_is_refused(server):
    server.answer = lambda rows: [0.5]
    with pytest.raises(InputError, match="one prediction for each row"):
        model_of(server.url).predict(X)


def test_addresses_with_a_password_or_another_scheme_are_refused(server):
    with pytest.raises(InputError, match="holds a password"):
        model_of(server.url.replace("//", "//name:word@"))
    with pytest.raises(InputError, match="not a web address"):
        model_of(server.url.replace("http", "ftp"))
