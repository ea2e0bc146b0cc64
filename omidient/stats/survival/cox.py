"""Cox's proportional hazards model, with Efron's rule for ties and an optional ridge penalty."""

from typing import NamedTuple

import numpy as np

from .risk_sets import RiskSets

MAX_STEPS = 60
TOLERANCE = 1e-10


class CoxFit(NamedTuple):
    """`estimable` is False for a coefficient that runs off to infinity or that other columns duplicate."""

    coef: np.ndarray
    covariance: np.ndarray
    loglik: float
    null_loglik: float
    estimable: np.ndarray


def fit_cox(x: np.ndarray, time: np.ndarray, event: np.ndarray, *, penalty: float | np.ndarray = 0) -> CoxFit:
    """Maximise the partial likelihood less `sum(penalty * coef**2) / 2`, by Newton's method."""
    sets, x = RiskSets.of(time, event), np.asarray(x, float)
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    x, ridge = (x - x.mean(axis=0)) / spread, penalty / spread**2
    coef, step, best = np.zeros(x.shape[1]), np.zeros(x.shape[1]), -np.inf
    logliks = []
    for _ in range(MAX_STEPS):
        trial = coef + step
        loglik, gradient, information = derivatives(sets, x, trial)
        gain = loglik - ridge @ trial**2 / 2 - best
        if not gain > -TOLERANCE * abs(best):
            step /= 2
            continue
        coef, best = trial, loglik - ridge @ trial**2 / 2
        logliks.append(loglik)
        curvature = information + np.diag(ridge)
        covariance = np.linalg.pinv(curvature, rtol=1e-13, hermitian=True)
        step = covariance @ (gradient - ridge * coef)
        if gain <= TOLERANCE * abs(best):
            break
    # Where the likelihood has no peak it levels off while the steps stay long.
    estimable = (np.abs(step) < 1e-4) & (np.diag(covariance @ curvature) > 0.999)
    return CoxFit(coef / spread, covariance / np.outer(spread, spread), logliks[-1], logliks[0], estimable)


def derivatives(
    sets: RiskSets, x: np.ndarray, coef: np.ndarray, by_time: np.ndarray | None = None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log partial likelihood at `coef`, its gradient and the information matrix.

    `by_time` weighs each distinct time's part in the last two.
    """
    by_time = np.ones(len(sets.times)) if by_time is None else by_time
    risk = x @ coef
    risk = np.maximum(risk - risk.max(), -600)
    weights, deaths = np.exp(risk), sets.deaths.astype(int)
    # A row for each event. Those tied with it leave its risk set in equal fractions.
    when = np.repeat(np.arange(len(deaths)), deaths)
    gone = (np.arange(len(when)) - np.searchsorted(when, when)) / deaths[when]
    weighted = weights[:, None] * np.column_stack([np.ones(len(x)), x])
    dying = sets.ending @ (sets.event[:, None] * weighted)
    sums = sets.at_risk_sum(weighted)[when] - gone[:, None] * dying[when]
    total, means = sums[:, 0], sums[:, 1:] / sums[:, :1]
    hazard, spared = (np.bincount(when, by_time[when] * share / total, len(deaths)) for share in (1, gone))
    expected = weights * (hazard.cumsum()[sets.index] - sets.event * spared[sets.index])
    loglik = float(sets.event @ risk - np.log(total).sum())
    gradient = (by_time[sets.index] * sets.event - expected) @ x
    return loglik, gradient, (expected * x.T) @ x - (by_time[when] * means.T) @ means
