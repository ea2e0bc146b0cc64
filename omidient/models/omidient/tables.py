"""The tables behind the plots of the Dirichlet groups and of the joint dimensions."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import part_colours
from ...plotting.columns import classes, ordered
from ...plotting.features import z_scores
from ...results import DEFAULT_LATENT, Fit
from ...results.latent import describe, read_latent
from ...wording import NotApplicableError, Verb


def groups(mdata: MuData, *, groupby: str | None = None, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """The mean of each Dirichlet group in each class, over the samples that have the omic.

    Columns: `omic`, `group`, `component`, `label`, `share`, its distance `z` from the cohort's mean in
    standard deviations, and the component's `colour`.
    """
    dimensions = describe(mdata, use_rep)
    if not dimensions["group"].any():
        dimensions = Fit.behind(mdata, use_rep).tables.get("dimensions", dimensions)
    keys = dimensions.loc[dimensions["group"] > 0, "key"].unique()
    if not len(keys):
        raise NotApplicableError("This fit has no Dirichlet groups. ", Verb("omidient"), " learns them.")
    (labels, _), parts = classes(mdata, groupby, use_rep), []
    for key in keys:
        latent = read_latent(mdata, key)
        means, scores = (
            pd.DataFrame(values).groupby(pd.Series(labels), observed=True).mean().T
            for values in (latent.values, z_scores(latent.values))
        )
        columns = latent.dimensions[["omic", "group"]].assign(
            component=latent.dimensions.groupby(["omic", "group"]).cumcount() + 1
        )
        parts += [columns.assign(label=str(label), share=means[label], z=scores[label]) for label in means]
    table = ordered(pd.concat(parts), "omic", "component", "label").dropna(subset="share")
    return table.assign(
        colour=table["component"].astype(str).map(part_colours(table["component"].cat.categories))
    )


def dimension_variance(mdata: MuData, *, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """Columns: `dimension`, `omic`, `r2`."""
    return ordered(_own_table(mdata, use_rep, "dimension_variance"), "dimension", "omic")


def reproducibility(mdata: MuData, *, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """Columns: `dimension`, `reproducibility`."""
    table = _own_table(mdata, use_rep, "reproducibility")
    if table["reproducibility"].isna().all():
        raise NotApplicableError(
            "The cohort, or one of its omics, has too few samples to be fitted in halves."
        )
    return ordered(table, "dimension")


def _own_table(mdata: MuData, use_rep: str, name: str) -> pd.DataFrame:
    describe(mdata, use_rep)
    return Fit.behind(mdata, use_rep).table(name, "omidient")
