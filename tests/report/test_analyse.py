import pytest

import omidient as om


def test_runs_all_that_is_asked_for(analysed):
    steps = analysed.uns["omidient_analyses"]["steps"]
    names = {"subtypes", "biomarkers", "top_features", "survival", "associate", "evaluate", "shapley"}
    assert set(steps["analysis"][steps["done"]]) == names | {"enrichment", "sample_qc"}
    assert all(f"omidient_{name}" in analysed.uns for name in steps["analysis"])


def test_tests_the_usable_columns_and_survival_as_a_pair(analysed):
    tested = analysed.uns["omidient_associate"]["associations"]["variable"]
    assert set(tested) == {"class", "age", "time, event"}


def test_what_cannot_apply_is_left_out_with_its_reason(foreign, tmp_path):
    foreign.obs["time"], foreign.obs["event"] = 1.0, "Alive"
    options = {"survival": ("time", "event"), "labels": "subtype", "gene_sets": {"set": ["TP53"]}}
    steps = om.tl.analyse(foreign, use_rep="X_z", **options).set_index("analysis")
    assert set(steps.index[~steps["done"]]) == {"survival", "shapley", "enrichment"}
    om.write_report(foreign, tmp_path / "page.html", use_rep="X_z")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Survival: left out. No sample has both a positive time" in page
    assert "Enrichment: left out. No feature of" in page
    assert "No label or clinical variable was used" not in page, "nobody knows how that latent was made"


def test_a_corrected_latent_goes_without_the_models_biomarkers(foreign):
    model = om.tl.ism(foreign, n_components=3, n_starts=1, progress=False)
    foreign.obs["plate"] = ["p1", "p2", "p3"] * 15
    om.pp.remove_batch_effect(foreign, "plate", use_rep="X_ism")
    steps = om.tl.analyse(foreign, model, use_rep="X_ism_corrected", k=3)
    assert list(steps["analysis"][~steps["done"]]) == ["biomarkers"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "typo"}, "No sample column 'typo'"),
        ({"clinical": ["subtype", "typo"]}, "No sample column 'typo'"),
        ({"survival": ("time", "status")}, "does not say who had the event"),
        ({"survival": ("time",)}, "a time and an event column"),
        ({"covariates": ["time"]}, "survival="),
        ({"gene_omic": "typo"}, "No omic 'typo'"),
        ({"k": 1}, "k must be"),
        ({"k": 40}, "40 subtypes need"),
        ({"random_state": -1}, "random_state must be"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_runs(foreign, options, message):
    foreign.obs["time"], foreign.obs["status"] = 1.0, [1, 2, 2] * 15
    before = set(foreign.uns)
    with pytest.raises(ValueError, match=message):
        om.tl.analyse(foreign, use_rep="X_z", **options)
    assert set(foreign.uns) == before
