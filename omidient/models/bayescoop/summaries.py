"""The tables that describe a fit: effects, inclusion by omic, and the score on held-out samples."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ...cohort import Outcome, blocks
from ..prediction.calibration import LEVEL
from .draws import Draws, pair_means
from .fitting import Fitted
from .terms import Terms, edges_of

EFFECTS = ["coefficient", "mean", "lower", "upper", "frequency", "mc_error"]


def effects(draws: Draws) -> np.ndarray:
    """Terms x `EFFECTS`. One draw, the MAP fit, says nothing of spread."""
    (n_draws, n_terms), by_term, parts = draws.jitter.shape, draws.coefficients.tocsc(), []
    for terms in blocks(n_terms, n_draws):
        values = by_term[:, terms].toarray()
        # Selection goes by the coefficient alone, since the jitter is never zero.
        selected = np.maximum((values > 0).mean(axis=0), (values < 0).mean(axis=0)) > 0.5
        quantiles = [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]
        median, lower, upper = np.quantile(values + draws.jitter[:, terms], quantiles, axis=0)
        mc_error = pair_means(values).std(axis=0) / np.sqrt(n_draws / 2)
        parts.append(
            [
                np.where(selected, median, 0),
                values.mean(axis=0),
                lower,
                upper,
                (values != 0).mean(axis=0),
                mc_error,
            ]
        )
    table = np.hstack(parts).T
    if n_draws == 1:
        table[:, 2:] = np.nan
    return table


def sparse_effects(fitted: Fitted) -> np.ndarray:
    """Columns x terms x `EFFECTS`. A term that was no candidate is one that no draw used."""
    tables = np.array(
        [part.spread(0, effects(part.draws[0]).T, len(fitted.design.x)).T for part in fitted.sparse]
    )
    if len(fitted.sparse[0].draws[0].rho) == 1:
        tables[..., 2:] = np.nan
    return tables


def marked_columns(fitted: Fitted, effects: np.ndarray) -> np.ndarray:
    """For each term, the column in which the sparse part uses it most; failing that, which it raises most."""
    sizes = np.abs(effects[..., EFFECTS.index("mean")])
    sizes += (effects[..., EFFECTS.index("coefficient")] != 0) * sizes.max()
    return np.where(sizes.any(axis=0), sizes.argmax(axis=0), fitted.coefficients[:, 0].argmax(axis=0))


def describe(
    fitted: Fitted,
    effects: np.ndarray,
    parts: np.ndarray,
    outcome: Outcome,
    columns: list[str],
    omics: list[str],
    covariates: pd.Index,
    performance: dict[str, str | float],
) -> dict[str, pd.DataFrame]:
    """`parts` are held out: columns x samples x blocks. `columns` names the classes if there are several."""
    edges, draws = edges_of(fitted.terms), [part.draws[0] for part in fitted.sparse]
    # Columns x omics x draws.
    n_nonzero = np.array(
        [
            [
                np.diff(own.coefficients[:, a:b].indptr)
                for a, b in pairwise(part.terms[0].searchsorted(edges[1:]))
            ]
            for own, part in zip(draws, fitted.sparse, strict=True)
        ]
    )
    selected = effects[..., EFFECTS.index("coefficient")] != 0
    n_selected = [selected[:, start:end].any(axis=0).sum() for start, end in pairwise(edges[1:])]
    centred = (parts - parts.mean(axis=1, keepdims=True))[..., 1:]
    # The omics' covariances with their sum add up to its variance.
    covariances = np.einsum("kiv,kiu->v", centred, centred)
    summary = {
        "outcome": ", ".join(outcome.columns),
        "kind": outcome.kind,
        "n_samples": parts.shape[1],
        "n_left_out": (~outcome.known).sum(),
        "n_selected": sum(n_selected),
        "rho": np.mean([own.rho for own in draws]),
        "sparse_share": fitted.sparse_share,
        **performance,
        "mc_error": _mc_error(fitted),
    }
    inclusion = {
        "omic": omics,
        "n_selected": n_selected,
        "n_nonzero": n_nonzero.mean(axis=(0, 2)),
        "inclusion": (n_nonzero > 0).mean(axis=(0, 2)),
        "theta": np.mean([own.theta for own in draws], axis=(0, 1)),
        "share": covariances / (covariances.sum() or 1),
    }
    by_column = {
        "covariates": [
            _covariate_effects(own, stacked, fitted.terms[0], covariates, outcome.kind)
            for own, stacked in zip(effects, fitted.coefficients[:, 0], strict=True)
        ],
        "tuning": [part.tuning for part in fitted.sparse],
        "draws": [
            pd.DataFrame({"rho": own.rho, "n_nonzero": n.sum(axis=0)})
            for own, n in zip(draws, n_nonzero, strict=True)
        ],
    }
    tables = {"summary": pd.DataFrame([summary]), "inclusion": pd.DataFrame(inclusion)}
    if len(draws) == 1:
        return tables | {name: own[0] for name, own in by_column.items()}
    for name, own in by_column.items():
        tables[name] = (
            pd.concat(own, keys=columns, names=["class"]).reset_index("class").reset_index(drop=True)
        )
    classes = {"class": columns, "number": np.arange(1, len(columns) + 1)}
    return tables | {"classes": pd.DataFrame(classes | {"n_selected": selected[:, edges[1] :].sum(axis=1)})}


def error_variances(error: float, n_subjects: int, n_draws: int, seed: int) -> np.ndarray:
    """Draws from the inverse gamma posterior of a continuous outcome's mean squared `error`."""
    degrees = n_subjects - 1
    return error * (
        degrees / np.random.default_rng(seed).chisquare(degrees, n_draws) if n_draws > 1 else np.ones(1)
    )


def _mc_error(fitted: Fitted) -> float:
    """Of the sparse part's linear predictor, as the root mean square over some training samples."""
    x = fitted.design.x[:, :: 1 + fitted.design.x.shape[1] // 200]
    etas = np.array([pair_means(part.draws[0].coefficients @ x[part.terms[0]]) for part in fitted.sparse])
    return np.sqrt(etas.var(axis=1).mean() / etas.shape[1])


def _covariate_effects(
    effects: np.ndarray, stacked: np.ndarray, terms: Terms, names: pd.Index, kind: str
) -> pd.DataFrame:
    """The intercept at the training means, and each covariate's effect per unit of its own."""
    units = np.append(1, terms.sd)
    table = pd.DataFrame(effects[: len(units)], columns=EFFECTS).assign(stacked=stacked[: len(units)])
    table = table.drop(columns="frequency").div(units, axis=0)
    table.insert(0, "term", ["intercept", *names[terms.columns]])
    return table[1 if kind == "survival" else 0 :].reset_index(drop=True)
