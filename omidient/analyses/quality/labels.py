"""The check of the labels, from the omics' profiles to the tables."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import whole_omics
from .evidence import Evidence
from .identity import NOBODY, Claim, blamed, claims_of, power
from .likeness import Pair
from .problems import Problem, undecided
from .profiles import Profiles

FEWEST_SHARED = 12
DIGITS = np.log(10)


class Labels(NamedTuple):
    problems: list[Problem]
    # For each sample and omic: the evidence for its own label, and for the best other.
    matches: pd.DataFrame
    power: dict[str, float]


def check_labels(
    profiles: Mapping[str, Profiles],
    stored: Mapping[str, np.ndarray],
    samples: pd.Index,
    subjects: np.ndarray,
    seed: int,
) -> Labels:
    """`stored` orders each omic's samples as its table has them."""
    usable = [name for name, omic in profiles.items() if len(omic.rows) >= FEWEST_SHARED]
    broadest = sorted(usable, key=lambda name: -profiles[name].breadth)
    pairs = {(a, b): Pair(profiles[a], profiles[b], seed) for a, b in combinations(broadest, 2)}
    pairs = {
        names: pair
        for names, pair in pairs.items()
        if len(np.unique(subjects[pair.first.rows[pair.shared[0]]])) >= FEWEST_SHARED
    }
    problems = list(whole_omics.shifted(pairs, stored, samples))
    pairs = {names: pair for names, pair in pairs.items() if not any(p.omic in names for p in problems)}
    evidence = Evidence.weigh(pairs, subjects)
    problems += whole_omics.unrelated(pairs, evidence, samples)
    evidence = evidence.without({problem.omic for problem in problems})
    claims, matches, powers = [], list[tuple](), {}
    for name in evidence.omics:
        rows = profiles[name].rows
        ratios = evidence.against_others(name, rows)
        kin, compared = subjects[rows, None] == subjects, np.count_nonzero(ratios, axis=0) > 0
        claims += claims_of(name, ratios, rows, subjects)
        powers[name] = power(ratios, rows)
        best = np.where(~kin & compared, ratios[rows], -np.inf).max(axis=1)
        own = np.where(compared[rows], ratios[rows, rows], np.nan)
        matches += zip(samples[rows], [name] * len(rows), own / DIGITS, best / DIGITS, strict=True)
    claims = blamed(claims, evidence)
    sources = {(claim.omic, claim.sample): claim.source for claim in claims}
    problems += [_described(claim, sources, samples) for claim in claims]
    return Labels(problems, pd.DataFrame(matches, columns=["sample", "omic", "own", "best_other"]), powers)


def _described(claim: Claim, sources: dict[tuple[str, int], int], samples: pd.Index) -> Problem:
    chain = [claim.sample]
    while (following := sources.get((claim.omic, chain[-1]), NOBODY)) not in (NOBODY, *chain):
        chain.append(following)
    if claim.source == NOBODY:
        problem, note = "mismatch", "does not fit this patient's other omics"
    elif claim.mutual or (following == claim.sample and len(chain) == 2):
        problem, note = "swap", "exchanged with the partner"
    elif following == claim.sample:
        problem, note = "swap", f"is the partner's, in a cycle of {len(chain)}"
    else:
        problem, note = "mislabel", "fits the partner's other omics"
    partner = None if claim.source == NOBODY else samples[claim.source]
    note += undecided(claim.omic, claim.rivals)
    return Problem(samples[claim.sample], claim.omic, problem, partner, claim.gain / DIGITS, note)
