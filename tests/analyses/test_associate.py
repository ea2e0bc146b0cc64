import numpy as np
import pandas as pd
import pytest
from scipy import stats

import omidient as om
from omidient.analyses.association import variables as association
from omidient.results import Fit


def test_each_type_gets_its_textbook_test(plain, r_survival):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=200)
    signal = np.log(x) + 3 * rng.normal(size=(4, 200))
    grade = pd.cut(signal[1], 3, labels=["low", "mid", "high"])
    site = np.array(["b", "c", "a"])[pd.qcut(signal[2], 3).codes]
    time, event = np.ceil(5 * np.exp(-signal[3] / 3)), rng.random(200) < 0.7
    mdata = plain(
        x[:, None], size=np.exp(-signal[0]), grade=grade, site=site, er=signal[0] > 0, t=time, e=event
    )
    table = om.tl.associate(mdata, ["size", "grade", "site", "er", ("t", "e")]).set_index("variable")
    assert table["type"].tolist() == ["numeric", "ordered", "nominal", "nominal", "survival"]
    assert table["level"].tolist() == ["", "", "a", "True", ""]
    for name, values in {"size": -signal[0], "grade": grade.codes, "er": signal[0] > 0}.items():
        expected = stats.spearmanr(x, values)
        assert table.loc[name, "effect"] == pytest.approx(expected.statistic)
        assert np.log(table.loc[name, "pvalue"]) == pytest.approx(np.log(expected.pvalue), rel=0.03)
    kruskal = stats.kruskal(*(x[site == level] for level in "abc"))
    assert table.loc["site", "effect"] ** 2 == pytest.approx(kruskal.statistic / 199)
    assert np.log(table.loc["site", "pvalue"]) == pytest.approx(np.log(kruskal.pvalue), rel=0.05)
    cox = "with(coxph(Surv(t, e) ~ scale(rank(x))), c(coefficients, score))"
    coef, score = r_survival(cox, x=x, t=time, e=event)
    assert table.loc["t, e", "pvalue"] == pytest.approx(stats.chi2.sf(score, 1))
    assert table.loc["t, e", "effect"] == pytest.approx(coef, rel=0.1)


NULLS = {
    "skewed": lambda rng, n: rng.lognormal(sigma=3, size=n),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (np.arange(n) < 6),
    "a class of three": lambda rng, n: np.where(np.arange(n) < 3, "rare", "common"),
    "many small classes": lambda rng, n: np.minimum(np.arange(n) // 2, 10).astype(str),
    "survival": lambda rng, n: rng.exponential(size=n),
}


@pytest.mark.parametrize("null", NULLS)
def test_one_in_twenty_null_pvalues_is_under_five_percent(plain, null):
    rng, n, n_groups = np.random.default_rng(0), 100, 1500
    latent = rng.dirichlet([0.5, 0.5, 0.1, 0.05], (n, n_groups)).reshape(n, -1)
    mdata = plain(latent, y=NULLS[null](rng, n), event=np.arange(n) < 20)
    groups = np.repeat(np.arange(n_groups) + 1, 4)
    dimensions = pd.DataFrame({"key": "X_omidient", "dimension": "d", "omic": "", "group": groups})
    Fit(mdata, "fit", {}, {"dimensions": dimensions}, "omidient").write()
    table = om.tl.associate(mdata, [("y", "event") if null == "survival" else "y"])
    shares = (table["pvalue"] < 0.05).groupby(table["kind"]).mean()
    assert shares[["dimension", "group"]].between(0.03, 0.07).all(), shares


def test_a_whole_fit_is_tested_without_the_samples_that_lack_an_omic(fitted):
    om.tl.subtypes(fitted, 3, max_k=3)
    table = om.tl.associate(fitted, ["subtype", "meth_private_1", ("time", "event")])
    assert table.groupby("omic")["n_samples"].unique().map(list).to_dict() == {
        "": [240], "meth": [210], "mrna": [240], "noise": [240]
    }  # fmt: skip
    best = table.loc[table.groupby(["variable", "kind"])["pvalue"].idxmin()].set_index(["variable", "kind"])
    assert best.loc[("meth_private_1", "group"), "dimension"].startswith("meth_g")
    assert best.loc[("subtype", "subtype"), "effect"] > 0.97
    assert best.loc[("time, event", "subtype"), "padj"] < 1e-6
    assert (table["pvalue"].dropna() > 0).all()
    one = table.query("variable == 'subtype'").dropna()
    np.testing.assert_allclose(one["padj"], stats.false_discovery_control(one["pvalue"]))
    assert set(om.tl.associate(fitted, "age", use_rep="X_omidient_meth")["key"]) == {"X_omidient_meth"}


def test_gaps_are_left_out_pair_by_pair_and_what_cannot_be_tested_is_nan(plain):
    x = np.random.default_rng(0).normal(size=(40, 4))
    y = np.where(np.arange(40) < 35, x[:, 0], np.nan)
    x[:10, 0], x[:, 1], x[3:, 2] = np.nan, 7, np.nan
    table = om.tl.associate(plain(x, y=y), "y")
    assert table["n_samples"].tolist() == [25, 35, 3, 35]
    assert table["pvalue"].isna().tolist() == [False, True, True, False]
    assert table["effect"][0] == pytest.approx(1)


def test_a_perfect_fit_of_six_samples_has_its_exact_pvalue(plain):
    mdata = plain(np.repeat([[0.0], [1.0]], 3, axis=0), y=list("aaabbb"))
    assert om.tl.associate(mdata, "y")["pvalue"][0] == pytest.approx(2 / 20)


def test_by_default_every_column_is_tested_also_an_omics_own(plain):
    mdata = plain(np.eye(20), age=range(20))
    next(iter(mdata.mod.values())).obs["plate"] = ["a", "b"] * 10
    assert om.tl.associate(mdata)["variable"].unique().tolist() == ["age", "plate"]
    with pytest.raises(ValueError, match=r"'X_omidient'.*Name one in use_rep="):
        om.tl.associate(mdata, use_rep="ism")


def test_unusable_variables_are_refused_or_passed_over(plain):
    mdata = plain(np.eye(20), id=list("abcdefghijklmnopqrst"), flat=1, age=range(20), dead=[0, 1] * 10)
    assert association.testable_columns(mdata) == ["age", "dead"]
    for variables, message in [
        ("id", "20 different values"),
        ("flat", "must vary"),
        ([], "at least one"),
        (("age", "dead"), "two variables or one survival pair"),
    ]:
        with pytest.raises(ValueError, match=message):
            om.tl.associate(mdata, variables)
