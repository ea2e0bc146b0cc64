"""The bundled TCGA breast cancer cohort."""

from pathlib import Path

from mudata import MuData

from ..io.h5mu import read_h5mu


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
    return read_h5mu(Path(__file__).parent / "data" / "brca.h5mu")
