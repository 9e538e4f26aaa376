"""Every method against the definition, for every kind of model."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

from fairness_core.analysis.shapley.additive import Additive
from fairness_core.analysis.shapley.black_box import BlackBox
from fairness_core.analysis.shapley.explainer import Explainer, ShortcutFailed, method_for
from fairness_core.analysis.shapley.game import Game
from fairness_core.analysis.shapley.trees import Ensemble
from fairness_core.errors import NotApplicable
from fairness_core.models import wrap_model
from fairness_core.spec.audit_spec import AuditSpec
from tests.analysis.explain.kit import FEATURES, NUMBERS, ROWS, TRAIN, WORDS, Rule, enumerated, pipeline
from tests.models.kit import opened, saved

pytestmark = pytest.mark.filterwarnings("ignore")

SMALL = {"n_estimators": 12, "max_depth": 4, "random_state": 0}
LIGHT = {**SMALL, "verbose": -1, "n_jobs": 1}
SHARES = np.arange(1, 7) / 21
PIPELINES = {
    "logistic": (linear_model.LogisticRegression(), "repaid", Additive),
    "multinomial": (linear_model.LogisticRegression(), "grade", Additive),
    "least squares": (linear_model.LinearRegression(), "merit", Additive),
    "poisson": (linear_model.PoissonRegressor(), "age", Additive),
    "tree": (DecisionTreeClassifier(random_state=0), "repaid", Ensemble),
    "forest": (ensemble.RandomForestClassifier(12, random_state=0), "grade", Ensemble),
    "extra trees": (ensemble.ExtraTreesRegressor(**SMALL), "merit", Ensemble),
    "boosting": (ensemble.GradientBoostingClassifier(**SMALL), "repaid", Ensemble),
    "histograms": (ensemble.HistGradientBoostingClassifier(max_iter=12), "repaid", Ensemble),
    "histograms, classes": (ensemble.HistGradientBoostingClassifier(max_iter=6), "grade", Ensemble),
    "histograms, counts": (ensemble.HistGradientBoostingRegressor("poisson", max_iter=6), "age", Ensemble),
    "xgboost": (XGBClassifier(**SMALL, n_jobs=1), "repaid", Ensemble),
    "xgboost, amounts": (XGBRegressor(**SMALL, n_jobs=1), "merit", Ensemble),
    "lightgbm, classes": (LGBMClassifier(**LIGHT), "grade", Ensemble),
    "lightgbm, amounts": (LGBMRegressor(**LIGHT), "merit", Ensemble),
    "network": (MLPClassifier([8], max_iter=30, random_state=0), "repaid", BlackBox),
    "calibrated tree": (
        CalibratedClassifierCV(DecisionTreeClassifier(max_depth=4), cv=2),
        "repaid",
        Ensemble,
    ),
    "calibrated forest": (
        CalibratedClassifierCV(ensemble.RandomForestClassifier(**SMALL), method="isotonic", cv=3),
        "repaid",
        Ensemble,
    ),
    "calibrated xgboost": (
        CalibratedClassifierCV(XGBClassifier(**SMALL, n_jobs=1), cv=2),
        "repaid",
        Ensemble,
    ),
    "calibrated margins": (CalibratedClassifierCV(LinearSVC(), method="isotonic"), "repaid", Additive),
    "calibrated classes": (
        CalibratedClassifierCV(DecisionTreeClassifier(max_depth=4), cv=2),
        "grade",
        BlackBox,
    ),
    "rotated trees": (make_pipeline(PCA(4), DecisionTreeClassifier(max_depth=4)), "repaid", BlackBox),
}


def explainer_of(model, frame, shares=SHARES):
    game = Game(model, np.eye(len(model.classes or [0]))[-1])
    return Explainer(method_for(game, frame, 0), frame.tail(len(shares)), shares)


def scoring(estimator):
    if hasattr(estimator, "predict_proba"):
        return lambda frame: estimator.predict_proba(frame)[:, -1]
    return estimator.predict


def assert_exact(model, score, frame, method, tolerance=1e-6):
    explainer = explainer_of(model, frame)
    assert type(explainer.method) is method
    rows = pd.concat([frame.head(40), frame[frame.isna().any(axis=1)].head(1)])
    values = explainer.values(rows, strict=True)
    np.testing.assert_allclose(explainer.base + values.sum(axis=1), score(rows), rtol=0, atol=tolerance)
    for place in (0, -1):
        expected = enumerated(score, rows.iloc[place], explainer.background, SHARES)
        np.testing.assert_allclose(values[place], expected, rtol=0, atol=5 * tolerance)


@pytest.mark.parametrize("name", PIPELINES)
def test_pipelines_with_one_hot_scaling_and_blanks_agree_with_enumeration(name):
    final, target, method = PIPELINES[name]
    fitted = pipeline(final, target)
    model = wrap_model(
        fitted, AuditSpec.of(task="binary" if hasattr(final, "predict_proba") else "regression")
    )
    assert_exact(model, scoring(fitted), ROWS[FEATURES], method)


@pytest.mark.parametrize("final", [XGBClassifier(**SMALL, n_jobs=1), LGBMClassifier(**LIGHT)])
def test_sparse_matrices_keep_each_librarys_meaning_of_zero(final):
    fitted = pipeline(final, sparse=True)
    assert_exact(wrap_model(fitted, AuditSpec.of()), scoring(fitted), ROWS[FEATURES], Ensemble)


@pytest.mark.parametrize(
    "final",
    [
        ensemble.HistGradientBoostingClassifier(max_iter=12),
        XGBClassifier(**SMALL, n_jobs=1, enable_categorical=True, max_cat_to_onehot=1),
        LGBMClassifier(**LIGHT, min_data_per_group=5, max_cat_to_onehot=1),
    ],
)
def test_native_categories_and_blanks(final):
    train, rows = (frame[FEATURES].astype(dict.fromkeys(WORDS, "category")) for frame in (TRAIN, ROWS))
    final.fit(train, TRAIN.repaid)
    assert_exact(wrap_model(final, AuditSpec.of()), scoring(final), rows, Ensemble)


def test_trees_are_read_in_the_worker_from_any_file(tmp_path):
    fitted = pipeline(ensemble.GradientBoostingClassifier(**SMALL))
    with saved(fitted, tmp_path) as model:
        assert_exact(model, scoring(fitted), ROWS[FEATURES], Ensemble)
    stopped = XGBClassifier(n_estimators=60, learning_rate=0.8, early_stopping_rounds=3, n_jobs=1)
    stopped.fit(TRAIN[NUMBERS], TRAIN.repaid, eval_set=[(ROWS[NUMBERS], ROWS.repaid)], verbose=False)
    stopped.save_model(tmp_path / "model.json")
    light = LGBMClassifier(**LIGHT).fit(TRAIN[NUMBERS], TRAIN.repaid)
    light.booster_.save_model(tmp_path / "model.txt")
    for name, estimator in (("model.json", stopped), ("model.txt", light)):
        with opened(tmp_path / name) as model:
            assert_exact(model, scoring(estimator), ROWS[NUMBERS], Ensemble)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_each_calibrated_fold_keeps_its_own_encoding(is_frozen, tmp_path):
    inner = pipeline(ensemble.HistGradientBoostingClassifier(max_iter=8))
    # Only one fold is trained on this purpose, so the folds number their columns differently.
    train = TRAIN[FEATURES].assign(purpose=["Boat", *TRAIN.purpose[1:]])
    fitted = CalibratedClassifierCV(FrozenEstimator(inner) if is_frozen else inner, cv=2).fit(
        train, TRAIN.repaid
    )
    with saved(fitted, tmp_path) as model:
        assert_exact(model, scoring(fitted), ROWS[FEATURES], Ensemble)


def assert_exact_in_onnx(graph, frame, method, folder, tolerance=2e-6, **options):
    from onnxruntime import InferenceSession

    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    session = InferenceSession(folder / "model.onnx")

    def score(rows):
        feed = {name: rows[[name]].to_numpy(object if name in WORDS else np.float32) for name in rows}
        is_matrix = len(session.get_inputs()) == 1
        return session.run(None, {"X": rows.to_numpy(np.float32)} if is_matrix else feed)[-1][:, -1]

    with opened(folder / "model.onnx", features=list(frame.columns), **options) as model:
        assert_exact(model, score, frame, method, tolerance)


@pytest.mark.parametrize(
    ("final", "target", "method"),
    [
        (linear_model.LogisticRegression(), "repaid", Additive),
        (ensemble.RandomForestClassifier(**SMALL), "repaid", Ensemble),
        (ensemble.RandomForestClassifier(**SMALL), "grade", Ensemble),
        (ensemble.GradientBoostingClassifier(**SMALL), "repaid", Ensemble),
        (ensemble.GradientBoostingClassifier(**SMALL), "grade", Ensemble),
        (ensemble.GradientBoostingRegressor(**SMALL), "debt", Ensemble),
        (make_pipeline(PCA(4), DecisionTreeClassifier(max_depth=4)), "repaid", BlackBox),
    ],
)
def test_onnx_pipelines(final, target, method, tmp_path):
    from skl2onnx import to_onnx

    train, rows = (
        frame.fillna({"housing": "Own"}).astype(dict.fromkeys(NUMBERS, "f4")) for frame in (TRAIN, ROWS)
    )
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    fitted = make_pipeline(make_column_transformer((numbers, NUMBERS), (OneHotEncoder(), WORDS)), final)
    fitted.fit(train[FEATURES], train[target])
    graph = to_onnx(fitted, train[FEATURES][:1], options=None if target == "debt" else {"zipmap": False})
    task = {"repaid": "binary", "grade": "multiclass", "debt": "regression"}[target]
    assert_exact_in_onnx(graph, rows[FEATURES], method, tmp_path, task=task)


def test_every_kind_of_onnx_split_with_blanks_and_ties(tmp_path):
    from onnx import TensorProto, helper

    modes = [f"BRANCH_{mode}" for mode in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")] * 2
    trees = np.arange(len(modes))
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["X"],
        ["Y"],
        domain="ai.onnx.ml",
        n_targets=1,
        aggregate_function="AVERAGE",
        nodes_treeids=trees.repeat(5).tolist(),
        nodes_nodeids=[0, 1, 2, 3, 4] * len(modes),
        nodes_modes=[name for mode in modes for name in (mode, mode, "LEAF", "LEAF", "LEAF")],
        nodes_featureids=[0, 1, 0, 0, 0] * len(modes),
        nodes_values=[1.0] * 5 * len(modes),
        nodes_truenodeids=[1, 3, 0, 0, 0] * len(modes),
        nodes_falsenodeids=[2, 4, 0, 0, 0] * len(modes),
        nodes_missing_value_tracks_true=(trees // 6).repeat(5).tolist(),
        target_treeids=trees.repeat(3).tolist(),
        target_nodeids=[2, 3, 4] * len(modes),
        target_ids=[0] * 3 * len(modes),
        target_weights=np.random.default_rng(0).random(3 * len(modes)).tolist(),
    )
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, n])]
        for name, n in (("X", 2), ("Y", 1))
    ]
    opsets = [helper.make_opsetid("ai.onnx.ml", 3), helper.make_opsetid("", 17)]
    graph = helper.make_model(helper.make_graph([node], "splits", *ends), opset_imports=opsets, ir_version=8)
    rows = pd.DataFrame(np.random.default_rng(0).choice([0, 1, 1.5, 2, np.nan], (80, 2)), columns=["a", "b"])
    assert_exact_in_onnx(graph, rows, Ensemble, tmp_path, task="regression")


def wide(frame):
    return (
        frame[NUMBERS]
        .fillna(20)
        .assign(**{f"x{i}": np.sin(frame.noise * (i + 2)) + frame.debt for i in range(5)})
    )


@pytest.mark.parametrize(
    "final",
    [linear_model.LogisticRegression(max_iter=999), ensemble.HistGradientBoostingClassifier(max_iter=20)],
)
def test_past_eight_columns_the_shortcuts_match_the_black_box_and_come_close_to_enumeration(final):
    rows = wide(ROWS)
    final.fit(wide(TRAIN), TRAIN.repaid)
    explainer = explainer_of(wrap_model(final, AuditSpec.of()), rows, np.full(40, 1 / 40))
    values = explainer.values(rows.head(2), strict=True)
    expected = enumerated(scoring(final), rows.iloc[0], explainer.background)
    assert not explainer.is_exact
    assert np.linalg.norm(values[0] - expected) < 0.06 * np.linalg.norm(expected)
    by_scoring = BlackBox(explainer.method.game).values(rows.head(2), explainer.background, explainer._design)
    np.testing.assert_allclose(values, by_scoring, atol=1e-9)


def test_a_wide_forest_matches_the_shap_librarys_tree_explainer():
    import shap

    # shap rounds thresholds, so no value may lie on one.
    rows, forest = wide(ROWS) + 0.00123, ensemble.RandomForestClassifier(10, max_depth=8, random_state=0)
    forest.fit(wide(TRAIN), TRAIN.repaid)
    explainer = explainer_of(wrap_model(forest, AuditSpec.of()), rows, np.full(20, 0.05))
    expected = shap.TreeExplainer(forest, explainer.background).shap_values(rows.head(10))[..., 1]
    np.testing.assert_allclose(explainer.values(rows.head(10)), expected, atol=1e-6)


def test_a_row_gets_the_same_values_alone_as_among_others():
    rows = wide(ROWS)
    model = wrap_model(MLPClassifier([5], max_iter=20, random_state=0).fit(rows, ROWS.repaid), AuditSpec.of())
    explainer = explainer_of(model, rows)
    np.testing.assert_allclose(
        explainer.values(rows.iloc[[7]])[0], explainer.values(rows.head(9))[7], atol=1e-12
    )


def test_a_rare_interaction_that_the_probe_missed_falls_back():
    frame = ROWS[["debt", "late", "age"]].copy()
    frame.loc[300, ["late", "age"]] = 99
    rule = Rule(lambda f: 0.1 + f.debt / 2 + 0.3 * ((f.late == 99) & (f.age == 99)), *frame.columns)
    explainer = explainer_of(wrap_model(rule, AuditSpec.of()), frame)
    assert type(explainer.method) is Additive
    with pytest.raises(ShortcutFailed):
        explainer.values(frame, strict=True)
    np.testing.assert_allclose(explainer.values(frame)[300, 1:], [0.15, 0.15])


def test_a_model_that_answers_at_random_is_refused():
    random = np.random.default_rng(0)
    model = wrap_model(Rule(lambda frame: random.random(len(frame)), "debt", "age"), AuditSpec.of())
    with pytest.raises(NotApplicable, match="different scores"):
        explainer_of(model, ROWS[["debt", "age"]]).values(ROWS.head(5))
