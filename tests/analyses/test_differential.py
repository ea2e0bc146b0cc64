import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from typer.testing import CliRunner

import omidient as om
from omidient.cli import app
from omidient.io.h5mu import write_h5mu
from omidient.r.session import call

LIMMA = """function(y, inside, plate, age) {
    fit <- limma::eBayes(suppressWarnings(limma::lmFit(t(y), model.matrix(~ factor(plate) + age + inside))))
    as.matrix(limma::topTable(fit, "inside", Inf, sort.by = "none")[c("logFC", "t", "P.Value", "adj.P.Val")])
}"""


@pytest.fixture
def made(build):
    """Make a cohort of arrays, with three classes and plates that go with them."""

    def made(**omics):
        n, rng = len(next(iter(omics.values()))), np.random.default_rng(1)
        frames = {
            k: pd.DataFrame(x).rename(index="P{:03d}".format, columns="f{:04d}".format)
            for k, x in omics.items()
        }
        mdata, codes = build(**frames), np.arange(n) % 4 % 3
        mdata.obs["class"] = np.array(["a", "b", "c"])[codes]
        mdata.obs["plate"] = np.where(rng.random(n) < 0.3, codes, rng.integers(3, size=n)).astype(str)
        mdata.obs["age"] = rng.normal(60, 10, n)
        return mdata

    return made


def of_group(table, group):
    return table[table["group"] == group].sort_values("feature")


@pytest.mark.parametrize("case", ["complete", "gaps", "equal variances", "reference"])
def test_it_is_limma(made, case):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(24, 200))
    y = 1000 + (y / y.std(axis=0) if case == "equal variances" else y * rng.lognormal(0, 0.5, 200))
    y[1::4, :20] += 2 * (case != "equal variances")
    mdata = made(mrna=y)
    if case == "gaps":
        y[rng.random(y.shape) < 0.2] = np.nan
        # Never measured; in three samples; not in the group; not on a plate; constant.
        y[:, 0], y[3:, 1], y[1::4, 2], y[mdata.obs["plate"] == "0", 3], y[:, 4] = *[np.nan] * 4, 1000
        mdata["mrna"].X = y
    reference = "c" if case == "reference" else None
    table = om.tl.differential(
        mdata, "mrna", groupby="class", covariates=["plate", "age"], reference=reference
    )
    rows = mdata.obs["class"].isin(["b", "c"] if reference else ["a", "b", "c"])
    obs = mdata.obs[rows]
    theirs = np.array(call(LIMMA, y[rows], obs["class"] == "b", obs["plate"].astype(int), obs["age"]))
    ours = of_group(table, "b")[["effect", "statistic", "pvalue", "padj"]]
    assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8)
    assert set(table["group"]) == ({"a", "b"} if reference else {"a", "b", "c"})


def test_counts_are_compared_as_log2_whatever_their_storage_and_order(made):
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(5, 1, 300), (40, 1)) * rng.lognormal(0, 0.5, (40, 1))
    means[1::4, 0] *= 4
    mdata = made(mrna=rng.poisson(means).astype(np.float32))
    table = om.tl.differential(mdata, groupby="class")
    best = table[table["group"] == "b"].iloc[0]
    assert (best["feature"], best["effect"]) == ("f0000", pytest.approx(2, abs=0.15))
    assert best["mean"] - best["mean_others"] == pytest.approx(best["effect"])
    other = mdata[::-1, ::-1].copy()
    other["mrna"].X = sparse.csr_matrix(other["mrna"].X)
    pd.testing.assert_frame_equal(om.tl.differential(other, groupby="class"), table)


def test_skewed_features_of_a_small_group_are_no_discoveries(made):
    y = np.random.default_rng(0).lognormal(0, 1, (200, 2000))
    y[:20, 0] += 20
    mdata = made(mrna=y)
    mdata.obs["small"] = np.arange(200) < 20
    options = {"groupby": "small", "reference": False, "scale": "linear"}
    ours, plain = (om.tl.differential(mdata, robust=robust, **options) for robust in (True, False))
    assert ours.query("padj < 0.05")["feature"].tolist() == ["f0000"]
    assert (plain["pvalue"] < 0.001).sum() > 6 > (ours["pvalue"] < 0.001).sum()
    assert ours["statistic"].equals(plain["statistic"])


