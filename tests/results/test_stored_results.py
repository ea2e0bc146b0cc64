"""What releases 0.2.0 and 0.3.0 stored opens whole. Never write these files anew: add a migration."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import omidient as om
from omidient.cli import app
from omidient.io.h5mu import read_h5mu
from omidient.results import Fit, Result
from omidient.results.findings import Findings

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def run(tmp_path):
    shutil.unpack_archive(STORED / "release-0.2.0.tar.xz", tmp_path, filter="data")
    return tmp_path / "run"


def omidient(line):
    result = CliRunner().invoke(app, line, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_a_run_folder_gives_all_its_tables_a_whole_report_and_its_subtypes(run, tmp_path):
    omidient(f"analyse {run} report --out {tmp_path}/again")
    for table in run.glob("*.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "again" / table.name), pd.read_csv(table))
    page = (tmp_path / "again/report.html").read_text("utf-8")
    assert not re.search("not drawn|out of date|left out\\. ", page.replace("is left out. ", ""))
    for figure in ("Kaplan-Meier", "markers of each", "gene sets that", "association map", "Imputed against"):
        assert re.search(f'alt="[^"]*{figure}', page)
    omidient(f"predict {run} {run}/omidient.h5mu --out {tmp_path}/new")
    placed, found = (pd.read_csv(folder / "subtypes.csv") for folder in (tmp_path / "new", run))
    pd.testing.assert_frame_equal(placed[found.columns], found, atol=1e-3)


def test_its_results_still_go_with_what_they_rested_on(run):
    mdata = read_h5mu(run / "omidient.h5mu")
    assert "omidient_survival" in Findings(mdata[:20], "X_omidient").outdated
    om.tl.subtypes(mdata, 2, max_k=2)
    findings = Findings(mdata, "X_omidient")
    assert not findings["survival"]
    assert findings["evaluate"]
    om.tl.ism(mdata, n_components=2, n_starts=1, progress=False, key_added="omidient")
    assert list(mdata.uns) == ["omidient"]


def test_corrections_predictions_and_searches(run):
    mdata = read_h5mu(run.with_name("results.h5mu"))
    corrected = Fit.behind(mdata, "X_ism_corrected")
    assert corrected.origin.method == "ism"
    assert corrected.has_seen(["subtype"], or_kept=True)
    assert Fit.behind(mdata, "X_bayescoop").has_seen(["age"])
    found = {result.method for result in Result.all(mdata) if not result.changed}
    assert found == {"subtypes", "evaluate", "ism_rank", "compare"}
    for plot in (om.pl.tables.ism_rank, om.pl.tables.compare, om.pl.tables.bayescoop_predictions):
        assert len(plot(mdata))
    om.write_report(mdata, run / "corrected.html", use_rep="X_ism_corrected")
    assert "The batch correction saw these labels" in (run / "corrected.html").read_text("utf-8")


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    shutil.unpack_archive(
        STORED / "release-0.3.0.tar.xz", folder := tmp_path_factory.mktemp("0.3.0"), filter="data"
    )
    return folder


def assert_same_tables(stored, again, **tolerance):
    tables = list(stored.glob("*.csv"))
    assert tables
    for table in tables:
        expected = pd.read_csv(table)
        pd.testing.assert_frame_equal(
            pd.read_csv(again / table.name)[expected.columns], expected, **tolerance
        )


@pytest.mark.parametrize(
    "method",
    [
        "omidient",
        "ism",
        "ilsm",
        "deepview",
        "signature",
        "bayescoop-classes",
        "bayescoop-number",
        "bayescoop-survival",
    ],
)
def test_a_run_of_each_method_in_format_3_keeps_its_tables_and_places_new_patients_alike(
    method, later, tmp_path
):
    run, validate = later / method / "run", "--validate" * (method == "omidient")
    omidient(f"analyse {run} report --out {tmp_path}/again")
    assert_same_tables(run, tmp_path / "again")
    assert "out of date" not in (tmp_path / "again/report.html").read_text("utf-8")
    omidient(f"predict {run} {later}/new.h5mu --no-report {validate} --out {tmp_path}/new")
    assert_same_tables(later / method / "placed", tmp_path / "new", atol=2e-3, rtol=1e-3)
