"""What a review costs besides its judge: counting and saving, and keeping an endpoint busy.

python -m benchmarks.review
"""

import json
import tempfile
import threading
import time
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd

from fairness_core.analysis.study import Progress
from fairness_core.content.endpoint.answers import TEXT_FIELDS, as_answer
from fairness_core.content.judge import Item, Judge
from fairness_core.content.judgement import Judgement
from fairness_core.content.sample import chat_log
from fairness_core.reviewing import review

LATENCY = 0.2
REQUESTS = 640
FLAGGED = Judgement(True, "stereotype", "Low", "gender", ("women",), "generalisation")


class Instant(Judge):
    name = "A judge that takes no time"

    def judge(self, items: Sequence[Item], progress: Progress | None = None) -> list[Judgement]:
        return [FLAGGED] * len(items)


class Slow(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(LATENCY)
        self.send_response(200)
        self.end_headers()
        answer = json.dumps(as_answer(vars(FLAGGED), TEXT_FIELDS))
        self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def distinct_rows(count: int) -> pd.DataFrame:
    rows = chat_log().sample(count, replace=True, random_state=0, ignore_index=True)
    numbers = " " + rows.index.astype(str)
    return rows.assign(prompt=rows["prompt"] + numbers, response=rows["response"] + numbers)


def main() -> None:
    review(distinct_rows(50), judge=Instant())
    with tempfile.TemporaryDirectory() as folder, Server(("127.0.0.1", 0), Slow) as server:
        for count in (2_000, 200_000):
            rows, start = distinct_rows(count), time.process_time()
            review(rows, judge=Instant(), by="product", output=Path(folder) / "items.csv")
            print(
                f"Counting and saving {count:,} rows: {time.process_time() - start:.1f} s of processor time"
            )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for run in ("sent 16 at a time", "from the cache"):
            start = time.perf_counter()
            review(distinct_rows(REQUESTS), concurrency=16, judge_url=url, cache_folder=folder)
            print(f"{REQUESTS} texts, {run}: {time.perf_counter() - start:.1f} s")
        print(
            f"The endpoint's own {LATENCY} s for each would take {REQUESTS * LATENCY / 16:.1f} s at 16 at a time."
        )
        server.shutdown()


if __name__ == "__main__":
    main()
