"""Score a latent against known classes."""

import pandas as pd
from mudata import MuData

from ...cohort import whole_number
from ...results import DEFAULT_LATENT, Draft, Fit
from ...results.sampling import chosen_rows, classes_of, read_labels, read_points
from .permutation import permutation_tables

MOST_SAMPLES = 10_000


def evaluate(
    mdata: MuData,
    labels: str,
    *,
    use_rep: str = DEFAULT_LATENT,
    n_neighbors: int = 5,
    n_permutations: int = 999,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Measure how well `obsm[use_rep]` agrees with the classes in the sample column `labels`.

    `nmi` and `ari` are those of k-means with a cluster for each class. `knn_accuracy`, `macro_f1` and
    `auc_roc` are those of `n_neighbors` nearest neighbours under stratified 5-fold cross-validation.
    A subject's samples share a fold, and are shuffled together.
    Unlabelled samples are left out; of more than 10,000 labelled ones, a random 10,000 are used.

    Returns
    -------
    The `scores`: each `metric` with its `value`, its mean for shuffled labels (`chance`), and the `pvalue` of
    `n_permutations` shuffles.

    `uns["omidient_evaluate"]`, with the key of `use_rep` in place of "omidient", also holds `classes`: the
    `recall`, `f1` and `auc_roc` of each, and the `pvalue` of that AUC.

    Examples
    --------
    >>> import omidient as om
    >>> evaluate(om.datasets.simulate(n_samples=40), "subtype", use_rep="gradients")["metric"].tolist()
    ['nmi', 'ari', 'knn_accuracy', 'macro_f1', 'auc_roc']
    """
    draft = Draft(mdata, "evaluate", use_rep, key_added)
    (fit := Fit.behind(mdata, use_rep)).require_unseen([labels])
    options = {
        "n_neighbors": whole_number("n_neighbors", n_neighbors, least=1),
        "n_permutations": whole_number("n_permutations", n_permutations, least=1),
    }
    (latent, placed), known = read_points(mdata, use_rep), read_labels(mdata, labels)
    rows = chosen_rows(mdata.obs_names, placed & known.known, MOST_SAMPLES, random_state, "The evaluation")
    tables = permutation_tables(
        latent[rows], classes_of(known, rows), fit.subjects[rows], **options, seed=random_state
    )
    params = {"labels": labels, **options, "n_samples": len(rows), "random_state": random_state}
    draft.store(params, tables, outcome=[labels])
    return tables["scores"].copy()
