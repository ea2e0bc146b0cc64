"""What a model file gives away. The ways to recover a patient from a file of release 0.2.0 must fail."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file
from scipy.spatial.distance import cdist

import omidient as om
from omidient.cohort.disclosure import ends_of
from omidient.io.model_file import read_model_file

N, WIDTH = 60, 400
QUIET = {"progress": False}
COOP = {"rho": 0.1, "prior_scales": (0.1, 1), "n_draws": 60, "n_folds": 2, **QUIET}
METHODS = {
    "omidient": lambda mdata: om.Omidient(n_steps=2, **QUIET).fit(mdata),
    "ism": lambda mdata: om.ISM(n_components=30, n_starts=1, n_rounds=0, **QUIET).fit(mdata),
    "ilsm": lambda mdata: om.ILSM(n_components=30, n_starts=1, n_rounds=0, **QUIET).fit(mdata),
    "bayescoop": lambda mdata: om.BayesCOOP(**COOP).fit(mdata, "y"),
    "deepview": lambda mdata: om.DeepViewLearn(n_features=1.0, n_steps=5, **QUIET).fit(mdata, "y"),
    "published": lambda mdata: om.Omidient(recipe="published", n_steps=2, **QUIET).fit(mdata),
}


def table(values, prefix):
    """Names that sort as they stand, so a file's arrays are in the same order."""
    names = [
        [f"{start}{i:03d}" for i in range(n)] for start, n in zip(("P", prefix), values.shape, strict=True)
    ]
    return pd.DataFrame(values.astype(np.float32), *names)


@pytest.fixture
def omics():
    """Three classes, and a gene that is mutated in each of the first four patients alone."""
    rng, classes = np.random.default_rng(0), np.arange(N) % 3
    effects = rng.normal(size=(3, WIDTH + 90)) * (rng.random(WIDTH + 90) < 0.2)
    rna, protein = np.split(8 + effects[classes] + rng.normal(0, 0.6, (N, WIDTH + 90)), [WIDTH], axis=1)
    mutations = np.hstack([np.eye(N, 4), rng.random((N, 21)) < 0.3])
    return {"rna": table(rna, "g"), "protein": table(protein, "p"), "mutation": table(mutations, "m")}


@pytest.fixture
def saved(build, tmp_path):
    def saved(fit, omics, **columns):
        mdata, path = build(**omics), tmp_path / "model"
        for name, column in ({"y": omics["rna"]["g000"]} | columns).items():
            mdata.obs[name] = column
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*factors")
            fit(mdata).save(path, overwrite=True)
        return path

    return saved


def z_scores(omic):
    return ((omic - omic.mean()) / omic.std(ddof=0)).to_numpy()


def axes_over(path, width):
    """An orthonormal basis of all the stored matrices over an omic's features, together."""
    matrices = [
        a if a.shape[1] == width else a.T
        for a in load_file(path).values()
        if a.ndim == 2 and width in a.shape
    ]
    rows = np.vstack([np.nan_to_num(matrix, posinf=0, neginf=0) for matrix in matrices])
    rows = rows[np.linalg.norm(rows, axis=1) > 1e-6]
    _, strengths, axes = np.linalg.svd(
        rows / np.linalg.norm(rows, axis=1, keepdims=True), full_matrices=False
    )
    return axes[strengths > 1e-3]


def share_within(axes, rows):
    return np.square(rows @ axes.T).sum(1) / np.square(rows).sum(1)


@pytest.mark.parametrize("method", ["omidient", "ism", "ilsm", "deepview"])
def test_all_arrays_together_have_at_most_a_third_as_many_axes_as_patients(method, saved, omics):
    axes = axes_over(saved(METHODS[method], omics), WIDTH)
    assert 3 <= len(axes) <= N / 3
    # A file of 0.2.0 holds all of every row. iDeepViewLearn's features are in another order.
    if method != "deepview":
        assert share_within(axes, z_scores(omics["rna"])).max() < 0.8


def test_bayescoop_keeps_few_draws_of_a_small_cohort(saved, omics):
    state = read_model_file(saved(METHODS["bayescoop"], omics))["state"]
    assert len(state["deviations"]) + state["effects"].shape[1] <= N / 3


