import numpy as np

from fairness_core import audit
from fairness_core.report.outline import sections
from tests.builders import ROLES, scored_rows


def test_the_share_favoured_counts_weights_as_repeated_rows():
    rows = scored_rows(groups=("a", "b"))
    rows["score"] -= 0.3 * (rows["group"] == "b")
    rows["weight"] = np.where(rows["group"] == "a", 9, 1)
    options = ROLES | {"decision": None, "score": "score", "threshold": 0.5, "only": ["tradeoff"]}
    (section,) = sections(audit(rows, weight="weight", **options).result, "tradeoff")
    today = np.average(rows["score"] >= 0.5, weights=rows["weight"])
    assert f"favourable decisions from {today:.1%} to" in section.blocks[0].text
