"""How a cohort's subjects are known, and that a fit hands them on."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import omidient as om
from omidient.cohort.reading import read_cohort
from omidient.cohort.subjects import IDS, PROFILES, SUBJECT_COLUMN, find_subjects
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


@pytest.mark.parametrize(
    "column",
    [
        "Patient #",
        "patient id:ch1",
        "icgc_donor_id",
        "bcr_patient_uuid",
        "PatID",
        "MRN",
        "cases.submitter_id",
        "cases.case_id",
        "rna:USUBJID",
        "pair",
    ],
)
def test_a_column_of_patients_goes_by_many_names(column):
    others = {"case": PATIENT % 9, "age_patient": PATIENT // 2}
    assert find_subjects(unrelated(**others, **{column: PATIENT})).source == column


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("patient", ["unknown"] * 5 + ["-"] * 5 + [f"p{i}" for i in range(20)]),
        ("case", np.array(["LUAD", "LUSC", "SCLC", "NET", "meso", "benign"])[PATIENT % 6]),
        ("PT", 11 + PATIENT / 10),
    ],
)
def test_placeholders_diagnoses_and_clotting_times_are_no_patients(column, values):
    assert not find_subjects(unrelated(**{column: values})).source


@pytest.mark.parametrize("endings", [("-T", "-N"), ("", ".N"), ("T", "N"), ("_pre", "_Post")])
def test_ids_pair_a_tumour_with_its_normal(endings):
    names = [f"C3L-{i:05d}{endings[n % 2]}" for n, i in enumerate(PATIENT)]
    assert find_subjects(unrelated(names)).codes.tolist() == PATIENT.tolist()


def test_two_barcodes_that_end_in_t_and_n_are_two_patients():
    names = ["TCGA-AA-A01T", "TCGA-AA-A01N", *(f"TCGA-AA-{i:04d}" for i in range(28))]
    assert not find_subjects(unrelated(names)).source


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


def biopsies(sizes, noise=0.5, n_classes=1, **obs):
    rng, whose = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    index = pd.DataFrame(index=[f"s{i:03d}" for i in rng.permutation(len(whose))])
    omics = {}
    for name in "ab":
        own = (
            rng.normal(size=(len(sizes), 150))
            + rng.normal(size=(n_classes, 150))[np.arange(len(sizes)) % n_classes]
        )
        omics[name] = ad.AnnData(own[whose] + rng.normal(0, noise, (len(whose), 150)), index)
    mdata = md.MuData(omics)
    for name, column in obs.items():
        mdata.obs[name] = np.asarray(column)[whose]
    return mdata, whose


@pytest.mark.parametrize("sizes", [[3] * 30, [1] * 80 + [2] * 10, [1, 2, 5, 3] * 10, [8] * 20, [6] * 6])
@pytest.mark.parametrize("n_classes", [1, 3])
def test_near_identical_profiles_are_one_subject(sizes, n_classes):
    mdata, whose = biopsies(sizes, n_classes=n_classes)
    subjects = read_cohort(mdata).subjects
    assert subjects.source == PROFILES
    assert pd.factorize(subjects.codes)[0].tolist() == whose.tolist()


@pytest.mark.parametrize(
    ("column", "noise"), [("donor_id", 9), ("bcr_patient_barcode", 9), ("x", 0.5), ("x", 2), ("x", 2.8)]
)
def test_a_column_is_known_by_its_name_or_by_the_profiles(column, noise):
    others = {"plate": np.arange(30) % 10, "patient_age": np.arange(30) // 2}
    assert (
        read_cohort(biopsies([3] * 30, noise, **others, **{column: np.arange(30)})[0]).subjects.source
        == column
    )


@pytest.mark.parametrize("sizes", [[3] * 30, [6] * 20])
def test_noisy_biopsies_are_found_if_nearly_all_samples_repeat(sizes):
    mdata, whose = biopsies(sizes, 1.3)
    assert adjusted_rand_score(whose, read_cohort(mdata).subjects.codes) > 0.95


def test_the_stem_of_the_ids_can_explain_a_faint_likeness():
    mdata, whose = biopsies([4] * 10, 1.5)
    mdata = md.MuData(
        {
            name: ad.AnnData(
                pd.DataFrame(adata.X, [f"x{i}_r{n % 4}" for n, i in enumerate(whose)]).rename(columns=str)
            )
            for name, adata in mdata.mod.items()
        }
    )
    subjects = read_cohort(mdata).subjects
    assert (subjects.source, subjects.codes.tolist()) == (IDS, whose.tolist())


@pytest.mark.parametrize("column", ["TMT plex", "tumour_type"])
def test_small_batches_and_rare_types_are_no_patients(column):
    assert not read_cohort(biopsies([4] * 20, 1.6, **{column: np.arange(20)})[0]).subjects.source


@pytest.mark.parametrize("sizes", [[30] * 4, [10] * 12, [60, 40, 6, 6, 5, 5], [1] * 80 + [2]])
def test_tight_clusters_and_one_duplicate_are_no_repeats(sizes):
    assert not read_cohort(biopsies(sizes, 0.3, kind=np.arange(len(sizes)))[0]).subjects.source


def test_no_fold_of_a_fit_or_an_experiment_leaks():
    mdata, _ = biopsies([3] * 40, 0.4, response=np.arange(40) % 2)
    with pytest.warns(UserWarning, match="near-identical profiles, the 120 samples are of 40 subjects"):
        om.tl.omidient(mdata, progress=False)
    assert mdata.uns["omidient"]["imputation"]["r2_omic_hidden"].max() < 0.05
    assert mdata.uns["omidient"]["reproducibility"]["reproducibility"].max() < 0.5
    assert om.tl.evaluate(mdata, "response", n_permutations=9)["value"].iloc[-1] < 0.7
    assert om.tl.shapley(mdata, "response").query("metric == 'knn_accuracy'")["alone"].max() < 0.7
    assert om.tl.evaluate_imputation(mdata, shares=[]).query("method == 'model'")["r2"].max() < 0.05
    assert om.tl.search(mdata, n_groups=2, rate=0.01, decay=1)["score"].max() < 0.05
    with pytest.warns(UserWarning, match="No cluster stands apart"):
        om.tl.subtypes(mdata)
    om.tl.omidient(mdata, subject=False, progress=False)
    assert om.tl.evaluate(mdata, "response", n_permutations=9)["value"].iloc[-1] > 0.8
