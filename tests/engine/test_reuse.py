import pandas as pd
import pytest

from fairness_core.api import prepare
from fairness_core.engine import loader
from fairness_core.engine.auditor import Auditor
from tests.builders import ROLES, scored_rows


@pytest.mark.parametrize("change", [{"threshold": 0.3}, {"top_fraction": 0.2}, {"priority": "harm"}], ids=str)
def test_a_new_cut_or_question_codes_no_row_again_and_gives_what_a_fresh_audit_does(change, monkeypatch):
    spec, inputs = prepare(scored_rows(), **ROLES | {"decision": None, "score": "score"})
    auditor, changed = Auditor(inputs), spec.changed(**change)
    fresh = Auditor(inputs).result(changed, [])
    auditor.result(spec, [])
    monkeypatch.delattr(loader, "code_rows")
    for name, table in auditor.result(changed, []).tables.items():
        pd.testing.assert_frame_equal(table, fresh.tables[name])
