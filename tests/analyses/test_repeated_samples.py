"""With several samples of a patient, tests hold their level and keep their power."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import omidient as om
from omidient.analyses.enrichment.calibration import of_targets
from omidient.analyses.enrichment.ranking import Target
from omidient.cohort.folds import shuffled
from omidient.cohort.subjects import SUBJECT_COLUMN

UNEVEN, PAIRS = np.repeat(np.arange(48), [1, 2, 3, 6] * 12), np.repeat(np.arange(30), 2)


@pytest.fixture
def repeated(build):
    def repeated(whose, labels, likeness=2.0, shift=0.0):
        rng, names = np.random.default_rng(0), [f"s{i:03d}" for i in range(len(whose))]
        values = likeness * rng.normal(size=(whose.max() + 1, 900))[whose] + rng.normal(
            size=(len(whose), 900)
        )
        values += shift * labels[:, None]
        tables = {"a": values, "mutation": 1.0 * (values[:, :300] > 1)}
        mdata = build(**{k: pd.DataFrame(v, names).add_prefix(k) for k, v in tables.items()})
        mdata.obs[SUBJECT_COLUMN], mdata.obs["label"] = whose, np.array(["x", "y"])[labels]
        mdata.obsm["X_z"] = values
        return mdata

    return repeated


def labels_of(whose, changing):
    rng = np.random.default_rng(1)
    return rng.permutation(np.arange(whose.max() + 1) % 2)[whose] ^ (rng.random(len(whose)) < changing)


@pytest.mark.parametrize("likeness", [0, 2])
@pytest.mark.parametrize("changing", [0, 0.2])
def test_noise_is_significant_one_time_in_twenty(repeated, changing, likeness):
    mdata = repeated(UNEVEN, labels := labels_of(UNEVEN, changing), likeness)
    features = om.tl.differential(mdata, groupby="label", reference="x").groupby("omic")["pvalue"]
    dimensions = om.tl.associate(mdata, ["label"], use_rep="X_z")["pvalue"]
    sets = np.abs(of_targets([Target("", "", 1.0 * labels)], mdata["a"].X.copy(), UNEVEN))
    for pvalues in (features.get_group("a"), dimensions, sets):
        assert 0.02 < np.mean(pvalues < 0.05) < 0.075
    assert np.mean(features.get_group("mutation") < 0.05) < 0.075


def test_pairs_get_the_paired_test(repeated):
    mdata = repeated(PAIRS, np.arange(60) % 2, shift=1)
    table = om.tl.differential(mdata, "a", groupby="label", reference="x").set_index("feature")
    paired = stats.ttest_rel(mdata["a"].X[1::2], mdata["a"].X[::2])
    table = table.loc[mdata["a"].var_names]
    assert_allclose(table["effect"], (mdata["a"].X[1::2] - mdata["a"].X[::2]).mean(axis=0))
    assert np.corrcoef(table["statistic"], paired.statistic)[0, 1] > 0.85
    assert np.mean(table["pvalue"] < 0.05) > 0.9
    assert np.mean(om.tl.associate(mdata, ["label"], use_rep="X_z")["pvalue"] < 0.05) > 0.8


def test_copies_of_a_patient_change_no_test(repeated, build):
    once = repeated(np.arange(40), labels_of(np.arange(40), 0))
    once.obs["time"], once.obs["event"] = np.arange(1.0, 41), np.arange(40) % 3 > 0
    rows, names = np.repeat(np.arange(40), 3), [f"s{i:03d}" for i in range(120)]
    thrice = build(**{name: omic.to_df().iloc[rows].set_axis(names) for name, omic in once.mod.items()})
    thrice.obs = once.obs.iloc[rows].set_axis(names)
    once.obsm["X_z"] = once.obsm["X_z"][:, :5]
    thrice.obsm["X_z"] = once.obsm["X_z"][rows]
    for test in (
        lambda m: om.tl.survival(m, "time", "event", groupby="label", use_rep="X_z"),
        lambda m: om.tl.associate(m, ["label"], survival=["time", "event"], use_rep="X_z"),
        lambda m: om.tl.differential(m, groupby="label", reference="x").sort_values("feature"),
    ):
        assert_allclose(test(thrice)["pvalue"], test(once)["pvalue"], rtol=1e-4)


def test_the_permutation_test_of_a_latent_holds_its_level(repeated):
    mdata, rng, pvalues = repeated(UNEVEN, labels_of(UNEVEN, 0)), np.random.default_rng(2), []
    mdata.obsm["X_z"] = mdata.obsm["X_z"][:, :10]
    for labels in shuffled(labels_of(UNEVEN, 0), 30, rng, UNEVEN):
        mdata.obs["label"] = labels.astype(str)
        pvalues.append(om.tl.evaluate(mdata, "label", use_rep="X_z", n_permutations=19)["pvalue"])
    assert np.abs(np.mean(pvalues, axis=0) - 0.53).max() < 0.17
