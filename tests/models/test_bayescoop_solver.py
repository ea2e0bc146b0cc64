"""BayesCOOP's fits against independent ones, in cases where the two must agree."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, special
from sklearn.linear_model import Lasso

import omidient as om
from omidient.models.bayescoop.design import Design, Target
from omidient.models.bayescoop.draws import Recipe, Setting, draw
from omidient.models.bayescoop.em import ROUGH, TIGHT, Prior
from omidient.models.bayescoop.likelihoods import CONTINUOUS, SURVIVAL, Response, expand

N = 90


def cohort(build, widths):
    """A MuData, its z-scores by omic, and a linear predictor."""
    rng, ids = np.random.default_rng(0), [f"P{number:02d}" for number in range(N)]
    shared = rng.normal(size=(N, 1))
    tables = {
        name: pd.DataFrame(shared + rng.normal(size=(N, width)), ids).add_prefix("f")
        for name, width in zip("abc", widths, strict=True)
    }
    scores = [((table - table.mean()) / table.std()).to_numpy() for table in tables.values()]
    return build(**tables), scores, 0.8 * scores[0][:, 0] - 0.6 * scores[1][:, 1]


def one_fit(mdata, outcome, rho, scales, **given):
    options = {"mode": "map", "rho": rho, "prior_scales": scales, "n_folds": 2, "progress": False}
    model = om.BayesCOOP(clip=None, **options).fit(mdata, outcome, **given)
    return model, np.concatenate([table["coefficient"] for table in model.feature_tables_.values()])


def pseudo_rows(scores):
    signs = [np.eye(3)[v] - np.eye(3)[u] for u, v in combinations(range(3), 2)]
    return np.vstack([np.hstack([s * x for s, x in zip(sign, scores, strict=True)]) for sign in signs])


def lasso(x, y, penalties):
    """Minimise half the squared error plus `penalties` times the absolute coefficients."""
    fit = Lasso(1 / len(y), fit_intercept=False, tol=1e-12, max_iter=100_000).fit(x / penalties, y)
    return fit.coef_ / penalties


@pytest.mark.parametrize("rho", [0, 0.5])
def test_the_map_fit_is_em_on_the_augmented_matrix(build, rho):
    mdata, scores, eta = cohort(build, [40, 35, 30])
    mdata.obs["y"] = y = 3 * eta + 2 * np.random.default_rng(1).normal(size=N)
    x = np.vstack([np.hstack(scores), np.sqrt(rho) * pseudo_rows(scores)])
    y, omic = np.append(y - y.mean(), np.zeros(3 * N)), np.repeat(range(3), [40, 35, 30])
    ridge = np.diag(np.sqrt(20 * 0.05 / y.std()) * x.std(axis=0))
    b = lasso(np.vstack([x, ridge]), np.append(y, np.zeros(105)), 20 * 0.95 * x.std(axis=0))
    b[b == 0], theta, previous = 0.001, np.full(3, 0.5), 0
    for iteration in range(1, 101):
        slab = special.expit(special.logit(theta)[omic] + np.log(0.05) + 19 * np.abs(b))
        theta = (np.bincount(omic, slab) / np.bincount(omic)).clip(0.01, 0.99)
        b = lasso(x, y, 20 - 19 * slab)
        deviance = ((y - x @ b) ** 2).sum()
        if iteration > 5 and abs(deviance - previous) < 1e-4 * (0.1 + deviance):
            break
        previous = deviance
    assert 2 < np.count_nonzero(b) < 60
    assert_allclose(one_fit(mdata, "y", rho, (0.05, 1))[1], b, atol=1e-4)


@pytest.mark.parametrize(("precision", "error"), [(TIGHT, 1e-5), (ROUGH, 0.02)])
def test_a_draw_is_a_weighted_lasso_around_the_jitter(build, precision, error):
    _, scores, eta = cohort(build, [8, 8, 8])
    y, x, edges = (
        eta + np.random.default_rng(1).normal(size=N),
        np.hstack(scores),
        np.array([0, 1, 9, 17, 25]),
    )
    terms = np.vstack([np.ones(N), x.T], dtype=np.float32).copy("C")
    design = Design(terms, np.isnan(terms), edges, np.ones((4, N), bool))
    target = Target(Response(CONTINUOUS, y, np.zeros(N)), np.zeros(N), np.arange(N))
    setting = Setting(0.3, Prior(0.2, 0.2, 1.0), jitter_scale=0.1)
    ours = draw(
        design, target, Recipe("prior", True, False, precision), [setting], [4]
    ).coefficients.toarray()[0]

    rng = np.random.default_rng([4])
    weights, jitter = target.bootstrap_weights(rng, 4)[0].ravel(), -rng.laplace(0, 0.1, 25)[1:]
    rest, mean = y - x @ jitter, weights[:N] / weights[:N].sum()
    pseudo = np.sqrt(0.3) * pseudo_rows(scores)
    rows, response = np.vstack([x - mean @ x, pseudo]), np.append(rest - mean @ rest, -pseudo @ jitter)
    expected = lasso(np.sqrt(weights)[:, None] * rows, np.sqrt(weights) * response, 5)
    assert_allclose(ours, [mean @ (rest - x @ expected), *expected], atol=error)


@pytest.mark.parametrize("kind", ["continuous", "binary", "count", "survival"])
def test_a_flat_prior_gives_the_maximum_likelihood_fit(build, kind):
    mdata, scores, eta = cohort(build, [3, 3, 2])
    rng, obs = np.random.default_rng(1), mdata.obs
    obs["age"], obs["years"], obs["event"] = rng.normal(60, 10, N), rng.uniform(1, 5, N), rng.random(N) < 0.7
    x, outcome, given = np.column_stack([np.ones(N), obs["age"] - obs["age"].mean(), *scores]), "y", {}
    eta = eta + 0.03 * x[:, 1]
    if kind == "continuous":
        obs["y"] = eta + rng.normal(size=N)
        other = sm.OLS(obs["y"].to_numpy(), x)
    elif kind == "binary":
        obs["y"] = rng.binomial(1, special.expit(eta))
        other = sm.GLM(obs["y"].to_numpy(), x, sm.families.Binomial())
    elif kind == "count":
        obs["y"], given = rng.poisson(obs["years"] * np.exp(eta)), {"exposure": "years"}
        other = sm.GLM(obs["y"].to_numpy(), x, sm.families.Poisson(), exposure=obs["years"].to_numpy())
    else:
        obs["y"], outcome = np.ceil(5 * rng.exponential(np.exp(-eta))), ("y", "event")
        other = sm.PHReg(obs["y"].to_numpy(), x[:, 1:], obs["event"].to_numpy(int), ties="breslow")
    model, effects = one_fit(mdata, outcome, 0, (1e6, 1e6), kind=kind, covariates="age", **given)
    ours = np.append(model.diagnostics_["covariates"]["coefficient"], effects)
    assert_allclose(ours, other.fit().params, atol=5e-4)


def test_pseudo_rows_do_not_pass_through_the_link(build):
    mdata, scores, eta = cohort(build, [3, 3, 2])
    mdata.obs["y"] = y = np.random.default_rng(1).binomial(1, special.expit(2 * eta))
    x, pseudo = np.hstack(scores), pseudo_rows(scores)

    def objective(b):
        eta = b[0] + x @ b[1:]
        return (np.logaddexp(0, eta) - y * eta).sum() + 0.1 / 2 * ((pseudo @ b[1:]) ** 2).sum()

    expected = optimize.minimize(objective, np.zeros(9), jac="3-point", tol=1e-8).x
    assert_allclose(one_fit(mdata, "y", 0.1, (1e6, 1e6))[1], expected[1:], atol=1e-5)


def test_a_case_weight_in_cox_regression_counts_as_copies():
    rng = np.random.default_rng(0)
    time, event = np.sort(rng.integers(1, 8, 20)).astype(float), rng.integers(0, 2, 20).astype(float)
    eta, copies = rng.normal(size=20), rng.integers(1, 4, 20)
    rows = np.repeat(np.arange(20), copies)
    weighted = expand(Response(SURVIVAL, event, time), eta, copies.astype(float))
    repeated = expand(Response(SURVIVAL, event[rows], time[rows]), eta[rows], np.ones(len(rows)))
    assert_allclose(weighted[:2], [np.bincount(rows, part) for part in repeated[:2]])
