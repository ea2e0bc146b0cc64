from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import omidient as om

DATA = Path(om.datasets.__file__).parent / "data"


@pytest.fixture(scope="module")
def cohort():
    return om.datasets.brca()


def mean_by_subtype(cohort, omic, feature):
    values = pd.Series(cohort[omic].X[:, cohort[omic].var_names.get_loc(feature)], cohort[omic].obs_names)
    return values.groupby(cohort.obs["subtype"], observed=True).mean()


def test_every_patient_has_every_omic(cohort):
    assert list(cohort.mod) == ["mrna", "meth", "mirna"]
    for adata in cohort.mod.values():
        assert adata.obs_names.equals(cohort.obs_names)
        assert adata.var_names.is_unique
        assert np.isfinite(adata.X).all()


def test_subtype_names_agree_with_their_marker_genes(cohort):
    assert set(mean_by_subtype(cohort, "mrna", "ESR1").nlargest(2).index) == {"LumA", "LumB"}
    assert mean_by_subtype(cohort, "mrna", "FOXA1").idxmin() == "Basal"
    assert mean_by_subtype(cohort, "mrna", "KRT14").idxmax() == "Normal"
    assert mean_by_subtype(cohort, "mrna", "PGR").idxmax() == "LumA"


def test_genes_have_symbols_and_entrez_ids_as_text(cohort):
    entrez = cohort["mrna"].var["entrez"]
    assert entrez[["ESR1", "NKX2-5"]].tolist() == ["2099", "1482"]
    assert entrez.is_unique


def test_clinical_columns(cohort):
    obs = cohort.obs
    assert obs["event"].value_counts().to_dict() == {0: 667, 1: 102}
    assert obs["time"].min() > 0
    assert obs["time"].isna().sum() == 2
    assert obs["age"].between(18, 90).all()
    assert obs["stage"].cat.categories.tolist() == ["I", "II", "III", "IV"]
    assert obs["site"].tolist() == [barcode.split("-")[1] for barcode in obs.index]


def test_it_is_small_and_carries_its_credit():
    assert (DATA / "brca.h5mu").stat().st_size <= 5_000_000
    notice = (DATA / "brca.NOTICE").read_text()
    assert "TCGA Research Network" in notice
    assert "Permission is hereby granted" in notice
