"""What is particular to ISM and ILSM. test_contract.py holds them to the shared invariants."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment, nnls

import omidient as om
from omidient.models.ism.solver import View, descend
from omidient.models.ism.tensor import decompose, unfolded_start

both = pytest.mark.parametrize("method", [om.ISM, om.ILSM])


@pytest.fixture(scope="module")
def planted():
    """Four sparse factors, each on its own features of three omics; "c" lacks the last."""
    rng = np.random.default_rng(0)
    scores = rng.gamma(2, size=(150, 4)) * (rng.random((150, 4)) < 0.5)
    tables = {}
    for name, n_factors in {"a": 4, "b": 4, "c": 3}.items():
        loadings = np.eye(4)[:, :n_factors].repeat(8, axis=1) * rng.uniform(1, 2, 8 * n_factors)
        values = scores @ loadings + 0.1 * rng.random((150, 8 * n_factors))
        tables[name] = pd.DataFrame(values).rename(index="P{:03d}".format, columns=f"{name}{{}}".format)
    return scores, tables


def fit(mdata, method=om.ISM, **options):
    return method(**{"n_components": 4, "scale": "linear", "progress": False} | options).fit(mdata)


def paired(truth, found):
    """For each true factor, the found one and their correlation."""
    correlations = np.corrcoef(truth.T, found.T)[: truth.shape[1], truth.shape[1] :]
    rows, columns = linear_sum_assignment(correlations, maximize=True)
    return columns, correlations[rows, columns]


def by_name(model, mdata):
    return model.transform(mdata)[mdata.obs_names.argsort()]


def test_descent_reaches_the_masked_least_squares_solution():
    rng = np.random.default_rng(0)
    values, loadings = rng.random((9, 12)), rng.random((3, 12))
    values[rng.random(values.shape) < 0.3] = values[4] = np.nan
    view, scores = View.of(values.copy()), np.zeros((3, 9))
    descend(scores, *view.for_scores(loadings), None, 2000)
    for row, seen in enumerate(~np.isnan(values)):
        expected = nnls(loadings.T[seen], values[row, seen])[0] if seen.any() else 0
        assert_allclose(scores[:, row], expected, atol=1e-6)
    assert_allclose(view.residual(scores, loadings), np.nansum((values - scores.T @ loadings) ** 2))
    assert_allclose(view.spread(), np.nansum((values - np.nanmean(values, axis=0)) ** 2))


def test_cp_recovers_a_tensor_with_absent_rows_in_any_order_of_views():
    rng = np.random.default_rng(1)
    scores, weights, patterns = (rng.random((3, size), np.float32) ** 3 for size in (60, 4, 5))
    tensor = np.einsum("ki,kv,ke->vie", scores, weights, patterns, order="C")
    gapped = tensor.copy()
    gapped[0, :20] = np.nan
    for order in ([0, 1, 2, 3], [2, 0, 3, 1]):
        slices = [View.of(gapped[view].copy()) for view in order]
        found = decompose(slices, *unfolded_start(slices, 3, np.random.default_rng(0)))
        assert np.linalg.norm(np.einsum("ki,ke,kv->vie", *found) - tensor[order]) < 0.05 * np.linalg.norm(
            tensor
        )


@both
def test_planted_factors_features_and_omics_are_found(method, planted, build):
    truth, tables = planted
    mdata = build(**tables)
    model = fit(mdata, method)
    columns, correlations = paired(truth, by_name(model, mdata))
    assert correlations.min() > 0.99
    loadings = model.loadings_["a"].to_numpy()[:, columns]
    assert_array_equal(loadings > 0.1 * loadings.max(axis=0), np.eye(4).repeat(8, axis=0))
    weights = model.diagnostics_["omic_weights"].query("omic == 'c'")["weight"].to_numpy()[columns]
    assert weights[:3].min() > 0.25
    assert weights[3] < 0.1


@both
def test_scores_are_least_squares_and_the_error_is_theirs(method, tables, build):
    mdata = build(**tables)
    model = fit(mdata, method, balance=0)
    whole = pd.concat(tables.values(), axis=1)
    low, high = np.sort(whole, axis=0)[:5].mean(axis=0), np.sort(whole, axis=0)[-5:].mean(axis=0)
    normalised = ((whole - low) / (high - low)).clip(lower=0).to_numpy()
    loadings, scores = (
        pd.concat(model.loadings_.values()).loc[whole.columns].to_numpy(),
        model.transform(mdata),
    )
    assert_allclose(scores, [nnls(loadings, row)[0] for row in normalised], atol=1e-5)
    error = np.linalg.norm(normalised - scores @ loadings.T) / np.linalg.norm(normalised)
    assert model.error_ == pytest.approx(error, abs=1e-3)


@both
def test_gaps_and_absent_omics_are_not_zeros(method, planted, build):
    truth, tables = planted
    rng = np.random.default_rng(0)
    gapped = {name: table.mask(rng.random(table.shape) < 0.2) for name, table in tables.items()}
    mdata = build(a=gapped["a"], b=gapped["b"].iloc[50:], c=gapped["c"].iloc[50:])
    model = fit(mdata, method)
    scores = by_name(model, mdata)
    columns, correlations = paired(truth, scores)
    assert correlations.min() > 0.98
    assert model.error_ < 0.1
    sizes = [scores[rows][:, columns].sum(0) / truth[rows].sum(0) for rows in (slice(50), slice(50, None))]
    assert_allclose(*sizes, rtol=0.1)


@both
def test_a_large_omic_is_factored_on_a_panel_and_loaded_in_full(method, planted, build, monkeypatch):
    monkeypatch.setattr("omidient.models.ism.panel.MOST_VALUES", 2000)
    monkeypatch.setattr("omidient.models.ism.panel.FEWEST_COLUMNS", 70)
    truth, tables = planted
    tables = {k: pd.concat([t.add_suffix(f"_{i}") for i in range(7)], axis=1) for k, t in tables.items()}
    gapped = tables["b"].mask(np.random.default_rng(0).random(tables["b"].shape) < 0.1)
    mdata = build(**tables | {"b": gapped.iloc[20:]})
    model = fit(mdata, method)
    columns, correlations = paired(truth, by_name(model, mdata))
    assert correlations.min() > 0.99
    for omic in "ab":
        loadings = model.loadings_[omic].to_numpy()[:, columns]
        planted_on = np.eye(4, dtype=bool)[np.arange(224) % 32 // 8]
        # The panel tells the share of zeros only roughly, so the weakest loadings may go.
        assert (loadings[planted_on] > 1).mean() > 0.95
        assert loadings[~planted_on].max() < 0.2


def test_a_factor_of_absent_omics_alone_scores_its_mean(planted, build):
    truth, tables = planted
    mdata = build(**tables)
    model = fit(mdata)
    scores = by_name(model, mdata)
    unseen = paired(truth, scores)[0][3]
    assert_allclose(model.transform(build(c=tables["c"]))[:, unseen], scores[:, unseen].mean(), rtol=0.05)


@pytest.mark.parametrize("normalise", ["max", "none"])
def test_a_signed_feature_keeps_its_sign(normalise, planted, build):
    truth, tables = planted
    mdata = build(**tables | {"b": 0.05 - tables["b"]})
    model = fit(mdata, normalise=normalise)
    assert paired(truth, by_name(model, mdata))[1].min() > 0.99
    assert model.loadings_["b"].min(axis=1).max() < 0 < model.loadings_["a"].max(axis=1).min()


def test_balance_gives_a_narrow_omic_its_say(build):
    rng = np.random.default_rng(0)
    wide, narrow = (rng.random((80, k)) ** 4 @ rng.random((k, p)) ** 4 for k, p in ((6, 600), (2, 6)))
    mdata = build(
        wide=pd.DataFrame(wide).rename(index=str, columns=str),
        narrow=pd.DataFrame(narrow).rename(index=str, columns="n{}".format),
    )
    r2 = [fit(mdata, balance=balance).diagnostics_["fit"].set_index("omic")["r2"] for balance in (0, 1)]
    assert r2[0]["narrow"] < 0.3 < 0.7 < r2[1]["narrow"]


def test_the_best_start_is_straightened_within_its_allowance(tables, build):
    mdata = build(**tables)
    history = fit(mdata, n_components=6, n_embedding=5, n_starts=4).diagnostics_["history"]
    starts, (kept,) = history[history["round"] == 0], history[history["kept"]].itertuples()
    best = starts.loc[starts["error"].idxmin()]
    assert starts["error"].nunique() == 4
    assert kept.start == best["start"]
    assert kept.error <= 1.02 * best["error"]
    assert kept.zero_share > best["zero_share"]
    assert fit(mdata, n_rounds=0).diagnostics_["history"]["round"].max() == 0


def test_sparsity_sets_the_share_of_zeros(tables, build):
    shares = [fit(build(**tables), sparsity=c).diagnostics_["fit"]["zero_share"].mean() for c in (0, 0.5, 1)]
    assert shares[0] < shares[1] < shares[2]


def test_the_number_of_workers_changes_nothing(untidy, build):
    mdata, results = build(**untidy), []
    for n_jobs in (1, 3):
        with om.parallel(n_jobs):
            results.append(fit(mdata, om.ILSM).transform(mdata))
    assert_array_equal(*results)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 81}, "80 samples.*cannot give 81"),
        ({"n_components": 7, "n_embedding": 2}, "at most 6 factors"),
        ({"sparsity": 1.5}, "sparsity.*1.5"),
        ({"balance": "yes"}, "balance.*'yes'"),
        ({"normalise": "minmax"}, "'range'.*'minmax'"),
    ],
)
def test_impossible_options_are_refused(tables, build, options, message):
    with pytest.raises(ValueError, match=message):
        fit(build(**tables), **options)


@pytest.mark.parametrize("verb", ["ism", "ilsm"])
def test_loadings_follow_each_omics_own_features(verb, untidy, build):
    mdata = build(**untidy)
    model = getattr(om.tl, verb)(mdata, n_components=3, progress=False, key_added="mine")
    for name, table in untidy.items():
        pd.testing.assert_frame_equal(mdata[name].varm["mine"], model.loadings_[name].loc[table.columns])
    assert not mdata["mrna"].varm["mine"].loc[["flat", "never"]].to_numpy().any()


def test_the_planted_rank_is_suggested(planted, build):
    mdata = build(**planted[1])
    table = om.tl.ism_rank(mdata, ranks=[7, 2, 4, 3], scale="linear", progress=False).set_index(
        "n_components"
    )
    assert table["suggested"].to_dict() == {2: False, 3: False, 4: True, 7: False}
    assert table.loc[4, "stability"] > 0.99 > table.loc[7, "stability"]
    marked = om.pl.ism_rank(mdata).axes[0].lines[-1]
    assert list(marked.get_xdata()) == [4, 4]


def test_more_factors_than_noise_supports_fit_better_but_predict_worse():
    noise = om.datasets.simulate(
        n_samples=60, n_features={"a": 30, "b": 30}, shared_strength=0, private_strength=0
    )
    table = om.tl.ism_rank(noise, method="ilsm", ranks=[2, 9], progress=False)
    assert table["training_error"].is_monotonic_decreasing
    assert table["suggested"].tolist() == [True, False]


def test_plots_show_the_largest_loadings_and_the_weights(planted, build):
    mdata = build(**planted[1])
    model = om.tl.ism(mdata, n_components=4, scale="linear", progress=False)
    (ax,) = om.pl.loadings(mdata, dimensions="factor_2", omics="b", n_features=5).axes
    largest = model.loadings_["b"]["factor_2"].nlargest(5)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(largest.index)
    assert_allclose([bar.get_width() for bar in ax.patches], largest)
    drawn = om.pl.omic_weights(mdata).axes[0].images[0].get_array()
    assert_allclose(drawn.T.ravel(), model.diagnostics_["omic_weights"]["weight"])
    with pytest.raises(ValueError, match=r"'factor_9'.*'factor_1'"):
        om.pl.loadings(mdata, dimensions="factor_9")


def test_torch_is_not_imported():
    code = "import sys, omidient as om; om.tl.ism, om.tl.ism_rank; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