def test_an_omic_that_few_patients_have_gets_few_axes(saved, omics):
    path = saved(METHODS["omidient"], omics | {"protein": omics["protein"][:15]})
    assert len(axes_over(path, 90)) <= 5


@pytest.mark.parametrize("method", ["omidient", "ism"])
def test_a_patient_unlike_all_others_gets_no_axis(method, saved, omics):
    omics["rna"].iloc[7] += np.abs(np.random.default_rng(1).normal(0, 6, WIDTH)).astype(np.float32)
    rna = omics["rna"] if method == "omidient" else omics["rna"] - ends_of(omics["rna"].to_numpy()).low
    row = z_scores(rna)[7] if method == "omidient" else rna.iloc[7] / ends_of(rna.to_numpy()).high
    axes = axes_over(saved(METHODS[method], omics), WIDTH)
    assert share_within(axes, np.array([row - row.mean()]))[0] < 0.6


@pytest.mark.parametrize("n_alike", [2, 4])
def test_a_few_patients_who_stand_apart_together_get_no_axis(n_alike, saved, omics):
    shift = np.random.default_rng(1).normal(0, 2, WIDTH).astype(np.float32)
    omics["rna"].iloc[:n_alike] += shift
    theirs = z_scores(omics["rna"])[:n_alike].mean(0, keepdims=True)
    assert share_within(axes_over(saved(METHODS["omidient"], omics), WIDTH), theirs)[0] < 0.6


@pytest.mark.parametrize("method", METHODS)
def test_the_file_does_not_depend_on_who_carries_a_rare_mutation(method, saved, omics):
    def content(mutations):
        file = read_model_file(saved(METHODS[method], omics | {"mutation": mutations}))
        return file["schema"], file["state"]

    nobody = omics["mutation"].assign(m000=0.0, m001=0.0, m002=0.0, m003=0.0).astype(np.float32)
    four = omics["mutation"].copy()
    four.iloc[20:23, 0] = 1
    np.testing.assert_equal(content(four), content(nobody))


def test_counts_of_a_gene_that_few_patients_express_are_not_kept(saved, omics):
    depth = np.linspace(0, 2, N)[:, None]
    counts = np.exp(omics["protein"] - 4 + depth).round().assign(p000=1000.0 * (np.arange(N) == 3))
    scaler = read_model_file(saved(METHODS["ism"], omics | {"protein": counts}))["schema"]["omics"][
        "protein"
    ]["scaler"]
    assert scaler["scale"]["kind"] == "counts"
    assert [part[0] for part in (scaler["scale"]["profile"], scaler["mean"], scaler["high"])] == [0, 0, 0]


@pytest.mark.parametrize("method", METHODS)
def test_no_array_holds_the_extremes(method, saved, omics):
    """Neither as values nor as z-scores."""
    rna = omics["rna"]
    vectors = [a for a in load_file(saved(METHODS[method], omics)).values() if a.shape == (WIDTH,)]
    assert len(vectors) >= 4
    for values in (rna.to_numpy(), z_scores(rna), z_scores(rna) * ((N - 1) / N) ** 0.5):
        for extreme in (values.min(0), values.max(0), np.ptp(values, axis=0)):
            assert max(np.isclose(vector, extreme, rtol=1e-4).mean() for vector in vectors) < 0.02


def test_the_ends_are_means_of_five_and_gaps_do_not_count():
    values = np.random.default_rng(0).normal(size=(30, 3))
    values[20:, 1], values[4:, 2] = np.nan, np.nan
    low, high, rare = ends_of(values)
    assert_allclose(low[:2], [np.sort(values[:n, j])[:5].mean() for j, n in enumerate((30, 20))])
    assert_allclose(high[:2], [np.sort(values[:n, j])[-5:].mean() for j, n in enumerate((30, 20))])
    assert rare.tolist() == [False, False, True]
    assert np.isnan([low[2], high[2]]).all()


def test_the_only_patient_without_an_omic_does_not_stand_out(saved, omics):
    """No stored vector, whether over the features or over the axes, points at that patient."""
    path = saved(METHODS["omidient"], omics | {"protein": omics["protein"].drop("P011")})
    imputer, rna = read_model_file(path)["state"]["imputer"], z_scores(omics["rna"])
    rows, arrays = imputer["rows"][2], load_file(path).values()
    guesses = [a for a in arrays if a.shape == (WIDTH,)] + [
        a @ rows for a in arrays if a.shape == (len(rows),)
    ]
    assert max(abs(np.corrcoef(guess, rna[11])[0, 1]) for guess in guesses if np.ptp(guess)) < 0.3
    # Their covariance is that of all patients, so there is no second one to subtract from it.
    assert_allclose(
        imputer["ties"]["couplings"]["products"][-len(rows) :, -len(rows) :], np.eye(len(rows)), atol=1e-3
    )


