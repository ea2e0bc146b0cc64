"""The table behind the plot of the Dirichlet groups."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import part_colours
from ...plotting.columns import classes, coloured, ordered
from ...results import DEFAULT_LATENT, Fit
from ...results.latent import describe, read_latent
from ...wording import NotApplicableError, Verb


def groups(mdata: MuData, *, groupby: str | None = None, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """The mean of each Dirichlet group in each class, over the samples that have the omic.

    Columns: `omic`, `group`, `component`, `label`, `share`, `colour`.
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
        means = pd.DataFrame(latent.values).groupby(pd.Series(labels), observed=True).mean().T
        columns = latent.dimensions[["omic", "group"]].assign(
            component=latent.dimensions.groupby(["omic", "group"]).cumcount() + 1
        )
        parts += [columns.assign(label=str(label), share=shares) for label, shares in means.items()]
    table = ordered(pd.concat(parts), "omic", "component", "label").dropna(subset="share")
    return coloured(table, "component", part_colours(table["component"].cat.categories))
