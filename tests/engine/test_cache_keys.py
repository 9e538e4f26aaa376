"""An option that an analysis reads, and that its cache key lacks, would leave stale figures on the dashboard."""

import json

import pytest
from sklearn.linear_model import LogisticRegression

from fairness_core.api import prepare
from fairness_core.engine.analyses import ANALYSES, CHECKS
from fairness_core.engine.auditor import Auditor, analysis_key
from fairness_core.spec.audit_spec import AuditSpec
from tests.analysis.explain.kit import ROLES, ROWS, TRAIN, pipeline

# A profile is applied before any key is made, and one auditor never changes its engine.
SETTLED_EARLIER = {"profile", "profile_file", "engine"}


@pytest.fixture(scope="module")
def prepared():
    options = {"train": TRAIN, "baseline": TRAIN, "segment": "purpose", "challenger_score": "merit"}
    return prepare(ROWS, **ROLES, **options, model=pipeline(LogisticRegression()), explain_rows=100)


@pytest.mark.parametrize("name", ["metrics", *ANALYSES, CHECKS])
def test_an_analysis_reads_only_the_options_in_its_key(name, prepared, monkeypatch):
    spec, inputs = prepared
    key, read, fields = (
        json.JSONDecoder().raw_decode(analysis_key(name, spec))[0],
        set(),
        AuditSpec.model_fields,
    )

    def noted(self, attribute):
        read.add(attribute)
        return object.__getattribute__(self, attribute)

    monkeypatch.setattr(AuditSpec, "__getattribute__", noted)
    assert Auditor(inputs).findings(name, spec).tables
    assert "positive_is" in read
    assert read & fields.keys() - key.keys() - SETTLED_EARLIER == set()
