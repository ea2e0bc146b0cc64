"""The table behind the plot of enriched gene sets."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_names, quoted
from ...results import DEFAULT_LATENT, Result
from ...stats.pvalues import FDR
from ...wording import Argument, InputError, NotApplicableError, Verb

MAX_DIMENSIONS = 16
# Terms that share more of their genes than this tell the same story.
MAX_OVERLAP = 0.6


def enrichment(
    mdata: MuData,
    *,
    enrichment: pd.DataFrame | None = None,
    dimensions: Sequence[str] | None = None,
    n_terms: int = 4,
    use_rep: str = DEFAULT_LATENT,
    key: str | None = None,
) -> pd.DataFrame:
    """The best terms of each dimension, wherever they are significant.

    Columns: `dimension`, `term`, `effect` (NES, or signed log2 fold enrichment), `padj`, `size`, and a
    `note` on the significant terms that are left out.
    """
    terms = ranked_terms(
        Result.read(mdata, "enrichment", use_rep, key)["terms"] if enrichment is None else enrichment
    )
    significant = terms[terms["padj"] <= FDR]
    classes = list(terms.loc[terms["kind"].isin(["label", "statistic"]), "dimension"].unique())
    names = as_names(dimensions) or list(significant["dimension"].unique()[:MAX_DIMENSIONS])
    if not dimensions and significant["dimension"].isin(classes).any():
        names = classes
    if unknown := sorted(set(names) - set(terms["dimension"])):
        raise ValueError(
            f"No terms for {quoted(unknown)}; only for {quoted(terms['dimension'].unique(), 10)}."
        )
    terms = significant[significant["dimension"].isin(names)]
    if terms.empty:
        raise NotApplicableError(f"No term has an adjusted p of {FDR} or less, so there is nothing to draw.")
    table = best_terms(terms, n_terms, len(terms))
    table = table.assign(dimension=pd.Categorical(table["dimension"], names))
    # Each term stands by the column in which it is strongest.
    homes = table.sort_values("pvalue", kind="stable").drop_duplicates("row")
    order = homes.sort_values(["dimension", "effect"], ascending=[True, False])["row"]
    table["term"] = pd.Categorical(table["row"], order)
    if (terms["kind"] == "label").all() and set(names) <= set(classes):
        table["dimension"] = table["dimension"].cat.rename_categories(lambda name: name.partition("=")[2])
    note = f"Shown: {len(order)} of {terms['row'].nunique():,} gene sets with FDR {FDR:.0%} or less."
    if n_others := significant["dimension"].nunique() - terms["dimension"].nunique():
        note += f"\nNot shown: {n_others} more {'column' if n_others == 1 else 'columns'} with such sets."
    return table[["dimension", "term", "effect", "padj", "size"]].assign(note=note).reset_index(drop=True)


def ranked_terms(table: pd.DataFrame) -> pd.DataFrame:
    """A result of either method of `tl.enrich` in one form, best first."""
    if "NES" in table:
        table = table.assign(effect=table["NES"], size=table["setSize"], genes=table["core_enrichment"])
    elif "GeneRatio" in table:
        fold = np.log2(_ratio(table["GeneRatio"]) / _ratio(table["BgRatio"])).clip(lower=0)
        effect = fold.where(table["direction"] == "up", -fold)
        table = table.assign(effect=effect, size=table["Count"], genes=table["geneID"])
    else:
        raise InputError(
            Argument("enrichment"), " takes a table of ", Verb("enrich"), f", not {quoted(table)}."
        )
    names = list(table["dimension"].unique())
    titles, ids = table["Description"].astype(str), table["ID"].astype(str)
    shared = ids.groupby(titles).transform("nunique") > 1
    table = table.assign(row=titles.mask(shared, ids + " " + titles), padj=table["p.adjust"])
    table = table.assign(dimension=pd.Categorical(table["dimension"], names))
    return (
        table.sort_values(["dimension", "pvalue"])
        .drop_duplicates(["dimension", "row"])
        .astype({"dimension": str})
    )


def _ratio(text: pd.Series) -> pd.Series:
    return text.astype(str).map({ratio: float(Fraction(ratio)) for ratio in text.unique()})


def best_terms(terms: pd.DataFrame, n_each: int, n_in_all: int) -> pd.DataFrame:
    """All rows of the terms that lead a dimension, passing over those that repeat a better one's genes."""
    significant = terms[terms["padj"] <= FDR]
    place = significant.groupby("dimension").cumcount()
    # Each dimension's best term comes before any second best.
    candidates = significant.assign(place=place).sort_values(["place", "pvalue"])
    chosen: dict[str, set[str]] = {}
    counts = dict.fromkeys(terms["dimension"], 0)
    for dimension, term, text in zip(*(candidates[c] for c in ("dimension", "row", "genes")), strict=True):
        if len(chosen) == n_in_all:
            break
        if counts[dimension] == n_each or term in chosen:
            continue
        genes = set(text.split("/"))
        if all(len(genes & other) <= MAX_OVERLAP * min(len(genes), len(other)) for other in chosen.values()):
            chosen[term] = genes
            counts[dimension] += 1
    places = {term: place for place, term in enumerate(chosen)}
    return terms[terms["row"].isin(places)].sort_values("row", key=lambda row: row.map(places), kind="stable")
