"""Calibration, ROC and confusion: their tables against scikit-learn, and what they refuse."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import metrics

import omidient as om


@pytest.fixture(scope="module")
def mdata():
    mdata = om.datasets.simulate_linear(setting=2, n_samples=150, n_features=30)
    om.tl.signature(mdata, "subtype", n_features=6, max_features=6, n_folds=4, progress=False)
    return mdata


@pytest.fixture
def held_out(mdata):
    wide = mdata.uns["signature"]["probabilities"].pivot(
        index="sample", columns="class", values="probability"
    )
    return mdata.obs["subtype"][wide.index].astype(str), wide


def test_the_confusion_counts_each_held_out_sample_once(mdata, held_out):
    truth, wide = held_out
    expected = metrics.confusion_matrix(truth, wide.idxmax(axis=1))
    assert om.pl.tables.confusion(mdata)["n"].tolist() == expected.ravel().tolist()
    np.testing.assert_allclose(om.pl.confusion(mdata).axes[0].images[0].get_array(), expected / 50)


def test_each_curve_encloses_its_classes_area(mdata, held_out):
    truth, wide = held_out
    for name, curve in om.pl.tables.roc(mdata).groupby("class", observed=True):
        expected = metrics.roc_auc_score(truth == name, wide[name])
        assert metrics.auc(curve["false_positive"], curve["true_positive"]) == pytest.approx(expected)
        assert curve["auc"].iloc[0] == pytest.approx(expected)
    assert len(om.pl.roc(mdata).axes[0].lines) == 1 + 3


def test_the_bins_hold_every_probability_and_none_is_small(mdata):
    table = om.pl.tables.calibration(mdata)
    assert table["n"].sum() == 3 * 150
    assert table["n"].min() >= 10
    assert table["n"] @ table["observed"] == pytest.approx(150) == table["n"] @ table["predicted"]
    assert om.pl.calibration(mdata).axes[0].lines[1].get_ydata().tolist() == table["observed"].tolist()


def test_two_classes_get_one_curve_and_two_fits_need_a_name(mdata):
    mdata = mdata.copy()
    mdata.obs["first"] = mdata.obs["subtype"] == "C1"
    om.tl.signature(mdata, "first", n_features=6, max_features=6, n_folds=4, key_added="two", progress=False)
    assert set(om.pl.tables.roc(mdata, use_rep="X_two")["class"]) == {"True"}
    assert om.pl.tables.calibration(mdata, use_rep="X_two")["n"].sum() == 150
    with pytest.raises(ValueError, match=r"Several fits.*use_rep"):
        om.pl.roc(mdata)


def test_the_sizes_are_drawn_with_the_chosen_one(mdata):
    points = om.pl.signature_sizes(mdata).axes[0].collections[0]
    assert points.get_offsets()[points.get_sizes().argmax(), 0] == 6


@pytest.mark.parametrize("plot", ["calibration", "confusion", "roc", "signature_sizes"])
def test_a_plot_draws_within_a_panel_in_a_palette(mdata, plot):
    other, panel = (figure := Figure()).subplots(1, 2)
    assert getattr(om.pl, plot)(mdata, ax=panel, palette=["#123456", "#ABCDEF"]) is figure
    figure.savefig(svg := io.StringIO(), format="svg")
    assert panel.has_data()
    assert not other.has_data()
    # The confusion is drawn on a scale.
    assert ("#123456" in svg.getvalue()) == (plot != "confusion")
