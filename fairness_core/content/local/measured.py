"""The error rates of the built-in judges, as `python -m benchmarks.judges --save` measured them."""

import json
from pathlib import Path

from fairness_core.content.judge import Measurement

MEASURED = Path(__file__).with_name("measured.json")


def measured(judge: str) -> tuple[Measurement, ...]:
    return tuple(
        Measurement(**rate) for rate in json.loads(MEASURED.read_bytes()).get(judge, {}).get("rates", ())
    )
