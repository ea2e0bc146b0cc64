"""How many factors a cohort supports, judged on samples and entries that the fit never saw."""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData
from scipy.optimize import linear_sum_assignment

from ...cohort import Cohort, PerOmic, Schema, checks, one_of, whole_number
from ...cohort.blanks import MissingOption
from ...cohort.folds import stratified_folds
from ...cohort.subjects import SubjectOption
from ...results import Draft
from ...results.inputs import omic_inputs
from ...results.sampling import chosen_rows
from ..progress import Progress
from ..tuning import candidates, try_candidates
from .encoding import encodings
from .model import BALANCE, ILSM, ISM, SPARSITY
from .projection import project
from .solver import lengths

METHODS = {"ism": ISM, "ilsm": ILSM}
RANKS = (2, 3, 4, 6, 8, 10, 12, 16, 20)
MOST_SAMPLES = 5_000
HIDDEN_SHARE = 0.2
# A smaller rank is preferred unless its held-out error is worse than the best by more than this share.
MARGIN = 0.01

Trial = tuple[float, float, np.ndarray]


def ism_rank(
    mdata: MuData,
    *,
    method: str = "ism",
    ranks: int | Sequence[int] | None = None,
    n_folds: int = 3,
    sparsity: float = SPARSITY,
    normalise: str = "range",
    balance: float = BALANCE,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    scale: PerOmic = None,
    missing: MissingOption = None,
    subject: SubjectOption = None,
    progress: Progress = True,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Cross-validate each number of factors. No final model is fitted.

    Each fold's samples are kept from a fit, scored from four fifths of their entries and judged on the rest.
    Of more than 5,000 samples a random 5,000 are used.

    Parameters
    ----------
    method
        "ism" or "ilsm". It is fitted from one start, with `n_embedding` equal to the rank.
    ranks
        By default from 2 to 20, as far as the cohort's size allows.
    sparsity, normalise, balance, omics, layer, scale, missing, subject
        As for :class:`omidient.ISM`.

    Returns
    -------
    A row for each rank, also in `uns["omidient_ism_rank"]["ranks"]`: `n_components`, `training_error`,
    `held_out_error`, `stability` (the correlation of loadings between folds), and `suggested`, which marks
    the smallest rank whose held-out error is within 1% of the lowest.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> om.tl.ism_rank(mdata, ranks=[2, 4], progress=False).shape
    (2, 5)
    """
    draft = Draft(mdata, "ism_rank", "", key_added)
    options: dict[str, Any] = {"omics": omics, "layer": layer, "scale": scale, "random_state": random_state}
    options |= {
        "sparsity": sparsity,
        "normalise": normalise,
        "balance": balance,
        "n_starts": 1,
        "missing": missing,
        "subject": subject,
    }
    make = partial(METHODS[one_of("method", method, METHODS)], **options, progress=False)
    folds = _folds(mdata, make().resolved(), whole_number("n_folds", n_folds, least=2))
    if ranks is None:
        most = min(min(len(training.samples), training.n_features) for _, training, _ in folds)
        ranks = [rank for rank in RANKS if rank <= max(2, most // 2)]
    models = [make(n_components=own["ranks"]).resolved() for own in candidates({"ranks": np.unique(ranks)})]
    needed = models[-1].bytes_needed(folds[0][1])
    trials = try_candidates(try_rank, models, folds, progress, "Trying ranks", bytes_each=needed)
    table = tabulate({model.n_components: own for model, own in zip(models, trials, strict=True)})
    if table["suggested"].iloc[-1]:
        logging.getLogger("omidient").info("The largest rank tried was the best: a larger may be better yet.")
    best = {"n_components": int(table.loc[table["suggested"], "n_components"].iloc[0])}
    params = {"method": method, "best": best, "n_folds": n_folds, "random_state": random_state}
    draft.store(params, {"ranks": table}, inputs=omic_inputs(mdata, omics, layer))
    return table


def _folds(mdata: MuData, model: ISM, n_folds: int) -> list[tuple[Schema, Cohort, Cohort]]:
    """For each fold, what is learnt from the other samples, those samples, and its own."""
    whole = (reading := model.read(mdata)).cohort
    checks.require_fittable(whole)
    rows = chosen_rows(whole.samples, whole.covered, MOST_SAMPLES, model.random_state, "Choosing the rank")
    cohort, folds = whole.sorted().take(rows), []
    present = [omic.present for omic in cohort.omics.values()]
    for tested in stratified_folds(
        len(rows), n_folds, model.random_state, strata=present, subjects=cohort.subjects
    ):
        training = reading._replace(cohort=whole.take(rows[~tested]))
        learnt = Schema.learn(mdata, training, model.layer, model.scale)
        folds.append((*learnt, cohort.take(tested)))
    return folds


def try_rank(model: ISM, schema: Schema, training: Cohort, test: Cohort) -> Trial:
    """The training error, the error on hidden entries of the test samples, and the loadings by feature."""
    state = model._learn(schema, training)
    rng, encoded = (
        np.random.default_rng(model.random_state),
        encodings(schema, model.normalise, model.balance),
    )
    whole, given = [], []
    for encoding, z_scores in zip(encoded, schema.standardise(test), strict=True):
        whole.append(encoding.apply(z_scores))
        z_scores[rng.random(z_scores.shape, np.float32) < HIDDEN_SHARE] = np.nan
        given.append(encoding.apply(z_scores))
    latent = project(given, state.loadings, state.mean_scores)
    residual = total = 0.0
    for truth, seen, loadings, encoding in zip(whole, given, state.loadings, encoded, strict=True):
        hidden = np.isnan(seen) & ~np.isnan(truth)
        residual += np.square((latent @ loadings - truth)[hidden] / encoding.weight).sum(dtype=float)
        total += np.square(truth[hidden] / encoding.weight).sum(dtype=float)
    parts = zip(encoded, state.loadings, schema.omics.values(), strict=True)
    by_feature = np.vstack([e.by_feature(part, len(omic.features)) * e.weight for e, part, omic in parts])
    return state.error, (residual / total) ** 0.5, by_feature.T


def tabulate(trials: dict[int, list[Trial]]) -> pd.DataFrame:
    """A row for each rank, from its trial in each fold."""
    rows = []
    for rank, folds in trials.items():
        training, held_out, loadings = zip(*folds, strict=True)
        stability = np.mean([_likeness(*pair) for pair in combinations(loadings, 2)])
        rows.append((rank, np.mean(training), np.mean(held_out), stability))
    table = pd.DataFrame(rows, columns=["n_components", "training_error", "held_out_error", "stability"])
    good = table["held_out_error"] <= (1 + MARGIN) * table["held_out_error"].min()
    return table.assign(suggested=table.index == good.idxmax())


def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The mean correlation of the loadings of two fits, their factors paired as well as they can be."""
    first, second = (part - part.mean(axis=1, keepdims=True) for part in (first, second))
    correlations = (first / lengths(first)) @ (second / lengths(second)).T
    return float(correlations[linear_sum_assignment(correlations, maximize=True)].mean())
