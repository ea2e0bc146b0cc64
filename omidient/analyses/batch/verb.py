"""Correcting learned dimensions or omics, and writing the result beside the original."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData
from scipy.special import softmax

from ...cohort import PerOmic, Scale, as_names, per_omic, require_memory
from ...results import DEFAULT_LATENT
from ...results.fit import CORRECTION, Fit
from ...results.inputs import Input
from ...results.latent import read_latent
from ...results.records import Record, drop_derived, fingerprints, read_record, require_free
from ...wording import Argument, InputError, Message, Option
from . import limma
from .design import Design
from .inflation import deflate
from .variance import batch_variance

logger = logging.getLogger("omidient")


def remove_batch_effect(
    mdata: MuData,
    batch: str,
    *,
    keep: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    batch2: str | None = None,
    use_rep: str | None = None,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    scale: PerOmic = None,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Remove a batch effect from learned dimensions or from the omics, with `limma::removeBatchEffect`.

    Needs R, limma and the extra `omidient[r]`. The originals are kept.

    Parameters
    ----------
    batch, batch2
        Sample columns that hold batch labels. Numbers count as labels.
    keep
        Sample columns whose differences are preserved. They may have gaps. Do not name classes that you mean
        to find or test afterwards. In the omics, the noise that unbalanced batches add to these differences
        is taken back, so features that do not differ significantly depart from limma's result.
    covariates
        Sample columns whose effects are removed too. Here and in `keep`, a numeric column is a slope and
        any other is a factor.
    use_rep
        The `obsm` array to correct. Dirichlet groups are corrected as log-ratios and sum to 1 again.
        Without it, the omics are corrected.
    omics, layer, scale
        Which omics to correct, from which layer and on which scale, as in `om.Omidient`.
    key_added
        Where the result goes: by default `obsm[f"{use_rep}_corrected"]`, or each omic's
        `layers["corrected"]`. A layer is on the omic's fitting scale (logarithms, for counts), ready for
        `om.tl.omidient(mdata, layer="corrected")`.

    Returns
    -------
    A row for each array or omic and batch column, also stored in `uns[key_added]["batch_variance"]`:
    the share of the total variance that the batch explains beyond `keep`, `before` and `after`; what
    meaningless batches would explain by `chance`; and `alone_before` and `alone_after`, ignoring `keep`.
    """
    key = key_added or ("corrected" if use_rep is None else f"{use_rep}_corrected")
    _require_free(mdata, key)
    keep, covariates = as_names(keep), as_names(covariates)
    design = Design.read(mdata, [batch, *as_names(batch2)], covariates, keep)
    if use_rep is None:
        tables, inputs = _correct_omics(mdata, design, key, omics, layer, scale), []
    elif omics is None and layer is None and scale is None:
        tables, inputs = _correct_latent(mdata, design, key, use_rep), [Input("latent", use_rep)]
    else:
        raise ValueError("omics, layer and scale choose omics to correct. Pass them or use_rep, not both.")
    params = {"batch": batch, "batch2": batch2, "keep": keep, "covariates": covariates, "use_rep": use_rep}
    inputs += [Input("column", name) for name in (batch, *as_names(batch2), *covariates, *keep)]
    params, content = {name: value for name, value in params.items() if value}, fingerprints(mdata, inputs)
    Record(mdata, key, params, tables, CORRECTION, use_rep or "", content, outcome=keep).write()
    report = tables["batch_variance"]
    for row in report.itertuples():
        logger.info(
            f"{row.variable!r} explained {row.before:.1%} of {row.data!r} (chance: {row.chance:.1%}); "
            f"now {row.after:.1%}."
        )
    return report.copy()


def _require_free(mdata: MuData, key: str) -> None:
    """Only an earlier correction may be replaced."""
    require_free(mdata, key, of=[CORRECTION])
    slots = mdata.obsm, *(adata.layers for adata in mdata.mod.values())
    if not read_record(mdata, key) and any(key in slot for slot in slots):
        raise InputError(
            f"{key!r} is in use, and originals are never replaced. Choose another ", Option("key_added"), "."
        )


