"""The standard analyses of a fitted latent, in one call."""

import inspect
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pandas as pd
from mudata import MuData

from .. import registry
from ..cohort import align, as_names, read_outcome, sample_column, whole_number
from ..r.session import sqlite_path
from ..results import DEFAULT_LATENT, Draft, Fit
from ..results.latent import describe
from ..wording import Argument, InputError, Message, NotApplicableError, Prose, message_of
from .enrichment.sources import GeneSetSource, load_gene_sets

if TYPE_CHECKING:
    from ..models.contract import Model

logger = logging.getLogger("omidient")


def analyse(
    mdata: MuData,
    model: "Model | None" = None,
    *,
    use_rep: str | None = None,
    k: int | None = None,
    clinical: Sequence[str] | None = None,
    survival: Sequence[str] | None = None,
    covariates: Sequence[str] = (),
    labels: str | None = None,
    gene_sets: GeneSetSource | None = None,
    gene_omic: str | None = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Run the analyses that `om.write_report` shows. Each stores its result as it does when called alone.

    A wrong option is an error before anything is run. An analysis that cannot apply to this cohort or latent
    is left out, and the others go on.

    Parameters
    ----------
    model
        The fitted model, for `om.tl.biomarkers`.
    use_rep
        The latent; by default the model's, or else "X_omidient".
    k
        The number of subtypes; by default it is chosen from the omics.
    clinical
        The sample columns to test for association; by default, all that can be tested.
    survival
        A time and an event column.
    covariates
        Columns that the Cox model adjusts for.
    labels
        A column of known classes, for `om.tl.evaluate` and `om.tl.shapley`.
    gene_sets
        As in `om.tl.enrich`. `uns["omidient_enrichment"]` gets `terms`, a GSEA of the subtypes, and
        `dimension_terms`, the much quicker over-representation test of the first 12 dimensions and of each
        Dirichlet group, cut to the 300 best sets. Without subtypes, `terms` is the latter too.
    gene_omic
        The omic to enrich; by default, the first whose features are genes of those sets.

    Returns
    -------
    A row for each analysis that was asked for: `analysis`, `done`, and if not, the `reason`. It is stored as
    `uns["omidient_analyses"]["steps"]`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.tl.omidient(mdata, n_steps=20, progress=False)
    >>> list(om.tl.analyse(mdata, model, k=4).query("done")["analysis"])
    ['subtypes', 'sample_qc', 'biomarkers', 'top_features', 'associate']
    """
    use_rep = use_rep or (f"X_{model.key}" if model else DEFAULT_LATENT)
    draft, fit = Draft(mdata, "analyses", use_rep), Fit.behind(mdata, use_rep)
    describe(mdata, use_rep)
    asked = checked_questions(mdata, k, clinical, survival, covariates, labels, gene_sets, gene_omic)
    seed = whole_number("random_state", random_state, least=0)
    offered = asked | {"use_rep": use_rep, "random_state": seed} | ({"model": model} if model else {})
    steps = []
    for analysis in (entry for entry in registry.analyses().values() if entry.usual):
        verb = getattr(analysis.load(analysis.module), str(analysis.usual))
        _, *parameters = inspect.signature(verb).parameters.values()
        if any(p.default is p.empty and p.name not in offered for p in parameters):
            continue
        options = {p.name: offered[p.name] for p in parameters if p.name in offered}
        try:
            if analysis.of_structure and fit.is_prediction and not options.keys() & asked:
                raise NotApplicableError("This latent was fitted to an outcome, which it would only restate.")
            verb(mdata, **options)
        except NotApplicableError as reason:
            logger.info(Message(f"Left out {analysis.result}: ", message_of(reason)))
            steps.append((analysis.result, False, Prose().spell(reason)))
        else:
            steps.append((analysis.result, True, ""))
    table = pd.DataFrame(steps, columns=["analysis", "done", "reason"])
    draft.store({"random_state": seed}, {"steps": table})
    return table


def checked_questions(
    mdata: MuData,
    k: int | None,
    clinical: Sequence[str] | None,
    survival: Sequence[str] | None,
    covariates: Sequence[str] | None,
    labels: str | None,
    gene_sets: GeneSetSource | None,
    gene_omic: str | None,
    *,
    alone: bool = False,
) -> dict[str, Any]:
    """Refuse a wrong question, and return the others under the names of the analyses' arguments.

    An analysis that is run `alone` may have its own use for covariates.
    """
    pair = as_names(survival)
    align(mdata, omics=as_names(gene_omic))
    for column in [*pair, *as_names(clinical), *as_names(covariates), *as_names(labels)]:
        sample_column(mdata, column)
    if covariates and not (pair or alone):
        needs = Message(" adjusts the Cox model. Name its columns in ", Argument("survival"), " too.")
        raise InputError(Argument("covariates"), needs)
    # A cohort without events is no mistake, but an unclear coding of them is.
    with suppress(NotApplicableError):
        if pair:
            read_outcome(mdata, pair, "survival")
    questions = {
        "k": None if k is None else whole_number("k", k, least=2),
        "variables": None if clinical is None else as_names(clinical),
        "survival": pair or None,
        **dict(zip(("time", "event"), pair, strict=False)),
        "covariates": as_names(covariates) or None,
        "labels": labels,
        "gene_sets": None if gene_sets is None else load_gene_sets(gene_sets, r_database=sqlite_path),
        "omic": gene_omic,
    }
    return {name: value for name, value in questions.items() if value is not None}