def test_calls_get_fishers_test(made):
    rng = np.random.default_rng(0)
    cnv = rng.choice([-2, -1, 0, 1, 2, np.nan], (60, 12), p=[0.05, 0.15, 0.5, 0.15, 0.05, 0.1])
    mutation = 1.0 * (rng.random((60, 12)) < np.linspace(0, 0.6, 12))
    mutation[:, 1] = np.arange(60) % 4 == 1
    mdata = made(cnv=cnv, mutation=mutation)
    table, inside = om.tl.differential(mdata, groupby="class"), (mdata.obs["class"] == "b").to_numpy()
    assert set(table["alteration"]) == {"gain", "loss", "mutated"}
    assert table.query("omic == 'mutation' and feature == 'f0000'")["pvalue"].isna().all()
    for row in table.query("group == 'b'").dropna(subset="pvalue").itertuples():
        values = mdata[row.omic].to_df()[row.feature] * (-1 if row.alteration == "loss" else 1)
        counts = [[(values[side] > 0).sum(), (values[side] <= 0).sum()] for side in (inside, ~inside)]
        assert_allclose([row.odds_ratio, row.pvalue], stats.fisher_exact(counts))
        assert_allclose([row.mean, row.mean_others], [a / (a + b) for a, b in counts])
        assert 0 <= row.effect * row.statistic < np.inf


def test_calls_are_compared_within_plates(made):
    mdata = made(mutation=1.0 * (np.random.default_rng(0).random((60, 8)) < 0.4))
    table = of_group(om.tl.differential(mdata, groupby="class", covariates="plate"), "b")
    code = """function(y, inside, plate) t(apply(y, 2, function(own) c(
        mantelhaen.test(own, inside, plate)$estimate,
        mantelhaen.test(own, inside, plate, exact = TRUE)$p.value
    )))"""
    theirs = call(code, mdata["mutation"].X, mdata.obs["class"] == "b", mdata.obs["plate"].astype(int))
    assert_allclose(table[["odds_ratio", "pvalue"]], np.array(theirs))
    with pytest.raises(ValueError, match="'age' holds numbers"):
        om.tl.differential(mdata, groupby="class", covariates="age")


@pytest.mark.filterwarnings("ignore:No cluster stands apart")
def test_subtypes_get_pvalues_only_in_omics_that_they_were_not_cut_from(made):
    mdata = made(**dict(zip("abc", np.random.default_rng(0).normal(size=(3, 60, 30)), strict=True)))
    om.tl.omidient(mdata, omics=["a", "b"], n_steps=10, progress=False)
    om.tl.subtypes(mdata, 3, max_k=3)

    def tested(**options):
        table = om.tl.differential(mdata, **options)
        assert table["statistic"].notna().all()
        return set(table.dropna(subset=["pvalue", "padj"], how="all")["omic"])

    assert tested() == {"c"}
    assert om.pl.tables.volcano(mdata)["status"].unique().tolist() == ["Not tested"]
    mdata.obs["merged"] = mdata.obs["omidient_subtype"] == "S1"
    with pytest.warns(UserWarning, match="clustered=False"):
        assert tested(groupby="merged") == {"c"}
    assert tested(groupby="merged", clustered=False) == tested(groupby="class") == {"a", "b", "c"}
    assert tested(groupby="class", clustered=True) == set()


def test_refusals(made):
    mdata = made(mrna=np.random.default_rng(0).normal(size=(24, 10)))
    mdata.obs["copy"] = mdata.obs["class"]
    for options, words in [
        ({"groupby": None}, r"Run om\.tl\.subtypes first"),
        ({"covariates": "copy"}, "'copy' alone tells these samples"),
        ({"reference": "z"}, "reference must be one of 'a', 'b', 'c'"),
        ({"omics": "rna"}, "No omic 'rna'"),
    ]:
        with pytest.raises(ValueError, match=words):
            om.tl.differential(mdata, **{"groupby": "class"} | options)


def test_the_volcano_names_only_findings_and_keeps_the_names_apart(made):
    y = np.random.default_rng(0).normal(size=(40, 100))
    y[1::4, :6] += [4, 4, 4, 4, -4, -4]
    om.tl.differential(mdata := made(mrna=y), groupby="class")
    table = om.pl.tables.volcano(mdata, group="b", n_labels=50)
    named = table[table["name"] != ""]
    assert set(named["name"]) == set(table.query("padj <= 0.05")["feature"]) >= {"f0000", "f0005"}
    assert (np.sign(named["name_x"]) == named["status"].astype(str).map({"Higher": 1, "Lower": -1})).all()
    assert np.diff(np.sort(named.query("name_x > 0")["name_y"])).min() > 0.05 * table["evidence"].max()


def test_the_shell_adjusts_for_a_covariate(made, tmp_path):
    mdata = made(mrna=np.random.default_rng(0).normal(size=(24, 10)))
    mdata.obsm["X_omidient"] = mdata["mrna"].X[:, :2]
    write_h5mu(mdata, tmp_path / "in.h5mu")
    line = f"analyse {tmp_path}/in.h5mu differential --covariate plate --set groupby=class --no-report"
    assert CliRunner().invoke(app, f"{line} --out {tmp_path}/out", catch_exceptions=False).exit_code == 0
    expected = om.tl.differential(mdata, groupby="class", covariates="plate")
    assert_allclose(pd.read_csv(tmp_path / "out/differential.csv")["pvalue"], expected["pvalue"], rtol=1e-4)
