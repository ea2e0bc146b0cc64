import numpy as np
import pytest
from numpy.testing import assert_allclose

import omidient as om
from omidient.cohort import Scale, Scaler

rng = np.random.default_rng(0)
SHAPE = (50, 200)
ABUNDANCE = rng.lognormal(rng.normal(4, 2, SHAPE[1]), 1, SHAPE)
OMICS = {
    "bulk counts": (rng.poisson(ABUNDANCE), "counts"),
    "single-cell counts": (rng.poisson(ABUNDANCE / 300), "counts"),
    "TPM": (ABUNDANCE, "log"),
    "log expression": (np.log2(ABUNDANCE + 1), "linear"),
    "log ratios": (rng.normal(size=SHAPE), "linear"),
    "copy numbers": (rng.integers(0, 6, SHAPE), "linear"),
    "beta values": (rng.beta(0.5, 0.5, SHAPE), "proportion"),
    "mutations": (rng.random(SHAPE) < 0.05, "binary"),
}


@pytest.mark.parametrize(("values", "kind"), OMICS.values(), ids=OMICS)
def test_a_scale_is_recognised_and_can_be_undone(values, kind):
    values = values.astype(float)
    values[0, :5] = np.nan
    scaler = Scaler.learn(values)
    assert scaler.scale.kind == kind
    restored = scaler.restore(scaler.standardise(values), values, r2=np.ones(SHAPE[1]))
    scaled = scaler.scale.apply(values)
    inside = (scaler.low <= scaled) & (scaled <= scaler.high)
    assert inside.mean() > 0.85
    assert_allclose(restored[inside], values[inside], rtol=1e-3, atol=1e-3)


def test_sequencing_depth_is_removed_even_with_features_missing():
    counts = OMICS["bulk counts"][0].astype(float)
    scale = Scale.learn(counts)
    assert_allclose(scale.apply(3 * counts), scale.apply(counts), atol=1e-4)
    typical = counts.mean(axis=0, keepdims=True)
    typical[:, 50:] = np.nan
    assert scale.depth(typical).item() == pytest.approx(1, abs=1e-4)


def test_a_value_with_nothing_to_go_by_is_the_mean_and_not_the_geometric_mean():
    scaler = Scaler.learn(ABUNDANCE)
    blank = np.full((1, SHAPE[1]), np.nan)
    restored = scaler.restore(np.zeros_like(blank), blank, r2=np.zeros(SHAPE[1]))
    assert_allclose(restored[0], ABUNDANCE.mean(axis=0), rtol=1e-3)


def test_the_scales_and_the_overlap_are_reported(build, untidy, caplog):
    mdata = build(**untidy)
    with caplog.at_level("INFO", "omidient"):
        om.tl.omidient(mdata, n_steps=2, scale={"mirna": "log"}, progress=False)
    assert "80 samples, 63 with every omic" in caplog.text
    table = mdata.uns["omidient"]["omics"].set_index("omic")
    assert table["scale"].to_dict() == {
        "meth": "proportion",
        "mirna": "log",
        "mrna": "linear",
        "mutation": "binary",
    }
    assert table["n_samples"].tolist() == [70, 73, 80, 75]


def test_new_patients_may_overshoot_a_min_max_range(build, tables):
    training = tables["meth"][:60]
    mdata = build(mrna=tables["mrna"], meth=(tables["meth"] - training.min()) / np.ptp(training, axis=0))
    assert mdata[60:]["meth"].X.max() > 1
    model = om.Omidient(n_steps=2, progress=False).fit(mdata[:60])
    assert np.isfinite(model.transform(mdata[60:])).all()


def test_one_wild_count_leaves_the_rest_of_its_sample_alone():
    counts = OMICS["bulk counts"][0].astype(float)
    scaler, spoilt = Scaler.learn(counts), counts[:1].copy()
    spoilt[0, 0] = 1e9
    assert_allclose(scaler.standardise(spoilt)[0, 1:], scaler.standardise(counts)[0, 1:], atol=0.05)
