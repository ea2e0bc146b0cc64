"""Patients and omics that do not fit the model, and the confidence of those that do."""

import numpy as np
import pandas as pd
import pytest

import omidient as om
from omidient.wording import OutdatedError

CHANGES = {
    "shifted": lambda x: x + 1,
    "natural logarithms": lambda x: x * np.log(2),
    "z-scores": lambda x: (x - x.mean()) / x.std() + x.mean().mean(),
    "shuffled": lambda x: x.set_axis(np.random.default_rng(0).permutation(x.columns), axis=1),
    "the mean patient": lambda x: x * 0 + x.mean(),
}
pytestmark = pytest.mark.filterwarnings("ignore:Omic .* typically lies")


def test_ordinary_patients_get_their_subtype(trained, place, tumours):
    tables, classes = tumours(300, 2)
    calls = place(**tables)
    assert calls["subtype"].isna().mean() <= 0.03
    assert (calls["subtype"].astype(object) == classes.map(trained[2])).mean() >= 0.97
    assert (calls["reason"] != "").tolist() == calls["subtype"].isna().tolist()


@pytest.mark.parametrize("one", range(3))
def test_a_batch_of_one_subtype_is_not_foreign(trained, place, tumours, one):
    calls = place(**tumours(40, 3, np.eye(3)[one])[0])
    assert (calls["subtype"] == trained[2][one]).mean() >= 0.95


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_foreign_omic_is_named_with_its_remedy(place, tumours, change):
    tables = tumours(30, 4)[0]
    with pytest.raises(ValueError, match=r"'mrna'.*harmonise=True"):
        place(mrna=change(tables["mrna"]), protein=tables["protein"])


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_one_foreign_patient_gets_a_reason_and_no_subtype(place, tumours, change):
    table = tumours(12, 5)[0]["mrna"]
    table.iloc[3] = change(tumours(200, 6)[0]["mrna"]).iloc[0][table.columns]
    with pytest.warns(UserWarning, match="does not fit 1 of these samples .'P5_3'"):
        calls = place(mrna=table)
    assert calls.index[calls["subtype"].isna()].tolist() == ["P5_3"]
    assert calls["reason"].iloc[3].startswith("mrna ")
    assert np.isnan(calls["confidence"].iloc[3])


def test_the_reason_follows_a_subset_and_a_file_but_is_not_lost_by_renaming(
    trained, build, tumours, tmp_path
):
    table = tumours(12, 5)[0]["mrna"]
    table.iloc[3] += 3
    trained[0].annotate(new := build(mrna=table))
    new.write(tmp_path / "new.h5mu")
    part = om.io.h5mu.read_h5mu(tmp_path / "new.h5mu")[2:5].copy()
    assert om.tl.assign_subtypes(part, trained[1])["subtype"].isna().tolist() == [False, True, False]
    renamed = build(mrna=table.rename(str.lower))
    renamed.obsm, renamed.uns = dict(new.obsm), new.uns
    with pytest.raises(OutdatedError):
        om.tl.assign_subtypes(renamed, trained[1])


@pytest.mark.parametrize(
    "model",
    [
        om.BayesCOOP(mode="map", rho=0.1, prior_scales=(0.1, 1), n_folds=2, progress=False),
        om.DeepViewLearn(n_features=20, n_steps=10, progress=False),
    ],
    ids=["bayescoop", "deepview"],
)
def test_predictions_are_withheld_refused_and_harmonised_too(build, tumours, model):
    tables, classes = tumours(100, 1)
    cohort = build(mrna=tables["mrna"].iloc[:, :120], protein=tables["protein"])
    cohort.obs["first"] = classes == 0
    model.fit(cohort, "first")
    table = tumours(40, 2)[0]["mrna"].iloc[:, :120]
    usual = model.predict(build(mrna=table))["prediction"]
    with pytest.raises(ValueError, match="'mrna' is foreign"):
        model.predict(build(mrna=table + 1))
    carried = model.predict(build(mrna=table * 2 + 5), harmonise=True)["prediction"]
    both = usual.notna() & carried.notna()
    assert both.mean() > 0.9
    assert (
        np.corrcoef(*(x[both].replace({"True": 1, "False": 0}).astype(float) for x in (usual, carried)))[0, 1]
        > 0.9
    )
    table.iloc[0] += 3
    first = model.predict(build(mrna=table)).iloc[0]
    assert pd.isna(first["prediction"])
    assert first["reason"].startswith("mrna ")


@pytest.mark.filterwarnings("ignore:Omic 'protein' lacks")
@pytest.mark.parametrize("n_features", [40, 12])
def test_confidence_is_the_chance_of_the_call_from_all_omics(place, tumours, n_features):
    tables = tumours(400, 7)[0]
    full, alone = place(**tables), place(protein=tables["protein"].iloc[:, :n_features])
    agrees = (alone["subtype"] == full["subtype"])[alone["subtype"].notna() & full["subtype"].notna()]
    assert agrees.mean() < 0.85
    assert alone["confidence"].mean() == pytest.approx(agrees.mean(), abs=0.1)
    surer = alone["confidence"][agrees.index] > alone["confidence"].median()
    assert agrees[surer].mean() > agrees[~surer].mean()
