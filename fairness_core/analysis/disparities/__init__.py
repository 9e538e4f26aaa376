"""The analysis that always runs: every metric overall, by group, and between groups."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from fairness_core.analysis.disparities.attributes import attribute_rows
from fairness_core.analysis.disparities.bands import band_errors
from fairness_core.analysis.disparities.curves import calibration_table, threshold_curve
from fairness_core.analysis.disparities.outcomes import outcome_notices, sensitivity_table
from fairness_core.analysis.disparities.tables import metric_tables, size_table
from fairness_core.analysis.findings import Findings
from fairness_core.analysis.study import Study
from fairness_core.data.build import THREADS


def run(study: Study) -> Findings:
    dataset, confidence = study.dataset, study.spec.confidence
    # With scores, each of these is a pass over every row, which NumPy makes without the interpreter's lock.
    with ThreadPoolExecutor(THREADS) as pool:
        curve = pool.submit(threshold_curve, study)
        calibration = pool.submit(calibration_table, dataset, confidence)
        tables, measured = metric_tables(study, pool)
    tables |= {
        "attributes": pd.DataFrame(attribute_rows(study, measured)),
        "comparisons": pd.DataFrame(study.judgement.comparisons),
        "verdicts": pd.DataFrame(
            [
                {"attribute": name, **outcome._asdict()}
                for name, outcome in study.judgement.by_attribute.items()
            ]
        ),
        "group_sizes": size_table(study),
        "calibration": calibration.result(),
        "threshold_curve": curve.result().assign(
            current=dataset.cutoff.threshold if dataset.cutoff else np.nan
        ),
        "reject_inference": sensitivity_table(study),
    }
    notices = [reference.notice for reference in study.references.values() if reference.notice]
    bands = band_errors(measured, study.criteria.primary)
    return Findings(tables | bands.tables, notices=[*notices, *outcome_notices(study), *bands.notices])
