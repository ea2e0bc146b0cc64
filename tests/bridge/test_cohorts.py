import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData

from omidient.io.h5mu import read_h5mu
from omidient.r.bridge import cohorts
from omidient.r.bridge.wire import pack


@pytest.fixture(autouse=True)
def _as_in_a_call_from_r():
    with cohorts.tables_left_alone():
        yield


def omic(patients, assay="X"):
    values = np.array([[ord(patient) for patient in patients]], float)
    return {"assays": {assay: values}, "main": "X", "patients": list(patients), "features": "TP53"}


def cohort(patients, **omics):
    return {"patients": pd.DataFrame({"code": [*map(ord, patients)]}, index=list(patients)), "omics": omics}


@pytest.mark.parametrize(("rna", "cnv"), [("bc", "cad"), ("abcd", "abcd"), ("abcd", "dcba"), ("bcad", "c")])
def test_rows_follow_the_patients_table_whatever_order_the_omics_have(rna, cnv, tmp_path):
    lists = cohort("dacb", rna=omic(rna), cnv=omic(cnv, "calls") | {"features": "MYC"})
    lists["latents"] = {"X_code": {"values": lists["patients"].to_numpy(float)}}
    cohorts.to_mudata(lists).write(tmp_path / "cohort.h5mu")
    for mdata in (cohorts.to_mudata(lists), read_h5mu(tmp_path / "cohort.h5mu")):
        assert list(mdata.obs_names) == list("dacb")
        assert mdata.obs["code"].tolist() == mdata.obsm["X_code"][:, 0].tolist() == [*map(ord, "dacb")]
        assert list(mdata["rna"].obs_names) == list(rna)
        assert mdata[["c"]]["cnv"].layers["calls"].item() == ord("c")
    assert cohorts.layers_of(lists) == {"cnv": "calls"}


def test_a_patient_in_no_omic_is_named():
    with pytest.raises(ValueError, match="'z' are in no omic"):
        cohorts.to_mudata(cohort("az", rna=omic("a")))


def test_a_layer_called_x_does_not_hide_x():
    adata = AnnData(np.zeros((1, 1)), layers={"X": np.ones((1, 1))})
    assays = cohorts.omic_of(adata)["assays"]
    assert [matrix.item() for matrix in assays.values()] == [0, 1]


def test_what_scanpy_leaves_in_a_mudata_crosses_or_is_listed():
    mdata = MuData({"rna": AnnData(np.eye(2))})
    mdata.uns["ranks"] = {"names": np.rec.fromarrays([["a"], [1.0]]), "none": None, "mixed": [1, "a", [2]]}
    mdata.obsm["labels"] = pd.DataFrame({"text": ["a", "b"]}, index=mdata.obs_names)
    mdata.obsm["X_pca"] = np.eye(2)
    mdata["rna"].varm["PCs"] = np.eye(2)
    lists = cohorts.from_mudata(mdata)
    assert list(lists["latents"]) == ["X_pca"]
    assert lists["leftOut"] == ["obsm/labels", "rna/varm/PCs"]
    assert pack(lists["metadata"])["items"][0]["items"][0]["type"] == "table"


def test_a_written_cohort_reads_back_in_python(tmp_path):
    lists = cohort("ab", rna=omic("ba") | {"colData": pd.DataFrame(), "rowData": pd.DataFrame({"a/b": [1]})})
    cohorts.write(lists, tmp_path / "cohort.h5mu", overwrite=False)
    assert list(read_h5mu(tmp_path / "cohort.h5mu")["rna"].var) == ["a_b"]
