"""What is announced as a subtype, and what is not."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import normalize, scale

import omidient as om

pytestmark = pytest.mark.filterwarnings("ignore:No cluster stands apart")


def cohort(latent=None, **omics):
    """Unless it is given, the latent is another tool's: principal components, with rows of unit length."""
    samples = pd.Index([f"P{number:05d}" for number in range(len(next(iter(omics.values()))))])
    tables = {name: pd.DataFrame(values).set_axis(samples) for name, values in omics.items()}
    mdata = MuData(
        {
            n: AnnData(t.rename(columns=lambda c, n=n: c if isinstance(c, str) else f"{n}{c}"))
            for n, t in tables.items()
        }
    )
    if latent is None:
        scores = np.nan_to_num(np.hstack([scale(table.to_numpy()) for table in tables.values()]))
        latent = normalize(PCA(8, random_state=0).fit_transform(scores))
    mdata.obsm["X_omidient"] = latent
    return mdata


def omic(rng, classes, size=1.0, width=100):
    return size * rng.normal(size=(classes.max() + 1, width))[classes] + rng.normal(
        size=(len(classes), width)
    )


def found(mdata, k=None, **options):
    summary = om.tl.subtypes(mdata, k, n_markers=0, **{"max_k": 8} | options)
    return summary, mdata.uns["omidient_subtypes"]["params"], mdata.obs["omidient_subtype"]


def test_the_seed_changes_nothing():
    mdata = cohort(rna=np.random.default_rng(0).normal(size=(80, 50)))
    first, second = (found(mdata.copy(), random_state=seed) for seed in (0, 1))
    pd.testing.assert_frame_equal(first[0], second[0])
    pd.testing.assert_series_equal(first[2], second[2])


@pytest.mark.parametrize("sizes", [[5, 5, 5], [8, 7], [600, 300, 90, 10]])
def test_small_cohorts_and_rare_classes(sizes):
    classes = np.repeat(np.arange(len(sizes)), sizes)
    summary, _, labels = found(cohort(rna=omic(np.random.default_rng(0), classes, 2)))
    assert adjusted_rand_score(classes, labels) == 1
    assert set(summary["verdict"]) == {"distinct"}


def test_a_lone_sample_among_equal_ones_is_too_small(plain):
    summary = found(plain(np.array([[1.0]] * 6 + [[-1]])), 2)[0]
    assert (summary["n_samples"][1], summary["verdict"][1]) == (1, "too small")


def test_a_rare_class_outlasts_the_subsampling(plain, monkeypatch):
    monkeypatch.setattr("omidient.analyses.subtyping.verb.MOST_SAMPLES", 300)
    classes = np.repeat([0, 1, 2], [3000, 1970, 30])
    mdata = plain(10 * np.eye(5)[classes] + np.random.default_rng(0).normal(size=(5000, 5)))
    assert found(mdata, max_k=4)[0]["n_samples"].tolist() == [3000, 1970, 30]


