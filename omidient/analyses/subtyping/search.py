"""From a latent and its omics to subtypes, each with its verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...cohort import Omic
from ...jobs import run_jobs
from . import sex
from .centres import centre_table
from .choice import best_k, evidence_table
from .founders import outliers, placed_by_absence
from .gaps import borders
from .omics import Sketch, straightened
from .stability import Resamples, candidates, jaccard_in
from .verdicts import DISTINCT, verdicts

# The fewest samples for each subtype: to try a k unasked, and to accept a given one.
SCANT, BARE = 4, 3

# Each omic of the samples, with its scale if that is known.
Omics = Mapping[str, tuple[Omic, str | None]]


@dataclass(frozen=True)
class Subtypes:
    # By subtype: `stability`, `overlap` and `verdict`.
    judged: pd.DataFrame
    evidence: pd.DataFrame
    centres: pd.DataFrame
    params: dict[str, int | bool]


def search(
    latent: np.ndarray, omics: Omics, refits: Iterable[np.ndarray], k: int | None, max_k: int, *, fitted: bool
) -> Subtypes:
    """`refits` are the latents of the same samples by other fits. `fitted`: a method here made `latent`."""
    omics = {name: pair for name, pair in sorted(omics.items()) if pair[0].present.sum() > 1}
    sketches = run_jobs(Sketch.of, omics.values()) if omics else []
    male, least = _sex(omics, sketches, len(latent)), k or 2
    points = sex.without_sex(latent, male)
    # Another tool's latent is taken at its word, unless its rows were plainly scaled to one length.
    lengths = np.linalg.norm(latent, axis=1)
    witnesses = sketches if fitted or np.ptp(lengths) < 1e-3 * lengths.max() else []
    absent, isolated = placed_by_absence(points, sketches), np.zeros(len(points), bool)
    isolated[~absent] = outliers(straightened(points[~absent], witnesses, np.flatnonzero(~absent)))
    rows = np.flatnonzero(~absent & ~isolated)
    if len(rows) < BARE * least or len(np.unique(points[rows], axis=0)) < least:
        # Too little would be left, so all samples define the subtypes as they are.
        points, rows = latent, np.arange(len(latent))
        absent[:] = isolated[:] = False
    params: dict[str, int | bool] = {"sex_ignored": points is not latent, "n_samples": len(rows)}
    params |= {"n_outliers": int(isolated.sum()), "n_lacking_omics": int(absent.sum())}

    points, resamples = points[rows], Resamples.draw(len(rows))
    most = max(least, min(max_k, len(rows) // SCANT, len(np.unique(points, axis=0))))
    found, straight = candidates(points, resamples, most), straightened(points, witnesses, rows)
    edges, by_sex = {}, []
    for size, candidate in found.items():
        sexed = sex.parted_by_sex(latent[rows], points, candidate.labels, size)
        edges[size] = borders(straight, candidate, resamples)
        edges[size].pvalue[sexed] = 1
        by_sex.append(bool(sexed.any()))
    evidence = evidence_table(points, found, edges).assign(by_sex=by_sex)
    k = k or best_k(evidence, len(rows))
    evidence["chosen"] = evidence["k"] == k

    jobs = [(sex.without_sex(other, male)[rows], resamples, found[k].labels, k) for other in refits]
    stability = found[k].jaccard
    if jobs:
        stability = np.minimum(stability, np.mean(run_jobs(jaccard_in, jobs), axis=0))
    verdict = verdicts(found[k].sizes, stability, edges[k].has_gap)
    structure = DISTINCT in verdict or evidence["n_distinct"][~evidence["chosen"]].any()
    params |= {"k": k, "structure": bool(structure), "n_refits": len(jobs)}
    judged = pd.DataFrame({"stability": stability, "overlap": edges[k].overlap, "verdict": verdict})
    return Subtypes(judged, evidence, centre_table(latent[rows], found[k]), params)


def _sex(omics: Omics, sketches: list[Sketch], n: int) -> np.ndarray:
    """By the first omic that shows each sample's sex: 1 for a male, 0 for a female, else NaN."""
    named = dict(zip(omics, sketches, strict=True))
    calls = [sex.from_y_genes(omics[name][0], sketch.kind) for name, sketch in named.items()]
    calls += [
        sex.from_methylation(sketch)
        for name, sketch in named.items()
        if sketch.kind == "proportion" or "meth" in name.lower()
    ]
    male = np.full(n, np.nan)
    for call in calls:
        male = male if call is None else np.where(np.isnan(male), call, male)
    return male
