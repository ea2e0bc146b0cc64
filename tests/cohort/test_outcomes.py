import logging

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from omidient.cohort import Covariates, read_outcome


@pytest.fixture
def with_columns(build):
    def make(**columns):
        n = len(next(iter(columns.values())))
        mdata = build(mrna=pd.DataFrame(np.eye(n), [f"p{i}" for i in range(n)], [f"g{i}" for i in range(n)]))
        mdata.obs = pd.DataFrame(columns).set_axis(mdata.obs_names)
        return mdata

    return make


@pytest.mark.parametrize(
    "status",
    [
        [1, 0, 1, np.nan],
        ["Dead", "Alive", "DEAD ", "[Not Available]"],
        pd.array([True, False, True, None], "boolean"),
        ["TRUE", "FALSE", "TRUE", ""],
        pd.Categorical(["1:DECEASED", "0:LIVING", "1:DECEASED", None]),
    ],
)
def test_events_are_read_in_any_usual_coding(with_columns, status):
    outcome = read_outcome(with_columns(time=[5, 6, 7, 8], status=status), ("time", "status"))
    assert_array_equal(outcome.events, [1, 0, 1, np.nan])
    assert_array_equal(outcome.values, [5, 6, 7, np.nan])


def test_times_that_are_missing_zero_or_negative_are_counted_and_left_out(with_columns, caplog):
    mdata = with_columns(time=["3", "0", "-2", "NA", "9.5"], event=[1, 1, 1, 1, 0])
    with caplog.at_level(logging.INFO, "omidient"):
        assert_array_equal(read_outcome(mdata, ("time", "event")).values, [3, np.nan, np.nan, np.nan, 9.5])
    assert "Left out 3 of 5" in caplog.text


@pytest.mark.parametrize(("timed", "who"), [("Dead", "censored samples"), ("Alive", "samples with an event")])
def test_a_time_that_only_the_dead_or_the_living_have_is_refused(with_columns, timed, who):
    status = np.array(["Dead", "Alive"] * 6)
    mdata = with_columns(days=np.where(status == timed, 9, np.nan), status=status)
    with pytest.raises(ValueError, match=f"'days' has no time for 6 of the 6 {who}.*last follow-up"):
        read_outcome(mdata, ("days", "status"))


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("status", [1, 2, 2], "does not say who had the event"),
        ("status", ["A", "D", "D"], "does not say who had the event"),
        ("censored", [1, 0, 0], "may mean censored"),
        ("status", [0, 0, 0], "No sample has both"),
    ],
)
def test_an_ambiguous_or_eventless_status_is_refused(with_columns, column, values, message):
    with pytest.raises(ValueError, match=message):
        read_outcome(with_columns(time=[1, 2, 3], **{column: values}), ("time", column))


@pytest.mark.parametrize(
    ("values", "kind", "classes"),
    [
        ([0.5, 2, 3], "continuous", []),
        ([1.0, np.nan, 0.0], "binary", ["0", "1"]),
        (["HER2+/ER-", "b", "a"], "classes", ["HER2+/ER-", "a", "b"]),
        (pd.Categorical(["late", "early", "late"], ["none", "late", "early"]), "binary", ["late", "early"]),
    ],
)
def test_the_kind_follows_from_the_values(with_columns, values, kind, classes):
    outcome = read_outcome(with_columns(y=values), "y")
    assert (outcome.kind, outcome.classes) == (kind, classes)


def test_covariates_of_new_samples_keep_the_training_coding(with_columns):
    training = with_columns(age=[50, 60, 70], stage=["I", "II", "III"])
    covariates = Covariates.learn(training, ["age", "stage"], training.obs_names)
    matrix = covariates.matrix(with_columns(age=[40, None], stage=["III", "IV"]))
    assert list(matrix) == ["age", "stage=II", "stage=III"]
    assert_array_equal(matrix, [[40, 0, 1], [np.nan] * 3])


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("CNSR", [0, 2, None]),
        ("OS_CNSR", [0, 1, None]),
        ("is_censored", [False, True, None]),
        ("alive", [0, 1, None]),
        ("alive", ["Dead", "Alive", "Unknown"]),
        ("DFS_STATUS", ["Recurred/Progressed", "DiseaseFree", "Not Reported"]),
        ("DSS_STATUS", ["1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE", "[Not Available]"]),
        ("Alive_at_last_followup", ["No", "Yes", "Not Recorded"]),
        ("no_relapse", [0, 1, None]),
        ("status", ["0:DECEASED", "1:LIVING", "--"]),
        ("status", ["DOD", "Alive with disease", "Indeterminate"]),
        ("PFS", ["Progression or death", "NED", "."]),
        ("RFS", ["Recurred", "Not Recurred", "not reported"]),
        ("progression_free_survival_event", ["1.0", "0.0", "Not Applicable"]),
    ],
)
def test_flags_and_words_give_the_right_events(with_columns, column, values):
    outcome = read_outcome(with_columns(time=[1, 2, 3], **{column: values}), ("time", column))
    np.testing.assert_array_equal(outcome.events, [1, 0, np.nan])


@pytest.mark.parametrize(
    "column", ["cens", "censOS", "os.censor", "disease_free", "alive_status", "dead_or_alive"]
)
def test_a_name_that_is_used_both_ways_is_refused(with_columns, column):
    with pytest.raises(ValueError, match=f"named '{column}', 1 may mean censored"):
        read_outcome(with_columns(time=[1, 2, 3], **{column: [1, 0, 0]}), ("time", column))


def test_yes_under_survival_is_refused(with_columns):
    with pytest.raises(ValueError, match="named 'survival'"):
        read_outcome(with_columns(time=[1, 2, 3], survival=["Yes", "No", "No"]), ("time", "survival"))


SPELLINGS = ["Luminal A", "luminal a", "LuminalA ", "Luminal A", "Basal", None]


@pytest.mark.parametrize("kept", [list, pd.Categorical])
def test_spellings_of_a_class_are_one_class(with_columns, kept):
    outcome = read_outcome(mdata := with_columns(y=kept(SPELLINGS)), "y")
    assert outcome.classes == ["Basal", "Luminal A"]
    assert_array_equal(outcome.values, [1, 1, 1, 1, 0, np.nan])
    assert mdata.obs["y"].nunique() == 4


@pytest.mark.parametrize("values", [pd.Categorical(SPELLINGS, ordered=True), ["AA", "Aa", "aa", "aA"]])
def test_ordered_categories_and_genotypes_keep_their_spellings(with_columns, values):
    assert len(read_outcome(with_columns(y=values), "y").classes) == 4


def test_new_patients_may_spell_a_level_otherwise(with_columns):
    training = with_columns(sex=["Female", "Male"])
    matrix = Covariates.learn(training, "sex", training.obs_names).matrix(
        with_columns(sex=["male", "FEMALE"])
    )
    assert matrix["sex=Male"].tolist() == [1, 0]
