"""Test a latent against clinical variables."""

import logging
from collections.abc import Sequence

import pandas as pd
from mudata import MuData

from ...cohort import as_names
from ...results import DEFAULT_LATENT, Draft, Fit, subtypes_in_use
from ...results.inputs import Input
from ...results.latent import arrays_of_fit
from .screen import association_table
from .variables import Variables, read_variables, testable_columns


def associate(
    mdata: MuData,
    variables: Variables | None = None,
    *,
    survival: Sequence[str] | None = None,
    groupby: str | None = None,
    use_rep: str = DEFAULT_LATENT,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Test each dimension, each Dirichlet group and the subtypes against each of `variables`.

    Numbers and ordered categories get Spearman's test, other labels Kruskal and Wallis's, and survival the
    score test of a Cox model on ranks. A group's dimensions are tested jointly. Samples that lack an omic are
    left out of that omic's tests. Of more than 50,000 samples, a random 50,000 are used. A patient's
    samples count as one, or are shuffled together if the variable differs between them.

    Parameters
    ----------
    variables
        Sample columns and (time, event) pairs, such as `["age", "stage", ("time", "event")]`. By default,
        every column that can be tested, each on its own.
    survival
        A time and an event column, to test as a pair beside `variables`.
    groupby
        The column of subtypes; by default, those of `use_rep`.
    use_rep
        An `obsm` array. The main array of a fit stands for all the arrays of that fit.

    Returns
    -------
    A row for each variable and `dimension`, also in `uns["omidient_associate"]["associations"]`: its `kind`
    ("dimension", "group" or "subtype"), `key`, `omic` and `group`; the `variable`, its `type`, and the
    `level` of a nominal one that the effect refers to; `n_samples`, `effect`, `pvalue`, and `padj` within
    the variable.

    Examples
    --------
    >>> import omidient as om
    >>> table = associate(om.datasets.simulate(n_samples=30), ["subtype"], use_rep="gradients")
    >>> table[["dimension", "variable", "type"]]
         dimension variable     type
    0  gradients_1  subtype  nominal
    1  gradients_2  subtype  nominal
    """
    draft = Draft(mdata, "associate", use_rep, key_added)
    fit, pair, groupby = (
        Fit.behind(mdata, use_rep),
        as_names(survival),
        subtypes_in_use(mdata, use_rep, groupby),
    )
    usual = (
        [name for name in testable_columns(mdata) if name not in (*pair, groupby)]
        if variables is None
        else []
    )
    given = read_variables(mdata, usual if variables is None else variables, pair)
    if not (read := [variable for variable in given if not fit.has_seen(variable.outcome.columns)]):
        fit.require_unseen(given[0].outcome.columns)
    elif len(read) < len(given):
        logging.getLogger("omidient").info("Left out the outcome that %r was fitted to.", use_rep)
    table = association_table(mdata, use_rep, read, groupby, fit.subjects, random_state)
    latents = [Input("latent", key) for key in arrays_of_fit(mdata, use_rep)]
    draft.store(
        {"variables": [variable.name for variable in read], "random_state": random_state},
        {"associations": table},
        outcome=[name for variable in read for name in variable.outcome.columns],
        columns_read=as_names(groupby),
        inputs=latents,
    )
    return table.copy()
