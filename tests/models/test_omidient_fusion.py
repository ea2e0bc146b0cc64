"""Which omics and patients shape the joint latent, and how little else does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import omidient as om
from omidient.evaluation import cluster_scores


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cohort(build):
    def cohort(**omics):
        return build(
            **{name: pd.DataFrame(x).rename(index="P{:03}".format, columns=str) for name, x in omics.items()}
        )

    return cohort


def omic(rng, causes, width, size=0.5):
    causes = np.eye(causes.max() + 1)[causes] if causes.ndim == 1 else causes
    return causes @ rng.normal(0, size, (causes.shape[1], width)) + rng.normal(size=(len(causes), width))


def fitted(mdata, **options):
    om.tl.omidient(mdata, progress=False, **options)
    return mdata.obsm["X_omidient"].copy()


def weights(mdata):
    return mdata.uns["omidient"]["variance_explained"].set_index("omic")["weight"]


def test_expression_is_not_dropped_for_the_copy_number_that_it_predicts(rng, cohort):
    classes, arms = np.arange(240) % 4, rng.normal(size=(240, 3))
    mrna = omic(rng, np.hstack([np.eye(4)[classes], 0.3 * arms]), 400)
    mdata = cohort(mrna=mrna, cnv=arms.repeat(40, axis=1) + 0.1 * rng.normal(size=(240, 120)))
    assert cross_val_score(KNeighborsClassifier(), fitted(mdata), classes).mean() > 0.95
    assert weights(mdata)["mrna"] > 0.4
    assert weights(mdata).sum() == pytest.approx(1)


def test_one_informative_omic_beside_noise_gives_its_classes(rng, cohort):
    classes = np.arange(150) % 3
    mdata = cohort(
        a=omic(rng, classes, 200, 0.3), b=rng.normal(size=(150, 300)), c=rng.random((150, 80)) < 0.05
    )
    assert cluster_scores(fitted(mdata), classes)["nmi"] > 0.95
    assert weights(mdata)["a"] > 0.6


def test_sex_stays_in_the_latent(rng, cohort):
    classes, male = np.arange(180) % 3, np.arange(180) // 3 % 2
    mrna, meth = omic(rng, classes, 1000, 0.4), omic(rng, classes, 1000, 0.4)
    mrna[:, :8] += 9 * male[:, None]
    meth[:, :23] -= 4 * male[:, None]
    assert cross_val_score(LinearRegression(), fitted(cohort(mrna=mrna, meth=meth)), male).mean() > 0.9


def test_omic_weights_override_the_balance(rng, cohort):
    first, second = np.arange(160) % 2, np.arange(160) // 2 % 2
    mdata = cohort(a=omic(rng, first, 100), b=omic(rng, second, 100))
    for favoured, classes in (("a", first), ("b", second)):
        assert cluster_scores(fitted(mdata, omic_weights={favoured: 4}), classes)["nmi"] > 0.95
        assert weights(mdata)[favoured] > 0.65
    model = om.tl.omidient(mdata, omic_weights={"b": 0}, progress=False)
    mdata["b"].X = mdata["b"].X[::-1].copy()
    assert_allclose(model.transform(mdata), mdata.obsm["X_omidient"], atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"omic_weights": {"rna": 2}}, "names 'rna', but the fit's omics are"),
        ({"omic_weights": {"mrna": -1}}, "at least 0, not -1"),
        ({"omic_weights": [1, 2, 3]}, "must name its omics"),
        ({"omic_weights": dict.fromkeys(["mrna", "meth", "mirna"], 0)}, "0 for every omic"),
        ({"omic_weights": {"mrna": 2}, "recipe": "vae"}, "for the default recipe"),
    ],
)
def test_wrong_weights_are_refused(build, tables, options, message):
    with pytest.raises(ValueError, match=message):
        fitted(build(**tables), **options)


def test_a_patient_with_only_noise_stays_near_the_middle(rng, cohort):
    classes = np.arange(170) % 3
    mdata = cohort(a=omic(rng, classes, 150), b=omic(rng, classes, 150), noise=rng.normal(size=(200, 150)))
    fitted(mdata)
    for key in ("X_omidient", "X_omidient_shared"):
        lengths = pd.Series(np.linalg.norm(mdata.obsm[key], axis=1), mdata.obs_names).sort_index()
        assert lengths[170:].max() < 0.3
        assert lengths[:170].between(0.7, 1).all()


def test_a_patient_with_one_good_omic_lands_where_all_would_put_them(build):
    mdata = om.datasets.simulate(n_samples=240)
    omics = {name: adata.to_df() for name, adata in mdata.mod.items()}
    patchy = build(mrna=omics["mrna"], meth=omics["meth"][80:], mirna=omics["mirna"][80:])
    model = om.Omidient(progress=False).fit(patchy)
    alone, whole = (model.latents(given)["shared"][:80] for given in (patchy, mdata))
    assert np.square(alone - whole).sum() < 0.15 * np.square(whole).sum()
    assert cluster_scores(model.transform(patchy), mdata.obs["subtype"])["nmi"] > 0.95


def test_neither_the_seed_nor_a_few_patients_change_dimensions_or_signs():
    mdata = om.datasets.brca()
    latent = fitted(mdata)
    assert_array_equal(fitted(mdata, random_state=5), latent)
    fewer = om.Omidient(progress=False).fit(mdata[np.arange(mdata.n_obs) % 20 > 0]).transform(mdata)
    assert all(np.corrcoef(latent[:, i], fewer[:, i])[0, 1] > 0.95 for i in range(3))


def test_rounding_error_in_the_input_does_not_grow(build, tables, rng):
    nudged = {name: table * (1 + 1e-6 * rng.normal(size=table.shape)) for name, table in tables.items()}
    latent, again = fitted(build(**tables)), fitted(build(**nudged))
    assert_allclose(again[:, :5], latent[:, :5], atol=1e-2)
