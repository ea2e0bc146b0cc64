"""Values as they cross to and from R; `r_wrapper/R/wire.R` is the other end.

Only scalars, lists of text and bytes cross, in records that name their type, because reticulate, which
carries them for `toMuData`, loses NA in anything else. Numbers travel as doubles in column order, NaN for NA.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

Record = dict[str, Any]


@dataclass(frozen=True)
class Reference:
    """An object that stays in Python; R only holds on to it."""

    target: object


def pack(value: Any) -> Any:
    """Turn a Python value into what R's `unpack` reads."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | float | str):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**31 else float(value)
    if isinstance(value, bytes):
        return bytearray(value)
    if isinstance(value, Reference):
        return {"type": "reference", "target": value.target}
    if isinstance(value, pd.DataFrame):
        return _pack_table(value)
    if sparse.issparse(value):
        return _pack_sparse(value)
    if isinstance(value, Mapping):
        return {"type": "list", "names": [str(key) for key in value], "items": [*map(pack, value.values())]}
    if isinstance(value, np.ndarray):
        return _pack_table(pd.DataFrame(value)) if value.dtype.names else _pack_array(value)
    if isinstance(value, list | tuple) and not all(map(pd.api.types.is_scalar, value)):
        return {"type": "list", "names": None, "items": [*map(pack, value)]}
    if isinstance(value, list | tuple):
        return _pack_column(pd.Series(value)) | {"shape": _shape((len(value),))}
    if isinstance(value, pd.Series | pd.Index | pd.Categorical):
        return _pack_column(pd.Series(value))
    if is_dataclass(value):
        return pack(vars(value))
    raise TypeError(f"R has no counterpart of a Python {type(value).__name__}.")


def _bytes(values: np.ndarray, dtype: type) -> bytearray:
    return bytearray(np.ravel(values.astype(dtype, order="F", copy=False), order="F").data)


def _pack_table(table: pd.DataFrame) -> Record:
    return {
        "type": "table",
        "size": len(table),
        "rows": None if isinstance(table.index, pd.RangeIndex) else [*map(str, table.index)],
        "names": [*map(str, table.columns)],
        "items": [_pack_column(column) for _, column in table.items()],
    }


def _pack_sparse(matrix: Any) -> Record:
    # Copied because R wants sorted, unrepeated indices, and scipy sorts in place.
    matrix = sparse.csc_matrix(matrix, copy=True)
    matrix.sum_duplicates()
    return {
        "type": "sparse",
        "shape": list(matrix.shape),
        "rows": _bytes(matrix.indices, np.int32),
        "starts": _bytes(matrix.indptr, np.int32),
        "values": _bytes(matrix.data, np.float64),
    }


def _pack_array(array: np.ndarray) -> Record:
    if array.dtype.kind in "biuf":
        record = _pack_numbers(array, array.dtype.kind)
    else:
        record = _pack_column(pd.Series(array.ravel(order="F"), dtype=object))
    return record | {"shape": _shape(array.shape)}


def _shape(shape: tuple[int, ...]) -> list[int] | None:
    """R's `dim`. A sequence of one item gets one too, or it would come back as a scalar."""
    return list(shape) if len(shape) > 1 or shape == (1,) else None


def _pack_numbers(values: np.ndarray, kind: str) -> Record:
    fits_integer = kind in "iu" and not ((values >= 2**31).any() or (values <= -(2**31)).any())
    mode = "logical" if kind == "b" else "integer" if fits_integer else "double"
    return {"type": "numbers", "mode": mode, "values": _bytes(values, np.float64)}


def _pack_column(column: pd.Series) -> Record:
    if column.dtype == object:
        # Joins leave flags and numbers with gaps as objects.
        column = column.convert_dtypes()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {
            "type": "factor",
            "codes": _bytes(column.cat.codes.to_numpy(), np.int32),
            "levels": [*map(str, column.cat.categories)],
            "ordered": bool(column.cat.ordered),
        }
    # Whole numbers that a double would round are ids, so they cross as text.
    if column.dtype.kind in "bf" or (column.dtype.kind in "iu" and not (column.abs() > 2**53).any()):
        return _pack_numbers(column.to_numpy(np.float64, na_value=np.nan), column.dtype.kind)
    return {
        "type": "text",
        "values": [*map(str, column)],
        "missing": _bytes(column.isna().to_numpy(), np.uint8),
    }


def unpack(record: Any) -> Any:
    """Turn what R's `pack` wrote into a Python value."""
    return _UNPACKERS[record["type"]](record) if isinstance(record, dict) else record


def listed(values: Any) -> list[Any]:
    """Undo the reading of a vector of length 1 as a scalar."""
    return values if isinstance(values, list) else [values]


def _doubles(buffer: bytearray) -> np.ndarray:
    values = np.frombuffer(buffer, np.float64)
    # R's NA is a signalling NaN, which makes numpy warn at every cast.
    values[np.isnan(values)] = np.nan
    return values


def _unpack_numbers(record: Record) -> Any:
    values = _doubles(record["values"]).reshape(record.get("shape") or -1, order="F")
    if record["mode"] == "double":
        return values
    dtype: type = bool if record["mode"] == "logical" else np.int32
    gaps = np.isnan(values)
    if not gaps.any():
        return values.astype(dtype)
    if values.ndim > 1:
        return values
    column: Any = pd.array(np.where(gaps, 0, values).astype(dtype))
    column[gaps] = pd.NA
    return column


def _unpack_text(record: Record) -> Any:
    values = np.array(listed(record["values"]), dtype=object)
    values[np.frombuffer(record["missing"], bool)] = None
    return values.reshape(record["shape"], order="F") if record.get("shape") else values.tolist()


def _unpack_factor(record: Record) -> pd.Categorical:
    levels = pd.Index(listed(record["levels"]), dtype=object)
    return pd.Categorical.from_codes(np.frombuffer(record["codes"], np.int32), levels, record["ordered"])


def _unpack_sparse(record: Record) -> sparse.csc_matrix:
    rows, starts = (np.frombuffer(record[part], np.int32) for part in ("rows", "starts"))
    return sparse.csc_matrix((_doubles(record["values"]), rows, starts), shape=tuple(record["shape"]))


def _unpack_list(record: Record) -> Any:
    items = [*map(unpack, record["items"])]
    return items if record["names"] is None else dict(zip(listed(record["names"]), items, strict=True))


def _unpack_table(record: Record) -> pd.DataFrame:
    # Text with gaps cannot be written to a file, but a categorical can.
    columns = {
        name: pd.Categorical(column) if isinstance(column, list) and None in column else column
        for name, column in _unpack_list(record).items()
    }
    rows = (
        pd.RangeIndex(record["size"])
        if record["rows"] is None
        else pd.Index(listed(record["rows"]), dtype=object)
    )
    return pd.DataFrame(columns, index=rows)


_UNPACKERS: dict[str, Callable[[Record], Any]] = {
    "numbers": _unpack_numbers,
    "text": _unpack_text,
    "factor": _unpack_factor,
    "sparse": _unpack_sparse,
    "list": _unpack_list,
    "table": _unpack_table,
    "reference": lambda record: record["target"],
}