def _require_other(source: str | None, key: str) -> None:
    if source == key:
        raise ValueError(f"The result would replace its own input, {key!r}. Choose another key_added.")


def _remove(
    design: Design, values: np.ndarray, data: str, *, is_omic: bool = False
) -> tuple[np.ndarray, pd.DataFrame]:
    rows = design.correctable(~np.isnan(values).all(axis=1), repr(data))
    design, before = design.subset(rows), values[rows]
    after = design.remove(before, limma.in_use.get(), repr(data))
    # A latent has too few columns for the added noise to amount to a cluster.
    if is_omic:
        deflate(after, design.kept()[:, 1:], design.removed())
    values[rows] = after
    return values, batch_variance(design, before, after, data)


def _correct_latent(mdata: MuData, design: Design, key: str, use_rep: str) -> dict:
    _require_other(use_rep, key)
    latent = read_latent(mdata, use_rep)
    values, report = _remove(design, latent.unconstrained(), use_rep)
    for columns in latent.groups:
        values[:, columns] = softmax(values[:, columns], axis=1)
    original = np.asarray(mdata.obsm[use_rep]).reshape(values.shape)
    # Samples that lack a block's omic keep the prior mean that the model gave them.
    values = np.where(np.isnan(latent.values), original, values)
    values = values.astype(np.result_type(original.dtype, np.float32))
    if not np.array_equal(values, mdata.obsm.get(key, values), equal_nan=True):
        drop_derived(mdata, [Input("latent", key)])
    mdata.obsm[key] = values
    suffix = key.removeprefix(f"{use_rep}_")
    dimensions = latent.dimensions.assign(key=key, dimension=latent.dimensions["dimension"] + f"_{suffix}")
    fit = Fit.behind(mdata, use_rep)
    inherited = {"omics": fit["omics"].copy()} if "omics" in fit else {}
    return {"batch_variance": report, "dimensions": dimensions, **inherited}


def _correct_omics(
    mdata: MuData, design: Design, key: str, omics: Sequence[str] | None, layer: PerOmic, scale: PerOmic
) -> dict:
    cohort = Fit.behind(mdata, DEFAULT_LATENT).cohort(omics, layer)
    layers, kinds = per_omic(layer, list(mdata.mod), "layer"), per_omic(scale, list(mdata.mod), "scale")
    # The results, and the widest omic as it is before and after limma.
    widest = max((len(omic.features) for omic in cohort.omics.values()), default=0)
    n_values = len(cohort.samples) * (cohort.n_features + 2.5 * widest)
    job = f"A dense corrected copy of {len(cohort.samples):,} samples x {cohort.n_features:,} features"
    require_memory(
        4 * n_values, job, Message("Correct the latent instead, or fewer omics with ", Argument("omics"), ".")
    )
    corrected, reports = {}, []
    for name, omic in cohort.omics.items():
        _require_other(layers[name], key)
        omic = omic.loaded()
        fitting = Scale.learn(omic, kinds[name])
        fitting.check(name, omic, cohort.samples)
        values = fitting.apply(omic.block(), fitting.depth(omic))
        if fitting.kind == "binary":
            # Shifting 0s and 1s would write the batch into every sample that has no event.
            logger.info("Omic %r is binary, and is copied uncorrected.", name)
            seen = values[omic.present]
            reports.append(batch_variance(design.subset(omic.present), seen, seen, name))
        else:
            logger.info("Omic %r is corrected on the %r scale.", name, fitting.kind)
            values, report = _remove(design, values, name, is_omic=True)
            reports.append(report)
        corrected[name] = values = values[cohort.samples.get_indexer(mdata.mod[name].obs_names)]
    # Written last, so that an error in one omic leaves all of them as they were.
    for name, values in corrected.items():
        mdata.mod[name].layers[key] = values
    if record := read_record(mdata, key):
        # Each omic may have been corrected for batches of its own, in a call of its own.
        earlier = record["batch_variance"]
        reports.insert(0, earlier[earlier["data"].isin(set(mdata.mod) - set(corrected))])
    return {"batch_variance": pd.concat(reports, ignore_index=True)}
