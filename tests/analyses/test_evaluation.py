from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_predict, cross_validate
from sklearn.neighbors import KNeighborsClassifier

import omidient as om
from omidient.analyses.shapley.coalitions import growing_scores
from omidient.cohort.folds import stratified_folds
from omidient.evaluation import score_latent
from omidient.evaluation.neighbours import folds_by_class
from omidient.evaluation.scores import clusters_for


@pytest.fixture
def blurred():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 150, p=[0.5, 0.3, 0.2])
    return 2.5 * np.eye(4)[labels] + rng.normal(size=(150, 4)), labels


def test_scores_are_scikit_learns(plain, blurred):
    latent, labels = blurred
    clusters = KMeans(3, n_init=30, tol=0, random_state=0).fit_predict(latent)
    setting = KNeighborsClassifier(5), latent, labels
    folds = [(np.flatnonzero(~f), np.flatnonzero(f)) for f in stratified_folds(150, 5, 0, strata=[labels])]
    names = ["accuracy", "f1_macro", "roc_auc_ovr"]
    by_fold = cross_validate(*setting, cv=folds, scoring=names)
    expected = [
        metrics.normalized_mutual_info_score(labels, clusters),
        metrics.adjusted_rand_score(labels, clusters),
        *(by_fold[f"test_{name}"].mean() for name in names),
    ]
    np.testing.assert_allclose(list(score_latent(latent, labels).values()), expected)
    mdata = plain(latent, label=labels)
    scores = om.tl.evaluate(mdata, "label", n_permutations=99)
    np.testing.assert_allclose(scores["value"], expected)
    np.testing.assert_allclose(scores["chance"], [0, 0, 0.4, 0.3, 0.5], atol=0.04)
    assert (scores["pvalue"] == 0.01).all()
    votes = cross_val_predict(*setting, cv=folds, method="predict_proba")
    classes = mdata.uns["omidient_evaluate"]["classes"]
    np.testing.assert_allclose(classes["f1"], metrics.f1_score(labels, votes.argmax(axis=1), average=None))
    np.testing.assert_allclose(
        classes["auc_roc"], metrics.roc_auc_score(np.eye(3)[labels], votes, average=None)
    )


def test_meaningless_labels_get_uniform_pvalues(plain, blurred):
    rng = np.random.default_rng(0)
    mdata = plain(blurred[0], **{str(i): rng.permutation(blurred[1]) for i in range(40)})
    pvalues = [om.tl.evaluate(mdata, column, n_permutations=49)["pvalue"] for column in mdata.obs]
    np.testing.assert_allclose(np.mean(pvalues, axis=0), 0.5, atol=0.15)


def test_unlabelled_samples_are_left_out_and_a_class_of_one_is_kept(plain, blurred):
    labels = np.array(["a", "HER2+/ER-", "c"], object)[blurred[1]]
    labels[:4] = None, "", "[Not Available]", "alone"
    mdata = plain(blurred[0], label=labels)
    assert om.tl.evaluate(mdata, "label", n_permutations=9).notna().all(axis=None)
    classes = mdata.uns["omidient_evaluate"]["classes"].set_index("label")
    assert classes["n_samples"].sum() == 147
    assert classes.loc["alone", ["n_samples", "recall"]].tolist() == [1, 0]


def test_shapley_values_sum_to_the_whole_and_noise_earns_nothing(fitted):
    values = om.tl.shapley(fitted, "subtype").pivot(index="part", columns="metric", values="shapley")
    totals = fitted.uns["omidient_shapley"]["totals"].set_index("metric")
    np.testing.assert_allclose(values.sum()[totals.index], totals["whole"] - totals["baseline"])
    assert values.idxmax().tolist() == ["shared", "shared"]
    assert values.loc["noise"].abs().max() < 0.03
    private = om.tl.shapley(fitted, "mrna_private_1").query("metric == 'knn_accuracy'").set_index("part")
    assert private["shapley"].idxmax() == "mrna"


def parts_of(plain, blurred, n_noise):
    """Three informative parts of one column each, and some that are constant."""
    mdata = plain(blurred[0], label=blurred[1])
    for part in range(3 + n_noise):
        mdata.obsm[f"p{part}"] = blurred[0][:, [part]] if part < 3 else np.ones((150, 1))
    return mdata, [f"p{part}" for part in range(3 + n_noise)]


def test_shapley_values_follow_their_definition(plain, blurred):
    mdata, parts = parts_of(plain, blurred, 0)

    def nmi(columns):
        return score_latent(blurred[0][:, sorted(columns)], blurred[1])["nmi"] if columns else 0

    expected = [
        sum(
            (nmi([*others, part]) - nmi(others)) / 3 / comb(2, size)
            for size in range(3)
            for others in combinations({0, 1, 2} - {part}, size)
        )
        for part in range(3)
    ]
    values = om.tl.shapley(mdata, "label", parts=parts).query("metric == 'nmi'")
    np.testing.assert_allclose(values["shapley"], expected)


def test_many_parts_are_sampled(plain, blurred):
    mdata, parts = parts_of(plain, blurred, 5)
    exact = om.tl.shapley(mdata, "label", parts=parts[:3]).query("metric == 'nmi'")["shapley"]
    sampled = om.tl.shapley(mdata, "label", parts=parts).query("metric == 'nmi'")
    assert not mdata.uns["omidient_shapley"]["params"]["exact"]
    assert sampled["shapley"].sum() == pytest.approx(exact.sum())
    assert (np.abs(sampled["shapley"] - [*exact, 0, 0, 0, 0, 0]) <= 3 * sampled["se"] + 1e-12).all()


def test_refusals(plain, blurred):
    mdata = plain(blurred[0], label=blurred[1], few=["a", "b"] * 3 + [None] * 144)
    with pytest.raises(ValueError, match="Name obsm arrays in parts="):
        om.tl.shapley(mdata, "label")
    with pytest.raises(ValueError, match="one with at least 5 samples"):
        om.tl.evaluate(mdata, "few")
    with pytest.raises(ValueError, match="a training fold has only 120"):
        om.tl.evaluate(mdata, "label", n_neighbors=130)


def test_a_growing_coalition_scores_as_its_parts_do_side_by_side():
    rng, codes = np.random.default_rng(0), np.arange(120) % 3
    arrays = [size * np.eye(3)[codes] + rng.normal(size=(120, 3)) for size in (0, 3, 0, 2, 1)]
    clusters = np.array([clusters_for(array, codes, 0) for array in arrays])
    scores = growing_scores(arrays, clusters, clusters[1], codes, folds_by_class(codes, 0))
    expected = pd.DataFrame(score_latent(np.hstack(arrays[:n]), codes) for n in (2, 3, 4))
    np.testing.assert_allclose(scores[:, 1], expected["knn_accuracy"])
    np.testing.assert_allclose(scores[:, 0], expected["nmi"], atol=0.05)
