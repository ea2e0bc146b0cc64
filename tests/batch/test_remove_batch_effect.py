"""These run the real limma."""

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from statsmodels.formula.api import ols

import omidient as om
from omidient.cohort import Scale
from omidient.io.h5mu import read_h5mu, write_h5mu
from omidient.r.session import call
from omidient.results.latent import describe


def correct(mdata, batch="plate", **options):
    report = om.pp.remove_batch_effect(mdata, batch, use_rep="X_plain", **options)
    return mdata.obsm["X_plain_corrected"], report


def plate_effect(values, obs, others="subtype"):
    """The largest difference between plates that a linear model still finds."""
    fits = [ols(f"y ~ plate + {others}", obs.assign(y=column)).fit() for column in np.asarray(values).T]
    return max(fit.params.filter(like="plate").abs().max() for fit in fits)


def rebuilt(mdata, **omics):
    result = mudata.MuData(dict(mdata.mod) | omics)
    result.obs = mdata.obs.loc[result.obs_names].copy()
    return result


def test_equals_limma_called_by_hand(cohort):
    by_hand = call(
        """function(x, plate, day, age, subtype) as.vector(limma::removeBatchEffect(
            t(x), plate, day, covariates = age - mean(age), design = model.matrix(~subtype)
        ))""",
        cohort.obsm["X_plain"],
        *(cohort.obs[name].to_numpy() for name in ("plate", "day", "age", "subtype")),
    )
    original = cohort.obsm["X_plain"].copy()
    corrected, report = correct(cohort, batch2="day", covariates="age", keep=["subtype"])
    assert_allclose(corrected, np.reshape(list(by_hand), original.shape), atol=1e-10)
    assert_array_equal(cohort.obsm["X_plain"], original)
    assert list(report["variable"]) == ["plate", "day"]


def test_report_is_the_variance_beyond_what_is_kept(cohort):
    def unexplained(formula, values):
        return sum(ols(f"y ~ {formula}", cohort.obs.assign(y=y)).fit().ssr for y in values.T)

    before = cohort.obsm["X_plain"]
    after, report = correct(cohort, keep="subtype")
    row, total = report.iloc[0], unexplained("1", before)
    assert row["before"] == pytest.approx(
        (unexplained("subtype", before) - unexplained("subtype + plate", before)) / total
    )
    assert row["alone_before"] == pytest.approx(1 - unexplained("plate", before) / total)
    assert row["alone_after"] == pytest.approx(1 - unexplained("plate", after) / unexplained("1", after))
    assert row["after"] < 1e-12 < row["alone_after"]


def test_chance_is_what_meaningless_batches_explain(cohort):
    rng = np.random.default_rng(0)
    reports = []
    for _ in range(20):
        cohort.obs["lot"] = rng.permutation(90) % 15
        reports.append(correct(cohort, "lot", keep="subtype")[1])
    mean = pd.concat(reports)[["before", "chance"]].mean()
    assert mean["before"] == pytest.approx(mean["chance"], rel=0.15)


def test_dirichlet_groups_return_to_the_simplex(cohort, tmp_path):
    mdata = rebuilt(cohort, meth=cohort["meth"][10:].copy())
    om.tl.omidient(mdata, n_groups=2, group_size=3, n_steps=30, progress=False)
    has_meth = mdata.obs_names.isin(mdata["meth"].obs_names)
    # Samples that lack the omic need no batch for it.
    mdata.obs.loc[~has_meth, "plate"] = np.nan
    om.pp.remove_batch_effect(mdata, "plate", keep="subtype", use_rep="X_omidient_meth")

    before, after = mdata.obsm["X_omidient_meth"], mdata.obsm["X_omidient_meth_corrected"]
    assert_allclose(after.reshape(90, 2, 3).sum(axis=2), 1, rtol=1e-6)
    assert_array_equal(after[~has_meth], before[~has_meth])
    ratios = [np.log(x[has_meth][:, [0, 3]] / x[has_meth][:, [1, 5]]) for x in (before, after)]
    assert plate_effect(ratios[1], mdata.obs[has_meth]) < 1e-5 < plate_effect(ratios[0], mdata.obs[has_meth])

    write_h5mu(mdata, tmp_path / "corrected.h5mu")
    again = read_h5mu(tmp_path / "corrected.h5mu")
    rows = describe(again, "X_omidient_meth_corrected")
    assert (rows["dimension"][0], list(rows["group"])) == ("meth_g1_k1_corrected", [1, 1, 1, 2, 2, 2])
    sets = {"first": mdata["meth"].var_names[:10], "last": mdata["meth"].var_names[10:]}
    query = om.enrichment.prepare(
        again,
        "meth",
        om.enrichment.load_gene_sets(sets, r_database=None),
        use_rep="X_omidient_meth_corrected",
    )
    assert query.dimensions[-2:] == ["meth_g1_corrected", "meth_g2_corrected"]


