import csv
import errno
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from typer.testing import CliRunner

import omidient as om
from omidient.cli import app
from omidient.cli.folder import FILES
from omidient.io.h5mu import read_h5mu, write_h5mu

TABLES = ["--omic", "mrna=mrna.csv", "--omic", "meth=meth.tsv.gz", "--samples", "clinical.xlsx"]
QUICK = ["--out", "out", "--steps", "5"]


def omidient(*arguments):
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False)


def in_a_process(arguments, before=""):
    """Run the command in a new interpreter; the last line printed lists the packages that it loaded."""
    report = "lambda: print(*{name.split('.')[0] for name in sys.modules})"
    script = f"import atexit, runpy, sys; atexit.register({report}); {before}\n"
    script += "runpy.run_module('omidient', run_name='__main__')"
    done = subprocess.run([sys.executable, "-B", "-c", script, *arguments], capture_output=True, text=True)
    return done, set(done.stdout.splitlines()[-1].split())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(autouse=True)
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mdata = om.datasets.simulate(n_samples=30, n_features={"mrna": 12, "meth": 8})
    mdata["mrna"].layers["counts"] = np.exp(mdata["mrna"].X).round()
    write_h5mu(mdata, tmp_path / "cohort.h5mu")
    hostile = {mdata.obs_names[0]: "=SUM(1)"}
    mdata["mrna"].to_df().rename(hostile).T.to_csv("mrna.csv")
    mdata["meth"].to_df().rename(hostile).iloc[:25].to_csv("meth.tsv.gz", sep="\t")
    mdata.obs[["subtype"]].iloc[1:].set_axis(["ER/PR"], axis=1).to_excel("clinical.xlsx")
    return mdata


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("latents.csv", "omidient.h5mu", "notes.txt"):
        (tmp_path / "out" / name).write_text("earlier")
    return contents(tmp_path / "out")


def test_run_on_tables_writes_results_that_agree(tmp_path):
    result = omidient("run", *TABLES, *QUICK)
    assert result.exit_code == 0, result.output
    assert set(contents(tmp_path / "out")) == set(FILES)
    mdata = read_h5mu("out/omidient.h5mu")
    assert mdata.obs["ER_PR"].notna().sum() == 29
    np.testing.assert_allclose(
        om.load("out/model.omidient").transform(mdata), mdata.obsm["X_omidient"], atol=1e-6
    )
    for name, keys in {"": [""], "_shared": ["_shared"], "_specific": ["_meth", "_mrna"]}.items():
        latents = pd.read_csv(f"out/latents{name}.csv", index_col="sample")
        assert latents.index.str.lstrip("'").tolist() == mdata.obs_names.tolist()
        np.testing.assert_allclose(latents, np.hstack([mdata.obsm[f"X_omidient{key}"] for key in keys]), 1e-6)
    for name, table in mdata.uns["omidient"].items():
        if isinstance(table, pd.DataFrame):
            assert pd.read_csv(f"out/{name}.csv").shape == table.shape

    assert re.search(r"25  mrna \+ meth\n +5  mrna\n", result.stdout)
    r2 = mdata.uns["omidient"]["imputation"].set_index("omic").loc["meth", "r2_omic_hidden"]
    assert re.search(rf"meth +25 +8 +linear +{r2:.2f}", result.stdout)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    assert omidient("run", "--omic", "+a=mrna.csv", "--omic", "@b=meth.tsv.gz", *QUICK).exit_code == 0
    cells = {
        cell
        for path in (tmp_path / "out").glob("*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
        if not re.fullmatch(r"-[0-9.]+(e-?[0-9]+)?", cell)
    }
    assert {"'=SUM(1)", "'+a", "'@b"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert "=SUM(1)" in read_h5mu("out/omidient.h5mu").obs_names


def test_run_on_an_h5mu_equals_the_python_call(cohort):
    options = ["--layer", "mrna=counts", "--scale", "mrna=log", "--seed", "3"]
    assert omidient("run", "cohort.h5mu", *options, *QUICK).exit_code == 0
    om.tl.omidient(
        cohort, layer={"mrna": "counts"}, scale={"mrna": "log"}, random_state=3, n_steps=5, progress=False
    )
    np.testing.assert_allclose(
        read_h5mu("out/omidient.h5mu").obsm["X_omidient"], cohort.obsm["X_omidient"], atol=1e-6
    )


def test_only_leaves_out_samples_that_have_none_of_its_omics(tmp_path):
    mdata = om.datasets.simulate(n_samples=30, n_features={"a": 6, "b": 6, "c": 6})
    mdata["a"].X[:2] = mdata["b"].X[1:3] = np.nan
    write_h5mu(mdata, tmp_path / "three.h5mu")
    result = omidient("run", "three.h5mu", "--only", "a", "--only", "b", *QUICK)
    assert f"none of 'a', 'b': {mdata.obs_names[1]!r}." in result.stderr
    written, expected = read_h5mu("out/omidient.h5mu"), mdata.obs.drop(mdata.obs_names[1])
    assert written.obs["subtype"].to_dict() == expected["subtype"].to_dict()
    assert len(written.obsm["X_omidient"]) == 29


def test_demo_prints_the_nmi_of_the_latent_that_it_wrote():
    result = omidient("demo", *QUICK)
    mdata = read_h5mu("out/omidient.h5mu")
    clusters = KMeans(5, n_init=30, random_state=0).fit_predict(mdata.obsm["X_omidient"])
    assert (
        f"NMI against PAM50: {normalized_mutual_info_score(mdata.obs['subtype'], clusters):.3f}"
        in result.stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "two or more tables"),
        (["gone.h5mu"], "no file gone.h5mu"),
        (["mrna.csv"], "cannot be read as an .h5mu"),
        (["cohort.h5mu", *TABLES], "either an .h5mu file or tables"),
        (["--omic", "mrna.csv"], "must name its omic"),
        ([*TABLES, "--omic", "mrna=meth.tsv.gz"], "twice for 'mrna'"),
        ([*TABLES, "--omic", "a/b=mrna.csv"], "cannot name an omic"),
        ([*TABLES, "--layer", "counts"], "Tables have no layers"),
        ([*TABLES, "--orientation", "samples-in-rows"], "shares no sample"),
        (["cohort.h5mu", "--layer", "raw"], "no layer 'raw'"),
        (["cohort.h5mu", "--layer", "counts"], "with --layer OMIC=LAYER;"),
        (["cohort.h5mu", "--scale", "mrna=binary"], "fit with --scale mrna=linear."),
        (["cohort.h5mu", "--scale", "cubic"], "Unknown scale 'cubic'"),
        (["cohort.h5mu", "--only", "mrna"], "two or more omics"),
        (["cohort.h5mu", "--out", "mrna.csv/out"], "mrna.csv is not a folder"),
    ],
)
def test_a_users_error_is_one_message(tmp_path, arguments, message):
    result = omidient("run", *QUICK, *arguments)
    assert result.exit_code == 1
    assert message in result.stderr.partition("Error: ")[2]
    assert not (tmp_path / "out").exists()


