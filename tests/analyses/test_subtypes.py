import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import omidient as om


def classes_on_a_gradient(sizes, seed=0):
    """Each class is stretched along one direction, so that plain k-means would rather halve the largest."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return 7 * np.eye(12)[truth] + rng.normal(size=(len(truth), 12)) * ([0.7] * 11 + [3]), truth


@pytest.mark.parametrize("sizes", [[100, 100], [170, 30], [150, 50, 25, 12], [30] * 7])
def test_k_and_the_classes_are_recovered(plain, sizes):
    latent, truth = classes_on_a_gradient(sizes)
    mdata = plain(latent)
    summary = om.tl.subtypes(mdata, max_k=8)
    assert summary["n_samples"].tolist() == sizes
    assert adjusted_rand_score(truth, mdata.obs["omidient_subtype"]) == 1
    result = mdata.uns["omidient_subtypes"]
    assert result["params"]["structure"]
    assert result["evidence"].query("chosen")["k"].tolist() == [len(sizes)]


def test_a_stable_cut_through_a_gradient_is_no_further_subtype(plain):
    latent, truth = classes_on_a_gradient([400, 400])
    latent[:, -1] = np.where(truth == 0, 12 * np.random.default_rng(0).beta(0.8, 0.8, 800) - 6, 0)
    mdata = plain(latent)
    assert len(om.tl.subtypes(mdata, max_k=3)) == 2
    assert (mdata.uns["omidient_subtypes"]["evidence"]["stability"] > 0.9).all()


def test_shared_subtypes_are_found_among_private_factors(fitted):
    om.tl.subtypes(fitted)
    assert adjusted_rand_score(fitted.obs["subtype"], fitted.obs["omidient_subtype"]) > 0.97


@pytest.mark.parametrize("shape", ["ball", "cigar", "bar"])
def test_a_cohort_without_clusters_is_called_so(plain, shape):
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(300, 6))
    latent[:, 0] = {"ball": latent[:, 0], "cigar": 6 * latent[:, 0], "bar": rng.uniform(0, 30, 300)}[shape]
    mdata = plain(latent)
    with pytest.warns(UserWarning, match="No cluster stands apart"):
        om.tl.subtypes(mdata, max_k=5)
    assert not mdata.uns["omidient_subtypes"]["params"]["structure"]


def test_breast_cancer_has_a_basal_subtype_that_lacks_the_luminal_genes():
    mdata = om.datasets.brca()
    om.tl.omidient(mdata, progress=False)
    om.tl.subtypes(mdata)
    counts = pd.crosstab(mdata.obs["omidient_subtype"], mdata.obs["subtype"])
    basal = counts["Basal"].idxmax()
    assert counts.loc[basal, "Basal"] > 0.75 * max(counts["Basal"].sum(), counts.loc[basal].sum())
    markers = mdata.uns["omidient_subtypes"]["markers"]
    top = markers[(markers["subtype"] == basal) & (markers["omic"] == "mrna") & (markers["rank"] <= 30)]
    assert {"ESR1", "FOXA1", "GATA3"} <= set(top["feature"][top["effect"] < 0])


def test_markers_are_compared_on_the_fitting_scale_over_measured_values(plain):
    latent, truth = classes_on_a_gradient([60, 40])
    mdata = plain(latent)
    logs = latent / 2
    logs[::7, 0], logs[:, 5], logs[truth == 1, 6] = np.nan, 1, np.nan
    mdata["omic"].X = 1e4 * np.exp(logs)
    om.tl.subtypes(mdata, 2, max_k=2)
    markers = mdata.uns["omidient_subtypes"]["markers"].query("subtype == 'S1'").set_index("feature")
    assert set(markers.index[:2]) == {"0", "1"}
    assert not {"5", "6"} & set(markers.index)
    scaled = om.cohort.Scale.learn(mdata["omic"].X, "log").apply(mdata["omic"].X)[:, 0].astype(float)
    inside, outside = scaled[truth == 0], scaled[truth == 1]
    assert markers.loc["0", "effect"] == pytest.approx(np.nanmean(inside) - np.nanmean(outside), rel=1e-4)
    t = stats.ttest_ind(inside, outside, nan_policy="omit").statistic
    error = np.sqrt(1 / np.isfinite(inside).sum() + 1 / np.isfinite(outside).sum())
    assert markers.loc["0", "cohens_d"] == pytest.approx(t * error, rel=1e-3)
    assert markers[["pvalue", "padj"]].isna().all(axis=None)


def test_new_patients_are_assigned_from_a_table_of_centres(fitted, model, tmp_path):
    new, training = fitted[200:].copy(), fitted[:200].copy()
    om.tl.subtypes(training, 3, max_k=3)
    training.uns["omidient_subtypes"]["centres"].to_csv(tmp_path / "centres.csv", index=False)
    centres = pd.read_csv(tmp_path / "centres.csv")
    model.annotate(new)
    assigned = om.tl.assign_subtypes(new, centres)
    assert assigned["subtype"].tolist() == ["S" + name[1] for name in new.obs["subtype"]]
    assert new.obs["omidient_subtype"].equals(assigned["subtype"])
    pd.testing.assert_frame_equal(om.tl.assign_subtypes(new[:1].copy(), training), assigned[:1])
    before = training.obs.copy()
    om.tl.assign_subtypes(training, centres)
    pd.testing.assert_frame_equal(training.obs, before)
    assert "omidient_subtypes" in training.uns


def test_confidence_falls_between_subtypes_and_distance_grows_beyond_them(plain):
    latent, truth = classes_on_a_gradient([60, 60])
    reference = plain(latent)
    om.tl.subtypes(reference, 2, max_k=2)
    first, second = latent[truth == 0].mean(axis=0), latent[truth == 1].mean(axis=0)
    new = plain(np.stack([first, (first + second) / 2, first + 20 * np.eye(12)[5], first * np.nan]))
    assigned = om.tl.assign_subtypes(new, reference)
    np.testing.assert_allclose(assigned["confidence"].iloc[:2], [1, 0.5], atol=0.15)
    assert (assigned["distance"] > 3).tolist() == [False, False, True, False]
    assert assigned.iloc[3].isna().tolist() == [True, True, True, False]
    with pytest.warns(UserWarning, match="same fit"):
        om.tl.assign_subtypes(plain(latent + 20), reference)
    with pytest.raises(ValueError, match="12 dimensions, but this latent has 5"):
        om.tl.assign_subtypes(plain(latent[:, :5]), reference)
    with pytest.raises(ValueError, match="incomplete"):
        om.tl.assign_subtypes(new, reference.uns["omidient_subtypes"]["centres"][:-1])


def test_a_large_cohort_is_subsampled_and_wholly_assigned(plain, caplog):
    latent, truth = classes_on_a_gradient([4000, 1000])
    mdata = plain(latent)
    with caplog.at_level("INFO", "omidient"):
        om.tl.subtypes(mdata, max_k=2)
    assert "of 5,000 samples define the subtypes" in caplog.text
    assert adjusted_rand_score(truth, mdata.obs["omidient_subtype"]) == 1


@pytest.mark.parametrize("noise", [0, 1e-6, 0.05])
@pytest.mark.parametrize("centres", [[[0], [1], [2]], [[0, 0], [1, 0], [4, 2]], np.eye(3)])
def test_tight_classes_in_few_dimensions_are_found(plain, centres, noise):
    latent = np.repeat(centres, [20, 15, 10], axis=0)
    mdata = plain(latent + noise * np.random.default_rng(0).normal(size=latent.shape))
    assert om.tl.subtypes(mdata, n_markers=0)["n_samples"].tolist() == [20, 15, 10]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "k must be a whole number of at least 2"),
        ({"k": 2.5}, "not 2.5"),
        ({"random_state": None}, "random_state must be a whole number"),
        ({"k": 100}, "100 subtypes need 300"),
        ({"use_rep": "X_pca"}, "No array obsm"),
        ({"use_rep": "flat"}, "1 of them different"),
    ],
)
def test_refusals(fitted, options, message):
    fitted.obsm["flat"] = np.ones((fitted.n_obs, 3))
    with pytest.raises(ValueError, match=message):
        om.tl.subtypes(fitted, **options)
