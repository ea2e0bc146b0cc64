"""What a run prints."""

from collections import Counter
from itertools import compress

import pandas as pd
from mudata import MuData

from ..cohort import Cohort


def overlap(cohort: Cohort) -> str:
    patterns = Counter(zip(*(omic.present.tolist() for omic in cohort.omics.values()), strict=True))
    lines = [
        f"{count:>9,}  {' + '.join(compress(cohort.omics, pattern)) or 'none'}"
        for pattern, count in patterns.most_common()
    ]
    return "\n".join([f"{len(cohort.samples):,} samples, by the omics that they have:", *lines, ""])


def scales_and_imputation(omics: pd.DataFrame, imputation: pd.DataFrame) -> str:
    headings = {
        "omic": "omic",
        "n_samples": "samples",
        "n_features": "features",
        "scale": "scale",
        "r2_omic_hidden": "R2, omic hidden",
        "r2_entries_hidden": "R2, entries hidden",
    }
    table = omics.merge(imputation, on="omic")[list(headings)].rename(columns=headings)
    return (
        table.to_string(index=False, float_format="{:.2f}".format, na_rep="-")
        + "\nR2 is of imputation on held-out samples: 1 is perfect, 0 no better than the mean.\n"
    )


def agreement_with_pam50(mdata: MuData, seed: int) -> str:
    from sklearn.cluster import KMeans
    from sklearn.metrics import normalized_mutual_info_score

    subtypes = mdata.obs["subtype"]
    k = subtypes.nunique()
    clusters = KMeans(k, n_init=30, random_state=seed).fit_predict(mdata.obsm["X_omidient"])
    nmi = normalized_mutual_info_score(subtypes, clusters)
    return f"NMI against PAM50: {nmi:.3f} (k-means on the joint latent, k = {k}; the fit saw no labels)"
