"""Whose each sample is, and in which omic its label is wrong."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .evidence import Evidence

# Before the data is seen: the shares of samples that are swapped in pairs, and otherwise mislabelled.
SWAPPED, STRAYED = 0.05, 0.002
# The weight of those guesses, in samples.
PRIOR_SAMPLES = 50
# The probability from which a partner is named, and from which a sample without one is.
LIKELY, SURE = 0.5, 0.99
# The log likelihood ratio by which the other omics must favour one of two.
DECISIVE = 3.0
NOBODY = -1


class Claim(NamedTuple):
    """What is labelled `sample` in `omic` is from `source`."""

    omic: str
    sample: int
    source: int
    mutual: bool
    # The log likelihood ratio against the labels as they stand.
    gain: float
    # Omics that could as well be the wrong one.
    rivals: tuple[str, ...] = ()


def claims_of(omic: str, ratios: np.ndarray, rows: np.ndarray, subjects: np.ndarray) -> list[Claim]:
    """The samples among `rows` whose label the other omics doubt. With likelihood ratios R, sample i is

    its own                      with weight R_ii
    from outside the cohort                  strayed / 2
    from j                                   strayed / 2n R_ij
    swapped with j                           swapped / n  R_ij R_ji / (j's three other weights)

    The two shares are estimated along the way, so that a cohort with many errors gets more suspicion.
    """
    n, likelihood = len(rows), np.exp(ratios[rows].clip(-150, 150), dtype=float)
    own = likelihood[np.arange(n), rows].copy()
    likelihood[subjects[rows, None] == subjects] = 0
    both_ways = likelihood[:, rows] * likelihood[:, rows].T
    elsewhere, swapped, strayed = (1 + likelihood.mean(axis=1)) / 2, SWAPPED, STRAYED
    for _ in range(4):
        unswapped = own + strayed * elsewhere
        exchange = both_ways @ (swapped / n / unswapped)
        # A partner who fits a third sample far better is not free.
        taken = exchange - (swapped / n) * both_ways / unswapped[:, None]
        weights = (swapped / n) * both_ways / (unswapped + taken.clip(0))
        total = unswapped + weights.sum(axis=1)
        chances = weights / total[:, None]
        from_others = likelihood * (strayed / 2 / len(subjects) / total[:, None])
        swapped = (chances.sum() + PRIOR_SAMPLES * SWAPPED) / (n + PRIOR_SAMPLES)
        # From a small start this share grows slowly, but its steps cost little.
        for _ in range(10):
            strays = strayed * elsewhere / (total - unswapped + own + strayed * elsewhere)
            strayed = (strays.sum() + PRIOR_SAMPLES * STRAYED) / (n + PRIOR_SAMPLES)
    chances = (chances + chances.T) / 2
    claims = []
    for k in np.flatnonzero((own / total < 1 - LIKELY) | (chances.max(axis=1) > LIKELY)):
        i, partner, source = rows[k], chances[k].argmax(), from_others[k].argmax()
        if chances[k, partner] > LIKELY:
            j = rows[partner]
            claims.append(Claim(omic, i, j, True, ratios[i, j] + ratios[j, i] - ratios[i, i] - ratios[j, j]))
        elif from_others[k, source] > LIKELY:
            claims.append(Claim(omic, i, source, False, ratios[i, source] - ratios[i, i]))
        elif own[k] / total[k] < 1 - SURE:
            claims.append(Claim(omic, i, NOBODY, False, -ratios[i, i]))
    return claims + _closing(claims, ratios, rows)


def _closing(claims: list[Claim], ratios: np.ndarray, rows: np.ndarray) -> list[Claim]:
    """A chain of one-way errors is a cycle if the sample that it ends on fits its start."""
    holders = {claim.source: claim.sample for claim in claims if claim.source != NOBODY}
    closing = []
    for end in sorted(set(rows) & holders.keys() - {claim.sample for claim in claims}):
        start = end
        while start in holders:
            start = holders[start]
        if (gain := ratios[end, start] - ratios[end, end]) > DECISIVE:
            closing.append(Claim(claims[0].omic, end, start, False, gain))
    return closing


def blamed(claims: list[Claim], evidence: Evidence) -> list[Claim]:
    """A wrong label in one omic casts doubt on the sample's others too. Keep what third omics bear out."""
    by_sample = defaultdict(list)
    for claim in claims:
        by_sample[claim.sample].append(claim)
    kept = []
    for claim in claims:
        others = [other for other in by_sample[claim.sample] if other.omic != claim.omic]
        leads = {other.omic: _lead(claim, other, evidence) for other in others}
        if all(lead >= 0 for lead in leads.values()):
            kept.append(claim._replace(rivals=tuple(name for name, lead in leads.items() if lead == 0)))
    return kept


def _lead(claim: Claim, other: Claim, evidence: Evidence) -> int:
    """1 if `claim` stands whatever becomes of `other`, -1 if `other` explains it, and 0 if nothing tells."""
    ours, theirs = _support(claim, other.omic, evidence), _support(other, claim.omic, evidence)
    if min(ours, theirs) > DECISIVE:
        return 1
    if abs(ours - theirs) > DECISIVE:
        return int(np.sign(ours - theirs))
    # A swap explains more than a one-way error, and that more than a sample from nowhere.
    return int(np.sign(claim.mutual + (claim.source >= 0) * 1 - other.mutual - (other.source >= 0) * 1))


def _support(claim: Claim, without: str, evidence: Evidence) -> float:
    def ratio(sample: int, source: int) -> float:
        return 0 if source == NOBODY else evidence.of_third_omics(claim.omic, without, sample, source)

    i, j = claim.sample, claim.source
    return ratio(i, j) - ratio(i, i) + (ratio(j, i) - ratio(j, j) if claim.mutual else 0)


def power(ratios: np.ndarray, rows: np.ndarray) -> float:
    """The share of all possible swaps among `rows` that would be found, were it the only one."""
    block = ratios[np.ix_(rows, rows)]
    own, n = np.diag(block), len(rows)
    unswapped = np.logaddexp(block, np.log(STRAYED))
    # A lone swap leaves the estimated share of swaps low.
    share = (2 + PRIOR_SAMPLES * SWAPPED) / (n + PRIOR_SAMPLES)
    found = own[:, None] + own - unswapped - unswapped.T > np.log(n / share)
    return float(found.sum() / (n * (n - 1)))
