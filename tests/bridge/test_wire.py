"""What R cannot send, and so only a MuData brings. The R package's tests cover both ends together."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from omidient.r.bridge.wire import pack, unpack


def crossed(value):
    record = pack(value)
    return unpack({"shape": None} | record)


@pytest.mark.parametrize(
    ("column", "mode", "values"),
    [
        (pd.Series([True, None], dtype=object), "logical", [1, np.nan]),
        (pd.Series([3, None], dtype="UInt8"), "integer", [3, np.nan]),
        (pd.Series([0.5, None], dtype="Float32"), "double", [0.5, np.nan]),
        (pd.Series([2**31]), "double", [2**31]),
        # As an integer, R would read this one as NA.
        (pd.Series([-(2**31)]), "double", [-(2**31)]),
    ],
)
def test_numbers_take_the_r_type_that_holds_them(column, mode, values):
    record = pack(column)
    assert record["mode"] == mode
    np.testing.assert_array_equal(np.frombuffer(record["values"]), values)


def test_integers_that_a_double_would_round_cross_as_text():
    assert crossed(pd.Series([2**53 + 1])) == ["9007199254740993"]


def test_text_with_gaps_and_numbered_classes():
    assert crossed(pd.Series(["NA", None], dtype="string")) == ["NA", None]
    assert list(crossed(pd.Categorical([1, 0], [1, 0], ordered=True)).categories) == ["1", "0"]


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_crosses_in_column_order(order):
    matrix = np.array([[1, 2, 3], [4, 5, 6]], np.float32, order=order)
    assert np.frombuffer(pack(matrix)["values"]).tolist() == [1, 4, 2, 5, 3, 6]
    np.testing.assert_array_equal(crossed(matrix), matrix)


def test_a_sparse_matrix_is_put_in_order_on_a_copy():
    matrix = sparse.csc_array(([1, 2, 4], [1, 0, 1], [0, 3]), shape=(2, 1))
    assert crossed(matrix).data.tolist() == [2, 5]
    assert matrix.data.tolist() == [1, 2, 4]


def test_r_missing_values_do_not_make_numpy_warn():
    r_na = bytearray(np.array([0x7FF00000000007A2], np.uint64).tobytes())
    values = unpack({"type": "numbers", "mode": "double", "shape": None, "values": r_na})
    assert np.isnan(values.astype(np.float32)).all()
