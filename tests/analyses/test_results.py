"""What holds for every analysis: order, workers, files, views and staleness."""

import numpy as np
import pandas as pd
import pytest

import omidient as om
from omidient.io.h5mu import read_h5mu, write_h5mu

ANALYSES = {
    "subtypes": lambda mdata, **on: om.tl.subtypes(mdata, 4, max_k=4, **on),
    "associate": lambda mdata, **on: om.tl.associate(mdata, ["age", "subtype", ("time", "event")], **on),
    "survival": lambda mdata, **on: om.tl.survival(mdata, "time", "event", covariates="age", **on),
    "evaluate": lambda mdata, **on: om.tl.evaluate(mdata, "meth_private_1", n_permutations=60, **on),
    "shapley": lambda mdata, **on: om.tl.shapley(mdata, "meth_private_1", **on),
}


def analysed(mdata):
    for analysis in ANALYSES.values():
        analysis(mdata)
    return mdata


def assert_same_results(first, second):
    for name in ANALYSES:
        for part, table in first.uns[f"omidient_{name}"].items():
            if part not in ("params", "record"):
                other = second.uns[f"omidient_{name}"][part]
                pd.testing.assert_frame_equal(table, other, check_dtype=False, check_index_type=False)
    assert first.obs["omidient_subtype"].to_dict() == second.obs["omidient_subtype"].to_dict()


def test_results_depend_on_neither_row_order_nor_workers_and_survive_a_file(fitted, tmp_path):
    shuffled = fitted[np.random.default_rng(0).permutation(fitted.n_obs)].copy()
    with om.parallel(n_jobs=1):
        analysed(fitted)
    with om.parallel(n_jobs=2):
        assert_same_results(fitted, analysed(shuffled))
    write_h5mu(shuffled, tmp_path / "results.h5mu")
    assert_same_results(fitted, read_h5mu(tmp_path / "results.h5mu"))


@pytest.mark.parametrize("name", ANALYSES)
def test_a_view_is_refused(fitted, name):
    with pytest.raises(ValueError, match="is a view"):
        ANALYSES[name](fitted[:100])


def test_other_subtypes_remove_what_was_built_on_the_earlier_ones(fitted):
    analysed(fitted)
    om.tl.subtypes(fitted, 2, max_k=2)
    assert [name for name in ANALYSES if f"omidient_{name}" not in fitted.uns] == ["associate", "survival"]


def test_a_batch_corrected_block_leaves_out_the_samples_that_lack_its_omic(fitted):
    om.pp.remove_batch_effect(fitted, "noise_private_1", use_rep="X_omidient_meth")
    for name in ("subtypes", "associate", "survival", "evaluate"):
        ANALYSES[name](fitted, use_rep="X_omidient_meth_corrected")
    key = "omidient_meth_corrected"
    assert fitted.obs[f"{key}_subtype"].isna().tolist() == [True] * 30 + [False] * 210
    assert "meth_g1_corrected" in set(fitted.uns[f"{key}_associate"]["associations"]["dimension"])
    assert fitted.uns[f"{key}_survival"]["tests"]["n_samples"].tolist() == [210, 210]
    assert fitted.uns[f"{key}_evaluate"]["params"]["n_samples"] == 210


@pytest.mark.parametrize("slot", ["obsm", "uns"])
def test_a_refit_removes_earlier_results_although_a_part_of_that_fit_was_deleted(fitted, model, slot):
    fitted.obsm["X_omidient"] = fitted.obsm["X_omidient"][::-1]
    ANALYSES["subtypes"](fitted)
    del getattr(fitted, slot)["X_omidient" if slot == "obsm" else "omidient"]
    model.annotate(fitted)
    assert "omidient_subtypes" not in fitted.uns
    assert "omidient_subtype" not in fitted.obs


def test_a_latent_is_not_judged_by_the_outcome_that_it_was_fitted_to(fitted):
    on, training, new = {"use_rep": "X_bayescoop"}, fitted[:160].copy(), fitted[160:].copy()
    model = om.tl.bayescoop(training, ("time", "event"), mode="map", rho=0, n_folds=2, progress=False)
    model.annotate(new)
    for mdata, tested in ((training, {"age"}), (new, {"age", "time, event"})):
        assert set(om.tl.associate(mdata, ["age", ("time", "event")], **on)["variable"]) == tested
        om.tl.survival(mdata, "time", "event", groupby="subtype", **on)
        assert ("latent" in set(mdata.uns["bayescoop_survival"]["concordance"]["model"])) == (mdata is new)
    for analysis in (om.tl.evaluate, om.tl.associate):
        with pytest.raises(ValueError, match="was fitted to 'event' in these samples"):
            analysis(training, "event", **on)
        model.annotate(training)
