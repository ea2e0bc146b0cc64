"""The inputs of a fit or an analysis, each known by a fingerprint of its content."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from ..cohort import Omic, PerOmic, align, as_names, per_omic, sample_column
from ..cohort.fingerprints import column_digests, fingerprint, name_keys, row_digests


class Input(NamedTuple):
    kind: Literal["samples", "latent", "column", "omic"]
    name: str = ""
    layer: str = ""

    def __str__(self) -> str:
        return "the set of samples" if self.kind == "samples" else f"the {self.kind} {self.name!r}"


SAMPLES = Input("samples")
_known: ContextVar[tuple[MuData | None, dict]] = ContextVar("fingerprints", default=(None, {}))


def omic_inputs(mdata: MuData, omics: Sequence[str] | None, layer: PerOmic) -> list[Input]:
    layers = per_omic(layer, list(mdata.mod), "layer")
    return [Input("omic", name, layers[name] or "") for name in as_names(omics) or mdata.mod]


@contextmanager
def unchanging(mdata: MuData) -> Iterator[None]:
    """While `mdata` is only read, each fingerprint is taken once."""
    token = _known.set(_known.get() if _known.get()[0] is mdata else (mdata, {}))
    try:
        yield
    finally:
        _known.reset(token)


def fingerprint_of(mdata: MuData, what: Input) -> str:
    """The fingerprint of an input as it is now; empty if it is gone or cannot be read."""
    owner, known = _known.get()
    known = known if owner is mdata else {}
    if "keys" not in known:
        known["keys"] = name_keys(mdata.obs_names)
    if what not in known:
        try:
            known[what] = fingerprint(_digests(mdata, what), known["keys"])
        except (KeyError, ValueError):
            known[what] = ""
    return known[what]


def _digests(mdata: MuData, what: Input) -> np.ndarray:
    if what.kind == "samples":
        return np.zeros(mdata.n_obs, np.uint64)
    if what.kind == "column":
        return column_digests(sample_column(mdata, what.name, verbatim=True))
    if what.kind == "omic":
        return row_digests(align(mdata, omics=[what.name], layer=what.layer or None).omics[what.name])
    array: Any = mdata.obsm[what.name]
    values = np.asarray(array.toarray() if sparse.issparse(array) else array, np.float32)
    values = values.reshape(mdata.n_obs, -1)
    return row_digests(Omic.of(pd.RangeIndex(values.shape[1]), values))