def test_earlier_results_are_refused_before_any_work(tmp_path, earlier):
    done, loaded = in_a_process(["demo", *QUICK])
    assert done.returncode == 1
    assert "--overwrite" in done.stderr
    assert "numpy" not in loaded
    assert contents(tmp_path / "out") == earlier


def test_overwrite_replaces_results_but_no_input_or_other_file(tmp_path, earlier):
    assert "is an input" in omidient("run", "out/omidient.h5mu", *QUICK, "--overwrite").stderr
    assert omidient("run", "cohort.h5mu", *QUICK, "--overwrite").exit_code == 0
    kept = [name for name, content in contents(tmp_path / "out").items() if content == b"earlier"]
    assert kept == ["notes.txt"]


@pytest.mark.parametrize(
    ("target", "failure", "status"),
    [
        ("omidient.cli.fit.write_h5mu", KeyboardInterrupt(), 130),
        ("os.fsync", OSError(errno.ENOSPC, "full"), 1),
    ],
)
def test_a_failure_while_writing_changes_nothing(tmp_path, earlier, monkeypatch, target, failure, status):
    def fail(*_):
        raise failure

    monkeypatch.setattr(target, fail)
    assert omidient("run", "cohort.h5mu", *QUICK, "--overwrite").exit_code == status
    assert contents(tmp_path / "out") == earlier


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_running_out_of_space_in_the_h5mu_is_a_message_and_a_run_loads_only_what_it_needs(
    tmp_path, earlier, cohort
):
    cohort.uns["ballast"] = np.zeros(1_000_000)
    write_h5mu(cohort, tmp_path / "cohort.h5mu")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000,) * 2)"
    done, loaded = in_a_process(["run", "cohort.h5mu", *QUICK, "--overwrite"], before=limit)
    assert done.returncode == 1
    assert done.stderr == "Error: Cannot write the results to out: File too large.\n"
    assert contents(tmp_path / "out") == earlier
    assert "torch" in loaded
    assert not loaded & {"scanpy", "muon", "sklearn", "matplotlib", "numba", "gseapy", "rpy2"}


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [(["--help"], "demo"), (["run", "--help"], "--omic"), (["--version"], om.__version__)],
)
def test_help_loads_nothing_heavy(arguments, shown):
    done, loaded = in_a_process(arguments)
    assert done.returncode == 0
    assert shown in done.stdout
    assert not loaded & {"numpy", "pandas", "scipy", "anndata", "mudata", "torch", "sklearn"}
