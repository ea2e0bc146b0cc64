from omidient.results import DEFAULT_LATENT, Result


def spread(mdata, *, use_rep=DEFAULT_LATENT, key=None):
    return Result.read(mdata, "spread", use_rep, key)["dimensions_sd"]
