import numpy as np
import pytest

import omidient as om


def test_tables_agree_with_r(fitted, r_survival):
    obs = fitted.obs
    obs[["time", "age"]] = obs[["time", "age"]].astype(float)
    obs.loc[obs.index[:6], "time"] = [0, -3, np.nan, 5, 5, 5]
    obs.loc[obs.index[6:10], "age"] = np.nan
    tests = om.tl.survival(fitted, "time", "event", groupby="subtype", covariates=["age", "mrna_private_1"])
    result = fitted.uns["omidient_survival"]
    arrays = {"t": obs["time"], "e": obs["event"] == "Dead", "age": obs["age"]}
    arrays |= {"g": obs["subtype"].cat.codes, "p": obs["mrna_private_1"].cat.codes}
    arrays = {name: values.to_numpy()[3:] for name, values in arrays.items()}
    full = "coxph(Surv(t, e) ~ factor(g) + age + factor(p))"
    theirs = r_survival(f"with(summary({full}), cbind(coefficients[, c(1, 3, 5)], conf.int[, -2]))", **arrays)
    np.testing.assert_allclose(
        result["cox"][["coef", "se", "pvalue", "hazard_ratio", "lower", "upper"]], theirs, rtol=1e-5
    )
    assert result["cox"]["term"][:3].tolist() == ["subtype=C2", "subtype=C3", "age"]
    ratio = f"2 * ({full}$loglik[2] - coxph(Surv(t, e) ~ age + factor(p))$loglik[2])"
    theirs = r_survival(f"c(survdiff(Surv(t, e) ~ g)$chisq, {ratio})", **arrays)
    np.testing.assert_allclose(tests["statistic"], theirs)
    assert tests[["df", "n_samples"]].to_numpy().tolist() == [[2, 237], [2, 233]]
    theirs = r_survival(
        "summary(survfit(Surv(t, e) ~ g))$table[, c('records', 'events', 'median')]", **arrays
    )
    np.testing.assert_allclose(result["groups"][["n_samples", "n_events", "median"]], theirs)
    theirs = r_survival("survfit(Surv(t, e) ~ g)$surv", **arrays)
    np.testing.assert_allclose(result["curves"].query("time > 0")["survival"], theirs)


@pytest.mark.parametrize("step", [1, 200], ids=["few ties", "many ties"])
def test_proportional_hazards_pairs_and_the_horizon_agree_with_r(fitted, r_survival, step):
    obs = fitted.obs
    obs["time"] = np.ceil(obs["time"] / step) * step
    options = {"groupby": "subtype", "covariates": ["age", "mrna_private_1"], "horizon": 400}
    om.tl.survival(fitted, "time", "event", **options)
    result = fitted.uns["omidient_survival"]
    arrays = {"t": obs["time"].clip(upper=400), "e": (obs["event"] == "Dead") & (obs["time"] <= 400)}
    arrays |= {"g": obs["subtype"].cat.codes, "age": obs["age"], "p": obs["mrna_private_1"].cat.codes}
    full = "coxph(Surv(t, e) ~ relevel(factor(g), 2) + age + factor(p))"
    drift = result["proportional_hazards"]
    assert drift["variable"].tolist() == ["subtype", "age", "mrna_private_1", "GLOBAL"]
    theirs = r_survival(f"cox.zph({full})$table", **arrays)
    np.testing.assert_allclose(drift[["statistic", "df", "pvalue"]], theirs, rtol=1e-5)
    pairs = "apply(combn(0:2, 2), 2, function(own) survdiff(Surv(t, e) ~ g, subset = g %in% own)$pvalue)"
    theirs = r_survival(f"p.adjust({pairs}, 'BH')", **arrays)
    np.testing.assert_allclose(result["pairwise"]["padj"], theirs)
    last = result["pairwise"].set_index(["group", "reference"]).loc["C3", "C2"]
    theirs = r_survival(f"summary({full})$conf.int[2, -2]", **arrays)
    np.testing.assert_allclose(last[["hazard_ratio", "lower", "upper"]], theirs, rtol=1e-5)
    obs_arrays = arrays | {"t": obs["time"], "e": obs["event"] == "Dead"}
    code = "with(summary(survfit(Surv(t, e) ~ g), 400), surv)"
    np.testing.assert_allclose(result["groups"]["survival"], r_survival(code, **obs_arrays))


