"""How a cohort's subjects are known, and that a fit hands them on."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest

import omidient as om
from omidient.cohort.subjects import SUBJECT_COLUMN, find_subjects
from omidient.results import Fit

PATIENT = np.repeat(np.arange(15), 2)


def unrelated(names=None, **obs):
    rng, index = np.random.default_rng(0), pd.DataFrame(index=names or [f"s{i:02d}" for i in range(30)])
    mdata = md.MuData({name: ad.AnnData(rng.normal(size=(30, 40)), index) for name in "ab"})
    for name, column in obs.items():
        mdata.obs[name] = column
    return mdata


def test_barcodes_of_any_spelling_name_their_participant():
    names = [f"TCGA-AA-{i:04d}-01A" if n % 2 else f"tcga.aa.{i:04d}.11" for n, i in enumerate(PATIENT)]
    assert pd.factorize(find_subjects(unrelated(names)).codes)[0].tolist() == PATIENT.tolist()
    assert len(set(find_subjects(unrelated(names), False).codes)) == 30


def test_the_default_column_needs_no_naming():
    assert find_subjects(unrelated(**{SUBJECT_COLUMN: PATIENT})).codes.tolist() == PATIENT.tolist()


def test_a_fit_hands_its_subjects_to_a_file_a_subset_and_a_foreign_latent(tmp_path):
    mdata = unrelated(who=PATIENT)
    model = om.tl.ism(mdata, n_components=2, subject="who", progress=False)
    mdata.obsm["X_other"] = mdata.obsm["X_ism"][:, ::-1].copy()
    mdata.write(tmp_path / "fit.h5mu")
    again = md.read_h5mu(tmp_path / "fit.h5mu")
    for latent in ("X_ism", "X_other"):
        assert Fit.behind(again, latent).subjects.tolist() == PATIENT.tolist()
    assert Fit.behind(again[:10].copy(), "X_ism").subjects.tolist() == PATIENT[:10].tolist()
    model.annotate(new := unrelated())
    assert len(set(Fit.behind(new, "X_ism").subjects)) == 30


@pytest.mark.parametrize(
    ("subject", "cause"), [("typo", "No sample column"), ("arm", "only 2 subj"), (3, "name")]
)
def test_a_wrong_column_is_refused(subject, cause):
    with pytest.raises(ValueError, match=cause):
        om.tl.ism(unrelated(arm=PATIENT % 2), n_components=2, subject=subject, progress=False)
