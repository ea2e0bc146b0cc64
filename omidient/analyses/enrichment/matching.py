"""Translating gene sets into the features of an omic."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ...cohort import quoted
from ...genes.ids import FIRST_OTHER_SPECIES, are_human_entrez, as_numbers, as_text, to_entrez
from ...io.cells import read_cells
from ...wording import InputError, Message, NotApplicableError, Option, Words
from .files import ROLES, named_columns
from .gene_sets import GeneSets

FeatureGenes = pd.DataFrame | pd.Series | Mapping[str, object] | str | os.PathLike[str]

_VAR = Words("var", "rowData", "its annotation")
_REMEDY = Message(
    "If a column of ",
    _VAR,
    " holds the genes, name it in ",
    Option("gene_column"),
    "; or give a table of features and genes in ",
    Option("feature_genes"),
    ".",
)
# With more genes to a feature than this, as miRNAs have targets, no feature can stand for one gene.
MANY_GENES = 3


@dataclass(frozen=True)
class Match:
    # Positions of the features to rank, in order of name.
    features: np.ndarray
    # Of how many features each was chosen; 0 if it has no gene.
    n_candidates: np.ndarray
    # The human gene that each stands for; empty if there is none.
    entrez: np.ndarray
    terms: np.ndarray
    # terms x features
    membership: sparse.csc_array
    mapped: float
    annotated: float


def gene_ids(omic: str, var: pd.DataFrame, gene_column: str | None, table: FeatureGenes | None) -> pd.Series:
    """The genes as the user spells them, indexed by the position of their feature."""
    if table is None:
        if gene_column is not None and gene_column not in var:
            raise InputError(
                f"Omic {omic!r} has no column {gene_column!r} in ",
                _VAR,
                f". Its columns are: {quoted(var.columns, most=20) or 'none'}.",
            )
        return as_text(var.index if gene_column is None else var[gene_column])
    if gene_column is not None:
        raise InputError("Give ", Option("gene_column"), " or ", Option("feature_genes"), ", not both.")
    if isinstance(table, Mapping | pd.Series):
        table = pd.Series(table, dtype=object).explode().rename_axis("feature").reset_index(name="gene")
    cells = table if isinstance(table, pd.DataFrame) else read_cells(table)
    given = named_columns(cells, {"feature": ("feature",), "gene": ROLES["gene"]})
    if len(given) < 2 and cells.shape[1] != 2:
        raise InputError(
            Option("feature_genes"),
            f" needs the columns 'feature' and 'gene', but has {quoted(cells.columns, most=10)}.",
        )
    features, genes = map(as_text, given.values() if len(given) == 2 else (own for _, own in cells.items()))
    genes = genes.set_axis(pd.Index(as_text(var.index)).get_indexer_for(pd.Index(features)))
    if (genes := genes[(genes.index >= 0) & ~genes.isin(["", "NA", "---"])]).empty:
        raise InputError(
            Option("feature_genes"),
            f" has a gene for no feature of {omic!r}. Its features look like {quoted(features, most=3)}, and "
            f"the omic's like {quoted(var.index, most=3)}.",
        )
    return genes


def match(omic: str, ids: pd.Series, variance: pd.Series, sets: GeneSets) -> Match:
    """Match the `gene_ids` to the sets' genes. `variance` has every feature, by name."""
    terms, listed, by_gene = sets.matrix
    # Array manifests and protein groups put several genes in a cell.
    if (several := (ids.str.contains(";|///") & ~ids.isin(listed)).to_numpy()).any():
        parts = ids[several].str.split(";|///").explode().str.strip()
        ids = pd.concat([ids[~several], parts[parts != ""]])
    ids = _without_probe_numbers(omic, ids, sets)
    spellings = pd.Series(ids.unique(), ids.unique(), dtype=object)
    entrez = _as_entrez(spellings) if sets.human else pd.Series(None, spellings.index, dtype=object)
    gene_of = entrez.where(entrez.notna(), spellings).to_dict()
    links = pd.DataFrame({"feature": ids.index, "gene": ids.map(gene_of).to_numpy()}).drop_duplicates()

    # Of several probes or transcripts of one gene, the most variable stands for it.
    names = variance.index.to_numpy(str)
    links = links.iloc[np.lexsort((names[links["feature"]], -variance.to_numpy()[links["feature"]]))]
    chosen = links.assign(n=1)
    if len(links) <= MANY_GENES * links["feature"].nunique():
        n = links["gene"].map(links["gene"].value_counts()).where(links["gene"] != "", 0)
        chosen = links.assign(n=n)[~links["gene"].duplicated() | (n == 0)]
    n_candidates = chosen.groupby("feature")["n"].max()
    n_candidates = n_candidates.iloc[np.argsort(names[n_candidates.index])]

    genes = [gene_of.get(name) or (to_entrez(name) if sets.human else None) for name in listed]
    pairs = pd.DataFrame({"gene": pd.Series(genes, dtype=object)}).reset_index().merge(chosen)
    if pairs.empty:
        raise NotApplicableError(
            f"No feature of {omic!r} maps to a gene of the gene sets ({sets.source}): its ids look like "
            f"{quoted(ids, most=3)}, theirs like {quoted(listed, most=3)}. Human symbols, Entrez and Ensembl "
            "ids are translated; other ids must be spelled alike, and mice have gene sets of their own. ",
            _REMEDY,
        )
    cells = pairs["index"].to_numpy(), n_candidates.index.get_indexer(pd.Index(pairs["feature"]))
    membership = by_gene @ sparse.csr_array(
        (np.ones(len(pairs), bool), cells), (len(listed), len(n_candidates))
    )
    measured = np.diff(membership.indptr) > 0

    annotated = links["gene"].isin(pairs["gene"])
    recognised = links["gene"].isin(entrez.dropna())
    mapped = links["feature"][annotated | recognised].unique()
    if len(mapped) < links["feature"].nunique() / 2 and (recognised & annotated).any():
        warnings.warn(
            Message(
                f"Only {len(mapped) / len(names):.0%} of the features of {omic!r} map to a gene; not, for "
                f"example, {quoted(ids[~ids.index.isin(mapped)], most=3)}. ",
                _REMEDY,
            ),
            stacklevel=2,
        )
    own = (
        chosen[recognised.loc[chosen.index]]
        .sort_values("gene")
        .drop_duplicates("feature")
        .set_index("feature")["gene"]
    )
    return Match(
        n_candidates.index.to_numpy(),
        n_candidates.to_numpy(),
        own.reindex(n_candidates.index, fill_value="").to_numpy(object),
        terms[measured],
        membership[measured].tocsc(),
        len(mapped) / len(names),
        links["feature"][annotated].nunique() / len(names),
    )


