"""Translating gene sets into the features of an omic."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...cohort import quoted
from ...wording import Message, NotApplicableError, Option, Words
from .gene_sets import GeneSets
from .ids import to_entrez

VAR = Words("var", "rowData", "its annotation")
_REMEDY = Message("If a column of ", VAR, " holds the genes, name it in ", Option("gene_column"), ".")


@dataclass(frozen=True)
class Match:
    # Positions of the features to rank: one for each gene.
    features: np.ndarray
    # `term` and `feature`, a position among all of the omic's features.
    pairs: pd.DataFrame
    mapped: float
    annotated: float


def match(omic: str, ids: pd.Series, variance: pd.Series, sets: GeneSets) -> Match:
    """Match features to the sets' genes. `ids` is text; `variance` is indexed by feature name."""
    _require_named(omic, ids, sets)
    current = ids.map(lambda name: to_entrez(name, aliases=False))
    entrez = current.where(current.notna(), ids[current.isna()].map(to_entrez))
    # An old symbol only counts if no other feature claims its gene: aliases are too loose to merge on.
    claims = entrez.map(ids.groupby(entrez).nunique())
    entrez = entrez.where(claims == 1, current)
    _require_covered(omic, ids, entrez, sets)
    genes = entrez.where(entrez.notna(), ids)

    # Of several probes or transcripts of one gene, the most variable stands for it.
    by_variance = np.lexsort((variance.index.to_numpy(str), -variance.to_numpy()))
    candidates = genes.iloc[by_variance]
    chosen = candidates[~candidates.duplicated() | (candidates == "")]
    feature_of = dict(zip(chosen, chosen.index, strict=True))
    gene_of = dict(zip(ids, genes, strict=True))
    members = {
        name: feature_of.get(gene_of.get(name) or to_entrez(name)) for name in sets.pairs["gene"].unique()
    }
    pairs = pd.DataFrame({"term": sets.pairs["term"], "feature": sets.pairs["gene"].map(members)})
    pairs = pairs.dropna().astype({"feature": int}).drop_duplicates()
    if pairs.empty:
        raise NotApplicableError(
            f"No feature of {omic!r} maps to a gene of the gene sets ({sets.source}): its ids look like "
            f"{quoted(ids, most=3)}, theirs like {quoted(members, most=3)}. Human symbols, Entrez and "
            "Ensembl ids are translated; other ids must be spelled alike. ",
            _REMEDY,
        )
    annotated = genes.isin(genes[pairs["feature"].unique()])
    mapped = annotated | entrez.notna()
    if mapped.mean() < 0.5 and (entrez.notna() & annotated).any():
        warnings.warn(
            Message(
                f"Only {mapped.mean():.0%} of the features of {omic!r} map to a gene; not, for example, "
                f"{quoted(ids[~mapped], most=3)}. ",
                _REMEDY,
            ),
            stacklevel=2,
        )
    return Match(chosen.index.to_numpy(), pairs, float(mapped.mean()), float(annotated.mean()))


def _require_named(omic: str, ids: pd.Series, sets: GeneSets) -> None:
    """AnnData numbers unnamed features from 0, and those numbers would pass for Entrez ids."""
    if list(ids) == list(map(str, range(len(ids)))) and not sets.pairs["gene"].isin(ids).all():
        raise NotApplicableError(
            f"The features of {omic!r} are numbered, not named. Name them by their genes. ", _REMEDY
        )


def _require_covered(omic: str, ids: pd.Series, entrez: pd.Series, sets: GeneSets) -> None:
    if sets.cut_to is not None and len(outside := ids[entrez.notna() & ~entrez.isin(sets.cut_to)]):
        raise NotApplicableError(
            f"These gene sets ({sets.source}) know nothing of {len(outside):,} genes of {omic!r}, such as "
            f"{quoted(outside, most=3)}, so the results would be wrong. Use the gene sets 'go', 'kegg' or a "
            "GMT file."
        )
