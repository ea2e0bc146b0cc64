"""Missing codes and subjects from the shell."""

from pathlib import Path

import numpy as np
import pytest

from omidient.io.h5mu import read_h5mu, write_h5mu

pytestmark = pytest.mark.filterwarnings("default:In .m", "ignore:No cluster stands apart")


@pytest.fixture(autouse=True)
def awkward(simulated, among_the_inputs):
    mdata = simulated.copy()
    mdata["mrna"].X[:9, 0] = -999
    mdata["meth"].X[3] = 0
    mdata.obs["patient"], mdata.obs["who"] = np.arange(60) // 2, np.arange(60) // 3
    write_h5mu(mdata, "awkward.h5mu")


def test_check_tells_each_decision_with_its_flag(omidient):
    said = omidient("check awkward.h5mu").output
    for part in (
        "9 values of -999",
        "--missing mrna=none",
        "assay failed in 1",
        "of 30 subjects",
        "--subject none",
    ):
        assert part in said
    said = omidient("check awkward.h5mu --missing none --subject none").output
    assert "not measured" not in said
    assert "subjects" not in said


@pytest.mark.parametrize("subject", ["--subject who", "--set subject=who"])
def test_a_run_takes_them_and_its_report_repeats_them(omidient, subject):
    only = "--fit-only" * ("set" in subject)
    omidient(f"run awkward.h5mu --method ism --components 3 --missing mrna=-999,7 {subject} --out o {only}")
    fit = read_h5mu(next(Path("o").glob("*.h5mu"))).uns["ism"]
    assert fit["subjects"]["subject"].nunique() == 20
    assert fit["omics"]["missing_codes"].tolist() == ["", "-999, 7"]
    assert only or all(
        part in Path("o/report.html").read_text() for part in ("9 values of", "of 20 subjects")
    )


@pytest.mark.parametrize("command", ["search --method ism --set ranks=2", "compare --method ism"])
def test_a_search_and_a_comparison_take_the_subjects(omidient, command):
    assert "subject" in omidient(f"{command} awkward.h5mu --subject event --out o", 1).output
    omidient(f"{command} awkward.h5mu --subject who --missing none --out o")
