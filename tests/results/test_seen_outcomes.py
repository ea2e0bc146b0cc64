"""Whether a latent has seen an outcome in these samples."""

import numpy as np
import pytest

import omidient as om
from omidient.io.model_file import read_model_file, write_model_file
from omidient.results import Fit

QUICK = {"mode": "map", "rho": 0, "n_folds": 2, "progress": False}


def has_seen(model, mdata, column="y"):
    model.annotate(mdata := mdata.copy())
    return Fit.behind(mdata, f"X_{model.key}").has_seen([column])


def test_training_patients_are_known_by_their_values_under_any_id(cohort, build, tmp_path):
    om.BayesCOOP(**QUICK).fit(cohort[:60], "y").save(tmp_path / "model")
    model, a = om.load(tmp_path / "model"), cohort["a"].to_df()
    assert not has_seen(model, cohort[60:])
    assert has_seen(model, cohort[:59])
    assert has_seen(model, cohort[59:])
    assert not has_seen(model, cohort[:60], "time")
    assert has_seen(model, build(a=a.iloc[:60, ::-1].rename(index="again {}".format)))
    assert not has_seen(model, build(a=a.iloc[60:].set_axis(a.index[:60])))


def test_a_copy_of_the_outcome_is_refused_until_the_training_patients_are_gone(cohort):
    om.BayesCOOP(**QUICK).fit(cohort[:60], "y").annotate(cohort)
    cohort.obs["copy"] = cohort.obs["y"]
    with pytest.raises(om.NotApplicableError, match="fitted to 'copy'"):
        om.tl.associate(cohort, "copy", use_rep="X_bayescoop")
    assert len(om.tl.associate(cohort[60:].copy(), "y", use_rep="X_bayescoop")) == 2


def test_the_same_few_mutations_do_not_make_a_training_patient(cohort):
    cohort["b"].X = 1.0 * (np.random.default_rng(0).random(cohort["b"].shape) < 0.05)
    assert not has_seen(om.BayesCOOP(**QUICK).fit(cohort[:60], "y"), cohort[60:])


@pytest.mark.parametrize("n_trials", [0, 1])
def test_only_a_search_lets_an_outcome_shape_deepviews_latent(cohort, n_trials):
    model = om.DeepViewLearn(n_features=5, n_steps=2, n_trials=n_trials, progress=False)
    model.fit(cohort[:40], "y", tuning=cohort[40:80] if n_trials else None)
    assert [has_seen(model, cohort[start : start + 40]) for start in (0, 40, 80)] == [n_trials, n_trials, 0]


def test_a_model_without_digests_knows_its_cohort_by_its_mean(cohort, tmp_path):
    om.BayesCOOP(**QUICK).fit(cohort[::2], "y").save(path := tmp_path / "model")
    content = read_model_file(path)
    del content["supervision"]
    write_model_file(path, content, overwrite=True)
    assert has_seen(om.load(path), cohort[2::2])
    assert not has_seen(om.load(path), cohort[1::2])
