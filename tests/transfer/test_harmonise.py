"""Another platform, other units and other names."""

import numpy as np
import pandas as pd
import pytest

import omidient as om
from omidient.cohort.feature_names import counterparts
from omidient.models.transfer.mixture import Mixture


def right(calls, classes, trained):
    return (calls["subtype"].astype(object) == classes.map(trained[2])).mean()


@pytest.mark.parametrize("mix", [(0.4, 0.35, 0.25), (0.1, 0.1, 0.8), (0, 1, 0)])
def test_half_the_genes_on_another_platform_keep_the_mix(trained, place, tumours, other_platform, mix):
    tables, classes = tumours(80, 2, mix)
    assert right(place(harmonise=True, mrna=other_platform(tables["mrna"])), classes, trained) >= 0.95


@pytest.mark.parametrize("unit", [np.exp2, lambda x: np.exp2(x).round()], ids=["unlogged", "counts"])
def test_other_units(trained, place, tumours, unit):
    tables, classes = tumours(60, 3, (0.7, 0.2, 0.1))
    assert right(place(harmonise=True, mrna=unit(tables["mrna"])), classes, trained) >= 0.95


def test_offsets_along_the_axes_are_not_taken_for_a_mix(trained, place, tumours):
    tables, classes = tumours(90, 4)
    table = tables["mrna"]
    offsets = 2 * (table[classes == 0].mean() - table.mean())
    assert right(place(harmonise=True, mrna=table + offsets), classes, trained) >= 0.95


def test_centred_values_are_said_to_hide_the_mix(trained, place, tumours):
    tables, classes = tumours(90, 5)
    with pytest.warns(UserWarning, match="centred by feature"):
        calls = place(harmonise=True, mrna=tables["mrna"] - tables["mrna"].mean())
    assert right(calls, classes, trained) >= 0.95


def test_the_shape_alone_tells_a_lopsided_study():
    rng = np.random.default_rng(0)
    centres = np.array([[1.2, 0], [-0.6, 1], [-0.6, -1]])
    training, new = (
        centres[rng.choice(3, 300, p=p)] + rng.normal(0, 0.25, (300, 2)) for p in (None, (0.7, 0.2, 0.1))
    )
    shift = Mixture.learn(training, np.ones(2)).shift(new - new.mean(axis=0), None)
    np.testing.assert_allclose(shift, new.mean(axis=0), atol=0.2)


def test_the_share_of_the_signal_is_told_and_too_little_is_refused(trained, build, tumours):
    table, shares = tumours(40, 6)[0]["mrna"], []
    for width in (400, 100):
        trained[0].annotate(new := build(mrna=table.iloc[:, :width]), harmonise=True)
        (row,) = new.uns["omidient"]["harmonised"].to_dict("records")
        assert (row["omic"], row["n_features"]) == ("mrna", width)
        shares.append(row["signal"])
    assert shares[0] == pytest.approx(1)
    assert 0.5 < shares[1] < 0.95
    for few in (table.iloc[:, :6], table.add_prefix("other")):
        with pytest.raises(ValueError, match=r"'mrna' shares \d usable features.*of its signal"):
            trained[0].transform(build(mrna=few), harmonise=True)


def test_shuffled_names_and_a_handful_of_patients_are_refused(place, tumours):
    table = tumours(60, 7)[0]["mrna"]
    with pytest.raises(ValueError, match="'mrna' do not vary together"):
        place(
            harmonise=True, mrna=table.set_axis(np.random.default_rng(0).permutation(table.columns), axis=1)
        )
    with pytest.raises(ValueError, match="10 or more samples, but 'mrna' has 9"):
        place(harmonise=True, mrna=table[:9])


def test_imputed_values_are_in_the_training_units(trained, build, tumours, other_platform):
    table = tumours(60, 8)[0]["mrna"]
    filled = trained[0].impute(build(mrna=other_platform(table)), harmonise=True)["mrna"].to_df()
    assert np.abs(filled.mean() - table.mean()).mean() < 0.15
    assert filled.corrwith(table).mean() > 0.6


def test_a_model_that_removes_batches_takes_a_study_of_none_of_them(build, tumours, other_platform):
    tables, _ = tumours(90, 1)
    cohort = build(mrna=tables["mrna"] + 0.3 * (np.arange(90) % 3)[:, None], protein=tables["protein"])
    cohort.obs["plate"] = pd.Categorical(np.arange(90) % 3)
    model = om.Omidient(batch="plate", progress=False).fit(cohort)
    carried = model.transform(build(mrna=other_platform(tables["mrna"])), harmonise=True)
    assert np.corrcoef(carried[:, 0], model.transform(cohort)[:, 0])[0, 1] > 0.95


def test_genes_are_found_under_other_ids_unless_two_claim_one():
    wanted = pd.Index(["ESR1", "TP53", "ERBB2", "KRT5", "hsa-miR-21-5p"])
    given = pd.Index(["hsa.mir.21.5p", "2099", "ENSG00000141510.17", "HER2", "2064", "Krt5"])
    assert counterparts(wanted, given).tolist() == [1, 2, -1, 5, 0]


@pytest.mark.parametrize("fail", [lambda x: x * 0, lambda x: x + 5], ids=["zeros", "another batch"])
def test_failed_samples_are_withheld_and_change_no_other_call(trained, place, tumours, fail):
    tables, classes = tumours(60, 9)
    table = tables["mrna"]
    table.iloc[:14] = fail(table.iloc[:14])
    calls = place(harmonise=True, mrna=table)
    assert calls["subtype"][:14].isna().all()
    assert right(calls[14:], classes[14:], trained) >= 0.95


def test_calls_are_renamed_but_must_be_calls(build, tumours):
    tables = tumours(60, 1)[0]
    calls = (tables["protein"] > tables["protein"].median()).astype(float)
    model = om.Omidient(progress=False).fit(build(mrna=tables["mrna"], mutation=calls))
    renamed = model.transform(build(mutation=calls.rename(columns=str.upper)), harmonise=True)
    np.testing.assert_array_equal(renamed, model.transform(build(mutation=calls)))
    with pytest.raises(ValueError, match="'binary' scale"):
        model.transform(build(mutation=calls + 1), harmonise=True)


def test_a_sign_is_part_of_a_name():
    assert counterparts(pd.Index(["CD8+ T", "CD4-"]), pd.Index(["CD8- T", "CD4+", "cd8+_t"])).tolist() == [
        2,
        -1,
    ]
