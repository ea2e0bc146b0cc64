"""analyse, predict, impute, search and compare."""

import shutil
from pathlib import Path

import mudata
import numpy as np
import pandas as pd
import pytest

import omidient as om
from omidient.io.h5mu import read_h5mu, write_h5mu

IN_PLACE = "--overwrite --no-report"


@pytest.fixture(scope="module")
def first_run(omidient, inputs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    omidient(f"run {inputs}/cohort.h5mu --steps 5 --fit-only --out {folder}")
    omidient(f"analyse {folder} --k 3 --survival time,event {IN_PLACE}")
    return folder


@pytest.fixture(autouse=True)
def run(first_run, tmp_path):
    shutil.copytree(first_run, tmp_path / "run")


def test_new_subtypes_take_what_rested_on_the_old_with_them(omidient):
    before = {name: Path("run", name).read_bytes() for name in ("latents.csv", "dimensions.csv")}
    assert len(om.load("run/model.omidient").subtypes_.sizes) == 3
    assert Path("run/survival_cox.csv").exists()
    assert "survival_cox.csv" in omidient(f"analyse run subtypes --k 2 {IN_PLACE}").stderr
    assert set(pd.read_csv("run/subtypes.csv")["subtype"]) == {"S1", "S2"}
    assert len(om.load("run/model.omidient").subtypes_.sizes) == 2
    assert not Path("run/survival_cox.csv").exists()
    assert Path("run/biomarkers_features.csv").exists()
    assert all(Path("run", name).read_bytes() == content for name, content in before.items())


@pytest.mark.parametrize(
    ("line", "file", "column", "expected"),
    [
        ("associate --clinical age --survival time,event", "associate", "variable", {"age", "time, event"}),
        ("survival --survival time,event --covariate age", "survival_cox", "term", {"age"}),
        ("top-features --set n_features=15", "top_features", "rank", {12}),
        ("biomarkers --set top_share=0.99", "biomarkers_omics", "n_top", {8, 12}),
        ("evaluate --labels subtype --set n_permutations=9", "evaluate_scores", "pvalue", {0.1}),
        ("shapley --labels subtype", "shapley_values", "part", {"shared", "mrna", "meth"}),
        ("evaluate-imputation --set shares=0.2", "evaluate_imputation_scores", "hidden", {"20%"}),
        (
            "enrich --gene-sets sets.gmt --gene-omic mrna --set min_size=2 --set method=ora",
            "enrichment",
            "ID",
            {"a"},
        ),
        (
            "enrich --gene-sets sets.gmt --gene-omic mrna --set min_size=2 --set statistics=t.csv",
            "enrichment",
            "kind",
            {"statistic"},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:No term is significant")
def test_each_analysis_by_name(omidient, simulated, line, file, column, expected):
    Path("sets.gmt").write_text(
        "".join(
            f"{name}\t-\t" + "\t".join(simulated["mrna"].var_names[i::2]) + "\n"
            for i, name in enumerate("ab")
        )
    )
    simulated["mrna"].to_df().iloc[:2].diff().iloc[1].rename("t").to_csv("t.csv")
    omidient(f"analyse run {line} {IN_PLACE}")
    assert expected <= set(pd.read_csv(f"run/{file}.csv")[column])


@pytest.mark.filterwarnings("ignore:No term is significant")
def test_the_report_shows_an_enrichment_that_was_asked_for_by_name(omidient, simulated):
    Path("sets.gmt").write_text("a\t-\t" + "\t".join(simulated["mrna"].var_names[::2]) + "\n")
    sets = "--gene-sets sets.gmt --gene-omic mrna --set min_size=2 --set method=ora"
    omidient(f"analyse run enrich {sets} --overwrite")
    assert "Gene sets: sets.gmt" in (page := Path("run/report.html").read_text())
    assert "also across the samples" in page


def test_any_latent_of_an_h5mu(omidient, simulated):
    mdata = simulated.copy()
    mdata.obsm["X_mine"] = mdata["mrna"].X[:, :4]
    write_h5mu(mdata, Path("mine.h5mu"))
    omidient("analyse mine.h5mu subtypes --use-rep X_mine --k 2 --out out --no-report")
    omidient("analyse out report --overwrite")
    om.tl.subtypes(mdata, 2, use_rep="X_mine")
    assert pd.read_csv("out/subtypes.csv")["subtype"].tolist() == mdata.obs["mine_subtype"].tolist()
    assert "S2" in Path("out/report.html").read_text()


def test_the_training_patients_get_their_subtypes_back(omidient):
    for name in Path("run").iterdir():
        if name.name not in ("model.omidient", "subtypes_centres.csv", "omidient.json"):
            shutil.move(name, name.name)
    omidient("predict run cohort.h5mu --out new")
    pd.testing.assert_frame_equal(pd.read_csv("new/subtypes.csv").iloc[:, :3], pd.read_csv("subtypes.csv"))


def test_another_models_subtypes_and_latent_are_not_taken_for_this_ones(omidient, simulated):
    om.Omidient(n_steps=5, progress=False, n_shared=4).fit(simulated).save(
        "run/model.omidient", overwrite=True
    )
    assert "No subtypes" in omidient("predict run cohort.h5mu --out new").stderr
    assert "is not the model that wrote" in omidient(f"analyse run {IN_PLACE}", status=1).stderr


def test_one_patients_table_of_one_omic(omidient, simulated, build):
    patient = simulated["mrna"].to_df().iloc[[7]].set_axis(["007"])
    patient.T.to_csv("one.csv")
    omidient("predict run --omic mrna=one.csv --out new")
    omidient("impute run/model.omidient --omic mrna=one.csv --out filled")
    model, new = om.load("run/model.omidient"), build(mrna=patient)
    np.testing.assert_allclose(pd.read_csv("new/latents.csv", index_col=0), model.transform(new), atol=1e-6)
    assert pd.read_csv("new/subtypes.csv", dtype=str)["sample"].tolist() == ["007"]
    for name, adata in model.impute(new).mod.items():
        np.testing.assert_allclose(pd.read_csv(f"filled/imputed_{name}.csv", index_col=0).T, adata.X, 1e-6)
        for end in ("lower", "upper"):
            written = pd.read_csv(f"filled/{end}_{name}.csv", index_col=0).T
            np.testing.assert_allclose(written, adata.layers[end], 1e-6, equal_nan=False)
    assert read_h5mu("filled/imputed.h5mu")["meth"].layers["imputed"].all()


@pytest.mark.parametrize(
    ("line", "column", "tried"),
    [
        ("--set n_groups=1,2 --set rate=0.01 --set decay=1 --set n_steps=3", "n_groups", [1, 2]),
        ("--method ilsm --set ranks=2,3", "n_components", [2, 3]),
    ],
)
def test_search_names_the_best(omidient, line, column, tried):
    shown = omidient(f"search cohort.h5mu {line} --out out").stdout
    table = pd.read_csv("out/search.csv")
    assert sorted(table[column]) == tried
    assert (
        f"--set {column}={table.at[table['suggested' if 'ilsm' in line else 'score'].idxmax(), column]}"
        in shown
    )


def test_compare_gives_each_method_its_options(omidient):
    options = "--set ism.n_components=2 --set ilsm.n_components=3 --set n_folds=2 --scale linear"
    omidient(f"compare cohort.h5mu --method ism --method ilsm {options} --labels subtype --out out")
    scores = pd.read_csv("out/compare_scores.csv", index_col="method")
    assert scores["n_dimensions"].to_dict() == {"ism": 2, "ilsm": 3}
    assert scores["score"].notna().all()


def test_compare_reads_other_tools_tables(omidient):
    cohort = mudata.read_h5mu("cohort.h5mu")
    codes = cohort.obs["subtype"].cat.codes[::-1]
    codes.to_csv("snf.csv")
    (pd.get_dummies(codes, prefix="factor") * 0.5).to_csv("mofa.tsv", sep="\t")
    others = "--other snf=snf.csv --other mofa=mofa.tsv"
    omidient(f"compare cohort.h5mu --method ism {others} --set n_folds=4 --labels subtype --out out")
    scores = pd.read_csv("out/compare_scores.csv", index_col="method")
    assert scores["held_out"].to_dict() == {"ism": True, "snf": False, "mofa": False}
    assert scores["ari"][1:].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyse run", "pass --overwrite"),
        ("analyse run cluster", "Unknown analysis 'cluster'"),
        ("analyse run shapley --overwrite", "shapley needs --labels."),
        ("analyse run subtypes --labels subtype --overwrite", "--labels does not apply to subtypes"),
        ("analyse run --use-rep X_omidient_shared --overwrite", "Choose another --out"),
        ("analyse cohort.h5mu", "say where to write with --out"),
        ("analyse cohort.h5mu --out out", "`omidient run` writes 'X_omidient'"),
        ("analyse run/omidient.h5mu biomarkers --out out", "--model FILE"),
        ("predict run --omic rna=mrna.csv --out out", "the model's omics are 'meth', 'mrna'"),
        ("predict run cohort.h5mu --out run --overwrite", "is an input"),
        ("impute mrna.csv cohort.h5mu --out out", "not an omidient model"),
    ],
)
def test_refusals_name_the_cause(omidient, line, message):
    assert message in omidient(line, status=1).stderr


def test_a_corrected_column_takes_its_tables_out_of_the_folder(omidient):
    mdata = read_h5mu("run/omidient.h5mu")
    mdata.obs["time"] = mdata.obs["time"].to_numpy()[::-1]
    write_h5mu(mdata, Path("run/omidient.h5mu"))
    said = omidient(f"analyse run top-features {IN_PLACE}").stderr
    assert "'time' has changed. Run `omidient analyse RESULTS survival` again." in said
    assert not Path("run/survival_cox.csv").exists()
    assert Path("run/subtypes.csv").exists()


def test_other_subtypes_stand_beside_the_runs(omidient):
    omidient(f"analyse run subtypes --k 2 --set key_added=two {IN_PLACE}")
    assert [pd.read_csv(f"run/subtypes{key}.csv")["subtype"].nunique() for key in ("", "_two")] == [3, 2]
    assert Path("run/survival_cox.csv").exists()


def test_predictions_for_new_patients_can_be_tested_against_the_outcome(omidient, simulated):
    write_h5mu(simulated[:30].copy(), Path("first.h5mu"))
    write_h5mu(simulated[30:].copy(), Path("second.h5mu"))
    omidient(
        "run first.h5mu --method bayescoop --outcome age --set mode=map --set rho=0 --fit-only --out fit"
    )
    for cohort, status in (("second", 0), ("first", 1)):
        omidient(f"predict fit {cohort}.h5mu --out {cohort}")
        said = omidient(f"analyse {cohort} associate --clinical age --overwrite", status)
        assert ("was fitted to 'age'" in said.stderr) == bool(status)


def test_the_model_file_alone_validates_the_latest_subtypes_on_another_platform(omidient):
    cohort = om.datasets.simulate(
        n_samples=160, n_features={"mrna": 80, "meth": 20}, subtypes=2, private_factors=()
    )
    write_h5mu(cohort[:100].copy(), Path("first.h5mu"))
    (2 * cohort["mrna"].to_df()[100:] + 3).T.to_csv("arrays.csv")
    omidient("run first.h5mu --fit-only --out first")
    for k in (3, 2):
        omidient(f"analyse first subtypes --k {k} {IN_PLACE}")
    shutil.copy("first/model.omidient", "alone.omidient")
    line = "predict alone.omidient --omic mrna=arrays.csv --out new"
    assert "--harmonise" in omidient(line, status=1).stderr
    omidient(f"{line} --harmonise --validate")
    assert pd.read_csv("new/validation.csv")["subtype"].tolist() == ["S1", "S2"]
    calls = pd.read_csv("new/subtypes.csv")["subtype"]
    assert pd.crosstab(calls, cohort.obs["subtype"][100:].to_numpy()).max(axis=1).sum() >= 55
    assert "mrna was harmonised" in Path("new/report.html").read_text()
