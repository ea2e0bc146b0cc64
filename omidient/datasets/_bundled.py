"""The real cohorts that ship with the package."""

from pathlib import Path

from mudata import MuData

from ..io.h5mu import read_h5mu

DATA = Path(__file__).parent / "data"


def brca() -> MuData:
    """Load 769 TCGA breast tumours with three omics, PAM50 subtypes and survival.

    The data ships with the package; `data/brca.NOTICE` beside this file holds its credit and licence.

    Returns
    -------
    A new MuData on each call.

    `["mrna"]`
        1,000 genes by symbol, log2 expression; `var["entrez"]` holds Entrez ids as text.
    `["meth"]`
        1,000 genes by symbol, methylation M-values.
    `["mirna"]`
        503 miRNAs, log2 expression.
    `obs`
        `subtype` (PAM50), `time` (days to death or last follow-up), `event` (1 = died), `age` (years),
        `stage` (I to IV) and `site` (the tissue source site, a technical batch).

    Examples
    --------
    >>> mdata = brca()
    >>> {omic: adata.shape for omic, adata in mdata.mod.items()}
    {'mrna': (769, 1000), 'meth': (769, 1000), 'mirna': (769, 503)}
    """
    return read_h5mu(DATA / "brca.h5mu")


def ucec() -> MuData:
    """Load CPTAC's 95 endometrial tumours with four omics, their genomic classes and TMT plexes.

    The data ships with the package; `data/ucec.NOTICE` beside this file holds its credit and licence.

    Returns
    -------
    A new MuData on each call. All features are named by gene symbol.

    `["mrna"]`
        10,000 genes, log2 expression.
    `["protein"]`
        5,000 proteins, log2 ratios to a reference, with gaps.
    `["cnv"]`
        3,000 genes spread over the genome, log2 copy ratios.
    `["mutation"]`
        Genes that are mutated in five tumours or more, as 0 or 1.
    `obs`
        `subtype` (the genomic class), `batch` (the TMT plex of the proteins), `histology`, `grade`,
        `stage` and `age` (years).

    Examples
    --------
    >>> ucec().obs["subtype"].value_counts().to_dict()
    {'CNV_low': 43, 'MSI-H': 25, 'CNV_high': 20, 'POLE': 7}
    """
    return read_h5mu(DATA / "ucec.h5mu")
