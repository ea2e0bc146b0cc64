"""The same feature under another study's name."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..genes.ids import to_entrez


def counterparts(wanted: pd.Index, given: pd.Index) -> np.ndarray:
    """Where each wanted feature stands in `given`, or -1: by name, by spelling, and then as the same gene.

    >>> counterparts(pd.Index(["TP53", "hsa-miR-21", "ESR1"]), pd.Index(["hsa.mir.21", "ENSG00000141510"]))
    array([ 1,  0, -1])
    """
    found = given.get_indexer(wanted)
    for key in (_spelling, _gene):
        lacking, free = np.flatnonzero(found < 0), np.setdiff1d(np.arange(len(given)), found)
        if len(lacking) and len(free):
            offers, asks = _unambiguous(given, free, key), _unambiguous(wanted, lacking, key)
            both = asks.index.intersection(offers.index)
            found[asks[both].to_numpy()] = offers[both].to_numpy()
    return found


def _unambiguous(names: pd.Index, positions: np.ndarray, key: Callable[[str], str | None]) -> pd.Series:
    """Positions by key, without any key that two names share."""
    keys = pd.Index([key(name) for name in names[positions]], dtype=object)
    return pd.Series(positions, keys)[keys.notna() & ~keys.duplicated(keep=False)]


def _spelling(name: str) -> str:
    """Signs stay, as CD8+ is not CD8-."""
    return re.sub(r"(?:[^\w+-]|_|-(?=\w))+", ".", name.strip().lower())


def _gene(name: str) -> str | None:
    return to_entrez(name) or to_entrez(name.upper())
