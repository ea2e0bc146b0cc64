"""demo, check and run."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from scipy import sparse

import omidient as om
from omidient.cli.folder import UNRECORDED
from omidient.evaluation import cluster_scores
from omidient.io.h5mu import read_h5mu, write_h5mu

TABLES = "--omic mrna=mrna.csv --omic meth=meth.tsv.gz --samples clinical.xlsx"
QUICK = "--out out --steps 5 --fit-only"


def test_run_on_tables_writes_results_that_agree(omidient):
    tables = TABLES.replace("mrna=", "+a=")
    result = omidient(
        f"run {tables} --out out --steps 5 --k 3 --labels ER/PR --survival time,event --covariate age"
    )
    mdata = read_h5mu("out/omidient.h5mu")
    assert all(Path("out", name).exists() for name in UNRECORDED)
    assert mdata.obs["ER_PR"].notna().sum() == 59
    np.testing.assert_allclose(
        om.load("out/model.omidient").transform(mdata), mdata.obsm["X_omidient"], atol=1e-6
    )
    for name, keys in {"": [""], "_shared": ["_shared"], "_specific": ["_+a", "_meth"]}.items():
        latents = pd.read_csv(f"out/latents{name}.csv", index_col="sample")
        assert latents.index.str.lstrip("'").tolist() == mdata.obs_names.tolist()
        np.testing.assert_allclose(latents, np.hstack([mdata.obsm[f"X_omidient{key}"] for key in keys]), 1e-6)
    assert pd.read_csv("out/subtypes.csv")["subtype"].tolist() == mdata.obs["omidient_subtype"].tolist()
    assert len(pd.read_csv("out/subtypes_summary.csv")) == 3
    assert "age" in set(pd.read_csv("out/survival_cox.csv")["term"])
    assert set(pd.read_csv("out/associate.csv")["variable"]) == {"ER_PR", "age", "time, event"}
    assert len(pd.read_csv("out/biomarkers_features.csv")) == 20
    assert "S3" in Path("out/report.html").read_text()

    assert re.search(r"55  \+a \+ meth\n +5  \+a\n", result.stdout)
    r2 = mdata.uns["omidient"]["imputation"].set_index("omic").loc["meth", "r2_omic_hidden"]
    assert re.search(rf"meth +55 +8 +linear +0\.\d\d +{r2:.2f}", result.stdout)

    rows = (row for path in Path("out").glob("*.csv") for row in csv.reader(path.read_text().splitlines()))
    cells = {cell for row in rows for cell in row if not re.fullmatch(r"-[0-9.]+(e-?[0-9]+)?", cell)}
    assert {"'=SUM(1)", "'+a"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert "=SUM(1)" in mdata.obs_names


@pytest.mark.parametrize(
    ("method", "line", "options"),
    [
        (
            "omidient",
            "--layer mrna=counts --scale mrna=log --steps 5 --recipe vae",
            {"layer": {"mrna": "counts"}, "scale": {"mrna": "log"}, "n_steps": 5, "recipe": "vae"},
        ),
        ("ism", "--components 3 --set sparsity=0.5 --jobs 1", {"n_components": 3, "sparsity": 0.5}),
        ("ilsm", "--components 2", {"n_components": 2}),
        (
            "deepview",
            "--outcome time,event --steps 5 --set n_features.mrna=4 --set n_features.meth=3",
            {"outcome": ("time", "event"), "n_steps": 5, "n_features": {"mrna": 4, "meth": 3}},
        ),
        (
            "bayescoop",
            "--outcome time --covariate age --set mode=map --set rho=0,0.5",
            {"outcome": "time", "covariates": ["age"], "mode": "map", "rho": [0, 0.5]},
        ),
    ],
)
def test_each_method_equals_its_python_call_and_places_patients(omidient, simulated, method, line, options):
    omidient(f"run cohort.h5mu --method {method} {line} --seed 3 --out out --fit-only")
    omidient("predict out cohort.h5mu --out new")
    model = getattr(om.tl, method)(mdata := simulated.copy(), **options, progress=False, random_state=3)
    for folder in ("out", "new"):
        latent = pd.read_csv(f"{folder}/latents.csv", index_col="sample")
        np.testing.assert_allclose(latent, mdata.obsm[f"X_{method}"], atol=1e-5)
    assert Path("out/features.csv").exists() == (method != "omidient")
    assert Path("new/predictions.csv").exists() == ("outcome" in options)
    if "outcome" in options:
        np.testing.assert_allclose(
            pd.read_csv("new/predictions.csv", index_col=0), model.predict(mdata), 1e-4
        )


@pytest.mark.parametrize("streamed_bytes", [0, 10**9])
def test_only_leaves_out_samples_that_have_none_of_its_omics(omidient, monkeypatch, streamed_bytes):
    monkeypatch.setattr("omidient.cli.inputs.STREAMED_BYTES", streamed_bytes)
    mdata = om.datasets.simulate(n_samples=30, n_features={"a": 6, "b": 6, "c": 6})
    mdata["a"].X[:2] = mdata["b"].X[1:3] = np.nan
    mdata["c"].X = sparse.csr_matrix(mdata["c"].X)
    write_h5mu(mdata, Path("three.h5mu"))
    result = omidient(f"run three.h5mu --only a --only b {QUICK}")
    assert f"none of 'a', 'b': {mdata.obs_names[1]!r}." in result.stderr
    written, expected = read_h5mu("out/omidient.h5mu"), mdata.obs.drop(mdata.obs_names[1])
    assert written.obs["subtype"].to_dict() == expected["subtype"].to_dict()
    assert len(written.obsm["X_omidient"]) == 29
    np.testing.assert_array_equal(written["c"].to_df(), mdata["c"].to_df().loc[expected.index])


def test_a_scheduler_runs_the_jobs(omidient):
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        line = "--method ism --components 2 --out out --fit-only"
        omidient(f"run cohort.h5mu {line} --scheduler {cluster.scheduler_address}")
        assert cluster.workers[0].state.executed_count > 0


def test_demo_prints_the_nmi_of_the_latent_that_it_wrote(omidient):
    result = omidient(f"demo {QUICK}")
    mdata = read_h5mu("out/omidient.h5mu")
    nmi = cluster_scores(mdata.obsm["X_omidient"], mdata.obs["subtype"].to_numpy())["nmi"]
    assert f"NMI against PAM50: {nmi:.3f}" in result.stdout


def test_check_describes_each_omic_and_foresees_a_refusal(omidient):
    Path("few.csv").write_text("id,f1,f2\n=SUM(1),0,NA\nstranger,1,1\n")
    shown = omidient(f"check {TABLES} --omic few=few.csv", status=1).stdout
    assert re.search(r"mrna +60 +12 +features-in-rows +linear .* 0.0% +0\n", shown)
    assert re.search(r"few +2 +2 +samples-in-rows +binary +0 +1 +25.0% +1\n", shown)
    assert "54  mrna + meth\n" in shown
    assert "Problem: Omic 'few' has values for 2 samples" in shown
    assert "leave it out with --only" in shown


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "two or more tables"),
        ("gone.h5mu", "no file gone.h5mu"),
        ("mrna.csv", "cannot be read as"),
        (f"cohort.h5mu {TABLES}", "either an .h5mu file or tables"),
        ("--omic mrna.csv", "must name its omic"),
        (f"{TABLES} --omic mrna=meth.tsv.gz", "twice for 'mrna'"),
        (f"{TABLES} --omic a/b=mrna.csv", "cannot name an omic"),
        (f"{TABLES} --layer counts", "Tables have no layers"),
        (f"{TABLES} --orientation samples-in-rows", "patients in --match-by."),
        (f"{TABLES} --tcga 1", "--tcga takes sample types"),
        ("cohort.h5mu --layer raw", "no layer 'raw'"),
        ("cohort.h5mu --layer counts", "with --layer meth=...;"),
        ("cohort.h5mu --scale mrna=binary", "fit with --scale mrna=linear."),
        ("cohort.h5mu --only mrna", "two or more omics"),
        ("cohort.h5mu --out mrna.csv/out", "mrna.csv is not a folder"),
        ("cohort.h5mu --method pca", "Unknown --method 'pca'. Choose from omidient, ism"),
        ("cohort.h5mu --method bayescoop", "--method bayescoop needs --outcome."),
        ("cohort.h5mu --outcome age", "--outcome does not apply to --method omidient"),
        ("cohort.h5mu --set groups=3", "no option 'groups' to --set. It has: n_shared, n_groups"),
        ("cohort.h5mu --set n_groups=many", "n_groups must be a whole number"),
        ("cohort.h5mu --steps 5 --set n_steps=6", "either --steps or --set"),
        ("cohort.h5mu --fit-only --k 3", "--k is for the analyses"),
        ("cohort.h5mu --clinical age,sex", "No sample column 'sex'"),
        ("cohort.h5mu --survival time", "--survival takes two columns"),
        ("cohort.h5mu --covariate age", "Name its columns in --survival"),
        ("cohort.h5mu --gene-sets gone.gmt", "gone.gmt"),
    ],
)
def test_a_users_error_is_one_message_and_costs_no_fit(omidient, line, message):
    result = omidient(f"run --out out {line}", status=1)
    assert message in result.stderr.partition("Error: ")[2]
    assert "R2" not in result.stdout
    assert not Path("out").exists()


def test_options_lists_a_methods_own(omidient):
    assert re.search(r"n_components +--components .*\n.*--set n_embedding=", omidient("options ism").stdout)


HEAVY = {"torch", "sklearn", "scanpy", "muon", "matplotlib", "numba", "rpy2"}


@pytest.mark.parametrize(
    ("line", "shown", "unwanted"),
    [
        ("run --help", "--omic", {"numpy", "pandas", *HEAVY}),
        ("--version", om.__version__, {"numpy", "pandas", *HEAVY}),
        ("demo --out .", "--overwrite", {"numpy", "pandas", *HEAVY}),
        (f"check {TABLES}", "Nothing stands in the way", HEAVY),
    ],
)
def test_a_command_loads_only_what_it_needs(line, shown, unwanted):
    Path("latents.csv").touch()
    script = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "runpy.run_module('omidient', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True, text=True)
    assert shown in done.stdout + done.stderr
    assert not unwanted & set(done.stdout.splitlines()[-1].split())


def test_a_batch_and_weights_reach_the_fit_and_new_patients_need_a_known_batch(omidient, simulated):
    mdata = simulated.copy()
    mdata.obs["plate"] = ["p1", "p2"] * 30
    write_h5mu(mdata, "plated.h5mu")
    omidient(f"run plated.h5mu {QUICK} --batch plate --omic-weight meth=0.5")
    model = om.Omidient(n_steps=5, batch="plate", omic_weights={"meth": 0.5}, progress=False).fit(mdata)
    omidient("predict out plated.h5mu --out placed")
    np.testing.assert_allclose(
        pd.read_csv("placed/latents.csv", index_col=0), model.transform(mdata), atol=1e-5
    )
    assert list(pd.read_csv("out/features.csv"))[:3] == ["omic", "feature", "joint_1"]
    mdata.obs["plate"] = "p3"
    write_h5mu(mdata, "other.h5mu")
    assert "not seen the batch 'p3'" in omidient("predict out other.h5mu --out other", status=1).output
    assert (
        "--omic-weight must be" in omidient("run plated.h5mu --out x --omic-weight meth=a", status=1).output
    )
