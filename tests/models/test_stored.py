"""Files of each released format must keep their results. Never write them anew: add a migration."""

from pathlib import Path

import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import omidient as om

STORED = Path(__file__).with_name("stored")


def opened(name, cohort=None):
    return om.load(STORED / f"{name}.omidient"), mudata.read_h5mu(STORED / f"{cohort or name}.h5mu")


@pytest.mark.parametrize(
    ("name", "cohort"),
    [
        ("format-1", None),
        ("published-format-2", None),
        ("ism-format-2", None),
        ("ilsm-format-2", "ism-format-2"),
        ("deepview-format-2", None),
        ("bayescoop-format-2", None),
        ("format-3", None),
        ("signature-format-3", None),
    ],
)
def test_a_stored_model_gives_its_stored_latents_and_tables(name, cohort):
    model, stored = opened(name, cohort)
    key, again = model.key, stored.copy()
    model.annotate(again, key_added="again")
    for slot in set(stored.uns[key]["dimensions"]["key"]):
        assert_allclose(again.obsm[slot.replace(key, "again")], stored.obsm[slot], atol=1e-3)
    pairs = [(table, stored.uns[key][part]) for part, table in model.diagnostics_.items()]
    pairs += [(again[omic].varm["again"], stored[omic].varm[key]) for omic in model.feature_tables_]
    for table, expected in pairs:
        pd.testing.assert_frame_equal(*(pd.DataFrame(t.to_dict("list")) for t in (table, expected)))


@pytest.mark.parametrize("name", ["format-1", "published-format-2"])
def test_stored_omidient_imputes_as_it_did(name):
    model, stored = opened(name)
    for omic, filled in model.impute(stored).mod.items():
        assert_allclose(filled.X, stored.obsm[f"imputed_{omic}"], rtol=1e-2, atol=1e-3)
        assert_array_equal(np.isnan(filled.layers["lower"]), filled.layers["imputed"])


def test_stored_omidient_assigns_harmonises_and_bounds_as_it_did():
    model, stored = opened("format-3")
    model.annotate(again := stored.copy())
    calls = om.tl.assign_subtypes(again, model)
    assert calls["subtype"].tolist() == stored.obs["omidient_subtype"].tolist()
    assert_allclose(calls["confidence"], stored.obs["omidient_subtype_confidence"], atol=0.02)
    assert_allclose(model.transform(stored, harmonise=True), stored.obsm["harmonised"], atol=1e-2)
    for omic, filled in model.impute(stored).mod.items():
        assert_allclose(filled.X, stored.obsm[f"imputed_{omic}"], atol=1e-2)
        assert_allclose(filled.layers["lower"], stored.obsm[f"lower_{omic}"], atol=1e-2)


def test_stored_deepview_predicts_and_reconstructs_as_it_did():
    model, stored = opened("deepview-format-2")
    predictions = model.predict(stored)
    assert predictions["prediction"].tolist() == stored.obs["prediction"].tolist()
    assert_allclose(predictions["margin"], stored.obs["margin"], atol=1e-2)
    for omic, decoded in model.reconstruct(stored).mod.items():
        assert_allclose(decoded.X, stored.obsm[f"decoded_{omic}"], atol=1e-2)


def test_stored_bayescoop_predicts_as_it_did():
    model, stored = opened("bayescoop-format-2")
    assert_allclose(model.predict(stored), stored.obsm["expected"], rtol=1e-4)


def test_a_stored_signature_of_counts_gives_its_probabilities():
    model, stored = opened("signature-format-3")
    assert_allclose(model.predict_proba(stored), stored.obsm["expected"], atol=1e-4)
    assert model.predict(stored)["class_set"].tolist() == stored.obs["class_set"].tolist()


def test_a_migrated_omidient_keeps_its_rows_and_can_be_saved_again(tmp_path):
    model, stored = opened("format-1")
    model.save(tmp_path / "again")
    assert_allclose(om.load(tmp_path / "again").transform(stored), stored.obsm["X_omidient"], atol=1e-3)
    # Today's fits guess an absent omic and leave such rows short. This one did neither.
    alone = mudata.MuData({name: stored[name].copy() for name in list(stored.mod)[:1]})
    assert_allclose((model.transform(alone) ** 2).sum(axis=1), 1, atol=1e-4)
