"""Calibrated probabilities and class sets, on scores whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

from omidient.cohort import Outcome
from omidient.cohort.folds import stratified_folds
from omidient.models.prediction.calibration import ClassCalibration
from omidient.models.prediction.held_out import class_scores, held_out_table

CLASSES = ["a", "b/c", "d"]


def drawn(n, strength, seed):
    rng = np.random.default_rng(seed)
    logits = strength * rng.normal(size=(n, 3)) + [1, 0, -0.5]
    return logits, (logits + rng.gumbel(size=(n, 3))).argmax(axis=1)


@pytest.mark.parametrize("distortion", [0.01, 1, 30])
def test_overconfident_and_timid_scores_give_the_true_probabilities(distortion):
    logits, labels = drawn(3000, 1.5, 0)
    calibration = ClassCalibration.learn(distortion * logits, labels, CLASSES)
    np.testing.assert_allclose(calibration.probabilities(distortion * logits), softmax(logits, 1), atol=0.04)


@pytest.mark.parametrize("sign", [0, -1])
def test_scores_that_say_nothing_or_mislead_give_the_class_shares(sign):
    logits, labels = drawn(2000, 1, 0)
    scores = sign * logits + np.random.default_rng(1).normal(size=logits.shape)
    probabilities = ClassCalibration.learn(scores, labels, CLASSES).probabilities(scores)
    assert np.abs(probabilities - np.bincount(labels) / 2000).mean() < 0.02


@pytest.mark.parametrize(("n", "level"), [(40, 0.95), (200, 0.95), (200, 0.8)])
def test_sets_cover_new_patients_at_their_level_and_are_never_empty(n, level):
    new, truth = drawn(2000, 1, 99)
    covered = []
    for seed in range(30):
        calibration = ClassCalibration.learn(*drawn(n, 1, seed), CLASSES)
        sets = calibration.sets(calibration.probabilities(new), level)
        assert sets.any(axis=1).all()
        covered.append(sets[np.arange(2000), truth].mean())
    assert np.mean(covered) == pytest.approx(level, abs=0.025)


def test_a_cohort_without_errors_is_not_taken_to_be_certain():
    labels = np.arange(30) % 3
    calibration = ClassCalibration.learn(np.eye(3)[labels], labels, CLASSES)
    columns = calibration.columns(np.array([[1, 0, 0], [np.nan] * 3]))
    assert 0.95 < columns["probability"][0] < 0.995
    assert (columns["label"][0], columns["class_set"][0]) == ("a", "a")
    assert all(pd.isna(column[1]) for column in columns.values())


def test_nothing_kept_is_one_patients_value_or_the_size_of_a_rare_class():
    logits, labels = drawn(100, 1, 0)
    shares = []
    for n_rare in (1, 4):
        labels = np.where(np.arange(100) < n_rare, 2, labels % 2)
        calibration = ClassCalibration.learn(logits, labels, CLASSES)
        probabilities = calibration.probabilities(logits)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        assert "d" not in calibration.columns(logits)["label"]
        assert len(calibration.quantiles) == 20
        assert not np.isin(calibration.quantiles, probabilities).any()
        shares += probabilities[:, 2].tolist()
    assert set(shares) == {0.025}


def test_the_held_out_table_is_scored_as_by_scikit_learn_and_no_fold_calibrates_itself():
    logits, labels = drawn(150, 1.5, 0)
    samples, folds = pd.Index([f"s{i:03}" for i in range(150)]), stratified_folds(150, 5, 0, strata=[labels])

    def table_of(labels):
        outcome = Outcome("classes", ["y"], samples, labels.astype(float), np.ones(150), CLASSES)
        return held_out_table(logits, outcome, folds)

    table = table_of(labels)
    wide, scores = table["probability"].to_numpy().reshape(150, 3), class_scores(table)
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(labels, wide))
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(labels, wide, multi_class="ovr"))
    assert scores["accuracy"] == np.mean(wide.argmax(axis=1) == labels)
    again = table_of(np.where(folds[0], 0, labels))["probability"].to_numpy().reshape(150, 3)
    np.testing.assert_array_equal(again[folds[0]], wide[folds[0]])