def _as_entrez(ids: pd.Series) -> pd.Series:
    current = ids.map(lambda name: to_entrez(name, aliases=False))
    entrez = current.where(current.notna(), ids[current.isna()].map(to_entrez))
    # An old symbol only counts if no other id claims its gene: aliases are too loose to merge on.
    return entrez.where(~entrez.duplicated(keep=False), current)


def _without_probe_numbers(omic: str, ids: pd.Series, sets: GeneSets) -> pd.Series:
    """Rows and probes are often numbered, and many such numbers are also the Entrez ids of genes."""
    numbers, listed = as_numbers(ids), sets.matrix[1]
    own, theirs = numbers.dropna().unique(), as_numbers(pd.Series(listed, dtype=object)).dropna().unique()
    if not len(own) or (sets.human and are_human_entrez(own)):
        return ids
    # The sets may list these very probes, or both may be of another species. A few numbers tell nothing.
    if len(theirs) and (len(theirs) == len(listed) or not sets.human):
        alike = (own.min() < FIRST_OTHER_SPECIES) == (theirs.min() < FIRST_OTHER_SPECIES)
        human = sets.human and are_human_entrez(theirs)
        if (alike and not human) or (len(theirs) <= 10 and np.isin(theirs, own).all()):
            return ids
    if numbers.notna().sum() > (ids != "").sum() / 2:
        raise NotApplicableError(
            f"The features of {omic!r} are numbered, not named: {quoted(ids, most=3)} look like rows, a "
            f"platform's probes or another species, not like the Entrez ids of {sets.source}. ",
            _REMEDY,
        )
    return ids.where(numbers.isna().to_numpy(), "")