def test_nested_classes_are_found_below_a_cleaner_split():
    rng, classes = np.random.default_rng(0), np.arange(160) % 4
    mdata = cohort(rna=omic(rng, classes // 2, 3) + omic(rng, classes, 1))
    assert adjusted_rand_score(classes, found(mdata)[2]) == 1
    evidence = mdata.uns["omidient_subtypes"]["evidence"].set_index("k")
    assert evidence["firm"][2]
    expected = silhouette_score(mdata.obsm["X_omidient"], classes)
    assert evidence["silhouette"][4] == pytest.approx(expected)


def test_each_subtype_has_its_own_verdict(plain):
    latent = np.random.default_rng(0).normal(size=(340, 6))
    latent[:300, 0] = np.linspace(-12, 12, 300)
    latent[300:, 1] += 20
    summary, params, _ = found(plain(latent), 3)
    assert summary["verdict"].tolist() == ["indistinct", "indistinct", "distinct"]
    assert params["structure"]
    ball = np.random.default_rng(0).normal(size=(300, 20))
    assert set(found(plain(ball), 4, max_k=4)[0]["verdict"]) == {"unstable"}


@pytest.mark.parametrize("draw", ["exponential", "uniform"])
def test_a_gradient_is_no_structure_though_the_latent_has_a_gap(draw, plain):
    rng = np.random.default_rng(0)
    course = scale(getattr(rng, draw)(size=(400, 1)))
    mdata = cohort(rna=2 * course @ rng.normal(size=(1, 100)) + rng.normal(size=(400, 100)))
    assert found(plain(mdata.obsm["X_omidient"]))[1]["structure"]
    assert not found(mdata)[1]["structure"]


def test_a_latent_that_the_omics_do_not_explain_is_judged_by_itself():
    rng = np.random.default_rng(0)
    mdata = cohort(normalize(omic(rng, np.arange(120) % 3, 8, 6)), rna=rng.normal(size=(120, 100)))
    assert found(mdata)[0]["verdict"].tolist() == ["distinct"] * 3


@pytest.mark.parametrize("n_classes", [1, 3])
def test_a_handful_of_outliers_is_no_subtype(n_classes):
    rng, classes = np.random.default_rng(0), np.arange(150) % n_classes
    rna = omic(rng, classes)
    rna[:5] += 4 * rng.normal(size=100)
    summary, params, labels = found(cohort(rna=rna))
    assert params["n_outliers"] >= 5
    assert summary["n_samples"].min() > 5
    assert params["structure"] == (n_classes > 1)
    assert n_classes == 1 or adjusted_rand_score(classes[5:], labels[5:]) == 1


def with_sex(rng, classes, male, sign):
    """`sign` names four Y genes, or is "methylation". They weigh as much in the latent as the classes."""
    rna, logits = pd.DataFrame(omic(rng, classes)), omic(rng, classes, 0.5, 400)
    if sign == "methylation":
        logits[:, :10] = np.where(male, -2.5, -0.2)[:, None] + rng.normal(0, 0.3, (len(male), 10))
    else:
        rna[sign] = 8 * male[:, None] + rng.normal(size=(len(male), 4))
    latent = 8 * np.eye(6)[classes] + 8 * np.outer(male, np.eye(6)[5]) + rng.normal(size=(len(male), 6))
    return cohort(latent, rna=rna, dna=expit(logits))


@pytest.mark.parametrize(
    "sign",
    [
        ["RPS4Y1", "DDX3Y", "KDM5D|8284", "UTY"],
        ["Ddx3y", "Eif2s3y", "Kdm5d", "Uty"],
        ["ENSG00000129824.16", "ENSG00000067048", "8284", "7404"],
        "methylation",
    ],
)
def test_sex_is_no_subtype_even_where_the_subtypes_differ_in_it(sign):
    rng, classes = np.random.default_rng(0), np.arange(150) % 3
    mdata = with_sex(rng, classes, rng.random(150) < np.array([0.2, 0.5, 0.8])[classes], sign)
    latent = mdata.obsm["X_omidient"].copy()
    _, params, labels = found(mdata)
    assert params["sex_ignored"]
    assert adjusted_rand_score(classes, labels) == 1
    np.testing.assert_array_equal(mdata.obsm["X_omidient"], latent)


def test_sex_is_no_subtype_where_it_points_another_way_in_each_subtype():
    rng, classes, male = np.random.default_rng(0), np.arange(160) % 2, np.arange(160) // 2 % 2
    mdata = with_sex(rng, classes, male, ["RPS4Y1", "DDX3Y", "KDM5D", "UTY"])
    mdata.obsm["X_omidient"] += male[:, None] * np.array([[0, 0, 0, 0, 8, 30], [0, 0, 0, 0, -8, 30]])[classes]
    assert adjusted_rand_score(classes, found(mdata)[2]) == 1
    assert mdata.uns["omidient_subtypes"]["evidence"]["by_sex"].any()


def test_a_split_by_other_genes_is_kept():
    rng, classes = np.random.default_rng(0), np.arange(150) % 3
    _, params, _ = found(with_sex(rng, classes, rng.random(150) < 0.5, ["ERBB2", "GRB7", "PGAP3", "STARD3"]))
    assert (params["k"], params["sex_ignored"]) == (6, False)


def test_patients_with_only_a_noise_omic_define_nothing_and_are_unsure():
    rng, classes = np.random.default_rng(0), np.repeat([0, 1, 2, 0], [90, 40, 20, 30])
    rna = omic(rng, classes)
    rna[150:] = np.nan
    scores = np.nan_to_num(scale(rna))
    latent = PCA(6, random_state=0).fit_transform(scores) + rng.normal(0, 0.5, (180, 6))
    mdata = cohort(latent, rna=rna, noise=rng.normal(size=(180, 50)))
    _, params, labels = found(mdata)
    assert params["n_lacking_omics"] == 30
    assert adjusted_rand_score(classes[:150], labels[:150]) == 1
    confidence = mdata.obs["omidient_subtype_confidence"]
    assert confidence[150:].mean() < 0.5 < 0.95 < confidence[:150].mean()


def test_a_real_subtype_stays_though_it_alone_lacks_an_omic():
    rng, classes = np.random.default_rng(0), np.arange(150) % 3
    protein = np.where(classes[:, None] == 0, np.nan, omic(rng, classes))
    _, params, labels = found(cohort(rna=omic(rng, classes), protein=protein))
    assert params["n_lacking_omics"] == 0
    assert adjusted_rand_score(classes, labels) == 1


def test_a_table_of_centres_as_release_0_2_stored_it_still_assigns(plain):
    centres = pd.DataFrame({"resample": [0, 0, 1, 1], "subtype": ["S1", "S2"] * 2, "dim_1": [-1.0, 1] * 2})
    assigned = om.tl.assign_subtypes(
        plain(np.array([[-1.0], [0.25]])), centres.assign(radius=0.5, spread=0.5)
    )
    assert assigned["subtype"].tolist() == ["S1", "S2"]
    np.testing.assert_allclose(assigned["confidence"], expit([8, 2]))
    np.testing.assert_allclose(assigned["distance"], [0, 1.5])


def test_subtypes_that_a_refit_would_not_find_are_unstable():
    mdata = om.datasets.simulate(
        n_samples=90, n_features={"mrna": 60, "meth": 40}, subtypes=3, private_factors=()
    )
    om.tl.omidient(mdata, progress=False)
    summary, params, _ = found(mdata, 3, max_k=3)
    assert (params["n_refits"], set(summary["verdict"])) == (2, {"distinct"})
    # As if the fit had learnt clean clusters by heart.
    mdata.obsm["X_omidient"] += (
        10 * np.eye(mdata.obsm["X_omidient"].shape[1])[np.random.default_rng(0).integers(3, size=90)]
    )
    assert set(found(mdata, 3, max_k=3)[0]["verdict"]) == {"unstable"}
    assert mdata.uns["omidient_subtypes"]["evidence"]["stability"].max() == 1
