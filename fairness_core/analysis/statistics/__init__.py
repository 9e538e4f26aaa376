"""Effect sizes, tests, consistency, and the conflict that unequal base rates force."""

from typing import Any

from fairness_core.analysis.findings import Findings
from fairness_core.analysis.statistics.base_rates import base_rate_conflicts
from fairness_core.analysis.statistics.consistency import consistency
from fairness_core.analysis.statistics.gap_tests import gap_tests
from fairness_core.analysis.statistics.scope import handed_out, tested_metrics
from fairness_core.analysis.study import Study
from fairness_core.errors import NotApplicable

# The tests are arithmetic on sums, and consistency states its own sample.
READS_SUMS = True


def run(study: Study) -> Findings:
    table = gap_tests(study, tested_metrics(study.criteria))
    details: dict[str, Any] = {
        "handed_out": handed_out(study.criteria).name,
        "base_rates": base_rate_conflicts(study),
    }
    study.progress(0.3, "Comparing similar rows")
    try:
        details["consistency"] = consistency(study.of_rows()) | {"of": study.dataset.size}
    except NotApplicable as reason:
        details["consistency_needs"] = str(reason)
    return Findings({"statistics": table}, details)
