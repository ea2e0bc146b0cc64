"""iDeepViewLearn's predictors, graph and simulations, against independent calculations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import laplacian
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC, SVR

import omidient as om
from omidient.cohort import Outcome, align
from omidient.models.deepview.graph import laplacians
from omidient.models.deepview.predictor import Predictor
from omidient.stats.survival import concordance

CODES, NEW = np.random.default_rng(0).standard_normal((2, 300, 3))


def machine(kind, values, events=1.0, classes=()):
    outcome = Outcome(kind, ["y"], pd.RangeIndex(300), values, events * np.ones(300), list(classes))
    return Predictor.learn(CODES, outcome, cost=2, seed=0)


@pytest.mark.parametrize("cuts", [[0], [-0.7, 0, 0.7]])
def test_the_arrays_classify_nearly_as_scikit_learn_does(cuts):
    labels = np.digitize(CODES[:, 0] * CODES[:, 1], cuts)
    ours = machine("classes", labels.astype(float), classes="abcd"[: len(cuts) + 1])
    # Where no class beats all others, libsvm takes the first of those with the most votes.
    clear = ours.margins(NEW, ours.predict(NEW)) > 0
    assert clear.mean() > 0.95
    assert (ours.predict(NEW) == SVC(C=2).fit(CODES, labels).predict(NEW))[clear].mean() > 0.97


def test_the_arrays_regress_nearly_as_scikit_learn_does():
    values = (CODES[:, 0] - CODES[:, 0].mean()) / CODES[:, 0].std()
    expected = 5 + 30 * SVR(C=2).fit(CODES, values).predict(NEW)
    assert np.abs(machine("continuous", 5 + 30 * values).predict(NEW) - expected).mean() < 0.05 * 30


def test_the_risk_follows_events_and_not_censoring():
    censored_at = np.exp(CODES[:, 1])
    times = np.exp(-(CODES[:, 0] ** 2))
    risk = machine("survival", np.minimum(times, censored_at), times <= censored_at).predict(NEW)
    assert concordance(np.exp(-(NEW[:, 0] ** 2)), np.ones(300), risk) > 0.85
    blind = machine("survival", np.minimum(times, censored_at)).predict(NEW)
    assert abs(np.corrcoef(risk, NEW[:, 1])[0, 1]) < abs(np.corrcoef(blind, NEW[:, 1])[0, 1]) - 0.1


def test_the_laplacian_is_normalised_and_spares_no_feature(build):
    table = pd.DataFrame(np.eye(4), index=list("pqrs"), columns=["7157", "b", "c", "alone"])
    edges = [(7157, "b", 2), ("b", "7157", 2), ("c", "b", 0.5), ("c", "c", 9), ("c", "unknown", 1)]
    graph, none = laplacians({"mrna": edges}, align(build(mrna=table, meth=table.add_prefix("cg"))))
    adjacency = np.array([[0, 2, 0, 0], [2, 0, 0.5, 0], [0, 0.5, 0, 0], [0, 0, 0, 0]])
    assert_allclose(graph.to_dense(), laplacian(adjacency, normed=True) + np.diag([0, 0, 0, 1]), atol=1e-6)
    assert none is None


@pytest.mark.parametrize(("setting", "bayes_error"), [(1, 0), (2, 0.293)])
def test_the_linear_simulation_is_as_hard_as_the_papers(setting, bayes_error):
    mdata = om.datasets.simulate_linear(setting=setting, n_samples=9000, n_features=30)
    signal = np.hstack([omic.X[:, omic.var["signal"]] for omic in mdata.mod.values()])
    accuracy = (
        LinearDiscriminantAnalysis().fit(signal, mdata.obs["subtype"]).score(signal, mdata.obs["subtype"])
    )
    assert 1 - accuracy == pytest.approx(bayes_error, abs=0.015)
    assert not np.array_equal(mdata["mrna"].var["signal"], mdata["meth"].var["signal"])