@pytest.mark.parametrize(("n_both", "rank"), [(3, 0), (6, 2)])
def test_two_omics_that_few_patients_both_have_are_hardly_joined(n_both, rank, saved, omics):
    apart = {"mutation": omics["mutation"][: 30 + n_both], "protein": omics["protein"][30:]}
    couplings = read_model_file(saved(METHODS["omidient"], omics | apart))["state"]["imputer"]["ties"][
        "couplings"
    ]
    first, second, _ = np.cumsum(couplings["n_axes"])
    assert np.linalg.matrix_rank(couplings["products"][:first, first:second], 1e-4) == rank


@pytest.mark.parametrize("few", [["x"], ["x", "y", "y"]])
def test_a_batch_of_a_few_patients_has_no_centre_of_its_own(few, saved, omics):
    plates = np.array(few + ["a"] * 20 + ["b"] * (N - 20 - len(few)))
    omics["rna"] += 3 * (plates[:, None] == "b")
    path = saved(om.Omidient(n_steps=2, batch="plate", **QUIET).fit, omics, plate=plates)
    a, b, *others = read_model_file(path)["state"]["network"]["reductions"][2]["centres"]
    assert not np.allclose(a, b)
    assert_array_equal(others, [a] * len(set(few)))


@pytest.mark.parametrize("outcome", ["y", "group", ("time", "event")])
def test_the_predictor_keeps_no_patients_code(outcome, saved, omics, build):
    columns = {"group": np.array(list("abc"))[np.arange(N) % 3], "time": np.arange(1.0, N + 1), "event": 1}
    path = saved(lambda m: om.DeepViewLearn(n_steps=5, **QUIET).fit(m, outcome), omics, **columns)
    kept, codes = (
        read_model_file(path)["state"]["predictor"]["support"],
        om.load(path).transform(build(**omics)),
    )
    assert len(kept) <= N / 5
    assert cdist(kept, codes).min() > 0.3 * np.sort(cdist(codes, codes))[:, 1].min()


def test_a_class_of_a_few_patients_is_never_predicted(saved, omics, build):
    groups = np.array(["rare"] * 4 + ["a", "b"] * (N // 2 - 2))
    omics["rna"].iloc[:4] += 5
    with pytest.warns(UserWarning, match="'rare' of 'y' has fewer than five"):
        path = saved(METHODS["deepview"], omics, y=groups)
    assert set(om.load(path).predict(build(**omics))["prediction"]) <= {"a", "b"}
    with pytest.raises(ValueError, match=r"Only 4 of 60 .* needs 5"):
        saved(METHODS["bayescoop"], omics, y=groups == "rare")


def test_a_covariate_that_a_few_patients_have_gets_no_effect(saved, omics):
    columns = {"site": ["Aarhus"] * 2 + ["b", "c"] * (N // 2 - 1), "carrier": 1.0 * (np.arange(N) < 4)}
    with pytest.warns(UserWarning, match="'Aarhus' of covariate 'site' has fewer than five"):
        path = saved(lambda m: om.BayesCOOP(**COOP).fit(m, "y", covariates=list(columns)), omics, **columns)
    assert om.load(path).diagnostics_["covariates"]["term"].tolist() == ["intercept", "site=c"]
    assert b"Aarhus" not in path.read_bytes()


@pytest.mark.parametrize("method", METHODS)
def test_an_omic_of_rare_features_alone_is_borne_with_a_warning(method, saved, omics, build):
    omics["mutation"] = omics["mutation"].iloc[:, :4]
    with pytest.warns(UserWarning, match="No feature of omic 'mutation' differs in five samples"):
        model = om.load(saved(METHODS[method], omics))
    model.annotate(mdata := build(**omics))
    latent = mdata.obsm[f"X_{model.key}"]
    assert np.isfinite(latent).all()
    assert latent.std(axis=0).max() > 0.01
