"""Find mislabelled and badly measured samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Cohort, PerOmic, Scaler, align, checks, per_omic, whole_number
from ...cohort.blanks import MissingOption, learn_blanks, without_blanks
from ...cohort.subjects import PROFILES, SubjectOption, Subjects, find_subjects
from ...results import DEFAULT_LATENT, Draft, Fit
from ...results.inputs import omic_inputs
from ...results.latent import describe, read_latent
from ...wording import NotApplicableError
from . import assays
from .dimensions import technical_dimensions
from .labels import check_labels
from .problems import Problem
from .profiles import Profiles

# Every sample is set against every other, and a random part of a cohort would lack the partners.
MOST_SAMPLES = 3_000
KINDS = ["shifted", "shuffled", "unrelated", "swap", "mislabel", "mismatch"]
KINDS += ["failed", "duplicate", "outlier", "depth", "missingness"]


def sample_qc(
    mdata: MuData,
    *,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    scale: PerOmic = None,
    missing: MissingOption = None,
    subject: SubjectOption = None,
    use_rep: str | None = None,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Look for samples that are swapped between omics, mislabelled, failed, duplicated or outlying.

    It needs no fit, changes no label, and takes up to 3,000 samples.

    Parameters
    ----------
    omics, layer, scale, missing, subject
        As in a fit; by default those of the fit behind `use_rep`. Samples of one subject are no swap or
        duplicate of each other.
    use_rep
        A latent whose dimensions are checked too; by default "X_omidient", if there is one.

    Returns
    -------
    A row for each `problem` of a `sample` in an `omic`, with a `score` and a `note` in words. The `partner`
    is the sample that the values seem to be from. Where no third omic tells which of two is wrong, each
    has a row.

    - "swap" (of two samples, or in a cycle), "mislabel" (one way) and "mismatch" (with no partner): the
      score is the log10 of how much better that explains the data than the labels do.
    - "failed"; "duplicate", with its correlation; and "outlier", in robust standard deviations.
    - Without a sample: an omic that is "shifted", "shuffled" or "unrelated" to the others; and dimensions
      that follow its "depth" or "missingness", with their rank correlation.

    `uns["omidient_sample_qc"]` holds these `problems`; `omics`, with each one's `power`, the share of swaps
    that would be found; and `matches`, the log10 evidence for each sample's `own` label and the `best_other`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.brca()
    >>> om.pp.sample_qc(mdata)[["sample", "omic", "problem", "partner"]]
             sample   omic problem       partner
    0  TCGA-AO-A128  mirna    swap  TCGA-B6-A0X7
    1  TCGA-B6-A0X7  mirna    swap  TCGA-AO-A128
    """
    checks.require_mudata(mdata)
    seed = whole_number("random_state", random_state, least=0)
    use_rep = use_rep or (DEFAULT_LATENT if DEFAULT_LATENT in mdata.obsm else "")
    draft, fit = Draft(mdata, "sample_qc", use_rep, key_added), Fit.behind(mdata, use_rep)
    if mdata.n_obs > MOST_SAMPLES:
        raise NotApplicableError(
            f"Samples are checked in cohorts of up to {MOST_SAMPLES:,}, and this one has {mdata.n_obs:,}. "
            "Check one study or cancer type at a time; single cells need no such check."
        )
    if layer is None:
        layer = {name: fit.read_as(name)[0] for name in mdata.mod}
        scale = scale or {name: fit.read_as(name)[1] for name in mdata.mod}
    omics, order = fit.omics if omics is None else omics, mdata.obs_names.argsort()
    if missing is None:
        cohort = fit.cohort(omics, layer)
    else:
        cohort = align(mdata, omics=omics, layer=layer)
        cohort = without_blanks(cohort, learn_blanks(cohort, missing, list(mdata.mod)))
    subjects = fit.known_subjects if fit.method and subject is None else find_subjects(mdata, subject, cohort)
    cohort = cohort.take(order).sorted()
    latent = None
    if use_rep:
        names = describe(mdata, use_rep)["dimension"]
        latent = pd.DataFrame(read_latent(mdata, use_rep).values[order], columns=names)
    tables = _checked(cohort, per_omic(scale, list(mdata.mod), "scale"), subjects, latent, seed)
    draft.store({"subject": subject, "random_state": seed}, tables, inputs=omic_inputs(mdata, omics, layer))
    return tables["problems"].astype({"sample": object, "partner": object})


def _checked(
    cohort: Cohort, kinds: dict[str, str | None], subjects: Subjects, latent: pd.DataFrame | None, seed: int
) -> dict[str, pd.DataFrame]:
    """The samples of `cohort` and `latent` are in order of name."""
    codes = subjects.codes[subjects.labels.index.argsort()]
    # Repeats that only their profiles give away are news to the user.
    declared = pd.Series(np.arange(len(codes)) if subjects.source == PROFILES else codes, cohort.samples)
    problems, profiles, stored = list(assays.failures(cohort)), {}, {}
    for name, given in cohort.omics.items():
        if not given.present.any():
            continue
        omic = given.loaded()
        scaler = Scaler.learn(omic, kinds[name])
        if not scaler.sd.any():
            continue
        profiles[name], stored[name] = Profiles.of(omic, scaler), given.rows[omic.present].argsort()
        # A tumour with many mutations is no fault of the assay.
        if scaler.scale.kind != "binary":
            problems += assays.outliers(name, profiles[name], cohort.samples)
        if latent is not None:
            problems += technical_dimensions(name, omic, scaler.scale, latent)
    problems += assays.duplicates(cohort, profiles, declared)
    labels = check_labels(profiles, stored, cohort.samples, codes, seed)
    problems = sorted(
        problems + labels.problems, key=lambda p: (KINDS.index(p.problem), -np.nan_to_num(round(p.score, 2)))
    )
    # As categories, ids with gaps can be written to a file.
    ids = pd.CategoricalDtype(cohort.samples)
    table = pd.DataFrame(problems, columns=Problem._fields)
    table = table.astype(
        {"sample": ids, "omic": str, "problem": str, "partner": ids, "score": float, "note": str}
    )
    summary = [(name, omic.present.sum(), labels.power.get(name, 0.0)) for name, omic in cohort.omics.items()]
    return {
        "problems": table,
        "omics": pd.DataFrame(summary, columns=["omic", "n_samples", "power"]),
        "matches": labels.matches.astype({"sample": str, "omic": str, "own": float, "best_other": float}),
    }
