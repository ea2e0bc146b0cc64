"""Digests of content, which no reordering, file format or trip through R changes.

With a key k_j from each feature's name and the bits b_ij of each value, a row's digest is
d_i = sum_j k_j b_ij (mod 2^64). A table's fingerprint is sum_i mix(d_i + k_i), with k_i from the sample's id.
"""

from zlib import crc32

import numpy as np
import pandas as pd
from scipy import sparse

from .annotations import as_classes, holds_numbers
from .arrays import Omic


def name_keys(names: pd.Index) -> np.ndarray:
    encoded = (str(name).encode(errors="replace") for name in names)
    return _mix(np.fromiter(map(crc32, encoded), np.uint64, len(names)) + np.uint64(1))


def row_digests(omic: Omic) -> np.ndarray:
    """A digest of each sample's values, in single precision; 0 for a sample that lacks the omic."""
    keys, digests = np.zeros(omic.matrix.shape[1], np.uint64), np.zeros(len(omic.rows), np.uint64)
    keys[omic.columns[omic.columns >= 0]] = name_keys(omic.features[omic.columns >= 0])
    for positions, part in omic.stored_rows() if omic.present.any() else ():
        if sparse.issparse(part):
            bits = _bits(part.data).astype(np.uint64)
            digests[positions] = sparse.csr_array((bits, part.indices, part.indptr), part.shape) @ keys
        else:
            digests[positions] = np.einsum("ij,j->i", _bits(part), keys)
    return np.where(omic.present, digests + np.uint64(1), np.uint64(0))


def column_digests(column: pd.Series) -> np.ndarray:
    """A digest of each value of a sample column: of the number, or of the label and any rank that it has."""
    if holds_numbers(column):
        numbers = column.to_numpy(float, na_value=np.nan) + 0.0
        return np.where(np.isnan(numbers), np.uint64(0), numbers.view(np.uint64) + np.uint64(1))
    labels = as_classes(column)
    keys = name_keys(labels.categories) + np.arange(len(labels.categories), dtype=np.uint64) * bool(
        labels.ordered
    )
    return np.append(keys, np.uint64(0))[labels.codes]


def fingerprint(digests: np.ndarray, sample_keys: np.ndarray) -> str:
    return f"{_mix(digests + sample_keys).sum():016x}"


def _bits(values: np.ndarray) -> np.ndarray:
    # Adding zero drops the sign of -0, and NaN has many spellings.
    single = np.add(values, 0, dtype=np.float32, casting="unsafe")
    single[np.isnan(single)] = np.nan
    return single.view(np.uint32)


def _mix(values: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014): each bit in moves half of the bits out."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values