def test_crossing_curves_are_flagged_and_days_are_drawn_as_years(plain):
    rng, group = np.random.default_rng(0), np.repeat(["a", "b"], 60)
    time = 900 * rng.weibull(np.where(group == "a", 0.7, 4))
    mdata = plain(rng.normal(size=(120, 2)), group=group, time=time, event=True, sex=["f", "m"] * 60)
    om.tl.survival(mdata, "time", "event", groupby="group", covariates="sex", time_unit="days")
    forest, steps = om.pl.tables.forest(mdata), om.pl.tables.survival(mdata)
    assert forest["row"].tolist() == ["group: a", "group: b", "sex: f", "sex: m"]
    assert (forest["text"] == "reference").tolist() == [True, False, True, False]
    assert forest["note"][0].endswith("not proportional for group.")
    assert (steps["unit"][0], steps["time"].max()) == ("Years", time.max() / 365.25)
    ticks = steps.query("tick and label == 'b'")
    assert ticks["at_risk"].tolist() == [(time[60:] >= 365.25 * tick).sum() for tick in ticks["time"]]
    with pytest.raises(ValueError, match="horizon is in the unit of 'time'"):
        om.tl.survival(mdata, "time", "event", groupby="group", horizon=time.min() / 2)
    # Nobody of the second group was followed that long.
    mdata.obs["event"] = group == "a"
    om.tl.survival(mdata, "time", "event", groupby="group", horizon=2000)
    assert mdata.uns["omidient_survival"]["groups"]["survival"].isna().tolist() == [False, True]


def test_concordance_is_held_out(fitted):
    fitted.obsm["random"] = np.random.default_rng(0).normal(size=(fitted.n_obs, 60))
    om.tl.survival(fitted, "time", "event", groupby="subtype", use_rep="random")
    om.tl.survival(fitted, "time", "event", groupby="subtype", covariates="age")
    noise, real = (
        fitted.uns[f"{key}_survival"]["concordance"].set_index("model")["concordance"]
        for key in ("random", "omidient")
    )
    np.testing.assert_allclose([noise["latent"], real["covariates"]], 0.5, atol=0.06)
    assert (real.drop("covariates") > 0.6).all()


def test_a_largest_group_without_events_is_not_the_reference(plain):
    group = np.repeat(["HER2+/ER-", "0", "1"], [30, 20, 10])
    time = np.random.default_rng(0).exponential(size=60)
    mdata = plain(np.eye(60)[:, :2], group=group, time=time, event=group != "HER2+/ER-")
    assert om.tl.survival(mdata, "time", "event", groupby="group")["pvalue"].max() < 1e-4
    cox = mdata.uns["omidient_survival"]["cox"].set_index("term")
    assert cox["hazard_ratio"].isna().to_dict() == {"group=1": False, "group=HER2+/ER-": True}


def test_a_covariate_that_repeats_the_groups_leaves_nothing_to_test(fitted):
    fitted.obs["copy"] = fitted.obs["subtype"]
    tests = om.tl.survival(fitted, "time", "event", groupby="subtype", covariates="copy")
    assert tests["df"].tolist() == [2, 0]
    assert fitted.uns["omidient_survival"]["cox"]["pvalue"].isna().all()


def test_refusals(fitted):
    with pytest.raises(ValueError, match=r"Run om\.tl\.subtypes first"):
        om.tl.survival(fitted, "time", "event")
    with pytest.raises(ValueError, match="too many for classes"):
        om.tl.survival(fitted, "time", "event", groupby="age")
    fitted.obs["time"] = fitted.obs["time"].where(fitted.obs["subtype"] == "C1")
    with pytest.raises(ValueError, match="Fewer than two groups"):
        om.tl.survival(fitted, "time", "event", groupby="subtype")