def test_omics_are_corrected_on_their_fitting_scale_and_refit(cohort):
    rng = np.random.default_rng(0)
    obs = cohort["mrna"].obs
    counts = rng.poisson(np.exp(cohort["mrna"].X + 3)).astype(np.float32)
    mutations = (rng.random((90, 8)) < 0.2).astype(np.float32)
    mdata = rebuilt(
        cohort,
        mrna=anndata.AnnData(sparse.csr_matrix(counts), obs=obs, var=cohort["mrna"].var),
        meth=cohort["meth"][::-1][:70].copy(),
        mutation=anndata.AnnData(mutations, obs=obs),
    )
    mdata["meth"].X[rng.random((70, 20)) < 0.1] = np.nan
    report = om.pp.remove_batch_effect(mdata, "plate", keep="subtype").set_index("data")

    assert_array_equal(mdata["mrna"].X.toarray(), counts)
    assert_array_equal(mdata["mutation"].layers["corrected"], mutations)
    assert_array_equal(np.isnan(mdata["meth"].layers["corrected"]), np.isnan(mdata["meth"].X))
    for omic in ("mrna", "meth"):
        assert plate_effect(mdata[omic].layers["corrected"], mdata.obs.loc[mdata[omic].obs_names]) < 1e-4
        assert report.loc[omic, "after"] < 0.01 < 0.1 < report.loc[omic, "before"]
    shift = pd.DataFrame(mdata["mrna"].layers["corrected"] - Scale.learn(counts, "counts").apply(counts))
    assert (
        shift.groupby([cohort.obs[name].to_numpy() for name in ("plate", "subtype")]).std().max(axis=None)
        < 1e-5
    )
    assert list(report["n_samples"]) == [90, 70, 90]

    om.tl.omidient(mdata, layer="corrected", n_steps=5, progress=False)
    scales = mdata.uns["omidient"]["omics"].set_index("omic")["scale"]
    assert scales.to_dict() == {"mrna": "linear", "meth": "linear", "mutation": "binary"}


def test_each_omic_can_have_batches_of_its_own(cohort):
    om.pp.remove_batch_effect(cohort, "plate", omics=["mrna"])
    om.pp.remove_batch_effect(cohort, "day", omics=["meth"])
    report = cohort.uns["corrected"]["batch_variance"]
    assert report[["data", "variable"]].to_numpy().tolist() == [["mrna", "plate"], ["meth", "day"]]


def test_blocks_of_features_give_the_same_result(cohort, monkeypatch):
    whole, _ = correct(cohort, keep="subtype")
    monkeypatch.setattr("omidient.analyses.batch.design.BLOCK_VALUES", 180)
    assert_allclose(correct(cohort, keep="subtype")[0], whole)


def test_unlabelled_samples_are_corrected_too(cohort):
    cohort.obs.loc[cohort.obs_names[:8], ["subtype", "age"]] = np.nan
    corrected, _ = correct(cohort, keep="subtype")
    labels = cohort.obs.assign(subtype=cohort.obs["subtype"].astype(object).fillna("unknown"))
    assert plate_effect(corrected, labels) < 1e-10
    assert np.isfinite(correct(cohort, keep=["subtype", "age"])[0]).all()


def test_a_plate_without_any_label_is_still_removed(cohort):
    unlabelled = (cohort.obs["plate"] == "p3").to_numpy()
    cohort.obs.loc[unlabelled, "subtype"] = np.nan
    cohort.obsm["X_plain"][unlabelled] += 100
    corrected, _ = correct(cohort, keep="subtype")
    assert_allclose(corrected[unlabelled].mean(axis=0), corrected[~unlabelled].mean(axis=0))


def test_a_sample_alone_in_its_batch_keeps_its_profile(cohort):
    cohort.obs["plate"] = ["single", *cohort.obs["plate"][1:]]
    with pytest.warns(UserWarning, match="Left uncorrected: 'P00001'"):
        corrected, _ = correct(cohort, keep="subtype")
    assert_array_equal(corrected[0], cohort.obsm["X_plain"][0])
    assert plate_effect(corrected[1:], cohort.obs[1:]) < 1e-10


@pytest.mark.parametrize(("batch", "batch2"), [("plate", "centre"), ("centre", "plate")])
def test_nested_batches(cohort, batch, batch2):
    cohort.obs["centre"] = cohort.obs["plate"] == "p1"
    assert plate_effect(correct(cohort, batch, batch2=batch2, keep="subtype")[0], cohort.obs) < 1e-10


def test_labels_are_never_read_as_r_code(cohort):
    plain, _ = correct(cohort, keep="subtype")
    cohort.obs["ER/PR`+stop()"] = cohort.obs["plate"].cat.rename_categories(['"); stop("', "NA", "HER2+/ER-"])
    assert_allclose(correct(cohort, "ER/PR`+stop()", keep="subtype")[0], plain)


