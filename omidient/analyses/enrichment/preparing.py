"""From a MuData and gene sets to a query: rankings, matched sets and their tests across samples."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Omic, Scale, as_names, quoted
from ...cohort.checks import require_mudata
from ...registry import DEFAULT_METHOD
from ...results import DEFAULT_LATENT, Fit, subtypes_in_use
from ...results.inputs import Input
from ...results.sampling import chosen_rows
from ...wording import Argument, InputError, Message, NotApplicableError, Option, Verb
from . import calibration, ranking
from .gene_sets import GeneSets
from .matching import FeatureGenes, gene_ids, match
from .query import Query
from .statistics import Statistics, read_statistics

# They fix a correlation to within about 0.007.
MOST_SAMPLES = 20_000
# Each set's score in each of these is held in memory.
MOST_SCORED = 5_000

logger = logging.getLogger("omidient")


def prepare(
    mdata: MuData,
    omic: str,
    gene_sets: GeneSets,
    *,
    use_rep: str | Sequence[str] | None = None,
    groupby: str | None = None,
    statistics: Statistics | None = None,
    dimensions: str | Sequence[str] | None = None,
    gene_column: str | None = None,
    feature_genes: FeatureGenes | None = None,
    layer: str | None = None,
    scale: str | None = None,
    min_size: int = 10,
    max_size: int = 500,
    calibrate: bool = True,
) -> Query:
    """Rank the genes of `omic` and match them to `gene_sets`. The options are those of `om.tl.enrich`."""
    require_mudata(mdata)
    least, most = Argument("min_size", min_size), Argument("max_size", max_size)
    if not 1 <= min_size <= max_size:
        raise InputError(least, " must be between 1 and ", most, ".")
    if statistics is not None and groupby is not None:
        raise InputError("Give ", Option("statistics"), " or ", Option("groupby"), ", not both.")
    read, targets = _targets(mdata, use_rep, groupby) if statistics is None else ([], [])
    keys = [what.name for what in read if what.kind == "latent"] or as_names(use_rep)
    fit = Fit.behind(mdata, keys[0] if keys else DEFAULT_LATENT)
    if layer is None:
        layer, fitted_scale = fit.read_as(omic)
        scale = scale or fitted_scale
    measured = fit.cohort([omic], layer or None).omics[omic]
    samples = chosen_rows(mdata.obs_names, measured.present, MOST_SAMPLES, 0, "The ranking of genes")
    if len(samples) < 3:
        raise NotApplicableError(
            f"Only {len(samples)} samples have the omic {omic!r}; a correlation needs three."
        )
    measured = measured.take(samples).loaded()
    fitting = Scale.learn(measured, scale)
    fitting.check(omic, measured, mdata.obs_names[samples])
    depth = fitting.depth(measured)

    def scaled(part: Omic) -> Iterator[np.ndarray]:
        return (fitting.apply(block, depth) for _, block in part.by_columns())

    variance = pd.concat(pd.DataFrame(block, copy=False).var() for block in scaled(measured))
    variance = variance.fillna(0).set_axis(measured.features)
    ids = gene_ids(omic, mdata.mod[omic].var, gene_column, feature_genes)
    if statistics is None:
        targets = [target._replace(values=target.values[samples]) for target in _chosen(targets, dimensions)]
        found = match(omic, ids, variance, gene_sets)
        blocks = scaled(measured.select(found.features))
        scores = np.hstack([ranking.correlate(targets, block) for block in blocks])
    else:
        # These targets have a value for each feature: the z-score that its statistic amounts to.
        given, z = read_statistics(statistics, omic, measured.features)
        targets = [ranking.Target(str(name), "statistic", row.to_numpy()) for name, row in z.iterrows()]
        targets = _chosen(targets, dimensions)
        found = match(omic, ids[given.notna().any().to_numpy()[ids.index]], variance, gene_sets)
        scores = given.loc[[target.name for target in targets]].to_numpy()[:, found.features]
        scores[:, variance.to_numpy()[found.features] == 0] = np.nan
    varies = np.isfinite(scores).any(axis=1)
    flat = quoted(target.name for target, ok in zip(targets, varies, strict=True) if not ok)
    if not varies.any():
        raise NotApplicableError(
            f"No gene can be ranked: over the samples with {omic!r}, it or {flat} is constant."
        )
    if flat:
        logger.info("Left out, being constant over the samples with %r: %s.", omic, flat)
    targets, scores = [target for target, ok in zip(targets, varies, strict=True) if ok], scores[varies]

    across, sizes = None, found.membership.sum(axis=1)
    if calibrate and (large := sizes >= min_size).any():
        rows = chosen_rows(mdata.obs_names[samples], samples >= 0, MOST_SCORED, 0, "The test across samples")
        members, across = found.membership[large], np.ones((len(targets), len(sizes)))
        genes = (block[rows] for block in scaled(measured.select(found.features)))
        set_scores = calibration.set_scores(members, genes)
        if statistics is None:
            scored = [target._replace(values=target.values[rows]) for target in targets]
            across[:, large] = calibration.of_targets(scored, set_scores, fit.subjects[samples[rows]])
        else:
            z_scores = np.where(np.isnan(scores), np.nan, [own.values[found.features] for own in targets])
            across[:, large] = calibration.of_statistics(z_scores, members, set_scores)

    query = Query(
        dimensions=[target.name for target in targets],
        kinds=[target.kind for target in targets],
        genes=measured.features.to_numpy(object)[found.features],
        entrez=found.entrez,
        orders=[ranking.rank(ranking.equalised(row, found.n_candidates)) for row in scores],
        terms=found.terms,
        titles=np.array([gene_sets.names.get(term) or term for term in found.terms], dtype=object),
        membership=found.membership,
        across=across,
        min_size=int(min_size),
        max_size=int(max_size),
        source=gene_sets.source,
        mapped=found.mapped,
        annotated=found.annotated,
        inputs=[Input("omic", omic, layer or ""), *read],
    )
    if not any(map(query.n_testable, query.dimensions)):
        raise NotApplicableError(
            "No gene set has between ",
            least,
            " and ",
            most,
            f" of the ranked genes of {omic!r}; they have {sizes.min()} to {sizes.max()} of them. ",
            query.summary,
        )
    logger.info("%s", query.summary)
    return query


def _targets(
    mdata: MuData, use_rep: str | Sequence[str] | None, groupby: str | None
) -> tuple[list[Input], list[ranking.Target]]:
    keys = as_names(use_rep)
    if not keys and groupby is None:
        if not (keys := Fit.behind(mdata, DEFAULT_LATENT).latents):
            remedy = Message(
                " first, or name a latent in ", Option("use_rep"), " or a column in ", Option("groupby")
            )
            raise InputError("There is nothing to enrich yet. Run ", Verb(DEFAULT_METHOD), remedy, ".")
        groupby = subtypes_in_use(mdata, DEFAULT_LATENT)
    targets = [target for key in keys for target in ranking.latent_targets(mdata, key)]
    if groupby is not None:
        targets += ranking.label_targets(mdata, subtypes_in_use(mdata, "", groupby) or groupby)
    read = [*(Input("latent", key) for key in keys), *(Input("column", name) for name in as_names(groupby))]
    return read, targets


def _chosen(targets: list[ranking.Target], dimensions: str | Sequence[str] | None) -> list[ranking.Target]:
    names = pd.Index([target.name for target in targets])
    if names.has_duplicates:
        raise ValueError(
            f"Several dimensions are named {quoted(names[names.duplicated()])}. Enrich one array at a time."
        )
    if dimensions is None:
        return targets
    wanted = pd.Index(as_names(dimensions)).unique()
    if len(unknown := wanted.difference(names)) or wanted.empty:
        raise ValueError(
            f"No dimension {quoted(unknown) or 'is named'}. The dimensions are {quoted(names, most=10)}."
        )
    return [targets[position] for position in names.get_indexer(wanted)]
