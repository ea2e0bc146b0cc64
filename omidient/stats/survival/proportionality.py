"""Grambsch and Therneau's test of proportional hazards, in the form of R's `cox.zph`."""

from collections.abc import Sequence

import numpy as np

from .cox import derivatives
from .curves import quadratic_form
from .risk_sets import RiskSets


def proportional_hazards(
    x: np.ndarray, time: np.ndarray, event: np.ndarray, coef: np.ndarray, terms: Sequence[np.ndarray]
) -> list[tuple[float, int]]:
    """For each set of columns, the chi-squared and degrees of freedom of a drift in their coefficients.

    It is the score test of theta = 0 in beta(t) = beta + theta g(t), where g is 1 - Kaplan-Meier just before
    t. With I_w the information weighted by w(t), the score has the variance I_gg - I_g I_1^-1 I_g.
    """
    sets, spread = RiskSets.of(time, event), x.std(axis=0).clip(1e-300)
    x, coef = (x - x.mean(axis=0)) / spread, coef * spread
    g = 1 - np.cumprod(np.append(1, 1 - sets.deaths / sets.at_risk))[:-1]
    g -= np.average(g, weights=sets.deaths)
    (_, _, plain), (_, score, mixed), (_, _, squared) = (derivatives(sets, x, coef, g**k) for k in range(3))
    variance = squared - mixed @ np.linalg.pinv(plain, rtol=1e-9, hermitian=True) @ mixed
    return [quadratic_form(score[columns], variance[np.ix_(columns, columns)]) for columns in terms]
