"""Whether subtypes replicate, and the subtypes in a model's file."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import omidient as om
from omidient.analyses.validation.cohesion import in_group_proportions
from omidient.stats.survival.curves import log_rank


@pytest.fixture
def study(trained, build, tumours, other_platform):
    tables, classes = tumours(120, 2)
    new = build(mrna=other_platform(tables["mrna"]))
    new.obs["days"] = np.random.default_rng(0).exponential(np.where(classes == 2, 100, 500))
    new.obs["dead"] = 1
    trained[0].annotate(new, harmonise=True)
    return new


def test_real_subtypes_replicate_with_their_survival(trained, study):
    table = om.tl.validate(study, trained[1], survival=["days", "dead"]).set_index("subtype")
    assert (table["verdict"] == "replicates").all()
    assert (table[["in_group", "markers_agreeing", "own_cluster"]] > 0.95).all(axis=None)
    assert table["n_markers"].between(15, 35).all()
    worst = trained[2][2]
    assert table["event_ratio"].idxmax() == worst
    placed = study.obs.dropna(subset="omidient_subtype")
    member = (placed["omidient_subtype"] == worst).to_numpy(int)
    expected = log_rank(placed["days"].to_numpy(), np.ones(len(placed), bool), member).pvalue
    assert table.loc[worst, "survival_pvalue"] == pytest.approx(expected)


def test_slices_of_a_gradient_do_not_though_their_markers_agree(trained, build, tumours):
    trained[0].annotate(new := build(**tumours(150, 3, gradient=True)[0]), harmonise=True)
    table = om.tl.validate(new, trained[1])
    assert (table["verdict"] == "not apart").all()
    assert (table["markers_agreeing"] > 0.75).all()


def test_an_absent_subtype_and_contrary_markers(trained, build, tumours):
    trained[0].annotate(new := build(**tumours(80, 4, (0.5, 0.5, 0))[0]))
    reference = dict(trained[1].uns["omidient_subtypes"])
    markers = reference["markers"]
    reference["markers"] = markers.assign(
        cohens_d=markers["cohens_d"].mask(markers["subtype"] == trained[2][0], -markers["cohens_d"])
    )
    verdicts = om.tl.validate(new, reference).set_index("subtype")["verdict"]
    assert verdicts[trained[2]].tolist() == ["differs", "replicates", "too few"]


def test_p_values_are_calibrated_without_clusters():
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(25):
        points = rng.normal(size=(50, 4)) * (3, 2, 1, 1)
        latent = points[:, :3] + rng.normal(0, 0.5, (50, 3))
        pvalues += [*in_group_proportions(points, latent, rng.normal(size=(3, 3)), rng)[2]]
    assert np.mean(np.less(pvalues, 0.05)) <= 0.1
    assert 0.35 < np.mean(pvalues) < 0.65


def test_the_training_patients_and_a_few_are_refused(trained, build, tumours):
    for reference in trained[:2]:
        with pytest.raises(ValueError, match="subtypes were found in these"):
            om.tl.validate(trained[1].copy(), reference)
    trained[0].annotate(new := build(**tumours(15, 5)[0]))
    with pytest.raises(ValueError, match="needs 20 samples"):
        om.tl.validate(new, trained[1])


def test_the_report_starts_with_the_counts(trained, study, tmp_path):
    om.tl.validate(study, trained[1], survival=["days", "dead"])
    om.write_report(study, tmp_path / "new.html")
    page = (tmp_path / "new.html").read_text()
    counts = study.obs["omidient_subtype"].value_counts()
    assert re.search(r"<tbody>\s*<tr><td>S1</td><td>(\d+)<", page)[1] == str(counts["S1"])
    assert page.index("<td>S1</td>") < page.index('<section id="data">')
    assert 'alt="Do the subtypes replicate here"' in page
    assert study.obs_names[0] not in page


def test_one_file_places_a_patient(trained, build, place, tumours, tmp_path):
    trained[0].save(tmp_path / "model")
    table = tumours(1, 6)[0]["protein"]
    for model in (om.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained[0]))):
        model.annotate(new := build(protein=table))
        pd.testing.assert_frame_equal(om.tl.assign_subtypes(new, model), place(protein=table))


def test_a_file_takes_only_its_own_models_subtypes(build, tumours, trained, tmp_path):
    cohort = build(**tumours(60, 7)[0])
    first = om.tl.ism(cohort, n_components=3, n_starts=1, progress=False)
    second = om.tl.ism(cohort, n_components=4, n_starts=1, progress=False)
    om.tl.subtypes(cohort, k=3, use_rep="X_ism")
    assert first.subtypes_ is None
    with pytest.raises(ValueError, match="no subtypes from this model"):
        first.save(tmp_path / "first", subtypes=cohort)
    second.annotate(new := build(**tumours(20, 8)[0]))
    assert om.tl.assign_subtypes(new, second)["subtype"].nunique() == 3
    with pytest.raises(ValueError, match="carries no subtypes"):
        om.tl.assign_subtypes(new, first)


def test_a_file_holds_no_centre_of_a_few_patients(trained):
    subtypes = trained[0].subtypes_
    with pytest.warns(UserWarning, match="leaves out the subtypes 'S3'"):
        kept = type(subtypes)(**vars(subtypes) | {"sizes": {"S1": 100, "S2": 9, "S3": 4}}).without_small()
    assert set(kept.centres["subtype"]) == set(kept.markers["subtype"]) == {"S1", "S2"}
    distinct = kept.centres.groupby("subtype")["dim_1"].nunique()
    assert distinct["S2"] == 1 < distinct["S1"]


def test_patients_of_the_reference_are_left_out_whatever_omics_they_come_with(trained, build, tumours):
    known = trained[1]["mrna"].to_df()[:40]
    trained[0].annotate(new := build(mrna=pd.concat([known, tumours(50, 9)[0]["mrna"]])), harmonise=True)
    with pytest.warns(UserWarning, match="40 patients of the reference"):
        assert 47 <= om.tl.validate(new, trained[1])["n_samples"].sum() <= 50
    figure = om.pl.validation(new, palette=["#123456"])
    assert figure.axes[0].get_yticklabels()[0].get_text() == "S1: replicates"
