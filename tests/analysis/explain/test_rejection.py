"""Every analysis of an uplift audit's rejection model, against direct calculations."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fairness_core import audit
from fairness_core.analysis import counterfactuals, leave_one_out
from fairness_core.analysis.explanations import Explanations
from fairness_core.errors import InputError, NotApplicable
from tests.analysis.explain.kit import ANALYSES, ROLES, WORDS, applicants, pipeline, study_of


def trial(count, seed):
    """The treatment persuades those with long tenure, and gets women and the indebted rejected."""
    rows, random = applicants(count, seed), np.random.default_rng(seed)
    treated = random.random(count) < 0.5
    chances = {
        "acquired": 0.3 + treated * (rows.tenure - 6) / 20,
        "rejected": 0.2 + treated * (0.5 * rows.debt + 0.25 * (rows.sex == "Female") - 0.25),
    }
    for name, chance in chances.items():
        rows[name] = np.char.add(
            np.where(treated, "T", "C"), np.where(random.random(count) < chance, "R", "N")
        )
    return rows


TRAIN, ROWS = trial(2500, 1), trial(1500, 2)
MODEL = pipeline(LogisticRegression(), "rejected", [*WORDS, "sex"], TRAIN)
OPTIONS = {"task": "uplift", "target": "acquired", "treated_share": 0.5, "model": MODEL}
for name, model in (("acquire", pipeline(LogisticRegression(), "acquired", train=TRAIN)), ("reject", MODEL)):
    OPTIONS[f"{name}_scores"] = [f"{name}_{label}" for label in model.classes_]
    ROWS[OPTIONS[f"{name}_scores"]] = model.predict_proba(ROWS)
SELECTED = ROWS.acquire_TR - ROWS.acquire_TN + ROWS.acquire_CN - ROWS.acquire_CR > 0


def effects(model, rows=ROWS):
    cn, cr, tn, tr = model.predict_proba(rows).T
    return 2 * (tr - cr), np.where(rows.rejected.str[0] == "T", tr / (tr + tn), cr / (cr + cn))


def test_it_is_refitted_on_its_own_outcome_and_judged_by_it():
    (row,) = (
        leave_one_out.run(study_of(ROWS, train=TRAIN, **OPTIONS)).tables["leave_one_out"].to_dict("records")
    )
    for when, model in (
        ("before", MODEL),
        ("after", pipeline(LogisticRegression(), "rejected", train=TRAIN)),
    ):
        effect, chance = effects(model)
        harm = (SELECTED * effect).groupby(ROWS.sex).mean()
        assert row[f"gap_{when}"] == pytest.approx(harm.Female - harm.Male, abs=1e-6)
        assert row[f"performance_{when}"] == pytest.approx(
            roc_auc_score(ROWS.rejected.str[1] == "R", chance), abs=1e-4
        )


def test_its_outcome_is_never_guessed_between_two_columns():
    train = TRAIN.assign(last_year=TRAIN.acquired)
    with pytest.raises(NotApplicable, match="rejection outcome"):
        leave_one_out.run(study_of(ROWS, train=train, **OPTIONS))
    with pytest.raises(InputError, match="'housing' holds"):
        leave_one_out.run(study_of(ROWS, train=train, reject_outcome="housing", **OPTIONS))
    unmeasured = study_of(ROWS.drop(columns="rejected"), train=train, reject_outcome="Rejected", **OPTIONS)
    (row,) = leave_one_out.run(unmeasured).tables["leave_one_out"].to_dict("records")
    assert (row["fairness"], row["advice"]) == ("improves", "examine further")


def test_reasons_and_flips_are_of_the_selected_whom_it_puts_at_risk():
    study = study_of(ROWS, **OPTIONS)
    at_risk = SELECTED & (effects(MODEL)[0] > 0)
    reasons = Explanations(study).reasons()
    assert list(reasons.row - 1) == list(np.flatnonzero(at_risk))
    assert set(reasons.reason_1.value_counts().index[:2]) == {"Debt", "Sex"}
    as_men = SELECTED & (effects(MODEL, ROWS.assign(sex="Male"))[0] > 0)
    flips = counterfactuals.run(study).tables["counterfactuals"].set_index("group").loc["Female"]
    assert flips.to_favourable == pytest.approx((at_risk & ~as_men)[ROWS.sex == "Female"].mean())
    assert flips.flipped > 0.05


def test_every_analysis_reaches_the_report(tmp_path):
    result = audit(ROWS, train=TRAIN, only=ANALYSES, explain_rows=200, **{**ROLES, **OPTIONS})
    assert result.analyses == ANALYSES
    result.save(tmp_path / "audit.md")
    text = (tmp_path / "audit.md").read_text()
    assert "AUC of the rejection model suffers most" in text and "someone is at risk" in text
    assert "Among people who were selected" in text
