"""A method or an analysis is its folder and its entry. Here two toys reach every door with no more."""

import inspect
import pickle
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import omidient as om
from omidient import registry
from omidient.cli import app
from omidient.cli.spelling import Shell
from omidient.io.h5mu import read_h5mu, write_h5mu
from omidient.r.bridge import cohorts, tools
from omidient.r.bridge.spelling import R
from omidient.r.bridge.wire import pack, unpack
from omidient.wording import NAN, Argument, InputError, Option, Prose, Verb

TOYS = [
    registry.Method("project", "tests.registry.toy_method", "runProjection", model="Projection"),
    registry.Analysis(
        "spread", "tests.registry.toy_analysis", "findSpread", usual="spread", plots={"spread": "plotSpread"}
    ),
]


@pytest.fixture
def cohort(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "ENTRIES", [*registry.ENTRIES, *TOYS])
    monkeypatch.chdir(tmp_path)
    write_h5mu(mdata := om.datasets.simulate(n_samples=40, n_features={"a": 9, "b": 6}), Path("in.h5mu"))
    return mdata


def omidient(line, status=0):
    result = CliRunner().invoke(app, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_the_toys_reach_the_shell_and_the_report(cohort):
    omidient("run in.h5mu --method project --components 3 --k 2 --out run")
    widest = pd.read_csv("run/spread.csv")["sd"].max()
    assert widest == pytest.approx(pd.read_csv("run/latents.csv", index_col=0).std(ddof=0).max())
    page = Path("run/report.html").read_text("utf-8")
    for text in ("projected at random", f"The widest is {widest:.2f}", 'alt="The spread"', "only a toy"):
        assert text in page
    assert "--set unit=VALUE" in omidient("options spread")
    omidient("analyse run spread --set unit=2 --set key_added=half --overwrite --no-report")
    assert pd.read_csv("run/spread_half.csv")["sd"].max() == pytest.approx(widest / 2)
    assert Path("run/spread.csv").exists()
    omidient("predict run in.h5mu --out new")
    assert read_h5mu("new/omidient.h5mu").obsm["X_project"].shape == (40, 3)


def test_the_toys_reach_python_and_the_r_bridge(cohort):
    assert isinstance(om.tl.project(cohort), om.Projection)
    with pytest.raises(om.NotApplicableError) as refusal:
        om.pl.spread(cohort, use_rep="X_project")
    assert "Run findSpread() first" in R().spell(refusal.value)
    assert "Run `omidient analyse RESULTS spread` first" in Shell().spell(refusal.value)
    reply = tools.run(
        "tl.spread", unpack(pack(cohorts.from_mudata(cohort))), None, {"use_rep": "X_project"}, False, {}
    )
    assert list(reply["changes"]["metadata"]) == ["project_spread"]


@pytest.mark.parametrize("method", registry.methods().values(), ids=registry.methods())
def test_a_method_can_do_what_it_declares(method):
    model, base = method.model_type, om.models.Model
    does = {"impute": hasattr(model, "impute"), "predict": hasattr(model, "predict")}
    does["loadings"] = model.feature_tables_ is not base.feature_tables_
    assert {skill for skill, present in does.items() if present} == set(method.can)
    outcome = inspect.signature(model.fit).parameters.get("outcome")
    assert method.needs_outcome == bool(outcome and outcome.default is outcome.empty)


def test_every_analysis_takes_a_key():
    verbs = [entry for entry in registry.analyses().values() if entry.namespace and entry.name != "analyse"]
    assert [e.name for e in verbs if "key_added" not in inspect.signature(e.function).parameters] == []


def test_each_door_spells_a_remedy_and_leaves_the_users_text_alone():
    own = "Omic 'n_top=True om.tl.ism' is "
    error = InputError(
        own,
        NAN,
        ": lower ",
        Option("n_steps"),
        ", pass ",
        Argument("overwrite", True),
        " or run ",
        Verb("ism"),
    )
    error = pickle.loads(pickle.dumps(error))
    assert str(error) == own + "NaN: lower n_steps, pass overwrite=True or run om.tl.ism"
    assert R().spell(error) == own + "NA: lower nSteps, pass overwrite=TRUE or run runISM()"
    assert (
        Shell().spell(error)
        == own + "NaN: lower --steps, pass --overwrite or run `omidient run --method ism`"
    )
    assert Prose().spell(error) == own + "NA: lower n_steps, pass the option “overwrite” or run “ism”"
