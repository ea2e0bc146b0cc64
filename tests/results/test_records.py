"""A result is current for as long as its inputs are what they were, in whatever form."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import omidient as om
from omidient.cohort import align
from omidient.cohort.fingerprints import row_digests
from omidient.io.h5mu import read_h5mu, write_h5mu
from omidient.results import Fit
from omidient.results.findings import Findings


def outdated(mdata):
    return {key.removeprefix("omidient_") for key in Findings(mdata, "X_omidient").outdated}


def one_time(mdata):
    mdata.obs.loc[mdata.obs_names[3], "time"] += 1e-9


def two_labels_swapped(mdata):
    labels = mdata.obs["subtype"]
    pair = [labels.index[labels == name][0] for name in ("C1", "C2")]
    mdata.obs.loc[pair, "subtype"] = ["C2", "C1"]


def one_measurement(mdata):
    mdata["b"].X[7, 3] += 1e-3


def the_latent(mdata):
    mdata.obsm["X_omidient"] = mdata.obsm["X_omidient"][::-1]


def a_subtype_renamed(mdata):
    mdata.obs["omidient_subtype"] = mdata.obs["omidient_subtype"].cat.rename_categories({"S1": "Basal"})


def a_column_deleted(mdata):
    del mdata.obs["event"]


def an_unused_column(mdata):
    mdata.obs["y"] = 0


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (one_time, {"survival"}),
        (a_column_deleted, {"survival"}),
        (two_labels_swapped, {"evaluate"}),
        (one_measurement, {"subtypes"}),
        (a_subtype_renamed, {"subtypes", "survival"}),
        (the_latent, {"subtypes", "survival", "evaluate"}),
        (an_unused_column, set()),
    ],
)
def test_a_change_outdates_just_what_rested_on_it(analysed, change, expected):
    change(analysed)
    assert outdated(analysed) == expected
    assert bool(Fit.behind(analysed, "X_omidient").changed) == (change is one_measurement)


def test_an_outdated_result_is_not_drawn_until_it_is_run_again(analysed):
    one_time(analysed)
    with pytest.raises(om.OutdatedError, match=r"the column 'time' has changed. Run om.tl.survival again"):
        om.pl.survival(analysed)
    om.tl.survival(analysed, "time", "event")
    assert om.pl.tables.survival(analysed)["label"].nunique() == 3
    one_measurement(analysed)
    with pytest.raises(om.OutdatedError, match="the omic 'b' has changed"):
        om.pl.loadings(analysed, use_rep="X_omidient")


def test_subtypes_of_a_replaced_latent_are_not_used_but_renamed_ones_are(analysed):
    a_subtype_renamed(analysed)
    om.tl.survival(analysed, "time", "event")
    assert "Basal" in set(om.pl.tables.survival(analysed)["label"])
    the_latent(analysed)
    for use in (om.pl.tables.pca, om.tl.associate, lambda mdata: om.tl.survival(mdata, "time", "event")):
        with pytest.raises(om.OutdatedError, match=r"Run om\.tl\.subtypes again"):
            use(analysed)


def test_no_order_type_or_file_outdates_anything(analysed, tmp_path):
    other = analysed[np.random.default_rng(0).permutation(analysed.n_obs)].copy()
    other.mod["a"] = other["a"][:, ::-1].copy()
    other["b"].X = sparse.csr_matrix(other["b"].X.astype(float))
    other.obsm["X_omidient"] = other.obsm["X_omidient"].astype(float)
    other.obs = other.obs.astype({"subtype": str, "event": float})
    assert outdated(other) == set()
    write_h5mu(other, tmp_path / "file.h5mu")
    assert outdated(read_h5mu(tmp_path / "file.h5mu")) == set()
    assert outdated(om.io.open_mudata(tmp_path / "file.h5mu")) == set()
    assert outdated(analysed[1:]) == {"subtypes", "survival", "evaluate"}


def test_a_digest_sees_values_and_their_features_but_not_their_spelling(build):
    def digests(values):
        return row_digests(align(build(a=pd.DataFrame(values, list("pqr"), list("xyz")))).omics["a"]).tolist()

    plain = digests([[0, 1, np.nan], [1, 0, np.nan], [0, 0, 0]])
    assert len({0, *plain}) == 4
    assert digests([[-0.0, 1, -np.nan], [1, 0, np.nan], [np.nan] * 3]) == [*plain[:2], 0]


def test_two_subtypings_stand_side_by_side(analysed):
    om.tl.subtypes(analysed, 4, max_k=4, key_added="four")
    om.tl.survival(analysed, "time", "event", groupby="four", key_added="of_four")
    for key, k in ((None, 3), ("four", 4)):
        assert om.pl.tables.markers(analysed, key=key)["subtype"].nunique() == k
        assert om.pl.tables.survival(analysed, key=key and "of_four")["label"].nunique() == k
    new = analysed[:10].copy()
    del new.obs["four"]
    om.tl.assign_subtypes(new, analysed, key="four")
    assert list(new.obs["four"]) == list(analysed.obs["four"][:10])
    assert "four" not in set(om.tl.associate(analysed)["variable"])
    om.tl.subtypes(analysed, 2, max_k=2, key_added="four")
    assert "of_four" not in analysed.uns
    assert Findings(analysed, "X_omidient")["survival"]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("subtype", "There is a column 'subtype'"),
        ("omidient", "something else"),
        ("mine", "something else"),
        ("omidient_survival", "something else"),
        ("a/b", "cannot hold"),
    ],
)
def test_a_key_never_replaces_anything_else(analysed, key, message):
    analysed.uns["mine"] = {"params": {}, "table": pd.DataFrame({"a": [1]})}
    with pytest.raises(ValueError, match=message):
        om.tl.subtypes(analysed, 2, key_added=key)


def test_another_packages_entry_outlives_a_refit(analysed):
    analysed.uns["theirs"] = {"params": {"use_rep": "X_omidient"}, "table": pd.DataFrame({"a": [1]})}
    om.tl.ism(analysed, n_components=2, n_starts=1, progress=False, key_added="omidient")
    assert set(analysed.uns) == {"omidient", "theirs"}
