from pathlib import Path

import pytest

import omidient as om

DATA = Path(om.datasets.__file__).parent / "data"


@pytest.fixture(scope="module")
def cohort():
    return om.datasets.ucec()


def by_class(cohort, values):
    return values.groupby(cohort.obs["subtype"], observed=True).mean()


def test_every_tumour_has_every_omic_and_a_plex(cohort):
    assert list(cohort.mod) == ["mrna", "protein", "cnv", "mutation"]
    assert all(adata.obs_names.equals(cohort.obs_names) for adata in cohort.mod.values())
    assert cohort["mrna"].n_vars >= 8000
    assert cohort.obs["batch"].notna().all()
    assert cohort.obs["batch"].nunique() == 16


def test_the_classes_agree_with_the_omics_that_define_them(cohort):
    mutated = cohort["mutation"].to_df()
    assert by_class(cohort, mutated["POLE"])["POLE"] == 1
    assert by_class(cohort, mutated["TP53"]).idxmax() == "CNV_high"
    assert by_class(cohort, cohort["cnv"].to_df().abs().mean(axis=1)).idxmax() == "CNV_high"
    assert by_class(cohort, cohort["mrna"].to_df()["MLH1"]).idxmin() == "MSI-H"


def test_proteins_follow_the_transcripts_of_the_same_tumours(cohort):
    assert cohort["protein"].to_df().corrwith(cohort["mrna"].to_df()).median() > 0.4


def test_it_is_small_and_carries_its_credit():
    assert (DATA / "ucec.h5mu").stat().st_size <= 8_000_000
    notice = (DATA / "ucec.NOTICE").read_text()
    assert "CPTAC" in notice
    assert "Apache License" in notice
