"""Explanations of a model behind a command or an endpoint, and how many rows they send it."""

import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.explain.values import explained
from tests.analysis.explain.kit import applicants, enumerated, study_of

ROWS = applicants(3000)
SENT = ["debt", "late", "housing", "noise"]
SCORE = """
import csv, sys
rows = list(csv.DictReader(sys.stdin))
print(len(rows), *rows[0], file=open(sys.argv[1], "a"))
print("probability")
for row in rows:
    print(0.9 / (1 + float(row["debt"]) * float(row["late"])) - 0.05 * (row["housing"] == "Rent"))
"""


def score(rows):
    return 0.9 / (1 + rows.debt * rows.late) - 0.05 * (rows.housing == "Rent")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        rows = pd.DataFrame(
            **json.loads(self.rfile.read(int(self.headers["Content-Length"])))["dataframe_split"]
        )
        with self.server.log.open("a") as log:
            print(len(rows), *rows.columns, file=log)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"predictions": score(rows).tolist()}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(params=["command", "endpoint"])
def remote(request, tmp_path):
    """The model's options. It notes the size and the columns of each request in `log`."""
    if request.param == "command":
        yield {"model_command": shlex.join([sys.executable, "-S", "-c", SCORE, str(tmp_path / "log")])}
        return
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.log = tmp_path / "log"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield {"model_url": f"http://127.0.0.1:{server.server_port}"}
        server.shutdown()


def test_values_agree_with_enumeration_within_a_budget_of_rows(remote, tmp_path):
    sample = explained(Subject.of(study_of(ROWS, features=SENT, **remote)))
    explainer = sample.explainer
    np.testing.assert_allclose(explainer.base + sample.values.sum(axis=1), score(sample.inputs), atol=1e-9)
    for place in (0, int(sample.inputs.housing.isna().argmax())):
        expected = enumerated(score, sample.inputs.iloc[place], explainer.background)
        np.testing.assert_allclose(sample.values[place], expected, atol=1e-9)
    assert not sample.values[:, SENT.index("noise")].any()
    requests = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    assert all(columns == SENT for _, *columns in requests)
    assert sum(int(count) for count, *_ in requests) < 200_000
