import pandas as pd

from omidient.results import DEFAULT_LATENT, Draft
from omidient.results.latent import read_latent


def spread(mdata, *, use_rep=DEFAULT_LATENT, unit=1, key_added=None):
    """The standard deviation of each dimension."""
    draft, latent = Draft(mdata, "spread", use_rep, key_added), read_latent(mdata, use_rep)
    table = pd.DataFrame(
        {"dimension": latent.dimensions["dimension"], "sd": latent.values.std(axis=0) / unit}
    )
    draft.store({"unit": unit}, {"dimensions_sd": table})
    return table