def test_confounding_is_an_error_that_unlabelled_samples_cannot_hide(cohort):
    cohort.obs["plate"] = np.where(cohort.obs["subtype"] == "C1", "p1", "p2")
    with pytest.raises(ValueError, match="'subtype' is confounded with 'plate'"):
        correct(cohort, keep=["age", "subtype"])
    cohort.obs.loc[cohort.obs_names[:20], "subtype"] = np.nan
    with pytest.raises(ValueError, match="'subtype' is confounded with 'plate'"):
        correct(cohort, keep="subtype")


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        (["a"] * 90, {"batch": "x"}, "needs two batches"),
        (range(90), {"batch": "x"}, "needs two batches"),
        ([None, *"ab" * 44, "a"], {"batch": "x"}, "'x' is missing for 'P00001'"),
        (["", *"ab" * 44, "a"], {"batch2": "x"}, "'x' is missing for 'P00001'"),
        ([np.nan, *range(89)], {"covariates": "x"}, "'x' is missing for 'P00001'"),
        ([np.inf, *range(89)], {"keep": "x"}, "infinite"),
        ([f"id{i}" for i in range(90)], {"covariates": "x"}, "too few"),
        (0, {"keep": "plate"}, "named twice"),
        (0, {"batch": "lot"}, "No sample column 'lot'"),
        (0, {"key_added": "X_plain"}, "originals are never replaced"),
        (0, {"key_added": "a/b"}, "'/'"),
        (0, {"layer": "counts"}, "not both"),
    ],
)
def test_bad_input(cohort, column, options, message):
    cohort.obs["x"] = column
    with pytest.raises(ValueError, match=message):
        correct(cohort, **options)
    assert not cohort.uns


def test_an_error_in_one_omic_leaves_the_others_alone(cohort):
    mdata = rebuilt(cohort, meth=cohort["meth"][(cohort.obs["plate"] == "p1").to_numpy()].copy())
    with pytest.raises(ValueError, match="from 'meth' needs two batches"):
        om.pp.remove_batch_effect(mdata, "plate")
    assert "corrected" not in mdata["mrna"].layers


def test_views_and_absent_arrays_are_refused(cohort):
    with pytest.raises(ValueError, match="view"):
        correct(cohort[:50])
    with pytest.raises(ValueError, match=r"No array obsm\['X_omidient'\]"):
        om.pp.remove_batch_effect(cohort, "plate", use_rep="X_omidient")


def test_another_correction_removes_the_results_of_the_earlier_one(cohort):
    om.pp.remove_batch_effect(cohort, "plate", use_rep="X_plain")
    om.tl.subtypes(cohort, 3, max_k=3, use_rep="X_plain_corrected")
    for batch, kept in (("plate", True), ("day", False)):
        om.pp.remove_batch_effect(cohort, batch, use_rep="X_plain")
        assert ("plain_corrected_subtypes" in cohort.uns) == ("plain_corrected_subtype" in cohort.obs) == kept


def unbalanced(n_classes, effect, missing=0.0):
    """A wide omic whose classes mostly follow the plates. A tenth of its features differ by `effect`."""
    rng, plate = np.random.default_rng(0), np.arange(60) % 6
    classes = np.where(rng.random(60) < 0.6, plate % n_classes, rng.integers(n_classes, size=60))
    values = rng.normal(size=(60, 5000)) + rng.normal(size=(6, 5000))[plate]
    values[classes == 0, :500] += effect
    values[rng.random(values.shape) < missing] = np.nan
    mdata = mudata.MuData({"rna": anndata.AnnData(values.astype(np.float32))})
    mdata.obs["plate"], mdata.obs["kept"] = plate.astype(str), classes.astype(str)
    om.pp.remove_batch_effect(mdata, "plate", keep="kept")
    return mdata["rna"].layers["corrected"], classes


@pytest.mark.parametrize(("n_classes", "missing"), [(2, 0), (3, 0), (2, 0.2)])
def test_noise_does_not_become_the_kept_classes(n_classes, missing):
    corrected, classes = unbalanced(n_classes, 0, missing)
    leading = PCA(n_classes - 1, svd_solver="full").fit_transform(
        np.nan_to_num(scale(corrected.astype(float)))
    )
    assert adjusted_rand_score(classes, KMeans(n_classes, random_state=0).fit_predict(leading)) < 0.2


def test_real_differences_are_kept_and_the_other_features_gain_none():
    corrected, classes = unbalanced(2, 2)
    first, second = corrected[classes == 0], corrected[classes == 1]
    assert (first.mean(axis=0) - second.mean(axis=0))[:500].mean() == pytest.approx(2, rel=0.05)
    assert (stats.ttest_ind(first, second).pvalue[500:] < 0.05).mean() < 0.08
