"""Omics of calls, whose values are counted and not averaged."""

import re

from .arrays import Omic
from .scales import glimpse

# What a value below zero and one above it stand for.
COPY_NUMBER = {-1: "loss", 1: "gain"}
MUTATIONS = re.compile("mut|maf|snv|variant", re.IGNORECASE)


def alterations(name: str, omic: Omic) -> dict[int, str]:
    """The alteration for each sign: of 0/1 values, or of GISTIC's calls from -2 to 2. Empty for other omics.

    >>> import numpy as np
    >>> alterations("cnv", Omic.of(range(2), np.array([[0.0, -2], [1, np.nan]])))
    {-1: 'loss', 1: 'gain'}
    """
    lowest, highest = omic.extremes
    if lowest not in (-2, -1, 0) or highest not in (0, 1, 2) or (glimpse(omic.loaded()) % 1).any():
        return {}
    # 0, 1 and 2 may be a genotype or a number of copies, of which 0 is not the normal state.
    binary = {1: "mutated" if MUTATIONS.search(name) else "altered"}
    return COPY_NUMBER if lowest < 0 else binary if highest == 1 else {}
