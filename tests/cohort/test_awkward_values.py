"""Counts in their many forms, numbers that stand for "not measured", and assays that failed."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import omidient as om
from omidient.cohort import Scale, Scaler
from omidient.results import Fit

rng = np.random.default_rng(0)
N = 60
CLASSES, DEPTH = np.arange(N) % 3, rng.lognormal(0, 0.5, (N, 1))


def biology(width):
    return (rng.normal(size=(3, width)) * (rng.random(width) < 0.2))[CLASSES] + rng.normal(0, 0.5, (N, width))


def cohort(**omics):
    index = pd.DataFrame(index=[f"P{i:02d}" for i in range(N)])
    return md.MuData(
        {name: ad.AnnData(x.astype(np.float32), index[: x.shape[0]]) for name, x in omics.items()}
    )


def with_value(values, value, where=(3, 5)):
    changed = values.astype(float)
    changed[where] = value
    return changed


COUNTS = rng.poisson(np.exp(rng.normal(4, 2, 400) + biology(400)) * DEPTH)
PANEL = rng.poisson(np.exp(rng.normal(6, 0.4, 40) + biology(40) / 2) * DEPTH)
SCALED = COUNTS * rng.lognormal(0, 0.05, COUNTS.shape)
COPIES = np.repeat(rng.choice([1, 2, 3], (N, 40), p=[0.15, 0.7, 0.15]), 10, axis=1) * (
    1 + (CLASSES[:, None] == 0)
)
LOG_INTENSITY, OTHER = rng.normal(24, 2.5, 200) + biology(200), biology(100)
LOST = rng.random(LOG_INTENSITY.shape) < 0.15
WITH_DEPTH = {
    "estimated": (COUNTS + (rng.random(COUNTS.shape) < 0.3) * rng.random(COUNTS.shape) / 2, "counts"),
    "scaled by length": (SCALED, "counts"),
    "one fraction": (with_value(COUNTS, 0.5), "counts"),
    "one negative": (with_value(COUNTS, -0.5), "counts"),
    "panel": (PANEL, "counts"),
    "a panel of high counts": (PANEL * 30 + 1, "counts"),
    "estimated panel": (PANEL * rng.lognormal(0, 0.02, PANEL.shape), "counts"),
    "log2": (np.log2(COUNTS + 1), "log2_counts"),
    "log2, rounded": (np.log2(COUNTS + 1).round(2), "log2_counts"),
    "log2 with a half": (np.log2(COUNTS + 0.5), "log2_counts"),
    "log2 of a panel": (np.log2(PANEL + 1), "log2_counts"),
    "log2 of scaled": (np.log2(SCALED + 1), "log2_counts"),
    "log1p": (np.log1p(COUNTS), "ln_counts"),
    "log10": (np.log10(COUNTS + 1), "log10_counts"),
    "root": (np.sqrt(COUNTS), "sqrt_counts"),
}
WITHOUT = {
    "copy number": (COPIES, "linear"),
    "one amplification": (with_value(COPIES, 90), "linear"),
    "recurrent amplification": (with_value(COPIES, 120, np.s_[:12, :10]), "linear"),
    "copy number of a panel of drivers": (with_value(COPIES[:, ::20], 70, np.s_[::2, :5]), "linear"),
    "many deep deletions": (with_value(COPIES * (np.arange(400) % 8 > 0), 90, np.s_[:6, 1:6]), "linear"),
    "hypermutated tumours": (with_value(np.eye(N, 300), 1 + np.arange(300) // 7, np.s_[:6]), "linear"),
    "logged copy number": (np.log2(COPIES + 1), "linear"),
    "mutations and one wild count": (with_value(rng.poisson(0.05, (N, 300)), 90), "linear"),
    "percentages": ((100 * rng.beta(0.5, 0.5, (N, 300))).round(), "linear"),
    "logged per million": (np.log2(1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True) + 1), "linear"),
    "per million": (1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True), "log"),
    "whole intensities": ((2**LOG_INTENSITY).round(), "log"),
}


@pytest.mark.parametrize(("values", "kind"), WITH_DEPTH.values(), ids=WITH_DEPTH)
def test_counts_in_any_form_lose_their_depth(values, kind):
    scaler = Scaler.learn(values := values.astype(np.float32))
    assert scaler.scale.kind == kind
    leading = np.linalg.svd(scaler.standardise(values), full_matrices=False)[0][:, :2]
    assert np.abs(np.corrcoef(leading.T, np.log(DEPTH).T)[-1, :2]).max() < 0.5
    assert_allclose(
        scaler.scale.invert(scaler.scale.apply(values), values),
        values,
        atol=0.51,
        rtol=1e-3,
    )


def test_counts_less_a_background_are_counts():
    found = om.pp.check(cohort(a=COUNTS - 4.3, b=OTHER))
    assert found.omics["scale"].tolist() == ["counts", "linear"]
    assert np.isfinite(
        om.tl.ism(mdata := cohort(a=COUNTS - 4.3, b=OTHER), n_components=3).transform(mdata)
    ).all()


@pytest.mark.parametrize(("values", "kind"), WITHOUT.values(), ids=WITHOUT)
def test_what_is_no_count_keeps_its_level(values, kind):
    assert Scale.learn(values).kind == kind


CODED = {
    "0 among logs": (LOG_INTENSITY, 0),
    "0 among log10": (LOG_INTENSITY * 0.3, 0),
    "0 among intensities": (2**LOG_INTENSITY, 0),
    "1 among intensities": (2**LOG_INTENSITY, 1),
    "a floor": (LOG_INTENSITY, 12.5),
    "-999": (LOG_INTENSITY - 24, -999),
    "1000 among ratios": (LOG_INTENSITY - 24, 1000),
    "9999": (LOG_INTENSITY, 9999),
    "-1 among betas": (1 / (1 + np.exp(24 - LOG_INTENSITY)), -1),
    "888 among ratios": (LOG_INTENSITY - 24, 888),
    "-1 among copies": (COPIES[:, :200], -1),
    "-9 among genotypes": (rng.binomial(2, 0.3, LOST.shape), -9),
}


@pytest.mark.parametrize(("values", "code"), CODED.values(), ids=CODED)
def test_a_code_is_a_gap_and_is_counted(values, code):
    coded, gapped = (om.pp.check(cohort(a=np.where(LOST, gap, values), b=OTHER)) for gap in (code, np.nan))
    assert coded.omics.loc[0, ["missing_codes", "n_coded"]].tolist() == [str(code), LOST.sum()]
    pd.testing.assert_frame_equal(coded.omics.iloc[:, :-3], gapped.omics.iloc[:, :-3])
    assert f"{LOST.sum():,} values of {code}" in repr(coded)


@pytest.mark.parametrize("lost", [np.arange(N * 200).reshape(N, 200) == 7, ~LOST & ~LOST[::-1]])
def test_zero_among_log_intensities_is_a_code_however_rare_or_common(lost):
    found = om.pp.check(cohort(a=np.where(lost, 0, LOG_INTENSITY), b=OTHER))
    assert found.omics.loc[0, "n_coded"] == lost.sum()


# Genes that are high in some classes and off in another.
SILENCED = (COUNTS + 30) * np.where((np.arange(400) % 15 == CLASSES[:, None]), 0, 1)
PER_MILLION = 1e6 * SILENCED / SILENCED.sum(axis=1, keepdims=True)
REAL = {name: values for name, (values, _) in (WITH_DEPTH | WITHOUT).items()} | {
    "calls, some without change": with_value(rng.choice([-2, -1, 0, 0, 0, 1], (N, 99)), 0, 3),
    "ratios, some without change": with_value(biology(200) * LOST, 0, 3),
    "deep deletions at a cap": np.where(LOST, -1.293, rng.normal(0, 0.1, LOST.shape)),
    "silenced genes": SILENCED,
    "silenced genes, logged": np.log2(SILENCED + 1),
    "silenced genes per million": PER_MILLION,
    "silenced genes per million, logged": np.log2(PER_MILLION + 1),
    "deep deletions in polyploid tumours": np.where(LOST, 0, COPIES[:, :200] % 2 + 5),
    "allele fractions": with_value(rng.random(LOST.shape) * LOST, 0, 3),
    "logged cells": np.log1p(rng.poisson(0.2, (N, 300)) * 2 / DEPTH),
}


@pytest.mark.parametrize("values", REAL.values(), ids=REAL)
def test_real_zeros_and_quiet_tumours_stay(values):
    assert om.pp.check(cohort(a=values, b=OTHER)).notes == []


def test_codes_reach_the_fit_its_file_and_its_analyses(tmp_path):
    coded, gapped = (cohort(a=np.where(LOST, gap, LOG_INTENSITY), b=OTHER) for gap in (0, np.nan))
    with pytest.warns(UserWarning, match="values of 0 stand for"):
        om.tl.ism(coded, n_components=3, progress=False).save(tmp_path / "model")
    clean = om.tl.ism(gapped, n_components=3, progress=False)
    assert_array_equal(coded.obsm["X_ism"], gapped.obsm["X_ism"])
    for mdata in (coded, gapped):
        mdata.obs["class"] = CLASSES.astype(str)
    pd.testing.assert_frame_equal(
        *(om.tl.differential(m, groupby="class", use_rep="X_ism") for m in (coded, gapped))
    )
    # The second model has never met a code.
    for model in (om.load(tmp_path / "model"), clean):
        with pytest.warns(UserWarning, match="values of 0 stand for"):
            assert_allclose(model.transform(coded[:1]), gapped.obsm["X_ism"][:1], atol=1e-4)


def test_the_decision_can_be_overruled(tmp_path):
    mdata = cohort(a=np.where(LOST, 0, LOG_INTENSITY), b=with_value(OTHER, 0.25))
    with pytest.warns(UserWarning, match="1 values of 0.25"):
        om.tl.ism(mdata, n_components=3, missing={"a": False, "b": 0.25}, progress=False)
    mdata.write(tmp_path / "fit.h5mu")
    fit = Fit.behind(md.read_h5mu(tmp_path / "fit.h5mu"), "X_ism")
    assert [np.isnan(fit.omic(name).values).sum() for name in "ab"] == [0, 1]
    assert fit.template().missing == {"a": False, "b": [0.25]}
    with pytest.raises(ValueError, match="missing must be the numbers"):
        om.pp.check(mdata, missing="NA")


FAILED = {
    "no reads": (COUNTS, 0),
    "a few reads": (COUNTS, rng.binomial(COUNTS[3], 5e-4)),
    "logs of a few reads": (np.log2(COUNTS + 1), np.log2(rng.binomial(COUNTS[3], 2e-4) + 1)),
    "only a panel's background": (PANEL * 3, 1 + np.arange(40) % 7),
    "no copy of anything": (COPIES, 0),
    "few proteins": (np.where(LOST, 0, LOG_INTENSITY), LOG_INTENSITY[3] * (rng.random(200) < 0.05)),
    "only a code": (LOG_INTENSITY, -999),
    "filled with zeros": (biology(200), 0),
}


@pytest.mark.parametrize(("values", "row"), FAILED.values(), ids=FAILED)
def test_a_failed_assay_is_an_absent_omic(values, row):
    failed, absent = (om.pp.check(cohort(a=with_value(values, own, 3), b=OTHER)) for own in (row, np.nan))
    assert failed.omics["n_failed"].tolist() == [1, 0]
    pd.testing.assert_frame_equal(failed.overlap, absent.overlap)


@pytest.mark.filterwarnings("ignore:In 'a', the assay failed")
@pytest.mark.parametrize("kept", [np.asarray, sparse.csr_matrix])
def test_a_failed_assay_in_a_fit_and_in_new_patients(kept):
    failed, absent = (cohort(a=kept(with_value(COUNTS, own, 3)), b=OTHER) for own in (0, np.nan))
    model, _ = (om.tl.ism(mdata, n_components=3, progress=False) for mdata in (failed, absent))
    assert_array_equal(failed.obsm["X_ism"], absent.obsm["X_ism"])
    assert failed.uns["ism"]["failed"].to_numpy().tolist() == [["P03", "a"]]
    assert not Fit.behind(failed, "X_ism").omic("a").present[3]
    assert_allclose(model.transform(failed[3:4]), absent.obsm["X_ism"][3:4], atol=1e-4)
    with pytest.warns(UserWarning, match="'P03'.*the assay of a failed. They get no subtype"):
        model.transform(cohort(a=with_value(COUNTS, 0, 3)))
